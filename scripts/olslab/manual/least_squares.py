"""Regression from sums alone, as in a textbook.

This shares no arithmetic with lm(), so that each checks the other.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from olslab.formula.design_matrix import GroupedDesign

MANUAL_CONFIDENCE_LEVEL = 0.95

type ManualSums = dict[str, Any]  # saved as JSON; the keys depend on the method
type ManualColumns = dict[str, np.ndarray]


@np.errstate(all="ignore")  # a perfect fit divides by zero; the lesson says so
def compute_simple_regression(x: np.ndarray, y: np.ndarray) -> tuple[ManualSums, ManualColumns]:
    n = len(y)

    # The compact model predicts the mean for everyone.
    mean_y = y.mean()
    error_c = y - mean_y
    sse_c = np.sum(error_c**2)

    # The augmented model is a line through the point of means.
    mean_x = x.mean()
    x_diff = x - mean_x
    slope_numerator = np.sum(x_diff * error_c)
    slope_denominator = np.sum(x_diff**2)
    slope = slope_numerator / slope_denominator
    intercept = mean_y - slope * mean_x
    pred_a = intercept + slope * x
    error_a = y - pred_a
    sse_a = np.sum(error_a**2)

    # Dividing both sums by n − 1 gives the same slope under other names.
    covariance = slope_numerator / (n - 1)
    variance = slope_denominator / (n - 1)

    comparison = compute_pre_and_f(n, sse_c, 1, sse_a, 2)
    sigma = comparison["sigma"]
    se_slope = sigma / np.sqrt(slope_denominator)
    se_intercept = sigma * np.sqrt(1 / n + mean_x**2 / slope_denominator)

    sums = {
        "mean_x": mean_x,
        "mean_y": mean_y,
        "slope_numerator": slope_numerator,
        "slope_denominator": slope_denominator,
        "slope": slope,
        "intercept": intercept,
        "covariance": covariance,
        "variance": variance,
        "slope_from_covariance": covariance / variance,
        **comparison,
        "t": np.sign(slope) * np.sqrt(comparison["f"]),
        "coefficients": [
            summarize_coefficient(intercept, se_intercept, n - 2),
            summarize_coefficient(slope, se_slope, n - 2),
        ],
    }
    return sums, {
        "x": x,
        "y": y,
        "error_c": error_c,
        "sq_error_c": error_c**2,
        "x_diff": x_diff,
        "sq_x_diff": x_diff**2,
        "product": x_diff * error_c,
        "pred_a": pred_a,
        "error_a": error_a,
        "sq_error_a": error_a**2,
        "leverage": 1 / n + x_diff**2 / slope_denominator,
    }


class SweepResult(NamedTuple):
    estimable_columns: list[int]
    sweeps: list[ManualSums]
    estimates: np.ndarray
    slope_weights: np.ndarray  # each estimate as a linear combination of the slopes
    squared_norms: np.ndarray
    errors: np.ndarray
    leverage: np.ndarray


@np.errstate(all="ignore")
def sweep_columns(x: np.ndarray, y: np.ndarray, weights: np.ndarray, tol: float) -> SweepResult:
    """Regress `y` on each column's residuals in turn (Gram–Schmidt). This overwrites `x`."""
    z, squared_norms, projection_slopes, estimable_columns = orthogonalize_columns(x, weights, tol)
    error_a, leverage, sweeps = y.copy(), np.zeros(len(y)), []
    for column, squared_norm in zip(z.T, squared_norms, strict=True):
        numerator = np.sum(weights * column * error_a)
        slope = numerator / squared_norm
        error_a -= slope * column
        leverage += weights * column**2 / squared_norm
        sse = np.sum(weights * error_a**2)
        sweeps.append(
            {"numerator": numerator, "denominator": squared_norm, "slope": slope, "sse": sse}
        )

    # Back substitution: the last slope is a coefficient, and each earlier one includes the
    # contribution of the later columns, which is subtracted.
    p = len(estimable_columns)
    estimates, slope_weights = np.zeros(p), np.eye(p)
    for j in reversed(range(p)):
        sweeps[j]["shared"] = projection_slopes[j, j + 1 :] @ estimates[j + 1 :]
        estimates[j] = sweeps[j]["slope"] - sweeps[j]["shared"]
        slope_weights[j] -= projection_slopes[j, j + 1 :] @ slope_weights[j + 1 :]

    return SweepResult(
        estimable_columns, sweeps, estimates, slope_weights, squared_norms, error_a, leverage
    )


@np.errstate(all="ignore")
def compute_multiple_regression(
    augmented: SweepResult, compact: SweepResult, y: np.ndarray, weights: np.ndarray
) -> tuple[ManualSums, ManualColumns]:
    """Compare the augmented model (a) with the compact model (c)."""
    n, p, error_a, error_c = (
        int(np.count_nonzero(weights)),
        len(augmented.estimable_columns),
        augmented.errors,
        compact.errors,
    )

    # The slopes are uncorrelated, with variance σ² / squared norm; each estimate combines them.
    sse_c, sse_a = np.sum(weights * error_c**2), np.sum(weights * error_a**2)
    comparison = compute_pre_and_f(n, sse_c, len(compact.estimable_columns), sse_a, p)
    std_errors = comparison["sigma"] * np.sqrt(
        augmented.slope_weights**2 @ (1 / augmented.squared_norms)
    )

    coefficients = [
        summarize_coefficient(b, se, n - p)
        for b, se in zip(augmented.estimates, std_errors, strict=True)
    ]
    sums = {
        **comparison,
        "kept": augmented.estimable_columns,
        "sweeps": augmented.sweeps,
        "coefficients": coefficients,
    }
    return sums, {
        "y": y,
        "error_c": error_c,
        "sq_error_c": weights * error_c**2,
        "pred_a": y - error_a,
        "error_a": error_a,
        "sq_error_a": weights * error_a**2,
        "leverage": augmented.leverage,
    }


