"""Figures of the data and the fitted model."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from olslab.plotting import artists
from olslab.plotting.panels import PanelGrid, PanelPlot
from olslab.plotting.theme import GREEN, GREY, VERMILION, add_legend, create_figure, set_axis_labels


def plot_data(panels: PanelGrid) -> Figure:
    needs_legend = panels.effects.layout["rows_shown"] > artists.MAX_SCATTER_POINTS
    return panels.build_figure(
        "The data", lambda panel: panel.draw_observations("response", "rows"), needs_legend
    )


def plot_fitted_line(panels: PanelGrid) -> Figure:
    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations("response", "rows")
        panel.draw_fitted_curves(panels.effects.curves)

    return (
        panels.build_figure("The least-squares fit", draw_panel)
        if panels.is_single_panel
        else plot_added_variables(panels)
    )


def plot_added_variables(panels: PanelGrid) -> Figure:
    added, points = panels.effects.layout["added"], panels.effects.added_variables
    figure, all_axes = create_figure(
        "Added-variable plots: each slope is a coefficient", len(added)
    )
    for index, (axes, column) in enumerate(zip(all_axes, added, strict=True)):
        panel_points = points[points["panel"] == index]
        artists.draw_points(axes, panel_points["x"], panel_points["y"], size=18)
        x_range = np.array([panel_points["x"].min(), panel_points["x"].max()])
        artists.draw_line(axes, x_range, column["slope"] * x_range, VERMILION, 1.8)
        x_label, y_label = (
            panels.variable_labels.format_axis_label(name)
            for name in (column["term"], panels.response)
        )
        set_axis_labels(axes, f"{x_label} | others", f"{y_label} | others")
    return figure


def plot_fitted_values(panels: PanelGrid) -> Figure:
    def draw_panel(panel: PanelPlot) -> None:
        x, rows = panel.compute_row_coordinates(), panel.rows
        panel.draw_observations("response", "rows")
        panel.draw_fitted_curves(panels.effects.curves)
        if len(rows) <= 500:
            panel.axes.vlines(x, rows["fitted"], rows["response"], colors=GREY, linewidth=0.8)
            panel.axes.plot(x, rows["fitted"], "s", color=GREEN, markersize=4.5, zorder=5)
            panel.legend_entries["fitted values"] = artists.draw_points(
                panel.axes, [], [], GREEN, "s", 20
            )
            panel.legend_entries["residuals"] = Line2D(
                [], [], color=GREY, marker="|", linestyle="", ms=11
            )

    if not panels.is_single_panel:
        return _plot_observed_against_fitted(panels)
    return panels.build_figure("Fitted values and residuals", draw_panel)


def _plot_observed_against_fitted(panels: PanelGrid) -> Figure:
    figure, (axes,) = create_figure("Observed against fitted values")
    rows = panels.effects.points[panels.effects.points["panel"] == 0]
    entries = {"rows": artists.draw_points(axes, rows["fitted"], rows["response"])}
    fitted_range = [rows["fitted"].min(), rows["fitted"].max()]
    entries["observed = fitted"] = artists.draw_line(
        axes, fitted_range, fitted_range, VERMILION, 1.5
    )
    response = panels.variable_labels.format_axis_label(panels.response)
    set_axis_labels(axes, f"fitted {response}", f"observed {response}")
    add_legend(figure, entries)
    return figure


def plot_confidence_band(panels: PanelGrid) -> Figure:
    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations(
            "partial", "rows" if panels.is_single_panel else "partial residuals"
        )
        panel.draw_fitted_curves(panels.effects.curves)
        panel.draw_confidence_band(panels.effects.curves, "95% confidence band")

    title = "The fit and its uncertainty" if panels.is_single_panel else "Effect plots"
    return panels.build_figure(title, draw_panel)


def plot_interval_bands(panels: PanelGrid, grid: pd.DataFrame, level: float) -> Figure:
    has_band = grid["prediction_lwr"].notna().groupby(grid["panel"].to_numpy()).any()

    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations(
            "partial", "rows" if panels.is_single_panel else "partial residuals"
        )
        panel.draw_fitted_curves(grid)
        panel.draw_confidence_band(grid, f"{100 * level:g}% confidence band")
        if has_band[panel.index]:
            panel.draw_prediction_band(grid, f"{100 * level:g}% prediction band")

    title = "Confidence and prediction bands" if has_band.any() else "Confidence band"
    return panels.build_figure(title, draw_panel)


EFFECT_PLOTS: dict[str, Callable[[PanelGrid], Figure]] = {
    "scatter": plot_data,
    "line": plot_fitted_line,
    "fitted": plot_fitted_values,
    "smooth": plot_confidence_band,
}
