"""Convert the option arguments of builtins to Python's numbers, flags and strings."""

import math

from olslab.errors import OlslabError
from olslab.formula.arguments import coerce_to_scalar
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    BuiltinReference,
    RList,
    RValue,
    coerce_to_strings,
    describe_r_type,
    flatten_to_vector,
)
from olslab.r.syntax.deparse import deparse_number


def parse_number_argument(value: RValue, argument_name: str, default: float | None = None) -> float:
    if value is None and default is not None:
        return default
    return coerce_to_scalar(flatten_to_vector(value), argument_name)


def parse_integer_argument(value: RValue, argument_name: str, default: int | None = None) -> int:
    if not math.isfinite(number := parse_number_argument(value, argument_name, default)):
        raise OlslabError(f"`{argument_name}` must be finite, not {deparse_number(number)}")
    return int(number)


def parse_flag_argument(value: RValue, default: bool = False) -> bool:
    return bool(parse_number_argument(value, "a switch", default))


def parse_condition(value: RValue) -> bool:
    """Convert the condition of `if` or `while`, which must be one value and not NA."""
    return bool(parse_number_argument(value, "condition"))


def parse_string_argument(value: RValue, argument_name: str, default: str | None = None) -> str:
    """Return the first string of `value`."""
    if value is None and default is not None:
        return default
    if not (strings := coerce_to_strings(value)):
        raise OlslabError(f"`{argument_name}` must be a string, but has length 0")
    return strings[0]


def parse_length_argument(value: RValue, argument_name: str) -> int:
    return check_vector_length(parse_number_argument(value, argument_name), f"`{argument_name}`")


def match_choice_argument[Choice: str](value: RValue, *choices: Choice) -> Choice:
    """Match as R's match.arg(): the first choice is the default, and a unique prefix suffices."""
    if value is None:
        return choices[0]
    prefix = parse_string_argument(value, "the option")
    matches = [choice for choice in choices if choice == prefix] or [
        choice for choice in choices if choice.startswith(prefix)
    ]
    if len(matches) != 1:
        raise OlslabError(f"{prefix!r} is not supported; the choices are {', '.join(choices)}")
    return matches[0]


def resolve_function_name(value: RValue) -> str:
    if isinstance(value, BuiltinReference):
        return value.name
    return parse_string_argument(value, "FUN")


def require_source[Source](value: RValue, source_type: type[Source], description: str) -> Source:
    """Return the Python object behind a result, which `description` names in the error."""
    if not (isinstance(value, RList) and isinstance(value.source, source_type)):
        raise OlslabError(f"{description} is needed, not {describe_r_type(value)}")
    return value.source


def check_vector_length(length: float, description: str) -> int:
    """Return `length` as an integer, if a vector of that length may be allocated."""
    if not 0 <= length <= MAX_VECTOR_LENGTH:
        raise OlslabError(
            f"{description} must lie from 0 to the limit of {MAX_VECTOR_LENGTH}, "
            f"but is {deparse_number(length)}"
        )
    return int(length)
