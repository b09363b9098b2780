"""Incomplete refits, progress and bad arguments. Regular cases are compared with R in r_parity/."""

import sys
from itertools import islice

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab import OlslabError, progress
from olslab.errors import OlslabWarning
from olslab.r.random import iter_samples_with_replacement

CARS, AIR = olslab.dataset("mtcars"), olslab.dataset("airquality")
FIT = olslab.lm("mpg ~ wt + factor(cyl) * am", CARS)
RARE = CARS.assign(g=["a", *["b", "c"] * 15, "b"])  # the baseline has one row


def draw_samples(data, count):
    return list(islice(iter_samples_with_replacement(len(data), len(data), 1), count))


def test_lost_baseline_is_counted_and_leaves_other_coefficients():
    with pytest.warns(OlslabWarning, match="of 40 resamples lost a level"):
        result = olslab.lm("mpg ~ wt + g", RARE).bootstrap_coefficients(40)
    samples = draw_samples(RARE, 40)
    lost_count = sum(0 not in rows for rows in samples)
    assert result.glance()["rank_deficient"] == lost_count > 0
    assert result.table["replicates"].tolist() == [40 - lost_count, 40, *[40 - lost_count] * 2]
    expected = [olslab.lm("mpg ~ wt + g", RARE.iloc[rows]).coef["wt"] for rows in samples]
    assert result.draws["wt"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "formula", ["Ozone ~ Wind + I(2 * Wind)", "Ozone ~ scale(Solar.R)", "Ozone ~ cut(Temp, 2)"]
)
def test_bootstrap_equals_refits_with_missing_rows_subset_and_weights(formula):
    fit = olslab.lm(formula, AIR, weights="Day - 1", subset="Month > 5")
    expected = [fit.update(data=AIR.iloc[rows]).coef for rows in draw_samples(AIR, 5)]
    np.testing.assert_allclose(fit.bootstrap_coefficients(5).draws, expected)


def test_separated_resample_has_an_infinite_estimate():
    data = pd.DataFrame({"x": [0] * 20 + [1] * 20, "y": [0, 1] * 10 + [0] + [1] * 19})
    with pytest.warns(OlslabWarning, match="showed separation"):
        result = olslab.glm("y ~ x", data, "binomial").bootstrap_coefficients(30)
    is_separated = [20 not in rows for rows in draw_samples(data, 60)[::2]]
    assert np.isposinf(result.draws["x"]).tolist() == is_separated
    assert result.glance()["separated"] == sum(is_separated)
    assert result.table["upper"][1] == np.inf
    assert np.isfinite(result.table["std_error"]).all()


def test_leave_one_out_equals_press_residuals():
    fit = olslab.lm("Ozone ~ Wind", AIR)
    expected = (fit.residuals / (1 - fit.influence()["hat"])).pow(2).mean() ** 0.5
    assert fit.cross_validate(len(fit.residuals)).glance()["rmse"] == pytest.approx(expected)


@pytest.mark.parametrize("formula", ["mpg ~ wt + g", "mpg ~ poly(wt, 2) + factor(g)"])
def test_row_of_an_unseen_level_is_reported(formula):
    with pytest.warns(OlslabWarning, match="1 of 32 rows could not be predicted"):
        result = olslab.lm(formula, RARE).cross_validate(4)
    assert result.predictions["predicted"].isna().tolist() == [True] + [False] * 31
    assert result.table["nobs"].sum() == 31


def test_permutation_statistic_of_several_terms_is_the_nested_f():
    expected = FIT.update(". ~ wt + am").anova(FIT).table["statistic"].iloc[1]
    table = FIT.run_permutation_test(["cyl", "am:factor(cyl)"], 9).table
    assert table["statistic"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("delay", "is_shown"), [(0, True), (1000, False)])
def test_only_a_long_run_shows_progress(monkeypatch, capsys, delay, is_shown):
    monkeypatch.setattr(progress, "PROGRESS_DELAY_SECONDS", delay)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    FIT.run_permutation_test("wt", 9)
    assert ("Permuting: 100%" in capsys.readouterr().err) == is_shown


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.bootstrap_coefficients(1), "`replicates`"),
        (lambda: FIT.bootstrap_coefficients(10**9), "`replicates`"),
        (lambda: FIT.bootstrap_coefficients(seed="1"), "`seed`"),
        (lambda: FIT.bootstrap_coefficients(level=95), "`level`"),
        (lambda: FIT.cross_validate(33), "`folds` must be a whole number from 2 to 32"),
        (lambda: FIT.run_permutation_test("wtt"), "Did you mean 'wt'"),
        (lambda: FIT.run_permutation_test("am"), "am cannot be tested"),
        (lambda: olslab.glm("am ~ wt", CARS, "binomial").run_permutation_test("wt"), "GLM"),
    ],
)
def test_error_names_the_cause(call, message):
    with pytest.raises(OlslabError, match=message):
        call()
