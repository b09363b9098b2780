"""Create and bind matrices, and the linear algebra of least squares by hand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_flag_argument,
    parse_length_argument,
    require_source,
)
from olslab.interpreter.arithmetic import multiply_matrices
from olslab.interpreter.attributes import coerce_to_matrix, get_r_names
from olslab.interpreter.builtins.base.data_frames import (
    bind_into_data_frame,
    concatenate_data_frames,
    set_column_names,
    set_row_names,
)
from olslab.interpreter.builtins.base.grouping import list_argument_labels
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    DimensionNames,
    NamedVector,
    RArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    RVector,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    list_fields,
    recycle_to_length,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.interpreter.text_matrices import TEXT_MATRIX_CLASS, TextMatrix, arrange_strings, is_text
from olslab.r.syntax.nodes import Call
from olslab.r.values import Factor, LogicalVector


@register_builtin("as.matrix", package="base")
def convert_to_matrix(x: RValue) -> RMatrix:
    return replace(coerce_to_matrix(x), print_method=None)


def _parse_extent_argument(value: RValue, argument_name: str) -> int:
    if not (extent := parse_length_argument(value, argument_name)):
        raise OlslabError(f"`{argument_name}` must be at least 1")
    return extent


@register_builtin("matrix", package="base")
def build_matrix(
    data: RValue | Literal["omitted"] = "omitted",
    nrow: RValue = None,
    ncol: RValue = None,
    byrow: RValue = None,
    dimnames: RValue = None,
) -> RValue:
    if not isinstance(data, str) and is_text(data):
        return arrange_strings([data], lambda x: build_matrix(x[0], nrow, ncol, byrow, dimnames))
    vector = LogicalVector(np.full(1, np.nan)) if isinstance(data, str) else flatten_to_vector(data)
    if not (length := get_r_length(vector)):
        raise OlslabError("matrix() of an empty vector is not supported")
    column_count = 1 if ncol is None else _parse_extent_argument(ncol, "ncol")
    row_count = -(-length // column_count) if nrow is None else _parse_extent_argument(nrow, "nrow")
    if ncol is None:
        column_count = -(-length // max(row_count, 1))
    size = check_vector_length(row_count * column_count, "the size")
    values = flatten_to_numeric(recycle_to_length(vector, size))
    shape = (row_count, column_count)
    values = values.reshape(shape, order="C" if parse_flag_argument(byrow) else "F")
    matrix = RMatrix(values, is_logical=isinstance(vector, LogicalVector))
    names = [] if dimnames is None else [value for _, value in list_fields(dimnames)]
    row_names, column_names, *_ = *names, None, None
    return set_column_names(set_row_names(matrix, row_names), column_names)


@register_builtin("t", package="base")
def transpose_matrix(x: RValue) -> RMatrix:
    matrix = coerce_to_matrix(x)
    titles = matrix.dimension_titles[::-1] if matrix.dimension_titles else None
    return RMatrix(
        matrix.values.T, matrix.column_names, matrix.row_names, titles, is_logical=matrix.is_logical
    )


def _stack_columns(dots: RArguments, code: Call | None) -> RMatrix:
    row_counts = [len(x.values) for _, x in dots if isinstance(x, RMatrix)]
    if all(x is None for _, x in dots) or len(set(row_counts)) > 1:
        raise OlslabError("there is nothing to bind, or the matrices do not conform")
    row_count = max(row_counts or [get_r_length(x) for _, x in dots])
    blocks, column_names = [], list[str]()
    row_names: DimensionNames = None
    for (_, value), label in zip(dots, list_argument_labels(dots, code), strict=True):
        if value is None:
            continue
        if isinstance(value, RMatrix):
            block = value
            column_names += value.column_names or [""] * value.values.shape[1]
        else:
            block = _convert_to_column(value, row_count)
            column_names.append(label)
        blocks.append(block.values)
        row_names = row_names or block.row_names
    return RMatrix(np.hstack(blocks), row_names, column_names if any(column_names) else None)


def _convert_to_column(value: RValue, row_count: int) -> RMatrix:
    if isinstance(value, NamedVector) and get_r_length(value) == row_count:
        return coerce_to_matrix(value)
    vector = flatten_to_vector(value)
    if type(vector) is Factor:
        vector = vector.codes + 1.0
    return coerce_to_matrix(recycle_to_length(vector, row_count))


def _bind_strings(bind: Callable[..., RValue], dots: RArguments, code: Call | None) -> RList:
    keywords = [keyword for keyword, _ in dots]
    return arrange_strings(
        [value for _, value in dots],
        lambda codes: bind(dots=list(zip(keywords, codes, strict=True)), code=code),
    )


def _register_text_method(name: str, returns_matrix: bool) -> None:
    @register_builtin(name, package="base", r_class=TEXT_MATRIX_CLASS)
    def apply_to_codes(x: RList, *, dots: RArguments, interpreter: Interpreter) -> RValue:
        def call_default_method(codes: RMatrix) -> RValue:
            return interpreter.call_builtin(name, [(None, codes), *dots])

        matrix = require_source(x, TextMatrix, "a matrix")
        if returns_matrix:
            return matrix.map_codes(call_default_method)
        return call_default_method(matrix.codes)


@register_builtin("cbind", package="base")
def bind_columns(*, dots: RArguments, code: Call | None) -> RValue:
    if any(isinstance(x, RDataFrame) for _, x in dots):
        if any(x is None for _, x in dots):
            raise OlslabError("cbind() of a data frame and NULL is not supported")
        return bind_into_data_frame(dots, code)
    if any(is_text(x) for _, x in dots):
        return _bind_strings(bind_columns, dots, code)
    return _stack_columns(dots, code)


@register_builtin("rbind", package="base")
def bind_rows(*, dots: RArguments, code: Call | None) -> RValue:
    if any(isinstance(x, RDataFrame) for _, x in dots):
        if any(key for key, _ in dots):
            raise OlslabError("rbind() of named data frames is not supported")
        frames = [require_data_frame(x) for _, x in dots if x is not None]
        filled = [frame for frame in frames if frame.unchecked_table.size]
        return concatenate_data_frames(filled) if filled else frames[0]
    if any(is_text(x) for _, x in dots):
        return _bind_strings(bind_rows, dots, code)
    transposed = [(key, transpose_matrix(x) if isinstance(x, RMatrix) else x) for key, x in dots]
    return transpose_matrix(_stack_columns(transposed, code))


@register_builtin("crossprod", package="base", inexact=True)
def compute_cross_product(x: RValue, y: RValue = None) -> RMatrix:
    return multiply_matrices(transpose_matrix(x), coerce_to_matrix(x if y is None else y))


@register_builtin("solve", package="base", inexact=True)
def solve_system(a: RValue, b: RValue = None, *, interpreter: Interpreter) -> RVector:
    left = interpreter.perturb_value(coerce_to_matrix(a))
    row_count, column_count = left.values.shape
    if row_count != column_count:
        raise OlslabError(f"`a` must be square, not {row_count} × {column_count}")
    right = RMatrix(np.eye(row_count), None, left.row_names) if b is None else coerce_to_matrix(b)
    if len(right.values) != row_count:
        raise OlslabError(f"`b` must have {row_count} rows, not {len(right.values)}")
    interpreter.step_budget.add_steps(row_count**3 // 100_000)
    try:
        values = np.linalg.solve(left.values, right.values)
    except np.linalg.LinAlgError:
        raise OlslabError("the matrix `a` is singular") from None
    if b is None or isinstance(b, RMatrix | RDataFrame):
        return RMatrix(values, left.column_names, right.column_names)
    return NamedVector(values.ravel(), left.column_names) if left.column_names else values.ravel()


@register_builtin("diag", package="base")
def extract_or_build_diagonal(x: RValue, nrow: RValue = None) -> RVector:
    if nrow is not None:
        order = parse_length_argument(nrow, "nrow")
        check_vector_length(order**2, "the size")
        return RMatrix(np.diag(flatten_to_numeric(recycle_to_length(flatten_to_vector(x), order))))
    if isinstance(x, RMatrix):
        if x.row_names and list(x.row_names) == list(x.column_names or ()):
            return NamedVector(x.values.diagonal(), x.row_names)
        return x.values.diagonal()
    is_scalar = get_r_length(x) == 1
    order = parse_length_argument(x, "x") if is_scalar else get_r_length(x)
    check_vector_length(order**2, "the size")
    if is_scalar:
        return RMatrix(np.eye(order))
    return RMatrix(np.diag(flatten_to_numeric(x)), get_r_names(x), get_r_names(x))


for _name in ("t", "rownames<-", "colnames<-"):
    _register_text_method(_name, returns_matrix=True)
for _name in ("dim", "nrow", "ncol", "rownames", "colnames"):
    _register_text_method(_name, returns_matrix=False)
