"""The figures of a fitted model, and the theme and artists that they share."""
