"""Functions of the R package tidyr."""

import math
import re
from collections.abc import Mapping

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_flag_argument,
    parse_string_argument,
)
from olslab.interpreter.builtins.base.formatting import join_strings
from olslab.interpreter.builtins.base.grouping import list_argument_labels
from olslab.interpreter.builtins.base.strings import split_strings
from olslab.interpreter.builtins.dplyr.frames import (
    build_frame,
    build_tibble_from_columns,
    concatenate_vectors,
    copy_frame_class,
    evaluate_frame,
    recycle_scalar,
    select_column_rows,
    sort_row_indices,
    take_columns,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.selection import list_selected_names, select_column_names
from olslab.interpreter.builtins.dplyr.vectors import repeat_labels, select_first_present
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import (
    convert_to_tibble,
    encode_frame_rows,
    find_first_indices,
    get_group_names,
)
from olslab.interpreter.objects import (
    QuotedArguments,
    RArguments,
    RDataFrame,
    RValue,
    build_character_vector,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_vector,
    list_fields,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Constant, Name, Node
from olslab.r.values import (
    CharacterVector,
    Factor,
    VectorValue,
    coerce_to_factor,
    compute_missing_mask,
)


def _drop_incomplete_rows(frame: RDataFrame, names: list[str]) -> RDataFrame:
    is_incomplete = np.zeros(len(frame.unchecked_table), dtype=bool)
    for name in names:
        is_incomplete |= compute_missing_mask(frame.get_column(name))
    return take_rows(frame, np.flatnonzero(~is_incomplete))


@register_builtin("drop_na", package="tidyr", quoting=True)
def drop_missing_rows(data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    names = list(select_column_names(frame, dots, interpreter))
    return _drop_incomplete_rows(frame, names or frame.names)


@register_builtin("replace_na", package="tidyr")
def replace_missing(data: RValue, replace: RValue) -> RValue:
    if not isinstance(data, RDataFrame):
        return select_first_present(data, recycle_scalar(replace, 1))
    for name, value in list_fields(replace):
        if name in data.names:
            column = select_first_present(data.get_column(name), recycle_scalar(value, 1))
            data = data.with_column(name, column)
    return data


def _stack_columns(
    frame: RDataFrame, labels: dict[str, str], key_name: str, value_name: str, *, by_row: bool
) -> RDataFrame:
    """Stack the columns that are keys of `labels`, row by row or column by column."""
    row_count = len(frame.unchecked_table)
    length = check_vector_length(row_count * len(labels), "the number of rows")
    if not length:
        raise OlslabError("there must be a row and a column to stack")
    if by_row:
        row_indices, column_indices = np.divmod(np.arange(length), len(labels))
    else:
        column_indices, row_indices = np.divmod(np.arange(length), row_count)
    values = concatenate_vectors([frame.get_column(name) for name in labels])
    columns = [
        *select_column_rows(frame, [x for x in frame.names if x not in labels], row_indices),
        (key_name, repeat_labels(list(labels.values()), column_indices)),
        (value_name, select_elements(values, column_indices * row_count + row_indices)),
    ]
    return copy_frame_class(frame, build_frame(columns, length))


def _evaluate_string(node: Node | None, default: str, interpreter: Interpreter) -> str:
    if node is None:
        return default
    return parse_string_argument(recycle_scalar(interpreter.evaluate_argument(node), 1), "a name")


@register_builtin("pivot_longer", package="tidyr", quoting=True)
def pivot_to_long(
    data: Node,
    cols: Node,
    *,
    names_to: Node | None = None,
    names_prefix: Node | None = None,
    values_to: Node | None = None,
    values_drop_na: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    key_name = _evaluate_string(names_to, "name", interpreter)
    value_name = _evaluate_string(values_to, "value", interpreter)
    prefix = _evaluate_string(names_prefix, "", interpreter)
    if key_name == ".value" or not f"x{prefix}".isidentifier():
        raise OlslabError("pivot_longer() is not supported with `.value`, or a pattern as a prefix")
    names = list_selected_names(frame, cols, interpreter)
    labels = {name: name.removeprefix(prefix) for name in names}
    result = _stack_columns(frame, labels, key_name, value_name, by_row=True)
    if parse_flag_argument(interpreter.evaluate_argument(values_drop_na)):
        result = _drop_incomplete_rows(result, [value_name])
    return convert_to_tibble(result, get_group_names(result))


def _parse_new_name(node: Node | None, default: str) -> str:
    match node:
        case None:
            return default
        case Name(name, None) | Constant(str(name)):
            return name
    raise OlslabError("the name of a new column must be a name or a string")


@register_builtin("gather", package="tidyr", quoting=True)
def gather_columns(
    data: Node,
    key: Node | None = None,
    value: Node | None = None,
    *,
    dots: QuotedArguments,
    na_rm: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    if keywords := [keyword for keyword, _ in dots if keyword]:
        raise OlslabError(f"the argument `{keywords[0]}` of gather() is not supported")
    names = list(select_column_names(frame, dots, interpreter)) or frame.names
    key_name, value_name = _parse_new_name(key, "key"), _parse_new_name(value, "value")
    result = _stack_columns(frame, {x: x for x in names}, key_name, value_name, by_row=False)
    if not parse_flag_argument(interpreter.evaluate_argument(na_rm)):
        return result
    if not result.is_tibble:
        raise OlslabError("`na.rm` of gather() is supported for a tibble only")
    return _drop_incomplete_rows(result, [value_name])


def _spread_column(
    column: VectorValue, row_codes: np.ndarray, key_codes: np.ndarray, fill: RValue
) -> list[VectorValue]:
    """Return one column for each key code, with one value for each row code."""
    shape = (int(key_codes.max(initial=-1)) + 1, int(row_codes.max(initial=-1)) + 1)
    check_vector_length(shape[0] * shape[1], "the number of cells")
    if fill is not None:
        column = concatenate_vectors([column, recycle_scalar(fill, 1)])
    indices = np.full(shape, -1)
    indices[key_codes, row_codes] = np.arange(len(row_codes))
    if np.count_nonzero(indices >= 0) < len(row_codes):
        raise OlslabError("two rows belong in one cell of the wide table")
    if fill is not None:
        indices[indices < 0] = len(row_codes)
    return [select_elements(column, row) for row in indices]


@register_builtin("pivot_wider", package="tidyr", quoting=True)
def pivot_to_wide(
    data: Node,
    *,
    id_cols: Node | None = None,
    names_from: Node | None = None,
    names_prefix: Node | None = None,
    names_sep: Node | None = None,
    values_from: Node | None = None,
    values_fill: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    key_names = list_selected_names(frame, names_from or Name("name"), interpreter)
    value_names = list_selected_names(frame, values_from or Name("value"), interpreter)
    id_names = frame.names if id_cols is None else list_selected_names(frame, id_cols, interpreter)
    id_names = [name for name in id_names if name not in (*key_names, *value_names)]
    row_codes, key_codes = encode_frame_rows(frame, id_names), encode_frame_rows(frame, key_names)
    keys = select_column_rows(frame, key_names, find_first_indices(key_codes))
    separator = _evaluate_string(names_sep, "_", interpreter)
    prefix = _evaluate_string(names_prefix, "", interpreter)
    key_labels = zip(*(coerce_to_strings(key) for _, key in keys), strict=True)
    labels = [prefix + separator.join(parts) for parts in key_labels]
    first_indices, fill = find_first_indices(row_codes), interpreter.evaluate_argument(values_fill)
    columns = select_column_rows(frame, id_names, first_indices)
    for name in value_names:
        new_names = labels if len(value_names) == 1 else [name + separator + x for x in labels]
        new_columns = _spread_column(frame.get_column(name), row_codes, key_codes, fill)
        columns += zip(new_names, new_columns, strict=True)
    group_names = [name for name in get_group_names(frame) if name in id_names]
    return convert_to_tibble(build_frame(columns, len(first_indices)), group_names)


@register_builtin("spread", package="tidyr", quoting=True)
def spread_columns(
    data: Node, key: Node, value: Node, fill: Node | None = None, *, interpreter: Interpreter
) -> RDataFrame:
    """Widen as pivot_wider() does, but sort the rows and the new columns."""
    frame = evaluate_frame(data, interpreter)
    names = list(select_column_names(frame, [(None, key), (None, value)], interpreter))
    if len(names) != 2 or compute_missing_mask(frame.get_column(names[0])).any():
        raise OlslabError("`key` and `value` must be two columns, and `key` must have no NA")
    id_names = [name for name in frame.names if name not in names]
    row_codes, keys = (
        encode_frame_rows(frame, id_names),
        coerce_to_factor(frame.get_column(names[0])),
    )
    keys = keys.with_levels(keys.used_levels)
    new_columns = _spread_column(frame.get_column(names[1]), row_codes, keys.codes, None)
    if (fill_value := interpreter.evaluate_argument(fill)) is not None:
        new_columns = [select_first_present(column, fill_value) for column in new_columns]
    first_indices = find_first_indices(row_codes)
    id_columns = select_column_rows(frame, id_names, first_indices)
    columns = [*id_columns, *zip(keys.levels, new_columns, strict=True)]
    order = sort_row_indices(
        [flatten_to_vector(column) for _, column in id_columns], len(first_indices)
    )
    return copy_frame_class(frame, take_rows(build_frame(columns, len(order)), order))


def _expand_tables(arguments: RArguments, code: Call | None, sorts_values: bool) -> RDataFrame:
    """Return every combination of the rows of `arguments`. The last varies fastest."""
    tables = []
    for (_, value), name in zip(arguments, list_argument_labels(arguments, code), strict=True):
        if type(value) is Factor and sorts_values and len(value.used_levels) < len(value.levels):
            raise OlslabError("crossing() of a factor with unused levels is not supported")
        if not (name or isinstance(value, RDataFrame)):
            raise OlslabError("each vector to combine needs a name")
        table = value if isinstance(value, RDataFrame) else build_tibble_from_columns({name: value})
        if sorts_values:
            table = take_rows(table, find_first_indices(encode_frame_rows(table, table.names)))
            keys = [table.get_column(column_name) for column_name in table.names]
            table = take_rows(table, sort_row_indices(keys, len(table.table)))
        tables.append(table)
    shape = [len(table.table) for table in tables]
    row_count = check_vector_length(math.prod(shape), "the number of rows")
    grid = np.indices(shape).reshape(len(shape), row_count)
    columns = [
        column
        for table, indices in zip(tables, grid, strict=True)
        for column in select_column_rows(table, table.names, indices)
    ]
    return convert_to_tibble(build_frame(columns, row_count))


@register_builtin("expand_grid", package="tidyr", nonempty=True)
def expand_rows(*, dots: RArguments, code: Call | None) -> RDataFrame:
    return _expand_tables(dots, code, sorts_values=False)


@register_builtin("crossing", package="tidyr", nonempty=True)
def expand_distinct_rows(*, dots: RArguments, code: Call | None) -> RDataFrame:
    return _expand_tables(dots, code, sorts_values=True)


def _insert_columns(
    frame: RDataFrame, old_names: list[str], columns: Mapping[str, VectorValue]
) -> RDataFrame:
    """Replace the columns `old_names` with `columns`, at the index of the first."""
    index = min(map(frame.names.index, old_names))
    later_names = [name for name in frame.names[index:] if name not in old_names]
    names = dict.fromkeys([*frame.names[:index], *columns, *later_names])
    for name, column in columns.items():
        frame = frame.with_column(name, column)
    return take_columns(frame, names)


@register_builtin("separate", package="tidyr", quoting=True)
def separate_column(
    data: Node,
    col: Node,
    into: Node,
    sep: Node | None = None,
    *,
    convert: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    old_names = list_selected_names(frame, col, interpreter)
    names = coerce_to_strings(interpreter.evaluate_argument(into))
    separator = (
        convert_to_r_value(r"[^A-Za-z0-9]+") if sep is None else interpreter.evaluate_argument(sep)
    )
    if len(old_names) != 1 or "NA" in names or not isinstance(separator, CharacterVector):
        raise OlslabError("separate() is supported for one column, with names and a pattern")
    pieces = [
        coerce_to_strings(x)
        for _, x in list_fields(split_strings(frame.get_column(old_names[0]), separator))
    ]
    if any(
        len(row) != len(names) or (sep is None and not "".join(row).isascii()) for row in pieces
    ):
        raise OlslabError(f"separate() is supported where each value has {len(names)} pieces")
    columns: dict[str, VectorValue] = {}
    for index, name in enumerate(names):
        strings = [row[index] for row in pieces]
        is_numeric = all(re.fullmatch(r"-?\d+(\.\d+)?", string) for string in strings)
        if is_numeric and parse_flag_argument(interpreter.evaluate_argument(convert)):
            columns[name] = np.array(strings, dtype=float)
        else:
            columns[name] = build_character_vector(strings)
    return _insert_columns(frame, old_names, columns)


@register_builtin("unite", package="tidyr", quoting=True)
def unite_columns(
    data: Node,
    col: Node,
    *,
    dots: QuotedArguments,
    sep: Node | None = None,
    interpreter: Interpreter,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    if keywords := [keyword for keyword, _ in dots if keyword]:
        raise OlslabError(f"the argument `{keywords[0]}` of unite() is not supported")
    names = list(select_column_names(frame, dots, interpreter)) or frame.names
    separator = convert_to_r_value(_evaluate_string(sep, "_", interpreter))
    column = join_strings(*map(frame.get_column, names), sep=separator)
    return _insert_columns(frame, names, {_parse_new_name(col, ""): column})
