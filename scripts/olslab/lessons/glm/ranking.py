"""The caveats of a generalized linear model, ranked with its claims as a linear model's are."""

from dataclasses import dataclass

import pandas as pd
from scipy import special

from olslab.api.fit import Fit
from olslab.lessons.findings import problems
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.collinearity import find_collinearity
from olslab.lessons.findings.curves import fit_curves
from olslab.lessons.findings.influence import find_influential_rows, find_sole_rows
from olslab.lessons.findings.ranking import Caveats, sort_findings
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import (
    Remedy,
    combine_p_values,
    compare_claims,
    describe_refit,
    is_violated,
)
from olslab.lessons.glm.fit import OverdispersionTest
from olslab.models.glm import require_glm
from olslab.r.syntax.deparse import deparse_name


@dataclass(frozen=True)
class GlmEvidence:
    """The results that the findings rest on. With overdispersion, they are the quasi fit's."""

    fit: Fit
    claims: list[Claim]  # in order of importance, including main effects
    measures: pd.DataFrame  # the per-row diagnostics
    level: float
    overdispersion: OverdispersionTest | None = None  # if the test found it
    is_miscalibrated: bool = False
    has_compact_model: bool = False


def rank_glm_findings(evidence: GlmEvidence) -> list[Finding]:
    fit, level = evidence.fit, evidence.level
    claims = [claim for claim in evidence.claims if claim["kind"] != "mean"]
    found: list[Finding] = []
    curves: list[Finding] = []
    if claims and problems.can_refit(fit):
        influential = find_influential_rows(fit, claims, evidence.measures, level)
        found += [influential[0]] if influential else []
        # A row of several trials is a group, whose own coefficient is no cause for concern.
        if fit.df_residual and require_glm(fit.model).prior_weights is None:
            found += find_sole_rows(fit, evidence.measures)
        curves = _find_curve(fit, claims, influential[1] if influential else None, level)
    if evidence.overdispersion:
        found.append(_describe_overdispersion(evidence.overdispersion, claims, level))
    found += curves
    if evidence.is_miscalibrated and not curves:
        found.append(Finding(kind="miscalibration"))
    if not curves:
        found += _find_outlier(evidence, [row for item in found for row in item.get("rows", [])])
    if claims:
        found += find_collinearity(fit, claims, level) + problems.find_refit_limit(fit)
    caveats = Caveats(claims)
    caveats.add_findings(found)
    return sort_findings(evidence.claims, caveats, evidence.has_compact_model, has_r_squared=False)


def _describe_overdispersion(
    test: OverdispersionTest, claims: list[Claim], level: float
) -> Finding:
    """Compare the quasi fit's F tests with the χ² tests of the same drops in deviance."""
    unscaled_claims = []
    for claim in claims:
        reduction = claim["statistic"] * claim["df"] * test["ratio"]
        p_value = float(special.chdtrc(claim["df"], reduction))
        unscaled = Claim(statistic=reduction, p_value=p_value, significant=p_value < 1 - level)
        unscaled_claims.append(claim | unscaled)
    return Finding(
        kind="overdispersion",
        statistic=test["ratio"],
        p_value=test["p_value"],
        remedy=compare_claims(unscaled_claims, claims) | Remedy(kind="quasi"),
    )


def _find_outlier(evidence: GlmEvidence, named_rows: list[str]) -> list[Finding]:
    """Report the largest studentized residual if it fails the Bonferroni test."""
    model, residuals = evidence.fit.model, evidence.measures["rstudent"].dropna()
    if residuals.empty or model.df_residual < 2:
        return []
    index = int(residuals.abs().argmax())
    statistic, row = (
        float(residuals.iloc[index]),
        str(model.observation_names[residuals.index[index]]),
    )
    p_value = len(residuals) * 2 * float(special.stdtr(model.reference_df - 1, -abs(statistic)))
    if not is_violated(p_value) or row in named_rows:
        return []
    return [Finding(kind="outlier", rows=[row], statistic=statistic, p_value=p_value)]


def _find_curve(
    fit: Fit, claims: list[Claim], without_rows: Fit | None, level: float
) -> list[Finding]:
    """Report a curve that remains in `without_rows`, and remedy it with the best one by AIC."""
    candidates = _fit_converged_curves(fit, claims)
    if not is_violated(p_value := _compute_curve_p_value(candidates)):
        return []
    if without_rows:
        remaining = _fit_converged_curves(without_rows, claims)
        if not is_violated(_compute_curve_p_value(remaining)):
            return []
    best, details = min(
        candidates,
        key=lambda pair: pair[0].model.deviance / fit.model.dispersion + 2 * pair[0].rank,
    )
    remedy = describe_refit(best, "curve", claims, level) | details
    return [Finding(kind="curve", p_value=p_value, remedy=remedy)]


def _fit_converged_curves(fit: Fit, claims: list[Claim]) -> list[tuple[Fit, Remedy]]:
    return [
        (refit, details)
        for refit, details in fit_curves(fit, claims)
        if not (require_glm(refit.model).convergence_message or refit.model.is_perfect_fit)
        and refit.rank == fit.rank + (details["curve"] == "square")
        and refit.df_residual
    ]


def _compute_curve_p_value(candidates: list[tuple[Fit, Remedy]]) -> float | None:
    """Combine the Wald tests of the squares. A deviance test rejects too often with few rows."""
    tests = []
    for refit, details in candidates:
        if details["curve"] == "square":
            name = f"I({deparse_name(details['column'])}^2)"
            index = refit.model.design.column_names.index(name)
            tests.append({"p_value": float(refit.estimates.t_tests["p_value"][index])})
    return combine_p_values(*tests)
