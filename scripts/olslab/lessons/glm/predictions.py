"""Predictions on the link and response scales, and the observed means to set beside them."""

from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from olslab.errors import ConfigError, OlslabError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_prediction_frame
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.inference.model_structure import ModelStructure
from olslab.inference.prediction import (
    build_configured_cases,
    build_typical_cases,
    flag_out_of_range_cases,
)
from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.comparisons import format_predictor_value, get_typical_values
from olslab.lessons.glm.fit import get_prior_weights, load_glm
from olslab.lessons.saved_results import TemplateRow, load_variable_labels, to_template_rows
from olslab.lessons.step import TemplateContext
from olslab.lessons.steps.intervals import (
    PredictionCases,
    format_day_count,
    select_central_rows,
    to_prediction_cases,
)
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.predictors import Predictors, extract_predictors
from olslab.plotting.effect_data import select_strongest_columns
from olslab.storage.step_context import StepContext

MAX_PANELS = 6
MAX_UNPOOLED_VALUES = 30
MAX_GROUPS, MIN_GROUPS, ROWS_PER_GROUP = 10, 3, 20
MAX_CURVES = 4


class Panel(TypedDict):
    column: str
    levels: list[str] | None  # None for a continuous predictor
    moderator: str | None  # the column that has one curve for each of `curves`
    curves: list[str]
    units_per_day: NotRequired[int | None]  # for a date or a time


class GlmPredictionsResult(TypedDict):
    """With overdispersion, these are the quasi fit's."""

    level: float
    critical: float
    given: bool  # whether the config chose the cases
    cases: PredictionCases
    weights: None  # there is no interval for a new row, and so no weight for one
    predictions: list[TemplateRow]
    first_row: list[float]  # the first case's estimable design columns
    first_offset: float
    held: dict[str, object]  # each predictor's value where it is not varied
    units_per_day: dict[str, int | None]
    panels: list[Panel]


def save_predictions(context: StepContext) -> None:
    model, level = load_glm(context, use_quasi=True), context.settings["levels.bands"]
    predictors, structure = extract_predictors(model, context.sample), ModelStructure(model)
    critical_value = compute_critical_value(level, model.reference_df)
    configured_cases = context.settings["predict"]
    if configured_cases:
        cases = build_configured_cases(configured_cases, predictors)
    else:
        cases = _build_default_cases(predictors, structure)
    try:
        table = _predict_cases(model, cases, critical_value)
    except OlslabError as error:
        raise ConfigError(f"predict: {error}") from None
    table["extrapolates"] = flag_out_of_range_cases(cases, predictors)
    context.write_output(files.PREDICTIONS_CSV, pd.concat([cases, table], axis=1))

    is_rate = glm_files.FIT_JSON.read(context)["exposure"] is not None
    panels, curves, observed = [], [], []
    for index, column in enumerate(select_strongest_columns(model, structure.columns, MAX_PANELS)):
        panel, grid = _build_panel(predictors, structure, column)
        x = predictors[column].to_axis_coordinates(grid[column])
        curve = _predict_cases(model, grid, critical_value, include_offset=not is_rate)
        curves.append(curve.assign(panel=index, curve=grid.index, x=x))
        row_x = predictors[column].to_axis_coordinates(predictors[column].column)
        observed.append(_pool_rows(model, row_x, is_rate).assign(panel=index))
        panels.append(panel)
    if not panels:
        curve = _predict_cases(model, cases[:1], critical_value, include_offset=not is_rate)
        curves.append(curve.assign(panel=0, curve=0, x=0.0))
        observed.append(_pool_rows(model, np.zeros(len(model.fitted)), is_rate).assign(panel=0))
    context.write_output(files.BANDS_CSV, pd.concat(curves, ignore_index=True))
    context.write_output(glm_files.OBSERVED_CSV, pd.concat(observed, ignore_index=True))
    typical_values = get_typical_values(predictors)
    first_frame = build_prediction_frame(model.frame, cases)
    first_row = DesignMatrix(first_frame).build_block()[0]
    result = GlmPredictionsResult(
        level=level,
        critical=critical_value,
        given=bool(configured_cases),
        cases=to_prediction_cases(cases),
        weights=None,
        predictions=to_template_rows(table),
        first_row=first_row[model.estimable_columns].tolist(),
        first_offset=0.0 if first_frame.offset is None else first_frame.offset[0],
        held={
            name: format_predictor_value(predictors[name], typical_values[name])
            for name in structure.columns
        },
        units_per_day={name: predictor.units_per_day for name, predictor in predictors.items()},
        panels=panels,
    )
    glm_files.INTERVALS_JSON.write(context, result)


def _build_default_cases(predictors: Predictors, structure: ModelStructure) -> pd.DataFrame:
    """Vary one predictor, but never a column that only the offset reads.

    If a case would leave its group's range, return central rows of the data.
    """
    varied = build_typical_cases({name: predictors[name] for name in structure.columns})
    varied = varied.loc[:, varied.nunique() > 1]
    cases = pd.DataFrame(get_typical_values(predictors) | to_prediction_cases(varied), varied.index)
    if not flag_out_of_range_cases(cases, predictors).any():
        return cases
    numeric = pd.DataFrame(
        {name: item.column for name, item in predictors.items() if not item.is_categorical}
    )
    z_scores = (numeric - numeric.mean()) / numeric.std()
    return select_central_rows(predictors, z_scores.pow(2).sum(axis=1).to_numpy())


