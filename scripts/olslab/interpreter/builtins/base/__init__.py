"""Functions of the R package base."""
