"""Create data frames, select their rows and columns, and name their dimensions."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.arguments import check_vector_length, parse_flag_argument
from olslab.interpreter.attributes import get_explicit_row_names, get_r_names
from olslab.interpreter.builtins.base.vectors import (
    check_name_count,
    combine_vectors,
    rename_columns,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, RIndex, extract_subset, make_unique_names
from olslab.interpreter.objects import (
    DimensionNames,
    NamedVector,
    QuotedArguments,
    RArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    build_character_vector,
    build_default_row_names,
    coerce_to_strings,
    describe_r_type,
    flatten_to_vector,
    get_r_length,
    list_fields,
    recycle_to_length,
    require_data_frame,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.interpreter.text_matrices import TextMatrix
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import RESERVED_WORDS, Call, Node, collect_variable_names
from olslab.r.values import CharacterVector, Factor, LogicalVector, coerce_to_factor

type NamedColumns = Sequence[tuple[str, RValue]]


def make_syntactic_names(names: list[str]) -> list[str]:
    """Convert as R's make.names(): `body mass` becomes body.mass, and `2020` becomes X2020."""
    prefixed = (re.sub(r"^(?![^\W\d_]|\.(?!\d))", "X", name) for name in names)
    return make_unique_names(
        [
            f"{name}." if name in RESERVED_WORDS else re.sub(r"[^\w.]", ".", name)
            for name in prefixed
        ]
    )


def convert_strings_to_factors(frame: RDataFrame) -> RDataFrame:
    """Apply stringsAsFactors = TRUE."""
    for name in frame.names:
        if isinstance(column := frame.get_column(name), CharacterVector):
            frame = frame.with_column(name, coerce_to_factor(column))
    return frame


def _expand_argument(
    keyword: str | None, value: RValue, source_text: str
) -> tuple[NamedColumns, DimensionNames]:
    """Return the columns and the row names that one argument of data.frame() contributes."""
    if isinstance(value, RList) and value.r_class == "list":
        return list_fields(value), None
    columns: NamedColumns
    if isinstance(value, RList) and isinstance(matrix := value.source, TextMatrix):
        columns, row_names = _expand_argument(keyword, matrix.codes, source_text)
        return [(name, matrix.decode_vector(codes)) for name, codes in columns], row_names
    if isinstance(value, RDataFrame):
        columns, row_names = list_fields(value), get_explicit_row_names(value.table)
    elif isinstance(value, RMatrix) and not value.dimension_titles:
        column_count, prefix = value.values.shape[1], "" if keyword else "X"
        names = value.column_names or [f"{prefix}{k + 1}" for k in range(column_count)]
        if column_count == 1 and not value.column_names:
            names = [keyword or source_text]
        vectors = [LogicalVector(x) if value.is_logical else x for x in value.values.T]
        columns, row_names = list(zip(names, vectors, strict=True)), value.row_names
    elif isinstance(value, RMatrix) or (isinstance(value, NamedVector) and value.r_class):
        raise OlslabError("a table of counts cannot become a data frame here")
    else:
        row_names = get_r_names(value) if isinstance(value, NamedVector) else None
        return [(keyword or source_text, flatten_to_vector(value))], row_names
    if keyword and len(columns) > 1:
        return [(f"{keyword}.{name}", column) for name, column in columns], row_names
    return columns, row_names


@register_builtin("data.frame", package="base")
def build_data_frame(
    *,
    dots: RArguments,
    code: Call | None,
    row_names: RValue | Literal["omitted"] = "omitted",  # NULL discards the arguments' names
    check_names: RValue = None,
    stringsAsFactors: RValue = None,
) -> RDataFrame:
    source_texts = (deparse_expression(x) for key, x in (code.arguments if code else ()) if not key)
    expanded = [_expand_argument(key, x, "" if key else next(source_texts, "")) for key, x in dots]
    columns = [column for argument_columns, _ in expanded for column in argument_columns]
    row_count = max((get_r_length(column) for _, column in columns), default=0)
    labels: DimensionNames = None
    if isinstance(row_names, str):
        usable = (x for _, x in expanded if x and len(set(x)) == len(x) == row_count)
        labels = next(usable, None)
    elif row_names is not None:
        labels = coerce_to_strings(row_names)
        if columns and len(labels) != row_count:
            raise OlslabError("`row.names` is supported with a name for each row")
    names = [name for name, _ in columns]
    if parse_flag_argument(check_names, True):
        names = make_syntactic_names(names)
    elif len(set(names)) < len(names):
        raise OlslabError("two columns have the same name")
    index = build_default_row_names(row_count) if labels is None else pd.Index(labels)
    frame = RDataFrame.from_columns(
        [
            (name, recycle_to_length(flatten_to_vector(column), row_count))
            for name, (_, column) in zip(names, columns, strict=True)
            if column is not None
        ],
        index,
    )
    return convert_strings_to_factors(frame) if parse_flag_argument(stringsAsFactors) else frame


