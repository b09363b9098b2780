"""Rows on which a conclusion depends.

The rows must be outliers by a test whose level is `ASSUMPTION_ALPHA` in all, or nearly determine
their own fitted value. Leaving them out must also change a verdict or a size.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import ClaimChange, Remedy, describe_refit, refit_on_rows
from olslab.models.glm import GeneralizedLinearModel
from olslab.stats.diagnostics import ASSUMPTION_ALPHA

CLUSTER_ALPHA = 0.01  # the share of ASSUMPTION_ALPHA for the high-leverage rows together
MAX_CLUSTER_ROWS = 5
DOMINANT_LEVERAGE = 0.8
MIN_RELATIVE_CHANGE = 0.2  # in an estimate whose verdict stays
MIN_P_VALUE_RATIO = 3  # a move from 0.049 to 0.051 changes no conclusion

type InfluentialRows = tuple[Finding, Fit]  # the finding, and the fit without its rows


def find_influential_rows(
    fit: Fit, claims: list[Claim], measures: pd.DataFrame, level: float
) -> InfluentialRows | None:
    """Test one row, then a cluster. `measures` has one row per observation."""
    leverage = measures["hat"].to_numpy(dtype=float)
    candidates = [
        _remove_rows(fit, claims, indices, level, is_cluster)
        for indices, is_cluster in (
            (_select_single_row(fit, measures), False),
            (_select_cluster(fit, leverage), True),
        )
        if len(indices)
    ]
    found = [candidate for candidate in candidates if candidate]
    return min(found, key=lambda pair: pair[0]["kind"] != "decisive_rows", default=None)


def find_sole_rows(fit: Fit, measures: pd.DataFrame) -> list[Finding]:
    """Report the rows of leverage 1, if a term of one column is not estimable without them."""
    model, is_sole = fit.model, measures["hat"].to_numpy(dtype=float) == 1
    if not 1 <= is_sole.sum() <= MAX_CLUSTER_ROWS:
        return []
    weights = model.frame.weights_or_ones.copy()
    weights[model.observation_selector] *= ~is_sole
    refit, design = model.refit(replace(model.frame, weights=weights)), model.design
    columns = [
        design.column_names[index]
        for index in np.setdiff1d(refit.aliased_columns, model.aliased_columns)
        if design.assign.count(design.assign[index]) == 1
    ]
    rows = [str(name) for name in model.observation_names[is_sole]]
    return [Finding(kind="sole_rows", rows=rows, columns=columns)] if columns else []


def _select_single_row(fit: Fit, measures: pd.DataFrame) -> np.ndarray:
    """Return the index of the suspect row with the largest Cook's distance, if there is one.

    This is a weighted Bonferroni test: each row's share of the level is proportional to
    h / (1 − h), which depends on the predictors only.
    """
    leverage = measures["hat"].to_numpy(dtype=float)
    studentized = np.abs(measures["rstudent"].to_numpy(dtype=float))
    distances = np.nan_to_num(measures["cooks_distance"].to_numpy(dtype=float))
    potentials = leverage / np.where(leverage < 1, 1 - leverage, np.inf)
    levels = (ASSUMPTION_ALPHA - CLUSTER_ALPHA) * potentials / (potentials.sum() or 1)
    is_suspect = studentized > 2  # avoids a p-value for every row
    p_values = 2 * special.stdtr(fit.model.reference_df - 1, -studentized[is_suspect])
    is_suspect[is_suspect] = p_values < levels[is_suspect]
    is_dominant = leverage > max(DOMINANT_LEVERAGE, 3 * leverage.mean())
    indices = np.flatnonzero(is_suspect | (is_dominant & (leverage < 1)))
    ranking = np.argsort(-distances[indices], kind="stable")
    selected: np.ndarray = indices[ranking[:1]]
    return selected


def _select_cluster(fit: Fit, leverage: np.ndarray) -> np.ndarray:
    """Return the indices of a few high-leverage rows, which can mask each other."""
    indices = np.flatnonzero((leverage > 2 * leverage.mean()) & (leverage < 1))
    is_few = 2 <= len(indices) <= min(MAX_CLUSTER_ROWS, fit.df_residual // 4)
    return indices if is_few else indices[:0]


def _remove_rows(
    fit: Fit, claims: list[Claim], indices: np.ndarray, level: float, is_cluster: bool
) -> InfluentialRows | None:
    model = fit.model
    frame_indices = np.arange(model.design.row_count)
    removed = frame_indices[model.observation_selector][indices]
    try:
        refit = refit_on_rows(fit, np.delete(frame_indices, removed))
    except OlslabError:  # such as a factor with one level left
        return None
    if refit.rank < fit.rank or refit.model.is_perfect_fit:
        return None
    if isinstance(refit.model, GeneralizedLinearModel) and refit.model.convergence_message:
        return None
    reduction = max(model.deviance - refit.model.deviance, 0)
    statistic, p_value = model.family.test_deviance_reduction(
        reduction, len(indices), refit.model.dispersion, refit.df_residual
    )
    if is_cluster and p_value >= CLUSTER_ALPHA:
        return None
    remedy = describe_refit(refit, "without_rows", claims, level)
    finding = Finding(
        kind="decisive_rows",
        rows=[str(name) for name in model.observation_names[indices]],
        statistic=float(statistic),
        p_value=float(p_value),
        remedy=remedy,
    )
    if is_verdict_changed(remedy):
        return finding, refit
    remedy["changes"] = list(filter(_is_resized, remedy["pairs"]))
    finding["kind"] = "influential_rows"
    return (finding, refit) if remedy["changes"] else None


def is_verdict_changed(remedy: Remedy) -> bool:
    """Return whether `remedy` changes a verdict by more than a step across the threshold."""
    return any(map(_is_decisive, remedy["changes"]))


def _is_decisive(change: ClaimChange) -> bool:
    before, after = change["before"], change["after"]
    if after is None:
        return False
    smaller, larger = sorted((before["p_value"], after["p_value"]))
    is_reversed = before["significant"] and after["significant"]
    return is_reversed or larger > MIN_P_VALUE_RATIO * smaller


def _is_resized(change: ClaimChange) -> bool:
    before, after = change["before"], change["after"]
    if not (after and before["significant"] and "size" in before and "size" in after):
        return False
    size = before["size"]
    shift = abs(after["size"]["estimate"] - size["estimate"])
    return shift > max(size["std_error"], MIN_RELATIVE_CHANGE * abs(size["estimate"]))
