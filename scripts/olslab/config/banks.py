"""Bank files: lists of questions that classes share."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from olslab.config.parts import list_parts
from olslab.config.pictures import replace_picture_paths
from olslab.config.schema import (
    ConfigViolation,
    SchemaRule,
    find_schema_violation,
    load_config_schema,
)
from olslab.config.yaml_files import convert_to_json, format_line, format_violation, read_yaml_file
from olslab.errors import ConfigError
from olslab.filesystem import JsonObject, JsonValue

_QUESTION_SETS = ("auto", "core")


def load_banks(classes: dict[str, JsonObject], base_directory: Path) -> ConfigViolation | None:
    """Add `entries` and `locations` to each bank reference in `classes`, which satisfy the schema.

    Return the first problem with a reference or its file.
    """
    banks: dict[str, tuple[list[JsonValue], list[JsonValue]]] = {}
    for key_path, owner, reference in _iter_references(classes):
        file_name = str(reference["bank"])
        try:
            if file_name not in banks:
                banks[file_name] = _read_bank(file_name, base_directory)
        except OSError as error:
            message = f"cannot read {file_name}, relative to the config: {error.strerror}."
            return ConfigViolation([*key_path, "bank"], message)
        except ConfigError as error:
            return ConfigViolation([*key_path, "bank"], str(error))
        entries, locations = banks[file_name]
        if isinstance(count := reference.get("draw"), int | float) and count > len(entries):
            message = f"{owner} draws {count} entries, but {file_name} has only {len(entries)}."
            return ConfigViolation([*key_path, "draw"], message)
        reference |= {"entries": entries, "locations": locations}
    return None


def _iter_references(classes: dict[str, JsonObject]) -> Iterator[tuple[list[str], str, JsonObject]]:
    """Yield each bank reference, after its key path and a phrase for its class and part."""
    for name, entry in classes.items():
        problems = [(["classes", name], f"the class {name}", entry)]
        problems += [
            (["classes", name, "parts", str(index)], f"part {part['id']} of {name}", part)
            for index, part in enumerate(list_parts(entry))
        ]
        for key_path, owner, problem in problems:
            questions = problem.get("questions")
            for index, question in enumerate(questions if isinstance(questions, list) else []):
                if isinstance(question, dict) and "bank" in question:
                    yield [*key_path, "questions", str(index)], owner, question


def _read_bank(file_name: str, base_directory: Path) -> tuple[list[JsonValue], list[JsonValue]]:
    """Return the entries, with pictures relative to the config, and each one's file and line."""
    document = read_yaml_file(base_directory / file_name, file_name)
    if isinstance(document, dict) and list(document) == ["questions"]:  # as copied from a config
        document = document["questions"]
    entries = convert_to_json(document or [])
    schema: SchemaRule = {"$defs": load_config_schema()["$defs"], "$ref": "#/$defs/bank_entries"}
    violation = _find_entry_violation(entries) or find_schema_violation(entries, schema)
    if violation:
        raise ConfigError(format_violation(file_name, document, violation))
    directory = posixpath.dirname(Path(file_name).as_posix())
    rebased = convert_to_json(
        replace_picture_paths(entries, lambda path: posixpath.join(directory, path))
    )
    assert isinstance(rebased, list)
    lines = [format_line(document, [str(index)]) for index in range(len(rebased))]
    return rebased, [f"{file_name}, {line}" for line in lines]


def _find_entry_violation(entries: JsonValue) -> ConfigViolation | None:
    """Find an entry that is valid under a class's `questions`, but not in a bank."""
    for index, entry in enumerate(entries if isinstance(entries, list) else []):
        if isinstance(entry, dict) and "bank" in entry:
            return ConfigViolation([str(index)], "a bank cannot include another bank.")
        if entry in _QUESTION_SETS:
            return ConfigViolation(
                [str(index)], f"a bank cannot hold `{entry}`. Name each question."
            )
    return None
