"""The submission log, marks/CLASS/submissions.jsonl. It is only ever appended to.

Each line is one `olslab grade` command, so a kill records either all of a command or none of it.
A field's name is its key on disk. Submissions are numbered from 1, in the order of the log.
"""

import os
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from olslab.assignments.moodle_worksheet import GradingWorksheet
from olslab.errors import DataError
from olslab.lms.archives import Uploader

LOG_FILENAME = "submissions.jsonl"


class LoggedSubmission(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An answer file, a row of a table, or the answers that format 1 or 2 had merged."""

    kind: Literal["file", "row", "merged"]
    source: str  # relative to the marks directory
    variant_id: str  # the ID that it claims
    edition_code: str  # "" for a row whose edition is unclear
    entries: dict[str, str]  # by question ID
    uploader: Uploader | None = None
    received_at: str = ""  # by the clock of the LMS or the form, in its time zone
    saved_at: str = ""  # by the student's clock, in UTC
    token: str = ""
    student_name: str = ""  # as the answer file gives it
    row_index: int = 0  # among the student's rows in the table
    timestamp: str = ""  # the cell of a form's response
    unclear_reason: str = ""  # why a row has no edition
    is_after_feedback: bool = False  # and its worksheet had been replaced with another seed's
    file_codes: list[str] = field(default_factory=list)  # of the files and rows that were merged

    @property
    def row_key(self) -> tuple[str, str, str]:
        """What identifies a row when its table is edited and read again."""
        return self.source, self.variant_id, self.timestamp or str(self.row_index)


class LogBatch(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one command added."""

    class_name: str
    logged_at: str  # in UTC
    submissions: list[LoggedSubmission] = field(default_factory=list)
    accepted_numbers: list[int] = field(default_factory=list)
    rejected_numbers: list[int] = field(default_factory=list)
    regrade_edition_code: str | None = None
    grading_worksheet: GradingWorksheet | None = None

    @property
    def is_empty(self) -> bool:
        return self == LogBatch(class_name=self.class_name, logged_at=self.logged_at)


def list_submissions(batches: list[LogBatch]) -> list[LoggedSubmission]:
    return [submission for batch in batches for submission in batch.submissions]


def read_log(directory: Path) -> list[LogBatch]:
    """Return the batches in order, without a last line that a kill left unfinished."""
    path = directory / LOG_FILENAME
    *lines, _ = path.read_bytes().split(b"\n") if path.exists() else [b""]
    batches = []
    for line_number, line in enumerate(lines, start=1):
        try:
            batches.append(msgspec.json.decode(line, type=LogBatch))
        except msgspec.DecodeError as error:
            raise DataError(
                f"{path}, line {line_number} is damaged ({error}). Restore the file from a backup."
            ) from None
    return batches


def append_to_log(directory: Path, batch: LogBatch) -> None:
    """Append `batch` durably, in place of an unfinished last line. The caller holds the lock."""
    with (directory / LOG_FILENAME).open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(msgspec.json.encode(batch) + b"\n")
        file.flush()
        os.fsync(file.fileno())
