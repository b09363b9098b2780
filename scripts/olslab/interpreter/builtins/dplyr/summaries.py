"""dplyr's verbs that group rows and reduce each group to one row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_string_argument,
)
from olslab.interpreter.builtins.dplyr.columns import register_scoped_variants
from olslab.interpreter.builtins.dplyr.frames import (
    build_frame,
    concatenate_columns,
    copy_frame_class,
    evaluate_frame,
    recycle_column,
    select_column_elements,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.joins import bind_table_rows
from olslab.interpreter.builtins.dplyr.masks import DataMask, add_columns
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names
from olslab.interpreter.objects import (
    QuotedArguments,
    RDataFrame,
    RValue,
    flatten_to_numeric,
    require_data_frame,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Node


@register_builtin("group_by", package="dplyr", quoting=True)
def group_rows(
    _data: Node, *, dots: QuotedArguments, _add: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    frame, names = add_columns(evaluate_frame(_data, interpreter), (), dots, interpreter)
    if parse_flag_argument(interpreter.evaluate_argument(_add)):
        names = list(dict.fromkeys([*get_group_names(frame), *names]))
    return convert_to_tibble(frame, names)


@register_builtin("ungroup", package="dplyr")
def remove_groups(x: RValue) -> RDataFrame:
    frame = require_data_frame(x)
    return convert_to_tibble(frame) if frame.is_tibble else frame


def bind_group_results(mask: DataMask, results: Sequence[RValue]) -> RDataFrame:
    """Stack one table per group of `mask`, with the group's keys in front. It is ungrouped."""
    order = mask.sort_groups() if get_group_names(mask.frame) else np.arange(len(results))
    frames = [convert_to_tibble(require_data_frame(results[index])) for index in order.tolist()]
    stacked = bind_table_rows(dots=[(None, frame) for frame in frames])
    group_indices = order.repeat([len(frame.table) for frame in frames])
    keys = [
        (name, select_elements(key, group_indices))
        for name, key in mask.list_group_keys()
        if name not in stacked.names
    ]
    columns = [*keys, *((name, stacked.get_field(name)) for name in stacked.names)]
    return replace(build_frame(columns, len(group_indices)), is_tibble=mask.frame.is_tibble)


@register_builtin("summarise", "summarize", package="dplyr", quoting=True)
def summarize_groups(
    _data: Node,
    *,
    dots: QuotedArguments,
    _by: Node | None = None,
    _groups: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    """Reduce each group to one row. A summary may use those before it."""
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, _by)
    summaries = build_frame([], len(mask.groups))
    for keyword, node in dots:
        earlier_summaries = summaries
        visible = mask.frame
        for name in summaries.names if not keyword and mask.row_count else ():  # for across()
            first_indices = np.zeros(mask.row_count, dtype=int)
            visible = visible.with_column(
                name, select_column_elements(summaries.get_field(name), first_indices)
            )
        for name, code in replace(mask, frame=visible).expand_argument(keyword, node):
            values = mask.evaluate_by_group(code, earlier_summaries)
            if (
                len(dots) == 1
                and not keyword
                and isinstance(values[0], RDataFrame)
                and _groups is None
            ):
                result = bind_group_results(mask, values)
                is_one_row_each = len(result.table) == len(values) and not mask.is_rowwise
                names = get_group_names(mask.frame)
                return (
                    convert_to_tibble(result, names[:-1] if is_one_row_each else names)
                    if result.is_tibble
                    else result
                )
            column = concatenate_columns([recycle_column(value, 1) for value in values])
            summaries = summaries.with_column(name, column)
    columns = [(name, summaries.get_field(name)) for name in summaries.names]
    result = build_frame([*mask.list_group_keys(), *columns], len(mask.groups))
    if not (names := get_group_names(mask.frame)):
        return convert_to_tibble(result) if mask.frame.is_tibble else result
    policy = match_choice_argument(
        interpreter.evaluate_argument(_groups), "drop_last", "drop", "keep"
    )
    if mask.is_rowwise and _groups is None:
        policy = "keep"
    remaining_names = {"drop_last": names[:-1], "drop": [], "keep": names}[policy]
    return convert_to_tibble(take_rows(result, mask.sort_groups()), remaining_names)


register_scoped_variants(summarize_groups, "summarise", "summarize")


def _compute_group_totals(mask: DataMask, weights: Node | None) -> np.ndarray:
    if weights is None:
        return np.array([len(group) for group in mask.groups], dtype=float)
    values = flatten_to_numeric(mask.evaluate_column(weights))
    present_values: np.ndarray = np.where(np.isnan(values), 0, values)
    totals: list[float] = [present_values.take(group).sum() for group in mask.groups]
    return np.array(totals)


def _choose_count_name(mask: DataMask, name: Node | None) -> str:
    if name is None and "n" in mask.frame.names:
        raise OlslabError("counting a table with a column `n` depends on the version of dplyr")
    return parse_string_argument(mask.interpreter.evaluate_argument(name), "name", "n")


def _build_count_mask(x: Node, dots: QuotedArguments, interpreter: Interpreter) -> DataMask:
    frame, names = add_columns(evaluate_frame(x, interpreter), (), dots, interpreter)
    return DataMask(frame, list(dict.fromkeys([*get_group_names(frame), *names])), interpreter)


@register_builtin("count", package="dplyr", quoting=True)
def count_groups(
    x: Node,
    *,
    dots: QuotedArguments,
    wt: Node | None = None,
    sort: Node | None = None,
    name: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    mask = _build_count_mask(x, dots, interpreter)
    totals, order = _compute_group_totals(mask, wt), mask.sort_groups()
    if parse_flag_argument(interpreter.evaluate_argument(sort)):
        sort_keys: np.ndarray = -totals[order]
        order = order.take(sort_keys.argsort(kind="stable"))
    columns = [*mask.list_group_keys(), (_choose_count_name(mask, name), totals)]
    return copy_frame_class(mask.frame, take_rows(build_frame(columns, len(totals)), order))


@register_builtin("tally", package="dplyr", quoting=True)
def tally_groups(
    x: Node,
    wt: Node | None = None,
    sort: Node | None = None,
    name: Node | None = None,
    *,
    interpreter: Interpreter,
) -> RDataFrame:
    counts = count_groups(x, dots=(), wt=wt, sort=sort, name=name, interpreter=interpreter)
    return convert_to_tibble(counts, get_group_names(counts)[:-1]) if counts.is_tibble else counts


@register_builtin("add_count", package="dplyr", quoting=True)
def add_group_counts(
    x: Node,
    *,
    dots: QuotedArguments,
    wt: Node | None = None,
    sort: Node | None = None,
    name: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    mask = _build_count_mask(x, dots, interpreter)
    totals = np.empty(mask.row_count)
    for group, total in zip(mask.groups, _compute_group_totals(mask, wt), strict=True):
        totals[group] = total
    frame = mask.frame.with_column(_choose_count_name(mask, name), totals)
    if parse_flag_argument(interpreter.evaluate_argument(sort)):
        return take_rows(frame, np.argsort(-totals, kind="stable"))
    return frame
