"""Marginal effects, model tables and plots of the Python API."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import special

import olslab
from olslab import OlslabError
from olslab.plotting.glm_plots import GLM_PLOT_NAMES

CARS = olslab.dataset("mtcars")
SMALL, LARGE = olslab.lm("mpg ~ wt", CARS), olslab.lm("mpg ~ wt + factor(cyl) + disp", CARS)
LOGIT = olslab.glm("am ~ wt", CARS, "binomial")


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_average_slope_of_a_logarithm_in_any_unit(unit):
    data = CARS.assign(x=unit * np.exp(4 * CARS["wt"]))
    fit = olslab.lm("mpg ~ log(x) + am", data)
    table = fit.compute_marginal_effects().table
    expected = [fit.coef["log(x)"] * (1 / data["x"]).mean(), fit.coef["am"]]
    assert table["estimate"].tolist() == pytest.approx(expected, rel=1e-6, abs=0)
    assert table["contrast"].tolist() == ["dY/dX", "1 - 0"]


def test_separated_level_has_no_effect_or_mean():
    with pytest.warns(UserWarning, match="Separation"):
        fit = olslab.glm("vs ~ factor(cyl) + drat", CARS, "binomial")
    assert fit.compute_marginal_effects().table["p_value"].isna().tolist() == [False, True, False]
    assert fit.means("cyl", type="response").table["p_value"].isna().tolist() == [
        False,
        False,
        True,
    ]


def test_paper_table():
    table = olslab.compare(
        SMALL,
        LARGE,
        vcov=["HC1", LARGE.vcov("cluster", cluster="carb")],
        digits=2,
        omit=["cyl", "(Intercept)"],
        rename={"wt": "Weight", "cyl": "Cylinders"},
        statistics=["nobs", "r_squared"],
        stars=[0.1],
    )
    lines = [" ".join(line.split()) for line in str(table).splitlines() if "--" not in line]
    assert lines[2] == "Weight -5.34* -3.31*"
    assert lines[4] == "disp 0.00"
    assert lines[6:] == [
        "Cylinders No Yes",
        "N 32 32",
        "R² 0.75 0.84",
        "Heteroscedasticity-robust (HC1) standard errors in parentheses for (1).",
        "Standard errors clustered by carb in parentheses for (2).",
        "* p < 0.1",
    ]


def test_default_decimals_are_even_and_show_the_smallest_error():
    text = str(olslab.compare(olslab.lm("mpg ~ I(1000 * wt)", CARS)))
    assert "37.2851***" in text
    assert "(0.0006)" in text


def test_table_of_a_glm_names_the_family_and_has_odds_ratios():
    text = str(olslab.compare(LOGIT, exponentiate=True))
    assert "binomial (logit)" in text
    assert "0.018**" in text
    assert "R²" not in text


@pytest.mark.parametrize("which", GLM_PLOT_NAMES)
def test_each_glm_plot_shows_every_row(which):
    collections = [c for c in LOGIT.plot(which).axes[0].collections if c.get_zorder() == 3]
    assert sum(max(len(c.get_offsets()), len(c.get_paths())) for c in collections) == len(CARS)


def test_effect_plot_of_a_glm_is_on_the_response_scale():
    x, y = LOGIT.plot("effects").axes[0].lines[0].get_data()
    assert y == pytest.approx(special.expit(LOGIT.coef.iloc[0] + LOGIT.coef["wt"] * x))


def test_means_plot_draws_the_table_on_given_axes():
    figure = Figure()
    unused, axes = figure.subplots(1, 2)
    means = LARGE.means("cyl")
    assert means.plot(ax=axes) is figure
    bars, points = axes.collections
    np.testing.assert_allclose(
        np.array(bars.get_segments())[:, :, 1], means.table[["lower", "upper"]]
    )
    np.testing.assert_allclose(points.get_offsets()[:, 1], means.table["estimate"])
    assert not unused.has_data()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SMALL.plot(ax=Figure().subplots()), "each of the 4 panels; got 1"),
        (lambda: SMALL.plot("qq", ax="left"), "`ax` must be a matplotlib Axes"),
        (lambda: LOGIT.plot("bands"), "lm"),
        (lambda: LARGE.means("cyl", type="odds"), "`type`"),
        (lambda: LARGE.means("cyl", weights="cells"), "`weights`"),
        (lambda: LARGE.means("cyl").contrast("trt.vs.ctrl", ref=5), "`ref` is 5"),
        (lambda: SMALL.compute_marginal_effects("hp"), "In `variables`, 'hp'"),
        (lambda: SMALL.update(". ~ floor(carb)").compute_marginal_effects(), "no derivative"),
        (lambda: SMALL.update(". ~ cut(wt, 2)").compute_marginal_effects("wt"), "has no slope"),
        (lambda: olslab.compare(SMALL, omit="cyl"), "In `omit`"),
        (lambda: olslab.compare(SMALL, rename={"wtt": "W"}), "Did you mean 'wt'"),
        (lambda: olslab.compare(LARGE, rename={"wt": "disp"}), "Two coefficients"),
        (lambda: olslab.compare(SMALL, statistics=["r2"]), "In `statistics`"),
        (lambda: olslab.compare(SMALL, stars=[5]), "`stars`"),
    ],
)
def test_error_names_the_cause(call, message):
    with pytest.raises(OlslabError, match=message):
        call()
