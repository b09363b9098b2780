"""R's `$`, `[ ]` and `[[ ]]`, on the left of an assignment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.arguments import check_vector_length, parse_string_argument
from olslab.interpreter.attributes import get_r_names
from olslab.interpreter.coefficient_tables import replace_summary_coefficients
from olslab.interpreter.execution.dispatch import S3_CLASS
from olslab.interpreter.indexing import (
    ALL_INDICES,
    RIndex,
    list_optional_strings,
    resolve_bounded_indices,
    resolve_indices,
    resolve_single_index,
)
from olslab.interpreter.objects import (
    NamedVector,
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
    is_plain_list,
    list_fields,
    recycle_to_length,
    select_elements,
)
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    VectorValue,
    coerce_to_numeric,
    get_backing_array,
)


def replace_element(
    target: RValue, indices: Sequence[RIndex], value: RValue, bracket: str
) -> RValue:
    """Evaluate `target[[i]] <- value` or `target$name <- value`. NULL removes a list's element."""
    target = RList([]) if target is None else target
    index = indices[0] if len(indices) == 1 else ALL_INDICES
    if isinstance(index, slice) or not isinstance(target, RDataFrame | RList):
        if bracket == "$":
            raise OlslabError(f"a part of {describe_r_type(target)} cannot be replaced")
        return replace_subset(target, indices, value)
    if get_r_length(index) != 1:
        raise OlslabError(f"`[[ ]]` takes one index, not {get_r_length(index)}")
    if isinstance(target, RList):
        if target.r_class == "summary.lm" and coerce_to_strings(index) == ["coefficients"]:
            return replace_summary_coefficients(target, value)
        return _replace_in_list(target, index, None if value is None else [value])
    if isinstance(index, CharacterVector):
        return target.with_column(parse_string_argument(index, "index"), value)
    return target.with_column(target.names[resolve_single_index(index, target.names)], value)


def replace_subset(target: RValue, indices: Sequence[RIndex], value: RValue) -> RValue:
    """Evaluate `target[i] <- value` or `target[i, j] <- value`."""
    if isinstance(target, RDataFrame) and len(indices) in (1, 2):
        rows = indices[0] if len(indices) == 2 else ALL_INDICES
        return _replace_in_data_frame(target, rows, indices[-1], value)
    if isinstance(target, RMatrix) and len(indices) in (1, 2):
        return _replace_in_matrix(target, indices, flatten_to_vector(value))
    if len(indices) != 1:
        raise OlslabError(f"this part of {describe_r_type(target)} cannot be replaced")
    if isinstance(target, RList):
        return _replace_in_list(target, indices[0], None if value is None else _split_value(value))
    length, names = get_r_length(target), get_r_names(target)
    if isinstance(indices[0], CharacterVector):
        selected, names = _resolve_new_names(indices[0], names or [""] * length)
    else:
        selected = resolve_indices(indices[0], length)
    replacement = flatten_to_vector(value)
    empty = select_elements(replacement, np.arange(0)) if target is None else None
    if type(empty) is Factor:
        raise OlslabError("a factor cannot be assigned to a part of NULL")
    original = flatten_to_vector(target) if empty is None else empty
    vector = _replace_elements(original, selected[selected >= 0], replacement)
    if names is None:
        return vector
    names += [""] * (get_r_length(vector) - len(names))
    if isinstance(target, NamedVector):
        return replace(target, value=vector, labels=names)
    return NamedVector(vector, names)


def _resolve_new_names(index: CharacterVector, names: list[str]) -> tuple[np.ndarray, list[str]]:
    """Return the indices of the names in `index`, and `names` with the new ones appended."""
    known_names = set(names)
    new_names = (
        name for name in dict.fromkeys(coerce_to_strings(index)) if name not in known_names
    )
    extended = [*names, *new_names]
    return resolve_indices(index, len(extended), extended), extended


def _split_value(value: RValue) -> list[RValue]:
    """Return the columns of a data frame, or the elements of a list or a vector."""
    if isinstance(value, RDataFrame) or is_plain_list(value):
        return [element for _, element in list_fields(value)]
    vector = flatten_to_vector(value)
    return [select_elements(vector, np.array([k])) for k in range(get_r_length(vector))]


def _replace_in_list(target: RList, index: RIndex, values: list[RValue] | None) -> RList:
    """Set the elements at `index` to `values`, or remove them if `values` is None."""
    if target.r_class not in ("list", S3_CLASS):
        raise OlslabError(f"a part of {describe_r_type(target)} cannot be replaced")
    names, elements = target.names, [element for _, element in target.fields]
    if isinstance(index, CharacterVector):
        selected, names = _resolve_new_names(index, names)
    else:
        selected = resolve_indices(index, len(names))
    if values is None:
        removed = set(selected.tolist())
        fields = [pair for k, pair in enumerate(target.fields) if k not in removed]
        return RList(fields, target.r_class, source=target.source)
    if not values or len(selected) % len(values) or np.any(selected < 0):
        raise OlslabError(f"{len(values)} values cannot replace these {len(selected)} elements")
    length = max(len(names), int(selected.max(initial=-1)) + 1)
    names += [""] * (length - len(names))
    elements += [None] * (length - len(elements))
    for count, k in enumerate(selected.tolist()):
        elements[k] = values[count % len(values)]
    return RList(list(zip(names, elements, strict=True)), target.r_class, source=target.source)


