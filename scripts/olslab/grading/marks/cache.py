"""The automatic grades of the last grading, so that one more file does not regrade the class.

The cache is no record: an entry is used only if all that it depends on is unchanged, and deleting
the file changes no output.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from olslab.config.fingerprints import (
    compute_file_set_fingerprint,
    compute_installation_fingerprint,
)
from olslab.filesystem import write_text_atomically
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.scoring import AutomaticResult, GradedSubmission, SubmissionsByStudent
from olslab.storage.manifest import MANIFEST_DIRECTORY, OutputManifest

CACHE_FILENAME = "grades.cache"


class _CacheEntry(Struct, array_like=True):
    answers_checksum: str
    result: AutomaticResult
    adjustments: str  # the overrides and the lateness that the feedback page shows
    page_checksum: str


class _CacheFile(Struct):
    fingerprint: str
    entries: dict[str, _CacheEntry]  # by student ID


class GradeCache:
    def __init__(
        self, marks_directory: Path, keys_directory: Path, student_index: StudentIndex
    ) -> None:
        self._manifest = OutputManifest(marks_directory)
        self._path = marks_directory / MANIFEST_DIRECTORY / CACHE_FILENAME
        # A grade depends on every key, through the search for another student's answers.
        paths = list(keys_directory.glob("*.json"))
        for edition in student_index.editions.values():
            if edition.template_directory:
                paths += edition.template_directory.rglob("*.*")
        self._fingerprint = (
            f"{compute_installation_fingerprint()} {compute_file_set_fingerprint(paths)}"
        )
        self._entries: dict[str, _CacheEntry] = {}
        self._is_valid = False
        self.regraded_ids: set[str] = set()  # whose verdicts may differ from the last grading's
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(self._path.read_bytes(), type=_CacheFile)
            if stored.fingerprint == self._fingerprint:
                self._entries, self._is_valid = stored.entries, True

    def restore_results(self, submissions: SubmissionsByStudent) -> None:
        """Give each unchanged submission its result, and discard the other entries."""
        earlier_ids = set(self._entries if self._is_valid else submissions)
        self._entries = {
            student_id: entry
            for student_id, submission in submissions.items()
            if (entry := self._entries.get(student_id))
            and entry.answers_checksum == _hash_answers(submission)
        }
        self.regraded_ids = earlier_ids - self._entries.keys()
        for student_id, entry in self._entries.items():
            submissions[student_id].automatic_result = entry.result

    def read_page(self, student_id: str, submission: GradedSubmission, name: str) -> bytes | None:
        """Return the output `name`, if rendering the feedback again would give the same bytes."""
        entry = self._entries.get(student_id)
        if entry is None or entry.adjustments != _format_adjustments(submission):
            return None
        return self.read_output(name, entry.page_checksum)

    def read_output(self, name: str, expected_checksum: str | None = None) -> bytes | None:
        """Return a file of the last grading, unless it was edited or has another checksum."""
        with suppress(OSError, KeyError):
            content = (self._manifest.directory / name).read_bytes()
            checksum = hashlib.sha256(content).hexdigest()
            recorded_checksum = self._manifest.records["grade"]["wrote"][name][0]
            if checksum == recorded_checksum and expected_checksum in (checksum, None):
                return content
        return None

    def add_page(self, student_id: str, submission: GradedSubmission, page: bytes) -> None:
        self._entries[student_id] = _CacheEntry(
            _hash_answers(submission),
            submission.automatic_result,
            _format_adjustments(submission),
            hashlib.sha256(page).hexdigest(),
        )

    def save_entries(self) -> None:
        content = msgspec.json.encode(_CacheFile(self._fingerprint, self._entries))
        write_text_atomically(self._path, content.decode())


def _hash_answers(submission: GradedSubmission) -> str:
    inputs = submission.edition.code, submission.key.student.id, submission.entries
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()


def _format_adjustments(submission: GradedSubmission) -> str:
    return repr((submission.overrides, submission.lateness))
