"""Converting the files of one command into new records of the submission log."""

import json
import os
from pathlib import Path

from msgspec.structs import replace

from olslab.assignments.text_tables import EDITION_COLUMN
from olslab.filesystem import read_record, write_text_atomically
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import resolve_question_id
from olslab.grading.edition_matching import match_editions
from olslab.grading.log import LoggedSubmission
from olslab.grading.scoring import GradedSubmission, SubmissionsByStudent
from olslab.grading.submissions import SubmissionFile
from olslab.storage.hash_codes import compute_hash_code

FEEDBACK_HISTORY_FILENAME = "feedback.log"


class FeedbackHistory:
    """keys/CLASS/feedback.log: the worksheets whose answers a feedback page has revealed.

    It is kept with the keys, because a re-sit is graded into another directory. For each
    `CLASS_SEED:ID` it lists a code for each submission that was graded, and where.
    """

    def __init__(self, keys_directory: Path, output_directory: Path, index: StudentIndex) -> None:
        self.path, self.student_index = keys_directory / FEEDBACK_HISTORY_FILENAME, index
        self.location = os.path.relpath(output_directory, keys_directory)
        self.codes_by_worksheet = (
            read_record(self.path, dict[str, list[str]]) if self.path.exists() else {}
        )

    def is_revealed(self, record: LoggedSubmission) -> bool:
        """Return whether `record` is a new answer to a worksheet that a re-sit has replaced."""
        edition = self.student_index.editions.get(record.edition_code)
        student_id = self.student_index.find_student_id(record.variant_id)
        if edition is None or student_id is None:
            return False
        latest_edition, _ = self.student_index.worksheets[student_id][0]
        seed = edition.assignment.seed
        codes = self.codes_by_worksheet.get(f"{seed}:{record.variant_id}")
        if codes is None or seed == latest_edition.assignment.seed:
            return False
        return self._compute_code(record) not in codes

    def add_records(self, records: list[LoggedSubmission]) -> None:
        for record in records:
            edition = self.student_index.editions.get(record.edition_code)
            if edition and not record.is_after_feedback:
                worksheet = f"{edition.assignment.seed}:{record.variant_id}"
                codes = self.codes_by_worksheet.setdefault(worksheet, [])
                if (code := self._compute_code(record)) not in codes:
                    codes.append(code)

    def save_history(self, records: list[LoggedSubmission], graded: SubmissionsByStudent) -> None:
        find_student_id = self.student_index.find_student_id
        self.add_records([item for item in records if find_student_id(item.variant_id) in graded])
        write_text_atomically(self.path, json.dumps(self.codes_by_worksheet))

    def _compute_code(self, record: LoggedSubmission) -> str:
        return compute_hash_code(self.location, record.saved_at, record.entries)


class SubmissionIngester:
    """Builds the records for the files that the log does not have yet."""

    def __init__(
        self,
        logged: list[LoggedSubmission],
        student_index: StudentIndex,
        output_directory: Path,
        feedback_history: FeedbackHistory,
    ) -> None:
        self.student_index, self.output_directory = student_index, output_directory
        self.feedback_history = feedback_history
        self.new_records: list[LoggedSubmission] = []
        self._latest_records: dict[object, LoggedSubmission] = {}
        self._edition_codes: dict[str, str] = {}  # by student ID
        self._merged_records = {item.variant_id: item for item in logged if item.kind == "merged"}
        for record in logged:
            self._index_record(record)

    def add_file(self, file: SubmissionFile, edition_code: str | None) -> None:
        """`edition_code` is the instructor's statement of the worksheet that `file` answers."""
        source = os.path.relpath(file.source, self.output_directory)
        records = [file.answer_file] if file.answer_file else self._build_rows(file, edition_code)
        for unplaced in records:
            record = replace(
                unplaced,
                source=source,
                uploader=file.uploader,
                received_at=file.received_at if file.uploader else unplaced.received_at,
            )
            if self._is_logged(record):
                continue
            if record.edition_code != edition_code and self.feedback_history.is_revealed(record):
                record = replace(record, is_after_feedback=True)
            self.new_records.append(record)
            self._index_record(record)

    def _index_record(self, record: LoggedSubmission) -> None:
        self._latest_records[_build_identity_key(record)] = record
        student_id = self.student_index.find_student_id(record.variant_id)
        if student_id and record.edition_code:
            self._edition_codes[student_id] = record.edition_code

    def _is_logged(self, record: LoggedSubmission) -> bool:
        if merged := self._merged_records.get(record.variant_id):
            cells = record.entries | {EDITION_COLUMN: record.edition_code}
            if compute_hash_code(record.saved_at, cells) in merged.file_codes:
                return True
        previous = self._latest_records.get(_build_identity_key(record))
        if previous is None:
            return record.kind == "row" and not any(record.entries.values())
        is_same_edition = record.edition_code in ("", previous.edition_code)
        return is_same_edition and previous.entries == record.entries

    def _build_rows(self, file: SubmissionFile, edition_code: str | None) -> list[LoggedSubmission]:
        cells_by_student = {
            student_id: cells
            for student_id, cells in file.cells_by_student.items()
            if any(cell for name, cell in cells.items() if name != EDITION_COLUMN)
        }
        matches = match_editions(
            cells_by_student, self.student_index, self._edition_codes, edition_code
        )
        records = []
        for student_id, match in matches.items():
            if isinstance(match, GradedSubmission):
                edition, variant_id, unclear_reason = match.edition, match.key.student.id, ""
                merged = self._merged_records.get(variant_id)
                # Format 2 stored several responses as one row, which none of them repeats.
                has_responses = len(file.rows_by_student[student_id]) > 1
                code = compute_hash_code(match.entries)
                if has_responses and merged and code in merged.file_codes:
                    continue
            else:
                edition, key = self.student_index.worksheets[student_id][0]
                variant_id, unclear_reason = key.student.id, match
            records += [
                LoggedSubmission(
                    kind="row",
                    source=file.source,
                    variant_id=variant_id,
                    edition_code="" if unclear_reason else edition.code,
                    entries={
                        question_id: cell
                        for heading, cell in row.cells.items()
                        if (question_id := resolve_question_id(heading, edition))
                    },
                    received_at=row.received_at,
                    row_index=row_index,
                    timestamp=row.timestamp,
                    unclear_reason=unclear_reason,
                )
                for row_index, row in enumerate(file.rows_by_student[student_id])
            ]
        return records


def _build_identity_key(record: LoggedSubmission) -> object:
    """An answer file is the same submission under any file name, but not from any account."""
    if record.kind == "row":
        return record.row_key, record.row_index if record.timestamp else None
    content = record.variant_id, record.edition_code, record.token, *record.entries.items()
    return content, record.saved_at, record.uploader, record.received_at
