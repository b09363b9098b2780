"""Read Parquet files."""

from pathlib import Path

import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from olslab.data.read_options import ReadSettings
from olslab.data.readers.header import ROW_NAMES_COLUMN


def read_parquet(path: Path, settings: ReadSettings) -> pa.Table:
    with ParquetFile(path, pre_buffer=False) as file:
        table = file.read()
    # pandas stores an unnamed index, which holds the row names, as __index_level_0__.
    if "__index_level_1__" not in table.column_names:
        names = [
            ROW_NAMES_COLUMN if name == "__index_level_0__" else name for name in table.column_names
        ]
        return table.rename_columns(names)
    return table
