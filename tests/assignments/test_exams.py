"""Exams in parts and simulated data, from the config to the marks."""

import base64
import hashlib
import io
import json
import re
import shutil
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from olslab.assignments.simulation import simulate_sample
from olslab.assignments.steps import save_batch, save_plan
from olslab.config.loader import load_config
from olslab.errors import ConfigError
from olslab.grading.runner import grade_submissions
from olslab.storage.step_context import StepContext
from tests.assignments.fixtures import ESSAY, MOODLE
from tests.assignments.simulated_student import read_page_text
from tests.r_parity.records import run_r

ERROR_QUESTION = {"id": "miss", "ask": "The truth is {{ b }}.", "answer": "slope - b", "digits": 2}
REWORDED_SLOPE = {"id": "slope", "ask": "Per inch, at $5 or {% raw %}?", "points": 1.5}
TREES = {"id": "a", "data": "trees", "formula": "Volume ~ Girth", "n": 14}
LINE = {
    "simulate": {
        "b": "round(runif(1, -2, 2), 1)",
        "x": "round(runif(n, 0, 20), 1)",
        "noise": "rnorm(n, sd = 3)",
        "y": "7 + b * x + noise",
    },
    "formula": "y ~ x",
    "n": 16,
    "questions": ["slope", "intercept", "p", ERROR_QUESTION],
}
GROUPS = {
    "id": "c",
    "simulate": {
        "g": 'factor(sample(c("low", "high"), n, replace = TRUE), levels = c("low", "high"))',
        "k": "rpois(n, 4)",
        "y": 'round(2 * (g == "high") + k + rexp(n), 2)',
    },
    "formula": "y ~ g + k",
    "n": 6,
    "questions": ["slope", "r_squared", "influential", ESSAY],
}
EXAM = {
    "seed": 12,
    "instructions": "Due on **Friday**.",
    "points": {"b.intercept": 2},
    "parts": [
        TREES | {"questions": [REWORDED_SLOPE, "interval", "conclusion"]},
        LINE | {"id": "b", "title": "A line", "text": "From a *machine*."},
        GROUPS,
    ],
}
TOTAL_POINTS, ESSAY_POINTS = 15.5, 3
R_KEYS = """
key <- read.csv("exam/key.csv", colClasses = c(answer = "character"))
fit_part <- list(
  a = function() {
    fit <- lm(Volume ~ Girth, trees[sample(nrow(trees), 14), ])
    c(slope = coef(fit)[[2]], slope_lower = confint(fit)[2, 1], slope_upper = confint(fit)[2, 2])
  },
  b = function() {
    n <- 16; %s
    fit <- lm(y ~ x)
    c(slope = coef(fit)[[2]], intercept = coef(fit)[[1]], p = coef(summary(fit))[2, 4],
      miss = coef(fit)[[2]] - b)
  },
  c = function() {
    n <- 6; %s
    fit <- lm(y ~ g + k)
    c(slope = coef(fit)[[2]], r_squared = summary(fit)$r.squared,
      influential = unname(which.max(cooks.distance(fit))))
  })
key$expected <- mapply(function(question, seed) {
  set.seed(seed)
  fit_part[[substr(question, 1, 1)]]()[substring(question, 3)]
}, key$question, key$seed)
write.csv(key, row.names = FALSE)
"""


def set_up_exam(workspace):
    workspace.write_file("moodle.csv", MOODLE)
    classes = {
        "exam": EXAM | {"variants": 24, "pool": 3},
        "named": EXAM | {"roster": "moodle.csv", "seed": 13, "pool": 1},
        "single": LINE | {"seed": 3, "variants": 3},
    }
    workspace.write_config(classes=classes)


@pytest.fixture(scope="module")
def exam(shared):
    return shared("exam", set_up_exam, uses_fork_server=True)


def read_key(workspace, class_name="exam"):
    path = workspace.results / class_name / "key.csv"
    return pd.read_csv(path, dtype={"variant": str, "answer": str}).set_index(
        ["variant", "question"]
    )


