"""The inputs of the topics that an assignment asks about.

A topic's function raises DataError for a sample on which its questions have no single answer. That
sample is redrawn, so a class's variants depend on a topic only if the class asks about it.
"""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from olslab.assignments.questions.tolerances import find_near_maximum_indices
from olslab.assignments.topics.records import FittedSample, TopicInputs, solve_manually
from olslab.assignments.topics.resampling import (
    compute_bootstrap_inputs,
    compute_cross_validation_inputs,
)
from olslab.assignments.topics.residual_patterns import (
    classify_residual_pattern,
    compute_midrange,
    find_highest_point,
)
from olslab.errors import DataError
from olslab.inference.coefficients import estimate_coefficients
from olslab.manual.least_squares import SweepResult, sweep_columns
from olslab.stats.assumptions import variance_inflation
from olslab.stats.influence import (
    INFLUENCE_MEASURES,
    compute_coefficient_sensitivities,
    compute_influence_measures,
)

MAX_LEVERAGE = 1 - 1e-6
MAX_DELETED_SSE_SHARE = 1 - 1e-6


def compute_topic_inputs(sample: FittedSample, target_kinds: Collection[str]) -> TopicInputs:
    """Merge the inputs of those `target_kinds` that are topics."""
    inputs = TopicInputs({}, {})
    for kind, compute_inputs in _INPUT_FUNCTIONS_BY_KIND.items():
        if kind in target_kinds:
            manual, library = compute_inputs(sample)
            inputs.manual.update(manual)
            inputs.library.update(library)
    return inputs


def _solve_all_rows(sample: FittedSample) -> SweepResult:
    return solve_manually(sample.model, np.arange(sample.model.design.row_count))


def _compute_inverse_entry(fit: SweepResult, index: int) -> float:
    """Return a diagonal entry of (X'WX)⁻¹."""
    return float(np.sum(fit.slope_weights[index] ** 2 / fit.squared_norms))


def _compute_printout_inputs(sample: FittedSample) -> TopicInputs:
    model, index, fit = sample.model, sample.term_index, _solve_all_rows(sample)
    weights, y = model.frame.weights_or_ones, model.frame.response
    sse, deviations = weights @ fit.errors**2, y - np.average(y, weights=weights)
    sigma = (sse / model.df_residual) ** 0.5
    manual = {
        "output_slope": fit.estimates[index],
        "output_std_error": sigma * _compute_inverse_entry(fit, index) ** 0.5,
        "output_sigma": sigma,
        "output_r_squared": 1 - sse / (weights @ deviations**2),
    }
    library = {
        "output_slope": model.coef[index],
        "output_std_error": estimate_coefficients(model).std_errors[index],
        "output_sigma": model.sigma,
        "output_r_squared": model.fit_statistics["r_squared"],
    }
    return TopicInputs(manual, library)


def _compute_residual_plot_inputs(sample: FittedSample) -> TopicInputs:
    pattern = classify_residual_pattern(sample.model.fitted, sample.model.weighted_residuals)
    return TopicInputs({"residual_pattern_code": pattern.value}, {})


def _compute_extreme_residual_inputs(sample: FittedSample, sign: int) -> TopicInputs:
    """Locate the highest residual if `sign` is 1, and the lowest if it is -1."""
    fitted, residuals = sample.model.fitted, sample.model.weighted_residuals
    index, middle = find_highest_point(fitted, sign * residuals), compute_midrange(fitted)
    manual = {
        "extreme_residual": residuals[index],
        "extreme_fitted": fitted[index],
        "middle_fitted": middle,
        "extreme_residual_is_right": float(fitted[index] > middle),
    }
    return TopicInputs(manual, {})


def _compute_matrix_inputs(sample: FittedSample) -> TopicInputs:
    model, index = sample.model, sample.term_index
    x, y = model.design.build_block()[:, index], model.frame.response
    centred_x = x - x.mean()
    manual = {
        "xtx_entry": float(x @ x),
        "xty_entry": float(x @ y),
        "centred_xtx_entry": float(centred_x @ centred_x),
        "centred_xty_entry": float(centred_x @ y),
        "inverse_entry": _compute_inverse_entry(_solve_all_rows(sample), index),
    }
    variances = estimate_coefficients(model).unscaled_variances
    return TopicInputs(manual, {"inverse_entry": variances[index]})


