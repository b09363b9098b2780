"""Evaluation of the per-row arguments of a model: `subset`, `weights` and `cluster`."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
import numpy.typing as npt
import pandas as pd

from olslab.errors import DataError, FormulaError
from olslab.formula.evaluator import FormulaEvaluator
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Constant, Name, Node, resolve_column_names
from olslab.r.syntax.parser import parse_expression
from olslab.r.text import resolve_column_name
from olslab.r.values import (
    Factor,
    LabelledFactor,
    LogicalVector,
    NumericVector,
    VectorValue,
    coerce_to_numeric,
    compute_missing_mask,
    get_backing_array,
)

# A column name, an R expression, or one value per row.
type RowArgument = str | npt.ArrayLike


def parse_column_or_expression(text: str, columns: Iterable[object]) -> Node:
    """Parse `text`, unless it is the name of a column, which may contain any characters."""
    columns = tuple(columns)
    if (name := resolve_column_name(text, columns)) in columns:
        return Name(name)
    return resolve_column_names(parse_expression(text), columns)


def _align_to_rows(row_values: RowArgument, index: pd.Index) -> NumericVector:
    """Convert to one float per row. A Series is aligned by row name."""
    if isinstance(row_values, pd.Series) and not row_values.index.equals(index):
        if not _covers_index(row_values, index):
            raise DataError("The Series has other row names than the data; pass its .to_numpy().")
        row_values = row_values.reindex(index)
    try:
        values = np.array(row_values, dtype=float)
    except TypeError, ValueError:
        raise DataError("Weights must be numbers, and a subset True or False.") from None
    if values.shape != index.shape:
        raise DataError(f"{values.size} values were given for the {len(index)} rows of the data.")
    return values


def _covers_index(series: pd.Series, index: pd.Index) -> bool:
    return series.index.is_unique and bool(index.isin(series.index).all())


def evaluate_weights(
    weights: RowArgument | Node, evaluator: FormulaEvaluator, allow_scalar: bool = False
) -> NumericVector:
    """Return one weight per row. `allow_scalar` adds predict.lm()'s forms: 2, and ~ 1/x."""
    if allow_scalar and isinstance(weights, Real):
        return np.array([weights], dtype=float)
    if isinstance(weights, str):
        text = weights.removeprefix("~") if allow_scalar else weights
        node = parse_column_or_expression(text, evaluator.columns)
    elif isinstance(weights, Node):
        node = weights
    else:
        return _align_to_rows(weights, evaluator.data.index)
    if allow_scalar and isinstance(node, Constant):
        value = evaluator.evaluate_expression(node)
    else:
        value = evaluator.evaluate_per_row(node)
    if isinstance(value, Factor) and not isinstance(value, LabelledFactor):
        raise DataError(
            f"The weights {deparse_expression(node)} are text or a factor; they must be numbers."
        )
    return coerce_to_numeric(value)


def validate_weights(weights: NumericVector, row_names: pd.Index) -> NumericVector:
    if weights.min() < 0:
        raise DataError(f"The weight of row {row_names[int(weights.argmin())]} is negative.")
    if weights.max() == 0:
        raise DataError("No rows are left: every weight is zero.")
    return weights


def evaluate_subset(subset: RowArgument, evaluator: FormulaEvaluator) -> tuple[np.ndarray, int]:
    """Return the indices of the selected rows, and the number of rows whose condition is NA."""
    row_names = evaluator.data.index
    selector: VectorValue
    if isinstance(subset, str):
        node = parse_column_or_expression(subset, evaluator.columns)
        selector = evaluator.evaluate_expression(node)
    elif (inferred_type := pd.api.types.infer_dtype(subset)) == "boolean":
        selector = LogicalVector(_align_to_rows(subset, row_names))
    elif isinstance(subset, pd.Index):
        selector = _look_up_row_numbers(subset, row_names)
    elif inferred_type == "string":
        selector = _look_up_row_numbers(pd.Index(np.asarray(subset)), row_names)
    else:
        selector = np.asarray(subset)

    missing_count = 0
    if isinstance(selector, LogicalVector) and selector.values.shape == row_names.shape:
        row_indices = np.flatnonzero(selector.values == 1)
        missing_count = int(compute_missing_mask(selector).sum())
    elif isinstance(selector, np.ndarray) and selector.dtype.kind in "if":
        row_indices = _convert_row_numbers(np.ravel(selector), len(row_names))
    else:
        raise FormulaError("A subset is a condition on the columns, or row numbers.")
    if len(row_indices) == 0:
        raise DataError("No rows are left: none is in the subset.")
    return row_indices, missing_count


def _look_up_row_numbers(selected_names: pd.Index, row_names: pd.Index) -> NumericVector:
    if not row_names.is_unique:
        raise DataError("The data repeats row names, so give the subset as True or False per row.")
    row_indices = row_names.get_indexer(selected_names)
    if (row_indices < 0).any():
        unknown_name = selected_names[int(row_indices.argmin())]
        raise DataError(f"The subset names the row {unknown_name}, which is not there.")
    return row_indices + 1.0


def _convert_row_numbers(row_numbers: NumericVector, row_count: int) -> np.ndarray:
    """Convert R's one-based row numbers to indices. Negative numbers exclude rows."""
    if not (np.all((row_numbers >= 1) & (row_numbers <= row_count)) or np.all(row_numbers <= -1)):
        raise DataError(
            f"Row numbers in a subset run from 1 to {row_count}, or are all negative to leave "
            "rows out. For a 0/1 column, write a condition such as keep == 1."
        )
    row_indices = np.asarray(np.minimum(np.abs(row_numbers), row_count + 1) - 1, dtype=np.intp)
    if np.any(row_numbers < 0):
        return np.setdiff1d(np.arange(row_count), row_indices)
    return row_indices


def encode_clusters(
    clusters: RowArgument, data: pd.DataFrame, row_indices: np.ndarray | None
) -> np.ndarray:
    """Return a cluster code, or −1 for NA, for each row of `data` in `row_indices`."""
    if isinstance(clusters, str) and (name := resolve_column_name(clusters, data)) in data:
        clusters = data[name]
    elif isinstance(clusters, str):
        node = parse_expression(clusters.removeprefix("~"))
        value = FormulaEvaluator(data).evaluate_per_row(node)
        clusters = np.where(compute_missing_mask(value), np.nan, get_backing_array(value))
    elif isinstance(clusters, pd.Series) and _covers_index(clusters, data.index):
        clusters = clusters.reindex(data.index)
    used_row_count = len(data) if row_indices is None else len(row_indices)
    if np.shape(clusters) not in ((len(data),), (used_row_count,)):
        raise DataError(f"`cluster` is one column, or a value for each of the {len(data)} rows.")
    column = (
        clusters
        if isinstance(clusters, pd.Series | np.ndarray)
        else np.asarray(clusters, dtype=object)
    )
    codes, distinct = pd.factorize(column)
    if pd.api.types.infer_dtype(np.asarray(distinct)) == "string":
        codes = Factor(codes, tuple(distinct)).merge_duplicate_levels().codes
    return codes if row_indices is None or len(codes) != len(data) else codes[row_indices]
