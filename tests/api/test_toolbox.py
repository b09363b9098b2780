"""The toolbox's inputs, refusals and outputs. Its numbers are compared with R's in parity/."""

import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from matplotlib import rcParams
from scipy import stats

import olslab
from olslab import OlslabError

WARP, CARS = olslab.dataset("warpbreaks"), olslab.dataset("mtcars")
FIT, LINE = olslab.lm("breaks ~ wool * tension", WARP), olslab.lm("mpg ~ wt + hp", CARS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.update(contrasts={"tension": {"a": [1, -1]}}), "'a' needs 3 numbers"),
        (lambda: FIT.update(contrasts={"tension": "contr.summ"}), "Did you mean 'contr.sum'"),
        (lambda: FIT.update(contrasts={"tensoin": "contr.sum"}), "tensoin"),
        (lambda: FIT.update(". ~ C(tension, sum, base = 2)"), "contr.treatment only"),
        (lambda: FIT.means("tensoin"), "'tensoin' is no predictor"),
        (lambda: FIT.means("wool", at={"tension": "XL"}), "no level 'XL'"),
        (lambda: FIT.means("tension").contrast({"a": [1, -1]}), "'a' needs 3 numbers"),
        (lambda: FIT.means("tension").pairs("tuky"), "Did you mean 'tukey'"),
        (lambda: FIT.slopes("wool"), "wool is a factor"),
        (lambda: FIT.anova(type=4), "1, 2 or 3"),
        (lambda: LINE.hypothesis("wt = horse"), "'horse' is no coefficient"),
        (lambda: LINE.hypothesis("wt * hp = 1"), "no linear equation"),
        (lambda: LINE.hypothesis(["wt = 1", "2 * wt = 2"]), "follows from the others"),
        (lambda: LINE.vcov("cluster"), "goes with `cluster=`"),
        (lambda: LINE.vcov("cluster", cluster="firm"), "firm"),
        (lambda: LINE.tidy(vcov=np.eye(2)), "3"),
        (lambda: LINE.update("I(mpg - 20) ~ .").boxcox(), "positive response"),
        (lambda: LINE.plot("levrage"), "Did you mean 'leverage'"),
        (lambda: olslab.power(pre=10, df=1, df_residual=9), "`pre` must be a proportion"),
    ],
)
def test_the_error_names_the_cause(call, message):
    with pytest.raises(OlslabError, match=message):
        call()


def test_an_empty_cell_is_nan_and_says_why():
    fit = FIT.update(subset="wool == 'A' | tension != 'H'")
    means = fit.means("wool")
    assert means.table["estimate"].isna().tolist() == [False, True]
    assert "a combination of predictors that the data does not have" in str(means)


def test_means_of_a_logarithm_are_geometric_means():
    table = FIT.update("log(breaks) ~ tension").means("tension").table
    geometric = np.exp(np.log(WARP["breaks"]).groupby(WARP["tension"]).mean())
    assert table["response"].tolist() == pytest.approx(geometric.tolist())


def test_power_is_pwrs():
    # pwr.f2.test(u = 2, v = 40, f2 = 1/9), and with u = 1 and power = 0.8, which gives v = 70.6.
    assert olslab.power(pre=0.1, df=2, df_residual=40) == pytest.approx(0.454397501)
    assert olslab.sample_size(pre=0.1, df=1, parameters=2) == 71 + 2


def test_a_standardized_difference_is_scaled_as_a_whole():
    slope = olslab.lm("I(mpg - qsec) ~ wt", CARS).standardized().coef.iloc[1]
    assert slope == pytest.approx((CARS["mpg"] - CARS["qsec"]).corr(CARS["wt"]))


