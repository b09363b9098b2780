"""The user's files that this process has read, so that `olslab run --watch` knows what to poll.

Whatever reads a config, or a file that a config names, calls `track_input` first.
"""

from pathlib import Path
from typing import NamedTuple


class FileSignature(NamedTuple):
    """Differs after any write. `change_time` does so even if the mtime is kept."""

    inode: int
    size: int
    change_time: int


# As first read, or as last reported. A file that does not exist has None.
_tracked_signatures: dict[Path, FileSignature | None] = {}


def track_input(path: Path) -> Path:
    """Record the state of `path`, which need not exist, and return `path`."""
    _tracked_signatures.setdefault(path.absolute(), read_file_signature(path))
    return path


def collect_changed_inputs() -> set[Path]:
    """Return the tracked paths that have changed since the previous call."""
    current = {path: read_file_signature(path) for path in _tracked_signatures}
    changed = {path for path in current if current[path] != _tracked_signatures[path]}
    _tracked_signatures.update(current)
    return changed


def read_file_signature(path: Path) -> FileSignature | None:
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return FileSignature(status.st_ino, status.st_size, status.st_ctime_ns)
