"""The quiz variants in the form that the Moodle and Canvas exports share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from markupsafe import escape

from olslab.assignments.definition import Assignment
from olslab.assignments.exam import qualify_question
from olslab.assignments.questions.calculation import apply_misconceptions, compute_quantities
from olslab.assignments.questions.custom import deserialize_sample
from olslab.assignments.questions.option_misconceptions import find_option_misconceptions
from olslab.assignments.questions.records import Misconception
from olslab.assignments.records import AnswerKey, PoolVariant
from olslab.assignments.worksheets.exam_pages import restrict_part_renderers
from olslab.assignments.worksheets.placeholders import rewrite_links
from olslab.assignments.worksheets.renderer import AssignmentRenderer, TemplateContext
from olslab.lms.portable_html import extract_embedded_images, inline_table_styles
from olslab.rendering.templates import render_template

ESSAY_NAME = "Written answer {}"
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class QuizQuestion:
    """One question of one variant. The prompts, options and working are HTML."""

    question_id: str
    title: str
    points: float
    introduction: str  # the text and data of its part, if it is the part's first question
    prompt: str
    prompt_without_rounding: str
    options: list[str]
    accepted_values: list[float]  # none for an essay
    tolerance: float
    decimals: int
    misconception_feedback: dict[float, str]  # by wrong answer
    working: str
    # Of an essay: its prompt is in the variant's item, since a separate item cannot vary with it.
    is_in_variant_item: bool

    @property
    def is_essay(self) -> bool:
        return not self.accepted_values

    def convert_html(self, convert: Callable[[str], str]) -> QuizQuestion:
        """Apply `convert` to all that a student sees during the attempt."""
        return replace(
            self,
            introduction=convert(self.introduction),
            prompt=convert(self.prompt),
            prompt_without_rounding=convert(self.prompt_without_rounding),
            options=list(map(convert, self.options)),
        )

    def render_heading(self, number: int) -> str:
        return f"<h4>{number}. {escape(self.title)}</h4>"

    @property
    def options_html(self) -> str:
        items = "".join(f"<li>{option}</li>" for option in self.options)
        return f"<ol>{items}</ol>" if items else ""

    def build_context(self) -> TemplateContext:
        return {
            "id": self.question_id,
            "title": self.title,
            "points": self.points,
            "prompt": self.prompt,
            "options": self.options,
            "working": self.working,
        }


@dataclass(frozen=True)
class QuizVariant:
    questions: list[QuizQuestion]  # they link to `files` by name
    files: dict[str, str]  # base64 content, by name
    fit_summary_html: str

    @property
    def autograded_questions(self) -> list[QuizQuestion]:
        return [question for question in self.questions if not question.is_essay]

    @property
    def essay_questions(self) -> list[QuizQuestion]:
        return [question for question in self.questions if question.is_essay]

    @property
    def item_points(self) -> float:
        """Of the item that holds the variant. That item is an essay if nothing is autograded."""
        return sum_points(item.points for item in self.autograded_questions or self.questions)

    def rewrite_file_links(self, base_url: str) -> QuizVariant:
        """Return the variant with its links pointing into `base_url`."""
        urls = {name: f"{base_url}/{name}" for name in self.files}
        questions = [
            question.convert_html(lambda html: rewrite_links(html, urls))
            for question in self.questions
        ]
        return replace(self, questions=questions)

    def render_text(
        self,
        render_question: Callable[[int, QuizQuestion], str],
        escape_text: Callable[[str], str],
    ) -> str:
        """Render the variant as one item, each part's scenario directly before its questions.

        `render_question` takes an autograded question and its number. `escape_text` is applied
        to the rest.
        """
        blocks, numbers, essay_numbers = [], count(1), count(1)
        for question in self.questions:
            blocks.append(escape_text(question.introduction))
            if not question.is_essay:
                blocks.append(render_question(next(numbers), question))
                continue
            name = ESSAY_NAME.format(next(essay_numbers))
            heading = f"<h4>{name}. {escape(question.title)}</h4>"
            if not self.autograded_questions:
                blocks.append(escape_text(heading + question.prompt))
            elif question.is_in_variant_item:
                note = f"<p>Type your answer in the box for {name}, in a later question.</p>"
                blocks.append(escape_text(heading + question.prompt + note))
        return "\n".join(filter(None, blocks))

    def list_essay_boxes(self) -> list[TemplateContext]:
        """Describe the essay items that follow the variant's item. All variants share them."""
        boxes = []
        essays = self.essay_questions if self.autograded_questions else []
        for number, question in enumerate(essays, start=1):
            context, name = question.build_context(), ESSAY_NAME.format(number)
            if question.is_in_variant_item:
                prompt = f"<h4>{name}</h4><p>Its question is above, with your data.</p>"
                context |= {"title": name, "prompt": prompt, "working": ""}
            boxes.append(context)
        return boxes

    def render_feedback(self) -> str:
        """Return the working of every question in the variant's item, after the sample's fit."""
        workings = [
            question.render_heading(number) + question.working
            for number, question in enumerate(self.autograded_questions, start=1)
        ]
        workings += [
            f"<h4>{ESSAY_NAME.format(number)}</h4>{question.working}"
            for number, question in enumerate(self.essay_questions, start=1)
            if question.is_in_variant_item and question.working.strip()
        ]
        return self.fit_summary_html + "".join(workings)


