"""The plot of a student's sample: without the fit for the worksheet, and with it for the solution.

Axes and text take most of the drawing time, so they are rendered once, and each variant's points
are drawn onto a copy of those pixels.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from olslab.assignments.definition import Assignment, PlotLayout
from olslab.models.base import FittedModel
from olslab.models.linear import LinearModel
from olslab.plotting.overlay import CachedBackground
from olslab.plotting.theme import (
    BLUE,
    GREY,
    MARKERS,
    NEAR_BLACK,
    VERMILION,
    add_legend,
    create_figure,
    render_canvas,
    set_axis_labels,
)
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.values import Factor, VariableMatrix, coerce_to_numeric
from olslab.rendering.labels import VariableLabels
from olslab.stats.residual_distribution import LineCoefficients

type AxisLimits = tuple[float, float]

MAX_CACHED_BACKGROUNDS = 24  # each takes about 3 MB
MAX_TICK_COUNT = 12
AXIS_WIDTH_IN_CHARACTERS = 66
SERIES_COLORS = (BLUE, VERMILION, GREY) * 2  # the only colors in CachedBackground's palette
# Its multiples modulo 1 are evenly spread, which gives a deterministic jitter.
GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2
BINARY_JITTER = 0.12  # the height of the band of points at 0, and at 1


def build_plot_layout(
    model: FittedModel, term: str, data: pd.DataFrame, labels: VariableLabels
) -> PlotLayout:
    """Put the first variable of `term` on the x axis, and color by the first other factor."""
    frame, terms, design = model.frame, model.frame.terms, model.design
    if not (term_number := design.assign[design.column_names.index(term)]):
        return PlotLayout(
            x_variable=None,
            x_column=None,
            x_label="place in your table",
            tick_labels=(),
            color_variable=None,
            series_labels=(),
            is_straight_line=True,
        )

    def get_display_name(index: int) -> str:
        """Return the source column of factor(cyl) or poly(x, 2), or else the variable's label."""
        if isinstance(frame.variables[index], Factor | VariableMatrix):
            return next(
                name for name in collect_variable_names(terms.variables[index]) if name in data
            )
        return terms.labels[index]

    x_index, factors = min(terms.terms[term_number - 1]), frame.factors
    x, x_name = frame.variables[x_index], get_display_name(x_index)
    plots_source_column = isinstance(x, VariableMatrix) and data[x_name].dtype.kind in "iuf"
    color_index = next(
        (
            index
            for index, factor in factors.items()
            if index != x_index and len(factor.levels) <= len(MARKERS)
        ),
        None,
    )
    series_labels: tuple[str, ...] = ()
    if color_index is not None:
        color_label = labels.get_label(get_display_name(color_index))
        series_labels = tuple(f"{color_label} {level}" for level in factors[color_index].levels)
    return PlotLayout(
        x_variable=x_index,
        x_column=x_name if plots_source_column else None,
        x_label=labels.format_axis_label(x_name),
        tick_labels=tuple(factors[x_index].levels) if x_index in factors else (),
        color_variable=color_index,
        series_labels=series_labels,
        is_straight_line=isinstance(model, LinearModel)
        and design.column_count == 1 + design.has_intercept
        and isinstance(x, np.ndarray),
    )


