"""The typed config records must agree with workflow/config.schema.json."""

from types import NoneType
from typing import Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from olslab.config.records import (
    AnalysisConfig,
    BankReference,
    ClassConfig,
    LoadedBank,
    PartConfig,
    ProjectConfig,
)
from olslab.config.schema import load_config_schema

SCHEMA = load_config_schema()
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def list_union_members(annotation):
    if isinstance(annotation, TypeAliasType):
        return list_union_members(annotation.__value__)
    if get_origin(annotation) is Union:
        return [member for part in get_args(annotation) for member in list_union_members(part)]
    return [annotation]


def resolve_reference(rule):
    return SCHEMA["$defs"][rule["$ref"].rpartition("/")[2]] if "$ref" in rule else rule


def get_json_type(annotation):
    if get_origin(annotation) is Literal:
        return JSON_TYPES[type(get_args(annotation)[0])]
    return (
        "object" if is_typeddict(annotation) else JSON_TYPES[get_origin(annotation) or annotation]
    )


def assert_matches_rule(annotation, rule):
    rule = resolve_reference(rule)
    members = [member for member in list_union_members(annotation) if member is not NoneType]
    if "else" in rule:  # an item of `questions`; the loader adds keys to a bank's reference
        assert_matches_rule(BankReference, rule["then"])
        members.remove(LoadedBank)
        rule = resolve_reference(rule["else"])
    if "enum" in rule:
        assert members == [str] or set(get_args(*members)) == set(rule["enum"])
        return
    expected_types = {rule["type"]} if isinstance(rule["type"], str) else set(rule["type"])
    assert set(map(get_json_type, members)) == expected_types, annotation
    for member in members:
        if is_typeddict(member):
            fields = get_type_hints(member)
            assert fields.keys() == rule["properties"].keys()
            for key, field_type in fields.items():
                assert_matches_rule(field_type, rule["properties"][key])
        elif get_origin(member) is list:
            assert_matches_rule(get_args(member)[0], rule["items"])
        elif get_origin(member) is dict:
            for value_rule in rule.get("properties", {}).values() or [rule["additionalProperties"]]:
                assert_matches_rule(get_args(member)[1], value_rule)


def test_records_have_the_keys_and_types_of_the_schema():
    assert_matches_rule(ProjectConfig, SCHEMA)


@pytest.mark.parametrize(
    ("record", "name"), [(AnalysisConfig, "analysis"), (ClassConfig, "class"), (PartConfig, "part")]
)
def test_only_optional_keys_without_a_default_allow_none(record, name):
    definition = SCHEMA["$defs"][name]
    fields = get_type_hints(record)
    assert {key for key in fields if NoneType in list_union_members(fields[key])} == {
        key
        for key, rule in definition["properties"].items()
        if key not in definition["required"] and "default" not in rule | resolve_reference(rule)
    }
