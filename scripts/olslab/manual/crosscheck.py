"""The cross-check: manual results against lm(), and lm()'s estimates against SciPy's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg
lazy from scipy.stats import linregress

from olslab.errors import MismatchError
from olslab.inference.coefficients import estimate_coefficients
from olslab.manual.least_squares import ManualColumns, ManualSums, compress_grouped_data
from olslab.manual.tolerances import (
    ExpectedTree,
    ExpectedValue,
    RoundoffBounds,
    compute_expected_sums,
)
from olslab.models.linear import LinearModel

MAX_MATCHING_DIGITS = 15.0


@dataclass(frozen=True)
class CrosscheckPair:
    quantity: str
    source: str  # what lm() is compared with
    value: float
    lm: float
    tolerance: float

    @property
    def is_defined(self) -> bool:
        """For a perfect fit, F and t are not: there is then nothing to compare."""
        return bool(np.isfinite(self.lm) and np.isfinite(self.tolerance))

    @property
    def is_within_tolerance(self) -> bool:
        return not self.is_defined or abs(self.value - self.lm) <= self.tolerance

    @property
    def matching_digits(self) -> float | None:
        """None where the value is zero or undefined, so that it has no digits to share."""
        return count_matching_digits(self.value, self.lm) if abs(self.lm) > self.tolerance else None


def count_matching_digits(a: float, b: float) -> float:
    relative_difference = abs(a - b) / max(abs(a), abs(b)) if a != b else 0.0
    return (
        float(
            np.clip(
                -np.log10(max(relative_difference, 10**-MAX_MATCHING_DIGITS)),
                0,
                MAX_MATCHING_DIGITS,
            )
        )
        + 0.0
    )


def require_agreement(pairs: list[CrosscheckPair], function_name: str = "lm") -> None:
    if mismatches := [pair for pair in pairs if not pair.is_within_tolerance]:
        lines = [
            f"  {p.quantity}: {p.source} {float(p.value)!r}, {function_name}() {float(p.lm)!r}"
            for p in mismatches[:12]
        ]
        raise MismatchError("\n".join(["The cross-check failed. These differ:", *lines]))


def compare_manual_sums(
    sums: ManualSums, model: LinearModel, compact: LinearModel, is_simple_regression: bool
) -> list[CrosscheckPair]:
    names = model.estimable_names

    def iterate_pairs(
        quantity: str, value: object, expected: ExpectedTree
    ) -> Iterator[CrosscheckPair]:
        if isinstance(expected, ExpectedValue):
            yield _build_pair(quantity, "by hand", value, expected)
        elif isinstance(expected, Mapping):
            for key in expected:
                actual = value.get(key) if isinstance(value, dict) else None
                yield from iterate_pairs(f"{key} {quantity}".strip(), actual, expected[key])
        elif not isinstance(value, list) or len(value) != len(expected):
            count = len(value) if isinstance(value, list) else None
            yield _build_pair(
                f"number of {quantity}", "by hand", count, ExpectedValue(len(expected), 0)
            )
        else:
            prepositions = {"coefficients": "of", "sweeps": "in the step for", "kept": "column of"}
            for name, item, expected_item in zip(names, value, expected, strict=True):
                yield from iterate_pairs(f"{prepositions[quantity]} {name}", item, expected_item)

    return list(
        iterate_pairs("", sums, compute_expected_sums(model, compact, is_simple_regression))
    )


def compare_manual_rows(
    columns: ManualColumns | pd.DataFrame, model: LinearModel, compact: LinearModel
) -> list[CrosscheckPair]:
    """Compare each per-row column on the row where the two methods differ most."""
    bounds, frame, observations = RoundoffBounds(model), model.frame, model.observation_selector
    scale = 1.0 if frame.weights is None else np.sqrt(frame.weights[observations])
    residual_error = bounds.residual_error / scale
    expected_columns = {
        "error_c": (
            compact.residuals[observations],
            RoundoffBounds(compact).residual_error / scale,
        ),
        "pred_a": ((frame.response_minus_offset - model.residuals)[observations], residual_error),
        "error_a": (model.residuals[observations], residual_error),
        "leverage": (model.leverage, 4 * bounds.relative_error),
    }
    pairs = []
    for name, (expected_values, tolerance) in expected_columns.items():
        values = np.asarray(columns[name], dtype=float)
        if len(values) != len(frame.rows):
            return [
                _build_pair(
                    "number of rows", "by hand", len(values), ExpectedValue(len(frame.rows), 0)
                )
            ]
        values = values[observations]
        tolerances = np.broadcast_to(tolerance, values.shape)
        with np.errstate(all="ignore"):
            worst_index = int(np.argmax(np.abs(values - expected_values) / tolerances))
        quantity = f"{name} in row {frame.rows[observations][worst_index]}"
        expected = ExpectedValue(expected_values[worst_index], tolerances[worst_index])
        pairs.append(_build_pair(quantity, "by hand", values[worst_index], expected))
    return pairs


def compare_group_sums(
    sums: ManualSums, grouping: tuple[np.ndarray, list[str], np.ndarray | None], model: LinearModel
) -> list[CrosscheckPair]:
    """Check that the groups' means and slopes reproduce the SSE and every fitted value."""
    (group, names, x), bounds = grouping, RoundoffBounds(model)
    group_sums = {key: np.array([row[key] for row in sums["rows"]]) for key in sums["rows"][0]}
    fitted = group_sums["mean_y"][group]
    if x is not None:
        fitted = fitted + group_sums["slope"][group] * (x - group_sums["mean_x"][group])
    differences = np.abs(fitted - model.fitted)
    worst_index = (np.where(group == k, differences, -1).argmax() for k in range(len(names)))
    # With a covariate, SSE is a difference from the within-group sum of squares.
    sse = ExpectedValue(model.rss, bounds.expect_sum_of_squares(group_sums["syy"].sum()).tolerance)
    return [_build_pair("sse_a", "group sums", sums["sse"], sse)] + [
        _build_pair(
            f"prediction for {name}",
            "group sums",
            fitted[i],
            ExpectedValue(model.fitted[i], bounds.residual_error),
        )
        for name, i in zip(names, worst_index, strict=True)
    ]


