"""Prediction intervals of weighted fits. Expected limits are from R's predict.lm(weights = )."""

import pickle

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.errors import OlslabError
from olslab.inference.prediction import compute_predictions

CARS = olslab.dataset("cars").assign(precision=lambda cars: 1 / cars["speed"] ** 2)
NEW_ROWS = pd.DataFrame({"speed": [10.0, 25.0]}, index=["a", "b"])
EXPECTED = np.array([[3.88359590047, 44.3942110596], [23.8299710263, 125.567300837]])


def predict_limits(fit, cases, **arguments):
    columns = compute_predictions(fit.model, cases, ["prediction"], **arguments)
    return np.column_stack([columns["prediction_lwr"], columns["prediction_upr"]])


@pytest.mark.parametrize("weights", ["1/speed^2", "precision", CARS["precision"].to_numpy()])
def test_fitted_rows_use_fitted_weights(weights):
    table = olslab.lm("dist ~ speed", CARS, weights).predict(interval="prediction")
    np.testing.assert_allclose(table[["lwr", "upr"]].iloc[-1], EXPECTED[1])


@pytest.mark.parametrize("weights", ["1/speed^2", "(mean(speed)/speed)^2", "precision"])
def test_new_rows_evaluate_weights_expression(weights):
    fit = pickle.loads(pickle.dumps(olslab.lm("dist ~ speed", CARS, weights)))
    table = fit.predict(NEW_ROWS.assign(precision=[1 / 100, 1 / 625]), "prediction")
    np.testing.assert_allclose(table[["lwr", "upr"]], EXPECTED)


@pytest.mark.parametrize("weights", ["precision", "1:50", CARS["precision"]])
def test_unknown_weights_are_requested(weights):
    fit = olslab.lm("dist ~ speed", CARS, weights)
    with pytest.raises(OlslabError, match="`weights=`"):
        fit.predict(CARS[["speed"]], "prediction")
    assert fit.predict(NEW_ROWS, "confidence").notna().all(axis=None)


@pytest.mark.parametrize(
    "weights",
    ["w", "1/speed^2", "~ 1/speed^2", [1 / 100, 1 / 625], pd.Series({"b": 1 / 625, "a": 1 / 100})],
)
def test_explicit_weights(weights):
    fit = olslab.lm("dist ~ speed", CARS, CARS["precision"])
    cases = NEW_ROWS.assign(w=[1 / 100, 1 / 625])
    np.testing.assert_allclose(predict_limits(fit, cases, weights=weights), EXPECTED)


def test_scalar_weight_applies_to_every_row():
    fit = olslab.lm("dist ~ speed", CARS, "precision")
    np.testing.assert_allclose(predict_limits(fit, NEW_ROWS, weights=1 / 625)[1], EXPECTED[1])


def test_explicit_column_on_fitted_rows():
    fit = olslab.lm("dist ~ speed", CARS, "1/speed^2", subset="speed > 7")
    limits = predict_limits(fit, None, weights="precision", data=CARS)
    np.testing.assert_allclose(limits, predict_limits(fit, None))


def test_zero_and_missing_weights():
    limits = predict_limits(olslab.lm("dist ~ speed", CARS), NEW_ROWS, weights=[0, np.nan])
    np.testing.assert_array_equal(limits, [[-np.inf, np.inf], [np.nan, np.nan]])


@pytest.mark.parametrize("weights", [-1, [1, -1], [1, 2, 3], "absent", "'text'", ["a", "b"]])
def test_invalid_weights_are_refused(weights):
    with pytest.raises(OlslabError, match="`weights`"):
        predict_limits(olslab.lm("dist ~ speed", CARS), NEW_ROWS, weights=weights)
