"""Figures with one panel per predictor."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from olslab.inference.effect_curves import EffectPlotData, PanelLayout
from olslab.plotting import artists
from olslab.plotting.layout import CHARACTER_WIDTH, PANEL_WIDTH, TiledFigure
from olslab.plotting.theme import (
    BLUE,
    LINE_STYLES,
    MARKERS,
    NEAR_BLACK,
    PALETTE,
    VERMILION,
    add_group_legend,
    add_legend,
    create_figure,
    set_axis_labels,
    shorten_labels,
)
from olslab.rendering.labels import VariableLabels

MAX_LEVEL_LINES = 4


@dataclass(frozen=True)
class PanelGrid:
    """A model's effect curves and points, with the labels for their axes."""

    effects: EffectPlotData
    response: str
    variable_labels: VariableLabels

    @property
    def is_single_panel(self) -> bool:
        """Whether a single panel shows the whole model."""
        return len(self.effects.layout["predictors"]) <= 1

    def build_figure(
        self, title: str, draw_panel: Callable[[PanelPlot], None], with_legend: bool = True
    ) -> Figure:
        """Create the figure, and call `draw_panel` on each panel."""
        figure, all_axes = create_figure(title, len(self.effects.layout["panels"]))
        entries: dict[str, Artist] = {}
        points = self.effects.points
        for index, (axes, layout) in enumerate(
            zip(all_axes, self.effects.layout["panels"], strict=True)
        ):
            panel = PanelPlot(axes, index, layout, points[points["panel"] == index])
            draw_panel(panel)
            panel.finalize_axes(self.variable_labels, self.response)
            entries |= panel.legend_entries
        if with_legend:
            add_legend(figure, entries)
        return figure


