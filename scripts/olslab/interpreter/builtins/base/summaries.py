"""Reductions of vectors and matrices, and summary() of vectors and data frames."""

from collections.abc import Callable
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_flag_argument
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.formula_functions import call_formula_function
from olslab.interpreter.objects import (
    Labels,
    NamedVector,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    RVector,
    build_character_vector,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.printing import build_summary_cells
from olslab.interpreter.registry import register_builtin
from olslab.r.output.numbers import compute_model_digits
from olslab.r.output.printout import PrintedTable, Printout, PrintoutCell, build_printed_text
from olslab.r.syntax.deparse import deparse_number
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    coerce_to_factor,
    compute_missing_mask,
)

NUMERIC_SUMMARY_LABELS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]

type _Reduction = Callable[[np.ndarray], object]


def apply_na_rm(x: RValue, na_rm: RValue) -> np.ndarray:
    """Return the numbers in `x`, without the missing ones if `na_rm` is TRUE."""
    values = flatten_to_numeric(x)
    return values[~np.isnan(values)] if parse_flag_argument(na_rm) else values


def _register_reduction(name: str, reduce_values: _Reduction, inexact: bool = False) -> None:
    @register_builtin(name, package="base", inexact=inexact)
    def reduce_arguments(*arguments: RValue, na_rm: RValue = None) -> object:
        vectors = [coerce_to_matrix(x) if isinstance(x, RDataFrame) else x for x in arguments]
        values = np.concatenate([np.empty(0), *(apply_na_rm(x, na_rm) for x in vectors)])
        if not values.size and name in ("min", "max", "range"):
            raise OlslabError(f"{name}() of an empty vector is not supported")
        return reduce_values(values)


def _reduce_logical(values: np.ndarray, decisive_value: float) -> LogicalVector:
    """Reduce with three-valued logic: one TRUE decides any(), and one FALSE all(), despite NA."""
    if decisive_value in values:
        return LogicalVector(np.asarray(decisive_value))
    return LogicalVector(np.asarray(np.nan if np.isnan(values).any() else 1 - decisive_value))


_register_reduction("sum", np.sum, inexact=True)
_register_reduction("prod", np.prod, inexact=True)
_register_reduction("min", np.min)
_register_reduction("max", np.max)
_register_reduction("range", lambda values: np.array([values.min(), values.max()]))
_register_reduction("any", partial(_reduce_logical, decisive_value=1.0))
_register_reduction("all", partial(_reduce_logical, decisive_value=0.0))


def _register_margin_reduction(name: str, reduce_values: _Reduction, by_row: bool) -> None:
    @register_builtin(name, package="base", inexact=True)
    def reduce_margin(x: RValue, na_rm: RValue = None) -> RVector:
        matrix = coerce_to_matrix(x)
        slices = matrix.values if by_row else matrix.values.T
        values = np.array([reduce_values(apply_na_rm(numbers, na_rm)) for numbers in slices])
        labels: Labels | None = matrix.row_names if by_row else matrix.column_names
        if by_row and isinstance(x, RDataFrame):
            labels = x.table.index
        return values if labels is None else NamedVector(values, labels)


_register_margin_reduction("colMeans", np.mean, by_row=False)
_register_margin_reduction("colSums", np.sum, by_row=False)
_register_margin_reduction("rowMeans", np.mean, by_row=True)
_register_margin_reduction("rowSums", np.sum, by_row=True)


@register_builtin("scale", package="base", inexact=True, nonempty=True)
def scale_columns(x: RValue, center: RValue = None, scale: RValue = None) -> RMatrix:
    matrix = coerce_to_matrix(x)
    columns = [
        flatten_to_numeric(call_formula_function("scale", x=column, center=center, scale=scale))
        for column in matrix.values.T
    ]
    return RMatrix(np.column_stack(columns), matrix.row_names, matrix.column_names)


def summarize_vector(x: RValue, max_level_count: int = 100) -> NamedVector:
    """Compute R's summary() of a vector. Rare levels past `max_level_count` become "(Other)"."""
    vector = flatten_to_vector(x)
    if isinstance(vector, CharacterVector):
        cells = [str(get_r_length(vector)), "character", "character"]
        return NamedVector(build_character_vector(cells), ["Length", "Class", "Mode"])
    missing_count = int(compute_missing_mask(vector).sum())
    if isinstance(vector, LogicalVector):
        counts = _count_levels(coerce_to_factor(vector))
        summary = {name: count for name, count in counts.items() if count}
    elif isinstance(vector, Factor):
        row_limit = max_level_count - 1 if missing_count else max_level_count
        summary = _pool_rare_levels(_count_levels(vector), row_limit)
    elif isinstance(vector, np.ndarray):
        if not (numbers := vector[~np.isnan(vector)]).size:
            raise OlslabError("a summary of a vector with no number is not supported")
        statistics = np.insert(np.quantile(numbers, np.linspace(0, 1, 5)), 3, numbers.mean())
        summary = dict(zip(NUMERIC_SUMMARY_LABELS, statistics.tolist(), strict=True))
    else:
        raise OlslabError("a summary of dates is not supported")
    entries = [*summary.items(), ("NA's", missing_count)] if missing_count else [*summary.items()]
    names, values = [name for name, _ in entries], [value for _, value in entries]
    if isinstance(vector, LogicalVector):
        cells = ["logical", *map(deparse_number, values)]
        return NamedVector(build_character_vector(cells), ["Mode", *names])
    r_class = "" if isinstance(vector, Factor) else "summary"
    return NamedVector(np.array(values, dtype=float), names, r_class)


def _count_levels(factor: Factor) -> dict[str, float]:
    counts = np.bincount(factor.codes + 1, minlength=len(factor.levels) + 1)[1:]
    return dict(zip(factor.levels, counts.tolist(), strict=True))


def _pool_rare_levels(counts: dict[str, float], row_limit: int) -> dict[str, float]:
    if len(counts) <= row_limit:
        return counts
    frequent = dict(sorted(counts.items(), key=lambda item: -item[1])[: row_limit - 1])
    return frequent | {"(Other)": sum(counts.values()) - sum(frequent.values())}


def summarize_data_frame(
    frame: RDataFrame, perturb_value: Callable[[NamedVector], NamedVector], is_legacy: bool
) -> RList:
    """Compute R's summary() of a data frame."""
    if not frame.names:
        raise OlslabError("a summary of a data frame with 0 columns is not supported")
    summaries = [
        perturb_value(summarize_vector(frame.get_column(name), max_level_count=7))
        for name in frame.names
    ]
    # Before R 4, read.csv() converted text to factors.
    has_text = any(isinstance(frame.get_column(name), CharacterVector) for name in frame.names)
    row_count = max(len(summary.names) for summary in summaries)

    def build_column(summary: NamedVector, zap_digits: int) -> list[PrintoutCell]:
        values = (
            build_summary_cells(summary, zap_digits)
            if summary.r_class
            else coerce_to_strings(summary)
        )
        cells = [build_printed_text(*pair) for pair in zip(summary.names, values, strict=True)]
        return [*cells, *[""] * (row_count - len(cells))]

    def build_table(digits: int) -> Printout:
        zap_digits = digits if is_legacy else compute_model_digits(digits) + 4
        columns = [build_column(summary, zap_digits) for summary in summaries]
        named_columns = list(zip(frame.names, columns, strict=True))
        return [PrintedTable([""] * row_count, named_columns, varies_by_r_version=has_text)]

    return RList([], "table", build_table)
