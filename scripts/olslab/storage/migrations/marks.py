"""Reading marks/ of the formats before the submission log.

Format 1 stored the answers only in details.csv, with no class name. Format 2 stored each student's
merged answers in answers.json, which stays in place after its import.
"""

from datetime import UTC, datetime
from pathlib import Path

import msgspec

from olslab.filesystem import read_json, read_record
from olslab.storage.hash_codes import compute_hash_code

FORMAT_2_STORE_FILENAME = "answers.json"


class _Format2Submission(msgspec.Struct):
    edition: str
    variant: str
    entries: dict[str, str]
    rows: dict[str, dict[str, str]] = {}  # the entries last read from each table, by its path
    saved: str = ""
    files: list[str] = []  # a hash code for each answer file
    accounts: dict[str, str] = {}
    late: bool = False


class _Format2Store(msgspec.Struct, kw_only=True):
    class_name: str = msgspec.field(name="class")
    corrected: str | None = None
    hand_ins: list[_Format2Submission]


def read_format_2_batch(marks_directory: Path) -> dict[str, object] | None:
    """Return answers.json as the first line of a submission log, or None if there is none.

    Each table's row comes first, so that a later edit to that table is recognized as one.
    """
    path = marks_directory / FORMAT_2_STORE_FILENAME
    if not path.exists():
        return None
    store = read_record(path, _Format2Store)
    records: list[dict[str, object]] = []
    for stored in store.hand_ins:
        common: dict[str, object] = {"variant_id": stored.variant, "edition_code": stored.edition}
        records += [
            common | {"kind": "row", "source": source, "entries": entries}
            for source, entries in stored.rows.items()
        ]
        uploaders = [[lms, account, "", stored.late] for lms, account in stored.accounts.items()]
        records.append(
            common
            | {
                "kind": "merged",
                "source": FORMAT_2_STORE_FILENAME,
                "entries": stored.entries,
                "saved_at": stored.saved,
                "uploader": uploaders[-1] if uploaders else None,
                "file_codes": [*stored.files, *map(compute_hash_code, stored.rows.values())],
            }
        )
    return {
        "class_name": store.class_name,
        "logged_at": datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(),
        "submissions": records,
        "regrade_edition_code": store.corrected,
    }


def find_format_1_details(marks_directory: Path) -> Path | None:
    """Return the latest details table of a format 1 directory, or None if it has no answers."""
    checksums_path = marks_directory / ".written.json"
    if not checksums_path.exists():
        return None
    checksums = msgspec.convert(read_json(checksums_path), dict[str, object])
    # Each edited table made the next one's name longer: details.csv, details.new.csv, ...
    path = marks_directory / max(
        (name for name in checksums if name.startswith("details.")), key=len
    )
    return path if b"\n" in path.read_bytes().strip() else None


def extract_format_1_entries(details: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    """Return the entries of a details table, by student ID and then by question ID."""
    entries: dict[str, dict[str, str]] = {}
    columns = details["variant"], details["question"], details["entry"]
    for student_id, question_id, entry in zip(*columns, strict=True):
        entries.setdefault(student_id, {})[question_id] = entry
    return entries


def count_format_1_correct_entries(details: dict[str, list[str]]) -> int:
    return details["verdict"].count("correct")
