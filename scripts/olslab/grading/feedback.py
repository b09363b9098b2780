"""The feedback page of each student, and the summary page of the class."""

from collections import Counter

import numpy as np
from markupsafe import Markup
from msgspec.structs import replace

from olslab.assignments.exam import Exercise, get_parts
from olslab.assignments.questions.calculation import evaluate_answer_expression
from olslab.assignments.questions.custom import deserialize_sample
from olslab.assignments.questions.tolerances import scale_tolerance
from olslab.assignments.records import ExpectedAnswer, qualify_question_id
from olslab.assignments.worksheets.renderer import TemplateContext, build_student_context
from olslab.config.deadlines import format_time
from olslab.grading.answer_keys import Edition
from olslab.grading.scoring import (
    TOO_FEW_DIGITS,
    Grade,
    GradedPart,
    GradedSubmission,
    GradeOverride,
    SubmissionsByStudent,
)
from olslab.rendering.templates import render_template


def render_feedback(submission: GradedSubmission) -> bytes:
    """Render each entry with its verdict, the reason, and the working on the student's sample."""
    advice = _collect_advice([submission.assignment])
    grades = {grade.question_id: grade for grade in submission.grades}
    questions: list[TemplateContext] = []
    parts: list[TemplateContext] = []
    fit_summaries = []
    for part_id, graded in submission.parts.items():
        renderer = graded.part.renderer
        workings = renderer.render_workings(graded.key)
        part_questions: list[TemplateContext] = []
        earned_points = 0.0
        for question_id in graded.assignment.points:
            qualified_id = qualify_question_id(part_id, question_id)
            grade = grades[qualified_id]._replace(question_id=question_id)
            override = submission.overrides.get(qualified_id, GradeOverride())
            earned_points += grade.points or 0.0
            part_questions.append(
                _build_grade_context(graded, grade)
                | {
                    "id": qualified_id,
                    "title": submission.assignment.questions[qualified_id].title,
                    "number": len(questions) + len(part_questions) + 1,
                    "is_overridden": override.points is not None,
                    "advice": advice.get(grade.misconception),
                    "working": Markup(workings[question_id]),
                    "follow_through_working": Markup(_render_follow_through(graded, grade)),
                }
            )
        questions += part_questions
        fit_summaries.append(Markup(renderer.render_fit_summary(graded.key)))
        parts.append(
            {
                "id": part_id,
                "title": graded.assignment.title,
                "points": graded.assignment.total_points,
                "earned_points": round(earned_points, 6),
                "fit_summary": fit_summaries[-1],
                "questions": part_questions,
            }
        )
    return render_template(
        "class/feedback.html",
        submission.edition.template_directory,
        exercise=submission.edition.assignment_record,
        student=build_student_context(submission.key.student),
        total_points=submission.total_points,
        lateness=_build_lateness_context(submission),
        ungraded_count=submission.ungraded_count,
        questions=questions,
        parts=parts,
        fit_summary=Markup().join(fit_summaries),
    ).encode()


def _build_lateness_context(submission: GradedSubmission) -> TemplateContext | None:
    if (lateness := submission.lateness) is None:
        return None
    return {
        "received": format_time(lateness.received_at),
        "deadline": format_time(lateness.deadline),
        "day_count": lateness.day_count,
        "earned_points": submission.earned_points,
        "penalty_points": submission.late_penalty,
    }


def _render_follow_through(graded: GradedPart, grade: Grade) -> str:
    """Render the working on the student's earlier answers, or "" if they change nothing.

    A number is worked by the first equivalent expression that gives it, or else by the usual one.
    """
    is_affected = grade.question_id in graded.follow_through_values
    if grade.verdict != "follow-through" and not is_affected:
        return ""
    assignment, key = graded.assignment, graded.key
    question, answer = assignment.questions[grade.question_id], key.answers[grade.question_id]
    quantities = graded.get_follow_through_quantities(question.id)
    shown_expression = question.answer if question.is_custom else None
    if question.options:
        selected = ExpectedAnswer(graded.selected_options[question.id])
        key = replace(key, answers=key.answers | {question.id: selected})
    else:
        expressions = assignment.answer_expressions[question.quantity]
        sample_variables = deserialize_sample(assignment, key.sample)
        arrays = [
            evaluate_answer_expression(question, expression, dict(quantities), sample_variables)
            for expression in expressions
        ]
        results = np.concatenate(arrays, axis=None)
        tolerances = scale_tolerance(results, answer.numeric_value, answer.tolerance)
        errors = np.abs(results - graded.numeric_answers[question.id])
        if index := int(np.argmax(errors <= tolerances)):
            shown_expression = expressions[index]
        quantities[question.quantity] = results.item(index)
    entered = [assignment.questions[name].quantity for name in graded.numeric_answers]
    return graded.part.renderer.render_follow_through(
        question, replace(key, quantities=quantities), shown_expression, entered
    )


