"""Rendering the class templates for one assignment.

docs/reference/class-templates.md lists each context.
"""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from markupsafe import Markup

from olslab.assignments.definition import INTERCEPT, Assignment
from olslab.assignments.questions.calculation import list_expression_inputs
from olslab.assignments.questions.number_fields import fill_number_fields
from olslab.assignments.questions.records import Question
from olslab.assignments.records import AnswerKey, Student, serialize_record
from olslab.assignments.worksheets.displays import DisplayRenderer
from olslab.assignments.worksheets.placeholders import Placeholders, rewrite_links
from olslab.assignments.worksheets.question_text import (
    AnswerValues,
    QuestionTextRenderer,
    SolutionValues,
    escape_currency_dollars,
)
from olslab.rendering.html import get_markdown_parser, render_fragment, render_page
from olslab.rendering.markdown import Markdown, format_markdown_number
from olslab.rendering.templates import render_template

type TemplateContext = dict[str, object]

MAX_CACHED_QUESTION_SETS = 64
DISPLAYS_PLACEHOLDER = "OLSLABDISPLAYS"  # the paragraph that printouts and figures replace


class AssignmentRenderer:
    """Renders each page once per distinct context, which placeholders make rare."""

    def __init__(
        self,
        assignment: Assignment,
        template_directory: Path | None,
        part_id: str = "",
        question_offset: int = 0,
    ) -> None:
        """`question_offset` is the number of questions in the exam's earlier parts."""
        self.part_id, self.question_offset = part_id, question_offset
        self.assignment, self.template_directory = assignment, template_directory
        self.assignment_record = serialize_record(assignment)
        self._text_renderer = QuestionTextRenderer(assignment)
        self._shared_context = _build_shared_context(assignment) | {
            "part": part_id,
            "question_offset": question_offset,
        }
        self._html_cache: dict[str, str] = {}
        self._working_cache: dict[str, dict[str, str]] = {}
        self._display_renderer = DisplayRenderer(assignment)
        self.restrict_questions = lru_cache(MAX_CACHED_QUESTION_SETS)(self._restrict_questions)

    def _restrict_questions(
        self, question_ids: tuple[str, ...], question_offset: int
    ) -> AssignmentRenderer:
        """Return the renderer for the students who drew `question_ids`."""
        assignment = self.assignment.restrict_questions(question_ids)
        if assignment is self.assignment and question_offset == self.question_offset:
            return self
        return AssignmentRenderer(
            assignment, self.template_directory, self.part_id, question_offset
        )

    @cached_property
    def prompt_html(self) -> dict[str, Markup]:
        """By question ID, with the instruction for rounding, and nothing of any student."""
        return {
            question.id: self.render_prompt(question)
            for question in self.assignment.questions.values()
        }

    @cached_property
    def _option_markdown(self) -> dict[str, dict[str, str]]:
        """By question ID, and then by option name."""
        return {
            question.id: self._text_renderer.render_options(question)
            for question in self.assignment.questions.values()
        }

    def list_options(self, question: Question, key: AnswerKey) -> list[Markup]:
        """Return the HTML of the options, in the order of the student's worksheet."""
        texts = [
            self._fill_numbers(self._option_markdown[question.id][name], question, key)
            for name in key.get_option_order(question.options)
        ]
        return [Markup(self._embed_pictures(_render_inline(text))) for text in texts]

    def build_question_context(self, question: Question, key: AnswerKey) -> TemplateContext:
        """Describe a question to an HTML template. The result holds no answer."""
        return self._describe_question(question) | {
            "prompt": self.render_prompt(question, key),
            "options": self.list_options(question, key),
        }

    def render_prompt(
        self, question: Question, key: AnswerKey | None = None, include_rounding: bool = True
    ) -> Markup:
        """Render the prompt, with the numbers, printouts, figures and pictures for `key`."""

        def render_template_text() -> str:
            text = self._text_renderer.render_prompt(question)
            if question.displays:
                text = Markdown(f"{text}\n\n{DISPLAYS_PLACEHOLDER}\n\n")
            context = self._describe_question(question) | {"text": text}
            if not include_rounding:
                context |= {"decimal_places": None, "is_read_from_printout": False}
            return self._render_markdown("prompt", {"question": context})

        text = self._render_cached(("prompt", question.id, include_rounding), render_template_text)
        if key is None:
            return Markup(_render_block(text))
        prompt = self._embed_pictures(_render_block(self._fill_numbers(text, question, key)))
        if question.displays:
            displays = self._display_renderer.render_displays(question.displays, key)
            prompt = prompt.replace(f"<p>{DISPLAYS_PLACEHOLDER}</p>", displays, 1)
        return Markup(prompt)

    def _fill_numbers(self, text: str, question: Question, key: AnswerKey) -> str:
        return fill_number_fields(text, question, self.assignment, key.quantities)

    def _embed_pictures(self, markup: str) -> str:
        return rewrite_links(markup, self.assignment.pictures)

    def render_scenario(self, context: TemplateContext) -> str:
        template_name = "part" if self.part_id else "situation"
        return self._render_cached(
            (template_name, context),
            lambda: self._embed_pictures(
                render_fragment(self._render_markdown(template_name, context))
            ),
        )

    def render_worksheet(self, context: TemplateContext) -> str:
        return self._render_cached(
            ("worksheet", context), lambda: self._render_page("worksheet", context)
        )

    def render_solution(
        self, context: TemplateContext, key: AnswerKey, placeholders: Placeholders
    ) -> str:
        values = self._add_solution_values(key, placeholders)
        prompts = {
            question.id: placeholders.add_block(self.render_prompt(question, key))
            for question in self.assignment.questions.values()
            if question.is_illustrated or question.is_custom or question.is_reworded
        }

        def render_uncached() -> str:
            questions = [
                self._describe_solved_question(question, values, in_sequence=True)
                | {"prompt": prompts.get(question.id)}
                for question in self.assignment.questions.values()
            ]
            solution_context = {
                "questions": questions,
                "quantities": values["quantities"],
                "influential_row": values["influential_row"],
            }
            if self.part_id:
                return render_fragment(
                    self._render_markdown("solution", context | solution_context)
                )
            return self._render_page("solution", context | solution_context)

        return self._render_cached(("solution", context, values), render_uncached)

    def render_workings(self, key: AnswerKey) -> dict[str, str]:
        """Return the HTML of each question's working and answer, by question ID."""
        placeholders = Placeholders()
        values = self._add_solution_values(key, placeholders)
        if (cache_key := repr(values)) not in self._working_cache:
            self._working_cache[cache_key] = {
                question.id: self._render_working(question, values)
                for question in self.assignment.questions.values()
            }
        return {
            question_id: placeholders.substitute_values(working)
            for question_id, working in self._working_cache[cache_key].items()
        }

    def render_fit_summary(self, key: AnswerKey) -> str:
        """Return the HTML of the sums or the table of coefficients that the workings refer to."""
        placeholders, digits = Placeholders(), self.assignment.significant_digits + 1
        context = {
            "quantities": {
                name: placeholders.add_number(text)
                for name, text in self._format_quantities(key).items()
            },
            "estimates": [placeholders.add_row(row, digits) for row in self._list_estimates(key)],
            "coefficient_count": len(self.assignment.coefficient_names),
        }
        summary = self._render_cached(
            ("fit", context), lambda: render_fragment(self._render_markdown("fit", context))
        )
        return placeholders.substitute_values(summary)

    def render_follow_through(
        self,
        question: Question,
        key: AnswerKey,
        expression: str | None,
        entered_quantities: Sequence[str],
    ) -> str:
        """Return the HTML of a question's working on a student's own numbers, which `key` holds.

        `expression` is shown in place of the question's usual steps, unless it is None.
        """
        placeholders = Placeholders()
        values = self._add_solution_values(key, placeholders)

        def render_uncached() -> str:
            context = self._describe_solved_question(question, values, in_sequence=False)
            context["working"] = self._text_renderer.render_working(
                question, values, False, entered_quantities
            )
            context["expression"] = expression
            if expression and not question.is_custom:
                context["inputs"] = {
                    name: values["quantities"][name]
                    for name in list_expression_inputs(question, expression)
                }
            return render_fragment(self._render_markdown("follow_through", {"question": context}))

        arguments = ("follow_through", question.id, values, expression, entered_quantities)
        return placeholders.substitute_values(self._render_cached(arguments, render_uncached))

    def _list_estimates(self, key: AnswerKey) -> list[dict[str, str | float]]:
        """Return the rows of the table of coefficients that `key` determines."""
        assignment, quantities = self.assignment, key.quantities
        if assignment.is_simple_regression:
            return []
        if key.coefficients:
            return [
                {"term": term, "estimate": row.estimate, "std_error": row.std_error}
                for term, row in zip(assignment.coefficient_names, key.coefficients, strict=True)
            ]
        rows: list[dict[str, str | float]] = []
        if assignment.has_slope and assignment.presentation.has_intercept:
            rows.append({"term": INTERCEPT, "estimate": quantities["intercept"], "std_error": ""})
        slope = {"estimate": quantities["slope"], "std_error": quantities["std_error"]}
        return [*rows, {"term": assignment.term, **slope}]

    def _render_working(self, question: Question, values: SolutionValues) -> str:
        if question.argmax_column and not values["influential_row"]:  # the key has no `influence`
            return ""
        context = self._describe_solved_question(question, values, in_sequence=False)
        return render_fragment(self._render_markdown("working", {"question": context}))

    def _render_cached(self, arguments: tuple[object, ...], render: Callable[[], str]) -> str:
        if (cache_key := repr(arguments)) not in self._html_cache:
            self._html_cache[cache_key] = render()
        return self._html_cache[cache_key]

    def _render_page(self, template_name: str, context: TemplateContext) -> str:
        markdown = self._render_markdown(template_name, context)
        page = render_page(markdown, {}, self.template_directory, include_toc=False)
        return self._embed_pictures(page)

    def _render_markdown(self, template_name: str, context: Mapping[str, object]) -> Markdown:
        variables = {**self._shared_context, **context}
        text = render_template(f"class/{template_name}.md", self.template_directory, **variables)
        return Markdown(text.strip())

    def _describe_question(self, question: Question) -> TemplateContext:
        return {
            "id": question.id,
            "title": question.title,
            "kind": question.kind,
            "is_custom": question.is_custom,
            "is_read_from_printout": question.is_read_from_printout,
            "points": self.assignment.points[question.id],
            "decimal_places": self.assignment.decimal_places.get(question.id),
        }

    def _describe_solved_question(
        self, question: Question, values: SolutionValues, in_sequence: bool
    ) -> TemplateContext:
        quantities = values["quantities"]
        is_calculated = bool(question.dependencies) or "(" in (question.answer or "")
        return self._describe_question(question) | {
            "working": self._text_renderer.render_working(question, values, in_sequence),
            "answer": values["answers"][question.id],
            "expression": question.answer if question.is_custom and is_calculated else None,
            "inputs": {
                name: quantities[quantity] for name, quantity in question.dependencies.items()
            },
            "result": quantities[question.quantity] if question.is_numeric else None,
        }

    def _format_quantities(self, key: AnswerKey) -> dict[str, Markdown]:
        digits = self.assignment.significant_digits + 1
        return {
            name: format_markdown_number(value, digits) for name, value in key.quantities.items()
        }

    def _add_solution_values(self, key: AnswerKey, placeholders: Placeholders) -> SolutionValues:
        digits, formatted = self.assignment.significant_digits + 1, self._format_quantities(key)

        def add_operand(text: str) -> Markdown:
            return placeholders.add_number(f"({text})" if text.startswith("-") else text)

        influential_row = key.influence.most_influential_row if key.influence else {}
        row_names = key.influence.unit_leverage_rows if key.influence else []
        return SolutionValues(
            quantities={name: placeholders.add_number(text) for name, text in formatted.items()},
            operands={name: add_operand(text) for name, text in formatted.items()},
            other_terms=[
                (
                    add_operand(format_markdown_number(row.estimate, digits)),
                    add_operand(format_markdown_number(row.case_value, digits)),
                )
                for term, row in zip(
                    self.assignment.coefficient_names, key.coefficients, strict=False
                )
                if term not in (INTERCEPT, self.assignment.term)
            ],
            influential_row=placeholders.add_row(influential_row, digits),
            unit_leverage_rows=placeholders.add_text(", ".join(row_names)) if row_names else None,
            answers={
                question.id: self._add_answer_values(question, key, placeholders)
                for question in self.assignment.questions.values()
            },
        )

    def _add_answer_values(
        self, question: Question, key: AnswerKey, placeholders: Placeholders
    ) -> AnswerValues:
        add_text, answer = placeholders.add_text, key.answers[question.id]
        decimals = self.assignment.decimal_places.get(question.id)
        option = option_text = working = None
        if question.options:
            option_index = int(answer.value) - 1
            option = key.get_option_order(question.options)[option_index]
            option_text = add_text(self.list_options(question, key)[option_index])
        if question.is_custom and question.working:
            text = self._fill_numbers(escape_currency_dollars(question.working), question, key)
            working = placeholders.add_block(self._embed_pictures(_render_block(text)))
        return AnswerValues(
            value=add_text(
                f"{answer.value:z.{decimals}f}" if question.is_numeric else answer.value
            ),
            tolerance=add_text(np.format_float_positional(answer.tolerance, trim="-")),
            alternatives=add_text(", ".join(answer.alternatives)) if answer.alternatives else None,
            option=option,
            option_text=option_text,
            custom_working=working,
        )