def bind_into_data_frame(arguments: RArguments, code: Call | None = None) -> RDataFrame:
    """Call data.frame() with check.names = FALSE."""
    return build_data_frame(dots=arguments, code=code, check_names=LogicalVector(np.zeros(1)))


def _list_table_cells(counts: RValue, margins: Sequence[tuple[str, Sequence[str]]]) -> RDataFrame:
    grid = expand_grid(dots=[(title, build_character_vector(levels)) for title, levels in margins])
    return grid.with_column("Freq", flatten_to_vector(counts))


@register_builtin("as.data.frame", package="base")
def convert_to_data_frame(x: RValue, *, code: Call | None = None) -> RDataFrame:
    if isinstance(x, NamedVector) and x.r_class == "table":
        return _list_table_cells(x, [(x.title, x.names)])
    if isinstance(x, RMatrix) and x.dimension_titles and "class" in x.attributes:
        labels = (x.row_names or [], x.column_names or [])
        return _list_table_cells(x, list(zip(x.dimension_titles, labels, strict=True)))
    if code and isinstance(x, np.ndarray | NamedVector | Factor):
        return bind_into_data_frame([(deparse_expression(code.arguments[0][1]), x)])
    if isinstance(x, RDataFrame):
        return RDataFrame(x.unchecked_table, x.unknown_columns)
    if isinstance(x, RList) and isinstance(matrix := x.source, TextMatrix):
        frame = convert_to_data_frame(matrix.codes)
        for name, codes in list_fields(frame):
            frame = frame.with_column(name, matrix.decode_vector(codes))
        return frame
    if isinstance(x, RMatrix):
        default_names = [f"V{k + 1}" for k in range(x.values.shape[1])]
        x = replace(x, column_names=x.column_names or default_names)
    elif not (isinstance(x, RList) and x.r_class == "list"):
        raise OlslabError("as.data.frame() takes a data frame, a matrix or a list here")
    return bind_into_data_frame([(None, x)])


@register_builtin("expand.grid", package="base", nonempty=True)
def expand_grid(*, dots: RArguments) -> RDataFrame:
    vectors = [flatten_to_vector(value) for _, value in dots]
    lengths = [get_r_length(vector) for vector in vectors]
    row_count = check_vector_length(math.prod(lengths), "the number of rows")
    grid_indices = np.indices(lengths[::-1]).reshape(len(dots), row_count)[::-1]
    columns = []
    for k, (keyword, _) in enumerate(dots):
        column = select_elements(vectors[k], grid_indices[k])
        if isinstance(column, CharacterVector):  # its levels are in order of appearance
            column = Factor(column.codes, column.levels)
        columns.append((keyword or f"Var{k + 1}", column))
    return build_data_frame(dots=columns, code=None)


def evaluate_row_mask(condition: Node | None, interpreter: Interpreter) -> LogicalVector:
    """Evaluate a filter's condition, in which NA counts as FALSE."""
    vector = flatten_to_vector(interpreter.evaluate_argument(condition))
    if not isinstance(vector, LogicalVector):
        raise OlslabError("the condition must be TRUE or FALSE")
    return LogicalVector((vector.values == 1).astype(float))


def evaluate_column_selection(frame: RDataFrame, columns: Node, interpreter: Interpreter) -> RValue:
    """Evaluate a `select` expression, in which a column's name stands for its index."""
    indices = {name: index for index, name in reversed([*enumerate(frame.names, start=1)])}
    return interpreter.with_variables(indices).evaluate_argument(columns)


@register_builtin("subset", package="base", quoting=True)
def select_subset(
    x: Node, subset: Node | None = None, select: Node | None = None, *, interpreter: Interpreter
) -> RValue:
    value = interpreter.evaluate_argument(x)
    if not isinstance(value, RDataFrame) and select is None:
        return extract_subset(value, [evaluate_row_mask(subset, interpreter)])
    frame = require_data_frame(value)
    rows: RIndex = ALL_INDICES
    columns: RIndex = ALL_INDICES
    if subset is not None:
        rows = evaluate_row_mask(subset, interpreter.with_data_scope(frame))
    if select is not None:
        columns = evaluate_column_selection(frame, select, interpreter)
    return extract_subset(frame, [rows, columns], drop=False)


