"""Describe in words what the figures of the data and of the fit show, for their alt texts."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.config.families import is_generalized
from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.saved_results import load_variable_labels
from olslab.lessons.steps.effects import load_effects
from olslab.rendering.markdown import format_markdown_number
from olslab.storage.step_context import StepContext

MAX_DESCRIBED_PANELS = 4
MIN_TREND_CORRELATION = 0.2
MIN_TURN_SHARE = 0.1  # of a curve's range; a smaller turn is not mentioned


class FigurePatterns(TypedDict):
    """Each is a clause for every panel, joined by semicolons. The subject is the response."""

    data: str
    fit: str


def describe_figures(context: StepContext) -> FigurePatterns:
    if is_generalized(context.settings):
        data_clauses, fit_clauses = _describe_glm_panels(context)
    else:
        data_clauses, fit_clauses = _describe_linear_panels(context)
    return FigurePatterns(
        data="; ".join(filter(None, data_clauses[:MAX_DESCRIBED_PANELS])),
        fit="; ".join(filter(None, fit_clauses[:MAX_DESCRIBED_PANELS])),
    )


def _describe_linear_panels(context: StepContext) -> tuple[list[str], list[str]]:
    layout, curves, points, _ = load_effects(context)
    get_label = load_variable_labels(context).get_label
    data_clauses, fit_clauses = [], []
    for index, panel in enumerate(layout["panels"] if layout["predictors"] else []):
        name, levels = get_label(panel["variable"]), panel["levels"]
        rows, panel_curves = points[points["panel"] == index], curves[curves["panel"] == index]
        if levels:
            means = rows.groupby("x", as_index=False)["response"].mean()
            data_clauses.append(describe_curve(name, means["x"], means["response"], levels))
        else:
            data_clauses.append(describe_scatter(name, rows["x"], rows["response"]))
        curve_by_group = {
            group: panel_curves[panel_curves["group"] == group] for group in panel["groups"]
        }
        moderator = get_label(panel["by"]) if panel["by"] else None
        fit_clauses.append(_describe_groups(name, levels, moderator, curve_by_group))
    return data_clauses, fit_clauses


def _describe_glm_panels(context: StepContext) -> tuple[list[str], list[str]]:
    observed, bands = map(context.read_table, (glm_files.OBSERVED_CSV, files.BANDS_CSV))
    get_label = load_variable_labels(context).get_label
    data_clauses, fit_clauses = [], []
    for index, panel in enumerate(glm_files.INTERVALS_JSON.read(context)["panels"]):
        name, levels = get_label(panel["column"]), panel["levels"]
        means, curves = observed[observed["panel"] == index], bands[bands["panel"] == index]
        data_clauses.append(describe_curve(name, means["x"], means["mean"], levels))
        curve_by_group = {
            group: curves[curves["curve"] == number] for number, group in enumerate(panel["curves"])
        }
        moderator = get_label(panel["moderator"]) if panel["moderator"] else None
        fit_clauses.append(_describe_groups(name, levels, moderator, curve_by_group))
    return data_clauses, fit_clauses


def _describe_groups(
    name: str,
    levels: Sequence[str] | None,
    moderator: str | None,
    curve_by_group: dict[str, pd.DataFrame],
) -> str:
    """Describe the first curve of a panel, and the last if it has one for each group."""
    groups = list(curve_by_group)
    clauses = []
    for group in dict.fromkeys([groups[0], groups[-1]]):
        curve = curve_by_group[group]
        if clause := describe_curve(name, curve["x"], curve["fit"], levels):
            clauses.append(f"where {moderator} is {group}, {clause}" if moderator else clause)
    return "; ".join(clauses)


def describe_scatter(name: str, x: pd.Series, y: pd.Series) -> str:
    """Describe the direction of points along the predictor `name`, by their rank correlation."""
    if min(x.nunique(), y.nunique()) < 2:
        return ""
    correlation = x.rank().corr(y.rank())
    if abs(correlation) < MIN_TREND_CORRELATION:
        return f"it has no steady trend with {name}"
    direction = "rise" if correlation > 0 else "fall"
    return f"it tends to {direction} with {name} (rank correlation {correlation:.2f})"


def describe_curve(name: str, x: pd.Series, y: pd.Series, levels: Sequence[str] | None) -> str:
    """Describe `y` along the predictor `name`. With `levels`, `x` is an index into them."""
    table = pd.DataFrame({"x": x, "y": y}, dtype=float).dropna().sort_values("x")
    positions, values = table["x"].to_numpy(), table["y"].to_numpy()
    if not len(values):
        return ""
    texts = [str(format_markdown_number(value, 3)) for value in values.tolist()]
    low, high = int(values.argmin()), int(values.argmax())
    if texts[low] == texts[high]:
        return f"it stays near {texts[low]} across {name}"
    if levels:
        lowest, highest = levels[round(positions[low])], levels[round(positions[high])]
        return (
            f"across {name} it runs from {texts[low]} for {lowest} to {texts[high]} for {highest}"
        )
    last, min_turn = len(values) - 1, MIN_TURN_SHARE * np.ptp(values)
    turns = [
        index
        for index in sorted((low, high))
        if min(abs(values[index] - values[0]), abs(values[index] - values[last])) > min_turn
    ]
    if not turns:
        direction = "rises" if values[last] > values[0] else "falls"
        return f"along {name} it {direction} from {texts[0]} to {texts[last]}"
    extremes = (f"a {'peak' if index == high else 'low'} of {texts[index]}" for index in turns)
    return (
        f"along {name} it goes from {texts[0]}, through {' and '.join(extremes)}, to {texts[last]}"
    )