def _build_grade_context(graded: GradedPart, grade: Grade) -> TemplateContext:
    renderer, key = graded.part.renderer, graded.key
    question, answer = (
        graded.assignment.questions[grade.question_id],
        key.answers[grade.question_id],
    )
    options = renderer.list_options(question, key)
    option_number = graded.selected_options.get(question.id)
    number = graded.numeric_answers.get(question.id)
    return renderer.build_question_context(question, key) | {
        "entry": grade.entry,
        "verdict": grade.verdict,
        "earned_points": grade.points,
        "misconception": grade.misconception,
        "comment": grade.comment,
        "selected_option": options[int(option_number) - 1] if option_number else None,
        "selected_number": int(option_number) if option_number else None,
        "correct_option": options[int(answer.value) - 1] if options else None,
        "error": None if number is None else number - answer.numeric_value,
        "has_wrong_sign": number is not None and answer.accepts_answer(-number),
        "is_follow_through_denied": question.id in graded.denied_follow_through_ids,
        "follow_through_value": graded.follow_through_values.get(question.id),
    }


def render_class_summary(
    submissions: SubmissionsByStudent, student_count: int, latest_edition: Edition
) -> bytes:
    """Render each question's difficulty, and the frequent misconceptions."""
    advice = _collect_advice(
        [latest_edition.assignment, *(submission.assignment for submission in submissions.values())]
    )
    return render_template(
        "class/summary.html",
        latest_edition.template_directory,
        exercise=latest_edition.assignment_record,
        student_count=student_count,
        submission_count=len(submissions),
        totals=[
            submission.total_points
            for submission in submissions.values()
            if not submission.ungraded_count
        ],
        questions=_summarize_questions(submissions),
        misconceptions=[
            {"name": name, "student_count": count, "advice": advice[name]}
            for name, count in count_misconceptions(submissions)
        ],
    ).encode()


def count_misconceptions(submissions: SubmissionsByStudent) -> list[tuple[str, int]]:
    """Return each misconception's name and number of students, the most frequent first."""
    return Counter(
        name
        for submission in submissions.values()
        for name in sorted({grade.misconception for grade in submission.grades} - {""})
    ).most_common()


def _summarize_questions(submissions: SubmissionsByStudent) -> list[TemplateContext]:
    titles: dict[str, str] = {}
    grades: dict[str, list[Grade]] = {}
    fractions: dict[str, list[float]] = {}  # of the points, for each graded answer
    numbers: dict[str, set[int]] = {}  # on the worksheets
    for submission in submissions.values():
        assignment = submission.assignment
        for question in submission.edition.full_edition.assignment.questions.values():
            titles.setdefault(question.id, question.title)
        for number, grade in enumerate(submission.grades, start=1):
            numbers.setdefault(grade.question_id, set()).add(number)
            grades.setdefault(grade.question_id, []).append(grade)
            if grade.points is not None:
                fractions.setdefault(grade.question_id, []).append(
                    grade.points / assignment.points[grade.question_id]
                )
    mean_fractions = {
        question_id: sum(values) / len(values) for question_id, values in fractions.items()
    }
    return [
        {
            "number": min(numbers[question_id]) if len(numbers[question_id]) == 1 else None,
            "title": title,
            "student_count": len(grades[question_id]),
            "earned_fraction": mean_fractions.get(question_id),
            "verdict_counts": Counter(grade.verdict for grade in grades[question_id]),
            "misconception_counts": Counter(
                grade.misconception for grade in grades[question_id] if grade.misconception
            ),
        }
        for question_id, title in titles.items()
        if question_id in grades
    ]


def _collect_advice(exercises: list[Exercise]) -> dict[str, str]:
    return {TOO_FEW_DIGITS.name: TOO_FEW_DIGITS.advice} | {
        misconception.name: misconception.advice
        for exercise in exercises
        for assignment in get_parts(exercise).values()
        for misconception in assignment.misconceptions
    }