def compute_line(content):
    return np.polyfit(*pd.read_csv(content, index_col=0).to_numpy().T, 1)


def copy_project(exam, directory):
    for name in ("keys", "results"):
        shutil.copytree(exam.path / name, directory / name)
    for name in ("config.yaml", "moodle.csv"):
        shutil.copy(exam.path / name, directory)


def run_grade(directory, path, class_name="exam"):
    marks = directory / "marks" / class_name
    grade_submissions(
        str(directory / "results" / class_name), [path], marks, None, None, {}, (), ()
    )
    return pd.read_csv(marks / "gradebook.csv", dtype={"variant": str}).set_index("variant")


def test_entries_draw_from_one_stream_in_order():
    # In R: set.seed(1); b <- runif(1); x <- runif(2)
    data, parameters = simulate_sample({"b": "runif(1)", "x": "runif(n)"}, 2, 1)
    assert [parameters["b"], *data["x"]] == pytest.approx([0.2655087, 0.3721239, 0.5728534], 1e-6)


def test_each_part_has_the_documented_seed(exam):
    for part_id in "ab":
        part_seed = int(hashlib.sha256(f"part:12:{part_id}".encode()).hexdigest()[:12], 16)
        seed = int(hashlib.sha256(f"{part_seed}:0:5".encode()).hexdigest()[:8], 16) // 2
        assert read_key(exam).loc[("5", f"{part_id}.slope"), "seed"] == seed


def test_keys_follow_from_the_handouts_and_the_shown_true_value(exam):
    answers, true_values = read_key(exam)["answer"], set()
    for variant in map(str, range(1, 25)):
        for part_id in "ab":
            slope = compute_line(exam.results / f"exam/handouts/{variant}-{part_id}.csv")[0]
            assert float(answers[variant, f"{part_id}.slope"]) == pytest.approx(slope)
        text = read_page_text(exam.results / f"exam/handouts/{variant}.html")
        true_value = float(re.search(r"The truth is (\S+)\. ", text)[1].replace("−", "-"))
        assert float(answers[variant, "b.miss"]) == pytest.approx(slope - true_value)
        true_values.add(true_value)
    assert len(true_values) > 10


@pytest.mark.tools
def test_r_reproduces_every_key_from_its_seed(exam, tmp_path):
    code = [
        "; ".join(f"{name} <- {text}" for name, text in part["simulate"].items())
        for part in (LINE, GROUPS)
    ]
    (script := tmp_path / "keys.R").write_text(R_KEYS % tuple(code))
    key = pd.read_csv(io.StringIO(run_r(script, cwd=exam.results)))
    numbers = key[~key["question"].isin(["a.conclusion", "c.influential", "c.why"])]
    assert len(numbers) == 24 * 9
    assert numbers["answer"].tolist() == pytest.approx(numbers["expected"].tolist(), rel=1e-8)
    for row in key.query("question == 'c.influential'").itertuples():  # a pair of rows can tie
        assert row.expected in [row.answer, *map(float, str(row.also_accepted).split("; "))]
    limits = key.pivot(index="variant", columns="question", values="expected")
    for variant, answer in key.query("question == 'a.conclusion'")[["variant", "answer"]].values:
        page = exam.read_text(f"exam/handouts/{int(variant)}.html")
        option = re.search(rf'name="a.conclusion" value="{int(answer)}">(.*)', page)[1]
        assert ("is positive" in option) == (limits.loc[variant, "a.slope_lower"] > 0)


