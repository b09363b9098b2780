"""Render a `Printout` as R lays it out on a console 80 characters wide."""

import html
from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

from olslab.r.output.printout import (
    EchoedCode,
    PrintedTable,
    PrintedText,
    PrintedVector,
    PrintoutCell,
    PrintoutPart,
)

CONSOLE_WIDTH = 80


class TextReprMixin:
    """Display an object as its `str()` at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def measure_display_width(text: str) -> int:
    """Count terminal columns: none for a combining character, and two for a wide one."""
    if text.isascii():
        return len(text)
    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text
        if not combining(character)
    )


def align_right(text: str, width: int) -> str:
    return " " * (width - measure_display_width(text)) + text


def align_left(text: str, width: int) -> str:
    return text + " " * (width - measure_display_width(text))


def render_printout(printout: Iterable[PrintoutPart]) -> str:
    """Return the text of a printout whose numbers are formatted, without its final newline."""
    return "".join(map(_render_part, printout)).removesuffix("\n")


def _render_part(part: PrintoutPart) -> str:
    match part:
        case PrintedText():
            return _render_cell(part) + part.terminator if part.is_rendered else ""
        case EchoedCode(text):
            lines = [text]
        case PrintedVector(cells, [*names]):
            lines = _render_named_vector(names, list(map(_render_cell, cells)), part.column_spacing)
        case PrintedTable():
            lines = _render_table(part)
        case _:
            raise TypeError(f"`printout` has a part that can only be matched: {part!r}.")
    return "".join(f"{line}\n" for line in lines)


def _render_cell(cell: PrintoutCell) -> str:
    if isinstance(cell, PrintedText):
        return "".join(map(_render_cell, cell.cells)) + cell.trailing_text
    return cell if isinstance(cell, str) else cell.text


def _escape_name(name: str) -> str:
    return name.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")


def _render_named_vector(names: Sequence[str], cells: Sequence[str], spacing: int) -> list[str]:
    names = [_escape_name(name) for name in names]
    width = max(map(measure_display_width, [*names, *cells]))
    cells_per_line = max(1, CONSOLE_WIDTH // (width + spacing))
    return [
        "".join(
            align_right(text, width) + " " * spacing
            for text in texts[start : start + cells_per_line]
        )
        for start in range(0, len(cells), cells_per_line)
        for texts in (names, cells)
    ]


def _render_table(table: PrintedTable) -> list[str]:
    labels = [table.row_title, *map(_escape_name, table.row_names)]
    label_width = max(map(measure_display_width, labels))
    labels = [align_left(label, label_width) for label in labels]
    columns = [[heading, *map(_render_cell, cells)] for heading, cells in table.columns]
    if stars := table.significance_stars:
        star_width = max(map(len, stars))
        columns.append(["", *(text.ljust(star_width) for text in stars)])
    blocks: list[list[str]] = []
    for column in columns:
        width = max(map(measure_display_width, column)) + 1
        if not blocks or (
            table.wraps and measure_display_width(blocks[-1][0]) + width >= CONSOLE_WIDTH
        ):
            blocks.append(labels)
        blocks[-1] = [
            line + align_right(text, width) for line, text in zip(blocks[-1], column, strict=True)
        ]
    return [line for block in blocks for line in block]
