"""Tolerances: bounds on the error of a student who rounds as the worksheet allows.

The worksheet allows rounding every step to some number of significant digits, reusing earlier
answers as written, and a critical value from a printed table. The worst-case error of each is
propagated through the answer expressions. This one error model gives every tolerance, and the
options and rows that tie with the correct one.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.calculation import (
    evaluate_answer_expression,
    evaluate_choice_options,
    list_expression_inputs,
)
from olslab.assignments.questions.custom import SampleVariables
from olslab.assignments.questions.records import Question

EXACT_QUANTITIES = (
    *("n", "df", "df_model", "scatter", "tails", "compounded", "null_value"),
    *("step_applied", "odds_converted", "upper_tail", "dispersion_rooted", "shift_sign"),
)
MIN_SIGNIFICANT_DIGITS, MAX_SIGNIFICANT_DIGITS = 6, 15
TIE_RATIO = 0.99  # a manual calculation cannot distinguish this fraction of the maximum from it
MAX_TOLERANCE_SCALE = 10  # times the key's tolerance
T_TABLE_ROUNDING_ERROR = 0.0005  # tables of t have three decimals

type ArraysByQuantity = dict[str, np.ndarray]  # each has one element per variant


class ToleranceInputs(NamedTuple):
    """The values of one variant from which its tolerances follow."""

    decimals_by_quantity: dict[str, int]
    quantities: dict[str, float]
    sample_variables: SampleVariables
    convergence_errors: dict[str, float]  # between programs, in the inputs of an iterative fit


def choose_significant_digits(sigma: float, slope: float, x: np.ndarray, y: np.ndarray) -> int:
    """Return the digits to keep in each step, allowing for cancellation, as between years."""
    largest_x = np.abs(x).max()
    largest_term = max(np.abs(y).max(), abs(slope) * largest_x)
    lost_digits = math.log10(max(largest_term / sigma, largest_x / (x.std() or largest_x), 1))
    return min(MIN_SIGNIFICANT_DIGITS + int(lost_digits), MAX_SIGNIFICANT_DIGITS)


def compute_tolerances(
    assignment: Assignment, variants: Sequence[ToleranceInputs]
) -> list[dict[str, float]]:
    """Return, for each variant, the tolerance of each quantity in its `decimals_by_quantity`."""
    errors, questions = _bound_errors(assignment, variants), assignment.questions_by_quantity
    return [
        {
            name: _choose_tolerance(questions[name], errors[name].item(index), decimals)
            for name, decimals in variant.decimals_by_quantity.items()
        }
        for index, variant in enumerate(variants)
    ]


def _bound_errors(assignment: Assignment, variants: Sequence[ToleranceInputs]) -> ArraysByQuantity:
    """Return the worst-case errors. A built-in expression is evaluated once for all variants."""
    expressions, questions = assignment.answer_expressions, assignment.questions_by_quantity
    quantities = _stack_values([variant.quantities for variant in variants])
    sample_variables = [variant.sample_variables for variant in variants]
    half_units = _stack_values(
        [
            {name: 10.0**-decimals / 2 for name, decimals in variant.decimals_by_quantity.items()}
            for variant in variants
        ]
    )
    roundoff = 5 * 10.0**-assignment.significant_digits  # the relative error of one rounding
    zeros = np.zeros(len(variants))
    errors = _bound_input_errors(quantities, roundoff, assignment.is_simple_regression)
    errors |= dict.fromkeys(EXACT_QUANTITIES, zeros) | {"critical": zeros + T_TABLE_ROUNDING_ERROR}
    convergence_errors = _stack_values([variant.convergence_errors for variant in variants])
    errors |= {name: errors.get(name, zeros) + error for name, error in convergence_errors.items()}
    input_names = [name for name in quantities if name not in expressions]
    for name in [*input_names, *expressions]:
        if name == "sse_a" and assignment.is_simple_regression:
            errors[name] = _bound_sse_error(quantities, errors, roundoff)
        elif name in expressions:
            changes = [
                _propagate_errors(questions[name], expression, quantities, errors, sample_variables)
                for expression in expressions[name]
            ]
            errors[name] = np.max(changes, axis=0)
        if name not in EXACT_QUANTITIES:
            # Its own rounding, and that of the products and quotients that use it.
            errors[name] = errors.get(name, zeros) + 3 * roundoff * abs(quantities[name])
        errors[name] = errors[name] + half_units.get(name, zeros)
    return errors


def _stack_values(values_by_variant: list[dict[str, float]]) -> ArraysByQuantity:
    """Return one array per name, with 0 for a variant that lacks the name."""
    names = dict.fromkeys(name for values in values_by_variant for name in values)
    return {
        name: np.array([values.get(name, 0.0) for values in values_by_variant]) for name in names
    }


def scale_tolerance(result: np.ndarray, expected: float, tolerance: float) -> np.ndarray:
    """Widen `tolerance` for a follow-through result: larger numbers have larger rounding errors."""
    scale: np.ndarray = np.clip(
        np.abs(result) / max(abs(expected), tolerance), 1, MAX_TOLERANCE_SCALE
    )
    return tolerance * scale


def find_accepted_options(
    question: Question,
    quantities: dict[str, float],
    tolerance_by_quantity: dict[str, float],
    sample_variables: SampleVariables,
) -> list[str]:
    """Return the correct option, then any that follows from inputs within their tolerances."""
    perturbed = {
        name: quantities[name] + tolerance_by_quantity.get(name, 0) * np.array([0, 1, -1])
        for name in list_expression_inputs(question, question.answer or "")
    }
    return evaluate_choice_options(question, quantities | perturbed, sample_variables)


def find_near_maximum_indices(values: np.ndarray) -> list[int]:
    """Return the index of the maximum, then of its ties. NaN, for leverage 1, counts as a tie."""
    max_index = int(np.nanargmax(values))
    tie_indices = np.flatnonzero(~(values < TIE_RATIO * values[max_index])).tolist()
    return [max_index, *(index for index in tie_indices if index != max_index)]


def _choose_tolerance(question: Question, error: float, decimals: int) -> float:
    if question.tolerance is not None:
        # Below half a unit in the last place, the correctly rounded answer could be rejected.
        return max(question.tolerance, _round_up_to_two_digits(10.0**-decimals / 1.99))
    if question.is_custom and not decimals:  # one unit would accept a count that is off by one
        return _round_up_to_two_digits(error)
    return _round_up_to_two_digits(max(10.0**-decimals, error))


def _propagate_errors(
    question: Question,
    expression: str,
    quantities: ArraysByQuantity,
    errors: ArraysByQuantity,
    sample_variables: list[SampleVariables],
) -> np.ndarray:
    """Return the change in `expression` if the errors of all its inputs act in one direction."""
    names = list_expression_inputs(question, expression)
    perturbed = {  # one row per variant, and one column per scenario
        name: quantities[name][:, None] + np.outer(errors[name], signs)
        for name, signs in zip(names, _build_perturbations(len(names)), strict=True)
    }
    if question.is_custom:  # it may read the variant's own `fit` and `data`
        rows = [
            evaluate_answer_expression(
                question, expression, {name: perturbed[name][index] for name in names}, variables
            )
            for index, variables in enumerate(sample_variables)
        ]
        results = np.array(rows)
    else:
        flattened = {name: values.ravel() for name, values in perturbed.items()}
        results = evaluate_answer_expression(question, expression, flattened, {})
    variant_count = len(sample_variables)
    results = results.reshape(variant_count, -1)
    changes = np.abs(results[:, 1:] - results[:, :1]).reshape(variant_count, 2, -1)
    # fmax ignores the NaN of a perturbation that leaves the expression's domain.
    total_change: np.ndarray = np.fmax.reduce(changes, axis=1, initial=0).sum(axis=1)
    return total_change


@cache
def _build_perturbations(input_count: int) -> np.ndarray:
    """Return a column of zeros, then one that raises each input, then one that lowers each."""
    return np.hstack([np.zeros((input_count, 1)), np.eye(input_count), -np.eye(input_count)])


def _bound_input_errors(
    quantities: ArraysByQuantity, roundoff: float, is_simple_regression: bool
) -> ArraysByQuantity:
    if not is_simple_regression:
        return {"others": 3 * roundoff * quantities["size_of_others"]}
    n, sxx, syy = quantities["n"], quantities["sxx"], quantities["sse_c"]
    # A deviation has the rounding errors of the value and of the mean.
    x_error, y_error = (
        2 * roundoff * quantities["largest_x"],
        2 * roundoff * quantities["largest_y"],
    )
    return {
        "sxx": _bound_dot_product_error(n, sxx, x_error, sxx, x_error, roundoff),
        "sxy": _bound_dot_product_error(n, sxx, x_error, syy, y_error, roundoff),
        "sse_c": _bound_dot_product_error(n, syy, y_error, syy, y_error, roundoff),
    }


def _bound_sse_error(
    quantities: ArraysByQuantity, errors: ArraysByQuantity, roundoff: float
) -> np.ndarray:
    n, sse, largest_x = quantities["n"], quantities["sse_a"], quantities["largest_x"]
    residual_error = 2 * roundoff * (quantities["largest_y"] + abs(quantities["slope"]) * largest_x)
    sum_error = _bound_dot_product_error(n, sse, residual_error, sse, residual_error, roundoff)
    # SSE is at its minimum, so an error in the fitted line has only a second-order effect.
    line_error = errors["intercept"] + errors["slope"] * largest_x
    line_effect: np.ndarray = n * line_error * (line_error + 2 * residual_error)
    total_error: np.ndarray = sum_error + line_effect
    return total_error


def _bound_dot_product_error(
    n: np.ndarray,
    a_sum_sq: np.ndarray,
    a_error: np.ndarray,
    b_sum_sq: np.ndarray,
    b_error: np.ndarray,
    roundoff: float,
) -> np.ndarray:
    """Bound the error of Σab by Cauchy–Schwarz, from Σa², Σb² and the error of each a and b."""
    a_norm, b_norm = np.sqrt(a_sum_sq), np.sqrt(b_sum_sq)
    cross_terms = a_error * b_norm + b_error * a_norm
    propagated = np.sqrt(n) * cross_terms + n * a_error * b_error
    total_error: np.ndarray = propagated + 3 * roundoff * a_norm * b_norm
    return total_error


def _round_up_to_two_digits(value: float) -> float:
    decimals = 1 - math.floor(math.log10(value))
    return round(math.ceil(round(value * 10.0**decimals, 6)) * 10.0**-decimals, decimals)
