"""A lesson's sentences are true of its data, and agree. The expected numbers are R's."""

import numpy as np
import pandas as pd
import pytest

from olslab.lessons.findings.claims import choose_slope_step
from tests.support.workspace import Workspace

ANALYSES = {
    "small_units": {"data": "mtcars", "formula": "mpg ~ I(wt / 100)"},
    "power_law": {"data": "mtcars", "formula": "log(mpg) ~ log(wt)"},
    "null_result": {"data": "mtcars", "formula": "qsec ~ am"},
    "factors": {"data": "warpbreaks", "formula": "breaks ~ tension * wool"},
    "lines": {
        "data": "iris",
        "formula": "Sepal.Width ~ Sepal.Length * Species",
        "subset": "Species != 'virginica'",
    },
    "collinear": {"data": "mtcars", "formula": "mpg ~ wt + qsec + disp"},
    "growth": {"data": "growth.csv", "formula": "y ~ x * g"},
    "weighted": {"data": "growth.csv", "formula": "y ~ x + g", "weights": "1 / x"},
    "rates": {
        "data": "rates.csv",
        "formula": "deaths ~ age + smoke + offset(log(years))",
        "family": "poisson",
    },
    "trials": {
        "data": "rates.csv",
        "formula": "cbind(deaths, years - deaths) ~ age + smoke",
        "family": "binomial",
    },
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("sentences"))
    x, is_treated = np.repeat(np.linspace(1, 3, 20), 4), np.resize([0, 0, 1, 1], 80)
    y = np.exp(x + is_treated + np.resize([0.2, -0.2], 80))
    growth = {"x": x, "g": np.where(is_treated, "b", "a"), "y": y}
    pd.DataFrame(growth).to_csv(workspace.path / "growth.csv", index=False)
    rates = {  # Doll and Hill's coronary deaths among British doctors
        "age": ["a", "b", "c", "d", "e"] * 2,
        "smoke": [0] * 5 + [1] * 5,
        "deaths": [2, 12, 28, 28, 31, 32, 104, 206, 186, 102],
        "years": [18790, 10673, 5710, 2585, 1462, 52407, 43248, 28612, 12663, 5317],
    }
    pd.DataFrame(rates).to_csv(workspace.path / "rates.csv", index=False)
    workspace.write_config(analyses=ANALYSES)
    workspace.build_lessons()
    return workspace


@pytest.mark.parametrize(
    ("name", "expected", "unexpected"),
    [
        ("small_units", "0.001 units more of", "1 unit more of"),
        ("power_law", "to the power -0.842", "is 0, which is outside"),
        (
            "power_law",
            "Undoing the logarithm, the typical fuel economy for case 1",
            "1 unit more of",
        ),
        ("null_result", "the estimate is -0.823", "not significantly lower"),
        ("factors", "wool B against A is -16.3", "tension M against L"),
        ("factors", r"was -16.33 where tension was L (95% CI \[-26.70, -5.96\])", "and where"),
        ("lines", "where sepal length is 0, which is outside the data", "| prediction for"),
        ("lines", "; at the mean of sepal length, for species", "(Intercept) moves most"),
        ("collinear", "without disp, the model still", "without wt"),
        ("growth", "the interaction of x and g is no longer clear", "data is observational"),
        ("growth", "in it, the interaction of x and g was not significant", "fitted. The RESET"),
        ("weighted", "Remedy: add a curve", "Remedy: transform"),
        ("rates", "the sign is no longer clear for `smoke`", "changes no coefficient's verdict"),
        ("rates", "smoke is 0.", "smoke is 0.5"),
        ("rates", "a missing interaction could explain it", "has no rows like"),
        ("rates", "to e, rate ratio = 40.45", "The levels of age differ"),
        ("trials", "| successes | failures |", "deaths)deaths"),
    ],
)
def test_lesson_wording(project, name, expected, unexpected):
    text = " ".join(project.read_text(f"{name}/report.md").split())
    assert expected in text
    assert unexpected not in text


@pytest.mark.parametrize(
    ("values", "expected"),
    [([1, 2, 2], 1), ([0.5, 20], 1), ([0.02, 0.08], 0.01), ([2000, 9000], 1000), ([0.5, 0.5], 1)],
)
def test_slope_step_suits_the_range(values, expected):
    assert choose_slope_step(np.array(values, dtype=float)) == pytest.approx(expected)
