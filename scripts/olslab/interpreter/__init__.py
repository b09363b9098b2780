"""An interpreter for R code on vectors, tables and fits."""
