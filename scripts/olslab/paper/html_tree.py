"""Parsing a worksheet or a solution into the elements that belong on paper."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import override

_FORMULA = re.compile(r"(?s)(<math\b.*?</math>)")
_VOID_TAGS = {"br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
_SCREEN_ONLY_TAGS = {"button", "head", "noscript", "script", "style", "template"}
_SCREEN_ONLY_CLASSES = {"hint", "on-paper", "saving"}  # `on-paper` repeats a typed essay


@dataclass(slots=True)
class Element:
    """An HTML element. The only child of `math` is its MathML source."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Element | str] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    @property
    def text(self) -> str:
        if self.tag == "math":
            return re.sub("<[^>]*>|(?<=&)[^;]*;", "", str(self.children[0]))
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def find_descendants(self, *tags: str) -> list[Element]:
        """Return the outermost descendants that have one of `tags`."""
        return [
            match
            for child in self.children
            if isinstance(child, Element)
            for match in ([child] if child.tag in tags else child.find_descendants(*tags))
        ]


class _TreeBuilder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open_elements = [Element("document")]

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, {name: value or "" for name, value in attrs})
        if tag not in _SCREEN_ONLY_TAGS and _SCREEN_ONLY_CLASSES.isdisjoint(element.classes):
            self.open_elements[-1].children.append(element)
        if tag not in _VOID_TAGS:
            self.open_elements.append(element)

    @override
    def handle_endtag(self, tag: str) -> None:
        if any(element.tag == tag for element in reversed(self.open_elements)):
            while self.open_elements.pop().tag != tag:
                pass

    @override
    def handle_data(self, data: str) -> None:
        self.open_elements[-1].children.append(data)


def parse_page(html: str) -> Element:
    """Return the page's tree, without its scripts, styles and controls for saving."""
    builder = _TreeBuilder()
    for index, segment in enumerate(_FORMULA.split(html)):
        if index % 2:
            builder.open_elements[-1].children.append(Element("math", children=[segment]))
        else:
            builder.feed(segment)
            builder.close()
    return builder.open_elements[0]
