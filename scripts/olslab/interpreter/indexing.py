"""R's `$`, `[ ]` and `[[ ]]`, for extraction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from olslab.errors import OlslabError, format_suggestion
from olslab.interpreter.attributes import get_r_names, is_time_series, raise_unsupported_printout
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    Labels,
    NamedVector,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    RVector,
    build_default_row_names,
    coerce_to_strings,
    describe_r_type,
    flatten_to_vector,
    get_r_length,
    select_elements,
)
from olslab.interpreter.text_matrices import TextMatrix
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    VectorValue,
    coerce_to_numeric,
    compute_missing_mask,
)

type RIndex = RValue | slice
ALL_INDICES = slice(None)  # the empty index in x[1, ]


def resolve_indices(index: RIndex, length: int, names: Labels | None = None) -> np.ndarray:
    """Convert an R index to zero-based indices, with −1 for NA. They may exceed `length`."""
    if isinstance(index, slice):
        return np.arange(length)
    vector = flatten_to_vector(index)
    if isinstance(vector, CharacterVector):
        return _match_names(coerce_to_strings(vector), [] if names is None else [*map(str, names)])
    if isinstance(vector, LogicalVector):
        mask = np.resize(vector.values, max(length, vector.values.size))
        candidates = np.where(np.isnan(mask), -1, np.arange(len(mask)))
        return np.compress(mask != 0, candidates)
    numbers = vector.codes + 1.0 if isinstance(vector, Factor) else coerce_to_numeric(vector)
    one_based: np.ndarray = np.trunc(numbers)
    if np.any(one_based > MAX_VECTOR_LENGTH + length):
        raise OlslabError(f"an index is past the limit of {MAX_VECTOR_LENGTH}")
    if np.any(one_based < 0):
        if not np.all(one_based <= 0):
            raise OlslabError("indices must be all positive or all negative")
        kept: np.ndarray = np.setdiff1d(np.arange(length), -one_based - 1)
        return kept
    nonzero: np.ndarray = np.nan_to_num(one_based[one_based != 0])
    zero_based: np.ndarray = nonzero.astype(int) - 1
    return zero_based


def _match_names(requested_names: list[str], names: list[str]) -> np.ndarray:
    first_indices = {name: index for index, name in reversed(list(enumerate(names)))}
    if unmatched := [name for name in requested_names if name not in first_indices]:
        hint = format_suggestion(unmatched[0], names) if names else "There are no names."
        raise OlslabError(f"nothing is named {unmatched[0]!r}. {hint}")
    return np.array([first_indices[name] for name in requested_names], dtype=int)


def resolve_bounded_indices(index: RIndex, length: int, names: Labels | None) -> np.ndarray:
    indices = resolve_indices(index, length, names)
    if np.any((indices < 0) | (indices >= length)):
        raise OlslabError(f"an index is NA, or past the last of {length}")
    return indices


def resolve_single_index(index: RIndex, names: list[str]) -> int:
    indices = resolve_bounded_indices(index, len(names), names)
    if indices.size != 1:
        raise OlslabError(f"the index must select one element, not {indices.size}")
    return int(indices.item())


def _select_names(names: Labels, indices: np.ndarray) -> list[str]:
    return [str(names[index]) if index >= 0 else "<NA>" for index in indices.tolist()]


def _get_field_at(target: RDataFrame | RList, index: int) -> RValue:
    if isinstance(target, RDataFrame):
        return target.get_field(target.names[index])
    return target.get_element(index)


def extract_field(target: RValue, name: str) -> RValue:
    """Evaluate `target$name`, where a unique prefix matches too."""
    if not isinstance(target, RDataFrame | RList):
        raise OlslabError(f"`$` needs a data frame or a list, not {describe_r_type(target)}")
    names = target.names
    matches = [name] if name in names else [key for key in names if key.startswith(name)]
    if len(matches) != 1:
        raise OlslabError(
            f"{describe_r_type(target)} has no part {name!r}. {format_suggestion(name, names)}"
        )
    return _get_field_at(target, names.index(matches[0]))


def extract_element(target: RValue, indices: Sequence[RIndex]) -> RValue:
    """Evaluate `target[[i]]`."""
    if isinstance(target, RDataFrame | RList) and len(indices) == 1:
        return _get_field_at(target, resolve_single_index(indices[0], target.names))
    if len(indices) == 1 and not isinstance(target, RList):
        resolve_bounded_indices(
            indices[0],
            get_r_length(target),
            get_r_names(target) if isinstance(indices[0], CharacterVector) else None,
        )
    if (length := get_r_length(subset := extract_subset(target, indices))) != 1:
        raise OlslabError(f"`[[ ]]` takes one value, not {length}")
    return flatten_to_vector(subset)


def extract_subset(target: RValue, indices: Sequence[RIndex], drop: bool = True) -> RValue:
    """Evaluate `target[i]` or `target[i, j]`."""
    if not indices:
        return target
    if isinstance(target, RList) and isinstance(target.source, TextMatrix):
        return target.source.map_codes(lambda codes: extract_subset(codes, indices, drop))
    if isinstance(target, RDataFrame) and len(indices) == 1:
        return subset_data_frame(target, ALL_INDICES, indices[0])
    if isinstance(target, RDataFrame) and len(indices) == 2:
        frame = subset_data_frame(target, indices[0], indices[1])
        if drop and len(frame.names) == 1 and not target.is_tibble:
            return frame.get_field(frame.names[0])
        return frame
    if isinstance(target, RMatrix) and len(indices) == 2:
        return _subset_matrix(target, indices[0], indices[1], drop)
    if target is None:
        return None
    if isinstance(indices[0], RMatrix) and not indices[0].is_logical:
        raise OlslabError("a matrix of indices is not supported")
    if len(indices) > 1:
        raise OlslabError(f"{describe_r_type(target)} cannot take {len(indices)} indices")
    if isinstance(target, RList):
        selected = resolve_bounded_indices(indices[0], len(target.fields), target.names)
        return RList([target.fields[index] for index in selected])
    return _subset_vector(target, indices[0])


def _subset_vector(target: RValue, index: RIndex) -> RVector:
    vector = flatten_to_vector(target)
    length = get_r_length(vector)
    indices = resolve_indices(
        index, length, target.labels if isinstance(target, NamedVector) else None
    )
    indices = np.where(indices < length, indices, -1)
    selected = select_elements(vector, indices)
    if not isinstance(target, NamedVector) or target.r_class == "conf.int":
        return selected
    r_class = "table" if target.r_class == "table" and len(indices) > 1 else ""
    return NamedVector(selected, _select_names(target.labels, indices), r_class, target.title)


def subset_data_frame(frame: RDataFrame, rows: RIndex, columns: RIndex = ALL_INDICES) -> RDataFrame:
    """Evaluate `frame[rows, columns, drop = FALSE]`."""
    table = frame.unchecked_table
    if columns is not ALL_INDICES:
        table = table.iloc[:, resolve_bounded_indices(columns, len(frame.names), frame.names)]
    if rows is not ALL_INDICES:
        indices = resolve_indices(rows, len(table), table.index)
        indices = np.where(indices < len(table), indices, -1)
        has_missing_rows = (indices < 0).any()
        if has_missing_rows or not (row_names := table.index[indices]).is_unique:
            present_labels = map(str, table.index[indices[indices >= 0]].tolist())
            labels = ["NA" if index < 0 else next(present_labels) for index in indices.tolist()]
            row_names = pd.Index(make_unique_names(labels))
        if has_missing_rows:
            table = table.reset_index(drop=True).reindex(indices)
        else:
            table = table.iloc[indices]
        table = table.set_axis(
            build_default_row_names(len(table)) if frame.is_tibble else row_names
        )
    unknown_columns = {
        name: value for name, value in frame.unknown_columns.items() if name in table
    }
    print_method = raise_unsupported_printout if frame.print_method else None
    return RDataFrame(table, unknown_columns, print_method, frame.is_tibble)


def make_unique_names(names: list[str], separator: str = ".") -> list[str]:
    """Deduplicate as R's make.unique(): the second "a" is "a.1", and the third "a.2"."""
    used_names, suffixes, unique_names = set(names), dict[str, int](), []
    for name in names:
        candidate = name
        while name in suffixes and candidate in used_names:
            suffixes[name] += 1
            candidate = f"{name}{separator}{suffixes[name]}"
        suffixes.setdefault(name, 0)
        used_names.add(candidate)
        unique_names.append(candidate)
    return unique_names


