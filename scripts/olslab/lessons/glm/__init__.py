"""The steps of a lesson on a generalized linear model."""
