"""Blocks, conditions and loops, and the functions that inspect or leave the current call."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, takewhile
from typing import Never

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_condition,
    parse_integer_argument,
    parse_string_argument,
)
from olslab.interpreter.builtins.base.environment import parse_name_argument
from olslab.interpreter.builtins.base.vectors import list_elements
from olslab.interpreter.execution.scopes import CallFrame, ControlTransferError, Promise
from olslab.interpreter.objects import (
    QuotedArguments,
    RClosure,
    RFormula,
    RList,
    RValue,
    coerce_to_strings,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import EMPTY_ARGUMENT, Call, Name, Node, Subscript
from olslab.r.values import CharacterVector, Factor
lazy from olslab.interpreter.execution.script import ScriptInterpreter

_DEPARSE_LINE_WIDTH = 60


_register_construct = partial(
    register_builtin, package="base", stateful=True, quoting=True, keeps_visibility=True
)


def _evaluate_branch(node: Node | None, interpreter: ScriptInterpreter) -> RValue:
    """Evaluate `node`. A branch that does not exist is an invisible NULL."""
    interpreter.calls.is_visible = False
    return None if node is None else interpreter.evaluate_node(node)


@_register_construct("{", "suppressWarnings", "suppressMessages")
def evaluate_block(*statements: Node, interpreter: ScriptInterpreter) -> RValue:
    value, interpreter.calls.is_visible = None, True
    for statement in statements:
        value = interpreter.evaluate_node(statement)
    return value


@_register_construct("local")
def evaluate_locally(expr: Node, *, interpreter: ScriptInterpreter) -> RValue:
    return interpreter.evaluate_node(Call("method", ((None, Call("function", ((None, expr),))),)))


@_register_construct("%>%")
def evaluate_with_placeholder(left: Node, right: Node, *, interpreter: ScriptInterpreter) -> RValue:
    """Evaluate a pipe into a block or a subscript, in which `.` stands for `left`."""
    frame = CallFrame()
    frame["."] = interpreter.evaluate_node(left)
    if not (
        isinstance(right, Call | Subscript) or (isinstance(right, Name) and right.owner == ".")
    ):
        raise OlslabError("a pipe into this expression is not supported")
    if isinstance(right, Subscript) and right.target != Name("."):
        raise OlslabError("a pipe into a part of a call's result is not supported")
    return interpreter.with_frame(frame, interpreter.variables).evaluate_node(right)


@_register_construct("if")
def evaluate_if(
    condition: Node, yes: Node, no: Node | None = None, *, interpreter: ScriptInterpreter
) -> RValue:
    is_true = parse_condition(interpreter.evaluate_node(condition))
    return _evaluate_branch(yes if is_true else no, interpreter)


@_register_construct("switch")
def evaluate_switch(*, dots: QuotedArguments, interpreter: ScriptInterpreter) -> RValue:
    selector = flatten_to_vector(interpreter.evaluate_node(dots[0][1]) if dots else None)
    if get_r_length(selector) != 1:
        raise OlslabError(f"switch() needs one value, not {get_r_length(selector)}")
    keywords, branches = [key for key, _ in dots[1:]], [node for _, node in dots[1:]]
    if isinstance(selector, CharacterVector):
        name = parse_string_argument(selector, "EXPR")
        start = next(
            (keywords.index(key) for key in (name, None) if key in keywords), len(branches)
        )
    else:
        start = parse_integer_argument(selector, "EXPR") - 1
    candidates = branches[start:] if start >= 0 else []
    return _evaluate_branch(next((x for x in candidates if x != EMPTY_ARGUMENT), None), interpreter)


def _run_loop(iterations: Iterable[object], body: Node, interpreter: ScriptInterpreter) -> None:
    for _ in iterations:
        interpreter.step_budget.check_limits()
        try:
            interpreter.evaluate_node(body)
        except ControlTransferError as transfer:
            if transfer.keyword == "return" or transfer.frame is not interpreter.frame:
                raise
            if transfer.keyword == "break":
                break
    interpreter.calls.is_visible = False


@_register_construct("for")
def evaluate_for(
    header: Node, sequence: Node, body: Node, *, interpreter: ScriptInterpreter
) -> None:
    if not (isinstance(header, Call) and header.arguments):
        raise OlslabError("`for` needs a variable")
    variable, values = header.arguments[0][1], interpreter.evaluate_node(sequence)
    if isinstance(values, Factor):
        values = CharacterVector(values.codes, values.levels)
    elements = list_elements(values)
    interpreter.step_budget.add_steps(len(elements) // 10)
    interpreter.assign_target(variable, None)

    def assign_each_element() -> Iterator[None]:
        for _, element in elements:
            interpreter.assign_target(variable, element)
            yield

    _run_loop(assign_each_element(), body, interpreter)


@_register_construct("while")
def evaluate_while(condition: Node, body: Node, *, interpreter: ScriptInterpreter) -> None:
    iterations = takewhile(lambda _: parse_condition(interpreter.evaluate_node(condition)), count())
    _run_loop(iterations, body, interpreter)


@_register_construct("repeat")
def evaluate_repeat(body: Node, *, interpreter: ScriptInterpreter) -> None:
    _run_loop(count(), body, interpreter)


@_register_construct("return")
def return_value(value: Node | None = None, *, interpreter: ScriptInterpreter) -> Never:
    interpreter.calls.is_visible = True
    result = None if value is None else interpreter.evaluate_node(value)
    raise ControlTransferError("return", interpreter.frame, result)


def _find_supplied_argument(node: Node, interpreter: ScriptInterpreter) -> Promise | None:
    if interpreter.frame is None:
        raise OlslabError("missing() and substitute() are supported only inside a function")
    name = parse_name_argument(node)
    promise = interpreter.frame.supplied_arguments.get(name)
    if promise is not None and interpreter.frame.get(name) is not promise:
        raise OlslabError(f"the argument {name} is inspected after an assignment to it")
    return promise


@register_builtin("missing", package="base", stateful=True, quoting=True)
def is_missing_argument(x: Node, *, interpreter: ScriptInterpreter) -> bool:
    if (promise := _find_supplied_argument(x, interpreter)) and isinstance(promise.node, Name):
        promise.force_value()  # this fails if the caller passed on a missing argument
    return promise is None


@register_builtin("deparse", package="base", stateful=True, quoting=True)
def deparse_argument(expr: Node, *, interpreter: ScriptInterpreter) -> str:
    """Return the code of a formula, or of an argument as in deparse(substitute(x))."""
    node = None
    match expr:
        case Call("substitute", [(_, name)]):
            node = promise.node if (promise := _find_supplied_argument(name, interpreter)) else None
        case _ if isinstance(value := interpreter.evaluate_node(expr), RFormula):
            node = value.node
    if node is None or len(text := deparse_expression(node)) > _DEPARSE_LINE_WIDTH:
        raise OlslabError("deparse() is supported for a short argument or formula")
    return text


@register_builtin("match.arg", package="base", stateful=True, quoting=True)
def match_argument(
    arg: Node, choices: Node | None = None, *, interpreter: ScriptInterpreter
) -> str:
    if choices is None and interpreter.frame is not None:
        choices = interpreter.frame.defaults.get(parse_name_argument(arg))
    if not (options := coerce_to_strings(interpreter.evaluate_argument(choices))):
        raise OlslabError("match.arg() has no choices")
    return match_choice_argument(interpreter.evaluate_node(arg), *options)


@register_builtin("warning", package="base", invisible=True)
def discard_warning(*values: RValue, call_: RValue = None) -> str:
    """Return the message. A document's warnings are not compared."""
    return "".join(string for value in values for string in coerce_to_strings(value))


@register_builtin("identity", "force", package="base")
def return_argument(x: RValue) -> RValue:
    return x


@register_builtin("get", package="base", stateful=True)
def get_variable(x: RValue, *, interpreter: ScriptInterpreter) -> RValue:
    return interpreter.look_up_variable(parse_string_argument(x, "x"))


@register_builtin("assign", package="base", stateful=True, invisible=True)
def assign_variable(x: RValue, value: RValue, *, interpreter: ScriptInterpreter) -> RValue:
    if isinstance(value, RClosure):
        raise OlslabError("assign() of a function is not supported")
    interpreter.assign_target(Name(parse_string_argument(x, "x")), value)
    return value


@register_builtin("system.time", package="base", stateful=True, quoting=True)
def evaluate_untimed(expr: Node, *, interpreter: ScriptInterpreter) -> RList:
    """Evaluate `expr`. The times are unknown, and so are not printed."""
    interpreter.evaluate_node(expr)
    return RList([], "proc_time")
