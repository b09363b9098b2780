"""Means and slopes of computed and nested factors, against the record of means_toolbox.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.inference.multiplicity import compute_studentized_range_sf

RECORD = json.loads(Path(__file__).with_name("means_toolbox.json").read_text())
DATA = pd.DataFrame(RECORD["data"]).astype({"grade": "category"})


@pytest.mark.parametrize(
    "case", RECORD["cases"], ids=lambda case: "{formula}, {names}, {weights}".format(**case)
)
def test_estimates_and_pairs_match_emmeans(case):
    fit = olslab.lm(case["formula"], DATA, case["weights"])
    if case["along"]:
        means = fit.slopes(case["along"], case["names"], case["at"])
    else:
        means = fit.means(case["names"], case["by"], case["at"])
    for result, recorded in ((means, case["means"]), (means.pairs(), case["pairs"])):
        expected = np.array(recorded, dtype=float)
        np.testing.assert_allclose(result.table[["estimate", "std_error"]], expected[:, :2], 1e-8)
        np.testing.assert_allclose(result.table["p_value"], expected[:, 2], 1e-6, 1e-8)


def test_nested_levels_are_labelled_with_their_parents():
    means = olslab.lm("y ~ g / site", DATA).means("site")
    assert means.table["g"].tolist() == list("aabbbcc")
    assert means.pairs().table["contrast"][1] == "s1 a - s3 b"
    assert "site %in% g" in str(means)


def test_overall_mean_weights_parent_levels_equally():
    expected = DATA.groupby(["g", "site"])["y"].mean().groupby("g").mean().mean()
    means = olslab.lm("y ~ g / site", DATA).means("~ 1")
    assert means.table["estimate"].tolist() == pytest.approx([expected])


def test_proportional_weights_of_a_nested_model_are_taken_within_each_parent():
    # emmeans(lm(y ~ g / site + h, data), "g", weights = "proportional")
    table = olslab.lm("y ~ g / site + h", DATA).means("g", weights="proportional").table
    assert table["estimate"].tolist() == pytest.approx([3.813913, 6.779667, 8.725882])


def test_binned_covariate_with_unique_values_is_not_nested():
    data = DATA.assign(x=DATA["x"] + np.arange(len(DATA)) / 1000)
    fit = olslab.lm("y ~ h + factor(x > 4)", data)
    assert fit.means("h").pairs().table["estimate"][0] == pytest.approx(-fit.coef["hq"])


def test_printout_names_the_fixed_level_of_a_logical():
    assert "I(x > 3) is held at TRUE" in str(olslab.lm("y ~ h * I(x > 3)", DATA).means("h"))


def test_at_accepts_a_large_integer_level():
    fit = olslab.lm("y ~ factor(x)", DATA.assign(x=DATA["x"] * 100_000))
    estimates = fit.means("x", at={"x": 100_000}).table["estimate"]
    assert estimates.tolist() == pytest.approx([DATA["y"][DATA["x"] == 1].mean()])


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda fit: fit.means("log(x)"), "names"),
        (lambda fit: fit.means("factor(w > 1)"), "names"),
        (lambda fit: fit.means("pairwise ~ h"), "names"),
        (lambda fit: fit.means("~ h |"), "names"),
        (lambda fit: fit.means(1), "names"),
        (lambda fit: fit.means("h", by=[["g"]]), "by"),
        (lambda fit: fit.means("h", at={"log(x)": 1}), "at"),
        (lambda fit: fit.means("h", at={"x": np.nan}), "at"),
        (lambda fit: fit.means("h", at="list(x = 1)"), "at"),
        (lambda fit: fit.means("h", level="0.9"), "level"),
        (lambda fit: fit.slopes(None), "along"),
        (lambda fit: fit.slopes("x * w"), "along"),
        (lambda fit: fit.slopes("poly(x, 2)"), "along"),
        (lambda fit: fit.slopes("x > 20"), "along"),
        (lambda fit: fit.slopes("x", by="k"), "by"),
        (lambda fit: fit.means("g").pairs("hommel"), "adjust"),
        (lambda fit: fit.means("g").contrast("polynomial"), "weights"),
        (lambda fit: fit.means("g").contrast([[1, -1, 0]]), "weights"),
        (lambda fit: fit.means("g").contrast({"first": [1, -1]}), "weights"),
    ],
)
def test_unsupported_argument_is_named(call, parameter):
    fit = olslab.lm("y ~ g + h * log(x) + factor(w > 1)", DATA)
    with pytest.raises(olslab.OlslabError, match=f"`{parameter}`"):
        call(fit)


def test_verify_follows_an_unnamed_contrast(workspace, tmp_path):
    document = tmp_path / "contrast.Rout"
    document.write_text(
        '> means <- emmeans(lm(breaks ~ tension, warpbreaks), "tension")\n'
        "> contrast(means, list(c(1, -1, 0), c(1, 0, -1)))\n"
        " contrast    estimate   SE df t.ratio p.value\n"
        " c(1, -1, 0)     10.0 3.96 51   2.525  0.0147\n"
        " c(1, 0, -1)     14.7 3.96 51   3.718  0.0005\n"
    )
    assert "1 agrees, 0 differ, 0 unchecked" in workspace.run_olslab("verify", str(document))


def test_tukey_p_value_is_one_for_a_difference_of_rounding_error():
    assert compute_studentized_range_sf(np.geomspace(1e-17, 1e-13, 30), 21, 19) == pytest.approx(1)
