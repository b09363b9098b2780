"""Convert a lesson to Quarto source, in which executable chunks replace the printed output."""

import json
import re

from olslab.rendering.html import get_markdown_parser

# Users' text stays text: no citations, superscripts, raw markup or typographic substitutes.
QUARTO_INPUT_FORMAT = "markdown-citations-superscript-subscript-smart-raw_tex-raw_html"
QUARTO_ENGINES = {"python": "jupyter: python3", "r": "engine: knitr"}
_EXECUTABLE_INLINE_CODE = re.compile(r"(?<![\\`])`(?=r[ #]|\{)")  # knitr or Quarto would run it


def render_quarto(markdown: str, language: str | None) -> str:
    """Make the code blocks in `language` executable. Other code is displayed only."""
    source_lines = markdown.split("\n")
    lines = [_EXECUTABLE_INLINE_CODE.sub("` ", line) for line in source_lines]
    follows_chunk = False
    for token in get_markdown_parser().parse(markdown):
        if token.type == "fence" and token.map:
            start, end = token.map
            lines[start:end] = source_lines[start:end]
            if token.info == language:
                lines[start] = f"{token.markup}{{{language}}}"
                follows_chunk = True
            elif token.info == "text" and follows_chunk:
                lines[start:end] = [""] * (end - start)
        elif token.level == 0:
            follows_chunk = False
    title = lines.pop(0)[2:] if lines[0].startswith("# ") else ""
    front_matter = [
        f"title: {json.dumps(title, ensure_ascii=False)}",
        f"from: {QUARTO_INPUT_FORMAT}",
        QUARTO_ENGINES.get(language or "", "engine: markdown"),
        "execute: {warning: false}",
        "format: {html: {toc: true, embed-resources: true, html-math-method: mathml}}",
        "output-file: report.quarto.html",  # the default would overwrite report.html
    ]
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
    return "\n".join(["---", *front_matter, "---", body])
