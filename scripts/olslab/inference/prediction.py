"""Predictions with their intervals, and the cases to predict for."""

from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from olslab.errors import ConfigError, DataError, OlslabError, format_suggestion
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.evaluator import FormulaEvaluator
from olslab.formula.model_frame import ModelFrame, build_prediction_frame
from olslab.formula.row_selection import evaluate_weights
from olslab.inference.coefficients import estimate_coefficients, is_classical_vcov
from olslab.inference.covariance import VcovArgument
from olslab.inference.estimates import Estimates, compute_critical_value
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.links import Link
from olslab.models.predictors import Predictors
from olslab.models.spec import RowArgument
from olslab.parallel import map_blocks
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Node
from olslab.r.values import coerce_to_dates, convert_series_to_vector, format_level_label

# A new observation adds its own variance, σ² / weight, to the uncertainty about the mean.
RESIDUAL_VARIANCE_BY_INTERVAL = {"confidence": 0, "prediction": 1}

type PredictionScale = Literal["link", "response"]


def compute_predictions(
    model: FittedModel,
    cases: pd.DataFrame | None,
    intervals: Collection[str] = (),
    level: float = 0.95,
    vcov: VcovArgument = "classical",
    std_error: bool = False,
    *,
    weights: RowArgument | float | Node | None = None,
    data: pd.DataFrame | None = None,
    scale: PredictionScale = "response",
) -> dict[str, np.ndarray]:
    """Return `fit` for `cases` or the fitted rows; with `intervals`, also limits and `distance`.

    A case that needs a coefficient that was not estimated gets NaN. `weights` are those of the
    predicted rows, and default to the model's. `data` is the table that the model was fitted to:
    pass it so that `weights` can name its columns when `cases` is None. A GLM's limits are
    those of the linear predictor, transformed to `scale`.
    """
    is_glm = isinstance(model, GeneralizedLinearModel)
    if is_glm and "prediction" in intervals:
        raise OlslabError(
            f"`interval` 'prediction' applies to a fit from lm() only; this is a glm() of the "
            f"{model.family.name} family. Use 'confidence' for the mean response."
        )
    frame = model.frame if cases is None else build_prediction_frame(model.frame, cases)
    design = model.design if cases is None else DesignMatrix(frame)
    estimates = estimate_coefficients(model, vcov)
    critical_value = compute_critical_value(level, estimates.df)
    offset = frame.offset
    limits = [f"{kind}_{bound}" for kind in intervals for bound in ("lwr", "upr")]
    names = ["fit", *limits]
    if limits:
        names.append("distance")
    if std_error:
        names.append("std_error")
    columns = {name: np.empty(design.row_count) for name in names}
    dispersion = 1 if is_classical_vcov(vcov) else model.dispersion  # in units of scale²
    variances = {kind: np.broadcast_to(0.0, design.row_count) for kind in intervals}
    if "prediction" in intervals:
        with np.errstate(divide="ignore"):  # a weight of 0 gives infinite limits, as in R
            variance = dispersion / resolve_weights(model.frame, cases, weights, data)
        variances["prediction"] = np.broadcast_to(variance, design.row_count)

    use_grouped_design = (
        design.grouped and is_classical_vcov(vcov) and not np.isnan(estimates.values).any()
    )

    def fill_block(rows: slice) -> None:
        block_offset = 0.0 if offset is None else offset[rows]
        if use_grouped_design:
            values = model.compute_linear_predictor(design) + block_offset
            norms = np.sqrt(model.compute_unscaled_variances(design))[:, None]
            fit = Estimates(values, norms, estimates.scale, estimates.df)
        elif len(columns) == 1:
            columns["fit"][rows] = (
                estimates.compute_point_estimates(design.build_block(rows)) + block_offset
            )
            return
        else:
            fit = estimates.combine_linearly(design.build_block(rows), block_offset)
        columns["fit"][rows] = fit.values
        if is_glm and np.isnan(fit.values).any():  # a separated row has a limit, but no error
            point_estimates = estimates.compute_point_estimates(design.build_block(rows))
            columns["fit"][rows] = point_estimates + block_offset
        if intervals:
            columns["distance"][rows] = fit.unscaled_variances
        if std_error:
            columns["std_error"][rows] = np.where(
                np.isnan(fit.values), np.nan, fit.scale * np.sqrt(fit.unscaled_variances)
            )
        for kind in intervals:
            columns[f"{kind}_lwr"][rows], columns[f"{kind}_upr"][rows] = fit.compute_limits(
                critical_value, variances[kind][rows]
            )

    if use_grouped_design:
        fill_block(slice(None))
    else:
        map_blocks(fill_block, design.row_count, design.column_count)
    if is_glm and scale == "response":
        _transform_to_response(columns, model.family.link)
    return columns