def test_one_worksheet_has_every_part_and_hides_the_simulation(exam):
    page = exam.read_text("exam/handouts/1.html")
    names = re.findall(r'<(?:input|textarea)[^>]* name="([^"]+)"', page)
    assert list(dict.fromkeys(names)) == list(read_key(exam).loc["1"].index)
    assert re.findall(r"<strong>(\d+)\. ", page) == [str(number) for number in range(1, 13)]
    assert re.findall(r'href="([^"]+\.csv)"', page) == ["1-a.csv", "1-b.csv", "1-c.csv"]
    assert page.count("<form") == page.count("data-allows-bound>") == 1
    assert "Part b: A line" in page and "<em>machine</em>" in page and "Friday" in page
    assert "Per inch, at $5 or {% raw %}?" in page
    for path in ("exam/handouts/1.html", "single/handouts/1.html"):
        assert "runif" not in exam.read_text(path)
    assert list(pd.read_csv(exam.results / "exam/handouts/1-b.csv", index_col=0)) == ["x", "y"]
    assert "noise <- rnorm(n, sd = 3)" in read_page_text(exam.results / "exam/solutions/1.html")


def test_one_answer_file_gives_one_mark_with_follow_through_inside_a_part(exam, tmp_path):
    copy_project(exam, tmp_path)
    build = exam.read_json("exam/marking.json")
    with ZipFile(tmp_path / "answers.zip", "w") as archive:
        for key in build["keys"][:2]:
            answers = {name: answer["value"] for name, answer in key["answers"].items()}
            if key["student"]["id"] == "2":
                answers["b.slope"] += 1
                answers["b.miss"] += 1
            record = {
                "class": "exam",
                "edition": build["exercise"]["edition"],
                "id": key["student"]["id"],
                "token": key["token"],
                "saved": "2026-01-01T10:00:00Z",
                "answers": {name: str(value) for name, value in answers.items()},
            }
            archive.writestr(f"{record['id']}.json", json.dumps(record))
    gradebook = run_grade(tmp_path, tmp_path / "answers.zip")
    autograded = TOTAL_POINTS - ESSAY_POINTS
    assert gradebook["total"].dropna().to_dict() == {"1": autograded, "2": autograded - 1}
    assert gradebook.loc["2", ["a.slope", "b.slope", "b.miss"]].tolist() == [1.5, 0, 1]
    feedback = read_page_text(tmp_path / "marks/exam/feedback/2.html")
    assert "Look again at Part b: Slope." in feedback and "Part b: A line (4/5)" in feedback
    assert feedback.count("right for your own earlier answers") == 1


@pytest.mark.parametrize(("class_name", "total"), [("exam", 12.5), ("single", 4)])
def test_the_key_is_an_answer_table_with_full_marks(exam, tmp_path, class_name, total):
    copy_project(exam, tmp_path)
    gradebook = run_grade(tmp_path, exam.results / class_name / "key.csv", class_name)
    assert set(gradebook["total"]) == {total}


def test_one_quiz_question_has_every_part_and_its_files(exam):
    root = ElementTree.parse(exam.results / "exam/moodle.xml").getroot()
    questions = root.findall("question[@type='cloze']")
    assert len(questions) == 3
    for question in questions:
        text = question.findtext("questiontext/text")
        files = {file.get("name"): base64.b64decode(file.text) for file in question.iter("file")}
        assert set(re.findall(r'@@PLUGINFILE@@/([^"]+)', text)) == set(files) and len(files) == 6
        for part_id in "ab":
            answer = re.search(rf"(?s)Part {part_id}: Slope<.*?NUMERICAL:=([-\d.]+)", text)[1]
            slope = compute_line(io.BytesIO(files[f"{part_id}-data.csv"]))[0]
            assert float(answer) == pytest.approx(slope, abs=1e-6)
        assert re.search(r"The truth is [-−]?\d", text)
    with ZipFile(exam.results / "named/moodle_handouts.zip") as archive:
        assert len(archive.namelist()) == 3 * 4


