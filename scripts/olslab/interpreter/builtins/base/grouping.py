"""Contingency tables, and functions of groups."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.terms import expand_formula
from olslab.interpreter.arguments import parse_number_argument
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    NamedVector,
    RArguments,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    build_character_vector,
    describe_r_type,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    list_fields,
    require_data_frame,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, OperatorChain
from olslab.r.values import Factor, VectorValue, coerce_to_factor


def build_grouping_factor(index: RValue) -> Factor:
    """Convert to a factor. Only a true factor keeps levels that do not occur."""
    factor = coerce_to_factor(vector := flatten_to_vector(index))
    return factor if type(vector) is Factor else factor.with_levels(factor.used_levels)


def list_argument_labels(dots: RArguments, code: Call | None) -> list[str]:
    """Return each argument's keyword or, if it is a plain variable, its name; otherwise ""."""
    nodes = [node for _, node in code.arguments] if code else [None] * len(dots)
    return [
        keyword or (node.name if isinstance(node, Name) and not node.owner else "")
        for (keyword, _), node in zip(dots, nodes, strict=True)
    ]


def reduce_group(
    values: VectorValue,
    mask: np.ndarray,
    function: RValue,
    dots: RArguments,
    interpreter: Interpreter,
) -> float:
    """Call `function` on the `values` that `mask` selects, and return its one number."""
    group = select_elements(values, np.flatnonzero(mask))
    result = interpreter.call_function(function, [(None, group), *dots])
    if get_r_length(result) != 1:
        raise OlslabError("`FUN` is supported only if it gives one number for each group")
    return float(flatten_to_numeric(result).item())


def _tabulate_cells(
    factors: list[Factor],
    titles: list[str],
    reduce_cell: Callable[[np.ndarray], float],
    r_class: str,
) -> NamedVector | RMatrix:
    """Call `reduce_cell` on the row mask of each level of one factor, or each cell of two."""
    if len(lengths := {factor.codes.size for factor in factors}) != 1:
        raise OlslabError(f"the grouping variables must have one length, not {sorted(lengths)}")
    shape = [len(factor.levels) for factor in factors]
    if len(factors) > 2 or math.prod(shape) * factors[0].codes.size > 100 * MAX_VECTOR_LENGTH:
        raise OlslabError("the limit is two factors of a moderate number of levels")
    rows, columns = factors[0], factors[-1]
    if len(factors) == 1:
        values = np.array([reduce_cell(rows.codes == i) for i in range(shape[0])], dtype=float)
        return NamedVector(values, rows.levels, r_class, titles[0])
    cells = [reduce_cell((rows.codes == i) & (columns.codes == j)) for i, j in np.ndindex(*shape)]
    values = np.reshape(cells, shape).astype(float)
    attributes = {"class": build_character_vector([r_class])} if r_class else {}
    return RMatrix(
        values, rows.levels, columns.levels, (titles[0], titles[1]), attributes=attributes
    )


@register_builtin("table", package="base")
def count_cells(*, dots: RArguments, code: Call | None) -> NamedVector | RMatrix:
    if {"useNA", "exclude", "dnn", "deparse.level"} & {key for key, _ in dots}:
        raise OlslabError("table() is supported without its options")
    factors = [build_grouping_factor(value) for _, value in dots]
    return _tabulate_cells(factors, list_argument_labels(dots, code), np.count_nonzero, "table")


def parse_margin_argument(value: RValue, argument_name: str) -> int:
    if (margin := parse_number_argument(value, argument_name)) not in (1, 2):
        raise OlslabError(f"`{argument_name}` must be 1 or 2, not {margin:g}")
    return int(margin)


@register_builtin("prop.table", "proportions", package="base", inexact=True)
def compute_proportions(x: RValue, margin: RValue = None) -> NamedVector | RMatrix:
    if isinstance(x, NamedVector) and margin is None:
        counts = flatten_to_numeric(x)
        return replace(x, value=counts / counts.sum())
    if not isinstance(x, RMatrix):
        raise OlslabError("prop.table() is supported for a table or a matrix")
    axis = None if margin is None else 2 - parse_margin_argument(margin, "margin")
    values = x.values / x.values.sum(axis=axis, keepdims=True)
    return RMatrix(values, x.row_names, x.column_names, x.dimension_titles)


@register_builtin("tapply", package="base")
def apply_by_group(
    X: RValue, INDEX: RValue, FUN: RValue, *, dots: RArguments, interpreter: Interpreter
) -> NamedVector | RMatrix:
    groups = list_fields(INDEX) if isinstance(INDEX, RList | RDataFrame) else [("", INDEX)]
    values = flatten_to_vector(X)
    if any(get_r_length(group) != get_r_length(values) for _, group in groups):
        raise OlslabError(f"`INDEX` must have the length of `X`, {get_r_length(values)}")

    def reduce_cell(mask: np.ndarray) -> float:
        return reduce_group(values, mask, FUN, dots, interpreter) if mask.any() else np.nan

    factors = [build_grouping_factor(group) for _, group in groups]
    return _tabulate_cells(factors, [name for name, _ in groups], reduce_cell, "")


@register_builtin("xtabs", package="stats")
def sum_cells(
    formula: RValue, data: RValue = None, *, interpreter: Interpreter
) -> NamedVector | RMatrix:
    """Count the rows in each cell or, if `formula` has a left side, sum that."""
    if not isinstance(formula, RFormula):
        raise OlslabError(f"a formula is needed, not {describe_r_type(formula)}")
    scope = interpreter if data is None else interpreter.with_data_scope(require_data_frame(data))
    has_response, text = isinstance(formula.node, OperatorChain), deparse_expression(formula.node)
    response, *nodes = expand_formula(
        text if has_response else f"`(response)` {text}", ()
    ).variables
    factors = [build_grouping_factor(scope.evaluate_argument(node)) for node in nodes]
    titles = list(map(deparse_expression, nodes))
    if not has_response:
        return _tabulate_cells(factors, titles, np.count_nonzero, "table")
    values = flatten_to_numeric(scope.evaluate_argument(response))
    if np.isnan(values).any() or any(len(values) != len(factor.codes) for factor in factors):
        raise OlslabError("the left side must have one number for each row, and none missing")
    return _tabulate_cells(factors, titles, lambda mask: float(values @ mask), "table")


@register_builtin("addmargins", package="stats", inexact=True)
def add_sums(A: RValue) -> NamedVector | RMatrix:
    if isinstance(A, NamedVector) and A.r_class == "table":
        counts = flatten_to_numeric(A)
        return replace(A, value=np.append(counts, counts.sum()), labels=[*A.names, "Sum"])
    if not (isinstance(A, RMatrix) and A.dimension_titles and A.row_names and A.column_names):
        raise OlslabError("addmargins() is supported for a table")
    values = np.column_stack([A.values, A.values.sum(axis=1)])
    values = np.vstack([values, values.sum(axis=0)])
    return replace(
        A, values=values, row_names=[*A.row_names, "Sum"], column_names=[*A.column_names, "Sum"]
    )
