"""Canvas quizzes in QTI 1.2, in which each student works on a single data set.

Canvas draws from each question group independently. The quiz therefore has one group, and each of
its items holds all of a variant's questions as blanks. Blanks have equal weight and an item's text
is limited; if either is a problem, each variant becomes a separate quiz.
"""

import base64
import hashlib
import math
import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypedDict

from olslab.assignments.worksheets.renderer import TemplateContext
from olslab.lms.archives import build_zip
from olslab.lms.portable_html import flatten_mathml
from olslab.lms.question_pool import QuizQuestion, QuizVariant, render_xml_template
from olslab.rendering.markdown import format_count

CANVAS_FILE_BASE = "%24IMS-CC-FILEBASE%24"
MAX_CANVAS_DECIMALS = 4  # of a numerical answer in Classic Quizzes
MAX_CANVAS_QUESTION_BYTES = 16_000
MAX_CANVAS_FEEDBACK_LENGTH = 5_000  # Canvas refuses to save more than 5,120 characters
MAX_VALUES_PER_BLANK = 200
MAX_CANVAS_QUIZ_COUNT = 10


class CanvasPackage(NamedTuple):
    content: bytes
    quiz_count: int | None  # None for the single quiz with blanks


class _BlanksItem(TypedDict):
    text: str
    blanks: dict[str, list[str]]  # the accepted strings of each
    points: float
    feedback: str


def build_canvas_package(
    class_name: str, title: str, quiz_variants: list[QuizVariant], template_directory: Path | None
) -> CanvasPackage:
    # An import with a known identifier updates that quiz. `title` includes the edition's code, so
    # each edition gets its own.
    identity = "".join(
        [
            class_name,
            title,
            *(
                data
                for variant in quiz_variants
                for name, data in variant.files.items()
                if name.endswith(".csv")
            ),
        ]
    )
    package_id = f"olslab_{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    directories = [f"{package_id}_files/{number}" for number in range(1, len(quiz_variants) + 1)]
    quiz_variants = [
        variant.rewrite_file_links(f"{CANVAS_FILE_BASE}/{directory}")
        for variant, directory in zip(quiz_variants, directories, strict=True)
    ]
    has_equal_points = all(
        len({question.points for question in variant.autograded_questions}) == 1
        for variant in quiz_variants
    )
    items = list(map(_build_blanks_item, quiz_variants)) if has_equal_points else []
    is_single_quiz = has_equal_points and all(_fits_size_limit(item["text"]) for item in items)

    quizzes = {}
    if is_single_quiz:
        quizzes[package_id] = render_xml_template(
            "canvas_blanks",
            template_directory,
            quiz_id=package_id,
            title=title,
            variants=items,
            essays=quiz_variants[0].list_essay_boxes(),
        )
    else:
        quiz_variants = quiz_variants[:MAX_CANVAS_QUIZ_COUNT]
        for number, variant in enumerate(quiz_variants, start=1):
            quiz_id = package_id if number == 1 else f"{package_id}_{number}"
            quizzes[quiz_id] = _render_variant_quiz(
                quiz_id, f"{title}, version {number}", variant, template_directory
            )
    files = {
        f"{directory}/{file_name}": base64.b64decode(content)
        for variant, directory in zip(quiz_variants, directories, strict=False)
        for file_name, content in variant.files.items()
    }
    manifest = render_xml_template(
        "canvas_manifest",
        template_directory,
        package_id=package_id,
        quiz_ids=list(quizzes),
        files=list(files),
    )
    documents = {f"{quiz_id}/{quiz_id}.xml": xml.encode() for quiz_id, xml in quizzes.items()}
    documents |= {
        f"{quiz_id}/assessment_meta.xml": render_xml_template(
            "canvas_settings", template_directory, quiz_id=quiz_id
        ).encode()
        for quiz_id in quizzes
    }
    content = build_zip({"imsmanifest.xml": manifest.encode()} | documents | files)
    return CanvasPackage(content, None if is_single_quiz else len(quizzes))


def _fits_size_limit(html: str) -> bool:
    return len(html.encode()) <= MAX_CANVAS_QUESTION_BYTES


def _remove_tables(question: QuizQuestion) -> QuizQuestion:
    """Shorten the scenario before `question`. The linked CSV files have the rows too."""
    return replace(
        question, introduction=re.sub(r"(?s)<table>.*?</table>", "", question.introduction)
    )


def _build_blanks_item(variant: QuizVariant) -> _BlanksItem:
    blanks = {}

    def render_question(number: int, question: QuizQuestion) -> str:
        decimals, blanks[f"answer{number}"] = _list_accepted_strings(question)
        prompt = (
            question.render_heading(number)
            + question.prompt_without_rounding
            + question.options_html
        )
        instruction = _format_entry_instruction(question, decimals)
        return f"{_escape_brackets(prompt)}<p>{instruction}: [answer{number}]</p>"

    text = variant.render_text(render_question, _escape_brackets)
    if not _fits_size_limit(text):
        shortened = replace(variant, questions=list(map(_remove_tables, variant.questions)))
        text = shortened.render_text(render_question, _escape_brackets)
    return _BlanksItem(
        text=text,
        blanks=blanks,
        points=variant.item_points,
        feedback=_render_feedback(variant, variant.autograded_questions),
    )


