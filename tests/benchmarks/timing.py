"""Run commands side by side, and measure their wall time and peak memory."""

import json
import shutil
import statistics
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from tests.support.workspace import BIN_DIRECTORY

PEERS_DIRECTORY = Path(__file__).parent / "peers"
SMOKE_SIZE_DIVISOR = 100
MEMORY_SAMPLING_SECONDS = 0.02


class BenchmarkError(Exception):
    """A timed command failed, or did not do its work."""


@dataclass(frozen=True)
class Benchmark:
    """One group's working directory. With `is_smoke_test`, sizes and rounds are reduced."""

    directory: Path
    is_smoke_test: bool

    def scale_size(self, size, minimum=2):
        return min(size, max(minimum, size // SMOKE_SIZE_DIVISOR)) if self.is_smoke_test else size

    def scale_rounds(self, round_count):
        return 1 if self.is_smoke_test else round_count

    def write_config(self, **config):
        (self.directory / "config.yaml").write_text(json.dumps(config), encoding="utf-8")

    def remove_directories(self, *names):
        for name in names:
            shutil.rmtree(self.directory / name, ignore_errors=True)

    def remove_results(self):
        self.remove_directories("results", "keys", ".snakemake")

    def run_command(self, command):
        """Return the standard output of `command`."""
        process = subprocess.run(
            command, cwd=self.directory, capture_output=True, encoding="utf-8", check=False
        )
        _check_exit_status(command, process.returncode, process.stdout + process.stderr)
        return process.stdout

    def time_commands(self, commands, round_count, reset_state=lambda: None):
        """Return each command's median seconds. They run in rotation, each after `reset_state`."""
        samples = [[] for _ in commands]
        for _ in range(self.scale_rounds(round_count)):
            for command, command_samples in zip(commands, samples, strict=True):
                reset_state()
                start_time = time.perf_counter()
                self.run_command(command)
                command_samples.append(time.perf_counter() - start_time)
        return list(map(statistics.median, samples))

    def time_clean_runs(self, peer_commands, round_count):
        """Return the seconds of each peer, and then those of `olslab run` with no results."""
        commands = [*peer_commands, build_olslab_command("run")]
        return self.time_commands(commands, round_count, self.remove_results)

    def measure_peak_megabytes(self, command):
        """Sample `command` and its descendants, counting shared pages once. This slows it."""
        peak_bytes = 0
        with TemporaryFile("w+", encoding="utf-8") as log:
            process = psutil.Popen(command, cwd=self.directory, stdout=log, stderr=log)
            while process.poll() is None:
                with suppress(psutil.Error):  # a process exited during the sample
                    processes = [process, *process.children(recursive=True)]
                    total_bytes = sum(member.memory_full_info().pss for member in processes)
                    peak_bytes = max(peak_bytes, total_bytes)
                time.sleep(MEMORY_SAMPLING_SECONDS)
            log.seek(0)
            _check_exit_status(command, process.returncode, log.read())
        return peak_bytes / 1e6


def _check_exit_status(command, status, output):
    if status:
        raise BenchmarkError(f"`{' '.join(command)}` exited with status {status}:\n{output}")


def build_olslab_command(*arguments):
    return [str(BIN_DIRECTORY / "olslab"), *arguments]


def build_peer_command(script_name, *arguments):
    return ["Rscript", str(PEERS_DIRECTORY / script_name), *map(str, arguments)]


def find_missing_r_tools(packages):
    """Describe what is missing of R, its `packages`, and the pandoc that rmarkdown runs."""
    if not packages:
        return []
    if not shutil.which("Rscript"):
        return ["R (Rscript is not on the PATH)"]
    code = "cat(Filter(function(name) system.file(package = name) == '', commandArgs(TRUE)))"
    names = subprocess.check_output(["Rscript", "-e", code, *packages], text=True).split()
    missing_tools = [f"the R package {name}" for name in names]
    if "rmarkdown" in packages and not shutil.which("pandoc"):
        missing_tools.append("pandoc")
    return missing_tools
