"""Match a data frame with the text that the R package pillar prints: a tibble, or glimpse().

That text abbreviates names and strings, omits rows and columns, and pads numbers inside
("1.2e- 3"), so it is read cell by cell and not as tokens.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from olslab.interpreter.printing import PrintedDataFrame, PrintedListCell
from olslab.r.output.printout import PrintedNumber, PrintoutCell
from olslab.verify.blocks import DocumentLine
from olslab.verify.matching.digits import NumberComparison
from olslab.verify.matching.matcher import LayoutMismatchError

TIBBLE_DIGITS = 3  # pillar's default count of significant digits
_TIE_TOLERANCE = 1e-13  # relative; pillar rounds a decimal tie such as 3.215 in either direction

_HEADER = re.compile(r"# A tibble: ([\d,]+) \S+ ([\d,]+)")
_GROUPS = re.compile(r"(?:# )?Groups: (.*) \[([\d,]+|\?)\]")
_COLUMN_TYPE = re.compile(r"<([^<>\s]+)>")
_NUMBER = re.compile(r"(-?\d+(?:[.,]\d*)??(?: ?e[-+] ?\d+)?|NA|NaN|-?Inf)(?=,? (?!e[-+])|,?$)")
_ELLIPSIS = re.compile(r"(?:…|~|\.\.\.)[⁰¹²³⁴⁵⁶⁷⁸⁹˟*\d]*`?(?= |$)")
_LIST_CELL = re.compile(r"<(?:S3: )?[^\d<>\[]+(?:\[([^<>\]]+)\])?(?:\[\+\])?>(?: |$)")
_NUMERIC_TYPES = ("dbl", "int", "dbl[,1]")
_TEXT_TYPES = ("chr", "fct", "fctr", "ord", "lgl")


@dataclass
class TibbleMatcher:
    """A cursor in `lines`, which appends to `comparisons`."""

    table: PrintedDataFrame
    lines: Sequence[DocumentLine]
    line_index: int
    comparisons: list[NumberComparison]

    @property
    def line_text(self) -> str:
        if self.line_index >= len(self.lines):
            return ""
        return " ".join(self.lines[self.line_index].text.split())

    @property
    def is_at_tibble(self) -> bool:
        return bool(_HEADER.fullmatch(self.line_text))

    def match_tibble(self) -> None:
        header, header_index = self._require_line(_HEADER, "a tibble's size"), self.line_index
        self._compare_count("Rows", header[1], self.table.row_count)
        self.line_index += 1
        self._match_groups()
        shown_column_count = shown_row_count = 0
        while shown_column_count < len(self.table.columns) and self._is_at_headings():
            shown_column_count, shown_row_count = self._match_tier(shown_column_count)
        omitted_column_count = self._match_footer(shown_row_count)
        if not shown_column_count and self.table.row_count:
            raise self._build_error("the headings of a tibble")
        column_count = shown_column_count + omitted_column_count
        if header[2] == str(column_count) and column_count != len(self.table.columns):
            # The columns of broom's tables, for one, vary by version.
            raise LayoutMismatchError(
                f"the tibble has {column_count} columns, not {len(self.table.columns)}"
            )
        self._compare_count("Columns", header[2], len(self.table.columns), header_index)
        self._compare_count("Columns", str(column_count), len(self.table.columns), header_index)

    def match_glimpse(self) -> None:
        for label, count in (
            ("Rows|Observations", self.table.row_count),
            ("Columns|Variables", len(self.table.columns)),
        ):
            match = self._require_line(re.compile(rf"({label}): ([\d,]+)"), "the table's size")
            self._compare_count(match[1], match[2], count)
            self.line_index += 1
        self._match_groups()
        for name, cells in self.table.columns:
            pattern = re.compile(rf"\$ `?{re.escape(name)}`? {_COLUMN_TYPE.pattern} ?(.*)")
            column_type, text = self._require_line(pattern, f"the column {name!r}").groups()
            if column_type == "list" and not re.search(r"\d", text):
                text = ""
            if truncation := re.search(r"(…|~|\.\.\.)$", text):
                text = text[: truncation.start()]
            for row_number, cell in enumerate(cells, start=1):
                if not text or (truncation and _is_last_glimpse_cell(text, cell)):
                    break
                text = self._match_cell(text, cell, column_type, f"{name} of {row_number}")
            self.line_index += 1

    def _build_error(self, expected: str, is_recognized: bool = False) -> LayoutMismatchError:
        if self.line_index >= len(self.lines):
            return LayoutMismatchError(f"the output ends where {expected} should be")
        line_number = self.lines[self.line_index].number
        message = f"line {line_number} has {self.line_text[:70]!r} where {expected} should be"
        return LayoutMismatchError(message, is_recognized)

    def _require_line(self, pattern: re.Pattern[str], description: str) -> re.Match[str]:
        if not (match := pattern.fullmatch(self.line_text)):
            raise self._build_error(description)
        return match

    def _compare_count(
        self, label: str, printed: str, count: int, line_index: int | None = None
    ) -> None:
        line = self.lines[self.line_index if line_index is None else line_index]
        expected = PrintedNumber(count, is_literal=True)
        self.comparisons.append(
            NumberComparison(label, printed.replace(",", ""), expected, line.number)
        )

    def _match_groups(self) -> None:
        if re.match(r"(# )?Rowwise:", self.line_text):
            self.line_index += 1
        if not (match := _GROUPS.fullmatch(self.line_text)):
            return
        if match[1].replace("`", "") != ", ".join(self.table.group_names):
            raise self._build_error(f"the groups {list(self.table.group_names)}")
        if match[2] != "?":
            self._compare_count("Groups", match[2], self.table.group_count)
        self.line_index += 1

    def _is_at_headings(self) -> bool:
        next_lines = self.lines[self.line_index + 1 : self.line_index + 2]
        return any(re.fullmatch(r"[\s*]*(<[^<>\s]+>\s*)+", line.text) for line in next_lines)

    def _match_tier(self, start: int) -> tuple[int, int]:
        """Match the columns from `start` that fit side by side. Return their end, and row count."""
        column_types = _COLUMN_TYPE.findall(self.lines[self.line_index + 1].text)
        columns = self.table.columns[start : start + len(column_types)]
        text: str | None = self.line_text
        for name, _ in columns:
            text = None if text is None else _remove_text(text, [name, f"`{name}`"])
        if text != "" or len(columns) < len(column_types):
            raise self._build_error(f"the headings {[name for name, _ in columns]}")
        self.line_index += 2
        row_count = 0
        while (row := re.fullmatch(r"(\d+) (.*)", self.line_text)) and not self._is_at_headings():
            if row_count == self.table.row_count:
                raise self._build_error(f"the end of {row_count} rows", is_recognized=True)
            if row_count == len(self.table.row_names):
                raise LayoutMismatchError(f"no more than {row_count} rows are compared")
            self._compare_count("Row", row[1], row_count + 1)
            cells_text = row[2]
            for (name, cells), column_type in zip(columns, column_types, strict=True):
                label = f"{name} of {row_count + 1}"
                cell = _limit_digits(cells[row_count])
                cells_text = self._match_cell(cells_text, cell, column_type, label)
            if cells_text:
                raise self._build_error(f"the end of row {row_count + 1}")
            row_count, self.line_index = row_count + 1, self.line_index + 1
        return start + len(columns), row_count

    def _match_cell(self, text: str, cell: PrintoutCell, column_type: str, label: str) -> str:
        """Match the start of `text` with `cell`, and return the rest."""
        if isinstance(cell, PrintedNumber):
            if column_type not in _NUMERIC_TYPES or not (number := _NUMBER.match(text)):
                raise self._build_error(f"the number {label}")
            printed = number[1].replace(" ", "").replace(",", ".").removesuffix(".")
            line_number = self.lines[self.line_index].number
            self.comparisons.append(NumberComparison(label, printed, cell, line_number))
            return text[number.end() :].removeprefix(",").lstrip()
        if isinstance(cell, PrintedListCell):
            return self._match_list_cell(text, cell, label)
        expected = " ".join(str(cell).split())
        spellings = [expected, f'"{expected}"', "<NA>" if expected == "NA" else expected]
        if (rest := _remove_text(text, spellings)) is None:
            is_plain = str(cell) == expected and re.fullmatch(r"[ !#-\[\]-~]+", expected)
            is_recognized = bool(is_plain) and column_type in _TEXT_TYPES
            raise self._build_error(f"{expected!r}, the {label},", is_recognized)
        return rest

    def _match_list_cell(self, text: str, cell: PrintedListCell, label: str) -> str:
        """Match a summary such as <tibble [2 x 5]>, which omits the size if it is narrow."""
        match = _LIST_CELL.match(text)
        counts = re.findall(r"\d[\d,]*", match[1] or "") if match else []
        if not match or (counts and len(counts) != len(cell.dimensions)):
            raise self._build_error(f"the list element {label}")
        for printed, count in zip(counts, cell.dimensions, strict=False):
            self._compare_count(f"Size of {label}", printed, count)
        return text[match.end() :]

    def _match_footer(self, shown_row_count: int) -> int:
        """Compare the count of omitted rows, and return that of the omitted columns."""
        omitted_row_count = self.table.row_count - shown_row_count
        footer, first_index = "", self.line_index
        while self.line_text.startswith("#") and not self.is_at_tibble:
            footer += self.line_text.removeprefix("#")
            self.line_index += 1
        if match := re.search(r"([\d,]*\d) more rows?", footer):
            self._compare_count("Omitted rows", match[1], omitted_row_count, first_index)
        elif omitted_row_count:
            raise self._build_error(f"{omitted_row_count} more rows")
        match = re.search(r"([\d,]*\d) (?:more )?variables?", footer)
        return int(match[1].replace(",", "")) if match else 0


def _limit_digits(cell: PrintoutCell) -> PrintoutCell:
    if not isinstance(cell, PrintedNumber):
        return cell
    tolerance = _TIE_TOLERANCE * abs(cell.value) if abs(cell.value) < float("inf") else 0
    digits = min(TIBBLE_DIGITS, cell.significant_digits)
    return PrintedNumber(cell.value, digits, absolute_tolerance=tolerance)


def _is_last_glimpse_cell(text: str, cell: PrintoutCell) -> bool:
    """Check whether `text`, the end of a truncated line, stops before the comma after `cell`."""
    return "," not in text or (isinstance(cell, str) and cell.startswith(text.strip('" ')))


def _remove_text(text: str, spellings: list[str]) -> str | None:
    """Remove one of `spellings`, whole or abbreviated, from the start of `text`, if it is there."""
    for spelling in spellings:
        if spelling and (match := re.match(rf"{re.escape(spelling)},?(?: |$)", text)):
            return text[match.end() :]
    if ellipsis := _ELLIPSIS.search(text):
        prefix = text[: ellipsis.start()]
        if any(spelling.startswith(prefix) for spelling in spellings):
            return text[ellipsis.end() :].lstrip()
    return text if "" in spellings else None
