"""The file readers of utils, readr, readxl and base. They infer nothing that R would not."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from olslab.errors import DataError, OlslabError
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import ensure_one_based_index, get_explicit_row_names
from olslab.interpreter.builtins.base.data_frames import (
    convert_strings_to_factors,
    make_syntactic_names,
    rename_rows,
)
from olslab.interpreter.indexing import resolve_single_index
from olslab.interpreter.objects import (
    RDataFrame,
    RValue,
    build_default_row_names,
    coerce_to_strings,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import LogicalVector
lazy from olslab.data.loader import read_table
lazy from olslab.data.readers.dialect import detect_encoding
lazy from olslab.interpreter.session import RSession

_LOGICAL_LITERALS = {"T": True, "TRUE": True, "true": True, "True": True}
_LOGICAL_LITERALS |= {"F": False, "FALSE": False, "false": False, "False": False}


def _read_delimited_file(
    path: Path,
    *,
    separator: str,
    decimal_mark: str,
    na_strings: Sequence[str],
    has_header: bool = True,
    skipped_line_count: int = 0,
    comment_mark: str | None = None,
    strips_leading_space: bool = False,
) -> pd.DataFrame:
    try:
        table = pd.read_csv(
            path,
            encoding=detect_encoding(path),
            sep=separator,
            decimal=decimal_mark,
            header=0 if has_header else None,
            na_values=list(na_strings),
            skiprows=skipped_line_count,
            comment=comment_mark,
            skipinitialspace=strips_leading_space,
            keep_default_na=False,
            low_memory=False,
        )
    except (ValueError, OSError) as error:
        raise DataError(f"{path.name} cannot be read: {error}") from None
    for name in table.select_dtypes(["str", "object"]).columns:
        table[name] = _convert_text_column(table[name], decimal_mark)
    return ensure_one_based_index(table)


def _convert_text_column(column: pd.Series, decimal_mark: str) -> pd.Series:
    """Convert to logical or numeric if possible. Only then is an empty cell a missing value."""
    stripped: pd.Series = column.astype("str").str.strip()
    cells: pd.Series = stripped.mask(stripped.isin(["", "NA"]))
    if cells.dropna().isin(list(_LOGICAL_LITERALS)).all():
        return cells.map(_LOGICAL_LITERALS).astype("boolean")
    try:
        return cells.str.replace(decimal_mark, ".").astype(float)
    except ValueError:
        return column


def _convert_column_label(label: object) -> str:
    """Convert pandas' label for a column without a heading to R's."""
    if isinstance(label, int):
        return f"V{label + 1}"
    return "" if str(label).startswith("Unnamed: ") else str(label)


def _register_table_reader(name: str, separator: str, decimal_mark: str, has_header: bool) -> None:
    @register_builtin(name, package="utils", stateful=True)
    def read_data_frame(
        file: RValue,
        header: RValue = None,
        sep: RValue = None,
        quote: RValue = None,
        *,
        comment_char: RValue = None,
        dec: RValue = None,
        row_names: RValue = None,
        na_strings: RValue = None,
        skip: RValue = None,
        check_names: RValue = None,
        stringsAsFactors: RValue = None,
        as_is: RValue = None,
        fileEncoding: RValue = None,
        encoding: RValue = None,
        interpreter: RSession,
    ) -> RDataFrame:
        if '"' not in parse_string_argument(quote, "quote", '"'):
            raise OlslabError("`quote` is supported if it includes the double quote")
        table = interpreter.data_loader.read_file(
            parse_string_argument(file, "file"),
            _read_delimited_file,
            separator=parse_string_argument(sep, "sep", separator) or r"\s+",
            decimal_mark=parse_string_argument(dec, "dec", decimal_mark),
            has_header=parse_flag_argument(header, has_header),
            na_strings=("NA",) if na_strings is None else tuple(coerce_to_strings(na_strings)),
            skipped_line_count=parse_integer_argument(skip, "skip", 0),
            comment_mark=parse_string_argument(
                comment_char, "comment.char", "#" if name == "read.table" else ""
            )
            or None,
        )
        if header is None and not has_header and all(isinstance(x, str) for x in table.iloc[0]):
            raise OlslabError("say whether the file has a header: header = TRUE")
        names = [_convert_column_label(label) for label in table.columns]
        if parse_flag_argument(check_names, True):
            names = make_syntactic_names(names)
        frame = RDataFrame(table.set_axis(names, axis="columns"))
        if row_names is not None and get_explicit_row_names(table):
            # The header is one short, so the first column is the row names already.
            if coerce_to_strings(row_names) != ["1"]:
                raise OlslabError("`row.names` must be 1 if the first column has no heading")
        elif row_names is not None:
            column_name = names[resolve_single_index(row_names, names)]
            labels = coerce_to_strings(frame.get_column(column_name))
            frame = rename_rows(frame.with_column(column_name, None), labels)
        if as_is is not None and not isinstance(as_is, LogicalVector):
            raise OlslabError("`as.is` is supported as TRUE or FALSE")
        keeps_strings = parse_flag_argument(as_is, not parse_flag_argument(stringsAsFactors))
        return frame if keeps_strings else convert_strings_to_factors(frame)


_register_table_reader("read.csv", ",", ".", has_header=True)
_register_table_reader("read.csv2", ";", ",", has_header=True)
_register_table_reader("read.delim", "\t", ".", has_header=True)
_register_table_reader("read.table", "", ".", has_header=False)


def _register_tibble_reader(name: str, separator: str) -> None:
    @register_builtin(name, package="readr", stateful=True)
    def read_tibble(
        file: RValue, *, show_col_types: RValue = None, interpreter: RSession
    ) -> RDataFrame:
        table = interpreter.data_loader.read_file(
            parse_string_argument(file, "file"),
            _read_delimited_file,
            separator=separator,
            decimal_mark=".",
            na_strings=("", "NA"),
            strips_leading_space=True,
        )
        names = [
            _convert_column_label(x) or f"...{k}" for k, x in enumerate(table.columns, start=1)
        ]
        return RDataFrame(table.set_axis(names, axis="columns"), is_tibble=True)


_register_tibble_reader("read_csv", ",")
_register_tibble_reader("read_tsv", "\t")


@register_builtin("read_excel", "read_xlsx", package="readxl", stateful=True)
def read_excel(path: RValue, sheet: RValue = None, *, interpreter: RSession) -> RDataFrame:
    sheet_name = parse_string_argument(sheet, "sheet", "1")
    table = interpreter.data_loader.read_file(
        parse_string_argument(path, "path"),
        read_table,
        sheet=int(sheet_name) if sheet_name.isdecimal() else sheet_name,
    )
    return RDataFrame(table.set_axis(build_default_row_names(len(table))), is_tibble=True)


@register_builtin("readRDS", package="base", stateful=True)
def read_rds(file: RValue, *, interpreter: RSession) -> RDataFrame:
    file_name = parse_string_argument(file, "file")
    return RDataFrame(interpreter.data_loader.read_file(file_name, read_table))
