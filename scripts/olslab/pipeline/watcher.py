"""`olslab run --watch`: rebuilding after each save, in one process that keeps its workers."""

import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from olslab.config.custom_text import load_custom_text
from olslab.config.fingerprints import compute_source_fingerprint
from olslab.config.input_files import collect_changed_inputs
from olslab.config.loader import load_config
from olslab.config.records import ProjectConfig
from olslab.errors import ConfigError, OlslabError
from olslab.lessons.files import REPORT_HTML
from olslab.pipeline.project import RESULTS_DIRECTORY, release_directory_lock
from olslab.pipeline.runner import list_entry_pages, run_snakemake
from olslab.pipeline.workers import get_job_dispatcher

POLL_SECONDS = 0.02
MAX_SINGLE_PASS_ENTRIES = 3  # with more, their graph takes longer than a second run of Snakemake


class ProjectWatcher:
    def __init__(
        self, config_path: Path, snakemake_arguments: Sequence[str], verbose: bool
    ) -> None:
        self._config_path = config_path.absolute()
        self._directory = self._config_path.parent
        self._snakemake_arguments = snakemake_arguments
        self._verbose = verbose
        self._lesson_inputs: dict[str, object] = {}
        self._template_directories: set[Path] = set()
        self._last_good_pages: dict[Path, bytes] = {}

    def watch_inputs(self) -> NoReturn:
        """Build now and after each change, until a signal ends the process."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a run survives being killed at any point
        # Outside the main thread, Snakemake installs no signal handlers of its own.
        with ThreadPoolExecutor(1) as executor:
            while True:
                executor.submit(self._rebuild_project).result()
                print("Watching for changes. Press Ctrl+C to stop.", flush=True)
                gc.collect()  # each run leaves a workflow and its graph, which hold cycles
                changed_paths = _wait_for_changes()
                if any(
                    self._template_directories & {path, *path.parents} for path in changed_paths
                ):
                    get_job_dispatcher().discard_idle_workers()  # they cache compiled templates

    def _rebuild_project(self) -> None:
        try:
            config = load_config(self._config_path)
            edited_pages = self._find_edited_pages(config)
        except OlslabError as error:
            print(f"Error: {error}", file=sys.stderr)
            return
        if config["templates"]:
            self._template_directories.add(self._directory / config["templates"])
        is_one_edit = len(edited_pages) == 1 and not self._snakemake_arguments
        # The graph of one lesson is much smaller than that of a course, so its page goes first.
        is_course = len(config["analyses"]) + len(config["classes"]) > MAX_SINGLE_PASS_ENTRIES
        first_targets = edited_pages if is_one_edit and is_course else []
        try:
            if not self._build_targets(first_targets):
                return
            if is_one_edit:
                print(os.path.relpath(self._directory / edited_pages[0]), flush=True)
            if first_targets:
                self._build_targets([])
        finally:
            self._keep_pages(config)
            release_directory_lock(self._directory.resolve())

    def _find_edited_pages(self, config: ProjectConfig) -> list[str]:
        """Return the pages of the lessons whose settings, text or data differ from last time."""
        inputs: dict[str, object] = {}
        for name, entry in config["analyses"].items():
            try:
                texts = load_custom_text(entry["text"], self._directory)
            except ConfigError as error:
                raise ConfigError(f"{self._config_path.name}, analyses.{name}.{error}") from None
            inputs[name] = entry, texts, compute_source_fingerprint(entry["data"], self._directory)
        previous_inputs, self._lesson_inputs = self._lesson_inputs, inputs
        return [
            f"{RESULTS_DIRECTORY}/{name}/{REPORT_HTML}"
            for name in inputs
            if previous_inputs and inputs[name] != previous_inputs.get(name)
        ]

    def _build_targets(self, targets: list[str]) -> bool:
        try:
            return run_snakemake(
                self._config_path, self._snakemake_arguments, self._verbose, targets
            ).succeeded
        except SystemExit as error:
            if error.code == 2:  # argparse refused `snakemake_arguments`, which no save can fix
                raise
            if isinstance(error.code, str):
                print(error.code, file=sys.stderr)
            return False

    def _keep_pages(self, config: ProjectConfig) -> None:
        """Restore the pages that a failed step removed, and remember the present ones."""
        for path, content in self._last_good_pages.items():
            if path.parent.exists() and not path.exists():
                path.write_bytes(content)
                os.utime(path, (0, 0))  # older than its inputs, so that the next run replaces it
        pages = list_entry_pages(config, self._directory / RESULTS_DIRECTORY)
        if not self._last_good_pages:
            print(*map(os.path.relpath, pages), sep="\n", flush=True)
        self._last_good_pages = {path: path.read_bytes() for path in pages}


def _wait_for_changes() -> set[Path]:
    """Return the changed inputs, once a poll finds that no more are being written."""
    changed_paths: set[Path] = set()
    while True:
        time.sleep(POLL_SECONDS)
        latest_paths = collect_changed_inputs()
        if changed_paths and not latest_paths:
            return changed_paths
        changed_paths |= latest_paths