def _render_feedback(variant: QuizVariant, questions: list[QuizQuestion]) -> str:
    """Render the answers to `questions`, then add the fit and each working that still fits."""
    headings = [
        question.render_heading(number) if len(questions) > 1 else ""
        for number, question in enumerate(questions, start=1)
    ]
    answers = [
        f"{heading}<p>{_format_accepted_values(question)}</p>"
        for heading, question in zip(headings, questions, strict=True)
    ]
    workings = [
        heading + question.working for heading, question in zip(headings, questions, strict=True)
    ]
    blocks = [""] * (1 + len(questions))
    for index, html in [*enumerate(answers, 1), *enumerate([variant.fit_summary_html, *workings])]:
        block = flatten_mathml(html)
        length = sum(map(len, blocks)) - len(blocks[index]) + len(block)
        if length <= MAX_CANVAS_FEEDBACK_LENGTH:
            blocks[index] = block
    return "".join(blocks)


def _format_accepted_values(question: QuizQuestion) -> str:
    values = " or ".join(f"{value:z.{question.decimals}f}" for value in question.accepted_values)
    return f"Option {values}" if question.options else values


def _format_entry_instruction(question: QuizQuestion, decimals: int) -> str:
    if question.options:
        return "Type the option's number"
    if decimals < 0:
        return f"Round to the nearest {10**-decimals:,}, and type no separators"
    if decimals == 0:
        return "Type a whole number"
    return f"Type exactly {format_count(decimals, 'decimal place')}"


def _list_accepted_strings(question: QuizQuestion) -> tuple[int, list[str]]:
    """Return the decimal places to ask for, and every accepted spelling, as a blank matches text.

    A wide tolerance gets fewer decimal places; a negative number of them rounds to tens or more.
    """
    decimals, margin = question.decimals, question.tolerance
    while 2 * question.tolerance * 10**decimals > MAX_VALUES_PER_BLANK:
        decimals -= 1
        margin = question.tolerance + 10**-decimals / 2
    strings = []
    for value in question.accepted_values:
        low, high = (value - margin) * 10**decimals, (value + margin) * 10**decimals
        for units in sorted(
            {*range(math.ceil(low), math.floor(high) + 1), round(value * 10**decimals)}
        ):
            padded = f"{Decimal(units).scaleb(-decimals):f}"
            spellings = [padded, padded.rstrip("0").rstrip(".") if decimals > 0 else padded]
            strings += [*spellings, *(re.sub(r"^(-?)0\.", r"\1.", text) for text in spellings)]
    return decimals, list(dict.fromkeys(strings))


def _escape_brackets(html: str) -> str:
    """Prevent Canvas from parsing a label or a cell as a blank."""
    return html.replace("[", "&#91;").replace("]", "&#93;")


def _render_variant_quiz(
    quiz_id: str, title: str, variant: QuizVariant, template_directory: Path | None
) -> str:
    """Render one variant as a quiz, with each part's scenario in its first question."""
    items = []
    for question in variant.questions:
        if question.is_essay:
            context = question.build_context()
        else:
            working = _render_feedback(variant, [question])
            context = _build_numerical_context(question) | {"working": working}
        introduction, prompt = question.introduction, str(context["prompt"])
        if not _fits_size_limit(introduction + prompt):
            introduction = _remove_tables(question).introduction
        items.append(context | {"prompt": introduction + prompt, "is_essay": question.is_essay})
    return render_xml_template(
        "canvas",
        template_directory,
        quiz_id=quiz_id,
        title=title,
        items=items,
        questions=[item for item in items if not item["is_essay"]],
        essays=[item for item in items if item["is_essay"]],
    )


def _build_numerical_context(question: QuizQuestion) -> TemplateContext:
    """Scale an answer by a power of ten if it has more decimal places than Canvas stores."""
    scale = 10 ** max(0, question.decimals - MAX_CANVAS_DECIMALS)
    note = f"<p><strong>Enter your answer multiplied by {scale}.</strong></p>" if scale > 1 else ""
    accepted_ranges = [
        {
            "exact": f"{value * scale:.10f}",
            "minimum": f"{(value - question.tolerance) * scale:.10f}",
            "maximum": f"{(value + question.tolerance) * scale:.10f}",
        }
        for value in question.accepted_values
    ]
    return question.build_context() | {
        "prompt": question.prompt + note,
        "accepted_ranges": accepted_ranges,
    }
