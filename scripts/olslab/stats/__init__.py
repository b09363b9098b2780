"""Diagnostics of a fit: assumptions, influence and sensitivity."""

lazy import olslab.stats.assumptions as assumptions

__all__ = ["assumptions"]
