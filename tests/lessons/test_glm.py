"""Lessons on generalized linear models. The expected numbers are R's."""

import json
import re

import numpy as np
import pytest

from olslab.errors import ConfigError, DataError, MismatchError, OlslabError
from olslab.lessons.glm.by_hand import save_crosscheck
from olslab.lessons.glm.classification import compute_classification
from olslab.storage.step_context import StepContext
from tests.lessons.reading import extract_code_blocks
from tests.r_parity.records import run_r
from tests.support import glm_analyses
from tests.support.workspace import Workspace


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("glm"))
    glm_analyses.set_up(workspace)
    workspace.build_lessons()
    return workspace


def read_summary(project, name):
    return project.read_text(f"{name}/report.md").split("**In brief**\n\n")[1].split("\n\n")[0]


@pytest.mark.parametrize("name", glm_analyses.ANALYSES)
def test_summary_has_at_most_five_sentences_and_an_interval(project, name):
    summary = read_summary(project, name)
    assert 1 <= len(re.findall(r"\.(?:\s|$)", summary)) <= 5
    assert "95% interval" in summary and "NA" not in summary


@pytest.mark.parametrize("name", glm_analyses.ANALYSES)
def test_python_reproduces_the_estimates(project, name, monkeypatch):
    monkeypatch.chdir(project.results / name)
    variables = {}
    for code in extract_code_blocks(project.read_text(f"{name}/report.md"), "python"):
        exec(code, variables)
    expected = project.read_table(f"{name}/coefficients.csv")["estimate"].dropna().tolist()
    assert variables["fit"].coef.dropna().tolist() == pytest.approx(expected)
    if "b" in variables:
        assert variables["b"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.tools
@pytest.mark.parametrize("name", glm_analyses.ANALYSES)
def test_r_runs_and_its_newton_loop_gives_the_estimates(project, name, tmp_path):
    blocks = extract_code_blocks(project.read_text(f"{name}/report.md"), "r")
    check = 'if (exists("b")) stopifnot(max(abs(b - na.omit(coef(fit)))) < 1e-6); cat("finished")'
    script = "\n".join([f"setwd({json.dumps(str(project.results / name))})", *blocks, check])
    (tmp_path / "lesson.R").write_text(script, encoding="utf-8")
    assert "finished" in run_r(tmp_path / "lesson.R")


def test_binary_predictor_is_worked_from_its_table(project):
    text = project.read_text("table/report.md")
    assert "| 0 | 6 | 12 | 18 |" in text and "| 1 | 7 | 7 | 14 |" in text
    assert "2 by 2 table" not in project.read_text("logistic/report.md")
    row = project.read_table("table/confint.csv").iloc[1]
    assert [row["ratio"], row["ratio_lower"], row["ratio_upper"]] == pytest.approx(
        [2, 0.480267221, 8.75545911]
    )


def test_overdispersion_is_named_and_remedied(project):
    summary = read_summary(project, "overdispersed")
    assert "4.26 times" in summary and "quasi-Poisson" in summary
    assert "direction for wool is unclear" in summary  # the Poisson fit has p = 6.5e-05
    row = project.read_table("overdispersed/confint.csv").iloc[1]
    assert [row["std_error"], row["quasi_std_error"]] == pytest.approx([0.0515711686, 0.106460894])
    assert project.read_json("rates/fit.json")["quasi_family"] is None


def test_short_lesson_and_slides(project):
    assert "rate ratio" in read_summary(project, "rates")
    assert "Single rows" not in project.read_text("rates/report.md")
    assert "quasi-Poisson" in project.read_text("overdispersed/slides.html")


def test_classification_counts_ties_as_half():
    outcomes, probabilities = np.array([0, 0, 1, 1]), np.array([0.2, 0.6, 0.6, 0.9])
    result = compute_classification(outcomes, probabilities, np.array([3, 1, 1, 1]))
    assert (result["sensitivity"], result["specificity"]) == (1, 0.75)
    assert result["auc"] == 7.5 / 8


@pytest.mark.parametrize(("key", "factor"), [("estimates", 1 + 1e-4), ("std_errors", 1.01)])
def test_crosscheck_detects_a_wrong_value(workspace, key, factor):
    workspace.write_config(analyses={"table": glm_analyses.ANALYSES["table"]})
    workspace.build_lessons()
    result = workspace.read_json("table/by_hand.json")
    result[key][1] *= factor
    workspace.write_file("results/table/by_hand.json", json.dumps(result))
    directory = workspace.results / "table"
    with pytest.raises(MismatchError, match="of vs: Newton's method"):
        save_crosscheck(StepContext(directory, directory, {}))


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"formula": "I(mpg > 20) ~ wt + mpg"}, DataError, "Separation by mpg"),
        ({"formula": "gear ~ wt"}, DataError, "gear is 4 in row Mazda RX4"),
        ({"row_order": True}, ConfigError, "row_order.*does not apply"),
        ({"null_value": 0}, ConfigError, "null_value.*does not apply"),
        ({"sample_size": {}}, ConfigError, "sample_size.*does not apply"),
        ({"link": "sqrt"}, OlslabError, "binomial family has no `link` 'sqrt'"),
        ({"compact": "am ~ hp"}, ConfigError, "not a smaller model"),
    ],
)
def test_errors_name_the_cause(workspace, options, error_type, message):
    entry = {"data": "mtcars", "formula": "am ~ wt", "family": "binomial"}
    workspace.write_config(analyses={"model": entry | options})
    with pytest.raises(error_type, match=message):
        workspace.build_lessons()
