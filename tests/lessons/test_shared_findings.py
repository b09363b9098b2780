"""Findings that both kinds of lesson share, and their limits. The expected numbers are R's."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import olslab
from olslab.lessons.findings import problems
from olslab.lessons.findings.collinearity import compute_variance_inflation
from olslab.lessons.findings.remedies import transform_response
from olslab.lessons.glm.classification import compute_classification
from olslab.lessons.parity import save_parity
from olslab.plotting.effect_data import compute_effects
from olslab.storage.step_context import StepContext
from tests.support.workspace import Workspace

ANALYSES = {
    "wild_row": {"formula": "wild ~ far", "family": "poisson", "formats": ["slides"]},
    "simpson": {"formula": "recovered ~ treated + severity", "family": "binomial"},
    "linear_simpson": {"formula": "score ~ treated + severity"},
    "twins": {"formula": "count ~ x + twin", "family": "poisson"},
    "peak": {"formula": "humped ~ x", "family": "poisson"},
    "dated": {"formula": "count ~ day + severity", "family": "poisson"},
    "uneven": {"formula": "uneven ~ g * treated + g * x"},
    "main_effects": {"data": "mtcars", "formula": "carb ~ hp * wt", "family": "poisson"},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    rng, row_count = np.random.default_rng(2), 240
    x, severity = np.linspace(0, 10, row_count), rng.normal(size=row_count)
    treated, codes = (severity + rng.normal(0, 0.6, row_count) > 0) * 1, np.arange(row_count) % 3
    columns = {
        "x": x,
        "twin": x + np.resize([0.01, -0.01], row_count),
        "far": np.r_[x[:-1], 100],
        "severity": severity,
        "treated": treated,
        "g": np.array(["a", "b", "c"])[codes],
        "day": pd.date_range("2024-01-01", periods=row_count).date,
        "wild": np.r_[np.resize([4, 5, 6], row_count - 1), 90],
        "recovered": rng.binomial(1, special.expit(2 * treated - 1 - 3 * severity)),
        "score": treated - 3 * severity + rng.normal(size=row_count),
        "count": rng.poisson(np.exp(0.2 * x)),
        "humped": np.round(np.exp(3 - (x - 4) ** 2 / 20)),
        "uneven": codes + x / 2 + rng.normal(size=row_count) * (1 + x) - 5,
    }
    workspace = Workspace(tmp_path_factory.mktemp("shared_findings"))
    pd.DataFrame(columns).to_parquet(workspace.path / "d.parquet")
    entries = {name: {"data": "d.parquet"} | entry for name, entry in ANALYSES.items()}
    workspace.write_config(analyses=entries)
    workspace.build_lessons()
    return workspace


def read_forms(project, name):
    """Return the summary, the conclusions and the APA paragraph."""
    text = project.read_text(f"{name}/report.md")
    heading = "## Conclusions" if "family" in ANALYSES[name] else "## What can we conclude?"
    conclusions = text.split(f"{heading}\n\n")[1]
    summary = text.split("**In brief**\n\n")[1].split("\n\n")[0]
    return summary, conclusions.split("\n###")[0], conclusions.split("\n> ")[-1].split("\n")[0]


@pytest.mark.parametrize(
    ("name", "phrase", "apa_phrase"),
    [
        ("simpson", "by treated reverses under adjustment", "had the opposite sign"),
        ("linear_simpson", "by treated reverses under adjustment", "had the opposite sign"),
        ("twins", "no single slope is clear, because of *collinearity*", "were collinear"),
        ("peak", "rises to a peak where x is 4", "I(x^2)"),
        ("dated", "change in day from 2024-04-29 to 2024-05-09", "from 2024-04-29 to 2024-05-09"),
        ("main_effects", "the main effects answer the question", "was not significant"),
    ],
)
def test_every_form_states_the_finding(project, name, phrase, apa_phrase):
    summary, conclusions, paragraph = read_forms(project, name)
    assert phrase in summary and phrase in conclusions and apa_phrase in paragraph


def test_decisive_row_of_a_glm_comes_first_in_every_form(project):
    for text in read_forms(project, "wild_row"):
        assert "on row 240" in text[:40]
    assert "rests on row 240" in project.read_text("wild_row/slides.html")


def test_data_table_shows_dates(project):
    assert "2024-01-02" in project.read_text("dated/report.md").split("## The model")[0]


def test_main_effects_of_a_glm(project):
    """R: car::Anova(glm(carb ~ hp * wt, poisson, mtcars)), and confint() of carb ~ hp + wt."""
    claim = project.read_json("main_effects/findings.json")["claims"][0]
    values = [claim["statistic"], claim["size"]["lower"], claim["size"]["upper"]]
    assert values == pytest.approx([9.6842944, 0.00212369106, 0.00858986396])


@pytest.mark.tools
def test_r_checks_the_robust_tests_and_the_main_effects(project):
    directory = project.results / "uneven"
    save_parity(StepContext(directory, directory, {"row_order": False}))
    parity = project.read_json("uneven/parity.json")
    quantities = {pair["quantity"].split(": ")[0] for pair in parity["pairs"]}
    expected = {"HC3 test of g:x", "Tukey interval of g", "main effect of x"}
    assert parity["passed"] and expected <= quantities


def test_variance_inflation_of_a_glm():
    """R: car::vif(glm(carb ~ wt + disp + cyl, poisson, mtcars))"""
    fit = olslab.glm("carb ~ wt + disp + cyl", olslab.dataset("mtcars"), family="poisson")
    expected = {"wt": 4.23938316, "disp": 7.80690146, "cyl": 4.15042648}
    assert compute_variance_inflation(fit) == pytest.approx(expected)


def test_classification_intervals():
    """R: pROC::ci.auc() and prop.test(8, 14, correct = FALSE), for glm(vs ~ wt, binomial)."""
    model = olslab.glm("vs ~ wt", olslab.dataset("mtcars"), family="binomial").model
    limits = compute_classification(model.response, model.fitted, np.ones(32))["limits"]
    assert limits["auc"] == pytest.approx([0.7068776535, 0.9756620291])
    assert limits["sensitivity"] == pytest.approx([0.3259064458, 0.7861920110])


def test_no_transformation_is_far_from_the_box_cox_power():
    x = np.arange(1.0, 61)
    data = pd.DataFrame({"x": x, "y": (x + np.resize([0.3, -0.3], 60)) ** (1 / 8)})
    assert transform_response(olslab.lm("y ~ x", data), 0.95) is None


def test_effect_plots_show_the_strongest_predictors():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(60, 13)), columns=list("abcdefghijkly"))
    data["y"] += 3 * data["l"] + data["k"]
    layout = compute_effects(olslab.lm("y ~ .", data).model, data).layout
    assert [panel["variable"] for panel in layout["panels"]][:2] == ["l", "k"]
    assert [column["term"] for column in layout["added"]][:2] == ["l", "k"]


def test_lesson_says_when_it_is_too_large_for_remedies(workspace, monkeypatch):
    monkeypatch.setattr(problems, "MAX_REFIT_CELLS", 10)
    workspace.write_config(analyses={"a": {"data": "mtcars", "formula": "mpg ~ hp"}})
    workspace.build_lessons()
    text = workspace.read_text("a/report.md")
    assert "fits no other model as a remedy" in text and "### Remedy" not in text
