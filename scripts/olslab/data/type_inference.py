"""Infer the type of each column of a text file or sheet: numeric, logical, temporal or text."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from olslab.data.number_formats import build_number_pattern, parse_numbers
from olslab.data.read_options import ReadSettings
from olslab.data.readers.footers import count_data_rows, reject_total_rows
from olslab.data.readers.header import ROW_NAMES_COLUMN, assign_column_names
from olslab.data.spellings import normalize_column
from olslab.errors import DataError

TRUE_LITERALS = {"TRUE", "True", "true", "T"}
FALSE_LITERALS = {"FALSE", "False", "false", "F"}
# These are missing only if `missing` lists them, but they do not make a numeric column text.
MISSING_MARKER_PATTERN = r"(?i)^(?:n[./]?a\.?|n\.d\.|nan|missing|unknown|[-–—.?*]+|#[a-z/0!?]+)$"
CURRENCY_OR_PERCENT_PATTERN = (
    r"^[-−(]?(?:[$€£¥]\s*-?[0-9][0-9., ]*|[0-9][0-9., ]*[\s\x{a0}]*[%$€£¥])\)?$"
)
NUMBER_WITH_UNIT_PATTERN = r"^-?[0-9][0-9.,]* \S+$"
ANY_NUMBER_PATTERN = f"{build_number_pattern('.')}|{build_number_pattern(',')}"
TIME_PATTERN = r"^\d+:\d\d(?::\d\d(?:\.\d+)?)?$"
DATE_PATTERN = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?$"
POINT_GROUPED_PATTERN = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class RawTable:
    """The body of a text file or sheet. Columns are stripped text, unless already typed."""

    header: list[str]
    columns: list[pa.ChunkedArray]
    location_prefix: str  # The prefix of a row number in a message: "line", or "sheet 'a', row".
    get_row_numbers: Callable[[], Sequence[int]]  # Deferred, because it rereads a long file.
    decimal_marks: set[str]  # The marks that the first rows prove to be decimal.
    is_point_ambiguous: bool  # Whether 1.234 might mean 1234.
    temporal_columns: Collection[str] = ()  # The columns in which a workbook stores dates or times.

    def format_location(self, row_index: int) -> str:
        return f"{self.location_prefix} {self.get_row_numbers()[row_index]}"


class InvalidCellError(Exception):
    """The first cell that prevents its column from being parsed, with a message template."""

    def __init__(
        self, column: pa.ChunkedArray, is_invalid: pa.ChunkedArray, message_template: str
    ) -> None:
        self.row_index = pc.index(is_invalid, True).as_py()
        self.value = column[self.row_index].as_py()
        self.message_template = message_template


def infer_column_types(raw_table: RawTable, settings: ReadSettings) -> pa.Table:
    if len(raw_table.columns[0]) == 0:
        raise DataError("there are no rows of data below the header.")
    has_data = [
        bool(name) or column.type != pa.string() or pc.any(pc.not_equal(column, "")).as_py()
        for name, column in zip(raw_table.header, raw_table.columns, strict=True)
    ]
    names = assign_column_names(raw_table.header, has_data)
    table = pa.table([raw_table.columns[index] for index in names], list(names.values()))
    if settings.footer and not settings.last_row:
        table = table[
            : count_data_rows(table, raw_table.get_row_numbers, raw_table.format_location)
        ]
    columns = [
        _infer_column(name, column, raw_table, settings)
        for name, column in zip(names.values(), table, strict=True)
    ]
    table = pa.table(columns, table.column_names)
    if settings.footer:
        reject_total_rows(table, raw_table.format_location)
    return table


def _infer_column(
    name: str, column: pa.ChunkedArray, raw_table: RawTable, settings: ReadSettings
) -> pa.ChunkedArray:
    if column.type != pa.string():
        return _cast_whole_numbers(column)
    if name in (ROW_NAMES_COLUMN, settings.row_names):
        return column
    if settings.missing:
        column = normalize_column(column)
    is_missing = pc.is_in(column, pa.array(settings.missing_markers))
    if pc.any(is_missing).as_py():
        column = pc.if_else(is_missing, None, column)
    if name in settings.text:
        return column
    try:
        if name in raw_table.temporal_columns:
            return _parse_temporal_column(column)
        return _cast_whole_numbers(_parse_column(column, raw_table, settings))
    except InvalidCellError as error:
        if not settings.uses_column(name):
            return column
        message = error.message_template.format(
            as_missing=f"set `missing: [{error.value!r}]`", as_text=f"set `text: [{name!r}]`"
        )
        if error.row_index == 0:
            message += " If the data starts lower down, set `header_row` or `first_row`."
        location = f"{raw_table.format_location(error.row_index)}, column {name!r}"
        raise DataError(f"{location}: {error.value!r} {message}") from None


def _parse_column(
    column: pa.ChunkedArray, raw_table: RawTable, settings: ReadSettings
) -> pa.ChunkedArray:
    points_are_decimal = settings.decimal == "." or not (
        settings.decimal or raw_table.is_point_ambiguous
    )
    if points_are_decimal or column.null_count == len(column):
        with suppress(pa.ArrowInvalid):
            numbers = column.cast(pa.float64())
            if not (settings.decimal or settings.thousands or "." in raw_table.decimal_marks):
                _reject_grouping_points(column)
            return numbers

    distinct = pc.unique(column).drop_null()
    if not _count_true(
        _match_pattern(distinct, f"{ANY_NUMBER_PATTERN}|{CURRENCY_OR_PERCENT_PATTERN}")
    ):
        words = distinct.filter(pc.invert(_match_pattern(distinct, MISSING_MARKER_PATTERN)))
        return _parse_logical_column(column) if _are_logical(words) else column

    marks = [settings.decimal] if settings.decimal else [".", ","]
    is_valid_by_mark = {mark: _match_pattern(column, build_number_pattern(mark)) for mark in marks}
    if valid_marks := [mark for mark in marks if pc.all(is_valid_by_mark[mark]).as_py()]:
        mark = valid_marks[0] if len(valid_marks) == 1 else _choose_decimal_mark(column, raw_table)
        if mark == "," and "." in raw_table.decimal_marks and not settings.decimal:
            _reject_mixed_marks(column)
        return parse_numbers(column, mark)
    _reject_invalid_numbers(column, max(is_valid_by_mark.values(), key=_count_true))
    return column


def _parse_temporal_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parse dates, timestamps or times. A time of day or a duration becomes seconds."""
    is_date, is_time = _match_pattern(column, DATE_PATTERN), _match_pattern(column, TIME_PATTERN)
    is_valid = max(is_date, is_time, key=_count_true)
    if not pc.all(is_valid).as_py():
        message = (
            "is not a date or time like the others in its column. Write it as 2024-12-31 or "
            "13:30:00 or, if it marks a missing value, {as_missing}. To read categories, {as_text}."
        )
        raise InvalidCellError(column, pc.invert(is_valid), message)
    if is_valid is is_time:
        return pa.chunked_array([[text and _parse_seconds(text) for text in column.to_pylist()]])
    return column.cast(
        pa.timestamp("us") if _count_true(_match_pattern(column, ":")) else pa.date32()
    )


