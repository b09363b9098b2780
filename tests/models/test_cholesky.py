import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import olslab
from olslab import parallel
from olslab.manual import crosscheck
from olslab.manual.model_comparison import ModelComparison
from olslab.models.cholesky import compute_cholesky_factor
from olslab.models.spec import ModelSpec

ROW_COUNT, PREDICTOR_COUNT = 30_000, 9


def generate_table(collinear_noise=1.0, response_noise=1.0):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(ROW_COUNT, PREDICTOR_COUNT))
    x[:, 1] = x[:, 0] + collinear_noise * x[:, 1]
    y = x.sum(axis=1) + response_noise * rng.normal(size=ROW_COUNT)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("scale", [1, 1e-90, 1e120])
def test_the_factor_equals_householders_in_any_units(scale):
    block = generate_table().to_numpy(copy=True)
    block[:, 3] *= scale
    expected = np.linalg.qr(block, mode="r")
    expected *= np.sign(expected.diagonal())[:, None]
    norms = np.linalg.norm(block, axis=0)
    assert_allclose(compute_cholesky_factor(block) / norms, expected / norms, rtol=0, atol=1e-14)


@pytest.mark.parametrize("scale", [0, 1e-160, 1e160, np.nan])
def test_a_column_whose_squares_are_out_of_range_is_left_to_qr(scale):
    block = generate_table().to_numpy(copy=True)
    block[:, 3] *= scale
    assert compute_cholesky_factor(block) is None


@pytest.mark.parametrize(
    ("collinear_noise", "response_noise", "uses_cholesky"),
    [(0.12, 1, True), (1, 0.2, True), (1e-4, 1, False), (1, 1e-6, False), (0, 1, False)],
)
def test_the_crosscheck_passes_on_both_sides_of_the_limit(
    collinear_noise, response_noise, uses_cholesky
):
    table, spec = generate_table(collinear_noise, response_noise), ModelSpec("y ~ .")
    assert (compute_cholesky_factor(table.to_numpy()) is not None) == uses_cholesky
    frames = ModelComparison.from_spec(spec, table)
    model, compact = spec.fit_frame(frames.augmented), spec.fit_frame(frames.compact)
    sums, columns = frames.compute_manual_solution()
    pairs = crosscheck.compare_manual_sums(sums, model, compact, False)
    pairs += crosscheck.compare_manual_rows(columns, model, compact)
    pairs += crosscheck.compare_with_scipy(model, False)
    assert [pair for pair in pairs if not pair.is_within_tolerance] == []


def test_a_level_that_only_the_last_block_holds():
    table = generate_table().assign(late=np.arange(ROW_COUNT) > ROW_COUNT - 5_000)
    fit = olslab.lm("y ~ .", table)
    expected = np.linalg.lstsq(fit.model_matrix().to_numpy(), table["y"])[0]
    assert_allclose(fit.coef, expected, rtol=0, atol=1e-13)


def test_the_bits_do_not_depend_on_the_thread_count(monkeypatch):
    table = generate_table()
    expected = olslab.lm("y ~ .", table).model.export_state()
    monkeypatch.setattr(parallel, "MAX_THREADS", 1)
    assert olslab.lm("y ~ .", table).model.export_state().tobytes() == expected.tobytes()
