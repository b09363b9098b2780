"""Slopes with a large variance inflation factor (VIF), and the model without them."""

import numpy as np

from olslab.api.fit import Fit
from olslab.lessons.findings.answers import refit_without_terms
from olslab.lessons.findings.claims import Claim, compare_with_submodel
from olslab.lessons.findings.problems import can_refit
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import Remedy, describe_refit
from olslab.models.glm import GeneralizedLinearModel
from olslab.stats import assumptions
from olslab.stats.diagnostics import VIF_THRESHOLD

MAX_DROPPED_PREDICTORS = 20


def find_collinearity(fit: Fit, claims: list[Claim], level: float) -> list[Finding]:
    """Report slopes with a large VIF. Powers and products overlap by design, so are ignored."""
    slopes = {
        claim["variable"]: claim
        for claim in claims
        if claim["kind"] == "slope" and not claim.get("is_main_effect")
    }
    if not (slopes and fit.model.design.has_intercept):
        return []
    inflation = compute_variance_inflation(fit)
    variables = [name for name in inflation if name in slopes and inflation[name] > VIF_THRESHOLD]
    if not variables:
        return []
    variables.sort(key=lambda name: -inflation[name])
    overall = compare_with_submodel(fit.model, 1, fit.model.fit_submodel({0}).deviance, level)
    is_any_clear = any(claim["significant"] for claim in claims)
    # Dropping a clear slope would remove an answer, so it is the last resort.
    unclear = [name for name in slopes if not slopes[name]["significant"]]
    candidates = unclear if set(unclear) & set(variables) else list(slopes)
    return [
        Finding(
            kind="collinearity",
            columns=variables,
            claims=[slopes[name] for name in variables],
            statistic=inflation[variables[0]],
            overall=overall,
            hides_slopes=overall["significant"] and not is_any_clear,
            remedy=drop_collinear_predictors(fit, candidates, claims, level)
            if can_refit(fit)
            else None,
        )
    ]


def compute_variance_inflation(fit: Fit) -> dict[str, float]:
    """Return each term's VIF in formula order; for a term of several columns, a placeholder.

    A GLM's are the diagonal of the inverse of its slopes' correlation matrix, as in car::vif().
    """
    model, terms = fit.model, fit.model.frame.terms
    if not isinstance(model, GeneralizedLinearModel):
        rows = assumptions.variance_inflation(fit).get("terms", [])
        return {row["term"]: row["gvif"] for row in rows}
    if len(terms.terms) < 2 or model.rank < model.design.column_count:
        return {}
    slopes = fit.estimates.select_subset(slice(int(model.design.has_intercept), None))
    correlations = slopes.covariance / np.outer(slopes.std_errors, slopes.std_errors)
    factors = np.linalg.pinv(correlations, hermitian=True).diagonal()
    numbers = [number for number in model.design.assign if number]
    return {
        terms.format_term_label(terms.terms[number - 1]): float(factor)
        for number, factor in zip(numbers, factors, strict=True)
    }


def drop_collinear_predictors(
    fit: Fit, variables: list[str], claims: list[Claim], level: float
) -> Remedy:
    """Drop the most inflated of `variables`, until none has a VIF above the threshold."""
    dropped: list[str] = []
    reduced = fit
    while len(dropped) < MAX_DROPPED_PREDICTORS:
        rows = list(compute_variance_inflation(reduced).items())
        inflation = {number: vif for number, (term, vif) in enumerate(rows, 1) if term in variables}
        if max(inflation.values(), default=0) <= VIF_THRESHOLD:
            break
        # Of two terms with equal VIFs, rounding must not decide: the later one is dropped.
        number = max(inflation, key=lambda number: (float(f"{inflation[number]:.6g}"), number))
        dropped.append(rows[number - 1][0])
        reduced = refit_without_terms(reduced, {number})
    return describe_refit(reduced, "fewer", claims, level) | Remedy(dropped=dropped)
