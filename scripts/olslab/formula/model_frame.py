"""The model frame: each variable of a formula, evaluated on the rows that the model can use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from olslab.errors import DataError, FormulaError, OlslabError, format_suggestion, warn_user
from olslab.formula.arguments import TransformState
from olslab.formula.bases import estimate_column_count
from olslab.formula.evaluator import FormulaEvaluator
from olslab.formula.row_selection import (
    RowArgument,
    evaluate_subset,
    evaluate_weights,
    parse_column_or_expression,
    validate_weights,
)
from olslab.formula.terms import ModelTerms, Term, expand_formula, format_variable_label
from olslab.r.syntax.nodes import Name, Node, collect_variable_names
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import (
    CharacterVector,
    ContrastSpec,
    Factor,
    LabelledFactor,
    LogicalVector,
    NumericVector,
    VariableMatrix,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
    compute_missing_mask,
    get_backing_array,
    select_value_rows,
)

MAX_MODEL_CELLS = 500_000_000


@dataclass(frozen=True)
class ModelFrame:
    terms: ModelTerms
    variables: dict[int, VectorValue]  # keyed by index in `terms.variables`
    rows: pd.Index
    row_indices: np.ndarray | None  # of `rows` in the data; None for all rows, in order
    weights: NumericVector | None
    missing_row_count: int
    transform_states: dict[Node, TransformState]
    weights_expression: Node | None = None  # for new rows; None unless `weights` reads a column

    @property
    def source_columns(self) -> list[str]:
        """The data's columns that the formula, the weights and the subset read."""
        states = self.transform_states.items()
        return [node.name for node, state in states if isinstance(node, Name) and state]

    @property
    def weight_columns(self) -> list[str]:
        """The data's columns that `weights_expression` reads."""
        if self.weights_expression is None:
            return []
        names = collect_variable_names(self.weights_expression)
        return [name for name in names if name in self.source_columns]

    @property
    def factors(self) -> dict[int, Factor]:
        """The predictors that are factors, keyed by variable index."""
        return {
            index: value
            for index in self.terms.predictor_indices
            if isinstance(value := self.variables[index], Factor)
        }

    @property
    def weights_or_ones(self) -> NumericVector:
        return np.ones(len(self.rows)) if self.weights is None else self.weights

    @property
    def response_value(self) -> VectorValue:
        """The response as an R value; see `allow_categorical_response` in `build_model_frame`."""
        return self.variables[0]

    @property
    def response(self) -> NumericVector:
        """The response as numbers. Raises FormulaError for a factor, text or several columns."""
        return coerce_to_numeric(self.response_value)

    @property
    def offset(self) -> NumericVector | None:
        offsets = [coerce_to_numeric(self.variables[index]) for index in self.terms.offsets]
        return np.sum(offsets, axis=0) if offsets else None

    @property
    def response_minus_offset(self) -> NumericVector:
        offset = self.offset
        return self.response if offset is None else self.response - offset


def build_model_frame(
    formula: str,
    data: pd.DataFrame,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    contrasts: Mapping[str, ContrastSpec] | None = None,
    *,
    allow_categorical_response: bool = False,
) -> ModelFrame:
    """Build the frame in R's order: transform all rows, take the subset, drop incomplete rows.

    With `allow_categorical_response`, the response may also be a factor, text or a two-column
    matrix such as `cbind(successes, failures)`, and `response_value` keeps its type. As in R's
    glm(), a factor loses its unused levels.
    """
    evaluator = FormulaEvaluator(data)
    terms = expand_formula(formula, tuple(evaluator.columns))
    if len(data) == 0:
        raise DataError("The data has no rows.")
    _check_cell_count(terms, len(data))
    values = [evaluator.evaluate_per_row(node) for node in terms.variables]
    labels = list(terms.labels)
    values[0] = _validate_response(values[0], labels[0], allow_categorical_response)
    if weights is not None:
        values.append(evaluate_weights(weights, evaluator))
        labels.append("the weights")

    row_indices, missing_row_count = None, 0
    if subset is not None:
        row_indices, missing_row_count = evaluate_subset(subset, evaluator)
        values = [select_value_rows(value, row_indices) for value in values]
    unchecked = [index for index, value in enumerate(values) if not _is_all_finite(value)]
    if unchecked:
        complete_rows = _find_complete_rows((labels[index], values[index]) for index in unchecked)
        missing_row_count += len(get_backing_array(values[0])) - len(complete_rows)
        values = [select_value_rows(value, complete_rows) for value in values]
        row_indices = complete_rows if row_indices is None else row_indices[complete_rows]
    rows = data.index if row_indices is None else data.index[row_indices]

    predictor_indices = terms.predictor_indices
    for index in unchecked:
        if index in (0, *predictor_indices, *terms.offsets, len(terms.variables)):
            _check_finite(values[index], labels[index], rows)
    if isinstance(response := values[0], Factor) and not isinstance(response, CharacterVector):
        values[0] = response.with_levels(response.used_levels)
    factors = {
        index: _drop_unused_levels(values[index], labels[index])
        for index in predictor_indices
        if isinstance(values[index], Factor | LogicalVector)
    }
    factors = _assign_contrasts(factors, terms, contrasts or {})
    row_weights = None
    if weights is not None:
        row_weights = validate_weights(coerce_to_numeric(values.pop()), rows)
    return ModelFrame(
        terms,
        dict(enumerate(values)) | factors,
        rows,
        row_indices,
        row_weights,
        missing_row_count,
        evaluator.transform_states,
        _parse_weights_expression(weights, evaluator),
    )


