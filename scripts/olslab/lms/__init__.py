"""Files for Moodle and Canvas: quizzes, gradebooks, feedback archives and submission names."""
