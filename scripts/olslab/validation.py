"""Type checks of public arguments. Each error names the parameter."""

import math
import reprlib
from numbers import Real

import numpy as np

from olslab.errors import OlslabError


def describe_value(value: object) -> str:
    """Format an argument on one short line, for an error message."""
    has_short_repr = isinstance(value, str | Real | list | tuple | None)
    return reprlib.repr(value) if has_short_repr else f"a value of type {type(value).__name__}"


def check_numbers(**arguments: object) -> None:
    for name, value in arguments.items():
        if isinstance(value, bool) or not _is_finite_real(value):
            raise OlslabError(f"`{name}` must be one finite number; got {describe_value(value)}.")


def _is_finite_real(value: object) -> bool:
    # Unlike math.isfinite, this does not overflow on a huge integer.
    return isinstance(value, Real) and value == value and value not in (math.inf, -math.inf)


def check_boolean(name: str, value: object) -> None:
    """Require a boolean: R's "FALSE", passed as a string, would be truthy."""
    if not (isinstance(value, int | np.bool_) and value in (0, 1)):
        raise OlslabError(f"`{name}` must be True or False; got {describe_value(value)}.")


def check_string(name: str, value: object, example: str) -> None:
    if not isinstance(value, str):
        raise OlslabError(
            f"`{name}` must be a string, such as {example!r}; got {describe_value(value)}."
        )


def check_choice(name: str, value: object, allowed: tuple[object, ...]) -> None:
    if not (isinstance(value, str | Real | None) and value in allowed):
        raise OlslabError(f"`{name}` must be one of {allowed}; got {describe_value(value)}.")


def convert_to_floats(name: str, value: object, expected: str) -> np.ndarray:
    try:
        return np.asarray(value, dtype=float)
    except TypeError, ValueError:
        raise OlslabError(f"`{name}` must be {expected}; got {describe_value(value)}.") from None
