"""Maximum likelihood for a GLM by iteratively reweighted least squares (IRLS).

Each iteration regresses the working response η + (y − μ) / μ′ on X, with the working weights
w μ′² / V(μ). The starting values and the stopping rule are R's, and so is the use of the last
iteration's R factor for the covariance. That makes the standard errors agree beyond the accuracy
of the stopping rule.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from olslab.errors import DataError
from olslab.formula.design_matrix import DesignMatrix
from olslab.models.families import GAUSSIAN, Family
from olslab.models.qr import LeastSquaresSolution, estimate_column_centres, solve_least_squares
from olslab.parallel import map_blocks

DEFAULT_MAX_ITERATIONS = 25
DEVIANCE_TOLERANCE = 1e-8
PREMATURE_STOP_THRESHOLD = 1e-4  # a relative change in deviance; see `_is_still_improving`
ALIAS_TOLERANCE = 1e-11
MAX_STEP_HALVINGS = 60
# The normal equations square the condition number. Up to this, they keep about 11 digits.
MAX_CHOLESKY_CONDITION_PER_COLUMN = 50
_VECTOR_COUNT = 16  # the temporary vectors of one block, which should fit the CPU cache


class WorkingValues(NamedTuple):
    """The state of the iteration at one linear predictor."""

    linear_predictor: np.ndarray  # including the offset
    mean: np.ndarray
    weights: np.ndarray
    residuals: np.ndarray
    deviance: float  # NaN if a mean is outside the family's range


@dataclass(frozen=True)
class GlmProblem:
    """The inputs of IRLS. `weights` and `offset` have one value per row."""

    design: DesignMatrix
    family: Family
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    trials: np.ndarray  # sets the binomial starting values
    max_iterations: int = DEFAULT_MAX_ITERATIONS

    def select_columns(self, column_indices: Collection[int]) -> GlmProblem:
        return replace(self, design=self.design.select_columns(column_indices))

    @property
    def mean_response(self) -> float:
        return float((self.weights * self.y).sum() / self.weights.sum())

    def compute_start(self) -> WorkingValues:
        """Start from R's values or, where the link is undefined at those, from the mean."""
        link = self.family.link
        with np.errstate(all="ignore"):
            start = self.evaluate_predictor(
                link.compute_predictor(self.family.compute_starting_mean(self.y, self.trials))
            )
            if np.isnan(start.deviance):
                mean = np.full(len(self.y), self.mean_response)
                start = self.evaluate_predictor(link.compute_predictor(mean))
        if np.isnan(start.deviance):
            raise DataError(
                f"The `link` {link.name!r} is undefined at the mean response, "
                f"{self.mean_response:g}; choose another link."
            )
        return start

    def evaluate_predictor(self, eta: np.ndarray) -> WorkingValues:
        """Compute the mean, working weights, working residuals and deviance at `eta`."""
        family, link = self.family, self.family.link
        mean, weights, residuals = np.empty((3, len(eta)))
        lower, upper = family.mean_range

        @np.errstate(all="ignore")
        def fill_block(rows: slice) -> float:
            block_eta, y, prior_weights = eta[rows], self.y[rows], self.weights[rows]
            mean[rows] = mu = link.compute_mean(block_eta)
            derivative = link.compute_derivative(block_eta)
            np.divide(y - mu, derivative, out=residuals[rows])
            ratio = derivative / family.compute_variance(mu)
            np.multiply(prior_weights, derivative * ratio, out=weights[rows])
            min_eta = 0 if link.requires_positive_predictor else -np.inf
            if not (lower < mu.min() and mu.max() < upper and block_eta.min() > min_eta):
                return np.nan
            return float(prior_weights @ family.compute_unit_deviance(y, mu))

        deviance = sum(map_blocks(fill_block, len(eta), _VECTOR_COUNT))
        deviance = deviance if np.isfinite(deviance) else np.nan
        return WorkingValues(eta, mean, weights, residuals, deviance)


