"""Detection of separation, under which some coefficients have no finite estimate.

A row is at a bound if the link maps its response to ±∞, as the logit does 0 and 1, and the log a
count of 0. Let s be that sign, and 0 for other rows. The data are separated if some direction d
has s x·d ≥ 0 on the rows at a bound, x·d = 0 on the others, and X d ≠ 0: the likelihood then
increases along d without reaching a maximum.

Weighted least-squares residuals e satisfy X'We = 0. If each has the sign s, then d'X'We = 0 forces
X d = 0. The last IRLS step supplies such residuals for an ordinary fit, so the check is one pass
over the rows. Only the rows that fail it enter a linear program.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
lazy from scipy.optimize import linprog

from olslab.models.irls import IrlsResult
from olslab.models.qr import solve_least_squares

_ZERO_TOLERANCE = 1e-7
_MAX_STEP_RATIO = 0.5  # of a step to the working residual; the proof needs any value below 1
_MIN_MEAN_DISTANCE = 1e-4  # rows fitted closer to their bound than this are not used as proof
_CONSTRAINT_BATCH_SIZE = 200


@dataclass(frozen=True)
class Separation:
    """The rows that are fitted exactly in the limit, and the coefficients that this leaves open."""

    row_indices: np.ndarray
    # A basis of the changes to the coefficients that leave the other rows' fit unchanged. It has
    # one row per design column.
    directions: np.ndarray
    signs: np.ndarray  # s, for `row_indices`

    @property
    def column_indices(self) -> np.ndarray:
        """The design columns whose coefficients have no finite estimate."""
        return np.flatnonzero(self.directions.any(axis=1))

    def flag_affected_rows(self, design_rows: np.ndarray) -> np.ndarray:
        """Flag the linear combinations of the coefficients that have no finite estimate."""
        products = design_rows @ self.directions
        scales = np.abs(design_rows) @ np.abs(self.directions)
        return np.asarray((np.abs(products) > 1e-6 * scales).any(axis=1))


def detect_separation(result: IrlsResult) -> Separation | None:
    """Return the largest set of rows that the predictors separate, or None if there is none."""
    problem, previous = result.problem, result.previous
    step = result.current.linear_predictor - previous.linear_predictor
    # The least-squares residual is the working residual minus the step.
    is_suspect = previous.residuals * (step - _MAX_STEP_RATIO * previous.residuals) > 0
    is_at_bound = _flag_bound_rows(result)
    if not (result.is_at_boundary or (is_suspect & is_at_bound).any()):
        return None
    signs = np.where(is_at_bound, np.where(problem.y > 0, 1.0, -1.0), 0.0)
    is_suspect |= np.abs(problem.y - previous.mean) < _MIN_MEAN_DISTANCE
    is_suspect &= signs != 0
    if not (result.rank and signs.any()):
        return None
    is_suspect = _extend_suspect_rows(result, is_suspect, signs)
    directions = _compute_null_directions(result, is_suspect)
    if not directions.size:
        return None
    suspect_rows = np.flatnonzero(is_suspect)
    constraints = _build_constraints(result, suspect_rows, signs[suspect_rows], directions)
    row_indices = suspect_rows[_flag_separable_rows(constraints)]
    if not len(row_indices):
        return None
    if len(row_indices) < len(suspect_rows):
        is_suspect[:] = False
        is_suspect[row_indices] = True
        directions = _compute_null_directions(result, is_suspect)
    return Separation(row_indices, directions, signs[row_indices])


def find_separating_terms(result: IrlsResult, separation: Separation) -> list[int]:
    """Return a minimal set of term numbers that, with the intercept, separates the same rows."""
    assign, directions = np.array(result.problem.design.assign), separation.directions
    scaled = directions * _compute_column_scales(result)[:, None]
    constraints = _build_constraints(result, separation.row_indices, separation.signs, directions)
    term_numbers = sorted(set(assign[separation.column_indices].tolist()) - {0}, reverse=True)
    is_excluded, required_terms = np.zeros(len(assign), dtype=bool), []
    for number in term_numbers:
        candidate = is_excluded | (assign == number)
        basis = linalg.null_space(scaled[candidate], rcond=_ZERO_TOLERANCE)
        if basis.size and _flag_separable_rows(constraints @ basis).all():
            is_excluded = candidate
        else:
            required_terms.append(number)
    return sorted(required_terms)


def _flag_bound_rows(result: IrlsResult) -> np.ndarray:
    problem, family = result.problem, result.problem.family
    is_at_bound = np.zeros(len(problem.y), dtype=bool)
    if (family.is_binomial or family.is_poisson) and family.link.name not in ("identity", "sqrt"):
        is_at_bound |= problem.y == 0
        if family.is_binomial and family.link.name != "log":
            is_at_bound |= problem.y == 1
    return np.asarray(is_at_bound & (problem.weights > 0))


def _extend_suspect_rows(
    result: IrlsResult, is_suspect: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Add rows until least-squares residuals prove that no other row is separated."""
    design, working_residuals = result.problem.design, result.previous.residuals
    while True:
        weights = np.where(is_suspect, 0, result.previous.weights)
        solution = solve_least_squares(design, working_residuals, weights, _ZERO_TOLERANCE)
        fitted = solution.compute_centred_fitted(design) + solution.response_centre
        is_unproven = signs * (fitted - _MAX_STEP_RATIO * working_residuals) > 0
        if not (is_unproven & ~is_suspect).any():
            return is_suspect
        is_suspect = is_suspect | is_unproven


