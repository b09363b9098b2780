"""dplyr's verbs that create, select, rename and reorder columns."""

from collections.abc import Callable

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_integer_argument
from olslab.interpreter.builtins.base.vectors import rename_columns
from olslab.interpreter.builtins.dplyr.frames import evaluate_frame, take_columns
from olslab.interpreter.builtins.dplyr.masks import DataMask, add_columns
from olslab.interpreter.builtins.dplyr.selection import (
    EVERYTHING,
    list_selected_names,
    select_column_names,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names, has_rowwise_groups
from olslab.interpreter.objects import Column, QuotedArguments, RDataFrame
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Node, UnaryOperation


@register_builtin("mutate", package="dplyr", quoting=True)
def mutate_columns(
    _data: Node,
    *,
    dots: QuotedArguments,
    _by: Node | None = None,
    _before: Node | None = None,
    _after: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    """Add columns. Unlike in transform(), a new column may use those before it."""
    mask = DataMask.from_frame(evaluate_frame(_data, interpreter), interpreter, _by)
    frame, names = add_columns(mask.frame, mask.group_names, dots, interpreter, mask.is_rowwise)
    if _before is None and _after is None:
        return frame
    new_names = [name for name in names if name not in mask.frame.names]
    return _move_columns(frame, new_names, _before, _after, interpreter)


@register_builtin("transmute", package="dplyr", quoting=True)
def transmute_columns(
    _data: Node, *, dots: QuotedArguments, interpreter: Interpreter
) -> RDataFrame:
    source = evaluate_frame(_data, interpreter)
    group_names = get_group_names(source)
    frame, names = add_columns(source, group_names, dots, interpreter, has_rowwise_groups(source))
    return take_columns(frame, [*(name for name in group_names if name not in names), *names])


def _apply_new_names(frame: RDataFrame, new_names: dict[str, str]) -> RDataFrame:
    names = [new_names.get(name, name) for name in frame.names]
    if len(set(names)) < len(names):
        raise OlslabError("two columns have the same name")
    renamed = rename_columns(frame, names)
    group_names = [new_names.get(name, name) for name in get_group_names(frame)]
    if not group_names:
        return renamed
    return convert_to_tibble(renamed, group_names, is_rowwise=has_rowwise_groups(frame))


@register_builtin("select", package="dplyr", quoting=True)
def select_columns(_data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    """Select columns, and keep the grouping columns too."""
    frame = evaluate_frame(_data, interpreter)
    selected = select_column_names(frame, dots, interpreter)
    omitted_group_names = [name for name in get_group_names(frame) if name not in selected]
    return _apply_new_names(take_columns(frame, [*omitted_group_names, *selected]), selected)


@register_builtin("select_if", package="dplyr", quoting=True)
def select_by_predicate(_tbl: Node, _predicate: Node, *, interpreter: Interpreter) -> RDataFrame:
    selector = Call("where", ((None, _predicate),))
    return select_columns(_tbl, dots=[(None, selector)], interpreter=interpreter)


@register_builtin("rename", package="dplyr", quoting=True)
def rename_selection(_data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    if not all(keyword for keyword, _ in dots):
        raise OlslabError("rename() is supported with arguments of the form `new = old`")
    frame = evaluate_frame(_data, interpreter)
    return _apply_new_names(frame, select_column_names(frame, dots, interpreter))


def _move_columns(
    frame: RDataFrame,
    names: list[str],
    before: Node | None,
    after: Node | None,
    interpreter: Interpreter,
) -> RDataFrame:
    anchors = list(map(frame.names.index, list_selected_names(frame, before or after, interpreter)))
    index = min(anchors, default=0) if after is None else max(anchors, default=-1) + 1
    leading_names = [name for name in frame.names[:index] if name not in names]
    return take_columns(frame, dict.fromkeys([*leading_names, *names, *frame.names]))


@register_builtin("relocate", package="dplyr", quoting=True)
def relocate_columns(
    _data: Node,
    *,
    dots: QuotedArguments,
    _before: Node | None = None,
    _after: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(_data, interpreter)
    selected = select_column_names(frame, dots, interpreter)
    moved = _move_columns(frame, list(selected), _before, _after, interpreter)
    return _apply_new_names(moved, selected)


@register_builtin("pull", package="dplyr", quoting=True)
def pull_column(_data: Node, var: Node | None = None, *, interpreter: Interpreter) -> Column:
    """Return one column. A negative `var` counts from the last."""
    frame = evaluate_frame(_data, interpreter)
    if var is None:
        names = frame.names[-1:]
    elif isinstance(var, UnaryOperation) and var.operator == "-":
        names = frame.names[parse_integer_argument(interpreter.evaluate_argument(var), "var") :][:1]
    else:
        names = list_selected_names(frame, var, interpreter)
    if len(names) != 1:
        raise OlslabError(f"`var` must select one column, not {len(names)}")
    return frame.get_field(names[0])


def register_scoped_variants(verb: Callable[..., RDataFrame], *names: str) -> None:
    """Register the `_all`, `_at` and `_if` forms of `verb`, for one unnamed function."""

    def call_verb(
        table: Node, selector: Node, function: Node, dots: QuotedArguments, interpreter: Interpreter
    ) -> RDataFrame:
        if isinstance(function, Call) and function.function in ("list", "c", "funs"):
            raise OlslabError("`.funs` is supported with one function")
        across = Call("across", ((None, selector), (None, function), *dots))
        return verb(table, dots=[(None, across)], interpreter=interpreter)

    @register_builtin(*(f"{name}_all" for name in names), package="dplyr", quoting=True)
    def apply_to_all(
        _tbl: Node, _funs: Node, *, dots: QuotedArguments, interpreter: Interpreter
    ) -> RDataFrame:
        return call_verb(_tbl, EVERYTHING, _funs, dots, interpreter)

    @register_builtin(*(f"{name}_at" for name in names), package="dplyr", quoting=True)
    def apply_to_selection(
        _tbl: Node, _vars: Node, _funs: Node, *, dots: QuotedArguments, interpreter: Interpreter
    ) -> RDataFrame:
        return call_verb(_tbl, _vars, _funs, dots, interpreter)

    @register_builtin(*(f"{name}_if" for name in names), package="dplyr", quoting=True)
    def apply_by_predicate(
        _tbl: Node,
        _predicate: Node,
        _funs: Node,
        *,
        dots: QuotedArguments,
        interpreter: Interpreter,
    ) -> RDataFrame:
        return call_verb(_tbl, Call("where", ((None, _predicate),)), _funs, dots, interpreter)


register_scoped_variants(mutate_columns, "mutate")
