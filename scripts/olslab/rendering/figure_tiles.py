"""Embed a PNG figure in HTML. One with several panels is cut into tiles, which a phone stacks."""

import base64
import io
from functools import lru_cache
from html import escape
from typing import TypedDict

import msgspec
from PIL import Image

TILES_PNG_KEY = "olslab-tiles"  # of the PNG text chunk that holds `FigureTiles` as JSON

type PixelBox = tuple[int, int, int, int]  # left, top, right, bottom


class FigureTiles(TypedDict):
    title: PixelBox
    panels: list[PixelBox]
    legend: PixelBox | None


def read_figure_tiles(png: bytes) -> FigureTiles | None:
    """Return None for an image with one panel."""
    if TILES_PNG_KEY.encode() not in png:
        return None
    return msgspec.json.decode(Image.open(io.BytesIO(png)).info[TILES_PNG_KEY], type=FigureTiles)


@lru_cache(maxsize=32)  # a lesson and its public copy show the same figures
def render_figure(png: bytes, alt_text: str, panel_range: slice = slice(None)) -> str:
    """Return HTML for the figure, with the panels in `panel_range`."""
    tiles = read_figure_tiles(png)
    if tiles is None:
        return _format_image(png, alt_text, "plot")
    image = Image.open(io.BytesIO(png))

    def format_tile(box: PixelBox | None, css_class: str) -> str:
        if box is None:
            return ""
        image.crop(box).save(buffer := io.BytesIO(), "PNG", compress_level=3)
        return _format_image(buffer.getvalue(), "", css_class)

    panel_boxes = tiles["panels"][panel_range]
    html = (
        format_tile(tiles["title"], "title-tile")
        + "".join(format_tile(box, "panel-tile") for box in panel_boxes)
        + format_tile(tiles["legend"], "legend-tile")
    )
    first_column = filter(None, [tiles["title"], *panel_boxes[::2], tiles["legend"]])
    aspect_ratio = image.width / sum(bottom - top for _, top, _, bottom in first_column)
    attributes = f'role="img" aria-label="{escape(alt_text)}" style="--ratio: {aspect_ratio:.2f}"'
    return f'<span class="tiles" {attributes}>{html}</span>'


def _format_image(png: bytes, alt_text: str, css_class: str) -> str:
    source = "data:image/png;base64," + base64.b64encode(png).decode()
    return f'<img src="{source}" alt="{escape(alt_text)}" class="{css_class}" />'