def _parse_seconds(text: str) -> float:
    hours, minutes, *seconds = map(float, text.split(":"))
    return 3600 * hours + 60 * minutes + sum(seconds)


def _choose_decimal_mark(column: pa.ChunkedArray, raw_table: RawTable) -> str:
    """Choose the mark of a column that parses with either, from the other columns' evidence."""
    has_mark = {mark: pc.match_substring(column, mark) for mark in ".,"}
    comma_count, point_count = _count_true(has_mark[","]), _count_true(has_mark["."])
    if comma_count and len(raw_table.decimal_marks) == 1:
        return min(raw_table.decimal_marks)
    if not comma_count and not (point_count and raw_table.is_point_ambiguous):
        return "."
    mark = "," if comma_count else "."
    raise InvalidCellError(column, has_mark[mark], _describe_ambiguity(mark))


def _reject_grouping_points(column: pa.ChunkedArray) -> None:
    """Reject 1.250 beside 850: integers, and exactly three digits after every point.

    A one-digit integer is no evidence unless another cell keeps a trailing zero.
    """
    has_point = pc.match_substring(column, ".")
    with_point = column.filter(has_point)
    if not pc.all(_match_pattern(with_point, POINT_GROUPED_PATTERN)).as_py():
        return
    min_digits = 1 if _count_true(pc.ends_with(with_point, "0")) else 2
    if _count_true(_match_pattern(column, f"^[-+]?[0-9]{{{min_digits},}}$")):
        raise InvalidCellError(column, has_point, _describe_ambiguity("."))


