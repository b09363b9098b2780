import pytest

from olslab.rendering import markdown
from olslab.rendering.labels import VariableLabels


@pytest.mark.parametrize(
    ("value", "digits", "expected"),
    [
        (1 / 3, 3, "0.333"),
        (-0.0, 7, "0"),
        (12345.6, 3, "12346"),
        (None, 7, "NA"),
        (1e13, 3, "1e+13"),
    ],
)
def test_format_markdown_number(value, digits, expected):
    assert markdown.format_markdown_number(value, digits) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [(2.5, "2.5"), (-2.5, "(-2.5)"), (2e-9, r"(2 \times 10^{-9})")]
)
def test_tex_operand_has_parentheses_where_needed(value, expected):
    assert markdown.format_tex_operand(value) == expected


@pytest.mark.parametrize(
    ("p", "expected"),
    [
        (0.234, "p = 0.23"),
        (0.04996, "p = 0.04996"),
        (0.0501, "p = 0.0501"),
        (1e-20, r"p \< 2.2e-16"),
        (None, "p undefined"),
    ],
)
def test_p_value_is_not_rounded_to_a_significance_level(p, expected):
    assert markdown.format_p_statement(p) == expected


def test_proportion_is_not_rounded_to_an_extreme():
    texts = [markdown.format_proportion(value) for value in (0, 1e-5, 0.99999, 1)]
    assert texts == ["0.0%", "less than 0.1%", "more than 99.9%", "100.0%"]


def test_apa_style_omits_the_zero_of_a_bounded_statistic():
    assert markdown.format_apa_number(-0.456, is_bounded=True) == "-.46"
    assert markdown.format_apa_number(0.01234) == "0.012"
    assert markdown.format_apa_p_value(0.0304) == "*p* = .030"
    assert markdown.format_apa_p_value(0.05021) == "*p* = .0502"


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("feet", "1 foot"),
        ("miles per gallon", "1 mile per gallon"),
        ("%", "1 percentage point"),
        ("1000 lb", "1000 lb"),
        ("", "1 unit"),
    ],
)
def test_format_single_unit(unit, expected):
    assert markdown.format_single_unit(unit) == expected


def test_truncated_list_counts_the_omitted_items():
    assert markdown.format_truncated_list("abc") == "a, b and c"
    assert markdown.format_truncated_list("abcd", max_items=2) == "a, b and 2 more"


def test_code_delimiter_is_longer_than_any_backtick_run():
    assert markdown.format_inline_code("`a b`") == "`` `a b` ``"
    assert markdown.format_code_block("```") == "````text\n```\n````"


def test_table_aligns_text_left_and_numbers_right():
    rows = markdown.format_p_value_cells([{"term": "a|b", "f": None, "p_value": 0.234}])
    table = markdown.format_markdown_table(rows, {"term": "Term", "f": "F", "p_value": "p"})
    assert table.splitlines() == ["| Term | F | p |", "| :-- | --: | --: |", r"| a\|b |  | 0.23 |"]


def test_r_style_table_shares_decimals_within_a_column():
    table = markdown.format_r_style_table([{"x": 1.0}, {"x": 2.25}, {"x": None}], {"x": "x"})
    assert table.splitlines()[2:] == ["| 1.00 |", "| 2.25 |", "| NA |"]


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("a", "after (kg)"),
        ("log(a)", "log after"),
        ("factor(b)", "before"),
        ("I(a - b)", "after − before (kg)"),
        ("I(a - c)", "after − c"),
        ("mass (g)", "mass (g)"),
    ],
)
def test_axis_label_derives_from_the_operands(variable, expected):
    labels = VariableLabels({"a": "after", "b": "before"}, {"a": "kg", "b": "kg"})
    assert labels.format_axis_label(variable) == expected
