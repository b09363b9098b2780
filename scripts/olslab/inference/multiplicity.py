"""Multiplicity adjustments, which control the familywise error rate or the false discovery rate."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special
lazy from scipy.interpolate import CubicSpline
lazy from scipy.optimize import brentq
lazy from scipy.stats import qmc

from olslab.errors import OlslabError, format_suggestion
from olslab.inference.estimates import Estimates, compute_critical_value

ADJUSTMENT_METHODS = (
    "tukey", "dunnett", "mvt", "dunnettx", "scheffe", "sidak", "holm", "bonferroni", "fdr", "none",
)  # fmt: skip
STEPWISE_METHODS = ("holm", "fdr")  # they have no intervals of their own, and use Bonferroni's
MAX_EXACT_TUKEY_VALUES = 300  # for more values than this, the distribution is interpolated
MAX_MULTIVARIATE_T_TESTS = 1_000
SOBOL_BATCH_SIZE, SOBOL_BATCH_COUNT, PROJECTION_BIN_COUNT = 2**13, 16, 2**11

type SurvivalFunction = Callable[[np.ndarray], np.ndarray]  # maps |t| to an adjusted p-value


def adjust_for_multiplicity(
    estimates: Estimates, method: str, level: float, mean_count: float
) -> tuple[np.ndarray, float]:
    """Return the adjusted p-values and critical value. Tukey's method uses `mean_count`."""
    if not isinstance(method, str) or method not in ADJUSTMENT_METHODS:
        raise OlslabError(
            f"`adjust` is {method!r}, which is unsupported. "
            f"{format_suggestion(str(method), ADJUSTMENT_METHODS)}"
        )
    p_values, df = estimates.t_tests["p_value"].copy(), estimates.df
    defined_indices = np.flatnonzero(~np.isnan(p_values))
    test_count = len(defined_indices)
    if method == "none" or test_count < 2:
        return p_values, compute_critical_value(level, df)
    family = estimates.select_subset(defined_indices)
    statistics = np.abs(family.t_tests["statistic"])
    if method == "tukey":
        adjusted = compute_studentized_range_sf(np.sqrt(2) * statistics, mean_count, df)
        critical_value = compute_studentized_range_quantile(level, mean_count, df) / math.sqrt(2)
    elif method == "bonferroni" or method in STEPWISE_METHODS:
        adjusted = _adjust_p_values(p_values[defined_indices], method)
        critical_value = compute_critical_value(1 - (1 - level) / test_count, df)
    else:
        survival_function = _build_survival_function(family, method)
        adjusted = survival_function(statistics)
        critical_value = _invert_survival_function(survival_function, level, df)
    p_values[defined_indices] = np.minimum(adjusted, 1)
    return p_values, critical_value


def compute_correlation_root(estimates: Estimates) -> np.ndarray:
    """Return A of full column rank, with A A' the correlation of the estimates that vary."""
    root = estimates.covariance_root[estimates.std_errors > 0]
    norms = np.hypot.reduce(root, axis=1, initial=0)
    left_vectors, singular_values, _ = np.linalg.svd(root / norms[:, None], full_matrices=False)
    is_nonzero = singular_values > 1e-7
    correlation_root: np.ndarray = left_vectors[:, is_nonzero] * singular_values[is_nonzero]
    return correlation_root


def _adjust_p_values(p_values: np.ndarray, method: str) -> np.ndarray:
    """Apply the method of Bonferroni, Holm, or Benjamini and Hochberg to m p-values."""
    order, test_count = np.argsort(p_values), len(p_values)
    ranks = np.arange(1, test_count + 1)
    adjusted: np.ndarray = p_values * test_count
    if method == "holm":  # multiply the k-th smallest by m − k + 1
        adjusted[order] = np.maximum.accumulate(p_values[order] * ranks[::-1])
    elif method == "fdr":  # multiply it by m / k
        scaled = adjusted[order] / ranks
        adjusted[order[::-1]] = np.minimum.accumulate(scaled[::-1])
    return adjusted


