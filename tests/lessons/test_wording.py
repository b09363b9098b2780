"""Sentences follow from the results."""

import re

import numpy as np
import pandas as pd
import pytest

from olslab.lessons.registry import STEPS
from tests.support import analyses


@pytest.mark.parametrize(
    ("name", "expected", "unexpected"),
    [
        ("falling", "higher x tend to have lower down", "have higher"),
        ("falling", "Case 1 lies beyond the data", "No case lies beyond"),
        ("no_effect", "no clear straight-line relation", "tend to have"),
        ("no_effect", "luck could explain the improvement", "poor explanation"),
        ("no_outliers", "there is none to leave out", "flagged as outliers"),
        ("perfect", "The fit is perfect", "tend to have"),
        ("two_rows", "No degrees of freedom are left", "Luck alone"),
        ("curve", "Durbin–Watson", "No order of the rows"),
        ("origin", "No order of the rows was declared", "Durbin–Watson"),
        ("origin", "predicting zero", "must sum to zero"),
        ("aliased", "is *aliased*", "The fit is perfect"),
        ("lone_row", "The leverage is 1 for row 1", "HC3 standard error |"),
        (
            "weighted",
            "8 had the weight 0, 4 were dropped for missing values and 28 were",
            "must sum",
        ),
        ("one_wild_row", "Without that row the fit is perfect", "which.max"),
        ("two_numbers", "```python", "```r"),
        ("lone_row", "rests on row 1 alone", "none to leave out"),
        ("parabola", "luck could explain the improvement", "p undefined"),
        ("yes_or_no", "takes only the values 0 and 1", "The fit is perfect"),
        ("zigzag", "neighbouring rows have opposite errors", "no clear evidence that neighbouring"),
        ("exact_curve", "RESET: its curve fits every row exactly", "RESET: F"),
        ("dollars", "## Diagnostics", "## The data"),
    ],
)
def test_verdicts(lesson, name, expected, unexpected):
    text = " ".join((lesson(name) / "report.md").read_text(encoding="utf-8").split())
    assert expected in text
    assert unexpected not in text


@pytest.mark.parametrize("name", analyses.ANALYSES)
def test_no_gap_and_no_claim_of_cause(lesson, name):
    text = (lesson(name) / "report.md").read_text(encoding="utf-8")
    prose = re.sub(r"(?ms)^```.*?^```", "", text)
    assert not re.search(r"\b(nan|None|causes?|leads? to|results in)\b", prose)
    shown = set(re.findall(r"!\[.+\]\(figures/(.+)\.png\)", text))
    assert shown and shown <= {figure for step in STEPS for figure in step.figure_captions}


def test_a_conclusion_that_hangs_on_one_row_is_reported(workspace):
    # Twenty rows with no slope at all, and one far away that gives the line one.
    rows = [f"{x},{y}" for x in range(5) for y in (-2, -1, 1, 2)]
    workspace.write_file("d.csv", "\n".join(["x,y", *rows, "30,30"]))
    workspace.write_config(analyses={"d": {"data": "d.csv", "formula": "y ~ x"}})
    workspace.build_lessons()
    assert "x goes from positive to unclear" in workspace.read_text("d/report.md")


def test_own_template_replaces_just_that_one(workspace):
    workspace.write_file("mine/lesson/opening.md", "Welcome to {{ n }} rows.\n")
    cars = {"data": "cars", "formula": "dist ~ speed", "code": "none", "units": {"dist": "feet"}}
    workspace.write_config(templates="mine", analyses={"cars": cars})
    workspace.run_pipeline()
    lesson = workspace.read_text("cars/report.md")
    assert "Welcome to 50 rows." in lesson and "3.932 feet higher" in lesson
    assert "```python" not in lesson and "```r" not in lesson

    workspace.write_file("mine/lesson/opening.md", "{{ no_such_thing }}\n")
    assert "opening.md, line 1" in workspace.run_pipeline(fails=True)
    workspace.write_file("mine/lesson/openning.md", "")
    assert "Did you mean 'lesson/opening.md'" in workspace.run_pipeline(fails=True)


def build_lesson_text(workspace, table, formula, **more):
    pd.DataFrame(table).to_csv(workspace.path / "d.csv", index=False)
    workspace.write_config(analyses={"d": {"data": "d.csv", "formula": formula, **more}})
    workspace.build_lessons()
    return " ".join(workspace.read_text("d/report.md").split())


def test_groups_of_unequal_size_and_spread(workspace):
    y = [*np.resize([15, 25], 70), *np.resize([29.7, 30.3], 30)]
    lesson = build_lesson_text(
        workspace, {"g": ["control"] * 70 + ["treated"] * 30, "y": y}, "y ~ g"
    )
    assert "is 5 among the 70 rows" in lesson and "0.3 among the 30" in lesson
    assert "narrows" in lesson


def test_one_wild_row_is_no_cone_and_changes_the_slopes_size(workspace):
    x = np.arange(30)
    y = np.where(x == 29, 90, x + np.resize([1, -1], 30))
    lesson = build_lesson_text(workspace, {"x": x, "y": y}, "y ~ x")
    assert "A single large residual" in lesson and "like a cone" not in lesson
    assert "The size of an estimate depends on this row**: x goes from 1.39 to 1." in lesson


def test_each_group_is_drawn_and_judged_on_its_own_range(workspace):
    x = [*range(1, 11), *range(21, 31)]
    table = {"x": x, "g": ["a"] * 10 + ["b"] * 10, "y": x + np.resize([1, -1, 0], 20)}
    lesson = build_lesson_text(workspace, table, "y ~ x + g", predict={"x": [5, 10.4], "g": "a"})
    assert "Case 2 lies beyond the data" in lesson
    ends = workspace.read_table("d/effect_curves.csv").query("panel == 0").groupby("group")["x"]
    assert ends.agg(["min", "max"]).to_numpy().tolist() == [[1, 10], [21, 30]]


def test_an_edit_to_an_included_file_is_noticed(workspace):
    workspace.write_file("mine/lesson/opening.md", '{% include "_extra.md" %}')
    workspace.write_config(
        templates="mine", analyses={"cars": {"data": "cars", "formula": "dist ~ speed"}}
    )
    for words in ("First words.", "Second words."):
        workspace.write_file("mine/_extra.md", words)
        workspace.run_pipeline()
        assert words in workspace.read_text("cars/report.md")
