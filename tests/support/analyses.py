"""Analyses of every kind that the lesson has to follow, on seeded made-up data."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

ODD = {"x": "<script>alert(1)</script>", "g": '=a|b $x$ {{7*7}} "q"', "y": "größe `y` *_z_*"}
ODD_LEVELS = ["=1+1", "<b>|$y$</b>", "_it's {{ é }}", '"); stop("x']


def _quote_name(name):
    return "`" + name.replace("`", "\\`") + "`"


def _build_entry(formula, **options):
    return {"data": "made.csv", "formula": formula, **options}


ANALYSES = {
    "falling": _build_entry("down ~ x", predict={"x": [-50, 5]}),
    "no_effect": _build_entry("unrelated ~ x"),
    "no_outliers": _build_entry("even ~ step"),
    "mean_only": _build_entry("y ~ 1"),
    "origin": _build_entry("y ~ 0 + x"),
    "logs": _build_entry("log(y) ~ log(x)", subset="x > 2"),
    "curve": _build_entry("y ~ poly(x, 3)", compact="y ~ x", row_order="stamp"),
    "groups": _build_entry("y ~ g", extra_plots=True),
    "interaction": _build_entry(
        "y ~ x * g + z", compact="y ~ x + g", predict={"x": [2, 8], "g": "b", "z": 0}
    ),
    "two_numbers": _build_entry("y ~ x * z", sample={"n": 25, "seed": -4}, code="python"),
    "weighted": _build_entry(
        "gappy ~ x + flag + offset(z)", weights="w", compact="gappy ~ x + offset(z)"
    ),
    "aliased": _build_entry("y ~ x + I(2 * x) + g:flag"),
    "centred": _build_entry("y ~ I(x - mean(x)) + relevel(factor(w), ref = '2')"),
    "releveled": _build_entry("y ~ relevel(factor(g), ref = 'b') + ordered(w)"),
    "lone_row": _build_entry("y ~ x + I(step == 1)", extra_plots=True),
    "removed": _build_entry("y ~ x + g + z - g"),
    "scaled": _build_entry("scale(y) ~ x + z", subset="g != 'a'", compact="scale(y) ~ x"),
    "nested": _build_entry("y ~ g / site"),
    "binned": _build_entry("y ~ g + cut(x, 3)"),
    "timestamp": _build_entry("y ~ stamp"),
    "collinear": _build_entry("y ~ year + I(year^2) + stamp"),
    "perfect": _build_entry("exact ~ x", extra_plots=True),
    "two_rows": _build_entry("y ~ x", sample={"rows": [1, 2]}),
    "three_rows": _build_entry("y ~ x", sample={"n": 3, "seed": 1}),
    "one_wild_row": _build_entry("wild ~ step"),
    "dated": {
        "data": "typed.parquet",
        "formula": "y ~ day + grade",
        "predict": {"day": "2024-03-01", "grade": "mid"},
    },
    "after_a_date": {
        "data": "typed.parquet",
        "formula": "y ~ day + I(day >= '2024-03-01')",
        "subset": "day > '2024-01-05'",
    },
    "dated_subset": {
        "data": "typed.parquet",
        "formula": "y ~ log(day)",
        "subset": "day > '2024-02-01'",
    },
    "labels": {"data": "labelled.sav", "formula": "y ~ ed", "subset": "ed != 8"},
    "codes": {"data": "labelled.sav", "formula": "y ~ log(ed)", "subset": "ed != 'low'"},
    "labels_and_codes": {"data": "labelled.sav", "formula": "y ~ ed + x:as.numeric(ed)"},
    "labels_against_codes": {"data": "labelled.sav", "formula": "y ~ ed", "compact": "y ~ log(ed)"},
    "codes_against_labels": {
        "data": "labelled.sav",
        "formula": "y ~ log(ed)",
        "rivals": ["y ~ ed"],
    },
    "date_and_number": {
        "data": "typed.parquet",
        "formula": "y ~ log(day) + I(day >= '2024-03-01')",
    },
    "dated_rival": {"data": "typed.parquet", "formula": "y ~ grade", "rivals": ["y ~ log(day)"]},
    "one_power_left": _build_entry("y ~ I(w == 0) + sqrt(w)"),
    "cell_means": _build_entry("y ~ 0 + g"),
    "pole": _build_entry(
        "y ~ I(1 / (step - 20.5)) + cut(x, c(0, 5, 10))", predict={"step": 3, "x": 2}
    ),
    "bins": _build_entry("y ~ cut(x, 3) + C(g, contr.treatment, base = 2)"),
    "bound": _build_entry("y ~ cbind(x, x^2, x^3)"),
    "exact_curve": _build_entry("I(w^2) ~ w"),
    "stored_contrasts": {
        "data": "contrasts.rds",
        "formula": "weight ~ group + half + third",
        "subset": "weight > 4.2",
    },
    "null_value": _build_entry("I(y - down) ~ 1", null_value=-3.5),
    "two_groups": _build_entry("y ~ flag", contrasts={"flag": "contr.sum"}, length="short"),
    "planned": _build_entry("y ~ g", contrasts={"g": {"late": [-2, 1, 1], "case": [0, -1, 1]}}),
    "cells": _build_entry("log(gappy) ~ g * flag", anova_type=3, levels={"coefficients": 0.9}),
    "parallel": _build_entry("y ~ g + x", rivals=["y ~ x", "y ~ z"], sample_size={"pre": 0.1}),
    "own_lines": _build_entry("y ~ x * g", anova_type=1),
    "spline": _build_entry("y ~ ns(x, 3)", weights="step"),
    "weights_expression": _build_entry("y ~ x", weights="1 / x^2"),
    "weights_one_panel": _build_entry("y ~ x + z", weights="1 / x"),
    "weights_by_group": _build_entry("y ~ x * g", weights="ifelse(g == 'b', 4, 1)"),
    "weights_from_mean": _build_entry("y ~ x + C(factor(g), contr.sum)", weights="mean(x) / x^2"),
    "weights_negative_case": _build_entry("y ~ x", weights="1 / x", predict={"x": [-5, 5]}),
    "parabola": _build_entry("I((step - 20.5)^2) ~ step"),
    "yes_or_no": _build_entry("as.numeric(y > 21) ~ x"),
    "zigzag": _build_entry("I(step %% 2 + z / 20) ~ step", row_order=True),
    "swapped_row": _build_entry("swapped ~ x * flag"),
    "main_effects": _build_entry("y ~ g * flag + x"),
    "ratio": _build_entry("y ~ I(x / (w + 4)) * g"),
    "log_ratio": _build_entry("y ~ log2(x / year) + z"),
    "twins": _build_entry("y ~ x + twin"),
    "simpson": _build_entry("paradox ~ shifted + g"),
    "growth": _build_entry("growth ~ x"),
    "drift": _build_entry("drift ~ x", row_order="stamp"),
    "counts": _build_entry("count ~ x"),
    "bend": _build_entry("bend ~ x"),
    "coded": _build_entry("y ~ x + code"),
    "dollars": {"data": "cars", "formula": "cars$dist ~ cars$speed", "sections": ["diagnostics"]},
    "odd_text": {
        "data": "odd.csv",
        "formula": "{} ~ {} + {}".format(*map(_quote_name, (ODD["y"], ODD["x"], ODD["g"]))),
        "title": "<i>Title</i> | $5 & {{ 7*7 }} $6",
        "units": {ODD["x"]: "$\\frac{$"},
        "credit": "[link](javascript:x) # *not bold*",
        "extra_plots": True,
    },
}


def set_up(workspace):
    rng, n = np.random.default_rng(7), 40
    x, z, noise = rng.uniform(1, 10, n).round(2), rng.normal(size=n).round(2), rng.normal(size=n)
    g, step = np.resize(["a", "B", "b"], n), np.arange(1, n + 1)
    y = (10 + 2 * x + 3 * (g == "b") + z + noise).round(3)
    centred = x - x.mean()
    table = pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "step": step}).assign(
        down=30 - y,
        unrelated=noise - centred * (centred @ noise) / (centred @ centred),
        even=step + np.resize([1, -1, -1, 1], n),
        exact=3 + 2 * x,
        wild=np.where(step == 9, 99, 2 * step),
        gappy=np.where(step % 9 == 0, np.nan, y),
        flag=np.where(step % 2, "TRUE", "FALSE"),
        w=np.resize([1, 2, 3, 2, 0], n),
        stamp=1_700_000_000 + 3600 * rng.permutation(n),
        year=1980 + step,
        site=[f"{group}{k % 2}" for group, k in zip(g, step, strict=True)],
    )
    code = np.resize([1, 2, 3], n)
    time_rank = table["stamp"].rank().to_numpy()
    table = table.assign(
        swapped=np.where(step == x.argmax() + 1, -60, 10 + 2 * x + noise),
        twin=x + np.resize([1, -1, -1, 1], n) / 100,
        code=code,
        bend=noise - (x - 4) ** 2 / 2,
        shifted=x + 4 * code,
        paradox=x - 15 * code + noise,
        growth=np.exp(x / 2 + noise / 4),
        drift=x + 3 * np.sin(time_rank / 4) + noise / 4,
        count=np.floor(np.exp(x / 2 - 1 + noise / 2)),
    )
    table.to_csv(workspace.path / "made.csv", index=False)
    pd.DataFrame(
        {
            "y": y,
            "day": pd.date_range("2024-01-01", periods=n, freq="3D").date,
            "grade": pd.Categorical(
                np.resize(["low", "mid", "high"], n), ["low", "mid", "high"], True
            ),
        }
    ).to_parquet(workspace.path / "typed.parquet")
    coded = pd.DataFrame({"y": y, "x": x, "ed": np.resize([8.0, 12, 20], n)})
    labels = {"ed": {8: "low", 12: "mid", 20: "high"}}
    pyreadstat.write_sav(coded, workspace.path / "labelled.sav", variable_value_labels=labels)
    shutil.copy(Path(__file__).parents[1] / "data/fixtures/contrasts.rds", workspace.path)
    odd_columns = {ODD["y"]: y, ODD["x"]: x, ODD["g"]: np.resize(ODD_LEVELS, n)}
    pd.DataFrame(odd_columns, [f"@row|<{k}>$" for k in step]).to_csv(workspace.path / "odd.csv")
    workspace.write_config(analyses=ANALYSES)