@np.errstate(all="ignore")
def _transform_to_response(columns: dict[str, np.ndarray], link: Link) -> None:
    """Apply the inverse link in place, with the delta method for `std_error`."""
    eta = columns["fit"]
    columns["fit"] = link.compute_mean(eta)
    if "std_error" in columns:
        columns["std_error"] *= np.abs(link.compute_derivative(eta))
    if "confidence_lwr" in columns:
        lower, upper = columns["confidence_lwr"], columns["confidence_upr"]
        if link.requires_positive_predictor or link.name == "inverse":
            # The inverse link is monotone only on one side of zero.
            lower = np.where(eta > 0, np.maximum(lower, 0.0), lower)
            upper = np.where((eta < 0) & (upper >= 0), -0.0, upper)
        first, second = link.compute_mean(lower), link.compute_mean(upper)
        columns["confidence_lwr"] = np.minimum(first, second)
        columns["confidence_upr"] = np.maximum(first, second)


def resolve_weights(
    training_frame: ModelFrame,
    cases: pd.DataFrame | None,
    weights: RowArgument | float | Node | None,
    data: pd.DataFrame | None = None,
) -> np.ndarray:
    """Return the weight of each predicted row, or one for all. A missing weight is NaN."""
    if weights is None and training_frame.weights is None:
        return np.ones(1)
    if weights is None and cases is None:
        return training_frame.weights_or_ones
    if cases is not None:
        table = cases
    elif data is not None:
        table = (
            data if training_frame.row_indices is None else data.iloc[training_frame.row_indices]
        )
    else:
        table = pd.DataFrame(index=training_frame.rows)
    if weights is None:
        weights = _get_weights_expression(training_frame, table)
    try:
        values = evaluate_weights(
            weights,
            FormulaEvaluator(table, dict(training_frame.transform_states)),
            allow_scalar=True,
        )
    except OlslabError as error:
        raise type(error)(f"In `weights`: {error}") from None
    if (values < 0).any():
        raise DataError(f"`weights` is negative for row {table.index[int((values < 0).argmax())]}.")
    return values


def _get_weights_expression(fitted: ModelFrame, cases: pd.DataFrame) -> Node:
    """Return the fit's `weights` expression, if `cases` has every column that it reads."""
    advice = "`weights=`: a number, one value per row, a column name or an R expression."
    if fitted.weights_expression is None:
        raise OlslabError(
            "A prediction interval needs the weight of each new row, and this fit's weights "
            f"were values for its own rows. Pass {advice}"
        )
    expression = deparse_expression(fitted.weights_expression)
    if missing_columns := [name for name in fitted.weight_columns if name not in map(str, cases)]:
        raise OlslabError(
            f"A prediction interval needs the weight of each new row, {expression}, "
            f"but `newdata` has no column {missing_columns[0]!r}. Add it, or pass {advice}"
        )
    return fitted.weights_expression


def build_typical_cases(predictors: Predictors) -> pd.DataFrame:
    """Return up to three values of one predictor, with the others at typical values."""
    if not predictors:
        return pd.DataFrame(index=[0])
    varying_predictor = min(predictors.values(), key=lambda predictor: predictor.is_categorical)
    values = (
        list(varying_predictor.levels.values())[:3]
        if varying_predictor.is_categorical
        else varying_predictor.compute_quartiles()
    )
    return pd.DataFrame(
        {name: p.typical_value for name, p in predictors.items()} | {varying_predictor.name: values}
    )


def build_configured_cases(
    predictor_values: Mapping[str, object], predictors: Predictors
) -> pd.DataFrame:
    """Build cases from a config's `predict`, which has a value or a list for each predictor."""
    if unknown_names := [name for name in predictor_values if name not in predictors]:
        name = unknown_names[0]
        raise ConfigError(f"predict.{name}: not a predictor. {format_suggestion(name, predictors)}")
    if missing_names := [name for name in predictors if name not in predictor_values]:
        raise ConfigError(f"predict: add values for {', '.join(missing_names)}.")
    value_lists = {
        name: v if isinstance(v := predictor_values[name], list) else [v] for name in predictors
    }
    case_count = max(map(len, value_lists.values()))
    if any(len(values) not in (1, case_count) for values in value_lists.values()):
        raise ConfigError(f"predict: give each predictor one value, or a list of {case_count}.")
    cases = pd.DataFrame(
        {name: values * (case_count // len(values)) for name, values in value_lists.items()}
    )
    for name, predictor in predictors.items():
        if predictor.units_per_day:
            try:
                cases[name] = coerce_to_dates(
                    convert_series_to_vector(cases[name]), predictor.units_per_day
                ).values
            except OlslabError as error:
                raise ConfigError(f"predict.{name}: {error}.") from None
    return cases


def flag_out_of_range_cases(cases: pd.DataFrame, predictors: Predictors) -> np.ndarray:
    """Flag the cases with a value outside the range of the data, or of their own group."""
    is_outside = np.zeros(len(cases), dtype=bool)
    for name, predictor in predictors.items():
        if predictor.is_categorical:
            continue
        is_outside |= ~cases[name].between(*predictor.range).to_numpy()
        for group_predictor in (other for other in predictors.values() if other.is_categorical):
            labels = cases[group_predictor.name].map(format_level_label)
            for label in set(labels):
                bounds = predictor.compute_group_range(
                    group_predictor, group_predictor.levels.get(label, label)
                )
                is_outside |= ((labels == label) & ~cases[name].between(*bounds)).to_numpy()
    return is_outside
