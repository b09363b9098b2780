"""Render the lesson from the steps' saved results. The Snakefile imports this module."""

import json
from collections.abc import Mapping
from typing import get_args

lazy from jinja2 import pass_context
lazy from jinja2.runtime import Context

from olslab.config.families import is_generalized
from olslab.config.records import SectionName
from olslab.errors import ConfigError
from olslab.lessons import files
from olslab.lessons.course import ConceptIndex
from olslab.lessons.glm import files as glm_files
from olslab.lessons.plurals import get_plural
from olslab.lessons.registry import REPORT_OPTIONS, select_steps
from olslab.lessons.step import TemplateContext, select_settings
lazy from olslab.config.custom_text import load_custom_text
lazy from olslab.config.fingerprints import get_library_versions
lazy from olslab.data.serialization import read_result_head, resolve_storage_path
lazy from olslab.lessons.codegen import glm as glm_codegen
lazy from olslab.lessons.codegen.python import PythonCodeGenerator
lazy from olslab.lessons.codegen.r import RCodeGenerator
lazy from olslab.lessons.focus import resolve_focus
lazy from olslab.lessons.glm.wording import load_wording
lazy from olslab.lessons.parity import collect_parity_checks
lazy from olslab.lessons.saved_results import load_variable_labels, to_template_rows
lazy from olslab.lessons.steps.intervals import format_day_count
lazy from olslab.rendering.html import render_page
lazy from olslab.rendering.markdown import count_words, join_with_and, strip_file_links
lazy from olslab.rendering.notebook import render_notebook
lazy from olslab.rendering.quarto import render_quarto
lazy from olslab.rendering.slides import render_slides
lazy from olslab.rendering.templates import interpolate_values, render_template
lazy from olslab.storage.step_context import StepContext

MAX_UNTRUNCATED_ROWS = 20  # of a longer per-row table, the lesson shows HEAD_ROW_COUNT rows
HEAD_ROW_COUNT = 6
MAX_LESSON_TABLE_ROWS, MAX_SHORT_LESSON_TABLE_ROWS = 40, 6  # coefficients or predictions in a table


SECTION_ORDER: list[str] = list(get_args(SectionName.__value__))
# A short lesson drops sections from the end of the list until it is within the word limit.
MAX_SHORT_LESSON_WORDS = 1200
SHORT_LESSON_SECTIONS = ["conclusions", "data", "effects", "by_hand", "fit"]


class LessonRenderer:
    """The template context and figures of one lesson."""

    def __init__(self, context: StepContext) -> None:
        self.step_context = context
        self.template_context: TemplateContext = {}
        self.template_name = (
            "lesson/glm/lesson.md" if is_generalized(context.settings) else "lesson/lesson.md"
        )
        steps = select_steps(context.settings)
        for step in steps:
            self.template_context |= step.build_template_context(context)
        self.template_context |= _build_report_context(context)
        paths = {name: context.directory / name for step in steps for name in step.figure_files}
        self.images = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
        self.custom_text = load_custom_text(context.settings["text"], context.config_directory)

    def render_markdown(self, code_language: str, is_short: bool, for_slides: bool = False) -> str:
        """Render the lesson with code in `code_language`. Custom text is never shortened."""
        code_options = {
            "show_python": code_language in ("both", "python"),
            "show_r": code_language in ("both", "r"),
        }
        options: Mapping[str, bool] = {
            **code_options,
            "is_short": is_short,
            "is_slides": for_slides,
        }
        sections = self.step_context.settings["sections"]
        if is_short and sections == SECTION_ORDER:
            candidates = (
                SHORT_LESSON_SECTIONS[:count] for count in range(len(SHORT_LESSON_SECTIONS), 0, -1)
            )
            short_enough = (
                candidate
                for candidate in candidates
                if count_words(self._render_sections(candidate, {}, options))
                <= MAX_SHORT_LESSON_WORDS
            )
            sections = next(short_enough, SHORT_LESSON_SECTIONS[:1])
        return self._render_sections(sections, dict(self.custom_text), options)

    def _render_sections(
        self, sections: list[str], unused_text: dict[str, str], options: Mapping[str, bool]
    ) -> str:
        @pass_context
        def insert_custom_text(values: Context, text_key: str) -> str:
            return interpolate_values(unused_text.pop(text_key, ""), text_key, values.get_all())

        settings = self.step_context.settings
        concepts = ConceptIndex(settings.get("earlier_lessons", ()), is_generalized(settings))
        text = render_template(
            self.template_name,
            self.step_context.template_directory,
            **{**self.template_context, **options},
            sections=[name for name in SECTION_ORDER if name in sections],
            max_rows=MAX_SHORT_LESSON_TABLE_ROWS if options["is_short"] else MAX_LESSON_TABLE_ROWS,
            insert_custom_text=insert_custom_text,
            link_concept=concepts.link_concept,
            pop_concept_links=concepts.pop_links,
        )
        if unused_text:
            raise ConfigError(f"Your {self.template_name} never inserts text.{min(unused_text)}.")
        return text


def save_report(context: StepContext) -> None:
    """Write the lesson as Markdown, a self-contained page and a notebook."""
    lesson, is_short = LessonRenderer(context), context.settings["length"] == "short"
    text = lesson.render_markdown(context.settings["code"], is_short)
    files.PROVENANCE_JSON.write(context, lesson.template_context["provenance"])
    context.write_output(files.REPORT_MD, text)
    context.write_output(
        files.REPORT_HTML,
        render_page(text, lesson.images, context.template_directory, include_toc=True),
    )
    context.write_output(
        files.REPORT_IPYNB,
        render_notebook(lesson.render_markdown("python", is_short), lesson.images),
    )


