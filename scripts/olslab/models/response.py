"""The response of a GLM as numbers and weights, checked against the range of its family."""

from dataclasses import dataclass

import numpy as np

from olslab.errors import DataError
from olslab.formula.model_frame import ModelFrame
from olslab.models.families import Family, flag_non_integers
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call
from olslab.r.values import (
    CharacterVector,
    Factor,
    LabelledFactor,
    LogicalVector,
    VariableMatrix,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
)

_MAX_LISTED_LEVELS = 6
_SUCCESS_COUNT_TOLERANCE = 1e-3


@dataclass(frozen=True)
class EncodedResponse:
    """The response of each row. A binomial one is the proportion of successes."""

    values: np.ndarray
    weights: np.ndarray | None  # the `weights` argument, times the trials of a cbind() response
    trials: np.ndarray | None = None  # the row sums of a cbind() response
    success_label: str | None = None  # such as "yes"; None if the response is plain numbers
    failure_label: str | None = None


def encode_response(frame: ModelFrame, family: Family) -> EncodedResponse:
    """Convert the response of `frame`. Raise DataError for a value outside the family's range."""
    value, name = _resolve_value_labels(frame.response_value, family), frame.terms.response_name
    has_two_columns = isinstance(value, VariableMatrix) and len(value.suffixes) == 2
    if not family.is_binomial and (has_two_columns or isinstance(value, Factor)):
        kind = "has two columns" if has_two_columns else "is text or a factor"
        raise DataError(
            f"The response {name} {kind}, which needs `family` 'binomial' or 'quasibinomial'; "
            f"got {family.name!r}."
        )
    if isinstance(value, Factor):
        return _encode_factor(value, frame)
    if isinstance(value, VariableMatrix) and has_two_columns:
        return _encode_counts(value, frame)
    y = coerce_to_numeric(value)
    if family.is_binomial and frame.weights is not None:
        y = np.where(frame.weights > 0, y, 0)  # a proportion of no trials is arbitrary
    _check_range(y, frame, family)
    if family.is_binomial and isinstance(value, LogicalVector):
        return EncodedResponse(y, frame.weights, None, "TRUE", "FALSE")
    return EncodedResponse(y, frame.weights)


def describe_non_integer_response(
    response: EncodedResponse, frame: ModelFrame, family: Family
) -> str | None:
    """Return a warning if a binomial or Poisson response implies a count that is not whole."""
    if family.name == "poisson":
        counts, noun = response.values, "count"
        is_fractional = flag_non_integers(counts)
        advice = "For a rate, model the count with offset(log(exposure))"
    elif family.name == "binomial":
        trials = response.weights if response.trials is None else response.trials
        counts = response.values if trials is None else response.values * trials
        is_fractional, noun = flag_non_integers(counts, _SUCCESS_COUNT_TOLERANCE), "success count"
        advice = "For a proportion, pass the number of trials as `weights`"
    else:
        return None
    if not is_fractional.any():
        return None
    index = int(is_fractional.argmax())
    return (
        f"The {noun} in row {frame.rows[index]} is {counts[index]:g}, not a whole number, so the "
        f"{family.name} standard errors and AIC are invalid. {advice}, or use `family` "
        f"'quasi{family.name}'."
    )


def _resolve_value_labels(value: VectorValue, family: Family) -> VectorValue:
    """Use an SPSS or Stata column's codes, unless only its labels can be a binomial response."""
    if not isinstance(value, LabelledFactor):
        return value
    if not family.is_binomial:
        return value.underlying_values
    if {value.code_by_label[level] for level in value.levels} == {0, 1}:
        return value.with_levels(sorted(value.levels, key=lambda x: value.code_by_label[x] == 1))
    return value


def _encode_factor(value: Factor, frame: ModelFrame) -> EncodedResponse:
    """Count the first level as failure and every other level as success, as R does."""
    used = value.with_levels(value.used_levels)
    factor = coerce_to_factor(used)
    levels, name = factor.levels, frame.terms.response_name
    if len(levels) == 1:
        raise DataError(
            f"The response {name} has only the value {levels[0]!r} on the rows used; "
            "a binomial response needs two."
        )
    if len(levels) > 2 and isinstance(value, CharacterVector | LabelledFactor):
        counts = np.bincount(factor.codes)
        index = int((factor.codes == counts.argmin()).argmax())
        listed = ", ".join(map(repr, levels[:_MAX_LISTED_LEVELS]))
        raise DataError(
            f"The response {name} has {len(levels)} values, among them {listed}; a binomial "
            f"response needs two. The rarest is {levels[int(counts.argmin())]!r}, in row "
            f"{frame.rows[index]}. Correct it, or write the success as a condition: "
            f'{name} == "{levels[int(counts.argmax())]}".'
        )
    is_success = (factor.codes > 0).astype(float)
    return EncodedResponse(is_success, frame.weights, None, " or ".join(levels[1:]), levels[0])


def _encode_counts(value: VariableMatrix, frame: ModelFrame) -> EncodedResponse:
    counts, node = value.values, frame.terms.variables[0]
    labels = list(value.suffixes)
    if isinstance(node, Call) and node.function == "cbind" and len(node.arguments) == 2:
        labels = [deparse_expression(argument) for _, argument in node.arguments]
    if counts.min() < 0:
        row, column = np.argwhere(counts < 0)[0].tolist()
        raise DataError(
            f"The count {labels[column]} is {counts[row, column]:g} in row {frame.rows[row]}; "
            "cbind(successes, failures) needs counts of at least 0."
        )
    trials = counts.sum(axis=1)
    weights = trials * frame.weights_or_ones
    if not weights.any():
        raise DataError("No rows are left: every row has zero trials or a weight of zero.")
    proportions = counts[:, 0] / np.where(trials > 0, trials, 1)
    return EncodedResponse(proportions, weights, trials, *labels)


def _check_range(y: np.ndarray, frame: ModelFrame, family: Family) -> None:
    if family.is_binomial:
        is_invalid = (y < 0) | (y > 1)
        expected = (
            "values from 0 to 1. Write other codes as factor(...) or a condition, "
            "and counts as cbind(successes, failures)"
        )
    elif family.is_poisson:
        is_invalid, expected = y < 0, "values of at least 0"
    else:
        is_invalid, expected = y <= family.mean_range[0], "values above 0"
    if is_invalid.any():
        index = int(is_invalid.argmax())
        raise DataError(
            f"The response {frame.terms.response_name} is {y[index]:g} in row "
            f"{frame.rows[index]}, but the {family.name} family needs {expected}."
        )
