"""Descriptive statistics: quantiles, weighted means, covariances, correlations and leverages."""

import statistics
from collections.abc import Callable
from typing import Literal

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.arguments import TransformState, call_with_r_arguments
from olslab.formula.functions import FORMULA_FUNCTIONS
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.base.arithmetic import round_to_significant_digits
from olslab.interpreter.builtins.base.summaries import apply_na_rm
from olslab.interpreter.builtins.formula_functions import call_formula_function
from olslab.interpreter.objects import (
    NamedVector,
    RArguments,
    RDataFrame,
    RMatrix,
    RValue,
    RVector,
    flatten_to_numeric,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import LogicalVector, VectorValue, get_backing_array

MAX_COVARIANCE_COLUMN_COUNT = 300

type _MissingValuePolicy = Literal["everything", "complete.obs", "pairwise.complete.obs"]
_MISSING_VALUE_POLICIES: tuple[_MissingValuePolicy, ...] = (
    "everything",
    "complete.obs",
    "pairwise.complete.obs",
)


@register_builtin("quantile", package="stats", nonempty=True)
def compute_quantiles(
    x: RValue, probs: RValue = None, na_rm: RValue = None, names: RValue = None
) -> RVector:
    probabilities = np.linspace(0, 1, 5) if probs is None else flatten_to_numeric(probs)
    result = call_formula_function(
        "quantile", x=flatten_to_numeric(x), probs=probabilities, na_rm=na_rm
    )
    values = np.resize(flatten_to_numeric(result), len(probabilities))  # one NA, if `x` is all NA
    labels = [f"{100 * probability:.7g}%" for probability in probabilities]
    return NamedVector(values, labels) if parse_flag_argument(names, True) else values


@register_builtin("IQR", package="stats", nonempty=True)
def compute_interquartile_range(x: RValue, na_rm: RValue = None) -> np.ndarray:
    return np.diff(flatten_to_numeric(compute_quantiles(x, np.array([0.25, 0.75]), na_rm)))


@register_builtin("weighted.mean", package="stats", inexact=True)
def compute_weighted_mean(x: RValue, w: RValue) -> float:
    values, weights = flatten_to_numeric(x), flatten_to_numeric(w)
    if len(values) != len(weights):
        raise OlslabError(f"`w` must have the length of `x`, {len(values)}, not {len(weights)}")
    return float((values * weights).sum() / weights.sum())


def _compute_pairwise(
    x: RValue,
    y: RValue,
    policy: _MissingValuePolicy,
    compute_statistic: Callable[[np.ndarray, np.ndarray], float],
) -> RVector:
    """Compute a statistic for each pair of a column of `x` and a column of `y`."""
    left, right = coerce_to_matrix(x), coerce_to_matrix(x if y is None else y)
    if len(left.values) != len(right.values):
        raise OlslabError(
            f"`x` and `y` differ in length: {len(left.values)} and {len(right.values)}"
        )
    if left.values.shape[1] * right.values.shape[1] > MAX_COVARIANCE_COLUMN_COUNT**2:
        raise OlslabError(f"the variables are past the limit of {MAX_COVARIANCE_COLUMN_COUNT}")
    is_complete = ~np.isnan(np.hstack([left.values, right.values])).any(axis=1)

    def compute_entry(u: np.ndarray, v: np.ndarray) -> float:
        if policy != "everything":
            mask = is_complete if policy == "complete.obs" else ~np.isnan(u + v)
            u, v = u[mask], v[mask]
        return compute_statistic(u, v) if u.size else np.nan

    values = np.array([[compute_entry(u, v) for v in right.values.T] for u in left.values.T])
    if isinstance(x, RDataFrame | RMatrix) or isinstance(y, RDataFrame | RMatrix):
        shape = (left.values.shape[1], right.values.shape[1])
        return RMatrix(values.reshape(shape), left.column_names, right.column_names)
    return values.ravel()


def _compute_sample_covariance(x: np.ndarray, y: np.ndarray) -> float:
    return float((x - x.mean()) @ (y - y.mean()) / (len(x) - 1))


def compute_pearson_correlation(x: np.ndarray, y: np.ndarray) -> float:
    scale = np.sqrt(_compute_sample_covariance(x, x) * _compute_sample_covariance(y, y))
    correlation: float = _compute_sample_covariance(x, y) / scale  # NumPy's, so 1 / 0 is Inf
    return correlation


def compute_spearman_correlation(x: np.ndarray, y: np.ndarray) -> float:
    return compute_pearson_correlation(_compute_ranks(x), _compute_ranks(y))


def _compute_ranks(x: np.ndarray) -> np.ndarray:
    """Rank the values, giving ties their mean rank."""
    _, tie_indices, tie_sizes = np.unique(x, return_inverse=True, return_counts=True)
    return np.where(np.isnan(x), np.nan, (np.cumsum(tie_sizes) - (tie_sizes - 1) / 2)[tie_indices])


@register_builtin("var", package="stats", inexact=True)
def compute_variance(x: RValue, y: RValue = None, na_rm: RValue = None) -> RVector:
    policy: _MissingValuePolicy = "complete.obs" if parse_flag_argument(na_rm) else "everything"
    return _compute_pairwise(x, y, policy, _compute_sample_covariance)


@register_builtin("cov", package="stats", inexact=True)
def compute_covariance(x: RValue, y: RValue = None, use: RValue = None) -> RVector:
    policy = match_choice_argument(use, *_MISSING_VALUE_POLICIES)
    return _compute_pairwise(x, y, policy, _compute_sample_covariance)


@register_builtin("cor", package="stats", inexact=True)
def compute_correlation(
    x: RValue, y: RValue = None, use: RValue = None, method: RValue = None
) -> RVector:
    policy = match_choice_argument(use, *_MISSING_VALUE_POLICIES)
    if match_choice_argument(method, "pearson", "spearman") == "spearman":
        return _compute_pairwise(x, y, policy, compute_spearman_correlation)
    return _compute_pairwise(x, y, policy, compute_pearson_correlation)


@register_builtin("hat", package="stats", inexact=True, nonempty=True)
def compute_leverages(x: RValue, intercept: RValue = None) -> np.ndarray:
    """Compute the leverages of the design matrix `x`."""
    design = coerce_to_matrix(x).values
    if not design.size or not np.isfinite(design).all():
        raise OlslabError("`x` must hold finite numbers only")
    if parse_flag_argument(intercept, True):
        design = np.column_stack([np.ones(len(design)), design])
    norms = np.linalg.norm(design, axis=0)
    u, singular_values, _ = np.linalg.svd(design / np.where(norms, norms, 1), full_matrices=False)
    return np.asarray((u[:, singular_values > 1e-7 * singular_values[0]] ** 2).sum(axis=1))


@register_builtin("mean", package="base", inexact=True)
def compute_mean(x: RValue, trim: RValue = None, na_rm: RValue = None) -> float:
    values, fraction = apply_na_rm(x, na_rm), parse_number_argument(trim, "trim", 0)
    if not values.size or np.isnan(values).any():
        return np.nan
    if fraction <= 0:
        return float(values.mean())
    count = min(int(len(values) * fraction), (len(values) - 1) // 2)
    return float(np.sort(values)[count : len(values) - count].mean())


@register_builtin("mad", package="stats", inexact=True, nonempty=True)
def compute_median_deviation(x: RValue, *, constant: RValue = None, na_rm: RValue = None) -> float:
    values = apply_na_rm(x, na_rm)
    deviations = np.abs(values - np.median(values))
    return parse_number_argument(constant, "constant", 1.4826) * float(np.median(deviations))


@register_builtin("fivenum", package="stats")
def compute_five_numbers(x: RValue) -> np.ndarray:
    """Compute the extremes, Tukey's hinges and the median."""
    values = np.sort(apply_na_rm(x, LogicalVector(np.ones(1))))
    if isinstance(x, NamedVector) or not values.size:
        raise OlslabError("fivenum() is supported for numbers without names")
    half = (len(values) + 1) // 2
    numbers: list[float] = values.tolist()
    medians = map(statistics.median, (numbers[:half], numbers, numbers[-half:]))
    return np.array([numbers[0], *medians, numbers[-1]])


def restore_ties(vector: VectorValue) -> VectorValue:
    """Round numbers to 10 digits, so that a perturbed run has the same strata and ranks."""
    if not isinstance(vector, np.ndarray):
        return vector
    return flatten_to_numeric(round_to_significant_digits(vector, np.asarray(10.0)))


def split_at_quantiles(values: np.ndarray, bin_count: int) -> list[np.ndarray]:
    """Return the indices in each interval between quantiles, which is closed on the right."""
    edges = np.unique(
        flatten_to_numeric(compute_quantiles(values, np.linspace(0, 1, bin_count + 1)))
    )
    bins = np.searchsorted(edges[1:-1], values)
    return [np.flatnonzero(bins == index) for index in np.unique(bins)]


def _register_spline(name: str) -> None:
    @register_builtin(name, package="splines", plain=True, nonempty=True)
    def build_basis(*, dots: RArguments) -> RMatrix:
        """Build the basis of a formula's function, with its interior knots as an attribute."""
        state = TransformState()
        values = get_backing_array(
            call_with_r_arguments(FORMULA_FUNCTIONS[name], dots, transform_state=state)
        )
        basis = state["basis"]
        knots = basis.t[basis.k + 1 : -basis.k - 1]
        labels = [f"{100 * (k + 1) / (len(knots) + 1):.7g}%" for k in range(len(knots))]
        names = [str(k + 1) for k in range(values.shape[1])]
        return RMatrix(
            values, None, names, attributes={"knots": NamedVector(knots, labels, "knots")}
        )


_register_spline("bs")
_register_spline("ns")
