"""Read knitted HTML, Markdown, notebooks, plain text and console transcripts into blocks."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from olslab.errors import DataError, OlslabError
from olslab.verify.blocks import (
    DocumentBlock,
    DocumentLine,
    build_output_block,
    has_console_prompts,
    parse_code_chunk,
    parse_plain_text,
)
from olslab.verify.markup import Element, parse_html_elements, parse_markdown_elements
lazy from olslab.data.readers.dialect import detect_encoding
lazy from olslab.verify.notebooks import parse_notebook_elements

MAX_DOCUMENT_BYTES = 100_000_000
MAX_DOCUMENT_LINE_COUNT = 200_000  # code, output and prose; not a page's scripts and images
MAX_LINE_LENGTH = 100_000

_CHARACTER_REPLACEMENTS = str.maketrans("−\xa0", "- ", "\ufeff\u200b")
_QUOTE_REPLACEMENTS = str.maketrans("“”‘’", "\"\"''")
_UNSUPPORTED_FORMATS = {
    ".pdf": "PDF",
    ".docx": "Word",
    ".doc": "Word",
    ".odt": "OpenDocument",
}


def read_document_text(path: Path) -> str:
    if format_name := _UNSUPPORTED_FORMATS.get(path.suffix.lower()):
        raise OlslabError(
            f"{path}: {format_name} is not supported. Give HTML, Markdown or plain text."
        )
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise OlslabError(f"{path}: the limit for a document is {MAX_DOCUMENT_BYTES // 10**6} MB.")
    try:
        return path.read_text(detect_encoding(path), errors="replace")
    except DataError:
        raise OlslabError(f"{path} is not text. Give HTML, Markdown or plain text.") from None


def parse_document(text: str, suffix: str = "") -> list[DocumentBlock]:
    """Detect the format, and parse `text`. Each line keeps its line number in the file."""
    text = re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff")
    starts_with_tag = re.match(r"\s*<(!doctype|html|\?xml|pre|div|p|body|h\d)\b", text, re.I)
    if suffix == ".ipynb":
        elements = list(parse_notebook_elements(text))
    elif suffix in (".html", ".htm") or (starts_with_tag and suffix != ".md"):
        elements = parse_html_elements(text)
    else:
        _check_line_count(text.count("\n") + 1)
        lines = [_clean_line(DocumentLine(*item)) for item in enumerate(text.split("\n"), start=1)]
        has_indented_code = suffix in (".md", ".markdown") and re.search(r"\n\n    \S", text)
        if not (has_indented_code or re.search(r"^ *(```|~~~)", text, re.M)):
            return _merge_code_blocks(parse_plain_text(lines))
        elements = list(parse_markdown_elements(text))
    _check_line_count(sum(len(element.lines) for element in elements))
    elements = [
        Element(element.kind, list(map(_clean_line, element.lines))) for element in elements
    ]
    return _merge_code_blocks(_convert_to_blocks(elements))


def _check_line_count(line_count: int) -> None:
    if line_count > MAX_DOCUMENT_LINE_COUNT:
        raise OlslabError(
            f"The document has {line_count} lines; the limit is {MAX_DOCUMENT_LINE_COUNT}."
        )


def _clean_line(line: DocumentLine) -> DocumentLine:
    """Remove embedded images and ANSI colors, and undo word processors' substitutions."""
    text = re.sub(r"(?<=;base64,)[\w+/=]+|\x1b\[[\d;]*m", "", line.text)
    text = text.translate(_CHARACTER_REPLACEMENTS)
    if len(text) > MAX_LINE_LENGTH:
        raise OlslabError(
            f"Line {line.number} has {len(text)} characters; the limit is {MAX_LINE_LENGTH}."
        )
    return DocumentLine(line.number, text if '"' in text else text.translate(_QUOTE_REPLACEMENTS))


def _convert_to_blocks(elements: list[Element]) -> Iterator[DocumentBlock]:
    kinds = {element.kind for element in elements}
    follows_code = False
    for element in elements:
        kind, lines = element.kind, element.lines
        if kind != "table":
            follows_code = kind in ("r", "pre", "paged")
        if kind == "paged":
            yield DocumentBlock("output", lines, is_paged=True)
        elif kind == "r":
            yield from parse_code_chunk(lines, is_collapsed="pre" not in kinds)
        elif kind == "pre" and ("r" not in kinds or has_console_prompts(lines)):
            yield from parse_plain_text(lines, has_prose=False)
        elif kind == "pre" or (kind == "table" and follows_code):
            yield build_output_block(lines)
        else:
            yield DocumentBlock("heading" if kind == "heading" else "prose", lines)


def _merge_code_blocks(blocks: Iterator[DocumentBlock]) -> list[DocumentBlock]:
    """Drop empty blocks, and merge adjacent code blocks, which a comment may have split."""
    merged_blocks: list[DocumentBlock] = []
    nonempty_blocks = (block for block in blocks if block.text.strip())
    for kind, group in groupby(nonempty_blocks, lambda block: block.kind):
        if kind == "code":
            merged_blocks.append(
                DocumentBlock(kind, [line for block in group for line in block.lines])
            )
        else:
            merged_blocks += group
    return merged_blocks
