"""Orthogonal polynomials, for poly() and for the contrasts of an ordered factor."""

from dataclasses import dataclass

import numpy as np

from olslab.r.values import NumericVector


@dataclass(frozen=True)
class OrthogonalPolynomials:
    """Each polynomial is x times the previous one, orthogonalized to all previous_columns ones.

    The projection coefficients are stored, so the basis can be evaluated at new values of x.
    """

    centre: float
    constant: float
    recurrence: (
        NumericVector  # column k: the projections on polynomials 0..k, then the residual norm
    )

    @classmethod
    def from_data(cls, x: NumericVector, degree: int) -> OrthogonalPolynomials:
        centre, constant = float(x.mean()), len(x) ** -0.5
        basis = np.full((len(x), degree + 1), constant, order="F")
        recurrence = np.zeros((degree + 1, degree))
        for k in range(degree):
            previous_columns, column = basis[:, : k + 1], (x - centre) * basis[:, k]
            for _ in range(2):  # reorthogonalize once, to remove rounding error
                projections = previous_columns.T @ column
                column -= previous_columns @ projections
                recurrence[: k + 1, k] += projections
            recurrence[k + 1, k] = np.linalg.norm(column)
            basis[:, k + 1] = column / recurrence[k + 1, k]
        return cls(centre, constant, recurrence)

    def evaluate_basis(self, x: NumericVector) -> NumericVector:
        """Return one column per degree, starting at degree 1."""
        basis = np.full((len(x), len(self.recurrence)), self.constant, order="F")
        for k, coefficients in enumerate(self.recurrence.T):
            column = (x - self.centre) * basis[:, k] - basis[:, : k + 1] @ coefficients[: k + 1]
            basis[:, k + 1] = column / coefficients[k + 1]
        return basis[:, 1:]
