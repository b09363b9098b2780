"""dplyr's verbs that select and reorder rows."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_flag_argument,
    parse_integer_argument,
    parse_length_argument,
    parse_number_argument,
)
from olslab.interpreter.builtins.base.random import draw_indices
from olslab.interpreter.builtins.dplyr.frames import (
    compute_sort_key,
    evaluate_frame,
    select_sampled_rows,
    sort_row_indices,
    take_columns,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.masks import DataMask, add_columns
from olslab.interpreter.builtins.dplyr.vectors import compute_min_rank, require_logical
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import encode_frame_rows, find_first_indices, get_group_names
from olslab.interpreter.indexing import resolve_indices
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    QuotedArguments,
    RDataFrame,
    flatten_to_numeric,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Name, Node
lazy from olslab.interpreter.session import RSession


def _list_unnamed_nodes(dots: QuotedArguments) -> list[Node]:
    if keywords := [keyword for keyword, _ in dots if keyword]:
        raise OlslabError(f"the argument `{keywords[0]}` is not supported")
    return [node for _, node in dots]


def _evaluate_condition(mask: DataMask, condition: Node) -> np.ndarray:
    """Return True for each row at which `condition` is TRUE."""
    if isinstance(condition, Call) and condition.function in ("if_any", "if_all"):
        nodes = [node for _, node in mask.expand_across(condition.arguments)]
        results = [_evaluate_condition(mask, node) for node in nodes]
        if condition.function == "if_any":
            return reduce(np.logical_or, results, np.zeros(mask.row_count, dtype=bool))
        return reduce(np.logical_and, results, np.ones(mask.row_count, dtype=bool))
    return np.asarray(require_logical(mask.evaluate_column(condition)) == 1)


@register_builtin("filter", package="dplyr", quoting=True)
def filter_rows(
    _data: Node, *, dots: QuotedArguments, _by: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    """Keep the rows that meet every condition."""
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, _by)
    is_kept = np.ones(mask.row_count, dtype=bool)
    for condition in _list_unnamed_nodes(dots):
        is_kept &= _evaluate_condition(mask, condition)
    return take_rows(mask.frame, np.flatnonzero(is_kept))


@register_builtin("arrange", package="dplyr", quoting=True)
def arrange_rows(
    _data: Node, *, dots: QuotedArguments, _by_group: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    frame, nodes = evaluate_frame(_data, interpreter), _list_unnamed_nodes(dots)
    if parse_flag_argument(interpreter.evaluate_argument(_by_group)):
        nodes = [*map(Name, get_group_names(frame)), *nodes]
    mask = DataMask(frame, (), interpreter)
    keys = [mask.evaluate_required_column(node) for node in nodes]
    return take_rows(frame, sort_row_indices(keys, mask.row_count))


@register_builtin("distinct", package="dplyr", quoting=True)
def keep_distinct_rows(
    _data: Node, *, dots: QuotedArguments, _keep_all: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    frame, names = add_columns(evaluate_frame(_data, interpreter), (), dots, interpreter)
    names = names or frame.names
    names = [*(name for name in get_group_names(frame) if name not in names), *names]
    result = take_rows(frame, find_first_indices(encode_frame_rows(frame, names)))
    keeps_all = parse_flag_argument(interpreter.evaluate_argument(_keep_all))
    return result if keeps_all else take_columns(result, names)


def _take_group_rows(mask: DataMask, indices_by_group: Sequence[np.ndarray]) -> RDataFrame:
    """Concatenate the given rows of each group. Only group_by() sorts the groups."""
    order = mask.sort_groups() if get_group_names(mask.frame) else np.arange(len(mask.groups))
    indices = [mask.groups[index][indices_by_group[index]] for index in order.tolist()]
    return take_rows(mask.frame, np.concatenate(indices))


@register_builtin("slice", package="dplyr", quoting=True)
def slice_rows(
    _data: Node, *, dots: QuotedArguments, _by: Node | None = None, interpreter: Interpreter
) -> RDataFrame:
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, _by)
    positions = Call("c", tuple((None, node) for node in _list_unnamed_nodes(dots)))
    indices_by_group = []
    for group, value in zip(mask.groups, mask.evaluate_by_group(positions), strict=True):
        indices = resolve_indices(flatten_to_numeric(value), len(group))
        indices_by_group.append(indices[(indices >= 0) & (indices < len(group))])
    return _take_group_rows(mask, indices_by_group)


def _parse_slice_size(
    n: Node | None, prop: Node | None, interpreter: Interpreter, is_unbounded: bool = False
) -> Callable[[int], int]:
    """Return the function from a group's row count to the number of rows to keep."""
    size = parse_number_argument(interpreter.evaluate_argument(prop or n), "n", 1)

    def compute_size(row_count: int) -> int:
        limit = MAX_VECTOR_LENGTH if is_unbounded else row_count
        count = int(min(abs(size) * (1 if prop is None else row_count), limit))
        return count if size >= 0 else row_count - count

    return compute_size


