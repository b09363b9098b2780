"""The steps of a lesson, its figures and code, and the report that presents their results."""
