"""Model selection for a GLM: each candidate's deviance on its own rows, and on held-out rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import ConfigError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_prediction_frame
from olslab.inference.resampling.cross_validation import compute_losses, predict_held_out_rows
from olslab.inference.resampling.refits import RefitStatus
from olslab.lessons.saved_results import TemplateRow
from olslab.lessons.topics.base import SEED, GlmTopicInputs, TopicWorking
from olslab.lessons.topics.selection import (
    FOLD_COUNT,
    assign_folds,
    fit_candidates,
    has_splines,
    sum_by_fold,
)
from olslab.manual.crosscheck import CrosscheckPair
from olslab.manual.newton import GlmProblem, solve_by_newton


def compute_working(inputs: GlmTopicInputs) -> TopicWorking:
    problem, fits = inputs.problem, fit_candidates(inputs)
    row_count = len(problem.response)
    folds = assign_folds(row_count)
    candidates: list[TemplateRow] = []
    pairs: list[CrosscheckPair] = []
    held_out_rows = {}
    for number, fit in enumerate(fits, start=1):
        expected_deviance = _cross_validate(fit)
        rows = problem.evaluate_rows(_predict_folds(fit, problem, folds))
        held_out_rows[fit.spec.formula], deviance = rows, float(rows.deviance.mean())
        candidates.append(
            {
                "number": number,
                "formula": fit.spec.formula,
                "rank": fit.model.rank,
                "training": fit.model.deviance / row_count,
                "total": float(rows.deviance.sum()),
                "held_out": deviance,
                "std_error": float(rows.deviance.std(ddof=1)) / row_count**0.5,
            }
        )
        quantity = f"mean deviance of model {number}"
        pairs.append(inputs.build_pair(quantity, deviance, expected_deviance))

    best = min(candidates, key=lambda candidate: candidate["held_out"])
    limit, model_rows = best["held_out"] + best["std_error"], held_out_rows[inputs.spec.formula]
    columns = {"y": problem.response, "predicted": model_rows.mean, "deviance": model_rows.deviance}
    values = {
        "seed": SEED,
        "folds": sum_by_fold(model_rows.deviance, folds),
        "rows": inputs.tabulate_head({"fold": folds, **columns}),
        "candidates": candidates,
        "has_splines": has_splines(fits),
        "own": next(row for row in candidates if row["formula"] == inputs.spec.formula),
        "best": best,
        "closest_fit": min(candidates, key=lambda candidate: candidate["training"]),
        "limit": limit,
        "simplest": next(row for row in candidates if row["held_out"] <= limit),
    }
    return TopicWorking(values, pairs, pd.DataFrame(candidates)[["number", "training", "held_out"]])


def _cross_validate(fit: Fit) -> float:
    """Return the library's mean deviance. Raise a ConfigError unless every fold has a full fit."""
    predictions = predict_held_out_rows(fit.model, fit.data, FOLD_COUNT, SEED)
    deviances = compute_losses(fit.model, predictions.rows)["deviance"]
    if set(predictions.statuses) != {RefitStatus.COMPLETE} or not np.isfinite(deviances).all():
        raise ConfigError(
            f"focus: selection cannot predict every fold from the others with {fit.spec.formula}: "
            "without a fold, a coefficient has no finite estimate, or a prediction is out of "
            "range. Merge rare levels, or use a model with fewer coefficients."
        )
    return float(deviances.mean())


def _predict_folds(fit: Fit, problem: GlmProblem, folds: np.ndarray) -> np.ndarray:
    """Return each row's linear predictor, from Newton's method on the other folds."""
    predictions, columns = np.empty(len(folds)), fit.model.estimable_columns
    for fold in np.unique(folds):
        is_training = folds != fold
        training = replace(fit.spec, weights=None).build_frame(fit.data.loc[is_training])
        fold_problem = replace(
            problem,
            design=DesignMatrix(training).build_block()[:, columns],
            response=problem.response[is_training],
            weights=problem.weights[is_training],
            offset=np.zeros(is_training.sum()) if training.offset is None else training.offset,
        )
        estimates = solve_by_newton(fold_problem).result["estimates"]
        held_out = build_prediction_frame(training, fit.data.loc[~is_training])
        design_rows = DesignMatrix(held_out).build_block()[:, columns]
        offset = 0.0 if held_out.offset is None else held_out.offset
        predictions[~is_training] = design_rows @ estimates + offset
    return predictions
