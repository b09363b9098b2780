"""Errors that a user can fix. They reach the terminal as one message, with no traceback."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class OlslabError(ValueError):
    """The input is invalid; the message names the cause."""


class FormulaError(OlslabError):
    """A formula or subset cannot be parsed, or uses an unsupported feature."""


class DataError(OlslabError):
    """A table cannot be read, or the model cannot be fitted to it."""


class ConfigError(OlslabError):
    """A config violates the schema or does not match its data."""


class MismatchError(OlslabError):
    """Two computations of the same quantity disagree."""


class OlslabWarning(UserWarning):
    """A warning that the pipeline shows on the terminal, and not only in a step's log."""


def warn_user(message: str) -> None:
    warnings.warn(message, OlslabWarning, stacklevel=2)


def format_suggestion(unknown_name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known name, or lists the first 12."""
    names_by_key = {str(name).casefold(): str(name) for name in known_names}
    if nearest := get_close_matches(unknown_name.casefold(), names_by_key, n=1):
        return f"Did you mean {names_by_key[nearest[0]]!r}?"
    listed_names = ", ".join(map(repr, list(names_by_key.values())[:12]))
    return f"Choose from {listed_names}{', ...' if len(names_by_key) > 12 else '.'}"
