"""Checking that no question shows a number that its worksheet asks for.

One number has many names: `pre`, `r_squared`, a custom `summary(fit)$r.squared`, and a cell of a
printout. They are therefore compared by value, on samples that no student gets.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from olslab.assignments.answer_key import compute_variant_quantities
from olslab.assignments.definition import Assignment
from olslab.assignments.questions.banks import can_share_worksheet
from olslab.assignments.questions.expressions import list_expression_variables
from olslab.assignments.questions.printouts import get_fit, is_same_value, list_printed_numbers
from olslab.assignments.questions.records import Question
from olslab.assignments.records import Student
from olslab.assignments.sampling import draw_student_sample
from olslab.errors import ConfigError

TRIAL_SAMPLE_COUNT = 9


class _TrialSample(NamedTuple):
    quantities: dict[str, float]
    printed_values: dict[str, list[float]]  # by printout name


def check_shown_numbers(
    assignment: Assignment, data: pd.DataFrame, locations: Mapping[str, str]
) -> None:
    """Raise ConfigError if a question discloses an answer, or `reads` one that it does not show.

    `locations` has the prefix of the error messages on each question that comes from a bank.
    """
    showing = [
        question
        for question in assignment.questions.values()
        if question.printout_names or question.shown_quantities or question.is_read_from_printout
    ]
    if not showing or not (trials := _solve_trial_samples(assignment, data)):
        return
    for question in showing:
        if problem := _describe_problem(question, assignment, trials):
            location = locations.get(question.id, "")
            raise ConfigError(f"{location}The question {question.id!r} {problem}")


def _solve_trial_samples(assignment: Assignment, data: pd.DataFrame) -> list[_TrialSample]:
    names = {name for question in assignment.questions.values() for name in question.printout_names}
    trials, level = [], assignment.confidence_level
    for number in range(TRIAL_SAMPLE_COUNT):
        sample = draw_student_sample(data, assignment, Student(f"trial\n{number}"))
        with suppress(ConfigError):  # a student's variant will raise it too, with its ID
            variant = compute_variant_quantities(sample, assignment)
            fit = get_fit(variant.sample_variables)
            printed_values = {
                name: [cell.value for cell in list_printed_numbers(name, fit, level)]
                for name in names
            }
            trials.append(_TrialSample(variant.quantities, printed_values))
    return trials


def _describe_problem(
    question: Question, assignment: Assignment, trials: list[_TrialSample]
) -> str | None:
    if question.is_read_from_printout and not (
        question.is_numeric
        and any(_is_printed(question, name, trials) for name in question.printout_names)
    ):
        return "has `reads: true`, but its answer is not a number in a printout of its `show`."
    for asked in filter(_is_calculated, assignment.questions.values()):
        if asked.is_read_from_printout or not can_share_worksheet(
            assignment, question.id, asked.id
        ):
            continue
        shown = [
            f"{{{{ {name} }}}}"
            for name, quantity in question.shown_quantities.items()
            if all(
                is_same_value(trial.quantities[quantity], trial.quantities[asked.quantity])
                for trial in trials
            )
        ]
        printouts = [name for name in question.printout_names if _is_printed(asked, name, trials)]
        if asked is question and printouts:
            return (
                f"shows {printouts[0]}, which holds its own answer. If students are to read it "
                "there, add `reads: true`."
            )
        if shown or printouts:
            return (
                f"shows {(shown or printouts)[0]}, which gives away the answer to {asked.id!r}. "
                "Show something else, or do not ask that question."
            )
    return None


def _is_calculated(question: Question) -> bool:
    """Return False for a literal answer such as 1, which a printout would hold by coincidence."""
    return question.is_numeric and (
        not question.is_custom or bool(list_expression_variables(question.answer or ""))
    )


def _is_printed(question: Question, printout_name: str, trials: list[_TrialSample]) -> bool:
    return all(
        any(
            is_same_value(value, trial.quantities[question.quantity])
            for value in trial.printed_values[printout_name]
        )
        for trial in trials
    )
