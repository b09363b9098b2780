"""The instructor's index page, and the course site that students may see."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NotRequired, TypedDict

from olslab.errors import warn_user
from olslab.lessons import files
from olslab.lessons.files import OPTIONAL_FORMATS, PUBLIC_FILES
from olslab.paper.steps import PAPER_FILENAMES
from olslab.practice.steps import PRACTICE_FILENAME
lazy from olslab.assignments.editions import find_classes_with_shared_keys
lazy from olslab.filesystem import read_json
lazy from olslab.pipeline.publication import publish_lesson
lazy from olslab.rendering.html import (
    PageLink,
    SiteNavigation,
    extract_plain_text,
    get_markdown_parser,
    render_page,
)
lazy from olslab.rendering.templates import render_template
lazy from olslab.storage.manifest import OutputManifest, list_files
lazy from olslab.storage.step_context import StepContext


class IndexEntry(TypedDict):
    data: str
    formula: str
    formats: list[str] | None
    title: str | None
    practice: NotRequired[int | None]  # of a class
    paper: NotRequired[str | None]


class LinkedEntry(TypedDict):
    formula: str
    formats: list[str] | None
    title: str
    links: dict[str, str]  # file names by link text


LESSON_LINKS = {
    **PUBLIC_FILES,
    "Markdown": files.REPORT_MD,
    "Quarto": files.REPORT_QMD,
    "R script": files.ANALYSIS_R,
    "Coefficients": files.COEFFICIENTS_CSV,
    "Diagnostics": files.DIAGNOSTICS_CSV,
    "All files": "",
}
CLASS_LINKS = {
    "Handouts and solutions": "class.html",
    "Key": "key.csv",
    "Answer sheet": "answer_sheet.csv",
    "Moodle quiz": "moodle_quiz.mbz",
    "Canvas quiz": "canvas.zip",
    "Practice": PRACTICE_FILENAME,
    "Worksheets to print": PAPER_FILENAMES["worksheets"],
    "Solutions to print": PAPER_FILENAMES["solutions"],
    "All files": "",
}


def save_index(context: StepContext) -> None:
    analyses = _describe_lessons(context.settings["analyses"], LESSON_LINKS, context.directory)
    class_links = {
        label: file_name
        for label, file_name in CLASS_LINKS.items()
        if context.settings["has_paper"] or file_name not in PAPER_FILENAMES.values()
    }
    classes = {
        name: _describe_entry(entry, entry["title"] or name, class_links)
        for name, entry in context.settings["classes"].items()
    }
    for name, entry in context.settings["classes"].items():
        manifest = OutputManifest(context.directory / name)
        manifest.remove_unmodified_outputs(_find_unrequested_files(entry))
    answer_keys = {
        path.parent.name: read_json(path)
        for path in sorted(context.directory.glob("*/marking.json"))
    }
    duplicate_pairs = [
        pair for pair in find_classes_with_shared_keys(answer_keys) if classes.keys() & pair
    ]
    for first, second in duplicate_pairs:
        warn_user(f"{first} and {second} give students the same keys. For a re-sit, change `seed`.")
    text = render_template(
        "index.md",
        context.template_directory,
        analyses=analyses,
        classes=classes,
        lesson_by_class={
            name: find_lesson_of_class(name, entry, context.settings["analyses"])
            for name, entry in context.settings["classes"].items()
        },
        duplicate_pairs=duplicate_pairs,
    )
    context.write_output(
        "index.html", render_page(text, {}, context.template_directory, include_toc=False)
    )


def format_publication_step(lesson_name: str) -> str:
    """Return the name of the lesson's log and record in the site's directory."""
    return f"public_lesson_{lesson_name}"


def list_public_downloads(formats: list[str] | None) -> dict[str, str]:
    """Return the names of the files that are published beside a lesson's page, by link text."""
    excluded = {files.REPORT_HTML, *_find_unrequested_formats(formats)}
    return {label: name for label, name in PUBLIC_FILES.items() if name not in excluded}


