"""Convert a lesson to a Jupyter notebook, in which the Python code blocks are code cells."""

import base64
import json
from collections.abc import Mapping
from pathlib import PurePosixPath

from olslab.rendering.html import get_markdown_parser
from olslab.rendering.markdown import strip_file_links


def render_notebook(markdown: str, images: Mapping[str, bytes]) -> str:
    lines = strip_file_links(markdown).split("\n")
    line_index = 0
    cells = []
    for token in get_markdown_parser(parse_inline=False).parse(markdown):
        if token.type == "fence" and token.info == "python" and token.map:
            cells.append(_build_markdown_cell(lines[line_index : token.map[0]], images))
            cells.append(_build_code_cell(token.content.rstrip()))
            line_index = token.map[1]
    cells.append(_build_markdown_cell(lines[line_index:], images))
    nonempty_cells = [cell for cell in cells if cell["source"]]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
        "cells": [
            {"id": f"cell-{index}", "metadata": {}, **cell}
            for index, cell in enumerate(nonempty_cells)
        ],
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _build_code_cell(source: str) -> dict[str, object]:
    return {"cell_type": "code", "source": source, "execution_count": None, "outputs": []}


def _build_markdown_cell(lines: list[str], images: Mapping[str, bytes]) -> dict[str, object]:
    """Build a cell with its figures as attachments, so that the notebook is self-contained."""
    source = "\n".join(lines).strip()
    attachments = {}
    for path, content in images.items():
        if f"]({path})" in source:
            name = PurePosixPath(path).name
            source = source.replace(f"]({path})", f"](attachment:{name})")
            attachments[name] = {"image/png": base64.b64encode(content).decode()}
    return {"cell_type": "markdown", "source": source, "attachments": attachments}
