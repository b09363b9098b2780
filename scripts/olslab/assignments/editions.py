"""Editions: the distinct sets of worksheets that a class has had.

Students may hold worksheets long after the data or the config has changed, so the answer keys of
every edition are archived in keys/CLASS/CODE.json, outside results/.
"""

import json
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import msgspec
from msgspec import Struct, field

from olslab.assignments.definition import Assignment
from olslab.assignments.exam import Exercise, parse_exercise
from olslab.assignments.records import AnswerKey, serialize_record
from olslab.filesystem import read_json, write_text_atomically
from olslab.storage.hash_codes import HASH_CODE_ALPHABET, HASH_CODE_LENGTH, compute_hash_code
from olslab.storage.migrations.editions import (
    JsonObject,
    read_stored_build,
    upgrade_answer_key,
)

BUILD_FILENAME = "marking.json"
# The stored keys of an assignment that decide the grades, in the order in which they are hashed.
# Any change to this tuple changes the code of every edition.
EDITION_CODE_KEYS = (
    "formula", "seed", "n", "population", "columns", "coefficients", "term", "level", "new_case",
    "points", "follow_through", "digits", "decimals", "edition",
)  # fmt: skip


class BuildRecord(Struct, frozen=True, kw_only=True):
    """The last build of a class, as stored in results/CLASS/marking.json."""

    template_path: str | None = field(name="templates")  # relative to the project
    config: tuple[str, str]  # the config's file name, and the fingerprint of the class's entry
    assignment_record: JsonObject = field(name="exercise")
    keys: list[AnswerKey]  # in the roster's order


class BuildSummary(Struct, frozen=True, kw_only=True):
    """The part of marking.json that every format can supply."""

    config: tuple[str, str] | None = None
    key_records: list[JsonObject] = field(name="keys")

    def parse_answer_keys(self) -> list[AnswerKey]:
        return _parse_answer_keys(self.key_records)


class ArchivedEdition(Struct, frozen=True, kw_only=True):
    """keys/CLASS/CODE.json. Its records stay in the format that they were written in."""

    order: int  # highest for the edition that was built last
    assignment_record: JsonObject = field(name="exercise")
    template_path: str | None = field(name="templates")
    key_records: list[JsonObject] = field(name="keys")

    def parse_assignment(self) -> Exercise:
        return parse_exercise(self.assignment_record)

    def parse_answer_keys(self) -> list[AnswerKey]:
        return _parse_answer_keys(self.key_records)


def _parse_answer_keys(key_records: list[JsonObject]) -> list[AnswerKey]:
    return msgspec.convert(list(map(upgrade_answer_key, key_records)), list[AnswerKey])


def compute_edition_code(assignment: Assignment, data_checksum: str) -> str:
    """Hash all that decides the grades, and none of the wording."""
    record = serialize_record(assignment) | {
        "decimals": [assignment.decimal_places.get(name) for name in assignment.points],
        "edition": "",
    }
    hashed = {key: record[key] for key in EDITION_CODE_KEYS} | dict(assignment.model_settings)
    custom_questions = [
        [question.answer, question.tolerance, *question.options]
        for question in assignment.questions.values()
        if question.is_custom
    ]
    if custom_questions:
        hashed["own"] = custom_questions
    if assignment.draws:
        hashed["draws"] = record["draws"]
    # The rounding of a number or printout that a question shows is part of the tolerances.
    questions = assignment.questions.values()
    if printouts := {item.id: item.printout_names for item in questions if item.printout_names}:
        hashed["printouts"] = printouts
    if shown_ids := [item.id for item in assignment.shown_questions if not item.is_default]:
        hashed["shown"] = shown_ids
    return compute_hash_code(data_checksum, hashed)


def get_keys_directory(results_directory: Path) -> Path:
    return results_directory.parents[1] / "keys" / results_directory.name


def load_editions(results_directory: Path) -> dict[str, ArchivedEdition]:
    """Return the class's editions by code, the latest first."""
    pattern = f"[{HASH_CODE_ALPHABET}]" * HASH_CODE_LENGTH + ".json"
    editions = {
        path.stem: msgspec.convert(read_json(path), ArchivedEdition)
        for path in get_keys_directory(results_directory).glob(pattern)
    }
    return dict(sorted(editions.items(), key=lambda item: -item[1].order))


def save_edition(
    results_directory: Path,
    assignment_record: JsonObject,
    template_path: str | None,
    key_records: list[JsonObject],
) -> None:
    """Archive an edition, keeping the keys of students who left the roster or changed ID."""
    code, editions = str(assignment_record["edition"]), load_editions(results_directory)
    earlier_records = editions[code].key_records if code in editions else []
    records_by_student = {
        msgspec.convert(record["student"], dict[str, object])["id"]: record
        for record in [*earlier_records, *key_records]
    }
    edition = ArchivedEdition(
        order=1 + max((other.order for other in editions.values()), default=0),
        assignment_record=assignment_record,
        template_path=template_path,
        key_records=list(records_by_student.values()),
    )
    path = get_keys_directory(results_directory) / f"{code}.json"
    write_text_atomically(path, json.dumps(serialize_record(edition)))


def archive_current_edition(results_directory: Path) -> None:
    """Archive the edition in `results_directory` if keys/ does not have it."""
    if (build := read_stored_build(results_directory)) is None:
        return
    code = build["exercise"]["edition"]
    if not (get_keys_directory(results_directory) / f"{code}.json").exists():
        save_edition(results_directory, build["exercise"], build["templates"], build["keys"])


def find_classes_with_shared_keys(grading_records: Mapping[str, object]) -> list[tuple[str, str]]:
    """Return the pairs of classes in which some student has the same sample and the same fit.

    `grading_records` holds the parsed marking.json of each class.
    """
    fits = {
        class_name: {
            (key.sample_checksum, key.seed, key.quantities["sse_a"])
            for student_key in msgspec.convert(record, BuildSummary).parse_answer_keys()
            for key in student_key.parts.values()
        }
        for class_name, record in grading_records.items()
    }
    return [
        (first, second) for first, second in combinations(fits, 2) if fits[first] & fits[second]
    ]
