"""A temporary project, driven through the real command line."""

import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import pandas as pd

from olslab.config.loader import load_config
from olslab.lessons.build import build_lesson
lazy from tests.support.forked import run_command

REPOSITORY = Path(__file__).resolve().parents[2]
BIN_DIRECTORY = Path(sys.executable).parent

_FORK_CONTEXT = multiprocessing.get_context("forkserver")
_FORK_CONTEXT.set_forkserver_preload(["tests.support.forked"])


class Workspace:
    """A project directory. If `forks` is false, each command is a new process with real workers."""

    def __init__(self, path, uses_fork_server=True):
        self.path, self.uses_fork_server = path, uses_fork_server
        self.results = path / "results"
        self.environment = {}
        path.mkdir(parents=True, exist_ok=True)

    def write_file(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def write_config(self, **config):
        self.write_file("config.yaml", json.dumps(config, indent=1, ensure_ascii=False))

    def start_program(self, program, *arguments):
        return subprocess.Popen(
            [BIN_DIRECTORY / program, *map(str, arguments)],
            cwd=self.path,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run_program(self, program, *arguments, fails=False):
        """Run `program` and return its output. Assert no traceback, and failure only if `fails`."""
        process = self.start_program(program, *arguments)
        output = process.communicate(timeout=600)[0]
        return _check_exit_status(output, process.returncode, fails)

    def run_olslab(self, *arguments, fails=False):
        if not self.uses_fork_server:
            return self.run_program("olslab", *arguments, fails=fails)
        with NamedTemporaryFile("r", encoding="utf-8") as output:
            command_arguments = (
                [*map(str, arguments)],
                self.path,
                os.environ | self.environment,
                output.name,
            )
            process = _FORK_CONTEXT.Process(target=_run_in_fork, args=command_arguments)
            process.start()
            process.join(600)
            process.kill()
            return _check_exit_status(output.read(), process.exitcode, fails)

    def run_pipeline(self, *snakemake_arguments, fails=False):
        return self.run_olslab("run", "--", *snakemake_arguments, fails=fails)

    def build_lessons(self, figures=False):
        """Build the config's lessons in this process."""
        config = load_config(self.path / "config.yaml")
        templates = config["templates"] and self.path / config["templates"]
        for name, entry in config["analyses"].items():
            build_lesson(entry, self.results / name, self.path, templates, figures)

    def read_text(self, name):
        return (self.results / name).read_text(encoding="utf-8")

    def read_json(self, name):
        return json.loads(self.read_text(name))

    def read_table(self, name):
        return pd.read_csv(self.results / name)

    def list_results(self):
        """Return the path of every result except the logs, keyed by its path under results/."""
        paths = (path for path in self.results.rglob("*") if path.is_file())
        return {
            str(path.relative_to(self.results)): path for path in paths if path.suffix != ".log"
        }

    def read_results(self):
        return {name: path.read_bytes() for name, path in self.list_results().items()}

    def find_rewritten_files(self, action):
        before = {name: path.stat().st_mtime_ns for name, path in self.list_results().items()}
        action()
        return {
            name
            for name, path in self.list_results().items()
            if path.stat().st_mtime_ns != before.get(name)
        }


def _run_in_fork(*command_arguments):
    run_command(*command_arguments)


def _check_exit_status(output, status, fails):
    assert status is not None and bool(status) == fails, output
    assert "Traceback" not in output, output
    return output
