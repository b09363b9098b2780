"""Fit a generalized linear model by Newton's method, with the expected information.

glm() solves a weighted least-squares problem from starting values for each row. This module starts
from a constant, and repeats b ← b + I⁻¹U, where U is the score and I the information.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np

from olslab.errors import MismatchError
from olslab.manual.glm_formulas import FAMILY_FORMULAS, LINK_FORMULAS

EPSILON = float(np.finfo(float).eps)
MAX_ITERATIONS = 200
MAX_STEP_HALVINGS = 50
STEP_TOLERANCE = 1e-10  # the length of the last step, in standard errors
MAX_SAVED_MATRIX_RANK = 4


class RowQuantities(NamedTuple):
    """Each row's terms at one value of the linear predictor."""

    linear_predictor: np.ndarray
    mean: np.ndarray
    score: np.ndarray  # w (y − μ) μ′ / V
    weight: np.ndarray  # w μ′² / V
    deviance: np.ndarray
    pearson: np.ndarray  # w (y − μ)² / V


@dataclass(frozen=True)
class GlmProblem:
    """The inputs that the manual calculation shares with glm(), on the rows of nonzero weight."""

    design: np.ndarray  # the estimable columns
    response: np.ndarray  # a proportion, for a binomial family
    weights: np.ndarray  # including the number of trials
    offset: np.ndarray
    family: str
    link: str

    @np.errstate(all="ignore")
    def evaluate_rows(self, linear_predictor: np.ndarray) -> RowQuantities:
        """Evaluate each row. Its deviance is NaN if its mean is outside the family's range."""
        family, link = FAMILY_FORMULAS[self.family], LINK_FORMULAS[self.link]
        mean, slope = link.compute_mean(linear_predictor), link.compute_slope(linear_predictor)
        lower, upper = family.mean_range
        is_valid = (mean >= lower) & (mean <= upper)
        mean = mean.clip(lower + EPSILON**8, upper - EPSILON)  # a probability can round to 0 or 1
        precision, residual = self.weights / family.compute_variance(mean), self.response - mean
        deviance = self.weights * family.compute_unit_deviance(self.response, mean)
        return RowQuantities(
            linear_predictor,
            mean,
            precision * residual * slope,
            precision * slope**2,
            np.where(is_valid, deviance, np.nan),
            precision * residual**2,
        )


class NewtonIteration(TypedDict):
    iteration: int
    coefficients: list[float]
    deviance: float
    step_fraction: float  # of the Newton step that led here; below 1 if the full step overshot


class FirstStep(TypedDict):
    score: list[float]
    information: list[list[float]]
    step: list[float]


class NewtonResult(TypedDict):
    mean_response: float
    starts_from_mean: bool
    iterations: list[NewtonIteration]
    first_step: FirstStep | None  # None for a model of more than MAX_SAVED_MATRIX_RANK columns
    estimates: list[float]
    unscaled_variances: list[float]  # the diagonal of I⁻¹
    std_errors: list[float]
    deviance: float
    pearson: float
    dispersion: float


class NewtonSolution(NamedTuple):
    result: NewtonResult
    rows: RowQuantities


def solve_by_newton(problem: GlmProblem) -> NewtonSolution:
    """Maximize the likelihood, halving any step that raises the deviance.

    Newton's iterates do not depend on the basis of the columns, so they are computed in an
    orthonormal one, where collinear columns lose the fewest digits.
    """
    basis, to_coefficients = _orthonormalize_columns(problem.design)
    mean_response = float(np.average(problem.response, weights=problem.weights))
    coordinates, starts_from_mean = _choose_start(problem, basis, mean_response)
    rows = problem.evaluate_rows(basis @ coordinates + problem.offset)
    row_count, rank = basis.shape
    first_step = _describe_first_step(problem.design, rows, basis, to_coefficients)
    iterations: list[NewtonIteration] = []
    step_fraction, previous_length = 1.0, np.inf
    for iteration in range(MAX_ITERATIONS):
        deviance = float(rows.deviance.sum())
        coefficients = to_coefficients @ coordinates
        # An entry within rounding error of 0, such as a starting slope, is 0.
        roundoff = 16 * EPSILON * np.abs(to_coefficients).sum(axis=1) * np.abs(coordinates).max()
        coefficients[np.abs(coefficients) < roundoff] = 0
        iterations.append(
            NewtonIteration(
                iteration=iteration,
                coefficients=coefficients.tolist(),
                deviance=deviance,
                step_fraction=step_fraction,
            )
        )
        step, length = _compute_newton_step(basis, rows)
        scale = np.sqrt(rows.pearson.mean())
        is_roundoff = previous_length <= length < 1e-6 * (scale + 1)
        if length <= STEP_TOLERANCE * scale or is_roundoff:
            break
        step_fraction, rows = _search_line(problem, rows, basis @ step)
        coordinates, previous_length = coordinates + step_fraction * step, length
    else:
        raise MismatchError(
            f"The cross-check failed: Newton's method did not converge in {MAX_ITERATIONS} steps."
        )

    inverse = np.linalg.inv(_compute_information(basis, rows))
    variances = ((to_coefficients @ inverse) * to_coefficients).sum(axis=1)
    pearson, dispersion = float(rows.pearson.sum()), 1.0
    if FAMILY_FORMULAS[problem.family].has_estimated_dispersion:
        dispersion = pearson / (row_count - rank)
    result = NewtonResult(
        mean_response=mean_response,
        starts_from_mean=starts_from_mean,
        iterations=iterations,
        first_step=first_step,
        estimates=coefficients.tolist(),
        unscaled_variances=variances.tolist(),
        std_errors=np.sqrt(dispersion * variances).tolist(),
        deviance=deviance,
        pearson=pearson,
        dispersion=dispersion,
    )
    return NewtonSolution(result, rows)


