import json
from math import inf

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab import dataset
from olslab.manual.crosscheck import compare_manual_sums
from olslab.manual.model_comparison import ModelComparison
from olslab.models.qr import solve_least_squares
from olslab.models.spec import ModelSpec
from tests.r_parity.records import recorded

CARS = {"data": "cars", "formula": "dist ~ speed"}


def test_corrupt_manual_result_fails_the_run_and_deletes_the_report(workspace):
    workspace.write_config(analyses={"cars": CARS, "other": CARS})
    workspace.run_pipeline()
    original_contents = workspace.read_results()
    sums = workspace.read_json("cars/by_hand.json")
    workspace.write_file("results/cars/by_hand.json", json.dumps(sums | {"slope": 3.9325}))

    for _ in range(2):  # a second try must not get past it either
        output = workspace.run_pipeline(fails=True)
        assert "slope: by hand 3.9325, lm() 3.932408" in output
        assert not list((workspace.results / "cars").glob("report.*"))
        assert (workspace.results / "other/report.html").exists()

    (workspace.results / "cars/by_hand.json").unlink()
    workspace.run_pipeline()
    assert workspace.read_results() == original_contents


def test_the_lesson_shows_the_check(default_run):
    check = default_run.read_json("cars/crosscheck.json")
    assert all(abs(p["value"] - p["lm"]) <= p["tolerance"] < 1e-6 for p in check["pairs"])
    assert {pair["source"] for pair in check["pairs"]} == {"by hand", "linregress"}
    assert min(pair["digits"] or inf for pair in check["pairs"]) > 12
    assert "digits shared" in default_run.read_text("cars/report.md")


def generate_timestamps():
    rng = np.random.default_rng(1)
    stamp = 1_700_000_000 + 3600.0 * np.arange(200)
    return pd.DataFrame({"stamp": stamp, "y": stamp / 1e5 + rng.normal(size=200)})


def iterate_leaves(value):
    """Each number in nested sums, as its container and key."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from iterate_leaves(item) if isinstance(item, dict | list) else [(value, key)]


@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("dist ~ speed", lambda: dataset("cars")),
        ("mpg ~ wt * factor(cyl)", lambda: dataset("mtcars")),
        ("Employed ~ .", lambda: recorded("models.jsonl")[0]["longley"]),
        ("y ~ stamp", generate_timestamps),
    ],
)
def test_rounding_passes_and_an_error_in_any_quantity_does_not(formula, data):
    models = ModelComparison.from_spec(ModelSpec(formula), data())
    fits = [ModelSpec(formula).fit_frame(frame) for frame in (models.augmented, models.compact)]
    sums, _ = models.compute_manual_solution()

    def is_in_agreement():
        return all(
            pair.is_within_tolerance
            for pair in compare_manual_sums(sums, *fits, models.is_simple_regression)
        )

    assert is_in_agreement()
    for container, key in iterate_leaves(sums):
        original = container[key]
        container[key] = original * (1 + 1e-4) if original else 1.0
        assert not is_in_agreement(), key
        container[key] = original


def test_a_lesson_solves_its_model_once(workspace, monkeypatch):
    solved, distances = [], olslab.dataset("cars")["dist"]

    def record_solve(design, y, weights, tol):
        solved.append((design.column_count, weights is None, np.array_equal(y, distances)))
        return solve_least_squares(design, y, weights, tol)

    monkeypatch.setattr("olslab.models.linear.solve_least_squares", record_solve)
    workspace.write_config(analyses={"cars": CARS | {"extra_plots": True}})
    workspace.build_lessons()
    # The model, the mean, the Breusch–Pagan and RESET regressions, the fit without flagged rows,
    # and the remedy, whose response is transformed.
    assert solved == [
        (2, True, True),
        (1, True, True),
        (2, True, False),
        (4, True, False),
        (2, False, True),
        (2, True, False),
    ]
