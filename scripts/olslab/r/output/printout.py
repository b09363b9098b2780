"""The structure of an R printout: its words, and its numbers at full precision.

Each printout is built once. `renderer.render_printout` lays it out as R's console does, and
`verify.matching.matcher.PrintoutMatcher` compares it with text that R printed. The matcher ignores
whitespace and line breaks, which depend on the console's width and on R's version.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class PrintedNumber:
    """A number, with the rules by which R may have rounded it."""

    value: float
    significant_digits: int = 1  # if R shows fewer digits than this, the omitted ones are zeros
    decimals: int | None = None  # R rounds some numbers once before it formats them
    absolute_tolerance: float = 0.0  # of R's own algorithm, where that is an approximation
    print_threshold: float | None = None  # a p-value below this is printed as "< threshold"
    fallback_value: float | None = None  # what R prints instead when its algorithm fails
    unreliable_reason: str = ""  # why R's value may be inaccurate, so a mismatch is inconclusive
    is_literal: bool = False  # part of a name or a heading, not a result
    text: str = ""  # the formatted value; only the renderer reads it


@dataclass(frozen=True)
class MissingCell:
    """A table cell with no value. R leaves NA blank but prints NaN, and either one matches."""

    text: str = ""


type PrintoutCell = str | PrintedNumber | MissingCell | PrintedText


@dataclass(frozen=True)
class PrintedText:
    """Running text, which may wrap anywhere. The renderer concatenates its cells."""

    cells: Sequence[PrintoutCell]
    optional: bool = False  # R's output may lack it
    trailing_text: str = ""  # R translates this, so any words up to the line's end match it
    is_rendered: bool = True  # False for optional text that default settings do not print
    terminator: str = "\n"


@dataclass(frozen=True)
class TruncatedLine:
    """The rest of a line: as many of `cells` as fit R's console."""

    cells: Sequence[PrintoutCell]
    start_delimiter: str = ""  # the last delimiter before the cells, if other words precede them


@dataclass(frozen=True)
class EchoedCode:
    """Code that R deparses, such as a Call."""

    text: str


@dataclass(frozen=True)
class PrintedVector:
    """Values under their names or, without names, in lines that start with [1], [8] and so on."""

    cells: Sequence[PrintoutCell]
    names: Sequence[str] | None = None
    allows_any_names: bool = False  # for row names, which a copy of the data may have lost
    column_spacing: int = 1


@dataclass(frozen=True)
class PrintedTable:
    """Columns under their headings. A blank cell is an empty string or a `MissingCell`."""

    row_names: Sequence[str]
    columns: Sequence[tuple[str, Sequence[PrintoutCell]]]
    row_title: str = ""  # above the row names
    column_title: str = ""  # a line above each block
    significance_stars: Sequence[str] | None = None  # empty if no row is significant
    varies_by_r_version: bool = False  # so that different words are inconclusive
    wraps: bool = True  # columns that do not fit the console continue in another block


type PrintoutPart = PrintedText | TruncatedLine | EchoedCode | PrintedVector | PrintedTable
Printout = list[PrintoutPart]
type PrintMethod = Callable[[int], Printout]  # takes R's `digits` option

BLANK_LINE = PrintedText(())


def build_printed_text(*cells: PrintoutCell) -> PrintedText:
    return PrintedText(cells)


def build_number_cells(
    values: Iterable[float], digits: int = 1, decimals: int | None = None
) -> list[PrintoutCell]:
    """Build cells for matching only: they have no formatted text."""
    return [PrintedNumber(value, digits, decimals) for value in values]


def build_formatted_cells(
    values: Iterable[float], texts: Iterable[str], digits: int = 1, decimals: int | None = None
) -> list[PrintoutCell]:
    return [
        PrintedNumber(value, digits, decimals, text=text)
        for value, text in zip(values, texts, strict=True)
    ]
