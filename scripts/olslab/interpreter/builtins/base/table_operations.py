"""Functions that derive one table from others: within(), merge() and ts()."""

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_flag_argument, parse_number_argument
from olslab.interpreter.attributes import (
    convert_to_time_series,
)
from olslab.interpreter.builtins.base.classes import count_columns_or_one, count_rows_or_elements
from olslab.interpreter.builtins.base.data_frames import (
    convert_to_data_frame,
    get_column_names,
    get_row_names,
)
from olslab.interpreter.builtins.base.vectors import compute_order
from olslab.interpreter.builtins.dplyr.frames import (
    concatenate_vectors,
    evaluate_frame,
    take_columns,
    take_rows,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.scopes import CallFrame
from olslab.interpreter.execution.side_effects import collect_called_functions
from olslab.interpreter.grouped_frames import encode_row_keys
from olslab.interpreter.indexing import list_optional_strings
from olslab.interpreter.objects import (
    NamedVector,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    build_character_vector,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
    get_r_length,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Node
from olslab.r.values import Factor
lazy from olslab.interpreter.execution.script import ScriptInterpreter


@register_builtin("within", package="base", quoting=True, stateful=True)
def modify_within(data: Node, expr: Node, *, interpreter: ScriptInterpreter) -> RDataFrame:
    """Evaluate assignments among the columns. As in R, new columns come in reverse order."""
    frame, assigned = evaluate_frame(data, interpreter), CallFrame()
    if "rm" in collect_called_functions(expr):
        raise OlslabError("rm() inside within() is not supported")
    interpreter.with_frame(assigned, interpreter.with_data_scope(frame).variables).evaluate_node(
        expr
    )
    for name, value in reversed(assigned.items()):
        frame = frame.with_column(name, convert_to_r_value(value))
    return frame


@register_builtin("merge", package="base")
def merge_tables(
    x: RValue,
    y: RValue,
    by: RValue = None,
    by_x: RValue = None,
    by_y: RValue = None,
    all: RValue = None,
    all_x: RValue = None,
    all_y: RValue = None,
    *,
    interpreter: Interpreter,
) -> RDataFrame:
    """Join on one key, and sort by it."""
    left, right = require_data_frame(x), require_data_frame(y)
    shared_names = [name for name in left.names if name in right.names]
    left_keys, right_keys = (
        coerce_to_strings(by if key is None else key) or shared_names for key in (by_x, by_y)
    )
    if len(left_keys) != 1 or len(right_keys) != 1:
        raise OlslabError("merge() is supported with one key column")
    keeps_left, keeps_right = (
        parse_flag_argument(all if flag is None else flag) for flag in (all_x, all_y)
    )
    if left_keys[0] not in left.names or right_keys[0] not in right.names:
        raise OlslabError("`by` must name a column of both tables")
    left_key, right_key = left.get_column(left_keys[0]), right.get_column(right_keys[0])
    left_count = get_r_length(left_key)
    codes = encode_row_keys(
        [concatenate_vectors([left_key, right_key])], left_count + get_r_length(right_key)
    )
    left_codes, right_codes = codes[:left_count], codes[left_count:]
    is_left_matched = np.isin(left_codes, right_codes)
    is_right_matched = np.isin(right_codes, left_codes)
    matched_codes = left_codes[is_left_matched]
    left = take_rows(left, _sort_row_indices_by_key(left_codes, matched_codes))
    right = take_rows(right, _sort_row_indices_by_key(right_codes, matched_codes))
    kind = ["inner", "left", "right", "full"][keeps_left + 2 * keeps_right]
    keys = NamedVector(build_character_vector(right_keys), left_keys)
    joined = require_data_frame(
        interpreter.call_builtin(f"dplyr::{kind}_join", [(None, left), (None, right), (None, keys)])
    )
    sort_key = joined.get_column(left_keys[0])
    has_unmatched_rows = (keeps_left and not is_left_matched.all()) or (
        keeps_right and not is_right_matched.all()
    )
    if isinstance(sort_key, Factor) and not has_unmatched_rows:  # by label, and not by level
        sort_key = build_character_vector(list_optional_strings(sort_key))
    order = compute_order(sort_key).astype(int) - 1
    names = dict.fromkeys([*left_keys, *joined.names])
    return convert_to_data_frame(take_columns(take_rows(joined, order), names))


def _sort_row_indices_by_key(codes: np.ndarray, matched_codes: np.ndarray) -> np.ndarray:
    """Order rows by their key's first index in `matched_codes`, as R's merge() does.

    R uses a Shell sort, which is not stable, so the gaps decide the order within a key.
    """
    first_indices = {x: k for k, x in reversed(list(enumerate(matched_codes.tolist())))}
    ranks = np.array([first_indices.get(code, -1) for code in codes.tolist()])
    order, gap = np.arange(len(codes)), 1
    while gap <= len(codes) // 9:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap):
            rows = order[start::gap]
            order[start::gap] = rows[ranks[rows].argsort(kind="stable")]
        gap //= 3
    return order


@register_builtin("ts", package="stats")
def build_time_series(
    data: RValue, start: RValue = None, end: RValue = None, frequency: RValue = None
) -> RMatrix:
    if not isinstance(data, RDataFrame | RMatrix) or count_columns_or_one(data) < 2:
        raise OlslabError("ts() is supported for a table of 2 or more columns")
    if end is not None:
        periods = parse_number_argument(frequency, "frequency", 1)
        first, last = (
            np.append(flatten_to_numeric(x), 1)[:2] @ [periods, 1] if get_r_length(x) else np.nan
            for x in (start, end)
        )
        if last - first + 1 != count_rows_or_elements(data):
            raise OlslabError("ts() is supported where `start` and `end` span the rows of `data`")
    return convert_to_time_series(data)


@register_builtin("dimnames", package="base")
def get_dimension_names(x: RValue) -> RList | None:
    names = [get_row_names(x), get_column_names(x)]
    titles = x.dimension_titles if isinstance(x, RMatrix) else None
    return RList(list(zip(titles or ("", ""), names, strict=True))) if any(names) else None
