"""The worksheet's form: an input for each answer, and a button that saves the answer file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from olslab.assignments.records import AnswerKey
from olslab.assignments.worksheets.renderer import TemplateContext, build_student_context
from olslab.rendering.templates import render_template

FORM_PLACEHOLDER = "OLSLABFORM"  # the paragraph that marks the form's position in the Markdown
MAX_ENTRY_LENGTH = 20_000  # a spreadsheet cell holds little more


def insert_answer_form(
    page: str,
    key: AnswerKey,
    exercise_record: Mapping[str, object],
    questions: list[TemplateContext],
    class_name: str,
    template_directory: Path | None,
) -> str:
    """Insert the form into `page`. It uses only `key`'s student and token."""
    form = render_template(
        "class/form.html",
        template_directory,
        class_name=class_name,
        student=build_student_context(key.student),
        token=key.token,
        exercise=exercise_record,
        questions=questions,
        max_entry_length=MAX_ENTRY_LENGTH,
    )
    page = page.replace("</head>", _render_form_assets(template_directory) + "</head>", 1)
    return page.replace(f"<p>{FORM_PLACEHOLDER}</p>", form, 1)


@cache
def _render_form_assets(template_directory: Path | None) -> str:
    script = render_template("class/form.js", template_directory)
    style = render_template("class/form.css", template_directory)
    return f"<script>\n{script}</script>\n<style>\n{style}</style>\n"
