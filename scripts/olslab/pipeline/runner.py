"""Running Snakemake on a config, in this process."""

import copy
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception

from olslab.config.records import ProjectConfig
from olslab.paths import ROOT_DIRECTORY
from olslab.pipeline.project import CONFIG_URI_KEY, acquire_directory_lock


class RunOutcome(NamedTuple):
    succeeded: bool
    is_dry_run: bool = False
    is_query: bool = False  # standard output is then reserved for Snakemake's graph or table


def run_snakemake(
    config_path: Path, arguments: Sequence[str], verbose: bool, targets: Sequence[str] = ()
) -> RunOutcome:
    """Build `targets`, or everything. `arguments` are the user's own for Snakemake."""
    command = _build_snakemake_command(config_path.absolute(), [*targets, *arguments], verbose)
    try:
        parser, shared_options = _parse_command(tuple(command))
        options = copy.deepcopy(shared_options)
        # With --configfile, Snakemake would parse the file too, by the stricter rules of YAML 1.1.
        config_setting = f"{CONFIG_URI_KEY}={config_path.absolute().as_uri()}"
        options.config = [*(options.config or []), config_setting]
        if options.executor in (None, "local"):
            options.max_jobs_per_timespan = None  # the rate limiter for clusters delays the exit
            if not arguments:
                # Snakemake would import pandas in case a rule's params hold a table, and none do.
                # Any plugin that needs pandas has already imported it.
                sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
        if not options.dryrun:
            acquire_directory_lock(config_path.absolute().parent.resolve())
        succeeded = args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        sys.exit(1)
    is_query = options.dag or options.rulegraph or options.filegraph or options.summary
    return RunOutcome(bool(succeeded), options.dryrun, bool(is_query))


def list_entry_pages(
    config: ProjectConfig, results_directory: Path, include_parity: bool = False
) -> list[Path]:
    """Return the pages to open first, of those that exist."""
    names = [*config["analyses"], *config["classes"]]
    file_names = ["class.html", "report.html"]
    if include_parity:
        file_names.append("parity.md")
    pages = [results_directory / name / file_name for file_name in file_names for name in names]
    if len(names) > 1:
        pages.insert(0, results_directory / "index.html")
    return [page for page in pages if page.exists()]


@lru_cache(maxsize=32)
def _parse_command(command: tuple[str, ...]) -> tuple[ArgumentParser, Namespace]:
    """Parse Snakemake's arguments once, although `--watch` repeats them on each save."""
    parser, options = parse_args(list(command))
    return parser, options


def _build_snakemake_command(config_path: Path, arguments: list[str], verbose: bool) -> list[str]:
    command = [
        *arguments,
        *("--snakefile", str(ROOT_DIRECTORY / "Snakefile")),
        *("--directory", str(config_path.parent)),
    ]
    if not verbose:
        command.append("--logger=olslab")
    if any(argument.startswith("--workflow-profile") for argument in arguments):
        return command
    # The profile is passed as arguments, so that a user's `profiles` directory cannot shadow it.
    profile = YAML(typ="safe").load(ROOT_DIRECTORY / "profiles/default/config.yaml")
    defaults = (
        f"--{key}" if value is True else f"--{key}={value}" for key, value in profile.items()
    )
    return ["--workflow-profile=none", *defaults, *command]
