"""Resolve a `data` setting: a built-in name, a path or a URL. Imports no data library."""

import json
from pathlib import Path
from typing import Literal, TypedDict
from urllib.parse import urlsplit

from olslab.paths import WORKFLOW_DIRECTORY


class DatasetMetadata(TypedDict, total=False):
    """The JSON file beside a built-in data set."""

    about: str
    credit: str
    case: str
    design: Literal["experiment", "observational"]
    labels: dict[str, str]
    units: dict[str, str]
    levels: dict[str, list[str]]


def list_builtin_datasets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((WORKFLOW_DIRECTORY / "data").glob("*.csv"))}


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def resolve_source_path(source: str, config_directory: Path) -> Path:
    """Return the path of a `source` that is not a URL. A file shadows a built-in data set."""
    path = config_directory / Path(source).expanduser()
    return path if path.is_file() else list_builtin_datasets().get(source, path)


def read_builtin_metadata(path: Path) -> DatasetMetadata:
    """Return the metadata of a built-in data set, or an empty dict for any other file."""
    is_builtin = path.parent == WORKFLOW_DIRECTORY / "data"
    return json.loads(path.with_suffix(".json").read_bytes()) if is_builtin else {}


def redact_source(source: str) -> str:
    """Return `source` without its directories, password or access token, for use in a report."""
    if not is_url(source):
        return Path(source).name
    url = urlsplit(source)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
