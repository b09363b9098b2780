"""lm() as Python calls it. Its numbers are held against R in tests/r_parity."""

import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import olslab
from olslab import OlslabError, lm
from olslab.inference.anova import is_nested


@pytest.fixture
def cars():
    return olslab.dataset("cars")


def test_weights_may_be_a_name_an_expression_an_array_or_a_series(cars):
    data = cars.assign(**{"my w": 1 / cars.speed})
    by_name = lm("dist ~ speed", data, "my w").coef
    for weights in ("1/speed", 1 / cars.speed.to_numpy(), (1 / cars.speed)[::-1]):
        assert lm("dist ~ speed", data, weights).coef.equals(by_name)


def test_a_subset_may_be_a_condition_booleans_or_row_numbers(cars):
    expected = lm("dist ~ speed", cars.iloc[2:]).residuals
    for subset in ("speed > 4", cars.speed > 4, range(3, 51), [-1, -2], "-(1:2)"):
        assert lm("dist ~ speed", cars, subset=subset).residuals.equals(expected)


@pytest.mark.parametrize(
    "terms", ["poly(speed, 2)", "I(scale(speed)^2)", "I(speed - mean(speed))", "cut(speed, 3)"]
)
def test_predict_reuses_the_fitted_transformation(cars, terms):
    fit = lm(f"dist ~ {terms}", cars)
    assert_allclose(fit.predict(cars.tail(1))["fit"], fit.fitted.tail(1))


def test_a_missing_predictor_gives_a_missing_prediction(cars):
    predicted = lm("dist ~ speed", cars).predict({"speed": [10, None]}, "confidence")
    assert predicted.isna().sum(axis=1).to_dict() == {1: 0, 2: 3}


def test_a_prediction_that_needs_an_aliased_column_warns(cars):
    fit = lm("dist ~ speed + twice", cars.assign(twice=2 * cars.speed))
    with pytest.warns(UserWarning, match="row 2 is NaN"):
        predicted = fit.predict({"speed": [10, 10], "twice": [20, 21]})["fit"]
    assert_allclose(predicted, [-17.579095 + 39.324088, np.nan])


def test_later_edits_to_the_data_leave_the_fit_alone(cars):
    data = cars.astype(float)
    fit = lm("dist ~ speed", data)
    data.iloc[0] = 1000.0
    assert fit.residuals.equals(lm("dist ~ speed", cars).residuals)


def test_a_perfect_fit_says_so(cars):
    with pytest.warns(UserWarning, match="perfect"):
        fit = lm("I(speed/3) ~ speed", cars)
    assert "the fit is perfect" in str(fit.summary())
    assert "the fit is perfect" in str(fit.anova())


def test_no_residual_df_says_so():
    with pytest.warns(UserWarning, match="no residual degrees"):
        fit = lm("y ~ x", {"x": [1, 2], "y": [3, 8]})
    assert fit.tidy()["std_error"].isna().all()


def test_a_row_with_leverage_one_has_no_other_measure():
    row = lm("mpg ~ wt + factor(carb)", olslab.dataset("mtcars")).influence().loc["Ferrari Dino"]
    assert row["hat"] == 1
    assert row.drop("hat").isna().all()


def test_robust_errors_come_from_the_robust_covariance(cars):
    fit = lm("dist ~ speed", cars)
    assert_allclose(fit.tidy("HC3")["std_error"] ** 2, np.diag(fit.vcov("HC3")))


def test_a_notebook_shows_escaped_text(cars):
    assert "I(speed &lt; 9)TRUE" in lm("dist ~ I(speed < 9)", cars)._repr_html_()


@pytest.mark.parametrize(
    ("small", "nested"),
    [
        ("speed", True),
        ("offset(speed)", True),
        ("log(speed)", False),
        ("offset(log(speed))", False),
    ],
)
def test_nesting_is_judged_by_the_columns_not_their_names(cars, small, nested):
    large = lm("dist ~ poly(speed, 2)", cars).model
    assert is_nested(lm(f"dist ~ {small}", cars).model, large) == nested


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda d: lm(d, "dist ~ speed"), "formula first"),
        (lambda d: lm("dist ~ speed", d.head(0)), "no rows"),
        (lambda d: lm("dist ~ speed", d, tol=2), "`tol`"),
        (lambda d: lm("dist ~ speed", d, [1, 2]), "2 values"),
        (lambda d: lm("dist ~ speed", d, "0 * speed"), "every weight is zero"),
        (lambda d: lm("dist ~ speed", d, subset="speed > 99"), "none is in the subset"),
        (lambda d: lm("dist ~ speed", d, subset=[0, 1]), "from 1 to 50"),
        (lambda d: lm("dist ~ speed", pd.concat([d, d], axis=1)), "several columns"),
        (lambda d: lm("dist ~ speed", d).confint(95), "`level`"),
        (lambda d: lm("dist ~ speed", d).vcov("HC9"), "HC9"),
        (lambda d: lm("dist ~ speed", d).predict(interval="both"), "both"),
        (lambda d: lm("dist ~ speed", d).predict({"speed": ["fast"]}), "must hold numbers"),
        (lambda d: lm("dist ~ 1", d).anova(lm("dist ~ speed", d.head(9))), "different rows"),
        (lambda d: lm("dist ~ 1", d).anova(lm("log(dist) ~ speed", d)), "response"),
    ],
)
def test_bad_arguments_are_named(cars, call, named):
    with pytest.raises(OlslabError, match=named):
        call(cars)


@pytest.mark.parametrize(
    ("dtype", "per_day"),
    [
        (object, 1),
        ("date32[pyarrow]", 1),
        ("datetime64[s]", 86_400),
        ("datetime64[ns, UTC]", 86_400),
    ],
)
def test_dates_count_days_and_times_seconds(dtype, per_day):
    days = pd.Series([date(1970, 1, 2), date(1970, 1, 5), None, date(1969, 12, 31)]).astype(dtype)
    matrix = lm("y ~ day", {"y": [1, 5, 2, 4], "day": days}).model_matrix()
    assert (matrix["day"] / per_day).tolist() == [1, 4, -1]


def test_importing_olslab_reaches_every_documented_name():
    names = "stats.assumptions.reset verify.compare.verify paths.TEMPLATES anova sample read_saved"
    code = "import olslab; " + "; ".join(f"print(olslab.{name})" for name in names.split())
    assert len(subprocess.check_output([sys.executable, "-c", code]).splitlines()) == 6
