"""The pattern that a plot of residuals against fitted values shows, if it clearly shows one.

Each pattern has a threshold above which it is plain to see, and a much lower one under which it is
absent. A plot has an answer only if at most one pattern is present and all others are absent.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial
from scipy import special

from olslab.errors import DataError

BORDERLINE_PLOT_REASON = "The residual plot shows neither one clear pattern nor clearly none."
UNEVEN_PLOT_REASON = "The fitted values are too unevenly spread to read the residual plot."
MIN_ROW_COUNT = 25
MIN_DISTINCT_FITTED_COUNT = 8
MIN_SHARE_PER_THIRD = 0.12  # of the rows, in each third of the fitted values' range
# The share of the residuals' sum of squares that a polynomial in the fitted values accounts for.
MIN_CURVE_SHARE, MAX_NO_CURVE_SHARE = 0.45, 0.08
MIN_NO_CURVE_P_VALUE = 0.05  # many rows make a smaller share visible
# The largest of the three thirds' spreads, divided by the smallest.
MIN_FUNNEL_RATIO, MAX_EVEN_RATIO, MAX_EVEN_RATIO_ABOUT_CURVE = 2.75, 1.45, 2.0
# The largest absolute residual, divided by the second largest.
MIN_OUTLIER_GAP, MAX_NO_OUTLIER_GAP = 2.2, 1.3
# The smallest distance that a reader can judge, as a share of the range of an axis's values.
MIN_VISIBLE_DISTANCE = 0.06


class ResidualPattern(IntEnum):
    """The values of the quantity `residual_pattern_code`, which answer keys store."""

    NONE = 0
    CURVE = 1
    FUNNEL = 2
    OUTLIER = 3


class _PatternStrengths(NamedTuple):
    curve_share: float  # of a parabola
    has_no_curve: bool  # judged with a cubic, which also detects an S shape
    spread_ratio: float
    has_monotone_spread: bool
    spread_ratio_about_curve: float


def classify_residual_pattern(fitted: np.ndarray, residuals: np.ndarray) -> ResidualPattern:
    """Return the plot's pattern. Raise DataError if readers could reasonably disagree about it."""
    if len(fitted) < MIN_ROW_COUNT:
        raise DataError(f"A pattern cannot be judged from fewer than {MIN_ROW_COUNT} rows.")
    magnitudes = np.abs(residuals)
    second_index, largest_index = np.argsort(magnitudes)[-2:]
    outlier_gap = magnitudes[largest_index] / magnitudes[second_index]
    # A curve or a funnel must not depend on one point.
    trimmed = _measure_patterns(
        np.delete(fitted, largest_index), np.delete(residuals, largest_index)
    )
    is_shapeless = trimmed.has_no_curve and trimmed.spread_ratio <= MAX_EVEN_RATIO
    if outlier_gap >= MIN_OUTLIER_GAP and is_shapeless:
        return ResidualPattern.OUTLIER
    if outlier_gap <= MAX_NO_OUTLIER_GAP:
        both = (trimmed, _measure_patterns(fitted, residuals))
        if all(one.has_no_curve and one.spread_ratio <= MAX_EVEN_RATIO for one in both):
            return ResidualPattern.NONE
        if all(_is_curve(one) for one in both):
            return ResidualPattern.CURVE
        if all(_is_funnel(one) for one in both):
            return ResidualPattern.FUNNEL
    raise DataError(BORDERLINE_PLOT_REASON)


def find_highest_point(fitted: np.ndarray, heights: np.ndarray) -> int:
    """Return the index of the largest of `heights`.

    Raise DataError unless it and all points of a similar height are clearly in one half of the
    range of `fitted`.
    """
    top, height_range = float(heights.max()), float(np.ptp(heights))
    candidates: list[float] = fitted[heights >= top - MIN_VISIBLE_DISTANCE * height_range].tolist()
    middle, margin = compute_midrange(fitted), MIN_VISIBLE_DISTANCE * float(np.ptp(fitted))
    if min(candidates) <= middle + margin and max(candidates) >= middle - margin:
        raise DataError("The most extreme residual is not clearly in one half of the plot.")
    return int(heights.argmax())


def compute_midrange(values: np.ndarray) -> float:
    return (float(values.min()) + float(values.max())) / 2


def _is_curve(strengths: _PatternStrengths) -> bool:
    return (
        strengths.curve_share >= MIN_CURVE_SHARE
        and strengths.spread_ratio_about_curve <= MAX_EVEN_RATIO_ABOUT_CURVE
    )


def _is_funnel(strengths: _PatternStrengths) -> bool:
    return (
        strengths.spread_ratio >= MIN_FUNNEL_RATIO
        and strengths.has_monotone_spread
        and strengths.has_no_curve
    )


def _measure_patterns(fitted: np.ndarray, residuals: np.ndarray) -> _PatternStrengths:
    positions = (fitted - fitted.min()) / (np.ptp(fitted) or 1)
    thirds = np.minimum(3 * positions, 2).astype(int)
    row_counts, distinct_count = np.bincount(thirds, minlength=3), len(set(positions.round(6)))
    if (
        row_counts.min() < MIN_SHARE_PER_THIRD * len(fitted)
        or distinct_count < MIN_DISTINCT_FITTED_COUNT
    ):
        raise DataError(UNEVEN_PLOT_REASON)
    about_line, about_parabola, about_cubic = (
        residuals - Polynomial.fit(positions, residuals, degree)(positions) for degree in (1, 2, 3)
    )

    def compute_spreads(deviations: np.ndarray) -> np.ndarray:
        variances: np.ndarray = np.bincount(thirds, deviations**2) / row_counts
        spreads: np.ndarray = (variances + np.finfo(float).eps * residuals.var()) ** 0.5
        return spreads

    def compute_share(deviations: np.ndarray) -> float:
        return float(1 - (deviations @ deviations) / (about_line @ about_line))

    spreads, curve_spreads = compute_spreads(about_line), compute_spreads(about_parabola)
    cubic_share = compute_share(about_cubic)
    p_value = special.betaincc(1, (len(fitted) - 4) / 2, cubic_share)  # of the two terms' F test
    return _PatternStrengths(
        curve_share=compute_share(about_parabola),
        has_no_curve=bool(cubic_share <= MAX_NO_CURVE_SHARE and p_value >= MIN_NO_CURVE_P_VALUE),
        spread_ratio=float(spreads.max() / spreads.min()),
        has_monotone_spread=bool(np.argsort(spreads)[1] == 1),
        spread_ratio_about_curve=float(curve_spreads.max() / curve_spreads.min()),
    )
