"""glm(): responses, errors, convergence and storage. tests/r_parity has the numbers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import olslab
from olslab.cli.fit import fit as fit_command
from olslab.errors import OlslabError, OlslabWarning

MTCARS = olslab.dataset("mtcars")
WARPBREAKS = olslab.dataset("warpbreaks")
# R: coef(glm(am ~ wt, binomial, mtcars))
EXPECTED_COEF = [12.04036966, -4.02396994]
MANUAL = MTCARS["am"] == 1


@pytest.fixture(scope="module")
def logistic():
    return olslab.glm("am ~ wt", MTCARS, "binomial")


@pytest.mark.parametrize(
    ("response", "success_level", "sign"),
    [
        (MTCARS["am"], "1", 1),
        (MANUAL, "TRUE", 1),
        (MANUAL.map({True: "Yes", False: "no"}), "Yes", 1),
        (MANUAL.map({True: "égal", False: "zéro"}), "zéro", -1),
        (pd.Categorical(MANUAL.map({True: "a", False: "b"}), ["unused", "b", "a"]), "a", 1),
    ],
)
def test_binomial_response_names_its_success(response, success_level, sign):
    fit = olslab.glm("y ~ wt", MTCARS.assign(y=response), "binomial")
    assert fit.success_level == success_level
    assert_allclose(sign * fit.coef, EXPECTED_COEF, rtol=1e-7)
    assert (f"y is {success_level} (success)" in str(fit.summary())) == (success_level != "1")


@pytest.mark.parametrize(
    ("codes", "success_level"), [({"yes": 0, "no": 1}, "no"), ({"yes": 1, "no": 2}, "no")]
)
def test_labelled_response_follows_its_codes(codes, success_level):
    data = MTCARS.assign(y=pd.Categorical(MANUAL.map({True: "no", False: "yes"}), ["yes", "no"]))
    data.attrs["y"] = {"codes": codes}
    fit = olslab.glm("y ~ wt", data, "binomial")
    assert fit.success_level == success_level
    assert_allclose(fit.coef, EXPECTED_COEF, rtol=1e-7)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("gear ~ wt", "binomial", "gear is 4 in row Mazda RX4, .* from 0 to 1"),
        ("I(carb - 2) ~ wt", "poisson", "is -1 in row Datsun 710"),
        ("am ~ wt", "Gamma", "am is 0 in row Hornet 4 Drive, .* above 0"),
        ("cbind(carb, gear - carb) ~ wt", "binomial", "gear - carb is -1 in row Duster 360"),
        ("cbind(carb, gear) ~ wt", "poisson", "two columns"),
        ("factor(am) ~ wt", "poisson", "text or a factor"),
        ("as.character(gear) ~ wt", "binomial", "3 values.*'5', in row Porsche 914-2"),
        ("factor(am > 2) ~ wt", "binomial", "only the value 'FALSE'"),
        ("am ~ wt", "gamma", "Did you mean 'Gamma'"),
        ("carb ~ wt", "negative.binomial", "use 'quasipoisson'"),
        ("am ~ wt", None, "`family` must be a string"),
    ],
)
def test_invalid_response_or_family_is_named(formula, family, message):
    with pytest.raises(OlslabError, match=message):
        olslab.glm(formula, MTCARS, family)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.boxcox(), r"boxcox\(\) applies to a fit from lm"),
        (lambda fit: fit.effect_sizes(), r"effect_sizes\(\) applies"),
        (lambda fit: fit.standardized(), r"standardized\(\) applies"),
        (lambda fit: olslab.stats.assumptions.shapiro_wilk(fit), r"shapiro_wilk\(\) applies"),
        (lambda fit: fit.predict(interval="prediction"), "'prediction' applies"),
        (lambda fit: fit.predict(type="probability"), "`type` must be"),
        (lambda fit: fit.get_residuals("partial"), "`type` must be"),
        (lambda fit: fit.anova(test="Rao"), "`test` must be"),
        (lambda fit: fit.confint(method="profile", vcov="HC0"), "classical `vcov`"),
        (lambda fit: fit.update(link="sqrt"), "no `link` 'sqrt'"),
        (lambda fit: fit.update(maxit=0), "`maxit` must be"),
        (lambda fit: fit.update(family="quasibinomial").step(), "needs an AIC"),
        (lambda fit: fit.anova(fit.update(link="probit")), "differ in family or link"),
        (lambda fit: olslab.lm("am ~ 1", MTCARS).anova(fit), "differ in family or link"),
        (lambda fit: fit.anova(fit.update(". ~ hp + qsec"), vcov="HC0"), "needs nested fits"),
    ],
)
def test_inapplicable_call_is_rejected(logistic, call, message):
    with pytest.raises(OlslabError, match=message):
        call(logistic)


@pytest.mark.parametrize(
    ("formula", "family"), [("I(carb / 10) ~ wt", "binomial"), ("mpg ~ wt", "poisson")]
)
def test_fractional_count_warns(formula, family):
    with pytest.warns(OlslabWarning, match=f"not a whole number.*'quasi{family}'"):
        olslab.glm(formula, MTCARS, family)


def test_separated_level_has_no_estimate_or_test():
    with pytest.warns(OlslabWarning, match=r"Separation by factor\(cyl\).* 14 of 32 rows"):
        fit = olslab.glm("vs ~ factor(cyl) + wt", MTCARS, "binomial")
    table = fit.tidy(conf_int=True).set_index("term")
    assert table.loc["factor(cyl)8"].isna().all()
    # In the limit, the separated rows carry no information about the other coefficients.
    remaining = olslab.glm("vs ~ factor(cyl) + wt", MTCARS, "binomial", subset="cyl < 8")
    assert_allclose(table.dropna(), remaining.tidy(conf_int=True).set_index("term"), rtol=1e-3)
    assert fit.tidy("HC0")["p_value"].isna().tolist() == [False, False, True, False]
    assert np.isnan(fit.hypothesis("factor(cyl)8 = 0").table["p_value"][0])
    assert fit.vcov()["factor(cyl)8"].isna().all()
    predictions = fit.predict({"cyl": [8, 4], "wt": [3, 3]}, type="response", std_error=True)
    assert predictions["fit"].iloc[0] < 1e-6
    assert predictions["std_error"].isna().tolist() == [True, False]
    for result in (fit, fit.summary(), fit.anova(), fit.drop1()):
        assert "Note: Separation by factor(cyl)" in str(result)


def test_constant_response_is_named():
    with pytest.warns(OlslabWarning, match="The response am is 0 in every row"):
        fit = olslab.glm("am ~ wt", MTCARS, "binomial", subset="am == 0")
    assert fit.coef.isna().all()


def test_unconverged_fit_has_no_estimate_or_test():
    with pytest.warns(OlslabWarning, match="did not converge in 2 iterations, and wt changed"):
        fit = olslab.glm("am ~ wt", MTCARS, "binomial", maxit=2)
    assert fit.tidy(conf_int=True).iloc[:, 1:].isna().all(axis=None)
    assert fit.anova().table["p_value"].isna().all()
    assert fit.predict()["fit"].isna().all()


def test_response_limits_are_the_transformed_link_limits(logistic):
    link, response = (logistic.predict(None, "confidence", type=x) for x in ("link", "response"))
    assert_allclose(response, 1 / (1 + np.exp(-link)))
    margins = 1.959963984540054 * logistic.predict(std_error=True)["std_error"]
    assert_allclose(link["upr"] - link["fit"], margins)


def test_rate_ratio_of_two_groups_is_the_ratio_of_their_means():
    table = olslab.glm("breaks ~ wool", WARPBREAKS, "poisson").tidy(exponentiate=True)
    means = WARPBREAKS.groupby("wool")["breaks"].mean()
    assert_allclose(table["estimate"], [means["A"], means["B"] / means["A"]])


def test_pickled_glm_is_restored(tmp_path):
    fit = olslab.glm("cbind(carb, 9 - carb) ~ wt", MTCARS, "quasibinomial", "probit", maxit=40)
    (tmp_path / "fit.pickle").write_bytes(pickle.dumps(fit))
    assert str(olslab.load_fit(tmp_path / "fit.pickle").summary()) == str(fit.summary())


def test_command_fits_a_glm():
    arguments = ["mtcars", "am ~ wt", "--family", "binomial", "--link", "probit", "--anova", "2"]
    result = CliRunner().invoke(fit_command, arguments)
    expected = olslab.glm("am ~ wt", MTCARS, "binomial", "probit")
    assert result.output == f"{expected.summary()}\n{expected.anova(type=2)}\n\n"
    result = CliRunner().invoke(fit_command, ["mtcars", "am ~ wt", "--link", "log"])
    assert "need --family" in result.output