def save_slides(context: StepContext) -> None:
    """Write the short lesson as a slide deck."""
    lesson = LessonRenderer(context)
    text = strip_file_links(
        lesson.render_markdown(context.settings["code"], is_short=True, for_slides=True)
    )
    context.write_output(
        files.SLIDES_HTML, render_slides(text, lesson.images, context.template_directory)
    )


def save_quarto(context: StepContext) -> None:
    """Write Quarto source, whose chunks run in R if `code` is r, and otherwise in Python."""
    language = {"both": "python", "none": None}.get(code := context.settings["code"], code)
    text = (context.directory / files.REPORT_MD).read_text(encoding="utf-8")
    context.write_output(files.REPORT_QMD, render_quarto(text, language))


def save_r_script(context: StepContext) -> None:
    """Write the R script that reproduces the analysis."""
    generator = RCodeGenerator.from_context(context)
    checks, is_glm = collect_parity_checks(context, generator), is_generalized(context.settings)
    values = {
        "r_code": glm_codegen.build_r_context(context)
        if is_glm
        else generator.build_template_context(),
        "levels": context.settings["levels"],
        "checks": [
            {"name": check.name, "r": check.r, "packages": check.packages} for check in checks
        ],
        "packages": sorted({package for check in checks for package in check.packages}),
    }
    template_name = "analysis_glm.R" if is_glm else "analysis.R"
    context.write_output(
        files.ANALYSIS_R, render_template(template_name, context.template_directory, **values)
    )


def _build_report_context(context: StepContext) -> TemplateContext:
    settings, labels = context.settings, load_variable_labels(context)
    r_generator = RCodeGenerator.from_context(context)
    data, fit, cases = r_generator.data_metadata, r_generator.fit, r_generator.prediction_cases
    config = {**select_settings(settings, REPORT_OPTIONS), "data": data["source"]}

    units_per_day = files.INTERVALS_JSON.read(context)["units_per_day"]
    date_units = {name: units for name, units in units_per_day.items() if units}

    def read_table_head(file_name: str) -> TemplateContext:
        row_count = fit["rows"]["used"] + fit["rows"]["zero_weight"]
        head = read_result_head(
            context.directory / file_name,
            row_count if row_count <= MAX_UNTRUNCATED_ROWS else HEAD_ROW_COUNT,
        )
        if file_name == files.MODEL_FRAME_CSV:
            for name in date_units.keys() & set(head.columns):
                head[name] = [format_day_count(value, date_units[name]) for value in head[name]]
        return {
            "rows": to_template_rows(head),
            "total": row_count,
            "file": resolve_storage_path(context.directory / file_name).name,
        }

    # A column that the formula removes, as in `. - id`, may identify people, so it is not shown.
    frame_columns = read_result_head(context.directory / files.MODEL_FRAME_CSV, 1).columns
    frame_columns = frame_columns.drop(fit["removed_columns"], errors="ignore")[:10]
    if is_generalized(settings):
        python_code = glm_codegen.build_python_context(context)
        r_code = glm_codegen.build_r_context(context)
        response, predictors = (
            load_wording(context)["subject"],
            list(glm_files.INTERVALS_JSON.read(context)["held"]),
        )
    else:
        python_code = PythonCodeGenerator.from_context(context).build_template_context()
        r_code = r_generator.build_template_context()
        response, predictors = labels.get_label(fit["response"]), list(cases)
    return {
        "fit_function": r_generator.spec.function_name,
        "variables": {
            "label": labels.get_label,
            "unit": labels.get_unit,
            "axis": labels.format_axis_label,
        },
        "title": settings["title"]
        or _build_default_title(response, [*map(labels.get_label, predictors)]),
        "credit": settings["credit"] or data["credit"],
        "focus": resolve_focus(context),
        "is_later_lesson": bool(settings.get("earlier_lessons")),
        "section_order": SECTION_ORDER,
        "case": _parse_case_noun(settings["case"] or data.get("case")),
        "is_experiment": (settings["design"] or data.get("design")) == "experiment",
        "data_files": [
            resolve_storage_path(context.directory / files.DATA_CSV).name,
            files.DATA_JSON,
        ],
        "is_data_published": bool(data["built_in"] or settings["publish_data"]),
        "extra_plots": settings["extra_plots"],
        "python_code": python_code,
        "r_code": r_code,
        "frame_headings": {column: labels.format_axis_label(column) for column in frame_columns},
        "date_units": date_units,
        "read_table_head": read_table_head,
        "provenance": {
            "data": {"source": data["source"], "sha256": data["sha256"]},
            "config": config,
            "seed": (settings["sample"] or {}).get("seed"),
            "versions": get_library_versions(),
        },
        # `labels` and `units` may name columns that the page must not disclose.
        "config_text": "\n".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}"
            for key, value in config.items()
            if value not in (None, {}, []) and key not in ("text", "labels", "units")
        ),
    }


def _parse_case_noun(case: str | None) -> TemplateContext:
    """Return the singular and plural of a `case` option such as `plant` or `person/people`."""
    singular, _, plural = (part.strip() for part in (case or "row").partition("/"))
    return {"one": singular, "many": plural or get_plural(singular)}


def _build_default_title(response: str, predictors: list[str]) -> str:
    if not predictors:
        return f"The mean of {response}"
    predictor_text = (
        f"{len(predictors)} variables" if len(predictors) > 3 else join_with_and(predictors)
    )
    return f"Predicting {response} from {predictor_text}"
