"""Functions of the R package gt, which lays out a data frame as an HTML table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    parse_integer_argument,
    parse_string_argument,
    require_source,
)
from olslab.interpreter.builtins.dplyr.frames import take_rows
from olslab.interpreter.builtins.dplyr.selection import EVERYTHING, list_selected_names
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import encode_frame_rows, find_first_indices, get_group_names
from olslab.interpreter.objects import (
    QuotedArguments,
    RDataFrame,
    RList,
    RValue,
    UnknownValue,
    coerce_to_strings,
    require_data_frame,
)
from olslab.interpreter.printing import build_data_frame_table
from olslab.interpreter.registry import register_builtin
from olslab.r.output.numbers import convert_digits_to_decimals
from olslab.r.output.printout import PrintedNumber, PrintedTable, Printout, PrintoutCell
from olslab.r.syntax.nodes import Node
lazy from olslab.interpreter.session import RSession

MAX_DECIMALS = 15
_STREAM_AFTER_TABLE = UnknownValue("random numbers are drawn after gt(), which may draw an ID")


@dataclass(frozen=True)
class NumberFormat:
    decimals: int
    significant_digits: int | None  # which override `decimals`


@dataclass(frozen=True)
class GtTable:
    frame: RDataFrame
    group_name: str | None
    stub_name: str | None  # the column of row labels, which comes first and has no heading
    formats_by_column: Mapping[str, NumberFormat] = field(default_factory=dict)

    @property
    def r_list(self) -> RList:
        return RList([], "gt_tbl", self.build_printout, self)

    def build_printout(self, digits: int) -> Printout:
        """Build the table. The label of each group precedes its rows."""
        frame, row_labels = self.frame, [""] * len(self.frame.table)
        if self.group_name:
            codes = encode_frame_rows(frame, [self.group_name])
            frame = take_rows(frame, np.argsort(codes, kind="stable"))
            group_labels = coerce_to_strings(frame.get_column(self.group_name))
            for index in find_first_indices(np.sort(codes)).tolist():
                row_labels[index] = group_labels[index]
        columns = [
            (
                "" if name == self.stub_name else name,
                [_format_cell(cell, self.formats_by_column.get(name)) for cell in cells],
            )
            for name, cells in build_data_frame_table(frame, 1).columns
            if name != self.group_name
        ]
        columns.sort(key=lambda column: bool(column[0]))
        return [PrintedTable(row_labels, columns, varies_by_r_version=True)]


def _format_cell(cell: PrintoutCell, number_format: NumberFormat | None) -> PrintoutCell:
    if number_format is None or not isinstance(cell, PrintedNumber) or not np.isfinite(cell.value):
        return cell
    decimals: int | None = number_format.decimals
    if number_format.significant_digits:
        decimals = convert_digits_to_decimals(abs(cell.value), number_format.significant_digits)
        cell = PrintedNumber(cell.value, 1, decimals)
    text = f"{round(cell.value, decimals or 0):,.{max(decimals or 0, 0)}f}"
    return text if "," in text else cell


def _require_table(value: RValue) -> GtTable:
    return require_source(value, GtTable, "a table from gt()")


@register_builtin("gt", package="gt", stateful=True)
def build_table(
    data: RValue, rowname_col: RValue = None, groupname_col: RValue = None, *, interpreter: RSession
) -> RList:
    interpreter.state.random_stream = _STREAM_AFTER_TABLE
    frame = require_data_frame(data)
    names = get_group_names(frame) if groupname_col is None else coerce_to_strings(groupname_col)
    if len(names) > 1 or not set(names) <= set(frame.names):
        raise OlslabError("gt() is supported with at most one grouping column")
    stub_name = parse_string_argument(rowname_col, "rowname_col", "rowname")
    return GtTable(frame, names[0] if names else None, stub_name).r_list


@register_builtin("fmt_number", package="gt", quoting=True)
def format_columns(
    data: Node,
    columns: Node = EVERYTHING,
    *,
    decimals: Node | None = None,
    n_sigfig: Node | None = None,
    interpreter: Interpreter,
) -> RList:
    table = _require_table(interpreter.evaluate_argument(data))
    count = parse_integer_argument(interpreter.evaluate_argument(decimals), "decimals", 2)
    if not 0 <= count <= MAX_DECIMALS:
        raise OlslabError(f"`decimals` must be from 0 to {MAX_DECIMALS}, not {count}")
    digits = parse_integer_argument(interpreter.evaluate_argument(n_sigfig), "n_sigfig", 0)
    number_format = NumberFormat(count, min(digits, MAX_DECIMALS) if digits > 0 else None)
    formats = dict.fromkeys(list_selected_names(table.frame, columns, interpreter), number_format)
    return replace(table, formats_by_column={**table.formats_by_column, **formats}).r_list


@register_builtin(
    "tab_style", "tab_options", "data_color", "cols_align", package="gt", quoting=True
)
def apply_style(data: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RList:
    """Return the table unchanged, since a style alters none of its text."""
    return _require_table(interpreter.evaluate_argument(data)).r_list
