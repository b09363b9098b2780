"""The Snakefile's view of a config: each rule's settings, and how a rule's function is run."""

import fcntl
import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from snakemake.exceptions import WorkflowError
lazy from snakemake.workflow import Workflow

from olslab.assignments.editions import archive_current_edition
from olslab.config import fingerprints
from olslab.config.custom_text import load_custom_text
from olslab.config.input_files import track_input
from olslab.config.loader import load_config, redact_setting
from olslab.data.locations import is_url, resolve_source_path
from olslab.errors import ConfigError, OlslabError
from olslab.lessons.course import EarlierLesson, list_earlier_lessons
from olslab.lessons.step import select_settings
from olslab.paths import ROOT_DIRECTORY
from olslab.pipeline.job import FAILURE_PREFIX, Job, JobKind, StepFunction
from olslab.pipeline.workers import get_job_dispatcher
from olslab.storage.manifest import OutputManifest
from olslab.storage.migrations.outputs import migrate_legacy_outputs

RESULTS_DIRECTORY = Path("results")
PUBLIC_DIRECTORY_NAME = "_public"  # no entry can have this name
LARGE_DATA_MB = 300
CONFIG_URI_KEY = "olslab_config_uri"  # the --config key by which `olslab run` names its config


type Wildcards = Mapping[str, str]

_lock_descriptors: dict[Path, int] = {}  # by project directory


class Project:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        overrides = dict(workflow.config_settings.config)
        if config_uri := overrides.pop(CONFIG_URI_KEY, None):
            config_path = Path.from_uri(config_uri)
        else:
            config_path = _find_config_path(workflow.overwrite_configfiles)
        self.config_file = os.path.relpath(config_path)
        self.config_directory = config_path.resolve().parent
        try:
            config = load_config(config_path, overrides)
        except ConfigError as error:
            sys.exit(f"Error: {error}")
        self.analyses = config["analyses"]
        self.classes = config["classes"]
        self.entries = {**self.analyses, **self.classes}
        self.template_directory = (
            self.config_directory / config["templates"] if config["templates"] else None
        )
        self._public_repair_counts: dict[str, int] = {}

    def get_settings(self, *options: str, **extra_settings: object) -> Callable[[Wildcards], str]:
        """Return a rule's `params.settings`. Snakemake reruns a job when they change.

        `options` are keys of the job's config entry. Each of `extra_settings` is a value, or a
        function from the wildcards to a value.
        """

        def serialize_settings(wildcards: Wildcards) -> str:
            selected = select_settings(self.entries.get(wildcards.get("name", ""), {}), options)
            settings = {key: redact_setting(key, value) for key, value in selected.items()}
            for key, value in extra_settings.items():
                settings[key] = value(wildcards) if callable(value) else value
            return json.dumps([settings, fingerprints.compute_installation_fingerprint()])

        return serialize_settings

    def run_step(
        self,
        function: StepFunction,
        input: Iterable[str],
        output: Iterable[str],
        params: Sequence[str],
        log: Sequence[str],
        kind: JobKind = "compute",
    ) -> None:
        """Call `function` in a worker process, on the directory that holds `log`'s directory.

        `function` is pickled by reference. Its module must import the numerical libraries lazily,
        because the Snakefile imports it.
        """
        log_path = Path(log[0])
        directory = log_path.parents[1]
        settings, _ = json.loads(params[0])
        if "data" in settings:  # `params` holds the URL without its password
            settings["data"] = self.entries[directory.name]["data"]
        is_analysis = directory != RESULTS_DIRECTORY and directory.name in self.analyses
        job = Job(
            function=function,
            kind=kind,
            directory=directory,
            inputs=_select_relative_paths(directory, input),
            outputs=_select_relative_paths(directory, output),
            settings=settings,
            config_directory=self.config_directory,
            template_directory=self.template_directory,
            log_path=log_path,
            removes_stale_outputs=is_analysis,
        )
        if self.workflow.is_main_process:
            error_message = get_job_dispatcher().dispatch_job(job)
        else:
            error_message = job.execute_step()
        if error_message:
            # On a cluster, only the log carries the message back to the user.
            with log_path.open("a", encoding="utf-8") as log_file:
                print(FAILURE_PREFIX + error_message, file=log_file)
            raise WorkflowError(error_message)

    def protect_files(self) -> None:
        """Back up edited files, since Snakemake deletes a job's outputs before it starts."""
        acquire_directory_lock(Path.cwd())
        outputs = [path for job in self.workflow.dag.needrun_jobs() for path in job.output]
        index_files = [
            name for name in _select_relative_paths(RESULTS_DIRECTORY, outputs) if "/" not in name
        ]
        directories = [RESULTS_DIRECTORY / name for name in (*self.entries, PUBLIC_DIRECTORY_NAME)]
        planned_files = {path: _select_relative_paths(path, outputs) for path in directories}
        for directory, file_names in (planned_files | {RESULTS_DIRECTORY: index_files}).items():
            migrate_legacy_outputs(directory)
            archive_current_edition(directory)
            try:
                for message in OutputManifest(directory).back_up_modified_files(file_names):
                    print(f"Warning: {message}", file=sys.stderr)
            except OlslabError as error:
                raise WorkflowError(str(error)) from None
        # A failed run must not leave an outdated index.
        OutputManifest(RESULTS_DIRECTORY).remove_unmodified_outputs(index_files)

    def get_source_fingerprint(self, key: str) -> Callable[[Wildcards], object]:
        """Fingerprint the file that `key` names by content: a restored backup has an old mtime."""

        def compute_fingerprint(wildcards: Wildcards) -> str | None:
            source = self.entries[wildcards["name"]].get(key)
            assert isinstance(source, str | None)
            return fingerprints.compute_source_fingerprint(source, self.config_directory)

        return compute_fingerprint

    def get_template_fingerprint(self, wildcards: Wildcards) -> str:
        """Fingerprint every file in `template_directory`, since a template may include any."""
        paths = track_input(self.template_directory).rglob("*") if self.template_directory else ()
        output_directories = [
            Path.cwd() / name for name in (RESULTS_DIRECTORY, ".snakemake", "keys", "marks")
        ]
        return fingerprints.compute_file_set_fingerprint(
            track_input(path)
            for path in paths
            if not any(map(path.is_relative_to, output_directories))
        )

    def get_custom_text_fingerprint(self, wildcards: Wildcards) -> str:
        """Fingerprint the files that `text` names, which can change while the config does not."""
        name = wildcards["name"]
        try:
            texts = load_custom_text(self.analyses[name]["text"], self.config_directory)
        except ConfigError as error:
            sys.exit(f"Error: {self.config_file}, analyses.{name}.{error}")
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()

    def get_earlier_lessons(self, wildcards: Wildcards) -> list[EarlierLesson]:
        return list_earlier_lessons(self.analyses, wildcards["name"])

    def get_repair_count(self, wildcards: Wildcards) -> int:
        return OutputManifest(RESULTS_DIRECTORY / wildcards["name"]).count_repairs()

    def get_public_repair_count(self, step_name: str) -> int:
        """Count once: Snakemake asks again after it has deleted the step's outputs."""
        if step_name not in self._public_repair_counts:
            manifest = OutputManifest(RESULTS_DIRECTORY / PUBLIC_DIRECTORY_NAME, step_name)
            self._public_repair_counts[step_name] = manifest.count_repairs()
        return self._public_repair_counts[step_name]

    def get_memory_mb(self, wildcards: Wildcards, attempt: int) -> int:
        """Allow for the libraries and a few copies of the data, doubled on each retry."""
        return (1000 + 8 * self._get_data_size_mb(wildcards["name"])) << (attempt - 1)

    def get_thread_count(self, wildcards: Wildcards) -> int:
        """Give large data two threads, so that fewer jobs hold it in memory at once."""
        return 2 if self._get_data_size_mb(wildcards["name"]) >= LARGE_DATA_MB else 1

    @cached_property
    def _source_paths(self) -> dict[str, Path]:
        return {
            name: resolve_source_path(entry["data"], self.config_directory)
            for name, entry in self.entries.items()
            if not is_url(entry["data"])
        }

    def _get_data_size_mb(self, name: str) -> int:
        paths = list((RESULTS_DIRECTORY / name).glob("data.*"))
        if source_path := self._source_paths.get(name):
            paths.append(source_path)
        return max((path.stat().st_size for path in paths if path.is_file()), default=0) // 2**20


