"""The marks directory: its lock, its log in any format, and the files that grading writes."""

import fcntl
import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from olslab.assignments.text_tables import read_text_table
from olslab.errors import ConfigError
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import AnswerCells
from olslab.grading.edition_matching import match_editions
from olslab.grading.log import LogBatch, LoggedSubmission, append_to_log, read_log
from olslab.grading.overrides import OVERRIDES_FILENAME
from olslab.grading.scoring import GradedSubmission
from olslab.storage.manifest import OutputManifest
from olslab.storage.migrations.marks import (
    FORMAT_2_STORE_FILENAME,
    count_format_1_correct_entries,
    extract_format_1_entries,
    find_format_1_details,
    read_format_2_batch,
)
from olslab.storage.migrations.outputs import migrate_legacy_outputs


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Wait for any other holder of the lock. The system releases it if the process is killed."""
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / ".lock").open("a") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        yield


def publish_files(
    directory: Path,
    files: dict[str, bytes],
    override_csv: bytes | None = None,
    current_names: Collection[str] = (),
) -> dict[str, str]:
    """Replace the outputs in `directory`, and return the new name of each one that was edited.

    `override_csv` includes all of the instructor's rows, so it replaces your_marks.csv. The
    outputs in `current_names` are up to date, and stay.
    """
    migrate_legacy_outputs(directory)
    manifest = OutputManifest(directory)
    output_names = {}
    for name, content in files.items():
        if output_name := manifest.find_writable_name(name, hashlib.sha256(content).hexdigest()):
            output_names[name] = output_name
    contents = {OVERRIDES_FILENAME: override_csv} if override_csv else {}
    manifest.back_up_modified_files(contents)
    contents |= {output_name: files[name] for name, output_name in output_names.items()}
    # Old outputs are removed first and the gradebook is published last, so that an interruption
    # leaves no stale grades.
    retained = {FORMAT_2_STORE_FILENAME, OVERRIDES_FILENAME, *current_names}
    stale = manifest.list_outputs(manifest.records) - retained
    with manifest.create_staging_directory("grade") as staging_directory:
        for name, content in contents.items():
            (staging_directory / name).parent.mkdir(exist_ok=True)
            (staging_directory / name).write_bytes(content)
        manifest.remove_unmodified_outputs(sorted(stale, key=lambda name: "/" in name))
        manifest.publish_outputs("grade", staging_directory, list(contents))
    return {name: output_name for name, output_name in output_names.items() if output_name != name}


class MarksStore:
    def __init__(self, directory: Path, class_name: str, student_index: StudentIndex) -> None:
        self.directory, self.class_name, self.student_index = directory, class_name, student_index
        self.batches = read_log(directory)
        self._saved_count = len(self.batches)
        if not self.batches and (migrated := self._migrate_marks()):
            self.batches.append(migrated)
        if any(batch.class_name != class_name for batch in self.batches):
            raise self._build_other_class_error()

    def save_log(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        for batch in self.batches[self._saved_count :]:
            append_to_log(self.directory, batch)
        self._saved_count = len(self.batches)

    def _migrate_marks(self) -> LogBatch | None:
        try:
            if batch := read_format_2_batch(self.directory):
                return msgspec.convert(batch, LogBatch)
        except msgspec.ValidationError:
            raise self._build_other_class_error() from None
        details_path = find_format_1_details(self.directory)
        return self._import_details(details_path) if details_path else None

    def _import_details(self, path: Path) -> LogBatch:
        """Import entries that name no class, provided that this class's keys accept them too."""
        details = read_text_table(path, {})
        cells_by_student: dict[str, AnswerCells] = {}
        for entered_id, entries in extract_format_1_entries(details).items():
            if (student_id := self.student_index.find_student_id(entered_id)) is None:
                raise self._build_other_class_error()
            cells_by_student.setdefault(student_id, {}).update(entries)
        records, correct_count = [], 0
        for match in match_editions(cells_by_student, self.student_index, {}, None).values():
            if not isinstance(match, GradedSubmission):
                raise self._build_other_class_error()
            correct_count += sum(grade.verdict == "correct" for grade in match.grades)
            records.append(
                LoggedSubmission(
                    kind="merged",
                    source=path.name,
                    variant_id=match.key.student.id,
                    edition_code=match.edition.code,
                    entries=match.entries,
                )
            )
        if correct_count < count_format_1_correct_entries(details):
            raise self._build_other_class_error()
        return LogBatch(class_name=self.class_name, logged_at="", submissions=records)

    def _build_other_class_error(self) -> ConfigError:
        return ConfigError(
            f"{self.directory} holds marks for other worksheets than {self.class_name}'s. Choose "
            "another directory with --out."
        )
