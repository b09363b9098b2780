"""Rendering one variant: as a worksheet and a solution, or for an LMS quiz."""

import base64
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from msgspec.structs import replace

from olslab.assignments.answer_key import (
    SolvedVariant,
    build_argmax_answer,
    extract_row_values,
    summarize_influence,
)
from olslab.assignments.records import PoolVariant, Student
from olslab.assignments.worksheets.answer_form import FORM_PLACEHOLDER, insert_answer_form
from olslab.assignments.worksheets.placeholders import Placeholders, rewrite_links
from olslab.assignments.worksheets.renderer import AssignmentRenderer, TemplateContext
from olslab.assignments.worksheets.sample_files import SampleFiles, render_sample_files

FIGURE_FILENAME, DATA_FILENAME = "figure.png", "data.csv"  # the URLs that the templates use
# A larger table appears only in the CSV file. Canvas rejects a question of more than 16 kB.
MAX_WORKSHEET_CELL_COUNT, MAX_LMS_CELL_COUNT = 1000, 180
DATA_SIGNIFICANT_DIGITS = 10


def build_identity_context(student: Student, placeholders: Placeholders) -> TemplateContext:
    has_name = student.name not in ("", student.id)
    return {
        "id": placeholders.add_text(student.id),
        "name": placeholders.add_text(student.name) if has_name else None,
    }


class VariantRenderer:
    def __init__(
        self,
        variant: SolvedVariant,
        renderer: AssignmentRenderer,
        sample_files: SampleFiles | None = None,
    ) -> None:
        """`sample_files` default to those that `build_pool_variant` needs."""
        renderer = renderer.restrict_questions(tuple(variant.key.answers), renderer.question_offset)
        self.variant, self.renderer, self.assignment = variant, renderer, renderer.assignment
        self.key = variant.key
        self.table, self.csv, self.figures = (
            sample_files or render_sample_files([variant], self.assignment, for_pool=True)[0]
        )
        self.placeholders = Placeholders()
        self.data_name = PurePosixPath(self.key.student.get_data_file(renderer.part_id)).name

    def render_handouts(self, class_name: str) -> dict[str, str | bytes]:
        """Return the worksheet, its data and the solution, by file name."""
        worksheet_figure, solution_figure = self.figures
        context = self._build_handout_context()
        worksheet = self.renderer.render_worksheet(context | {"form": FORM_PLACEHOLDER})
        worksheet = self._personalize_page(worksheet, worksheet_figure)
        renderer, files = self.renderer, self.key.student.files
        return {
            files.worksheet: insert_answer_form(
                worksheet,
                self.key,
                renderer.assignment_record,
                self.list_form_questions(),
                class_name,
                renderer.template_directory,
            ),
            files.data: self.csv,
            files.solution: self._render_solution(context, solution_figure),
        }

    def render_part(self) -> tuple[str, bytes, str]:
        """Return the HTML that introduces a part of an exam, its data, and its solution's HTML."""
        worksheet_figure, solution_figure = self.figures
        context = self._build_handout_context()
        return (
            self._personalize_page(self.renderer.render_scenario(context), worksheet_figure),
            self.csv,
            self._render_solution(context, solution_figure),
        )

    def list_form_questions(self) -> list[TemplateContext]:
        return [
            self.renderer.build_question_context(question, self.key)
            | {"introduction": "", "allows_bound": question.id == "p" and not question.is_custom}
            for question in self.assignment.questions.values()
        ]

    def _render_solution(self, context: TemplateContext, figure_base64: str) -> str:
        solution = self.renderer.render_solution(
            context | self._build_calculation_context(), self.key, self.placeholders
        )
        return self._personalize_page(solution, figure_base64)

    def build_pool_variant(self) -> PoolVariant:
        """Render the variant with its rows numbered from 1, so that every answer is a number."""
        student_sample, columns = self.variant.student_sample, self.variant.columns
        row_numbers = pd.RangeIndex(1, len(student_sample.data) + 1)
        row_names = row_numbers[
            student_sample.data.index.get_indexer(student_sample.model.frame.rows)
        ]
        answers = self.key.answers | {
            question.id: build_argmax_answer(row_names, columns[question.argmax_column])
            for question in self.assignment.questions.values()
            if question.argmax_column
        }
        key = replace(self.key, answers=answers, influence=summarize_influence(row_names, columns))
        if key.sample:  # a printout may name the rows
            key = replace(key, sample=key.sample | {"rows": list(row_numbers)})
        prefix = f"{self.renderer.part_id}-" if self.renderer.part_id else ""
        file_names = {name: prefix + name for name in (FIGURE_FILENAME, DATA_FILENAME)}
        scenario = self.renderer.render_scenario(
            self._build_data_context(file_names[DATA_FILENAME], MAX_LMS_CELL_COUNT)
        )
        return PoolVariant(
            key=key,
            scenario_html=rewrite_links(self.placeholders.substitute_values(scenario), file_names),
            working_html=self.renderer.render_workings(key),
            files={
                file_names[FIGURE_FILENAME]: self.figures[0],
                file_names[DATA_FILENAME]: base64.b64encode(self.csv).decode(),
            },
        )

    def _personalize_page(self, html: str, figure_base64: str) -> str:
        urls = {
            DATA_FILENAME: self.data_name,
            FIGURE_FILENAME: f"data:image/png;base64,{figure_base64}",
        }
        return rewrite_links(self.placeholders.substitute_values(html), urls)

    def _build_handout_context(self) -> TemplateContext:
        context = self._build_data_context(self.data_name, MAX_WORKSHEET_CELL_COUNT)
        identity = build_identity_context(self.key.student, self.placeholders)
        return context | identity | {"seed": self.placeholders.add_text(self.key.seed)}

    def _build_data_context(self, file_name: str, max_cell_count: int) -> TemplateContext:
        rows = []
        if self.table.size <= max_cell_count:
            cells = self.table.to_numpy(object)
            rows = np.where(pd.isna(cells), np.array(None), cells).tolist()
        digits = max(DATA_SIGNIFICANT_DIGITS, self.assignment.significant_digits)
        return {
            "data_file": self.placeholders.add_text(file_name),
            "data": [[self.placeholders.add_value(cell, digits) for cell in row] for row in rows],
            "missing_row_count": self.variant.student_sample.model.frame.missing_row_count,
        }

    def _build_calculation_context(self) -> TemplateContext:
        row_names, columns = self.variant.student_sample.model.frame.rows, self.variant.columns
        row_count = len(row_names) if self.table.size <= MAX_WORKSHEET_CELL_COUNT else 0
        estimates = zip(
            self.assignment.coefficient_names, self.variant.sums["coefficients"], strict=True
        )
        add_row, digits = self.placeholders.add_row, self.assignment.significant_digits
        return {
            "rows": [
                add_row(row, digits)
                for row in extract_row_values(row_names, columns, range(row_count))
            ],
            "estimates": [
                {
                    "term": term,
                    "estimate": self.placeholders.add_value(values["estimate"], digits + 1),
                    "std_error": self.placeholders.add_value(values["std_error"], digits + 1),
                }
                for term, values in estimates
            ],
        }
