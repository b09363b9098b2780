"""Converting a page's tree to Typst markup, which calls the functions of paper/layout.typ.

All text becomes string literals, so a user's text is never parsed as Typst. pandoc would take
minutes to read a class's pages, so it converts only their distinct formulas.
"""

import base64
import hashlib
import math
import mimetypes
import re
from collections.abc import Sequence
from itertools import batched, groupby
from pathlib import Path

from olslab.paper.html_tree import Element

TABLE_WIDTH_IN_CHARACTERS = 104  # of the text block, at the tables' font size
CELL_PADDING_IN_CHARACTERS = 3
MAX_CELL_WIDTH_IN_CHARACTERS = 30  # longer text wraps
MIN_FOLDED_ROW_COUNT = 6

_INLINE_FUNCTIONS = {
    "b": "strong", "strong": "strong", "em": "emph", "i": "emph", "sub": "sub", "sup": "super",
}  # fmt: skip
_INLINE_TAGS = {*_INLINE_FUNCTIONS, "a", "br", "code", "input", "label", "math", "span"}
_CLASS_FUNCTIONS = {"question": "question", "room": "working-space", "title": "question-title"}
_ESCAPED_CHARACTER = re.compile(r'["\\\x00-\x1f]')
_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)
_MEDIA_TYPES = mimetypes.MimeTypes()


def format_string_literal(text: str) -> str:
    return '"' + _ESCAPED_CHARACTER.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


