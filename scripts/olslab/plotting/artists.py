"""Points, lines, bars and point labels."""

import textwrap
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import LineStyleType
from numpy.typing import ArrayLike

from olslab.plotting.layout import DPI
from olslab.plotting.theme import BLUE, GREY, NEAR_BLACK, SKY_BLUE

MAX_SCATTER_POINTS = 5_000  # above this, points would only cover each other
MAX_POINT_LABELS = 12
_LABEL_BACKGROUND = {"facecolor": "white", "linewidth": 0, "alpha": 0.8, "pad": 0.5}
_DENSITY_COLORMAP = LinearSegmentedColormap.from_list("density", ["#D6E8F5", SKY_BLUE, BLUE])


class LineStyle(TypedDict):
    color: str
    linewidth: float
    linestyle: LineStyleType


def draw_points(
    axes: Axes, x: ArrayLike, y: ArrayLike, color: str = BLUE, marker: str = "o", size: int = 30
) -> Artist:
    """Draw a scatter plot, or a density above MAX_SCATTER_POINTS. Return the legend handle."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    is_finite = np.isfinite(x) & np.isfinite(y)
    if is_finite.sum() > MAX_SCATTER_POINTS:
        _draw_density(axes, x[is_finite], y[is_finite])
        return Patch(color=SKY_BLUE)
    if is_finite.any():
        is_crowded = is_finite.sum() > 500
        style = {"s": size / 3, "alpha": 0.5, "linewidth": 0} if is_crowded else {"s": size}
        sns.scatterplot(
            x=x[is_finite], y=y[is_finite], color=color, marker=marker, ax=axes, zorder=3, **style
        )
    return Line2D([], [], color=color, marker=marker, linestyle="", markersize=size**0.5)


def draw_line(
    axes: Axes,
    x: ArrayLike,
    y: ArrayLike,
    color: str,
    line_width: float,
    line_style: LineStyleType = "-",
) -> Line2D:
    """Draw a line that breaks where `y` is NaN. Return the legend handle."""
    style = LineStyle(color=color, linewidth=line_width, linestyle=line_style)
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if np.isfinite(y).any():
        axes.plot(x, y, zorder=4, **style)
    return Line2D([], [], **style)


def _draw_density(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Draw a 2D histogram. seaborn's histplot gives the same, but is several times slower."""
    column_count, row_count = (int(pixels / 5) for pixels in axes.get_window_extent().size)

    def compute_bins(values: np.ndarray, bin_count: int) -> tuple[np.ndarray, tuple[float, float]]:
        low, high = values.min(), values.max()
        if high - low <= 1e-9 * abs(high):
            low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
        bin_indices = ((values - low) * (bin_count / (high - low))).astype(int)
        return np.minimum(bin_indices, bin_count - 1), (low, high)

    (column, x_range), (row, y_range) = compute_bins(x, column_count), compute_bins(y, row_count)
    counts = np.bincount(row * column_count + column, minlength=row_count * column_count).reshape(
        row_count, column_count
    )
    norm = LogNorm(1, max(int(counts.max()), 2))
    edges = np.linspace(*x_range, column_count + 1), np.linspace(*y_range, row_count + 1)
    mesh = axes.pcolormesh(
        *edges, np.ma.masked_equal(counts, 0), cmap=_DENSITY_COLORMAP, norm=norm, zorder=1.5
    )
    mesh.sticky_edges.x.clear()
    mesh.sticky_edges.y.clear()
    axes.grid(True)
    axes.autoscale_view()


def draw_bars(
    axes: Axes, x: np.ndarray, heights: np.ndarray, color: str, total_bar_count: int
) -> Artist:
    """Draw bars as wide as `total_bar_count` of them allow. Return the legend handle."""
    if len(x) > MAX_SCATTER_POINTS:
        return draw_points(axes, x, heights)
    width = float(
        np.clip(0.6 * axes.get_window_extent().width / DPI * 72 / total_bar_count, 0.5, 9)
    )
    axes.vlines(x, 0, heights, colors=color, linewidth=width, capstyle="butt", zorder=3)
    return Patch(color=color)


