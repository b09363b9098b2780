"""Parsing uploads into each student's answers. An invalid file is reported and skipped."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from python_calamine import CalamineError, CalamineWorkbook

from olslab.assignments.moodle_worksheet import GradingWorksheet, parse_grading_worksheet
from olslab.assignments.text_tables import TextTable, normalize_cell, read_text_table
from olslab.assignments.worksheets.answer_form import MAX_ENTRY_LENGTH
from olslab.errors import DataError
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import (
    AnswerCells,
    AnswerRow,
    GradingProblem,
    find_id_columns,
    group_rows_by_student,
    merge_rows,
)
from olslab.grading.log import LoggedSubmission
from olslab.grading.uploads import TABLE_EXTENSIONS, WORKBOOK_EXTENSIONS, Upload, iter_uploads
from olslab.lms.archives import Uploader, parse_uploader

UNREADABLE_FILE_PROBLEM = "file not marked"
MAX_TABLE_COLUMNS = 2000
# Control characters, lone surrogates and the code points of placeholders.
_UNSAFE_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\U00100000-\U0010ffff]")


@dataclass
class SubmissionFile:
    """A table of answers, an answer file saved by a worksheet, or Moodle's grading worksheet."""

    source: str
    problems: list[GradingProblem] = field(default_factory=list)
    rows_by_student: dict[str, list[AnswerRow]] = field(default_factory=dict)  # of a table
    id_column: str = ""  # of a table
    answer_file: LoggedSubmission | None = None
    grading_worksheet: GradingWorksheet | None = None
    uploader: Uploader | None = None
    received_at: str = ""  # by Moodle's clock

    @property
    def cells_by_student(self) -> dict[str, AnswerCells]:
        return {student_id: merge_rows(rows) for student_id, rows in self.rows_by_student.items()}


