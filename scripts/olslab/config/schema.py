"""The config's JSON schema, and error messages for values that violate it."""

import json
from functools import cache
from typing import Any, NamedTuple, TypedDict

lazy from jsonschema import Draft202012Validator, ValidationError

from olslab.errors import format_suggestion
from olslab.filesystem import JsonValue, read_json
from olslab.paths import WORKFLOW_DIRECTORY

# The keywords that Python code reads; the validator interprets all of them.
SchemaRule = TypedDict(
    "SchemaRule",
    {
        "$defs": dict[str, "SchemaRule"],
        "$ref": str,
        "default": JsonValue,
        "description": str,
        "enum": list[JsonValue],
        "items": "SchemaRule",
        "properties": dict[str, "SchemaRule"],
        "required": list[str],
        "type": str | list[str],
    },
    total=False,
)

_TYPE_DESCRIPTIONS = {
    "object": "a block of `key: value` lines",
    "array": "a list such as [a, b]",
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
}


class ConfigViolation(NamedTuple):
    key_path: list[str]
    message: str


@cache
def load_config_schema() -> SchemaRule:
    schema: SchemaRule = read_json(WORKFLOW_DIRECTORY / "config.schema.json")
    return schema


def get_schema_properties(definition_name: str) -> dict[str, SchemaRule]:
    return load_config_schema()["$defs"][definition_name]["properties"]


def resolve_schema_reference(rule: SchemaRule) -> SchemaRule:
    """Return the definition that the rule's `$ref` names, or the rule itself if it has none."""
    if "$ref" not in rule:
        return rule
    return load_config_schema()["$defs"][rule["$ref"].rpartition("/")[2]]


def find_schema_violation(config: Any, schema: SchemaRule) -> ConfigViolation | None:
    """Return the violation that is the most likely root cause, or None if `config` is valid."""
    errors = list(Draft202012Validator(schema).iter_errors(config))
    if not errors:
        return None
    # A misspelled key also leaves a required one missing; the misspelling is the cause.
    error = min(errors, key=lambda e: (e.validator != "additionalProperties", -len(e.path)))
    key_path = [str(key) for key in error.absolute_path]
    rule = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties" and isinstance(error.instance, dict):
        key = next(key for key in error.instance if key not in rule["properties"])
        suggestion = format_suggestion(key, rule["properties"])
        return ConfigViolation([*key_path, key], f"unknown key. {suggestion}")
    if "propertyNames" in error.schema_path:
        key_path.append(str(error.instance))
    description = "" if error.validator == "required" else rule.get("description", "")
    return ConfigViolation(key_path, f"{_describe_error(error)} {description}".strip())


def _describe_error(error: ValidationError) -> str:
    actual = json.dumps(error.instance, ensure_ascii=False)[:80]
    match error.validator, error.validator_value:
        case "required", list(keys) if isinstance(error.instance, dict):
            return f"`{next(key for key in keys if key not in error.instance)}` is missing."
        case "type", (str() | list()) as expected:
            type_names = [expected] if isinstance(expected, str) else expected
            descriptions = " or ".join(_TYPE_DESCRIPTIONS[name] for name in type_names)
            found = "nothing" if error.instance is None else actual
            return f"expected {descriptions}, but found {found}."
        case "enum", list(choices):
            return f"{actual} is not allowed. {format_suggestion(str(error.instance), choices)}"
        case "uniqueItems", _:
            return "an entry is repeated."
        case "minimum" | "exclusiveMinimum", _:
            return f"{actual} is too small."
        case "maximum" | "exclusiveMaximum", _:
            return f"{actual} is too large."
        case "oneOf", list(rules):
            key_sets = (" and ".join(f"`{key}`" for key in rule["required"]) for rule in rules)
            return f"give either {', or '.join(key_sets)}."
    return f"{actual} is not allowed."