@np.errstate(all="ignore")
def _predict_cases(
    model: GeneralizedLinearModel,
    cases: pd.DataFrame,
    critical_value: float,
    include_offset: bool = True,
) -> pd.DataFrame:
    """Compute limits on the link scale, and transform them to the response scale."""
    frame, link = build_prediction_frame(model.frame, cases), model.family.link
    offset = frame.offset if include_offset and frame.offset is not None else 0.0
    design_rows = DesignMatrix(frame).build_block()
    estimates = estimate_coefficients(model).combine_linearly(design_rows, offset)
    link_lower, link_upper = estimates.compute_limits(critical_value)
    limits = [_compute_valid_means(model, limit) for limit in (link_lower, link_upper)]
    lower, upper = np.minimum(*limits), np.maximum(*limits)
    slopes = np.abs(link.compute_derivative(estimates.values))
    columns = {
        "link_fit": estimates.values,
        "link_std_error": estimates.std_errors,
        "link_lower": link_lower,
        "link_upper": link_upper,
        "fit": link.compute_mean(estimates.values),
        "std_error": slopes * estimates.std_errors,
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame(columns)


def _compute_valid_means(model: GeneralizedLinearModel, linear_predictor: np.ndarray) -> np.ndarray:
    """Invert the link at a confidence limit, which may be outside the link's domain."""
    link, (lower, upper) = model.family.link, model.family.mean_range
    if link.requires_positive_predictor or (link.name == "inverse" and lower == 0):
        linear_predictor = np.maximum(linear_predictor, 0.0)
    means: np.ndarray = link.compute_mean(linear_predictor).clip(lower, upper)
    return means


def _build_panel(
    predictors: Predictors, structure: ModelStructure, column: str
) -> tuple[Panel, pd.DataFrame]:
    """Return a predictor's panel, and its cases, whose index is the number of their curve."""
    predictor, is_categorical = predictors[column], column in structure.categorical_columns
    partners = (
        name for block in structure.blocks if column in block.columns for name in block.columns
    )
    moderator = next((name for name in partners if name != column), None)
    settings: dict[str, dict[str, object]] = {"": {}}
    if moderator:
        partner = predictors[moderator]
        values = partner.levels
        if moderator not in structure.categorical_columns:
            values = {
                str(format_day_count(value, partner.units_per_day))
                if partner.units_per_day
                else f"{value:.4g}": value
                for value in partner.compute_quartiles()
            }
        settings = {label: {moderator: values[label]} for label in list(values)[:MAX_CURVES]}
    grid = [*predictor.levels.values()] if is_categorical else predictor.build_grid(predictor.range)
    cases = pd.concat(
        pd.DataFrame(get_typical_values(predictors) | setting | {column: grid}, [index] * len(grid))
        for index, setting in enumerate(settings.values())
    )
    levels = list(predictor.levels) if is_categorical else None
    return Panel(
        column=column,
        levels=levels,
        moderator=moderator,
        curves=list(settings),
        units_per_day=predictor.units_per_day,
    ), cases


def assign_groups(values: np.ndarray, max_distinct_count: int, trial_count: float) -> np.ndarray:
    """Number groups of similar `values` from 0. Equal values are always in the same group."""
    if len(np.unique(values)) > max_distinct_count:
        group_count = int(np.clip(trial_count // ROWS_PER_GROUP, MIN_GROUPS, MAX_GROUPS))
        cutpoints = np.quantile(values, np.arange(1, group_count) / group_count)
        values = np.searchsorted(cutpoints, values)
    groups: np.ndarray = np.unique(values, return_inverse=True)[1]
    return groups


def _pool_rows(model: GeneralizedLinearModel, x: np.ndarray, is_rate: bool) -> pd.DataFrame:
    """Return the mean `x` and the mean response or rate, in groups of rows with similar `x`."""
    is_used = (get_prior_weights(model) > 0) & np.isfinite(x)
    x, weights, response = x[is_used], get_prior_weights(model)[is_used], model.response[is_used]
    sizes = weights
    if is_rate and model.frame.offset is not None:
        sizes = weights * np.exp(model.frame.offset[is_used])
    groups = assign_groups(x, MAX_UNPOOLED_VALUES, weights.sum())
    group_sizes = np.bincount(groups, sizes)
    return pd.DataFrame(
        {
            "x": np.bincount(groups, sizes * x) / group_sizes,
            "mean": np.bincount(groups, weights * response) / group_sizes,
            "size": group_sizes,
        }
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    result, labels = glm_files.INTERVALS_JSON.read(context), load_variable_labels(context)
    cases, units_per_day = result["cases"], result["units_per_day"]
    rows = [
        {"case": index + 1, **row}
        | {
            f"at {name}": format_day_count(cases[name][index], units_per_day[name])
            for name in cases
        }
        for index, row in enumerate(result["predictions"])
    ]
    headings = {"case": "case"} | {f"at {name}": labels.format_axis_label(name) for name in cases}
    panel_labels = [labels.get_label(panel["column"]) for panel in result["panels"]]
    return {"predictions": rows, "case_headings": headings, "panel_labels": panel_labels}