def _orthonormalize_columns(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Q and T with Q = X T, by Gram–Schmidt with reorthogonalization."""
    basis, transform = np.array(design, order="F"), np.eye(design.shape[1])
    for index in range(design.shape[1]):
        for _ in range(2):
            projections = basis[:, :index].T @ basis[:, index]
            basis[:, index] -= basis[:, :index] @ projections
            transform[:, index] -= transform[:, :index] @ projections
        length = np.linalg.norm(basis[:, index])
        basis[:, index] /= length
        transform[:, index] /= length
    return basis, transform


@np.errstate(all="ignore")
def _choose_start(
    problem: GlmProblem, basis: np.ndarray, mean_response: float
) -> tuple[np.ndarray, bool]:
    """Return the starting coordinates, and whether they give each row the mean response."""
    compute_link = LINK_FORMULAS[problem.link].compute_link
    constant = compute_link(np.full(len(basis), mean_response))
    shrunk = compute_link((problem.response + mean_response) / 2)
    for target in (constant - problem.offset.mean(), shrunk - problem.offset):
        coordinates = basis.T @ target
        linear_predictor = basis @ coordinates + problem.offset
        if np.isfinite(problem.evaluate_rows(linear_predictor).deviance.sum()):
            return coordinates, bool(np.allclose(linear_predictor, constant, rtol=1e-9, atol=0))
    raise MismatchError(
        f"The cross-check failed: with link {problem.link}, Newton's method has no starting "
        f"point at which every mean is in the range of family {problem.family}. Try another link."
    )


def _compute_information(columns: np.ndarray, rows: RowQuantities) -> np.ndarray:
    information: np.ndarray = columns.T @ (columns * rows.weight[:, None])
    return information


def _compute_newton_step(basis: np.ndarray, rows: RowQuantities) -> tuple[np.ndarray, float]:
    """Return I⁻¹U, and its length √(U′I⁻¹U)."""
    score = basis.T @ rows.score
    step = np.linalg.solve(_compute_information(basis, rows), score)
    return step, float(abs(score @ step)) ** 0.5


def _search_line(
    problem: GlmProblem, rows: RowQuantities, direction: np.ndarray
) -> tuple[float, RowQuantities]:
    """Return the largest fraction 2⁻ᵏ of `direction` that does not raise the deviance."""
    deviance = rows.deviance.sum()
    roundoff = 1e-11 * deviance + 64 * EPSILON * (problem.weights @ np.abs(problem.response))
    for halving_count in range(MAX_STEP_HALVINGS):
        fraction = 0.5**halving_count
        candidate = problem.evaluate_rows(rows.linear_predictor + fraction * direction)
        if candidate.deviance.sum() <= deviance + roundoff:
            return fraction, candidate
    return 0.0, rows


def _describe_first_step(
    design: np.ndarray, rows: RowQuantities, basis: np.ndarray, to_coefficients: np.ndarray
) -> FirstStep | None:
    if design.shape[1] > MAX_SAVED_MATRIX_RANK:
        return None
    score = design.T @ rows.score
    roundoff = 1e-12 * (np.abs(design).T @ np.abs(rows.score))
    score[np.abs(score) < roundoff] = 0
    step = to_coefficients @ _compute_newton_step(basis, rows)[0]
    return FirstStep(
        score=score.tolist(),
        information=_compute_information(design, rows).tolist(),
        step=step.tolist(),
    )
