"""Read and copy the classes, names and dimensions of R's values."""

from dataclasses import replace
from typing import overload

import numpy as np
import numpy.typing as npt
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    DimensionNames,
    NamedVector,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    RVector,
    build_default_row_names,
    describe_r_type,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
)
from olslab.r.output.printout import Printout
from olslab.r.values import CharacterVector, Factor, LogicalVector, coerce_to_numeric


def get_r_names(value: RValue) -> list[str] | None:
    if isinstance(value, RList) and value.r_class == "list":
        return value.names if any(value.names) else None
    if isinstance(value, NamedVector | RDataFrame):
        return value.names
    if value is not None and not isinstance(value, VECTOR_TYPES):
        raise OlslabError(f"the names of {describe_r_type(value)} are not supported")
    return None


@overload
def copy_attributes(source: RValue, value: RVector) -> RVector: ...


@overload
def copy_attributes(source: RValue, value: RValue) -> RValue: ...


def copy_attributes(source: RValue, value: RValue) -> RValue:
    """Give `value` the names or dimensions of `source`, if their lengths are equal."""
    if not isinstance(source, NamedVector | RMatrix) or get_r_length(source) != get_r_length(value):
        return value
    if isinstance(source, NamedVector):
        return replace(source, value=flatten_to_vector(value))
    if isinstance(value, Factor):
        raise OlslabError("a matrix of text is not supported")
    return replace(
        source,
        values=flatten_to_numeric(value).reshape(source.values.shape, order="F"),
        print_method=raise_unsupported_printout if source.print_method else None,
        is_logical=isinstance(value, LogicalVector),
    )


def build_vector_like(source: RValue, values: npt.ArrayLike) -> RVector:
    """Convert `values` to numbers with the names or dimensions of `source`."""
    numbers: npt.NDArray[np.float64] = np.asarray(values, dtype=np.float64)
    return copy_attributes(source, numbers)


def raise_unsupported_printout(digits: int) -> Printout:
    """Refuse to print a modified result: it keeps its R class, and so its own print method."""
    raise OlslabError("the printout of this changed table is not supported")


def coerce_to_matrix(value: RValue) -> RMatrix:
    """Convert as R's as.matrix(): a vector becomes one column."""
    if isinstance(value, RMatrix):
        return value
    if isinstance(value, RDataFrame):
        if not value.names:
            raise OlslabError("a data frame with 0 columns cannot become a matrix")
        columns = [coerce_to_numeric(value.get_column(name)) for name in value.names]
        return RMatrix(np.column_stack(columns), get_explicit_row_names(value.table), value.names)
    return RMatrix(flatten_to_numeric(value)[:, None], get_r_names(value))


def get_explicit_row_names(table: pd.DataFrame) -> DimensionNames:
    """Return the row names, or None if they are the default 1, 2, ..., n."""
    if table.index.equals(build_default_row_names(len(table))):
        return None
    return list(map(str, table.index))


def list_r_classes(value: RValue) -> list[str]:
    """Return the classes that a generic dispatches on, most specific first."""
    match value:
        case RDataFrame():
            return ["tbl_df", "data.frame"] if value.is_tibble else ["data.frame"]
        case RList():
            return [value.r_class]
        case RMatrix():
            return ["matrix"]
        case RFormula():
            return ["formula"]
        case NamedVector():
            return [*filter(None, [value.r_class]), *list_r_classes(value.value)]
        case CharacterVector():
            return ["character"]
        case Factor():
            return ["factor"]
        case RModel():
            return [value.r_class, "lm"]
    return []


def convert_to_time_series(table: RDataFrame | RMatrix) -> RMatrix:
    """Return the columns of `table`, to fit to. Their times are not kept, so they cannot print."""
    matrix = coerce_to_matrix(table)
    return RMatrix(matrix.values, None, matrix.column_names, None, _print_time_series)


def _print_time_series(digits: int) -> Printout:
    raise OlslabError("the printout of a time series is not supported")


def is_time_series(value: RValue) -> bool:
    return isinstance(value, RMatrix) and value.print_method is _print_time_series


def ensure_one_based_index(table: pd.DataFrame) -> pd.DataFrame:
    """Replace pandas' default index, which starts at 0, with R's default row names."""
    has_default_index = table.index.equals(pd.RangeIndex(len(table)))
    return table.set_axis(build_default_row_names(len(table))) if has_default_index else table
