"""IRLS and separation, against mathematics."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

from olslab.models.spec import ModelSpec


def generate_table(row_count, level_count, seed=1):
    rng = np.random.default_rng(seed)
    x, g = rng.normal(size=row_count), rng.integers(level_count, size=row_count)
    count = rng.poisson(np.exp(1 + x / 2 + g / level_count))
    return pd.DataFrame({"x": x, "g": g, "count": count, "y": (count > 3).astype(int)})


@pytest.mark.parametrize("formula", ["count ~ x", "count ~ factor(g) + x", "count ~ I(2*x) + x"])
def test_estimates_solve_the_score_equations_and_are_restored_exactly(formula):
    spec = ModelSpec(formula, family="poisson")
    model = spec.fit_model(generate_table(20_000, 40))
    assert bool(model.design.grouped) == ("factor" in formula)
    # The squared norm of the standardized score is the deviance that a further step would remove.
    score = model.compute_residuals() @ model.compute_q_block()
    assert score @ score < 1e-8
    restored = spec.restore_model(model.frame, model.export_state())
    assert restored.fit_statistics == model.fit_statistics
    assert_array_equal(restored.leverage, model.leverage)
    assert_array_equal(restored.coef, model.coef)


@pytest.mark.parametrize(("shift", "scale"), [(1.7e9, 1e3), (0, 1e-9), (0, 1e12)])
def test_slope_follows_the_units_of_its_predictor(shift, scale):
    spec, data = ModelSpec("y ~ x", family="binomial"), generate_table(200, 3)
    model = spec.fit_model(data.assign(x=shift + scale * data["x"]))
    assert model.convergence_message is None
    assert_allclose(model.coef[1] * scale, spec.fit_model(data).coef[1], rtol=1e-8)


@pytest.mark.parametrize(("family", "scale"), [("gaussian", 1e-8), ("inverse.gaussian", 1e12)])
def test_log_link_slope_ignores_the_units_of_the_response(family, scale):
    data = generate_table(200, 3)
    original, scaled = (
        ModelSpec(f"I({x} * (count + 1)) ~ x", family=family, link="log").fit_model(data)
        for x in (1, scale)
    )
    assert scaled.converged
    assert_allclose(scaled.coef[1], original.coef[1], rtol=1e-4)  # the root of the stopping rule


def test_log_binomial_starts_without_starting_values():
    """The first step from R's start gives a probability above 1."""
    data = pd.DataFrame({"x": np.repeat([0, 1], 10), "y": [1] * 2 + [0] * 8 + [1] * 9 + [0]})
    model = ModelSpec("y ~ x", family="binomial", link="log").fit_model(data)
    assert_allclose(np.exp(model.coef), [0.2, 4.5], rtol=1e-6)


def find_separable_rows(x, signs):
    """Solve the definition directly: maximize Σ t with s x·d ≥ t and 0 ≤ t ≤ 1."""
    (row_count, column_count), is_bound = x.shape, signs != 0
    program = linprog(
        np.r_[np.zeros(column_count), -1.0 * is_bound],
        np.hstack([-signs[:, None] * x, np.eye(row_count)]),
        np.zeros(row_count),
        np.hstack([x, np.zeros((row_count, row_count))])[~is_bound],
        np.zeros((~is_bound).sum()),
        [(None, None)] * column_count + [(0, 1)] * row_count,
    )
    return np.flatnonzero(program.x[column_count:] > 0.5)


@pytest.mark.parametrize(
    ("family", "link"),
    [("binomial", x) for x in ("logit", "probit", "cloglog", "cauchit")] + [("poisson", "log")],
)
def test_separated_rows_are_those_of_the_linear_program(family, link):
    separated_count = 0
    for seed in range(40):
        data = generate_table(10 + seed, 4, seed).round(seed % 3)
        formula = "y ~ x * factor(g)" if seed % 2 else "y ~ x + factor(g)"
        model = ModelSpec(formula, family=family, link=link).fit_model(data)
        signs = data["y"].to_numpy() * (2 if family == "binomial" else 1) - 1
        expected = find_separable_rows(model.design.build_block(), signs)
        assert_array_equal(model.separation.row_indices if model.separation else [], expected)
        separated_count += bool(model.separation)
    assert 0 < separated_count < 40


@pytest.mark.parametrize(
    ("response", "expected_terms"),
    [("x > 0", ["x"]), ("x + z > 0", ["x", "z"]), ("y * (g > 0)", ["factor(g)"]), ("0 * y", [])],
)
def test_separating_terms_are_minimal(response, expected_terms):
    data = generate_table(500, 3).assign(z=np.random.default_rng(3).normal(size=500))
    model = ModelSpec(f"I({response}) ~ x + factor(g) + z", family="binomial").fit_model(data)
    assert model.separation
    assert model.separating_terms == expected_terms


def test_rare_separated_level_is_found_among_many_rows():
    """The stopping rule is met while that level's coefficient is still moderate."""
    data = generate_table(100_000, 3)
    data.loc[:1, ["g", "y"]] = 9, 1
    model = ModelSpec("y ~ x + factor(g)", family="binomial").fit_model(data)
    assert model.converged
    assert np.isnan(model.estimate_coefficients()).tolist() == [False] * 4 + [True]