def _replace_in_matrix(matrix: RMatrix, indices: Sequence[RIndex], value: VectorValue) -> RMatrix:
    row_count, column_count = matrix.values.shape
    if len(indices) == 2:
        i = resolve_bounded_indices(indices[0], row_count, matrix.row_names)
        j = resolve_bounded_indices(indices[1], column_count, matrix.column_names)
        selected = np.add.outer(j * row_count, i).ravel()
    elif isinstance(indices[0], RMatrix) and not indices[0].is_logical:
        raise OlslabError("a matrix of indices is not supported")
    else:
        selected = resolve_bounded_indices(indices[0], matrix.values.size, None)
    values = matrix.values.flatten("F")
    values[selected] = coerce_to_numeric(recycle_to_length(value, len(selected)))
    return replace(
        matrix,
        values=values.reshape(matrix.values.shape, order="F"),
        print_method=None,
        is_logical=matrix.is_logical and isinstance(value, LogicalVector),
    )


def _replace_in_data_frame(
    frame: RDataFrame, rows: RIndex, columns: RIndex, value: RValue
) -> RDataFrame:
    if isinstance(columns, RMatrix):  # a mask of cells, as in d[is.na(d)] <- 0
        return _replace_masked_cells(frame, columns, value)
    if isinstance(columns, CharacterVector):
        names = coerce_to_strings(columns)
    else:
        names = [frame.names[k] for k in resolve_bounded_indices(columns, len(frame.names), None)]
    frame = _extend_rows(frame, rows)
    table = frame.unchecked_table
    row_indices = resolve_bounded_indices(rows, len(table), table.index)
    if isinstance(value, RDataFrame | RList):
        new_columns = [column for _, column in list_fields(value)]
    elif len(names) > 1 and get_r_length(value) > 1:
        cells = recycle_to_length(flatten_to_vector(value), len(row_indices) * len(names))
        blocks = np.arange(get_r_length(cells)).reshape(len(names), -1)
        new_columns = [select_elements(cells, block) for block in blocks]
    else:
        new_columns = [value] * len(names)
    if len(new_columns) != len(names):
        raise OlslabError(f"{len(names)} columns cannot be replaced by {len(new_columns)}")
    for name, column in zip(names, new_columns, strict=True):
        if rows is not ALL_INDICES:
            vector = flatten_to_vector(column)
            missing = select_elements(vector, np.full(len(table), -1))
            original = frame.get_column(name) if name in frame.names else missing
            column = _replace_elements(original, row_indices, vector)
        frame = frame.with_column(name, column)
    return frame


def _extend_rows(frame: RDataFrame, rows: RIndex) -> RDataFrame:
    """Append rows of NA up to the largest row number in `rows`."""
    row_count = len(frame.unchecked_table)
    if not isinstance(rows, np.ndarray) or not rows.size or not rows.max() > row_count:
        return frame
    if not frame.table.index.equals(build_default_row_names(row_count)):
        raise OlslabError("rows cannot be added to a data frame that has row names")
    index = build_default_row_names(check_vector_length(rows.max(), "the number of rows"))
    extended = RDataFrame(pd.DataFrame(index=index), is_tibble=frame.is_tibble)
    indices = np.where(np.arange(len(index)) < row_count, np.arange(len(index)), -1)
    for name in frame.names:
        extended = extended.with_column(name, select_elements(frame.get_column(name), indices))
    return extended


def _replace_masked_cells(frame: RDataFrame, mask: RMatrix, value: RValue) -> RDataFrame:
    if not mask.is_logical or mask.values.shape != frame.table.shape or get_r_length(value) != 1:
        raise OlslabError("cells can be replaced only by one value, under a mask of the same shape")
    for name, selection in zip(frame.names, mask.values.T, strict=True):
        indices = np.flatnonzero(selection == 1)
        column = _replace_elements(frame.get_column(name), indices, flatten_to_vector(value))
        frame = frame.with_column(name, column)
    return frame


def _replace_elements(
    vector: VectorValue, indices: np.ndarray, replacement: VectorValue
) -> VectorValue:
    """Return a copy with `replacement` at `indices`, extended with NA if they pass its end."""
    if not len(indices):
        return vector
    replacement, length = recycle_to_length(replacement, len(indices)), get_r_length(vector)
    all_indices = np.arange(max(length, indices.max() + 1))
    result = select_elements(vector, np.where(all_indices < length, all_indices, -1))
    if isinstance(result, Factor) and not isinstance(result, CharacterVector):
        strings = build_character_vector(list_optional_strings(replacement))
        result.codes[indices] = strings.with_levels(result.levels).codes
        return result
    if isinstance(result, CharacterVector) or isinstance(replacement, CharacterVector):
        labels = np.array(list_optional_strings(result), dtype=object)
        labels[indices] = list_optional_strings(replacement)
        return build_character_vector(labels)
    get_backing_array(result)[indices] = coerce_to_numeric(replacement)
    if isinstance(result, LogicalVector) and not isinstance(replacement, LogicalVector):
        return result.values
    return result
