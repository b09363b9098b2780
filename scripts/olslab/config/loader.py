"""Load a config: parse it, validate it, and fill in every default."""

import copy
import hashlib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

from olslab.config.banks import load_banks
from olslab.config.deadlines import find_term_violation
from olslab.config.families import find_family_violation
from olslab.config.parts import describe_class_key, find_parts_violation, list_parts
from olslab.config.records import ProjectConfig
from olslab.config.schema import (
    ConfigViolation,
    find_schema_violation,
    get_schema_properties,
    load_config_schema,
    resolve_schema_reference,
)
from olslab.config.yaml_files import convert_to_json, format_violation, read_yaml_file
from olslab.data.locations import is_url, redact_source
from olslab.errors import ConfigError, FormulaError
from olslab.filesystem import JsonObject, JsonValue
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Name, walk_nodes
from olslab.r.syntax.parser import parse_expression

SCHEMA_DEFINITION_BY_SECTION = {"analyses": "analysis", "classes": "class"}
EXPRESSION_KEYS = {"formula", "compact", "weights", "subset"}
# These name files or sheets, which are matched byte for byte.
UNNORMALIZED_KEYS = {"data", "roster", "text", "read", "roster_read"}


def load_config(path: Path, overrides: Mapping[str, object] | None = None) -> ProjectConfig:
    """Return the config with `overrides` merged in, or raise a ConfigError with line and key."""
    try:
        document = read_yaml_file(path, path.name)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}. `olslab init` writes a starter config."
        ) from None
    config = _merge_overrides(convert_to_json(document), convert_to_json(overrides or {}))
    violation = find_schema_violation(config, load_config_schema())
    violation = violation or _find_semantic_violation(config, path.parent)
    violation = violation or find_term_violation(config)
    if violation := violation or load_banks(_get_entries(config, "classes"), path.parent):
        raise ConfigError(format_violation(path.name, document, describe_class_key(violation)))
    loaded: JsonObject = {"templates": _get_member(config, "templates")}
    for section, definition_name in SCHEMA_DEFINITION_BY_SECTION.items():
        loaded[section] = {
            name: _fill_defaults(entry, definition_name)
            for name, entry in _get_entries(config, section).items()
        }
    loaded["gradebook"] = {
        name: _fill_defaults(category, "category")
        for name, category in _get_entries(config, "gradebook").items()
    }
    return cast(ProjectConfig, loaded)  # validated by the schema, which the record types mirror


def redact_setting[T](key: str, value: T) -> T | str:
    """Return a setting that is safe to record: a URL has no password, and its query is hashed."""
    if key != "data" or not isinstance(value, str) or not is_url(value):
        return value
    return f"{redact_source(value)} {hashlib.sha256(urlsplit(value).query.encode()).hexdigest()}"


def _merge_overrides(base: JsonValue, overrides: JsonValue) -> JsonValue:
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides if overrides != {} else base
    return base | {key: _merge_overrides(base.get(key), value) for key, value in overrides.items()}


def _get_member(value: JsonValue, key: str) -> JsonValue:
    return value.get(key) if isinstance(value, dict) else None


def _get_entries(config: JsonValue, section: str) -> dict[str, JsonObject]:
    """Return the analyses or classes of a config that satisfies the schema."""
    entries = _get_member(config, section)
    if not isinstance(entries, dict):
        return {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}


def _fill_defaults(entry: JsonObject, definition_name: str) -> JsonObject:
    filled: JsonObject = {}
    for key, rule in get_schema_properties(definition_name).items():
        default = rule.get("default", resolve_schema_reference(rule).get("default"))
        value = entry.get(key, copy.deepcopy(default))
        if isinstance(default, dict) and isinstance(value, dict):
            value = default | value
        if key in EXPRESSION_KEYS and isinstance(value, str) and "$" in value:
            value = _strip_table_qualifier(value)
        filled[key] = value if key in UNNORMALIZED_KEYS else _normalize_strings(value)
    if parts := [_fill_defaults(part, "part") for part in list_parts(entry)]:
        filled["parts"] = list(parts)
        filled["formula"] = "; ".join(str(part["formula"]) for part in parts)
    return filled


def _normalize_strings(value: JsonValue) -> JsonValue:
    """Convert all strings to NFC, the form of the names and levels that `read_table` returns."""
    if isinstance(value, dict):
        return {_to_nfc(key): _normalize_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_normalize_strings, value))
    return _to_nfc(value) if isinstance(value, str) else value


def _to_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _strip_table_qualifier(text: str) -> str:
    """Rewrite `cars$dist` as `dist`: the lesson's code and predictions name the table `data`."""
    try:
        tree = parse_expression(text)
    except FormulaError:  # a bare column name
        return text
    tables = {part.owner for part in walk_nodes(tree) if isinstance(part, Name)} - {None}
    return deparse_expression(tree, include_qualifiers=False) if len(tables) == 1 else text


def _find_semantic_violation(config: JsonValue, base_directory: Path) -> ConfigViolation | None:
    """Check the constraints that a JSON schema cannot express."""
    if not any(_get_entries(config, section) for section in SCHEMA_DEFINITION_BY_SECTION):
        message = "there is nothing to do. Add an entry under `analyses` or `classes`."
        return ConfigViolation([], message)
    templates = _get_member(config, "templates")
    if isinstance(templates, str) and not (base_directory / templates).is_dir():
        message = f"there is no directory {templates!r} beside the config."
        return ConfigViolation(["templates"], message)
    used_names = set()
    for section in SCHEMA_DEFINITION_BY_SECTION:
        for name, entry in _get_entries(config, section).items():
            if name.casefold() in used_names:
                message = f"the name {name!r} is taken. Each entry needs its own results directory."
                return ConfigViolation([section, name], message)
            used_names.add(name.casefold())
            violation = find_parts_violation(entry) if section == "classes" else None
            if violation := violation or _find_entry_violation(name, entry, base_directory):
                return ConfigViolation([section, name, *violation.key_path], violation.message)
    return None


def _find_entry_violation(
    name: str, entry: JsonObject, base_directory: Path
) -> ConfigViolation | None:
    output_directory = (base_directory / "results" / name).resolve()
    for key in sorted({"data", "roster"} & set(entry)):
        if (base_directory / str(entry[key])).resolve().is_relative_to(output_directory):
            return ConfigViolation([key], f"olslab overwrites results/{name}/. Move the file.")
    for key in sorted({"formula", "compact"} & set(entry)):
        try:
            parse_expression(_to_nfc(str(entry[key])))
        except FormulaError as error:
            return ConfigViolation([key], str(error))
    for index, part in enumerate(list_parts(entry)):
        if violation := _find_entry_violation(name, part, base_directory):
            return ConfigViolation(["parts", str(index), *violation.key_path], violation.message)
    return find_family_violation(entry)
