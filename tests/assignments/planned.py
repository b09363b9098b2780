"""Planning a class and solving its variants in this process, without rendering them."""

import json

import olslab
from olslab.assignments.answer_key import solve_variant
from olslab.assignments.planning import build_assignment
from olslab.assignments.records import Student
from olslab.assignments.sampling import draw_student_sample
from olslab.config.loader import load_config

METADATA = {"about": None, "labels": {}, "units": {}}


def plan_class(directory, data, formula, n, **settings):
    """Return the assignment and its data. `data` is a DataFrame, or a shipped data set's name."""
    entry = {"data": "cars", "formula": formula, "n": n, "seed": 1, "variants": 1} | settings
    path = directory / "config.yaml"
    path.write_text(json.dumps({"classes": {"a": entry}}), encoding="utf-8")
    table = olslab.dataset(data) if isinstance(data, str) else data
    assignment = build_assignment(table, METADATA, load_config(path)["classes"]["a"], "a")
    return assignment, table[assignment.columns]


def solve_variants(assignment, data, variant_count):
    students = [Student(str(number)) for number in range(1, variant_count + 1)]
    return [
        solve_variant(draw_student_sample(data, assignment, student), assignment, student)
        for student in students
    ]
