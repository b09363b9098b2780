"""The null distribution of the Durbin–Watson statistic.

With D the first-difference operator, the statistic is |De|² / |e|². The residuals e lie in the
orthogonal complement of X, so its distribution depends on X.
"""

import numpy as np
import pandas as pd
from scipy import special

from olslab.errors import ConfigError, format_suggestion
from olslab.models.linear import LinearModel
from olslab.parallel import map_blocks
from olslab.r.values import (
    CharacterVector,
    compute_missing_mask,
    convert_series_to_vector,
    get_backing_array,
)

MIN_ROWS_FOR_NORMAL_APPROXIMATION = 100  # as in lmtest


def resolve_row_order(
    setting: str | bool, model: LinearModel, data: pd.DataFrame
) -> np.ndarray | None:
    """Return the indices that sort the rows by the column `setting`; None if it is False."""
    if isinstance(setting, bool):
        return np.arange(model.design.row_count) if setting else None
    if setting not in data:
        raise ConfigError(
            f"row_order: no column {setting!r}. {format_suggestion(setting, list(map(str, data)))}"
        )
    column = data[setting].iloc[
        slice(None) if (row_indices := model.frame.row_indices) is None else row_indices
    ]
    value = convert_series_to_vector(column)
    if isinstance(value, CharacterVector) and column.str.match(r"\d{4}-\d\d").all():
        return np.argsort(column.to_numpy(), kind="stable")  # ISO dates sort as text
    if isinstance(value, CharacterVector) or compute_missing_mask(value).any():
        raise ConfigError(
            f"row_order: {setting!r} must hold a number or a date (2024-12-31) in every row used."
        )
    return np.argsort(get_backing_array(value), kind="stable")


def compute_durbin_watson_p_value(model: LinearModel, order: np.ndarray, statistic: float) -> float:
    """Return P(DW ≤ `statistic`) for independent normal errors."""
    if model.observation_count >= MIN_ROWS_FOR_NORMAL_APPROXIMATION:
        mean, variance = compute_durbin_watson_moments(model, order)
        return float(special.ndtr((statistic - mean) / np.sqrt(variance)))
    null_basis = np.linalg.qr(_compute_weighted_q_block(model, order), mode="complete")[0][
        :, model.rank :
    ]
    differences = np.diff(null_basis, axis=0)
    return _compute_quadratic_form_cdf(np.linalg.eigvalsh(differences.T @ differences) - statistic)


def _compute_weighted_q_block(model: LinearModel, rows: np.ndarray) -> np.ndarray:
    """Return `rows` of the orthonormal basis of the weighted X."""
    q_block, weights = model.compute_q_block(rows), model.frame.weights
    return q_block if weights is None else q_block * np.sqrt(weights[rows])[:, None]


def compute_durbin_watson_moments(model: LinearModel, order: np.ndarray) -> tuple[float, float]:
    """Return the null mean and variance, from Q'AQ and |AQ|², where A = D'D."""
    padded = np.pad(order, 1, mode="edge")  # so that the first and last rows have two neighbours

    def compute_block_sums(rows: slice) -> tuple[np.ndarray, float]:
        differences = np.diff(
            _compute_weighted_q_block(model, padded[rows.start : rows.stop + 2]), axis=0
        )
        second_differences = np.diff(differences, axis=0)
        return differences[1:].T @ differences[1:], np.einsum(
            "ij,ij->", second_differences, second_differences
        )

    n, df = model.observation_count, model.df_residual
    products, squared_norms = zip(
        *map_blocks(compute_block_sums, n, model.design.column_count), strict=True
    )
    qaq = np.sum(products, axis=0)
    first_trace = 2 * (n - 1) - np.trace(qaq)
    second_trace = 2 * (3 * n - 4) - 2 * sum(squared_norms) + np.sum(qaq**2)
    return float(first_trace / df), float(
        2 * (second_trace - first_trace**2 / df) / (df * (df + 2))
    )


def _compute_quadratic_form_cdf(eigenvalues: np.ndarray) -> float:
    """Return P(Σ λᵢ zᵢ² ≤ 0) for standard normal z, by inverting its generating function M.

    That is the integral of M(s) / −s along any vertical line left of zero. The line through the
    saddle point has the least cancellation, which keeps small probabilities accurate.
    """
    if eigenvalues.max() <= 1e-12:
        return 1.0
    if eigenvalues.min() >= -1e-12:
        return 0.0

    def evaluate_integrand(s: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(-np.log(1 - 2 * np.outer(s, eigenvalues)).sum(axis=1) / 2) / -s)

    abscissas = special.expit(np.linspace(-30, 8, 200)) / (2 * eigenvalues.min())
    with np.errstate(over="ignore"):
        abscissa = abscissas[evaluate_integrand(abscissas).argmin()]
    step = 0.05
    ordinates = -abscissa * np.exp(np.arange(-40, 40, step))
    integral = step * np.sum(ordinates * evaluate_integrand(abscissa + 1j * ordinates).real)
    return float(min(1.0, integral / np.pi))
