"""Tests of nested models. Expected values are from R, or from the definitions with NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import olslab
from olslab.inference.anova import (
    compare_nested_models,
    compute_term_tests,
    compute_wald_test,
    is_nested,
)
from olslab.inference.coefficients import estimate_coefficients
from olslab.models.base import FittedModel
from olslab.models.families import GAUSSIAN
from olslab.models.spec import ModelSpec

MTCARS = olslab.dataset("mtcars")


def fit_model(formula, **arguments):
    return ModelSpec(formula, **arguments).fit_model(MTCARS)


def compute_rss(*columns):
    x = np.column_stack([np.ones(32), *(MTCARS[name] for name in columns)])
    return np.linalg.lstsq(x, MTCARS["mpg"])[1][0]


def test_fitted_models_submodels_and_wald_test_give_the_same_f():
    full = fit_model("mpg ~ wt + hp + qsec")
    full_rss = compute_rss("wt", "hp", "qsec")
    statistic = (compute_rss("wt") - full_rss) / 2 / (full_rss / 28)
    expected = pytest.approx((statistic, stats.f.sf(statistic, 2, 28)))
    for table in (
        compare_nested_models([fit_model("mpg ~ wt"), full]),
        compare_nested_models([full, fit_model("mpg ~ wt")]),
        compare_nested_models([full.fit_submodel({0, 1}), full], full),
    ):
        assert tuple(table.loc[2, ["statistic", "p_value"]]) == expected
    assert compute_wald_test(full, estimate_coefficients(full).select_subset([2, 3])) == expected


def test_models_of_equal_rank_have_no_test():
    table = compare_nested_models([fit_model("mpg ~ hp"), fit_model("mpg ~ wt")])
    assert table["p_value"].isna().all()


def test_submodels_require_the_full_model():
    model = fit_model("mpg ~ wt")
    with pytest.raises(TypeError, match="`full_model`"):
        compare_nested_models([model.fit_submodel({0}), model])


def test_fixed_dispersion_gives_chi_squared():
    family = replace(GAUSSIAN, has_estimated_dispersion=False)
    statistic, p_value = family.test_deviance_reduction(np.array([6, -6]), np.array([2, -2]), 1, 9)
    np.testing.assert_allclose([statistic, p_value], [[6, 6], [np.exp(-3)] * 2])


def test_type_2_adjusts_for_terms_that_do_not_contain_the_term():
    table = compute_term_tests(fit_model("mpg ~ wt * hp"), 2)
    assert table.loc["wt", "sum_sq"] == pytest.approx(compute_rss("hp") - compute_rss("wt", "hp"))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("mpg ~ I(wt + hp)", True), ("mpg ~ offset(wt)", True), ("mpg ~ qsec", False)],
)
def test_nesting_depends_on_the_column_space(formula, expected):
    assert is_nested(fit_model(formula), fit_model("mpg ~ wt + hp")) is expected


def test_restored_model_implements_the_protocol():
    spec = ModelSpec("mpg ~ wt + I(2 * wt)", weights="carb")
    model = spec.fit_model(MTCARS)
    restored = spec.restore_model(model.frame, model.export_state())
    assert isinstance(restored, FittedModel)
    np.testing.assert_array_equal(restored.estimate_coefficients(), model.estimate_coefficients())
    assert np.sum(restored.compute_residuals("pearson") ** 2) == pytest.approx(model.deviance)
