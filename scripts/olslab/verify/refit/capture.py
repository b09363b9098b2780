"""Run a document in the user's R under workflow/capture.R. No other module runs its code."""

import json
import os
import re
import shutil
import signal
import subprocess
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from olslab.errors import OlslabError
from olslab.interpreter.file_access import find_project_root
from olslab.paths import WORKFLOW_DIRECTORY
from olslab.verify.documents import read_document_text
from olslab.verify.notebooks import parse_notebook_cells
from olslab.verify.refit.records import CapturedFit, UncapturedFit

MAX_FITS_PER_CALL = 200
MAX_FITS_PER_LOCATION = 500  # a top-level statement, a chunk or a cell
MAX_FIT_COUNT = 2_000
MAX_DATA_BYTES = 2 * 10**9
MAX_MESSAGE_LENGTH = 1_000

type SourceKind = Literal["script", "markdown", "cells"]

_EMBEDDED_SOURCE = re.compile(r'<div id="rmd-source-code">([\w+/=\s]*)</div>')
_QUOTED_FILE_NAME = re.compile(r"""["']([^"'\n]{1,200}\.\w{1,8})["']""")


@dataclass(frozen=True)
class Capture:
    """The fits of one run. Their columns are files in `directory`."""

    directory: Path
    fits: list[CapturedFit | UncapturedFit]
    omitted_count: int = 0
    r_version: str = ""
    failure: str = ""  # why the document did not run to its end


def capture_fits(path: Path, directory: Path, timeout_seconds: float) -> Capture:
    """Run the document at `path`, and record its fits in the empty `directory`."""
    text = read_document_text(path)
    source_path = directory / "source"
    kind = _write_source(path, text, source_path)
    if not (executable := shutil.which("Rscript")):
        failure = (
            "R is not installed, or Rscript is not on the PATH. "
            "Without --run-r, `olslab verify` checks a knitted document and needs no R."
        )
        return Capture(directory, [], failure=failure)
    limits = MAX_FITS_PER_CALL, MAX_FITS_PER_LOCATION, MAX_FIT_COUNT, MAX_DATA_BYTES
    variables = {
        "OLSLAB_SCRIPT": WORKFLOW_DIRECTORY / "capture.R",
        "OLSLAB_DOCUMENT": path.absolute(),
        "OLSLAB_SOURCE": source_path,
        "OLSLAB_KIND": kind,
        "OLSLAB_OUTPUT": directory,
        "OLSLAB_LIMITS": ",".join(map(str, limits)),
        "TMPDIR": directory,  # R cannot remove its own temporary files if it is killed
    }
    with (directory / "stderr").open("wb") as stderr:
        process = subprocess.Popen(
            [Path(executable).absolute(), "-e", 'source(Sys.getenv("OLSLAB_SCRIPT"))'],
            cwd=_choose_working_directory(path, text),
            env=os.environ | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
    exit_status = _wait_for_exit(process, timeout_seconds)
    lines = _read_record_lines(directory)
    return Capture(
        directory,
        [_parse_fit(line) for line in lines[:MAX_FIT_COUNT]],  # forked workers count separately
        len(_read_text(directory / "omitted")) + len(lines[MAX_FIT_COUNT:]),
        _read_text(directory / "version"),
        _describe_failure(directory, exit_status, timeout_seconds),
    )


def _write_source(path: Path, text: str, source_path: Path) -> SourceKind:
    """Write the document's source in UTF-8. A Jupyter notebook becomes one file for each cell."""
    suffix = path.suffix.lower()
    if suffix == ".ipynb":
        source_path.mkdir()
        for number, cell in enumerate(parse_notebook_cells(text), start=1):
            if cell.cell_type == "code":
                (source_path / f"{number:07}").write_text(cell.text, encoding="utf-8")
        return "cells"
    if suffix == ".html" and (match := _EMBEDDED_SOURCE.search(text)):
        source_path.write_bytes(b64decode(match[1]))
        return "markdown"
    if suffix not in (".r", ".rmd", ".qmd"):
        raise OlslabError(
            f"{path}: --run-r takes an .R, .Rmd, .qmd, .nb.html or .ipynb file. "
            "To check knitted output, omit --run-r."
        )
    source_path.write_text(text.removeprefix("\ufeff"), encoding="utf-8")
    return "script" if suffix == ".r" else "markdown"


def _choose_working_directory(path: Path, text: str) -> Path:
    """Return the directory from which the most file names in `text` resolve."""
    directory = path.absolute().parent
    names = set(_QUOTED_FILE_NAME.findall(text))
    return max(
        [directory, find_project_root(directory), Path.cwd()],
        key=lambda candidate: sum((candidate / name).is_file() for name in names),
    )


def _wait_for_exit(process: subprocess.Popen[bytes], timeout_seconds: float) -> int | None:
    """Return the exit status, or None after a timeout. No child of `process` outlives this call."""
    try:
        return process.wait(timeout_seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _read_text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.exists() else ""


def _read_record_lines(directory: Path) -> list[str]:
    """Return the complete lines: a timeout may have interrupted the last one."""
    paths = sorted(directory.glob("*.jsonl"), key=lambda path: int(path.stem))
    return [line for path in paths for line in _read_text(path).split("\n")[:-1]]


def _parse_fit(line: str) -> CapturedFit | UncapturedFit:
    record = json.loads(line, strict=False)
    if "error" in record:
        return msgspec.convert(record, UncapturedFit)
    return msgspec.convert(record, CapturedFit)


def _describe_failure(directory: Path, exit_status: int | None, timeout_seconds: float) -> str:
    if exit_status == 0:
        return ""
    location = _read_text(directory / "location")
    position = f" at {location}" if location else ""
    if exit_status is None:
        return (
            f"Timeout: R was stopped{position} after {timeout_seconds:g} s. "
            "Raise the limit with --timeout SECONDS."
        )
    if package := _read_text(directory / "package"):
        return (
            f"R stopped{position}: the package {package} is not installed. "
            f'In R, run install.packages("{package}").'
        )
    if message := _read_text(directory / "failure"):
        return f"R stopped{position} with an error: {message[:MAX_MESSAGE_LENGTH].strip()}"
    stderr_tail = _read_text(directory / "stderr")[-MAX_MESSAGE_LENGTH:]
    return f"R exited{position} with status {exit_status}.\n{stderr_tail}".strip()
