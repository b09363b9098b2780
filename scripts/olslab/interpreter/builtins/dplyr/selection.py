"""The tidyselect language, which names columns: `a:c`, `-x`, `starts_with("x")` and so on."""

import re
from collections.abc import Callable

import numpy as np

from olslab.errors import OlslabError, format_suggestion
from olslab.interpreter.arguments import parse_flag_argument
from olslab.interpreter.builtins.base.data_frames import evaluate_column_selection
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import resolve_indices
from olslab.interpreter.objects import (
    QuotedArguments,
    RDataFrame,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
)
from olslab.r.syntax.nodes import (
    Call,
    Name,
    Node,
    OperatorChain,
    UnaryOperation,
    substitute_names,
    walk_nodes,
)
from olslab.r.values import CharacterVector

EVERYTHING = Call("everything", ())


def _search_pattern(name: str, pattern: str) -> bool:
    # Without repetition of a group, a pattern cannot backtrack exponentially.
    if re.search(r"\)[*+{]|\[:|\\[A-Z]", pattern) or len(re.findall(r"[*+{]", pattern)) > 3:
        raise OlslabError(f"the pattern {pattern!r} is not supported")
    try:
        return bool(re.search(pattern, name, re.IGNORECASE))
    except re.PatternError:
        raise OlslabError(f"the pattern {pattern!r} is invalid") from None


_NAME_PREDICATES: dict[str, Callable[[str, str], bool]] = {
    "starts_with": lambda name, text: name.lower().startswith(text.lower()),
    "ends_with": lambda name, text: name.lower().endswith(text.lower()),
    "contains": lambda name, text: text.lower() in name.lower(),
    "matches": _search_pattern,
    "any_of": str.__eq__,
    "one_of": str.__eq__,
}


def reject_injection(node: Node) -> None:
    """Refuse `!!x`, and `{{ x }}` outside a function, which plain evaluation would misread."""
    for child in walk_nodes(node):
        match child:
            case UnaryOperation("!", UnaryOperation("!")) | Call("{", [(_, Call("{"))]):
                raise OlslabError("`!!` and `{{ }}` are not supported here")


def build_function_call(function: Node, column_name: str, options: QuotedArguments = ()) -> Node:
    """Return the code that applies a function, or a lambda such as `~ mean(.x)`, to a column."""
    column = Name(column_name)
    match function:
        case UnaryOperation("~", body):
            return substitute_names(body, {".x": column, ".": column})
        case Name(name, None):
            return Call(name, ((None, column), *options))
    return Call("method", ((None, function), (None, column), *options))


def select_column_names(
    frame: RDataFrame, selectors: QuotedArguments, interpreter: Interpreter
) -> dict[str, str]:
    """Return the new name of each selected column by its current name, in selection order."""
    selected: dict[str, str] = {}
    for index, (new_name, node) in enumerate(selectors):
        reject_injection(node)
        names, is_exclusion = _evaluate_selector(frame, node, interpreter)
        if is_exclusion:
            selected = selected if index else dict(zip(frame.names, frame.names, strict=True))
            selected = {old: new for old, new in selected.items() if old not in names}
        elif not new_name:
            selected |= {name: name for name in names if name not in selected}
        elif len(names) == 1 and selected.get(names[0], names[0]) == names[0]:
            selected[names[0]] = new_name
        else:
            raise OlslabError(f"the new name {new_name!r} must select one column, once")
    return selected


def list_selected_names(
    frame: RDataFrame, selector: Node | None, interpreter: Interpreter
) -> list[str]:
    """Return the columns of one selector, or none if it is omitted."""
    if selector is None:
        return []
    return list(select_column_names(frame, [(None, selector)], interpreter))


def _evaluate_selector(
    frame: RDataFrame, node: Node, interpreter: Interpreter
) -> tuple[list[str], bool]:
    """Return the columns that `node` names, and whether it excludes them."""
    match node:
        case UnaryOperation("(", operand):
            return _evaluate_selector(frame, operand, interpreter)
        case UnaryOperation("-", operand):
            return list_selected_names(frame, operand, interpreter), True
        case UnaryOperation("!", operand):
            excluded_names = list_selected_names(frame, operand, interpreter)
            return [name for name in frame.names if name not in excluded_names], False
        case OperatorChain(first, [("&" | "|", _), *_] as rest):
            names = list_selected_names(frame, first, interpreter)
            for operator, operand in rest:
                other_names = list_selected_names(frame, operand, interpreter)
                if operator == "&":
                    names = [name for name in names if name in other_names]
                else:
                    names = list(dict.fromkeys(names + other_names))
            return names, False
        case Call() if (helper_names := _evaluate_helper(frame, node, interpreter)) is not None:
            return helper_names, False
    vector = flatten_to_vector(evaluate_column_selection(frame, node, interpreter))
    if isinstance(vector, CharacterVector):
        names = coerce_to_strings(vector)
        if absent_names := [name for name in names if name not in frame.names]:
            hint = format_suggestion(absent_names[0], frame.names)
            raise OlslabError(f"there is no column {absent_names[0]!r}. {hint}")
        return names, False
    positions = flatten_to_numeric(vector)
    is_exclusion = bool(positions.size and np.all(positions < 0))
    indices = resolve_indices(-positions if is_exclusion else positions, len(frame.names))
    if np.any((indices < 0) | (indices >= len(frame.names))):
        raise OlslabError(f"a column index is NA, or past the last of {len(frame.names)}")
    return [frame.names[index] for index in indices], is_exclusion


def _evaluate_helper(frame: RDataFrame, call: Call, interpreter: Interpreter) -> list[str] | None:
    """Return the columns that a selection helper names, or None if `call` is no helper."""
    match call.function.rpartition("::")[2], call.arguments:
        case "c" | "vars", arguments:
            selected = select_column_names(frame, arguments, interpreter)
            if any(old != new for old, new in selected.items()):
                raise OlslabError("renaming inside c() is not supported")
            return list(selected)
        case "everything", []:
            return frame.names
        case "last_col", []:
            return frame.names[-1:]
        case "all_of", [(None, argument)]:
            names = coerce_to_strings(interpreter.evaluate_argument(argument))
            if not set(names) <= set(frame.names):
                raise OlslabError("all_of() must name columns of the table")
            return names
        case "where", [(None, predicate)]:
            scope = interpreter.with_data_scope(frame)
            calls = {name: build_function_call(predicate, name) for name in frame.names}
            return [x for x in calls if parse_flag_argument(scope.evaluate_argument(calls[x]))]
        case helper, [(None, argument)] if helper in _NAME_PREDICATES:
            texts = coerce_to_strings(interpreter.evaluate_argument(argument))
            is_match = _NAME_PREDICATES[helper]
            matches = (name for text in texts for name in frame.names if is_match(name, text))
            return list(dict.fromkeys(matches))
    return None
