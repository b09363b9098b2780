"""Fitting an assignment's generalized linear model, and deciding whether a fit is usable."""

from dataclasses import replace

import msgspec
import pandas as pd

from olslab.assignments.definition import (
    Assignment,
    GeneralizedResponse,
    Presentation,
    VariableDescription,
)
from olslab.errors import ConfigError, FormulaError
from olslab.inference.model_structure import is_indicator
from olslab.manual.model_comparison import ModelComparison
from olslab.models.families import Family
from olslab.models.glm import GeneralizedLinearModel, require_glm
from olslab.models.spec import ModelSpec, RegressionModel
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.values import Factor
from olslab.rendering.labels import VariableLabels

MIN_DEVIANCE = 1e-3  # a smaller one rounds to 0 on a worksheet
_BINOMIAL_LINKS = ("logit", "probit", "cloglog")
SUPPORTED_LINKS_BY_FAMILY = {
    "binomial": _BINOMIAL_LINKS,
    "quasibinomial": _BINOMIAL_LINKS,
    "poisson": ("log",),
    "quasipoisson": ("log",),
}


def validate_family(family: Family) -> None:
    """Raise ConfigError unless there are questions for `family` and its link."""
    links = SUPPORTED_LINKS_BY_FAMILY.get(family.name, ())
    if family.link.name not in links:
        raise ConfigError(
            f"A class cannot have `family` {family.name} with `link` {family.link.name}. It "
            f"supports binomial and quasibinomial with the links {', '.join(_BINOMIAL_LINKS)}; "
            "poisson and quasipoisson with log; and gaussian with identity."
        )


def build_glm_comparison(
    spec: ModelSpec, rows: pd.DataFrame, compact_formula: str | None
) -> ModelComparison:
    """Pair the model with `compact_formula`, or else with its intercept and offsets."""
    comparison = ModelComparison.from_spec(spec, rows)
    if compact_formula is None:
        return comparison
    frame = comparison.augmented
    subset = None if frame.row_indices is None else frame.row_indices + 1
    compact = replace(spec.with_formula(compact_formula, rows), subset=subset).build_frame(rows)
    if compact.missing_row_count or compact.terms.labels[0] != frame.terms.labels[0]:
        raise FormulaError("`compact` must have the formula's response and no other variables.")
    formula = deparse_expression(compact.terms.formula)
    return replace(comparison, compact=compact, compact_formula=formula)


def validate_population_fit(model: GeneralizedLinearModel) -> None:
    """Raise ConfigError if the fit to the whole data set shows that no sample is usable."""
    if not (model.design.has_intercept and model.frame.terms.terms):
        raise ConfigError(
            "With a `family`, a class's `formula` needs an intercept and a predictor."
        )
    if model.warning_messages:
        raise ConfigError(f"In the whole data set: {model.warning_messages[0]}")


def find_glm_rejection_reason(models: list[RegressionModel], assignment: Assignment) -> str | None:
    """Return why one of a sample's fits has no valid answer key, or None."""
    response = assignment.presentation.generalized_response
    for model in map(require_glm, models):
        if response and model.encoded_response.failure_label != response.failure_label:
            return "The response's first level was not drawn."
        if model.separation:
            return "The predictors separate the response, so a coefficient has no finite estimate."
        if model.convergence_message:
            return "The fit does not converge."
        if model.is_perfect_fit or model.deviance < MIN_DEVIANCE:
            return "The fit is perfect, or nearly so."
    return None


def describe_response(
    presentation: Presentation, model: GeneralizedLinearModel, labels: VariableLabels
) -> Presentation:
    """Add what a binomial model counts as a success, or what a Poisson model counts."""
    encoded, variable = model.encoded_response, presentation.response
    is_binary = model.family.is_binomial and is_indicator(model.response)
    outcome = variable.label
    if encoded.trials is not None and encoded.success_label:
        counted = labels.get_label(encoded.success_label)
        outcome, label = f"being counted in {counted}", f"{counted} as a share of the trials"
        variable = VariableDescription(label, "", label)
    elif is_binary:
        outcome = f"{variable.label} = {encoded.success_label or 1}"
        if encoded.success_label:
            axis_label = f"{variable.label} (1 = {encoded.success_label})"
            variable = VariableDescription(variable.label, "", axis_label)
    elif model.family.is_binomial:
        outcome = "a success"
    factor_levels = dict(presentation.factor_levels)
    if isinstance(factor := model.frame.response_value, Factor):
        other_levels = [level for level in factor.used_levels if level != encoded.failure_label]
        factor_levels[model.frame.terms.labels[0]] = [str(encoded.failure_label), *other_levels]
    response = GeneralizedResponse(
        outcome=outcome,
        failure_label=encoded.failure_label,
        is_binary=is_binary,
        has_offset=bool(model.frame.terms.offsets),
    )
    return msgspec.structs.replace(
        presentation, response=variable, factor_levels=factor_levels, generalized_response=response
    )