def annotate_points(
    axes: Axes,
    x: np.ndarray,
    y: np.ndarray,
    names: Sequence[str],
    all_points: tuple[np.ndarray, np.ndarray],
) -> None:
    """Label each point at the nearest position clear of points, lines, labels and the frame."""
    if not len(names):
        return
    axes.margins(0.07)
    axes.autoscale_view()
    to_pixels, axes_box = axes.transData.transform, axes.get_window_extent()
    anchors = to_pixels(np.column_stack([x, y]))
    point_pixels = (
        anchors
        if len(all_points[0]) > MAX_SCATTER_POINTS
        else to_pixels(np.column_stack(all_points))
    )
    point_pixels = point_pixels[np.isfinite(point_pixels).all(axis=1)]
    line_pixels = _sample_line_pixels(axes)
    label_boxes = np.empty((0, 4))  # the centre and half size of each placed label
    angles = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202])
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    gaps = np.repeat([6, 16, 30, 48, 70], len(angles))
    candidate_directions = np.tile(directions, (5, 1))

    font_size = FontProperties(size="small").get_size_in_points()
    font_pixels = font_size * axes.figure.dpi / 72

    for anchor, point, name in zip(anchors, zip(x, y, strict=True), names, strict=True):
        text = name if len(name) <= 20 else textwrap.wrap(name, 19)[0] + "…"
        half_size = np.array([0.31 * len(text) + 0.15, 0.55]) * font_pixels
        centres = (
            anchor
            + candidate_directions * gaps[:, None]
            + candidate_directions / np.abs(candidate_directions).max(axis=1)[:, None] * half_size
        )
        point_overlaps = (
            (np.abs(centres[:, None] - point_pixels) < half_size + 4).all(axis=2).sum(axis=1)
        )
        line_overlaps = (np.abs(centres[:, None] - line_pixels) < half_size).all(axis=2).any(axis=1)
        label_overlaps = (
            np.abs(centres[:, None] - label_boxes[:, :2]) < half_size + label_boxes[:, 2:]
        ).all(axis=2)
        outside = (
            (centres - half_size < axes_box.min) | (centres + half_size > np.add(axes_box.max, 8))
        ).any(axis=1)
        best_index = int(
            np.argmin(
                1e4 * (label_overlaps.any(axis=1) + outside)
                + 40 * point_overlaps
                + 20 * line_overlaps
                + gaps
            )
        )
        label_boxes = np.vstack([label_boxes, [*centres[best_index], *half_size]])
        leader_style = {
            "arrowstyle": "-",
            "color": GREY,
            "linewidth": 0.6,
            "shrinkA": 0,
            "shrinkB": 3,
        }
        axes.annotate(
            text,
            point,
            xytext=centres[best_index] - anchor,
            textcoords="offset pixels",
            ha="center",
            va="center",
            size=font_size,
            color=NEAR_BLACK,
            zorder=6,
            bbox=_LABEL_BACKGROUND if line_overlaps[best_index] else None,
            arrowprops=leader_style if gaps[best_index] > 6 else None,
        )


def _sample_line_pixels(axes: Axes) -> np.ndarray:
    """Return closely spaced pixel coordinates on the straight lines and bars drawn so far."""
    segments = [line.get_transform().transform(line.get_xydata()) for line in axes.lines]
    for collection in axes.collections:
        if isinstance(collection, LineCollection) and len(collection.get_paths()) <= 100:
            segments += map(axes.transData.transform, collection.get_segments())
    return np.vstack(
        [
            np.empty((0, 2)),
            *(np.linspace(segment[0], segment[1], 80) for segment in segments if len(segment) == 2),
        ]
    )
