"""The options with which a user resolves ambiguities in a file."""

import codecs
from dataclasses import dataclass
from typing import TypedDict

from olslab.errors import DataError


class ReadOptions(TypedDict, total=False):
    """The `read` block of a config: keyword arguments of `read_table`."""

    sheet: str | int
    delimiter: str
    decimal: str
    thousands: str
    encoding: str
    header: bool
    header_row: int
    first_row: int
    last_row: int
    footer: bool
    missing: list[str | float]
    text: list[str]
    row_names: str


@dataclass(frozen=True)
class ReadSettings:
    """The validated and normalized keyword arguments of `read_table`."""

    sheet: str | int | None
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    encoding: str | None
    header: bool
    header_row: int | None
    first_row: int | None
    last_row: int | None
    footer: bool
    missing: tuple[str, ...]
    text: tuple[str, ...]
    row_names: str | None
    columns: tuple[str, ...] | None

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise DataError(f"`delimiter` must be one character or 'tab', not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"`decimal` must be '.' or ',', not {self.decimal!r}.")
        if self.thousands not in (None, ",", ".", " ", "'"):
            raise DataError(f"`thousands` must be ',', '.', ' ' or \"'\", not {self.thousands!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise DataError(f"`decimal` and `thousands` cannot both be {self.decimal!r}.")
        for name in ("header_row", "first_row", "last_row"):
            if (number := getattr(self, name)) is not None and number < 1:
                raise DataError(f"`{name}` counts from 1, so it cannot be {number}.")
        if self.header_row and not self.header:
            raise DataError("`header_row` needs a header. Use `first_row` to skip a title.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise DataError(
                f"`encoding` must be a name such as 'utf-8' or 'cp1250', not {self.encoding!r}."
            ) from None

    @property
    def missing_markers(self) -> list[str]:
        return ["", "NA", *self.missing]

    @property
    def start_row(self) -> int | None:
        """The number of the table's first row, if the user has set it."""
        return self.header_row if self.header else self.first_row

    def is_data_row(self, row_number: int) -> bool:
        return (self.first_row or 1) <= row_number <= (self.last_row or row_number)

    def is_text_column(self, name: str) -> bool:
        return name in self.text or name == self.row_names

    def uses_column(self, name: str) -> bool:
        return self.columns is None or name in self.columns