def _compute_influence_inputs(sample: FittedSample) -> TopicInputs:
    model, fit = sample.model, _solve_all_rows(sample)
    if fit.leverage.max() > MAX_LEVERAGE:
        raise DataError("A row has leverage 1, so its influence is undefined.")
    squared_errors = model.frame.weights_or_ones * fit.errors**2
    df, complement = model.df_residual, 1 - fit.leverage
    deleted_shares = squared_errors / complement / squared_errors.sum()  # SSE's drop without a row
    if deleted_shares.max() > MAX_DELETED_SSE_SHARE:
        raise DataError("Without one row, the fit is perfect.")
    squared_rstandard = df * deleted_shares
    largest_share = deleted_shares.max()
    manual = {
        "max_leverage": fit.leverage.max(),
        "max_rstandard": (df * largest_share) ** 0.5,
        "max_rstudent": ((df - 1) * largest_share / (1 - largest_share)) ** 0.5,
        "max_residual": np.abs(fit.errors).max(),
        "max_cook": np.max(squared_rstandard * fit.leverage / complement) / model.rank,
        "press": np.sum((fit.errors / complement) ** 2),
    }
    maxima = np.abs(compute_influence_measures(model)).max(axis=1)
    measures = dict(zip(INFLUENCE_MEASURES, maxima.tolist(), strict=True))
    deleted_residuals = model.compute_residuals() / (1 - model.leverage)
    library = {
        "max_leverage": measures["hat"],
        "max_rstudent": measures["rstudent"],
        "max_cook": measures["cooks_distance"],
        "press": float(deleted_residuals @ deleted_residuals),
    }
    return TopicInputs(manual, library)


def _compute_deletion_inputs(sample: FittedSample) -> TopicInputs:
    model, index = sample.model, sample.term_index
    distances = compute_influence_measures(model)[INFLUENCE_MEASURES.index("cooks_distance")]
    row_index, *tie_indices = find_near_maximum_indices(distances)
    if tie_indices or model.leverage.max() > MAX_LEVERAGE:
        raise DataError("No single row has the largest Cook's distance.")

    def compute_slope_without(deleted_index: int | np.intp) -> float:
        rows = np.delete(np.arange(model.design.row_count), deleted_index)
        return float(solve_manually(model, rows).estimates[index])

    residuals = model.weighted_residuals
    manual = {
        "slope_without_row": compute_slope_without(row_index),
        "slope_without_max_leverage": compute_slope_without(model.leverage.argmax()),
        "slope_without_max_residual": compute_slope_without(np.abs(residuals).argmax()),
        "shift_sign": 1,
    }
    sensitivity = compute_coefficient_sensitivities(model)[row_index, index]
    dfbeta = sensitivity * residuals[row_index] / (1 - model.leverage[row_index])
    return TopicInputs(manual, {"slope_without_row": model.coef[index] - dfbeta})


def _compute_collinearity_inputs(sample: FittedSample) -> TopicInputs:
    model, index = sample.model, sample.term_index
    design, weights = model.design.build_block(), model.frame.weights_or_ones
    x = design[:, index]
    errors = sweep_columns(np.delete(design, index, 1), x, weights, model.tol).errors
    deviations = x - x.mean()
    manual = {
        "auxiliary_r_squared": 1 - (errors @ errors) / (deviations @ deviations),
        "response_r_squared": model.fit_statistics["r_squared"],
        "vif_inverted": 1,
        "vif_rooted": 1,
    }
    vif = variance_inflation(model)["terms"][model.design.assign[index] - 1]["gvif"]
    return TopicInputs(manual, {"auxiliary_r_squared": 1 - 1 / vif, "vif": vif})


# The residual plot rejects the most samples, so it precedes the slower calculations.
_INPUT_FUNCTIONS_BY_KIND: dict[str, Callable[[FittedSample], TopicInputs]] = {
    "residual_plot": _compute_residual_plot_inputs,
    "highest_residual": partial(_compute_extreme_residual_inputs, sign=1),
    "lowest_residual": partial(_compute_extreme_residual_inputs, sign=-1),
    "printout": _compute_printout_inputs,
    "matrix": _compute_matrix_inputs,
    "influence": _compute_influence_inputs,
    "deletion": _compute_deletion_inputs,
    "collinearity": _compute_collinearity_inputs,
    "bootstrap": compute_bootstrap_inputs,
    "cross_validation": compute_cross_validation_inputs,
}
