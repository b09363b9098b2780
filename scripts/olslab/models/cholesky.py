"""The R factor of a tall, well-conditioned matrix A, from its cross-products.

A = Q R gives A'A = R'R, so the Cholesky factor of A'A is R, up to the signs of its rows. Forming
A'A is three to five times faster than Householder's QR, but it squares the condition number.
"""

import numpy as np
from scipy.linalg import lapack

MIN_CHOLESKY_ROWS, MIN_CHOLESKY_COLUMNS = 4_096, 8  # for a smaller block, QR is about as fast
# Rounding errors grow by at most the sum of the columns' variance inflation factors, so about 12
# digits remain. The cross-check's tolerances need the lower bound for each column but the response.
MAX_TOTAL_INFLATION, MAX_PREDICTOR_INFLATION = 1_000, 100
MIN_COLUMN_NORM = 1e-100  # the products in a smaller column may underflow


@np.errstate(all="ignore")
def compute_cholesky_factor(block: np.ndarray) -> np.ndarray | None:
    """Return the R factor of `block`, rows of [X y], or None if it is small or ill-conditioned."""
    if len(block) < MIN_CHOLESKY_ROWS or block.shape[1] < MIN_CHOLESKY_COLUMNS:
        return None
    cross_products = block.T @ block
    norms = np.sqrt(cross_products.diagonal())
    r_factor, status = lapack.dpotrf(cross_products)
    if status or norms.min() < MIN_COLUMN_NORM:
        return None
    scaled_inverse = norms[:, None] * lapack.dtrtri(r_factor)[0]
    inflations = np.square(scaled_inverse).sum(axis=1)  # NaN after an overflow
    is_accurate = (
        inflations.sum() <= MAX_TOTAL_INFLATION and inflations[:-1].max() <= MAX_PREDICTOR_INFLATION
    )
    return r_factor if is_accurate else None
