"""Grading again reuses the unchanged results, and writes what a grading without them writes."""

import json

import pytest

from olslab.grading import runner
from olslab.storage.manifest import list_files
from tests.grading.term import EMAILS, WEEK


@pytest.fixture
def rendered_ids(monkeypatch):
    student_ids, render_feedback = [], runner.render_feedback

    def record_rendering(submission):
        student_ids.append(submission.key.student.id)
        return render_feedback(submission)

    monkeypatch.setattr(runner, "render_feedback", record_rendering)
    return student_ids


def read_outputs(directory):
    names = [name for name in list_files(directory) if not name.startswith(".")]
    return {name: (directory / name).read_bytes() for name in names}


def test_only_changed_students_are_regraded_and_the_files_are_the_same(term, rendered_ids):
    def check_grading(expected_indices, *paths):
        rendered_ids.clear()
        term.run_grade(*paths)
        assert rendered_ids == [EMAILS[index] for index in expected_indices]
        incremental = read_outputs(term.marks_directory)
        for name in (".written/grades.cache", "moodle_feedback.zip"):
            (term.marks_directory / name).unlink()
        term.run_grade()
        assert read_outputs(term.marks_directory) == incremental

    wrong = term.build_entries(3) | {"slope": "1,5", "sse_a": "what?"}
    uploads = [(1, term.build_file(1, 3)), (3, term.build_file(3, answers=wrong))]
    check_grading([1, 3], term.write_zip(uploads))
    check_grading([0], term.write_zip([(0, term.build_file(0))], day=4))
    check_grading([1], term.write_zip([(1, term.build_file(1, day=2))], day=2))

    with (term.marks_directory / "your_marks.csv").open("a") as file:
        file.write(f"{EMAILS[0]},,slope,,,0.5,,,\n")
    check_grading([0])
    entry = WEEK | {"due": "2026-02-03 UTC", "late_penalty": {"per_day": 0.2}}
    (term.path / "config.yaml").write_text(json.dumps({"classes": {"week": entry}}))
    check_grading([0])
    (term.marks_directory / f"feedback/{EMAILS[3]}.html").unlink()
    check_grading([3])
    (term.marks_directory / ".written/grades.cache").write_text("{")
    check_grading([0, 1, 3])
    term.load_stage("edited")
    check_grading([0, 1, 3])
