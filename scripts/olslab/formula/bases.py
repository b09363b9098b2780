"""scale() and poly(): transformations whose parameters are estimated from the fitted data."""

import math
from collections.abc import Iterator

import numpy as np

from olslab.errors import FormulaError
from olslab.formula.arguments import ArgumentList, TransformState, coerce_to_flag, coerce_to_scalar
from olslab.formula.polynomials import OrthogonalPolynomials
from olslab.r.syntax.nodes import Call, Constant, Node, walk_nodes
from olslab.r.values import (
    LogicalVector,
    NumericVector,
    VariableMatrix,
    VectorValue,
    coerce_to_numeric,
    get_backing_array,
)

MAX_POLYNOMIAL_DEGREE = 30
MAX_BASIS_COLUMN_COUNT = 2_000
MAX_BASIS_CELL_COUNT = 50_000_000


def scale(
    x: VectorValue,
    center: VectorValue | None = None,
    scale: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> VariableMatrix:
    """Centre and scale `x`. Each option is TRUE to estimate it, FALSE to skip it, or a number."""
    numbers = np.atleast_1d(coerce_to_numeric(x))
    if "center" not in transform_state:
        center_value = _parse_scale_option(center, "center", disabled_value=0.0)
        if center_value is None:
            observed = numbers[~np.isnan(numbers)]
            center_value = observed.sum() / len(observed)
        transform_state["center"] = center_value
    centred = numbers - transform_state["center"]
    if "scale" not in transform_state:
        scale_value = _parse_scale_option(scale, "scale", disabled_value=1.0)
        if scale_value is None:
            observed = centred[~np.isnan(centred)]
            scale_value = math.sqrt(observed @ observed / max(1, len(observed) - 1))
        transform_state["scale"] = scale_value
    return VariableMatrix((centred / transform_state["scale"])[:, None], ("",))


def _parse_scale_option(
    option: VectorValue | None, name: str, disabled_value: float
) -> float | None:
    """Return the number to use, or None if it must be estimated from the data."""
    if option is None or isinstance(option, LogicalVector):
        return None if coerce_to_flag(option, name, default=True) else disabled_value
    return coerce_to_scalar(option, name)


def estimate_column_count(variable: Node) -> int:
    """Estimate the number of columns of `variable` from its syntax alone."""
    degrees = [
        argument.value
        for node in walk_nodes(variable)
        if isinstance(node, Call) and node.function == "poly"
        for _, argument in node.arguments
        if isinstance(argument, Constant) and isinstance(argument.value, float)
    ]
    return int(min(max([1, *degrees]), MAX_POLYNOMIAL_DEGREE))


def parse_degree(degree: VectorValue | None, default: int) -> int:
    value = float(default) if degree is None else coerce_to_scalar(degree, "degree")
    if not (1 <= value <= MAX_POLYNOMIAL_DEGREE and float(value).is_integer()):
        raise FormulaError(
            f"the degree must be a whole number from 1 to the limit, {MAX_POLYNOMIAL_DEGREE}; "
            f"got {value:g}"
        )
    return int(value)


def poly(
    x: VectorValue,
    *,
    dots: ArgumentList,
    degree: VectorValue | None = None,
    raw: VectorValue | None = None,
    transform_state: TransformState,
) -> VariableMatrix:
    """Build a polynomial basis. For several variables, `degree` limits the total degree."""
    others = [value for _, value in dots]
    if len(others) == 1 and degree is None and np.size(get_backing_array(others[0])) == 1:
        degree = others.pop()
    variables = [np.atleast_1d(coerce_to_numeric(value)) for value in (x, *others)]
    has_unknown_keyword = any(name and not "degree".startswith(name) for name, _ in dots)
    if has_unknown_keyword or len({variable.shape for variable in variables}) > 1:
        raise FormulaError("poly() takes variables, then `degree =` and `raw =` by name")
    max_degree = parse_degree(degree, default=1)
    column_count = math.comb(max_degree + len(variables), len(variables)) - 1
    cell_count = column_count * len(variables[0])
    if column_count > MAX_BASIS_COLUMN_COUNT or cell_count > MAX_BASIS_CELL_COUNT:
        raise FormulaError(
            f"a basis of {column_count} columns and {cell_count} cells is past the limit of "
            f"{MAX_BASIS_COLUMN_COUNT} columns, or of {MAX_BASIS_CELL_COUNT} cells"
        )
    if coerce_to_flag(raw, "raw", default=False):
        bases = [variable[:, None] ** np.arange(1.0, max_degree + 1) for variable in variables]
    else:
        if "polynomials" not in transform_state:
            transform_state["polynomials"] = [
                _fit_polynomials(variable, max_degree) for variable in variables
            ]
        pairs = zip(transform_state["polynomials"], variables, strict=True)
        bases = [polynomials.evaluate_basis(variable) for polynomials, variable in pairs]
    if len(bases) == 1:
        return VariableMatrix.from_numbered_columns(bases[0])
    exponent_tuples = list(_generate_exponents(len(bases), max_degree))[1:]
    columns = [
        math.prod(basis[:, power - 1] for basis, power in zip(bases, powers, strict=True) if power)
        for powers in exponent_tuples
    ]
    suffixes = tuple(".".join(map(str, powers)) for powers in exponent_tuples)
    return VariableMatrix(np.column_stack(columns), suffixes)


def _generate_exponents(variable_count: int, max_degree: int) -> Iterator[tuple[int, ...]]:
    """Yield the exponents that sum to at most `max_degree`; the first varies fastest."""
    if variable_count == 0:
        yield ()
        return
    for last in range(max_degree + 1):
        for preceding in _generate_exponents(variable_count - 1, max_degree - last):
            yield *preceding, last


def _fit_polynomials(numbers: NumericVector, degree: int) -> OrthogonalPolynomials:
    if not np.isfinite(numbers).all():
        raise FormulaError("as in R, poly() allows no missing or infinite values")
    if degree >= len(np.unique(numbers)):
        raise FormulaError("the degree must be less than the number of distinct values")
    return OrthogonalPolynomials.from_data(numbers, degree)
