"""The figures of a lesson on a generalized linear model."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.comparisons import Comparison
from olslab.lessons.glm.predictions import Panel
from olslab.lessons.glm.wording import load_wording
from olslab.lessons.saved_results import load_model_spec, load_variable_labels
from olslab.plotting import artists
from olslab.plotting.layout import LINE_HEIGHT, TiledFigure
from olslab.plotting.panels import set_date_ticks, set_level_ticks
from olslab.plotting.theme import (
    BLUE,
    GREY,
    LINE_STYLES,
    MARKERS,
    NEAR_BLACK,
    PALETTE,
    add_group_legend,
    add_legend,
    create_figure,
    set_axis_labels,
)
from olslab.r.values import format_level_label
from olslab.rendering.labels import VariableLabels
from olslab.storage.step_context import StepContext

MAX_PLOTTED_COMPARISONS = 10
LABEL_LINE_LENGTH = 46  # characters
_CONSTANT_PANEL = Panel(column="", levels=["all rows"], moderator=None, curves=[""])


def plot_predictions(context: StepContext) -> Iterator[tuple[str, Figure]]:
    result, labels = glm_files.INTERVALS_JSON.read(context), load_variable_labels(context)
    panels, wording = result["panels"] or [_CONSTANT_PANEL], load_wording(context)
    observed, bands = map(context.read_table, (glm_files.OBSERVED_CSV, files.BANDS_CSV))
    units_per_day = np.array([panel.get("units_per_day") or 1 for panel in panels])
    for table in (observed, bands):
        table["x"] = table["x"] / units_per_day[table["panel"].to_numpy(int)]

    def label_panels(figure: Figure) -> Figure:
        for index, (axes, panel) in enumerate(zip(figure.axes, panels, strict=True)):
            set_axis_labels(axes, labels.format_axis_label(panel["column"]), wording["axis"])
            if levels := panel["levels"]:
                set_level_ticks(axes, levels)
            elif panel.get("units_per_day"):
                set_date_ticks(axes)
            elif observed["x"][observed["panel"] == index].mod(1).eq(0).all():
                axes.locator_params("x", integer=True)
            if axes is not figure.axes[0]:
                axes.sharey(figure.axes[0])
        figure.axes[0].autoscale(axis="y")
        return figure

    figure, all_axes = create_figure(f"The observed {wording['mean']}", len(panels))
    for index, axes in enumerate(all_axes):
        points = _draw_observed(axes, observed[observed["panel"] == index])
    add_legend(figure, {"a group of rows; larger with more data": points})
    yield "observed", label_panels(figure)

    figure, all_axes = create_figure(f"The fitted {wording['mean']}", len(panels))
    entries: dict[str, Artist] = {}
    fit_label = f"fit, with its {100 * result['level']:g}% interval"
    for index, (axes, panel) in enumerate(zip(all_axes, panels, strict=True)):
        curves = _draw_curves(axes, panel, bands[bands["panel"] == index])
        if moderator := panel["moderator"]:
            handles = dict(zip(panel["curves"], curves, strict=True))
            add_group_legend(axes, labels.get_label(moderator), handles)
        else:
            entries[fit_label] = curves[0]
    if len(panels) == 1:  # with more predictors, the groups of rows differ in the others too
        entries["observed"] = _draw_observed(all_axes[0], observed)
    if entries:
        add_legend(figure, entries)
    yield "predictions", label_panels(figure)


def _draw_observed(axes: Axes, groups: pd.DataFrame) -> Artist:
    sizes = groups["size"].to_numpy()
    areas = 12 + 70 * sizes / sizes.max()
    return axes.scatter(
        groups["x"], groups["mean"], areas, color=NEAR_BLACK, alpha=0.7, linewidths=0, zorder=3
    )


def _draw_curves(axes: Axes, panel: Panel, bands: pd.DataFrame) -> list[Artist]:
    handles: list[Artist] = []
    curve_count = len(panel["curves"])
    for index in range(curve_count):
        curve, color = bands[bands["curve"] == index], PALETTE[index]
        x, fit, lower, upper = (
            curve[key].to_numpy(float) for key in ("x", "fit", "lower", "upper")
        )
        if panel["levels"]:
            x = x + 0.15 * (index - (curve_count - 1) / 2)
            axes.vlines(x, lower, upper, colors=color)
            handles += axes.plot(x, fit, MARKERS[index], color=color)
        else:
            axes.fill_between(x, lower, upper, color=color, alpha=0.15, linewidth=0)
            handles += axes.plot(x, fit, linestyle=LINE_STYLES[index], color=color)
    return handles


def plot_findings(context: StepContext) -> Iterator[tuple[str, Figure]]:
    findings, labels = glm_files.FINDINGS_JSON.read(context), load_variable_labels(context)
    wording, level = load_wording(context), glm_files.CONFINT_JSON.read(context)["level"]
    comparisons = [item for finding in findings["ranked"] for item in finding["comparisons"]]
    if len(comparisons) > MAX_PLOTTED_COMPARISONS:
        headlines = [item for finding in findings["ranked"] for item in finding["headline"]]
        comparisons = headlines[:MAX_PLOTTED_COMPARISONS]
    figure, (axes,) = create_figure(f"Comparisons, with {100 * level:g}% intervals")
    table = pd.DataFrame(comparisons, columns=["estimate", "lower", "upper"]).astype(float)
    y = _label_rows(axes, [_format_comparison(item, labels) for item in comparisons])
    axes.axvline(1 if wording["ratio"] else 0, color=GREY, linestyle="--", linewidth=1)
    axes.hlines(y, table["lower"], table["upper"], colors=BLUE, linewidth=2)
    axes.plot(table["estimate"], y, "o", color=BLUE)
    if wording["ratio"]:
        _use_ratio_axis(axes)
    x_label = wording["ratio"] or f"change in the {wording['mean']}"
    set_axis_labels(axes, x_label, "")
    yield "findings", figure


def _label_rows(axes: Axes, labels: list[str]) -> np.ndarray:
    """Write each label across the panel, and return the y of a row below each, in inches."""
    wrapped = [
        textwrap.wrap(label, LABEL_LINE_LENGTH, max_lines=4, placeholder=" …") for label in labels
    ]
    y = np.cumsum([LINE_HEIGHT * (len(lines) + 1.5) for lines in wrapped])
    for row_y, lines in zip(y, wrapped, strict=True):
        axes.text(
            0.01,
            row_y - LINE_HEIGHT / 2,
            "\n".join(lines),
            transform=axes.get_yaxis_transform(),
            va="bottom",
            size="small",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0},
        )
    height = y.max(initial=LINE_HEIGHT) + LINE_HEIGHT
    if isinstance(figure := axes.figure, TiledFigure):
        figure.panel_height = height
    axes.set_position((0.06, 0, 0.88, 1))
    axes.set(ylim=(height, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    return y


def _use_ratio_axis(axes: Axes) -> None:
    """Use a log scale, on which halving and doubling have the same length."""
    axes.set_xscale("log")
    lower, upper = axes.get_xlim()
    multiples = (1, 1.2, 1.5, 2, 3, 5, 7) if upper / lower < 8 else (1, 2, 5)
    if upper / lower < 2.5:
        axes.set_xscale("linear")
        return
    axes.xaxis.set_major_locator(LogLocator(subs=multiples if upper / lower < 500 else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _format_comparison(comparison: Comparison, labels: VariableLabels) -> str:
    def format_value(value: object) -> str:
        return f"{value:.4g}" if isinstance(value, float) else format_level_label(value)

    change = f"{format_value(comparison['end'])} vs {format_value(comparison['start'])}"
    if comparison["step"] is not None:
        change = f"+{comparison['step']:g}"
    settings = (
        f"{labels.get_label(name)} {format_value(value)}"
        for name, value in comparison["where"].items()
    )
    return ", ".join([f"{labels.format_axis_label(comparison['column'])}: {change}", *settings])


def plot_diagnostics(context: StepContext) -> Iterator[tuple[str, Figure]]:
    result, wording = glm_files.DIAGNOSTICS_JSON.read(context), load_wording(context)
    groups, response = pd.DataFrame(result["calibration"]), wording["response"]
    expected, observed, std_errors = (
        (groups[key] / groups["weight"]).to_numpy() for key in ("expected", "observed", "std_error")
    )
    mean_range = load_model_spec(context).resolved_family.mean_range
    lower, upper = ((expected + count * std_errors).clip(*mean_range) for count in (-2, 2))
    figure, (axes,) = create_figure("Calibration")
    entries: dict[str, Artist] = {
        "a group of rows": artists.draw_points(axes, expected, observed, NEAR_BLACK),
        "2 standard errors about the fit": axes.vlines(
            expected, lower, upper, BLUE, alpha=0.4, lw=4
        ),
        "equality": axes.axline((expected[0], expected[0]), slope=1, color=GREY, linestyle="--"),
    }
    set_axis_labels(axes, f"fitted {response}", f"observed {response}")
    add_legend(figure, entries)
    yield "calibration", figure

    rows = context.read_table(files.DIAGNOSTICS_CSV)
    figure, (left, right) = create_figure("Single rows", 2)
    artists.draw_points(left, rows["fitted"], rows["residual"], size=18)
    left.axhline(0, color=GREY, linestyle="--", linewidth=1)
    set_axis_labels(left, f"fitted {response}", "deviance residual")
    numbers, distances = np.arange(1.0, len(rows) + 1), rows["cooks_distance"].fillna(0).to_numpy()
    artists.draw_bars(right, numbers, distances, BLUE, len(rows))
    right.set_ylim(0, 1.2 * distances.max() or 1)
    set_axis_labels(right, "position of the row", "Cook's distance")
    largest = np.argsort(-distances, kind="stable")[: len(result["influential"])]
    names = [str(name) for name in rows["row"].iloc[largest]]
    artists.annotate_points(
        right, numbers[largest], distances[largest], names, (numbers, distances)
    )
    yield "residuals", figure
