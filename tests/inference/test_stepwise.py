"""The search path, against the trace of R's step(lm(mpg ~ ., mtcars))."""

import pytest

import olslab
from olslab.inference.stepwise import NO_CHANGE_LABEL, compute_aic, iterate_stepwise
from olslab.models.spec import ModelSpec

MTCARS = olslab.dataset("mtcars")


def run_search(formula, scope=None):
    spec = ModelSpec(formula)
    model = spec.fit_model(MTCARS)
    return list(iterate_stepwise(model, spec, MTCARS, scope, None, 2, ModelSpec.fit_model))


def test_backward_path_matches_r():
    steps = run_search("mpg ~ .")
    criteria = [compute_aic(step.candidates[NO_CHANGE_LABEL], 32, 2) for step in steps]
    expected = [70.9, 68.92, 66.97, 65.12, 63.46, 62.16, 61.52, 61.31]
    assert criteria == pytest.approx(expected, abs=0.005)
    assert list(steps[-1].candidates) == ["<none>", "- wt", "- qsec", "- am"]


def test_candidates_respect_marginality_and_the_lower_scope():
    scope = {"lower": "~ wt", "upper": "~ wt * hp * qsec"}
    candidates = run_search("mpg ~ wt + hp", scope)[0].candidates
    assert set(candidates) == {"<none>", "- hp", "+ qsec", "+ wt:hp"}


def test_aliased_term_is_dropped_first():
    assert run_search("mpg ~ drat + wt + I(2 * wt)")[1].model.aliased_columns.size == 0
