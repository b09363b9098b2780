"""The effect, interval and diagnostic figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from olslab.lessons import files
from olslab.lessons.saved_results import load_variable_labels
from olslab.lessons.steps.diagnostics import load_diagnostics, load_extra_diagnostics
from olslab.lessons.steps.effects import load_effects
from olslab.lessons.steps.intervals import IntervalsResult
from olslab.plotting import artists
from olslab.plotting.diagnostic_plots import DIAGNOSTIC_PLOTS, EXTRA_PLOTS, DiagnosticPlotData
from olslab.plotting.effect_plots import EFFECT_PLOTS, plot_interval_bands
from olslab.plotting.panels import PanelGrid, PanelPlot
from olslab.plotting.theme import (
    NEAR_BLACK,
    ORANGE,
    VERMILION,
    add_legend,
    create_figure,
    set_axis_labels,
)
from olslab.storage.step_context import StepContext

MAX_PLOTTED_CASES = 15


def load_effect_panels(context: StepContext) -> PanelGrid:
    return PanelGrid(
        load_effects(context),
        files.FIT_JSON.read(context)["response"],
        load_variable_labels(context),
    )


def load_diagnostic_plot_data(context: StepContext) -> DiagnosticPlotData:
    fit, labels = files.FIT_JSON.read(context), load_variable_labels(context)
    unit = labels.get_unit(fit["response"])
    residual_label = (
        "weighted residual" if fit["settings"]["weights"] else f"residual{unit and f' ({unit})'}"
    )
    return DiagnosticPlotData(
        *load_diagnostics(context), labels.format_axis_label(fit["response"]), residual_label
    )


def plot_effects(context: StepContext) -> Iterator[tuple[str, Figure]]:
    panels = load_effect_panels(context)
    for name, plot in EFFECT_PLOTS.items():
        yield name, plot(panels)


def plot_diagnostics(context: StepContext) -> Iterator[tuple[str, Figure]]:
    plot_data = load_diagnostic_plot_data(context)
    for name, plot in DIAGNOSTIC_PLOTS.items():
        yield name, plot(plot_data)


def plot_extra_diagnostics(context: StepContext) -> Iterator[tuple[str, Figure]]:
    plot_data, extras = load_diagnostic_plot_data(context), load_extra_diagnostics(context)
    for name, plot in EXTRA_PLOTS.items():
        yield name, plot(plot_data, extras)


def plot_intervals(context: StepContext) -> Iterator[tuple[str, Figure]]:
    panels, grid = load_effect_panels(context), context.read_table(files.BANDS_CSV)
    intervals = files.INTERVALS_JSON.read(context)
    yield "bands", plot_interval_bands(panels, grid, intervals["level"])
    if intervals["places"]:
        yield "predictions", plot_predictions_on_curve(panels, grid, intervals)
    else:
        yield "predictions", plot_predictions_by_case(panels, intervals)


def plot_predictions_on_curve(
    panels: PanelGrid, grid: pd.DataFrame, intervals: IntervalsResult
) -> Figure:
    table = pd.DataFrame(intervals["predictions"])

    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations("response", "rows")
        panel.draw_fitted_curves(grid)
        x = panel.to_x_coordinates(np.asarray(intervals["places"]))
        for label, extrapolates, face_color in (
            ("predictions", False, ORANGE),
            ("extrapolations", True, "w"),
        ):
            if (mask := (table["extrapolates"] == extrapolates).to_numpy()).any():
                (panel.legend_entries[label],) = panel.axes.plot(
                    x[mask],
                    table["fit"][mask].astype(float),
                    "D",
                    zorder=5,
                    mfc=face_color,
                    mec=NEAR_BLACK,
                    markersize=8,
                )

    return panels.build_figure("Predictions", draw_panel)


def plot_predictions_by_case(panels: PanelGrid, intervals: IntervalsResult) -> Figure:
    figure, (axes,) = create_figure("Predictions")
    table = pd.DataFrame(intervals["predictions"]).astype(float)[:MAX_PLOTTED_CASES]
    case_numbers, level = np.arange(1, len(table) + 1), f"{100 * intervals['level']:g}%"

    axes.vlines(
        case_numbers,
        table["prediction_lwr"],
        table["prediction_upr"],
        colors=VERMILION,
        linestyle="--",
        linewidth=1.1,
    )

    axes.vlines(
        case_numbers,
        table["confidence_lwr"],
        table["confidence_upr"],
        colors=VERMILION,
        alpha=0.3,
        linewidth=12,
        capstyle="butt",
    )
    label = f"{level} prediction interval"
    if (weights := intervals["weights"]) and weights["source"] == "median":
        label += f" at weight {weights['values'][0]:g}"
    entries = {
        "prediction": artists.draw_points(axes, case_numbers, table["fit"], NEAR_BLACK, "D", 40),
        f"{level} confidence interval": Line2D([], [], color=VERMILION, alpha=0.3, linewidth=8),
        label: Line2D([], [], color=VERMILION, linestyle="--"),
    }
    axes.set_xticks(
        case_numbers,
        [
            f"{number}*" if extrapolates else str(number)
            for number, extrapolates in zip(case_numbers, table["extrapolates"], strict=True)
        ],
    )
    axes.set_xlim(0.4, len(table) + 0.6)
    note = " (* extrapolates)" if table["extrapolates"].any() else ""
    set_axis_labels(
        axes, f"case in the table{note}", panels.variable_labels.format_axis_label(panels.response)
    )
    add_legend(figure, entries)
    return figure
