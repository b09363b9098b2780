"""Resampling, contrasts, marginal effects and robust errors, against inference_toolbox.R."""

import os
from collections import Counter

import numpy as np
import pytest

import olslab
from tests.r_parity.records import read_records, recorded, run_r

TABLES, CASES = recorded("inference_toolbox.jsonl")
MEANS_COLUMNS = ["estimate", "std_error", "df", "lower", "upper", "statistic", "p_value"]
# R integrates the multivariate t by Monte Carlo, with a stated absolute error of 0.001.
MONTE_CARLO_CALLS = ("dunnett", "consec")
# R finds these critical values to about four decimals.
ROOT_FINDING_CALLS = ("pairs", "dunnettx")


def build_calls(fit, seed):
    link_means, means = fit.means("g"), fit.means("g", type="response")

    def tabulate_tests(vcov):
        return fit.tidy(vcov).iloc[:, 1:]

    def list_losses():
        summary = fit.cross_validate(4, seed=seed).glance()
        return [[summary[k]] for k in ("rmse", "mae", "mean_deviance", "log_loss") if k in summary]

    def list_permutation_statistics():
        test = fit.run_permutation_test("g:x" if "g * x" in fit.formula else "g", 19, seed=seed)
        return np.r_[test.table["statistic"], test.draws][:, None]

    def tabulate_bootstrap():
        table = fit.bootstrap_coefficients(20, seed=seed, level=0.9).table
        return table[["std_error", "lower", "upper"]]

    at = {"g": ["a", "d"], "x": [2, 5]}
    return {
        "link_means": lambda: link_means,
        "response_means": lambda: means,
        "proportional": lambda: fit.means("g", weights="proportional"),
        "proportional_at": lambda: fit.means("h", at=at, weights="proportional"),
        "robust_means": lambda: fit.means("g", "h", vcov="HC4", type="response"),
        "slopes": lambda: fit.slopes("x", "h", weights="proportional"),
        "pairs": means.pairs,
        "scheffe": lambda: link_means.pairs("scheffe"),
        "sidak": lambda: link_means.contrast("revpairwise", "sidak"),
        "dunnettx": lambda: link_means.contrast("trt.vs.ctrl", ref="a"),
        "dunnett": lambda: means.contrast("trt.vs.ctrlk", "dunnett"),
        "consec": lambda: link_means.contrast("consec"),
        "poly": lambda: link_means.contrast("poly"),
        "eff": lambda: means.contrast("eff"),
        "del_eff": lambda: link_means.contrast("del.eff", "holm"),
        "marginal_effects": lambda: fit.compute_marginal_effects(["x", "g"]).table.iloc[:, 2:4],
        "hc1": lambda: tabulate_tests("HC1"),
        "hc3": lambda: tabulate_tests("HC3"),
        "hc4": lambda: tabulate_tests("HC4"),
        "clustered": lambda: tabulate_tests(fit.vcov("cluster", cluster="firm")),
        "two_way": lambda: np.diag(fit.vcov("cluster", cluster=["firm", "year"]))[:, None],
        "newey_west": lambda: tabulate_tests(fit.vcov("NeweyWest", lag=3)),
        "bootstrap": tabulate_bootstrap,
        "cross_validation": list_losses,
        "permutation": list_permutation_statistics,
    }


def filter_lines(lines):
    """Drop our own notes, and emmeans' advice to call regrid(), which we lack."""
    lines = (line.removesuffix("Consider using").rstrip() for line in lines)
    return [line for line in lines if line and not line.startswith("NOTE") and "regrid" not in line]


def assert_means_match(name, result, expected, expected_lines):
    actual, tolerances = result.table[MEANS_COLUMNS].to_numpy(), np.full(expected.shape, 1e-8)
    if name in MONTE_CARLO_CALLS:
        tolerances[:, 3:5] = 0.03 * np.abs(expected[:, 3:5] - expected[:, :1])
        tolerances[:, 6] = 0.002
    else:
        lines = filter_lines(expected_lines)
        assert filter_lines(str(result).splitlines())[: len(lines)] == lines
    if name in ROOT_FINDING_CALLS:
        tolerances[:, 3:5] = 2e-4 * np.abs(expected[:, 3:5] - expected[:, :1])
    tolerances = np.nan_to_num(tolerances, posinf=0)
    assert np.isclose(actual, expected, rtol=1e-7, atol=tolerances).all(), (actual, expected)


def assert_case_matches(case, data):
    if case["family"]:
        options = {key: case[key] for key in ("family", "link", "weights")}
        fit = olslab.glm(case["formula"], data, **options)
    else:
        fit = olslab.lm(case["formula"], data, case["weights"])
    calls = build_calls(fit, case["seed"])
    for name, record in case["results"].items():
        expected = np.array(record["numbers"], dtype=float)
        try:
            if "text" in record:
                assert_means_match(name, calls[name](), expected, record["text"])
            else:
                np.testing.assert_allclose(calls[name](), expected, rtol=1e-6, atol=1e-10)
        except Exception as error:
            error.add_note(f"{name} of {case['formula']}, {case['family']}, seed {case['seed']}")
            raise


@pytest.mark.parametrize("case", CASES, ids=lambda case: "{family}: {formula}".format(**case))
def test_recorded_models(case):
    assert_case_matches(case, TABLES[case["data"]])


@pytest.mark.tools
def test_random_models():
    seed, count = os.environ.get("OLSLAB_SEED", 1), int(os.environ.get("OLSLAB_DESIGNS", 21))
    tables, cases = read_records(run_r("inference_toolbox.R", seed, count))
    for case in cases:
        assert_case_matches(case, tables[case["data"]])
    covered = Counter((name, bool(case["family"])) for case in cases for name in case["results"])
    assert len(covered) == 2 * 25 - 1  # a GLM has no permutation test
