"""Assignments on a generalized linear model: its fits, its description and its quantities."""