class CentredDesign:
    """The centred columns of X, built once for every iteration."""

    def __init__(self, design: DesignMatrix, centres: np.ndarray) -> None:
        self.design, self.centres = design, centres  # `centres` ends with that of the response
        self._blocks: dict[int, np.ndarray] = {}  # transposed, by first row
        self._is_well_conditioned = not design.grouped and design.column_count > 0

    def _get_block(self, rows: slice) -> np.ndarray:
        if rows.start not in self._blocks:
            self._blocks[rows.start] = self.design.build_block(rows, centres=self.centres).T
        return self._blocks[rows.start]

    def compute_predictor(self, centred_coef: np.ndarray) -> np.ndarray:
        """Return the linear predictor without the offset, from one value per design column."""
        design, centres = self.design, self.centres
        if grouped := design.grouped:
            other_columns = grouped.other_columns
            level_rows = grouped.level_rows - centres[:-1]
            level_rows[:, other_columns] = 0
            level_values = level_rows @ centred_coef + centres[-1]
            other_block = grouped.other_design.build_block() - centres[other_columns]
            other_values = other_block @ centred_coef[other_columns]
            return np.asarray(level_values[grouped.codes] + other_values)
        eta = np.empty(design.row_count)

        def fill_block(rows: slice) -> None:
            np.add(centred_coef @ self._get_block(rows), centres[-1], out=eta[rows])

        map_blocks(fill_block, design.row_count, design.column_count)
        return eta

    def solve_weighted(self, z: np.ndarray, weights: np.ndarray) -> LeastSquaresSolution:
        """Regress `z`: by Cholesky while that is accurate, and by QR from then on."""
        if self._is_well_conditioned and (solution := self._solve_normal_equations(z, weights)):
            return solution
        self._is_well_conditioned = False
        return solve_least_squares(self.design, z, weights, ALIAS_TOLERANCE, self.centres)

    def _solve_normal_equations(
        self, z: np.ndarray, weights: np.ndarray
    ) -> LeastSquaresSolution | None:
        column_count = self.design.column_count

        @np.errstate(all="ignore")
        def multiply_block(rows: slice) -> np.ndarray:
            block, block_weights = self._get_block(rows), weights[rows]
            weighted = np.empty((column_count + 1, block.shape[1]))
            np.multiply(block, block_weights, out=weighted[:-1])
            np.multiply(z[rows] - self.centres[-1], block_weights, out=weighted[-1])
            return np.asarray(block @ weighted.T)

        first, *others = map_blocks(multiply_block, self.design.row_count, column_count)
        products = sum(others, first)  # X'W[X z]
        factor, status = lapack.dpotrf(products[:, :-1])
        if status or not np.isfinite(products).all():
            return None
        r_factor = np.zeros((column_count + 1, column_count + 1))
        r_factor[:-1, :-1] = factor
        r_factor[:-1, -1] = lapack.dtrtrs(factor, products[:, -1], trans=1)[0]
        solution = LeastSquaresSolution.from_r_factor(self.centres, r_factor, ALIAS_TOLERANCE)
        is_accurate = solution.condition_number < MAX_CHOLESKY_CONDITION_PER_COLUMN * column_count
        return solution if is_accurate and solution.rank == column_count else None


@dataclass(frozen=True)
class IrlsResult:
    """The last iterate. It implements `Submodel`."""

    problem: GlmProblem
    solution: LeastSquaresSolution  # of the last least-squares problem
    current: WorkingValues
    previous: WorkingValues  # its weights are those of `solution`
    previous_coef: np.ndarray  # centred, one per design column; NaN if `previous` is the start
    iterations: int
    converged: bool
    is_at_boundary: bool  # the last step was shortened to keep the mean in the family's range

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def deviance(self) -> float:
        return self.current.deviance

    @property
    def coef(self) -> np.ndarray:
        return self.solution.coef

    @cached_property
    def padded_coef(self) -> np.ndarray:
        """One coefficient per design column, with NaN for an aliased column."""
        padded = np.full(self.problem.design.column_count, np.nan)
        padded[self.solution.estimable_columns] = self.coef
        return padded

    def export_state(self) -> np.ndarray:
        """Stack the centres, the R factor, and three rows that record the iteration."""
        history = np.zeros((3, len(self.previous_coef) + 1))
        history[0, :-1] = self.previous_coef
        history[:, -1] = self.iterations, self.converged, self.is_at_boundary
        return np.vstack([self.solution.column_centres, self.solution.full_r_factor, history])

    @classmethod
    def from_state(cls, problem: GlmProblem, state: np.ndarray) -> IrlsResult:
        """Invert `export_state`."""
        centres, previous_coef = state[0], state[-3, :-1]
        iterations, converged, is_at_boundary = state[-3:, -1].tolist()
        solution = LeastSquaresSolution.from_r_factor(centres, state[1:-3], ALIAS_TOLERANCE)
        centred = CentredDesign(problem.design, centres)
        current = _evaluate_coefficients(problem, centred, solution.padded_centred_coef)
        if iterations == 1:
            previous = problem.compute_start()
        else:
            previous = _evaluate_coefficients(problem, centred, previous_coef)
        flags = bool(converged), bool(is_at_boundary)
        return cls(problem, solution, current, previous, previous_coef, int(iterations), *flags)