def _compute_column_scales(result: IrlsResult) -> np.ndarray:
    """Return each column's root mean square, which makes tolerances independent of its units."""
    design = result.problem.design
    solution = solve_least_squares(design, np.zeros(design.row_count), None, 0.0)
    r_factor = solution.full_r_factor[:, :-1]
    spreads = np.hypot.reduce(r_factor, axis=0) / np.sqrt(design.row_count)
    return np.asarray(np.where(spreads, spreads, 1))


def _compute_null_directions(result: IrlsResult, is_excluded: np.ndarray) -> np.ndarray:
    """Return a basis of the d on the estimable columns with x·d = 0 for all rows not excluded."""
    problem, columns = result.problem, result.solution.estimable_columns
    design = problem.design.select_columns(columns.tolist())
    weights = (~is_excluded & (problem.weights > 0)).astype(float)
    centres = result.solution.column_centres[[*columns, -1]]
    solution = solve_least_squares(design, np.zeros(len(weights)), weights, 0.0, centres)
    scales = _compute_column_scales(result)[columns]
    scaled_factor = solution.full_r_factor[:, :-1] / scales
    basis = linalg.null_space(scaled_factor, rcond=_ZERO_TOLERANCE)
    basis[np.abs(basis) < _ZERO_TOLERANCE] = 0
    basis /= scales[:, None]
    intercept_scales = np.abs(centres[:-1]) @ np.abs(basis) + np.abs(basis[:1])
    basis[:1] -= centres[:-1] @ basis
    basis[:1][np.abs(basis[:1]) < _ZERO_TOLERANCE * intercept_scales] = 0
    directions = np.zeros((problem.design.column_count, basis.shape[1]))
    directions[columns] = basis
    return directions


def _build_constraints(
    result: IrlsResult, row_indices: np.ndarray, signs: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Return s x·d for each given row and direction."""
    block = result.problem.design.build_block(row_indices)
    return np.asarray(signs[:, None] * (block @ directions))


def _flag_separable_rows(constraints: np.ndarray) -> np.ndarray:
    """Flag each row a for which some d has a·d > 0 and `constraints` @ d ≥ 0."""
    is_separable = np.zeros(len(constraints), dtype=bool)
    while not is_separable.all():
        # A large multiple of the directions found so far keeps their rows positive.
        remaining = np.flatnonzero(~is_separable)
        is_positive = _maximize_margins(constraints[remaining]) > _ZERO_TOLERANCE
        if not is_positive.any():
            break
        is_separable[remaining[is_positive]] = True
    return is_separable


def _maximize_margins(constraints: np.ndarray) -> np.ndarray:
    """Return `constraints` @ d ≥ 0 with the largest sum for |d| ≤ 1, adding rows as they bind."""
    objective, active_rows = -constraints.mean(axis=0), np.empty(0, dtype=int)
    while True:
        program = linprog(
            objective,
            -constraints[active_rows],
            np.zeros(len(active_rows)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10},
        )
        if program.x is None:
            return np.zeros(len(constraints))
        margins: np.ndarray = constraints @ program.x
        violated = np.setdiff1d(np.flatnonzero(margins < -1e-10), active_rows)
        if not len(violated):
            return margins
        worst = np.argsort(margins[violated])[:_CONSTRAINT_BATCH_SIZE]
        active_rows = np.append(active_rows, violated[worst])
