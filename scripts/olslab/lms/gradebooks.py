"""The tables of grades that Moodle and Canvas import."""

import pandas as pd

from olslab.assignments.moodle_worksheet import (
    GradingWorksheet,
    extract_participant_number,
    translate_worksheet_headings,
)
from olslab.assignments.records import AccountType, Student
from olslab.lms.archives import extract_account_number

type StudentGrades = list[tuple[Student, float]]

MOODLE_WORKSHEET_FILENAME = "moodle_worksheet.csv"
_MOODLE_ACCOUNT_COLUMNS: dict[AccountType, str] = {
    "email": "Email address",
    "username": "Username",
    "number": "ID number",
}
_CANVAS_COLUMNS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


def build_import_tables(
    fractions: StudentGrades, title: str, max_points: float, worksheet: GradingWorksheet | None
) -> dict[str, pd.DataFrame]:
    """Return, by file name, the table of each LMS that can identify some of the students.

    `fractions` are shares of the points. Moodle scales no import, so its tables are scaled to the
    maximum grade of `worksheet`.
    """
    moodle_grades = _scale_grades(fractions, worksheet.max_grade if worksheet else max_points)
    tables = {
        "moodle.csv": _build_moodle_table(moodle_grades, title),
        "canvas.csv": _build_canvas_table(_scale_grades(fractions, max_points), title, max_points),
    }
    if worksheet:
        tables[MOODLE_WORKSHEET_FILENAME] = _fill_moodle_worksheet(worksheet, moodle_grades)
    return {file_name: table for file_name, table in tables.items() if table is not None}


def _scale_grades(fractions: StudentGrades, maximum: float) -> StudentGrades:
    return [(student, round(fraction * maximum, 4)) for student, fraction in fractions]


def _list_worksheet_students(
    worksheet: GradingWorksheet, students: list[Student]
) -> list[Student | None]:
    """Return the student of each row, by participant number or else by email address."""
    identities = translate_worksheet_headings(worksheet)
    students_by_account = {}
    for student in students:
        if "moodle" in student.accounts:
            students_by_account[extract_account_number(student.accounts["moodle"])] = student
        if "email" in student.accounts:
            students_by_account[student.accounts["email"].casefold()] = student
    identifiers = identities["Identifier"]
    emails = identities.get("Email address", [""] * len(identifiers))
    return [
        students_by_account.get(extract_participant_number(identifier))
        or students_by_account.get(email.casefold())
        for identifier, email in zip(identifiers, emails, strict=True)
    ]


def _fill_moodle_worksheet(
    worksheet: GradingWorksheet, grades: StudentGrades
) -> pd.DataFrame | None:
    """Omit the other rows and the comments, which an upload would reset to their exported state."""
    points = {student.id: grade for student, grade in grades}
    students = _list_worksheet_students(worksheet, [student for student, _ in grades])
    table = pd.DataFrame(worksheet.table)
    table[worksheet.grade_column] = [
        points[student.id] if student else None for student in students
    ]
    return table.dropna(subset=worksheet.grade_column) if any(students) else None


def _build_moodle_table(grades: StudentGrades, title: str) -> pd.DataFrame | None:
    """One unknown user aborts Moodle's import, so an account column must have no empty cell."""
    grades = [
        (student, points)
        for student, points in grades
        if student.accounts.keys() & _MOODLE_ACCOUNT_COLUMNS
    ]
    columns = {
        account_type: heading
        for account_type, heading in _MOODLE_ACCOUNT_COLUMNS.items()
        if all(account_type in student.accounts for student, _ in grades)
    }
    if not (grades and columns):
        return None
    rows = [
        [*map(student.accounts.get, columns), student.name, points] for student, points in grades
    ]
    return pd.DataFrame(rows, columns=[*columns.values(), "Full name", title])


def _build_canvas_table(
    grades: StudentGrades, title: str, max_points: float
) -> pd.DataFrame | None:
    rows = []
    for student, points in grades:
        accounts = student.accounts
        login = accounts.get("username") or accounts.get("email", "")
        identifiers = [student.name, accounts.get("canvas", ""), accounts.get("number", ""), login]
        if any(identifiers):
            rows.append([*identifiers, accounts.get("section", ""), points])
    if not rows:
        return None
    points_row = ["Points Possible", "", "", "", "", max_points]
    return pd.DataFrame([points_row, *rows], columns=[*_CANVAS_COLUMNS, title])
