"""Moodle XML: one cloze question for each variant, with an embedded field for each answer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypedDict

import numpy as np

from olslab.lms.question_pool import QuizQuestion, QuizVariant, render_xml_template

MOODLE_INPUT_WIDTH = 14
MAX_WEIGHT_SCALE = 1000  # cloze weights represent points to three decimal places
# Moodle reads a number by the rules of the page's language, and scores any other spelling 0.
NUMBER_FORMAT_NOTE = (
    "<p>Type each number with the keyboard's minus sign (-), no thousands marks, and the decimal "
    "mark of this site's language: a point in English.</p>"
)


class ClozeAnswer(TypedDict):
    text: str
    is_correct: bool
    feedback: str


class ClozeField(TypedDict):
    type: Literal["numerical", "multichoice"]  # Moodle's name of the question type
    weight: int
    tolerance: str
    answers: list[ClozeAnswer]


def format_category_name(class_name: str, edition_code: str) -> str:
    """Name the category after the edition, as an import adds to a category and replaces nothing."""
    return f"{class_name} edition {edition_code}"


def compute_cloze_weights(points: list[float]) -> list[int]:
    """Scale `points` by the smallest factor that makes them integers, which a cloze field needs."""
    scale = next(
        (
            scale
            for scale in range(1, MAX_WEIGHT_SCALE)
            if all(
                abs(max(1, round(value * scale)) / scale - value) <= 0.5 / MAX_WEIGHT_SCALE
                for value in points
            )
        ),
        MAX_WEIGHT_SCALE,
    )
    return [max(1, round(value * scale)) for value in points]


def render_moodle_xml(
    class_name: str,
    category: str,
    quiz_variants: list[QuizVariant],
    template_directory: Path | None,
) -> str:
    variants = [
        {
            "text": render_cloze_text(
                variant, map(format_cloze_field, build_cloze_fields(variant))
            ),
            "feedback": variant.render_feedback(),
            "files": variant.files,
            "is_essay": not variant.autograded_questions,
            "points": variant.item_points,
        }
        for variant in quiz_variants
    ]
    return render_xml_template(
        "moodle",
        template_directory,
        class_name=class_name,
        category=category,
        variants=variants,
        essays=quiz_variants[0].list_essay_boxes(),
    )


def render_cloze_text(variant: QuizVariant, field_markers: Iterable[str]) -> str:
    """Render the scenarios and the prompts, each followed by its item of `field_markers`."""
    markers = list(field_markers)

    def render_question(number: int, question: QuizQuestion) -> str:
        prompt = question.render_heading(number) + question.prompt + question.options_html
        return f"{_escape_braces(prompt)}\n<p>{markers[number - 1]}</p>"

    text = variant.rewrite_file_links("@@PLUGINFILE@@").render_text(render_question, _escape_braces)
    return f"{NUMBER_FORMAT_NOTE}\n{text}" if markers else text


def _escape_braces(html: str) -> str:
    """Prevent Moodle from parsing a label or a cell as a cloze field."""
    return html.replace("{", "&#123;").replace("}", "&#125;")


def build_cloze_fields(variant: QuizVariant) -> list[ClozeField]:
    questions = variant.autograded_questions
    weights = compute_cloze_weights([question.points for question in questions])
    return [
        ClozeField(
            type="multichoice" if question.options else "numerical",
            weight=weight,
            tolerance=np.format_float_positional(question.tolerance, trim="0"),
            answers=_list_cloze_answers(question),
        )
        for question, weight in zip(questions, weights, strict=True)
    ]


def _list_cloze_answers(question: QuizQuestion) -> list[ClozeAnswer]:
    """List option numbers, not the options' text, which a field's syntax cannot escape."""
    if question.options:
        return [
            ClozeAnswer(
                text=f"Option {number}",
                is_correct=number in question.accepted_values,
                feedback=question.misconception_feedback.get(number, ""),
            )
            for number in range(1, len(question.options) + 1)
        ]
    advice_by_value = dict.fromkeys(question.accepted_values, "") | question.misconception_feedback
    return [
        ClozeAnswer(
            # The input is as wide as the longest answer; padding hides the correct one's magnitude.
            text=f"{value:.{question.decimals + 6}f}".ljust(MOODLE_INPUT_WIDTH, "0"),
            is_correct=value in question.accepted_values,
            feedback=advice,
        )
        for value, advice in advice_by_value.items()
    ]


def format_cloze_field(field: ClozeField) -> str:
    def format_answer(answer: ClozeAnswer) -> str:
        if field["type"] == "multichoice":
            feedback = f"#{answer['feedback']}" if answer["feedback"] else ""
            return f"={answer['text']}" if answer["is_correct"] else answer["text"] + feedback
        interval = f"{answer['text']}:{field['tolerance']}"
        return f"={interval}" if answer["is_correct"] else f"%0%{interval}#{answer['feedback']}"

    answers = "~".join(map(format_answer, field["answers"]))
    return f"{{{field['weight']}:{field['type'].upper()}:{answers}}}"
