"""Lessons: built from nothing, up to date, and rebuilt after an edit."""

import json
import queue
import shutil
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager

from ruamel.yaml import YAML

from olslab.data.serialization import write_csv
from tests.benchmarks import synthetic
from tests.benchmarks.table import format_row
from tests.benchmarks.timing import (
    PEERS_DIRECTORY,
    BenchmarkError,
    build_olslab_command,
    build_peer_command,
)
from tests.support.workspace import REPOSITORY

DATA_DIRECTORY = REPOSITORY / "workflow" / "data"
WATCH_TIMEOUT_SECONDS = 120
SMOKE_LESSON_STRIDE = 9


def measure_large_table(benchmark):
    row_count = benchmark.scale_size(1_000_000)
    write_csv(benchmark.directory / "large.csv", synthetic.generate_table(row_count, 10).round(6))
    benchmark.write_config(analyses={"large": {"data": "large.csv", "formula": "y ~ ."}})
    peer_command = build_peer_command("large.R")
    megabytes, peer_megabytes = map(
        benchmark.measure_peak_megabytes, [build_olslab_command("run"), peer_command]
    )
    peer_seconds, seconds = benchmark.time_clean_runs([peer_command], 2)
    yield format_row(
        f"CSV of {row_count:,} × 10 to a report",
        "R: `fread`, `lm`, influence, `fwrite`, four plots without smoothers",
        seconds,
        peer_seconds,
        target=0.2,
        memory=f"{megabytes:.0f} MB; the peer {peer_megabytes:.0f} MB",
    )


def measure_two_lessons(benchmark):
    analyses = _read_analyses(REPOSITORY / "config.yaml")
    benchmark.write_config(analyses={name: analyses[name] for name in ("cars", "students")})
    peer_seconds, seconds = benchmark.time_clean_runs([_prepare_lesson_peer(benchmark, 2)], 3)
    yield format_row("Two lessons from nothing", "R Markdown", seconds, peer_seconds, target=0.4)
    (idle_seconds,) = benchmark.time_commands([build_olslab_command("run")], 3)
    yield format_row("A rerun with nothing to do", "R Markdown", idle_seconds, peer_seconds)


def measure_watched_edit(benchmark):
    def save_opening(sentence):
        entry = {"data": "cars", "formula": "dist ~ speed", "text": {"opening": sentence}}
        benchmark.write_config(analyses={"cars": entry})

    save_opening("This is the first draft.")
    page_path, samples = benchmark.directory / "results/cars/report.html", []
    with _start_watching(benchmark.directory) as wait_for_build:
        wait_for_build()
        for revision in range(benchmark.scale_rounds(5)):
            sentence = f"This is revision {revision}."
            start_time = time.perf_counter()
            save_opening(sentence)
            wait_for_build()
            samples.append(time.perf_counter() - start_time)
            if sentence not in page_path.read_text(encoding="utf-8"):
                raise BenchmarkError(f"The rebuilt page lacks the edit {sentence!r}.")
    (peer_seconds,) = benchmark.time_commands([_prepare_lesson_peer(benchmark, 1)], 3)
    yield format_row(
        "An edited sentence, under `olslab run --watch`",
        "Knitting that lesson",
        statistics.median(samples),
        peer_seconds,
        target=0.15,
    )


@contextmanager
def _start_watching(directory):
    """Run `olslab run --watch`, and yield a function that waits for the end of its next build."""
    process = subprocess.Popen(
        build_olslab_command("run", "--watch"),
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    builds, output_lines = queue.SimpleQueue(), []

    def read_output():
        for line in process.stdout:
            output_lines.append(line)
            if line.startswith("Watching"):
                builds.put(True)
        builds.put(False)

    def wait_for_build():
        try:
            is_running = builds.get(timeout=WATCH_TIMEOUT_SECONDS)
        except queue.Empty:
            is_running = False
        if not is_running:
            raise BenchmarkError(f"--watch exited or timed out:\n{''.join(output_lines)}")

    threading.Thread(target=read_output, daemon=True).start()
    try:
        yield wait_for_build
    finally:
        process.terminate()
        process.wait()


def measure_course(benchmark):
    analyses = _read_analyses(REPOSITORY / "workflow/examples/course_lessons.yaml")
    if benchmark.is_smoke_test:
        analyses = dict(list(analyses.items())[::SMOKE_LESSON_STRIDE])
    benchmark.write_config(analyses=analyses)
    (seconds,) = benchmark.time_clean_runs([], 2)
    for name, entry in analyses.items():
        page = (benchmark.directory / "results" / name / "report.md").read_text(encoding="utf-8")
        entry["figure_count"] = page.count("](figures/")
    (benchmark.directory / "course.json").write_text(json.dumps(analyses), encoding="utf-8")
    shutil.copy(PEERS_DIRECTORY / "course.Rmd", benchmark.directory)
    (peer_seconds,) = benchmark.time_commands([build_peer_command("course.R", DATA_DIRECTORY)], 1)
    figure_count = sum(entry["figure_count"] for entry in analyses.values())
    yield format_row(
        f"The course's {len(analyses)} lessons, which show {figure_count} figures",
        "R Markdown, with as many figures",
        seconds,
        peer_seconds,
        target=0.25,
    )


def _read_analyses(config_path):
    return YAML(typ="safe").load(config_path)["analyses"]


def _prepare_lesson_peer(benchmark, lesson_count):
    shutil.copy(PEERS_DIRECTORY / "lesson.Rmd", benchmark.directory)
    return build_peer_command("lessons.R", DATA_DIRECTORY, lesson_count)
