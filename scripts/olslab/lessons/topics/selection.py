"""Model selection: each candidate's error on its own rows, and under cross-validation."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import ConfigError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_prediction_frame
from olslab.inference.resampling.cross_validation import predict_held_out_rows
from olslab.lessons.saved_results import TemplateRow
from olslab.lessons.topics.base import (
    SEED,
    ModelInputs,
    TopicInputs,
    TopicWorking,
    fit_by_hand,
    sum_squares,
)
from olslab.manual.crosscheck import CrosscheckPair
from olslab.models.base import FittedModel
from olslab.r.random import sample

FOLD_COUNT = 5


def compute_working(inputs: TopicInputs) -> TopicWorking:
    y, weights = inputs.select_observations(inputs.model.response), inputs.weights
    row_count, total_weight = len(y), float(weights.sum())
    folds, fits = assign_folds(row_count), fit_candidates(inputs)
    candidates: list[TemplateRow] = []
    pairs: list[CrosscheckPair] = []
    held_out_errors = {}
    for number, fit in enumerate(fits, start=1):
        expected_rmse = _cross_validate(fit, y, weights)
        held_out_errors[fit.spec.formula] = errors = y - _predict_folds(fit, folds, weights)
        squares = weights / weights.mean() * errors**2
        mse = float(squares.mean())
        candidates.append(
            {
                "number": number,
                "formula": fit.spec.formula,
                "rank": fit.model.rank,
                "training_rmse": (fit.model.deviance / total_weight) ** 0.5,
                "sse": sum_squares(errors, weights),
                "mse": mse,
                "rmse": mse**0.5,
                "mse_std_error": float(squares.std(ddof=1)) / row_count**0.5,
            }
        )
        pairs.append(inputs.build_pair(f"RMSE of model {number}", mse**0.5, expected_rmse))

    best = min(candidates, key=lambda candidate: candidate["rmse"])
    limit = best["mse"] + best["mse_std_error"]
    errors = held_out_errors[inputs.spec.formula]
    squares = weights * errors**2
    values = {
        "seed": SEED,
        "total_weight": total_weight,
        "folds": sum_by_fold(squares, folds),
        "rows": inputs.tabulate_head(
            {"fold": folds, "y": y, "predicted": y - errors, "square": squares}
        ),
        "candidates": candidates,
        "has_splines": has_splines(fits),
        "own": next(row for row in candidates if row["formula"] == inputs.spec.formula),
        "best": best,
        "closest_fit": min(candidates, key=lambda candidate: candidate["training_rmse"]),
        "rmse_limit": limit**0.5,
        "simplest": next(row for row in candidates if row["mse"] <= limit),
    }
    points = pd.DataFrame(candidates).rename(
        columns={"training_rmse": "training", "rmse": "held_out"}
    )
    return TopicWorking(values, pairs, points[["number", "training", "held_out"]])


def assign_folds(row_count: int) -> np.ndarray:
    if row_count < FOLD_COUNT:
        raise ConfigError(f"focus: selection needs at least {FOLD_COUNT} rows; got {row_count}.")
    folds: np.ndarray = (sample(row_count, row_count, seed=SEED) - 1) % FOLD_COUNT + 1
    return folds


def sum_by_fold(losses: np.ndarray, folds: np.ndarray) -> list[TemplateRow]:
    return [
        {"fold": fold, "rows": int(np.sum(folds == fold)), "total": losses[folds == fold].sum()}
        for fold in range(1, FOLD_COUNT + 1)
    ]


def has_splines(fits: list[Fit]) -> bool:
    return any(re.search(r"\b[nb]s\(", fit.spec.formula) for fit in fits)


def fit_candidates[Model: FittedModel](inputs: ModelInputs[Model]) -> list[Fit]:
    """Fit each candidate, smallest first. Raise a ConfigError if one has other responses."""
    fits = sorted(map(inputs.fit_used_rows, _list_formulas(inputs)), key=lambda fit: fit.model.rank)
    response = inputs.select_observations(inputs.model.response)
    if unlike := [fit for fit in fits if not np.array_equal(fit.model.response, response)]:
        raise ConfigError(
            f"focus: selection compares models on the same rows, but {unlike[0].spec.formula} has "
            "another response or missing values. Use `subset` to keep the rows that all have."
        )
    return fits


def _list_formulas[Model: FittedModel](inputs: ModelInputs[Model]) -> list[str]:
    """Return the mean, the model, and its alternatives or else its terms added one at a time."""
    terms = inputs.model.frame.terms
    response, labels = terms.labels[0], list(map(terms.format_term_label, terms.terms))
    offsets = [terms.labels[index] for index in terms.offsets]
    mean_formula, *nested_formulas = (
        f"{response} ~ {' + '.join([*(labels[:count] or ['1']), *offsets])}"
        for count in range(len(labels))
    )
    formulas = [
        inputs.spec.formula,
        mean_formula,
        *(inputs.alternative_formulas or nested_formulas),
    ]
    unique: dict[str, str] = {}
    for formula in formulas:
        unique.setdefault(formula.replace(" ", ""), formula)
    return list(unique.values())


def _cross_validate(fit: Fit, y: np.ndarray, weights: np.ndarray) -> float:
    """Return the library's RMSE. Raise a ConfigError unless it predicts every row of `y`."""
    formula = fit.spec.formula
    predicted = predict_held_out_rows(fit.model, fit.data, FOLD_COUNT, SEED).rows["predicted"]
    if predicted.isna().any():
        raise ConfigError(
            f"focus: selection cannot predict row {predicted.isna().idxmax()} from the other folds "
            f"with {formula}. Merge rare levels, or use a model with fewer coefficients."
        )
    errors = y - predicted.to_numpy(dtype=float)
    return float((sum_squares(errors, weights) / weights.sum()) ** 0.5)


def _predict_folds(fit: Fit, folds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    predictions = np.empty(len(folds))
    for fold in np.unique(folds):
        is_held_out = folds == fold
        training = replace(fit.spec, weights=None).build_frame(fit.data.loc[~is_held_out])
        x = DesignMatrix(training).build_block()
        result = fit_by_hand(x, training.response_minus_offset, weights[~is_held_out])
        held_out = build_prediction_frame(training, fit.data.loc[is_held_out])
        design_rows = DesignMatrix(held_out).build_block()[:, result.estimable_columns]
        offset = 0.0 if held_out.offset is None else held_out.offset
        predictions[is_held_out] = design_rows @ result.estimates + offset
    return predictions
