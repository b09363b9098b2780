"""Every built-in question on every kind of model, answered by R from the handouts alone."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from olslab.assignments.questions.records import load_question_records
from olslab.grading import runner
from tests.r_parity.records import run_r
from tests.support.workspace import Workspace

pytestmark = pytest.mark.tools

VARIANTS = 200
PLANNED = {"treated": [-2, 1, 1], "second": [0, -1, 1]}
TYPE_3 = (
    "car::Anova(update(fit, contrasts = list(wool = contr.sum, tension = contr.sum)), type = 3)"
)


def define_kind(data, formula, n, arguments="", config=None, **r_values):
    entry = {"data": data, "formula": formula, "n": n, "seed": 1, "variants": VARIANTS, "pool": 1}
    usual = {"fit": f"lm({formula}, data{arguments})", "compact": "update(fit, . ~ 1)", "null": 0}
    usual |= {"anova": "car::Anova(fit)", "weights": {"first_two": [-1, 1, 0]}}
    return entry | {"questions": "auto"} | (config or {}), usual | r_values


def format_difference(low, high):
    return f"diff(predict(fit, data.frame(Wind = c({low}, {high}))))"


# The numbers in `more` are the data's quartiles, as the worksheets state them.
KINDS = {
    "mean": define_kind(
        "morley", "Speed ~ 1", 8, config={"null_value": 792.458}, null=792.458,
        compact="lm(Speed ~ 0 + offset(rep(792.458, 8)), data)",
    ),
    "paired": define_kind(
        "sleep_pairs", "I(hyoscine - hyoscyamine) ~ 1", 5, compact="update(fit, . ~ 0)"
    ),
    "line": define_kind("cars", "dist ~ speed", 12),
    "subset": define_kind(
        "cars", "dist ~ speed", 20, ", subset = speed > 10", {"subset": "speed > 10"}
    ),
    "two_groups": define_kind(
        "mtcars", "mpg ~ factor(am)", 14, groups="am", weights={"d": [-1, 1]}
    ),
    "several": define_kind("swiss", "Fertility ~ Education + Catholic + Agriculture", 24),
    "product": define_kind(
        "mtcars", "mpg ~ wt * hp", 20,
        more={f"simple_slope_{k}": f"slope + coef(fit)[4] * {hp}" for k, hp in [(1, 97), (2, 180)]},
    ),
    "logs": define_kind(
        "trees", "log(Volume) ~ log(Girth)", 12, more={"percent_change": "100 * (1.1^slope - 1)"}
    ),
    "log_y": define_kind(
        "trees", "log10(Volume) ~ Girth", 12, more={"percent_change": "100 * (10^slope - 1)"}
    ),
    "log_x": define_kind("mtcars", "mpg ~ log2(hp)", 12, more={"ten_percent": "slope * log2(1.1)"}),
    "curve": define_kind(
        "airquality", "Ozone ~ poly(Wind, 2)", 40, compact="lm(Ozone ~ 1, data)",
        more={
            "change": format_difference(7.4, 11.5),
            "sse_line": "deviance(lm(Ozone ~ Wind, data))",
            "curve_f": "(sse_line - sse_a) / (sse_a / df.residual(fit))",
        },
    ),
    "one_factor": define_kind(
        "PlantGrowth", "weight ~ group", 18, config={"contrasts": {"group": PLANNED}},
        groups="group", weights=PLANNED, term="grouptrt1",
    ),
    "two_factors": define_kind(
        "warpbreaks", "breaks ~ wool * tension", 36, config={"anova_type": 3},
        groups="wool", weights={"d": [-1, 1]}, anova=TYPE_3,
    ),
    "covariate": define_kind("mtcars", "mpg ~ wt + factor(cyl)", 20, groups="cyl"),
    "weights": define_kind(
        "cars", "dist ~ speed", 15, ", weights = 1 / speed^2", {"weights": "1 / speed^2"}
    ),
    "rivals": define_kind(
        "LifeCycleSavings", "sr ~ pop15 + pop75 + ddpi", 30, config={"compact": "sr ~ pop15"},
        compact="lm(sr ~ pop15, data)",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def r_answers(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("kinds"), uses_fork_server=False)
    workspace.write_config(classes={name: entry for name, (entry, _) in KINDS.items()})
    workspace.run_pipeline()
    tasks = []
    for name, (entry, r_values) in KINDS.items():
        exercise, page = (
            workspace.read_json(f"{name}/exercise.json"),
            workspace.read_text(f"{name}/handouts/1.html"),
        )
        decimals = re.findall(r'name="(\w+)"[^>]* data-decimals="(\d+)"', page)
        tasks.append(
            {key: exercise[key] for key in ("term", "digits", "new_case")}
            | {"folder": str(workspace.results / name), "variants": VARIANTS}
            | {"asked": list(exercise["points"]), "places": {id: int(d) for id, d in decimals}}
            | {"interpretation": f"predicted {exercise['words']['y']['label']} differs"}
            | {"own_compact": "compact" in entry}
            | r_values
        )
    run_r(
        Path(__file__).with_name("simulated_student.R"),
        workspace.write_file("tasks.json", json.dumps(tasks)),
    )
    return workspace


@pytest.mark.parametrize("name", KINDS)
def test_keys_are_rs(r_answers, name):
    key = r_answers.read_table(f"{name}/key.csv").query("tolerance > 0")
    r_values = r_answers.read_table(f"{name}/exact.csv").set_index("variant")
    expected = [
        r_values.at[v, question] for v, question in zip(key.variant, key.question, strict=True)
    ]
    assert key["answer"].astype(float).tolist() == pytest.approx(expected, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("name", KINDS)
def test_rounding_as_told_earns_full_marks(r_answers, name):
    directory, out = r_answers.results / name, r_answers.path / "marks" / name
    runner.grade_submissions(str(directory), [directory / "rounded.csv"], out, None, None, {})
    details = pd.read_csv(out / "details.csv")
    assert details["variant"].nunique() == VARIANTS
    assert details.query("verdict != 'correct'").head().to_dict("records") == []


def test_those_kinds_ask_every_built_in_question(r_answers):
    asked = {id for name in KINDS for id in r_answers.read_json(f"{name}/exercise.json")["points"]}
    records = [
        *load_question_records("questions.yaml"),
        *load_question_records("questions_by_model.yaml"),
    ]
    assert {round_step["id"].format(k=1) for round_step in records if "ask" in round_step} <= asked
