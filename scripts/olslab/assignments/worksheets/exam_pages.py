"""Rendering one variant of an exam, from the variants of its parts."""

from pathlib import Path

from markupsafe import Markup

from olslab.assignments.exam import Exam, Exercise, get_parts, merge_answer_keys, merge_by_question
from olslab.assignments.records import (
    AnswerKey,
    PoolVariant,
    Student,
    qualify_question_id,
    serialize_record,
)
from olslab.assignments.worksheets.answer_form import FORM_PLACEHOLDER, insert_answer_form
from olslab.assignments.worksheets.pages import VariantRenderer, build_identity_context
from olslab.assignments.worksheets.placeholders import Placeholders, rewrite_links
from olslab.assignments.worksheets.question_text import escape_currency_dollars
from olslab.assignments.worksheets.renderer import AssignmentRenderer, TemplateContext
from olslab.errors import ConfigError
from olslab.rendering.html import render_page
from olslab.rendering.templates import render_template


def create_part_renderers(
    exercise: Exercise, template_directory: Path | None
) -> dict[str, AssignmentRenderer]:
    """Return a renderer by part ID. The questions are numbered consecutively across the parts."""
    renderers, question_offset = {}, 0
    for part_id, part in get_parts(exercise).items():
        renderers[part_id] = AssignmentRenderer(part, template_directory, part_id, question_offset)
        question_offset += len(part.points)
    return renderers


def restrict_part_renderers(
    renderers: dict[str, AssignmentRenderer], part_keys: dict[str, AnswerKey]
) -> dict[str, AssignmentRenderer]:
    """Return the renderers of one student's questions, numbered as on their worksheet."""
    restricted, question_offset = {}, 0
    for part_id, renderer in renderers.items():
        question_ids = tuple(part_keys[part_id].answers)
        restricted[part_id] = renderer.restrict_questions(question_ids, question_offset)
        question_offset += len(question_ids)
    return restricted


class ExamRenderer:
    def __init__(self, exam: Exam, template_directory: Path | None) -> None:
        self.exam, self.template_directory = exam, template_directory
        self._record = serialize_record(exam)
        self._page_cache: dict[str, str] = {}

    def render_handouts(
        self, student: Student, variants: dict[str, VariantRenderer], class_name: str
    ) -> dict[str, str | bytes]:
        """Return the worksheet, each part's data and the solution, by file name."""
        files: dict[str, str | bytes] = {}
        questions: list[TemplateContext] = []
        introductions, solutions = [], []
        for part_id, variant in variants.items():
            introduction, files[student.get_data_file(part_id)], solution = variant.render_part()
            part_questions = [
                context | {"id": qualify_question_id(part_id, str(context["id"]))}
                for context in variant.list_form_questions()
            ]
            part_questions[0]["introduction"] = Markup(introduction)
            questions += part_questions
            introductions.append(introduction)
            solutions.append(solution)
        key = merge_answer_keys(self.exam, student, {name: v.key for name, v in variants.items()})
        page = self._render_frame("exam_worksheet", student)
        worksheet = insert_answer_form(
            page, key, self._record, questions, class_name, self.template_directory
        )
        if not all(introduction in worksheet for introduction in introductions):
            raise ConfigError("For `parts`, class/form.html must show `question.introduction`.")
        solution_page = self._render_frame("exam_solution", student).replace(
            f"<p>{FORM_PLACEHOLDER}</p>", "".join(solutions), 1
        )
        return files | {student.files.worksheet: worksheet, student.files.solution: solution_page}

    def build_pool_variant(
        self, student: Student, variants: dict[str, VariantRenderer]
    ) -> PoolVariant:
        parts = {part_id: variant.build_pool_variant() for part_id, variant in variants.items()}
        return PoolVariant(
            key=merge_answer_keys(self.exam, student, {name: p.key for name, p in parts.items()}),
            scenario_html="".join(part.scenario_html for part in parts.values()),
            part_scenarios={name: part.scenario_html for name, part in parts.items()},
            working_html=merge_by_question({name: p.working_html for name, p in parts.items()}),
            files={name: data for part in parts.values() for name, data in part.files.items()},
        )

    def _render_frame(self, template_name: str, student: Student) -> str:
        """Render the page around the parts, whose position FORM_PLACEHOLDER marks."""
        placeholders = Placeholders()
        identity = build_identity_context(student, placeholders)
        if (cache_key := repr((template_name, identity))) not in self._page_cache:
            markdown = render_template(
                f"class/{template_name}.md",
                self.template_directory,
                title=self.exam.title,
                edition=self.exam.edition_code,
                instructions=escape_currency_dollars(self.exam.instructions or ""),
                part_count=len(self.exam.parts),
                total_points=self.exam.total_points,
                parts=FORM_PLACEHOLDER,
                **identity,
            )
            page = render_page(markdown, {}, self.template_directory, include_toc=False)
            self._page_cache[cache_key] = rewrite_links(page, self.exam.pictures)
        return placeholders.substitute_values(self._page_cache[cache_key])
