"""Figures of leverage, residuals and influence. Lines and flags use the same thresholds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ReadOnly, TypedDict

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from olslab.plotting.flagged_rows import FlaggedPlot
from olslab.plotting.theme import GREEN, GREY, PURPLE, VERMILION, add_legend, create_figure
from olslab.stats.diagnostics import ExtraDiagnostics
from olslab.stats.residual_distribution import LineCoefficients

STUDENTIZED_AXIS_LABEL = "studentized deleted residual"


class PlotSummary(TypedDict):
    """The part of a `DiagnosticsSummary` that the figures read."""

    limits: ReadOnly[dict[str, float]]
    median_leverage: ReadOnly[float]
    qq_line: ReadOnly[LineCoefficients | None]
    trend: ReadOnly[LineCoefficients | None]


@dataclass(frozen=True)
class DiagnosticPlotData:
    """A model's diagnostics, with the labels for their axes."""

    summary: PlotSummary
    rows: pd.DataFrame
    response_label: str
    residual_label: str

    def get_threshold(self, flag: str) -> float:
        return self.summary["limits"][flag]

    def create_plot(self, title: str, x_column: str | None, y_column: str) -> FlaggedPlot:
        x = None if x_column is None else self.rows[x_column]
        return FlaggedPlot.create_single_panel(title, self.rows["row"], x, self.rows[y_column])


def plot_leverage(plot_data: DiagnosticPlotData) -> Figure:
    plot, cutoff = (
        plot_data.create_plot("Leverage", None, "hat"),
        plot_data.get_threshold("above_cutoff"),
    )
    plot.draw_observations({"above the cutoff": (plot_data.rows["above_cutoff"], VERMILION, "^")})
    plot.draw_threshold(f"cutoff {cutoff:.3g}", cutoff)
    median = plot_data.summary["median_leverage"]
    plot.draw_threshold(f"median {median:.3g}", median, line_style=":")
    plot.axes.update_datalim([(1, 0)])
    return plot.finalize_figure(None, "leverage")


def plot_studentized_residuals(plot_data: DiagnosticPlotData) -> Figure:
    plot = plot_data.create_plot("Studentized deleted residuals", "fitted", "rstudent")
    limit = plot_data.get_threshold("outlier")
    plot.draw_observations({"outlier": (plot_data.rows["outlier"], VERMILION, "^")})
    plot.draw_threshold(f"limits ±{limit:g}", limit, -limit)
    return plot.finalize_figure(f"fitted {plot_data.response_label}", STUDENTIZED_AXIS_LABEL)


def plot_outliers_and_leverage(plot_data: DiagnosticPlotData) -> Figure:
    plot = plot_data.create_plot("Outliers and leverage", "hat", "rstudent")
    outlier, high_leverage = plot_data.rows["outlier"], plot_data.rows["high_leverage"]
    flag_styles = {
        "outlier": (outlier & ~high_leverage, VERMILION, "^"),
        "high leverage": (high_leverage & ~outlier, GREEN, "s"),
        "both": (outlier & high_leverage, PURPLE, "D"),
    }
    plot.draw_observations(flag_styles, importance=plot_data.rows["cooks_distance"])
    limit, leverage_limit = (
        plot_data.get_threshold("outlier"),
        plot_data.get_threshold("high_leverage"),
    )
    plot.draw_threshold(f"limits ±{limit:g}", limit, -limit)
    plot.legend_entries[f"2p/n = {leverage_limit:.3g}"] = plot.axes.axvline(
        leverage_limit, color=GREY, linestyle=":"
    )
    return plot.finalize_figure("leverage", STUDENTIZED_AXIS_LABEL)


def plot_cooks_distance(plot_data: DiagnosticPlotData) -> Figure:
    plot, limit = (
        plot_data.create_plot("Cook's distance", None, "cooks_distance"),
        plot_data.get_threshold("high_cooks"),
    )
    plot.draw_observations(
        {"influential": (plot_data.rows["high_cooks"], VERMILION, "^")}, as_bars=True
    )
    plot.draw_threshold(f"4/n = {limit:.3g}", limit)
    return plot.finalize_figure(None, "Cook's distance")


def plot_normal_qq(plot_data: DiagnosticPlotData) -> Figure:
    plot = plot_data.create_plot("Normal Q-Q plot of the residuals", "qq", "residual")
    if plot_data.rows["rstandard"].isna().all():
        plot.y = np.full(len(plot.y), np.nan)
    plot.draw_observations({"outlier": (plot_data.rows["outlier"], VERMILION, "^")})
    plot.draw_straight_line("line through the quartiles", plot_data.summary["qq_line"])
    return plot.finalize_figure(
        "quantile of the standard normal distribution", plot_data.residual_label
    )


def plot_residual_spread(plot_data: DiagnosticPlotData) -> Figure:
    plot = plot_data.create_plot("Spread of the residuals", "fitted", "rstudent")
    plot.draw_observations({})
    plot.draw_straight_line("straight-line trend", plot_data.summary["trend"])
    return plot.finalize_figure(f"fitted {plot_data.response_label}", STUDENTIZED_AXIS_LABEL)


