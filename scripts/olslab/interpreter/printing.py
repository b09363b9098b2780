"""Build the printout of an R value, with one print method per R class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.attributes import list_r_classes
from olslab.interpreter.grouped_frames import encode_frame_rows, get_group_names, get_title
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    Column,
    NamedVector,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    coerce_to_strings,
    describe_r_type,
    flatten_to_vector,
    get_r_length,
    list_fields,
)
from olslab.r.output.generalized_model import build_glm_printout
from olslab.r.output.linear_model import build_lm_printout, build_missing_rows_printout
from olslab.r.output.numbers import (
    compute_model_digits,
    compute_zapsmall_decimals,
)
from olslab.r.output.printout import (
    EchoedCode,
    PrintedNumber,
    PrintedTable,
    PrintedText,
    PrintedVector,
    Printout,
    PrintoutCell,
    build_number_cells,
    build_printed_text,
)
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.values import CharacterVector, Factor, LogicalVector, VectorValue, get_backing_array

MAX_PRINTED_VALUE_COUNT = 99_999  # R's default for max.print
MAX_PAGED_ROWS = 1000  # R Markdown's default
MAX_PREVIEW_ROW_COUNT = 200  # compared in a table that has too many values to print whole


@dataclass(frozen=True, kw_only=True)
class PrintedDataFrame(PrintedTable):
    """The leading rows of a data frame, which R may have printed as a tibble."""

    row_count: int
    group_names: Sequence[str]
    group_count: int
    is_glimpse: bool = False  # transposed, with one line per column


@dataclass(frozen=True, kw_only=True)
class PrintedAlternatives(PrintedText):
    """The layouts that different versions of R print. The first that matches is used."""

    layouts: Sequence[Printout]

    @classmethod
    def from_layouts(cls, *layouts: Printout) -> PrintedAlternatives:
        return cls((), layouts=layouts)


@dataclass(frozen=True, kw_only=True)
class PrintedListCell(PrintedText):
    """An element of a list column. Its `cells` are what a data frame or gt() would print."""

    dimensions: Sequence[int]  # which a tibble prints in its place


_PRINT_METHODS: dict[str, Callable[[RValue, int], Printout]] = {}


def _register_print_method[Value](
    r_class: str, value_type: type[Value]
) -> Callable[[Callable[[Value, int], Printout]], Callable[[Value, int], Printout]]:
    """Return a decorator that registers the print method of `r_class`, stored as `value_type`."""

    def register_method(
        method: Callable[[Value, int], Printout],
    ) -> Callable[[Value, int], Printout]:
        def print_value(value: RValue, digits: int) -> Printout:
            if not isinstance(value, value_type):
                raise OlslabError(f"the printout of {describe_r_type(value)} is not supported")
            return method(value, digits)

        _PRINT_METHODS[r_class] = print_value
        return method

    return register_method


def build_printout(value: RValue, digits: int) -> Printout:
    """Build what R prints under options(digits = `digits`), dispatching on the class of `value`."""
    if isinstance(value, RDataFrame | RMatrix | RList) and value.print_method:
        return value.print_method(digits)
    methods = (_PRINT_METHODS[name] for name in list_r_classes(value) if name in _PRINT_METHODS)
    return next(methods, _print_default)(value, digits)


def _print_default(value: RValue, digits: int) -> Printout:
    if value is None:
        return [build_printed_text("NULL")]
    if isinstance(value, RList):
        raise OlslabError(f"the printout of {describe_r_type(value)} is not supported")
    if isinstance(value, NamedVector):
        named_vector = PrintedVector(build_vector_cells(value.value, digits), value.names)
        return [build_printed_text(value.title), named_vector, *_build_levels_line(value.value)]
    if not get_backing_array(vector := flatten_to_vector(value)).size:
        return [
            build_printed_text(
                "character" if isinstance(vector, CharacterVector) else "numeric", "0"
            )
        ]
    return [PrintedVector(build_vector_cells(vector, digits)), *_build_levels_line(vector)]


@_register_print_method("lm", RModel)
def _print_lm(value: RModel, digits: int) -> Printout:
    estimates = value.coefficients
    return build_lm_printout(
        value.call_text,
        estimates.names,
        get_backing_array(estimates.value),
        compute_model_digits(digits),
    )


@_register_print_method("glm", RModel)
def _print_glm(value: RModel, digits: int) -> Printout:
    model = value.regression
    return build_glm_printout(
        value.call_text,
        model.design.column_names,
        value.fit.estimates.values,
        model.fit_statistics,
        model.frame.missing_row_count,
        compute_model_digits(digits),
    )


@_register_print_method("formula", RFormula)
def _print_formula(value: RFormula, digits: int) -> Printout:
    return [EchoedCode(deparse_expression(value.node))]


@_register_print_method("data.frame", RDataFrame)
def _print_data_frame(value: RDataFrame, digits: int) -> Printout:
    table = _build_leading_rows(value, digits)
    # The words tell the header of a tibble from the continuation of a message above it.
    if not value.is_tibble:
        return [table]
    titles = filter(None, [get_title(value), "A tibble"])
    return [*(PrintedText([title], optional=True) for title in titles), table]


def build_glimpse_printout(frame: RDataFrame, digits: int) -> Printout:
    return [replace(_build_leading_rows(frame, min(digits, 3)), is_glimpse=True)]


def _build_leading_rows(frame: RDataFrame, digits: int) -> PrintedDataFrame:
    if not frame.names:
        raise OlslabError("the printout of a table with 0 columns is not supported")
    is_large = frame.table.size > MAX_PRINTED_VALUE_COUNT
    shown = RDataFrame(frame.table.head(MAX_PREVIEW_ROW_COUNT)) if is_large else frame
    group_names = get_group_names(frame)
    return PrintedDataFrame(
        list(map(str, shown.table.index)),
        [(name, _build_column_cells(shown.get_field(name), digits)) for name in shown.names],
        row_count=len(frame.table),
        group_names=group_names,
        group_count=len(np.unique(encode_frame_rows(frame, group_names))) if group_names else 0,
    )


@_register_print_method("matrix", RMatrix)
def _print_matrix(value: RMatrix, digits: int) -> Printout:
    return [build_matrix_table(value, digits)]


@_register_print_method("summary", NamedVector)
def _print_summary(value: NamedVector, digits: int) -> Printout:
    return [
        PrintedVector(build_summary_cells(value, compute_model_digits(digits) + 4), value.names)
    ]


@_register_print_method("knots", NamedVector)
def _print_knots(value: NamedVector, digits: int) -> Printout:
    """Print the knots of a spline, which had the names of their quantiles before R 4.3."""
    layouts = (_print_default(x, digits) for x in (value.value, value))
    return [PrintedAlternatives.from_layouts(*layouts)]


@_register_print_method("logLik", NamedVector)
def _print_log_likelihood(value: NamedVector, digits: int) -> Printout:
    return [build_printed_text("log Lik.", *build_vector_cells(value.value, digits), value.title)]


@_register_print_method("conf.int", NamedVector)
def _print_confidence_interval(value: NamedVector, digits: int) -> Printout:
    return [
        PrintedVector(build_vector_cells(value.value, digits)),
        build_printed_text(f"attr(,conf.level) [1] {value.title}"),
    ]


def build_vector_cells(value: VectorValue, digits: int) -> list[PrintoutCell]:
    if get_backing_array(value).size > MAX_PRINTED_VALUE_COUNT:
        raise OlslabError(f"R prints no more than {MAX_PRINTED_VALUE_COUNT} values")
    return (
        build_number_cells(value.tolist(), digits)
        if isinstance(value, np.ndarray)
        else [*coerce_to_strings(value)]
    )


def _build_column_cells(column: Column, digits: int) -> list[PrintoutCell]:
    if isinstance(column, RList):
        return [_build_list_cell(element) for _, element in list_fields(column)]
    return build_vector_cells(column, digits)


def _build_list_cell(element: RValue) -> PrintedListCell:
    dimensions: Sequence[int]
    match element:
        case RDataFrame(table):
            dimensions = table.shape
        case RMatrix(values):
            dimensions = values.shape
        case RList(r_class="rsplit"):
            dimensions = [get_r_length(indices) for _, indices in list_fields(element)]
        case RModel() | RFormula() | RList(r_class="model_fit" | "workflow"):
            dimensions = []
        case RList():
            dimensions = [get_r_length(element)]
        case _:
            cells = build_vector_cells(flatten_to_vector(element), 1)
            return PrintedListCell(cells, dimensions=[len(cells)])
    return PrintedListCell([describe_r_type(element)], dimensions=dimensions)


def build_summary_cells(summary: NamedVector, zap_digits: int) -> list[PrintoutCell]:
    values = get_backing_array(summary.value)
    return build_number_cells(values, 1, compute_zapsmall_decimals(values[:6], zap_digits))


def build_data_frame_table(frame: RDataFrame, digits: int) -> PrintedTable:
    if frame.table.size > MAX_PRINTED_VALUE_COUNT or not frame.table.size:
        raise OlslabError(f"only tables of 1 to {MAX_PRINTED_VALUE_COUNT} values are compared")
    columns = [(name, _build_column_cells(frame.get_field(name), digits)) for name in frame.names]
    return PrintedTable(list(map(str, frame.table.index)), columns)


def build_paged_printout(frame: RDataFrame, has_row_names: bool, digits: int) -> Printout:
    """Build the table that R Markdown's `df_print: paged` shows for any data frame."""
    table = build_data_frame_table(RDataFrame(frame.table.head(MAX_PAGED_ROWS)), digits)
    return [table if has_row_names else PrintedTable([""] * len(table.row_names), table.columns)]


