"""The Unicode normalization form of names and strings does not affect a fit."""

import unicodedata
from itertools import product

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.formula.required_columns import extract_identifiers, find_required_columns
from olslab.formula.row_selection import encode_clusters

CITIES = ["Zürich", "Huế", "서울"] * 4
FORM_PAIRS = pytest.mark.parametrize(
    ("data_form", "code_form"), list(product(["NFC", "NFD"], repeat=2))
)


def build_table(form, dtype="str"):
    columns = {
        "y": [2.0, 3, 7, 6, 11, 10, 4, 1, 9, 5, 8, 13],
        "größe": np.arange(1.0, 13),
        "cité": pd.Series([unicodedata.normalize(form, city) for city in CITIES], dtype=dtype),
    }
    return pd.DataFrame({unicodedata.normalize(form, name): columns[name] for name in columns})


@FORM_PAIRS
@pytest.mark.parametrize(
    "arguments",
    [
        {"formula": "y ~ größe + cité"},
        {"formula": "größe ~ ."},
        {"formula": "y ~ I(cité == 'Huế') + I(cité > 'Zürich')"},
        {"formula": "y ~ relevel(factor(cité), 'Zürich')"},
        {"formula": "y ~ factor(cité, levels = c('서울', 'Huế'))"},
        {"formula": "y ~ größe", "subset": "cité != 'Zürich'", "weights": "größe"},
        {"formula": "y ~ 1", "subset": "cité %in% c('Huế', '서울')", "weights": "1 / größe"},
    ],
    ids=str,
)
def test_fit_is_independent_of_form(arguments, data_form, code_form):
    expected = olslab.lm(data=build_table("NFC"), **arguments)
    converted = {key: unicodedata.normalize(code_form, text) for key, text in arguments.items()}
    actual = olslab.lm(data=build_table(data_form), **converted)
    pd.testing.assert_frame_equal(actual.tidy(), expected.tidy())
    assert set(actual.model.frame.source_columns) <= set(build_table(data_form))


@FORM_PAIRS
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_prediction_is_independent_of_form(data_form, code_form, dtype):
    contrasts = {unicodedata.normalize(code_form, "cité"): "contr.sum"}
    fit = olslab.lm("y ~ cité", build_table(data_form, dtype), contrasts=contrasts)
    predictions = fit.predict(build_table(code_form).head(3))["fit"]
    assert predictions.tolist() == pytest.approx([17 / 4, 23 / 4, 39 / 4])  # the group means


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_both_forms_are_one_level(dtype):
    cities = CITIES[:6] + [unicodedata.normalize("NFD", city) for city in CITIES[6:]]
    data = build_table("NFC").assign(g=pd.Series(cities, dtype=dtype))
    fit = olslab.lm("y ~ g", data)
    assert fit.rank == 3
    assert fit.fitted.tolist() == pytest.approx([17 / 4, 23 / 4, 39 / 4] * 4)
    assert encode_clusters("g", data, None).tolist() == [0, 1, 2] * 4


def test_required_columns_are_nfc():
    assert find_required_columns("y ~ cite\u0301") == ["cit\u00e9", "y"]
    assert extract_identifiers("lm(आयु ~ cite\u0301)") == ["cit\u00e9", "lm", "आयु"]
