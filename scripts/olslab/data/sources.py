"""Read the table that a `data` setting names: a built-in data set, a file or a URL."""

from collections.abc import Collection
from pathlib import Path
from typing import Unpack

import pandas as pd

from olslab.data.loader import read_table
from olslab.data.locations import (
    is_url,
    list_builtin_datasets,
    read_builtin_metadata,
    redact_source,
    resolve_source_path,
)
from olslab.data.read_options import ReadOptions
from olslab.errors import DataError, format_suggestion
lazy from olslab.data.download import fetch_url


def dataset(name: str) -> pd.DataFrame:
    """Load a built-in data set.

    Parameters
    ----------
    name
        R's name for the data set, such as "cars". docs/reference/data.md lists them.

    Returns
    -------
    pandas.DataFrame
        The table, with R's row names as its index and R's factors as categorical columns.

    Examples
    --------
    >>> dataset("mtcars").loc["Valiant", "mpg"].item()
    18.1
    """
    paths = list_builtin_datasets()
    if name not in paths:
        raise DataError(f"There is no built-in data set {name!r}. {format_suggestion(name, paths)}")
    return _apply_builtin_levels(read_table(paths[name]), paths[name])


def read_source(
    source: str,
    base_directory: Path,
    sha256: str | None = None,
    columns: Collection[str] | None = None,
    **options: Unpack[ReadOptions],
) -> tuple[pd.DataFrame, Path]:
    """Return the table and its path. An unreadable download without `sha256` leaves the cache."""
    path = fetch_source_file(source, base_directory, sha256)
    try:
        return _apply_builtin_levels(read_table(path, columns=columns, **options), path), path
    except DataError as error:
        if not is_url(source):
            raise
        if not sha256:
            path.unlink(missing_ok=True)
        raise DataError(str(error).replace(str(path), redact_source(source))) from None


def fetch_source_file(source: str, base_directory: Path, sha256: str | None = None) -> Path:
    """Return the local path of `source`. A URL is downloaded once, then read from the cache."""
    if is_url(source):
        return fetch_url(source, sha256)
    path = resolve_source_path(source, base_directory)
    if path.exists():
        return path
    if path.suffix:
        raise DataError(f"{source}: there is no such file.")
    suggestion = format_suggestion(source, list_builtin_datasets())
    raise DataError(f"{source}: there is no such file or built-in data set. {suggestion}")


def _apply_builtin_levels(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Restore a built-in data set's factors and their level order, which CSV cannot store."""
    for name, levels in read_builtin_metadata(path).get("levels", {}).items():
        if name in table:
            table[name] = pd.Categorical(table[name].astype(str), levels)
    return table
