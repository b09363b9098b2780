"""Classification, calibration, the influence of single rows, and the ranked findings."""

from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.lessons import files
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.record import Finding
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.classification import Classification, compute_classification
from olslab.lessons.glm.fit import MIN_EXPECTED_COUNT, get_prior_weights, load_glm_fit
from olslab.lessons.glm.predictions import MAX_GROUPS, MIN_GROUPS, assign_groups
from olslab.lessons.glm.ranking import GlmEvidence, rank_glm_findings
from olslab.lessons.saved_results import TemplateRow, to_template_rows
from olslab.models.glm import GeneralizedLinearModel, require_glm
from olslab.stats.thresholds import MAX_LISTED_ROWS
from olslab.storage.step_context import StepContext

CALIBRATION_ERROR_RATE = 0.05  # for all groups together, by Bonferroni's inequality
INFLUENTIAL_ROW_COUNT = 3


class GlmDiagnosticsResult(TypedDict):
    """With overdispersion, these are the quasi fit's."""

    classification: Classification | None
    calibration: list[TemplateRow]
    calibration_limit: float
    is_saturated: bool
    influential: list[TemplateRow]
    high_leverage: dict[str, object] | None  # only if the config gives `leverage_cutoff`
    largest_shift: float | None  # without the first of `influential`; None if that has no fit
    ranked: list[Finding]


def save_diagnostics(context: StepContext) -> None:
    fit, fit_result = load_glm_fit(context, use_quasi=True), glm_files.FIT_JSON.read(context)
    model, cutoff = require_glm(fit.model), context.settings["leverage_cutoff"]
    rows, level = tabulate_rows(fit), context.settings["levels.coefficients"]
    context.write_output(files.DIAGNOSTICS_CSV, rows)
    calibration, limit = tabulate_calibration(model)
    influential = rows.sort_values("cooks_distance", ascending=False, kind="stable")
    high_leverage: dict[str, object] | None = None
    if cutoff is not None:
        is_high = rows["hat"] > cutoff
        names = rows["row"][is_high].tolist()
        high_leverage = {"cutoff": cutoff, "count": len(names), "rows": names[:MAX_LISTED_ROWS]}
    fitted: np.ndarray = model.fitted[model.observation_selector]
    distinct_means: np.ndarray = np.unique(fitted.round(9))
    is_saturated = len(distinct_means) <= model.rank
    findings = glm_files.FINDINGS_JSON.read(context)
    mean_claim = Claim(kind="mean", columns=(), significant=True)
    evidence = GlmEvidence(
        fit=fit,
        claims=[mean_claim] if findings["mean"] else findings["claims"],
        measures=rows,
        level=level,
        overdispersion=fit_result["overdispersion"] if fit_result["quasi_family"] else None,
        is_miscalibrated=bool(calibration["is_far"].any()),
        has_compact_model=bool(fit_result["settings"]["compact"]),
    )
    result = GlmDiagnosticsResult(
        classification=compute_classification(
            model.response, model.fitted, get_prior_weights(model), level
        )
        if fit_result["kind"] == "binary" and not is_saturated
        else None,
        calibration=to_template_rows(calibration),
        calibration_limit=limit,
        is_saturated=is_saturated,
        influential=to_template_rows(influential[:INFLUENTIAL_ROW_COUNT]),
        high_leverage=high_leverage,
        largest_shift=_compute_largest_shift(model, int(influential.index[0])),
        ranked=rank_glm_findings(evidence),
    )
    glm_files.DIAGNOSTICS_JSON.write(context, result)


def tabulate_rows(fit: Fit) -> pd.DataFrame:
    model, rows = fit.model, fit.model.observation_selector
    columns: dict[str, np.ndarray | pd.Index] = {
        "row": model.observation_names.astype(str),
        "y": model.response[rows],
        "fitted": model.fitted[rows],
        "residual": model.compute_residuals("deviance")[rows],
        "pearson": model.compute_residuals("pearson")[rows],
    }
    measures = fit.influence()[["hat", "rstandard", "rstudent", "cooks_distance"]]
    return pd.DataFrame(columns).join(measures.reset_index(drop=True))


def tabulate_calibration(model: GeneralizedLinearModel) -> tuple[pd.DataFrame, float]:
    """Compare the observed and expected totals, in groups of rows with similar fitted means.

    Also return the gap, in standard errors, above which a group `is_far`.
    """
    rows = model.observation_selector
    fitted, weights = model.fitted[rows], get_prior_weights(model)[rows]
    response, linear_predictor = model.response[rows], model.linear_predictor[rows]
    rounded_predictor: np.ndarray = linear_predictor.round(9)
    groups = assign_groups(rounded_predictor, MAX_GROUPS, float(weights.sum()))
    if model.family.is_binomial or model.family.is_poisson:
        failures = weights * (1 - fitted) if model.family.is_binomial else weights * fitted
        groups = _merge_sparse_groups(groups, weights * fitted, failures)
    expected = _sum_by_group(groups, weights * fitted)
    observed = _sum_by_group(groups, weights * response)
    row_variances = model.dispersion * weights * model.family.compute_variance(fitted)
    std_errors = _sum_by_group(groups, row_variances) ** 0.5
    gaps: np.ndarray = (observed - expected) / std_errors
    row_counts = np.bincount(groups)
    columns: dict[str, np.ndarray] = {
        "rows": row_counts,
        "weight": _sum_by_group(groups, weights),
        "expected": expected,
        "observed": observed,
        "std_error": std_errors,
        "z": gaps.round(2),
    }
    limit = compute_critical_value(1 - CALIBRATION_ERROR_RATE / len(row_counts), None)
    return pd.DataFrame(columns).assign(is_far=abs(columns["z"]) > limit), limit


def _merge_sparse_groups(groups: np.ndarray, *expected_counts: np.ndarray) -> np.ndarray:
    """Merge a group that expects too few of an outcome with a neighbour, down to `MIN_GROUPS`.

    One event where 0.1 are expected is about 3 standard errors out, yet no rarity.
    """
    while (last := int(groups.max())) >= MIN_GROUPS:
        totals = [_sum_by_group(groups, counts) for counts in expected_counts]
        smallest: np.ndarray = np.min(totals, axis=0)
        index = int(smallest.argmin())
        if smallest[index] >= MIN_EXPECTED_COUNT:
            break
        groups = groups - (groups > min(index, last - 1))
    return groups


def _sum_by_group(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values)


def _compute_largest_shift(model: GeneralizedLinearModel, observation_index: int) -> float | None:
    """Refit with weight 0 for one row, and return the largest change, in standard errors."""
    weights = model.frame.weights_or_ones.copy()
    row_indices: np.ndarray = np.arange(len(weights))
    observation_rows: np.ndarray = row_indices[model.observation_selector]
    row_index = int(observation_rows[observation_index])
    weights[row_index] = 0
    try:
        refit = model.refit(replace(model.frame, weights=weights))
    except OlslabError:
        return None
    if refit.rank < model.rank or refit.df_residual < 1 or refit.convergence_message:
        return None
    std_errors = estimate_coefficients(model).std_errors[model.estimable_columns]
    differences: np.ndarray = refit.coef - model.coef
    shifts: np.ndarray = abs(differences) / std_errors
    return float(shifts.max())
