"""load(), which reads the data frames of an .RData file. It evaluates nothing in the file."""

import warnings
from pathlib import Path

lazy from rdata.conversion import convert
lazy from rdata.parser import RObject, RObjectType, parse_file

from olslab.errors import DataError, OlslabError
from olslab.interpreter.arguments import parse_string_argument
from olslab.interpreter.objects import RDataFrame, RValue, UnknownValue
from olslab.interpreter.registry import register_builtin
lazy from olslab.data.loader import read_table
lazy from olslab.interpreter.session import RSession

MAX_LOADED_TABLE_COUNT = 10  # the file is parsed again for each
_TIBBLE_CLASSES = ("tbl_df", "tbl", "data.frame")
_TABLE_CLASSES = (("data.frame",), _TIBBLE_CLASSES, ("spec_tbl_df", *_TIBBLE_CLASSES))


def _list_tagged_objects(node: RObject | None) -> dict[str, RObject]:
    """Return the elements of a pairlist by name."""
    objects = {}
    while node is not None and node.info.type == RObjectType.LIST:
        if node.tag is not None:
            objects[str(convert(node.tag, default_encoding="utf-8"))] = node.value[0]
        node = node.value[1]
    return objects


def _read_object_classes(path: Path) -> dict[str, tuple[str, ...]]:
    """Return the class attribute of each object in the file, by the object's name."""
    classes: dict[str, tuple[str, ...]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            for name, stored in _list_tagged_objects(parse_file(path).object).items():
                attribute = _list_tagged_objects(stored.attributes).get("class")
                classes[name] = tuple(map(str, convert(attribute))) if attribute else ()
    except Exception as error:  # rdata raises many types of exception for a damaged file
        raise DataError(f"{path.name} cannot be read: {error}") from None
    if not classes:
        raise DataError(f"{path.name} has no object that save() wrote")
    return classes


@register_builtin("load", package="base", stateful=True, invisible=True)
def load_workspace(file: RValue, *, interpreter: RSession) -> list[str]:
    """Bind each data frame in `file`, and make its other objects unknown. Return the names."""
    if not interpreter.is_global_scope:
        raise OlslabError("load() is not supported inside a function")
    file_name, loader = parse_string_argument(file, "file"), interpreter.data_loader
    classes = _read_object_classes(loader.resolve_path(file_name))
    table_names = [name for name in classes if classes[name] in _TABLE_CLASSES]
    for name in classes:
        value: object = UnknownValue(
            f"load() reads only the first {MAX_LOADED_TABLE_COUNT} plain data frames or tibbles "
            f"of a file, and {name} is not one"
        )
        if name in interpreter.pinned_bindings:
            value = interpreter.pinned_bindings[name]
        elif name in table_names[:MAX_LOADED_TABLE_COUNT]:
            try:
                table = loader.read_file(file_name, read_table, sheet=name)
                value = RDataFrame(table, is_tibble="tbl_df" in classes[name])
            except DataError as error:
                value = UnknownValue(f"{name} cannot be loaded: {error}")
        elif name == ".Random.seed":
            interpreter.state.random_stream = UnknownValue("load() restores a random seed")
        elif name not in table_names:  # it may be a function that masks a builtin
            interpreter.calls.function_names.add(name)
        interpreter.global_environment[name] = value
    return list(classes)
