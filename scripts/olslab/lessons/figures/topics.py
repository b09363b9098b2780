"""The figure of each topic that has working of its own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from olslab.lessons import files
from olslab.lessons.saved_results import TemplateRow, load_variable_labels
from olslab.plotting.artists import draw_line, draw_points
from olslab.plotting.theme import (
    BLUE,
    GREY,
    SKY_BLUE,
    VERMILION,
    add_legend,
    create_figure,
    set_axis_labels,
)
from olslab.storage.step_context import StepContext


def plot_topic(context: StepContext) -> Iterator[tuple[str, Figure]]:
    result, points = files.TOPIC_JSON.read(context), context.read_table(files.TOPIC_POINTS_CSV)
    working, format_label = result["working"], load_variable_labels(context).format_axis_label
    last_term = format_label(result["terms"][-1])
    match result["focus"]:
        case "matrix":
            figure = _plot_points("The residuals have no slope left", points, last_term, "residual")
            figure.axes[0].axhline(0, color=GREY)
        case "influence":
            figure = _plot_influence(working, points, result["is_weighted"])
        case "collinearity":
            x_label, y_label = (format_label(working[key]["term"]) for key in ("partner", "worst"))
            figure = _plot_points("One predictor against another", points, x_label, y_label)
        case "selection":
            figure = _plot_candidates(
                points, "mean deviance" if result["is_generalized"] else "RMSE"
            )
        case _:
            figure = _plot_resamples(working, points)
    yield "topic", figure


def _plot_points(title: str, points: pd.DataFrame, x_label: str, y_label: str) -> Figure:
    figure, (axes,) = create_figure(title)
    draw_points(axes, points["x"], points["y"])
    set_axis_labels(axes, x_label, y_label)
    return figure


def _plot_influence(working: TemplateRow, points: pd.DataFrame, is_weighted: bool) -> Figure:
    y_label = "weighted residual" if is_weighted else "residual"
    figure = _plot_points("The two parts of influence", points, "leverage", y_label)
    axes = figure.axes[0]
    axes.axhline(0, color=GREY)
    marker = draw_points(axes, [working["leverage"]], [working["residual"]], VERMILION, "^", 120)
    add_legend(figure, {f"row {working['row']}": marker})
    return figure


def _plot_candidates(points: pd.DataFrame, y_label: str) -> Figure:
    figure, (axes,) = create_figure("Error on fitted rows and on new rows")
    numbers = points["number"]
    draw_points(axes, numbers, points["training"], BLUE)
    draw_points(axes, numbers, points["held_out"], VERMILION, "^")
    training = draw_line(axes, numbers, points["training"], BLUE, 2, "--")
    held_out = draw_line(axes, numbers, points["held_out"], VERMILION, 2)
    axes.set_xticks(numbers.tolist())
    set_axis_labels(axes, "model", y_label)
    add_legend(figure, {"fitted rows": training, "held-out rows": held_out})
    return figure


def _plot_resamples(working: TemplateRow, points: pd.DataFrame) -> Figure:
    test, limits = working["permutation"], working["bootstrap"]
    figure, panels = create_figure("What resampling gives", 2 if test else 1)
    _draw_histogram(panels[0], points["estimate"], "bootstrap estimate")
    for side in ("lower", "upper"):
        line = panels[0].axvline(limits[side], color=VERMILION, linestyle="--")
    legend = {"percentile limits": line}
    if test:
        _draw_histogram(panels[1], points["f"], "F after shuffling")
        legend["observed F"] = panels[1].axvline(test["observed"]["f"], color=VERMILION)
    add_legend(figure, legend)
    return figure


def _draw_histogram(axes: Axes, draws: pd.Series, label: str) -> None:
    values = draws.to_numpy(dtype=float)
    sns.histplot(x=values[np.isfinite(values)], bins=25, color=SKY_BLUE, linewidth=0, ax=axes)
    set_axis_labels(axes, label, "count")
