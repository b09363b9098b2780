"""Reading a class's stored assignment and answer keys in every format.

A record's keys imply its format:

| Format | marking.json | Assignment | Answer key |
| --- | --- | --- | --- |
| 1 | `templates` and `keys` | only in exercise.json; no `edition`, `model`, `records` or `subjects` | no `influence`, `sample` or `student.accounts` |
| 2 | also `config` and `exercise` | `assignments.definition.Assignment` | `assignments.records.AnswerKey` |

An edition of format 1 is archived in keys/ with its own keys, and upgraded whenever it is read.
"""  # noqa: E501

from pathlib import Path
from typing import TypedDict

import msgspec

from olslab.filesystem import read_json
from olslab.storage.hash_codes import compute_hash_code

type JsonObject = dict[str, object]


class StoredBuild(TypedDict):
    """The edition in results/, with the keys of the format that it was written in."""

    exercise: JsonObject
    templates: str | None
    keys: list[JsonObject]


def read_stored_build(results_directory: Path) -> StoredBuild | None:
    """Return the edition in `results_directory`, with its code, or None if it is incomplete."""
    grading_path = results_directory / "marking.json"
    assignment_path = results_directory / "exercise.json"
    if not grading_path.exists():
        return None
    record = _as_object(read_json(grading_path))
    if "exercise" not in record:
        if not assignment_path.exists():
            return None
        assignment = _as_object(read_json(assignment_path))
        if "edition" in assignment:  # a later run archived this edition, then replaced the file
            return None
        record["exercise"] = assignment | {"edition": compute_hash_code(assignment, record["keys"])}
    return msgspec.convert(record, StoredBuild)


def is_format_1_build_outdated(results_directory: Path) -> bool:
    """Compare modification times, since format 1 stored no fingerprint of the config."""
    config_path = results_directory.parents[1] / "config.yaml"
    build_time = (results_directory / "marking.json").stat().st_mtime
    return config_path.exists() and config_path.stat().st_mtime > build_time


def upgrade_assignment(record: JsonObject) -> JsonObject:
    """Return the assignment with every key of the current format."""
    presentation = _as_object(record["words"])
    if "layout" in presentation:
        return record
    layout = {
        "across": None,
        "column": None,
        "label": _as_object(presentation["x"])["axis"],
        "ticks": [],
        "colour": None,
        "series": [],
        "straight": presentation["line"],
    }
    defaults: JsonObject = {"arguments": "", "instructions": None, "case": None, "design": None}
    return (
        {"model": {}, "records": [], "subjects": {}}
        | record
        | {"words": defaults | presentation | {"layout": layout}}
    )


def upgrade_answer_key(record: JsonObject) -> JsonObject:
    """Return the answer key with every key of the current format."""
    if "influence" in record:
        return record
    student = _as_object(record["student"]) | {"accounts": {}}
    return record | {"student": student, "influence": None, "sample": {}}


def _as_object(value: object) -> JsonObject:
    return msgspec.convert(value, dict[str, object])
