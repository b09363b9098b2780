"""K-fold cross-validation: predict each fold from a refit to the others."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_prediction_frame
from olslab.inference.resampling.refits import RefitStatus, Refitter
from olslab.models.base import FittedModel
from olslab.progress import iter_with_delayed_progress
from olslab.r.random import iter_permutations


class HeldOutPredictions(NamedTuple):
    rows: pd.DataFrame  # `fold`, `observed`, `predicted` and `weight` of each row of the fit
    statuses: list[RefitStatus]
    last_error: str


def predict_held_out_rows(
    model: FittedModel, data: pd.DataFrame, fold_count: int, seed: int
) -> HeldOutPredictions:
    """Assign folds as R's `sample(rep(1:k, length.out = n))` does, and predict each.

    A prediction is NaN if the other folds cannot estimate it.
    """
    row_count, refitter = model.design.row_count, Refitter(model, data)
    folds = next(iter_permutations(row_count, seed)) % fold_count + 1
    predictions, statuses = np.full(row_count, np.nan), []
    for fold in iter_with_delayed_progress(range(1, fold_count + 1), "Cross-validating"):
        rows, counts = np.flatnonzero(folds == fold), np.ones(len(data), dtype=int)
        counts[refitter.data_indices[rows]] = 0
        refit, status = refitter.fit_resample(counts)
        if refit is not None:
            try:
                predictions[rows] = _predict_rows(refitter, refit, rows)
            except OlslabError as error:
                refitter.last_error, status = str(error), RefitStatus.FAILED
        statuses.append(status)
    weights = np.ones(row_count) if model.prior_weights is None else model.prior_weights
    columns = {
        "fold": folds,
        "observed": model.response,
        "predicted": predictions,
        "weight": weights,
    }
    return HeldOutPredictions(
        pd.DataFrame(columns, model.frame.rows), statuses, refitter.last_error
    )


def compute_losses(model: FittedModel, rows: pd.DataFrame) -> pd.DataFrame:
    """Return each row's terms of the mean losses, if it has a prediction and a weight."""
    rows = rows[rows["predicted"].notna() & (rows["weight"] > 0)]
    observed, predicted, weights = rows[["observed", "predicted", "weight"]].to_numpy().T
    errors = observed - predicted
    with np.errstate(all="ignore"):  # a link such as the identity can predict an invalid mean
        losses = {
            "squared_error": errors**2,
            "absolute_error": np.abs(errors),
            "deviance": weights * model.family.compute_unit_deviance(observed, predicted),
        }
        if model.family.is_binomial:
            log_likelihoods = observed * np.log(predicted) + (1 - observed) * np.log1p(-predicted)
            losses["log_loss"] = -weights * log_likelihoods
    return pd.DataFrame({"fold": rows["fold"].to_numpy(), "weight": weights, **losses})


def summarize_losses(losses: pd.DataFrame) -> dict[str, float]:
    """Average the result of `compute_losses`. The log loss is per trial, and the rest per row."""
    means = losses.mean(skipna=False)
    summary = {
        "nobs": len(losses),
        "rmse": float(np.sqrt(means["squared_error"])),
        "mae": float(means["absolute_error"]),
        "mean_deviance": float(means["deviance"]),
    }
    if "log_loss" in losses:
        summary["log_loss"] = float(means["log_loss"] / means["weight"])
    return summary


def _predict_rows(refitter: Refitter, refit: FittedModel, rows: np.ndarray) -> np.ndarray:
    model = refitter.model
    if refitter.basis_indices:
        frame = build_prediction_frame(refit.frame, refitter.data.take(refitter.data_indices[rows]))
        design_rows, offset = DesignMatrix(frame).build_block(), frame.offset
    else:
        design_rows, offset = model.design.build_block(rows), model.frame.offset
        offset = None if offset is None else offset[rows]
    _, values = refit.evaluate_design_rows(design_rows)
    return model.family.link.compute_mean(values if offset is None else values + offset)
