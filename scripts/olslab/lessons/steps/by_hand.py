"""Compute the regression from sums."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from olslab.lessons import files
from olslab.lessons.saved_results import TemplateRow, load_estimable_coefficients, to_template_rows
from olslab.lessons.step import TemplateContext
from olslab.lessons.steps.fit import FitResult
from olslab.manual.least_squares import ManualSums
from olslab.manual.model_comparison import ModelComparison
from olslab.manual.normal_equations import NormalEquations, solve_normal_equations
from olslab.storage.step_context import StepContext

MAX_UNTRUNCATED_ROWS, HEAD_ROW_COUNT = 20, 6
MAX_LISTED_VALUES = 60
MAX_DISPLAYED_MATRIX_SIZE = 5


def save_by_hand(context: StepContext) -> None:
    models = ModelComparison.from_settings(context.settings, context.sample)
    sums, columns = models.compute_manual_solution()
    if groups := models.compute_group_solution(sums["parameters_a"]):
        sums["groups"] = groups
        if models.grouping and sums["n"] <= MAX_LISTED_VALUES:
            codes, y = models.grouping[0], models.augmented.response
            sums["group_responses"] = [y[codes == code] for code in np.unique(codes)]
    elif "sweeps" in sums:
        sums["partial_rows"] = _tabulate_partial_residuals(models, sums, columns["error_a"])
        sums["normal_equations"] = _solve_small_model(models, sums["kept"])
    context.write_row_table(files.BY_HAND_ROWS_CSV, models.augmented.rows, columns)
    files.BY_HAND_JSON.write(context, sums)


def _tabulate_partial_residuals(
    models: ModelComparison, sums: ManualSums, residuals: np.ndarray
) -> list[TemplateRow]:
    """Return the first rows of the last column and of y, each regressed on the other columns."""
    frame = models.augmented
    rows = slice(0, len(residuals) if len(residuals) <= MAX_UNTRUNCATED_ROWS else HEAD_ROW_COUNT)
    x = models.design.build_block(rows)[:, sums["kept"]]
    z, weights = x @ models.augmented_sweep.slope_weights[:, -1], frame.weights_or_ones[rows]
    r = residuals[rows] + sums["coefficients"][-1]["estimate"] * z
    columns = {
        "row": frame.rows[rows].astype(str),
        "weight": weights,
        "x": x[:, -1],
        "y": frame.response_minus_offset[rows],
        "z": z,
        "r": r,
        "product": weights * z * r,
        "square": weights * z**2,
    }
    return to_template_rows(pd.DataFrame(columns))


def _solve_small_model(models: ModelComparison, kept: list[int]) -> NormalEquations | None:
    """Return the normal equations, if they are small and accurate enough to display."""
    if models.design.column_count > MAX_DISPLAYED_MATRIX_SIZE:
        return None
    frame, x = models.augmented, models.design.build_block()
    if len(kept) < x.shape[1]:
        x = x[:, kept]
    return solve_normal_equations(x, frame.response_minus_offset, frame.weights_or_ones)


def derive_template_values(context: StepContext) -> TemplateContext:
    sums, read_rows = (
        files.BY_HAND_JSON.read(context),
        cache(lambda: context.read_table(files.BY_HAND_ROWS_CSV)),
    )
    sweeps = zip(
        sums.get("sweeps", []),
        sums["coefficients"],
        load_estimable_coefficients(context),
        strict=False,
    )

    def get_by_hand_rows(indices: list[int]) -> list[TemplateRow]:
        return to_template_rows(read_rows().iloc[indices])

    return {
        "by_hand_template": (template := _choose_template(sums, files.FIT_JSON.read(context))),
        "is_line": template == "by_hand",
        "sweep_rows": [
            {"term": coefficient["term"], **sweep, **result}
            for sweep, result, coefficient in sweeps
        ],
        "get_by_hand_rows": get_by_hand_rows,
    }


def _choose_template(sums: Mapping[str, object], fit: FitResult) -> str:
    """Return the template of the simplest calculation that gives this model's numbers."""
    if "groups" in sums:
        return "by_hand_groups"
    settings = fit["settings"]
    if not (fit["predictors"] or fit["offsets"] or settings["weights"] or settings["compact"]):
        return "by_hand_mean"
    return "by_hand" if fit["simple"] else "by_hand_multiple"
