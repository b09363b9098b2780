"""Classes with a `family`: what is refused, what is redrawn, and the keys' cross-check."""

import math

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.assignments.generalized import inputs
from olslab.errors import ConfigError, MismatchError
from tests.assignments.planned import plan_class, solve_variants

LOGISTIC = {"family": "binomial"}


@pytest.mark.parametrize(
    ("data", "formula", "settings", "message"),
    [
        ("cars", "dist ~ speed", {"family": "Gamma"}, "`family` Gamma with `link` inverse"),
        ("cars", "dist ~ speed", {"family": "gaussian", "link": "log"}, "gaussian with `link` log"),
        ("cars", "dist ~ speed", {"family": "poisson", "link": "sqrt"}, "poisson with `link` sqrt"),
        ("cars", "dist ~ 1", {"family": "poisson"}, "needs an intercept and a predictor"),
        ("mtcars", "mpg ~ wt", {"family": "poisson"}, "not a whole number"),
        ("mtcars", "am ~ wt + gear", LOGISTIC, "whole data set: Separation"),
        ("mtcars", "am ~ wt", LOGISTIC | {"compact": "am ~ hp"}, "not a smaller model"),
        ("mtcars", "am ~ wt", LOGISTIC | {"questions": ["rate_ratio"]}, "not available"),
        ("mtcars", "am ~ wt", LOGISTIC | {"questions": ["sse_a"]}, "not available"),
        ("infert", "case ~ age * induced", LOGISTIC | {"questions": ["odds_ratio"]}, "not avail"),
        ("mtcars", "am ~ wt", LOGISTIC | {"tol": 1e-9}, "does not apply to a generalized"),
    ],
)
def test_unsupported_models_and_questions_are_refused(tmp_path, data, formula, settings, message):
    with pytest.raises(ConfigError, match=message):
        plan_class(tmp_path, data, formula, 20, **settings)


def test_default_family_and_link_make_no_new_edition(tmp_path):
    def compute_code(**settings):
        return plan_class(tmp_path, "infert", "case ~ age", 40, **settings)[0].edition_code

    assert compute_code(family="gaussian", link="identity") == compute_code()
    assert compute_code(link="logit", **LOGISTIC) == compute_code(**LOGISTIC)
    codes = [compute_code(link=link, questions=["z"], **LOGISTIC) for link in ("logit", "probit")]
    assert codes[0] != codes[1]


def test_separated_samples_are_redrawn(tmp_path):
    variants = solve_variants(*plan_class(tmp_path, "mtcars", "am ~ wt", 10, **LOGISTIC), 12)
    assert any("separate" in reason for one in variants for reason in one.key.rejection_reasons)
    for variant in variants:
        weights = variant.student_sample.data.groupby("am")["wt"]
        assert weights.min().max() < weights.max().min()  # the two groups overlap


def test_samples_without_the_failure_level_are_redrawn(tmp_path):
    """Otherwise the second level would become the failure, and the model would be another one."""
    levels = ["none", "mild", "severe"]
    y = pd.Categorical([levels[0 if k % 8 == 3 else 1 + k % 2] for k in range(40)], levels)
    data = pd.DataFrame({"x": np.arange(40.0), "y": y})
    for variant in solve_variants(*plan_class(tmp_path, data, "y ~ x", 8, **LOGISTIC), 8):
        assert "none" in set(variant.student_sample.data["y"])


def test_odds_ratio_is_that_of_the_two_by_two_table(tmp_path):
    planned = plan_class(tmp_path, "infert", "case ~ I(spontaneous > 0)", 60, **LOGISTIC)
    for variant in solve_variants(*planned, 3):
        rows, answers = variant.student_sample.data, variant.key.answers
        (a, b), (c, d) = pd.crosstab(rows["spontaneous"] > 0, rows["case"]).to_numpy()
        margin = 1.959964 * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
        assert answers["odds_ratio"].accepts_answer(a * d / (b * c))
        assert answers["odds_ratio_upper"].accepts_answer(a * d / (b * c) * math.exp(margin))


def test_odds_ratio_does_not_depend_on_the_units(tmp_path):
    def solve_in_units(factor):
        data = olslab.dataset("infert").assign(age=lambda table: table["age"] * factor)
        planned = plan_class(tmp_path, data, "case ~ age", 60, **LOGISTIC)
        return solve_variants(*planned, 1)[0].key.answers["odds_ratio"]

    for factor in (1e-6, 1e6):
        assert solve_in_units(factor).value == pytest.approx(solve_in_units(1).value)
        assert solve_in_units(factor).tolerance < 0.01


def test_a_wrong_fit_fails_the_crosscheck(tmp_path, monkeypatch):
    planned = plan_class(tmp_path, "infert", "case ~ age", 60, **LOGISTIC)
    solve_by_newton = inputs.solve_by_newton

    def solve_wrongly(problem):
        result, rows = solve_by_newton(problem)
        return result | {"estimates": [1.01 * value for value in result["estimates"]]}, rows

    monkeypatch.setattr(inputs, "solve_by_newton", solve_wrongly)
    with pytest.raises(MismatchError, match="estimate of age"):
        solve_variants(*planned, 1)
