"""Standardization: the same model on z-scores, so that its slopes are in standard deviations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.errors import FormulaError
from olslab.models.base import FittedModel
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import (
    Call,
    Name,
    Node,
    OperatorChain,
    collect_variable_names,
    walk_nodes,
)
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import Factor, coerce_to_numeric, convert_series_to_vector

_SCALE_INVARIANT_FUNCTIONS = {"I", "poly", "scale"}


def standardize_model(
    model: FittedModel, spec: ModelSpec, data: pd.DataFrame
) -> tuple[ModelSpec, pd.DataFrame]:
    """Return the spec and data of the standardized model. Factors are unchanged.

    Columns are scaled before their products and powers are formed. A z-score has no logarithm,
    so a variable such as log(x) is scaled as a whole.
    """
    frame, terms = model.frame, model.frame.terms
    if terms.offsets:
        raise FormulaError("An offset has fixed units, so a model with one cannot be standardized.")
    data = data[[c for c in data if str(c) in frame.source_columns]].rename(columns=str)
    data = data.copy(deep=False) if frame.row_indices is None else data.iloc[frame.row_indices]
    variable_indices = [0, *terms.predictor_indices]
    numeric_indices = [i for i in variable_indices if not isinstance(frame.variables[i], Factor)]
    unscaled_indices = [
        i
        for i in variable_indices
        if i not in numeric_indices or not _is_polynomial(terms.variables[i])
    ]
    if not isinstance(terms.variables[0], Name):
        unscaled_indices.append(0)  # a computed response is scaled as a whole
    unscaled_columns = terms.collect_source_columns(unscaled_indices)

    labels = list(terms.labels)
    for i in numeric_indices:
        if unscaled_columns & set(collect_variable_names(terms.variables[i])):
            if getattr(frame.variables[i], "suffixes", "1")[1:]:
                continue  # a spline's columns have no units
            centre, std_dev = _compute_moments(coerce_to_numeric(frame.variables[i]), frame.weights)
            scale_arguments = "" if frame.weights is None else f", {centre!r}, {std_dev!r}"
            labels[i] = deparse_expression(parse_expression(f"scale({labels[i]}{scale_arguments})"))
    for name in terms.collect_source_columns(numeric_indices) - unscaled_columns:
        if name in data:
            values = coerce_to_numeric(convert_series_to_vector(data[name]))
            centre, std_dev = _compute_moments(values, frame.weights)
            data[name] = (values - centre) / (std_dev or 1)
    formula = replace(terms, labels=tuple(labels)).format_formula(terms.terms)
    return replace(spec, formula=formula, weights=frame.weights, subset=None), data


def _is_polynomial(node: Node) -> bool:
    for part in walk_nodes(node):
        if isinstance(part, Call) and part.function not in _SCALE_INVARIANT_FUNCTIONS:
            return False
        if isinstance(part, OperatorChain) and not all(
            operator in "+-*" or (operator == "^" and deparse_expression(operand).isdecimal())
            for operator, operand in part.rest
        ):
            return False
    return True


def _compute_moments(values: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    """Return the weighted mean and standard deviation."""
    variance = np.cov(values, aweights=weights)
    return float(np.average(values, weights=weights)), float(np.sqrt(variance))
