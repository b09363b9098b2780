"""The manifest of the files that olslab wrote in a directory. It deletes and replaces no others.

Each step has a record of its inputs and outputs, with checksums. A step writes to a staging
directory and its files are then published together, so a failure or a kill leaves no partial file.
"""

import json
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypedDict, Unpack

from olslab.errors import OlslabError
from olslab.filesystem import compute_checksum, read_json, write_text_atomically

MANIFEST_DIRECTORY = ".written"


class StepRecord(TypedDict):
    """The manifest entry of one step. The field names are the keys on disk."""

    read: list[str]  # input files
    listed: list[str]  # outputs declared to Snakemake
    wrote: dict[str, list[str]]  # each output's checksum and, in case of a kill, the previous one
    unlisted: list[str]  # outputs not declared to Snakemake, such as handouts
    repairs: int  # the number of rebuilds caused by a missing unlisted output


class StepMetadata(TypedDict, total=False):
    """The fields of a `StepRecord` that the caller of `publish_outputs` sets."""

    read: list[str]
    listed: list[str]
    unlisted: list[str]
    repairs: int


class OutputManifest:
    def __init__(self, directory: Path, step_pattern: str = "[!.]*") -> None:
        """Read the records of the steps whose names match the glob `step_pattern`."""
        self.directory = directory
        paths = sorted((directory / MANIFEST_DIRECTORY).glob(f"{step_pattern}.log"))
        self.records: dict[str, StepRecord] = {path.stem: read_json(path) for path in paths}

    def is_unmodified_output(self, file_name: str) -> bool:
        """Return whether the file has a checksum that olslab recorded for it."""
        checksums = self._list_checksums(file_name)
        return bool(checksums) and self._hash_file(file_name) in checksums

    def is_user_file(self, file_name: str) -> bool:
        return (self.directory / file_name).exists() and not self.is_unmodified_output(file_name)

    def back_up_modified_files(self, file_names: Iterable[str]) -> list[str]:
        """Copy edited outputs before they are replaced, and return a message for each copy.

        Raise OlslabError if a file exists that olslab never wrote.
        """
        user_files = list(filter(self.is_user_file, file_names))
        if untracked_paths := [
            str(self.directory / name) for name in user_files if not self._list_checksums(name)
        ]:
            raise OlslabError(
                f"olslab did not write {', '.join(untracked_paths[:5])}, and will not replace "
                f"{'it' if len(untracked_paths) == 1 else 'them'}. Move or rename your files."
            )
        notes = []
        for name in user_files:
            edited_path = self.directory / name
            backup_names = (
                _add_name_tag(name, f"edited-{number}" if number > 1 else "edited")
                for number in count(1)
            )
            backup_name = next(
                candidate
                for candidate in backup_names
                if self._hash_file(candidate) in (None, compute_checksum(edited_path))
            )
            shutil.copy2(edited_path, self.directory / backup_name)
            notes.append(
                f"{edited_path} had been edited, so your version is now "
                f"{self.directory / backup_name}."
            )
        return notes

    def find_writable_name(self, file_name: str, new_checksum: str) -> str | None:
        """Return a name for content with `new_checksum` that overwrites no user file.

        Return None if the user's file is an edited version of this same content.
        """
        while self.is_user_file(file_name) and self._hash_file(file_name) != new_checksum:
            if self._list_checksums(file_name)[:1] == [new_checksum]:
                return None
            file_name = _add_name_tag(file_name, "new")
        return file_name

    @contextmanager
    def create_staging_directory(self, step: str) -> Iterator[Path]:
        """Yield an empty directory for the step's outputs, and delete it afterwards."""
        staging_directory = self.directory / MANIFEST_DIRECTORY / f".{step}"
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir(parents=True)
        try:
            yield staging_directory
        finally:
            shutil.rmtree(staging_directory)

    def publish_outputs(
        self,
        step: str,
        staging_directory: Path,
        file_names: list[str],
        **metadata: Unpack[StepMetadata],
    ) -> list[str]:
        """Move the staged files to the directory, in order, and return the backup messages."""
        new_checksums = {name: compute_checksum(staging_directory / name) for name in file_names}
        notes = self.back_up_modified_files(
            name for name in file_names if self._hash_file(name) != new_checksums[name]
        )
        record = self.records.get(step) or StepRecord(
            read=[], listed=[], wrote={}, unlisted=[], repairs=0
        )
        retained = {
            name: checksums for name, checksums in record["wrote"].items() if self._has_file(name)
        }
        published = {
            name: [new_checksums[name], *filter(None, [self._hash_file(name)])]
            for name in new_checksums
        }
        self.save_record(step, {**record, **metadata, "wrote": retained | published})
        for name in file_names:
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / name).replace(self.directory / name)
        return notes

    def save_record(self, step: str, record: StepRecord) -> None:
        self.records[step] = record
        write_text_atomically(
            self.directory / MANIFEST_DIRECTORY / f"{step}.log", json.dumps(record)
        )

    def remove_unmodified_outputs(self, file_names: Iterable[str]) -> None:
        for name in filter(self.is_unmodified_output, file_names):
            (self.directory / name).unlink(missing_ok=True)

    def list_outputs(self, steps: Collection[str]) -> set[str]:
        return {
            name for step in self.records.keys() & steps for name in self.records[step]["wrote"]
        }

    def find_downstream_steps(self, step: str, outputs: Iterable[str]) -> set[str]:
        """Return `step` and every step that read its outputs, directly or transitively."""
        steps, files = {step}, set(outputs)
        while (
            dependents := {
                name for name, record in self.records.items() if files & set(record["read"])
            }
            - steps
        ):
            steps |= dependents
            files |= self.list_outputs(dependents)
        return steps

    def count_repairs(self) -> int:
        """Return a count that rises when an unlisted output is missing, to trigger a rebuild."""
        complete_records = (
            record for record in self.records.values() if all(map(self._has_file, record["listed"]))
        )
        has_missing_output = not all(
            self._has_file(name) for record in complete_records for name in record["unlisted"]
        )
        repair_count = max((record["repairs"] for record in self.records.values()), default=0)
        return repair_count + 1 if has_missing_output else repair_count

    def _hash_file(self, name: str) -> str | None:
        try:
            return compute_checksum(self.directory / name)
        except FileNotFoundError, IsADirectoryError:
            return None

    def _has_file(self, name: str) -> bool:
        return (self.directory / name).exists()

    def _list_checksums(self, name: str) -> list[str]:
        return [
            checksum
            for record in self.records.values()
            for checksum in record["wrote"].get(name, ())
        ]


def list_files(directory: Path) -> list[str]:
    return sorted(
        path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()
    )


def _add_name_tag(name: str, tag: str) -> str:
    return Path(name).with_suffix(f".{tag}{Path(name).suffix}").as_posix()
