"""Zip archives: those that olslab writes, and the file names in those that an LMS exports."""

import io
import re
import zlib
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from olslab.assignments.records import Student

type LmsName = Literal["moodle", "canvas"]

LMS_NAMES: tuple[LmsName, ...] = ("moodle", "canvas")
_MOODLE_DIRECTORY_PATTERN = re.compile(r"(?:^|/)(([^/_]*)_(\d+)_assignsubmission_[a-z]+_?)")
_CANVAS_FILE_PATTERN = re.compile(r"(?:^|/)([^\W_]+)_(LATE_|late_)?(\d+)_(\d{1,18})_[^/]+$")


class Uploader(NamedTuple):
    """The submission log stores the fields by position."""

    lms: LmsName
    account: str  # Canvas's user number, or the name of the student's directory in Moodle
    name: str
    is_late: bool = False
    file_number: int = 0  # Canvas numbers files in the order of their upload


def parse_uploader(path: str) -> Uploader | None:
    """Return who uploaded a file, if `path` has the form that an LMS gives it."""
    if match := _MOODLE_DIRECTORY_PATTERN.search(path):
        return Uploader("moodle", match[1], match[2])
    if match := _CANVAS_FILE_PATTERN.search(path):
        return Uploader("canvas", match[3], match[1], bool(match[2]), int(match[4]))
    return None


def extract_account_number(account: str) -> str:
    """Return the part of an account that does not depend on the student's name."""
    return match[3] if (match := _MOODLE_DIRECTORY_PATTERN.match(account)) else account


def build_zip(files: dict[str, bytes], earlier_zip: bytes | None = None) -> bytes:
    """Build an archive whose bytes depend only on `files`.

    If `earlier_zip`, a result of this function, holds the first of `files`, they are not
    compressed again.
    """
    buffer = io.BytesIO(earlier_zip if earlier_zip and _is_prefix(earlier_zip, files) else b"")
    with ZipFile(buffer, "a") as archive:
        for path, content in islice(files.items(), len(archive.infolist()), None):
            entry = ZipInfo(path)  # its default date is 1980-01-01
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _is_prefix(earlier_zip: bytes, files: dict[str, bytes]) -> bool:
    with ZipFile(io.BytesIO(earlier_zip)) as archive:
        entries = archive.infolist()
    return len(entries) <= len(files) and all(
        (entry.filename, entry.file_size, entry.CRC) == (path, len(content), zlib.crc32(content))
        for entry, (path, content) in zip(entries, files.items(), strict=False)
    )


def build_moodle_feedback_zip(
    students: Iterable[Student],
    get_files: Callable[[Student], dict[str, bytes]],
    earlier_zip: bytes | None = None,
) -> bytes | None:
    """Put each student's files in their Moodle directory. Return None if no student has one."""
    files = {
        f"{student.accounts['moodle']}/{name}": content
        for student in students
        if "moodle" in student.accounts
        for name, content in get_files(student).items()
    }
    return build_zip(files, earlier_zip) if files else None
