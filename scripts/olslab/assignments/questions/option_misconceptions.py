"""The misconceptions behind the wrong options of a multiple-choice question."""

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.records import Misconception, Question
from olslab.assignments.records import AnswerKey


def find_option_misconceptions(
    assignment: Assignment, question: Question, key: AnswerKey
) -> dict[str, Misconception]:
    """Return the first misconception of each wrong option, by its number on the worksheet."""
    names, answer = key.get_option_order(question.options), key.answers[question.id]
    correct_name = names[int(answer.value) - 1]
    return {
        str(names.index(name) + 1): misconception
        for misconception in reversed(question.misconceptions)
        if misconception.correct_option in (None, correct_name)
        and misconception in assignment.misconceptions
        for name in misconception.selected_options
        if not answer.accepts_answer(str(names.index(name) + 1))
    }
