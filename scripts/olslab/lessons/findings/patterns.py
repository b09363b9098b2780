"""Uneven spread and missed curves, which often share one remedy."""

import numpy as np

from olslab.api.fit import Fit
from olslab.lessons.findings import remedies
from olslab.lessons.findings.alternatives import refit_on_same_rows
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.curves import add_curve
from olslab.lessons.findings.influence import InfluentialRows, is_verdict_changed
from olslab.lessons.findings.problems import can_refit
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import Remedy, is_violated
from olslab.stats.diagnostics import ASSUMPTION_ALPHA, DiagnosticsSummary


def find_residual_patterns(
    fit: Fit,
    claims: list[Claim],
    diagnostics: DiagnosticsSummary,
    influential: InfluentialRows | None,
    level: float,
) -> list[Finding]:
    """Report uneven spread and a missed curve, unless they vanish without the influential rows.

    If those rows are decisive, and no other scale for the response helps, the findings and their
    remedies are those of the fit without them.
    """
    tests = {name: test or {} for name, test in diagnostics["tests"].items()}
    spread_p = remedies.combine_p_values(tests["breusch_pagan"], tests["breusch_pagan_fitted"])
    curve_p = tests["reset"].get("p_value") if remedies.can_curve(fit) else None
    if influential is None:
        return _build_findings(fit, claims, spread_p, curve_p, level)
    row_finding, refit = influential
    refit_spread_p = remedies.compute_spread_p_value(refit) if is_violated(spread_p) else None
    refit_curve_p = remedies.compute_curve_p_value(refit) if is_violated(curve_p) else None
    findings = _build_findings(
        fit,
        claims,
        spread_p if is_violated(refit_spread_p) else None,
        curve_p if is_violated(refit_curve_p) else None,
        level,
    )
    is_rescaled = any(
        "transformation" in remedy or "family" in remedy
        for finding in findings
        if (remedy := finding["remedy"])
    )
    row_remedy = row_finding["remedy"]
    if row_finding["kind"] != "decisive_rows" or not row_remedy:
        return findings
    if is_rescaled:
        remedy = findings[0]["remedy"]
        if remedy and "transformation" in remedy:
            rescaled = refit_on_same_rows(refit, remedy["formula"])
            retested = remedies.describe_refit(rescaled, "without_rows", remedy["claims"], level)
            is_decisive = is_verdict_changed(retested)
            is_borderline = retested["changes"] and not is_decisive
            findings[0]["is_row_decisive"] = None if is_borderline else is_decisive
        return findings
    findings = _build_findings(refit, row_remedy["claims"], refit_spread_p, refit_curve_p, level)
    return [finding | Finding(rows=row_finding["rows"]) for finding in findings]


def _build_findings(
    fit: Fit, claims: list[Claim], spread_p: float | None, curve_p: float | None, level: float
) -> list[Finding]:
    is_uneven, is_curved = is_violated(spread_p), is_violated(curve_p)
    spread = Finding(kind="uneven_spread", p_value=spread_p, remedy=None)
    curve = Finding(kind="curve", p_value=curve_p, remedy=None)
    if (is_uneven or is_curved) and can_refit(fit):
        rescaled = _fit_count_model(fit, level) if is_uneven else None
        required_p = (spread_p or 0) if is_uneven else ASSUMPTION_ALPHA
        spread["remedy"], curve["remedy"] = (
            (rescaled, rescaled)
            if rescaled
            else _try_transformation(fit, claims, required_p, is_curved, level)
        )
        if is_uneven and not spread["remedy"]:
            spread["remedy"] = remedies.apply_hc3_errors(fit, claims, level)
        if is_curved and not curve["remedy"]:
            curve["remedy"] = _try_curve(fit, claims, level)
    return [finding for finding, is_found in ((spread, is_uneven), (curve, is_curved)) if is_found]


def _fit_count_model(fit: Fit, level: float) -> Remedy | None:
    """Fit a quasi-Poisson model to whole numbers that start at 0, if their spread grows."""
    response, fitted = fit.model.frame.response, fit.model.fitted
    is_count = response.min() == 0 and not (response % 1).any()
    magnitudes = np.abs(fit.model.compute_residuals())
    widens = (fitted - fitted.mean()) @ magnitudes > 0
    return remedies.fit_other_family(fit, "quasipoisson", level) if is_count and widens else None


def _try_transformation(
    fit: Fit, claims: list[Claim], required_p: float, is_curved: bool, level: float
) -> tuple[Remedy | None, Remedy | None]:
    """Return the remedies for the spread and for the curve, on a transformed response.

    The transformation is kept if, alone or with a curve, the spread's p-value exceeds `required_p`.
    """
    transformed = remedies.transform_response(fit, level)
    if transformed is None:
        return None, None
    refit, details = transformed
    alone = remedies.describe_refit(refit, "transformation", claims, level) | details
    curved = None
    if is_curved and is_violated(alone["curve_p"]) and (added := _try_curve(refit, claims, level)):
        curved = details | added
    for remedy in (alone, curved):
        if remedy and (remedy["spread_p"] or 0) > required_p:
            return remedy, curved or alone
    return None, None


def _try_curve(fit: Fit, claims: list[Claim], level: float) -> Remedy | None:
    if curved := add_curve(fit, claims):
        return remedies.describe_refit(curved[0], "curve", claims, level) | curved[1]
    return None
