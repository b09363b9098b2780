"""Compare olslab's tables with R's, cell by cell."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.manual.crosscheck import count_matching_digits

PER_ROW_TABLES = {"fitted", "diagnostics"}
RESIDUAL_INDEPENDENT_COLUMNS = {"estimate", "fit", "fitted", "hat", "nobs", "df_residual"}
LEAVE_ONE_OUT_COLUMNS = {"rstudent", "dffits", "covratio"}
UNITLESS_COLUMNS = {"statistic", "f", "r_squared", "adj_r_squared", "log_lik", "aic", "bic"}


class ParityComparison(TypedDict):
    """One comparison, as parity.json stores it."""

    quantity: str
    ours: float | str
    r: float | str
    digits: float | None
    agrees: bool


def compare_tables_with_r(
    python_tables: dict[str, pd.DataFrame],
    r_tables: dict[str, pd.DataFrame],
    relative_tolerance: float,
    is_perfect_fit: bool,
) -> list[ParityComparison]:
    """Compare the tables that both have. For a per-row table, report each column's worst row.

    `relative_tolerance` is the relative error that roundoff can cause in this problem.
    """
    comparisons = []
    for name, python_table in python_tables.items():
        if name not in r_tables:
            continue
        r_table = r_tables[name]
        labels = [str(label).replace("\n", " ").replace("\r", " ") for label in python_table.index]
        if name != "model":
            comparisons.append(_compare_names(f"names in {name}", labels, list(r_table.index)))
        if len(python_table) != len(r_table):
            continue
        for column in r_table.columns:
            if is_perfect_fit and column not in RESIDUAL_INDEPENDENT_COLUMNS:
                continue
            python_values = python_table[column].to_numpy(dtype=float, na_value=np.nan)
            r_values = r_table[column].to_numpy()
            scale = _compute_error_scale(name, column, r_table, is_perfect_fit)
            errors = _compute_scaled_errors(python_values, r_values, relative_tolerance * scale)
            if name == "predictions":  # R also returns a number where none is estimable
                errors[np.isnan(python_values)] = 0
            elif name == "diagnostics" and column != "hat":
                df_residual = r_tables["model"]["df_residual"].item()
                denominators = _compute_influence_denominators(column, r_table, df_residual)
                # Where the denominator is zero, R's value is only roundoff.
                is_determinate = denominators > 1e3 * relative_tolerance
                errors[~is_determinate] = 0
                errors[is_determinate] *= denominators[is_determinate]
            row_indices = [int(errors.argmax())] if name in PER_ROW_TABLES else range(len(errors))
            comparisons += [
                _build_comparison(
                    _format_quantity(name, column, labels[i]),
                    python_values[i],
                    r_values[i],
                    bool(errors[i] <= 1),
                )
                for i in row_indices
            ]
    return comparisons


def compare_columns_with_r(
    result_name: str,
    python_columns: Mapping[str, Sequence[float | None]],
    r_table: pd.DataFrame,
    relative_tolerance: float,
    absolute_tolerance: float,
) -> list[ParityComparison]:
    """Compare the columns of one result, and report the worst row of each."""
    comparisons = []
    for column, values in python_columns.items():
        python_values, r_values = np.array(values, dtype=float), r_table[column].to_numpy()
        if len(python_values) != len(r_values):
            quantity = f"rows in {result_name}"
            return [_build_comparison(quantity, len(python_values), len(r_values), False)]
        magnitudes = np.abs(np.nan_to_num(r_values))
        if column.startswith(("p_", "Pr(")):  # as in _compute_error_scale, with t² ≈ −2 log p
            scale = magnitudes * (1 - 2 * np.log(magnitudes + 1e-300)) + 1e-300
        elif column in ("statistic", "F", "F value"):
            scale = magnitudes.max() + 1
        else:
            scale = magnitudes.max()
        tolerance = 10 * relative_tolerance * scale + absolute_tolerance
        errors = _compute_scaled_errors(python_values, r_values, tolerance)
        i = int(np.where(np.isnan(python_values) & np.isnan(r_values), -1, errors).argmax())
        comparisons.append(
            _build_comparison(
                f"{result_name}: {column}", python_values[i], r_values[i], bool(errors[i] <= 1)
            )
        )
    return comparisons


def _format_quantity(table_name: str, column: str, row_label: str) -> str:
    if table_name == "model":
        return column
    if table_name == "predictions":
        return f"{column} of case {row_label}"
    if table_name in PER_ROW_TABLES:
        return f"{column} of row {row_label}"
    return f"{column} of {row_label}"


def _compute_influence_denominators(
    column: str, r_table: pd.DataFrame, df_residual: float
) -> np.ndarray:
    """Return 1 − h, times the other rows' share of the RSS for a leave-one-out measure.

    An influence measure divides by these, so the smaller they are, the more roundoff it has.
    """
    denominators: np.ndarray = 1 - r_table["hat"].to_numpy()
    if column in LEAVE_ONE_OUT_COLUMNS:
        denominators = denominators * (1 - r_table["rstandard"].to_numpy() ** 2 / df_residual)
    return denominators


@np.errstate(all="ignore")
def _compute_error_scale(
    table_name: str, column: str, r_table: pd.DataFrame, is_perfect_fit: bool
) -> np.ndarray:
    """Return the magnitude to which each value's roundoff is proportional, often not its own."""
    magnitudes = np.nan_to_num(np.abs(r_table[column].to_numpy()), posinf=0)
    if column == "p_value":  # far in the tail, a small change in t is a large one in p
        scale = magnitudes * (1 + r_table["statistic"].to_numpy() ** 2) + 1e-300
    elif column in UNITLESS_COLUMNS:
        scale = magnitudes + 1
    elif is_perfect_fit and column == "estimate":
        scale = magnitudes + magnitudes.max()
    elif table_name == "coefficients":
        scale = r_table[["estimate", "std_error"]].abs().max(axis=1)
    elif table_name == "confint":
        scale = r_table.abs().max(axis=1)
    else:
        scale = magnitudes.max()
    return np.asarray(scale)


@np.errstate(all="ignore")
def _compute_scaled_errors(
    python_values: np.ndarray, r_values: np.ndarray, tolerance: np.ndarray | float
) -> np.ndarray:
    """Return each absolute difference as a multiple of its tolerance."""
    is_equal = (python_values == r_values) | (~np.isfinite(python_values) & ~np.isfinite(r_values))
    errors = np.nan_to_num(np.abs(python_values - r_values) / tolerance, nan=np.inf)
    scaled_errors: np.ndarray = np.where(is_equal, 0, errors)
    return scaled_errors


def _build_comparison(
    quantity: str, python_value: float, r_value: float, agrees: bool
) -> ParityComparison:
    is_finite = np.isfinite([python_value, r_value]).all()
    return {
        "quantity": quantity,
        "ours": float(python_value),
        "r": float(r_value),
        "digits": round(count_matching_digits(python_value, r_value), 1) if is_finite else None,
        "agrees": agrees,
    }


def _compare_names(quantity: str, python_names: list[str], r_names: list[str]) -> ParityComparison:
    """Report the first pair of names that differs, or else the two counts."""
    mismatches = (pair for pair in zip(python_names, r_names, strict=False) if pair[0] != pair[1])
    counts = f"{len(python_names)} names", f"{len(r_names)} names"
    python_text, r_text = next(mismatches, counts)
    return {
        "quantity": quantity,
        "ours": python_text,
        "r": r_text,
        "digits": None,
        "agrees": python_names == r_names,
    }
