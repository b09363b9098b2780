"""Functions of the R package stats."""
