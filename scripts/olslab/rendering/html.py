"""Convert Markdown to self-contained HTML, with MathML and embedded figures, styles and fonts."""

import base64
import copy
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypedDict

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from olslab.paths import WORKFLOW_DIRECTORY
from olslab.rendering.figure_tiles import render_figure
from olslab.rendering.highlighting import CODE_LANGUAGES, highlight_code
from olslab.rendering.markdown import find_r_packages
from olslab.rendering.templates import render_template

BASE_R_PACKAGES = {"base", "graphics", "grDevices", "splines", "stats", "utils"}
MAX_SHORT_CELL_LENGTH = 24  # characters
_LEADING_MINUS = re.compile(
    r"(&#x000(?:28|2C|3D);</mo>(?:<mtext>&#x000A0;</mtext>)?)<mo>(&#x02212;)"
)
# A browser would break a line between inline maths and its punctuation.
_INLINE_MATH = r'<span class="math inline">(?:(?!</span>).)*</span>'
_PUNCTUATED_MATH = re.compile(rf"\({_INLINE_MATH}[),.:;?]*|{_INLINE_MATH}[),.:;?]+")


class PageLink(TypedDict):
    title: str
    url: str


class SiteNavigation(TypedDict):
    previous: PageLink | None
    next: PageLink | None
    downloads: dict[str, str]  # file names by link text


def render_page(
    markdown: str,
    images: Mapping[str, bytes],
    template_directory: Path | None,
    include_toc: bool,
    navigation: SiteNavigation | None = None,
    html_after_images: Mapping[str, str] | None = None,
) -> str:
    """Render a complete page. With `include_toc` it is a lesson, with controls for its code.

    `images` maps each image path in `markdown` to its PNG bytes, and `html_after_images` maps
    paths to HTML that follows the image's paragraph, if `markdown` shows that image.
    """
    tokens = get_markdown_parser().parse(markdown)
    headings = []
    anchor_counts = Counter[str]()
    for token, inline_token in pairwise(tokens):
        if token.type == "heading_open":
            text = extract_plain_text(inline_token)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")  # as on GitHub
            anchor = f"{slug}-{anchor_counts[slug]}" if anchor_counts[slug] else slug
            anchor_counts[slug] += 1
            token.attrSet("id", anchor)
            headings.append({"level": int(token.tag[1]), "text": text, "anchor": anchor})
    for path, figure_html in (html_after_images or {}).items():
        indices = (i for i, token in enumerate(tokens) if path in list_image_paths([token]))
        if index := next(indices, None):
            tokens.insert(index + 2, Token("html_block", "", 0, content=figure_html))
    fence_languages = [token.info if token.type == "fence" else None for token in tokens]
    languages = {key: name for key, name in CODE_LANGUAGES.items() if key in fence_languages}
    if include_toc and languages:
        instructions = render_template(
            "page/installation.html",
            template_directory,
            languages=languages,
            r_packages=[name for name in find_r_packages(markdown) if name not in BASE_R_PACKAGES],
        )
        first_code_index = min(map(fence_languages.index, languages))
        tokens.insert(first_code_index, Token("html_block", "", 0, content=instructions))
    html = render_tokens(tokens, images, should_highlight=include_toc)
    title_html, title_end_tag, body_html = html.partition("</h1>")
    return render_template(
        "page/page.html",
        template_directory,
        title=headings[0]["text"] if headings else "",
        heading=Markup(title_html + title_end_tag),
        body=Markup(body_html),
        maths_font=load_maths_font() if "<math" in html else None,
        contents=[heading for heading in headings if include_toc and heading["level"] == 2],
        is_lesson=include_toc,
        languages=languages,
        navigation=navigation,
    )


def render_tokens(
    tokens: Sequence[Token], images: Mapping[str, bytes], should_highlight: bool = True
) -> str:
    """Render parsed Markdown, with embedded images, row headers and equations that can wrap."""
    parser = get_markdown_parser()
    _mark_table_headers(tokens)
    options = copy.deepcopy(parser.options)
    if should_highlight:
        options.highlight = lambda code, language, _: highlight_code(code, language)
    html: str = parser.renderer.render(tokens, options, {"images": images, "wrap_equations": True})
    return _PUNCTUATED_MATH.sub(r'<span class="unbroken">\g<0></span>', html)


