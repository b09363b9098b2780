"""The questions on GLMs and on further topics, answered by R from each variant's seed."""

import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from olslab.assignments.questions.records import load_question_records
from olslab.config.loader import load_config
from olslab.grading import runner
from tests.r_parity.records import run_r
from tests.support.workspace import REPOSITORY, Workspace

pytestmark = pytest.mark.tools

MANY, FEW = 200, 12  # variants of each kind of question, and of each further kind of model
EXPORT_DATA = """
setwd(commandArgs(TRUE)[1])
export <- function(data, name) write.csv(data, paste0(name, ".csv"), row.names = FALSE)
export(transform(MASS::birthwt, grams = lwt * 453.6, tonnes = lwt * 0.0004536), "births")
export(transform(carData::Mroz, dollars = inc * 1000), "work")
export(MASS::ships, "ships")
export(MASS::menarche, "menarche")
export(airquality, "air")
"""
COURSE = load_config(REPOSITORY / "workflow/examples/course_homework.yaml")["classes"]
SENSOR = COURSE["homework15"]["parts"][1]["simulate"]
TOPICS = ["matrix", "influence_measures", "deletion", "collinearity", "leave_one_out"]
RESAMPLING = ["bootstrap", "cross_validation"]
ALL_GLM = ["auto", "ratio_conclusion"]


def define_kind(data, formula, n, variants, questions, arguments="", config=None, **r_values):
    entry = {"formula": formula, "n": n, "seed": 1, "variants": variants, "pool": 1}
    entry |= {"data": f"{data}.csv"} if data else {"simulate": SENSOR}
    function = "glm" if "family" in arguments else "lm"
    defaults = {"fit": f"{function}({formula}, data = mine{arguments})", "compact": ". ~ 1"}
    return entry | {"questions": questions} | (config or {}), defaults | r_values


# `step` is the increase in the term that the worksheet states.
KINDS = {
    "logit": define_kind(
        "births", "low ~ grams + smoke", 70, MANY, ALL_GLM, ", family = binomial",
        {"family": "binomial"}, step=10000, multiplied="odds",
    ),
    "rates": define_kind(
        "ships", "incidents ~ year + offset(log(service))", 32, MANY, ALL_GLM,
        ", family = poisson, subset = service > 0", {"family": "poisson", "subset": "service > 0"},
        step=10, multiplied="rate", compact=". ~ offset(log(service))",
    ),
    "text_response": define_kind(
        "work", "lfp ~ wc + k5 + dollars", 90, FEW, "core", ", family = binomial",
        {"family": "binomial", "compact": "lfp ~ k5", "level": 0.9},
        step=1, multiplied="odds", compact=". ~ k5",
    ),
    "probit": define_kind(
        "births", "low ~ tonnes * smoke", 80, FEW, "auto", ", family = binomial('probit')",
        {"family": "binomial", "link": "probit"},
    ),
    "trials": define_kind(
        "menarche", "cbind(Menarche, Total - Menarche) ~ Age", 15, FEW, "auto",
        ", family = quasibinomial('cloglog')", {"family": "quasibinomial", "link": "cloglog"},
    ),
    "quasi": define_kind(
        "air", "Ozone ~ Temp + factor(Month)", 60, FEW, ALL_GLM, ", family = quasipoisson",
        {"family": "quasipoisson"}, step=10, multiplied="count",
    ),
    "topics": define_kind(
        "births", "bwt ~ grams + age + ftv", 20, MANY, ["slope", "sigma", *TOPICS, *RESAMPLING],
        is_plain=True,
    ),
    "reading": define_kind(None, "signal ~ load", 50, MANY, ["output", "residual_pattern"]),
    "weighted": define_kind(
        "work", "dollars ~ age + wc", 40, 1,
        ["output", "influence_measures", "deletion", "bootstrap"],
        ", weights = 1 / age", {"weights": "1 / age"}, is_plain=False,
    ),
    "missing": define_kind(
        "air", "Ozone ~ Solar.R + Wind", 30, 1, [*TOPICS, *RESAMPLING], is_plain=False
    ),
    "curve": define_kind(
        "air", "Ozone ~ poly(Wind, 2)", 40, FEW, ["cross_validation"],
        config={"compact": "Ozone ~ Wind"}, compact=". ~ Wind",
    ),
    "mean": define_kind("births", "tonnes ~ 1", 9, FEW, ["bootstrap"], is_plain=True),
}  # fmt: skip


def describe_task(workspace, name):
    entry, r_values = KINDS[name]
    exercise = workspace.read_json(f"{name}/exercise.json")
    page = workspace.read_text(f"{name}/handouts/1.html")
    blocks = re.findall(r'(?s)<code class="language-r"[^>]*>(.*?)</code>', page)
    scripts = [html.unescape(re.sub("<[^>]*>", "", block)) for block in blocks]
    key = workspace.read_table(f"{name}/key.csv")
    decimals = re.findall(r'name="(\w+)"[^>]* data-decimals="(\d+)"', page)
    return (
        {key: exercise[key] for key in ("term", "digits", "new_case", "n", "level", "columns")}
        | {"directory": str(workspace.results / name), "asked": list(exercise["points"])}
        | {"decimals": {question_id: int(count) for question_id, count in decimals}}
        | {"seeds": key.drop_duplicates("variant")["seed"].tolist(), "simulate": SENSOR}
        | {"data": entry.get("data") and str(workspace.path / entry["data"])}
        | {"recipes": {RESAMPLING["fold" in script]: script for script in scripts}}
        | r_values
    )


@pytest.fixture(scope="module")
def r_answers(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("advanced"), uses_fork_server=False)
    run_r(workspace.write_file("export.R", EXPORT_DATA), workspace.path)
    workspace.write_config(classes={name: entry for name, (entry, _) in KINDS.items()})
    workspace.run_pipeline()
    tasks = [describe_task(workspace, name) for name in KINDS]
    script = Path(__file__).with_name("advanced_student.R")
    run_r(script, workspace.write_file("tasks.json", json.dumps(tasks)))
    return workspace


@pytest.mark.parametrize("name", KINDS)
def test_r_reproduces_the_keys_from_the_seeds(r_answers, name):
    key = r_answers.read_table(f"{name}/key.csv").query("tolerance > 0")
    r_values = r_answers.read_table(f"{name}/exact.csv").set_index("variant")
    expected = [r_values.at[row.variant, row.question] for row in key.itertuples()]
    assert key["answer"].astype(float).tolist() == pytest.approx(expected, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("name", KINDS)
def test_rounding_as_told_earns_full_marks(r_answers, name):
    directory, output_directory = r_answers.results / name, r_answers.path / "marks" / name
    sheets = [directory / "rounded.csv"]
    runner.grade_submissions(str(directory), sheets, output_directory, None, None, {})
    details = pd.read_csv(output_directory / "details.csv")
    assert details["variant"].nunique() == KINDS[name][0]["variants"]
    assert details.query("verdict != 'correct'").head().to_dict("records") == []


def test_those_kinds_ask_every_question(r_answers):
    asked = {id for name in KINDS for id in r_answers.read_json(f"{name}/exercise.json")["points"]}
    assert asked >= {
        record["id"].format(ratio=ratio)
        for filename in ("questions_glm.yaml", "questions_by_topic.yaml")
        for record in load_question_records(filename)
        for ratio in ("odds_ratio", "rate_ratio")
        if "ask" in record
    }


def test_the_course_deals_every_residual_pattern(r_answers):
    patterns = r_answers.read_table("reading/rounded.csv")["residual_pattern"].value_counts()
    assert len(patterns) == 4 and patterns.min() >= MANY / 10
