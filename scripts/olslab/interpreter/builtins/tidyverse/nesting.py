"""List columns: tidyr's nest() and unnest(), and dplyr's verbs for whole groups and single rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.builtins.dplyr.frames import (
    build_frame,
    build_tibble_from_columns,
    concatenate_columns,
    concatenate_vectors,
    convert_to_column,
    copy_frame_class,
    evaluate_frame,
    select_column_rows,
    take_columns,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.joins import bind_table_rows
from olslab.interpreter.builtins.dplyr.masks import DataMask, add_columns, get_current_group
from olslab.interpreter.builtins.dplyr.selection import list_selected_names, select_column_names
from olslab.interpreter.builtins.dplyr.summaries import bind_group_results
from olslab.interpreter.builtins.tidyverse.purrr import convert_to_function
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names
from olslab.interpreter.objects import (
    Column,
    QuotedArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    get_r_length,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Node
from olslab.r.values import VectorValue
lazy from olslab.interpreter.execution.script import ScriptInterpreter


def _list_groups(mask: DataMask, names: Sequence[str]) -> list[RValue]:
    """Return the columns `names` of each group, as an ungrouped tibble."""
    inner = convert_to_tibble(take_columns(mask.frame, names))
    return [take_rows(inner, indices) for indices in mask.groups]


def _nest_other_columns(
    frame: RDataFrame, key_names: Sequence[str], name: str, interpreter: Interpreter
) -> RDataFrame:
    mask = DataMask(frame, key_names, interpreter)
    groups = _list_groups(mask, [x for x in frame.names if x not in key_names])
    columns = [*mask.list_group_keys(), (name, RList([("", group) for group in groups]))]
    return build_frame(columns, len(groups))


@register_builtin("nest", package="tidyr", quoting=True)
def nest_columns(
    _data: Node, *, dots: QuotedArguments, _by: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    frame = evaluate_frame(_data, interpreter)
    names = {keyword or "data" for keyword, _ in dots} or {"data"}
    if len(names) > 1 or min(names).startswith(".") or (dots and _by is not None):
        raise OlslabError("nest() is supported for one new column, with a selection or `.by`")
    if dots:
        inner_names = select_column_names(frame, [(None, node) for _, node in dots], interpreter)
        key_names = [name for name in frame.names if name not in inner_names]
    else:
        group_names = DataMask.from_frame(frame, interpreter, _by).group_names
        key_names = [name for name in frame.names if name in group_names]
    nested = _nest_other_columns(frame, key_names, min(names), interpreter)
    return convert_to_tibble(nested, [name for name in get_group_names(frame) if name in key_names])


@register_builtin("nest_by", package="dplyr", quoting=True)
def nest_groups(_data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    frame, names = add_columns(evaluate_frame(_data, interpreter), (), dots, interpreter)
    names = names or get_group_names(frame)
    nested = _nest_other_columns(frame, names, "data", interpreter)
    order = DataMask(nested, names, interpreter).sort_groups()
    return convert_to_tibble(take_rows(nested, order), names, is_rowwise=True)


def _unnest_column(name: str, column: RList) -> tuple[list[tuple[str, Column]], list[int]]:
    """Return the columns that replace a list column, and the number of rows of each element."""
    elements = [element for _, element in list_fields(column)]
    present = [element for element in elements if element is not None]
    if any(isinstance(element, RMatrix) for element in present):
        raise OlslabError("unnest() of a matrix is not supported")
    if not any(isinstance(element, RDataFrame) for element in present):
        values = concatenate_columns([convert_to_column(element) for element in present])
        return [(name, values)], list(map(get_r_length, elements))
    frames = [(None, convert_to_tibble(require_data_frame(element))) for element in present]
    stacked = bind_table_rows(dots=frames)
    sizes = [0 if x is None else len(require_data_frame(x).table) for x in elements]
    return [(inner_name, stacked.get_field(inner_name)) for inner_name in stacked.names], sizes


@register_builtin("unnest", package="tidyr", quoting=True)
def unnest_columns(data: Node, cols: Node | None = None, *, interpreter: Interpreter) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    names = frame.names if cols is None else list_selected_names(frame, cols, interpreter)
    fields = {name: frame.get_field(name) for name in names}
    unnested = {name: _unnest_column(name, x) for name, x in fields.items() if isinstance(x, RList)}
    if len(sizes := {tuple(column_sizes) for _, column_sizes in unnested.values()}) != 1:
        raise OlslabError("unnest() is supported for list columns whose elements have equal sizes")
    row_indices = np.arange(len(frame.unchecked_table)).repeat(min(sizes))
    columns: list[tuple[str, Column]] = []
    for name in frame.names:
        columns += (
            unnested[name][0]
            if name in unnested
            else select_column_rows(frame, [name], row_indices)
        )
    return convert_to_tibble(build_frame(columns, len(row_indices)), get_group_names(frame))


@register_builtin("rowwise", package="dplyr", quoting=True)
def group_by_row(data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    names = list(select_column_names(frame, dots, interpreter)) or get_group_names(frame)
    return convert_to_tibble(frame, names, is_rowwise=True)


@register_builtin("c_across", package="dplyr", quoting=True)
def combine_across(cols: Node, *, interpreter: Interpreter) -> VectorValue:
    group = get_current_group("c_across")
    group_names = get_group_names(replace(group, is_tibble=True))
    names = [x for x in list_selected_names(group, cols, interpreter) if x not in group_names]
    return concatenate_vectors([group.get_column(name) for name in names])


@register_builtin("reframe", package="dplyr", quoting=True)
def reframe_groups(
    _data: Node, *, dots: QuotedArguments, _by: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    """Reduce each group to any number of rows."""
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, _by)
    is_table = len(dots) == 1 and not dots[0][0]
    node = dots[0][1] if is_table else Call("tibble::tibble", tuple(dots))
    return bind_group_results(mask, mask.evaluate_by_group(node))


def _map_groups(
    mask: DataMask, names: Sequence[str], compute: Callable[[RValue, int], RValue]
) -> list[RValue]:
    """Call `compute` on the columns `names` and the index of each group, in sorted order."""
    results = _list_groups(mask, names)
    for index in mask.sort_groups().tolist():
        mask.interpreter.step_budget.check_limits()
        results[index] = compute(results[index], index)
    return results


@register_builtin("do", package="dplyr", quoting=True)
def evaluate_on_groups(
    _data: Node, *, dots: QuotedArguments, interpreter: Interpreter
) -> RDataFrame:
    """Evaluate an expression in which `.` is each group. With a name, it gives a list column."""
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter)
    if len(dots) != 1 or mask.is_rowwise or not mask.group_names:
        raise OlslabError("do() is supported with one expression, on a table from group_by()")
    ((name, node),) = dots
    results = _map_groups(
        mask,
        mask.frame.names,
        lambda group, _: interpreter.with_variables({".": group}).evaluate_argument(node),
    )
    if not name:
        return convert_to_tibble(bind_group_results(mask, results), mask.group_names)
    rows = [build_tibble_from_columns({name: RList([("", result)])}) for result in results]
    return convert_to_tibble(bind_group_results(mask, rows), is_rowwise=True)


@register_builtin("group_modify", package="dplyr", stateful=True)
def modify_groups(_data: RValue, _f: RValue, *, interpreter: ScriptInterpreter) -> RDataFrame:
    mask = DataMask.from_frame(require_data_frame(_data), interpreter)
    function = convert_to_function(_f, interpreter)
    keys = convert_to_tibble(build_frame(mask.list_group_keys(), len(mask.groups)))

    def call_function(group: RValue, index: int) -> RValue:
        return interpreter.call_function(
            function, [(None, group), (None, take_rows(keys, np.array([index])))]
        )

    results = _map_groups(mask, [x for x in mask.frame.names if x not in keys.names], call_function)
    return copy_frame_class(mask.frame, bind_group_results(mask, results))


@register_builtin("group_split", package="dplyr", quoting=True)
def split_groups(_tbl: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RList:
    frame, names = add_columns(evaluate_frame(_tbl, interpreter), (), dots, interpreter)
    mask = DataMask(frame, get_group_names(frame) or names, interpreter)
    groups = _list_groups(mask, frame.names)
    return RList([("", groups[index]) for index in mask.sort_groups().tolist()])
