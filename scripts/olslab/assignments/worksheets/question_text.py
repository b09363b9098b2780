"""Rendering the prompt, options and working of a question record to Markdown.

The text of a built-in question is a Jinja template. That of questions_by_model.yaml is copied into
the stored assignment and rendered again at grading, so the variables that it uses are part of the
stored format. The header of questions.yaml lists them.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.number_fields import MATH_PATTERN
from olslab.assignments.questions.records import Question
from olslab.assignments.questions.targets import OTHER_PREDICTORS_PHRASE
from olslab.assignments.records import serialize_record
from olslab.assignments.worksheets.placeholders import Placeholder
from olslab.config.pictures import CODE_OR_ESCAPE_PATTERN
from olslab.rendering.markdown import Markdown, format_inline_code, format_markdown_number
from olslab.rendering.templates import compile_template

_CODE_MATH_OR_DOLLAR = re.compile(rf"{CODE_OR_ESCAPE_PATTERN}|{MATH_PATTERN}|(\$)")
LINK_SCALE_NAMES = {
    "logit": "log odds",
    "probit": "probit",
    "cloglog": "complementary log-log",
    "log": "log of the expected count",
}
_PREDICTION_CASE_TEMPLATE = (
    "{% for label, value in values %}"
    '{{ label }} = {{ value | n(10) if value is float else value }}{{ "" if loop.last else ", " }}'
    "{% endfor %}"
)


class AnswerValues(TypedDict):
    """One expected answer. Its Markdown values are placeholders."""

    value: Markdown  # rounded as the question asks
    tolerance: Markdown
    alternatives: Markdown | None
    option: str | None  # the correct option's name
    option_text: Markdown | None
    custom_working: Markdown | None  # a custom question's `solution`


class SolutionValues(TypedDict):
    """Placeholders for all that a variant's worked solutions show."""

    quantities: dict[str, Markdown]
    operands: dict[str, Markdown]  # the quantities, in parentheses if negative
    influential_row: dict[str, Placeholder]
    unit_leverage_rows: Markdown | None
    answers: dict[str, AnswerValues]
    # The prediction's products besides the intercept and the slope: (estimate, case's value).
    other_terms: list[tuple[Markdown, Markdown]]


class QuestionTextRenderer:
    def __init__(self, assignment: Assignment) -> None:
        self._context = _build_text_context(assignment)

    def render_prompt(self, question: Question) -> Markdown:
        if question.is_reworded:
            return escape_currency_dollars(question.prompt)
        return self._render_text(question, question.prompt, {})

    def render_options(self, question: Question) -> dict[str, str]:
        return {
            name: self._render_text(question, text, {}).strip()
            for name, text in question.options.items()
        }

    def render_working(
        self,
        question: Question,
        values: SolutionValues,
        in_sequence: bool,
        entered_quantities: Sequence[str] = (),
    ) -> Markdown:
        """Render the steps. If `in_sequence`, an upper limit omits those of its lower limit.

        `entered_quantities` are a student's entries in `values`, which no step may derive.
        """
        if question.is_custom:
            return values["answers"][question.id]["custom_working"] or Markdown("")
        context = {
            "v": values["quantities"],
            "a": values["operands"],
            "answer": values["answers"][question.id],
            "sign": "−" if question.id.endswith("lower") else "+",
            "influential_row": values["influential_row"],
            "unit_leverage_rows": values["unit_leverage_rows"],
            "other_terms": values["other_terms"],
            "entered": entered_quantities,
            "follows_lower_limit": in_sequence and question.id.endswith("upper"),
        }
        return self._render_text(question, question.working, context)

    def _render_text(
        self, question: Question, text: str, context: Mapping[str, object]
    ) -> Markdown:
        if question.is_custom:  # a config's text is never executed as a template
            return escape_currency_dollars(text)
        variables = {**self._context, **context, "question": question.id, "item": question.target}
        variables["shown"] = {
            name: Markdown(f"{{{{ {name} }}}}") for name in question.shown_quantities
        }
        return Markdown(compile_template(text, None).render(variables).removesuffix("\n"))


def escape_currency_dollars(text: str) -> Markdown:
    """Escape the dollar signs of an instructor's Markdown that do not delimit math, as in $5."""
    return Markdown(
        _CODE_MATH_OR_DOLLAR.sub(lambda match: r"\$" if match[1] else match[0], text.strip())
    )


def _build_text_context(assignment: Assignment) -> dict[str, object]:
    presentation, settings = assignment.presentation, assignment.model_settings
    if "null_value" in settings:
        baseline: str = format_markdown_number(settings["null_value"], 10)
    elif presentation.has_intercept:
        baseline = "the weighted mean" if assignment.has_weights else "the mean"
    else:
        baseline = "zero"
    if "compact" in settings:
        compact_model: str = Markdown(
            f"the compact model {format_inline_code(settings['compact'])}"
        )
    elif assignment.is_generalized:
        compact_model = "the null model (no predictors)"
    else:
        compact_model = f"predicting {baseline}"
    case_values = [
        (presentation.columns[name].axis_label, value)
        for name, value in assignment.prediction_case.items()
    ]
    case_text = compile_template(_PREDICTION_CASE_TEMPLATE, None).render(values=case_values)
    coefficient_count = len(assignment.coefficient_names)
    response = presentation.generalized_response
    return {
        **assignment.model_traits,
        "outcome": response and response.outcome,
        "link_scale": LINK_SCALE_NAMES.get(assignment.spec.resolved_family.link.name),
        "intercept": presentation.has_intercept,
        "x": serialize_record(presentation.predictor),
        "y": serialize_record(presentation.response),
        "term": assignment.term,
        "points": assignment.points,
        "compact": settings.get("compact"),
        "null_value": settings.get("null_value"),
        "design": presentation.design,
        "rival": baseline,
        "the_rival": compact_model,
        "weighted_": "weighted " if assignment.has_weights else "",
        "others": OTHER_PREDICTORS_PHRASE
        if coefficient_count > 1 + presentation.has_intercept
        else "",
        "weight_symbol": "w " if assignment.has_weights else "",
        "coefficient_count": coefficient_count,
        "is_term_separable": presentation.is_term_separable,
        "prediction_case": Markdown(case_text.strip()),
    }