def build_matrix_table(matrix: RMatrix, digits: int) -> PrintedTable:
    row_count, column_count = matrix.values.shape
    if matrix.values.size > MAX_PRINTED_VALUE_COUNT:
        raise OlslabError(f"R prints no more than {MAX_PRINTED_VALUE_COUNT} values")
    headings = matrix.column_names or [f"[,{j + 1}]" for j in range(column_count)]
    lines = map(LogicalVector, matrix.values.T) if matrix.is_logical else matrix.values.T
    columns = [
        (name, build_vector_cells(line, digits)) for name, line in zip(headings, lines, strict=True)
    ]
    return PrintedTable(
        matrix.row_names or [f"[{i + 1},]" for i in range(row_count)],
        columns,
        *matrix.dimension_titles or (),
    )


def _build_levels_line(value: VectorValue) -> Printout:
    if not isinstance(value, Factor) or isinstance(value, CharacterVector):
        return []
    return [build_printed_text("Levels:", (" < " if value.ordered else " ").join(value.levels))]


@_register_print_method("list", RList)
def _print_list(value: RList, digits: int) -> Printout:
    return _print_list_elements(value, digits, "")


def _print_list_elements(record: RList, digits: int, path: str) -> Printout:
    parts: Printout = []
    for index, name in enumerate(record.names):
        item = record.get_element(index)
        element_path = f"{path}${name}" if name else f"{path}[[{index + 1}]]"
        parts.append(build_printed_text(element_path))
        if isinstance(item, RList) and item.r_class == "list" and not item.print_method:
            parts += _print_list_elements(item, digits, element_path)
        else:
            parts += build_printout(item, digits)
    return parts


@_register_print_method("aov", RModel)
def _print_aov(model: RModel, digits: int) -> Printout:
    table, regression = model.fit.anova().table, model.regression
    decimals = compute_zapsmall_decimals(table["sum_sq"], digits)
    columns = [
        (str(term), [PrintedNumber(row["sum_sq"], 1, decimals), PrintedNumber(row["df"])])
        for term, row in table.iterrows()
    ]
    aliased_count = regression.design.column_count - regression.rank
    return [
        *(build_printed_text("Call:"), EchoedCode(model.call_text), build_printed_text("Terms:")),
        PrintedTable(["Sum of Squares", "Deg. of Freedom"], columns),
        build_printed_text("Residual standard error:", PrintedNumber(regression.sigma, digits)),
        build_printed_text(
            f"{aliased_count} out of {regression.design.column_count} effects not estimable"
            if aliased_count
            else ""
        ),
        *build_missing_rows_printout(regression.frame.missing_row_count),
    ]
