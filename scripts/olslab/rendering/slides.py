"""Convert a lesson to an HTML slide deck. A slide starts at each heading, and on overflow."""

import re
from collections.abc import Iterator, Mapping
from itertools import batched
from math import ceil
from pathlib import Path
from typing import TypedDict

from markdown_it.token import Token
from markupsafe import Markup

from olslab.rendering.figure_tiles import read_figure_tiles
from olslab.rendering.highlighting import CODE_LANGUAGES
from olslab.rendering.html import (
    extract_plain_text,
    get_markdown_parser,
    list_image_paths,
    load_maths_font,
    render_tokens,
)
from olslab.rendering.templates import render_template

# Heights are in lines of prose, and lengths in characters, on a screen of 1280 by 720.
MAX_SLIDE_LINES = 16
MAX_SCALED_SLIDE_LINES = 21  # the page scales such a slide down
MAX_TITLE_SLIDE_LINES = 9
SLIDE_LINE_LENGTH = 80
CODE_LINE_LENGTH = 90
CODE_LINE_HEIGHT = 0.72
MAX_CODE_LINES = 19
TABLE_ROW_HEIGHT = 1.05
MAX_TABLE_ROWS = 12

type Block = list[Token]


class Slide(TypedDict):
    heading: str
    body: Markup


def render_slides(
    markdown: str, images: Mapping[str, bytes], template_directory: Path | None
) -> str:
    slides: list[Slide] = []
    heading = ""
    used_height = 0.0
    for group in _group_blocks(get_markdown_parser().parse(markdown), images):
        is_heading = group[0][0].type == "heading_open"
        height = sum(map(_estimate_height, group))
        if is_heading:
            heading = extract_plain_text(group[0][1])
            if len(slides) > 1 and not used_height:
                slides.pop()  # the previous heading has no content
        is_title_slide = len(slides) == 1
        max_height = MAX_TITLE_SLIDE_LINES if is_title_slide else MAX_SLIDE_LINES
        overflows = (used_height or is_title_slide) and used_height + height > max_height
        if is_heading or not slides or overflows:
            slides.append(Slide(heading=heading, body=Markup()))
            used_height = 0
        if not is_heading:
            for block in group:
                slides[-1]["body"] += Markup(render_tokens(block, images))
            used_height += height
    return render_template(
        "page/slides.html", template_directory, deck=slides, maths_font=load_maths_font()
    )


def _group_blocks(tokens: list[Token], images: Mapping[str, bytes]) -> list[list[Block]]:
    """Group the blocks that must share a slide, such as a sentence and its equations."""
    groups: list[list[Block]] = []
    for whole_block in _split_nodes(tokens, level=0):
        for block in _split_figure(whole_block, images) or _split_long_block(whole_block):
            if groups and _should_join_group(groups[-1], block):
                groups[-1].append(block)
            else:
                groups.append([block])
    return groups


def _should_join_group(group: list[Block], block: Block) -> bool:
    previous = group[-1]
    if "heading_open" in (previous[0].type, block[0].type):
        return False
    follows_text = previous[0].type == "paragraph_open" and not list_image_paths(previous)
    is_bold_heading = follows_text and re.fullmatch(r"\*\*[^*]+\*\*", previous[1].content)
    if is_bold_heading or (follows_text and block[0].type == "math_block"):
        return True
    height = sum(map(_estimate_height, [*group, block]))
    if block[0].type == "math_block":
        return previous[0].type in ("math_block", "table_open") and height <= MAX_SCALED_SLIDE_LINES
    if height > MAX_SLIDE_LINES:
        return False
    if (previous[0].info, block[0].info) == ("python", "r"):
        return True
    if previous[0].type == "math_block":
        return block[0].type == "paragraph_open" and block[1].content[:1].islower()
    return follows_text and previous[1].content.endswith(":")


def _split_nodes(tokens: list[Token], level: int) -> Iterator[Block]:
    """Yield the tokens of each consecutive syntax node at the nesting `level`."""
    start = 0
    for end, token in enumerate(tokens, start=1):
        if token.level == level and token.nesting <= 0:
            yield tokens[start:end]
            start = end


def _split_figure(block: Block, images: Mapping[str, bytes]) -> list[Block]:
    """Return a block for each row of panels, if `block` is a figure with several panels."""
    paths = list_image_paths(block)
    if not paths or len(block) != 3 or len(children := block[1].children or []) != 1:
        return []
    tiles = read_figure_tiles(images.get(paths[0], b""))
    row_images = [
        children[0].copy(meta={"panel_range": slice(start, start + 2)})
        for start in range(0, len(tiles["panels"]) if tiles else 0, 2)
    ]
    return [[block[0], block[1].copy(children=[image]), block[2]] for image in row_images]


def _split_long_block(block: Block) -> list[Block]:
    """Split a table between rows, a list between items, and code between statements."""
    if _estimate_height(block) <= MAX_SLIDE_LINES:
        return [block]
    if block[0].type == "table_open":
        body_start = [token.type for token in block].index("tbody_open") + 1
        rows = _split_nodes(block[body_start:-2], level=2)
        return [
            [*block[:body_start], *(token for row in batch for token in row), *block[-2:]]
            for batch in batched(rows, MAX_TABLE_ROWS, strict=False)
        ]
    if block[0].type == "bullet_list_open":
        return [[block[0], *item, block[-1]] for item in _split_nodes(block[1:-1], level=1)]
    if block[0].type != "fence":
        return [block]
    separator = r"(?m)^(?=[\w#])" if block[0].info in CODE_LANGUAGES else r"(?m)^"
    chunks = [""]
    for statement in re.split(separator, block[0].content):
        if chunks[-1] and _count_code_lines(chunks[-1] + statement) > MAX_CODE_LINES:
            chunks.append("")
        chunks[-1] += statement
    return [[block[0].copy(content=chunk)] for chunk in chunks]


def _count_code_lines(code: str) -> int:
    return sum(len(line) // CODE_LINE_LENGTH + 1 for line in code.splitlines())


def _estimate_height(block: Block) -> float:
    if block[0].type == "fence":
        return CODE_LINE_HEIGHT * _count_code_lines(block[0].content) + 1.6
    if block[0].type == "table_open":
        return TABLE_ROW_HEIGHT * sum(token.type == "tr_open" for token in block) + 1.5
    if block[0].type == "math_block":
        latex = block[0].content
        row_height = 2.4 if re.search(r"\\(frac|sum|sqrt)", latex) else 1.2
        return row_height * (latex.count("\\\\") + ceil(len(latex) / 200)) + 1.2
    if list_image_paths(block):
        return MAX_SLIDE_LINES - 2.5  # leaves two lines for a caption
    inline_tokens = [token for token in block if token.type == "inline"]
    return sum(len(token.content) // SLIDE_LINE_LENGTH + 1.5 for token in inline_tokens)
