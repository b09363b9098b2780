"""Select the rows to analyze."""

from typing import TypedDict

import pandas as pd

from olslab.config.records import SampleConfig
from olslab.data.saved_datasets import copy_dataset, read_saved, write_dataset
from olslab.errors import ConfigError
from olslab.lessons import files
from olslab.r.random import sample
from olslab.storage.step_context import StepContext


class SampleMetadata(TypedDict):
    choice: SampleConfig  # empty if every row is used


def save_sample(context: StepContext) -> None:
    source, target = (
        context.directory / files.DATA_CSV,
        context.prepare_output_path(files.SAMPLE_CSV),
    )
    if not (choice := context.settings["sample"]):
        copy_dataset(source, target, {"choice": {}})
        return
    data = read_saved(source)
    if "rows" in choice:
        data = data.iloc[_find_row_indices(data, [str(name) for name in choice["rows"]])]
    elif choice["n"] > len(data):
        raise ConfigError(
            f"sample.n is {choice['n']}, but the data has only {len(data)} rows. "
            "Ask for fewer, or leave `sample` out to use them all."
        )
    else:
        data = data.iloc[sample(len(data), int(choice["n"]), seed=int(choice["seed"])) - 1]
    write_dataset(target, data, {"choice": choice})


def _find_row_indices(data: pd.DataFrame, names: list[str]) -> list[int]:
    indices = data.index.astype(str).get_indexer(pd.Index(names))
    if (indices < 0).any():
        raise ConfigError(
            f"sample.rows names the row {names[indices.argmin()]!r}, which the data does not "
            f"have. Its row names start {', '.join(map(str, data.index[:3]))}."
        )
    if len(set(names)) < len(names):
        raise ConfigError("sample.rows names a row twice.")
    return indices.tolist()
