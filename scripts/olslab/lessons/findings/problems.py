"""Findings about the model's assumptions and predictors, each with its remedy."""

import numpy as np

from olslab.api.fit import Fit
from olslab.lessons.findings import remedies
from olslab.lessons.findings.alternatives import MAX_REFIT_CELLS
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import is_violated
from olslab.stats.diagnostics import DiagnosticsSummary


def can_refit(fit: Fit) -> bool:
    """Return whether the design is small enough for the refits of a remedy."""
    return fit.model.design.row_count * fit.model.design.column_count <= MAX_REFIT_CELLS


def find_binary_response(fit: Fit, diagnostics: DiagnosticsSummary, level: float) -> list[Finding]:
    if not diagnostics["two_values"]:
        return []
    remedy = remedies.fit_other_family(fit, "binomial", level) if can_refit(fit) else None
    return [Finding(kind="binary_response", values=diagnostics["two_values"], remedy=remedy)]


def find_autocorrelation(
    fit: Fit,
    claims: list[Claim],
    diagnostics: DiagnosticsSummary,
    order: np.ndarray | None,
    level: float,
) -> list[Finding]:
    """Report a two-sided Durbin–Watson test at `ASSUMPTION_ALPHA`."""
    test = diagnostics["tests"]["durbin_watson"] or {}
    if order is None or "p_value" not in test:
        return []
    p_value = 2 * min(test["p_value"], 1 - test["p_value"])
    if not is_violated(p_value):
        return []
    can_retest = bool(claims) and can_refit(fit)
    remedy = remedies.apply_newey_west_errors(fit, claims, level, order) if can_retest else None
    return [
        Finding(kind="autocorrelation", statistic=test["statistic"], p_value=p_value, remedy=remedy)
    ]


def find_refit_limit(fit: Fit) -> list[Finding]:
    """Report that the design is too large for the remedies and the search for decisive rows."""
    return [] if can_refit(fit) else [Finding(kind="too_large", statistic=MAX_REFIT_CELLS)]


def find_coded_predictors(fit: Fit, claims: list[Claim], level: float) -> list[Finding]:
    """Report the main predictor, if any, whose few values look like the codes of categories."""
    coded = next((claim for claim in claims if "codes" in claim), None)
    if coded is None or not can_refit(fit):
        return []
    remedy = remedies.convert_to_factor(fit, coded["columns"][0], claims, level)
    return [Finding(kind="coded_predictor", claim=coded, remedy=remedy)] if remedy else []


def find_outlier(diagnostics: DiagnosticsSummary, named_rows: list[str]) -> list[Finding]:
    test = diagnostics["tests"]["outlier"] or {}
    if not is_violated(test.get("bonferroni_p")) or test["row"] in named_rows:
        return []
    return [
        Finding(
            kind="outlier",
            rows=[test["row"]],
            statistic=test["rstudent"],
            p_value=test["bonferroni_p"],
        )
    ]


def find_non_normal_errors(diagnostics: DiagnosticsSummary) -> list[Finding]:
    test = diagnostics["tests"]["shapiro_wilk"] or {}
    if not is_violated(test.get("p_value")):
        return []
    return [Finding(kind="non_normal", statistic=test["statistic"], p_value=test["p_value"])]