def replace_entries(**entries):
    return {"parts": [LINE | {"id": "b", "simulate": LINE["simulate"] | entries}]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (replace_entries(y="log(x - 30)"), "Part b: Variant 1: simulate.y fails .* NaN"),
        (replace_entries(y="1 / (x - x)"), "Part b: Variant 1: simulate.y fails .* infinite"),
        (replace_entries(x="rep(runif(1), n)"), "Part b: Variant 1: simulate.x gives a constant"),
        (replace_entries(y=5), "Part b: Variant 1: simulate.y gives a constant"),
        (replace_entries(x="runif(3)"), "simulate.x fails .* 3 values. A column has n = 16"),
        (replace_entries(x="y + 1"), r"simulate.x fails .* y is not defined[\w ]*\.$"),
        (replace_entries(x="runif(n"), r"parts\.0\.simulate\.x"),
        (replace_entries(n=3), "`n` is the number of rows"),
        (replace_entries(slope=1), "Part b: .* Rename the parameter, as true_slope"),
        (replace_entries(b="rnorm(n)", c=1), "shows 'b', which is no number"),
        ({"parts": [TREES], "points": {"d.slope": 2}}, "there is no part 'd'"),
        ({"parts": [GROUPS], "points": {"c.t": 2}}, "Part c: points names 't', which is not"),
        ({"parts": [TREES, TREES | {"id": "A"}]}, "two parts are called 'A'"),
        ({"parts": [TREES], "formula": "y ~ x"}, "each part has its own `formula`"),
        (LINE | {"questions": [{"id": "interval", "ask": "?"}]}, "slope_lower, slope_upper"),
        (LINE | {"questions": [REWORDED_SLOPE | {"digits": 1}]}, "cannot change its `digits`"),
        (LINE | {"data": "cars"}, "either `data` or `simulate`"),
        ({"formula": "y ~ x", "n": 5}, "`data` is missing"),
    ],
)
def test_invalid_settings_are_refused_by_name(tmp_path, settings, message):
    config = {"classes": {"exam": {"seed": 1, "variants": 2} | settings}}
    (path := tmp_path / "config.yaml").write_text(json.dumps(config))
    with pytest.raises(ConfigError, match=message):
        entry = load_config(path)["classes"]["exam"] | {"batch": 1, "batches": 1}
        for step in (save_plan, save_batch):
            step(StepContext(tmp_path, tmp_path, entry))


def test_an_answer_that_fails_for_one_variant_stops_the_plan_before_any_batch(tmp_path):
    answer = "ifelse(abs(b) > 1.5, NA, 1)"
    part = LINE | {"id": "b", "questions": [{"id": "rare", "ask": "?", "answer": answer}]}
    config = {"classes": {"exam": {"seed": 1, "variants": 30, "parts": [part]}}}
    (path := tmp_path / "config.yaml").write_text(json.dumps(config))
    (tmp_path / "handouts").mkdir()
    entry = load_config(path)["classes"]["exam"] | {"batches": 2}
    with pytest.raises(
        ConfigError, match=r"Part b: Variant \d+: The answer to the question 'rare'"
    ):
        save_plan(StepContext(tmp_path, tmp_path, entry))


def test_a_failed_simulation_keeps_the_handouts_and_their_marks(workspace):
    def write_exam(*parts):
        settings = {"seed": 1, "variants": 2, "pool": 1, "parts": parts}
        workspace.write_config(classes={"exam": settings})

    def read_handouts():
        return {path.name: path.read_bytes() for path in workspace.results.glob("exam/handouts/*")}

    line = LINE | {"id": "b"}
    write_exam(line, GROUPS)
    workspace.run_pipeline()
    handouts, key = (
        read_handouts(),
        workspace.write_file("a.csv", workspace.read_text("exam/key.csv")),
    )
    write_exam(*replace_entries(y="sqrt(noise)")["parts"], GROUPS)
    output = workspace.run_olslab("run", fails=True)
    assert re.search("exam.*Part b: Variant 1: simulate.y fails", output)
    assert read_handouts() == handouts

    write_exam(line)
    workspace.run_pipeline()
    assert set(read_handouts()) == {"1.html", "1-b.csv", "2.html", "2-b.csv"}
    assert read_handouts()["1-b.csv"] == handouts["1-b.csv"]
    assert set(run_grade(workspace.path, key)["total"]) == {7}
