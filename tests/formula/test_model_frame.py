import pandas as pd
import pytest

from olslab.errors import DataError, FormulaError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_model_frame
from olslab.r.values import CharacterVector, Factor, LogicalVector

DATA = pd.DataFrame(
    {
        "x": [1.0, 2, 4, 7, 8, 9, 12],
        "y": [2.0, 1, 5, 3, 9, 7, None],
        "answer": ["yes", "no", None, "no", "yes", "no", "yes"],
        "grade": pd.Categorical(list("bcbcbcb"), list("acb")),
    }
)


@pytest.mark.parametrize(
    ("predictors", "expected"),  # names(coef(lm(...))) in R
    [
        ("poly(x, 2L)", ["poly(x, 2)1", "poly(x, 2)2"]),
        ("I(x^2L) + I(x^2) + I(x * 100000L)", ["I(x^2)", "I(x * 100000)"]),
        ("I(x %in% 1L:4L)", ["I(x %in% 1:4)TRUE"]),
    ],
)
def test_term_labels_omit_integer_suffix(predictors, expected):
    assert DesignMatrix(build_model_frame(f"y ~ {predictors}", DATA)).column_names[1:] == expected


def test_response_label_keeps_integer_suffix():
    assert build_model_frame("I(y * 2L) ~ x", DATA).terms.response_name == "I(y * 2L)"


def test_contrasts_key_may_have_integer_suffix():
    frame = build_model_frame("y ~ cut(x, 2L)", DATA, contrasts={"cut(x, 2L)": "contr.sum"})
    assert DesignMatrix(frame).column_names == ["(Intercept)", "cut(x, 2)1"]


def evaluate_response(response):
    frame = build_model_frame(f"{response} ~ x", DATA, allow_categorical_response=True)
    return frame.response_value


def test_factor_response_drops_unused_levels():
    response = evaluate_response("grade")
    assert type(response) is Factor
    assert (response.levels, response.codes.tolist()) == (("c", "b"), [1, 0, 1, 0, 1, 0, 1])


def test_text_response_drops_missing_rows():
    response = evaluate_response("answer")
    assert isinstance(response, CharacterVector)
    assert [response.levels[code] for code in response.codes] == DATA.answer.dropna().tolist()


def test_logical_response_keeps_type():
    response = evaluate_response("I(y > 4)")
    assert isinstance(response, LogicalVector)
    assert response.values.tolist() == [0, 0, 1, 0, 1, 1]


def test_matrix_response_has_at_most_two_columns():
    response = evaluate_response("cbind(y, 10 - y)")
    assert response.values.tolist() == [[y, 10 - y] for y in DATA.y.dropna()]
    with pytest.raises(FormulaError, match="one or two are supported"):
        evaluate_response("cbind(y, y, y)")
    with pytest.raises(DataError, match="infinite value"):
        evaluate_response("cbind(y, 1 / (y - 1))")


@pytest.mark.parametrize("response", ["grade", "answer", "cbind(y, x)"])
def test_response_is_numeric_by_default(response):
    with pytest.raises((DataError, FormulaError), match="The response"):
        build_model_frame(f"{response} ~ x", DATA)
