"""Random terms, after which every mark must be right or held.

The expected mark is the number of answers in the student's own last submission. Set OLSLAB_TERMS
to play more terms.
"""

import multiprocessing
import os
import random
import signal
import sys
from pathlib import Path

import pytest

from olslab.grading.runner import grade_submissions
from tests.grading.term import NAMES

TERM_COUNT = int(os.environ.get("OLSLAB_TERMS", "6"))
DAY_COUNT = 12
_FORK_CONTEXT = multiprocessing.get_context("forkserver")


def grade_until_killed(project_directory, paths, operation_count):
    """Grade, and send SIGKILL to this process at its `operation_count`th change to a file."""
    operations = iter(range(operation_count, -1, -1))

    def count_operation(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_write or event in ("os.rename", "os.remove")) and next(operations) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_operation)
    results_directory = Path(project_directory, "results/week")
    grade_submissions(str(results_directory), paths, None, None, None, {})


def start_grading(term, paths, operation_count=10**9):
    arguments = (term.path, paths, operation_count)
    process = _FORK_CONTEXT.Process(target=grade_until_killed, args=arguments)
    process.start()
    return process


def generate_submissions(term, generator):
    """Return the uploads, each student's expected total, and those whose mark may be held."""
    lms_options = {"first_number": generator.choice([71, 201])}
    lms_options["is_anonymous"] = generator.random() < 0.5
    uses_lms = [generator.random() < 0.6 for _ in NAMES]
    edit_days = generator.sample(range(1, 2 * DAY_COUNT), 2)
    stages = dict(zip(sorted(edit_days), ["numbered", "edited"], strict=True))
    paths, expected, doubtful, slope_points = [], {}, set(), 1
    for day in range(1, DAY_COUNT + 1):
        if day in stages:
            term.load_stage(stages[day])
            slope_points = 1.5 if stages[day] == "edited" else 1
        index, other = generator.sample(range(len(NAMES)), 2)
        correct_count = generator.randint(1, 5)
        event = generator.choices(["own", "postdated", "forged", "copied"], [6, 1, 1, 1])[0]
        fields = {}
        if event == "forged":
            fields["id"] = term.keys[other]["student"]["id"]
        elif event == "postdated":
            fields["saved"] = f"2999-01-{day:02}T10:00:00Z"
            if not uses_lms[index]:
                doubtful.add(index)
        if event == "copied":
            # Only an account tells a copy from the original, so both students must have one.
            if not (uses_lms[index] and uses_lms[other] and other in expected):
                continue
            text = term.build_file(other, correct_count, day)
            doubtful |= {index, other}
        else:
            text = term.build_file(index, correct_count, day, **fields)
        if event in ("own", "postdated"):
            expected[index] = correct_count - 1 + slope_points
        is_zipped = uses_lms[index]
        paths.append(
            term.write_zip([(index, text)], day, **lms_options)
            if is_zipped
            else term.write_file(text)
        )
    return paths, expected, doubtful


@pytest.mark.parametrize("seed", range(TERM_COUNT))
def test_every_mark_is_right_or_held(term, seed):
    generator = random.Random(seed)
    paths, expected, doubtful = generate_submissions(term, generator)
    paths += generator.sample(paths, 2)
    generator.shuffle(paths)

    start_grading(term, paths[:3], generator.randrange(25)).join()
    processes = [start_grading(term, paths[start:6:2]) for start in (0, 1)]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    totals = term.run_grade(*paths[6:])

    gradebook = term.read_table("gradebook.csv")
    held = set(gradebook.dropna(subset="mark held").index) if "mark held" in gradebook else set()
    assert totals == {index: total for index, total in expected.items() if index not in held}
    assert held & expected.keys() <= doubtful
    assert term.is_complete == (not held)
    assert not list(term.marks_directory.rglob("*.new.*"))
