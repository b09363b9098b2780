"""Predictions, with confidence and prediction intervals."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from olslab.errors import ConfigError, OlslabError
from olslab.inference.estimates import compute_critical_value
from olslab.inference.prediction import (
    RESIDUAL_VARIANCE_BY_INTERVAL,
    build_configured_cases,
    build_typical_cases,
    compute_predictions,
    flag_out_of_range_cases,
    resolve_weights,
)
from olslab.lessons import files
from olslab.lessons.findings.computed import load_fit, substitute_computed_predictors
from olslab.lessons.saved_results import (
    TemplateRow,
    load_variable_labels,
    to_template_rows,
)
from olslab.lessons.step import TemplateContext
from olslab.models.linear import LinearModel
from olslab.models.predictors import Predictors, extract_predictors
from olslab.models.spec import require_linear_model
from olslab.plotting.effect_data import build_strongest_panels, compute_curves, has_prediction_band
from olslab.r.syntax.nodes import Call, walk_nodes
from olslab.storage.step_context import StepContext

NEIGHBOUR_SHARE = 0.05  # of the rows, among which a typical case is chosen


class CaseWeights(TypedDict):
    source: Literal["expression", "median"]
    values: list[float]  # one per case
    uses_fitted_state: bool  # whether the expression reuses fitted values, as in x / mean(x)


def choose_case_weights(model: LinearModel, cases: pd.DataFrame) -> CaseWeights | None:
    """Evaluate the fit's `weights` on `cases`; unless all are positive and finite, use the
    median.
    """
    frame = model.frame
    if frame.weights is None:
        return None
    if frame.weights_expression is not None:
        with suppress(OlslabError):  # `cases` lacks a column, or a weight is negative
            values = resolve_weights(frame, cases, None)
            if np.all((values > 0) & np.isfinite(values)):
                calls = (
                    node for node in walk_nodes(frame.weights_expression) if isinstance(node, Call)
                )
                return CaseWeights(
                    source="expression",
                    values=values.tolist(),
                    uses_fitted_state=any(map(frame.transform_states.get, calls)),
                )
    # Rounded as the lesson prints it.
    median = float(f"{np.median(frame.weights[model.observation_selector]):.4g}")
    return CaseWeights(source="median", values=[median] * len(cases), uses_fitted_state=False)


type PredictionCases = dict[str, list[Any]]  # by column, each of its own type


def to_prediction_cases(cases: pd.DataFrame) -> PredictionCases:
    return {str(name): values for name, values in cases.to_dict("list").items()}


class IntervalsResult(TypedDict):
    level: float
    critical: float
    given: bool  # whether the config chose the cases
    cases: PredictionCases
    places: np.ndarray | None  # the cases' x coordinates, if there is one predictor
    predictions: list[TemplateRow]
    weights: CaseWeights | None  # None for an unweighted fit
    has_bands: list[bool]  # whether each panel has a prediction band
    units_per_day: dict[str, int | None]  # by predictor; None unless it is a date or a time


def choose_typical_cases(predictors: Predictors, distances: np.ndarray) -> pd.DataFrame:
    """Return cases at the quartiles of one predictor that stay where the data has rows.

    Medians taken one at a time need not occur together. With several continuous predictors, or a
    case outside its group's range, the cases are those of `select_central_rows`.
    """
    if sum(not predictor.is_categorical for predictor in predictors.values()) < 2:
        cases = build_typical_cases(predictors)
        if not flag_out_of_range_cases(cases, predictors).any():
            return cases
    return select_central_rows(predictors, distances)


def select_central_rows(predictors: Predictors, distances: np.ndarray) -> pd.DataFrame:
    """Return the row of least `distances` near each quartile of the first continuous predictor."""
    varied = next(predictor for predictor in predictors.values() if not predictor.is_categorical)
    values, indices = varied.column.to_numpy(dtype=float), []
    for quartile in varied.compute_quartiles():
        gaps = np.abs(values - quartile)
        neighbours = np.flatnonzero(gaps <= np.quantile(gaps, NEIGHBOUR_SHARE))
        indices.append(int(neighbours[distances[neighbours].argmin()]))
    rows = list(dict.fromkeys(indices))
    return pd.DataFrame(
        {
            name: predictor.column.iloc[rows].tolist()
            if predictor.is_categorical
            else predictor.column.iloc[rows].to_numpy(dtype=float)
            for name, predictor in predictors.items()
        }
    )


def save_intervals(context: StepContext) -> None:
    fit = load_fit(context)
    model = require_linear_model(fit.model, "A linear lesson")
    level = context.settings["levels.bands"]
    configured_cases = context.settings["predict"]
    predictors = extract_predictors(model, context.sample)
    row_predictions = compute_predictions(model, None, RESIDUAL_VARIANCE_BY_INTERVAL, level)
    cases = (
        build_configured_cases(configured_cases, predictors)
        if configured_cases
        else choose_typical_cases(predictors, row_predictions["distance"])
    )
    weights = choose_case_weights(model, cases)
    weight_values = None if weights is None else weights["values"]
    try:
        table = pd.DataFrame(
            compute_predictions(
                model, cases, RESIDUAL_VARIANCE_BY_INTERVAL, level, weights=weight_values
            )
        )
    except OlslabError as error:
        raise ConfigError(f"predict: {error}") from None
    # Values that are each within range can still form a combination far from any row.
    is_distant = table["distance"] > row_predictions["distance"][
        model.observation_selector
    ].max() * (1 + 1e-9)
    table["extrapolates"] = is_distant | flag_out_of_range_cases(cases, predictors)
    if weight_values is not None:
        table["case_weight"] = weight_values

    substituted = substitute_computed_predictors(fit)
    panel_model = require_linear_model(substituted.model, "A linear lesson")
    panel_predictors = extract_predictors(panel_model, substituted.data)
    panels = build_strongest_panels(panel_model, panel_predictors)
    has_one_predictor = len(predictors) == 1
    x_predictor = panels[0].x_predictor
    case_x_values = (
        cases[x_predictor.name].dropna().tolist()
        if has_one_predictor and not x_predictor.is_categorical
        else []
    )
    uses_median = weights is not None and weights["source"] == "median"
    has_bands = [not uses_median and has_prediction_band(panel_model, panel) for panel in panels]
    context.write_output(
        files.BANDS_CSV, compute_curves(panel_model, panels, has_bands, level, case_x_values)
    )
    context.write_output(files.PREDICTIONS_CSV, pd.concat([cases, table], axis=1))
    context.write_row_table(files.INTERVALS_CSV, model.frame.rows, row_predictions)
    result = IntervalsResult(
        level=level,
        critical=compute_critical_value(level, model.df_residual),
        given=bool(configured_cases),
        cases=to_prediction_cases(cases),
        places=x_predictor.to_axis_coordinates(cases[x_predictor.name])
        if has_one_predictor
        else None,
        predictions=to_template_rows(table),
        weights=weights,
        has_bands=has_bands,
        units_per_day={name: predictor.units_per_day for name, predictor in predictors.items()},
    )
    files.INTERVALS_JSON.write(context, result)


def format_day_count(value: float, units_per_day: float | None) -> float | str:
    """Format the number that stands for a date. Without `units_per_day`, return `value`."""
    if not units_per_day:
        return value
    timestamp = datetime(1970, 1, 1) + timedelta(days=value / units_per_day)
    return f"{timestamp:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")


def derive_template_values(context: StepContext) -> TemplateContext:
    result = files.INTERVALS_JSON.read(context)
    units_per_day = result["units_per_day"]
    cases, labels = result["cases"], load_variable_labels(context)
    rows = [
        {
            "case": index + 1,
            **row,
            **{
                f"at {name}": format_day_count(cases[name][index], units_per_day.get(name))
                for name in cases
            },
        }
        for index, row in enumerate(result["predictions"])
    ]
    headings = {"case": "case"} | {f"at {name}": labels.format_axis_label(name) for name in cases}
    return {"predictions": rows, "case_headings": headings}