def compute_plot_positions(
    layout: PlotLayout, model: FittedModel, data: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's x coordinate and series index."""
    frame = model.frame
    if layout.color_variable is None:
        series = np.zeros(len(frame.rows), int)
    else:
        series = frame.factors[layout.color_variable].codes
    row_indices = np.arange(len(data)) if frame.row_indices is None else frame.row_indices
    if layout.x_variable is None:
        return row_indices + 1.0, series
    if layout.x_column:
        return data[layout.x_column].to_numpy(float)[row_indices], series
    if layout.tick_labels:
        dodge = 0.6 * ((series + 0.5) / _count_series(layout) - 0.5)
        return frame.factors[layout.x_variable].codes + dodge, series
    x = frame.variables[layout.x_variable]
    return x.values[:, 0] if isinstance(x, VariableMatrix) else coerce_to_numeric(x), series


def render_sample_plots(
    assignment: Assignment, model: FittedModel, data: pd.DataFrame, highlighted_index: int
) -> Iterator[bytes]:
    """Yield the worksheet's PNG, then the solution's, which circles the highlighted row."""
    layout, y_label = (
        assignment.presentation.plot_layout,
        assignment.presentation.response.axis_label,
    )
    (x, series), y = compute_plot_positions(layout, model, data), model.response
    # An expected count can be far above every observed one.
    plotted_y = np.append(y, model.fitted) if assignment.is_generalized else y
    y_limits = _choose_limits(plotted_y, *assignment.axis_limits[1])
    if assignment.model_traits["binary"]:  # its points would hide each other
        y = y + BINARY_JITTER * (np.arange(len(y)) * math.sqrt(2) % 1 - 0.5)
    if layout.tick_labels:
        jitter = (
            (np.arange(len(x)) * GOLDEN_RATIO_CONJUGATE % 1 - 0.5) * 0.3 / _count_series(layout)
        )
        point_x, x_limits = x + jitter, (-0.4, len(layout.tick_labels) - 0.6)
    else:
        point_x, x_limits = x, _choose_limits(x, *assignment.axis_limits[0])
    plot = _get_plot(layout, y_label, "Your sample")
    background = plot.reset_canvas(x_limits, y_limits)
    for index, artist in enumerate(plot.point_artists):
        plot.draw_artist(artist, point_x[series == index], y[series == index])
    yield background.encode_png()

    fit_indices = [x.argmin(), x.argmax()] if layout.is_straight_line else slice(None)
    plot.draw_artist(plot.fit_artist, x[fit_indices], model.fitted[fit_indices])
    plot.draw_artist(plot.highlight_artist, point_x[[highlighted_index]], y[[highlighted_index]])
    yield background.encode_png()


def render_point_plot(
    title: str, labels: tuple[str, str], x: np.ndarray, y: np.ndarray, line: LineCoefficients
) -> bytes:
    """Return the PNG of points and a reference line. `labels` are of the x and y axes."""
    layout = PlotLayout(
        x_variable=None,
        x_column=None,
        x_label=labels[0],
        tick_labels=(),
        color_variable=None,
        series_labels=(),
        is_straight_line=True,
    )
    x_limits, y_limits = _round_limits(x), _round_limits(np.append(y, -y))
    plot = _get_plot(layout, labels[1], title)
    background = plot.reset_canvas(x_limits, y_limits)
    ends = np.array(x_limits)
    plot.draw_artist(plot.fit_artist, ends, line["intercept"] + line["slope"] * ends)
    plot.draw_artist(plot.point_artists[0], x, y)
    return background.encode_png()


def _count_series(layout: PlotLayout) -> int:
    return len(layout.series_labels) or 1


def _choose_limits(values: np.ndarray, low: float, high: float) -> AxisLimits:
    """Use the whole data set's range, unless `values` exceed it or span under a quarter of it."""
    if values.min() >= low and values.max() <= high and 4 * np.ptp(values) > high - low:
        return low, high
    return _round_limits(values, interval_count=2)


def _round_limits(values: np.ndarray, interval_count: int = 5) -> AxisLimits:
    """Widen the range of `values` to round numbers, which many variants then share."""
    ticks = MaxNLocator(interval_count).tick_values(values.min(), values.max())
    return ticks[0], ticks[-1]


class _ReusablePlot:
    """One figure for all the variants, whose axis limits may differ."""

    def __init__(self, layout: PlotLayout, y_label: str, title: str) -> None:
        self.figure, (self.axes,) = create_figure(title)
        self._limits: tuple[AxisLimits, AxisLimits] | None = None
        set_axis_labels(self.axes, layout.x_label, y_label)
        self.axes.margins(0.05, 0.1)
        if labels := layout.tick_labels:
            positions = range(0, len(labels), math.ceil(len(labels) / MAX_TICK_COUNT))
            max_length = AXIS_WIDTH_IN_CHARACTERS // len(positions)
            self.axes.set_xticks(
                positions, [_truncate_label(labels[index], max_length) for index in positions]
            )
        self.point_artists = [
            self._create_artist(
                MARKERS[index],
                color=SERIES_COLORS[index],
                alpha=0.75,
                markeredgewidth=0,
                markersize=7,
            )
            for index in range(_count_series(layout))
        ]
        self.fit_artist = self._create_artist(
            "-" if layout.is_straight_line else "x",
            color=NEAR_BLACK if layout.series_labels else VERMILION,
            markeredgewidth=1.5,
        )
        self.highlight_artist = self._create_artist(
            "o", color=NEAR_BLACK, fillstyle="none", markersize=15
        )
        if layout.series_labels:
            add_legend(
                self.figure, dict(zip(layout.series_labels, self.point_artists, strict=True))
            )

    def reset_canvas(self, x_limits: AxisLimits, y_limits: AxisLimits) -> CachedBackground:
        """Set the axis limits, and restore the canvas to the axes without points."""
        if self._limits != (x_limits, y_limits):
            self._limits = x_limits, y_limits
            self.axes.dataLim.update_from_data_xy(np.transpose(self._limits), ignore=True)
            self.axes.autoscale_view()
        background = _render_background(self, self._limits)
        background.restore_canvas()
        return background

    def _create_artist(self, format_string: str, **properties: str | float) -> Line2D:
        (artist,) = self.axes.plot([], [], format_string, animated=True)
        artist.update(properties)
        return artist

    def draw_artist(self, artist: Line2D, x: np.ndarray, y: np.ndarray) -> None:
        artist.set_data(x, y)
        self.axes.draw_artist(artist)


def _truncate_label(label: str, max_length: int) -> str:
    return label if len(label) <= max_length else label[: max_length - 1] + "…"


_get_plot = lru_cache(MAX_CACHED_BACKGROUNDS)(_ReusablePlot)


@lru_cache(MAX_CACHED_BACKGROUNDS)
def _render_background(
    plot: _ReusablePlot, limits: tuple[AxisLimits, AxisLimits]
) -> CachedBackground:
    """Render the axes of `plot`. `limits` are its current limits, and serve as the cache key."""
    return CachedBackground(render_canvas(plot.figure))
