"""Functions that print, or that convert numbers to text."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.functions import as_numeric
from olslab.interpreter.arguments import (
    check_vector_length,
    match_choice_argument,
    parse_flag_argument,
    parse_integer_argument,
    parse_number_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import copy_attributes
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    RDataFrame,
    RValue,
    RVector,
    build_character_vector,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.printing import (
    MAX_PRINTED_VALUE_COUNT,
    build_data_frame_table,
    build_printout,
)
from olslab.interpreter.registry import register_builtin
from olslab.interpreter.text_output import ConcatenatedText
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, format_numbers
from olslab.r.output.printout import (
    PrintedTable,
    PrintedText,
    Printout,
)
from olslab.r.values import CharacterVector, LogicalVector

_CONVERSION_PATTERN = re.compile(r"%%|%[-+ 0]*\d{0,2}(?:\.\d{1,2})?[dfegs]|%")


@register_builtin("print", package="base", invisible=True)
def print_value(
    x: RValue,
    digits: RValue = None,
    *,
    quote: RValue = None,
    signif_stars: RValue = None,
    row_names: RValue = None,
    interpreter: Interpreter,
) -> RValue:
    """Print `x`. Quotes and stars are not compared, and `digits` is inferred from the output."""
    if isinstance(x, RDataFrame) and not parse_flag_argument(row_names, True):
        interpreter.emit_printout(partial(_build_table_without_row_names, x))
    else:
        interpreter.emit_printout(partial(build_printout, x))
    return x


def _build_table_without_row_names(frame: RDataFrame, digits: int) -> Printout:
    table = build_data_frame_table(frame, digits)
    return [PrintedTable([""] * len(table.row_names), table.columns)]


@register_builtin("invisible", package="base", invisible=True)
def return_invisibly(x: RValue = None) -> RValue:
    return x


@register_builtin("cat", package="base", invisible=True)
def print_concatenated(
    *values: RValue, sep: RValue = None, fill: RValue = None, interpreter: Interpreter
) -> None:
    separator = parse_string_argument(sep, "sep", " ")
    if sum(map(get_r_length, values)) > MAX_PRINTED_VALUE_COUNT or get_r_length(sep) > 1:
        raise OlslabError(
            f"cat() is supported with one `sep`, for up to {MAX_PRINTED_VALUE_COUNT} values"
        )
    items: list[str | float] = []
    for vector in map(flatten_to_vector, values):
        is_text = isinstance(vector, CharacterVector | LogicalVector)
        items += coerce_to_strings(vector) if is_text else as_numeric(vector).tolist()
    separated = [part for item in items for part in (separator, item)][1:]
    if separator == "\n" or parse_flag_argument(fill):
        separated.append("\n")
    interpreter.emit_printout(ConcatenatedText(separated))


@register_builtin("writeLines", package="base", invisible=True)
def print_lines(text: RValue, *, interpreter: Interpreter) -> None:
    interpreter.emit_printout(ConcatenatedText([f"{line}\n" for line in coerce_to_strings(text)]))


@register_builtin("message", package="base", invisible=True)
def print_message(*values: RValue, interpreter: Interpreter) -> None:
    """Print text that a document may hide, since it goes to standard error."""
    text = "".join(string for value in values for string in coerce_to_strings(value))
    interpreter.emit_printout(lambda digits: [PrintedText([text], optional=True)])


def _zip_with_recycling[T](columns: Sequence[Sequence[T]]) -> list[tuple[T, ...]]:
    """Zip the non-empty `columns`, recycling the shorter ones."""
    row_count = max(map(len, columns), default=0)
    if row_count > MAX_PRINTED_VALUE_COUNT:
        raise OlslabError(f"the limit for text is {MAX_PRINTED_VALUE_COUNT} values")
    return [tuple(x[k % len(x)] for x in columns if x) for k in range(row_count)]


def collect_within_limit(strings: Iterable[str]) -> list[str]:
    collected, character_count = [], 0
    for string in strings:
        collected.append(string)
        character_count = check_vector_length(
            character_count + len(string), "the length of the text"
        )
    return collected


@register_builtin("paste", package="base")
def join_strings(*values: RValue, sep: RValue = None, collapse: RValue = None) -> CharacterVector:
    separator = parse_string_argument(sep, "sep", " ")
    rows = _zip_with_recycling([coerce_to_strings(value) for value in values])
    strings = collect_within_limit(map(separator.join, rows))
    if collapse is None:
        return build_character_vector(strings)
    delimiter = parse_string_argument(collapse, "collapse")
    character_count = sum(map(len, strings)) + len(delimiter) * len(strings[1:])
    check_vector_length(character_count, "the length of the text")
    return build_character_vector([delimiter.join(strings)])


@register_builtin("paste0", package="base")
def concatenate_strings(*values: RValue, collapse: RValue = None) -> CharacterVector:
    return join_strings(*values, sep=build_character_vector([""]), collapse=collapse)


@register_builtin("sprintf", package="base")
def format_template(fmt: RValue, *values: RValue) -> CharacterVector:
    if get_r_length(fmt) != 1:
        raise OlslabError("sprintf() is supported with one `fmt`")
    template = parse_string_argument(fmt, "fmt")
    conversions = [spec for spec in _CONVERSION_PATTERN.findall(template) if spec != "%%"]
    if "%" in conversions or len(conversions) != len(values):
        raise OlslabError(f"the format {template!r} is not supported")
    columns: list[Sequence[str | float]] = []
    for conversion, value in zip(conversions, values, strict=True):
        if conversion[-1] == "s":
            columns.append(coerce_to_strings(value))
            continue
        numbers = flatten_to_numeric(value)
        if conversion[-1] == "d" and not np.isfinite(numbers).all():
            raise OlslabError("%d is not supported for NA or Inf")
        columns.append(numbers.tolist())
    if not all(columns):
        return build_character_vector([])
    rows = _zip_with_recycling(columns) or [()]
    return build_character_vector(collect_within_limit(template % row for row in rows))


@register_builtin("format", package="base", nonempty=True)
def format_vector(
    x: RValue, *, digits: RValue = None, nsmall: RValue = None, interpreter: Interpreter
) -> RVector:
    if isinstance(x, LogicalVector):
        return build_character_vector(coerce_to_strings(x))
    default_digits = interpreter.options.digits or DEFAULT_PRINT_DIGITS
    digit_count = int(np.clip(parse_number_argument(digits, "digits", default_digits), 1, 22))
    min_decimals = min(parse_integer_argument(nsmall, "nsmall", 0), 20)
    numbers = flatten_to_numeric(x)
    labels = format_numbers(numbers, digit_count)
    if "e" not in labels[0] and len(labels[0].partition(".")[2]) < min_decimals:
        labels = [f"{number:.{min_decimals}f}" for number in numbers]
    return copy_attributes(x, build_character_vector(labels))


@register_builtin("formatC", package="base")
def format_in_c_style(
    x: RValue, *, digits: RValue, format: RValue, drop0trailing: RValue = None
) -> RVector:
    if parse_flag_argument(drop0trailing):
        raise OlslabError("formatC() is not supported with `drop0trailing = TRUE`")
    conversion = match_choice_argument(format, "f", "e", "g")
    template = f"%.{parse_integer_argument(digits, 'digits')}{conversion}"
    if not np.isfinite(flatten_to_numeric(x)).all():
        raise OlslabError("formatC() is supported for finite numbers")
    return copy_attributes(x, format_template(convert_to_r_value(template), x))
