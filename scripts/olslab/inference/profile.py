"""Profile-likelihood confidence intervals for the coefficients of a GLM.

With one coefficient fixed at b and the others refitted, the signed root of the increase in scaled
deviance is approximately standard normal. The limits are the b at which it equals the normal
quantiles. They are interpolated on R's grid, so they have R's digits and not the exact root's.
"""

from collections.abc import Container
from dataclasses import replace

import numpy as np
from scipy import special
lazy from scipy.interpolate import CubicHermiteSpline

from olslab.errors import DataError, warn_user
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import fit_irls

R_MAX_STEP_COUNT = 9  # R reports NA for a limit that is further away
MAX_STEP_COUNT = 60
STEPS_TO_PROFILE_END = 5  # if the profile were linear
INTERPOLATION_POINTS_PER_KNOT = 3


def compute_profile_limits(
    model: GeneralizedLinearModel, level: float, columns: Container[int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper limit of each design column; NaN if it has no estimate.

    If `columns` is given, only those indices are profiled, and the other limits are NaN.
    """
    critical_value = compute_critical_value(level, None)
    df = model.design.row_count - model.design.column_count
    is_normal = not model.family.has_estimated_dispersion
    tail_probability = (1 - level) / 8
    profile_end = -float(special.stdtrit(np.inf if is_normal else df, tail_probability))
    step_sizes = estimate_coefficients(model).std_errors * profile_end / STEPS_TO_PROFILE_END
    limits = np.full((model.design.column_count, 2), np.nan)
    if model.is_perfect_fit:
        return limits[:, 0], limits[:, 1]
    for column in np.flatnonzero(step_sizes > 0).tolist():
        if columns is not None and column not in columns:
            continue
        points = [(float(model.result.padded_coef[column]), 0.0)]
        for step_size in (-step_sizes[column], step_sizes[column]):
            points += _trace_profile(model, column, step_size, profile_end, critical_value)
        values, roots = np.array(sorted(points)).T
        limits[column] = _interpolate_limits(values, roots, critical_value)
        if np.isnan(limits[column]).any():
            warn_user(
                f"The profile likelihood of {model.design.column_names[column]} does not reach "
                f"`level` {level} on both sides, so a limit is NaN."
            )
    return limits[:, 0], limits[:, 1]


def _trace_profile(
    model: GeneralizedLinearModel,
    column: int,
    step_size: float,
    profile_end: float,
    critical_value: float,
) -> list[tuple[float, float]]:
    """Return (b, signed root) at each step away from the estimate of `column`."""
    problem, eta = model.result.problem, model.linear_predictor
    fixed_column = problem.design.select_columns([column]).build_block()[:, 0]
    reduced = problem.select_columns([j for j in model.estimable_columns.tolist() if j != column])
    points: list[tuple[float, float]] = []
    for step_count in range(1, MAX_STEP_COUNT + 1):
        value = float(model.result.padded_coef[column] + step_count * step_size)
        try:
            result = fit_irls(replace(reduced, offset=problem.offset + value * fixed_column), eta)
        except DataError:  # no valid mean exists at `value`
            break
        eta = result.current.linear_predictor
        root = (max(result.deviance - model.deviance, 0) / model.dispersion) ** 0.5
        points.append((value, root if step_size > 0 else -root))
        if root >= (profile_end if step_count < R_MAX_STEP_COUNT else critical_value):
            break
    return points


def _interpolate_limits(values: np.ndarray, roots: np.ndarray, critical_value: float) -> np.ndarray:
    """Sample a cubic spline of `roots` on `values`, and invert it by linear interpolation."""
    if len(values) < 2:
        return np.full(2, np.nan)
    knots = np.asarray((values - values[0]) / np.ptp(values))
    grid = np.linspace(0, 1, INTERPOLATION_POINTS_PER_KNOT * len(values))
    curve = CubicHermiteSpline(knots, roots, _compute_spline_slopes(knots, roots))(grid)
    order = np.argsort(curve)
    targets = [-critical_value, critical_value]
    fractions = np.interp(targets, curve[order], grid[order], left=np.nan, right=np.nan)
    return np.asarray(values[0] + fractions * np.ptp(values))


def _compute_spline_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the slopes at the equally spaced knots `x` of Forsythe, Malcolm and Moler's spline.

    In each end interval, its third derivative is that of the cubic through the four end points.
    """
    spacing, knot_count = x[1] - x[0], len(x)
    secants = np.diff(y) / spacing
    if knot_count == 2:
        return np.repeat(secants, 2)
    # A continuous second derivative requires s[i−1] + 4 s[i] + s[i+1] = 3 × the sum of two secants.
    system = 4 * np.eye(knot_count) + np.eye(knot_count, k=1) + np.eye(knot_count, k=-1)
    system[0, 0] = system[-1, -1] = 1
    end_terms = 2 * secants[[0, -1]]
    if knot_count > 3:
        end_terms += np.diff(secants, 2)[[0, -1]] / 6
    targets = np.r_[end_terms[0], 3 * (secants[:-1] + secants[1:]), end_terms[1]]
    return np.asarray(np.linalg.solve(system, targets))
