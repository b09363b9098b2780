"""Special functions, cumulative sums and differences, and functions of square matrices."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_number_argument,
)
from olslab.interpreter.arithmetic import multiply_matrices
from olslab.interpreter.attributes import (
    build_vector_like,
    coerce_to_matrix,
    copy_attributes,
    get_r_names,
)
from olslab.interpreter.builtins.base.matrices import transpose_matrix
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, extract_subset
from olslab.interpreter.model_object import raise_unsupported_component
from olslab.interpreter.objects import (
    NamedVector,
    RList,
    RMatrix,
    RValue,
    RVector,
    flatten_to_numeric,
    flatten_to_vector,
    recycle_to_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.numbers import format_numbers


def _register_numeric_function(name: str, compute: Callable[[np.ndarray], np.ndarray]) -> None:
    @register_builtin(name, package="base", inexact=True)
    def apply_function(x: RValue) -> RVector:
        return build_vector_like(x, compute(flatten_to_numeric(x)))


_register_numeric_function("gamma", special.gamma)
_register_numeric_function("lgamma", special.gammaln)
_register_numeric_function("factorial", lambda x: special.gamma(x + 1))
_register_numeric_function("lfactorial", lambda x: special.gammaln(x + 1))


@register_builtin("choose", package="base", same_length=True)
def count_combinations(n: RValue, k: RValue) -> RVector:
    totals, sizes = flatten_to_numeric(n), flatten_to_numeric(k)
    if np.any(totals % 1) or np.any(sizes % 1) or np.any(totals < 0):
        raise OlslabError("choose() is supported for whole numbers, with `n` not negative")
    counts: np.ndarray = special.comb(totals, sizes)
    return build_vector_like(n, counts.round())


def require_square_matrix(x: RValue) -> RMatrix:
    if (
        not isinstance(x, RMatrix)
        or len(set(x.values.shape)) > 1
        or not np.isfinite(x.values).all()
    ):
        raise OlslabError("`x` must be a square matrix of finite numbers")
    return x


@register_builtin("det", package="base", inexact=True)
def compute_determinant(x: RValue, *, interpreter: Interpreter) -> float:
    values = require_square_matrix(x).values
    if np.linalg.matrix_rank(values) < len(values):
        raise OlslabError("the determinant of a nearly singular matrix depends on rounding error")
    return float(np.linalg.det(interpreter.perturb_value(values)))


@register_builtin("chol", package="base", inexact=True)
def compute_cholesky_factor(x: RValue) -> RMatrix:
    matrix = require_square_matrix(x)
    try:
        factor = np.linalg.cholesky(matrix.values, upper=True)
    except np.linalg.LinAlgError:
        raise OlslabError("the matrix `x` is not positive definite") from None
    return RMatrix(factor, matrix.row_names, matrix.column_names)


@register_builtin("cov2cor", package="stats", inexact=True)
def convert_to_correlations(V: RValue) -> RMatrix:
    matrix = require_square_matrix(V)
    scales = np.sqrt(matrix.values.diagonal())
    return RMatrix(matrix.values / np.outer(scales, scales), matrix.row_names, matrix.column_names)


@register_builtin("tcrossprod", package="base", inexact=True)
def multiply_by_transpose(x: RValue, y: RValue = None) -> RMatrix:
    return multiply_matrices(coerce_to_matrix(x), transpose_matrix(x if y is None else y))


@register_builtin("diag<-", package="base")
def set_diagonal(x: RValue, value: RValue) -> RMatrix:
    matrix = coerce_to_matrix(x)
    values = matrix.values.copy()
    diagonal = recycle_to_length(flatten_to_vector(value), min(values.shape))
    np.fill_diagonal(values, flatten_to_numeric(diagonal))
    return RMatrix(values, matrix.row_names, matrix.column_names, matrix.dimension_titles)


@register_builtin("lower.tri", package="base")
def mask_lower_triangle(x: RValue, diag: RValue = None) -> RMatrix:
    row_count, column_count = coerce_to_matrix(x).values.shape
    offset = 0 if parse_flag_argument(diag) else -1
    return RMatrix(np.tri(row_count, column_count, offset), is_logical=True)


@register_builtin("upper.tri", package="base")
def mask_upper_triangle(x: RValue, diag: RValue = None) -> RMatrix:
    return transpose_matrix(mask_lower_triangle(transpose_matrix(x), diag))


@register_builtin("drop", package="base")
def drop_dimensions(x: RValue) -> RValue:
    return extract_subset(x, [ALL_INDICES, ALL_INDICES]) if isinstance(x, RMatrix) else x


@register_builtin("eigen", package="base")
def compute_eigenvalues(x: RValue, *, interpreter: Interpreter) -> RList:
    """Return the eigenvalues. The signs of R's eigenvectors are arbitrary."""
    values = require_square_matrix(x).values
    if not np.allclose(values, values.T, rtol=1e-14, atol=0):
        raise OlslabError("eigen() is supported for a symmetric matrix")
    eigenvalues = np.linalg.eigvalsh(interpreter.perturb_value(values))[::-1]
    return RList([("values", eigenvalues), ("vectors", raise_unsupported_component)], "eigen")


