"""The grades as tables: the instructor's gradebook, its details, and the LMS imports."""

import pandas as pd

from olslab.assignments.exam import Exercise
from olslab.assignments.moodle_worksheet import GradingWorksheet
from olslab.assignments.overview import build_identity_columns
from olslab.assignments.records import Student
from olslab.assignments.text_tables import EDITION_COLUMN, HOLD_COLUMN
from olslab.grading.log import LogBatch
from olslab.grading.resolution import Resolution
from olslab.grading.scoring import GRADE_COLUMNS, SubmissionsByStudent
from olslab.lms.gradebooks import build_import_tables

_LATE_COLUMNS = ["days late", "late penalty"]  # no question's ID has a space


def build_gradebook(resolution: Resolution, latest_assignment: Exercise) -> pd.DataFrame:
    """Build one row per student. A held or missing mark, or an undrawn question, is empty."""
    students, submissions = resolution.students, resolution.submissions
    row_submissions = [submissions.get(student.id) for student in students]
    assignments = [
        submission.edition.full_edition.assignment if submission else latest_assignment
        for submission in row_submissions
    ]
    rows = [
        {grade.question_id: grade.points for grade in submission.grades} if submission else {}
        for submission in row_submissions
    ]
    question_ids = dict.fromkeys(name for assignment in assignments for name in assignment.points)
    points = pd.DataFrame(rows, columns=list(question_ids), dtype=float)
    ungraded_counts = pd.Series(
        [submission.ungraded_count if submission else 0 for submission in row_submissions]
    )
    table = pd.DataFrame(build_identity_columns(students))
    totals = [submission.total_points if submission else None for submission in row_submissions]
    table["total"] = pd.Series(totals, dtype=float)
    table["possible"] = [assignment.total_points for assignment in assignments]
    table["percent"] = (100 * table["total"] / table["possible"]).round(1).mask(ungraded_counts > 0)
    if ungraded_counts.any():
        table["to_mark"] = ungraded_counts
    late_rows = {
        index: (submission.lateness.day_count, submission.late_penalty)
        for index, submission in enumerate(row_submissions)
        if submission and submission.lateness
    }
    if late_rows:
        table = table.join(pd.DataFrame.from_dict(late_rows, "index", columns=_LATE_COLUMNS))
    if resolution.hold_reasons:
        table[HOLD_COLUMN] = [resolution.hold_reasons.get(student.id) for student in students]
    return table.join(points.round(6))


def build_grade_details(submissions: SubmissionsByStudent) -> pd.DataFrame:
    """Build one row per entry."""
    rows = [
        (student_id, *grade, submission.edition.code)
        for student_id, submission in submissions.items()
        for grade in submission.grades
    ]
    return pd.DataFrame(rows, columns=["variant", *GRADE_COLUMNS, EDITION_COLUMN])


def build_submission_table(batches: list[LogBatch], counted_numbers: set[int]) -> pd.DataFrame:
    """Build one row per logged submission, with the number that --accept and --reject take."""
    records = [(record, batch.logged_at) for batch in batches for record in batch.submissions]
    rows = [
        (
            number,
            record.variant_id,
            record.edition_code,
            "yes" if number in counted_numbers else "no",
            record.source,
            record.uploader.account if record.uploader else "",
            record.received_at or record.timestamp,
            record.saved_at,
            logged_at,
        )
        for number, (record, logged_at) in enumerate(records, start=1)
    ]
    columns = ["submission", "variant", EDITION_COLUMN, "counts", "source", "account"]
    return pd.DataFrame(rows, columns=[*columns, "received", "saved", "logged"])


def build_lms_gradebooks(
    students: list[Student],
    submissions: SubmissionsByStudent,
    latest_assignment: Exercise,
    worksheet: GradingWorksheet | None,
) -> dict[str, pd.DataFrame]:
    """Return the tables by file name. They omit incomplete grades, which an import must not set."""
    # An earlier edition may have another total, and the LMS has one maximum.
    fractions = [
        (student, submission.total_points / submission.assignment.total_points)
        for student in students
        if (submission := submissions.get(student.id)) and not submission.ungraded_count
    ]
    title, max_points = latest_assignment.title, latest_assignment.total_points
    return build_import_tables(fractions, title, max_points, worksheet)
