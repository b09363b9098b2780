"""Grouping the cells of an answer table by student and question. Every ignored cell is reported."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from olslab.assignments.text_tables import (
    EDITION_COLUMN,
    ID_HEADINGS,
    TextTable,
    find_column,
    is_metadata_column,
    normalize_heading,
)
from olslab.assignments.worksheets.renderer import strip_html_tags
from olslab.errors import DataError
from olslab.grading.answer_keys import Edition, StudentIndex

PROBLEM_COLUMNS = ["problem", "variant", "question", "entry", "action"]  # of GradingProblem
_FORM_GRADING_HEADING = re.compile(r"^(Points|Feedback) - |\[(Score|Feedback)\]$")
_STUDENT_ID_HEADING = re.compile(r"variant|student(id|n[ou])|your(id|username)")
# All but the title in a worksheet's heading, "1. Slope (1 point). What is ...".
_TITLE_AFFIXES = re.compile(r"(?is)^(?:q|question)? ?\d+[.):]? ?|\([\d.]+ points?\).*")
_TIMESTAMP = re.compile(r"\d+[-/.]\d+[-/.]\d+[ T]\d+:\d+(:\d+)?( [AaPp][Mm])?")

type AnswerCells = dict[str, str]  # by column heading


class GradingProblem(NamedTuple):
    kind: str
    student_id: str = ""
    question: str = ""
    entry: str = ""
    action: str = ""


class AnswerRow(NamedTuple):
    """One response of a student. A long table, such as key.csv, has one per student."""

    cells: AnswerCells
    timestamp: str = ""  # a form's cell
    received_at: str = ""  # that time in ISO 8601, unless its day and month could be swapped


def find_id_columns(
    table: TextTable, student_index: StudentIndex, id_column: str | None
) -> list[str]:
    """Return the columns that identify students, the most complete first. They must agree."""
    if id_column in table:
        return [id_column]
    # Microsoft Forms numbers its responses under the heading ID.
    serial_column = find_column(table, ["id"]) if "Start time" in table else None
    names = [
        name for name in table if normalize_heading(name) in ID_HEADINGS and name != serial_column
    ]
    names.sort(key=lambda name: ID_HEADINGS.index(normalize_heading(name)))
    names += [
        name
        for name in table
        if _STUDENT_ID_HEADING.search(normalize_heading(name)) and name not in names
    ]
    names = [name for name in names if not _FORM_GRADING_HEADING.search(name)]
    ids_by_column = {name: list(map(student_index.identify_student, table[name])) for name in names}
    candidates = [name for name in names if any(ids_by_column[name])] or (
        [] if serial_column else names
    )
    if id_column or not candidates:
        note = " (ID only counts the form's responses)" if serial_column else ""
        raise DataError(
            f"The answers have no column {id_column or 'variant'!r} for the students' IDs{note}. "
            f"Their columns are {', '.join(map(repr, table))}; choose one with --id-column."
        )
    for first, second in combinations(candidates, 2):
        for first_id, second_id in zip(ids_by_column[first], ids_by_column[second], strict=True):
            if first_id and second_id and first_id != second_id:
                raise DataError(
                    f"The columns {first!r} and {second!r} could both hold the students' IDs, but "
                    f"one row has {first_id} and {second_id}. Choose one with --id-column."
                )
    return sorted(candidates, key=lambda name: -sum(map(bool, ids_by_column[name])))


def group_rows_by_student(
    table: TextTable, id_columns: list[str], student_index: StudentIndex
) -> tuple[dict[str, list[AnswerRow]], list[GradingProblem]]:
    """Return each student's responses, the earliest first, and the problems found."""
    problems: list[GradingProblem] = []
    rows_by_student: dict[str, list[AnswerRow]] = {}
    time_column = find_column(table, ["timestamp", "completiontime"])
    is_long = bool(find_column(table, ["question"]) and find_column(table, ["answer"]))
    id_rows = zip(*(table[column] for column in id_columns), strict=True)
    entered_ids = [next(filter(student_index.identify_student, row), row[0]) for row in id_rows]
    editions = list(student_index.editions.values())
    for index, cells in _iter_answer_rows(table, entered_ids, id_columns, editions, problems):
        entered_id = entered_ids[index]
        if (student_id := student_index.identify_student(entered_id)) is None:
            entries = "; ".join(f"{name}: {cell}" for name, cell in cells.items() if cell)
            problems.append(
                GradingProblem("unknown student", entered_id, "", entries, "not marked")
            )
            continue
        if student_id != entered_id and student_index.find_student_id(entered_id):
            problems.append(
                GradingProblem("inexact ID", student_id, "", entered_id, f"taken for {student_id}")
            )
        rows = rows_by_student.setdefault(student_id, [])
        if rows and cells.keys() & (rows[-1].cells.keys() - {EDITION_COLUMN}):
            problems.append(
                build_replacement_problem("duplicate student", student_id, rows[-1].cells, cells)
            )
        if is_long:
            rows[:] = [AnswerRow(merge_rows([*rows, AnswerRow(cells)]))]
        elif time_column:
            timestamp = table[time_column][index]
            month_first, day_first = parse_timestamp(timestamp)
            rows.append(AnswerRow(cells, timestamp, day_first if day_first == month_first else ""))
        else:
            rows.append(AnswerRow(cells))
    return {student_id: _sort_rows(rows) for student_id, rows in rows_by_student.items()}, problems


