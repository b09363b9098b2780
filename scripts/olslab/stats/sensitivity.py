"""Sensitivity analysis: the coefficients without influential rows, or with robust errors."""

from dataclasses import replace
from typing import TypedDict

import numpy as np

from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import Estimates
from olslab.models.base import FittedModel

MIN_RELATIVE_CHANGE = 0.1  # a change in an estimate, relative to the estimate


class RefitCoefficient(TypedDict):
    term: str
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    direction: str
    was: str
    changed: bool
    original: float
    shift: float  # in the original standard errors
    resized: bool


class RefitResult(TypedDict, total=False):
    coefficients: list[RefitCoefficient]
    unavailable: str


def refit_without_rows(model: FittedModel, drop_mask: np.ndarray, alpha: float) -> RefitResult:
    """Refit with weight 0 for `drop_mask`, which preserves each coefficient's meaning."""
    frame = model.frame
    weights = frame.weights_or_ones.copy()
    weights[model.observation_selector] *= ~drop_mask
    if np.count_nonzero(weights) <= model.rank:
        return RefitResult(unavailable="too few rows would be left")
    refit = model.refit(replace(frame, weights=weights))
    if refit.rank < model.rank:
        return RefitResult(unavailable="without them some coefficient cannot be estimated at all")
    if refit.is_perfect_fit:
        return RefitResult(unavailable="the remaining rows fit perfectly")
    return _compare_estimates(model, estimate_coefficients(refit), alpha)


def refit_with_robust_errors(model: FittedModel, alpha: float) -> RefitResult:
    """Test the same estimates with HC3 standard errors."""
    if model.leverage.max() == 1:
        return RefitResult(unavailable="a row has leverage 1, which leaves them undefined")
    return _compare_estimates(model, estimate_coefficients(model, "HC3"), alpha)


def _compare_estimates(model: FittedModel, alternative: Estimates, alpha: float) -> RefitResult:
    original = estimate_coefficients(model)
    original_signs, alternative_signs = (
        original.classify_signs(alpha),
        alternative.classify_signs(alpha),
    )
    changes = np.abs(alternative.values - original.values)
    # Both are needed: with many rows, a standard error is too small to matter.
    is_large_change = changes > np.maximum(
        original.std_errors, MIN_RELATIVE_CHANGE * np.abs(original.values)
    )
    rows = [
        RefitCoefficient(
            term=model.design.column_names[j],
            estimate=alternative.values[j],
            std_error=alternative.std_errors[j],
            statistic=alternative.t_tests["statistic"][j],
            p_value=alternative.t_tests["p_value"][j],
            direction=alternative_signs[j],
            was=original_signs[j],
            changed=original_signs[j] != alternative_signs[j],
            original=original.values[j],
            shift=changes[j] / original.std_errors[j],
            resized=alternative_signs[j] == original_signs[j] != "unclear"
            and bool(is_large_change[j]),
        )
        for j in model.estimable_columns
    ]
    return RefitResult(coefficients=rows)
