"""Convert the tables that lm() and predict() accept to a pandas DataFrame."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
lazy import pyarrow as pa

from olslab.errors import DataError


def to_dataframe(data: object) -> pd.DataFrame:
    """Convert `data` to a DataFrame. A table without an index gets R's row names, from 1."""
    if isinstance(data, pd.DataFrame):
        # While this copy lives, pandas keeps the caller's later edits out of its columns.
        return data.copy(deep=False)
    if hasattr(data, "__arrow_c_stream__"):
        table = _convert_arrow_table(data)
    elif isinstance(data, Mapping):
        try:
            table = pd.DataFrame(
                dict(data), index=None if any(map(np.ndim, data.values())) else [0]
            )
        except ValueError as error:
            raise DataError(f"The columns do not form a table: {error}.") from None
    else:
        raise DataError(
            "`data` must be a pandas or polars DataFrame, an Arrow table or a dict of columns; "
            f"got {type(data).__name__}."
        )
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _convert_arrow_table(data: object) -> pd.DataFrame:
    table, columns = pa.table(data), []
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_dictionary(field.type) and pa.types.is_string_view(field.type.value_type):
            # polars marks each Enum as ordered, though it is the only way to choose a baseline.
            column = column.cast(pa.dictionary(pa.int32(), pa.large_string()))
        # A polars Categorical lists its levels in order of appearance, so sort them as strings.
        is_polars_categorical = any(b"CATEGORICAL" in key for key in field.metadata or ())
        as_text = is_polars_categorical or pa.types.is_string_view(field.type)
        columns.append(column.cast(pa.large_string()) if as_text else column)
    frame: pd.DataFrame = pa.table(columns, table.column_names).to_pandas(split_blocks=True)
    return frame
