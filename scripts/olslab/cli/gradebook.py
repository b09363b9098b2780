"""The `olslab gradebook` command."""

import sys
from pathlib import Path

import click

from olslab.cli.options import resolve_config_path
lazy from olslab.term.runner import write_term_gradebook


@click.command()
@click.argument("config_path", metavar="[CONFIG]", type=Path, default="config.yaml")
@click.option(
    "--out",
    "output_directory",
    type=Path,
    metavar="DIR",
    help="Where to write. Default: marks/_term.",
)
def gradebook(config_path: Path, output_directory: Path | None) -> None:
    """Join the marks of all classes into grades for the term.

    CONFIG defaults to config.yaml. The exit status is 1 while a mark is held.
    """
    summary, is_complete = write_term_gradebook(resolve_config_path(config_path), output_directory)
    print(summary)
    sys.exit(0 if is_complete else 1)
