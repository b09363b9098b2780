"""The part of a user's data that `publish_data` releases: the columns that the models read."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from olslab.data.saved_datasets import read_saved, write_dataset
from olslab.lessons import files
from olslab.lessons.codegen.published_columns import find_published_columns
from olslab.r.syntax.deparse import deparse_name
from olslab.storage.step_context import StepContext

# These results describe every column of the data, so they are never copied.
_PRIVATE_FILE_STEMS = {"data", "sample", "provenance"}
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"(:)?')


@dataclass(frozen=True)
class PublicDataset:
    context: StepContext  # reads the lesson's results, and writes its public directory
    markdown: str  # the lesson

    def write_files(self, file_names: Iterable[str]) -> None:
        """Write the data and the results in `file_names`, with aliases for private row names."""
        aliases = self._row_aliases
        table = self._table
        if aliases:
            table = table.rename(index=lambda name: aliases.get(str(name), name))
        write_dataset(self.context.prepare_output_path(files.DATA_CSV), table, {})
        for path in map(Path, file_names):
            if path.stem in _PRIVATE_FILE_STEMS:
                continue
            if path.suffix in (".csv", ".parquet"):
                csv_name = path.with_suffix(".csv").name
                results = self.context.read_table(csv_name)
                if csv_name == files.MODEL_FRAME_CSV:
                    removed_names = files.FIT_JSON.read(self.context)["removed_columns"]
                    labels = [*removed_names, *map(deparse_name, removed_names)]
                    results = results.drop(columns=labels, errors="ignore")
                if aliases and "row" in results:
                    results["row"] = [str(aliases.get(str(name), name)) for name in results["row"]]
                self.context.write_output(csv_name, results)
                continue
            text = (self.context.directory / path).read_text(encoding="utf-8")
            if path.suffix == ".json":
                text = _JSON_STRING.sub(self._replace_row_name, text)
            self.context.write_output(path.name, text)

    @cached_property
    def _data(self) -> pd.DataFrame:
        return read_saved(self.context.directory / files.DATA_CSV)

    @cached_property
    def _table(self) -> pd.DataFrame:
        """Return the public columns. One that a formula only removes, as in `. - id`, is zeroed."""
        used_names, zeroed_names = find_published_columns(self.context)
        table = self._data.loc[:, self._data.columns.isin([*used_names, *zeroed_names])]
        for name in zeroed_names:
            is_present = table[name].notna()  # R drops the rows in which it is missing
            table[name] = pd.Series(0.0, index=table.index).where(is_present)
            table.attrs.pop(name, None)
        return table

    @cached_property
    def _row_aliases(self) -> dict[str, str | int]:
        """Return an alias for each row name that the lesson does not show: it may be an ID."""
        text = self.markdown.replace("\\", "")
        words = set(re.findall(r"\w+", text))
        sample_choice = files.SAMPLE_JSON.read(self.context)["choice"]
        chosen_names = set(map(str, sample_choice.get("rows", ())))
        has_integer_names = self._data.index.dtype.kind == "i"

        def is_shown(name: str) -> bool:
            return words.issuperset(re.findall(r"\w+", name)) and name in text

        return {
            name: -number if has_integer_names else f"(row {number})"
            for number, name in enumerate(map(str, self._data.index), start=1)
            if name != str(number) and name not in chosen_names and not is_shown(name)
        }

    def _replace_row_name(self, match: re.Match[str]) -> str:
        is_key = bool(match[1])
        alias = None if is_key else self._row_aliases.get(json.loads(match[0]))
        return json.dumps(str(alias)) if alias else match[0]
