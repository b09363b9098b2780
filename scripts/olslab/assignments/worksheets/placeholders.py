"""Placeholders, which let one rendered page serve many students.

Jinja and Markdown are slow, and a class's pages differ in little but their numbers. A variant's
values therefore enter the template as placeholders. The page is rendered once, and each student's
values are substituted into a copy of its HTML.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from markupsafe import escape
from msgspec import Struct

from olslab.assignments.records import Scalar
from olslab.rendering.markdown import Markdown, format_markdown_number

# A placeholder is one character from Unicode's last private-use plane.
_FIRST_CODE_POINT = 0x100000
_PLACEHOLDER_PATTERN = re.compile("([\U00100000-\U0010fffd])")
_split_at_placeholders = lru_cache(maxsize=128)(_PLACEHOLDER_PATTERN.split)


class NumberPlaceholder(Struct, frozen=True):
    """A placeholder that is not a string, so that the `table` filter right-aligns it."""

    character: str

    def __str__(self) -> str:
        return self.character


type Placeholder = Markdown | NumberPlaceholder


class Placeholders:
    """The values of one page. Each `add_` method stores a value and returns its placeholder."""

    def __init__(self) -> None:
        self._html_by_character: dict[str, str] = {}
        self._block_characters: list[str] = []

    def add_text(self, value: object) -> Markdown:
        return Markdown(self._add_html(escape(value)))

    def add_number(self, text: str) -> Markdown:
        """Store a formatted number, which needs no escaping."""
        return Markdown(self._add_html(text))

    def add_block(self, html: str) -> Markdown:
        """Store block-level HTML. It replaces the paragraph that holds only its placeholder."""
        self._block_characters.append(self._add_html(str(html)))
        return Markdown(self._block_characters[-1])

    def add_value(self, value: Scalar | None, digits: int) -> Placeholder:
        if isinstance(value, bool):
            return self.add_text(str(value).upper())
        if isinstance(value, str):
            return self.add_text(value)
        text = str(value) if isinstance(value, int) else format_markdown_number(value, digits)
        return NumberPlaceholder(self._add_html(text))

    def add_row(self, values: Mapping[str, Scalar], digits: int) -> dict[str, Placeholder]:
        return {name: self.add_value(value, digits) for name, value in values.items()}

    def substitute_values(self, html: str) -> str:
        for character in self._block_characters:
            html = html.replace(f"<p>{character}</p>", character)
        return "".join(
            [self._html_by_character.get(part, part) for part in _split_at_placeholders(html)]
        )

    def _add_html(self, html: str) -> str:
        character = chr(_FIRST_CODE_POINT + len(self._html_by_character))
        self._html_by_character[character] = html
        return character


def rewrite_links(html: str, urls: dict[str, str]) -> str:
    """Replace the URLs of images and links. Text cannot match, because its `<` is escaped."""
    for old_url, new_url in urls.items():
        for attribute in ("<img src", "<a href"):
            html = html.replace(f'{attribute}="{old_url}"', f'{attribute}="{new_url}"')
    return html
