"""Detect totals, means and footnotes, which would otherwise be fitted as observations."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from olslab.data.number_formats import NUMBER_PATTERNS, is_number, parse_numbers
from olslab.errors import DataError, warn_user

type Row = tuple[object, ...]
type SummaryFunction = Callable[[np.ndarray], float]

MAX_FOOTER_ROW_COUNT = 30
TOTAL_LABEL_PATTERN = (
    r"(?i)^(?:(?:grand|sub)[ -]?)?(?:total[es]?|sum(?:me|a)?|gesamt|insgesamt|totaal):?$"
)
SUMMARY_FUNCTIONS_BY_LABEL: dict[str, SummaryFunction] = {
    TOTAL_LABEL_PATTERN: np.sum,
    r"(mean|average|avg\.?|mittelwert|moyenne|media):?": np.mean,
    r"median:?": np.median,
    r"(s\.?d\.?|std?\.? ?dev\.?|std|standard deviation):?": lambda x: float(np.std(x, ddof=1)),
    r"(s\.?e\.?m?|standard error):?": lambda x: np.std(x, ddof=1) / len(x) ** 0.5,
    r"var(iance)?:?": lambda x: float(np.var(x, ddof=1)),
    r"min(imum)?:?": np.min,
    r"max(imum)?:?": np.max,
    r"(n|count):?": len,
}
_SUMMARY_FUNCTIONS_BY_PATTERN = {
    re.compile(label, re.IGNORECASE): summary
    for label, summary in SUMMARY_FUNCTIONS_BY_LABEL.items()
}
# Labels that are also names or codes: Max, Min, SD (South Dakota), SE (Sweden), N (no).
_AMBIGUOUS_LABEL_PATTERN = re.compile(r"max|min|s[de]m?|std|var|n|count|media", re.IGNORECASE)
_FOOTNOTE_PATTERN = re.compile(r"(sources?|notes?|quelle)\s*:|[*†] ?\w", re.IGNORECASE)


def count_data_rows(
    table: pa.Table,
    get_row_numbers: Callable[[], Sequence[int]],
    format_location: Callable[[int], str],
) -> int:
    """Count the rows above the footer. A row labelled as a summary must also match it in value."""
    tail = table[-MAX_FOOTER_ROW_COUNT:] if len(table) > MAX_FOOTER_ROW_COUNT else table[2:]
    rows = list(zip(*(column.to_pylist() for column in tail), strict=True))
    footer_length = 0
    while footer_length < len(rows) and (
        _find_summary_function(rows[-footer_length - 1]) or _get_note_text(rows[-footer_length - 1])
    ):
        footer_length += 1
    for start in range(len(table) - footer_length, len(table)):
        row, numbers_above = (
            rows[start - len(table)],
            [_extract_numbers(column[:start]) for column in table],
        )
        if not any(map(len, numbers_above)):
            break  # a table without numbers, such as a roster
        summary, note = _find_summary_function(row), _get_note_text(row)
        if (
            _matches_summary(summary, row, numbers_above, table[:start])
            if summary
            else _FOOTNOTE_PATTERN.match(note)
        ):
            if _is_ambiguous_footer(rows[start - len(table) :], numbers_above, table[:start]):
                raise DataError(
                    f"{format_location(start)} is ambiguous: it may be an observation or a "
                    "summary of the rows above. Set `footer: false` if it is data, or "
                    f"`last_row: {get_row_numbers()[start - 1]}` to leave it out."
                )
            warn_user(f"From {format_location(start)} on, the rows are a footer, not data.")
            return start
        if (summary or " " in note) and get_row_numbers()[start] > get_row_numbers()[start - 1] + 1:
            raise DataError(
                f"{format_location(start)} follows a gap, and looks like a summary or a note. Set "
                f"`last_row: {get_row_numbers()[start - 1]}` to leave it out or, if it is data, "
                f"`last_row: {get_row_numbers()[-1]}`."
            )
    return len(table)


def _is_ambiguous_footer(
    footer: list[Row], numbers_above: list[np.ndarray], body: pa.Table
) -> bool:
    """Return whether `footer` starts with an ambiguous label that no later summary confirms."""
    if not any(
        isinstance(cell, str) and _AMBIGUOUS_LABEL_PATTERN.fullmatch(cell) for cell in footer[0]
    ):
        return False
    agreements = [
        _matches_summary(summary, row, numbers_above, body)
        for row in footer[1:]
        if (summary := _find_summary_function(row))
    ]
    return 2 * sum(agreements) <= len(agreements)


def _find_summary_function(row: Row) -> SummaryFunction | None:
    words = [cell for cell in row if isinstance(cell, str)]
    return next(
        (
            function
            for label, function in _SUMMARY_FUNCTIONS_BY_PATTERN.items()
            if any(map(label.fullmatch, words))
        ),
        None,
    )


def _get_note_text(row: Row) -> str:
    """Return the text of a row whose only nonempty cell is not a number, or an empty string."""
    nonempty_cells = [cell for cell in row if cell not in (None, "")]
    match nonempty_cells:
        case [str(text)] if len(row) > 1 and not is_number(text):
            return text
    return ""


def _matches_summary(
    summary: SummaryFunction, row: Row, numbers_above: list[np.ndarray], body: pa.Table
) -> bool:
    labels = [(index, cell) for index, cell in enumerate(row) if _find_summary_function((cell,))]
    if any(pc.any(pc.equal(body[index], label)).as_py() for index, label in labels):
        return False  # a category, as in good, average and poor
    stated = [_extract_numbers(pa.chunked_array([[cell]])) for cell in row]
    matches = (
        _matches_at_stated_digits if summary in (np.min, np.max, len) else _matches_approximately
    )
    agreements = [
        matches(value[0], summary(column))
        for value, column in zip(stated, numbers_above, strict=True)
        if len(value) and len(column) > 1
    ]
    return any(agreements) if summary is np.sum else 2 * sum(agreements) > len(agreements)


def _count_decimals(number: float) -> int:
    return len(np.format_float_positional(number).partition(".")[2])


def _matches_at_stated_digits(stated: float, exact: float) -> bool:
    return bool(abs(stated - exact) <= 0.5 * 10.0 ** -_count_decimals(stated))


def _matches_approximately(stated: float, exact: float) -> bool:
    decimal_count = _count_decimals(stated)
    return bool(abs(stated - exact) <= max(0.01 * abs(exact), 0.5 * 10.0 ** -max(decimal_count, 1)))


def _extract_numbers(column: pa.ChunkedArray) -> np.ndarray:
    if column.type == pa.float64():
        return np.asarray(column.drop_null().to_numpy())
    if column.type == pa.string():
        column = column.filter(pc.invert(pc.is_in(column, pa.array(["", "NA"]))))
        for mark in ".,":
            if pc.all(pc.match_substring_regex(column, NUMBER_PATTERNS[mark].pattern)).as_py():
                with suppress(pa.ArrowInvalid):
                    return np.asarray(parse_numbers(column, mark).to_numpy())
    return np.empty(0)


def reject_total_rows(table: pa.Table, format_location: Callable[[int], str]) -> None:
    """Reject a total above or between the rows: the sum of all others, or of those above it."""
    numeric_columns = [column for column in table if column.type in (pa.int64(), pa.float64())]
    for labels in (column for column in table if column.type == pa.string() and numeric_columns):
        distinct = pc.unique(labels)
        total_labels = distinct.filter(pc.match_substring_regex(distinct, TOTAL_LABEL_PATTERN))
        if not len(total_labels):
            continue
        total_indices = np.flatnonzero(
            pc.is_in(labels, total_labels).to_numpy(zero_copy_only=False)
        )
        row_index = int(total_indices[0])
        for values in (np.nan_to_num(column.to_numpy()) for column in numeric_columns):
            for addends in (values[:row_index], np.delete(values, total_indices)):
                if (
                    len(addends) > 1
                    and values[row_index]
                    and _matches_approximately(values[row_index], addends.sum())
                ):
                    raise DataError(
                        f"{format_location(row_index)} holds totals, not an observation. Remove it "
                        "or, if it is data, set `footer: false`."
                    )