class TypstConverter:
    """Converts pages, and collects what they need beside them: images and formulas."""

    def __init__(self, image_directory: Path) -> None:
        self.image_directory = image_directory
        self.formula_indices: dict[str, int] = {}  # in layout.typ's `formulas`, by MathML source
        self.characters: set[str] = set()

    def convert_text(self, text: str) -> str:
        return f"#{self.format_text(re.sub(r'[ \t\r\n]+', ' ', text))};"

    def format_text(self, text: str) -> str:
        """Return a string literal, and record its characters for the check of the fonts."""
        self.characters.update(text)
        return format_string_literal(text)

    def convert_children(self, element: Element) -> str:
        """Convert each block, and each run of inline nodes as one paragraph."""
        blocks = []
        for is_inline, group in groupby(element.children, key=_is_inline):
            nodes = list(group)
            if is_inline:
                blocks.append(self._convert_inline_nodes(_strip_nodes(nodes)))
            else:
                blocks += [self._convert_block(node) for node in nodes if isinstance(node, Element)]
        return "\n\n".join(filter(None, blocks))

    def _convert_inline_nodes(self, nodes: Sequence[Element | str]) -> str:
        return "".join(
            self.convert_text(node) if isinstance(node, str) else self._convert_inline(node)
            for node in nodes
            if node
        )

    def _convert_inline(self, element: Element) -> str:
        match element.tag:
            case "math":
                index = len(self.formula_indices)
                index = self.formula_indices.setdefault(str(element.children[0]), index)
                return f"#formulas.at({index});"
            case "code":
                return f"#raw({self.format_text(element.text)});"
            case "br":
                return "#linebreak();"
            case "input" if element.attributes.get("type") in ("radio", "checkbox"):
                return "#option-mark;"
            case "input":
                return "" if element.attributes.get("type") == "hidden" else "#answer-line;"
            case "img":
                return self._convert_image(element)
        content = self._convert_inline_nodes(element.children)
        function = _INLINE_FUNCTIONS.get(element.tag)
        return f"#{function}[{content}];" if function else content

    def _convert_block(self, element: Element) -> str:
        match element.tag:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                return f"#heading(level: {element.tag[1]})[{self.convert_children(element)}]"
            case "ol" | "ul":
                items = [f"[{self.convert_children(li)}]" for li in element.find_descendants("li")]
                if element.tag == "ul":
                    return f"#list({', '.join(items)})"
                start = element.attributes.get("start", "")
                return f"#enum(start: {int(start) if start.isdecimal() else 1}, {', '.join(items)})"
            case "table":
                return self._convert_table(element)
            case "pre":
                return f"#raw(block: true, {self.format_text(element.text.strip('\n'))})"
            case "blockquote":
                return f"#quote(block: true)[{self.convert_children(element)}]"
            case "img":
                return self._convert_image(element)
            case "textarea":
                return "#essay-box"
            case "hr":
                return "#line(length: 100%)"
        content = self.convert_children(element)
        function = next(filter(None, map(_CLASS_FUNCTIONS.get, element.classes)), None)
        return f"#{function}[{content}]" if function else content

    def _convert_image(self, element: Element) -> str:
        """Save an embedded image to a file. Any other image is replaced by its description."""
        match = _DATA_URL.fullmatch(element.attributes.get("src", ""))
        if not match:
            return self.convert_text(element.attributes.get("alt", ""))
        content = base64.b64decode(match[2])
        suffix = _MEDIA_TYPES.guess_extension(match[1]) or ""
        file_name = hashlib.sha256(content).hexdigest() + suffix
        (self.image_directory / file_name).write_bytes(content)
        return f'#picture("{file_name}");'

    def _convert_table(self, table: Element) -> str:
        """Split a wide table into groups of columns, and fold a narrow one to fill the width."""
        rows = [row.find_descendants("th", "td") for row in table.find_descendants("tr")]
        if not (column_count := max(map(len, rows), default=0)):
            return ""
        header, *body = [row + [Element("td")] * (column_count - len(row)) for row in rows]
        widths = [
            _estimate_column_width(heading, [row[index] for row in body])
            for index, heading in enumerate(header)
        ]

        def format_row(row: list[Element], columns: list[int]) -> str:
            return "".join(f"[{self.convert_children(row[index])}]," for index in columns)

        def format_table(table_rows: Sequence[list[Element]], columns: list[int]) -> str:
            alignments = "".join(
                "right," if "right" in header[index].attributes.get("style", "") else "left,"
                for index in columns
            )
            cells = "\n".join(format_row(row, columns) for row in table_rows)
            return f"data-table(({alignments}), ({format_row(header, columns)}), ({cells}))"

        tables = []
        for columns in _group_columns(widths):
            width = sum(widths[index] for index in columns) + CELL_PADDING_IN_CHARACTERS
            fold_count = min(TABLE_WIDTH_IN_CHARACTERS // width, len(body) // MIN_FOLDED_ROW_COUNT)
            row_count = math.ceil(len(body) / max(fold_count, 1))
            folds = list(batched(body, row_count, strict=False)) if body else [()]
            tables.append(f"#side-by-side({', '.join(format_table(f, columns) for f in folds)})")
        return "\n\n".join(tables)


def _is_inline(node: Element | str) -> bool:
    return isinstance(node, str) or node.tag in _INLINE_TAGS


def _strip_nodes(nodes: list[Element | str]) -> list[Element | str]:
    """Remove the white space at both ends of a paragraph."""
    if isinstance(nodes[0], str):
        nodes[0] = nodes[0].lstrip()
    if isinstance(nodes[-1], str):
        nodes[-1] = nodes[-1].rstrip()
    return nodes


def _estimate_column_width(heading: Element, cells: list[Element]) -> int:
    """Return the width in characters. A heading can wrap at its spaces."""
    texts = [*heading.text.split(), *(cell.text for cell in cells)]
    width = min(max(map(len, texts), default=0), MAX_CELL_WIDTH_IN_CHARACTERS)
    return width + CELL_PADDING_IN_CHARACTERS


def _group_columns(widths: list[int]) -> list[list[int]]:
    """Return the column indices of tables that fit the page. Each repeats the row names."""
    groups = [[0]]
    for index, width in enumerate(widths[1:], start=1):
        if sum(widths[other] for other in groups[-1]) + width > TABLE_WIDTH_IN_CHARACTERS:
            groups.append([0])
        groups[-1].append(index)
    return groups
