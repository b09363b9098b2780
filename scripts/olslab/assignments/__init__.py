"""One variant of an assignment per student: samples, answer keys, worksheets and solutions."""
