import pytest

from olslab.errors import FormulaError
from olslab.r.syntax.deparse import deparse_name
from olslab.r.syntax.nodes import Name, collect_variable_names
from olslab.r.syntax.parser import parse_expression
from olslab.r.syntax.statements import parse_statements

# Each name, and the result of deparse(as.name(name), backtick = TRUE) in R 4.5 on Linux.
DEPARSED_NAMES = {
    "आयु": "आयु",
    "ऊंचाई": "ऊंचाई",
    "ความสูง": "ความสูง",
    "क्षेत्र": "`क्षेत्र`",
    "น้ำหนัก": "`น้ำหนัก`",
    "தமிழ்": "`தமிழ்`",
    "e\u0301": "`e\u0301`",
    "a\u200cb": "`a\u200cb`",
}


@pytest.mark.parametrize("name", DEPARSED_NAMES)
def test_unquoted_name_may_contain_combining_marks(name):
    assert collect_variable_names(parse_expression(f"y ~ log({name})+x")) == ["y", name, "x"]
    assert parse_statements(f"{name} # a comment")[0].node == Name(name)


@pytest.mark.parametrize(("name", "expected"), DEPARSED_NAMES.items())
def test_back_quotes_match_r(name, expected):
    assert deparse_name(name) == expected


@pytest.mark.parametrize("text", ["\u0301a", "a\u2212b"])
def test_leading_mark_or_symbol_is_rejected(text):
    with pytest.raises(FormulaError, match="is not supported at character"):
        parse_expression(text)