@register_builtin("with", package="base", quoting=True, keeps_visibility=True)
def evaluate_with_data(data: Node, expr: Node, *, interpreter: Interpreter) -> RValue:
    value = interpreter.evaluate_argument(data)
    if isinstance(value, RList):
        used_names = set(collect_variable_names(expr))
        fields = {x: value.get_element(k) for k, x in enumerate(value.names) if x in used_names}
        return interpreter.with_variables(fields).evaluate_argument(expr)
    return interpreter.with_data_scope(require_data_frame(value)).evaluate_argument(expr)


@register_builtin("transform", package="base", quoting=True)
def transform_columns(
    _data: Node, *, dots: QuotedArguments, interpreter: Interpreter
) -> RDataFrame:
    frame = convert_to_data_frame(require_data_frame(interpreter.evaluate_argument(_data)))
    scoped = interpreter.with_data_scope(frame)
    for name, node in dots:
        if not name:
            raise OlslabError("each new column needs a name")
        frame = frame.with_column(name, scoped.evaluate_argument(node))
    return frame


@register_builtin("dim", package="base")
def get_dimensions(x: RValue) -> tuple[int, ...] | None:
    if isinstance(x, RDataFrame):
        return x.unchecked_table.shape
    return x.values.shape if isinstance(x, RMatrix) else None


@register_builtin("nrow", package="base")
def count_rows(x: RValue) -> tuple[int, ...] | None:
    return shape[:1] if (shape := get_dimensions(x)) else None


@register_builtin("ncol", package="base")
def count_columns(x: RValue) -> tuple[int, ...] | None:
    return shape[1:] if (shape := get_dimensions(x)) else None


def _require_two_dimensions(x: RValue) -> RDataFrame | RMatrix:
    if not isinstance(x, RDataFrame | RMatrix):
        raise OlslabError(
            "row and column names are supported for a data frame or a matrix, "
            f"not {describe_r_type(x)}"
        )
    return x


@register_builtin("rownames", "row.names", package="base")
def get_row_names(x: RValue) -> CharacterVector | None:
    x = _require_two_dimensions(x)
    names = list(map(str, x.unchecked_table.index)) if isinstance(x, RDataFrame) else x.row_names
    return None if names is None else build_character_vector(names)


@register_builtin("colnames", package="base")
def get_column_names(x: RValue) -> CharacterVector | None:
    x = _require_two_dimensions(x)
    names = x.names if isinstance(x, RDataFrame) else x.column_names
    return None if names is None else build_character_vector(names)


def rename_rows(frame: RDataFrame, names: list[str] | None) -> RDataFrame:
    """Return a copy with these row names or, if `names` is None, the default ones."""
    row_count = len(frame.unchecked_table)
    index = build_default_row_names(row_count) if names is None else names
    check_name_count(len(index), row_count, "row")
    table = frame.unchecked_table.set_axis(index)
    return RDataFrame(table, frame.unknown_columns, is_tibble=frame.is_tibble)


@register_builtin("rownames<-", "row.names<-", package="base")
def set_row_names(x: RValue, value: RValue) -> RDataFrame | RMatrix:
    x = _require_two_dimensions(x)
    names = None if value is None else coerce_to_strings(value)
    if isinstance(x, RDataFrame):
        return rename_rows(x, names)
    if names is not None:
        check_name_count(len(names), x.values.shape[0], "row")
    return replace(x, row_names=names, print_method=None)


@register_builtin("colnames<-", package="base")
def set_column_names(x: RValue, value: RValue) -> RDataFrame | RMatrix:
    x = _require_two_dimensions(x)
    names = None if value is None else coerce_to_strings(value)
    if isinstance(x, RDataFrame):
        return rename_columns(x, names or [])
    if names is not None:
        check_name_count(len(names), x.values.shape[1], "column")
    return replace(x, column_names=names, print_method=None)


def concatenate_data_frames(frames: list[RDataFrame]) -> RDataFrame:
    """Compute rbind() of data frames."""
    if any(set(frame.names) != set(frames[0].names) for frame in frames):
        raise OlslabError("the data frames have different columns")
    result = bind_into_data_frame(
        [
            (name, combine_vectors(dots=[(None, frame.get_column(name)) for frame in frames]))
            for name in frames[0].names
        ]
    )
    if not any(get_explicit_row_names(frame.table) for frame in frames):
        return result
    row_names: list[str] = []
    for frame in frames:
        row_numbers = range(len(row_names) + 1, len(row_names) + len(frame.table) + 1)
        row_names += get_explicit_row_names(frame.table) or map(str, row_numbers)
    return rename_rows(result, make_unique_names(row_names, separator=""))
