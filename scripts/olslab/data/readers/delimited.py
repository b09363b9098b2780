"""Read delimited text: CSV, TSV and the output of R's `write.table`.

Python's csv module reads row by row, tolerates irregular files and tracks line numbers. A long file
is first tried with Arrow, which is many times faster but accepts only regular files.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from olslab.data.number_formats import build_number_pattern, detect_decimal_marks
from olslab.data.read_options import ReadSettings
from olslab.data.readers.dialect import DelimitedFile, detect_dialect
from olslab.data.readers.header import RawRow, find_header, find_modal_row_length
from olslab.data.type_inference import RawTable, infer_column_types
from olslab.errors import DataError

DELIMITED_SAMPLE_ROW_COUNT = 500
BATCH_ROW_COUNT = 2_000


def read_delimited(path: Path, settings: ReadSettings) -> pa.Table:
    file = detect_dialect(path, settings)
    rows = file.iter_rows()
    head = list(islice(rows, DELIMITED_SAMPLE_ROW_COUNT))
    header, first_data_row = find_header(head, settings)

    def select_body_rows(rows: Iterable[RawRow]) -> Iterator[RawRow]:
        return (
            row for row in rows if row.number >= first_data_row and settings.is_data_row(row.number)
        )

    sample = list(select_body_rows(head))
    names = _align_header(header, sample) if sample else header.cells
    decimal_marks = detect_decimal_marks(cell for row in sample for cell in row.cells)
    # Semicolon delimiters come from locales in which 1.234 may mean 1234.
    is_point_ambiguous = "." not in decimal_marks and (
        "," in decimal_marks or file.delimiter == ";"
    )

    columns = None
    if len(head) == DELIMITED_SAMPLE_ROW_COUNT and sample and not settings.last_row:
        decimal = settings.decimal or (
            "." if "." in decimal_marks else "," if decimal_marks else None
        )
        columns = read_columns_with_arrow(file, names, sample, decimal, settings)
    if columns is None:
        columns = _collect_columns(
            _iter_data_rows(select_body_rows(chain(head, rows)), names, file), len(names)
        )

    @cache
    def list_row_numbers() -> list[int]:
        return [
            row.number for row in _iter_data_rows(select_body_rows(file.iter_rows()), names, file)
        ]

    return infer_column_types(
        RawTable(names, columns, "line", list_row_numbers, decimal_marks, is_point_ambiguous),
        settings,
    )


def _align_header(header: RawRow, sample: list[RawRow]) -> list[str]:
    """Return one name per cell of a data row, empty where the header has none."""
    modal_length = find_modal_row_length(sample)
    modal_rows = [row.cells for row in sample if len(row.cells) == modal_length]
    if len(header.cells) != modal_length - 1 or 2 * len(modal_rows) <= len(sample):
        return header.cells
    # The extra cell is a row name, as write.table has it, unless rows just end in a delimiter.
    named_count = _count_named_columns(header.cells)
    has_row_names = any(cells[named_count] for cells in modal_rows)
    return ["", *header.cells] if has_row_names else [*header.cells, ""]


def _count_named_columns(names: list[str]) -> int:
    return max(position for position, name in enumerate(names, 1) if name)


def _iter_data_rows(
    rows: Iterable[RawRow], names: list[str], file: DelimitedFile
) -> Iterator[RawRow]:
    """Yield the rows with one cell per name, skipping comment lines."""
    width = len(names)
    named_count = _count_named_columns(names)
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif len(row.cells) >= named_count and not any(row.cells[width:]):
            yield RawRow(row.number, (row.cells + [""] * width)[:width])
        elif not row.is_comment:
            raise DataError(
                f"line {row.number} has {_format_count(len(row.cells), 'cell')}, but "
                f"the table has {_format_count(named_count, 'column')}. Complete or remove the "
                f"line, and put quotes around any cell that holds {file.delimiter!r}. If the "
                "table starts, ends or is divided otherwise, set `header_row`, `last_row` or "
                "`delimiter`."
            )


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _collect_columns(rows: Iterator[RawRow], width: int) -> list[pa.ChunkedArray]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := [row.cells for row in islice(rows, BATCH_ROW_COUNT)]:
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def read_columns_with_arrow(
    text_file: DelimitedFile,
    column_names: list[str],
    sample_rows: list[RawRow],
    decimal_mark: str | None,
    settings: ReadSettings,
) -> list[pa.ChunkedArray] | None:
    """Return the columns from the first sample row on, or None if Arrow cannot parse the file.

    A column whose sample holds plain numbers is parsed directly, which saves memory. The others
    are stripped strings. If `decimal_mark` is None, only integers count as plain numbers.
    """
    if not text_file.delimiter.isascii() or any(
        len(row.cells) != len(column_names) for row in sample_rows
    ):
        return None
    match_plain_number = re.compile(
        build_number_pattern(decimal_mark, allow_grouping=False) if decimal_mark else "-?[0-9]+$"
    ).match
    number_type = pa.float64() if decimal_mark else pa.int64()

    def infer_sample_type(name: str, cells: tuple[str, ...]) -> pa.DataType:
        present = set(cells).difference(settings.missing_markers)
        is_numeric = present and all(map(match_plain_number, present))
        return (
            number_type
            if is_numeric and name and not settings.is_text_column(name)
            else pa.string()
        )

    def parse_file(types: list[pa.DataType]) -> list[pa.ChunkedArray] | None:
        schema = pa.schema((str(index), column_type) for index, column_type in enumerate(types))
        read_options = csv.ReadOptions(
            column_names=schema.names,
            skip_rows=sample_rows[0].number - 1,
            encoding=text_file.encoding,
        )
        parse_options = csv.ParseOptions(delimiter=text_file.delimiter)
        convert_options = csv.ConvertOptions(
            column_types=schema,
            null_values=settings.missing_markers,
            decimal_point=decimal_mark or ".",
        )
        try:
            table = csv.read_csv(text_file.path, read_options, parse_options, convert_options)
        except pa.ArrowInvalid, UnicodeError:
            return None
        return [
            pc.utf8_trim_whitespace(column)
            if _is_text(column)
            else column.cast(pa.float64(), safe=False)
            for column in table.columns
        ]

    sample_columns = zip(*(row.cells for row in sample_rows), strict=True)
    columns = parse_file(list(map(infer_sample_type, column_names, sample_columns, strict=True)))
    # Strings are needed to report an invalid cell, and to distinguish an empty row from all NAs.
    if columns is None or _find_empty_rows(columns) is not None:
        del columns
        columns = parse_file([pa.string()] * len(column_names))
        if columns is not None and (is_empty := _find_empty_rows(columns)) is not None:
            columns = [column.filter(pc.invert(is_empty)) for column in columns]
    if columns is None or any(map(_has_suspect_quotes, filter(_is_text, columns))):
        return None
    return columns


def _is_text(column: pa.ChunkedArray) -> bool:
    return bool(column.type == pa.string())


def _find_empty_rows(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray | None:
    blank_masks = (
        pc.equal(column, "") if _is_text(column) else column.is_null() for column in columns
    )
    is_empty = reduce(pc.and_, blank_masks)
    return is_empty if pc.any(is_empty).as_py() else None


def _has_suspect_quotes(column: pa.ChunkedArray) -> bool:
    """Detect the residue of unmatched, padded or backslash-escaped quotes, which Arrow accepts."""
    return bool(pc.any(pc.match_substring_regex(column, r'^"|[\r\n]|\\.*"')).as_py())
