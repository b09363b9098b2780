import hashlib
import re

import numpy as np
import pandas as pd
import pytest

import olslab
from tests.assignments.fixtures import CARS, ROSTER
from tests.assignments.simulated_student import read_page_text
from tests.r_parity.records import run_r


def read_key(course, name):
    return pd.read_csv(course.results / name / "key.csv", dtype={"variant": str, "answer": str})


def read_sample(course, name, variant):
    return pd.read_csv(course.results / name / f"handouts/{variant}.csv", index_col=0)


def test_seed_is_the_documented_function_of_class_seed_and_id(course):
    for variant, seed in read_key(course, "named").groupby("variant")["seed"].first().items():
        assert seed == int(hashlib.sha256(f"1:0:{variant}".encode()).hexdigest()[:8], 16) // 2


def test_rows_come_from_the_seed_and_the_key_from_the_rows(course):
    key = read_key(course, "cars").query("question == 'slope'")
    assert len(key) == 300
    for variant, seed, answer in key[["variant", "seed", "answer"]].to_numpy():
        rows = read_sample(course, "cars", variant)
        assert list(rows.index) == list(olslab.sample(50, 12, seed=seed))
        assert float(answer) == pytest.approx(np.polyfit(rows["speed"], rows["dist"], 1)[0], 1e-12)


@pytest.mark.tools
def test_a_student_can_redraw_and_check_in_r(course):
    text = read_page_text(course.results / "multiple/handouts/2.html")
    draw = re.search(r"set\.seed\(\d+\); sample\(32, 15\)", text)[0].replace("; ", "; rows <- ")
    fit = "fit <- lm(mpg ~ wt + factor(cyl), mtcars[rows, ])"
    show = (
        "cat(format(c(summary(fit)$fstatistic[1], coef(fit)[2], confint(fit)[2, ]), digits = 15))"
    )
    r_values = list(map(float, run_r("-e", f"{draw}; {fit}; {show}").split()))
    key = read_key(course, "multiple").query("variant == '2'")
    assert list(key["question"]) == ["f", "slope", "slope_lower", "slope_upper"]
    assert key["answer"].astype(float).tolist() == pytest.approx(r_values, 1e-10)


def test_degenerate_draws_move_on_and_shared_rows_are_reported(course):
    for variant in range(1, 21):
        x, y = read_sample(course, "few", variant).to_numpy().T
        assert np.ptp(x) > 0 and abs(np.corrcoef(x, y)[0, 1]) < 0.9999
    overview = read_page_text(course.results / "few/class.html")
    assert "A predictor is constant" in overview and "The fit is perfect" in overview
    assert re.search(r"few: \d+ students share the same rows", course.output)


def test_handouts_give_no_answer_away(course):
    for variant, key in read_key(course, "cars").head(15 * 20).groupby("variant"):
        asked = read_page_text(course.results / f"cars/handouts/{variant}.html")
        solved = read_page_text(course.results / f"cars/solutions/{variant}.html")
        assert not re.search(r"\d\.\d", asked)  # cars holds whole numbers only
        assert f"{float(key['answer'].iloc[0]):.3f}" in solved
        assert list(read_sample(course, "cars", variant)) == ["speed", "dist"]


def test_a_row_of_leverage_one_is_accepted_as_the_most_influential(course):
    lone = 0
    for variant, also in (
        read_key(course, "lone")
        .query("question == 'influential'")[["variant", "also_accepted"]]
        .to_numpy()
    ):
        assert "11" in str(also) and "leverage 1" in read_page_text(
            course.results / f"lone/solutions/{variant}.html"
        )
        lone += 1
    assert lone == 2


def test_classes_with_the_same_keys_are_named(course):
    assert "cars and resit give students the same keys" in course.output
    assert course.output.count("the same keys") == 1


def test_odd_ids_and_names_are_safe(course):
    handouts = sorted(path.name for path in (course.results / "named/handouts").iterdir())
    assert len(handouts) == 6 and handouts[:2] == ["007.csv", "007.html"]
    assert "=cmd() <b>Second</b>" in read_page_text(course.results / "named/class.html")
    assert '"=cmd' not in course.read_text("named/answer_sheet.csv")


def test_a_changed_roster_changes_nobody_else_and_loses_no_answers(workspace):
    workspace.write_file("roster.csv", ROSTER)
    workspace.write_config(classes={"week": CARS | {"roster": "roster.csv"}})
    workspace.run_pipeline()
    filled = workspace.read_text("week/answer_sheet.csv").replace('Student",', 'Student",3.9', 1)
    workspace.write_file("results/week/answer_sheet.csv", filled)
    workspace.run_olslab("grade", "week", "results/week/answer_sheet.csv")
    before, marks = (
        workspace.read_results(),
        (workspace.path / "marks/week/gradebook.csv").read_bytes(),
    )

    workspace.write_file("roster.csv", "Student ID,Name\nnew,Fourth Student\n007,First Student\n")
    assert "answer_sheet.new.csv" in workspace.run_pipeline("--forceall")
    after = workspace.read_results()
    for file in ("handouts/007.html", "handouts/007.csv", "solutions/007.html", "answer_sheet.csv"):
        assert after[f"week/{file}"] == before[f"week/{file}"]
    assert {path.stem for path in workspace.results.glob("week/handouts/*")} == {"007", "new"}
    assert (workspace.path / "marks/week/gradebook.csv").read_bytes() == marks

    (workspace.results / "week/handouts/new.html").unlink()
    workspace.run_pipeline()
    assert workspace.read_results() == after

    own = workspace.write_file("results/week/handouts/answers.csv", filled)
    workspace.run_pipeline("--forceall")
    workspace.write_file("roster.csv", "id\na\nb\nA\n")
    assert "students 1 and 3" in workspace.run_pipeline(fails=True)
    assert workspace.read_text("week/answer_sheet.csv") == filled
    assert own.exists() and workspace.read_results()["week/key.csv"] == after["week/key.csv"]
    assert workspace.read_text("week/handouts/007.html").encode() == after["week/handouts/007.html"]
