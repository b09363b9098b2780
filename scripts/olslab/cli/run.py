"""The `olslab run` command: run Snakemake, and print the paths of the resulting pages."""

import os
import sys
from pathlib import Path

import click

from olslab.cli.options import resolve_config_path, verbose_option
lazy from olslab.config.loader import load_config
lazy from olslab.pipeline.runner import list_entry_pages, run_snakemake
lazy from olslab.pipeline.watcher import ProjectWatcher
lazy from olslab.pipeline.workers import get_job_dispatcher


@click.command()
@click.argument("arguments", metavar="[CONFIG] [-- SNAKEMAKE ARGS]", nargs=-1)
@click.option(
    "--watch", is_flag=True, help="Rebuild whenever the config or one of its files is saved."
)
@verbose_option
def run(arguments: tuple[str, ...], watch: bool, verbose: bool) -> None:
    """Build everything in a config.

    CONFIG defaults to config.yaml, and results/ is written beside it.
    """
    snakemake_arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    config_arguments = arguments[: len(arguments) - len(snakemake_arguments)]
    if len(config_arguments) > 1:
        raise click.UsageError("give one config, and put Snakemake's arguments after --")
    config_path = resolve_config_path(Path(config_arguments[0] if config_arguments else "."))
    if watch and config_path.exists():
        get_job_dispatcher().preload_plotting_modules()
        ProjectWatcher(config_path, snakemake_arguments, verbose).watch_inputs()
    run_pipeline(config_path, snakemake_arguments, verbose)


def run_pipeline(config_path: Path, snakemake_arguments: list[str], verbose: bool) -> None:
    """Run Snakemake in this process, and exit with its status."""
    config = load_config(config_path)
    results_directory = config_path.absolute().parent / "results"
    initial_directory = Path.cwd()
    if not results_directory.exists():
        get_job_dispatcher().preload_plotting_modules()
    outcome = run_snakemake(config_path, snakemake_arguments, verbose)
    if not outcome.is_dry_run:
        stream = sys.stderr if outcome.is_query else sys.stdout
        for page in list_entry_pages(config, results_directory, "parity" in snakemake_arguments):
            print(os.path.relpath(page, initial_directory), file=stream)
    sys.exit(0 if outcome.succeeded else 1)
