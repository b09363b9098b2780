"""your_marks.csv: the instructor's grades for essays and overrides, read at every grading."""

import codecs
import re
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from olslab.assignments.text_tables import normalize_heading, read_text_table
from olslab.data.serialization import serialize_csv
from olslab.errors import DataError, format_suggestion
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import GradingProblem, resolve_question_id
from olslab.grading.entry_parsing import parse_number_candidates
from olslab.grading.resolution import Resolution
from olslab.grading.scoring import GradedSubmission, GradeOverride, SubmissionsByStudent
from olslab.grading.uploads import WORKBOOK_EXTENSIONS
from olslab.storage.hash_codes import compute_hash_code

OVERRIDES_FILENAME = "your_marks.csv"
OVERRIDE_COLUMNS = [
    "variant", "name", "question", "entry", "out_of", "points", "comment", "entry_code", "row_code",
]  # fmt: skip
REQUIRED_OVERRIDE_COLUMNS = ("variant", "question", "points")
MANUAL_GRADING_VERDICTS = ("to mark", "not a number", "not an option")
UNKNOWN_OVERRIDE_PROBLEM = "mark for an unclear ID"
_SCIENTIFIC_NUMBER = re.compile(r"(\d(?:[.,](\d+))?)[eE]\+(\d{1,2})")
# What a spreadsheet makes of an ID: 2.02712E+11, 2-Jan, 02.01.2027, or 15 digits and zeros.
_CONVERTED_ID = re.compile(r"[\d.,]+[eE][-+]\d+|\d{16,}|\d+[-./ ].+|[^\W\d]+\.?[-./ ]\d+")


class _OverrideRow(NamedTuple):
    path: Path
    line_number: int
    cells: dict[str, str]

    @property
    def location(self) -> str:
        return f"{self.path}, row {self.line_number}"

    @property
    def is_filled(self) -> bool:
        return bool(self.cells["points"] or self.cells["comment"])