def _subset_matrix(matrix: RMatrix, rows: RIndex, columns: RIndex, drop: bool) -> RVector:
    i = resolve_bounded_indices(rows, matrix.values.shape[0], matrix.row_names)
    j = resolve_bounded_indices(columns, matrix.values.shape[1], matrix.column_names)
    values = matrix.values[np.ix_(i, j)]
    row_names = None if matrix.row_names is None else _select_names(matrix.row_names, i)
    column_names = None if matrix.column_names is None else _select_names(matrix.column_names, j)
    if not drop or 1 not in values.shape:
        titles = matrix.dimension_titles
        print_method = matrix.print_method if is_time_series(matrix) else None
        return RMatrix(values, row_names, column_names, titles, print_method, matrix.is_logical)
    if values.size == 1:  # a single element keeps a name only if one dimension has names
        names = None if row_names and column_names else row_names or column_names
    else:
        names = column_names if len(i) == 1 else row_names
    vector = LogicalVector(values.ravel()) if matrix.is_logical else values.ravel()
    return vector if names is None else NamedVector(vector, names)


def list_optional_strings(vector: VectorValue) -> list[str | None]:
    """Convert to strings, with None for a missing value."""
    pairs = zip(coerce_to_strings(vector), compute_missing_mask(vector), strict=True)
    return [None if is_missing else string for string, is_missing in pairs]
