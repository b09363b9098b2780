"""lm()'s value of each manual quantity, with a bound on their difference from rounding error.

Both methods are backward stable: each is exact for data perturbed by a few rounding errors. The
effect on the residuals depends on the terms that cancel in y − Xb, and on the condition number of
X. Every tolerance here follows from that bound.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.manual.least_squares import MANUAL_CONFIDENCE_LEVEL
from olslab.models.linear import LinearModel
from olslab.models.qr import EPSILON


class ExpectedValue(NamedTuple):
    value: float
    tolerance: float


type ExpectedTree = ExpectedValue | Mapping[str, ExpectedTree] | Sequence[ExpectedTree]


class RoundoffBounds:
    def __init__(self, model: LinearModel) -> None:

        self.unit_roundoff = EPSILON * (64 + 4 * np.sqrt(model.observation_count))
        self.condition_number = max(
            1.0, float(np.linalg.norm(model.column_norms[:, None] * model.covariance_root))
        )
        self.relative_error = (
            self.unit_roundoff * self.condition_number
        )  # of quantities that depend only on X
        self.residual_error = (
            self.unit_roundoff * model.roundoff_error / EPSILON
            + self.relative_error * model.rss**0.5
        )
        self.coefficient_errors = self.residual_error * np.hypot.reduce(
            model.covariance_root, axis=1, initial=0
        )
        # The relative difference allowed between two stable implementations, in any statistic.
        relative_residual_error = (
            0.0 if model.is_perfect_fit else self.residual_error / model.rss**0.5
        )
        self.relative_tolerance = 1e-9 + 10 * (self.relative_error + relative_residual_error)

    def expect_sum_of_squares(self, value: float) -> ExpectedValue:
        return ExpectedValue(
            np.float64(value), (2 * np.sqrt(value) + self.residual_error) * self.residual_error
        )


@np.errstate(all="ignore")
def compute_expected_sums(
    model: LinearModel, compact: LinearModel, is_simple_regression: bool
) -> dict[str, ExpectedTree]:
    """Return the structure of the manual sums, with an `ExpectedValue` at each leaf."""
    bounds = RoundoffBounds(model)
    comparison = _compute_expected_comparison(model, compact, bounds)
    estimates = _compute_expected_coefficients(model, bounds)
    sweeps = _compute_expected_sweeps(model, bounds)
    if not is_simple_regression:
        estimable_columns = [ExpectedValue(column, 0) for column in model.estimable_columns]
        return {
            **comparison,
            "coefficients": estimates,
            "kept": estimable_columns,
            "sweeps": sweeps,
        }
    r_factor, (mean, line) = model.uncentred_r_factor, sweeps
    x_rms = model.column_norms[1] / np.sqrt(model.observation_count)
    slope, t = estimates[1]["estimate"], estimates[1]["t"]
    return {
        "mean_x": ExpectedValue(r_factor[0, 1] / r_factor[0, 0], bounds.unit_roundoff * x_rms),
        "mean_y": mean["slope"],
        "slope_numerator": line["numerator"],
        "slope_denominator": line["denominator"],
        "slope": slope,
        "intercept": estimates[0]["estimate"],
        "covariance": ExpectedValue(*np.divide(line["numerator"], model.observation_count - 1)),
        "variance": ExpectedValue(*np.divide(line["denominator"], model.observation_count - 1)),
        "slope_from_covariance": slope,
        # Near zero, a square root magnifies the error in F.
        "t": ExpectedValue(
            t.value, comparison["f"].tolerance / max(abs(t.value), comparison["f"].tolerance ** 0.5)
        ),
        **comparison,
        "coefficients": estimates,
    }


def _divide_expected(numerator: ExpectedValue, denominator: ExpectedValue) -> ExpectedValue:
    value = np.divide(numerator.value, denominator.value)
    min_denominator = np.maximum(
        abs(denominator.value) - denominator.tolerance, 0
    )  # if 0, the ratio is unbounded
    return ExpectedValue(
        value, np.divide(numerator.tolerance + abs(value) * denominator.tolerance, min_denominator)
    )


def _compute_expected_comparison(
    model: LinearModel, compact: LinearModel, bounds: RoundoffBounds
) -> dict[str, ExpectedValue]:
    sse_a, sse_c = (
        bounds.expect_sum_of_squares(model.rss),
        RoundoffBounds(compact).expect_sum_of_squares(compact.rss),
    )
    sse_ratio = _divide_expected(sse_a, sse_c)
    pre = ExpectedValue(1 - sse_ratio.value, sse_ratio.tolerance + bounds.unit_roundoff)
    df = model.df_residual or np.nan
    f_numerator = _divide_expected(pre, ExpectedValue(model.rank - compact.rank, 0))
    f_denominator = _divide_expected(sse_ratio, ExpectedValue(df, 0))
    f = _divide_expected(f_numerator, f_denominator)
    compact_terms, offsets = (
        compact.frame.terms,
        model.frame.terms.offsets + compact.frame.terms.offsets,
    )
    if (
        model.df_model
        and compact_terms.intercept == model.design.has_intercept
        and not (compact_terms.terms or offsets)
    ):
        # These are the models that summary() compares, so its own figures are the ones to check.
        pre = pre._replace(value=model.fit_statistics["r_squared"])
        f = f._replace(value=model.fit_statistics["statistic"])
    return {
        "n": ExpectedValue(model.observation_count, 0),
        "parameters_c": ExpectedValue(compact.rank, 0),
        "parameters_a": ExpectedValue(model.rank, 0),
        "sse_c": sse_c,
        "sse_a": sse_a,
        "pre": pre,
        "f_numerator": f_numerator,
        "f_denominator": f_denominator,
        "f": f,
        "sigma": ExpectedValue(model.sigma, bounds.residual_error / np.sqrt(df)),
    }


def _compute_expected_coefficients(
    model: LinearModel, bounds: RoundoffBounds
) -> list[dict[str, ExpectedValue]]:
    estimates, critical_value = (
        estimate_coefficients(model),
        compute_critical_value(MANUAL_CONFIDENCE_LEVEL, model.df_residual),
    )
    tests, (lower, upper), rows = estimates.t_tests, estimates.compute_limits(critical_value), []
    for j, tolerance in zip(model.estimable_columns, bounds.coefficient_errors, strict=True):
        b = ExpectedValue(tests["estimate"][j], tolerance)
        se = ExpectedValue(tests["std_error"][j], 2 * tolerance)
        limit_tolerance = b.tolerance + critical_value * se.tolerance
        t = ExpectedValue(tests["statistic"][j], _divide_expected(b, se).tolerance)
        limits = {
            "lower": ExpectedValue(lower[j], limit_tolerance),
            "upper": ExpectedValue(upper[j], limit_tolerance),
        }
        rows.append({"estimate": b, "std_error": se, "t": t, **limits})
    return rows


def _compute_expected_sweeps(
    model: LinearModel, bounds: RoundoffBounds
) -> list[dict[str, ExpectedValue]]:
    """Derive the k-th simple regression from row k of the R factor."""
    rows = []
    effects = model.uncentred_r_factor[:-1, -1]
    for k, norm in enumerate(model.uncentred_r_factor.diagonal()[:-1]):
        # The residuals of the column and of the response both have rounding error.
        error = bounds.residual_error + bounds.relative_error * np.hypot.reduce(
            effects[k:], initial=0
        )
        slope = ExpectedValue(effects[k] / norm, 3 * error / abs(norm))
        later_contribution = ExpectedValue(
            slope.value - model.unrefined_coef[k], slope.tolerance + bounds.coefficient_errors[k]
        )
        later_sum_sq = effects[k + 1 :] @ effects[k + 1 :]
        rows.append(
            {
                "numerator": ExpectedValue(effects[k] * norm, error * abs(norm)),
                "denominator": ExpectedValue(norm**2, 2 * bounds.relative_error * norm**2),
                "slope": slope,
                "sse": ExpectedValue(
                    model.rss + later_sum_sq,
                    (2 * np.sqrt(model.rss + later_sum_sq) + error) * error,
                ),
                "shared": later_contribution,
            }
        )
    return rows
