"""Questions from the config, and the built-in ones' slips beyond a straight line."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import stats

import olslab
from olslab import OlslabError
from olslab.assignments.steps import save_batch, save_plan
from olslab.config.loader import load_config
from olslab.grading import runner
from olslab.lessons.steps.data import save_data
from olslab.storage.step_context import StepContext
from tests.assignments.fixtures import CARS
from tests.assignments.simulated_student import read_page_text


def read_sample(course, name, variant=1):
    return pd.read_csv(course.results / f"{name}/handouts/{variant}.csv", index_col=0)


def grade_entries(course, tmp_path, name, **entries):
    pd.DataFrame([{"variant": 1} | entries]).to_csv(tmp_path / "a.csv", index=False)
    runner.grade_submissions(
        str(course.results / name), [tmp_path / "a.csv"], tmp_path / "m", None, None, {}
    )
    details = pd.read_csv(tmp_path / "m/details.csv", dtype=str, index_col=1).loc[list(entries)]
    return details["slip"].fillna(details["verdict"]).to_dict()


def test_keys_come_from_the_students_own_rows(course):
    key = course.read_table("own/key.csv").set_index(["variant", "question"])["answer"]
    for variant in (1, 2, 3):
        x, y = read_sample(course, "own", variant).to_numpy().T
        slope, intercept = np.polyfit(x, y, 1)
        sigma = np.sqrt(np.sum((y - intercept - slope * x) ** 2) / 10)
        expected = {"ten_mph": 10 * slope, "sigma": sigma, "fast": sum(x > 15)}
        expected["in_sds"] = 10 * slope / y.std(ddof=1)
        assert {id: key[variant, id] for id in expected} == pytest.approx(expected, rel=1e-10)


def test_custom_answers_follow_through(course, tmp_path):
    x, y = read_sample(course, "own").to_numpy().T
    assert 0 < np.polyfit(x, y, 1)[0] < 9
    verdicts = grade_entries(
        course, tmp_path, "own", slope=9.5, ten_mph=95, in_sds=round(95 / y.std(ddof=1), 3),
        steep="Steep", fast=sum(x > 15) + 1,
    )  # fmt: skip
    following = dict.fromkeys(["ten_mph", "in_sds", "steep"], "follow-through")
    assert verdicts == following | {"slope": "wrong", "fast": "wrong"}


def test_feedback_says_where_earlier_answers_lead(course, tmp_path):
    assert grade_entries(course, tmp_path, "own", slope=9.5, ten_mph=950)["ten_mph"] == "wrong"
    assert "Your own earlier answers lead to 95.0." in read_page_text(
        tmp_path / "m/feedback/1.html"
    )


def test_too_few_digits_are_named_as_such(course, tmp_path):
    slope = np.polyfit(*read_sample(course, "own").to_numpy().T, 1)[0]
    assert abs(slope - round(slope, 1)) > 0.002
    assert grade_entries(course, tmp_path, "own", slope=f"{slope:.1f}") == {
        "slope": "too few digits"
    }
    feedback = read_page_text(tmp_path / "m/feedback/1.html")
    assert f"You wrote: {slope:.1f}" in feedback and f"{slope:.3f} (accepted within" in feedback
    assert grade_entries(course, tmp_path, "own", slope=f"{slope:.1f}00") == {"slope": "wrong"}


def test_an_instructors_words_stay_words(course):
    page = course.read_text("own/handouts/1.html")
    assert "Due on <strong>Friday</strong>." in page
    assert "At $5 or $10 a foot, {{ 7 * 7 }} &lt;b&gt;" in page


def test_misconceptions_with_groups_weights_and_the_mean(course, tmp_path):
    groups = read_sample(course, "groups").groupby("am")["mpg"]
    welch = stats.ttest_ind(groups.get_group(1), groups.get_group(0), equal_var=False).statistic
    actual = grade_entries(course, tmp_path, "groups", contrast_t_1=round(welch, 2))
    assert actual == {"contrast_t_1": "separate variances for pooled"}

    plain = np.polyfit(*read_sample(course, "weighted").to_numpy().T, 1)[0]
    (tmp_path := tmp_path / "2").mkdir()
    assert grade_entries(course, tmp_path, "weighted", slope=round(plain, 4)) == {
        "slope": "weights left out"
    }

    test = stats.ttest_1samp(read_sample(course, "mean")["Speed"], 850)
    (tmp_path := tmp_path / "3").mkdir()
    actual = grade_entries(
        course, tmp_path, "mean", t=round(test.statistic, 2), p=round(test.pvalue / 2, 4)
    )
    assert actual == {"t": "correct", "p": "one-sided p"}


def configure_question(answer, **overrides):
    return {"questions": [{"id": "mine", "ask": "?", "answer": answer} | overrides]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (configure_question("1 / (min(data$speed) - 4)"), r"Variant \d+: .*'mine'.* Inf"),
        (configure_question("coef(fit)"), "Variant 1: .*'mine'.* 2 values"),
        (configure_question("system('touch x')"), "'mine'.*system"),
        (configure_question("read.csv('config.yaml')"), "'mine'.*read.csv"),
        (configure_question("10 * slop"), "'mine'.*slop"),
        (configure_question("10 *"), "'mine' has an answer that is not R"),
        (configure_question("mine + 1"), "must be asked before"),
        (configure_question('"c"', options=["a", "b"]), "none of its options"),
        (configure_question("1", essay=True), "either an `answer` or"),
        (configure_question("1", id="email"), "is reserved by"),
        (configure_question("1", digit=2), "Did you mean 'digits'"),
        ({"questions": ["interval", "slope_lower"]}, "two are called 'slope_lower'"),
        ({"questions": ["means"]}, "'means' is not available for this model"),
        ({"compact": "dist ~ I(speed^2)"}, "not a smaller model"),
        ({"null_value": 3}, "mean alone"),
    ],
)
def test_what_cannot_be_asked_is_refused_by_name(tmp_path, keys, message):
    (config := tmp_path / "config.yaml").write_text(
        json.dumps({"classes": {"c": CARS | {"variants": 20} | keys}})
    )
    with pytest.raises(OlslabError, match=message):
        entry = load_config(config)["classes"]["c"] | {"row_order": None, "batch": 1, "batches": 1}
        for step in (save_data, save_plan, save_batch):
            step(StepContext(tmp_path, tmp_path, entry))


def test_a_stated_tolerance_an_option_by_position_and_labelled_data(workspace):
    table = olslab.dataset("mtcars")[["mpg", "cyl"]].astype(float)
    labels = {"cyl": {4: "small", 6: "medium", 8: "large"}}
    pyreadstat.write_sav(table, workspace.path / "d.sav", variable_value_labels=labels)
    near = {"id": "near", "ask": "?", "answer": "100 * slope", "tolerance": 0.05}
    place = {"id": "way", "ask": "?", "answer": "1 + (slope < 0)", "options": ["Up", "Down"]}
    week = {"data": "d.sav", "formula": "mpg ~ log(cyl)", "n": 20, "seed": 1, "variants": 1}
    workspace.write_config(classes={"c": week | {"questions": ["slope", near, place]}})
    workspace.run_pipeline()
    rows = read_sample(workspace, "c")
    assert set(rows["cyl"]) == {4, 6, 8}
    expected_value = 100 * np.polyfit(np.log(rows["cyl"]), rows["mpg"], 1)[0]
    for off_by, verdict in ((0.04, "correct"), (0.07, "wrong")):
        (directory := workspace.path / verdict).mkdir()
        actual = grade_entries(
            workspace, directory, "c", near=f"{expected_value + off_by:.2f}", way="Down"
        )
        assert actual == {"near": verdict, "way": "correct"}
