"""Fit the model with glm(), test it for overdispersion, and load the fit in later steps."""

from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from scipy import special

from olslab.api.fit import Fit
from olslab.errors import ConfigError, DataError, FormulaError, OlslabError, warn_user
from olslab.inference.anova import is_nested
from olslab.inference.model_structure import is_indicator
from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.saved_results import load_model_spec, save_solution
from olslab.lessons.steps.fit import ModelDescription, describe_model
from olslab.manual.model_comparison import build_null_frame
from olslab.models.glm import GeneralizedLinearModel, require_glm
from olslab.models.r_components import tabulate_model_frame
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name
from olslab.r.values import CharacterVector, LabelledFactor, coerce_to_factor
from olslab.storage.step_context import StepContext

RATIO_LINKS = ("logit", "log")  # exp(coefficient) is a ratio of odds or of means
OVERDISPERSION_ERROR_RATE = 0.05
MIN_EXPECTED_COUNT, MAX_SMALL_COUNT_SHARE = 5, 0.2  # Cochran's rule for Pearson's statistic

type ResponseKind = Literal["binary", "proportion", "count", "continuous"]


class OverdispersionTest(TypedDict):
    pearson: float
    ratio: float
    p_value: float
    has_small_counts: bool


class CompactFit(TypedDict):
    formula: str
    rank: int
    deviance: float


class GlmFitResult(ModelDescription):
    family: str
    link: str
    kind: ResponseKind
    success: str | None  # the level, or the first column of cbind(successes, failures)
    exposure: str | None  # the x of a count model's offset(log(x))
    totals: dict[str, float]  # the weighted sums response, weight, pearson and exposure
    overdispersion: OverdispersionTest | None  # None if the test does not apply
    quasi_family: str | None  # the remedy, if the test finds overdispersion
    compact: CompactFit


def save_fit(context: StepContext) -> None:
    """Solve the model. Every later step loads this solution."""
    data, spec = context.sample, ModelSpec.from_settings(context.settings)
    model = require_glm(spec.fit_model(data))
    _validate_model(model)
    for message in model.warning_messages:
        warn_user(message)
    save_solution(context, files.SOLUTION_NPY, model)
    fit, frame = Fit(model, data, spec), model.frame
    context.write_output(files.COEFFICIENTS_CSV, fit.tidy())
    context.write_output(files.SUMMARY_TXT, f"{fit.summary()}\n")
    context.write_row_table(files.MODEL_FRAME_CSV, frame.rows, tabulate_model_frame(frame))
    columns = {"link": model.linear_predictor, "fitted": model.fitted, "residual": model.residuals}
    context.write_row_table(files.FITTED_CSV, frame.rows, columns)

    kind, weights = _classify_response(model), get_prior_weights(model)
    exposure, overdispersion = _find_exposure(model), compute_overdispersion_test(model)
    totals = {
        "response": float(weights @ model.response),
        "weight": float(weights.sum()),
        "pearson": _compute_pearson_statistic(model),
    }
    if exposure and frame.offset is not None:
        totals["exposure"] = float(weights @ np.exp(frame.offset))
    is_overdispersed = overdispersion and overdispersion["p_value"] < OVERDISPERSION_ERROR_RATE
    result = GlmFitResult(
        **describe_model(fit, data, context.settings, is_simple_regression=False),
        family=model.family.name,
        link=model.family.link.name,
        kind=kind,
        success=model.encoded_response.success_label,
        exposure=exposure,
        totals=totals,
        overdispersion=overdispersion,
        quasi_family=f"quasi{model.family.name}" if is_overdispersed else None,
        compact=_fit_compact_model(spec, context.settings["compact"], model, data),
    )
    _record_response_levels(result, model)
    glm_files.FIT_JSON.write(context, result)


def load_glm(context: StepContext, use_quasi: bool = False) -> GeneralizedLinearModel:
    """Restore the fit. With `use_quasi`, an overdispersed one gets its quasi family."""
    spec = _load_spec(context, use_quasi)
    state = np.load(context.directory / files.SOLUTION_NPY)  # the same for the quasi family
    return require_glm(spec.restore_model(spec.build_frame(context.sample), state))


def load_glm_fit(context: StepContext, use_quasi: bool = False) -> Fit:
    return Fit(load_glm(context, use_quasi), context.sample, _load_spec(context, use_quasi))


def _load_spec(context: StepContext, use_quasi: bool) -> ModelSpec:
    spec, quasi_family = load_model_spec(context), glm_files.FIT_JSON.read(context)["quasi_family"]
    return replace(spec, family=quasi_family) if use_quasi and quasi_family else spec


def get_prior_weights(model: GeneralizedLinearModel) -> np.ndarray:
    return np.ones(len(model.response)) if model.prior_weights is None else model.prior_weights


def fit_on_same_rows(
    spec: ModelSpec, formula: str, model: GeneralizedLinearModel, data: pd.DataFrame
) -> GeneralizedLinearModel:
    """Fit `formula` to the rows of `model`, even if more are complete for it."""
    rows = None if model.frame.row_indices is None else model.frame.row_indices + 1
    other = require_glm(replace(spec.with_formula(formula, data), subset=rows).fit_model(data))
    if other.frame.missing_row_count or not np.array_equal(other.response, model.response):
        raise FormulaError("it must have the formula's response, and no missing value in its rows.")
    if other.convergence_message:
        raise DataError(other.convergence_message)
    return other


