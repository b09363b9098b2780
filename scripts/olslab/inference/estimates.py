"""Estimates with their covariance: coefficients, predictions, means and contrasts.

If b has the covariance V, any linear function L b has the covariance L V L'. Keeping a root of V,
with V = scale² · root · root', makes that a single product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from olslab.errors import OlslabError


@dataclass(frozen=True)
class Estimates:
    """A value is NaN where the data cannot estimate it."""

    values: np.ndarray
    covariance_root: np.ndarray
    scale: float
    df: float

    def combine_linearly(self, weights: np.ndarray, offset: np.ndarray | float = 0.0) -> Estimates:
        """Return `weights` @ values + `offset`. A value of weight 0 need not be estimable."""
        is_missing = np.isnan(self.values)
        values = weights[:, ~is_missing] @ self.values[~is_missing] + offset
        values[weights[:, is_missing].any(axis=1)] = np.nan
        return Estimates(
            values, weights[:, ~is_missing] @ self.covariance_root[~is_missing], self.scale, self.df
        )

    def select_subset(self, indices: slice | np.ndarray | list[int]) -> Estimates:
        """Return the values at `indices`, with their covariance."""
        return Estimates(self.values[indices], self.covariance_root[indices], self.scale, self.df)

    @cached_property
    def unscaled_variances(self) -> np.ndarray:
        """Each variance in units of scale². For a prediction, this is the case's leverage."""
        return np.asarray(np.einsum("ij,ij->i", self.covariance_root, self.covariance_root))

    @cached_property
    def std_errors(self) -> np.ndarray:
        norms = np.hypot.reduce(self.covariance_root, axis=1, initial=0)  # avoids overflow
        return np.asarray(np.where(np.isnan(self.values), np.nan, self.scale * norms))

    @property
    def covariance(self) -> np.ndarray:
        return np.asarray(self.scale**2 * self.covariance_root @ self.covariance_root.T)

    @cached_property
    def t_tests(self) -> dict[str, np.ndarray]:
        """The t test of each value against zero, under broom's names."""
        with np.errstate(all="ignore"):
            statistic = self.values / self.std_errors
        p_value = 2 * special.stdtr(self.df, -np.abs(statistic))
        return {
            "estimate": self.values,
            "std_error": self.std_errors,
            "statistic": statistic,
            "p_value": p_value,
        }

    def compute_limits(
        self, critical_value: float, residual_variance: np.ndarray | float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each value ± `critical_value` × its standard error.

        For a prediction, `residual_variance` is in units of scale²: 1 / weight, or 0 for a mean.
        """
        if residual_variance is None:
            margin = critical_value * self.std_errors
        else:
            margin = (
                critical_value * self.scale * np.sqrt(self.unscaled_variances + residual_variance)
            )
        return self.values - margin, self.values + margin

    def compute_wald_statistic(self) -> float:
        """Return b' V⁻¹ b, the statistic of the joint test that all values are zero."""
        if not (np.isfinite(self.values).all() and np.isfinite(self.covariance_root).all()):
            return np.nan
        r_factor = np.asarray(np.linalg.qr(self.covariance_root.T, mode="r"))
        if (
            len(r_factor) < len(self.values)
            or not (np.abs(r_factor.diagonal()) > 1e-7 * np.hypot.reduce(r_factor, axis=0)).all()
        ):
            return np.nan  # V is singular, as with fewer clusters than hypotheses
        whitened_values = linalg.solve_triangular(r_factor, self.values, trans="T")
        with np.errstate(all="ignore"):
            return float(whitened_values @ whitened_values / np.float64(self.scale) ** 2)

    def classify_signs(self, alpha: float) -> list[str]:
        """Classify each value as positive, negative, or unclear if p ≥ `alpha`."""
        signs = np.where(self.values > 0, "positive", "negative")
        return list(map(str, np.where(self.t_tests["p_value"] < alpha, signs, "unclear")))


def compute_critical_value(level: float, df: float | None) -> float:
    """Return the two-sided t quantile for `level`, or the normal one if `df` is None."""
    if not 0 < level < 1:
        raise OlslabError(f"`level` must lie between 0 and 1, such as 0.95; got {level}.")
    tail_probability = (1 - level) / 2
    return -float(
        special.ndtri(tail_probability) if df is None else special.stdtrit(df, tail_probability)
    )
