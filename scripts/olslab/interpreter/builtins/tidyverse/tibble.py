"""Functions of the R package tibble."""

from dataclasses import replace
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.arguments import call_with_r_arguments
from olslab.interpreter.arguments import match_choice_argument, parse_string_argument
from olslab.interpreter.builtins.base.data_frames import convert_to_data_frame
from olslab.interpreter.builtins.dplyr.frames import (
    build_frame,
    concatenate_vectors,
    convert_to_column,
    recycle_scalar,
    take_columns,
)
from olslab.interpreter.builtins.dplyr.selection import reject_injection
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names
from olslab.interpreter.objects import (
    Column,
    NamedVector,
    QuotedArguments,
    RArguments,
    RDataFrame,
    RFormula,
    RMatrix,
    RValue,
    build_character_vector,
    build_default_row_names,
    flatten_to_vector,
    get_r_length,
    require_data_frame,
)
from olslab.interpreter.printing import build_glimpse_printout, build_printout
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, UnaryOperation
from olslab.r.values import VectorValue

_EXPORTERS = ("tibble", "dplyr", "tidyr")


@register_builtin("tibble", "data_frame", package=_EXPORTERS, quoting=True)
def build_tibble(*, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    """Build a tibble. A column may use those before it."""
    columns: list[tuple[str, Column]] = []
    scope = interpreter
    for keyword, node in dots:
        reject_injection(node)
        name, value = keyword or deparse_expression(node), scope.evaluate_argument(node)
        if name in (".rows", ".name_repair") or (
            isinstance(value, RMatrix) and value.values.shape[1] > 1
        ):
            raise OlslabError(f"`{name}` cannot become a column of a tibble")
        columns.append((name, convert_to_column(value)))
        scope = scope.with_variables(dict(columns[-1:]))
    row_count = max((get_r_length(column) for _, column in columns), default=0)
    return convert_to_tibble(build_frame(columns, row_count))


@register_builtin("tribble", package=_EXPORTERS)
def build_tibble_by_row(*values: RValue) -> RDataFrame:
    names = []
    for value in values:
        match value:
            case RFormula(UnaryOperation("~", Name(name))):
                names.append(name)
    cells = [recycle_scalar(value, 1) for value in values[len(names) :]]
    if not names or not cells or len(cells) % len(names):
        raise OlslabError("tribble() needs headings such as `~x`, and then complete rows")
    columns = [
        (name, concatenate_vectors(cells[index :: len(names)])) for index, name in enumerate(names)
    ]
    return convert_to_tibble(build_frame(columns, len(cells) // len(names)))


@register_builtin("rownames_to_column", package="tibble")
def move_row_names_to_column(_data: RValue, var: RValue = None) -> RDataFrame:
    frame, name = require_data_frame(_data), parse_string_argument(var, "var", "rowname")
    row_names = frame.unchecked_table.index
    result = frame.with_column(name, build_character_vector(map(str, row_names)))
    table = take_columns(result, dict.fromkeys([name, *frame.names])).unchecked_table
    table = table.set_axis(build_default_row_names(len(table)))
    return RDataFrame(table, frame.unknown_columns, is_tibble=frame.is_tibble)


@register_builtin("as_tibble", "as.tibble", "tbl_df", package=_EXPORTERS)
def coerce_to_tibble(
    x: RValue, *, rownames: RValue = None, _name_repair: RValue = None
) -> RDataFrame:
    if _name_repair is not None:
        match_choice_argument(_name_repair, "unique")
        if isinstance(x, RMatrix) and x.column_names is None:
            x = replace(x, column_names=[f"...{k + 1}" for k in range(x.values.shape[1])])
    frame = convert_to_data_frame(x)
    if rownames is not None:
        frame = move_row_names_to_column(frame, rownames)
    return convert_to_tibble(frame)


@register_builtin("enframe", package="tibble")
def convert_vector_to_tibble(x: RValue, name: RValue = None, value: RValue = None) -> RDataFrame:
    length = get_r_length(x)
    labels: VectorValue = np.arange(length) + 1.0
    if isinstance(x, NamedVector):
        labels = build_character_vector(x.names)
    columns = [
        (parse_string_argument(name, "name", "name"), labels),
        (parse_string_argument(value, "value", "value"), flatten_to_vector(x)),
    ]
    return convert_to_tibble(build_frame(columns, length))


@register_builtin("glimpse", package=(*_EXPORTERS, "pillar"), invisible=True)
def print_glimpse(x: RValue, width: RValue = None, *, interpreter: Interpreter) -> RDataFrame:
    """Print a line for each column. The matcher accepts any `width`."""
    frame = require_data_frame(x)
    frame.require_known_columns(frame.names)
    interpreter.emit_printout(partial(build_glimpse_printout, frame))
    return frame


@register_builtin("print", package="base", r_class="tbl_df", invisible=True)
def print_tibble(
    x: RDataFrame,
    width: RValue = None,
    *,
    n: RValue = None,
    digits: RValue = None,
    interpreter: Interpreter,
) -> RDataFrame:
    """Print `x`. The matcher reads `n` and `width` from the output, and tibbles ignore `digits`."""
    interpreter.emit_printout(partial(build_printout, x))
    return x


def _register_bind_method(name: str) -> None:
    @register_builtin(name, package="base", r_class="tbl_df")
    def bind_tibbles(*, dots: RArguments, code: Call | None, interpreter: Interpreter) -> object:
        """Call the default method, unless it would lose groups that dplyr's method keeps."""
        if any(isinstance(value, RDataFrame) and get_group_names(value) for _, value in dots):
            raise OlslabError(f"{name}() of a grouped table is not supported")
        default_method = interpreter.builtins[name].function
        return call_with_r_arguments(default_method, dots, code=code, interpreter=interpreter)


_register_bind_method("cbind")
_register_bind_method("rbind")
