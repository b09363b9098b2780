"""Model specifications, the `FittedModel` protocol, and its least-squares implementation."""
