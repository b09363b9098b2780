"""The least-squares implementation of `FittedModel`."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame
from olslab.models.base import DevianceReduction, ResidualType
from olslab.models.factorized import FactorizedModel
from olslab.models.families import GAUSSIAN, Family
from olslab.models.qr import LeastSquaresSolution, solve_least_squares
from olslab.models.refinement import refine_coefficients


@dataclass(frozen=True)
class LinearModel(FactorizedModel):
    """A least-squares fit to one model frame. `ModelSpec` constructs it.

    `FittedModel` documents the shared members. `solution` is internal to this package.
    """

    tol: float

    @classmethod
    def from_frame(cls, frame: ModelFrame, tol: float) -> Self:
        """Solve for `frame`. Outside this package, call `ModelSpec.fit_frame`."""
        design = DesignMatrix(frame)
        solution = solve_least_squares(design, frame.response_minus_offset, frame.weights, tol)
        return cls(frame, design, solution, tol)

    @classmethod
    def from_state(cls, frame: ModelFrame, state: np.ndarray, tol: float) -> Self:
        """Invert `export_state`. Outside this package, call `ModelSpec.restore_model`."""
        solution = LeastSquaresSolution.from_r_factor(state[0], state[1:], tol)
        return cls(frame, DesignMatrix(frame), solution, tol)

    def refit(self, frame: ModelFrame) -> Self:
        return self.from_frame(frame, self.tol)

    def export_state(self) -> np.ndarray:
        """Return the column centres stacked on the R factor of the centred [X y]."""
        return np.vstack([self.solution.column_centres, self.solution.full_r_factor])

    @property
    def family(self) -> Family:
        return GAUSSIAN

    @property
    def response(self) -> np.ndarray:
        return self.frame.response

    @property
    def prior_weights(self) -> np.ndarray | None:
        return self.frame.weights

    @property
    def working_weights(self) -> np.ndarray | None:
        return self.frame.weights

    @property
    def reference_df(self) -> float:
        return self.df_residual

    # Estimates and residuals

    @cached_property
    def coef(self) -> np.ndarray:
        """The estimates for the estimable columns, refined if X is ill-conditioned."""
        return refine_coefficients(
            self.solution, self.design, self.frame.response_minus_offset, self.frame.weights
        )

    @property
    def unrefined_coef(self) -> np.ndarray:
        """The estimates directly from the QR decomposition, from which `residuals` follow."""
        return self.solution.coef

    def estimate_coefficients(self) -> np.ndarray:
        return self.pad_aliased(self.coef)

    @cached_property
    def residuals(self) -> np.ndarray:
        residuals = self.solution.compute_residuals(self.design, self.frame.response_minus_offset)
        if not self.df_residual:
            residuals[self.observation_selector] = 0.0
        return residuals

    @cached_property
    def weighted_residuals(self) -> np.ndarray:
        weights = self.frame.weights
        return self.residuals if weights is None else np.sqrt(weights) * self.residuals

    def compute_residuals(self, residual_type: ResidualType = "response") -> np.ndarray:
        is_weighted = residual_type in ("pearson", "deviance")
        return self.weighted_residuals if is_weighted else self.residuals

    @cached_property
    def fitted(self) -> np.ndarray:
        return np.asarray(self.frame.response - self.residuals)

    # Goodness of fit

    @property
    def rss(self) -> float:
        return self.solution.rss if self.df_residual else 0.0

    @property
    def deviance(self) -> float:
        return self.rss

    @property
    def sigma(self) -> float:
        return float((self.rss / self.df_residual) ** 0.5) if self.df_residual else np.nan

    @property
    def dispersion(self) -> float:
        return self.sigma**2

    @property
    def roundoff_error(self) -> float:
        """The approximate norm of the rounding error in the residuals."""
        return self.solution.roundoff_error

    @property
    def is_perfect_fit(self) -> bool:
        return bool(self.rss**0.5 <= 8 * self.roundoff_error)

    @cached_property
    def fit_statistics(self) -> dict[str, float]:
        """R², the F test against the mean (against zero with no intercept), and likelihoods."""
        n, rss, df = self.observation_count, np.float64(self.rss), self.df_residual
        # The square of each effect is the sum of squares that its column explains.
        effects = self.centred_r_factor[self.design.has_intercept : -1, -1]
        explained = effects @ effects
        r_squared = adjusted_r_squared = 0.0
        with np.errstate(all="ignore"):
            statistic, p_value = self.family.test_deviance_reduction(
                explained, self.df_model, float(rss / df), df
            )
            if self.df_model:
                r_squared = explained / (explained + rss)
                df_ratio = np.divide(n - self.design.has_intercept, df)
                adjusted_r_squared = 1 - (1 - r_squared) * df_ratio
            log_likelihood = -n / 2 * (np.log(2 * np.pi * rss / n) + 1)
        if self.frame.weights is not None:
            log_likelihood += np.log(self.frame.weights[self.observation_selector]).sum() / 2
        parameter_count = self.rank + 1  # the variance is estimated too
        return {
            "r_squared": float(r_squared),
            "adj_r_squared": float(adjusted_r_squared),
            "sigma": self.sigma,
            "statistic": float(statistic),
            "p_value": float(p_value),
            "df": self.df_model,
            "df_residual": df,
            "log_lik": float(log_likelihood),
            "aic": float(2 * parameter_count - 2 * log_likelihood),
            "bic": float(np.log(n) * parameter_count - 2 * log_likelihood),
            "nobs": n,
        }

    # Submodels

    def fit_submodel(self, term_numbers: Collection[int]) -> LeastSquaresSolution:
        return self.solution.solve_submodel(self._find_term_columns(term_numbers), self.tol)

    def compute_deviance_reduction(
        self, base_terms: Collection[int], added_term: int
    ) -> DevianceReduction:
        """Sum the added columns' squared effects, avoiding the cancellation in RSS₀ − RSS₁."""
        base_columns = self._find_term_columns(base_terms)
        columns = base_columns + self._find_term_columns([added_term])
        submodel = self.solution.solve_submodel(columns, self.tol)
        effects = submodel.r_factor[:-1, -1][submodel.estimable_columns >= len(base_columns)]
        return DevianceReduction(len(effects), float(effects @ effects))

    def decompose_deviance(self) -> dict[int, DevianceReduction]:
        term_numbers = np.array(self.design.assign, dtype=int)[self.estimable_columns]
        column_counts = np.bincount(term_numbers)
        sums = np.bincount(term_numbers, self.centred_r_factor[:-1, -1] ** 2)
        return {
            int(number): DevianceReduction(int(column_counts[number]), float(sums[number]))
            for number in np.unique(term_numbers[term_numbers > 0])
        }

    def fit_auxiliary_regression(
        self, design: DesignMatrix, response: np.ndarray, weights: np.ndarray | None
    ) -> LeastSquaresSolution:
        """Regress a derived `response` on a derived `design`, with this model's `tol`."""
        return solve_least_squares(design, response, weights, self.tol)
