"""The grouping of a tibble. It is stored in the table's `attrs`, so subsetting preserves it."""

from collections.abc import Sequence

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.objects import RDataFrame, build_default_row_names
from olslab.r.values import VectorValue, get_backing_array

_GROUPS_ATTRIBUTE = "(groups)"
_ROWWISE_ATTRIBUTE = "(rowwise)"
_TITLE_ATTRIBUTE = "(title)"


def get_group_names(frame: RDataFrame) -> list[str]:
    if not frame.is_tibble:
        return []
    names: list[str] = list(frame.unchecked_table.attrs.get(_GROUPS_ATTRIBUTE, ()))
    if absent_names := set(names) - set(frame.names):
        raise OlslabError(f"the grouping column {min(absent_names)!r} was removed or renamed")
    return names


def has_rowwise_groups(frame: RDataFrame) -> bool:
    return frame.is_tibble and _ROWWISE_ATTRIBUTE in frame.unchecked_table.attrs


def get_title(frame: RDataFrame) -> str:
    """Return the line that a tibble of resamples prints above itself, or an empty string."""
    return str(frame.unchecked_table.attrs.get(_TITLE_ATTRIBUTE, ""))


def convert_to_tibble(
    frame: RDataFrame, group_names: Sequence[str] = (), *, is_rowwise: bool = False, title: str = ""
) -> RDataFrame:
    """Return `frame` as a tibble, without row names, grouped by `group_names`."""
    table = frame.unchecked_table.set_axis(build_default_row_names(len(frame.unchecked_table)))
    attributes = {
        _GROUPS_ATTRIBUTE: tuple(group_names),
        _ROWWISE_ATTRIBUTE: is_rowwise,
        _TITLE_ATTRIBUTE: title,
    }
    for name, value in attributes.items():
        table.attrs.pop(name, None)
        if value:
            table.attrs[name] = value
    return RDataFrame(table, frame.unknown_columns, is_tibble=True)


def encode_row_keys(keys: Sequence[VectorValue], row_count: int) -> np.ndarray:
    """Number the distinct rows of `keys` from 0, in order of first appearance. NA is a value."""
    codes = np.zeros(row_count, dtype=int)
    for key in keys:
        key_codes = np.unique(get_backing_array(key), return_inverse=True)[1]
        combined_codes = codes * row_count + key_codes
        codes = np.unique(combined_codes, return_inverse=True)[1]
    first_indices = np.unique(codes, return_index=True)[1]
    ranks: np.ndarray = np.argsort(first_indices).argsort()[codes]
    return ranks


def encode_frame_rows(frame: RDataFrame, names: Sequence[str]) -> np.ndarray:
    """Apply `encode_row_keys` to the columns `names`."""
    return encode_row_keys([frame.get_column(name) for name in names], len(frame.unchecked_table))


def find_first_indices(codes: np.ndarray) -> np.ndarray:
    """Return the index of the first occurrence of each code."""
    return np.unique(codes, return_index=True)[1]
