"""Functions of the R package purrr, and furrr's parallel forms of them."""

from collections.abc import Callable

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.functions import as_numeric
from olslab.interpreter.arguments import parse_condition
from olslab.interpreter.builtins.base.functionals import reduce_elements
from olslab.interpreter.builtins.base.vectors import (
    combine_vectors,
    get_names,
    list_elements,
    list_indices,
    set_names,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble
from olslab.interpreter.indexing import extract_subset
from olslab.interpreter.objects import (
    BuiltinReference,
    RArguments,
    RClosure,
    RDataFrame,
    RFormula,
    RList,
    RValue,
    UnknownValue,
    flatten_to_vector,
    get_r_length,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import (
    EMPTY_ARGUMENT,
    ArgumentNodes,
    Call,
    Name,
    Subscript,
    UnaryOperation,
)
from olslab.r.values import CharacterVector, LogicalVector
lazy from olslab.interpreter.execution.script import ScriptInterpreter
lazy from olslab.interpreter.session import RSession

type _Combiner = Callable[[RList, RValue, Interpreter], RValue]  # results, `.id`, caller

_LAMBDA_PARAMETERS: ArgumentNodes = (
    *((name, EMPTY_ARGUMENT) for name in (".x", ".y", "..3", "..4")),
    *((".", Name(".x")), ("..1", Name(".x")), ("..2", Name(".y"))),
)
_PARALLEL_STREAM = UnknownValue("random numbers are drawn in or after a function of furrr")


def convert_to_function(value: RValue, interpreter: ScriptInterpreter) -> RValue:
    """Convert `~ body` to a function of `.x` and `.y`, and a name or an index to an extractor."""
    if isinstance(value, RClosure | BuiltinReference):
        return value
    if isinstance(value, RFormula) and isinstance(value.node, UnaryOperation):
        interpreter.check_formula_scope(value)
        body = value.node.operand
    elif isinstance(value, CharacterVector | np.ndarray) and get_r_length(value) == 1:
        interpreter = interpreter.with_variables({"index": value})
        body = Subscript(Name(".x"), "[[", ((None, Name("index")),))
    else:
        raise OlslabError("`.f` is supported as a function, a formula, or one name or index")
    return interpreter.evaluate_node(Call("function", (*_LAMBDA_PARAMETERS, (None, body))))


def _map_in_parallel(
    inputs: RArguments, function: RValue, dots: RArguments, interpreter: ScriptInterpreter
) -> RList:
    """Call `function` on corresponding elements of `inputs`. The first names the results."""
    if options := [keyword for keyword, _ in dots if keyword and keyword.startswith(".")]:
        raise OlslabError(f"the argument `{options[0]}` is not supported")
    is_lambda, function = isinstance(function, RFormula), convert_to_function(function, interpreter)
    columns = [(None if is_lambda else key, list_elements(value)) for key, value in inputs]
    if not columns or (
        len(lengths := {len(x) for _, x in columns}) > 1 and (len(lengths) > 2 or min(lengths) != 1)
    ):
        raise OlslabError("the inputs must have one length, or length 1")
    results = []
    for k in range(max(lengths)):
        arguments = [(keyword, x[k % len(x)][1]) for keyword, x in columns]
        name = columns[0][1][k % len(columns[0][1])][0]
        results.append((name, interpreter.call_function(function, [*arguments, *dots])))
    return RList(results)


def _combine_scalars(results: RList, id_name: RValue, interpreter: Interpreter) -> RValue:
    fields = list_fields(results)
    if not fields or any(get_r_length(value) != 1 for _, value in fields):
        raise OlslabError("each result of `.f` must have length 1")
    return combine_vectors(dots=[(name, flatten_to_vector(value)) for name, value in fields])


def _combine_rows(results: RList, id_name: RValue, interpreter: Interpreter) -> RValue:
    return interpreter.call_builtin("dplyr::bind_rows", [(None, results), (".id", id_name)])


def _combine_columns(results: RList, id_name: RValue, interpreter: Interpreter) -> RValue:
    arguments = [(name or None, value) for name, value in list_fields(results)]
    table = interpreter.call_builtin("dplyr::bind_cols", arguments)
    if any(isinstance(value, RDataFrame) for _, value in arguments):
        return table
    return convert_to_tibble(require_data_frame(table))


def _register_maps(suffixes: tuple[str, ...], combine_results: _Combiner) -> None:
    def register_map[F: Callable[..., RValue]](prefix: str) -> Callable[[F], F]:
        names = [prefix + suffix for suffix in suffixes]
        for name in names:
            _register_parallel_form(name)
        return register_builtin(*names, package="purrr", stateful=True)

    @register_map("map")
    def map_elements(
        _x: RValue,
        _f: RValue,
        *,
        _id: RValue = None,
        dots: RArguments,
        interpreter: ScriptInterpreter,
    ) -> RValue:
        return combine_results(
            _map_in_parallel([(None, _x)], _f, dots, interpreter), _id, interpreter
        )

    @register_map("map2")
    def map_pairs(
        _x: RValue,
        _y: RValue,
        _f: RValue,
        *,
        _id: RValue = None,
        dots: RArguments,
        interpreter: ScriptInterpreter,
    ) -> RValue:
        results = _map_in_parallel([(None, _x), (None, _y)], _f, dots, interpreter)
        return combine_results(results, _id, interpreter)

    @register_map("imap")
    def map_with_names(
        _x: RValue, _f: RValue, *, _id: RValue = None, interpreter: ScriptInterpreter
    ) -> RValue:
        labels = get_names(_x) or list_indices(_x)
        return map_pairs(_x, labels, _f, _id=_id, dots=(), interpreter=interpreter)

    @register_map("pmap")
    def map_rows(
        _l: RValue,
        _f: RValue,
        *,
        _id: RValue = None,
        dots: RArguments,
        interpreter: ScriptInterpreter,
    ) -> RValue:
        inputs = [(name or None, value) for name, value in list_fields(_l)]
        return combine_results(_map_in_parallel(inputs, _f, dots, interpreter), _id, interpreter)


def _register_parallel_form(name: str) -> None:
    @register_builtin(f"future_{name}", package="furrr", stateful=True)
    def map_in_workers(*, dots: RArguments, interpreter: RSession) -> RValue:
        interpreter.state.random_stream = _PARALLEL_STREAM
        result = interpreter.call_builtin(f"purrr::{name}", dots)
        interpreter.state.random_stream = _PARALLEL_STREAM
        return result


_register_maps(("",), lambda results, id_name, interpreter: results)
_register_maps(("_dbl", "_int", "_lgl", "_chr"), _combine_scalars)
_register_maps(("_df", "_dfr"), _combine_rows)
_register_maps(("_dfc",), _combine_columns)


@register_builtin("walk", package="purrr", stateful=True, invisible=True)
def call_on_elements(
    _x: RValue, _f: RValue, *, dots: RArguments, interpreter: ScriptInterpreter
) -> RValue:
    _map_in_parallel([(None, _x)], _f, dots, interpreter)
    return _x


def _register_filter(name: str, keeps_matches: bool) -> None:
    @register_builtin(name, package="purrr", stateful=True)
    def filter_elements(_x: RValue, _p: RValue, *, interpreter: ScriptInterpreter) -> RValue:
        results = list_fields(_map_in_parallel([(None, _x)], _p, (), interpreter))
        mask = [parse_condition(result) == keeps_matches for _, result in results]
        return extract_subset(_x, [LogicalVector(np.array(mask, dtype=float))])


_register_filter("keep", keeps_matches=True)
_register_filter("discard", keeps_matches=False)


@register_builtin("reduce", package="purrr", stateful=True)
def reduce_with_function(
    _x: RValue, _f: RValue, *, _init: RValue = None, interpreter: ScriptInterpreter
) -> RValue:
    return reduce_elements(convert_to_function(_f, interpreter), _x, _init, interpreter=interpreter)


@register_builtin("set_names", package=("purrr", "rlang"))
def name_elements(x: RValue, nm: RValue = None, *, code: Call | None) -> RValue:
    """Set the names, which default to the elements themselves."""
    return set_names(x, x if code and len(code.arguments) == 1 else nm)


@register_builtin("pluck", package="purrr")
def extract_nested_element(_x: RValue, *, dots: RArguments, interpreter: Interpreter) -> RValue:
    for keyword, index in dots:
        _x = interpreter.call_function(BuiltinReference("[["), [(None, _x), (keyword, index)])
    return _x


@register_builtin("list_rbind", package="purrr")
def bind_list_rows(x: RValue, *, names_to: RValue = None, interpreter: Interpreter) -> RValue:
    results = RList(list_fields(x))
    table = require_data_frame(_combine_rows(results, names_to, interpreter))
    if names_to is None or any(results.names):
        return table
    return table.with_column(table.names[0], as_numeric(table.get_column(table.names[0])))
