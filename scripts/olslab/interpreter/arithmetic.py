"""Binary operators on named vectors, on matrices, and on vectors of different lengths."""

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.operators import apply_binary_operator
from olslab.interpreter.attributes import coerce_to_matrix, copy_attributes
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    NamedVector,
    RDataFrame,
    RMatrix,
    RValue,
    RVector,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    recycle_to_length,
)
from olslab.r.values import VectorValue, get_backing_array

_FRAME_OPERATORS = ("+", "-", "*", "/", "^")
_ELEMENTWISE_EQUIVALENTS = {"&&": "&", "||": "|"}


def apply_recycling_operator(operator: str, left: RValue, right: RValue) -> RVector | RDataFrame:
    """Apply `operator`, recycling the shorter operand and keeping dimensions or names."""
    if operator == "%*%":
        return multiply_matrices(left, right)
    if operator in _FRAME_OPERATORS and (
        frame := next((x for x in (left, right) if isinstance(x, RDataFrame)), None)
    ):
        return _apply_to_frame(operator, left, right, frame)
    left_vector, right_vector = flatten_to_vector(left), flatten_to_vector(right)
    lengths = (get_backing_array(left_vector).size, get_backing_array(right_vector).size)
    if operator == ":" and 0 in lengths:
        raise OlslabError("an operand of `:` has length 0")
    if operator in (":", "%in%"):
        return apply_binary_operator(operator, left_vector, right_vector, MAX_VECTOR_LENGTH)
    if 1 not in lengths:
        left_vector = recycle_to_length(left_vector, max(lengths))
        right_vector = recycle_to_length(right_vector, max(lengths))
    if operator in ("==", "!="):
        reject_roundoff_comparison(left_vector, right_vector)
    operator = _ELEMENTWISE_EQUIVALENTS.get(operator, operator)
    result = apply_binary_operator(operator, left_vector, right_vector, 0)
    for operand_type in (RMatrix, NamedVector):
        for operand in (left, right):
            if isinstance(operand, operand_type) and get_r_length(operand) == get_r_length(result):
                return copy_attributes(operand, result)
    return result


def _apply_to_frame(operator: str, left: RValue, right: RValue, frame: RDataFrame) -> RDataFrame:
    """Compute on the cells of the operand `frame`. A vector is recycled down its columns."""
    operands = [coerce_to_matrix(x) if isinstance(x, RDataFrame) else x for x in (left, right)]
    values = flatten_to_numeric(apply_recycling_operator(operator, *operands))
    shapes = {x.values.shape for x in operands if isinstance(x, RMatrix)}
    if frame.print_method or len(shapes) > 1 or values.size != frame.table.size:
        raise OlslabError(f"`{operator}` is supported for plain data frames of one size")
    columns = values.reshape(frame.table.shape, order="F")
    return RDataFrame(pd.DataFrame(columns, frame.table.index, frame.names))


def reject_roundoff_comparison(left: VectorValue, right: VectorValue) -> None:
    """Refuse a test of equality that the last bits decide, since they differ between platforms."""
    if not (isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        return
    if not left.size or not right.size:
        return
    is_close = np.isclose(left, right, rtol=1e-12, atol=0)
    has_long_mantissa = is_close.all() and any(x != float(f"{x:.12g}") for x in left[:100].tolist())
    if has_long_mantissa or (is_close & (left != right)).any():
        raise OlslabError("the result of this comparison depends on rounding error")


def multiply_matrices(left: RValue, right: RValue) -> RMatrix:
    """Compute `left %*% right`. A vector is a row or a column, whichever conforms."""
    a, b = coerce_to_matrix(left), coerce_to_matrix(right)
    if not isinstance(left, RMatrix) and len(a.values) == len(b.values):
        a = RMatrix(a.values.T)
    elif not isinstance(right, RMatrix) and a.values.shape[1] == 1:
        b = RMatrix(b.values.T)
    if a.values.shape[1] != b.values.shape[0]:
        raise OlslabError(f"the matrices do not conform: {a.values.shape} and {b.values.shape}")
    if a.values.shape[0] * b.values.shape[1] > MAX_VECTOR_LENGTH:
        raise OlslabError(f"the product is past the limit of {MAX_VECTOR_LENGTH} numbers")
    row_names = a.row_names if isinstance(left, RMatrix) else None
    return RMatrix(a.values @ b.values, row_names, b.column_names)