@dataclass(frozen=True)
class SubmissionReader:
    student_index: StudentIndex
    id_column: str | None
    read_settings: Mapping[str, object]

    def read_submissions(self, paths: list[Path]) -> list[SubmissionFile]:
        """Read every upload. An unreadable one has only a problem; if all are, raise DataError."""
        if missing := [path for path in paths if not path.exists()]:
            raise DataError(f"{missing[0]}: there is no such file or directory.")
        files = [
            self._read_or_report(upload, is_explicit=upload.path in paths)
            for path in paths
            for upload in iter_uploads(path)
        ]
        failures = [
            problem
            for file in files
            for problem in file.problems
            if problem.kind == UNREADABLE_FILE_PROBLEM
        ]
        if paths and len(failures) == len(files):
            reasons = "\n".join(f"{problem.entry}: {problem.action}" for problem in failures[:10])
            raise DataError(reasons or f"There is no submission in {', '.join(map(str, paths))}.")
        return files

    def _read_or_report(self, upload: Upload, is_explicit: bool) -> SubmissionFile:
        try:
            file = self._read_upload(upload, is_explicit)
        except DataError as error:
            source = _UNSAFE_CHARACTER.sub("?", upload.name)
            reason = str(error).removeprefix(f"{upload.path}: ")
            return SubmissionFile(
                source, [GradingProblem(UNREADABLE_FILE_PROBLEM, entry=source, action=reason)]
            )
        uploader = parse_uploader(upload.name)
        # Outside a zip, a table such as answers_2026_10_01.csv only resembles a name from Canvas.
        if uploader and (file.answer_file or not upload.path or uploader.lms == "moodle"):
            file.uploader = uploader
            file.grading_worksheet = None  # a student's upload must not set the maximum grade
            if uploader.lms == "moodle":
                file.received_at = upload.modified_at
        return file

    def _read_upload(self, upload: Upload, is_explicit: bool) -> SubmissionFile:
        """`is_explicit` is true for a file that the command line names."""
        if upload.suffix == ".json" or (upload.suffix == ".txt" and _is_answer_file(upload)):
            return self._read_answer_file(upload)
        if upload.suffix in TABLE_EXTENSIONS or (is_explicit and upload.suffix != ".html"):
            return self._read_answer_table(upload)
        if not upload.path:
            upload.read_content()  # raises the error of a zip that could not be opened
        raise DataError(
            "it is neither a table nor the .json file that a worksheet's Save button gives."
        )

    def _read_answer_table(self, upload: Upload) -> SubmissionFile:
        table = self._read_table(upload.path) if upload.path else self._read_zipped_table(upload)
        if worksheet := parse_grading_worksheet(table):
            return SubmissionFile(upload.name, grading_worksheet=worksheet)
        if {"total", "possible", "percent"} <= table.keys():
            raise DataError("it is a gradebook: it holds points, not answers.")
        id_columns = find_id_columns(table, self.student_index, self.id_column)
        rows_by_student, problems = group_rows_by_student(table, id_columns, self.student_index)
        return SubmissionFile(upload.name, problems, rows_by_student, id_columns[0])

    def _read_table(self, path: Path) -> TextTable:
        if _estimate_column_count(path) > MAX_TABLE_COLUMNS:
            raise DataError(f"it is past the limit of {MAX_TABLE_COLUMNS} columns.")
        return read_text_table(path, self.read_settings)

    def _read_zipped_table(self, upload: Upload) -> TextTable:
        with TemporaryDirectory() as directory:
            path = Path(directory, f"table{upload.suffix}")
            path.write_bytes(upload.read_content())
            try:
                return self._read_table(path)
            except DataError as error:
                raise DataError(str(error).removeprefix(f"{path}: ")) from None

    def _read_answer_file(self, upload: Upload) -> SubmissionFile:
        content = upload.read_content()
        try:
            record = json.loads(content)
            variant_id, code, class_name = (
                _sanitize_text(record[key]) for key in ("id", "edition", "class")
            )
            token, student_name = (
                _sanitize_text(record.get(key) or "") for key in ("token", "name")
            )
            saved_at = datetime.fromisoformat(record["saved"]).astimezone(UTC)
            entries = {name: _sanitize_text(entry) for name, entry in record["answers"].items()}
        except ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError:
            raise DataError("it is damaged, or was not saved by a worksheet.") from None
        if (edition := self.student_index.editions.get(code)) is None:
            raise DataError(
                f"it answers {class_name[:70]}, edition {code[:10]}: not one of this class."
            )
        student_id = self.student_index.find_student_id(variant_id)
        if variant_id not in edition.answer_keys or student_id is None:
            raise DataError(f"edition {code} has no worksheet for {variant_id[:70]!r}.")
        cells = {}
        for question in edition.assignment.questions.values():
            entry = entries.get(question.id, "")
            cells[question.id] = entry if question.is_essay else normalize_cell(entry)
        answer_file = LoggedSubmission(
            kind="file",
            source=upload.name,
            variant_id=variant_id,
            edition_code=code,
            entries=cells,
            saved_at=saved_at.isoformat(timespec="milliseconds"),
            token=token,
            student_name=student_name,
        )
        return SubmissionFile(upload.name, answer_file=answer_file)


def _estimate_column_count(path: Path) -> int:
    """Return the width of a table's widest sheet or line, without parsing its columns."""
    try:
        if path.suffix.lower() in WORKBOOK_EXTENSIONS:
            with CalamineWorkbook.from_path(path) as workbook:
                return max(workbook.get_sheet_by_name(name).width for name in workbook.sheet_names)
        lines = path.read_bytes().splitlines() if path.suffix.lower() in TABLE_EXTENSIONS else []
    except CalamineError, OSError:  # the reader reports these
        return 0
    counts = (line.count(delimiter) for line in lines for delimiter in (b",", b";", b"\t", b"|"))
    # Beside another delimiter, spaces separate the words of an essay.
    return max(counts, default=0) or max((line.count(b" ") for line in lines), default=0)


def _is_answer_file(upload: Upload) -> bool:
    """Some mail clients and phones append .txt to a file's name."""
    with suppress(DataError):
        return b'"olslab"' in upload.read_content()[:40]
    return False


def _sanitize_text(value: object) -> str:
    if not isinstance(value, str | int | float) or len(str(value)) > MAX_ENTRY_LENGTH:
        raise ValueError(value)
    return _UNSAFE_CHARACTER.sub("", str(value)).strip()
