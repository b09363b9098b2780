"""The Python and R code that reproduces a lesson."""
