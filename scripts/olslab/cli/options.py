"""The options that several commands share, and their parsers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

from olslab.errors import ConfigError, format_suggestion
lazy from olslab.config.schema import find_schema_violation, load_config_schema
lazy from olslab.data.sources import read_source

MAX_INTEGER_DIGITS = 18

weights_option = click.option("--weights", help="A column of weights, or an R expression.")
subset_option = click.option("--subset", help="An R condition that rows must meet.")
contrasts_option = click.option(
    "--contrasts",
    "contrast_options",
    multiple=True,
    metavar="FACTOR=CODING",
    help="Such as g=contr.sum or g=treated:-2,1,1. Repeatable.",
)
verbose_option = click.option("--verbose", "-v", is_flag=True, help="Show Snakemake's full log.")
read_option = click.option(
    "--read",
    "read_options",
    multiple=True,
    metavar="SETTING=VALUE",
    help="How to read the file, such as sheet=2 or missing=n/a. Repeatable.",
)


def load_table_argument(
    source: str, read_options: Sequence[str], columns: list[str] | None
) -> pd.DataFrame:
    """Read the file, URL or built-in data set that a DATA argument names."""
    table, _ = read_source(source, Path(), columns=columns, **parse_read_settings(read_options))
    return table


def parse_read_settings(read_options: Sequence[str]) -> dict[str, Any]:
    """Convert --read options to a config's `read` block, and validate it against the schema."""
    settings: dict[str, Any] = {}
    if not read_options:
        return settings
    schema = load_config_schema()["$defs"]["read"]
    properties = schema["properties"]
    for key, _, value in (option.partition("=") for option in read_options):
        if key not in properties:
            raise ConfigError(f"--read {key}: unknown. {format_suggestion(key, properties)}")
        json_types = properties[key].get("type", "")
        if json_types == "array":
            settings.setdefault(key, []).append(value)
        elif json_types == "boolean":
            settings[key] = {"true": True, "false": False}.get(value.lower(), value)
        elif "integer" in json_types and value.isdecimal():
            if len(value) > MAX_INTEGER_DIGITS:
                raise ConfigError(
                    f"--read {key}: the number has more than {MAX_INTEGER_DIGITS} digits."
                )
            settings[key] = int(value)
        else:
            settings[key] = value
    if violation := find_schema_violation(settings, schema):
        key_path, message = violation
        raise ConfigError(f"--read {key_path[0]}: {message}")
    return settings


def parse_contrast_options(
    contrast_options: Sequence[str],
) -> dict[str, str | dict[str, list[float]]] | None:
    """Convert --contrasts options for lm(). The named contrasts of one factor accumulate."""
    contrasts: dict[str, str | dict[str, list[float]]] = {}
    for option in contrast_options:
        factor, _, coding = option.rpartition("=")
        name, _, weights = coding.rpartition(":")
        error = ConfigError(f"--contrasts {option}: write g=contr.sum, or g=name:-2,1,1.")
        named_contrasts = contrasts.get(factor, {})
        if not factor or isinstance(named_contrasts, str) or (named_contrasts and not name):
            raise error
        if not name:
            contrasts[factor] = coding
            continue
        try:
            contrasts[factor] = named_contrasts | {name: list(map(float, weights.split(",")))}
        except ValueError:
            raise error from None
    return contrasts or None


def resolve_config_path(path: Path) -> Path:
    """Return the config that a CONFIG argument names: a file, or a directory's config.yaml."""
    return path / "config.yaml" if path.is_dir() else path
