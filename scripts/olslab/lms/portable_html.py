"""Adapting our HTML to an LMS, which has none of our CSS and may limit the length of a text."""

import hashlib
import re
from functools import lru_cache
from html import escape
from xml.etree import ElementTree

_CELL_START_TAG = re.compile(r'<(t[hd])(?: style="([^"]*)")?>')
_EMBEDDED_IMAGE = re.compile(r'<img src="data:image/(\w+);base64,([\w+/=]+)"')
_CELL_STYLES = {"th": "padding:2px 8px;border-bottom:1px solid", "td": "padding:2px 8px"}
_COMBINING_ACCENTS = {"^": "\N{COMBINING CIRCUMFLEX ACCENT}", "¯": "\N{COMBINING MACRON}"}


def inline_table_styles(html: str) -> str:
    """Pad every cell, rule the header, and let a wide table scroll."""

    def style_cell(match: re.Match[str]) -> str:
        styles = ";".join(filter(None, [match[2], _CELL_STYLES[match[1]]]))
        return f'<{match[1]} style="{styles}">'

    html = re.sub(r'<div class="wide"[^>]*>', '<div style="overflow-x:auto;margin:1em 0">', html)
    return _CELL_START_TAG.sub(style_cell, html)


def extract_embedded_images(html: str, files: dict[str, str]) -> str:
    """Move the base64 content of each embedded image into `files`, and link to it by name."""

    def extract_image(match: re.Match[str]) -> str:
        file_name = f"image-{hashlib.sha256(match[2].encode()).hexdigest()[:16]}.{match[1]}"
        files[file_name] = match[2]
        return f'<img src="{file_name}"'

    return _EMBEDDED_IMAGE.sub(extract_image, html)


def flatten_mathml(html: str) -> str:
    """Replace each formula with text about a tenth as long, if it has a one-line form."""
    return re.sub(r"(?s)<math\b.*?</math>", lambda match: _flatten_formula(match[0]), html)


@lru_cache(maxsize=512)  # a formula without numbers is the same in every variant
def _flatten_formula(mathml: str) -> str:
    try:
        return _flatten_element(ElementTree.fromstring(mathml))
    except ElementTree.ParseError, NotImplementedError:
        return mathml


def _flatten_element(element: ElementTree.Element) -> str:
    parts, text = list(map(_flatten_element, element)), escape(element.text or "")
    match element.tag.rpartition("}")[2], parts:
        case (("math" | "mrow" | "mstyle"), _):
            return "".join(parts)
        case "mo", _ if text in ("=", "+", "−"):
            return f" {text} "
        case (("mi" | "mn" | "mo" | "mtext"), _):
            return text
        case "msub", [base, subscript]:
            return f"{base}<sub>{subscript}</sub>"
        case "msup", [base, superscript]:
            return f"{base}<sup>{superscript}</sup>"
        case "mfrac", operands:
            return (
                "(" + " / ".join(part if len(part) == 1 else f"({part})" for part in operands) + ")"
            )
        case "mover", [base, accent] if len(base) == 1 and accent in _COMBINING_ACCENTS:
            return base + _COMBINING_ACCENTS[accent]
    raise NotImplementedError(f"The MathML element {element.tag} has no one-line form.")