def _find_config_path(config_files: Sequence[Path]) -> Path:
    if len(config_files) > 1:
        sys.exit("Error: give one config file; it replaces the default one.")
    if config_files:
        return Path(config_files[0])
    local_path = Path("config.yaml")
    return local_path if local_path.exists() else ROOT_DIRECTORY / "config.yaml"


def acquire_directory_lock(directory: Path) -> None:
    """Wait for any other run in `directory`. The system releases the lock at process exit."""
    if directory in _lock_descriptors:
        return
    (directory / ".snakemake").mkdir(exist_ok=True)
    lock_fd = os.open(directory / ".snakemake/olslab.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock_fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("Another run is using this directory; waiting for it.", file=sys.stderr)
        fcntl.flock(lock_fd, fcntl.LOCK_EX)
    _lock_descriptors[directory] = lock_fd


def release_directory_lock(directory: Path) -> None:
    if directory in _lock_descriptors:
        os.close(_lock_descriptors.pop(directory))


def build_wildcard_constraint(names: Iterable[str]) -> str:
    """Return a regular expression that matches exactly `names`."""
    return "|".join(map(re.escape, names)) or "(?!)"


def _select_relative_paths(directory: Path, paths: Iterable[str]) -> list[str]:
    prefix = f"{directory}/"
    return [str(path).removeprefix(prefix) for path in paths if path.startswith(prefix)]