def build_prediction_frame(training_frame: ModelFrame, data: pd.DataFrame) -> ModelFrame:
    """Evaluate the predictors on new rows, with the transformations and levels of the fit."""
    terms = training_frame.terms
    evaluator = FormulaEvaluator(data, dict(training_frame.transform_states))
    variables = {}
    for index in (*terms.predictor_indices, *terms.offsets):
        value = evaluator.evaluate_per_row(terms.variables[index])
        if isinstance(fitted_value := training_frame.variables[index], Factor):
            try:
                aligned = coerce_to_factor(value).align_to_fitted_levels(fitted_value.levels)
            except DataError as error:
                raise DataError(f"In {terms.labels[index]}: {error}") from None
            value = replace(fitted_value, codes=aligned.codes)
        _check_finite(value, terms.labels[index], data.index)
        variables[index] = value
    return ModelFrame(terms, variables, data.index, None, None, 0, training_frame.transform_states)


def normalize_variable_label(name: str) -> str:
    """Convert a predictor as the user typed it to its form in `ModelTerms.labels`."""
    try:
        return format_variable_label(parse_expression(name))
    except FormulaError:
        return format_variable_label(Name(name))


def _check_cell_count(terms: ModelTerms, row_count: int) -> None:
    """Reject an oversized frame before any variable is evaluated."""
    column_count = sum(map(estimate_column_count, terms.variables))
    if row_count * column_count > MAX_MODEL_CELLS:
        raise DataError(
            f"The formula's variables would fill {row_count} rows and {column_count} columns. "
            f"The limit is {MAX_MODEL_CELLS} cells."
        )


def _validate_response(value: VectorValue, label: str, allow_categorical: bool) -> VectorValue:
    if isinstance(value, VariableMatrix) and len(value.suffixes) > (2 if allow_categorical else 1):
        supported = "one or two are" if allow_categorical else "one is"
        raise FormulaError(f"The response {label} has several columns; {supported} supported.")
    if allow_categorical:
        return value
    if isinstance(value, LabelledFactor):
        value = value.underlying_values
    if isinstance(value, Factor):
        raise DataError(
            f"The response {label} is text or a factor; lm() needs numbers. "
            "For two categories, use the `family` 'binomial' of glm()."
        )
    return value


def _is_all_finite(value: VectorValue) -> bool:
    """Rule out NA and Inf in one pass. A sum that overflows gives a false negative."""
    if isinstance(value, Factor):
        return bool(value.codes.min() >= 0)
    with np.errstate(all="ignore"):
        return bool(np.isfinite(get_backing_array(value).sum()))


def _find_complete_rows(labelled_values: Iterable[tuple[str, VectorValue]]) -> np.ndarray:
    masks = [(label, compute_missing_mask(value)) for label, value in labelled_values]
    complete_rows = np.flatnonzero(~np.logical_or.reduce([mask for _, mask in masks]))
    if len(complete_rows) == 0:
        labels = ", ".join(label for label, mask in masks if mask.any())
        raise DataError(f"No rows are left: every row has a missing value in {labels}.")
    return complete_rows


def _check_finite(value: VectorValue, label: str, rows: pd.Index) -> None:
    infinite_rows = np.nonzero(np.isinf(get_backing_array(value)))[0]
    if infinite_rows.size:
        raise DataError(f"There is an infinite value in {label}, in row {rows[infinite_rows[0]]}.")


def _drop_unused_levels(value: VectorValue, label: str) -> Factor:
    try:
        factor = coerce_to_factor(value)
    except OlslabError as error:
        raise DataError(f"In {label}: {error}") from None
    if isinstance(value, LogicalVector):  # R keeps both FALSE and TRUE, used or not
        return factor
    if len(factor.used_levels) < 2:
        raise DataError(
            f"{label} has only the level {factor.used_levels[0]!r} on the rows used; "
            "a factor needs two."
        )
    if factor.contrasts is not None and len(factor.used_levels) < len(factor.levels):
        warn_user(f"{label} loses its contrasts, as some levels have no rows.")
        factor = replace(factor, contrasts=None)
    return factor.with_levels(factor.used_levels)


def _assign_contrasts(
    factors: dict[int, Factor], terms: ModelTerms, contrasts: Mapping[str, ContrastSpec]
) -> dict[int, Factor]:
    index_by_label = {terms.labels[index]: index for index in factors}
    factors = dict(factors)
    for name, contrast_spec in contrasts.items():
        index = index_by_label.get(normalize_variable_label(name))
        if index is None:
            hint = "Put a column of codes in factor()."
            if factors:
                hint = format_suggestion(name, index_by_label)
            raise FormulaError(
                f"`contrasts` names {name!r}, which is no factor of the model. {hint}"
            )
        factors[index] = replace(factors[index], contrasts=contrast_spec)
    return factors


def _parse_weights_expression(
    weights: RowArgument | None, evaluator: FormulaEvaluator
) -> Node | None:
    """Return the expression if it reads a column. One such as 1:50 cannot apply to new rows."""
    if not isinstance(weights, str):
        return None
    node = parse_column_or_expression(weights, evaluator.columns)
    return node if evaluator.columns.keys() & collect_variable_names(node) else None


def find_terms(terms: ModelTerms, name: str) -> list[Term]:
    """Return the term labelled `name`, in any order of its variables, and those of that column.

    The terms of a column use no other column: factor(cyl) for cyl, or x and I(x^2) for x.
    """
    variable_labels = {normalize_variable_label(part) for part in name.split(":")}
    return [
        term
        for term in terms.terms
        if terms.get_variable_labels(term) == variable_labels
        or terms.format_term_label(term) == normalize_variable_label(name)
        or terms.collect_source_columns(term) == {name}
    ]
