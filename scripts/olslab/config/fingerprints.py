"""Checksums of what a result depends on besides its input files: code, libraries, templates."""

import hashlib
import json
import platform
import shutil
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from olslab.config.input_files import FileSignature, read_file_signature, track_input
from olslab.config.loader import redact_setting
from olslab.config.pictures import list_picture_paths
from olslab.config.records import ClassConfig, PartConfig
from olslab.data.locations import is_url, list_builtin_datasets, resolve_source_path
from olslab.filesystem import compute_checksum
from olslab.paths import PACKAGE_DIRECTORY, TEMPLATES, WORKFLOW_DIRECTORY
from olslab.version import __version__

FINGERPRINTED_LIBRARIES = (
    "numpy", "scipy", "pandas", "pyarrow", "matplotlib", "seaborn", "pillow", "snakemake",
    "jinja2", "markdown-it-py", "latex2mathml", "charset-normalizer", "python-calamine",
    "pyreadstat", "rdata", "pyuca",
)  # fmt: skip
# A class's fingerprint is stored with its editions. It omits these keys while they are unset,
OPTIONAL_CLASS_KEYS = ("simulate", "parts", "family", "link")
# and always omits these, which change no worksheet or key.
UNFINGERPRINTED_CLASS_KEYS = ("practice", "paper", "due", "extensions", "late_penalty")


@cache
def get_library_versions() -> dict[str, str]:
    installed_versions = {
        name: [distribution.version for distribution in distributions(name=name)]
        for name in FINGERPRINTED_LIBRARIES
    }
    core_versions = {"olslab": __version__, "python": platform.python_version()}
    return core_versions | {
        name: versions[0] for name, versions in installed_versions.items() if versions
    }


def compute_file_set_fingerprint(paths: Iterable[Path]) -> str:
    """Hash the files' names and contents, but not their directories, so a project can move."""
    lines = sorted(f"{path.name} {_compute_file_fingerprint(path)}" for path in paths)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def compute_source_fingerprint(source: str | None, base_directory: Path) -> str | None:
    """Hash a data file or roster. Return None for a URL: it is downloaded only once."""
    if not source or is_url(source):
        return None
    path = track_input(resolve_source_path(source, base_directory))
    is_builtin = path in list_builtin_datasets().values()
    return compute_file_set_fingerprint([path, path.with_suffix(".json")] if is_builtin else [path])


def redact_part(part: PartConfig) -> dict[str, object]:
    """Return the settings of a part that are safe to record; see `redact_setting`."""
    return {key: redact_setting(key, value) for key, value in part.items()}


def compute_class_config_fingerprint(class_config: ClassConfig, base_directory: Path) -> str:
    """Hash the settings of a class and the files that they name."""
    settings = {
        key: redact_setting(key, value)
        for key, value in class_config.items()
        if key not in UNFINGERPRINTED_CLASS_KEYS and (value or key not in OPTIONAL_CLASS_KEYS)
    }
    if parts := class_config["parts"] or []:
        settings["parts"] = list(map(redact_part, parts))
    sources = [class_config["data"], class_config["roster"], *(part["data"] for part in parts)]
    files = [compute_source_fingerprint(source, base_directory) for source in sources]
    return hashlib.sha256(json.dumps([settings, files]).encode()).hexdigest()


def compute_picture_fingerprints(class_config: ClassConfig, base_directory: Path) -> list[str]:
    """Hash each picture that the texts of a class show."""
    paths = list_picture_paths(class_config)
    return [_compute_file_fingerprint(track_input(base_directory / path)) for path in paths]


def compute_executable_fingerprint(name: str) -> int | None:
    """Return the modification time of the program on the PATH, or None if it is absent."""
    path = shutil.which(name)
    return Path(path).stat().st_mtime_ns if path else None


@cache
def compute_installation_fingerprint() -> str:
    """Hash olslab's code, templates and library versions. Any change rebuilds every result."""
    files = [
        *PACKAGE_DIRECTORY.rglob("*.py"),
        *TEMPLATES.rglob("*.*"),
        *WORKFLOW_DIRECTORY.glob("*.*"),
        *WORKFLOW_DIRECTORY.glob("fonts/*"),
    ]
    return f"{compute_file_set_fingerprint(files)} {get_library_versions()}"


def _compute_file_fingerprint(path: Path) -> str:
    return _compute_cached_checksum(path, read_file_signature(path))


@cache
def _compute_cached_checksum(path: Path, _signature: FileSignature | None) -> str:
    try:
        return compute_checksum(path)
    except OSError:
        return "unreadable"  # the step that reads it reports the error; other analyses continue
