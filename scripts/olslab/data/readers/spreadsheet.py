"""Read Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile
lazy from xml.etree import ElementTree

import pyarrow as pa
lazy from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from olslab.data.number_formats import detect_decimal_marks
from olslab.data.read_options import ReadSettings
from olslab.data.readers.header import RawRow, find_header
from olslab.data.type_inference import RawTable, infer_column_types
from olslab.errors import DataError, format_suggestion

SPREADSHEET_SAMPLE_ROW_COUNT = 200
type CellRange = tuple[tuple[int, int], tuple[int, int]]  # first and last (row, column), from 0
_ODF_TABLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_spreadsheet(path: Path, settings: ReadSettings) -> pa.Table:
    # Given no file name, Calamine detects the format from the contents: an .xls is often .xlsx.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheet = _choose_sheet(workbook, settings.sheet, with_merges=not is_open_document(path))
        grid: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [
        (number, values)
        for number, values in enumerate(grid, 1)
        if number >= (settings.start_row or 1) and not all(map(_is_blank, values))
    ]
    if settings.start_row and not rows:
        raise DataError(
            f"the table is set to start on row {settings.start_row}, but the sheet ends first."
        )
    head = [
        RawRow(number, [_format_cell(value, ".") for value in values])
        for number, values in rows[:SPREADSHEET_SAMPLE_ROW_COUNT]
    ]
    (_, names), first_data_row = find_header(head, settings)
    rows = [row for row in rows if row[0] >= first_data_row and settings.is_data_row(row[0])]
    if not rows:
        raise DataError("there are no rows of data below the header.")
    fill_merged_cells(grid, find_merged_ranges(path, sheet), first_data_row)
    row_numbers, body = zip(*rows, strict=True)
    columns = [
        _build_column(values, settings.is_text_column(name) or not name, settings)
        for name, values in zip(names, zip(*body, strict=True), strict=True)
    ]
    decimal_marks = detect_decimal_marks(
        value.strip()
        for row in body[:SPREADSHEET_SAMPLE_ROW_COUNT]
        for value in row
        if isinstance(value, str)
    )
    location_prefix = f"sheet {sheet.name!r}, row"
    temporal_columns = {
        name
        for name, values in zip(names, zip(*body, strict=True), strict=True)
        if not {date, datetime, time, timedelta}.isdisjoint(map(type, values))
    }
    raw_table = RawTable(
        names,
        columns,
        location_prefix,
        lambda: row_numbers,
        decimal_marks,
        decimal_marks == {","},
        temporal_columns,
    )
    return infer_column_types(raw_table, settings)


def _choose_sheet(
    workbook: CalamineWorkbook, requested: str | int | None, with_merges: bool
) -> CalamineSheet:
    load_sheet = partial(workbook.get_sheet_by_name, load_merged_cells=with_merges)
    names = workbook.sheet_names
    if requested is not None:
        if str(requested) in names:
            return load_sheet(str(requested))
        if str(requested).isdecimal() and 1 <= int(requested) <= len(names):
            return load_sheet(names[int(requested) - 1])
        raise DataError(
            f"there is no sheet {requested!r}. {format_suggestion(str(requested), names)}"
        )
    sheets = [
        load_sheet(sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    nonempty_sheets = [sheet for sheet in sheets if sheet.height]
    # Ignore a cover sheet or a sheet of notes if another sheet holds a table.
    tables = [
        sheet for sheet in nonempty_sheets if sheet.height > 1 and sheet.width > 1
    ] or nonempty_sheets
    if not tables:
        raise DataError("every sheet is empty.")
    if len(tables) > 1:
        sheet_names = ", ".join(repr(sheet.name) for sheet in tables)
        raise DataError(f"several sheets hold data: {sheet_names}. Set `sheet` to one of them.")
    return tables[0]


def _build_column(
    values: Sequence[object], as_text: bool, settings: ReadSettings
) -> pa.ChunkedArray:
    """Return a numeric column if every stored value is a number; otherwise strings, typed later."""
    markers = settings.missing_markers
    present = [
        None if type(value) is str and value.strip() in markers else value for value in values
    ]
    value_types = set(map(type, present)) - {type(None)}
    if value_types and value_types <= {int, float} and not as_text:
        return pa.chunked_array([present], pa.float64())
    return pa.chunked_array(
        [[_format_cell(value, settings.decimal or ".") for value in values]], pa.string()
    )


def _format_cell(value: object, decimal: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return str(getattr(value, "value", value)).strip()  # An error's value is #DIV/0! or the like.


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def fill_merged_cells[T](grid: list[list[T]], ranges: list[CellRange], first_row: int) -> None:
    """Copy each merged value down its rows. A merge across columns is a title or a note."""
    for (top, column), (bottom, _) in ranges:
        if first_row - 1 <= top < len(grid) and column < len(grid[top]):
            for row in grid[top : bottom + 1]:
                row[column] = grid[top][column]


def is_open_document(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def find_merged_ranges(path: Path, sheet: CalamineSheet) -> list[CellRange]:
    """Return the sheet's merged ranges. Calamine reports them only for Excel formats."""
    if not is_open_document(path):
        return sheet.merged_cell_ranges or []
    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_ODF_TABLE_NAMESPACE}table")
    table = next(
        table for table in tables if table.get(f"{_ODF_TABLE_NAMESPACE}name") == sheet.name
    )
    ranges, top = [], 0
    for row in table.iter(f"{_ODF_TABLE_NAMESPACE}table-row"):
        column = 0
        for cell in row:
            if (height := _get_count_attribute(cell, "rows-spanned")) > 1:
                ranges.append(((top, column), (top + height - 1, column)))
            column += _get_count_attribute(cell, "columns-repeated")
        top += _get_count_attribute(row, "rows-repeated")
    return ranges


def _get_count_attribute(element: ElementTree.Element, attribute_name: str) -> int:
    return int(element.get(f"{_ODF_TABLE_NAMESPACE}number-{attribute_name}", 1))
