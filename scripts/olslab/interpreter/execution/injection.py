"""Replace rlang's `!!x` with the value of `x`, before a verb of the tidyverse sees its code."""

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import list_optional_strings
from olslab.interpreter.objects import RValue, flatten_to_vector
from olslab.r.syntax.deparse import deparse_number, deparse_string
from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    UnaryOperation,
    replace_nodes,
)
from olslab.r.syntax.statements import build_call_node
from olslab.r.values import CharacterVector

INJECTING_PACKAGES = ("dplyr", "tidyr")
MAX_INJECTED_LENGTH = 1000
_SYMBOL_FUNCTIONS = ("sym", "rlang::sym", "dplyr::sym", "as.name", "as.symbol")


def inject_arguments(call: Call, interpreter: Interpreter) -> Call:
    """Substitute each `!!x` in the arguments of `call` after the first, which is the data."""

    def inject_leftmost(node: Node) -> Node:
        # `!` parses with a low precedence, but rlang applies `!!` to the nearest operand.
        if isinstance(node, OperatorChain) and node.rest[0][0] != "^":
            rest = tuple((operator, substitute_operands(x)) for operator, x in node.rest)
            return OperatorChain(inject_leftmost(node.first), rest)
        return _build_injected_node(node, interpreter)

    def find_replacement(node: Node) -> Node | None:
        match node:
            case UnaryOperation("!", UnaryOperation("!", UnaryOperation("!"))):
                raise OlslabError("`!!!` is not supported")
            case UnaryOperation("!", UnaryOperation("!", OperatorChain())):
                raise OlslabError("`!!` between two operators is supported in parentheses only")
            case UnaryOperation("!", UnaryOperation("!", operand)):
                return _build_injected_node(operand, interpreter)
            case UnaryOperation("(", operand):
                return UnaryOperation("(", substitute_expression(operand))
            case Call(function, arguments):
                return Call(function, tuple((k, substitute_expression(x)) for k, x in arguments))
            case OperatorChain(first, rest) if rest[0][0] in ("&", "|"):
                # These bind less tightly than `!`, so each operand is a whole expression.
                operands = tuple((operator, substitute_expression(x)) for operator, x in rest)
                return OperatorChain(substitute_expression(first), operands)
        return None

    def substitute_operands(node: Node) -> Node:
        return replace_nodes(node, find_replacement)

    def substitute_expression(node: Node) -> Node:
        match node:
            case UnaryOperation("!", UnaryOperation("!", OperatorChain() as operand)):
                return inject_leftmost(operand)
        return substitute_operands(node)

    arguments = list(call.arguments[:1])
    for keyword, node in call.arguments[1:]:
        match substitute_expression(node):
            case Call(":=", [(_, Constant(str(name)) | Name(name, None)), (_, value)]) if (
                "{" not in name
            ):
                arguments.append((name, value))
            case substituted:
                arguments.append((keyword, substituted))
    return Call(call.function, tuple(arguments))


def _build_injected_node(operand: Node, interpreter: Interpreter) -> Node:
    match operand:
        case Call("%>%"):
            raise OlslabError("`!!` before a pipe is supported in parentheses only")
        case Call(function, [(None, argument)]) if function in _SYMBOL_FUNCTIONS:
            match _list_constants(interpreter.evaluate_node(argument)):
                case [Constant(str(name))]:
                    return Name(name)
            raise OlslabError(f"{function}() needs one string")
    constants = _list_constants(interpreter.evaluate_node(operand))
    return constants[0] if len(constants) == 1 else build_call_node("c", *constants)


def _list_constants(value: RValue) -> list[Constant]:
    if isinstance(value, np.ndarray) and 0 < value.size <= MAX_INJECTED_LENGTH:
        if np.isfinite(value).all():
            return [Constant(x, deparse_number(x)) for x in value.ravel().tolist()]
    elif isinstance(value, CharacterVector) and 0 < value.codes.size <= MAX_INJECTED_LENGTH:
        strings = [x for x in list_optional_strings(flatten_to_vector(value)) if x is not None]
        if len(strings) == value.codes.size:
            return [Constant(x, deparse_string(x)) for x in strings]
    raise OlslabError(
        f"`!!` is supported for sym(), and for 1 to {MAX_INJECTED_LENGTH} numbers or strings "
        "without names or NA"
    )
