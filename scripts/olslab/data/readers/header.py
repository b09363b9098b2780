"""Find the header among the first rows, below any title or comments."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from olslab.data.number_formats import is_number
from olslab.data.read_options import ReadSettings
from olslab.errors import DataError
from olslab.r.text import normalize_text

# The name that `write.csv` gives to the column of row names.
ROW_NAMES_COLUMN = ""


class RawRow(NamedTuple):
    """The stripped cells of a nonempty row, and its line or row number from 1."""

    number: int
    cells: list[str]

    @property
    def nonempty_count(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def find_header(rows: Sequence[RawRow], settings: ReadSettings) -> tuple[RawRow, int]:
    """Return the header, and the number of the first data row."""
    if not rows:
        raise DataError("there is no table, only empty rows.")
    if not settings.header:
        return RawRow(0, [f"V{index + 1}" for index in range(find_modal_row_length(rows))]), rows[
            0
        ].number
    if settings.header_row and rows[0].number != settings.header_row:
        raise DataError(f"`header_row` is {settings.header_row}, but that row is empty.")
    header, *following_rows = rows[0 if settings.header_row else _find_header_index(rows) :]
    if not following_rows:
        raise DataError(f"there are no rows of data below the header (row {header.number}).")
    if not settings.header_row and all(_is_value(cell) for cell in header.cells if cell):
        raise DataError(
            f"row {header.number} holds numbers where the column names should be. If the table "
            f"has no names, set `header: false`; if these are the names, "
            f"`header_row: {header.number}`."
        )
    # Qualtrics puts each question's text and its import ID under the header.
    import_id_rows = (row for row in following_rows[:2] if row.cells[-1].startswith('{"ImportId"'))
    header = RawRow(header.number, list(map(normalize_text, header.cells)))
    return header, max(next(import_id_rows, header).number + 1, settings.first_row or 1)


def _find_header_index(rows: Sequence[RawRow]) -> int:
    """Return the index of the row above the first numbers that names the most columns."""
    modal_length = find_modal_row_length(rows)
    table = [row.cells for row in rows if len(row.cells) == modal_length]
    nonempty_counts = [len(table) - column.count("") for column in zip(*table, strict=True)]
    width = sum(map(bool, nonempty_counts))
    # Notes beside the table fill only a few rows, so they do not count towards its width.
    typical_width = sum(2 * count > len(table) for count in nonempty_counts) or width

    def is_data_row(row: RawRow) -> bool:
        spans_table = len(row.cells) == modal_length and 2 * row.nonempty_count > typical_width
        return spans_table and not row.is_comment and any(map(_is_value, row.cells))

    def is_missing_row_name_header(row: RawRow) -> bool:
        return row.nonempty_count == width - 1 and (
            len(row.cells) == modal_length - 1 or not row.cells[0]
        )

    def score_mismatch(row: RawRow) -> float:
        unnamed_count: float = abs(width - row.nonempty_count)
        if is_missing_row_name_header(
            row
        ):  # A title can look like that too, but starts at the left.
            unnamed_count = 0.5 if row.cells[0] or row.nonempty_count == 1 else 0
        return unnamed_count + 0.75 * row.is_comment

    first_data = next((i for i, row in enumerate(rows) if is_data_row(row)), None)
    if first_data is None:  # In a table of words, any row could pass for the header.
        matching_indices = (
            i for i, row in enumerate(rows) if score_mismatch(row) < 1 and row.nonempty_count > 1
        )
        return next(matching_indices, 0)
    candidates = [
        i
        for i, row in enumerate(rows[:first_data])
        if 2 * row.nonempty_count > typical_width or is_missing_row_name_header(row)
    ]
    # With no candidate, the numbers are among the names: country, 2019, 2020.
    return min(candidates, key=lambda i: score_mismatch(rows[i]), default=first_data)


def _is_value(cell: str) -> bool:
    return cell == "NA" or is_number(cell)


def find_modal_row_length(rows: Sequence[RawRow]) -> int:
    """Return the most common cell count. Later rows win a tie, because titles come first."""
    table = [row for row in rows if not row.is_comment] or rows
    return Counter(len(row.cells) for row in reversed(table)).most_common(1)[0][0]


def assign_column_names(header: Sequence[str], has_data: Sequence[bool]) -> dict[int, str]:
    """Return the names of the columns to keep, by index. Unnamed ones are X, X.1, ... as in R."""
    kept = [i for i, name in enumerate(header) if name or has_data[i]]
    # Past the last name and an empty column, anything else is a note beside the table.
    last_named = max((i for i in kept if header[i]), default=0)
    end = next(i for i in count(last_named + 1) if i not in kept)
    kept = [i for i in kept if i < end]
    unused_names = (name for i in count() if (name := f"X.{i}" if i else "X") not in header)
    return {
        i: header[i] or (ROW_NAMES_COLUMN if i == kept[0] else next(unused_names)) for i in kept
    }
