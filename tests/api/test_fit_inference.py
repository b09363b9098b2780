"""Limits in tidy(), estimates in hypothesis(), and robust tests of nested linear fits."""

import pytest
from numpy.testing import assert_allclose

import olslab

MTCARS = olslab.dataset("mtcars")


def test_tidy_adds_t_limits():
    fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    # R: confint(lm(dist ~ speed, cars))["speed", ]
    limits = fit.tidy(conf_int=True)[["conf_low", "conf_high"]].iloc[1]
    assert_allclose(limits, [3.096964, 4.767853], rtol=1e-6)


def test_hypothesis_reports_each_departure():
    fit = olslab.lm("mpg ~ wt + hp", MTCARS)
    coef, std_errors = fit.coef, fit.tidy()["std_error"]
    single = fit.hypothesis("wt = -3").table.iloc[0]
    assert_allclose(single[["estimate", "std_error"]], [coef["wt"] + 3, std_errors[1]])
    joint = fit.hypothesis(["wt = -3", "2 * hp"]).table.iloc[0]
    assert_allclose(joint[["estimate_2", "std_error_2"]], [2 * coef["hp"], 2 * std_errors[2]])


@pytest.mark.parametrize(
    ("reduced_formula", "equations"),
    [
        ("mpg ~ qsec", ["wt", "hp"]),
        ("mpg ~ I(wt + hp) + qsec", "wt = hp"),
        ("mpg ~ offset(-3 * wt) + hp + qsec", "wt = -3"),
        ("mpg ~ 0 + wt + hp + qsec", "(Intercept)"),
    ],
)
def test_robust_nested_test_is_the_wald_test_of_the_restrictions(reduced_formula, equations):
    full = olslab.lm("mpg ~ wt + hp + qsec", MTCARS, "disp")
    reduced, columns = full.update(reduced_formula), ["statistic", "p_value"]
    expected = full.hypothesis(equations, "HC3").table[columns].iloc[0]
    for first, second in ((reduced, full), (full, reduced)):
        assert_allclose(first.anova(second, vcov="HC3").table[columns].iloc[1], expected)


@pytest.mark.parametrize(
    ("term", "suggestion"),
    [
        ("np.log(wt)", "log(wt)"),
        ("numpy.arcsin(am)", "asin(am)"),
        ("np.power(wt + 1, 3)", "I((wt + 1)^3)"),
        ("np.square(wt)", "I(wt^2)"),
    ],
)
def test_numpy_call_gets_its_r_form(term, suggestion):
    with pytest.raises(olslab.OlslabError) as error:
        olslab.lm(f"mpg ~ {term}", MTCARS)
    assert str(error.value).endswith(f"write {suggestion}.")