@dataclass
class PanelPlot:
    axes: Axes
    index: int
    layout: PanelLayout
    rows: pd.DataFrame
    legend_entries: dict[str, Artist] = field(default_factory=dict)
    annotated_column: str | None = None

    def to_x_coordinates(self, x: ArrayLike, group_index: np.ndarray | int = 0) -> np.ndarray:
        """Convert dates to matplotlib's days, and dodge the groups at each factor level."""
        x = np.asarray(x, dtype=float)
        if logarithm := self.layout["logarithm"]:
            logarithms: np.ndarray = np.log(x + logarithm["shift"]) / np.log(logarithm["base"])
            return logarithms
        if not self.layout["levels"]:
            return np.asarray(x / (self.layout["units_per_day"] or 1))
        group_count = len(self.layout["groups"])
        shifts = (group_index - (group_count - 1) / 2) * 0.7 / group_count
        return np.asarray(x + np.nan_to_num(shifts))

    def compute_row_coordinates(self) -> np.ndarray:
        x = self.to_x_coordinates(self.rows["x"], self.rows["group_number"].to_numpy())
        if self.layout["levels"]:  # deterministic, evenly spaced jitter
            x = x + (np.arange(len(x)) * 0.618 % 1 - 0.5) * 0.3 / len(self.layout["groups"])
        return x

    def draw_observations(self, column: str, label: str) -> None:
        x, y, group = self.compute_row_coordinates(), self.rows[column], self.rows["group_number"]
        size = 26
        if len(x) > artists.MAX_SCATTER_POINTS:
            self.legend_entries[f"{label} (darker: more)"] = artists.draw_points(self.axes, x, y)
            self.annotated_column = column
        elif group.isna().all():
            color = "#8C8C8C" if self.layout["by"] else BLUE
            self.legend_entries[label] = artists.draw_points(self.axes, x, y, color, size=size)
        else:
            for group_index in range(len(self.layout["groups"])):
                artists.draw_points(
                    self.axes,
                    x[group == group_index],
                    y[group == group_index],
                    PALETTE[group_index],
                    MARKERS[group_index],
                    size,
                )
            self.legend_entries[label] = artists.draw_points(
                self.axes, [], [], "#8C8C8C", size=size
            )

    def draw_rug(self, label: str) -> None:
        """Mark the observed values of the predictor along the x axis."""
        x = np.unique(self.compute_row_coordinates())
        x = x[:: -(-len(x) // artists.MAX_SCATTER_POINTS)]
        transform = self.axes.get_xaxis_transform()
        self.axes.vlines(x, 0, 0.035, colors=BLUE, linewidth=0.7, alpha=0.6, transform=transform)
        self.legend_entries[label] = Line2D([], [], color=BLUE, marker="|", linestyle="")

    def _compute_marker_width(self) -> float:
        """Return about a quarter of the width, in points, of one group at one level."""
        slot_count = len(self.layout["levels"] or ()) * len(self.layout["groups"])
        return self.axes.get_window_extent().width / 8 / slot_count

    def _iter_group_curves(
        self, curves: pd.DataFrame
    ) -> Iterator[tuple[np.ndarray, pd.DataFrame, str]]:
        panel_curves = curves[curves["panel"] == self.index]
        for group_index, group in enumerate(self.layout["groups"]):
            curve = panel_curves[panel_curves["group"] == group]
            yield (
                self.to_x_coordinates(curve["x"], group_index),
                curve,
                PALETTE[group_index] if self.layout["by"] else VERMILION,
            )

    def draw_fitted_curves(self, curves: pd.DataFrame) -> None:
        for index, (x, curve, color) in enumerate(self._iter_group_curves(curves)):
            if self.layout["levels"]:
                style = {
                    "s": min(30, 3 * self._compute_marker_width()) ** 2,
                    "linewidth": 2.5,
                    "zorder": 4,
                }
                sns.scatterplot(
                    x=x, y=curve["fit"].array, marker="_", color=color, ax=self.axes, **style
                )
            else:
                artists.draw_line(self.axes, x, curve["fit"], color, 1.8, LINE_STYLES[index])
        self.legend_entries["fitted model"] = Line2D([], [], color=VERMILION, linewidth=1.8)

    def draw_confidence_band(self, curves: pd.DataFrame, label: str) -> None:
        for x, curve, color in self._iter_group_curves(curves):
            limits = curve["confidence_lwr"], curve["confidence_upr"]
            if self.layout["levels"]:
                width = min(12, 2 * self._compute_marker_width())
                self.axes.vlines(
                    x,
                    *limits,
                    colors=color,
                    zorder=3.5,
                    alpha=0.45,
                    capstyle="butt",
                    linewidth=width,
                )
            else:
                self.axes.fill_between(x, *limits, color=color, alpha=0.2, linewidth=0, zorder=2)
        self.legend_entries[label] = Patch(color=VERMILION, alpha=0.25, linewidth=0)

    def draw_prediction_band(self, curves: pd.DataFrame, label: str) -> None:
        has_group_lines = self.layout["by"] and not self.layout["levels"]
        for index, (x, curve, color) in enumerate(self._iter_group_curves(curves)):
            limits = curve["prediction_lwr"], curve["prediction_upr"]
            if self.layout["levels"]:
                self.axes.vlines(
                    x, *limits, colors=color, zorder=3.5, linestyle="--", linewidth=1.1
                )
            else:
                style = LINE_STYLES[index] if has_group_lines else "--"
                self.axes.plot(
                    x, np.column_stack(limits), color=color, linestyle=style, linewidth=0.9
                )
        self.legend_entries[label] = Line2D(
            [], [], color=VERMILION, linestyle="-" if has_group_lines else "--", linewidth=0.9
        )

    def finalize_axes(self, variable_labels: VariableLabels, response: str) -> None:
        axes, layout = self.axes, self.layout
        x_variable = layout["logarithm"]["label"] if layout["logarithm"] else layout["variable"]
        set_axis_labels(
            axes,
            variable_labels.format_axis_label(x_variable),
            variable_labels.format_axis_label(response),
        )
        if layout["levels"]:
            set_level_ticks(axes, layout["levels"])
        elif layout["variable"] == "row number":
            axes.locator_params("x", integer=True)
        elif layout["units_per_day"]:
            set_date_ticks(axes)
        is_colored = (
            "fitted model" in self.legend_entries or self.rows["group_number"].notna().any()
        )
        if layout["by"] and is_colored:
            handles = {
                group: Line2D(
                    [],
                    [],
                    color=PALETTE[group_index],
                    marker=MARKERS[group_index],
                    markersize=4,
                    linestyle="" if layout["levels"] else LINE_STYLES[group_index],
                )
                for group_index, group in enumerate(layout["groups"])
            }
            add_group_legend(axes, variable_labels.get_label(layout["by"]), handles)
        if self.annotated_column:
            extreme = self.rows["extreme"].to_numpy()
            x, y = (
                self.compute_row_coordinates()[extreme],
                self.rows[self.annotated_column].to_numpy()[extreme],
            )
            (self.legend_entries["furthest from the fit"],) = axes.plot(
                x, y, "^", c=NEAR_BLACK, ms=4, zorder=5
            )
            if len(axes.figure.axes) == 1:  # small panels have no room for names
                artists.annotate_points(axes, x, y, self.rows["row"][extreme].tolist(), (x, y))


def set_date_ticks(axes: Axes) -> None:
    """Label x positions, which are days since 1970, as dates and times."""
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def set_level_ticks(axes: Axes, levels: list[str]) -> None:
    """Label the x positions 0, 1, 2, ... with `levels`."""
    can_rotate_labels = isinstance(axes.figure, TiledFigure)
    max_characters = 72 if can_rotate_labels else int(axes.get_window_extent().width / 9)
    step = -(-len(levels) * 4 // max_characters)  # skip labels rather than let them overlap
    labels = shorten_labels(levels[::step], min(max_characters * step // len(levels), 24))
    if can_rotate_labels and step == 1:
        labels = _wrap_levels(levels) or labels
    axes.set_xticks(range(0, len(levels), step), labels)
    axes.set_xlim(-0.6, len(levels) - 0.4)
    axes.grid(False, axis="x")


def _wrap_levels(levels: list[str]) -> list[str] | None:
    """Return `levels` wrapped to fit side by side, or None if that would split a word."""
    width = max(int(PANEL_WIDTH / CHARACTER_WIDTH / len(levels)) - 1, 1)
    wrapped = [textwrap.wrap(level, width, break_long_words=False) for level in levels]
    is_narrow = all(len(line) <= width for lines in wrapped for line in lines)
    if is_narrow and max(map(len, wrapped)) <= MAX_LEVEL_LINES:
        return ["\n".join(lines) for lines in wrapped]
    return None