def list_image_paths(tokens: Sequence[Token]) -> list[str]:
    children = (child for token in tokens for child in token.children or [])
    return [str(child.attrGet("src")) for child in children if child.type == "image"]


def _mark_table_headers(tokens: Sequence[Token]) -> None:
    """Make the first cell of each row its header, unless it is empty. Mark long cells."""
    for index, token in enumerate(tokens):
        is_cell = token.type in ("th_open", "td_open")
        if is_cell and len(tokens[index + 1].content) > MAX_SHORT_CELL_LENGTH:
            token.attrSet("class", "long")
        is_row_start = token.type == "td_open" and tokens[index - 1].type == "tr_open"
        if token.type == "th_open" or is_row_start:
            has_text = bool(tokens[index + 1].content)
            token.tag = tokens[index + 2].tag = "th" if has_text else "td"
            if has_text:
                token.attrSet("scope", "row" if is_row_start else "col")


def render_fragment(markdown: str) -> str:
    """Render HTML without the surrounding page. Images keep their paths."""
    html: str = get_markdown_parser().render(markdown, {"images": {}})
    return html


def extract_plain_text(token: Token) -> str:
    """Return the text of an inline or image token, without its markup."""
    return "".join(child.content for child in token.children or [])


@cache
def load_maths_font() -> str:
    """Return the WOFF2 font for equations, encoded in base64."""
    return base64.b64encode((WORKFLOW_DIRECTORY / "fonts" / "maths.woff2").read_bytes()).decode()


@cache
def get_markdown_parser(parse_inline: bool = True) -> MarkdownIt:
    """Return the shared parser. Without `parse_inline` it finds only blocks, in half the time."""
    # Raw HTML is disabled, so a tag in a user's text stays text even if it is not escaped.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.use(dollarmath_plugin, allow_labels=False, renderer=_render_math)
    parser.add_render_rule("math_block", _render_equation)
    parser.add_render_rule("image", _render_embedded_image)
    parser.add_render_rule("table_open", lambda *_: '<div class="wide"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser if parse_inline else parser.disable("inline")


def _render_math(latex: str, options: Mapping[str, object]) -> str:
    return _convert_to_mathml(latex, "block" if options["display_mode"] else "inline")


def _render_equation(
    renderer: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType
) -> str:
    latex = tokens[index].content.strip()
    segments = _split_equation(latex) if env.get("wrap_equations") else [latex]
    mathml = "".join(_convert_to_mathml(segment, "block") for segment in segments)
    return f'<div class="math block">\n{mathml}\n</div>\n'


def _split_equation(latex: str) -> list[str]:
    """Split `a = b = c` before each top-level equals sign, where a narrow page may wrap it."""
    is_splittable = "\\left" not in latex and "\\begin" not in latex
    first_side, *other_sides = latex.split(" = ")
    segments = [first_side]
    for side in other_sides:
        if is_splittable and segments[-1].count("{") == segments[-1].count("}"):
            segments.append("")
        segments[-1] += " {} = " + side
    return segments


@lru_cache(maxsize=512)
def _convert_to_mathml(latex: str, display: str) -> str:
    """Convert `latex`, with TeX's spacing of logarithms, ± and a leading minus sign."""
    mathml = convert(latex, display=display).replace("<mi>&#x000B1;</mi>", "<mo>&#x000B1;</mo>")
    mathml = mathml.replace("<mi>log</mi>", '<mo lspace="0.15em" rspace="0.15em">log</mo>')
    return _LEADING_MINUS.sub(r'\1<mo form="prefix">\2', mathml)


def _render_embedded_image(
    renderer: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType
) -> str:
    image = tokens[index]
    if content := env["images"].get(image.attrGet("src")):
        panel_range = image.meta.get("panel_range", slice(None))
        return render_figure(content, extract_plain_text(image), panel_range)
    image.attrSet("alt", extract_plain_text(image))
    return renderer.renderToken(tokens, index, options, env)
