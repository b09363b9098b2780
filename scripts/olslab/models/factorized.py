"""The members of `FittedModel` that follow from the QR decomposition of W^½ X alone."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from olslab.formula.design_matrix import DesignMatrix, RowSelector
from olslab.formula.model_frame import ModelFrame
from olslab.models.qr import EPSILON, LeastSquaresSolution

_ALL_ROWS = slice(None)


@dataclass(frozen=True)
class FactorizedModel(ABC):
    """The base of both kinds of model. `solution` is internal to this package."""

    frame: ModelFrame
    design: DesignMatrix
    solution: LeastSquaresSolution

    @property
    @abstractmethod
    def prior_weights(self) -> np.ndarray | None:
        """The weight of each row in the likelihood, or None if all are 1."""

    @property
    @abstractmethod
    def working_weights(self) -> np.ndarray | None:
        """The weights with which `solution` was computed, or None if all are 1."""

    # Rows and columns

    @cached_property
    def observation_count(self) -> int:
        """Rows of weight 0 get a fitted value, but do not count as observations."""
        weights = self.prior_weights
        return self.design.row_count if weights is None else int(np.count_nonzero(weights))

    @cached_property
    def observation_selector(self) -> RowSelector:
        weights = self.prior_weights
        if weights is None or self.observation_count == len(weights):
            return _ALL_ROWS
        return weights > 0

    @property
    def observation_names(self) -> pd.Index:
        return self.frame.rows[self.observation_selector]

    @property
    def estimable_columns(self) -> np.ndarray:
        return self.solution.estimable_columns

    @property
    def aliased_columns(self) -> np.ndarray:
        return self.solution.aliased_columns

    @property
    def estimable_names(self) -> list[str]:
        return [self.design.column_names[j] for j in self.estimable_columns]

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.observation_count - self.rank

    @property
    def df_model(self) -> int:
        return self.rank - self.design.has_intercept

    def _find_term_columns(self, term_numbers: Collection[int]) -> list[int]:
        return [j for j, number in enumerate(self.design.assign) if number in term_numbers]

    def pad_aliased(self, values: np.ndarray) -> np.ndarray:
        if self.rank == self.design.column_count:
            return values
        padded = np.full((self.design.column_count, *values.shape[1:]), np.nan)
        padded[self.estimable_columns] = values
        return padded

    @cached_property
    def leverage(self) -> np.ndarray:
        leverage = self.compute_unscaled_variances(self.design)
        if self.working_weights is not None:
            leverage *= self.working_weights
        # A row that one column fits by itself has leverage exactly 1, despite rounding error.
        leverage[leverage > 1 - min(100 * EPSILON * self.solution.condition_number, 1e-7)] = 1.0
        return leverage[self.observation_selector]

    # The QR decomposition

    @property
    def centred_r_factor(self) -> np.ndarray:
        """The R factor of the centred, weighted [X y], without aliased columns."""
        return self.solution.r_factor

    @property
    def uncentred_r_factor(self) -> np.ndarray:
        """The R factor of the weighted [X y], without aliased columns."""
        return self.solution.uncentred_r_factor

    @property
    def column_norms(self) -> np.ndarray:
        """The Euclidean norm of each weighted estimable column."""
        return self.solution.column_norms[:-1]

    @property
    def covariance_root(self) -> np.ndarray:
        return self.solution.covariance_root

    @property
    def centred_covariance_root(self) -> np.ndarray:
        return self.solution.r_inverse

    def centre_covariance_root(self, root: np.ndarray) -> np.ndarray:
        centred_root = root.copy()
        centred_root[:1] += self.solution.column_centres[self.estimable_columns] @ root
        return centred_root

    def evaluate_design_rows(self, design_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        solution, has_aliased = self.solution, len(self.aliased_columns) > 0
        intercept = design_rows[:, 0] if self.design.has_intercept else np.zeros(len(design_rows))
        centred_rows = design_rows - np.outer(solution.column_centres[:-1], intercept).T
        estimable_rows = centred_rows[:, self.estimable_columns] if has_aliased else centred_rows
        values = estimable_rows @ solution.centred_coef + solution.response_centre * intercept
        if has_aliased:
            values[~solution.flag_estimable_rows(centred_rows)] = np.nan
        return estimable_rows, values

    def compute_linear_predictor(self, design: DesignMatrix) -> np.ndarray:
        return np.asarray(
            self.solution.compute_centred_fitted(design) + self.solution.response_centre
        )

    def compute_unscaled_variances(self, design: DesignMatrix) -> np.ndarray:
        return self.solution.compute_unscaled_variances(design)

    def compute_q_block(self, rows: RowSelector = _ALL_ROWS) -> np.ndarray:
        return self.solution.compute_q_block(self.design, rows)

    def compute_q_crossproduct(self, row_weights: np.ndarray) -> np.ndarray:
        return self.solution.compute_q_crossproduct(self.design, row_weights)

    def compute_column_residuals(
        self, row_indices: np.ndarray, column_indices: list[int]
    ) -> np.ndarray:
        root = self.covariance_root[column_indices]
        residuals = self.solution.multiply_centred_block(
            self.design, row_indices, self.centred_covariance_root @ root.T
        )
        residuals /= (root**2).sum(axis=1)
        return residuals
