"""The data that a script may read: files in its own project, and R's built-in data sets."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path, PureWindowsPath
from typing import override
from urllib.parse import unquote

import pandas as pd

from olslab.errors import DataError
lazy from olslab.data.sources import dataset

_DATA_OPTION_HINT = "give the table with --data NAME=FILE"
_PROJECT_MARKERS = (".git", ".here", "*.Rproj", "_quarto.yml", "_bookdown.yml", "DESCRIPTION")


def find_project_root(directory: Path) -> Path:
    """Return the nearest ancestor with a project's marker file, or else `directory` itself.

    The home directory and those above it are no project, even if they hold a repository.
    """
    for candidate in (directory, *directory.parents):
        if Path.home().resolve().is_relative_to(candidate):
            break
        if any(any(candidate.glob(pattern)) for pattern in _PROJECT_MARKERS):
            return candidate
    return directory


class DataLoader:
    """Reads each table once. If `directory` is None, no file may be read."""

    def __init__(
        self, directory: Path | None, source_paths: Mapping[str, Path] | None = None
    ) -> None:
        self.source_paths = source_paths or {}  # the CSV file of each pinned binding
        self.directory = directory.resolve() if directory else None
        self.table_cache: dict[Hashable, pd.DataFrame] = {}

    def load_builtin_dataset(self, name: str) -> pd.DataFrame:
        if name not in self.table_cache:
            self.table_cache[name] = dataset(name)
        return self.table_cache[name]

    def read_file(
        self, file_name: str, reader: Callable[..., pd.DataFrame], **settings: Hashable
    ) -> pd.DataFrame:
        path = self.resolve_path(file_name)
        cache_key = (path, reader, *settings.items())
        if cache_key not in self.table_cache:
            self.table_cache[cache_key] = reader(path, **settings)
        return self.table_cache[cache_key]

    def resolve_path(self, file_name: str) -> Path:
        """Resolve from `directory`, then from each parent up to the project's root.

        Of a URL, or a path that leaves the project, only the base name is used.
        """
        is_url = "://" in file_name
        # This accepts both kinds of separator.
        requested = PureWindowsPath(
            unquote(file_name.partition("?")[0].rpartition("/")[2]) if is_url else file_name
        )
        if self.directory:
            root = find_project_root(self.directory)
            bases = [x for x in (self.directory, *self.directory.parents) if x.is_relative_to(root)]
            is_absolute = is_url or requested.anchor or file_name.startswith("~")
            candidates = [] if is_absolute else [base.joinpath(*requested.parts) for base in bases]
            if is_absolute or not candidates[0].resolve().is_relative_to(root):
                candidates.append(self.directory / requested.name)
            for path in map(Path.resolve, candidates):
                if path.is_relative_to(root) and path.is_file():
                    return path
        if is_url:
            raise DataError(
                f"a URL is read, and nothing is downloaded; save {requested.name!r} "
                f"beside the document, or {_DATA_OPTION_HINT}"
            )
        raise DataError(
            f"the file {requested.name!r} is not beside the document or in its project; "
            f"put it there, or {_DATA_OPTION_HINT}"
        )


class FixedFileLoader(DataLoader):
    """Reads the file at `path`, whichever file the code names."""

    def __init__(self, path: Path) -> None:
        super().__init__(None)
        self.path = path

    @override
    def resolve_path(self, file_name: str) -> Path:
        return self.path


class FixedTableLoader(DataLoader):
    """Returns `table`, whichever file the code names."""

    def __init__(self, table: pd.DataFrame) -> None:
        super().__init__(None)
        self.table = table

    @override
    def read_file(
        self, file_name: str, reader: Callable[..., pd.DataFrame], **settings: Hashable
    ) -> pd.DataFrame:
        return self.table
