"""Inferring the edition of a student's answers, when a class has had several."""

from collections import Counter
from math import isclose

from olslab.assignments.text_tables import EDITION_COLUMN
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import AnswerCells, resolve_question_id
from olslab.grading.scoring import GradedSubmission

AMBIGUOUS_EDITION_PROBLEM = "unclear edition"


def match_editions(
    cells_by_student: dict[str, AnswerCells],
    student_index: StudentIndex,
    earlier_codes: dict[str, str],
    edition_code: str | None,
) -> dict[str, GradedSubmission | str]:
    """Return each student's graded answers, or the reason why their edition is ambiguous.

    `earlier_codes` has the edition of each student's last submission.
    """
    candidates_by_student = {
        student_id: _list_candidates(cells, student_index, student_id, edition_code)
        for student_id, cells in cells_by_student.items()
    }
    unambiguous = [
        candidates[0]
        for candidates in candidates_by_student.values()
        if len(candidates) > 1 and candidates[0].correct_count > candidates[1].correct_count
    ]
    votes = Counter(submission.edition.code for submission in unambiguous)
    votes.update(earlier_codes.values())
    majority_code = next((code for code, count in votes.items() if 2 * count > votes.total()), None)

    return {
        student_id: _select_candidate(
            candidates,
            edition_code or cells_by_student[student_id].get(EDITION_COLUMN),
            earlier_codes.get(student_id, majority_code),
            is_unanimous=len(votes) == 1 or student_id in earlier_codes,
            is_forced=bool(edition_code),
        )
        for student_id, candidates in candidates_by_student.items()
    }


def _list_candidates(
    cells: AnswerCells, student_index: StudentIndex, student_id: str, edition_code: str | None
) -> list[GradedSubmission]:
    """Grade `cells` against each distinct worksheet of the student, the best match first."""
    candidates: list[GradedSubmission] = []
    for edition, key in student_index.worksheets.get(student_id, []):
        entries = {
            question_id: cell
            for heading, cell in cells.items()
            if (question_id := resolve_question_id(heading, edition.restrict_questions(key)))
        }
        candidate = GradedSubmission(entries, key, edition)
        is_stated = edition.code in (edition_code, cells.get(EDITION_COLUMN))
        if is_stated or not any(is_same_worksheet(candidate, other) for other in candidates):
            candidates.append(candidate)
    return sorted(candidates, key=lambda candidate: -candidate.correct_count)


def _select_candidate(
    candidates: list[GradedSubmission],
    stated_code: str | None,
    majority_code: str | None,
    is_unanimous: bool,
    is_forced: bool,
) -> GradedSubmission | str:
    """Return the candidate to keep, or the reason why none can be selected."""
    best = candidates[0]

    def is_clearly_worse(candidate: GradedSubmission) -> bool:
        return best.correct_count - candidate.correct_count >= max(1, len(best.numeric_answers) / 2)

    if stated_code:
        stated = [candidate for candidate in candidates if candidate.edition.code == stated_code]
        if not stated:
            return f"this student has no worksheet of an edition {stated_code}"
        is_unseen = best.key.seed == stated[0].key.seed and not can_regrade(best, stated[0])
        if is_forced and is_unseen and best.correct_count > stated[0].correct_count:
            return best  # the stated edition changed a question after this student answered it
        if is_clearly_worse(stated[0]) and not is_forced:
            return f"they are said to be of {stated_code}, but fit {best.edition.code}"
        candidates, best, majority_code = stated, stated[0], None
    ties = [candidate for candidate in candidates if candidate.correct_count == best.correct_count]
    if majority := [
        candidate for candidate in candidates if candidate.edition.code == majority_code
    ]:
        expected = majority[0]
        if expected in ties and (is_unanimous or len(ties) == 1 or best.correct_count):
            ties = [candidate for candidate in ties if candidate in majority]
        elif expected not in ties and not is_clearly_worse(expected):
            ties.append(expected)  # a misconception can make answers resemble another edition's
    if is_forced or len(ties) == 1:
        return ties[0]
    if len({tuple(grade.points for grade in candidate.grades) for candidate in ties}) == 1:
        return ties[0]
    return f"they could be of {' or '.join(candidate.edition.code for candidate in ties)}"


def is_same_worksheet(first: GradedSubmission, second: GradedSubmission) -> bool:
    return (
        list(first.assignment.points.items()) == list(second.assignment.points.items())
        and first.assignment.follow_through_credit == second.assignment.follow_through_credit
        and has_same_expected_answers(first, second)
    )


def can_regrade(seen: GradedSubmission, corrected: GradedSubmission) -> bool:
    """Return whether `corrected` has the same rows and fit, and asks only what `seen` asked.

    An answer may differ only if the instructor has edited the expression of a custom question.
    """
    questions, seen_questions = corrected.assignment.questions, seen.assignment.questions
    if seen.key.seed != corrected.key.seed or not questions.keys() <= seen_questions.keys():
        return False
    is_edited = any(
        question.is_custom and question.answer != seen_questions[question_id].answer
        for question_id, question in questions.items()
    )
    return isclose(
        seen.key.quantities["sse_a"], corrected.key.quantities["sse_a"], rel_tol=1e-9
    ) and all(
        seen.key.get_option_order(seen_questions[question_id].options)
        == corrected.key.get_option_order(question.options)
        and (
            (is_edited and question.is_custom)
            or _is_same_value(
                seen.key.answers[question_id].value, corrected.key.answers[question_id].value
            )
        )
        for question_id, question in questions.items()
    )


def has_same_expected_answers(first: GradedSubmission, second: GradedSubmission) -> bool:
    return first.key.seed == second.key.seed and all(
        _is_same_value(first.key.answers[question_id].value, second.key.answers[question_id].value)
        for question_id in first.key.answers.keys() & second.key.answers.keys()
    )


def _is_same_value(first: float | str, second: float | str) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return isclose(first, second, rel_tol=1e-9)
