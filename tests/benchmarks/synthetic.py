"""Seeded tables for the benchmarks."""

import numpy as np
import pandas as pd


def generate_table(row_count, predictor_count):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(predictor_count, row_count))
    y = np.linspace(1, 2, predictor_count) @ x + rng.normal(size=row_count)
    return pd.DataFrame({"y": y, **{f"x{j + 1}": column for j, column in enumerate(x)}})


def generate_binary_table(row_count, predictor_count):
    """Return a table whose `y` follows a logistic model."""
    table = generate_table(row_count, predictor_count)
    noise = np.random.default_rng(2).logistic(size=row_count)
    return table.assign(y=(table["y"] / np.sqrt(predictor_count) > noise).astype(int))


def add_factor_and_missing_values(table):
    """Return `table` with a text column of 8 levels, and with 3% of `x1` missing."""
    rng = np.random.default_rng(3)
    is_missing = rng.random(len(table)) < 0.03
    return table.assign(x1=table["x1"].mask(is_missing), g=rng.choice(list("abcdefgh"), len(table)))


def build_formula(table):
    return f"y ~ {' + '.join(table.columns[1:])}"
