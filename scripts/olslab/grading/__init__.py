"""`olslab grade`: reading submissions, scoring them, and writing gradebooks and feedback."""
