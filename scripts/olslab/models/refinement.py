"""Iterative refinement, which recovers the precision lost to nearly collinear columns.

The residuals e of an exact solution satisfy X'e = 0, so solving for the actual X'e corrects b.
That requires X'e in higher precision than b, so each number here is the sum of two doubles.
"""

import numpy as np

from olslab.formula.design_matrix import DesignMatrix
from olslab.models.qr import LeastSquaresSolution
from olslab.parallel import map_blocks

REFINEMENT_CONDITION_THRESHOLD = 1e6  # above this, QR may leave fewer than 10 correct digits
REFINEMENT_ITERATIONS = 2


def refine_coefficients(
    solution: LeastSquaresSolution, design: DesignMatrix, y: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Return the coefficients, refined if the problem is ill-conditioned."""
    coef = solution.coef
    if solution.condition_number < REFINEMENT_CONDITION_THRESHOLD:
        return coef

    def compute_gradient(rows: slice) -> np.ndarray:
        x = design.build_block(rows)[:, solution.estimable_columns]
        residuals = _multiply_extended(np.vstack([x.T, y[rows]]), np.append(-coef, 1.0)).sum(axis=0)
        return _multiply_extended(x, residuals if weights is None else weights[rows] * residuals)

    for _ in range(REFINEMENT_ITERATIONS):
        gradients = np.vstack(map_blocks(compute_gradient, design.row_count, design.column_count))
        step = solution.covariance_root @ (
            solution.covariance_root.T
            @ _multiply_extended(gradients, np.ones(len(gradients))).sum(axis=0)
        )
        if np.isfinite(step).all():
            coef = coef + step
    return coef


@np.errstate(all="ignore")
def _multiply_extended(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return `vector` @ `matrix` as two rows whose sum has about twice double precision."""
    products = matrix * vector[:, None]
    (a, a_low), (b, b_low) = _split_mantissa(matrix), _split_mantissa(vector[:, None])
    rounding_errors = (a * b - products) + a * b_low + a_low * b + a_low * b_low
    # Rounded to a common coarse grid, the products sum exactly.
    grid = 2.0 ** np.frexp(2 * np.abs(products).sum(axis=0))[1]
    rounded_products = (products + grid) - grid
    return np.array(
        [rounded_products.sum(axis=0), (products - rounded_products + rounding_errors).sum(axis=0)]
    )


def _split_mantissa(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split `x` into two parts of 26 bits, so that the product of any two parts is exact."""
    scaled = x * (2**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high
