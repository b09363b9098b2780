"""What templates/practice/checking.js needs to give the verdict of `olslab grade` on one entry."""

from typing import NotRequired, TypedDict

import numpy as np

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.calculation import (
    apply_misconceptions,
    compute_quantities,
    evaluate_answer_expression,
)
from olslab.assignments.questions.custom import deserialize_sample
from olslab.assignments.questions.option_misconceptions import find_option_misconceptions
from olslab.assignments.questions.records import Question, QuestionKind
from olslab.assignments.questions.tolerances import scale_tolerance
from olslab.assignments.records import AnswerKey
from olslab.grading.scoring import MAX_P_VALUE_BOUND


class MisconceptionCheck(TypedDict):
    name: str
    value: float
    tolerance: float


class AnswerCheck(TypedDict):
    """The script's data for one question. The keys from `value` on are a number's."""

    kind: QuestionKind
    accepted: NotRequired[tuple[str, ...]]  # option numbers or row names
    optionMisconceptions: NotRequired[dict[str, str]]  # their names, by option number
    value: NotRequired[float]
    tolerance: NotRequired[float]
    decimalPlaces: NotRequired[int]
    isProportion: NotRequired[bool]
    maxBound: NotRequired[float]  # the largest b for which "< b" stands for `value`
    misconceptions: NotRequired[list[MisconceptionCheck]]  # the first match is reported


def build_answer_checks(assignment: Assignment, key: AnswerKey) -> dict[str, AnswerCheck]:
    """Return the check of each question in `key`, by question ID."""
    misconceptions, changed_inputs = apply_misconceptions(assignment, key.quantities)
    sample_variables = deserialize_sample(assignment, key.sample)
    quantities = compute_quantities(assignment, key.quantities | changed_inputs, sample_variables)

    def list_misconception_checks(question: Question) -> list[MisconceptionCheck]:
        answer = key.answers[question.id]
        results = [
            evaluate_answer_expression(question, expression, quantities, sample_variables)
            for expression in assignment.answer_expressions.get(question.quantity, [])
        ] or [np.asarray(quantities[question.quantity])]
        columns = [np.broadcast_to(result, len(misconceptions)) for result in results]
        values = np.column_stack(columns).astype(float)
        tolerances = scale_tolerance(values, answer.numeric_value, answer.tolerance)
        checks: dict[float, MisconceptionCheck] = {}
        for row, column in np.argwhere(np.isfinite(values)).tolist():
            value, tolerance = values.item(row, column), tolerances.item(row, column)
            check = MisconceptionCheck(
                name=misconceptions[row].name, value=value, tolerance=tolerance
            )
            checks.setdefault(value, check)
        return [check for value, check in checks.items() if value != answer.value]

    def build_check(question: Question) -> AnswerCheck:
        answer = key.answers[question.id]
        if question.options:
            by_number = find_option_misconceptions(assignment, question, key)
            return AnswerCheck(
                kind=question.kind,
                accepted=answer.accepted_strings,
                optionMisconceptions={number: item.name for number, item in by_number.items()},
            )
        if not question.is_numeric:
            return AnswerCheck(kind=question.kind, accepted=answer.accepted_strings)
        decimal_places = assignment.decimal_places[question.id]
        return AnswerCheck(
            kind=question.kind,
            value=answer.numeric_value,
            tolerance=answer.tolerance,
            decimalPlaces=decimal_places,
            isProportion=question.is_proportion,
            maxBound=max(10.0**-decimal_places, MAX_P_VALUE_BOUND if question.is_proportion else 0),
            misconceptions=list_misconception_checks(question),
        )

    return {name: build_check(assignment.questions[name]) for name in key.answers}
