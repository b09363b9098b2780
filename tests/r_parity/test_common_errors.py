"""The cases in which Python's usual answer is not R's. Expected values are as R 4.5 prints them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import olslab
from olslab import lm
from olslab.stats import assumptions

DATA = pd.DataFrame(
    {"x": range(1, 7), "y": [2, 3, 7, 6, 11, 10], "g": list("aababb"), "w": [1, 2, 3, 1, 2, 3]}
)


def split_printed_lines(value):
    return approx(value, abs=5e-4, nan_ok=True)


def test_the_later_of_two_collinear_columns_is_dropped():
    assert lm("y ~ x + I(2*x)", DATA).coef.tolist() == split_printed_lines([0.2, 1.8, np.nan])


def test_rank_does_not_depend_on_units():
    assert lm("y ~ x", DATA.assign(x=DATA.x * 1e15)).coef["(Intercept)"] == approx(0.2)


def test_aic_counts_the_variance():
    assert lm("y ~ x", DATA).glance()["aic"] == split_printed_lines(25.325)


def test_anova_takes_terms_in_the_order_typed():
    assert lm("y ~ x + g", DATA).anova().table.loc["x", "sum_sq"] == approx(56.7)


def test_r_squared_is_uncentred_without_an_intercept():
    assert lm("y ~ 0 + g", DATA).glance()["r_squared"] == split_printed_lines(0.946)


def test_leverage_uses_the_weights():
    assert lm("y ~ x", DATA, weights="w").influence()["hat"].iloc[-1] == split_printed_lines(0.668)


def test_a_zero_weight_is_no_observation():
    assert lm("y ~ x", DATA, weights=[0, 2, 3, 1, 2, 3]).df_residual == 3


def test_sample_draws_as_r_does():
    assert olslab.sample(6, seed=7).tolist() == [2, 3, 5, 4, 6, 1]


def test_none_and_null_are_ordinary_levels(tmp_path):
    (tmp_path / "d.csv").write_text("y,g\n1,None\n2,None\n4,null\n7,null\n3,a\n")
    fit = lm("y ~ g", olslab.read_table(tmp_path / "d.csv"))
    assert fit.coef.to_dict() == approx({"(Intercept)": 3, "gNone": -1.5, "gnull": 2.5})


def test_an_unseen_level_cannot_be_predicted():
    with pytest.raises(olslab.OlslabError, match="not seen the level 'z'"):
        lm("y ~ g", DATA).predict({"g": ["z"]})


def test_an_empty_level_is_not_the_baseline():
    data = DATA.assign(g=pd.Categorical(DATA.g, ["empty", "a", "b"]))
    assert list(lm("y ~ g", data).coef.index) == ["(Intercept)", "gb"]


def test_a_caret_squares_integers():
    assert lm("y ~ I(x^2)", DATA).model_matrix()["I(x^2)"].tolist() == [1, 4, 9, 16, 25, 36]


def test_both_breusch_pagan_variants():
    model = lm("y ~ x", DATA).model
    assert assumptions.breusch_pagan(model)["statistic"] == split_printed_lines(2.101)
    assert assumptions.breusch_pagan_fitted(model)["statistic"] == split_printed_lines(0.544)


def test_levels_sort_as_in_a_dictionary():
    levels = ["_z", "10", "9", "a", "A", "b", "B", "é", "f"]
    fit = lm("y ~ 0 + g", {"g": sorted(levels) * 2, "y": range(18)})
    assert list(fit.coef.index) == [f"g{level}" for level in levels]
