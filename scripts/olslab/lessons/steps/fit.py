"""Fit the model, and save its solution, tables and printouts."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import ConfigError, DataError
from olslab.formula.column_usage import ColumnUsage, describe_column_usage
from olslab.inference.anova import compare_nested_models, is_nested
from olslab.inference.model_structure import CoefficientInterpretation, classify_coefficients
from olslab.lessons import files
from olslab.lessons.saved_results import (
    TemplateRow,
    load_estimable_coefficients,
    save_solution,
    to_template_rows,
)
from olslab.lessons.step import TemplateContext
from olslab.manual.model_comparison import ModelComparison
from olslab.models.base import FittedModel
from olslab.models.r_components import compute_signed_r_factor, tabulate_model_frame
from olslab.models.spec import ModelSpec
from olslab.storage.step_context import StepContext

PRINTOUT_FILES = (files.MODEL_TXT, files.SUMMARY_TXT, files.ANOVA_TXT)
MAX_PRINTOUT_LINES = 150
MAX_DISPLAYED_QR_RANK = 6


class CompactModelSummary(TypedDict):
    formula: str
    rank: int
    sse: float
    perfect: bool
    p_value: float


class ModelDescription(ColumnUsage):
    """What fit.json holds for every kind of model."""

    settings: TemplateRow
    formula: str
    response: str
    predictors: list[str]
    factors: list[str]
    crossed: bool  # whether each variable of an interaction is also a term by itself
    offsets: list[str]
    intercept: bool
    rows: dict[str, int]
    perfect: bool
    glance: dict[str, float]
    rank: int
    df_residual: int
    meanings: list[CoefficientInterpretation]


class FitResult(ModelDescription):
    simple: bool  # one straight line against the mean
    qr: np.ndarray
    effects: np.ndarray
    compact: CompactModelSummary


def save_fit(context: StepContext) -> None:
    """Solve the model. Every later step loads this solution."""
    data, spec = context.sample, ModelSpec.from_settings(context.settings)
    models = ModelComparison.from_settings(context.settings, data)
    model, compact = (spec.fit_frame(frame) for frame in (models.augmented, models.compact))
    _validate_models(model, compact, context.settings["compact"])
    save_solution(context, files.SOLUTION_NPY, model)
    save_solution(context, files.COMPACT_SOLUTION_NPY, compact)

    fit, frame = Fit(model, data, spec), model.frame
    context.write_output(files.COEFFICIENTS_CSV, fit.tidy())
    for file_name, printout in zip(PRINTOUT_FILES, (fit, fit.summary(), fit.anova()), strict=True):
        context.write_output(file_name, f"{printout}\n")
    context.write_row_table(files.MODEL_FRAME_CSV, frame.rows, tabulate_model_frame(frame))
    context.write_row_table(
        files.FITTED_CSV, frame.rows, {"fitted": model.fitted, "residual": model.residuals}
    )
    r_factor = compute_signed_r_factor(model)
    result = FitResult(
        **describe_model(fit, data, context.settings, models.is_simple_regression),
        simple=models.is_simple_regression,
        qr=r_factor[:, :-1],
        effects=r_factor[:, -1],
        compact=CompactModelSummary(
            formula=models.compact_formula,
            rank=compact.rank,
            sse=compact.deviance,
            perfect=compact.is_perfect_fit,
            p_value=compare_nested_models([compact, model])["p_value"].iloc[-1],
        ),
    )
    files.FIT_JSON.write(context, result)


def describe_model(
    fit: Fit, data: pd.DataFrame, settings: Mapping[str, object], is_simple_regression: bool
) -> ModelDescription:
    model, frame, terms = fit.model, fit.model.frame, fit.model.frame.terms
    return ModelDescription(
        settings=dict(settings),
        formula=fit.formula,
        response=terms.labels[0],
        predictors=[terms.labels[index] for index in terms.predictor_indices],
        factors=[terms.labels[index] for index in frame.factors],
        crossed=all(frozenset([index]) in terms.terms for index in terms.predictor_indices),
        offsets=[terms.labels[index] for index in terms.offsets],
        intercept=terms.intercept,
        rows={
            "outside_subset": max(0, len(data) - len(frame.rows) - frame.missing_row_count),
            "missing": frame.missing_row_count,
            "zero_weight": len(frame.rows) - model.observation_count,
            "used": model.observation_count,
        },
        perfect=model.is_perfect_fit,
        glance=fit.glance(),
        rank=model.rank,
        df_residual=model.df_residual,
        meanings=classify_coefficients(model),
        **describe_column_usage(
            terms,
            data,
            frame.source_columns,
            is_simple_regression=is_simple_regression and frame.row_indices is None,
        ),
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    fit = files.FIT_JSON.read(context)
    rows = zip(
        to_template_rows(context.read_table(files.COEFFICIENTS_CSV)), fit["meanings"], strict=True
    )
    coefficients = [{**row, **interpretation} for row, interpretation in rows]
    is_small = fit["rank"] <= MAX_DISPLAYED_QR_RANK
    return {
        "coefficients": coefficients,
        "aliased": [row["term"] for row in coefficients if row["estimate"] is None],
        "printouts": {file_name: read_printout(context, file_name) for file_name in PRINTOUT_FILES},
        "qr_table": _build_qr_table(fit, load_estimable_coefficients(context))
        if is_small
        else None,
    }


def read_printout(context: StepContext, file_name: str) -> str:
    lines = (context.directory / file_name).read_text(encoding="utf-8").splitlines()
    if len(lines) > MAX_PRINTOUT_LINES:
        lines[MAX_PRINTOUT_LINES - 10 : -10] = [f"[... the rest of this table is in {file_name}]"]
    return "\n".join(lines)


def _build_qr_table(fit: FitResult, estimable: list[TemplateRow]) -> TemplateContext:
    rows = [
        {"term": row["term"], "effect": effect, "b": row["estimate"]}
        | {str(index): entry for index, entry in enumerate(entries)}
        for row, entries, effect in zip(estimable, fit["qr"], fit["effects"], strict=True)
    ]
    columns = {str(index): f"R: {row['term']}" for index, row in enumerate(estimable)}
    return {"rows": rows, "headings": {"term": "", **columns, "effect": "effect", "b": "b"}}


def _validate_models(model: FittedModel, compact: FittedModel, compact_formula: str | None) -> None:
    if np.ptp(model.frame.response[model.observation_selector]) == 0:
        raise DataError(
            f"{model.frame.terms.labels[0]} has the same value in every row used "
            f"({model.observation_count}), so there is nothing to explain."
        )
    if compact_formula and not (is_nested(compact, model) and compact.rank < model.rank):
        raise ConfigError(
            f"compact: {compact_formula} is not a smaller model nested in the formula, "
            "so PRE and F would mean nothing. "
            "Leave some of the formula's terms out of it, and add none."
        )
    if compact.rank >= model.rank:
        raise DataError("No predictor varies on the rows used, so there is no slope to estimate.")
