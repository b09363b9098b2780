"""A high-cardinality factor is solved per level. The same columns, as numbers, are not."""

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.stats import assumptions


def generate_data():
    rng, n = np.random.default_rng(5), 400
    g = np.append(rng.integers(40, size=n - 1), 40)  # the last level has one row
    table = pd.DataFrame({"g": [f"g{k:02}" for k in g], "x": rng.normal(2000, 3, n)})
    table = table.assign(h=rng.choice(["a", "b"], n), w=rng.integers(0, 4, n), size=g**2.0)
    return table.assign(y=table["x"] / 2 + np.sin(g) + rng.normal(size=n))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ x + g + h", "y ~ 0 + g + x", "y ~ g + size + x"])
def test_grouped_design_matches_dense_design(formula, weights):
    data = generate_data()
    fit = olslab.lm(formula, data, weights)
    columns = fit.model_matrix().drop(columns="(Intercept)", errors="ignore").add_prefix("_")
    terms = " + ".join(f"`{name}`" for name in columns) + " - 1" * ("0" in formula)
    dense_fit = olslab.lm(f"y ~ {terms}", data.join(columns), weights)
    assert fit.model.design.grouped and not dense_fit.model.design.grouped
    for result in (
        lambda model_fit: model_fit.tidy().iloc[:, 1:],
        lambda model_fit: model_fit.vcov("HC1"),
        lambda model_fit: model_fit.influence(),
        lambda model_fit: model_fit.predict(interval="prediction"),
        lambda model_fit: assumptions.breusch_pagan(model_fit.model)["statistic"],
        lambda model_fit: assumptions.reset(model_fit.model).get("statistic", 0),
    ):
        np.testing.assert_allclose(result(fit), result(dense_fit), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ x + g + h", "y ~ g + size + x"])
def test_manual_solution_agrees(workspace, formula):
    generate_data().to_csv(workspace.path / "d.csv", index=False)
    entry = {"data": "d.csv", "formula": formula}
    options = {"weights": "w", "compact": "y ~ g"} if "x" in formula else {"weights": "w"}
    workspace.write_config(analyses={"a": entry, "b": entry | options})
    workspace.build_lessons()
    assert (
        workspace.read_json("a/crosscheck.json")["passed"]
        and workspace.read_json("b/crosscheck.json")["passed"]
    )
