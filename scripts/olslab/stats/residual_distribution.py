"""Summaries of the residuals' distribution: normal quantiles, spread and LOWESS trend."""

from typing import TypedDict

import numpy as np
from scipy import special

from olslab.models.linear import LinearModel
from olslab.r.quantiles import compute_quantiles
from olslab.stats.influence import compute_leave_one_out_residuals

MAX_EVEN_SPREAD_RATIO = 1.5  # the largest ratio of the two ends' spreads that counts as even


class LineCoefficients(TypedDict):
    intercept: float
    slope: float


class ResidualSpread(TypedDict):
    low: float
    high: float
    counts: list[int]
    cuts: list[float]  # the fitted values that separate each end from the rest
    shape: str  # even, widens, narrows or one row


def compute_normal_quantiles(values: np.ndarray) -> np.ndarray:
    """Return the standard normal quantile for the rank of each value."""
    n = len(values)
    offset = 3 / 8 if n <= 10 else 1 / 2
    order = np.argsort(values)
    ordered = values[order]
    if not (ordered[:-1] < ordered[1:]).all():  # ties need the stable sort, which is slower
        order = np.argsort(values, kind="stable")
    expected = np.empty(n)
    expected[order] = special.ndtri((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))
    return expected


def compute_qq_line(values: np.ndarray) -> LineCoefficients:
    """Return the Q-Q line through the quartiles, which is insensitive to the tails."""
    low, high = compute_quantiles(values, [0.25, 0.75])
    return {"intercept": (low + high) / 2, "slope": (high - low) / (2 * special.ndtri(0.75))}


def fit_trend_line(x: np.ndarray, y: np.ndarray) -> LineCoefficients | None:
    """Fit a least-squares line to the finite points."""
    is_finite = np.isfinite(y)
    x, y = x[is_finite], y[is_finite]
    if len(x) < 2 or _is_constant(x):
        return None
    slope = np.sum((x - x.mean()) * y) / np.sum((x - x.mean()) ** 2)
    return {"intercept": y.mean() - slope * x.mean(), "slope": slope}


def compare_residual_spread(model: LinearModel) -> ResidualSpread | None:
    """Compare the RMS residual in the lowest and highest thirds of the fitted values.

    Tied rows stay together, and no row is at both ends.
    """
    fitted, residuals = (
        model.fitted[model.observation_selector],
        model.weighted_residuals[model.observation_selector],
    )
    if len(fitted) < 9 or _is_constant(fitted):
        return None
    low, high = compute_quantiles(fitted, [1 / 3, 2 / 3])
    tie_tolerance = 1e-9 * np.ptp(fitted)
    lowest, highest = fitted <= low + tie_tolerance, fitted >= high - tie_tolerance
    if (overlap := lowest & highest).any():
        lowest, highest = (
            end & ~overlap if (end & ~overlap).any() else end for end in (lowest, highest)
        )
    if min(lowest.sum(), highest.sum()) < 3:
        return None
    low, high = (_compute_rms(residuals[end]) for end in (lowest, highest))
    shape, wide_mask, narrow_mask = (
        ("widens", highest, lowest) if high > low else ("narrows", lowest, highest)
    )
    largest_index = int(np.argmax(np.abs(residuals) * wide_mask))
    if max(low, high) <= MAX_EVEN_SPREAD_RATIO * min(low, high):
        shape = "even"
    elif residuals[largest_index] ** 2 > np.sum(residuals[wide_mask] ** 2) / 2:
        deleted_residuals, remaining_mask = (
            compute_leave_one_out_residuals(model, largest_index),
            wide_mask & (np.arange(len(wide_mask)) != largest_index),
        )
        if (
            _compute_rms(deleted_residuals[remaining_mask])
            <= MAX_EVEN_SPREAD_RATIO * _compute_rms(deleted_residuals[narrow_mask])
            + 8 * model.roundoff_error
        ):
            shape = "one row"
    return {
        "low": low,
        "high": high,
        "counts": [lowest.sum(), highest.sum()],
        "cuts": [_find_round_threshold(fitted, lowest), _find_round_threshold(fitted, ~highest)],
        "shape": shape,
    }


def _compute_rms(residuals: np.ndarray) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


def find_binary_values(response: np.ndarray) -> list[float] | None:
    """Return the two values of a binary response, or None."""
    low, high = float(response.min()), float(response.max())
    return [low, high] if len(response) > 2 and np.isin(response, [low, high]).all() else None


def _find_round_threshold(values: np.ndarray, lower_mask: np.ndarray) -> float:
    """Return a number of few digits that separates the values in `lower_mask` from the rest."""
    lower_max, upper_min = values[lower_mask].max(), values[~lower_mask].min()
    rounded = (float(f"{(lower_max + upper_min) / 2:.{digits}g}") for digits in range(1, 18))
    return next(
        threshold
        for threshold in rounded
        if abs(threshold - (lower_max + upper_min) / 2) <= (upper_min - lower_max) / 4
    )


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


LOWESS_SPAN = 2 / 3
LOWESS_ITERATIONS = 3


def fit_lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted `x` and the smoothed `y`, as R's lowess(x, y) does.

    Each value comes from a line fitted to the nearest points. Later passes downweight outliers.
    """
    order = np.argsort(x, kind="stable")
    x, y = np.asarray(x, dtype=float)[order], np.asarray(y, dtype=float)[order]
    anchors, robustness_weights = _select_anchor_indices(x), np.ones(len(x))
    for _ in range(1 + LOWESS_ITERATIONS):
        smoothed = np.interp(
            x, x[anchors], [_fit_local_line(x, y, robustness_weights, i) for i in anchors]
        )
        absolute_residuals = np.abs(y - smoothed)
        cutoff = 6 * np.median(absolute_residuals)
        if cutoff <= 1e-7 * absolute_residuals.mean():
            break
        robustness_weights = _compute_kernel_weights(absolute_residuals / cutoff, power=2)
    return x, smoothed


def _select_anchor_indices(x: np.ndarray) -> list[int]:
    """Select points about 1% of the range apart; the curve is interpolated between them."""
    anchors, min_spacing = [0], 0.01 * (x[-1] - x[0])
    while (anchor_x := x[anchors[-1]]) < x[-1]:
        next_index, end_index = np.searchsorted(x, [anchor_x, anchor_x + min_spacing], side="right")
        anchors.append(int(max(next_index, end_index - 1)))
    return anchors


def _fit_local_line(x: np.ndarray, y: np.ndarray, robustness_weights: np.ndarray, i: int) -> float:
    offsets = x - x[i]
    distances = np.abs(offsets)
    neighbour_count = min(len(x), max(2, int(LOWESS_SPAN * len(x) + 1e-7)))
    radius = np.partition(distances, neighbour_count - 1)[neighbour_count - 1]
    weights = robustness_weights * (
        _compute_kernel_weights(distances / radius, power=3) if radius else distances == 0
    )
    if not weights.any():
        return float(y[i])
    weights /= weights.sum()
    centre = weights @ offsets
    variance = weights @ (offsets - centre) ** 2
    if np.sqrt(variance) <= 0.001 * (x[-1] - x[0]):  # too little variation in x to estimate a slope
        return float(weights @ y)
    return float(weights @ y - centre * (weights * (offsets - centre)) @ y / variance)


def _compute_kernel_weights(u: np.ndarray, power: int) -> np.ndarray:
    """Return (1 − uᵖ)ᵖ, with R's cut-offs near 0 and 1."""
    return np.select([u <= 0.001, u <= 0.999], [1.0, (1 - u**power) ** power], 0.0)
