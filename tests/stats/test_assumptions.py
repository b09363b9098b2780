"""The edges of each test. Their ordinary values are held against R in tests/r_parity."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate

import olslab
from olslab import parallel
from olslab.stats import assumptions

TESTS = {
    "shapiro_wilk": assumptions.shapiro_wilk,
    "breusch_pagan": assumptions.breusch_pagan,
    "breusch_pagan_fitted": assumptions.breusch_pagan_fitted,
    "durbin_watson": lambda model: assumptions.durbin_watson(
        model, np.arange(model.design.row_count)
    ),
    "reset": assumptions.reset,
    "outlier_test": lambda model: assumptions.outlier_test(
        model, np.full(model.observation_count, np.nan)
    ),
    "variance_inflation": assumptions.variance_inflation,
}


def fit_random_model(formula, n):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    return olslab.lm(formula, {"x": x, "y": x + rng.normal(size=n), "g": np.arange(n) % 2}).model


@pytest.mark.filterwarnings("ignore:Errors, tests")
@pytest.mark.parametrize(
    ("test", "formula", "n", "reason"),
    [
        *((name, "I(2 * x) ~ x", 20, "exactly") for name in list(TESTS)[:-1]),
        ("shapiro_wilk", "y ~ x", 5001, "5,000"),
        ("breusch_pagan", "y ~ 1", 20, "no predictor"),
        ("breusch_pagan", "g ~ 1", 4, "same size"),
        ("breusch_pagan_fitted", "y ~ 1", 20, "same fitted value"),
        ("durbin_watson", "y ~ x", 3, "too few"),
        ("outlier_test", "y ~ x", 3, "too few"),
        ("reset", "y ~ x", 4, "too few"),
        ("reset", "y ~ g", 20, "any curve"),
        ("variance_inflation", "y ~ x", 20, "two terms"),
        ("variance_inflation", "y ~ x + I(2 * x)", 20, r"I(2 * x) is an exact"),
    ],
)
def test_an_undefined_test_says_why(test, formula, n, reason):
    assert reason in TESTS[test](fit_random_model(formula, n))["unavailable"]


@pytest.mark.parametrize(("formula", "n"), [("y ~ x", 99), ("y ~ 0 + scale(x)", 8)])
def test_durbin_watson_is_exact_where_lmtest_is_not(formula, n):
    model = fit_random_model(formula, n)
    result = TESTS["durbin_watson"](model)
    x, steps = model.design.build_block(), np.diff(np.eye(n), axis=0)
    free = np.eye(n) - x @ np.linalg.pinv(x)
    a = np.linalg.eigvalsh(free @ (steps.T @ steps - result["statistic"] * np.eye(n)) @ free)

    def imhof(u):
        return np.sin(np.arctan(a * u).sum() / 2) / u / np.prod((1 + (a * u) ** 2) ** 0.25)

    assert result["p_value"] == approx(0.5 - integrate.quad(imhof, 0, np.inf)[0] / np.pi, rel=1e-7)


def test_durbin_watson_joins_its_blocks(monkeypatch):
    model, order = fit_random_model("y ~ x + g", 500), np.random.default_rng(0).permutation(500)
    whole = assumptions.durbin_watson(model, order)
    for limit in ("CELLS_PER_BLOCK", "MAX_SINGLE_THREAD_CELLS", "MIN_BLOCK_ROWS"):
        monkeypatch.setattr(parallel, limit, 1)
    assert assumptions.durbin_watson(model, order) == approx(whole, rel=1e-12)