def _register_end_slice(name: str, *, is_tail: bool) -> None:
    @register_builtin(name, package="dplyr", quoting=True)
    def slice_end(
        _data: Node,
        *,
        n: Node | None = None,
        prop: Node | None = None,
        by: Node | None = None,
        interpreter: Interpreter,
    ) -> RDataFrame:
        mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, by)
        compute_size = _parse_slice_size(n, prop, interpreter)
        indices_by_group = []
        for row_count in map(len, mask.groups):
            start = row_count - compute_size(row_count) if is_tail else 0
            indices_by_group.append(start + np.arange(compute_size(row_count)))
        return _take_group_rows(mask, indices_by_group)


def _register_extreme_slice(name: str, sign: int) -> None:
    @register_builtin(name, package="dplyr", quoting=True)
    def slice_extreme(
        _data: Node,
        order_by: Node,
        *,
        n: Node | None = None,
        prop: Node | None = None,
        by: Node | None = None,
        with_ties: Node | None = None,
        interpreter: Interpreter,
    ) -> RDataFrame:
        mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, by)
        compute_size = _parse_slice_size(n, prop, interpreter)
        keeps_ties = parse_flag_argument(interpreter.evaluate_argument(with_ties), True)
        keys = sign * compute_sort_key(mask.evaluate_required_column(order_by))
        indices_by_group = []
        for group in mask.groups:
            order, count = keys[group].argsort(kind="stable"), compute_size(len(group))
            sorted_keys = keys[group][order]
            if keeps_ties and count:
                count = int(np.searchsorted(sorted_keys, sorted_keys[count - 1], side="right"))
            indices_by_group.append(order[:count])
        return _take_group_rows(mask, indices_by_group)


_register_end_slice("slice_head", is_tail=False)
_register_end_slice("slice_tail", is_tail=True)
_register_extreme_slice("slice_min", 1)
_register_extreme_slice("slice_max", -1)


@register_builtin("top_n", package="dplyr", quoting=True)
def filter_top_rows(
    x: Node, n: Node, wt: Node | None = None, *, interpreter: Interpreter
) -> RDataFrame:
    """Keep the `n` largest rows of each group by `wt`, or the smallest if `n` is negative."""
    mask = DataMask.from_frame(evaluate_frame(x, interpreter), interpreter)
    count = parse_integer_argument(interpreter.evaluate_argument(n), "n")
    if not mask.frame.names:
        raise OlslabError("`x` has no column")
    keys = compute_sort_key(mask.evaluate_required_column(wt or Name(mask.frame.names[-1])))
    ranks = np.empty(mask.row_count)
    for group in mask.groups:
        ranks[group] = compute_min_rank(-keys[group] if count > 0 else keys[group])
    return take_rows(mask.frame, np.flatnonzero(ranks <= abs(count)))


def _sample_rows(
    frame: RDataFrame, compute_size: Callable[[int], int], replace: Node | None, session: RSession
) -> RDataFrame:
    mask = DataMask.from_frame(frame, session)
    has_replacement = parse_flag_argument(session.evaluate_argument(replace))
    samples = []
    for group in (mask.groups[index] for index in mask.sort_groups().tolist()):
        samples.append(
            group[draw_indices(len(group), compute_size(len(group)), session, has_replacement)]
        )
    return select_sampled_rows(frame, np.concatenate(samples), session)


@register_builtin("slice_sample", package="dplyr", quoting=True, stateful=True)
def slice_random_rows(
    _data: Node,
    *,
    n: Node | None = None,
    prop: Node | None = None,
    replace: Node | None = None,
    interpreter: RSession,
) -> RDataFrame:
    frame = evaluate_frame(_data, interpreter)
    is_unbounded = parse_flag_argument(interpreter.evaluate_argument(replace))
    return _sample_rows(
        frame, _parse_slice_size(n, prop, interpreter, is_unbounded), replace, interpreter
    )


@register_builtin("sample_n", package="dplyr", quoting=True, stateful=True)
def sample_row_count(
    tbl: Node, size: Node, replace: Node | None = None, *, interpreter: RSession
) -> RDataFrame:
    frame = evaluate_frame(tbl, interpreter)
    count = parse_length_argument(interpreter.evaluate_argument(size), "size")
    return _sample_rows(frame, lambda _: count, replace, interpreter)


@register_builtin("sample_frac", package="dplyr", quoting=True, stateful=True)
def sample_row_fraction(
    tbl: Node, size: Node | None = None, replace: Node | None = None, *, interpreter: RSession
) -> RDataFrame:
    frame = evaluate_frame(tbl, interpreter)
    fraction = parse_number_argument(interpreter.evaluate_argument(size), "size", 1)
    check_vector_length(fraction, "`size`")
    return _sample_rows(frame, lambda row_count: round(fraction * row_count), replace, interpreter)