@register_builtin("signif", package="base")
def round_to_significant_digits(x: RValue, digits: RValue = None) -> RVector:
    spec = f".{int(np.clip(parse_number_argument(digits, 'digits', 6), 1, 22))}g"
    rounded = [float(format(value, spec)) for value in flatten_to_numeric(x)]
    return copy_attributes(x, np.array(rounded))


def _accumulate_values(x: RValue, operation: np.ufunc) -> RVector:
    totals = operation.accumulate(flatten_to_numeric(x))
    return NamedVector(totals, x.labels) if isinstance(x, NamedVector) else np.asarray(totals)


@register_builtin("cummax", package="base")
def compute_cumulative_maximum(x: RValue) -> RVector:
    return _accumulate_values(x, np.maximum)


@register_builtin("cummin", package="base")
def compute_cumulative_minimum(x: RValue) -> RVector:
    return _accumulate_values(x, np.minimum)


@register_builtin("cumsum", package="base", inexact=True)
def compute_cumulative_sum(x: RValue) -> RVector:
    return _accumulate_values(x, np.add)


@register_builtin("cumprod", package="base", inexact=True)
def compute_cumulative_product(x: RValue) -> RVector:
    return _accumulate_values(x, np.multiply)


@register_builtin("diff", package="base")
def compute_differences(x: RValue, lag: RValue = None) -> RVector:
    if isinstance(x, RMatrix):
        raise OlslabError("diff() of a matrix is not supported")
    values, distance = flatten_to_numeric(x), parse_integer_argument(lag, "lag", 1)
    if distance < 1:
        raise OlslabError(f"`lag` must be at least 1, not {distance}")
    differences: np.ndarray = values[distance:] - values[:-distance]
    if isinstance(x, NamedVector):
        return replace(x, value=differences, labels=x.names[distance:])
    return differences


@register_builtin("all.equal", package="base", nonempty=True)
def check_near_equality(
    target: RValue, current: RValue, *, tolerance: RValue = None, check_attributes: RValue = None
) -> bool | str:
    """Return TRUE, or the mean relative difference. Refuse a case within 10 times `tolerance`."""
    a, b = flatten_to_numeric(target), flatten_to_numeric(current)
    has_same_attributes = not parse_flag_argument(check_attributes, True) or (
        type(target) is type(current) is not RMatrix and get_r_names(target) == get_r_names(current)
    )
    limit = parse_number_argument(tolerance, "tolerance", 1.5e-8) / 10
    if (
        has_same_attributes
        and a.shape == b.shape
        and np.abs(a - b).mean() <= limit * np.abs(a).mean()
    ):
        return True
    # R leaves out the equal values, which rounding error would choose.
    is_distinct = a.shape == b.shape and not np.isclose(a, b, rtol=100 * limit, atol=0).any()
    if (
        has_same_attributes
        and is_distinct
        and np.isfinite(a - b).all()
        and np.abs(a).mean() > 100 * limit
    ):
        difference = np.abs(a - b).mean() / np.abs(a).mean()
        return f"Mean relative difference: {format_numbers([difference], 7)[0]}"
    raise OlslabError("all.equal() is supported only where the values are plainly equal or unequal")
