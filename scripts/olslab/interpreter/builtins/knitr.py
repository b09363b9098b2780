"""Functions of the R package knitr."""

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_flag_argument, parse_integer_argument
from olslab.interpreter.attributes import get_explicit_row_names
from olslab.interpreter.builtins.base.data_frames import convert_to_data_frame
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    QuotedArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    coerce_to_strings,
    describe_r_type,
)
from olslab.interpreter.printing import build_data_frame_table, build_matrix_table
from olslab.interpreter.registry import register_builtin
from olslab.interpreter.text_matrices import TextMatrix
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.r.output.printout import (
    PrintedNumber,
    PrintedTable,
    PrintedText,
    Printout,
    PrintoutCell,
)
from olslab.r.syntax.nodes import Node


@register_builtin("kbl", package="kableExtra")
@register_builtin("kable", package=("knitr", "kableExtra"))
def build_kable(
    x: RValue,
    format: RValue = None,
    digits: RValue = None,
    *,
    caption: RValue = None,
    align: RValue = None,
    booktabs: RValue = None,
    escape: RValue = None,
    row_names: RValue = None,
    col_names: RValue = None,
) -> RList:
    """Build a table whose numbers are rounded to `digits` decimals."""
    if isinstance(x, RList) and isinstance(x.source, TextMatrix):
        x = convert_to_data_frame(x)
    if not isinstance(x, RDataFrame | RMatrix):
        raise OlslabError("kable() is supported for a data frame or a matrix")
    decimals = parse_integer_argument(digits, "digits", DEFAULT_PRINT_DIGITS)

    def round_cell(cell: PrintoutCell) -> PrintoutCell:
        return PrintedNumber(cell.value, 1, decimals) if isinstance(cell, PrintedNumber) else cell

    def build_table(_digits: int) -> Printout:
        if isinstance(x, RDataFrame):
            table, labels = build_data_frame_table(x, 1), get_explicit_row_names(x.table)
        else:
            table, labels = build_matrix_table(x, 1), x.row_names
            if list(labels or ()) == [str(index + 1) for index in range(len(x.values))]:
                labels = None
        if row_names is not None:
            labels = table.row_names if parse_flag_argument(row_names) else None
        headings = (
            [name for name, _ in table.columns]
            if col_names is None
            else coerce_to_strings(col_names)
        )
        if len(headings) != len(table.columns):
            raise OlslabError(f"`col.names` is supported with {len(table.columns)} names")
        columns = [
            (name, list(map(round_cell, cells)))
            for name, (_, cells) in zip(headings, table.columns, strict=True)
        ]
        return [
            PrintedText(["Table:"], optional=True),
            PrintedText(coerce_to_strings(caption), optional=True),
            PrintedTable(labels or [""] * len(table.row_names), columns),
        ]

    return RList([], "knitr_kable", build_table)


@register_builtin(
    "kable_styling",
    "kable_classic",
    "kable_paper",
    "kable_minimal",
    "scroll_box",
    package="kableExtra",
    quoting=True,
)
def apply_style(kable_input: Node, *, dots: QuotedArguments, interpreter: Interpreter) -> RList:
    """Return the table unchanged, since a style alters none of its text."""
    table = interpreter.evaluate_argument(kable_input)
    if not (isinstance(table, RList) and table.r_class == "knitr_kable"):
        raise OlslabError(f"a table from kable() is needed, not {describe_r_type(table)}")
    return table


@register_builtin("paged_table", package="rmarkdown")
def build_paged_table(x: RValue) -> RDataFrame:
    """Return `x`. The document shows that its output is paged."""
    return convert_to_data_frame(x)
