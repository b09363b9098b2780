"""Worksheets, exams and grading."""

import json
import shutil

import pandas as pd

from tests.benchmarks.table import format_row
from tests.benchmarks.timing import (
    PEERS_DIRECTORY,
    BenchmarkError,
    build_olslab_command,
    build_peer_command,
)

WORKSHEET = {"data": "cars", "formula": "dist ~ speed", "n": 12}
EXAM_PARTS = [  # the same as in peers/worksheets.R
    {"id": "a", **WORKSHEET},
    {"id": "b", "data": "trees", "formula": "Volume ~ Girth", "n": 14},
    {"id": "c", "data": "mtcars", "formula": "mpg ~ wt + hp", "n": 20},
]
STUDENT_COUNT, KNITTED_STUDENT_COUNT = 300, 25


def measure_worksheets(benchmark):
    yield _compare_class(benchmark, "worksheets", WORKSHEET, target=0.04)


def measure_exams(benchmark):
    yield _compare_class(benchmark, "three-part worksheets", {"parts": EXAM_PARTS}, target=0.1)


def _compare_class(benchmark, description, settings, target):
    student_count = benchmark.scale_size(STUDENT_COUNT)
    knitted_count = benchmark.scale_size(KNITTED_STUDENT_COUNT)
    benchmark.write_config(classes={"week": settings | {"seed": 1, "variants": student_count}})
    shutil.copy(PEERS_DIRECTORY / "worksheet.Rmd", benchmark.directory)
    part_count = len(settings.get("parts", [settings]))
    command = build_peer_command("worksheets.R", part_count, knitted_count, student_count)
    peer_seconds = float(benchmark.run_command(command))
    (seconds,) = benchmark.time_clean_runs([], 3)
    return format_row(
        f"{student_count} {description} and their solutions",
        f"R Markdown: {knitted_count} timed, and scaled to {student_count}",
        seconds,
        peer_seconds,
        target,
    )


def measure_late_submission(benchmark):
    student_count = benchmark.scale_size(3_000)
    benchmark.write_config(classes={"week": WORKSHEET | {"seed": 1, "variants": student_count}})
    benchmark.run_command(build_olslab_command("run"))
    late_paths = _write_answer_files(benchmark.directory, benchmark.scale_rounds(3))
    (class_seconds,) = benchmark.time_commands(
        [build_olslab_command("grade", "week", "on_time")], 1
    )
    commands = [build_olslab_command("grade", "week", str(path)) for path in late_paths]
    late_seconds = sorted(benchmark.time_commands(commands, 1))[len(commands) // 2]
    submissions = pd.read_csv(benchmark.directory / "marks/week/submissions.csv")
    if len(submissions) != student_count:
        raise BenchmarkError(f"Expected {student_count} submissions; got {len(submissions)}.")
    yield format_row(
        f"Grading one late file in a class of {student_count:,}",
        "Grading all the others",
        late_seconds,
        class_seconds,
        target=0.2,
    )


def _write_answer_files(directory, late_count):
    """Write each student's answer file, and return the paths of the `late_count` late ones.

    Every other student's numbers are 10% too large.
    """
    build = json.loads((directory / "results/week/marking.json").read_bytes())
    paths = []
    for index, key in enumerate(build["keys"]):
        multiplier = 1.1 if index % 2 else 1
        values = {name: answer["value"] for name, answer in key["answers"].items()}
        record = {
            "class": "week",
            "edition": build["exercise"]["edition"],
            "id": key["student"]["id"],
            "token": key["token"],
            "saved": "2026-01-01T10:00:00Z",
            "answers": {
                name: f"{multiplier * value:.4f}" if isinstance(value, float) else str(value)
                for name, value in values.items()
            },
        }
        path = directory / ("late" if index < late_count else "on_time") / f"{index}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(record), encoding="utf-8")
        paths.append(path)
    return paths[:late_count]