def compare_coefficient_table(
    saved_table: pd.DataFrame, model: LinearModel
) -> list[CrosscheckPair]:
    """Check that the saved coefficient table belongs to `model`."""
    source, names = "coefficients.csv", model.design.column_names
    if len(saved_table) != len(names):
        return [
            _build_pair(
                "number of coefficients", source, len(saved_table), ExpectedValue(len(names), 0)
            )
        ]
    # The table may come from another compute node, whose last bits can differ.
    relative_tolerance = (
        1e3 * RoundoffBounds(model).residual_error / model.rss**0.5 if model.rss else np.inf
    )
    return [
        _build_pair(
            f"{column} of {name}",
            source,
            value,
            ExpectedValue(
                expected_value, relative_tolerance * (abs(expected_value) + abs(absolute_scale))
            ),
        )
        for column, values in estimate_coefficients(model).t_tests.items()
        for name, value, expected_value, absolute_scale in zip(
            names, saved_table[column], values, _compute_absolute_scales(column, model), strict=True
        )
    ]


def _compute_absolute_scales(column: str, model: LinearModel) -> np.ndarray:
    """Return the scale of a column's rounding error where its value is near zero."""
    errors = estimate_coefficients(model).std_errors
    return errors if column in {"estimate", "std_error"} else np.ones(len(errors))


def _compare_estimates(
    source: str, estimates: np.ndarray, model: LinearModel
) -> list[CrosscheckPair]:
    tolerances = RoundoffBounds(model).coefficient_errors
    return [
        _build_pair(
            f"estimate of {model.design.column_names[j]}",
            source,
            estimate,
            ExpectedValue(coef, tolerance),
        )
        for j, estimate, coef, tolerance in zip(
            model.estimable_columns, estimates, model.unrefined_coef, tolerances, strict=True
        )
    ]


def compare_with_scipy(model: LinearModel, is_simple_regression: bool) -> list[CrosscheckPair]:
    y, weights = model.frame.response_minus_offset, model.frame.weights
    if grouped := model.design.grouped:
        x, y, weights, _ = compress_grouped_data(
            grouped, y, np.ones(len(y)) if weights is None else weights
        )
    else:
        x = model.design.build_block()
    if is_simple_regression:
        line = linregress(x[:, 1], y)
        return _compare_estimates("linregress", np.array([line.intercept, line.slope]), model)
    if model.rank < model.design.column_count:
        x = x[:, model.estimable_columns]
    if weights is not None:
        x *= np.sqrt(weights)[:, None]
        y = y * np.sqrt(weights)
    column_norms = model.column_norms
    x /= column_norms  # otherwise lstsq would treat a column in small units as zero
    scaled = linalg.lstsq(x, y, overwrite_a=True, check_finite=False, lapack_driver="gelss")[0]
    return _compare_estimates("lstsq", scaled / column_norms, model)


def _build_pair(
    quantity: str, source: str, value: object, expected: ExpectedValue
) -> CrosscheckPair:
    number = float(value) if isinstance(value, int | float | np.number) else np.nan
    return CrosscheckPair(
        quantity, source, number, float(expected.value), float(expected.tolerance)
    )
