"""Row and column operations that dplyr's and tidyr's verbs share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.functions import as_numeric
from olslab.interpreter.arguments import check_vector_length
from olslab.interpreter.builtins.base.vectors import combine_vectors
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names, has_rowwise_groups
from olslab.interpreter.indexing import subset_data_frame
from olslab.interpreter.objects import (
    Column,
    RDataFrame,
    RList,
    RValue,
    build_default_row_names,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    is_plain_list,
    recycle_to_length,
    require_data_frame,
    select_elements,
)
from olslab.r.syntax.nodes import Node
from olslab.r.values import CharacterVector, Factor, VectorValue, coerce_to_factor

type NamedFields = Sequence[tuple[str, Column]]


def evaluate_frame(node: Node, interpreter: Interpreter) -> RDataFrame:
    return require_data_frame(interpreter.evaluate_argument(node))


def build_frame(columns: NamedFields, row_count: int) -> RDataFrame:
    """Build a data frame. A column of length 1 is recycled."""
    if len(dict(columns)) < len(columns):
        raise OlslabError("two columns have the same name")
    index = build_default_row_names(check_vector_length(row_count, "the number of rows"))
    return RDataFrame.from_columns([(x, recycle_column(y, row_count)) for x, y in columns], index)


def build_tibble_from_columns(columns: Mapping[str, object]) -> RDataFrame:
    """Build a tibble from R's or Python's values."""
    fields = [(name, convert_to_column(convert_to_r_value(x))) for name, x in columns.items()]
    row_count = max((get_r_length(column) for _, column in fields), default=0)
    return replace(build_frame(fields, row_count), is_tibble=True)


def copy_frame_class(source: RDataFrame, frame: RDataFrame) -> RDataFrame:
    """Make `frame` a tibble if `source` is one, with the groups whose columns it has."""
    if not source.is_tibble:
        return frame
    group_names = [name for name in get_group_names(source) if name in frame.names]
    return convert_to_tibble(frame, group_names, is_rowwise=has_rowwise_groups(source))


def take_rows(frame: RDataFrame, indices: np.ndarray) -> RDataFrame:
    """Select rows by zero-based index, and renumber them unless their names are strings."""
    table = frame.unchecked_table.iloc[indices]
    if table.index.dtype.kind in "iu":
        table = table.set_axis(build_default_row_names(len(table)))
    elif not table.index.is_unique:
        raise OlslabError("repeating a row that has a name is not supported")
    return RDataFrame(table, frame.unknown_columns, is_tibble=frame.is_tibble)


def select_sampled_rows(
    frame: RDataFrame, indices: np.ndarray, interpreter: Interpreter
) -> RDataFrame:
    """Apply `take_rows` to a sample. Earlier versions of dplyr and rsample kept its row numbers."""
    if frame.is_tibble:
        return take_rows(frame, indices)
    if frame.unchecked_table.index.dtype.kind in "iu" and not interpreter.options.is_legacy(
        "row numbers"
    ):
        return take_rows(frame, indices)
    return subset_data_frame(frame, indices + 1.0)


def take_columns(frame: RDataFrame, names: Iterable[str]) -> RDataFrame:
    table = frame.unchecked_table.loc[:, list(names)]
    unknown_columns = {name: x for name, x in frame.unknown_columns.items() if name in table}
    return RDataFrame(table, unknown_columns, is_tibble=frame.is_tibble)


def concatenate_vectors(vectors: Sequence[VectorValue]) -> VectorValue:
    """Concatenate as vctrs does: unlike in c(), a factor beside text becomes text."""
    if len(vectors) == 1:
        return vectors[0]
    factors = [vector for vector in vectors if isinstance(vector, Factor)]
    has_same_levels = all(type(x) is Factor and x.levels == factors[0].levels for x in factors)
    if len(factors) == len(vectors) > 0 and has_same_levels:
        return replace(factors[0], codes=np.concatenate([factor.codes for factor in factors]))
    if any(isinstance(vector, CharacterVector) for vector in vectors):
        vectors = [
            CharacterVector(x.codes, x.levels) if isinstance(x, Factor) else x for x in vectors
        ]
    elif 0 < len(factors) < len(vectors):
        raise OlslabError("a factor cannot be combined with numbers or logical values")
    return flatten_to_vector(combine_vectors(dots=[(None, vector) for vector in vectors]))


def recycle_scalar(value: RValue, length: int) -> VectorValue:
    """Return a vector of `length`. Unlike in base R, only a single value is recycled."""
    vector = flatten_to_vector(value)
    if (actual_length := get_r_length(vector)) not in (1, length):
        raise OlslabError(f"a value must have length 1 or {length}, not {actual_length}")
    return recycle_to_length(vector, length)


def convert_to_column(value: RValue) -> Column:
    return value if isinstance(value, RList) and is_plain_list(value) else flatten_to_vector(value)


def select_column_elements(column: Column, indices: np.ndarray) -> Column:
    """Select by zero-based index. Index −1 gives NA or, in a list, NULL."""
    if not isinstance(column, RList):
        return select_elements(column, indices)
    return RList([column.fields[k] if k >= 0 else ("", None) for k in indices.tolist()])


def select_column_rows(
    frame: RDataFrame, names: Iterable[str], indices: np.ndarray
) -> list[tuple[str, Column]]:
    return [(name, select_column_elements(frame.get_field(name), indices)) for name in names]


def concatenate_columns(columns: Sequence[Column]) -> Column:
    if not (lists := [column for column in columns if isinstance(column, RList)]):
        return concatenate_vectors([x for x in columns if not isinstance(x, RList)])
    if len(lists) < len(columns):
        raise OlslabError("a list cannot be combined with a vector")
    return RList([field for column in lists for field in column.fields])


def recycle_column(value: RValue, length: int) -> Column:
    """Apply `recycle_scalar` to a vector or a list."""
    if not isinstance(column := convert_to_column(value), RList):
        return recycle_scalar(column, length)
    indices = recycle_scalar(np.arange(len(column.fields), dtype=float), length)
    return select_column_elements(column, flatten_to_numeric(indices).astype(int))


def compute_sort_key(vector: VectorValue) -> np.ndarray:
    """Return numbers that sort as `vector` does, with NaN for NA."""
    if not isinstance(vector, CharacterVector):
        return as_numeric(vector)
    factor = coerce_to_factor(vector)
    if factor.used_levels != sorted(factor.used_levels):
        # dplyr collated text by the locale until version 1.1, and by code point since.
        raise OlslabError("the order of these strings depends on the version of dplyr")
    return as_numeric(factor)


def sort_row_indices(keys: Sequence[VectorValue], row_count: int) -> np.ndarray:
    """Return the indices of a stable sort by `keys`, with NA last."""
    if not keys:
        return np.arange(row_count)
    sort_keys = [compute_sort_key(key) for key in reversed(keys)]
    return np.asarray(np.lexsort(sort_keys))
