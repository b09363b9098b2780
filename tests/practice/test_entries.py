"""`olslab grade` and the practice page's script, held to the cases of entries.json."""

import json
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from olslab.assignments.editions import load_editions
from olslab.assignments.records import ExpectedAnswer
from olslab.assignments.text_tables import normalize_cell
from olslab.assignments.worksheets.renderer import AssignmentRenderer
from olslab.grading.answer_keys import Edition, EditionPart
from olslab.grading.scoring import TOO_FEW_DIGITS, GradedPart
from olslab.paths import TEMPLATES
from olslab.practice.answer_checks import build_answer_checks

TABLE = json.loads(Path(__file__).with_name("entries.json").read_text(encoding="utf-8"))
CASES = [
    (question_id, entry, verdict)
    for question_id, entries_by_verdict in TABLE["cases"].items()
    for verdict, entries in entries_by_verdict.items()
    for entry in entries
]
NODE_DRIVER = """
const cases = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const results = cases.map(([entry, check]) => checkEntry(entry, check));
console.log(JSON.stringify(results.map((result) => result.misconception ?? result.verdict)));
"""


def load_part(project, class_name, part_id=""):
    (record,) = load_editions(project.results / class_name).values()
    part = Edition(record, project.path).parts[part_id]
    return part, next(iter(part.answer_keys.values()))


@pytest.fixture(scope="module")
def table_part(practice_project):
    """A part and a key with the table's answers, and with no misconception but too few digits."""
    part, key = load_part(practice_project, "line")
    decimals = {name: row["decimals"] for name, row in TABLE["checks"].items() if "decimals" in row}
    assignment = replace(
        part.assignment, decimals_by_quantity=part.assignment.decimals_by_quantity | decimals
    )
    assignment.__dict__["misconceptions"] = []
    answers = {
        name: ExpectedAnswer(row["value"], row["tolerance"])
        if "value" in row
        else ExpectedAnswer.from_accepted_values(row["accepted"])
        for name, row in TABLE["checks"].items()
    }
    key = replace(key, answers=key.answers | answers)
    return EditionPart(AssignmentRenderer(assignment, None), {key.student.id: key}), key


def grade_entry(part, key, question_id, entry):
    graded = GradedPart({question_id: normalize_cell(entry)}, key, part, [])
    grade = next(grade for grade in graded.automatic_grades if grade.question_id == question_id)
    return grade.misconception or grade.verdict


def check_entries_in_node(part, key, entries):
    checks = build_answer_checks(part.assignment, key)
    script = (TEMPLATES / "practice/checking.js").read_text(encoding="utf-8") + NODE_DRIVER
    cases = json.dumps([[entry, checks[question_id]] for question_id, entry in entries])
    return json.loads(subprocess.check_output(["node", "-e", script], input=cases, text=True))


def test_grade_gives_the_verdicts_of_the_table(table_part):
    assert [(*case[:2], grade_entry(*table_part, *case[:2])) for case in CASES] == CASES


@pytest.mark.tools
def test_the_script_gives_the_verdicts_of_the_table(table_part):
    verdicts = check_entries_in_node(*table_part, [case[:2] for case in CASES])
    assert [(*case[:2], verdict) for case, verdict in zip(CASES, verdicts, strict=True)] == CASES


@pytest.mark.tools
@pytest.mark.parametrize(("class_name", "part_id"), [("line", ""), ("exam", "a"), ("exam", "b")])
def test_the_script_names_the_misconceptions_that_grade_names(
    practice_project, class_name, part_id
):
    part, key = load_part(practice_project, class_name, part_id)
    entries = [
        (question_id, f"{target['value'] + offset * target['tolerance']:.{decimals}f}")
        for question_id, check in build_answer_checks(part.assignment, key).items()
        if check["kind"] == "number"
        for target in [check, *check["misconceptions"]]
        for offset, decimals in [(0, 1), (0.9, 9), (-1.1, 9)]
    ]
    expected = [grade_entry(part, key, *entry) for entry in entries]
    assert set(expected) - {"correct", "wrong", TOO_FEW_DIGITS.name}
    assert check_entries_in_node(part, key, entries) == expected
