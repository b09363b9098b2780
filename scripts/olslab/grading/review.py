"""Findings for the instructor to review. None of them changes a mark."""

from collections import defaultdict
from pathlib import Path

from olslab.assignments.text_tables import normalize_cell
from olslab.data.loader import read_table
from olslab.errors import DataError
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import GradingProblem
from olslab.grading.scoring import SubmissionsByStudent

SHARED_ANSWER_COUNT = 3  # one or two equal numbers are common by chance in a large class
_DETAIL_COLUMNS = ["variant", "question", "entry", "verdict", "points"]
_ESSAY_VERDICTS = ("to mark", "marked")


def find_shared_wrong_answers(submissions: SubmissionsByStudent) -> list[GradingProblem]:
    """Report students with different samples who have the same run of wrong numbers."""
    ids_by_run = defaultdict[tuple[tuple[str, float], ...], list[str]](list)
    for student_id, submission in submissions.items():
        wrong_answers = submission.automatic_result.wrong_numbers
        length = max(1, min(SHARED_ANSWER_COUNT, len(submission.assignment.decimal_places)))
        for start in range(len(wrong_answers) - length + 1):
            ids_by_run[tuple(wrong_answers[start : start + length])].append(student_id)
    problems: dict[str, GradingProblem] = {}
    for run, student_ids in ids_by_run.items():
        if len({submissions[student_id].key.sample_checksum for student_id in student_ids}) < 2:
            continue
        entries = "; ".join(f"{question_id}: {number:.10g}" for question_id, number in run)
        action = f"marked; {len(student_ids)} students have them: {', '.join(student_ids[:5])}"
        for student_id in student_ids:
            problem = GradingProblem("shared wrong answers", student_id, "", entries, action)
            problems.setdefault(student_id, problem)
    return list(problems.values())


def find_changed_marks(
    directory: Path, submissions: SubmissionsByStudent, student_index: StudentIndex
) -> list[GradingProblem]:
    """Report each entry whose verdict differs from the one in the last details.csv."""
    path = directory / "details.csv"
    if not (submissions and path.exists()) or b"\n" not in path.read_bytes().strip():
        return []
    try:
        details = read_table(path, footer=False, text=_DETAIL_COLUMNS, columns=[])
        details = details[_DETAIL_COLUMNS].fillna("")
    except DataError, KeyError:  # the instructor has edited the table
        return []
    student_ids = {
        cell: student_id
        for cell in details["variant"].unique().tolist()
        if (student_id := student_index.find_student_id(normalize_cell(cell))) in submissions
    }
    rows = details[details["variant"].isin(student_ids)].to_numpy().tolist()
    earlier_grades = {
        (student_ids[cell], question_id, normalize_cell(entry)): (verdict, points)
        for cell, question_id, entry, verdict, points in rows
    }
    problems = []
    for student_id, submission in submissions.items():
        for grade in submission.grades:
            lookup_key = student_id, grade.question_id, normalize_cell(grade.entry)
            verdict, points = earlier_grades.get(lookup_key, (grade.verdict, ""))
            if verdict != grade.verdict and grade.verdict not in _ESSAY_VERDICTS:
                action = f"was {verdict}, {points}; is now {grade.verdict}, {grade.points:g}"
                problems.append(
                    GradingProblem(
                        "mark changed", student_id, grade.question_id, grade.entry, action
                    )
                )
    return problems