MAX_DFBETAS_PANELS = 9


def plot_studentized_bars(plot_data: DiagnosticPlotData, extras: ExtraDiagnostics) -> Figure:
    plot = plot_data.create_plot("Studentized deleted residuals, row by row", None, "rstudent")
    limit = plot_data.get_threshold("extreme_outlier")
    plot.draw_observations(
        {"extreme outlier": (plot_data.rows["extreme_outlier"], VERMILION, "^")}, as_bars=True
    )
    plot.draw_threshold(f"limits ±{limit:g}", limit, -limit)
    return plot.finalize_figure(None, STUDENTIZED_AXIS_LABEL)


def plot_dffits(plot_data: DiagnosticPlotData, extras: ExtraDiagnostics) -> Figure:
    plot, limit = (
        plot_data.create_plot("DFFITS", None, "dffits"),
        plot_data.get_threshold("high_dffits"),
    )
    plot.draw_observations(
        {"influential": (plot_data.rows["high_dffits"], VERMILION, "^")}, as_bars=True
    )
    plot.draw_threshold(f"±2√(p/n) = ±{limit:.3g}", limit, -limit)
    return plot.finalize_figure(None, "change in own fitted value (SEs)")


def plot_dfbetas(plot_data: DiagnosticPlotData, extras: ExtraDiagnostics) -> Figure:
    columns = list(extras.dfbetas.items())[:MAX_DFBETAS_PANELS]
    title = "DFBETAS: the change in each coefficient, in standard errors"
    (figure, all_axes), limit = (
        create_figure(title, len(columns)),
        plot_data.get_threshold("high_dfbetas"),
    )
    entries: dict[str, Artist] = {}
    for axes, (term, change) in zip(all_axes, columns, strict=True):
        plot = FlaggedPlot(axes, plot_data.rows["row"], None, change)
        plot.draw_observations(
            {"influential": (change.abs() >= limit, VERMILION, "^")}, as_bars=True
        )
        plot.draw_threshold(f"±2/√n = ±{limit:.3g}", limit, -limit)
        plot.add_labels("position in the data", str(term))
        entries |= plot.legend_entries
    add_legend(figure, entries)
    return figure


def plot_lm_panels(plot_data: DiagnosticPlotData, extras: ExtraDiagnostics) -> Figure:
    """Draw the four panels of R's plot.lm, each with its three most extreme rows labeled."""
    (figure, all_axes), (curves, panel_columns, _) = (
        create_figure("R's four diagnostic panels", 4),
        extras,
    )
    rows = plot_data.rows.assign(
        root_rstandard=panel_columns["root_rstandard"], qq=panel_columns["qq"]
    )
    if not curves:
        rows["residual"] = np.nan
    fitted, standardized = f"fitted {plot_data.response_label}", "standardized residual"
    panels = [
        ("fitted", "residual", "residual", fitted, plot_data.residual_label),
        ("qq", "rstandard", "rstandard", "normal quantile", standardized),
        ("fitted", "root_rstandard", "rstandard", fitted, f"√|{standardized}|"),
        ("hat", "rstandard", "cooks_distance", "leverage", standardized),
    ]
    entries: dict[str, Artist] = {}
    for axes, (x, y, score_column, x_label, y_label) in zip(all_axes, panels, strict=True):
        plot = FlaggedPlot(axes, rows["row"], rows[x], rows[y])
        plot.draw_most_extreme(rows[score_column].to_numpy())
        if curves and x == "qq":
            plot.draw_straight_line("smooth; in Q-Q, quartile line", curves["qq_line"])
        elif curves:
            plot.draw_curve("smooth; in Q-Q, quartile line", *curves[y])
        if curves and x == "hat":
            draw_cook_contours(plot, curves["rank"])
        plot.add_labels(x_label, y_label)
        entries |= plot.legend_entries
    add_legend(figure, entries)
    return figure


def draw_cook_contours(plot: FlaggedPlot, rank: int) -> None:
    plot.axes.autoscale_view()
    leverage = np.linspace(1e-9, min(plot.axes.get_xlim()[1], 0.999), 200)
    for distance in (0.5, 1):
        residual = np.sqrt(distance * rank * (1 - leverage) / leverage)
        for contour in (residual, -residual):
            line = Line2D(leverage, contour, color=GREY, linestyle="--", linewidth=1)
            plot.legend_entries["Cook's distance 0.5 and 1"] = plot.axes.add_artist(line)


DIAGNOSTIC_PLOTS: dict[str, Callable[[DiagnosticPlotData], Figure]] = {
    "leverage": plot_leverage,
    "studentized": plot_studentized_residuals,
    "outliers_and_leverage": plot_outliers_and_leverage,
    "cooks_distance": plot_cooks_distance,
    "qq": plot_normal_qq,
    "spread": plot_residual_spread,
}
EXTRA_PLOTS: dict[str, Callable[[DiagnosticPlotData, ExtraDiagnostics], Figure]] = {
    "plot_lm": plot_lm_panels,
    "studentized_bars": plot_studentized_bars,
    "dffits": plot_dffits,
    "dfbetas": plot_dfbetas,
}