class OverrideTable:
    """The rows of your_marks.csv, and of a workbook of the same name.

    A spreadsheet may alter any text but a code. `entry_code` identifies the entry that was graded,
    and `row_code` the student and question that the row was written for. A row without an
    `entry_code`, or copied to another student or question, applies to any entry.
    """

    def __init__(self, directory: Path, student_index: StudentIndex, encoding: str | None) -> None:
        self.path, self.student_index = directory / OVERRIDES_FILENAME, student_index
        self.rows: list[_OverrideRow] = []
        self._needs_rewrite = not self.path.exists()
        if self.path.exists() and len(self.path.read_bytes().strip(b"\r\n,; ").splitlines()) > 1:
            read_settings = _choose_read_settings(self.path, encoding)
            self._needs_rewrite = bool(read_settings)  # as UTF-8
            self.rows += _read_rows(self.path, read_settings)
        for path in sorted(directory.glob(f"{self.path.stem}.*", case_sensitive=False)):
            is_sheet = path.suffix.lower() in (".csv", *WORKBOOK_EXTENSIONS)
            is_backup = path.stem.lower() != self.path.stem
            if is_sheet and not is_backup and not (self.path.exists() and path.samefile(self.path)):
                is_text = path.suffix.lower() == ".csv"
                self.rows += _read_rows(
                    path, _choose_read_settings(path, encoding) if is_text else {}
                )
        self._pending_entries: set[tuple[str, str]] = set()
        self._code_counts = Counter(
            (row.path, row.cells["row_code"] or row.cells["entry_code"]) for row in self.rows
        )

    def apply_overrides(self, resolution: Resolution) -> None:
        """Set each submission's overrides, and report or hold what cannot be applied."""
        applied_rows: dict[tuple[str, str], _OverrideRow] = {}
        outdated_entries: dict[tuple[str, str], GradedSubmission] = {}
        holds: dict[str, str] = {}
        for row in self.rows:
            if (student_id := self._identify_student(row)) is None:
                holds |= self._report_unknown_student(row, resolution)
                continue
            if (submission := resolution.submissions.get(student_id)) is None:
                if row.is_filled and student_id not in resolution.hold_reasons:
                    question = row.cells["question"]
                    resolution.problems.append(
                        GradingProblem("mark with no hand-in", student_id, question, "", "not used")
                    )
                continue
            heading = row.cells["question"]
            question_id = resolve_question_id(heading, submission.edition) or heading
            entry_key = student_id, question_id
            if self._is_outdated(row, student_id, submission, question_id):
                if row.is_filled:
                    outdated_entries[entry_key] = submission
            elif row.is_filled:
                override = _parse_override(row, question_id, submission)
                first_row = applied_rows.setdefault(entry_key, row)
                if submission.overrides.setdefault(question_id, override) != override:
                    holds[student_id] = (
                        f"{first_row.location} and {row.location} mark {question_id} differently. "
                        "Remove one of them, and grade again"
                    )
            else:
                self._pending_entries.add(entry_key)
        action = f"your row in {OVERRIDES_FILENAME} is for the earlier answer, and was not used"
        resolution.problems += [
            GradingProblem("changed since you marked it", student_id, question_id, "", action)
            for (student_id, question_id), submission in outdated_entries.items()
            if question_id not in submission.overrides
        ]
        for student_id, reason in holds.items():
            resolution.hold_mark(student_id, reason)

    def build_updated_csv(self, submissions: SubmissionsByStudent) -> bytes | None:
        """Add a row for each new entry that needs manual grading. Return None if none is new."""
        new_rows = [
            self._build_cells(student_id, submission, grade.question_id)
            for student_id, submission in submissions.items()
            for grade in submission.grades
            if grade.verdict in MANUAL_GRADING_VERDICTS
            and grade.question_id not in submission.overrides
            and (student_id, grade.question_id) not in self._pending_entries
        ]
        if not (new_rows or self._needs_rewrite):
            return None
        rows = [
            row.cells | {"variant": self._identify_student(row) or row.cells["variant"]}
            for row in self.rows
            if row.path == self.path
        ]
        columns = dict.fromkeys([*OVERRIDE_COLUMNS, *(rows[0] if rows else ())])
        rows += sorted(new_rows, key=lambda cells: cells["question"])
        # With the byte order mark, Excel opens the file as UTF-8 and saves it so.
        return codecs.BOM_UTF8 + serialize_csv(pd.DataFrame(rows, columns=list(columns), dtype=str))

    def _identify_student(self, row: _OverrideRow) -> str | None:
        """Recover an ID that a spreadsheet converted, unless the row may be a copy."""
        cells = row.cells
        student_id = self.student_index.find_student_id(cells["variant"])
        code = cells["row_code"] or cells["entry_code"]
        is_converted = student_id is None and _CONVERTED_ID.fullmatch(cells["variant"])
        has_lost_zeros = student_id is not None and cells["variant"].isdecimal()
        if not (is_converted or has_lost_zeros) or not code:
            return student_id
        if cells["row_code"]:
            is_unique = self._code_counts[row.path, code] == 1
            candidates = self._ids_by_row_code[code, cells["question"]] if is_unique else set()
        else:  # a sheet of format 2
            candidates = self._ids_by_name[cells["name"]]
        if has_lost_zeros:
            digits = cells["variant"].lstrip("0")
            candidates = {other for other in candidates if other.lstrip("0") == digits}
        return min(candidates) if len(candidates) == 1 else student_id

    @cached_property
    def _ids_by_row_code(self) -> defaultdict[tuple[str, str], set[str]]:
        """A row whose question was edited is a copy, so its code must not match."""
        question_ids = {row.cells["question"] for row in self.rows if row.cells["row_code"]}
        student_ids = defaultdict[tuple[str, str], set[str]](set)
        for student_id, worksheets in self.student_index.worksheets.items():
            for variant_id in {student_id, *(key.student.id for _, key in worksheets)}:
                for question_id in question_ids:
                    code = compute_hash_code(variant_id, question_id)
                    student_ids[code, question_id].add(student_id)
        return student_ids

    @cached_property
    def _ids_by_name(self) -> defaultdict[str, set[str]]:
        student_ids = defaultdict[str, set[str]](set)
        for student in self.student_index.students.values():
            if student.name:
                student_ids[student.name].add(student.id)
        return student_ids

    def _report_unknown_student(self, row: _OverrideRow, resolution: Resolution) -> dict[str, str]:
        """Return a hold for each student whose ID a spreadsheet would round to the row's."""
        entered_id = row.cells["variant"]
        if not row.is_filled:
            return {}
        if not _CONVERTED_ID.fullmatch(entered_id):
            raise DataError(f"{row.location}: the class has no student {entered_id!r}.")
        action = (
            f"{row.location} has the ID {entered_id}, which a spreadsheet may have converted. Type "
            "it again after an apostrophe, and grade again"
        )
        resolution.problems.append(
            GradingProblem(UNKNOWN_OVERRIDE_PROBLEM, entered_id, row.cells["question"], "", action)
        )
        if not (match := _SCIENTIFIC_NUMBER.fullmatch(entered_id)):
            return {}
        number, decimals = float(entered_id.replace(",", ".")), len(match[2] or "")
        return {
            student_id: action
            for student_id in resolution.submissions
            if student_id.isdecimal() and float(f"{int(student_id):.{decimals}e}") == number
        }

    def _is_outdated(
        self, row: _OverrideRow, student_id: str, submission: GradedSubmission, question_id: str
    ) -> bool:
        """Return whether the row was written for an earlier entry to this same question."""
        entry_code, row_code = row.cells["entry_code"], row.cells["row_code"]
        if entry_code in ("", _compute_entry_code(submission, question_id)):
            return False
        if not row_code:  # format 2: a copy repeats an earlier row's code and name
            return not any(
                other.cells["entry_code"] == entry_code
                and other.cells["name"] == row.cells["name"] != ""
                for other in self.rows[: self.rows.index(row)]
                if other.path == row.path
            )
        worksheets = self.student_index.worksheets[student_id]
        variant_ids = {student_id, *(key.student.id for _, key in worksheets)}
        return any(row_code == compute_hash_code(other, question_id) for other in variant_ids)

    def _build_cells(
        self, student_id: str, submission: GradedSubmission, question_id: str
    ) -> dict[str, str]:
        return dict.fromkeys(OVERRIDE_COLUMNS, "") | {
            "variant": student_id,
            "name": self.student_index.students[student_id].name,
            "question": question_id,
            "entry": " ".join(submission.entries[question_id].split()),
            "out_of": str(submission.assignment.points[question_id]),
            "entry_code": _compute_entry_code(submission, question_id),
            "row_code": compute_hash_code(student_id, question_id),
        }


