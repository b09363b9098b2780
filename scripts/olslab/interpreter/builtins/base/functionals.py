"""The functions that call a function repeatedly: the apply family, replicate() and Reduce()."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_condition,
    parse_flag_argument,
    parse_length_argument,
    resolve_function_name,
)
from olslab.interpreter.attributes import coerce_to_matrix, copy_attributes, get_r_names
from olslab.interpreter.builtins.base.grouping import parse_margin_argument
from olslab.interpreter.builtins.base.vectors import combine_values, list_elements
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import extract_subset
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    NamedVector,
    RArguments,
    RClosure,
    RList,
    RMatrix,
    RValue,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Node
from olslab.r.values import CharacterVector, LogicalVector
lazy from olslab.interpreter.execution.script import ScriptInterpreter


def simplify_results(names: Sequence[str], results: Sequence[RValue]) -> RValue:
    """Combine results as sapply() does: into a vector or a matrix if their lengths are equal."""
    fields = list(zip(names, results, strict=True))
    lengths = set(map(get_r_length, results))
    if len(lengths) != 1 or lengths == {0}:
        return RList(fields)
    if lengths == {1}:
        return combine_values(dots=fields)
    if not all(isinstance(result, VECTOR_TYPES) for result in results):
        raise OlslabError("a matrix of lists is not supported")
    check_vector_length(len(results) * max(lengths), "the size")
    vectors = [flatten_to_vector(result) for result in results]
    return RMatrix(
        np.column_stack([flatten_to_numeric(vector) for vector in vectors]),
        get_r_names(results[0]),
        names if any(names) else None,
        is_logical=all(isinstance(vector, LogicalVector) for vector in vectors),
    )


def _build_result_names(x: RValue, uses_strings: bool) -> list[str]:
    if uses_strings and isinstance(x, CharacterVector):
        return coerce_to_strings(x)
    return get_r_names(x) or [""] * get_r_length(x)


def _call_on_elements(
    x: RValue, function: RValue, dots: RArguments, interpreter: Interpreter
) -> list[RValue]:
    return [interpreter.call_function(function, [(None, y), *dots]) for _, y in list_elements(x)]


@register_builtin("lapply", package="base")
def apply_to_list(X: RValue, FUN: RValue, *, dots: RArguments, interpreter: Interpreter) -> RList:
    results = _call_on_elements(X, FUN, dots, interpreter)
    return RList(list(zip(_build_result_names(X, False), results, strict=True)))


@register_builtin("sapply", package="base")
def apply_and_simplify(
    X: RValue,
    FUN: RValue,
    *,
    simplify: RValue = None,
    USE_NAMES: RValue = None,
    dots: RArguments,
    interpreter: Interpreter,
) -> RValue:
    results = _call_on_elements(X, FUN, dots, interpreter)
    names = _build_result_names(X, parse_flag_argument(USE_NAMES, True))
    if parse_flag_argument(simplify, True):
        return simplify_results(names, results)
    return RList(list(zip(names, results, strict=True)))


@register_builtin("vapply", package="base")
def apply_with_template(
    X: RValue,
    FUN: RValue,
    FUN_VALUE: RValue,
    *,
    USE_NAMES: RValue = None,
    dots: RArguments,
    interpreter: Interpreter,
) -> RValue:
    results = _call_on_elements(X, FUN, dots, interpreter)
    if not results or isinstance(FUN_VALUE, RMatrix) or not parse_flag_argument(USE_NAMES, True):
        raise OlslabError("vapply() is supported for vectors that are not empty, with their names")
    if get_r_length(FUN_VALUE) == 1:
        results = list(map(flatten_to_vector, results))
    elif isinstance(FUN_VALUE, NamedVector):
        results[0] = copy_attributes(FUN_VALUE, results[0])
    return simplify_results(_build_result_names(X, True), results)


@register_builtin("Map", package="base")
def map_in_parallel(f: RValue, *, dots: RArguments, interpreter: Interpreter) -> RValue:
    return apply_in_parallel(
        f, SIMPLIFY=convert_to_r_value(False), dots=dots, interpreter=interpreter
    )


@register_builtin("mapply", package="base")
def apply_in_parallel(
    FUN: RValue,
    *,
    MoreArgs: RValue = None,
    SIMPLIFY: RValue = None,
    dots: RArguments,
    interpreter: Interpreter,
) -> RValue:
    columns = [(keyword, list_elements(value)) for keyword, value in dots]
    lengths = [len(elements) for _, elements in columns]
    if not lengths or not all(lengths) or any(key == "USE.NAMES" for key, _ in dots):
        raise OlslabError(
            "mapply() is supported for arguments that are not empty, with their names"
        )
    fixed = [(name or None, value) for name, value in list_elements(MoreArgs)]
    results = [
        interpreter.call_function(FUN, [*((key, x[k % len(x)][1]) for key, x in columns), *fixed])
        for k in range(max(lengths))
    ]
    names = _build_result_names(dots[0][1], True)
    if len(names) < len(results):
        names += ["<NA>" if any(names) else ""] * (len(results) - len(names))
    if parse_flag_argument(SIMPLIFY, True):
        return simplify_results(names, results)
    return RList(list(zip(names, results, strict=True)))


@register_builtin("replicate", package="base", stateful=True, quoting=True)
def replicate_expression(
    n: Node, expr: Node, simplify: Node | None = None, *, interpreter: ScriptInterpreter
) -> RValue:
    function = interpreter.evaluate_node(Call("function", ((None, expr),)))
    count = parse_length_argument(interpreter.evaluate_node(n), "n")
    results = [interpreter.call_function(function, []) for _ in range(count)]
    if not parse_flag_argument(interpreter.evaluate_argument(simplify), True):
        return RList([("", result) for result in results])
    if any(isinstance(result, RMatrix) and result.values.size > 1 for result in results):
        raise OlslabError("an array of three dimensions is not supported")
    return simplify_results([""] * count, results)


@register_builtin("apply", package="base")
def apply_over_margin(
    X: RValue, MARGIN: RValue, FUN: RValue, *, dots: RArguments, interpreter: Interpreter
) -> RValue:
    matrix = coerce_to_matrix(X)
    if parse_margin_argument(MARGIN, "MARGIN") == 1:
        slices, names, labels = matrix.values, matrix.row_names, matrix.column_names
    else:
        slices, names, labels = matrix.values.T, matrix.column_names, matrix.row_names
    results: list[RValue] = []
    for values in slices:
        vector = LogicalVector(values) if matrix.is_logical else values
        argument = NamedVector(vector, labels) if labels else vector
        results.append(interpreter.call_function(FUN, [(None, argument), *dots]))
    if not all(isinstance(result, VECTOR_TYPES) for result in results):
        return RList(list(zip(names or [""] * len(slices), results, strict=True)))
    if all(get_r_length(result) == 1 for result in results):
        results = [flatten_to_vector(result) for result in results]
    result = simplify_results(names or [""] * len(slices), results)
    if isinstance(result, RMatrix) and any(get_r_names(x) != result.row_names for x in results):
        return replace(result, row_names=None)
    return result


@register_builtin("do.call", package="base", stateful=True, keeps_visibility=True)
def call_with_list(what: RValue, args: RValue, *, interpreter: ScriptInterpreter) -> RValue:
    arguments = [(name or None, value) for name, value in list_elements(args)]
    result = interpreter.call_function(what, arguments)
    if not isinstance(what, RClosure) and not interpreter.find_function(
        name := resolve_function_name(what)
    ):
        interpreter.calls.is_visible = not (
            name in interpreter.builtins and interpreter.builtins[name].invisible
        )
    return result


@register_builtin("Reduce", package="base")
def reduce_elements(
    f: RValue,
    x: RValue,
    init: RValue = None,
    *,
    accumulate: RValue = None,
    interpreter: Interpreter,
) -> RValue:
    elements = [element for _, element in list_elements(x)]
    if init is not None:
        elements.insert(0, init)
    totals = elements[:1]
    is_accumulated = parse_flag_argument(accumulate)
    for element in elements[1:]:
        totals.append(interpreter.call_function(f, [(None, totals[-1]), (None, element)]))
        if not is_accumulated:
            del totals[0]
    if not is_accumulated:
        return totals[-1] if totals else None
    if all(get_r_length(total) == 1 for total in totals):
        return simplify_results([""] * len(totals), totals)
    return RList([("", total) for total in totals])


@register_builtin("Filter", package="base")
def filter_elements(f: RValue, x: RValue, *, interpreter: Interpreter) -> RValue:
    mask = [parse_condition(result) for result in _call_on_elements(x, f, [], interpreter)]
    return extract_subset(x, [LogicalVector(np.array(mask, dtype=float))])


@register_builtin("outer", package="base")
def apply_to_pairs(
    X: RValue, Y: RValue, FUN: RValue = None, *, dots: RArguments, interpreter: Interpreter
) -> RMatrix:
    if isinstance(X, RMatrix) or isinstance(Y, RMatrix):
        raise OlslabError("outer() is supported for vectors")
    shape = get_r_length(X), get_r_length(Y)
    size = check_vector_length(shape[0] * shape[1], "the size")
    j, i = np.divmod(np.arange(size), max(shape[0], 1))
    left, right = select_elements(flatten_to_vector(X), i), select_elements(flatten_to_vector(Y), j)
    function = convert_to_r_value("*") if FUN is None else FUN
    result = interpreter.call_function(function, [(None, left), (None, right), *dots])
    if get_r_length(result) != size:
        raise OlslabError(f"`FUN` must give {size} values, not {get_r_length(result)}")
    values = flatten_to_numeric(result).reshape(shape, order="F")
    is_logical = isinstance(result, LogicalVector)
    return RMatrix(values, get_r_names(X), get_r_names(Y), is_logical=is_logical)


@register_builtin("sweep", package="base")
def sweep_margin(
    x: RValue, MARGIN: RValue, STATS: RValue, FUN: RValue = None, *, interpreter: Interpreter
) -> RValue:
    if not isinstance(x, RMatrix):
        raise OlslabError("sweep() is supported for a matrix")
    axis, statistics = parse_margin_argument(MARGIN, "MARGIN") - 1, flatten_to_numeric(STATS)
    if len(statistics) != x.values.shape[axis]:
        raise OlslabError(f"`STATS` must have {x.values.shape[axis]} values, not {len(statistics)}")
    operand = RMatrix(np.broadcast_to(np.expand_dims(statistics, 1 - axis), x.values.shape))
    function = convert_to_r_value("-") if FUN is None else FUN
    return interpreter.call_function(function, [(None, x), (None, operand)])
