"""Localized number formats: 1234.5, 1,234.5, 1.234,5 and 1 234,5."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

THOUSANDS_SEPARATOR_BY_DECIMAL_MARK = {".": ",", ",": "."}
# Spaces of three widths and apostrophes group digits, whichever the decimal mark is.
DIGIT_GROUP_SEPARATORS = " \u00a0\u202f\u2009'’"


def _build_separator_pattern(decimal_mark: str) -> str:
    return f"[{THOUSANDS_SEPARATOR_BY_DECIMAL_MARK[decimal_mark]}{DIGIT_GROUP_SEPARATORS}]"


def build_number_pattern(decimal_mark: str, *, allow_grouping: bool = True) -> str:
    """Return a regular expression for a whole cell, in the syntax common to Python and Arrow."""
    integer_part = "[0-9]+"
    if allow_grouping:
        separator = _build_separator_pattern(decimal_mark)
        integer_part = f"(?:{integer_part}|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+)"
    mantissa = f"(?:{integer_part}(?:[{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+)"
    sign = "[-+−]" if allow_grouping else "[-+]"
    return f"^{sign}?(?:{mantissa}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity|nan))$"


NUMBER_PATTERNS = {mark: re.compile(build_number_pattern(mark)) for mark in ".,"}


def is_number(cell: str) -> bool:
    return any(pattern.match(cell) for pattern in NUMBER_PATTERNS.values())


def detect_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that some cell proves to be decimal: 1,5 proves the comma, 1,234 nothing."""
    distinct = set(cells)
    return {
        mark
        for mark, other_mark in THOUSANDS_SEPARATOR_BY_DECIMAL_MARK.items()
        if any(
            mark in cell
            and NUMBER_PATTERNS[mark].match(cell)
            and not NUMBER_PATTERNS[other_mark].match(cell)
            for cell in distinct
        )
    }


def parse_numbers(cells: pa.ChunkedArray, decimal_mark: str) -> pa.ChunkedArray:
    """Parse each cell to the nearest double. All must match the pattern of `decimal_mark`."""
    normalized = pc.replace_substring_regex(cells, _build_separator_pattern(decimal_mark), "")
    normalized = pc.replace_substring(pc.replace_substring(normalized, decimal_mark, "."), "−", "-")
    return normalized.cast(pa.float64())
