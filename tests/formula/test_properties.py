"""Property-based tests of formula evaluation and deparsing."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import olslab
from olslab.errors import FormulaError
from olslab.formula.functions import FORMULA_FUNCTIONS
from olslab.r.syntax.deparse import (
    deparse_expression,
    deparse_name,
    deparse_string,
    deparse_with_line_breaks,
)
from olslab.r.syntax.nodes import Call, Constant, Name
from olslab.r.syntax.parser import parse_expression
from tests.r_parity.records import run_r

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = pd.DataFrame(
    {
        "y": [2.0, 3, 7, 6, 11, 10, 4, 1],
        "x": [1, 2, 3, 4, 5, 6, 0, -1],
        "z": [0.5, None, 2, 2, 1e3, 7, 1, 3],
        "g": ["a", "b", "a", None, "c", "b", "c", "a"],
        "o": pd.Categorical(list("LSSMLMSL"), list("SML"), ordered=True),
        "flag": [True, False] * 4,
    }
)
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "%/%", "==", "<", ">=", "&", "|", "~"]
KEYWORDS = ["", "", "", "", "raw=", "labels=", "levels=", "ref=", "na.rm=", "scale=", "dig.lab="]
CONSTANTS = ["0", "1", "2", "3", "0.5", "1e308", "NA", "Inf", "TRUE", "F", "'a'", "''"]
ATOMS = [*DATA, *DATA, *CONSTANTS, ".", "c(1,3)", "c('a','b')", "1:8"]


def extend_expression(operands):
    argument = st.builds("{}{}".format, st.sampled_from(KEYWORDS), operands)
    functions = st.sampled_from(sorted(FORMULA_FUNCTIONS))
    return st.one_of(
        st.builds("{} {} {}".format, operands, st.sampled_from(OPERATORS), operands),
        st.builds(str.format, st.sampled_from(["({})", "-{}", "!{}", "I({})"]), operands),
        st.builds("{}({})".format, functions, operands),
        st.builds(
            "{}({}, {})".format,
            functions,
            operands,
            st.lists(argument, min_size=1, max_size=2).map(", ".join),
        ),
    )


expressions = st.recursive(st.sampled_from(ATOMS), extend_expression, max_leaves=5)
special_fragments = st.lists(
    st.sampled_from([*"`\"'\\\n\r\t;#(){}%$ é\x01\x7f", "stop()", "\\u0060", "if", *"कि्\u0301"]),
    min_size=1,
)
texts = st.one_of(
    special_fragments.map("".join),
    st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1),
)
deterministic = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def apply_template(template, function):
    """Return a function that combines (R code, expected values) pairs into one such pair."""
    return lambda *operands: (
        template.format(*(code for code, _ in operands)),
        function(*(values for _, values in operands)),
    )


def extend_numeric_expression(operands):
    unary = [
        ("(-{})", np.negative),
        ("sin({})", np.sin),
        ("sqrt(abs({}))", lambda a: np.abs(a) ** 0.5),
        ("log(1 + {}^2, base = 2)", lambda a: np.log(1 + a * a) / np.log(2)),
        ("({0} - mean({0}, na.rm = TRUE))", lambda a: a - np.nanmean(a)),
    ]
    binary = [
        ("({} + {} * 2)", lambda a, b: a + b * 2),
        ("({} - 1 - {})", lambda a, b: a - 1 - b),
        ("({} / (2 + cos({})))", lambda a, b: a / (2 + np.cos(b))),
        ("pmax({}, {})", np.maximum),
        ("ifelse(flag & x > 1, {}, {})", lambda a, b: np.where(DATA.flag & (DATA.x > 1), a, b)),
    ]
    return st.one_of(
        *(st.builds(apply_template(*rule), operands) for rule in unary),
        *(st.builds(apply_template(*rule), operands, operands) for rule in binary),
    )


# Valid R code, each with its values as NumPy computes them.
numeric_expressions = st.recursive(
    st.sampled_from([(name, DATA[name].to_numpy(float)) for name in "xyz"]),
    extend_numeric_expression,
    max_leaves=5,
)
ROLES = st.sampled_from(["predictors", "response", "weights", "subset"])


def fit_with_expression(code, role, data):
    formula = {"predictors": f"y ~ {code}", "response": f"{code} ~ x"}.get(role, "y ~ x")
    options = {role: code} if role in ("weights", "subset") else {}
    return olslab.lm(formula, data, **options)


@deterministic
@given(numeric_expressions, ROLES)
def test_valid_expression_gives_least_squares_fit(expression, role):
    code, values = expression
    x, y, weights = DATA.x.to_numpy(float), DATA.y.to_numpy(), np.ones(len(DATA))
    is_used = ~np.isnan(values)
    if role == "predictors":
        code, x = f"I({code} + x * pi)", values + x * np.pi
    elif role == "response":
        code, y = f"I({code} + y * pi)", values + y * np.pi
    elif role == "weights":
        code, weights = f"2 + sin({code})", 2 + np.sin(values)
    else:
        code, is_used = f"{code} > 1.234 | flag", (values > 1.234) | DATA.flag.to_numpy()
    x, y, weights = x[is_used], y[is_used], weights[is_used]
    expected = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), x)

    fit = fit_with_expression(code, role, DATA)
    assert fit.fitted.index.tolist() == np.flatnonzero(is_used).tolist()
    assert fit.fitted.to_numpy() == pytest.approx(expected, abs=1e-9 * np.abs(y).max())


@deterministic
@given(st.one_of(expressions, expressions, texts), ROLES)
def test_arbitrary_text_gives_fit_or_input_error(text, role):
    data = DATA.copy()
    try:
        fit = fit_with_expression(text, role, data)
    except olslab.OlslabError as error:
        # The message must not expose Python or NumPy objects.
        assert not re.search(r"array\(|ndarray|object at 0x|(Name|Constant|Call)\(\w+=", str(error))
    else:
        check_fit_consistency(fit)
    pd.testing.assert_frame_equal(data, DATA)


def check_fit_consistency(fit):
    assert "Residuals" in str(fit.summary()) and "Residuals" in str(fit.anova())
    assert len(fit.influence()) == fit.rank + fit.df_residual
    # A row of weight 0 may need an aliased coefficient.
    has_weight = fit.model.frame.weights_or_ones > 0
    assert fit.predict()["fit"].to_numpy()[has_weight] == pytest.approx(
        fit.fitted.to_numpy()[has_weight], abs=1e-6 * abs(fit.model.frame.response).max()
    )


@deterministic
@given(expressions)
def test_deparsed_text_parses_to_same_tree(text):
    try:
        node = parse_expression(text)
    except FormulaError:  # such as a chained comparison
        reject()
    assert repr(parse_expression(deparse_expression(node))) == repr(node)
    assert repr(parse_expression(deparse_with_line_breaks(node))) == repr(node)


def build_call_from_text(text):
    return Call(
        text, ((text, Name(text, owner=text)), (None, Constant(text, deparse_string(text))))
    )


@deterministic
@given(texts)
def test_quoted_names_and_strings_round_trip(text):
    assert parse_expression(deparse_name(text)) == Name(text)
    assert parse_expression(deparse_expression(build_call_from_text(text))) == build_call_from_text(
        text
    )


@pytest.mark.tools
def test_r_parses_deparsed_names(tmp_path):
    names = []
    deterministic(given(special_fragments.map("".join))(lambda text: names.append(text)))()
    (tmp_path / "calls.R").write_text(
        "\n".join(deparse_expression(build_call_from_text(n)) for n in names), "utf-8"
    )
    script = """for (call in parse("calls.R", encoding = "UTF-8")) writeLines(jsonlite::toJSON(
        c(as.character(call[[1]]), names(call)[2], sapply(call[[2]][-1], as.character),
          call[[3]])))"""
    (tmp_path / "read.R").write_text(script)
    parsed_names = [json.loads(line) for line in run_r("read.R", cwd=tmp_path).splitlines()]
    assert parsed_names == [[name] * 5 for name in names]
