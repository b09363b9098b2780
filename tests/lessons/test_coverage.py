"""Each kind of interval in a lesson covers its true value in about `LEVEL` of simulated samples."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import olslab
from olslab.inference import effect_curves
from olslab.inference.model_structure import ModelStructure
from olslab.lessons.findings import claims
from olslab.models.predictors import extract_predictors
from olslab.stats.sensitivity import refit_with_robust_errors

LEVEL = 0.9  # at 0.95, this few samples could not detect an interval that is too wide
SAMPLE_COUNT, ROW_COUNT = 120, 40
COEFFICIENTS = np.array([1.0, 0.2, 0.5, -0.3])  # (Intercept), x, gb, x:gb
PREDICTORS = pd.DataFrame(
    {
        "x": np.linspace(1, 6, ROW_COUNT),
        "g": np.resize(["a", "b", "b"], ROW_COUNT),
    }
)
NEW_ROWS = pd.DataFrame({"x": [1.5, 3, 7], "g": ["a", "b", "a"]})


def compute_mean(x, g):
    intercept, slope, shift, slope_change = COEFFICIENTS
    return intercept + slope * x + (g == "b") * (shift + slope_change * x)


def draw_errors(rng, weights, rows):
    """The standard deviation is 0.1 or, with `weights` of 1 / x^2, 0.1 x."""
    return rng.normal(0, 0.1 if weights is None else 0.1 * rows["x"], len(rows))


def simulate_sample(rng, weights, panel):
    """For one sample, yields each interval's name, lower limits, upper limits and true values."""
    x, g = PREDICTORS["x"].to_numpy(), PREDICTORS["g"].to_numpy()
    errors = draw_errors(rng, weights, PREDICTORS)
    data = PREDICTORS.assign(y=np.exp(compute_mean(x, g) + errors))
    fit = olslab.lm("log(y) ~ x * g", data, weights)
    yield "coefficient", *fit.confint(LEVEL).to_numpy().T, COEFFICIENTS

    robust = refit_with_robust_errors(fit.model, 1 - LEVEL)["coefficients"]
    estimates, std_errors = np.array([[row["estimate"], row["std_error"]] for row in robust]).T
    margins = stats.t.ppf((1 + LEVEL) / 2, fit.df_residual) * std_errors
    yield "robust", estimates - margins, estimates + margins, COEFFICIENTS

    table = fit.predict(None, "prediction", LEVEL)
    replicate = compute_mean(x, g) + draw_errors(rng, weights, PREDICTORS)
    yield "prediction at fitted rows", table["lwr"], table["upr"], replicate

    table = effect_curves.compute_bands(fit.model, NEW_ROWS, LEVEL)
    means = compute_mean(NEW_ROWS["x"].to_numpy(), NEW_ROWS["g"].to_numpy())
    yield "mean", table["confidence_lwr"], table["confidence_upr"], means
    responses = means + draw_errors(rng, weights, NEW_ROWS)
    yield "prediction", table["prediction_lwr"], table["prediction_upr"], responses

    table = effect_curves.compute_effect_curves(fit.model, [panel], LEVEL, [])
    means = compute_mean(table["x"].to_numpy(), table["group"].to_numpy())
    yield "effect band", table["confidence_lwr"], table["confidence_upr"], means
    responses = means + draw_errors(rng, weights, table)
    yield "prediction band", table["prediction_lwr"], table["prediction_upr"], responses

    table = fit.means("g", level=LEVEL).table
    means = compute_mean(x.mean(), np.array(["a", "b"]))
    yield "marginal mean", table["lower"], table["upper"], means
    yield "back-transformed mean", table["response_lower"], table["response_upper"], np.exp(means)

    table = fit.slopes("x", "g", level=LEVEL).table
    yield "simple slope", table["lower"], table["upper"], COEFFICIENTS[1] + [0, COEFFICIENTS[3]]

    parallel = data.assign(y=np.exp(1 + 0.2 * x + 0.5 * (g == "b") + errors))
    fit = olslab.lm("log(y) ~ x + g", parallel, weights)
    structure = ModelStructure(fit.model)
    for block, expected in zip(structure.blocks, (0.2, 0.5), strict=True):
        claim = claims.build_block_claim(fit, structure, block, LEVEL, is_sequential=False)
        size, change = claim["size"], claim["change"]
        yield claim["kind"], size["lower"], size["upper"], expected
        yield f"percent {claim['kind']}", change["lower"], change["upper"], 100 * np.expm1(expected)


def simulate_coverage(weights):
    """For each interval, the proportion of samples in which it covers each true value."""
    rng, hits = np.random.default_rng(1), defaultdict(list)
    model = olslab.lm("sin(x) ~ x * g", PREDICTORS).model
    panel = effect_curves.build_effect_panels(model, extract_predictors(model, PREDICTORS))[0]
    for _ in range(SAMPLE_COUNT):
        for name, *arrays in simulate_sample(rng, weights, panel):
            lower, upper, expected = map(np.asarray, arrays)
            hits[name].append((lower <= expected) & (expected <= upper))
    return {name: np.mean(values, axis=0) for name, values in hits.items()}


@pytest.mark.parametrize("weights", [None, "1 / x^2"])
def test_intervals_have_nominal_coverage(weights):
    coverage = simulate_coverage(weights)
    # Binomial quantiles. The pointwise bound is lower because a band has hundreds of points.
    minimum, maximum = stats.binom.interval(0.999, SAMPLE_COUNT, LEVEL)
    pointwise_minimum = stats.binom.ppf(1e-6, SAMPLE_COUNT, LEVEL)
    failures = {
        name: (values.mean(), values.min())
        for name, values in coverage.items()
        if not minimum <= SAMPLE_COUNT * values.mean() <= maximum
        or SAMPLE_COUNT * values.min() < pointwise_minimum
    }
    assert failures == {}