def merge_rows(rows: list[AnswerRow]) -> AnswerCells:
    """Return the last cell of each column that is not blank."""
    merged: AnswerCells = {}
    for row in rows:
        merged |= {name: cell or merged.get(name, "") for name, cell in row.cells.items()}
    return merged


@lru_cache(maxsize=4096)
def parse_timestamp(cell: str) -> tuple[str, str]:
    """Return the local time in ISO 8601, read month first and day first; "" if it is no date."""
    if not (match := _TIMESTAMP.match(cell)):
        return "", ""
    is_year_first = cell[:4].isdecimal()
    times = [
        pd.to_datetime(match[0], format="mixed", dayfirst=is_day_first, errors="coerce")
        for is_day_first in (False, not is_year_first)
    ]
    month_first, day_first = ("" if pd.isna(time) else time.isoformat() for time in times)
    return month_first, day_first


def _sort_rows(rows: list[AnswerRow]) -> list[AnswerRow]:
    """Sort by time, if both readings of the dates give one order. A sheet may have been sorted."""
    if not all(all(parse_timestamp(row.timestamp)) for row in rows):
        return rows
    month_first = sorted(rows, key=lambda row: parse_timestamp(row.timestamp)[0])
    day_first = sorted(rows, key=lambda row: parse_timestamp(row.timestamp)[1])
    return month_first if month_first == day_first else rows


def build_replacement_problem(
    kind: str, student_id: str, earlier_cells: AnswerCells, later_cells: AnswerCells
) -> GradingProblem:
    changes = [
        f"{name}: {earlier_cells[name]}, then {cell}"
        for name, cell in later_cells.items()
        if cell and earlier_cells.get(name, "") not in ("", cell)
    ]
    action = "the last answer to each question was marked"
    return GradingProblem(kind, student_id, "", "; ".join(changes), action)


@lru_cache(maxsize=4096)
def resolve_question_id(heading: str, edition: Edition) -> str | None:
    """Match `heading` to a question's ID, title, number on the worksheet, or prompt.

    For one student's `edition`, the result may be the ID of a question that only others drew.
    """
    question_id = _match_heading(heading, edition)
    if question_id or edition is edition.full_edition:
        return question_id
    question_id = resolve_question_id(heading, edition.full_edition)
    # A number beyond this worksheet's last must not stand for one of its questions.
    return heading if question_id in edition.assignment.points else question_id


def _match_heading(heading: str, edition: Edition) -> str | None:
    questions = edition.assignment.questions
    if heading in questions:
        return heading
    aliases = {normalize_heading(question.title): question.id for question in questions.values()}
    for number, question_id in enumerate(questions, start=1):
        aliases |= dict.fromkeys([f"{number}", f"q{number}", f"question{number}"], question_id)
    aliases |= {normalize_heading(question_id): question_id for question_id in questions}
    title = normalize_heading(_TITLE_AFFIXES.sub("", heading))
    if match := aliases.get(normalize_heading(heading)) or aliases.get(title):
        return match
    matches = [
        question_id
        for question_id, prompt in edition.prompt_html.items()
        if title in normalize_heading(strip_html_tags(prompt))
    ]
    return matches[0] if len(matches) == 1 and "?" in heading and len(title) > 8 else None


def _iter_answer_rows(
    table: TextTable,
    entered_ids: list[str],
    id_columns: list[str],
    editions: list[Edition],
    problems: list[GradingProblem],
) -> Iterator[tuple[int, AnswerCells]]:
    """Yield each row's index and cells, from a wide table or from a long one such as key.csv."""

    @cache
    def find_question_id(heading: str) -> str | None:
        return next(
            filter(None, (resolve_question_id(heading, edition) for edition in editions)), None
        )

    question_column, answer_column = (
        find_column(table, ["question"]),
        find_column(table, ["answer"]),
    )
    edition_column = find_column(table, [EDITION_COLUMN])
    recognized_columns = (*id_columns, question_column, answer_column, edition_column)
    columns_by_question: dict[str, str] = {}
    for name in table:
        if _FORM_GRADING_HEADING.search(name):
            continue
        if question_id := find_question_id(name):
            if (other := columns_by_question.setdefault(question_id, name)) != name:
                raise DataError(f"The columns {other!r} and {name!r} are one question.")
        elif name not in recognized_columns and not is_metadata_column(name):
            problems.append(GradingProblem("unknown column", question=name, action="not marked"))
    if not (columns_by_question or (question_column and answer_column)):
        expected = ", ".join(editions[0].assignment.points)
        raise DataError(f"The answers have no column for any question. The IDs are: {expected}.")

    for row, entered_id in enumerate(entered_ids):
        cells = {EDITION_COLUMN: table[edition_column][row].upper()} if edition_column else {}
        if not (question_column and answer_column):
            yield (
                row,
                cells | {name: table[name][row] for name in columns_by_question.values()},
            )
            continue
        heading, entry = table[question_column][row], table[answer_column][row]
        if find_question_id(heading):
            yield row, cells | {heading: entry}
        else:
            problems.append(
                GradingProblem("unknown question", entered_id, heading, entry, "not marked")
            )
