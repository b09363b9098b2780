"""Save a data set so that its row names, column types and levels can be restored exactly."""

import shutil
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from olslab.data.serialization import (
    MAX_CSV_ROWS,
    convert_arrow_to_pandas,
    escape_formula_cells,
    read_arrow_table,
    resolve_storage_path,
    to_arrow_arrays,
    write_result_table,
)
from olslab.filesystem import read_json, serialize_json, write_text_atomically
from olslab.r.values import format_level_label

type ColumnType = Literal["integer", "number", "logical", "text", "factor", "date", "time"]

_ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "logical": pa.bool_(),
    "text": pa.string(),
    "factor": pa.string(),
    "date": pa.date32(),
    "time": pa.timestamp("us"),
}
_COLUMN_TYPES_BY_DTYPE_KIND: dict[str, ColumnType] = {
    "i": "integer",
    "u": "integer",
    "f": "number",
    "b": "logical",
}


class ColumnSchema(TypedDict):
    """A saved column. Only a factor has the optional keys."""

    type: ColumnType
    levels: NotRequired[list[str]]
    ordered: NotRequired[bool]
    codes: NotRequired[dict[str, int | float | str]]
    contrasts: NotRequired[str | dict[str, list[float]]]


class DatasetSchema(TypedDict):
    """The keys that describe the table in the JSON file beside a saved data set."""

    n_rows: int
    row_names: Literal["integer", "text"]
    defused: bool  # whether the CSV file has escaped formula cells
    columns: dict[str, ColumnSchema]


def write_dataset(path: Path, data: pd.DataFrame, metadata: Mapping[str, object]) -> None:
    """Write `data` in the layout of R's write.csv, and its schema and `metadata` as JSON."""
    arrays, column_schemas = {}, {}
    for name, column in data.items():
        arrays[name], column_schema = _encode_column(column)
        column_schemas[str(name)] = column_schema | data.attrs.get(name, {})
    table = pd.DataFrame({"": data.index, **arrays}, copy=False)
    write_result_table(path, table)
    schema = DatasetSchema(
        n_rows=len(data),
        row_names="integer" if data.index.dtype.kind == "i" else "text",
        defused=len(table) <= MAX_CSV_ROWS and _needs_escaping(table),
        columns=column_schemas,
    )
    write_text_atomically(path.with_suffix(".json"), serialize_json({**metadata, **schema}))


def copy_dataset(source: Path, target: Path, metadata: Mapping[str, object]) -> None:
    """Copy a saved data set with new `metadata`, without parsing its table."""
    storage_path = resolve_storage_path(source)
    if storage_path == source:
        shutil.copyfile(source, target)
    else:
        parquet_path = target.with_suffix(".parquet")
        shutil.copyfile(storage_path, parquet_path)
        target.write_text(source.read_text().replace(storage_path.name, parquet_path.name))
    saved = read_json(source.with_suffix(".json"))
    schema = {key: saved[key] for key in DatasetSchema.__annotations__}
    write_text_atomically(target.with_suffix(".json"), serialize_json({**metadata, **schema}))


def read_saved(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a data set that the pipeline saved.

    Parameters
    ----------
    path
        An analysis's data.csv or sample.csv. The JSON file of the same name must be beside it.

    Returns
    -------
    pandas.DataFrame
        The table, with the row names, column types and factor levels that it was saved with.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from olslab import dataset
    >>> with TemporaryDirectory() as directory:
    ...     write_dataset(Path(directory, "data.csv"), dataset("warpbreaks"), {})
    ...     list(read_saved(Path(directory, "data.csv"))["tension"].cat.categories)
    ['L', 'M', 'H']
    """
    schema: DatasetSchema = read_json(Path(path).with_suffix(".json"))
    column_types = {"": _ARROW_TYPES[schema["row_names"]]} | {
        name: _ARROW_TYPES[column["type"]] for name, column in schema["columns"].items()
    }
    table = read_arrow_table(Path(path), column_types)
    data = convert_arrow_to_pandas(table).set_index("").rename_axis(None)
    for name, column in schema["columns"].items():
        if column["type"] == "factor":
            data[name] = pd.Categorical(data[name], column["levels"], column["ordered"])
            if attributes := {k: v for k, v in column.items() if k in ("codes", "contrasts")}:
                data.attrs[name] = attributes
    return data


def _needs_escaping(table: pd.DataFrame) -> bool:
    arrays = [array for array in to_arrow_arrays(table) if pa.types.is_large_string(array.type)]
    arrays.append(pa.array(map(str, table.columns)))
    return any(not escape_formula_cells(array).equals(array) for array in arrays)


def _encode_column(column: pd.Series) -> tuple[ExtensionArray, ColumnSchema]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [format_level_label(level) for level in column.cat.categories]
        schema = ColumnSchema(type="factor", levels=levels, ordered=bool(column.cat.ordered))
        return column.cat.rename_categories(levels).array, schema
    if pd.api.types.infer_dtype(column) == "date":
        return column.array, {"type": "date"}
    if column.dtype.kind == "M":
        in_utc = pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
        return in_utc.array, {"type": "time"}
    if column_type := _COLUMN_TYPES_BY_DTYPE_KIND.get(column.dtype.kind):
        return column.array, {"type": column_type}
    return column.astype("str").array, {"type": "text"}
