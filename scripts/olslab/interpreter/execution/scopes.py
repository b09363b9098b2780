"""The scopes of function calls: their lazy arguments, and R's matching of them to parameters."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass

from olslab.errors import OlslabError
from olslab.interpreter.objects import RValue
from olslab.r.syntax.nodes import Node
lazy from olslab.interpreter.evaluator import Interpreter

DOTS_NAME = "..."

type PromisedArguments = Sequence[tuple[str | None, Promise]]


@dataclass
class Promise:
    """An argument, which `interpreter` evaluates on first use. With None, `value` is final."""

    node: Node | None
    interpreter: Interpreter | None
    value: RValue = None

    def force_value(self) -> RValue:
        if self.interpreter is not None and self.node is not None:
            self.value = self.interpreter.evaluate_node(self.node)
            self.interpreter = None
        return self.value


class CallFrame(dict[str, object]):
    """The local variables of one call."""

    def __init__(self) -> None:
        super().__init__()
        self.defaults: Mapping[str | None, Node] = {}
        self.supplied_arguments: dict[str, Promise] = {}
        self.arguments: PromisedArguments = ()


class ControlTransferError(Exception):
    """Unwinds the stack to the enclosing loop or call, for `break`, `next` and return()."""

    def __init__(self, keyword: str, frame: CallFrame | None, value: RValue = None) -> None:
        super().__init__(keyword)
        self.keyword = keyword
        self.frame = frame
        self.value = value


def iter_scopes(variables: Mapping[str, object]) -> Iterator[MutableMapping[str, object]]:
    """Yield the scopes that make up `variables`, innermost first."""
    if isinstance(variables, ChainMap):
        for scope in variables.maps:
            yield from iter_scopes(scope)
    else:
        yield variables if isinstance(variables, dict) else dict(variables)


def match_parameters(
    parameters: Sequence[str], arguments: PromisedArguments
) -> tuple[dict[str, Promise], PromisedArguments]:
    """Match by exact name, by prefix and by position. Also return the arguments left for `...`."""
    has_dots = DOTS_NAME in parameters
    leading = parameters[: parameters.index(DOTS_NAME)] if has_dots else parameters
    keywords = [keyword for keyword, _ in arguments if keyword in parameters]
    if len(set(keywords)) < len(keywords):
        raise OlslabError("an argument is repeated")
    matched = {key: promise for key, promise in arguments if key and key in parameters}
    unmatched = []
    for keyword, promise in arguments:
        if keyword in parameters:
            continue
        candidates = [x for x in leading if keyword and x.startswith(keyword) and x not in matched]
        if len(candidates) > 1:
            raise OlslabError(f"the argument `{keyword}` matches several parameters")
        if candidates:
            matched[candidates[0]] = promise
        else:
            unmatched.append((keyword, promise))
    unfilled = iter([name for name in leading if name not in matched])
    dots = []
    for keyword, promise in unmatched:
        if not keyword and (name := next(unfilled, None)):
            matched[name] = promise
        else:
            dots.append((keyword, promise))
    if dots and not has_dots:
        raise OlslabError("a function is called with an argument that it does not have")
    return matched, dots
