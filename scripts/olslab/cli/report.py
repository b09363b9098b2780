"""The `olslab report` command."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
lazy import hashlib

import click
lazy from ruamel.yaml import YAML

from olslab.cli.options import (
    contrasts_option,
    parse_contrast_options,
    parse_read_settings,
    read_option,
    subset_option,
    verbose_option,
    weights_option,
)
from olslab.cli.run import run_pipeline
from olslab.errors import ConfigError
lazy from olslab.data.locations import is_url, list_builtin_datasets
lazy from olslab.data.sources import fetch_source_file
lazy from olslab.filesystem import write_text_atomically

MAX_ANALYSIS_NAME_LENGTH = 64


@click.command()
@click.argument("data")
@click.argument("formula")
@click.option(
    "--out",
    "output_directory",
    type=Path,
    default="report",
    metavar="DIR",
    help="Where to write. Default: report.",
)
@click.option("--family", help="For a generalized linear model: binomial, poisson, Gamma, ...")
@click.option("--link", help="The family's link, such as probit. Default: R's.")
@weights_option
@subset_option
@contrasts_option
@read_option
@verbose_option
def report(
    data: str,
    formula: str,
    output_directory: Path,
    family: str | None,
    link: str | None,
    weights: str | None,
    subset: str | None,
    contrast_options: tuple[str, ...],
    read_options: tuple[str, ...],
    verbose: bool,
) -> None:
    """Build the lesson for one model, with no config needed.

    DATA is a file, a URL, or a built-in name such as cars. FORMULA is R's, in quotes:
    'dist ~ speed'.
    """
    model_settings = {
        "formula": formula,
        "family": family,
        "link": link,
        "weights": weights,
        "subset": subset,
        "read": parse_read_settings(read_options),
        "contrasts": parse_contrast_options(contrast_options),
    }
    run_pipeline(write_report_config(output_directory, data, model_settings), [], verbose)


def write_report_config(directory: Path, source: str, model_settings: Mapping[str, object]) -> Path:
    """Write a config with one analysis. Only an unedited generated config is overwritten."""
    config_path = directory / "config.yaml"
    results_directory = directory / "results"
    if os.path.lexists(config_path) and not _has_valid_checksum(config_path):
        raise ConfigError(
            f"{config_path} is your own, or you have edited it. Build it with "
            f"`olslab run {config_path}`, or choose another directory with --out."
        )
    if not config_path.exists() and results_directory.exists() and any(results_directory.iterdir()):
        raise ConfigError(f"{results_directory} is not empty. Choose another directory with --out.")

    stem = Path(source.partition("?")[0]).stem
    analysis_name = re.sub(r"[^\w-]+", "_", stem).strip("_-")[:MAX_ANALYSIS_NAME_LENGTH] or "model"
    if not (is_url(source) or source in list_builtin_datasets()):
        # The ./ prefix distinguishes a file from a built-in data set of the same name.
        relative_path = os.path.relpath(fetch_source_file(source, Path()), directory.resolve())
        source = f"{os.curdir}{os.sep}{relative_path}"
    analysis = {"data": source} | {key: value for key, value in model_settings.items() if value}
    stream = io.StringIO()
    YAML().dump({"analyses": {analysis_name: analysis}}, stream)
    write_text_atomically(config_path, _add_checksum_header(stream.getvalue()))
    return config_path


def _add_checksum_header(body: str) -> str:
    checksum = hashlib.sha256(body.encode()).hexdigest()[:12]
    return f"# Written by `olslab report` ({checksum}). Edit it, then use `olslab run`.\n{body}"


def _has_valid_checksum(config_path: Path) -> bool:
    text = config_path.read_text(encoding="utf-8", errors="replace")
    return text == _add_checksum_header(text.partition("\n")[2])