def build_question_pool(
    pool_variants: list[PoolVariant], renderers: dict[str, AssignmentRenderer]
) -> list[QuizVariant]:
    """Return the variants in the order of their seeds, which reveals nothing about the roster."""
    quiz_variants = []
    for variant in sorted(pool_variants, key=lambda variant: variant.key.seed):
        questions: list[QuizQuestion] = []
        fit_summary, files = "", dict(variant.files)
        for part_id, renderer in restrict_part_renderers(renderers, variant.key.parts).items():
            drawn_ids = renderers[part_id].assignment.drawn_ids
            questions += _build_quiz_questions(variant, renderer, drawn_ids)
            if part_id:
                fit_summary += f"<h4>{escape(renderer.assignment.title)}</h4>"
            fit_summary += renderer.render_fit_summary(variant.key.parts[part_id])
        extract_files = partial(extract_embedded_images, files=files)
        questions = [
            question.convert_html(inline_table_styles).convert_html(extract_files)
            for question in questions
        ]
        quiz_variants.append(QuizVariant(questions, files, inline_table_styles(fit_summary)))
    return quiz_variants


def _build_quiz_questions(
    variant: PoolVariant, renderer: AssignmentRenderer, drawn_ids: set[str]
) -> list[QuizQuestion]:
    """Return the questions of `renderer`'s part. Other variants may lack those of `drawn_ids`."""
    assignment, part_id = renderer.assignment, renderer.part_id
    key = variant.key.parts[part_id]
    feedback = _build_misconception_feedback(key, assignment)
    scenario = variant.part_scenarios[part_id] if part_id else variant.scenario_html
    quiz_questions: list[QuizQuestion] = []
    for question in assignment.questions.values():
        answer, qualified = key.answers[question.id], qualify_question(part_id, question)
        accepted_strings = () if question.is_essay else answer.accepted_strings
        is_personal = question.is_illustrated or bool(question.working_quantities)
        quiz_questions.append(
            QuizQuestion(
                question_id=qualified.id,
                title=qualified.title,
                points=assignment.points[question.id],
                introduction="" if quiz_questions else scenario,
                prompt=str(renderer.render_prompt(question, key)),
                prompt_without_rounding=str(renderer.render_prompt(question, key, False)),
                options=list(map(str, renderer.list_options(question, key))),
                accepted_values=list(map(float, accepted_strings)),
                tolerance=answer.tolerance,
                decimals=assignment.decimal_places.get(question.id, 0),
                misconception_feedback=feedback.get(question.id, {}),
                working=inline_table_styles(variant.working_html[qualified.id]),
                is_in_variant_item=bool(part_id) or is_personal or question.id in drawn_ids,
            )
        )
    return quiz_questions


def _build_misconception_feedback(
    key: AnswerKey, assignment: Assignment
) -> dict[str, dict[float, str]]:
    """Return, by question ID, the advice for each wrong answer whose range overlaps no other."""
    misconceptions, changed_inputs = apply_misconceptions(assignment, key.quantities)
    questions = assignment.questions_by_quantity
    has_custom_answer = any(questions[name].is_custom for name in assignment.answer_expressions)
    sample_variables = deserialize_sample(assignment, key.sample) if has_custom_answer else {}
    quantities = compute_quantities(assignment, key.quantities | changed_inputs, sample_variables)
    feedback: dict[str, dict[float, str]] = {}
    for question_id in assignment.decimal_places:
        answer, advice = key.answers[question_id], feedback.setdefault(question_id, {})
        values = np.broadcast_to(
            quantities[assignment.questions[question_id].quantity], len(misconceptions)
        )
        for misconception, value in zip(misconceptions, values.tolist(), strict=True):
            if all(
                abs(value - other) > 2 * answer.tolerance
                for other in (answer.numeric_value, *advice)
            ):
                advice[value] = _format_advice(misconception)
    for question in assignment.questions.values():
        if question.options:
            by_number = find_option_misconceptions(assignment, question, key)
            feedback[question.id] = {
                float(number): _format_advice(item) for number, item in by_number.items()
            }
    return feedback


def _format_advice(misconception: Misconception) -> str:
    return f"This looks like a slip: {misconception.name}. {misconception.advice}"


def sum_points(points: Iterable[float]) -> float:
    """Sum without binary rounding error in the printed total. A sum of integers is an integer."""
    return round(sum(points), 7)


def render_xml_template(
    template_name: str, template_directory: Path | None, **context: object
) -> str:
    text = render_template(f"class/{template_name}.xml", template_directory, **context)
    return _INVALID_XML_CHARACTER.sub("", text)
