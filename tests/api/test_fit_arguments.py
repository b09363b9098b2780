"""Arguments as an R user passes them give R's result, or an error that names the parameter.

Expected values are from R 4.5.3 with sandwich, car and lmtest, on PANEL.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import olslab
from olslab import OlslabError, lm
from olslab.stats import assumptions

ROW = np.arange(1, 49)
PANEL = pd.DataFrame({"firm": (ROW - 1) // 6, "year": (ROW - 1) % 6, "region": ROW % 5}, ROW)
PANEL["x"], PANEL["z"] = ROW * 7 % 11 + PANEL.firm, ROW**2 % 13
PANEL["y"] = PANEL.x / 2 + ROW**3 % 17 + PANEL.firm * 5 % 7 + 2 * PANEL.year
FIT, SMALL = lm("y ~ x + z", PANEL), lm("y ~ x", PANEL)
TWO_WAY_ERRORS = [4.105416971449, 0.229573449331, 0.226366982346]


def compute_clustered_errors(fit, cluster, **options):
    return fit.tidy(fit.vcov("cluster", cluster=cluster, **options))["std_error"]


@pytest.mark.parametrize(
    "cluster",
    [
        "~firm + year",
        " ~ year + factor(firm)",
        "firm + year",
        ["firm", "year"],
        [PANEL.firm, PANEL.year[::-1]],
        PANEL[["firm", "year"]][::-1],
        PANEL[["firm", "year"]].to_numpy(),
        {"firm": PANEL.firm.tolist(), "year": PANEL.year.astype(str).tolist()},
    ],
)
def test_two_way_clustering(cluster):
    assert_allclose(compute_clustered_errors(FIT, cluster), TWO_WAY_ERRORS)


def test_three_way_clustering():
    expected = [3.930772577083, 0.233994784121, 0.212075016539]
    assert_allclose(compute_clustered_errors(FIT, "~firm + year + region"), expected)


def test_arithmetic_inside_i_is_one_cluster_variable():
    expected = [3.100649895393, 0.233343346686, 0.172851949913]
    assert_allclose(compute_clustered_errors(FIT, "~I(firm + year)"), expected)


def test_clusters_follow_the_rows_used():
    data = PANEL.assign(x=PANEL.x.where(ROW != 5))
    fit = lm("y ~ x + z", data, weights="1 + z", subset="firm > 0 | year > 1")
    shuffled = data.loc[fit.residuals.index, ["firm", "year"]].sort_values("year")
    expected = [3.169984698583, 0.294361183554, 0.216127858281]
    for cluster in ("~firm + year", shuffled):
        assert_allclose(compute_clustered_errors(fit, cluster), expected)


def test_unused_cluster_levels_are_not_counted():
    # vcovCL(fit, ~firm) with a numeric `firm`; for the factor it counts all 8 levels.
    fit = lm("y ~ x", PANEL.astype({"firm": "category"}).head(18))
    assert_allclose(compute_clustered_errors(fit, "firm"), [2.74208076119, 0.50618816427])


def test_an_indefinite_covariance_gives_standard_errors_but_no_joint_test():
    fit = lm("y ~ x + factor(year)", PANEL)
    covariance = fit.vcov("cluster", cluster="~firm + year")
    with pytest.warns(UserWarning, match="negative variance|no overall F test"):
        summary = fit.summary(covariance)
    expected = [3.127792731252, 0.264136915681, np.nan, 1.332604550172]
    assert_allclose(summary.table["std_error"][:4], expected)
    assert np.isnan(summary.glance["statistic"])
    assert "NaN" in str(summary)
    with pytest.raises(OlslabError, match="fix=True"):
        fit.anova(type=2, vcov=covariance)
    fixed = compute_clustered_errors(fit, "~firm + year", fix=True)
    assert_allclose(fixed[:4], [3.139397085506, 0.283381333397, 0.732921582473, 1.714967658719])


@pytest.mark.parametrize(
    "options", [["--cluster=~firm + year"], ["--cluster=firm", "--cluster=year", "--fix-vcov"]]
)
def test_two_way_clustering_on_the_command_line(workspace, tmp_path, options):
    PANEL.to_csv(path := tmp_path / "panel.csv", index=False)
    printed = workspace.run_olslab("fit", str(path), FIT.formula, *options)
    assert all(f" {error:.5f} " in printed for error in TWO_WAY_ERRORS)


def test_compare_takes_a_covariance_for_each_fit():
    table = olslab.compare(SMALL, FIT, vcov=["HC3", FIT.vcov("cluster", cluster="firm + year")])
    assert_allclose(table.table["std_error"][2:], TWO_WAY_ERRORS)


@pytest.mark.parametrize(
    ("equations", "rhs", "expected"),
    [
        (np.array([[0, 1, 0], [0, 1, -2]]), [1, 0.5], 5.02656062273),
        (pd.DataFrame({"z": [0, -2], "x": [1, 1]}), [1, 0.5], 5.02656062273),
        ([0, 1, -1], None, 1.69388157204),
        (pd.Series({"z": -1, "x": 1}), None, 1.69388157204),
        (np.array(["x", "z"]), [1, 0.5], 7.41791166877),
    ],
)
def test_a_hypothesis_matrix_and_its_right_hand_side(equations, rhs, expected):
    assert_allclose(FIT.hypothesis(equations, rhs=rhs).table["statistic"], expected)


def test_predict_takes_a_row_or_a_column():
    iris = olslab.dataset("iris")
    fit = lm("Sepal.Length ~ Petal.Width + Species", iris)
    assert fit.predict(iris.iloc[0])["fit"].to_dict() == pytest.approx({1: 4.96382249943})
    assert_allclose(FIT.predict(PANEL.loc[3])["fit"], 20.3604139194)
    assert_allclose(SMALL.predict(PANEL.x)["fit"], SMALL.fitted)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (None, [5.88923396791, 34.3368175212]),
        ("~1/x", [5.88923396791, 34.3368175212]),
        (1, [14.982615242, 25.2434362471]),
    ],
)
def test_prediction_intervals_take_weights(weights, expected):
    fit = lm("y ~ x", PANEL, weights="1/x")
    found = fit.predict({"x": [9]}, interval="prediction", weights=weights)
    assert_allclose(found[["lwr", "upr"]], [expected])


def test_assumption_tests_take_a_fit():
    assert_allclose(assumptions.breusch_pagan(FIT)["statistic"], 3.56875203882)
    assert_allclose(assumptions.durbin_watson(FIT)["statistic"], 1.89450115103)
    assert_allclose(assumptions.outlier_test(FIT)["rstudent"], -2.82621246814)


def test_anova_type_may_be_a_roman_numeral():
    assert_allclose(FIT.anova(type="II").table["statistic"][:2], [2.7125536604, 0.0094793862014])


def test_a_scope_may_be_a_fit():
    found = lm("y ~ 1", PANEL).step({"upper": lm("y ~ .", PANEL)})
    assert found.formula == "y ~ year + x"


def test_step_adds_no_term_when_the_scope_has_only_a_lower_limit():
    data = {f"V{j}": (np.arange(1, 12) * (j + 3)) ** 2 % (29 + 2 * j) for j in range(1, 8)}
    fit = lm("V1 ~ .", data)
    assert fit.step({"lower": "~ 1"}).formula == "V1 ~ V2 + V6"
    assert fit.step(direction="both").formula == "V1 ~ V2 + V6 + V3"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: lm("y ~ x", PANEL, weights="~x"), "`weights`"),
        (lambda: lm("y ~ x", PANEL, None, "x"), "`tol`"),
        (lambda: lm("y ~ x", PANEL, subset=True), "`subset`"),
        (lambda: lm("y ~ x", PANEL.x), "`data`"),
        (lambda: lm("y ~ factor(firm)", PANEL, contrasts={1: "contr.sum"}), "`contrasts`"),
        (lambda: FIT.vcov("cluster", cluster="~firm:year"), "`cluster`.*ambiguous"),
        (lambda: FIT.vcov("cluster", cluster="~firm * year"), "`cluster`.*ambiguous"),
        (lambda: FIT.vcov("cluster", cluster="firm * year"), "`cluster`.*ambiguous"),
        (lambda: FIT.vcov("cluster", cluster="~firm - year"), "`cluster`.*ambiguous"),
        (lambda: FIT.vcov("cluster", cluster=["firm", "yaer"]), "`cluster`.*'year'"),
        (lambda: FIT.vcov("cluster", cluster=PANEL.firm.set_axis(ROW + 9)), "other row names"),
        (lambda: SMALL.tidy(FIT.vcov()), "`vcov` is another model's"),
        (lambda: FIT.confint(vcov=FIT.update("log(y) ~ .").vcov()), "`vcov` is another model's"),
        (lambda: FIT.anova(vcov=FIT.update(weights="x").vcov()), "`vcov` is another model's"),
        (lambda: FIT.summary(FIT.vcov), "`vcov`"),
        (lambda: olslab.compare(SMALL, FIT, vcov=FIT.vcov()), "`vcov`"),
        (lambda: olslab.compare(SMALL, FIT, vcov=[FIT.vcov()] * 2), "`vcov` is another model's"),
        (lambda: olslab.compare(SMALL, FIT, names="ab"), "`names`"),
        (lambda: olslab.compare(SMALL, FIT, digits=-1), "`digits`"),
        (lambda: FIT.confint("x"), "`level`.*`parm`"),
        (lambda: FIT.predict(PANEL, std_error="FALSE"), "`std_error`"),
        (lambda: FIT.predict(np.ones((1, 2))), "`newdata`"),
        (lambda: FIT.hypothesis(np.eye(2)), "`equations`.*3 columns"),
        (lambda: FIT.hypothesis("x = 1", rhs=2), "`rhs`"),
        (lambda: FIT.hypothesis(np.eye(3), rhs=[1, 2]), "`rhs`"),
        (lambda: FIT.update(PANEL), "`formula`"),
        (lambda: FIT.drop1("x"), "`k`"),
        (lambda: FIT.add1(["firm", "year"]), "`scope`"),
        (lambda: FIT.step("both"), "`scope`"),
        (lambda: FIT.boxcox(np.linspace(-2, 2)), "`level`"),
        (lambda: FIT.plot(1), "`which`"),
        (lambda: olslab.anova([SMALL, FIT]), "`fits`"),
        (lambda: olslab.power([0.1, 0.2], 1, 20), "`pre`"),
        (lambda: olslab.sample_size(0.1, 1, 2, 0.05, 0.8), "`power`"),
        (lambda: olslab.sample_size(0.1, 1, 2.5), "`parameters`"),
        (lambda: olslab.sample(5, seed=1, replace="FALSE"), "`replace`"),
        (lambda: assumptions.shapiro_wilk(FIT.residuals), "`model`"),
        (lambda: assumptions.durbin_watson(FIT.model, PANEL.year), "`order`"),
        (lambda: assumptions.outlier_test(FIT.model, 0.05), "`rstudent`"),
    ],
)
def test_the_error_names_the_parameter(call, expected):
    with pytest.raises(OlslabError, match=expected):
        call()
