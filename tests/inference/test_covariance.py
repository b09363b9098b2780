"""Sandwich covariances and adjusted p-values, against their definitions."""

import numpy as np
import pytest
from scipy import stats

import olslab
from olslab.inference.covariance import compute_covariance_root
from olslab.inference.estimates import Estimates
from olslab.inference.multiplicity import adjust_for_multiplicity

FIT = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"), weights="carb")
LAGS = np.abs(np.subtract.outer(np.arange(32), np.arange(32)))
IS_SAME_CLUSTER = np.equal.outer(*[olslab.dataset("mtcars")["gear"].to_numpy()] * 2)


@pytest.mark.parametrize(
    ("kind", "options", "kernel"),
    [
        ("HC0", {}, np.eye(32)),
        ("HC1", {}, np.eye(32) * 32 / 29),
        ("NeweyWest", {"lag": 3}, np.maximum(1 - LAGS / 4, 0)),
        ("cluster", {"cluster": "gear"}, IS_SAME_CLUSTER * (3 / 2) * (31 / 29)),
    ],
)
def test_sandwich_matches_its_definition(kind, options, kernel):
    x, _, weights = FIT.arrays()
    bread = np.linalg.inv(x.T @ (weights[:, None] * x))
    scores = x * (weights * FIT.residuals.to_numpy())[:, None]
    expected = bread @ scores.T @ kernel @ scores @ bread
    np.testing.assert_allclose(FIT.vcov(kind, **options), expected, rtol=1e-9)


def test_singular_covariance_has_a_root_but_no_wald_statistic():
    covariance = np.outer([1.0, 2e6], [1.0, 2e6])
    root = compute_covariance_root(covariance)
    np.testing.assert_allclose(root @ root.T, covariance)
    assert np.isnan(Estimates(np.ones(2), root, 1.0, 10).compute_wald_statistic())


def test_holm_adjustment_is_monotone_and_skips_missing_values():
    values = stats.t.isf(np.array([0.03, 0.01, np.nan, 0.04]) / 2, 10)
    p_values, _ = adjust_for_multiplicity(Estimates(values, np.eye(4), 1.0, 10), "holm", 0.95, 4)
    np.testing.assert_allclose(p_values, [0.06, 0.03, np.nan, 0.06])