_render_block = lru_cache(maxsize=1024)(render_fragment)


@lru_cache(maxsize=1024)
def _render_inline(markdown: str) -> str:
    markup: str = get_markdown_parser().renderInline(markdown, {"images": {}})
    return markup


def _build_shared_context(assignment: Assignment) -> TemplateContext:
    """Return the variables of every Markdown template."""
    presentation, settings = assignment.presentation, assignment.model_settings
    family, response = assignment.spec.resolved_family, presentation.generalized_response
    glm = response and {
        "family": family.name,
        "link": family.link.name,
        "outcome": response.outcome,
        "is_binomial": family.is_binomial,
        "is_binary": response.is_binary,
    }
    return {
        "glm": glm,
        "r_function": assignment.spec.function_name,
        "title": assignment.title,
        "edition": assignment.edition_code,
        "formula": assignment.formula,
        "term": assignment.term,
        "level": assignment.confidence_level,
        "n": assignment.sample_size,
        "population": assignment.population_size,
        "simulate": assignment.simulation,
        "digits": assignment.significant_digits,
        "points": assignment.points,
        "weights": settings.get("weights"),
        "subset": settings.get("subset"),
        "contrasts": settings.get("contrasts"),
        "compact": settings.get("compact"),
        "null_value": settings.get("null_value"),
        "instructions": escape_currency_dollars(presentation.instructions or ""),
        "about": presentation.data_description,
        "credit": presentation.credit,
        "case": presentation.case_name,
        "design": presentation.design,
        "x": serialize_record(presentation.predictor),
        "y": serialize_record(presentation.response),
        "columns": serialize_record(presentation.columns),
        "factor_levels": presentation.factor_levels,
        "ordered_factors": presentation.ordered_factors,
        "r_arguments": presentation.r_arguments,
        "is_simple_regression": assignment.is_simple_regression,
        "has_slope": assignment.has_slope,
        "plot": {
            "x_label": presentation.plot_layout.x_label,
            "is_straight_line": presentation.plot_layout.is_straight_line,
        },
    }


def build_student_context(student: Student) -> TemplateContext:
    return {"id": student.id, "name": student.name, "file_stem": student.file_stem}


def strip_html_tags(markup: str) -> str:
    return html.unescape(re.sub("<[^>]*>", "", markup))
