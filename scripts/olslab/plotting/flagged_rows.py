"""A plot of all rows in which the flagged ones are highlighted and labeled."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from olslab.plotting import artists
from olslab.plotting.theme import (
    BLUE,
    GREY,
    NEAR_BLACK,
    VERMILION,
    add_legend,
    create_figure,
    set_axis_labels,
)
from olslab.stats.residual_distribution import LineCoefficients
from olslab.stats.thresholds import find_most_extreme_indices

UNDEFINED_PLOT_MESSAGE = "Not defined: too little error is left."


class FlaggedPlot:
    def __init__(self, axes: Axes, row_names: pd.Series, x: ArrayLike | None, y: ArrayLike) -> None:
        """Plot `y` against `x`, or against the row position if `x` is None."""
        self.axes, self.row_names, self.y = axes, row_names, np.asarray(y, dtype=float)
        self.x = np.arange(1.0, len(row_names) + 1) if x is None else np.asarray(x, dtype=float)
        self.legend_entries: dict[str, Artist] = {}
        self.annotated_indices = np.empty(0, dtype=int)

    @classmethod
    def create_single_panel(
        cls, title: str, row_names: pd.Series, x: ArrayLike | None, y: ArrayLike
    ) -> FlaggedPlot:
        return cls(create_figure(title)[1][0], row_names, x, y)

    def draw_observations(
        self,
        flag_styles: Mapping[str, tuple[ArrayLike, str, str]],
        as_bars: bool = False,
        importance: ArrayLike | None = None,
    ) -> None:
        """Draw the rows. `flag_styles` maps a legend label to a row mask, a color and a marker."""
        flagged = np.zeros(len(self.y), dtype=bool)
        for flags, _, _ in flag_styles.values():
            flagged |= np.asarray(flags)
        is_dense = len(self.y) > artists.MAX_SCATTER_POINTS
        limits_labels = is_dense or len(self.axes.figure.axes) > 1
        scores = self.y if importance is None else np.asarray(importance)
        self.annotated_indices = find_most_extreme_indices(
            scores, flagged & np.isfinite(self.y), 5 if limits_labels else artists.MAX_POINT_LABELS
        )
        if is_dense:  # thousands of rows exceed any threshold, so highlight only the most extreme
            flagged[:] = False
            flagged[self.annotated_indices] = True
        unflagged_label = "rows (darker: more)" if is_dense else "rows"
        groups = {
            label: (np.asarray(flags) & flagged, color, marker)
            for label, (flags, color, marker) in flag_styles.items()
        }
        for label, (mask, color, marker) in {
            unflagged_label: (~flagged, BLUE, "o"),
            **groups,
        }.items():
            x, y = self.x[mask], self.y[mask]
            if as_bars and not is_dense and len(x):
                self.legend_entries[label] = artists.draw_bars(self.axes, x, y, color, len(self.y))
            elif len(x):
                self.legend_entries[label] = artists.draw_points(
                    self.axes, x, y, color, marker, 30 if label == unflagged_label else 46
                )

    def draw_most_extreme(self, scores: np.ndarray) -> None:
        """Draw the rows, and flag the three of largest absolute score, as R's plot.lm does."""
        is_extreme = np.zeros(len(scores), dtype=bool)
        is_extreme[find_most_extreme_indices(scores, ~np.isnan(scores), 3)] = True
        self.draw_observations({"most extreme": (is_extreme, VERMILION, "^")})

    def draw_threshold(self, label: str, *y_values: float, line_style: str = "--") -> None:
        for y in y_values:
            self.legend_entries[label] = self.axes.axhline(
                y, color=GREY, linestyle=line_style, linewidth=1.1
            )

    def draw_straight_line(self, label: str, line: LineCoefficients | None) -> None:
        if line:
            x_range = np.array([np.nanmin(self.x), np.nanmax(self.x)])
            self.draw_curve(label, x_range, line["intercept"] + line["slope"] * x_range)

    def draw_curve(self, label: str, x: ArrayLike, y: ArrayLike) -> None:
        self.legend_entries[label] = artists.draw_line(self.axes, x, y, NEAR_BLACK, 1.2)

    def add_labels(self, x_label: str | None, y_label: str) -> None:
        """Label the axes and flagged rows. Call it last: label positions need the final limits."""
        if not np.isfinite(self.y).any():
            self.axes.clear()
            self.axes.set_axis_off()
            self.axes.text(0.5, 0.5, UNDEFINED_PLOT_MESSAGE, ha="center", color=GREY)
            self.legend_entries.clear()
            return
        set_axis_labels(
            self.axes, x_label or "position in the data (labels are row names)", y_label
        )
        if x_label is None:
            self.axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        self.axes.autoscale_view()
        names = self.row_names.iloc[self.annotated_indices].astype(str).tolist()
        artists.annotate_points(
            self.axes,
            self.x[self.annotated_indices],
            self.y[self.annotated_indices],
            names,
            (self.x, self.y),
        )

    def finalize_figure(self, x_label: str | None, y_label: str) -> Figure:
        self.add_labels(x_label, y_label)
        figure = self.axes.get_figure(root=True)
        assert isinstance(figure, Figure)
        if self.legend_entries:
            add_legend(figure, self.legend_entries)
        return figure
