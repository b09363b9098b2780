"""Convert an Arrow table from any reader to a DataFrame with standard types and R's row names."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from olslab.data.number_formats import NUMBER_PATTERNS, parse_numbers
from olslab.data.read_options import ReadSettings
from olslab.data.readers.header import ROW_NAMES_COLUMN
from olslab.data.spellings import (
    normalize_column,
    normalize_levels,
    warn_of_case_variants,
)
from olslab.errors import DataError, format_suggestion
from olslab.r.text import normalize_text


def build_data_frame(table: pa.Table, settings: ReadSettings) -> pd.DataFrame:
    names = [normalize_text(name.strip()) for name in table.column_names]
    _check_column_names(names, settings)
    if table.num_rows == 0 or names == [ROW_NAMES_COLUMN]:
        raise DataError("the table has no rows of data.")
    row_count, attributes = table.num_rows, (table.schema.metadata or {}).get(b"olslab", b"{}")
    columns = dict(zip(names, map(normalize_column, table.columns), strict=True))
    del table  # Lets Arrow free each column as soon as it is converted.

    index: pd.Index = pd.RangeIndex(1, row_count + 1)
    if settings.row_names:
        columns.pop(ROW_NAMES_COLUMN, None)
    if (labels := columns.pop(settings.row_names or ROW_NAMES_COLUMN, None)) is not None:
        index = _build_row_index(labels, index)
    data = {}
    for name in list(columns):
        if settings.uses_column(name) and name not in settings.text:
            warn_of_case_variants(name, columns[name])
        data[name] = _convert_column(columns.pop(name), name in settings.text, settings)
    frame = pd.DataFrame(data, copy=False)
    frame.index, frame.attrs = index, json.loads(attributes)
    pa.default_memory_pool().release_unused()
    return frame


def _check_column_names(names: list[str], settings: ReadSettings) -> None:
    counts = Counter(names)
    if duplicates := [name for name in counts if counts[name] > 1]:
        raise DataError(
            f"{counts[duplicates[0]]} columns are named {duplicates[0]!r}. Rename them or, if the "
            "names are on another row, set `header_row`."
        )
    references = [("text", name) for name in settings.text]
    for setting, name in [*references, ("row_names", settings.row_names)]:
        if name and name not in names:
            hint = format_suggestion(name, filter(None, names))
            raise DataError(f"`{setting}` names {name!r}, which is not a column. {hint}")


def _build_row_index(column: pa.ChunkedArray, default_index: pd.Index) -> pd.Index:
    labels = column.cast(pa.string()).fill_null("")
    if labels.equals(pa.chunked_array([default_index.to_numpy()]).cast(pa.string())):
        return default_index
    index: pd.Index = pd.Index(labels.to_pandas(), dtype="str")
    advice = "If the column holds data and not row names, give it a name and leave `row_names` out."
    if (is_blank := index == "").any():
        raise DataError(f"row {is_blank.argmax() + 1} of the data has no row name. {advice}")
    if not index.is_unique:
        raise DataError(f"the row name {index[index.duplicated()][0]!r} is repeated. {advice}")
    return index


def _convert_column(column: pa.ChunkedArray, as_text: bool, settings: ReadSettings) -> pd.Series:
    series: pd.Series
    if pa.types.is_dictionary(column.type) and not as_text:
        factor = normalize_levels(column.to_pandas())
        return factor.cat.remove_categories(
            [marker for marker in settings.missing if marker in factor.cat.categories]
        )
    if pa.types.is_date(column.type) and not as_text:
        series = column.cast(pa.date32()).to_pandas(types_mapper=pd.ArrowDtype)
        return series
    if as_text:
        column = normalize_column(column.cast(pa.string()))
    elif pa.types.is_time(column.type) or pa.types.is_duration(column.type):
        unit = pa.time64("us") if pa.types.is_time(column.type) else pa.duration("us")
        microseconds = column.cast(unit, safe=False).cast(pa.int64())
        column = pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6)
    elif pa.types.is_decimal(column.type):  # Through a string, to avoid double rounding.
        column = column.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_floating(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.float64())
    elif pa.types.is_integer(column.type):
        wide_type = pa.float64() if column.type == pa.uint64() else pa.int64()
        column = column.cast(wide_type, safe=False)
    if settings.missing:
        column = _mask_missing_markers(column, settings)
    if column.type in (pa.float64(), pa.int64()):  # A copy, as Arrow's own memory is read-only.
        return pd.Series(np.require(column.to_numpy(), requirements="W"), copy=False)
    series = column.to_pandas()
    return series.astype("boolean") if column.type == pa.bool_() and column.null_count else series


def _mask_missing_markers(column: pa.ChunkedArray, settings: ReadSettings) -> pa.ChunkedArray:
    """Replace the `missing` markers in a typed column with nulls; -99 also matches -99.0."""
    if column.type in (pa.string(), pa.large_string()):
        return pc.if_else(pc.is_in(column, pa.array(settings.missing)), None, column)
    if column.type in (pa.float64(), pa.int64()):
        decimal = settings.decimal or "."
        numeric_markers = pa.array(
            filter(NUMBER_PATTERNS[decimal].match, settings.missing), pa.string()
        )
        is_marker = pc.is_in(
            column.cast(pa.float64(), safe=False), parse_numbers(numeric_markers, decimal)
        )
        return pc.if_else(is_marker, None, column)
    return column
