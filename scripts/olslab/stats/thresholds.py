"""Thresholds that flag influential rows, as in R's olsrr package."""

import numpy as np

MAX_LISTED_ROWS = 20  # flagged rows that a result names


def compute_flag_thresholds(observation_count: int, rank: int) -> dict[str, float]:
    return {
        "high_leverage": 2 * rank / observation_count,
        "outlier": 2.0,
        "extreme_outlier": 3.0,
        "high_cooks": 4 / observation_count,
        "high_dffits": 2 * np.sqrt(rank / observation_count),
        "high_dfbetas": 2 / np.sqrt(observation_count),
    }


# The measure that each flag tests.
MEASURE_BY_FLAG = {
    "above_cutoff": "hat",
    "high_leverage": "hat",
    "outlier": "rstudent",
    "extreme_outlier": "rstudent",
    "high_cooks": "cooks_distance",
    "high_dffits": "dffits",
}


def flag_observations(
    measures: dict[str, np.ndarray], thresholds: dict[str, float]
) -> dict[str, np.ndarray]:
    # In a balanced design a leverage can equal its limit exactly; rounding must not flag it.
    return {
        flag: np.abs(measures[measure]) > thresholds[flag] * (1 + 1e-12)
        for flag, measure in MEASURE_BY_FLAG.items()
    }


def find_most_extreme_indices(
    scores: np.ndarray, flagged: np.ndarray, max_count: int
) -> np.ndarray:
    """Return the sorted indices of the `max_count` flagged rows of largest absolute score."""
    indices = np.flatnonzero(flagged)
    if len(indices) > max_count:
        flagged_scores = scores[indices]
        magnitudes = np.abs(flagged_scores)
        np.nan_to_num(magnitudes, copy=False)
        cutoff = np.partition(magnitudes, -max_count)[-max_count]
        candidates = np.flatnonzero(magnitudes >= cutoff)
        sort_keys = -magnitudes[candidates]
        order = np.argsort(sort_keys, kind="stable")[:max_count]
        selected = candidates[order]
        indices = indices[selected]
    return np.sort(indices)