def orthogonalize_columns(
    x: np.ndarray, weights: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]:
    """Return the orthogonalized columns, their squared norms, the slopes and the column indices.

    A column whose residual norm is below `tol` × its norm is aliased, and is dropped.
    """
    squared_norms, projection_slopes = np.zeros(x.shape[1]), np.eye(x.shape[1])
    estimable_columns: list[int] = []
    for j, column in enumerate(x.T):
        k = len(estimable_columns)
        residuals, slopes = project_onto_columns(column, x[:, :k], squared_norms[:k], weights)
        squared_norm = np.sum(weights * residuals**2)
        if squared_norm > tol**2 * np.sum(weights * column**2):
            x[:, k], squared_norms[k], projection_slopes[:k, k] = residuals, squared_norm, slopes
            estimable_columns.append(j)
    k = len(estimable_columns)
    return x[:, :k], squared_norms[:k], projection_slopes[:k, :k], estimable_columns


def project_onto_columns(
    y: np.ndarray, orthogonal_columns: np.ndarray, squared_norms: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the residuals and slopes of `y` on orthogonal columns; each slope is Σzy / Σz²."""
    slopes = np.zeros(len(squared_norms))
    for _ in range(2):  # the second pass corrects the rounding error of the first
        correction = (weights * y) @ orthogonal_columns / squared_norms
        y, slopes = y - orthogonal_columns @ correction, slopes + correction
    return y, slopes


def compute_pre_and_f(n: int, sse_c: float, p_c: int, sse_a: float, p_a: int) -> ManualSums:
    """Compare the compact model, of `p_c` parameters, with the augmented one, of `p_a`."""
    df = np.float64(n - p_a or np.nan)
    pre = max(1 - sse_a / sse_c, 0.0)
    f_numerator = pre / np.float64(p_a - p_c)
    f_denominator = sse_a / sse_c / df  # 1 − PRE, without cancellation
    f = f_numerator / f_denominator
    return {
        "n": n,
        "parameters_c": p_c,
        "parameters_a": p_a,
        "sse_c": sse_c,
        "sse_a": sse_a,
        "pre": pre,
        "f_numerator": f_numerator,
        "f_denominator": f_denominator,
        "f": f,
        "sigma": np.sqrt(sse_a / df),
    }


def summarize_coefficient(estimate: float, std_error: float, df: int) -> dict[str, float]:
    margin = special.stdtrit(df, (1 + MANUAL_CONFIDENCE_LEVEL) / 2) * std_error
    return {
        "estimate": estimate,
        "std_error": std_error,
        "t": estimate / std_error,
        "lower": estimate - margin,
        "upper": estimate + margin,
    }


class CompressedData(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    within_deviations: np.ndarray  # each row's other columns and y, less their group's means


def compress_grouped_data(
    design: GroupedDesign, y: np.ndarray, weights: np.ndarray
) -> CompressedData:
    """Return a small table with the same sums: group means, and a basis of the deviations."""
    level_count, varying_columns = len(design.level_rows), np.append(design.other_columns, -1)
    level_weights = np.bincount(design.codes, weights, level_count)
    deviations = np.asfortranarray(np.column_stack([design.other_design.build_block(), y]))
    means = np.column_stack([design.level_rows, np.zeros(level_count)])
    for j, column in zip(varying_columns, deviations.T, strict=True):
        for _ in range(2):  # the second pass corrects the rounding error of the first
            correction = np.bincount(design.codes, weights * column, level_count) / np.where(
                level_weights, level_weights, 1
            )
            means[:, j] += correction
            column -= correction[design.codes]
    basis, squared_norms, _, _ = orthogonalize_columns(deviations.copy(order="F"), weights, 1e-15)
    slopes = np.zeros((len(squared_norms), means.shape[1]))
    slopes[:, varying_columns] = (basis.T * weights) @ deviations / squared_norms[:, None]
    table = np.asfortranarray(np.vstack([means, slopes]))
    return CompressedData(
        table[:, :-1], table[:, -1], np.append(level_weights, squared_norms), deviations
    )


def sweep_grouped_design(
    design: GroupedDesign, y: np.ndarray, weights: np.ndarray, tol: float
) -> SweepResult:
    """Run `sweep_columns` for a high-cardinality factor, on the compressed data.

    A row is its group's means plus its deviations, so its residual and leverage split likewise.
    """
    compressed = compress_grouped_data(design, y, weights)
    result = sweep_columns(compressed.x.copy(order="F"), compressed.y, compressed.weights, tol)
    is_estimable = np.isin(design.other_columns, result.estimable_columns)
    deviations, is_other_column = (
        compressed.within_deviations[:, :-1][:, is_estimable],
        np.isin(result.estimable_columns, design.other_columns),
    )
    errors = (
        result.errors[design.codes]
        + compressed.within_deviations[:, -1]
        - deviations @ result.estimates[is_other_column]
    )

    scaled_weights = result.slope_weights / np.sqrt(result.squared_norms)
    means, slopes = (
        compressed.x[: len(design.level_rows), result.estimable_columns] @ scaled_weights,
        scaled_weights[is_other_column],
    )
    leverage = np.empty(len(y))
    order = np.argsort(design.codes, kind="stable")
    for mean, rows in zip(means, np.split(order, np.bincount(design.codes).cumsum()), strict=False):
        leverage[rows] = weights[rows] * np.sum((mean + deviations[rows] @ slopes) ** 2, axis=1)
    return result._replace(errors=errors, leverage=leverage)
