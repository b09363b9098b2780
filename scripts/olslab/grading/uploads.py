"""Listing the files in an argument of `grade`: a file, a directory or a zip.

No member of a zip is extracted under its own name, so its path cannot escape a directory.
"""

import io
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from olslab.errors import DataError
from olslab.storage.manifest import MANIFEST_DIRECTORY

WORKBOOK_EXTENSIONS = (".xlsx", ".xls", ".ods")
TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", *WORKBOOK_EXTENSIONS)
SUBMISSION_EXTENSIONS = (".json", *TABLE_EXTENSIONS)
MAX_ARCHIVE_FILE_COUNT, MAX_UPLOAD_MB, MAX_ARCHIVE_MB = 200_000, 5, 500
_ARCHIVE_ERRORS = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Upload(NamedTuple):
    name: str  # includes its directories and its zip
    read_content: Callable[[], bytes]  # raises DataError
    path: Path | None = None  # None for a member of a zip
    modified_at: str = ""  # of a member of a zip, in ISO 8601

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def iter_uploads(path: Path) -> Iterator[Upload]:
    """Yield each file. A zip that cannot be opened is one upload, whose `read_content` raises."""
    if path.is_dir():
        # In a directory that olslab wrote, the key and the gradebook would be read as answers.
        if (path / MANIFEST_DIRECTORY).is_dir():
            return
        for child in sorted(path.iterdir()):
            if not (_is_hidden(child.name) or (child.is_dir() and child.is_symlink())):
                yield from iter_uploads(child)
    elif path.suffix.lower() != ".zip":
        yield Upload(path.as_posix(), partial(_read_file, path), path)
    else:
        try:
            with ZipFile(path) as archive:
                for info in _list_members(archive):
                    name = f"{path.as_posix()}/{info.filename}".replace("\\", "/")
                    yield Upload(
                        name, partial(_read_member, archive, info), None, _format_time(info)
                    )
        except _ARCHIVE_ERRORS as error:
            yield Upload(
                path.as_posix(), partial(_raise_read_error, f"the zip cannot be opened: {error}")
            )


def _list_members(archive: ZipFile) -> list[ZipInfo]:
    """zipfile reads no more than a member's declared size, so these sums are upper bounds."""
    members = [
        info for info in archive.infolist() if not (info.is_dir() or _is_hidden(info.filename))
    ]
    sizes_mb = (
        info.file_size / 2**20
        for info in members
        if info.filename.lower().endswith(SUBMISSION_EXTENSIONS)
    )
    if (
        len(members) > MAX_ARCHIVE_FILE_COUNT
        or sum(size for size in sizes_mb if size <= MAX_UPLOAD_MB) > MAX_ARCHIVE_MB
    ):
        raise DataError(
            f"it is past the limit of {MAX_ARCHIVE_FILE_COUNT} files or {MAX_ARCHIVE_MB} MB."
        )
    return sorted(members, key=lambda member: member.filename)


def _format_time(info: ZipInfo) -> str:
    """Return "" for 1980, which a zip has in place of an unknown time."""
    if info.date_time[0] == 1980:
        return ""
    return "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*info.date_time)


def _read_member(archive: ZipFile, info: ZipInfo) -> bytes:
    if not info.filename.lower().endswith(SUBMISSION_EXTENSIONS):
        return b""
    _check_size(info.file_size)
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise DataError("it is packed in an unusual way. Unzip it first.")
    try:
        with archive.open(info) as file:
            content = file.read(info.file_size + 1)
        if content.startswith(b"PK\3\4"):  # a workbook is a zip too
            with ZipFile(io.BytesIO(content)) as workbook:
                _check_size(sum(part.file_size for part in workbook.infolist()))
        return content
    except DataError:
        raise
    except _ARCHIVE_ERRORS as error:
        raise DataError(f"it is damaged, or needs a password ({error}).") from None


def _read_file(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"it cannot be read ({error.strerror}).") from None


def _check_size(size: int) -> None:
    if size > MAX_UPLOAD_MB * 2**20:
        raise DataError(f"it is past the limit of {MAX_UPLOAD_MB} MB for one student's file.")


def _raise_read_error(reason: str) -> bytes:
    raise DataError(reason)


def _is_hidden(name: str) -> bool:
    """Return whether `name` is a metadata or lock file of macOS, Windows or Office."""
    parts = [part for part in name.split("/") if part not in (".", "..")]
    return any(part.startswith((".", "~$", "__MACOSX", "Thumbs.db")) for part in parts)
