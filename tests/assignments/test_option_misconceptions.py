"""The misconceptions that wrong options name, in `olslab grade` and on the practice page."""

import re

import pytest

from olslab.assignments.questions.records import (
    GLM_QUESTIONS_FILENAME,
    TOPIC_QUESTIONS_FILENAME,
    load_question_records,
)
from olslab.assignments.worksheets.renderer import AssignmentRenderer
from olslab.grading.answer_keys import EditionPart
from tests.assignments.fixtures import CARS
from tests.assignments.in_process import build_class
from tests.assignments.planned import plan_class, solve_variants
from tests.practice.test_entries import check_entries_in_node, grade_entry

# With all rows, R's Wald interval is (-0.05, 0.05) for age, and p is below 1e-8 for the model.
CASES = {
    ("interpretation", "ratio"): "correct",
    ("interpretation", "other_ratio"): "odds ratio read as a ratio of probabilities",
    ("interpretation", "difference"): "ratio read as a difference",
    ("ratio_conclusion", "unclear"): "correct",
    ("ratio_conclusion", "equal"): "no evidence read as evidence of none",
    ("ratio_conclusion", "above"): "estimate for the interval",
    ("comparison", "equal"): "p-value's direction reversed",
    ("comparison", "every"): "test read as a check of assumptions",
}


@pytest.fixture(scope="module")
def choices(tmp_path_factory):
    """A part, its key, and the question ID and option number of each of `CASES`."""
    assignment, table = plan_class(
        tmp_path_factory.mktemp("options"), "infert", "case ~ age + spontaneous", 248,
        family="binomial", questions=["interpretation", "ratio_conclusion", "comparison"],
    )  # fmt: skip
    key = solve_variants(assignment, table, 1)[0].key
    entries = [
        (name, str(key.get_option_order(assignment.questions[name].options).index(option) + 1))
        for name, option in CASES
    ]
    return EditionPart(AssignmentRenderer(assignment, None), {key.student.id: key}), key, entries


def test_grade_names_the_misconception_of_an_option(choices):
    part, key, entries = choices
    assert [grade_entry(part, key, *entry) for entry in entries] == list(CASES.values())


@pytest.mark.tools
def test_the_practice_page_names_the_same(choices):
    assert check_entries_in_node(*choices) == list(CASES.values())


@pytest.mark.parametrize("filename", [GLM_QUESTIONS_FILENAME, TOPIC_QUESTIONS_FILENAME])
def test_every_multiple_choice_question_has_misconceptions_of_its_own_options(filename):
    for record in load_question_records(filename):
        if options := record.get("options"):
            assert record["slips"]
            for misconception in record["slips"]:
                assert {*misconception["selects"], misconception.get("in_place_of")} - {
                    None
                } <= options.keys()


def test_a_moodle_quiz_names_them_too(tmp_path):
    results = build_class(tmp_path, CARS | {"variants": 1, "questions": ["xtx_size"]}, exports=True)
    (field,) = re.findall(r"MULTICHOICE:(.*?)}", (results / "moodle.xml").read_text("utf-8"))
    assert sorted(re.findall(r"Option \d#This looks like a slip: (\w+)", field)) == [
        "one", "one", "product",
    ]  # fmt: skip
