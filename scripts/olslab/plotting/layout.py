"""The layout of a figure, as a grid of tiles that each read at the width of a phone.

The title, each panel and the legend have a tile of their own, so a page can stack them. Lengths
are in inches. Text is measured by its character count, as rendering it would double the time.
"""

import math
import textwrap
from collections.abc import Sequence
from itertools import batched

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator, ScalarFormatter

from olslab.rendering.figure_tiles import FigureTiles, PixelBox

DPI = 130
FONT_SIZE = 12  # in points; 12 px when a tile is 390 px wide
TILE_WIDTH = 5.4
CHARACTER_WIDTH, LINE_HEIGHT = 0.1, 0.2
PANEL_WIDTH, PANEL_HEIGHT = 4.0, 2.8
_LEFT_MARGIN, _TOP_MARGIN = 1.2, 0.2
_TITLE_LINE_LENGTH = 43  # characters
_LEGEND_ROW_HEIGHT, _LEGEND_HANDLE_WIDTH = 0.25, 0.65
_TICK_ROTATION = 40  # degrees


class _UnclippedFormatter(ScalarFormatter):
    """Omits an x label that the edge of the tile would cut, as 100000 would then read 10000."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        label = super().__call__(x, pos)
        assert self.axis is not None
        low, high = self.axis.get_view_interval()
        position = _LEFT_MARGIN + PANEL_WIDTH * (x - low) / (high - low)
        return label if position + len(label) * CHARACTER_WIDTH / 2 <= TILE_WIDTH else ""


class TiledFigure(Figure):
    """A figure whose height follows from its labels and legends, once `arrange_tiles` has run."""

    tiles: FigureTiles | None = None
    panel_height = PANEL_HEIGHT

    def add_panels(self, title: str, panel_count: int) -> None:
        """Add axes of their final size in pixels, on which the placement of labels depends."""
        self.set_size_inches(TILE_WIDTH * min(panel_count, 2), PANEL_HEIGHT)
        width = self.get_figwidth()
        for index in range(panel_count):
            left = index % 2 * TILE_WIDTH + _LEFT_MARGIN
            axes = self.add_axes((left / width, 0, PANEL_WIDTH / width, 1))
            axes.locator_params("x", nbins=5)
            axes.locator_params("y", nbins=6)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_label_text(" ")  # with no label, seaborn lays out every tick to choose one
        heading = textwrap.fill(title, _TITLE_LINE_LENGTH, max_lines=3, placeholder=" …")
        self.text(0.15 / width, 1, heading, size=FONT_SIZE + 1, weight="bold", va="top")

    def arrange_tiles(self) -> None:
        """Set the figure's height, and move its title, panels and legend to their tiles."""
        if self.tiles:
            return
        panel_height = self.panel_height
        title, rows = self.texts[0], list(batched(self.axes, 2, strict=False))
        title_height = _round_height(0.1 + 0.23 * _count_lines(title.get_text()))
        row_heights = [
            _round_height(
                _TOP_MARGIN
                + panel_height
                + max(_arrange_panel_labels(axes, panel_height) for axes in row)
            )
            for row in rows
        ]
        legend_height = _round_height(sum(map(_measure_legend, self.legends)))
        height = title_height + sum(row_heights) + legend_height
        self.set_figheight(height + 0.1 / DPI)  # the canvas rounds its size down
        title.set_y(1 - 0.1 / height)
        top, panel_boxes = title_height, []
        for row, row_height in zip(rows, row_heights, strict=True):
            for column, axes in enumerate(row):
                position, bottom = axes.get_position(), height - top - _TOP_MARGIN - panel_height
                axes.set_position(
                    (position.x0, bottom / height, position.width, panel_height / height)
                )
                panel_boxes.append(_to_pixel_box(column, top, row_height))
            top += row_height
        for legend in self.legends:
            legend.set_bbox_to_anchor((0, 0, TILE_WIDTH / self.get_figwidth(), 1))
        self.tiles = FigureTiles(
            title=_to_pixel_box(0, 0, title_height),
            panels=panel_boxes,
            legend=_to_pixel_box(0, top, legend_height) if legend_height else None,
        )


def count_legend_columns(labels: Sequence[str]) -> int:
    """Return the most columns in which `labels` fit in a tile."""
    widths = [len(label) * CHARACTER_WIDTH + _LEGEND_HANDLE_WIDTH for label in labels]
    if sum(widths) <= TILE_WIDTH:
        return max(len(labels), 1)
    return max(int(TILE_WIDTH / max(widths)), 1)


def _measure_legend(legend: Legend) -> float:
    labels = [text.get_text() for text in legend.get_texts()]
    row_count = math.ceil(len(labels) / count_legend_columns(labels))
    return 0.1 + _LEGEND_ROW_HEIGHT * (row_count + bool(legend.get_title().get_text()))


def _arrange_panel_labels(axes: Axes, panel_height: float) -> float:
    """Put the x label and any legend below the ticks. Return the height needed below `axes`."""
    if type(axes.xaxis.get_major_formatter()) is ScalarFormatter:
        axes.xaxis.set_major_formatter(_UnclippedFormatter())
    height = 0.15 + _rotate_x_tick_labels(axes)
    axes.xaxis.set_label_coords(0.5, -height / panel_height)
    height += LINE_HEIGHT * _count_lines(axes.get_xlabel()) + 0.05
    if (inner_legend := axes.get_legend()) is None:
        return height
    labels = [text.get_text() for text in inner_legend.get_texts()]
    legend = axes.legend(
        [handle for handle in inner_legend.legend_handles if handle],
        labels,
        title=inner_legend.get_title().get_text(),
        ncols=count_legend_columns(labels),
        loc="upper center",
        bbox_to_anchor=((TILE_WIDTH / 2 - _LEFT_MARGIN) / PANEL_WIDTH, -height / panel_height),
    )
    return height + _measure_legend(legend) - 0.1


def _rotate_x_tick_labels(axes: Axes) -> float:
    """Rotate the names of levels if they would overlap. Return the height of the labels."""
    if not isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        return LINE_HEIGHT
    labels = axes.get_xticklabels()
    lines = [line for label in labels for line in label.get_text().splitlines()]
    width = CHARACTER_WIDTH * max(map(len, lines), default=0)
    is_wrapped = len(lines) > len(labels)
    if is_wrapped or (width + CHARACTER_WIDTH) * len(labels) <= PANEL_WIDTH:
        return LINE_HEIGHT * max((_count_lines(label.get_text()) for label in labels), default=1)
    for label in labels:
        label.set(rotation=_TICK_ROTATION, horizontalalignment="right", rotation_mode="anchor")
    return LINE_HEIGHT + width * math.sin(math.radians(_TICK_ROTATION))


def _count_lines(text: str) -> int:
    return text.count("\n") + 1


def _round_height(height: float) -> float:
    """Round up to a tenth of an inch, which is a whole number of pixels."""
    return math.ceil(height * 10 - 1e-6) / 10


def _to_pixel_box(column: int, top: float, height: float) -> PixelBox:
    left, right = (round(edge * TILE_WIDTH * DPI) for edge in (column, column + 1))
    return left, round(top * DPI), right, round((top + height) * DPI)