def _choose_read_settings(path: Path, encoding: str | None) -> dict[str, str]:
    """Refuse to guess a code page: a wrong one would garble the comments to students."""
    content = path.read_bytes()
    is_utf8 = content.decode(errors="ignore").encode() == content
    if is_utf8 or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return {}
    if encoding is None:
        raise DataError(
            f"{path} is not UTF-8. Save it as CSV UTF-8 or as .xlsx, or name its encoding "
            "once, such as --read encoding=cp1252 (Western) or cp1251 (Cyrillic)."
        )
    return {"encoding": encoding}


def _read_rows(path: Path, read_settings: dict[str, str]) -> list[_OverrideRow]:
    canonical_names = {normalize_heading(name): name for name in OVERRIDE_COLUMNS}
    table = {
        canonical_names.get(normalize_heading(name), name): cells
        for name, cells in read_text_table(path, read_settings).items()
    }
    if missing := [name for name in REQUIRED_OVERRIDE_COLUMNS if name not in table]:
        raise DataError(f"{path} lacks the required column {missing[0]!r}. Restore it.")
    blank_cells = dict.fromkeys(OVERRIDE_COLUMNS, "")
    return [
        _OverrideRow(path, line_number, blank_cells | dict(zip(table, cells, strict=True)))
        for line_number, cells in enumerate(zip(*table.values(), strict=True), start=2)
    ]


def _parse_override(
    row: _OverrideRow, question_id: str, submission: GradedSubmission
) -> GradeOverride:
    points_by_question = submission.assignment.points
    if question_id not in points_by_question:
        if question_id in submission.edition.full_edition.assignment.points:
            raise DataError(
                f"{row.location}: the worksheet of {submission.key.student.id} does not have the "
                f"question {question_id!r}. It has {', '.join(points_by_question)}."
            )
        suggestion = format_suggestion(question_id, points_by_question)
        raise DataError(f"{row.location}: there is no question {question_id!r}. {suggestion}")
    max_points, cell = points_by_question[question_id], row.cells["points"]
    candidates = parse_number_candidates(cell, allow_percent=False)
    points = next((number for number in candidates if 0 <= number <= max_points), None)
    if cell and points is None:
        raise DataError(f"{row.location}: {cell!r} is not from 0 to {max_points} points.")
    return GradeOverride(points, row.cells["comment"])


def _compute_entry_code(submission: GradedSubmission, question_id: str) -> str:
    return compute_hash_code(submission.entries.get(question_id, "").split())
