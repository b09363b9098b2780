"""Prediction intervals in weighted lessons. Expected limits are from R's predict.lm()."""

import numpy as np
import pandas as pd
import pytest

import olslab

CARS = olslab.dataset("cars")
LIMITS = ["prediction_lwr", "prediction_upr"]
LIMITS_AT_25 = [23.8299710263, 125.567300837]  # speed 25, weight 1/625


def build_lesson(workspace, weights, **settings):
    CARS.assign(w=1 / CARS["speed"] ** 2).to_csv(workspace.path / "cars.csv", index=False)
    entry = {"data": "cars.csv", "formula": "dist ~ speed", "weights": weights, **settings}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    return workspace.read_text("a/report.md")


def test_expression_weights_set_the_band_table_and_code(workspace):
    report = build_lesson(workspace, "1 / speed^2", predict={"speed": 25})
    for name in ("bands", "effect_curves", "predictions", "intervals"):
        np.testing.assert_allclose(
            workspace.read_table(f"a/{name}.csv")[LIMITS].iloc[-1], LIMITS_AT_25
        )
    assert (
        CARS["dist"].between(*workspace.read_table("a/intervals.csv")[LIMITS].T.values).sum() == 49
    )
    assert r"\sqrt{ 625 + " in report
    assert "weights = ~ 1/speed^2" in report
    assert "weights = ~ 1/speed^2" in workspace.read_text("a/analysis.R")


def test_column_weights_state_the_assumed_weight_and_omit_the_band(workspace):
    report = build_lesson(workspace, "w", predict={"speed": 15})
    np.testing.assert_allclose(
        workspace.read_table("a/intervals.csv")[LIMITS].iloc[-1], LIMITS_AT_25
    )
    np.testing.assert_allclose(
        workspace.read_table("a/predictions.csv")[LIMITS].iloc[0], [10.6743132132, 71.3099820481]
    )
    band = workspace.read_table("a/bands.csv")
    assert band[LIMITS].isna().all(axis=None) and band["confidence_lwr"].notna().all()
    for text in ("median weight, 0.004444", "weights=0.004444", "weights = 0.004444"):
        assert text in report
    assert "No prediction band is drawn" in report and "wider prediction band" not in report


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("weights_one_panel", [True, False]),
        ("weights_by_group", [True, True]),
        ("weights_negative_case", [False]),
    ],
)
def test_a_panel_has_a_band_only_if_it_determines_the_weights(lesson, name, expected):
    band = pd.read_csv(lesson(name) / "bands.csv")
    assert band["fit"].notna().all()
    assert (band.groupby("panel")["prediction_lwr"].count() > 0).tolist() == expected


@pytest.mark.parametrize(("weights", "expected"), [("1 / speed^2", True), (CARS["speed"], False)])
def test_plot_legend_lists_only_drawn_bands(weights, expected):
    (legend,) = olslab.lm("dist ~ speed", CARS, weights).plot("bands").legends
    assert ("95% prediction band" in [text.get_text() for text in legend.texts]) == expected


def test_prose_defines_weighted_residuals_and_excludes_the_intercept(workspace):
    report = build_lesson(workspace, "1 / speed^2")
    assert "multiplied by the root of its row's weight" in report
    # With HC3 errors, the intercept's p-value goes from 0.0054 to 0.063.
    assert "No conclusion changes" in report and "No conclusion rests on the intercept" in report


def test_a_class_uses_the_weights_or_refuses_the_question(workspace):
    entry = {"data": "cars", "formula": "dist ~ speed", "weights": "1 / speed^2"}
    entry |= {"n": 50, "seed": 1, "variants": 1}
    workspace.write_config(classes={"c": entry | {"questions": ["prediction_interval"]}})
    assert "'prediction_interval' is not available for this model" in workspace.run_pipeline(
        fails=True
    )

    answer = "predict(fit, data.frame(speed = 25), interval = 'prediction')[2]"
    question = {"id": "lower", "ask": "What is the lower limit?", "answer": answer}
    workspace.write_config(classes={"c": entry | {"questions": [question]}})
    workspace.run_pipeline()
    assert workspace.read_table("c/key.csv")["answer"][0] == pytest.approx(LIMITS_AT_25[0])
