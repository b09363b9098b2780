"""Functions that change a session: options(), attach(), detach() and rm()."""

from collections.abc import Sequence

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_number_argument, parse_string_argument
from olslab.interpreter.execution.scopes import iter_scopes
from olslab.interpreter.objects import (
    RArguments,
    RList,
    RValue,
    UnknownValue,
    coerce_to_strings,
    convert_to_r_value,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Constant, Name, Node
lazy from olslab.interpreter.session import RSession

_RESULT_CHANGING_OPTIONS = ("na.action", "stringsAsFactors")


def parse_name_argument(node: Node) -> str:
    """Return the name that an unevaluated argument gives as a symbol or as a string."""
    match node:
        case Name(name, None) | Constant(str(name)):
            return name
    raise OlslabError(f"a name is needed, not {deparse_expression(node)}")


def _list_settings(keyword: str | None, value: RValue) -> Sequence[tuple[str, object]]:
    if keyword:
        return [(keyword, value)]
    if not isinstance(value, RList):
        raise OlslabError("options() is supported with named settings, or a list of them")
    return value.fields


def _parse_contrasts_option(value: object) -> tuple[str, str] | UnknownValue:
    if isinstance(value, UnknownValue):
        return value
    if len(names := coerce_to_strings(convert_to_r_value(value))) != 2:
        raise OlslabError(f"options(contrasts) must have length 2, not {len(names)}")
    return names[0], names[1]


@register_builtin("options", package="base", stateful=True, invisible=True)
def set_options(*, dots: RArguments, interpreter: RSession) -> RList:
    """Set options and return their previous values, which a later call can restore."""
    options = interpreter.options
    previous: list[tuple[str, object]] = []
    for name, value in [setting for argument in dots for setting in _list_settings(*argument)]:
        if name == "digits":
            previous.append((name, options.digits or DEFAULT_PRINT_DIGITS))
            digits = parse_number_argument(convert_to_r_value(value), name)
            options.digits = int(np.clip(digits, 1, 22))
        elif name == "contrasts":
            previous.append((name, options.contrasts))
            options.contrasts = _parse_contrasts_option(value)
        elif name in _RESULT_CHANGING_OPTIONS:
            setting = parse_string_argument(convert_to_r_value(value), name)
            if setting not in ("na.omit", "FALSE"):
                raise OlslabError(f"options({name}) is not supported")
    return RList(previous)


@register_builtin("attach", package="base", stateful=True, invisible=True, quoting=True)
def attach_frame(what: Node, *, warn_conflicts: Node | None = None, interpreter: RSession) -> None:
    frame = require_data_frame(interpreter.evaluate_argument(what))
    interpreter.attach_frame(deparse_expression(what), frame)


@register_builtin("detach", package="base", stateful=True, invisible=True, quoting=True)
def detach_frame(
    name: Node | None = None, *, unload: Node | None = None, interpreter: RSession
) -> None:
    interpreter.detach_frame(None if name is None else deparse_expression(name).strip('"'))


@register_builtin("rm", "remove", package="base", stateful=True, invisible=True, quoting=True)
def remove_variables(*nodes: Node, list: Node | None = None, interpreter: RSession) -> None:
    if isinstance(list, Call) and list.function == "ls":
        listed_names = [*next(iter_scopes(interpreter.variables))]
    else:
        listed_names = coerce_to_strings(interpreter.evaluate_argument(list))
    for name in [*map(parse_name_argument, nodes), *listed_names]:
        interpreter.remove_binding(name)
