"""Numbers and verdicts that a lesson's sentences rest on, and that no printout shows."""

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.filesystem import read_json
from olslab.lessons.findings.estimates import round_to_column_precision
from olslab.rendering.markdown import format_single_unit
from olslab.stats.sensitivity import refit_without_rows


def test_how_far_the_estimates_move_without_two_rows():
    """R: abs(coef(lm(dist ~ speed, cars[-c(23, 49), ])) - coef(fit)) / sqrt(diag(vcov(fit)))"""
    model = olslab.lm("dist ~ speed", olslab.dataset("cars")).model
    rows = refit_without_rows(model, model.observation_names.isin([23, 49]), 0.05)["coefficients"]
    assert [row["shift"] for row in rows] == pytest.approx([0.3026515213, 0.6046527242])
    assert not any(row["resized"] for row in rows)


def test_no_refit_without_a_whole_group():
    plants = olslab.dataset("PlantGrowth")
    refit = refit_without_rows(olslab.lm("weight ~ group", plants).model, np.arange(30) >= 20, 0.05)
    assert "cannot be estimated" in refit["unavailable"]


@pytest.mark.parametrize(
    ("name", "has_one"), [("cars", True), ("origin", False), ("weighted", False)]
)
def test_only_a_plain_fit_has_a_standardized_slope(lesson, name, has_one):
    claims = read_json(lesson(name) / "findings.json")["claims"]
    assert claims and any("standardized" in claim for claim in claims) == has_one


def test_a_compact_model_alone_brings_the_sample_sizes(lesson):
    plans = [read_json(lesson(name) / "findings.json")["plan"] for name in ("curve", "cars")]
    assert plans[0]["df"] == 2 and plans[1] is None


def test_the_mean_is_drawn_along_rows_that_count_from_one(lesson):
    x = pd.read_csv(lesson("mean_only") / "effect_points.csv")["x"]
    assert x.tolist() == list(range(1, len(x) + 1))


@pytest.mark.parametrize(("unit", "rounded"), [(1e-4, 0.000123), (1, 1.23), (1e4, 12300)])
def test_values_are_rounded_to_suit_their_column(unit, rounded):
    assert round_to_column_precision(unit * np.array([0, 2, 4]), unit * 1.23456) == pytest.approx(
        rounded
    )


def read_findings(lesson, name):
    return read_json(lesson(name) / "robustness.json")["ranked"]


def read_forms(lesson, name):
    """Return the summary, the conclusions and the APA paragraph."""
    text = (lesson(name) / "report.md").read_text(encoding="utf-8")
    summary = text.split("**In brief**\n\n")[1].split("\n\n")[0]
    conclusions = text.split("## What can we conclude?\n\n")[1]
    return summary, conclusions.split("\n###")[0], conclusions.split("\n> ")[-1].split("\n")[0]


@pytest.mark.parametrize(
    ("name", "kind", "remedy", "phrase"),
    [
        ("swapped_row", "decisive_rows", "without_rows", "A conclusion rests on row"),
        ("lone_row", "sole_rows", None, "A conclusion rests on row 1: without it, nothing"),
        ("main_effects", "no_interaction", None, "the main effects answer the question"),
        ("twins", "collinearity", "fewer", "no single slope is clear"),
        ("simpson", "reversal", None, "Simpson's paradox"),
        ("growth", "uneven_spread", "transformation", "the logarithm of growth"),
        ("drift", "autocorrelation", "newey_west", "with Newey–West errors"),
        ("counts", "uneven_spread", "family", "`family: quasipoisson`"),
        ("yes_or_no", "binary_response", "family", "`family: binomial`"),
        ("bend", "curve", "curve", "adding the square of x"),
        ("coded", "coded_predictor", "factor", "`factor(code)`"),
    ],
)
def test_summary_and_conclusions_state_each_kind(lesson, name, kind, remedy, phrase):
    (finding,) = (finding for finding in read_findings(lesson, name) if finding["kind"] == kind)
    assert (finding.get("remedy") or {}).get("kind") == remedy
    summary, conclusions, _ = read_forms(lesson, name)
    assert phrase in summary and phrase in conclusions
    assert len(summary.splitlines()) <= 5


def test_decisive_row_comes_first_in_every_form(lesson):
    row = pd.read_csv(lesson("swapped_row") / "data.csv")["swapped"].argmin() + 1
    for text in read_forms(lesson, "swapped_row"):
        assert f"on row {row}" in text[:40]


def test_main_effects_are_the_type_two_tests(workspace):
    """R: car::Anova(lm(mpg ~ factor(cyl) * am, mtcars))"""
    entry = {"data": "mtcars", "formula": "mpg ~ am * factor(cyl)"}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    effects = workspace.read_json("a/findings.json")["main_effects"]
    assert [claim["columns"] for claim in effects] == [["cyl"], ["am"]]
    assert [claim["statistic"] for claim in effects] == pytest.approx([24.8190, 3.9988], abs=1e-4)


def test_ratio_is_one_variable(lesson):
    findings = read_json(lesson("ratio") / "findings.json")
    assert findings["scales"] == ["I(x/(w + 4))"]
    data = pd.read_csv(lesson("ratio") / "data.csv")
    ratio = data["x"] / (data["w"] + 4)
    panel = read_json(lesson("ratio") / "effects.json")["panels"][0]
    assert panel["range"] == pytest.approx([ratio.min(), ratio.max()])
    assert "For a doubling of x/year" in read_forms(lesson, "log_ratio")[1]


def test_typical_cases_are_rows_of_the_data(lesson):
    cases = pd.DataFrame(read_json(lesson("twins") / "intervals.json")["cases"])
    data = pd.read_csv(lesson("twins") / "data.csv")
    assert len(cases.round(9).merge(data.round(9))) == len(cases) == 3


def test_adjusted_means_stay_in_every_groups_range(workspace):
    x = [*range(1, 11), *range(8, 48, 4)]
    table = pd.DataFrame({"x": x, "g": ["a"] * 10 + ["b"] * 10, "y": x + np.resize([1, -1, 0], 20)})
    table.to_csv(workspace.path / "d.csv", index=False)
    workspace.write_config(analyses={"d": {"data": "d.csv", "formula": "y ~ x + g"}})
    workspace.build_lessons()
    assert workspace.read_json("d/findings.json")["views"][0]["held"] == {"x": 10}


def test_unknown_plural_unit_keeps_its_spelling():
    assert format_single_unit("boxes") == "1 unit (boxes)"
