"""Remedies for a diagnosed problem, each carried out on the lesson's rows."""

from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.inference.anova import compare_nested_models
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.inference.model_structure import ModelStructure
from olslab.lessons.findings.alternatives import refit_on_same_rows
from olslab.lessons.findings.answers import build_answers
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.computed import substitute_computed_predictors
from olslab.lessons.saved_results import TemplateRow, to_template_rows
from olslab.models.glm import GeneralizedLinearModel
from olslab.r.syntax.deparse import deparse_name, deparse_number
from olslab.r.syntax.nodes import Name
from olslab.stats import assumptions
from olslab.stats.diagnostics import ASSUMPTION_ALPHA

MAX_POWER_DISTANCE = 1.0  # from the Box–Cox estimate to a usual power outside its interval

# Each expression increases with the response, so that slopes keep their signs.
TRANSFORMATION_BY_POWER = {
    0: ("logarithm", "log({})"),
    1 / 2: ("square root", "sqrt({})"),
    1 / 3: ("cube root", "I({}^(1/3))"),
    -1 / 2: ("negative reciprocal root", "I(-1/sqrt({}))"),
    -1: ("negative reciprocal", "I(-1/{})"),
    2: ("square", "I({}^2)"),
}

type RemedyKind = Literal[
    "without_rows",
    "hc3",
    "newey_west",
    "transformation",
    "curve",
    "fewer",
    "factor",
    "family",
    "quasi",
]


class ClaimChange(TypedDict):
    before: Claim
    after: Claim | None  # None if the remedy does not test it


class TurningPoint(TypedDict):
    value: float  # of the column whose square was added
    is_peak: bool


class Remedy(TypedDict, total=False):
    kind: RemedyKind
    formula: str
    claims: list[Claim]  # under the remedy
    pairs: list[ClaimChange]  # each of the lesson's claims, before and after
    changes: list[ClaimChange]  # the pairs whose verdict differs
    coefficients: list[TemplateRow]
    r_squared: float  # for a GLM, the share of the null deviance removed
    lag: int
    transformation: str  # its name
    curve: str  # square or logarithm
    power: float
    lower: float
    upper: float
    spread_p: float | None
    curve_p: float | None
    outlier_row: str | None  # the row that fails the Bonferroni test under the remedy
    column: str
    turning_point: TurningPoint
    dropped: list[str]
    family: str
    p_value: float  # of the comparison with the lesson's model
    outside_count: int  # of the linear model's fitted values that the response cannot take


def get_verdict(claim: Claim) -> str:
    """Return positive, negative, clear (for a claim with no sign) or unclear."""
    if not claim["significant"]:
        return "unclear"
    if "size" not in claim:
        return "clear"
    return "positive" if claim["size"]["estimate"] > 0 else "negative"


def compare_claims(before: list[Claim], after: list[Claim]) -> Remedy:
    """Pair the claims by their columns, and select those whose verdict differs."""
    after_by_columns = {frozenset(claim["columns"]): claim for claim in after}
    pairs = [
        ClaimChange(before=claim, after=after_by_columns.get(frozenset(claim["columns"])))
        for claim in before
    ]
    changes = [
        pair
        for pair in pairs
        if pair["after"] and _has_other_verdict(pair["before"], pair["after"])
    ]
    return Remedy(claims=after, pairs=pairs, changes=changes)


def _has_other_verdict(before: Claim, after: Claim) -> bool:
    if "size" in before and "size" in after:
        return get_verdict(before) != get_verdict(after)
    return before["significant"] != after["significant"]


def combine_p_values(*tests: assumptions.Result) -> float | None:
    """Return the smallest p-value of the available `tests`, with a Bonferroni adjustment."""
    p_values: list[float] = [test["p_value"] for test in tests if "p_value" in test]
    return min(1.0, len(p_values) * min(p_values)) if p_values else None


def compute_spread_p_value(fit: Fit) -> float | None:
    return combine_p_values(assumptions.breusch_pagan(fit), assumptions.breusch_pagan_fitted(fit))


def can_curve(fit: Fit) -> bool:
    return bool(ModelStructure(fit.model).continuous_columns)


def compute_curve_p_value(fit: Fit) -> float | None:
    """Return RESET's p-value; None if it is unavailable or no predictor is continuous."""
    p_value: float | None = assumptions.reset(fit).get("p_value") if can_curve(fit) else None
    return p_value


def is_violated(p_value: float | None) -> bool:
    return p_value is not None and p_value < ASSUMPTION_ALPHA


def refit_on_rows(fit: Fit, frame_indices: np.ndarray) -> Fit:
    """Refit on the rows of the model frame at `frame_indices`, in that order."""
    rows = fit.model.frame.row_indices
    data_indices = frame_indices if rows is None else rows[frame_indices]
    spec = replace(fit.spec, subset=data_indices + 1)
    return Fit(spec.fit_model(fit.data), fit.data, spec)


def describe_refit(refit: Fit, kind: RemedyKind, claims: list[Claim], level: float) -> Remedy:
    """Compare the claims of `refit` with `claims`, and test its assumptions."""
    after = (
        []
        if refit.model.is_perfect_fit
        else build_answers(substitute_computed_predictors(refit), level)
    )
    remedy = compare_claims(claims, after) | Remedy(
        kind=kind, formula=refit.formula, coefficients=to_template_rows(refit.tidy())
    )
    if isinstance(model := refit.model, GeneralizedLinearModel):
        share = 1 - model.deviance / (model.null_deviance or 1)
        return remedy | Remedy(family=model.family.name, r_squared=share)
    outlier = assumptions.outlier_test(refit)
    return remedy | Remedy(
        outlier_row=outlier["row"] if is_violated(outlier.get("bonferroni_p")) else None,
        r_squared=refit.model.fit_statistics["r_squared"],
        spread_p=compute_spread_p_value(refit),
        curve_p=compute_curve_p_value(refit),
    )


