"""The tables that the pipeline saves: CSV at full precision, or Parquet when they are long."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from olslab.filesystem import compute_checksum

MAX_CSV_ROWS = 100_000
# A longer table is stored as Parquet. Its CSV file holds this header and a line that names it.
POINTER_HEADER = "stored_in,rows,sha256"
_LABEL_COLUMN_TYPES = dict.fromkeys(["row", "term", "group", "level", "category"], pa.string())
# A spreadsheet evaluates a string that starts like a formula, unless an apostrophe precedes it. A
# string that already has such apostrophes gets one more, so that unescaping always removes one.
SPREADSHEET_FORMULA_PATTERN = r"'*(?:[=@\t\r]|[-+].*[^0-9.])"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    csv.write_csv(_build_csv_table(table), path)


def serialize_csv(table: pd.DataFrame) -> bytes:
    csv.write_csv(_build_csv_table(table), buffer := pa.BufferOutputStream())
    return bytes(buffer.getvalue())


def _build_csv_table(table: pd.DataFrame) -> pa.Table:
    """Convert to Arrow without the index, escaping formulas in strings and column names."""
    columns = [
        escape_formula_cells(column) if pa.types.is_large_string(column.type) else column
        for column in to_arrow_arrays(table)
    ]
    names = escape_formula_cells(pa.array(map(str, table.columns), pa.string())).to_pylist()
    return pa.table(columns, names)


def write_result_table(path: Path, table: pd.DataFrame) -> None:
    """Write CSV to `path` or, for a long table, Parquet beside it and a pointer to it in `path`."""
    parquet_path = path.with_suffix(".parquet")
    if len(table) <= MAX_CSV_ROWS:
        write_csv(path, table)
        return
    parquet.write_table(
        pa.table(to_arrow_arrays(table), [str(name) for name in table.columns]),
        parquet_path,
        row_group_size=2**17,
        compression="none",  # measurements compress poorly, and compression triples the time
        use_dictionary=[name for name in table if table[name].dtype.kind == "O"],
        write_statistics=False,
    )
    path.write_text(
        f"{POINTER_HEADER}\n{parquet_path.name},{len(table)},{compute_checksum(parquet_path)}\n"
    )


def read_result_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    return convert_arrow_to_pandas(read_arrow_table(path, _LABEL_COLUMN_TYPES, columns))


def read_result_head(path: Path, row_count: int) -> pd.DataFrame:
    if resolve_storage_path(path) == path:
        first_batch = read_arrow_table(path, _LABEL_COLUMN_TYPES, first_batch_only=True)
        return convert_arrow_to_pandas(first_batch).head(row_count)
    batches = parquet.ParquetFile(resolve_storage_path(path)).iter_batches(row_count)
    head: pd.DataFrame = next(batches).to_pandas()
    return head


def resolve_storage_path(path: Path) -> Path:
    """Return the Parquet file that `path` points to, or `path` if it holds the table itself."""
    with path.open("rb") as file:
        is_pointer = file.read(len(POINTER_HEADER)) == POINTER_HEADER.encode()
    return path.with_suffix(".parquet") if is_pointer else path


def to_arrow_arrays(table: pd.DataFrame) -> list[pa.Array]:
    arrays = [pa.array(column, from_pandas=True) for _, column in table.items()]
    string_like_checks = (pa.types.is_dictionary, pa.types.is_string, pa.types.is_null)
    return [
        array.cast(pa.large_string())
        if any(has_type(array.type) for has_type in string_like_checks)
        else array
        for array in arrays
    ]


def read_arrow_table(
    path: Path,
    column_types: dict[str, pa.DataType],
    columns: list[str] | None = None,
    first_batch_only: bool = False,
) -> pa.Table:
    if resolve_storage_path(path) != path:
        # Make each column contiguous before reading the next, so that pandas copies none.
        file = parquet.ParquetFile(resolve_storage_path(path))
        names = file.schema_arrow.names
        indices = [index for index, name in enumerate(names) if columns is None or name in columns]
        arrays = [file.reader.read_column(index).combine_chunks() for index in indices]
        return pa.table(arrays, [names[index] for index in indices])
    escaped_names = escape_formula_cells(pa.array(column_types, pa.string())).to_pylist()
    table = (csv.open_csv if first_batch_only else csv.read_csv)(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(
            column_types=dict(zip(escaped_names, column_types.values(), strict=True)),
            include_columns=columns,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    table = table.read_next_batch() if first_batch_only else table
    arrays = [
        unescape_formula_cells(column) if pa.types.is_string(column.type) else column
        for column in table.columns
    ]
    # An all-null column is numeric.
    arrays = [
        column.cast(pa.float64()) if pa.types.is_null(column.type) else column for column in arrays
    ]
    return pa.table(arrays, unescape_formula_cells(pa.array(table.column_names)).to_pylist())


def convert_arrow_to_pandas(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
    return frame


def escape_formula_cells(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Prefix an apostrophe to each string that a spreadsheet would evaluate."""
    return pc.replace_substring_regex(cells, f"(?s)^({SPREADSHEET_FORMULA_PATTERN})", r"'\1")


def unescape_formula_cells(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.replace_substring_regex(cells, f"(?s)^'({SPREADSHEET_FORMULA_PATTERN})", r"\1")
