"""Compare one fit with R's values. A generated models.py imports `assert_matches_r`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.manual.tolerances import RoundoffBounds
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.qr import EPSILON
from olslab.verify.parity import ParityComparison, compare_columns_with_r, compare_tables_with_r

MAX_RELATIVE_TOLERANCE = 1e-3  # with a larger relative error allowed, agreeing would prove little
COEFFICIENT_COLUMNS = ["estimate", "std_error", "statistic", "p_value"]
ANOVA_COLUMNS = ["df", "sum_sq", "statistic", "p_value"]

type TableRows = Sequence[tuple[str, Sequence[float]]]


def estimate_relative_tolerance(fit: Fit) -> float:
    """Return the relative difference that roundoff can cause between two correct fits."""
    model = fit.model
    if isinstance(model, LinearModel):
        return float(RoundoffBounds(model).relative_tolerance)
    condition_number = float(np.linalg.norm(model.column_norms[:, None] * model.covariance_root))
    return 1e-8 + 1e3 * float(EPSILON) * condition_number


def compare_fit_with_r(
    fit: Fit,
    coefficients: TableRows,
    statistics: Mapping[str, float],
    anova: TableRows | None = None,
    min_tolerance: float = 0,
) -> list[ParityComparison]:
    """Return one comparison for each of R's values. See `assert_matches_r` for the parameters."""
    if isinstance(fit.model, GeneralizedLinearModel):
        fit = Fit(fit.model.unmask_divergence(), fit.data, fit.spec)
    tolerance = min(max(estimate_relative_tolerance(fit), min_tolerance), MAX_RELATIVE_TOLERANCE)
    python_statistics, r_statistics = fit.glance(), dict(statistics)
    is_perfect_fit = fit.model.is_perfect_fit
    comparisons = []
    if isinstance(fit.model, GeneralizedLinearModel):
        is_perfect_fit = is_perfect_fit and fit.model.family.has_estimated_dispersion
        # A saturated model's deviance is roundoff, in proportion to the null deviance.
        deviances = {name: [r_statistics.pop(name)] for name in ("null_deviance", "deviance")}
        comparisons = compare_columns_with_r(
            "model",
            {name: [python_statistics[name]] for name in deviances},
            pd.DataFrame(deviances),
            tolerance,
            1e-12 * (np.nan_to_num(statistics["null_deviance"]) + statistics["nobs"]),
        )
    python_tables = {
        "coefficients": fit.tidy().set_index("term"),
        "model": pd.DataFrame([python_statistics], ["model"]),
    }
    r_tables = {
        "coefficients": _build_table(coefficients, COEFFICIENT_COLUMNS),
        "model": pd.DataFrame([r_statistics], ["model"], dtype=float),
    }
    comparisons[:0] = compare_tables_with_r(python_tables, r_tables, tolerance, is_perfect_fit)
    if anova is not None:
        table = fit.anova().table
        names = ["df", "sum_sq"] if is_perfect_fit else ANOVA_COLUMNS
        columns = {name: table[name].tolist() for name in names}
        r_table = _build_table(anova, ANOVA_COLUMNS)
        comparisons += compare_columns_with_r("anova", columns, r_table, tolerance, 0)
    return comparisons


def assert_matches_r(
    fit: Fit,
    coefficients: TableRows,
    statistics: Mapping[str, float],
    anova: TableRows | None = None,
    min_tolerance: float = 0,
) -> None:
    """Raise AssertionError unless `fit` has R's values, but for rounding error.

    Parameters
    ----------
    fit : Fit
        From `olslab.lm` or `olslab.glm`.
    coefficients : sequence of (name, values)
        Each coefficient's estimate, standard error, statistic and p-value; NaN if it is aliased.
    statistics : mapping
        Values under the names of `Fit.glance`.
    anova : sequence of (name, values), optional
        Each term's df, sequential sum of squares, F and p-value.
    min_tolerance : float
        A lower bound on the relative tolerance, for a GLM that R iterated with other settings.

    Returns
    -------
    None

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("dist ~ 1", olslab.dataset("cars"))
    >>> intercept = [42.98, 3.6443403143135, 11.793629653957, 6.3836714254684e-16]
    >>> assert_matches_r(fit, [("(Intercept)", intercept)], {"df_residual": 49})
    """
    comparisons = compare_fit_with_r(fit, coefficients, statistics, anova, min_tolerance)
    if differences := format_differences(comparisons):
        raise AssertionError("\n".join([f"{fit.formula} differs from R:", *differences]))


def format_differences(comparisons: list[ParityComparison]) -> list[str]:
    return [
        f"{item['quantity']}: R gives {item['r']!r}, olslab {item['ours']!r}"
        for item in comparisons
        if not item["agrees"]
    ]


def _build_table(rows: TableRows, columns: list[str]) -> pd.DataFrame:
    names = [name.replace("\n", " ").replace("\r", " ") for name, _ in rows]
    return pd.DataFrame([values for _, values in rows], names, columns, dtype=float)
