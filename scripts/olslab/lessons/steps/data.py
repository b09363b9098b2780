"""Load the data, and record where it came from."""

from typing import NotRequired

from olslab.data.locations import read_builtin_metadata, redact_source
from olslab.data.saved_datasets import DatasetSchema, write_dataset
from olslab.data.sources import read_source
from olslab.errors import DataError
from olslab.filesystem import compute_checksum
from olslab.formula.required_columns import find_required_columns
from olslab.lessons import files
from olslab.storage.step_context import StepContext


class DataMetadata(DatasetSchema):
    source: str
    sha256: str
    built_in: bool
    about: str | None
    credit: str | None
    labels: dict[str, str]
    units: dict[str, str]
    case: NotRequired[str]
    design: NotRequired[str]


def save_data(context: StepContext) -> None:
    """Read and save the data. Only the columns that the model uses must parse cleanly."""
    settings = context.settings
    source, expected_sha256 = settings["data"], settings["sha256"]
    required_columns = find_required_columns(
        *(settings[key] for key in ("formula", "weights", "subset", "row_order"))
    )
    data, path = read_source(
        source,
        context.config_directory,
        expected_sha256,
        columns=required_columns,
        **settings["read"],
    )
    sha256 = compute_checksum(path)
    if expected_sha256 and sha256 != expected_sha256.lower():
        raise DataError(
            f"{source} has the sha256 {sha256}, but the config expects {expected_sha256}."
        )

    metadata: dict[str, object] = {
        "source": redact_source(source),
        "sha256": sha256,
        "built_in": False,
    }
    metadata |= {"about": None, "credit": None, "labels": {}, "units": {}}
    if builtin_metadata := read_builtin_metadata(path):
        metadata |= builtin_metadata | {"built_in": True}
    write_dataset(context.prepare_output_path(files.DATA_CSV), data, metadata)
