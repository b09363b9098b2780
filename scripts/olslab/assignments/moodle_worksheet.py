"""Recognizing Moodle's grading worksheet by its cells, since Moodle translates the headings."""

import re

from msgspec import Struct

from olslab.assignments.text_tables import TextTable

_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_GRADE = re.compile(r"\d+([.,]\d+)?")
_TIME_OR_DASH = re.compile(r"-|.*\d{4}.*\d ?[:.h] ?\d\d.*")


class GradingWorksheet(Struct, frozen=True, kw_only=True):
    """The columns up to the maximum grade and the time of grading. Stored in the submission log."""

    table: TextTable
    grade_column: str
    max_grade: float


def extract_participant_number(identifier: str) -> str:
    """Return "7" for `Participant 7` or `Teilnehmer/in7`, and "" for text of another form."""
    return match[2] if (match := _PARTICIPANT.fullmatch(identifier)) else ""


def parse_grading_worksheet(table: TextTable) -> GradingWorksheet | None:
    """Return None unless `table` is the worksheet of an assignment that is graded in points.

    The first column numbers the participants. The maximum is one number in every row, and follows
    the grade. The last column of times is that of the grading.
    """
    headings, columns = list(table), list(table.values())
    prefixes = {match and match[1] for match in map(_PARTICIPANT.fullmatch, columns[0])}
    time_indices = [
        index for index, cells in enumerate(columns) if all(map(_TIME_OR_DASH.fullmatch, cells))
    ]
    if len(prefixes) != 1 or None in prefixes or not time_indices:
        return None
    for index in reversed(range(3, time_indices[-1] - 1)):
        maximum = columns[index][0]
        has_grades = all(_GRADE.fullmatch(cell) for cell in columns[index - 1] if cell)
        if has_grades and set(columns[index]) == {maximum} and _GRADE.fullmatch(maximum):
            retained = [*headings[: index + 1], headings[time_indices[-1]]]
            return GradingWorksheet(
                table={heading: table[heading] for heading in retained},
                grade_column=headings[index - 1],
                max_grade=float(maximum.replace(",", ".")),
            )
    return None


def translate_worksheet_headings(worksheet: GradingWorksheet) -> TextTable:
    """Return the columns that identify students, under English headings where cells imply one."""
    headings = list(worksheet.table)
    identifier, *others = headings[: headings.index(worksheet.grade_column)]
    table = {"Identifier": worksheet.table[identifier]}
    for index, heading in enumerate(others):
        cells = worksheet.table[heading]
        if "Email address" not in table and all("@" in cell for cell in cells):
            table["Email address"] = cells
        # An anonymous worksheet has the status, such as "Submitted - Graded", in place of names.
        elif index == 0 and len(others) > 1 and not any(" -" in cell for cell in cells):
            table["Full name"] = cells
        else:
            table.setdefault(heading, cells)
    return table