def apply_hc3_errors(fit: Fit, claims: list[Claim], level: float) -> Remedy | None:
    if fit.model.leverage.max() == 1:
        return None
    after = build_answers(
        substitute_computed_predictors(fit),
        level,
        estimator=lambda other: estimate_coefficients(other.model, "HC3"),
    )
    return compare_claims(claims, after) | Remedy(kind="hc3")


def apply_newey_west_errors(
    fit: Fit, claims: list[Claim], level: float, order: np.ndarray
) -> Remedy:
    """Retest with the lag ⌊4 (n / 100)^(2/9)⌋, on the rows in `order`."""
    lag = int(4 * (fit.model.observation_count / 100) ** (2 / 9))
    ordered = refit_on_rows(fit, order)
    after = build_answers(
        substitute_computed_predictors(ordered),
        level,
        estimator=lambda other: estimate_coefficients(
            other.model, other.vcov("NeweyWest", lag=lag)
        ),
    )
    coefficients = to_template_rows(ordered.tidy(vcov=ordered.vcov("NeweyWest", lag=lag)))
    return compare_claims(claims, after) | Remedy(
        kind="newey_west", lag=lag, coefficients=coefficients
    )


def transform_response(fit: Fit, level: float) -> tuple[Fit, Remedy] | None:
    """Refit at the usual power nearest the Box–Cox estimate, if its interval excludes 1.

    Box–Cox is undefined for a response that includes 0, which gets the square root. Weights
    describe the variance on the response's own scale, so a weighted fit is not transformed.
    """
    terms, is_weighted = fit.model.frame.terms, fit.model.frame.weights is not None
    if not isinstance(terms.variables[0], Name) or terms.offsets or is_weighted:
        return None
    chosen_power, remedy = 1 / 2, Remedy()
    if fit.model.frame.response.min() != 0:
        try:
            power, lower, upper = fit.boxcox(level).values()
        except OlslabError:  # such as a negative response
            return None
        chosen_power = min((1, *TRANSFORMATION_BY_POWER), key=lambda usual: abs(usual - power))
        if lower <= 1 <= upper or chosen_power == 1:
            return None
        if abs(chosen_power - power) > MAX_POWER_DISTANCE and not lower <= chosen_power <= upper:
            return None
        chosen_power = 0 if lower <= 0 <= upper else chosen_power
        remedy = Remedy(power=power, lower=lower, upper=upper)
    remedy["transformation"], expression = TRANSFORMATION_BY_POWER[chosen_power]
    transformed = replace(terms, labels=(expression.format(terms.labels[0]), *terms.labels[1:]))
    return refit_on_same_rows(fit, transformed.format_formula(terms.terms)), remedy


def convert_to_factor(fit: Fit, column: str, claims: list[Claim], level: float) -> Remedy | None:
    """Refit with factor(`column`), and test that against its straight line."""
    terms, name = fit.model.frame.terms, deparse_name(column)
    labels = tuple(f"factor({name})" if label == name else label for label in terms.labels)
    refit = refit_on_same_rows(fit, replace(terms, labels=labels).format_formula(terms.terms))
    if refit.model.is_perfect_fit or refit.rank <= fit.rank:
        return None
    p_value = compare_nested_models([fit.model, refit.model])["p_value"].iloc[-1]
    return describe_refit(refit, "factor", claims, level) | Remedy(p_value=float(p_value))


def fit_other_family(fit: Fit, family: str, level: float) -> Remedy | None:
    """Fit the same terms as a binomial or quasi-Poisson GLM, with Wald intervals for the ratios."""
    frame = fit.model.frame
    terms, response = frame.terms, frame.response
    if frame.weights is not None or terms.offsets:
        return None
    low, high = float(response.min()), float(response.max())
    if family == "binomial" and (low, high) != (0, 1):
        label = f"I({terms.labels[0]} > {deparse_number((low + high) / 2)})"
        terms = replace(terms, labels=(label, *terms.labels[1:]))
    formula = terms.format_formula(terms.terms)
    rows = frame.row_indices
    try:
        spec = replace(fit.spec, formula=formula, family=family)
        model = replace(spec, subset=None if rows is None else rows + 1).fit_model(fit.data)
    except OlslabError:  # such as a `tol`, which glm() lacks
        return None
    estimates = estimate_coefficients(model)
    df = None if np.isinf(estimates.df) else estimates.df
    lower, upper = estimates.compute_limits(compute_critical_value(level, df))
    with np.errstate(over="ignore"):
        ratios = np.exp([estimates.values, lower, upper])
    if not np.isfinite(ratios[:, model.estimable_columns]).all():
        return None  # the data are separated
    coefficients = [
        {
            "term": model.design.column_names[index],
            "estimate": estimates.values[index],
            "p_value": estimates.t_tests["p_value"][index],
            **dict(zip(("ratio", "lower", "upper"), ratios[:, index], strict=True)),
        }
        for index in model.estimable_columns
    ]
    fitted = fit.model.fitted
    is_outside = (fitted < low) | (fitted > high) if family == "binomial" else fitted < 0
    return Remedy(
        kind="family",
        family=family,
        formula=formula,
        coefficients=coefficients,
        outside_count=int(is_outside.sum()),
    )
