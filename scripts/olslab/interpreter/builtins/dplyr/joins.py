"""dplyr's verbs that combine tables."""

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.arguments import check_vector_length, parse_string_argument
from olslab.interpreter.attributes import get_explicit_row_names, get_r_names
from olslab.interpreter.builtins.base.vectors import list_elements
from olslab.interpreter.builtins.dplyr.frames import (
    build_frame,
    build_tibble_from_columns,
    concatenate_columns,
    concatenate_vectors,
    convert_to_column,
    copy_frame_class,
    recycle_scalar,
    select_column_elements,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.vectors import repeat_labels
from olslab.interpreter.grouped_frames import encode_row_keys
from olslab.interpreter.objects import (
    Column,
    NamedVector,
    QuotedArguments,
    RArguments,
    RDataFrame,
    RList,
    RValue,
    build_character_vector,
    coerce_to_strings,
    get_r_length,
    list_fields,
    require_data_frame,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Name, OperatorChain


@register_builtin("join_by", package="dplyr", quoting=True)
def build_join_keys(*, dots: QuotedArguments) -> NamedVector:
    """Return the keys in the form `c(left = "right")`."""
    keys = {}
    for _, node in dots:
        match node:
            case Name(name, None):
                keys[name] = name
            case OperatorChain(Name(left_name, None), [("==", Name(right_name, None))]):
                keys[left_name] = right_name
            case _:
                raise OlslabError("join_by() is supported with names and `==` only")
    return NamedVector(build_character_vector(keys.values()), list(keys))


def _parse_join_keys(left: RDataFrame, right: RDataFrame, by: RValue) -> dict[str, str]:
    """Return the key columns of `right` by those of `left`."""
    if by is None:
        keys = {name: name for name in left.names if name in right.names}
    else:
        right_names = coerce_to_strings(by)
        pairs = zip(get_r_names(by) or right_names, right_names, strict=True)
        keys = {left_name or right_name: right_name for left_name, right_name in pairs}
    if not keys or not all(x in left.names and y in right.names for x, y in keys.items()):
        raise OlslabError("`by` must name one or more columns of both tables")
    return keys


def _match_rows(left_codes: np.ndarray, right_codes: np.ndarray, kind: str) -> pd.DataFrame:
    """Return the row index pairs of a join, with -1 for a row that has no match."""
    code_count = len(left_codes) + len(right_codes)
    right_sizes = np.bincount(right_codes, minlength=code_count)
    check_vector_length(right_sizes[left_codes].sum(), "the number of matches")
    left = pd.DataFrame({"key": left_codes, "left": np.arange(len(left_codes))})
    right = pd.DataFrame({"key": right_codes, "right": np.arange(len(right_codes))})
    pairs = left.merge(right, how="outer", on="key").sort_values(["left", "right"])
    if kind in ("inner", "left"):
        pairs = pairs.dropna(subset="left")
    if kind in ("inner", "right"):
        pairs = pairs.dropna(subset="right")
    return pairs.fillna(-1).astype(int)


def _register_join(kind: str) -> None:
    @register_builtin(f"{kind}_join", package="dplyr")
    def join_tables(
        x: RValue, y: RValue, by: RValue = None, *, suffix: RValue = None
    ) -> RDataFrame:
        left, right = require_data_frame(x), require_data_frame(y)
        keys, left_count = _parse_join_keys(left, right, by), len(left.unchecked_table)
        key_columns = {
            name: concatenate_vectors([left.get_column(name), right.get_column(right_name)])
            for name, right_name in keys.items()
        }
        codes = encode_row_keys([*key_columns.values()], left_count + len(right.unchecked_table))
        left_codes, right_codes = codes[:left_count], codes[left_count:]
        if kind in ("semi", "anti"):
            is_kept = np.isin(left_codes, right_codes, invert=kind == "anti")
            return take_rows(left, np.flatnonzero(is_kept))
        pairs = _match_rows(left_codes, right_codes, kind)
        left_indices, right_indices = pairs["left"].to_numpy(), pairs["right"].to_numpy()
        key_indices = np.where(left_indices < 0, left_count + right_indices, left_indices)
        suffixes = [".x", ".y"] if suffix is None else coerce_to_strings(recycle_scalar(suffix, 2))
        right_names = [name for name in right.names if name not in keys.values()]
        columns: list[tuple[str, Column]] = []
        for name in left.names:
            if name in keys:
                columns.append((name, select_elements(key_columns[name], key_indices)))
            else:
                new_name = name + suffixes[0] if name in right_names else name
                columns.append(
                    (new_name, select_column_elements(left.get_field(name), left_indices))
                )
        for name in right_names:
            new_name = name + suffixes[1] if name in left.names else name
            columns.append((new_name, select_column_elements(right.get_field(name), right_indices)))
        return copy_frame_class(left, build_frame(columns, len(pairs)))


for _kind in ("inner", "left", "right", "full", "semi", "anti"):
    _register_join(_kind)


def _reject_row_names(frames: list[RDataFrame]) -> None:
    has_names = (
        frame.table.index.dtype.kind not in "iu" and get_explicit_row_names(frame.table)
        for frame in frames
    )
    if any(has_names):
        raise OlslabError("binding tables that have row names is not supported")


def _convert_to_rows(value: RValue) -> RDataFrame:
    """Return a table unchanged, and convert a named vector or list to a tibble."""
    if (
        isinstance(value, NamedVector | RList)
        and all(names := get_r_names(value) or [""])
        and len(set(names)) == len(names)
    ):
        return build_tibble_from_columns(dict(list_elements(value)))
    return require_data_frame(value)


@register_builtin("bind_rows", package="dplyr")
def bind_table_rows(*, dots: RArguments, _id: RValue = None) -> RDataFrame:
    """Stack tables. A column that one of them lacks is NA in its rows."""
    arguments = [(keyword or "", value) for keyword, value in dots]
    if len(dots) == 1 and isinstance(dots[0][1], RList):
        arguments = list_fields(dots[0][1])
    arguments = [(keyword, value) for keyword, value in arguments if value is not None]
    if not (frames := [_convert_to_rows(value) for _, value in arguments]):
        raise OlslabError("bind_rows() needs a table")
    _reject_row_names(frames)
    sizes = [len(frame.table) for frame in frames]
    check_vector_length(sum(sizes), "the number of rows")
    sources = np.repeat(np.arange(len(frames)), sizes)
    columns: list[tuple[str, Column]] = []
    if _id is not None:
        labels = [keyword or str(number) for number, (keyword, _) in enumerate(arguments, start=1)]
        columns.append((parse_string_argument(_id, ".id"), repeat_labels(labels, sources)))
    for name in dict.fromkeys(name for frame in frames for name in frame.names):
        is_present = np.array([name in frame.names for frame in frames])[sources]
        values = concatenate_columns([x.get_field(name) for x in frames if name in x.names])
        indices = np.where(is_present, is_present.cumsum() - 1, -1)
        columns.append((name, select_column_elements(values, indices)))
    return copy_frame_class(frames[0], build_frame(columns, sum(sizes)))


@register_builtin("bind_cols", package="dplyr")
def bind_table_columns(*, dots: RArguments) -> RDataFrame:
    frames = [value for _, value in dots if isinstance(value, RDataFrame)]
    _reject_row_names(frames)
    fields: list[tuple[str, RValue]] = []
    for keyword, value in dots:
        if not keyword and not isinstance(value, RDataFrame):
            raise OlslabError("bind_cols() is supported with tables and named vectors")
        fields += list_fields(value) if isinstance(value, RDataFrame) else [(str(keyword), value)]
    row_count = max((get_r_length(value) for _, value in fields), default=0)
    result = build_frame([(name, convert_to_column(x)) for name, x in fields], row_count)
    return copy_frame_class(frames[0], result) if frames else result