def save_public_lesson(context: StepContext) -> None:
    """Publish the lesson `name`, and delete its files that the config no longer publishes."""
    name, results_directory = context.settings["name"], context.directory.parent
    previous_link, next_link = (
        neighbor
        and PageLink(
            title=_resolve_title(neighbor["title"], results_directory / neighbor["name"]),
            url=f"../{neighbor['name']}/{files.REPORT_HTML}",
        )
        for neighbor in context.settings["neighbors"]
    )
    lesson_context = StepContext(
        results_directory / name,
        context.staging_directory / name,
        context.settings,
        template_directory=context.template_directory,
    )
    downloads = list_public_downloads(context.settings["formats"])
    publish_lesson(
        lesson_context, SiteNavigation(previous=previous_link, next=next_link, downloads=downloads)
    )
    manifest = OutputManifest(context.directory)
    manifest.remove_unmodified_outputs(
        manifest.list_outputs([format_publication_step(name)])
        - set(list_files(context.staging_directory))
    )


def save_public_index(context: StepContext) -> None:
    """Write the site's index and practice pages, and delete the files of removed entries."""
    entries = context.settings["analyses"]
    analyses = _describe_lessons(entries, PUBLIC_FILES, context.directory.parent)
    practice_pages = [
        PageLink(title=title, url=f"{name}/{PRACTICE_FILENAME}")
        for name, title in context.settings["practice_titles"].items()
    ]
    for page in practice_pages:
        source = context.directory.parent / page["url"]
        shutil.copyfile(source, context.prepare_output_path(page["url"]))
    text = render_template(
        "public.md", context.template_directory, analyses=analyses, practice_pages=practice_pages
    )
    context.write_output(
        "index.html", render_page(text, {}, context.template_directory, include_toc=False)
    )
    manifest = OutputManifest(context.directory)
    current_files = manifest.list_outputs(list(map(format_publication_step, entries)))
    current_files.update(list_files(context.staging_directory))
    manifest.remove_unmodified_outputs(manifest.list_outputs(manifest.records) - current_files)


def find_lesson_of_class(
    class_name: str, entry: IndexEntry, analyses: Mapping[str, IndexEntry]
) -> str | None:
    """Return the first lesson whose name has the class's number or, failing that, its model."""
    number = _parse_week_number(class_name)
    same_week = [
        name for name in analyses if number is not None and _parse_week_number(name) == number
    ]
    same_model = [
        name
        for name, lesson in analyses.items()
        if (lesson["data"], lesson["formula"]) == (entry["data"], entry["formula"])
    ]
    return next(iter(same_week + same_model), None)


def _parse_week_number(name: str) -> int | None:
    match = re.search(r"\d+", name)
    return int(match[0]) if match else None


def _describe_lessons(
    entries: Mapping[str, IndexEntry], links: Mapping[str, str], results_directory: Path
) -> dict[str, LinkedEntry]:
    return {
        name: _describe_entry(
            entry, _resolve_title(entry["title"], results_directory / name), links
        )
        for name, entry in entries.items()
    }


def _resolve_title(title: str | None, lesson_directory: Path) -> str:
    return title or _read_title(lesson_directory) or lesson_directory.name


def _read_title(lesson_directory: Path) -> str | None:
    markdown = (lesson_directory / files.REPORT_MD).read_text(encoding="utf-8")
    heading = re.search(r"(?m)^# .+", markdown)
    return extract_plain_text(get_markdown_parser().parse(heading[0])[1]) if heading else None


def _find_unrequested_formats(formats: list[str] | None) -> set[str]:
    return {
        file_name
        for file_format, file_name in OPTIONAL_FORMATS.items()
        if file_format not in (formats or ())
    }


def _find_unrequested_files(entry: IndexEntry) -> set[str]:
    """Return the optional files that `entry` does not ask for."""
    file_names = _find_unrequested_formats(entry["formats"])
    if not entry.get("practice"):
        file_names.add(PRACTICE_FILENAME)
    if not entry.get("paper"):
        file_names.update(PAPER_FILENAMES.values())
    return file_names


def _describe_entry(entry: IndexEntry, title: str, links: Mapping[str, str]) -> LinkedEntry:
    excluded = _find_unrequested_files(entry)
    return LinkedEntry(
        formula=entry["formula"],
        formats=entry["formats"],
        title=title,
        links={label: file_name for label, file_name in links.items() if file_name not in excluded},
    )
