"""Number fields: {{ name }} in a question's Markdown stands for one of the student's numbers.

A field is replaced as text. Nothing between the braces is evaluated.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.records import Question
from olslab.assignments.simulation import TRUE_VALUE_PREFIX
from olslab.config.pictures import CODE_OR_ESCAPE_PATTERN
from olslab.errors import ConfigError, format_suggestion, warn_user
from olslab.rendering.markdown import format_markdown_number, format_tex_number

# As in pandoc, math has no space just inside its dollar signs, and no digit after them.
MATH_PATTERN = r"\$\$(?s:.+?)\$\$|\$(?! )[^$\n]+(?<! )\$(?!\d)"
PARAMETER_DIGITS, SMALL_PROPORTION_DIGITS = 10, 2
# The inputs of the answer expressions that a field may name.
_INPUT_NAMES = ("n", "df", "critical")
_SIMPLE_REGRESSION_INPUT_NAMES = ("mean_x", "mean_y", "sxx", "sxy")
_FIELD = re.compile(r"\{\{\s*(?P<name>[^\W\d][\w.]*)\s*\}\}")
_EXPRESSION_FIELD = re.compile(r"\{\{[^{}]*\}\}")
_SPAN = re.compile(rf"{CODE_OR_ESCAPE_PATTERN}|(?P<math>{MATH_PATTERN})|{_FIELD.pattern}")


def resolve_number_fields(
    texts: Iterable[str], questions: list[Question], assignment: Assignment
) -> dict[str, str]:
    """Return the quantity of each field in `texts`. Of `questions` with one ID, the last counts."""
    known = {question.id: question.quantity for question in questions if question.is_numeric}
    known |= {name: name for name in _INPUT_NAMES if name not in known}
    if assignment.is_simple_regression:
        known |= {name: name for name in _SIMPLE_REGRESSION_INPUT_NAMES if name not in known}
    known |= {name: TRUE_VALUE_PREFIX + name for name in assignment.parameter_names}
    resolved = {}

    def resolve_field(field: re.Match[str], is_math: bool) -> str:
        name = field["name"]
        is_tex_group = is_math and field[0] == f"{{{{{name}}}}}" and len(name) <= 2  # as in x_{{i}}
        if name in known:
            resolved[name] = known[name]
        elif not is_tex_group:
            raise ConfigError(
                f"shows {name!r}, which is no number of this model or parameter of `simulate`. "
                f"{format_suggestion(name, known)}"
            )
        return field[0]

    for text in texts:
        _replace_fields(text, resolve_field)
        for expression in _EXPRESSION_FIELD.findall(_SPAN.sub("", text)):
            if known.keys() & set(re.findall(r"\w+", expression)):
                warn_user(f"{expression} is printed as it is. Only one name in braces is replaced.")
    return resolved


def fill_number_fields(
    text: str, question: Question, assignment: Assignment, quantities: Mapping[str, float]
) -> str:
    """Replace the fields in one of `question`'s texts with their values in `quantities`."""
    quantity_by_name = question.shown_quantities | question.working_quantities

    def format_field(field: re.Match[str], is_math: bool) -> str:
        # The key of a student who left the roster may be older than the text.
        if (quantity := quantity_by_name.get(field["name"], "")) not in quantities:
            return field[0]
        number = _format_quantity(quantity, quantities[quantity], assignment, is_math)
        if number.startswith("-") and field.string[field.end() :].startswith("^"):
            number = f"({number})"
        return f"{{{number}}}" if is_math else number

    return _replace_fields(text, format_field) if quantity_by_name else text


def _format_quantity(quantity: str, value: float, assignment: Assignment, is_math: bool) -> str:
    """Round as an answer is, or else to the digits that the worksheet asks students to keep."""
    format_significant = format_tex_number if is_math else format_markdown_number
    if quantity.startswith(TRUE_VALUE_PREFIX):
        return format_significant(value, PARAMETER_DIGITS)
    if (decimals := assignment.decimals_by_quantity.get(quantity)) is None:
        return format_significant(value, assignment.significant_digits)
    if assignment.questions_by_quantity[quantity].is_proportion and not round(value, decimals):
        return format_significant(value, SMALL_PROPORTION_DIGITS)  # a p-value is never 0.0000
    return f"{value:z.{decimals}f}"


def _replace_fields(text: str, replace_field: Callable[[re.Match[str], bool], str]) -> str:
    """Replace each field outside code. The callback's second argument is true inside math."""

    def replace_span(span: re.Match[str]) -> str:
        if span["math"]:
            return _FIELD.sub(lambda field: replace_field(field, True), span[0])
        return replace_field(span, False) if span["name"] else span[0]

    return _SPAN.sub(replace_span, text)
