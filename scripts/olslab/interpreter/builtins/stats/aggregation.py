"""aggregate(), and the removal of incomplete rows."""

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.terms import expand_formula
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.base.data_frames import (
    NamedColumns,
    bind_into_data_frame,
    rename_rows,
)
from olslab.interpreter.builtins.base.grouping import build_grouping_factor, reduce_group
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, extract_subset, subset_data_frame
from olslab.interpreter.objects import (
    RArguments,
    RDataFrame,
    RFormula,
    RMatrix,
    RValue,
    build_character_vector,
    flatten_to_vector,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, Node
from olslab.r.values import LogicalVector, check_level_count, compute_missing_mask


@register_builtin("complete.cases", package="stats")
def find_complete_cases(x: RValue) -> LogicalVector:
    if isinstance(x, RDataFrame):
        is_missing = np.zeros(len(x.unchecked_table), dtype=bool)
        for name in x.names:
            is_missing |= compute_missing_mask(x.get_column(name))
    else:
        is_missing = np.asarray(np.isnan(coerce_to_matrix(x).values).any(axis=1))
    return LogicalVector((~is_missing).astype(float))


@register_builtin("na.omit", package="stats")
def omit_incomplete_cases(object: RValue) -> RValue:
    rows = find_complete_cases(object)
    if isinstance(object, RDataFrame | RMatrix):
        return extract_subset(object, [rows, ALL_INDICES], drop=False)
    return extract_subset(object, [rows])


@register_builtin("aggregate", package="stats")
def aggregate_groups(
    x: RValue,
    by: RValue = None,
    FUN: RValue = None,
    *,
    data: RValue = None,
    dots: RArguments,
    interpreter: Interpreter,
) -> RDataFrame:
    """Aggregate by a formula `y ~ groups`, or aggregate `x` `by` a list of groups."""
    if isinstance(x, RFormula):
        if data is not None and FUN is None:
            by, FUN = None, by
        source = require_data_frame(by if data is None else data)
        responses, groups = _evaluate_formula_sides(x, source, interpreter)
    else:
        responses = list_fields(x) if isinstance(x, RDataFrame) else [("x", x)]
        groups = [
            (name or f"Group.{k}", group) for k, (name, group) in enumerate(list_fields(by), 1)
        ]
    if not groups:
        raise OlslabError("aggregate() is supported with at least one grouping variable")
    frame = bind_into_data_frame([*groups, *responses])
    if frame.names != [name for name, _ in (*groups, *responses)]:
        raise OlslabError("aggregate() is supported with plain columns")
    group_names = build_character_vector(name for name, _ in groups)
    required = (
        frame if isinstance(x, RFormula) else subset_data_frame(frame, ALL_INDICES, group_names)
    )
    frame = subset_data_frame(frame, find_complete_cases(required))
    codes = [build_grouping_factor(frame.get_column(name)).codes for name, _ in reversed(groups)]
    _, first_rows, group_indices = np.unique(
        np.column_stack(codes), axis=0, return_index=True, return_inverse=True
    )
    check_level_count(len(first_rows))
    keys = rename_rows(subset_data_frame(frame, first_rows + 1.0, group_names), None)
    result = RDataFrame(keys.table)
    for name, _ in responses:
        column = frame.get_column(name)
        values = [
            reduce_group(column, group_indices == k, FUN, dots, interpreter)
            for k in range(len(first_rows))
        ]
        result = result.with_column(name, np.array(values))
    return result


def _evaluate_formula_sides(
    formula: RFormula, frame: RDataFrame, interpreter: Interpreter
) -> tuple[NamedColumns, NamedColumns]:
    """Return the left and the right columns of `y ~ groups` or `cbind(y, z) ~ groups`."""
    left, *groups = expand_formula(deparse_expression(formula.node), tuple(frame.names)).variables
    responses: list[Node] = [left]
    if isinstance(left, Call) and left.function == "cbind":
        responses = [node for _, node in left.arguments]
    if not all(isinstance(node, Name) for node in (*responses, *groups)):
        raise OlslabError("aggregate() is supported with plain columns")
    scoped = interpreter.with_data_scope(frame)

    def evaluate_column(node: Node) -> tuple[str, RValue]:
        return deparse_expression(node), flatten_to_vector(scoped.evaluate_argument(node))

    return list(map(evaluate_column, responses)), list(map(evaluate_column, groups))
