"""Least squares in matrix form: b = (X'WX)⁻¹ X'Wy."""

from typing import TypedDict

import numpy as np

MAX_CONDITION_NUMBER = 1e11  # of X'WX; above it, the inverse has too few correct digits to show
ZERO_TOLERANCE = 1e-12


class NormalEquations(TypedDict):
    xtx: np.ndarray
    xty: np.ndarray
    inverse: np.ndarray
    estimates: np.ndarray
    condition_number: float


def solve_normal_equations(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> NormalEquations | None:
    """Return the matrices and the estimates, or None if X'WX is ill-conditioned."""
    weighted = x.T * weights
    xtx, xty = weighted @ x, weighted @ y
    if not np.isfinite(xtx).all():
        return None
    condition_number = float(np.linalg.cond(xtx))
    if condition_number > MAX_CONDITION_NUMBER:
        return None
    inverse = np.linalg.inv(xtx)
    return NormalEquations(
        xtx=_clear_rounding_error(xtx),
        xty=xty,
        inverse=_clear_rounding_error(inverse),
        estimates=np.linalg.solve(xtx, xty),
        condition_number=condition_number,
    )


def _clear_rounding_error(matrix: np.ndarray) -> np.ndarray:
    """Set to zero the entries of a positive definite `matrix` that are negligible."""
    scales = np.sqrt(np.diag(matrix))
    is_zero = np.abs(matrix) < ZERO_TOLERANCE * np.outer(scales, scales)
    return np.where(is_zero, 0.0, matrix)
