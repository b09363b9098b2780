"""Raise and handle errors. Only an error that the code itself raises is certain to occur in R."""

from typing import Never

from olslab.errors import OlslabError
from olslab.interpreter.indexing import extract_field
from olslab.interpreter.model_object import raise_unsupported_component
from olslab.interpreter.objects import (
    RArguments,
    RList,
    RValue,
    coerce_to_strings,
    flatten_to_numeric,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Node
lazy from olslab.interpreter.execution.script import ScriptInterpreter


class SignaledError(OlslabError):
    """An error from stop() or stopifnot(), unlike those for code that olslab cannot follow."""

    r_message: str | None = None


@register_builtin("stop", package="base")
def raise_error(*values: RValue, call_: RValue = None) -> Never:
    error = SignaledError("the code calls stop()")
    error.r_message = "".join(string for value in values for string in coerce_to_strings(value))
    raise error


@register_builtin("stopifnot", package="base", invisible=True)
def check_conditions(*, dots: RArguments) -> None:
    if not all((flatten_to_numeric(value) == 1).all() for _, value in dots):
        raise SignaledError("a condition of stopifnot() is not TRUE")


def _build_condition(error: SignaledError, r_class: str) -> RList:
    message = raise_unsupported_component if error.r_message is None else error.r_message
    return RList([("message", message)], r_class)


@register_builtin("conditionMessage", package="base")
def get_condition_message(c: RValue) -> RValue:
    return extract_field(c, "message")


@register_builtin("try", package="base", stateful=True, quoting=True, keeps_visibility=True)
def evaluate_or_return_error(
    expr: Node, silent: Node | None = None, *, interpreter: ScriptInterpreter
) -> RValue:
    try:
        return interpreter.evaluate_node(expr)
    except SignaledError as error:
        interpreter.calls.is_visible = False
        return _build_condition(error, "try-error")


@register_builtin("tryCatch", package="base", stateful=True, quoting=True, keeps_visibility=True)
def evaluate_with_handler(
    expr: Node,
    *,
    error: Node | None = None,
    finally_: Node | None = None,
    interpreter: ScriptInterpreter,
) -> RValue:
    """Evaluate `expr`. A handler of warnings is refused, since olslab does not raise R's."""
    try:
        return interpreter.evaluate_node(expr)
    except SignaledError as signaled:
        if error is None:
            raise
        condition = _build_condition(signaled, "error")
        return interpreter.call_function(interpreter.evaluate_node(error), [(None, condition)])
    finally:
        is_visible = interpreter.calls.is_visible
        interpreter.evaluate_argument(finally_)
        interpreter.calls.is_visible = is_visible