def _build_survival_function(family: Estimates, method: str) -> SurvivalFunction:
    test_count, df = len(family.values), family.df

    def compute_sidak_sf(t: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            log_coverage = np.log1p(-_compute_radius_sf(t, 1, df))
        tails: np.ndarray = -np.expm1(test_count * log_coverage)
        return tails

    def compute_dunnettx_sf(t: np.ndarray) -> np.ndarray:
        """Approximate Dunnett's distribution as emmeans does, by mixing Tukey's and Šidák's."""
        tukey = compute_studentized_range_sf(np.sqrt(2) * t, count_means(test_count), df)
        tails: np.ndarray = ((test_count - 1) * tukey + compute_sidak_sf(t)) / test_count
        return tails

    if method == "dunnettx":
        return compute_dunnettx_sf
    if method == "sidak" or not (root := compute_correlation_root(family)).size:
        return compute_sidak_sf
    rank = root.shape[1]
    if method == "scheffe":
        return lambda t: _compute_radius_sf(t, rank, df)
    projections, probabilities = _discretize_max_projection(root)

    def compute_max_t_sf(t: np.ndarray) -> np.ndarray:
        """Integrate the radius exactly, and the direction numerically, within exact bounds."""
        tails = _compute_radius_sf(t[:, None] / projections, rank, df) @ probabilities
        return np.asarray(np.clip(tails, _compute_radius_sf(t, 1, df), compute_sidak_sf(t)))

    return compute_max_t_sf


def count_means(pair_count: int) -> float:
    """Return the number of means that have `pair_count` pairs; it may be fractional."""
    return float(1 + np.sqrt(1 + 8 * pair_count)) / 2


def _compute_radius_sf(radius: np.ndarray, rank: int, df: float) -> np.ndarray:
    """Return the probability that a spherical t vector of dimension `rank` exceeds `radius`."""
    if np.isinf(df):
        return np.asarray(special.chdtrc(rank, radius**2))
    return np.asarray(special.fdtrc(rank, df, radius**2 / rank))


def _discretize_max_projection(root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the values and probabilities of max |`root` u|, for a uniform unit vector u.

    The largest |t| is that maximum times an independent radius. The quasi-random directions have
    a fixed seed, so the result is reproducible.
    """
    if len(root) > MAX_MULTIVARIATE_T_TESTS:
        raise OlslabError(
            f"`adjust` is Dunnett's method, whose limit is {MAX_MULTIVARIATE_T_TESTS} tests; "
            f"got {len(root)}. Use 'sidak' or 'holm'."
        )
    sampler, batches = qmc.MultivariateNormalQMC(np.zeros(root.shape[1]), rng=0), []
    for _ in range(SOBOL_BATCH_COUNT):
        points = sampler.random(SOBOL_BATCH_SIZE)
        projections, norms = np.abs(points @ root.T), np.linalg.norm(points, axis=1)
        batches.append(projections.max(axis=1) / norms)
    maxima = np.concatenate(batches)
    bins = (maxima * PROJECTION_BIN_COUNT).astype(int)
    counts, sums = np.bincount(bins), np.bincount(bins, maxima)
    return sums[counts > 0] / counts[counts > 0], counts[counts > 0] / len(maxima)


def _invert_survival_function(function: SurvivalFunction, level: float, df: float) -> float:
    """Return the |t| whose adjusted p-value is 1 − `level`."""

    def compute_excess(t: float) -> float:
        return float(function(np.array([t]))[0]) - (1 - level)

    upper = compute_critical_value(level, df)
    while compute_excess(upper) > 0:
        upper *= 2
    return float(brentq(compute_excess, 0, upper))


def compute_studentized_range_sf(q: np.ndarray, mean_count: float, df: float) -> np.ndarray:
    """Return the probability that the studentized range of `mean_count` values exceeds `q`."""
    if len(q) > MAX_EXACT_TUKEY_VALUES:
        grid = np.linspace(0, np.sqrt(min(q.max(), 1e3)) + 0.1, MAX_EXACT_TUKEY_VALUES) ** 2
        log_values = np.log(np.maximum(compute_studentized_range_sf(grid, mean_count, df), 1e-300))
        return np.minimum(np.exp(CubicSpline(grid, log_values)(np.minimum(q, grid[-1]))), 1)
    s, weights = _discretize_sd_ratio(df)
    # Given the maximum z, the range exceeds q·s unless all other values are within q·s of z.
    z = np.arange(-8, 10, step := 0.25 if mean_count < 10 else 0.125)
    normal_cdf = special.ndtr(z)
    density = (
        step
        * mean_count
        * np.exp(-(z**2) / 2)
        / np.sqrt(2 * np.pi)
        * normal_cdf ** (mean_count - 1)
    )

    def compute_tail_probability(width: float) -> float:
        with np.errstate(divide="ignore"):
            ratios = special.ndtr(z - width * s[:, None]) / normal_cdf
            log_within_range = np.log1p(
                -np.minimum(ratios, 1)
            )  # rounding can exceed 1 if `width` is near 0
        return float(weights @ -np.expm1((mean_count - 1) * log_within_range) @ density)

    return np.minimum([compute_tail_probability(width) for width in q], 1)


@lru_cache(maxsize=64)
def compute_studentized_range_quantile(level: float, mean_count: float, df: float) -> float:
    """Solve by the secant method, starting from the unadjusted and Bonferroni bounds."""
    pair_count, target = mean_count * (mean_count - 1) / 2, np.log(1 - level)
    q = [
        np.sqrt(2) * compute_critical_value(1 - (1 - level) / count, df)
        for count in (1, pair_count)
    ]
    errors = list(np.log(compute_studentized_range_sf(np.array(q), mean_count, df)) - target)
    while abs(errors[-1]) > 1e-10 and len(q) < 30:
        q.append(q[-1] * (q[-2] / q[-1]) ** (errors[-1] / (errors[-1] - errors[-2])))
        errors.append(
            np.log(compute_studentized_range_sf(np.array(q[-1:]), mean_count, df)[0]) - target
        )
    return float(q[-1])


def _discretize_sd_ratio(df: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a logarithmic grid of s / σ, and the probability of each point."""
    if np.isinf(df):
        return np.ones(1), np.ones(1)
    quantiles = special.gammaincinv(df / 2, 1e-14), special.gammainccinv(df / 2, 1e-14)
    low, high = np.log(2 * np.array(quantiles) / df) / 2
    log_values = np.arange(low, high, min(0.07, 0.5 / np.sqrt(df)))
    weights = np.exp(df * (log_values - np.expm1(2 * log_values) / 2))
    return np.exp(log_values), weights / weights.sum()
