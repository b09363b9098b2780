"""Read a table as people save it, into the data frame that R would have."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Collection
from io import BufferedIOBase
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from olslab.data.normalization import build_data_frame
from olslab.data.read_options import ReadSettings
from olslab.data.readers.delimited import read_delimited
from olslab.data.readers.labelled import read_sas, read_spss, read_stata
from olslab.data.readers.parquet import read_parquet
from olslab.data.readers.rds import read_rdata, read_rds
from olslab.data.readers.spreadsheet import read_spreadsheet
from olslab.errors import DataError
from olslab.r.text import normalize_text

READERS_BY_EXTENSION = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_spreadsheet),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".sav", ".zsav"], read_spss),
    **dict.fromkeys([".sas7bdat", ".xpt"], read_sas),
    **dict.fromkeys([".rdata", ".rda"], read_rdata),
    ".dta": read_stata,
    ".rds": read_rds,
}
DECOMPRESSORS_BY_EXTENSION: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
MAX_DECOMPRESSED_BYTES = 8 * 2**30


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    header_row: int | None = None,
    first_row: int | None = None,
    last_row: int | None = None,
    footer: bool = True,
    missing: Collection[str | float] = (),
    text: Collection[str] = (),
    row_names: str | None = None,
    columns: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read a table from a file.

    The extension selects the format; an unknown one is read as delimited text. The options are
    needed only for an ambiguous file, and the `DataError` then names the one to set.

    Parameters
    ----------
    path
        The file, optionally compressed as .gz, .bz2 or .xz.
    sheet
        A workbook's sheet, by name or by number from 1; or a table in an .RData file.
    delimiter, decimal, thousands, encoding
        The cell delimiter, decimal mark, digit group separator and text encoding.
    header
        False if no row names the columns, which are then V1, V2 and so on.
    header_row
        The line or row that holds the column names, from 1.
    first_row, last_row
        The lines or rows on which the data starts and ends.
    footer
        False if every row is data, even one labelled Total or Max.
    missing
        Markers of missing values, besides an empty cell and NA.
    text
        Columns to keep as strings.
    row_names
        The column that holds the row names.
    columns
        The columns that will be used. Any other with an invalid cell is kept as strings.

    Returns
    -------
    pandas.DataFrame
        The table, with R's row names as its index.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "survey.csv")
    ...     _ = path.write_text("age;income\\n31;2,5\\n47;n/a\\n")
    ...     read_table(path, missing=["n/a"]).to_dict("list")
    {'age': [31, 47], 'income': [2.5, nan]}
    """
    file_path = Path(path)
    try:
        settings = ReadSettings(
            sheet=sheet,
            delimiter="\t" if delimiter in ("tab", r"\t") else delimiter,
            decimal=decimal or {",": ".", ".": ","}.get(thousands or ""),
            thousands=thousands,
            encoding=encoding,
            header=header,
            header_row=header_row,
            first_row=first_row,
            last_row=last_row,
            footer=footer,
            missing=_normalize_strings(missing),
            text=_normalize_strings(text),
            row_names=row_names and normalize_text(row_names),
            columns=None if columns is None else _normalize_strings(columns),
        )
        if file_path.is_dir():
            raise DataError("the path is a directory, not a file.")
        if not file_path.exists():
            raise DataError("there is no such file.")
        if file_path.stat().st_size == 0:
            raise DataError("the file is empty.")
        return build_data_frame(_read_arrow_table(file_path, settings), settings)
    except DataError as error:
        raise DataError(f"{file_path}: {error}") from None
    except OSError as error:
        raise DataError(
            f"{file_path}: the file cannot be read ({error.strerror or error})."
        ) from error
    except Exception as error:  # Each library has exceptions of its own for a damaged file.
        raise DataError(
            f"{file_path}: the file is damaged, or is not what its extension says ({error})."
        ) from error


def _read_arrow_table(file_path: Path, settings: ReadSettings) -> pa.Table:
    if open_compressed := DECOMPRESSORS_BY_EXTENSION.get(file_path.suffix.lower()):
        with TemporaryDirectory() as temporary_directory, open_compressed(file_path) as compressed:
            with (decompressed_path := Path(temporary_directory, file_path.stem)).open(
                "wb"
            ) as output:
                while output.write(compressed.read(2**24)):
                    if output.tell() > MAX_DECOMPRESSED_BYTES:
                        raise DataError("its decompressed size exceeds the limit of 8 GB.")
            return _read_arrow_table(decompressed_path, settings)
    reader = READERS_BY_EXTENSION.get(file_path.suffix.lower(), read_delimited)
    if settings.sheet is not None and reader not in (read_spreadsheet, read_rdata):
        raise DataError("only a workbook has sheets. Remove the `sheet` setting.")
    if (settings.first_row or settings.last_row) and reader not in (
        read_spreadsheet,
        read_delimited,
    ):
        raise DataError("`first_row` and `last_row` are for text and workbooks. Use a subset.")
    return reader(file_path, settings)


def _normalize_strings(values: Collection[str | float]) -> tuple[str, ...]:
    """Strip and normalize the values. A scalar, as in `text="id"`, counts as one value."""
    items = [values] if isinstance(values, str | int | float) else values
    return tuple(normalize_text(str(value).strip()) for value in items)
