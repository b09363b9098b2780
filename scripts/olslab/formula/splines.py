"""bs() and ns(): regression spline bases."""

import numpy as np
lazy from scipy.interpolate import BSpline

from olslab.errors import FormulaError
from olslab.formula.arguments import TransformState, coerce_to_flag, coerce_to_scalar
from olslab.formula.bases import MAX_BASIS_CELL_COUNT, MAX_BASIS_COLUMN_COUNT, parse_degree
from olslab.r.values import NumericVector, VariableMatrix, VectorValue, coerce_to_numeric


def bs(
    x: VectorValue,
    df: VectorValue | None = None,
    knots: VectorValue | None = None,
    degree: VectorValue | None = None,
    intercept: VectorValue | None = None,
    Boundary_knots: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> VariableMatrix:
    """Build a B-spline basis. Beyond the boundary knots, extrapolate the outer pieces."""
    numbers = np.atleast_1d(coerce_to_numeric(x))
    spline_degree = parse_degree(degree, default=3)
    if "basis" not in transform_state:
        has_intercept = coerce_to_flag(intercept, "intercept", default=False)
        all_knots = _compute_knots(
            numbers, df, knots, Boundary_knots, spline_degree + has_intercept
        )
        transform_state["basis"] = _build_b_spline_basis(all_knots, spline_degree, has_intercept)
    return VariableMatrix.from_numbered_columns(transform_state["basis"](numbers))


def ns(
    x: VectorValue,
    df: VectorValue | None = None,
    knots: VectorValue | None = None,
    intercept: VectorValue | None = None,
    Boundary_knots: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> VariableMatrix:
    """Build a natural cubic spline basis, which is linear beyond the boundary knots."""
    numbers = np.atleast_1d(coerce_to_numeric(x))
    if "basis" not in transform_state:
        has_intercept = coerce_to_flag(intercept, "intercept", default=False)
        all_knots = _compute_knots(numbers, df, knots, Boundary_knots, 1 + has_intercept)
        basis, transform_state["ends"] = (
            _build_b_spline_basis(all_knots, 3, has_intercept),
            all_knots[[0, -1]],
        )
        curvature = basis(transform_state["ends"], nu=2)
        basis.c = basis.c @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        transform_state["basis"] = basis
    basis, (lower, upper) = transform_state["basis"], transform_state["ends"]
    clipped = np.clip(numbers, lower, upper)
    values, outside = basis(clipped), np.flatnonzero(numbers != clipped)
    values[outside] += (numbers - clipped)[outside, None] * basis(clipped[outside], nu=1)
    return VariableMatrix.from_numbered_columns(values)


def _compute_knots(
    x: NumericVector,
    df: VectorValue | None,
    interior_knots: VectorValue | None,
    boundary_knots: VectorValue | None,
    min_df: int,
) -> NumericVector:
    """Return all knots, sorted. Given `df`, interior knots are equally spaced quantiles of `x`."""
    observed = x[~np.isnan(x)]
    boundary = (
        np.sort(np.ravel(coerce_to_numeric(boundary_knots)))
        if boundary_knots is not None
        else np.sort(observed)[:: max(len(observed) - 1, 1)]
    )
    if len(boundary) != 2 or not -np.inf < boundary[0] < boundary[1] < np.inf:
        raise FormulaError("a spline needs two different, finite boundary knots")
    lower, upper = boundary
    knots = (
        np.empty(0)
        if interior_knots is None
        else np.sort(np.ravel(coerce_to_numeric(interior_knots)))
    )
    knot_count = (
        len(knots)
        if interior_knots is not None or df is None
        else coerce_to_scalar(df, "df") - min_df
    )
    if knot_count < 0 or knot_count % 1:
        raise FormulaError(f"`df` must be a whole number of at least {min_df}")
    if knot_count > MAX_BASIS_COLUMN_COUNT or knot_count * len(x) > MAX_BASIS_CELL_COUNT:
        raise FormulaError(
            f"{knot_count:.0f} knots on {len(x)} rows are past the limit of "
            f"{MAX_BASIS_COLUMN_COUNT} knots, or {MAX_BASIS_CELL_COUNT} cells"
        )
    if interior_knots is None and knot_count:
        in_range = observed[(observed >= lower) & (observed <= upper)]
        knots = np.quantile(
            in_range if len(in_range) else boundary, np.arange(1, knot_count + 1) / (knot_count + 1)
        )
        # With many ties, a quantile can fall on the boundary. R moves it an eighth of the way in.
        for end, nearest in ((lower, knots[knots > lower][:1]), (upper, knots[knots < upper][-1:])):
            if len(nearest):
                knots[knots == end] += (nearest[0] - end) / 8
    if not np.all((knots > lower) & (knots < upper)):
        raise FormulaError("the knots must lie inside the boundary, which is the range of the data")
    return np.array([lower, *knots, upper])


def _build_b_spline_basis(
    knots: NumericVector, degree: int, has_intercept: bool
) -> BSpline[np.float64]:
    """Build the basis. It sums to 1, so its first function is omitted unless `has_intercept`."""
    padded_knots = np.pad(knots, degree, mode="edge")
    coefficients = np.eye(len(padded_knots) - degree - 1)
    return BSpline(padded_knots, coefficients if has_intercept else coefficients[:, 1:], degree)
