"""Parsing one entry of a student as a number, an option or a row name."""

import math
import re
import unicodedata
from itertools import count

from olslab.assignments.records import ExpectedAnswer
from olslab.assignments.text_tables import normalize_heading
from olslab.data.number_formats import (
    DIGIT_GROUP_SEPARATORS,
    NUMBER_PATTERNS,
    THOUSANDS_SEPARATOR_BY_DECIMAL_MARK,
)

MAX_NUMERIC_ENTRY_LENGTH = 500  # characters, including any calculation around the number
# "F(1, 10) = 11.16, p < .01" and "b = 4.448 ft/mph" each hold one answer.
_P_VALUE_SUFFIX = re.compile(r"[,;]? \(?p ?[<>=].*", re.IGNORECASE)
_EQUATION_PREFIX = re.compile(r"^(?!.*\bor\b).*[=≈:] ?|^[~≈] ?")
_UNIT_SUFFIX = re.compile(r" [^\W\d][^\d]*2?$|(?<=\d)\.$")
_UPPER_BOUND = re.compile(r"(?:p(?:[- ]value)?:? ?(?:= ?)?)?(?:<=?|≤) ?(.+)", re.IGNORECASE)
_OPTION_PATTERN = re.compile(
    r"(?:(?:option|choice|answer):? )?\(?([1-9]|[a-i])(?:[.,]0*|[):]|\b)(?: (.*))?"
)


def parse_number_candidates(entry: str, allow_percent: bool) -> list[float]:
    """Return every number that `entry` can mean: "1,234" is 1.234 or 1234."""
    if len(entry) > MAX_NUMERIC_ENTRY_LENGTH:
        return []
    text = _EQUATION_PREFIX.sub("", _P_VALUE_SUFFIX.sub("", unicodedata.normalize("NFKC", entry)))
    if " or " not in text:
        text = _UNIT_SUFFIX.sub("", text)
    if match := re.fullmatch(
        r"\((.*)\)", text
    ):  # in accounting, parentheses mean a negative number
        return [
            *parse_number_candidates(match[1].strip(), allow_percent),
            *parse_number_candidates(f"-{match[1]}", allow_percent),
        ]
    text, scale = re.sub(r"^[−–] ?|^- ", "-", text), 1
    if allow_percent and text.endswith("%"):
        text, scale = text[:-1].strip(), 100
    numbers = [
        _parse_number(text, decimal_mark) / scale
        for decimal_mark in sorted(".,", key=lambda decimal_mark: decimal_mark not in text)
        if NUMBER_PATTERNS[decimal_mark].match(text)
    ]
    return [number for number in dict.fromkeys(numbers) if math.isfinite(number)]


def parse_upper_bound(entry: str) -> float | None:
    """Return the bound in `< .0001`, `p < 0,001` or `<2e-16`."""
    match = _UPPER_BOUND.fullmatch(unicodedata.normalize("NFKC", entry))
    return min(parse_number_candidates(match[1], False), default=None) if match else None


def _parse_number(text: str, decimal_mark: str) -> float:
    separators = f"[{THOUSANDS_SEPARATOR_BY_DECIMAL_MARK[decimal_mark]}{DIGIT_GROUP_SEPARATORS}]"
    return float(re.sub(separators, "", text).replace(decimal_mark, "."))


def count_decimal_places(entry: str, number: float) -> int:
    """Return the decimal places with which `number` was entered."""
    entered_count = max(map(len, re.findall(r"[.,](\d+)", entry)), default=0)
    return max(
        entered_count, next(decimals for decimals in count() if round(number, decimals) == number)
    )


def parse_option_number(entry: str, option_texts: list[str]) -> str | None:
    """Return the option's number, from 2, 2.0, `Option 2`, `(2)`, B, `b) its text` or its text."""
    match = _OPTION_PATTERN.fullmatch(unicodedata.normalize("NFKC", entry).casefold())
    numbers = range(1, len(option_texts) + 1)
    if entry in option_texts and entry not in map(str, numbers):
        return str(option_texts.index(entry) + 1)
    for fragment in map(normalize_heading, [entry, (match and match[2]) or ""]):
        if len(fragment) > 1 and not fragment.isdecimal():
            matching_numbers = [
                number
                for number, text in enumerate(map(normalize_heading, option_texts), start=1)
                if fragment == text or (len(fragment) > 3 and fragment in text)
            ]
            if len(matching_numbers) == 1:
                return str(matching_numbers[0])
    if not match or match[2]:
        return None
    number = int(match[1]) if match[1].isdigit() else ord(match[1]) - ord("a") + 1
    return str(number) if number in numbers else None


def normalize_row_name(entry: str, answer: ExpectedAnswer) -> str:
    """Return the key's spelling of `entry` if it names an accepted row, and otherwise `entry`."""
    spellings = {entry.casefold(), re.sub(r"^(row )?#?|[.,]0+$", "", entry.casefold())}
    return next((name for name in answer.accepted_strings if name.casefold() in spellings), entry)
