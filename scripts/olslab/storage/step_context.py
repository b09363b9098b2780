"""One pipeline step's view of the results directory of a lesson or class."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from olslab.data.saved_datasets import read_saved
from olslab.data.serialization import read_result_table, write_result_table
from olslab.filesystem import read_json, read_record, serialize_json


@dataclass(frozen=True)
class StepContext[Settings: Mapping[str, object] = Mapping[str, Any]]:
    """A step's inputs and outputs.

    A step reads from `directory` and writes to `staging_directory`; in an in-process build they
    are the same. Annotate a step's parameter as `StepContext[AnalysisConfig]`, or with a TypedDict
    of its own, to type `settings`.
    """

    directory: Path
    staging_directory: Path
    settings: Settings  # only the keys that the step declares
    config_directory: Path = Path()
    template_directory: Path | None = None  # the user's template overrides

    @cached_property
    def sample(self) -> pd.DataFrame:
        return read_saved(self.directory / "sample.csv")

    def read_record[Record](self, file_name: str, record_type: type[Record]) -> Record:
        """Read a JSON file as `record_type`; see `olslab.filesystem.read_record`."""
        return read_record(self.directory / file_name, record_type)

    def read_json(self, file_name: str) -> Any:
        """Read a JSON file without validation."""
        return read_json(self.directory / file_name)

    def read_table(self, file_name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return read_result_table(self.directory / file_name, columns)

    def prepare_output_path(self, file_name: str) -> Path:
        """Return the staging path of an output file, creating its parent directories."""
        output_path = self.staging_directory / file_name
        output_path.parent.mkdir(parents=True, exist_ok=True)
        return output_path

    def write_output(self, file_name: str, content: object) -> None:
        """Write text or bytes verbatim, a DataFrame as a result table, and the rest as JSON."""
        output_path = self.prepare_output_path(file_name)
        match content:
            case pd.DataFrame():
                write_result_table(output_path, content)
            case bytes():
                output_path.write_bytes(content)
            case str():
                output_path.write_bytes(content.encode())
            case _:
                output_path.write_bytes(serialize_json(content).encode())

    def write_row_table(
        self, file_name: str, row_names: pd.Index, columns: pd.DataFrame | Mapping[str, ArrayLike]
    ) -> None:
        """Write a table with one line per observation, and `row_names` as its first column."""
        data = columns if isinstance(columns, pd.DataFrame) else dict(columns)
        table = pd.DataFrame(data, copy=False).reset_index(drop=True)
        table.insert(0, "row", row_names, allow_duplicates=True)
        self.write_output(file_name, table)
