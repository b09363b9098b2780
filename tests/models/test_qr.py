from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import olslab
from olslab import parallel


def compute_exact_coefficients(x, y, weights):
    """The normal equations, solved in rational numbers."""
    rational = np.vectorize(Fraction, otypes=[object])
    system = (rational(x).T * rational(weights)) @ rational(np.column_stack([x, y]))
    for k in range(len(system)):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    return system[:, -1].astype(float)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_nearly_collinear_polynomial_keeps_its_digits(weighted):
    rng = np.random.default_rng(1)
    x, weights = rng.uniform(10, 20, 40), rng.uniform(1, 2, 40) ** weighted
    data = {"x": x, "y": np.sin(x) + rng.normal(size=40)}
    fit = olslab.lm("y ~ poly(x, 9, raw = TRUE)", data, weights, tol=1e-12)
    exact = compute_exact_coefficients(fit.model_matrix().to_numpy(), data["y"], weights)
    assert_allclose(fit.coef, exact, rtol=1e-11)


def test_a_timestamp_keeps_its_digits():
    rng = np.random.default_rng(2)
    data = {"t": 1.7e9 + rng.uniform(0, 3600, 30), "y": rng.normal(size=30)}
    fit = olslab.lm("y ~ t", data)
    exact = compute_exact_coefficients(fit.model_matrix().to_numpy(), data["y"], np.ones(30))
    assert_allclose(fit.coef, exact, rtol=1e-12)


@pytest.fixture(scope="module")
def large_data():
    rng, n = np.random.default_rng(3), 70_001
    data = pd.DataFrame({"x": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    return data.assign(y=data.x + rng.normal(size=n), w=rng.integers(0, 4, n))


def test_many_blocks_give_the_textbook_answer(large_data):
    fit = olslab.lm("y ~ x * g", large_data, "w")
    root, counted = np.sqrt(large_data["w"].to_numpy()), large_data["w"] > 0
    x = root[:, None] * fit.model_matrix().to_numpy()
    bread = np.linalg.inv(x.T @ x)
    coef = bread @ x.T @ (root * large_data.y)
    residuals, hat = root * large_data.y - x @ coef, np.einsum("ij,jk,ik->i", x, bread, x)
    assert_allclose(fit.coef, coef, rtol=1e-9)
    assert_allclose(fit.influence()["hat"], hat[counted], rtol=1e-9)
    filling = (x.T * (residuals / (1 - hat)).to_numpy() ** 2) @ x
    assert_allclose(fit.vcov("HC3"), bread @ filling @ bread, rtol=1e-8)


def test_the_bits_do_not_depend_on_the_threads(large_data, monkeypatch):
    several = olslab.lm("y ~ x * g", large_data, "w").influence()
    monkeypatch.setattr(parallel, "MAX_THREADS", 1)
    assert olslab.lm("y ~ x * g", large_data, "w").influence().equals(several)