def _validate_model(model: GeneralizedLinearModel) -> None:
    """Reject a fit about which a lesson could say nothing true."""
    name = model.frame.terms.response_name
    if not model.rank:
        raise FormulaError("The formula has no coefficient to estimate.")
    if np.ptp(model.response[model.observation_selector]) == 0:
        raise DataError(
            f"{name} has the same value in every row used ({model.observation_count}), "
            "so there is nothing to explain."
        )
    if message := model.convergence_message:
        raise DataError(message.replace("Raise `maxit`, simplify", "Simplify"))
    if model.is_perfect_fit:
        raise DataError(
            f"The model reproduces {name} exactly, so the dispersion of the {model.family.name} "
            "family cannot be estimated, and there is no test or interval. Use fewer terms."
        )


def _classify_response(model: GeneralizedLinearModel) -> ResponseKind:
    if model.family.is_binomial:
        is_binary = model.encoded_response.trials is None and is_indicator(model.response)
        return "binary" if is_binary else "proportion"
    return "count" if model.family.is_poisson else "continuous"


def _find_exposure(model: GeneralizedLinearModel) -> str | None:
    terms = model.frame.terms
    if model.family.is_poisson and model.family.link.name == "log":
        match [terms.variables[index] for index in terms.offsets]:
            case [Call("offset", [(_, Call("log", [(_, exposure)]))])]:
                return deparse_expression(exposure)
    return None


def _compute_pearson_statistic(model: GeneralizedLinearModel) -> float:
    residuals = model.compute_residuals("pearson")
    return float(residuals @ residuals)


def compute_overdispersion_test(model: GeneralizedLinearModel) -> OverdispersionTest | None:
    """Compare Pearson's statistic with χ². One trial per row cannot be overdispersed.

    With small expected counts, the χ² is rescaled to the statistic's larger variance.
    """
    has_single_trials = model.family.is_binomial and is_indicator(model.response)
    if model.family.has_estimated_dispersion or has_single_trials or not model.df_residual:
        return None
    pearson = _compute_pearson_statistic(model)
    means = np.minimum(model.fitted, 1 - model.fitted) if model.family.is_binomial else model.fitted
    expected_counts = (get_prior_weights(model) * means)[model.observation_selector]
    small_share = float(np.mean(expected_counts < MIN_EXPECTED_COUNT))
    has_small_counts = small_share > MAX_SMALL_COUNT_SHARE
    scale = 1 + _compute_excess_variance(model) / (2 * model.df_residual) if has_small_counts else 1
    return OverdispersionTest(
        pearson=pearson,
        ratio=pearson / model.df_residual,
        p_value=float(special.chdtrc(model.df_residual / scale, pearson / scale)),
        has_small_counts=has_small_counts,
    )


def _compute_excess_variance(model: GeneralizedLinearModel) -> float:
    """Return the variance that skewness adds to Pearson's statistic (Osius and Rojek, 1992).

    It is the residual sum of squares of the rows' skewness, regressed on the weighted design.
    """
    rows = model.observation_selector
    means: np.ndarray = model.fitted[rows]
    weights: np.ndarray = get_prior_weights(model)[rows]
    variances: np.ndarray = weights * model.family.compute_variance(means)
    skewness: np.ndarray = (1 - 2 * means if model.family.is_binomial else 1) / variances**0.5
    root_weights: np.ndarray = model.working_weights[rows] ** 0.5
    basis: np.ndarray = model.compute_q_block()[rows]
    projection: np.ndarray = (root_weights * skewness) @ basis
    return max(float(skewness @ skewness) - float(projection @ projection), 0.0)


def _fit_compact_model(
    spec: ModelSpec, formula: str | None, model: GeneralizedLinearModel, data: pd.DataFrame
) -> CompactFit:
    """Fit `formula` or, if it is None, R's null model."""
    if formula is None:
        has_intercept = model.frame.terms.intercept
        formula = build_null_frame(model.frame, has_intercept)[1]
        return CompactFit(formula=formula, rank=int(has_intercept), deviance=model.null_deviance)
    try:
        compact = fit_on_same_rows(spec, formula, model, data)
    except OlslabError as error:
        raise ConfigError(f"compact: {formula}: {error}") from None
    if not (is_nested(compact, model) and compact.rank < model.rank):
        raise ConfigError(
            f"compact: {formula} is not a smaller model nested in the formula, so the drop in "
            "deviance has no test. Leave some of the formula's terms out of it, and add none."
        )
    formula = deparse_expression(compact.frame.terms.formula)
    return CompactFit(formula=formula, rank=compact.rank, deviance=compact.deviance)


def _record_response_levels(result: GlmFitResult, model: GeneralizedLinearModel) -> None:
    """Make the generated R convert a text or labelled response to a factor, as glm() requires."""
    node, value = model.frame.terms.variables[0], model.frame.response_value
    if not (isinstance(node, Name) and model.family.is_binomial):
        return
    if isinstance(value, CharacterVector):
        result["text_levels"][node.name] = coerce_to_factor(value).levels
    elif isinstance(value, LabelledFactor) and set(value.code_by_label.values()) != {0, 1}:
        result["label_columns"].append(node.name)
