"""Constraints on a class's `simulate` and `parts` that the JSON schema does not express."""

from olslab.config.schema import ConfigViolation, get_schema_properties
from olslab.errors import FormulaError, format_suggestion
from olslab.filesystem import JsonObject
from olslab.r.syntax.parser import parse_expression

# Keys of a part that a class with parts may have too.
SHARED_KEYS = ("title", "points")


def list_parts(entry: JsonObject) -> list[JsonObject]:
    parts = entry.get("parts")
    return [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []


def find_parts_violation(entry: JsonObject) -> ConfigViolation | None:
    """Check a class before its defaults are filled in."""
    if "parts" not in entry:
        return _find_source_violation(entry)
    part_keys = get_schema_properties("part").keys() - SHARED_KEYS
    if key := next((key for key in entry if key in part_keys), None):
        return ConfigViolation([key], f"with `parts`, each part has its own `{key}`. Move it.")
    part_ids: list[str] = []
    for index, part in enumerate(list_parts(entry)):
        part_id, key_path = str(part["id"]), ["parts", str(index)]
        if part_id.casefold() in map(str.casefold, part_ids):
            return ConfigViolation([*key_path, "id"], f"two parts are called {part_id!r}.")
        part_ids.append(part_id)
        if violation := _find_source_violation(part):
            return ConfigViolation([*key_path, *violation.key_path], violation.message)
    points = entry.get("points")
    for name in points if isinstance(points, dict) else ():
        if (part_id := name.partition(".")[0]) not in part_ids:
            return ConfigViolation(
                ["points", name],
                f"there is no part {part_id!r}; name a question as PART.QUESTION. "
                f"{format_suggestion(part_id, part_ids)}",
            )
    return None


def describe_class_key(violation: ConfigViolation) -> ConfigViolation:
    """Replace the message on a part's unknown key if that key belongs to the whole class."""
    match violation.key_path:
        case ["classes", _, "parts", _, key] if key in (
            get_schema_properties("class").keys() - get_schema_properties("part").keys()
        ):
            message = f"`{key}` applies to the whole class. Move it beside `parts`."
            return violation._replace(message=message)
    return violation


def _find_source_violation(entry: JsonObject) -> ConfigViolation | None:
    """Check that a part, or a class without parts, has one source of data and a model."""
    if "data" in entry and "simulate" in entry:
        return ConfigViolation(["simulate"], "give either `data` or `simulate`, not both.")
    required = ["simulate" if "simulate" in entry else "data", "formula", "n"]
    if missing := [key for key in required if key not in entry]:
        return ConfigViolation([], f"`{missing[0]}` is missing.")
    if not isinstance(simulation := entry.get("simulate"), dict):
        return None
    if file_keys := sorted({"read", "sha256"} & entry.keys()):
        return ConfigViolation(file_keys[:1], "it applies to `data`, not to `simulate`.")
    if "n" in simulation:
        return ConfigViolation(["simulate", "n"], "`n` is the number of rows. Choose another name.")
    for name, expression in simulation.items():
        try:
            parse_expression(str(expression))
        except FormulaError as error:
            return ConfigViolation(["simulate", name], str(error))
    return None
