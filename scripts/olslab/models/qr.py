"""Least squares by QR decomposition.

Q is orthogonal, so it preserves norms, and the solution can be read from the R factor of [X y]:

    [X y] = Q [R  effects]      R b = effects gives the coefficients,
              [0  norm   ]      and norm² is the residual sum of squares.

With an intercept, the columns are first centred on approximate means. That changes no slope, and
it preserves the precision of a predictor such as a year or a timestamp.

A large, well-conditioned block of rows gets its R factor faster from `cholesky`.

In a `GroupedDesign`, most columns encode one factor and are constant within its levels, so the
work is done per level instead of per row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr_delete

from olslab.errors import DataError
from olslab.formula.design_matrix import DesignMatrix, GroupedDesign, RowSelector
from olslab.models.cholesky import compute_cholesky_factor
from olslab.parallel import map_blocks

EPSILON = float(np.finfo(float).eps)
MAX_CONDITION_PER_COLUMN = 30  # above this, expanding |a + b|² loses precision to cancellation


@dataclass(frozen=True)
class LeastSquaresSolution:
    """The solution for the estimable columns; the other columns are aliased."""

    estimable_columns: np.ndarray
    column_centres: np.ndarray  # the value subtracted from each column of [X y]
    full_r_factor: np.ndarray  # of the centred [X y], including aliased columns
    r_factor: np.ndarray  # of the centred estimable columns and y
    rss: float

    @classmethod
    def from_r_factor(
        cls, column_centres: np.ndarray, full_r_factor: np.ndarray, tol: float
    ) -> LeastSquaresSolution:
        """Build the solution from its sufficient statistics, which are all that a fit saves."""
        columns, r_factor = _drop_aliased_columns(full_r_factor, column_centres, tol)
        return cls(columns, column_centres, full_r_factor, r_factor, float(r_factor[-1, -1]) ** 2)

    @property
    def rank(self) -> int:
        return len(self.estimable_columns)

    @property
    def deviance(self) -> float:
        return self.rss

    @property
    def response_centre(self) -> float:
        return float(self.column_centres[-1])

    @cached_property
    def r_inverse(self) -> np.ndarray:
        """R⁻¹ of the centred columns."""
        if not self.rank:
            return np.empty((0, 0))
        return np.asarray(lapack.dtrtri(self.r_factor[:-1, :-1])[0])

    @cached_property
    def centred_coef(self) -> np.ndarray:
        if not self.rank:
            return np.empty(0)
        return np.asarray(lapack.dtrtrs(self.r_factor[:-1, :-1], self.r_factor[:-1, -1])[0])

    @cached_property
    def coef(self) -> np.ndarray:
        coef = self.centred_coef.copy()
        coef[:1] += self.response_centre - self.column_centres[self.estimable_columns] @ coef
        return coef

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """R⁻¹ of the uncentred columns, so that (X'X)⁻¹ = root root'."""
        root = self.r_inverse.copy()
        root[:1] -= self.column_centres[self.estimable_columns] @ root
        return root

    @cached_property
    def uncentred_r_factor(self) -> np.ndarray:
        """The R factor of the uncentred estimable columns and y."""
        return _uncentre_r_factor(self.r_factor, self.column_centres[[*self.estimable_columns, -1]])

    @cached_property
    def column_norms(self) -> np.ndarray:
        """The norm of each estimable column, followed by that of y."""
        return np.asarray(np.hypot.reduce(self.uncentred_r_factor, axis=0))

    @cached_property
    def condition_number(self) -> float:
        """The approximate factor by which collinearity amplifies a rounding error."""
        norms = np.hypot.reduce(self.r_factor[:, :-1], axis=0)
        return float(np.abs(norms[:, None] * self.r_inverse).sum())

    @cached_property
    def roundoff_error(self) -> float:
        """The approximate norm of the rounding error in the residuals."""
        return EPSILON * float(self.column_norms[-1] + self.column_norms[:-1] @ np.abs(self.coef))

    def solve_submodel(self, columns: Sequence[int], tol: float) -> LeastSquaresSolution:
        """Solve for a subset of the columns, using the R factor in place of the rows."""
        selected = [*columns, -1]
        if selected[0] == 0:  # the intercept, if there is one, remains to absorb the centres
            centres, matrix = self.column_centres[selected], self.full_r_factor
        else:
            centres = np.zeros(len(selected))
            matrix = _uncentre_r_factor(self.full_r_factor, self.column_centres)
        return self.from_r_factor(centres, _compute_r_factor(matrix[:, selected]), tol)

    @property
    def padded_centred_coef(self) -> np.ndarray:
        """`centred_coef`, with a zero for each aliased column."""
        return self._pad_with_zeros(self.centred_coef)

    @cached_property
    def aliased_columns(self) -> np.ndarray:
        return np.delete(np.arange(len(self.column_centres) - 1), self.estimable_columns)

    @cached_property
    def alias_coefficients(self) -> np.ndarray:
        """Each aliased column as a linear combination of the estimable columns."""
        basis = self.full_r_factor[:, self.estimable_columns] @ self.r_inverse
        return np.asarray(self.r_inverse @ basis.T @ self.full_r_factor[:, self.aliased_columns])

    def flag_estimable_rows(self, centred_rows: np.ndarray) -> np.ndarray:
        """Flag the rows that satisfy `alias_coefficients`.

        For any other row, the prediction would depend on which columns were dropped.
        """
        aliased = self.aliased_columns
        column_scales = np.abs(self.full_r_factor[:, aliased]).max(axis=0)
        column_scales += np.abs(self.column_centres[aliased])
        estimable_rows = centred_rows[:, self.estimable_columns]
        deviations = np.abs(centred_rows[:, aliased] - estimable_rows @ self.alias_coefficients)
        scales = np.abs(estimable_rows) @ np.abs(self.alias_coefficients) + column_scales
        return np.asarray(~(deviations > 1e-6 * scales).any(axis=1))

    def build_centred_block(self, design: DesignMatrix, rows: RowSelector) -> np.ndarray:
        """Return `rows` of the estimable columns, centred as they were in the fit."""
        block = design.build_block(rows, centres=self.column_centres)
        return block if self.rank == design.column_count else block[:, self.estimable_columns]

    def multiply_centred_block(
        self, design: DesignMatrix, rows: RowSelector, matrix: np.ndarray
    ) -> np.ndarray:
        """Multiply the centred `rows` by `matrix`, which has one row per estimable column."""
        if not (grouped := design.grouped):
            return np.asarray(self.build_centred_block(design, rows) @ matrix)
        matrix = self._pad_with_zeros(matrix)
        level_products, other_block = self._split_grouped_product(grouped, rows, matrix)
        other_products = other_block @ matrix[grouped.other_columns]
        codes: np.ndarray = grouped.codes[rows]
        products: np.ndarray = level_products[codes]
        products += other_products
        return products

    def _split_grouped_product(
        self, design: GroupedDesign, rows: RowSelector, matrix: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each level's centred row times `matrix`, and the centred other columns."""
        centres = self.column_centres[:-1]
        level_rows = design.level_rows - centres
        level_rows[:, design.other_columns] = 0
        other_block = design.other_design.build_block(rows) - centres[design.other_columns]
        return level_rows @ matrix, other_block

    def _pad_with_zeros(self, matrix: np.ndarray) -> np.ndarray:
        """Insert a row of zeros into `matrix` for each aliased column."""
        padded = np.zeros((len(self.column_centres) - 1, *matrix.shape[1:]))
        padded[self.estimable_columns] = matrix
        return padded

    def compute_centred_fitted(self, design: DesignMatrix) -> np.ndarray:
        """Return X b minus `response_centre`."""
        fitted = np.empty(design.row_count)
        self._map_centred_fitted(design, fitted.__setitem__)
        return fitted

    def compute_residuals(self, design: DesignMatrix, y: np.ndarray) -> np.ndarray:
        """Return `y` − X b."""
        residuals = np.empty(design.row_count)

        def fill_block(rows: slice, centred_fitted: np.ndarray) -> None:
            block: np.ndarray = residuals[rows]
            np.subtract(y[rows], self.response_centre, out=block)
            block -= centred_fitted

        self._map_centred_fitted(design, fill_block)
        return residuals

    def _map_centred_fitted(
        self, design: DesignMatrix, callback: Callable[[slice, np.ndarray], None]
    ) -> None:
        """Call `callback` with each block's rows, and their X b minus `response_centre`."""

        def process_block(rows: slice) -> None:
            callback(rows, self.multiply_centred_block(design, rows, self.centred_coef))

        if design.grouped:
            process_block(slice(None))
        else:
            map_blocks(process_block, design.row_count, design.column_count)

    def compute_q_block(self, design: DesignMatrix, rows: RowSelector) -> np.ndarray:
        """Return `rows` of Q = X R⁻¹, in column-major order."""
        return np.asarray(self.r_inverse.T @ self.build_centred_block(design, rows).T).T

    def compute_q_crossproduct(self, design: DesignMatrix, row_weights: np.ndarray) -> np.ndarray:
        """Return Q' diag(`row_weights`) Q."""
        if design.grouped:
            response = np.zeros(design.row_count)
            collapsed = _collapse_grouped_design(
                design.grouped, response, row_weights, self.column_centres
            )
            q = collapsed[:, self.estimable_columns] @ self.r_inverse
            return np.asarray(q.T @ q)

        def multiply_block(rows: slice) -> np.ndarray:
            q = self.compute_q_block(design, rows)
            return np.asarray(q.T @ (row_weights[rows, None] * q))

        products = map_blocks(multiply_block, design.row_count, design.column_count)
        return np.asarray(np.sum(products, axis=0))

    def compute_unscaled_variances(self, design: DesignMatrix) -> np.ndarray:
        """Return x (X'X)⁻¹ x' for each row x, which is the squared norm of its row of Q."""
        grouped = design.grouped
        if grouped and self.condition_number < MAX_CONDITION_PER_COLUMN * self.rank:
            # |a + b|² = |a|² + 2 a·b + |b|², where a depends only on the level.
            r_inverse = self._pad_with_zeros(self.r_inverse)
            level_q, other_block = self._split_grouped_product(grouped, slice(None), r_inverse)
            other_rows = r_inverse[grouped.other_columns]
            cross_terms = 2 * (level_q @ other_rows.T)[grouped.codes]
            cross_terms += other_block @ (other_rows @ other_rows.T)
            level_norms = (level_q**2).sum(axis=1)[grouped.codes]
            return np.asarray(level_norms + np.einsum("ij,ij->i", cross_terms, other_block))

        def compute_squared_norms(rows: slice) -> np.ndarray:
            q = self.compute_q_block(design, rows)
            return np.asarray(np.einsum("ij,ij->i", q, q))

        blocks = map_blocks(compute_squared_norms, design.row_count, design.column_count)
        return np.concatenate(blocks)


@np.errstate(all="ignore")
def solve_least_squares(
    design: DesignMatrix,
    y: np.ndarray,
    weights: np.ndarray | None,
    tol: float,
    centres: np.ndarray | None = None,
) -> LeastSquaresSolution:
    """Regress `y` on the columns of `design`, one block of rows at a time."""
    if centres is None:
        centres = estimate_column_centres(design, y, weights)

    def factorize_block(rows: slice) -> np.ndarray:
        block = _build_augmented_block(design, y, rows, centres)
        if weights is not None:
            block *= np.sqrt(weights[rows])[:, None]
        r_factor = compute_cholesky_factor(block)
        return _compute_r_factor(block) if r_factor is None else r_factor

    # The stacked R factors of the blocks have the same R factor as the whole matrix.
    if design.grouped:
        factors = [_compute_r_factor(_collapse_grouped_design(design.grouped, y, weights, centres))]
    else:
        factors = map_blocks(factorize_block, design.row_count, design.column_count + 1)
    while len(factors) > 1:
        factors = _compute_block_r_factors(np.vstack(factors))
    (r_factor,) = factors
    response_column = r_factor[:, -1]
    total_sum_sq = response_column @ response_column
    if not (np.isfinite(r_factor).all() and np.isfinite(total_sum_sq)):
        raise DataError("The values are too large for double precision; change their units.")
    return LeastSquaresSolution.from_r_factor(centres, r_factor, tol)


def estimate_column_centres(
    design: DesignMatrix, y: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Return the means of [X y] on a sample of rows; zeros if no intercept can absorb them."""
    centres = np.zeros(design.column_count + 1)
    if design.has_intercept:
        sample_rows = slice(None, None, max(1, design.row_count // 256))
        sample_weights = np.ones(len(y[sample_rows])) if weights is None else weights[sample_rows]
        sample = _build_augmented_block(design, y, sample_rows, centres)
        column_sums = sample_weights @ sample[:, 1:]
        centres[1:] = column_sums / (sample_weights.sum() or 1)
    return centres


def _build_augmented_block(
    design: DesignMatrix, y: np.ndarray, rows: slice, centres: np.ndarray
) -> np.ndarray:
    """Return `rows` of [X y] minus `centres`."""
    block = design.build_block(rows, extra_column_count=1, centres=centres)
    response_column: np.ndarray = block[:, -1]
    response_centre = float(centres[-1])
    np.subtract(y[rows], response_centre, out=response_column)
    return block


def _collapse_grouped_design(
    design: GroupedDesign, y: np.ndarray, weights: np.ndarray | None, centres: np.ndarray
) -> np.ndarray:
    """Return a small matrix with the same cross-products as the centred, weighted [X y].

    It has one row of means per level, followed by the R factor of the within-level deviations.
    """
    varying_columns, level_count = np.append(design.other_columns, -1), len(design.level_rows)
    weights = np.ones(len(y)) if weights is None else weights
    level_weights = np.bincount(design.codes, weights, level_count)
    divisors = np.where(level_weights, level_weights, 1)
    deviations = design.other_design.build_block(extra_column_count=1)
    deviations[:, -1] = y
    deviations -= centres[varying_columns]
    centred_level_rows = design.level_rows - centres[:-1]
    means = np.column_stack([centred_level_rows, np.zeros(level_count)])
    for j, column in zip(varying_columns, deviations.T, strict=True):
        means[:, j] = np.bincount(design.codes, weights * column, level_count) / divisors
        column -= means[design.codes, j]
    r_factor = np.linalg.qr(np.sqrt(weights)[:, None] * deviations, mode="r")
    within_rows = np.zeros((len(r_factor), len(centres)))
    within_rows[:, varying_columns] = r_factor
    return np.vstack([np.sqrt(level_weights)[:, None] * means, within_rows])


def _compute_block_r_factors(matrix: np.ndarray) -> list[np.ndarray]:
    return map_blocks(lambda rows: _compute_r_factor(matrix[rows]), *matrix.shape)


def _compute_r_factor(block: np.ndarray) -> np.ndarray:
    """Return the square R factor of `block`, which may be overwritten."""
    column_count = block.shape[1]
    top_rows = lapack.dgeqrf(block, lwork=32 * column_count, overwrite_a=True)[0][:column_count]
    r_factor = np.zeros((column_count, column_count))
    r_factor[: len(top_rows)] = np.triu(top_rows)
    return r_factor


def _uncentre_r_factor(r_factor: np.ndarray, centres: np.ndarray) -> np.ndarray:
    uncentred = r_factor.copy()
    uncentred[0] += r_factor[0, 0] * centres
    return uncentred


def _drop_aliased_columns(
    r_factor: np.ndarray, centres: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Apply R's rule: drop a column if its residual on earlier ones is below `tol` × its norm."""
    thresholds = tol * np.hypot.reduce(_uncentre_r_factor(r_factor, centres), axis=0)
    columns: np.ndarray = np.arange(len(r_factor) - 1)
    while (is_aliased := np.abs(r_factor.diagonal()[:-1]) <= thresholds[columns]).any():
        index = int(is_aliased.argmax())
        columns = np.delete(columns, index)
        r_factor = qr_delete(np.eye(len(r_factor)), r_factor, index, which="col")[1][:-1]
    return columns, r_factor
