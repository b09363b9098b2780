"""The figure that answers the lesson's question, for each model structure."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from olslab.inference.effect_curves import EffectPlotData, EffectsLayout
from olslab.lessons import files
from olslab.lessons.figures.model import load_effect_panels
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.estimates import MarginalSummary
from olslab.lessons.steps.findings import FindingsResult, LoggedVariable
from olslab.plotting import artists
from olslab.plotting.panels import PanelGrid, PanelPlot, set_level_ticks
from olslab.plotting.theme import (
    BLUE,
    GREY,
    LINE_STYLES,
    MARKERS,
    PALETTE,
    VERMILION,
    add_group_legend,
    add_legend,
    create_figure,
    set_axis_labels,
)
from olslab.storage.step_context import StepContext

MAX_PLOTTED_INTERVALS = 12


def plot_findings(context: StepContext) -> Iterator[tuple[str, Figure]]:
    panels, findings = load_effect_panels(context), files.FINDINGS_JSON.read(context)
    level_label = f"{100 * context.read_json('confint.json')['level']:g}%"
    match findings["figure"]:
        case "mean":
            figure = plot_mean_and_null(
                panels,
                findings,
                files.FIT_JSON.read(context)["settings"]["null_value"],
                level_label,
            )
        case "original_scale":
            figure = plot_original_scale(panels, findings["logged"].get(panels.response))
        case "z_scores":
            figure = plot_z_scores(panels, findings["claims"][0])
        case "means":
            figure = plot_marginal_means(panels, findings["views"][0], level_label)
        case "slopes":
            figure = plot_simple_slopes(panels, findings["views"][0], level_label)
        case "standardized":
            figure = plot_standardized_slopes(panels, findings["claims"], level_label)
        case "weighted" if findings["unweighted"]:
            figure = plot_weighted_fit(
                panels, *(row["plain"] for row in findings["unweighted"]["rows"])
            )
        case _:
            rows = context.read_table(files.CONFINT_CSV).dropna(subset="estimate")
            if len(rows) > 1 and files.FIT_JSON.read(context)["intercept"]:
                rows = rows[1:]
            rows = rows[:MAX_PLOTTED_INTERVALS]
            rows = rows.rename(columns={"term": "label", "t_lower": "lower", "t_upper": "upper"})
            figure = _plot_intervals("The coefficients", rows, "coefficient", "", level_label)
    yield "findings", figure


def plot_mean_and_null(
    panels: PanelGrid, findings: FindingsResult, null_value: float | None, level_label: str
) -> Figure:
    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations("response", "rows")
        size, axes = findings["claims"][0]["size"], panel.axes
        panel.legend_entries["mean"] = axes.axhline(size["estimate"], color=VERMILION)

        panel.legend_entries[f"{level_label} interval"] = axes.axhspan(
            size["lower"], size["upper"], color=VERMILION, alpha=0.2, linewidth=0
        )
        panel.legend_entries["null value"] = axes.axhline(
            null_value or 0, color=GREY, linestyle="--"
        )

    return panels.build_figure("The mean and the null value", draw_panel)


def plot_original_scale(panels: PanelGrid, log_transform: LoggedVariable | None) -> Figure:
    def invert_log(values: pd.Series) -> pd.Series:
        return log_transform["base"] ** values - log_transform["shift"] if log_transform else values

    layout, curves, points, added = panels.effects
    unlogged: EffectsLayout = layout | {
        "panels": [panel | {"logarithm": None} for panel in layout["panels"]]
    }
    curves = curves.assign(fit=invert_log(curves["fit"]))
    points = points.assign(partial=invert_log(points["partial"]))

    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations(
            "partial", "rows" if panels.is_single_panel else "partial residuals"
        )
        panel.draw_fitted_curves(curves)

    response = log_transform["of"] if log_transform else panels.response
    original = PanelGrid(
        EffectPlotData(unlogged, curves, points, added), response, panels.variable_labels
    )
    return original.build_figure("The same fit, in the units as measured", draw_panel)


def plot_z_scores(panels: PanelGrid, claim: Claim) -> Figure:
    figure, (axes,) = create_figure("Between z-scores, the slope is r")
    points = panels.effects.added_variables
    x, y = (points[name] / points[name].std() for name in "xy")
    x_range, correlation = np.array([x.min(), x.max()]), claim["standardized"]
    entries = {
        "rows": artists.draw_points(axes, x, y),
        f"r = {correlation:.2f}": artists.draw_line(
            axes, x_range, correlation * x_range, VERMILION, 1.8
        ),
        "a perfect correlation": artists.draw_line(
            axes, x_range, np.copysign(1, correlation) * x_range, GREY, 1, "--"
        ),
    }
    x_name, y_name = (
        panels.variable_labels.get_label(name) for name in (claim["variable"], panels.response)
    )
    set_axis_labels(axes, f"z-score of {x_name}", f"z-score of {y_name}")
    add_legend(figure, entries)
    return figure


def plot_standardized_slopes(panels: PanelGrid, claims: list[Claim], level_label: str) -> Figure:
    slopes = [claim for claim in claims if "alone" in claim][:MAX_PLOTTED_INTERVALS]
    table = pd.DataFrame([claim["size"] for claim in slopes])[["estimate", "lower", "upper"]]
    table = table.mul([claim["spreads"] for claim in slopes], axis=0)
    table["label"] = [panels.variable_labels.get_label(claim["variable"]) for claim in slopes]
    return _plot_intervals("Standardized slopes", table, "standardized slope", "", level_label)


def plot_weighted_fit(panels: PanelGrid, intercept: float, slope: float) -> Figure:
    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_observations("response", "rows")
        panel.draw_fitted_curves(panels.effects.curves)
        x_range = np.array(panel.layout["range"])
        line = artists.draw_line(panel.axes, x_range, intercept + slope * x_range, GREY, 1.4, "--")
        panel.legend_entries["without weights"] = line

    return panels.build_figure("The line with and without weights", draw_panel)


def plot_marginal_means(panels: PanelGrid, summary: MarginalSummary, level_label: str) -> Figure:
    """Draw the means or, with a second factor, the interaction plot."""
    title = "Adjusted means" if summary["held"] else "Cell means" if summary["by"] else "Means"
    figure, (axes,) = create_figure(f"{title}, with {level_label} intervals")
    table = _tabulate_estimates(summary)
    levels, groups = list(table["label"].unique()), list(table.groupby("within", sort=False))
    entries = {}
    for index, (name, group_rows) in enumerate(groups):
        x = np.arange(len(group_rows)) + (index - (len(groups) - 1) / 2) * 0.3 / len(groups)
        color, marker = (
            PALETTE[index % len(PALETTE)],
            MARKERS[(index + index // len(MARKERS)) % len(MARKERS)],
        )
        line_style = LINE_STYLES[index % len(LINE_STYLES)]
        axes.vlines(x, group_rows["lower"], group_rows["upper"], colors=color, linewidth=1.5)
        if summary["by"]:
            artists.draw_line(axes, x, group_rows["estimate"], color, 1.2, line_style)
        artists.draw_points(axes, x, group_rows["estimate"], color, marker, 60)
        entries[str(name)] = Line2D([], [], color=color, marker=marker, linestyle=line_style)
    set_level_ticks(axes, levels)
    set_axis_labels(
        axes,
        panels.variable_labels.format_axis_label(summary["column"]),
        f"mean {panels.variable_labels.format_axis_label(panels.response)}",
    )
    if summary["by"]:
        legend_title = ", ".join(map(panels.variable_labels.get_label, summary["by"]))
        add_group_legend(axes, legend_title, entries)
    return figure


def plot_simple_slopes(panels: PanelGrid, summary: MarginalSummary, level_label: str) -> Figure:
    x_label, variable_label = (
        ", ".join(map(panels.variable_labels.format_axis_label, summary["by"])),
        panels.variable_labels.get_label(summary["column"]),
    )
    return _plot_intervals(
        "Simple slopes",
        _tabulate_estimates(summary),
        f"slope of {variable_label}",
        x_label,
        level_label,
    )


def _tabulate_estimates(summary: MarginalSummary) -> pd.DataFrame:
    return pd.DataFrame(summary["estimates"]["rows"]).astype(
        dict.fromkeys(("estimate", "lower", "upper"), float)
    )


def _plot_intervals(
    title: str, table: pd.DataFrame, y_label: str, x_label: str, level_label: str
) -> Figure:
    figure, (axes,) = create_figure(f"{title}, with {level_label} intervals")
    x = np.arange(len(table))
    axes.axhline(0, color=GREY, linestyle="--", linewidth=1)
    axes.vlines(x, table["lower"], table["upper"], colors=BLUE, linewidth=1.5)
    artists.draw_points(axes, x, table["estimate"], size=60)
    set_level_ticks(axes, table["label"].tolist())
    set_axis_labels(axes, x_label, y_label)
    return figure
