"""Extract the text elements of HTML and Markdown documents, with their line numbers."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser
from typing import Literal, override

lazy from markdown_it import MarkdownIt

from olslab.errors import OlslabError
from olslab.verify.blocks import DocumentLine

type ElementKind = Literal["heading", "prose", "r", "table", "paged", "pre"]

_R_LANGUAGES = {"r", "rscript", "splus"}
_OTHER_LANGUAGES = {
    *("python", "bash", "sh", "sql", "yaml"),
    *("julia", "stata", "markdown", "latex", "math"),
}
_R_SOURCE_CLASSES = {"source", "highlight-source-r", "language-r"}
_IGNORED_TAGS = {"script", "style", "head", "nav", "button", "figcaption", "caption", "template"}
_NOTEBOOK_SOURCE_ID = "rmd-source-code"  # an R Notebook embeds its .Rmd file there, in base64
_BLOCK_TAGS = {"p", "div", "li", "pre", "table", "h1", "h2", "h3", "h4", "h5", "h6", "summary"}


@dataclass(frozen=True)
class Element:
    """A block-level element. Its kind is "pre" if it is preformatted and has no language."""

    kind: ElementKind
    lines: list[DocumentLine]


def parse_markdown_elements(text: str) -> Iterator[Element]:
    source_lines = text.split("\n")

    def build_table(line_indices: range) -> Element:
        return Element("table", [DocumentLine(i + 1, source_lines[i]) for i in line_indices])

    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    ruler_indices = (token.map[0] for token in tokens if token.type == "hr" and token.map)
    simple_tables = {index: _find_simple_table(source_lines, index) for index in ruler_indices}
    simple_table_indices = {index for indices in simple_tables.values() for index in indices}
    in_table = False
    for previous_token, token in zip([None, *tokens], tokens, strict=False):
        start, end = token.map or (0, 0)
        first_number = start + (2 if token.type == "fence" else 1)
        lines = [
            DocumentLine(number, line)
            for number, line in enumerate(token.content.rstrip("\n").split("\n"), first_number)
        ]
        if token.map and start in simple_table_indices:
            if line_indices := simple_tables.get(start):
                yield build_table(line_indices)
        elif token.type in ("table_open", "table_close"):
            in_table = token.type == "table_open"
            if in_table:
                yield build_table(range(start, end))
        elif token.type in ("fence", "code_block"):
            yield Element(_classify_code_element(re.findall(r"[\w-]+", token.info)[:1]), lines)
        elif token.type == "html_block" and re.search("<table|data-pagedtable", token.content):
            for element in parse_html_elements(token.content):
                lines = [DocumentLine(start + line.number, line.text) for line in element.lines]
                yield Element(element.kind, lines)
        elif (
            token.type == "inline"
            and not in_table
            and not re.match(r"!\[|:::|Table: ", token.content)
        ):
            is_heading = previous_token and previous_token.type == "heading_open"
            yield Element("heading" if is_heading else "prose", lines)


def _find_simple_table(source_lines: list[str], ruler_index: int) -> range:
    """Return the line indices of a pandoc simple table: headings, a ruler, and rows."""
    has_headings = ruler_index > 0 and source_lines[ruler_index - 1].strip()
    if not (has_headings and re.fullmatch(r" *-{2,}( +-{2,})+ *", source_lines[ruler_index])):
        return range(0)
    line_count = len(source_lines)
    blank_indices = (i for i in range(ruler_index, line_count) if not source_lines[i].strip())
    return range(ruler_index - 1, next(blank_indices, line_count))


def _classify_code_element(classes: list[str]) -> ElementKind:
    languages = {name.lower().removeprefix("language-") for name in classes}
    if languages & _R_LANGUAGES:
        return "r"
    return "prose" if languages & _OTHER_LANGUAGES else "pre"


def parse_html_elements(text: str) -> list[Element]:
    parser = _ElementParser()
    parser.feed(text)
    parser.close()
    parser.flush_element()
    return parser.elements


def _parse_paged_table(text: str, line_number: int) -> list[DocumentLine]:
    """Convert the JSON of an R Markdown paged table. Its row names are the column `_rn_`."""
    try:
        table = json.loads(text)
        keys = [str(column["name"][0]) for column in table["columns"]]
        rows = [[str(column["label"][0]) for column in table["columns"]]]
        rows += [[str(row.get(key, "NA")) for key in keys] for row in table["data"]]
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise OlslabError(f"The paged table in line {line_number} has malformed JSON.") from None
    return [DocumentLine(line_number, unescape("  ".join(row))) for row in rows]


class _ElementParser(HTMLParser):
    """Collects the visible text of a page. It executes nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self.lines: list[DocumentLine] = []  # of the current element
        self.block_tag = ""
        self.block_classes: list[str] = []
        self.ignored_tag = ""  # the open element whose content is skipped
        self.paged_table_lines: list[DocumentLine] | None = None

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        classes = (attributes.get("class") or "").split()
        if tag == "script" and not self.ignored_tag and "data-pagedtable-source" in attributes:
            self.flush_element()
            self.paged_table_lines = [DocumentLine(self.getpos()[0], "")]
        elif (
            self.ignored_tag or tag in _IGNORED_TAGS or attributes.get("id") == _NOTEBOOK_SOURCE_ID
        ):
            self.ignored_tag = self.ignored_tag or tag
        elif self.block_tag == "pre" and tag == "code":
            self.block_classes += classes
        elif tag in ("br", "tr"):
            self.lines.append(DocumentLine(self.getpos()[0], ""))
        elif tag in ("td", "th"):
            self.handle_data("  ")
        elif tag == "pre" or (tag in _BLOCK_TAGS and self.block_tag not in ("pre", "table")):
            self.flush_element()
            if tag == "pre" and _R_SOURCE_CLASSES & {*self.block_classes, *classes}:
                classes.append("r")
            self.block_tag, self.block_classes = tag, classes

    @override
    def handle_endtag(self, tag: str) -> None:
        if self.paged_table_lines:
            text = "".join(line.text for line in self.paged_table_lines)
            lines = _parse_paged_table(text, self.paged_table_lines[0].number)
            self.elements.append(Element("paged", lines))
            self.paged_table_lines = None
        elif self.ignored_tag:
            if tag == self.ignored_tag:
                self.ignored_tag = ""
        elif tag == self.block_tag:
            self.flush_element()
            self.block_tag, self.block_classes = "", []

    @override
    def handle_data(self, data: str) -> None:
        if self.ignored_tag:
            return
        line_number = self.getpos()[0]
        if self.paged_table_lines:
            self.paged_table_lines.append(DocumentLine(line_number, data))
            return
        texts = data.split("\n") if self.block_tag == "pre" else [data.replace("\n", " ")]
        open_line = self.lines.pop() if self.lines else DocumentLine(line_number, "")
        self.lines.append(DocumentLine(open_line.number, open_line.text + texts[0]))
        self.lines += [DocumentLine(*item) for item in enumerate(texts[1:], line_number + 1)]

    def flush_element(self) -> None:
        if any(line.text.strip() for line in self.lines):
            self.elements.append(Element(self._classify_element(), self.lines))
        self.lines = []

    def _classify_element(self) -> ElementKind:
        if self.block_tag == "pre":
            return _classify_code_element(self.block_classes)
        if self.block_tag == "table":
            return "table"
        return "heading" if re.fullmatch(r"h\d", self.block_tag) else "prose"