def _describe_ambiguity(mark: str) -> str:
    return (
        f"is ambiguous. Set `decimal: {mark!r}` if the {mark!r} starts a fraction, or "
        f"`thousands: {mark!r}` if it groups digits."
    )


def _reject_mixed_marks(column: pa.ChunkedArray) -> None:
    """Reject 1,2 in a table with decimal points: it may be a list of two selected choices."""
    message = (
        "has a comma, though the table has decimal points. If it lists choices, {as_text}; if it "
        "is a number, give the whole table one decimal mark."
    )
    if _count_true(has_comma := pc.match_substring(column, ",")):
        raise InvalidCellError(column, has_comma, message)


def _are_logical(words: pa.Array) -> bool:
    if not pc.all(pc.is_in(words, pa.array(TRUE_LITERALS | FALSE_LITERALS))).as_py():
        return False
    # A column of only F is more likely a sex than all FALSE.
    return words.to_pylist() not in (["F"], ["T"])


def _parse_logical_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_missing_marker = _match_pattern(column, MISSING_MARKER_PATTERN)
    if _count_true(is_missing_marker):
        message = "is neither TRUE nor FALSE. If it marks a missing value, {as_missing}."
        raise InvalidCellError(column, is_missing_marker, message)
    return pc.if_else(column.is_null(), None, pc.is_in(column, pa.array(TRUE_LITERALS)))


def _reject_invalid_numbers(column: pa.ChunkedArray, is_number: pa.ChunkedArray) -> None:
    """Reject a mostly numeric column with an invalid cell, which would become a factor."""
    is_missing_marker = _match_pattern(column, MISSING_MARKER_PATTERN)
    is_any_number = _match_pattern(column, ANY_NUMBER_PATTERN)
    is_amount = _match_pattern(column, CURRENCY_OR_PERCENT_PATTERN)
    is_word = pc.invert(pc.or_(pc.or_(is_any_number, is_amount), is_missing_marker))
    number_count = _count_true(pc.and_not(is_any_number, is_missing_marker)) + _count_true(
        is_amount
    )
    # A number with a unit, such as 12 kg, is evidence for neither numbers nor text.
    word_count = _count_true(pc.and_not(is_word, _match_pattern(column, NUMBER_WITH_UNIT_PATTERN)))
    if number_count <= word_count:
        return
    is_invalid = pc.invert(is_number)
    first_invalid = pc.index(is_invalid, True).as_py()
    if is_any_number[first_invalid].as_py():
        message = "has the wrong decimal mark for its column. Correct it, or check `decimal`"
    elif is_amount[first_invalid].as_py():
        message = "is a number with a symbol. Save the column as plain numbers"
    else:
        message = (
            "is not a number, though the column holds numbers. Correct the cell or, if it marks "
            "a missing value, {as_missing}"
        )
    raise InvalidCellError(
        column, is_invalid, message + ". To read the column as categories, {as_text}."
    )


def _cast_whole_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type != pa.float64() or column.null_count:
        return column
    try:
        integers = column.cast(pa.int64())
    except pa.ArrowInvalid:
        return column
    is_exact = pc.max(pc.abs(column)).as_py() < MAX_EXACT_INTEGER
    return integers if is_exact else column


def _match_pattern(column: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, pattern)


def _count_true(flags: pa.ChunkedArray) -> int:
    return int(pc.sum(flags, min_count=0).as_py())
