"""Loading what a class is graded against: its roster, its editions and its config."""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from olslab.assignments.editions import (
    BUILD_FILENAME,
    archive_current_edition,
    get_keys_directory,
    load_editions,
)
from olslab.assignments.moodle_worksheet import GradingWorksheet, parse_grading_worksheet
from olslab.assignments.records import Student
from olslab.assignments.text_tables import read_text_table
from olslab.config.fingerprints import compute_class_config_fingerprint
from olslab.config.loader import load_config
from olslab.config.records import ClassConfig
from olslab.data.locations import resolve_source_path
from olslab.errors import ConfigError, OlslabError, format_suggestion, warn_user
from olslab.grading.answer_keys import Edition, StudentIndex
from olslab.grading.marks.deadlines import DeadlinePolicy, build_deadline_policy
from olslab.storage.migrations.editions import is_format_1_build_outdated

DEFAULT_CONFIG_FILENAME = "config.yaml"


class _KeyHeader(Struct):
    student: Student


class _ExerciseHeader(Struct):
    edition_code: str = field(name="edition", default="")


class _BuildHeader(Struct, kw_only=True):
    """marking.json without its answers, which take ten times as long to parse."""

    config: tuple[str, str] | None = None  # the file name and the fingerprint; not in format 1
    exercise: _ExerciseHeader = field(default_factory=_ExerciseHeader)
    keys: list[_KeyHeader]


class BuiltClass(NamedTuple):
    results_directory: Path
    student_index: StudentIndex
    config: ClassConfig | None  # None if the config no longer has the class
    deadlines: DeadlinePolicy | None

    def read_roster_worksheet(self) -> GradingWorksheet | None:
        """Return the class's roster, if it is still there and is a Moodle grading worksheet."""
        if not (self.config and self.config["roster"]):
            return None
        try:
            path = resolve_source_path(self.config["roster"], self.results_directory.parents[1])
            return parse_grading_worksheet(read_text_table(path, self.config["roster_read"]))
        except OlslabError, FileNotFoundError:
            return None


def is_class_built(results_directory: Path) -> bool:
    has_build = (results_directory / BUILD_FILENAME).is_file()
    return has_build or get_keys_directory(results_directory).is_dir()


def find_results_directory(class_name: str) -> Path:
    for directory in (Path("results", class_name).absolute(), Path(class_name).absolute()):
        if is_class_built(directory):
            return directory
    built_names = sorted(path.parent.name for path in Path("results").glob(f"*/{BUILD_FILENAME}"))
    advice = (
        format_suggestion(class_name, built_names)
        if built_names
        else "Run `olslab run` first, or give its directory."
    )
    raise ConfigError(f"There is no finished class {class_name!r} in results/. {advice}")


def load_class(results_directory: Path, class_config: ClassConfig | None = None) -> BuiltClass:
    """Load the keys. `class_config` defaults to the entry in the config that built the class."""
    name, project_directory = results_directory.name, results_directory.parents[1]
    build_path = results_directory / BUILD_FILENAME
    build = None
    if build_path.exists():
        build = msgspec.json.decode(build_path.read_bytes(), type=_BuildHeader)
        key_path = get_keys_directory(results_directory) / f"{build.exercise.edition_code}.json"
        if not key_path.exists():
            archive_current_edition(results_directory)
    editions = [
        Edition(record, project_directory) for record in load_editions(results_directory).values()
    ]
    if not editions:
        raise ConfigError(f"{results_directory} has no answer key. Run `olslab run` first.")
    config_path = project_directory / (
        build.config[0] if build and build.config else DEFAULT_CONFIG_FILENAME
    )
    # An invalid config is an error: to ignore it would cancel its late penalties.
    if class_config is None and config_path.exists():
        class_config = load_config(config_path)["classes"].get(name)
    if class_config is None:
        warn_user(
            f"{config_path.name} has no class {name}, so no deadline applies. The answers are "
            "marked against the worksheets as they were built."
        )
    elif build and _is_build_outdated(results_directory, build, class_config):
        warn_user(
            f"The config or its data has changed since {name} was built. The answers are marked "
            "against the worksheets as they were built."
        )
    keys = build.keys if build else list(editions[0].answer_keys.values())
    student_index = StudentIndex([key.student for key in keys], editions)
    deadlines = build_deadline_policy(name, class_config, student_index) if class_config else None
    return BuiltClass(results_directory, student_index, class_config, deadlines)


def _is_build_outdated(results_directory: Path, build: _BuildHeader, config: ClassConfig) -> bool:
    if build.config is None:
        return is_format_1_build_outdated(results_directory)
    try:
        fingerprint = compute_class_config_fingerprint(config, results_directory.parents[1])
    except OlslabError:
        return True
    return fingerprint != build.config[1]
