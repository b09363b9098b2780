"""The interface between a fitted model and the tools that analyse it.

To add a kind of model, implement `FittedModel` and construct it in `ModelSpec`. Do not subclass
`LinearModel`: its dispersion, likelihood and submodels hold for least squares only.

Notation: X is the design matrix restricted to its estimable columns, W is the diagonal matrix of
`working_weights`, and R is the triangular factor of W^½ X after centring its columns.
"""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from olslab.formula.design_matrix import DesignMatrix, RowSelector
from olslab.formula.model_frame import ModelFrame
from olslab.models.families import Family

type ResidualType = Literal["response", "working", "pearson", "deviance"]


class DevianceReduction(NamedTuple):
    """The increase in rank and the decrease in deviance from adding a term."""

    df: int
    deviance: float


class Submodel(Protocol):
    """A fit to a subset of a model's terms, on the same rows."""

    @property
    def rank(self) -> int:
        """The number of estimable coefficients."""

    @property
    def deviance(self) -> float:
        """The residual deviance; for least squares, the residual sum of squares."""

    @property
    def coef(self) -> np.ndarray:
        """The estimates for the estimable columns."""


@runtime_checkable
class FittedModel(Submodel, Protocol):
    """A fitted regression model. Term numbers start at 1; 0 is the intercept."""

    @property
    def frame(self) -> ModelFrame:
        """The variables, on the rows used."""

    @property
    def design(self) -> DesignMatrix:
        """The design matrix, including aliased columns."""

    @property
    def family(self) -> Family:
        """The response distribution."""

    @property
    def dispersion(self) -> float:
        """The factor that scales (X'WX)⁻¹ to the covariance; σ² for least squares."""

    @property
    def sigma(self) -> float:
        """The square root of `dispersion`."""

    @property
    def df_residual(self) -> int:
        """`observation_count` minus `rank`."""

    @property
    def df_model(self) -> int:
        """`rank`, excluding the intercept."""

    @property
    def is_perfect_fit(self) -> bool:
        """Whether the residuals are within rounding error of zero."""

    @property
    def fit_statistics(self) -> Mapping[str, float]:
        """The values of broom's glance()."""

    @property
    def observation_count(self) -> int:
        """The number of rows with a nonzero weight."""

    @property
    def observation_selector(self) -> RowSelector:
        """The index that selects those rows from a per-row array."""

    @property
    def observation_names(self) -> pd.Index:
        """The names of those rows."""

    @property
    def estimable_columns(self) -> np.ndarray:
        """The indices of the design columns that are not aliased."""

    @property
    def estimable_names(self) -> list[str]:
        """The names of those columns."""

    @property
    def aliased_columns(self) -> np.ndarray:
        """The indices of the columns that are linear combinations of earlier ones."""

    @property
    def fitted(self) -> np.ndarray:
        """The fitted mean of each row, on the scale of the response."""

    @property
    def response(self) -> np.ndarray:
        """The response as numbers; for a binomial model, the proportion of successes."""

    @property
    def prior_weights(self) -> np.ndarray | None:
        """The `weights`, times any binomial trials, or None if there are neither."""

    @property
    def reference_df(self) -> float:
        """The degrees of freedom of a coefficient's t test; infinite for a z test."""

    @property
    def working_weights(self) -> np.ndarray | None:
        """The weights of the final least-squares problem, or None if all are 1."""

    @property
    def leverage(self) -> np.ndarray:
        """The diagonal of the hat matrix, one value per observation."""

    @property
    def covariance_root(self) -> np.ndarray:
        """A matrix A with A A' = (X'WX)⁻¹."""

    @property
    def centred_covariance_root(self) -> np.ndarray:
        """R⁻¹: the same for the coefficients of the centred columns."""

    def estimate_coefficients(self) -> np.ndarray:
        """Return one estimate per design column, with NaN for an aliased column."""

    def compute_residuals(self, residual_type: ResidualType = "response") -> np.ndarray:
        """Return one residual per row, as R's residuals(fit, type) does."""

    def pad_aliased(self, values: np.ndarray) -> np.ndarray:
        """Insert a NaN entry or row into `values` for each aliased column."""

    def fit_submodel(self, term_numbers: Collection[int]) -> Submodel:
        """Fit only the columns of `term_numbers`."""

    def refit(self, frame: ModelFrame) -> Self:
        """Fit a modified `frame` with this model's family and options."""

    def compute_deviance_reduction(
        self, base_terms: Collection[int], added_term: int
    ) -> DevianceReduction:
        """Return the effect of adding `added_term` to the submodel of `base_terms`."""

    def decompose_deviance(self) -> dict[int, DevianceReduction]:
        """Return the effect of adding each term in order, omitting fully aliased terms."""

    def evaluate_design_rows(self, design_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the centred estimable columns of `design_rows`, and their linear predictor.

        The linear predictor excludes any offset, and is NaN where it is not estimable.
        """

    def compute_linear_predictor(self, design: DesignMatrix) -> np.ndarray:
        """Return X b for the rows of `design`, taking aliased coefficients as zero."""

    def compute_unscaled_variances(self, design: DesignMatrix) -> np.ndarray:
        """Return x (X'WX)⁻¹ x' for each row x of `design`."""

    def centre_covariance_root(self, root: np.ndarray) -> np.ndarray:
        """Convert a covariance root of the coefficients to that of the centred columns."""

    def compute_q_block(self, rows: RowSelector = ...) -> np.ndarray:
        """Return `rows` of Q = X R⁻¹, whose columns are orthonormal under the weights W."""

    def compute_q_crossproduct(self, row_weights: np.ndarray) -> np.ndarray:
        """Return Q' diag(`row_weights`) Q."""

    def compute_column_residuals(
        self, row_indices: np.ndarray, column_indices: list[int]
    ) -> np.ndarray:
        """Return the residuals of each given column of X regressed on all the other columns."""

    def export_state(self) -> np.ndarray:
        """Return the array from which `ModelSpec.restore_model` rebuilds this fit."""