def test_candidates_use_the_same_rows():
    air = olslab.dataset("airquality")
    fit = olslab.lm("Ozone ~ Wind", air)
    complete = olslab.lm("Ozone ~ Wind", air.dropna())
    pd.testing.assert_frame_equal(
        fit.add1("~ . + Solar.R").table, complete.add1("~ . + Solar.R").table
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: polars.from_pandas(table.astype({"tension": str})).cast(
            {"tension": polars.Enum(list("LMH"))}
        ),
        pyarrow.table,
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_other_kinds_of_table(convert):
    table = convert(WARP.reset_index(drop=True))
    fit = olslab.lm(FIT.formula, table)
    assert fit.coef.to_dict() == pytest.approx(FIT.coef.to_dict())
    assert fit.predict(table)["fit"].tolist() == pytest.approx(FIT.fitted.tolist())


def test_a_pickle_holds_only_the_columns_used():
    fit = olslab.lm("mpg ~ wt", CARS.assign(owner="A private name"))
    assert b"A private name" not in (saved := pickle.dumps(fit))
    assert str(pickle.loads(saved).summary()) == str(fit.summary())


def test_a_plot_leaves_the_users_settings():
    before = dict(rcParams)
    figure = LINE.plot()
    assert len(figure.axes) == 4 and figure._repr_png_().startswith(b"\x89PNG")
    assert dict(rcParams) == before


def test_side_by_side_in_each_markup():
    odd = olslab.lm("mpg ~ `a<b&_c`", CARS.assign(**{"a<b&_c": CARS["wt"]}))
    table = olslab.compare(odd, LINE)
    assert "-5.344***" in str(table) and "-3.878***" in str(table)
    assert "a&lt;b&amp;_c" in table.to_html()
    assert r"a$<$b\&\_c" in table.to_latex()
    assert r"a\<b\&\_c" in table.to_markdown()


def test_the_command_line(workspace):
    options = "--contrasts tension=contr.sum --anova 2 --means tension --by wool --robust HC3"
    printed = workspace.run_olslab("fit", "warpbreaks", FIT.formula, *options.split())
    assert "tension1" in printed and "Type II tests" in printed
    assert str(FIT.means("tension", "wool", vcov="HC3").pairs()) in printed


@pytest.mark.parametrize("which", ["scatter", "line", "smooth", "bands", "qq", "dffits"])
def test_each_kind_of_plot_shows_every_row(which):
    axes = olslab.lm("mpg ~ wt", CARS).plot(which).axes[0]
    counts = (
        len(c.get_segments() if which == "dffits" else c.get_offsets())
        for c in axes.collections
        if c.get_zorder() == 3
    )
    assert sum(counts) == len(CARS)


def test_type_3_with_a_covariance_matrix_does_not_depend_on_the_coding():
    summed = FIT.update(contrasts={"wool": "contr.sum", "tension": "contr.sum"})
    actual, expected = (
        fit.anova(type=3, vcov=fit.vcov("cluster", cluster=np.arange(54) % 9)).table
        for fit in (FIT, summed)
    )
    assert actual["statistic"][:-1].notna().all()
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-9)


def test_what_too_little_data_cannot_test_is_blank():
    gap = FIT.update(subset="wool == 'A' | tension != 'H'").anova(type=3).table["statistic"]
    assert gap.isna().to_dict() == {
        **dict.fromkeys(["(Intercept)", "wool", "tension", "Residuals"], True),
        "wool:tension": False,
    }
    two_clusters = LINE.hypothesis(["wt = 0", "hp = 0"], LINE.vcov("cluster", cluster="am"))
    assert two_clusters.table["statistic"].isna().all() and "blank test" in str(two_clusters)


def test_tukeys_p_values_for_many_pairs_are_scipys():
    rng, groups = np.random.default_rng(1), np.arange(120) % 30
    fit = olslab.lm("y ~ factor(g)", {"g": groups, "y": groups / 6 + rng.normal(size=120)})
    pairs = fit.means("factor(g)").pairs().table[::40]
    expected = stats.studentized_range.sf(2**0.5 * pairs["statistic"].abs(), 30, 90)
    assert pairs["p_value"].tolist() == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_a_search_uses_the_rows_that_are_complete_for_its_scope():
    air, scope = olslab.dataset("airquality"), "~ . + Solar.R + Temp"
    with pytest.warns(UserWarning, match="the 111 rows that are complete"):
        found = olslab.lm("Ozone ~ Wind", air).step(scope)
    complete = olslab.lm("Ozone ~ Wind", air.dropna()).step(scope)
    assert found.coef.to_dict() == pytest.approx(complete.coef.to_dict())


@pytest.mark.parametrize("response", ["log(breaks + 2)", "log(breaks, 3)", "log1p(breaks)"])
def test_means_go_back_through_any_logarithm(response):
    shift = {"log(breaks + 2)": 2, "log1p(breaks)": 1}.get(response, 0)
    table = FIT.update(f"{response} ~ tension").means("tension").table
    geometric = np.exp(np.log(WARP["breaks"] + shift).groupby(WARP["tension"]).mean())
    assert table["response"].tolist() == pytest.approx((geometric - shift).tolist())


def test_planned_contrasts_and_clusters_on_the_command_line(workspace):
    options = [
        "--contrasts=tension=low:2,-1,-1",
        "--contrasts=tension=rest:0,1,-1",
        "--cluster=wool",
    ]
    printed = workspace.run_olslab("fit", "warpbreaks", "breaks ~ tension", *options)
    planned = {"tension": {"low": [2, -1, -1], "rest": [0, 1, -1]}}
    fit = olslab.lm("breaks ~ tension", WARP, contrasts=planned)
    assert str(fit.summary(fit.vcov("cluster", cluster="wool"))) in printed
