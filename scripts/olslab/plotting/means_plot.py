"""The figure of marginal means or slopes: estimates with their intervals."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from olslab.errors import OlslabError
from olslab.plotting import artists
from olslab.plotting.panels import set_level_ticks
from olslab.plotting.theme import (
    LINE_STYLES,
    MARKERS,
    PALETTE,
    add_legend,
    create_figure,
    draw_user_figure,
    set_axis_labels,
)

MAX_SERIES_COUNT = 12
MIN_BAND_POINTS = 10  # from this many values of a number, a band replaces the error bars


def plot_means(
    cells: pd.DataFrame, numbers: pd.DataFrame, title: str, y_label: str, ax: object
) -> Figure:
    """Plot `numbers` along the first column of `cells`, with a series per value of the others."""
    if cells.columns.empty:
        cells = pd.DataFrame({"": ["overall"]})
    series_labels = pd.Series(
        [
            ", ".join(f"{name} = {_format_value(value)}" for name, value in list(row.items())[1:])
            for row in cells.to_dict("records")
        ]
    )
    if (count := series_labels.nunique()) > MAX_SERIES_COUNT:
        raise OlslabError(
            f"The plot would have {count} series; the limit is {MAX_SERIES_COUNT}. "
            "Put the predictor with the most levels first, or select levels with `at`."
        )

    def build_figure() -> Figure:
        figure, (axes,) = create_figure(title)
        entries = _draw_series(axes, cells.iloc[:, 0], numbers, series_labels)
        set_axis_labels(axes, str(cells.columns[0]), y_label)
        if count > 1:
            add_legend(figure, entries)
        return figure

    return draw_user_figure(build_figure, ax)


def _format_value(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _draw_series(
    axes: Axes, x_values: pd.Series, numbers: pd.DataFrame, series_labels: pd.Series
) -> dict[str, Artist]:
    labels, is_numeric = list(series_labels.unique()), x_values.dtype.kind == "f"
    if is_numeric and x_values.nunique() > 1:
        positions = x_values.to_numpy()
        spacing = float(np.diff(np.unique(positions)).min()) / 3
    else:
        codes, levels = pd.factorize(x_values)
        positions, spacing = codes.astype(float), 1.0
        set_level_ticks(axes, list(map(_format_value, levels)))
    entries: dict[str, Artist] = {}
    for index, label in enumerate(labels):
        rows = np.flatnonzero(series_labels == label)
        rows = rows[np.argsort(positions[rows])]
        estimate, lower, upper = numbers[["estimate", "lower", "upper"]].to_numpy()[rows].T
        x, color = positions[rows], PALETTE[index % len(PALETTE)]
        is_repeated_color = index >= len(PALETTE)
        line_style = LINE_STYLES[(index + is_repeated_color) % len(LINE_STYLES)]
        if is_numeric and len(rows) >= MIN_BAND_POINTS:
            axes.fill_between(x, lower, upper, color=color, alpha=0.2, linewidth=0)
            entries[label] = artists.draw_line(axes, x, estimate, color, 1.8, line_style)
            continue
        x = x + (index - (len(labels) - 1) / 2) * spacing * min(0.12, 0.7 / len(labels))
        axes.vlines(x, lower, upper, colors=color, linewidth=1.6)
        if is_numeric or len(labels) > 1:
            artists.draw_line(axes, x, estimate, color, 0.8, line_style)
        marker = MARKERS[(index + is_repeated_color) % len(MARKERS)]
        entries[label] = artists.draw_points(axes, x, estimate, color, marker, 46)
    return entries
