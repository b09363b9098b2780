"""Rendering the practice page. docs/how-to/practice.md lists the template's context."""

import mimetypes
from pathlib import Path

from markupsafe import Markup

from olslab.assignments.answer_key import SolvedVariant
from olslab.assignments.exam import Exercise, get_parts
from olslab.assignments.records import qualify_question_id
from olslab.assignments.worksheets.pages import VariantRenderer
from olslab.assignments.worksheets.placeholders import rewrite_links
from olslab.assignments.worksheets.renderer import AssignmentRenderer, TemplateContext
from olslab.grading.scoring import TOO_FEW_DIGITS
from olslab.practice.answer_checks import build_answer_checks
from olslab.practice.variants import is_practice_question
from olslab.rendering.html import load_maths_font
from olslab.rendering.templates import render_template

_MEDIA_TYPES = mimetypes.MimeTypes()  # without the system's table, which may differ


def build_part_context(variant: SolvedVariant, renderer: AssignmentRenderer) -> TemplateContext:
    """Describe one part of one variant, with its rows numbered from 1 as in an LMS."""
    variant_renderer = VariantRenderer(variant, renderer)
    pool_variant, renderer = variant_renderer.build_pool_variant(), variant_renderer.renderer
    assignment, key = renderer.assignment, pool_variant.key  # with only the drawn questions
    checks = build_answer_checks(assignment, key)
    questions = [
        renderer.build_question_context(question, key)
        | {
            "id": qualify_question_id(renderer.part_id, question.id),
            "check": checks[question.id],
            "working": Markup(pool_variant.working_html[question.id]),
        }
        for question in assignment.questions.values()
        if is_practice_question(question)
    ]
    return {
        "id": renderer.part_id,
        "credit": assignment.presentation.credit,
        "scenario": Markup(_embed_files(pool_variant.scenario_html, pool_variant.files)),
        "fit_summary": Markup(renderer.render_fit_summary(key)),
        "questions": questions,
    }


def _embed_files(html: str, files: dict[str, str]) -> str:
    """Replace each link to one of `files`, which are in base64, with a data URL."""
    urls = {
        name: f"data:{_MEDIA_TYPES.guess_file_type(name)[0]};base64,{content}"
        for name, content in files.items()
    }
    for name in files:
        html = html.replace(f'<a href="{name}"', f'<a href="{name}" download="{name}"')
    return rewrite_links(html, urls)


def render_practice_page(
    exercise: Exercise,
    variants: list[list[TemplateContext]],
    template_directory: Path | None,
) -> str:
    """Render the page. Each of `variants` is a list of results of `build_part_context`."""
    parts, variant_text = get_parts(exercise).values(), str(variants)
    misconceptions = [TOO_FEW_DIGITS, *(item for part in parts for item in part.misconceptions)]
    return render_template(
        "practice/page.html",
        template_directory,
        class_title=exercise.title,
        variants=variants,
        advice={misconception.name: misconception.advice for misconception in misconceptions},
        pictures={
            name: url
            for part in parts
            for name, url in part.pictures.items()
            if name in variant_text
        },
        maths_font=load_maths_font(),
    )
