"""Evaluating the answer expressions: for the key, a student's answers or a misconception."""

from collections.abc import Mapping

import numpy as np

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.custom import SampleVariables, broadcast_custom_answer
from olslab.assignments.questions.expressions import (
    Quantities,
    evaluate_r_expression,
    list_expression_variables,
)
from olslab.assignments.questions.records import Misconception, Question


def list_expression_inputs(question: Question, expression: str) -> list[str]:
    """Return the quantities that one of the question's expressions reads."""
    if question.is_custom:
        return list(question.dependencies.values())
    return list_expression_variables(expression)


def evaluate_answer_expression(
    question: Question, expression: str, quantities: Quantities, sample_variables: SampleVariables
) -> np.ndarray:
    if question.is_custom:
        return np.asarray(
            broadcast_custom_answer(question, quantities, sample_variables), dtype=float
        )
    return evaluate_r_expression(expression, quantities)


def evaluate_choice_options(
    question: Question, quantities: Quantities, sample_variables: SampleVariables
) -> list[str]:
    """Return the distinct option names that a multiple-choice answer evaluates to."""
    if question.is_custom:
        names = broadcast_custom_answer(question, quantities, sample_variables)
    else:
        names = evaluate_r_expression(question.answer or "", quantities)
    return [name for name in dict.fromkeys(np.ravel(names).tolist()) if name in question.options]


def compute_quantities(
    assignment: Assignment,
    question_inputs: Quantities,
    sample_variables: SampleVariables,
    student_answers: Quantities | None = None,
    answer_mask: np.ndarray | bool = True,
    built_in_only: bool = False,
) -> Quantities:
    """Calculate each quantity with its first expression.

    In the scenarios where `answer_mask` is true, `student_answers` replace the calculated values,
    so that later quantities follow from them.
    """
    quantities, questions = dict(question_inputs), assignment.questions_by_quantity
    student_answers = student_answers or {}
    expressions = {
        name: alternatives[0]
        for name, alternatives in assignment.answer_expressions.items()
        if not (built_in_only and questions[name].is_custom)
    }
    answered_inputs = [name for name in student_answers if name not in expressions]
    for name in [*answered_inputs, *expressions]:
        if name in expressions:
            quantities[name] = evaluate_answer_expression(
                questions[name], expressions[name], quantities, sample_variables
            )
        if name in student_answers:
            quantities[name] = np.where(answer_mask, student_answers[name], quantities[name])
    return quantities


def apply_misconceptions(
    assignment: Assignment, question_inputs: Mapping[str, float]
) -> tuple[list[Misconception], dict[str, np.ndarray]]:
    """Return the misconception of each scenario, and the changed inputs in every scenario."""
    scenarios = [
        (misconception, substitution)
        for misconception in assignment.misconceptions
        for substitution in misconception.substitutions
    ]
    variables = {**question_inputs, "level": assignment.confidence_level}
    changed_inputs: dict[str, np.ndarray] = {}
    for index, (_, substitution) in enumerate(scenarios):
        for name, expression in substitution.items():
            values = changed_inputs.setdefault(
                name, np.full(len(scenarios), float(question_inputs[name]))
            )
            values[index] = evaluate_r_expression(expression, variables)
    return [misconception for misconception, _ in scenarios], changed_inputs
