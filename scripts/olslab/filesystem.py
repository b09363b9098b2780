"""Atomic file writes, checksums, and the JSON that the steps exchange."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

lazy import msgspec

type JsonValue = bool | int | float | str | list[JsonValue] | dict[str, JsonValue] | None
type JsonObject = dict[str, JsonValue]


def write_text_atomically(path: Path, text: str) -> None:
    """Write `text` to a temporary file, then rename it to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".part.{path.name}")
    temporary_path.write_bytes(text.encode())
    temporary_path.replace(path)


def serialize_json(content: object) -> str:
    """Serialize at full precision. JSON has no NaN or infinity, so those become null.

    `content` may hold NumPy values, dataclasses and msgspec structs.
    """
    return json.dumps(_convert_to_builtins(content), indent=1, ensure_ascii=False) + "\n"


def read_json(path: Path) -> Any:
    """Return the parsed file, unvalidated. Use `read_record` where its structure is declared."""
    return json.loads(path.read_bytes())


def read_record[Record](path: Path, record_type: type[Record]) -> Record:
    """Read a JSON file and validate it as a TypedDict, dataclass or msgspec struct.

    Keys that `record_type` does not declare are dropped, and an integer in a `float` field
    becomes a float. A field that can be NaN or infinite is stored as null, so it must allow None.
    """
    return msgspec.convert(read_json(path), record_type)


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _convert_to_builtins(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, dict):
        return {key: _convert_to_builtins(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_builtins(item) for item in value]
    return _convert_to_builtins(msgspec.to_builtins(value, enc_hook=convert_numpy_value))


def convert_numpy_value(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"A value of type {type(value).__name__} is not JSON serializable.")
    return value.tolist()