def fit_irls(problem: GlmProblem, start_predictor: np.ndarray | None = None) -> IrlsResult:
    """Iterate until the relative change in deviance is below DEVIANCE_TOLERANCE.

    `start_predictor` is R's `etastart`: a linear predictor, including the offset.
    """
    if start_predictor is None:
        current = problem.compute_start()
    else:
        current = problem.evaluate_predictor(start_predictor)
    centres = estimate_column_centres(problem.design, current.linear_predictor, problem.weights)
    centred = CentredDesign(problem.design, centres)
    coef, iteration = np.full(problem.design.column_count, np.nan), 0
    relative_tolerance = PREMATURE_STOP_THRESHOLD
    while True:
        iteration, previous, previous_coef = iteration + 1, current, coef
        working_response = previous.linear_predictor + previous.residuals
        working_response -= problem.offset
        solution = centred.solve_weighted(working_response, previous.weights)
        coef = solution.padded_centred_coef
        current = _evaluate_coefficients(problem, centred, coef)
        if is_at_boundary := bool(np.isnan(current.deviance)):
            valid_coef = previous_coef if iteration > 1 else _build_constant_coef(problem, centres)
            solution, current = _shorten_step(problem, centred, solution, valid_coef)
            coef = solution.padded_centred_coef
        change = abs(current.deviance - previous.deviance) / (abs(current.deviance) + 0.1)
        converged = change < DEVIANCE_TOLERANCE
        if converged and _is_still_improving(problem.family, previous, current, relative_tolerance):
            converged, relative_tolerance = False, DEVIANCE_TOLERANCE
        if converged or iteration >= problem.max_iterations:
            return IrlsResult(
                problem,
                solution,
                current,
                previous,
                previous_coef,
                iteration,
                converged,
                is_at_boundary,
            )


def _is_still_improving(
    family: Family, previous: WorkingValues, current: WorkingValues, relative_tolerance: float
) -> bool:
    """Detect that R's rule was met only because the deviance is tiny in the response's units.

    That rule adds 0.1 to the deviance, so it accepts any first step for a response such as 1e-7.
    """
    has_units = family.name in ("gaussian", "inverse.gaussian")
    if not has_units or family == GAUSSIAN:  # with the identity link, one step is exact
        return False
    if abs(current.deviance - previous.deviance) <= relative_tolerance * current.deviance:
        return False
    return not np.allclose(current.mean, previous.mean, rtol=1e-10, atol=0)  # a perfect fit


def _evaluate_coefficients(
    problem: GlmProblem, centred: CentredDesign, centred_coef: np.ndarray
) -> WorkingValues:
    eta = centred.compute_predictor(centred_coef)
    eta += problem.offset
    return problem.evaluate_predictor(eta)


def _build_constant_coef(problem: GlmProblem, centres: np.ndarray) -> np.ndarray:
    """Return the centred coefficients that predict the mean response, where R asks for `start`."""
    with np.errstate(all="ignore"):
        eta = problem.family.link.compute_predictor(np.array([problem.mean_response]))
    coef = np.zeros(problem.design.column_count)
    coef[: problem.design.has_intercept] = eta - centres[-1] - problem.offset.max()
    return coef


def _shorten_step(
    problem: GlmProblem,
    centred: CentredDesign,
    solution: LeastSquaresSolution,
    valid_coef: np.ndarray,
) -> tuple[LeastSquaresSolution, WorkingValues]:
    """Halve the step from `valid_coef` until every mean is in the family's range."""
    for _ in range(MAX_STEP_HALVINGS):
        r_factor = solution.full_r_factor.copy()
        midpoint = (solution.padded_centred_coef + valid_coef) / 2
        r_factor[:, -1] = r_factor[:, :-1] @ midpoint  # the effects whose solution is `midpoint`
        if not np.isfinite(r_factor).all():
            break
        solution = LeastSquaresSolution.from_r_factor(centred.centres, r_factor, ALIAS_TOLERANCE)
        values = _evaluate_coefficients(problem, centred, solution.padded_centred_coef)
        if not np.isnan(values.deviance):
            return solution, values
    family = problem.family
    raise DataError(
        f"No coefficients were found that keep every mean in the range of the {family.name} "
        f"family under the `link` {family.link.name!r}; choose another link."
    )
