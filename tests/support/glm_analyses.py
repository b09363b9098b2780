"""Generalized linear analyses of every kind, on built-in and seeded made-up data."""

import numpy as np
import pandas as pd


def _build_entry(formula, family, **options):
    return {"data": "outcomes.csv", "formula": formula, "family": family, **options}


ANALYSES = {
    "table": {"data": "mtcars", "formula": "am ~ vs", "family": "binomial"},
    "logistic": {
        "data": "mtcars",
        "formula": "vs ~ mpg + am",
        "family": "binomial",
        "compact": "vs ~ mpg",
        "rivals": ["vs ~ wt"],
        "formats": ["slides", "qmd"],
    },
    "overdispersed": {
        "data": "warpbreaks",
        "formula": "breaks ~ wool + tension",
        "family": "poisson",
        "formats": ["slides"],
    },
    "gamma": {
        "data": "trees",
        "formula": "Volume ~ log(Girth)",
        "family": "Gamma",
        "anova_type": 1,
    },
    "text_response": _build_entry("answer ~ gappy * g", "binomial", anova_type=3),
    "grouped": _build_entry("cbind(hits, trials - hits) ~ x + I(2 * x)", "binomial"),
    "shares": _build_entry("I(hits / trials) ~ x", "binomial", link="probit", weights="trials"),
    "rates": _build_entry("count ~ g + x + offset(log(trials))", "poisson", length="short"),
    "weighted": _build_entry("count ~ poly(x, 2)", "quasipoisson", weights="w", subset="x > 1"),
    "one_share": _build_entry("I(x > 5) ~ 1", "binomial"),
    "no_intercept": _build_entry("count ~ 0 + g", "poisson", sections=["effects", "intervals"]),
}


def set_up(workspace):
    rng, row_count = np.random.default_rng(3), 90
    x, trials = rng.uniform(0, 10, row_count).round(2), rng.integers(5, 30, row_count)
    probabilities = 1 / (1 + np.exp(2 - 0.4 * x))
    columns = {
        "x": x,
        "gappy": np.where(np.arange(row_count) % 11 == 0, np.nan, x),
        "g": np.resize(["a", "<b>|$", "c"], row_count),
        "w": np.resize([1, 2, 0, 3, 1], row_count),
        "trials": trials,
        "hits": rng.binomial(trials, probabilities),
        "answer": np.where(rng.random(row_count) < probabilities, "yes", "no"),
        "count": rng.poisson(trials * np.exp(0.1 * x - 1)),
    }
    pd.DataFrame(columns).to_csv(workspace.path / "outcomes.csv", index=False)
    workspace.write_config(analyses=ANALYSES)
