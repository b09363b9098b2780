"""A regression table as text, Markdown, HTML or LaTeX, with its decimal points aligned."""

import html
import re
import textwrap
from typing import NamedTuple

from olslab.r.output.renderer import align_left, align_right, measure_display_width
from olslab.rendering.markdown import escape_markdown

MIN_LEGEND_WIDTH = 44  # characters; enough for three star levels on one line
_HTML_RULE = "1px solid"
_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "²": "$^2$",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "*": "{*}",
} | {character: "\\" + character for character in "&%$#_{}"}


class Cell(NamedTuple):
    """A right-aligned text, and the stars or parenthesis that overhang its column."""

    text: str
    suffix: str = ""
    is_number: bool = False


class TableContent(NamedTuple):
    blocks: list[list[list[Cell]]]  # the rows between two rules; the first block is the heading
    legend: list[str]

    @property
    def rows(self) -> list[list[Cell]]:
        return [row for block in self.blocks for row in block]

    @property
    def suffix_width(self) -> int:
        return max(len(cell.suffix) for row in self.rows for cell in row)

    @property
    def column_widths(self) -> list[int]:
        return [
            max(measure_display_width(cell.text) for cell in column)
            for column in zip(*self.rows, strict=True)
        ]


def format_text(content: TableContent) -> str:
    (label_width, *widths), suffix_width = content.column_widths, content.suffix_width

    def format_row(row: list[Cell]) -> str:
        cells = (
            align_right(cell.text, width) + cell.suffix.ljust(suffix_width)
            for cell, width in zip(row[1:], widths, strict=True)
        )
        return "  ".join([align_left(row[0].text, label_width), *cells]).rstrip()

    rule = "-" * (label_width + sum(widths) + len(widths) * (2 + suffix_width))
    lines = [line for block in content.blocks for line in (rule, *map(format_row, block))]
    return "\n".join([*lines, rule, *content.legend])


def format_markdown(content: TableContent) -> str:
    heading, *rows = (
        f"| {' | '.join(escape_markdown(cell.text + cell.suffix) for cell in row)} |"
        for row in content.rows
    )
    alignments = "| :-- |" + " --: |" * (len(content.rows[0]) - 1)
    return "\n".join([heading, alignments, *rows, "", escape_markdown(" ".join(content.legend))])


def format_html(content: TableContent) -> str:
    suffix_style = f"display:inline-block;width:{content.suffix_width}ch;text-align:left"

    def format_row(row: list[Cell], tag: str) -> str:
        label = f'<{tag} style="text-align:left">{html.escape(row[0].text)}</{tag}>'
        cells = "".join(
            f'<{tag} style="text-align:right;white-space:nowrap;padding-left:0.6em">'
            f'{html.escape(cell.text)}<span style="{suffix_style}">{cell.suffix}</span></{tag}>'
            for cell in row[1:]
        )
        return f"<tr>{label}{cells}</tr>\n"

    def format_section(rows: list[list[Cell]], tag: str, cell_tag: str) -> str:
        lines = "".join(format_row(row, cell_tag) for row in rows)
        return f'<{tag} style="border-bottom:{_HTML_RULE}">\n{lines}</{tag}>\n'

    head, *bodies = content.blocks
    sections = [format_section(head, "thead", "th")]
    sections += [format_section(block, "tbody", "td") for block in bodies]
    style = f"border-collapse:collapse;border-top:{_HTML_RULE};font-variant-numeric:tabular-nums"
    legend = "<br>".join(map(html.escape, content.legend))
    return f'<table style="{style}">\n{"".join(sections)}</table>\n<p>{legend}</p>'


def format_latex(content: TableContent) -> str:
    blocks = (
        "".join(f"{' & '.join(map(_format_latex_cell, row))} \\\\\n" for row in block)
        for block in content.blocks
    )
    body, widths = "\\hline\n".join(["", *blocks, ""]), content.column_widths
    # A legend line that is wider than the table would stretch the last column.
    line_width = max(MIN_LEGEND_WIDTH, sum(widths) + 4 * (len(widths) - 1))
    legend = "".join(
        f"\\multicolumn{{{len(widths)}}}{{l}}{{\\footnotesize {_escape_latex(line)}}} \\\\\n"
        for sentence in content.legend
        for line in textwrap.wrap(sentence, line_width)
    )
    column = f"r@{{\\hspace{{{0.8 + 0.4 * content.suffix_width:.1f}em}}}}"
    return f"\\begin{{tabular}}{{l{column * (len(widths) - 1)}}}\n{body}{legend}\\end{{tabular}}"


def _format_latex_cell(cell: Cell) -> str:
    text = cell.text.replace("-", "$-$") if cell.is_number else _escape_latex(cell.text)
    suffix = f"$^{{{cell.suffix}}}$" if "*" in cell.suffix else cell.suffix
    return f"{text}\\rlap{{{suffix}}}" if suffix else text


def _escape_latex(text: str) -> str:
    return "".join(
        _LATEX_ESCAPES.get(character, character) for character in re.sub(r"\s+", " ", text)
    )
