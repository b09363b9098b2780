"""`olslab gradebook`: from every class's log to the term's table, page and LMS files."""

from pathlib import Path
from statistics import fmean

import pandas as pd

from olslab.config.deadlines import match_class_names
from olslab.config.loader import load_config
from olslab.config.records import ProjectConfig
from olslab.data.serialization import serialize_csv
from olslab.errors import ConfigError
from olslab.grading.log import LOG_FILENAME
from olslab.grading.messages import format_renamed_files
from olslab.grading.store import lock_directory, publish_files
from olslab.rendering.markdown import format_count
from olslab.term import outputs
from olslab.term.class_marks import load_term_class
from olslab.term.grades import UNFINISHED_STATUSES, compute_term_grade
from olslab.term.records import Category, TermClass, TermGrade, TermGradebook
from olslab.term.students import join_students

TERM_DIRECTORY = Path("marks", "_term")  # no class's name starts with an underscore
MAX_LISTED_IDS = 5


def write_term_gradebook(config_path: Path, output_directory: Path | None) -> tuple[str, bool]:
    """Write the files. Return a summary, and whether nothing is held."""
    config, project_directory = load_config(config_path), config_path.parent
    output_directory = output_directory or project_directory / TERM_DIRECTORY
    if (output_directory / LOG_FILENAME).exists():
        raise ConfigError(f"{output_directory} holds a class's marks. Choose another with --out.")
    gradebook = compute_term_gradebook(config, project_directory)
    has_rosters = any(term_class.roster_source for term_class in gradebook.classes)
    lms_tables = outputs.build_lms_tables(gradebook) if has_rosters else {}
    template_directory = project_directory / config["templates"] if config["templates"] else None
    files = {name: serialize_csv(table) for name, table in lms_tables.items()}
    files[outputs.PAGE_FILENAME] = outputs.render_page(gradebook, template_directory)
    files[outputs.TABLE_FILENAME] = outputs.serialize_table(gradebook)
    with lock_directory(output_directory):
        renamed_files = publish_files(output_directory, files)
    lines = [
        _format_summary(gradebook),
        *gradebook.notes,
        *_format_lms_omissions(gradebook.grades, lms_tables),
        *format_renamed_files(renamed_files, output_directory),
        *(str(output_directory / renamed_files.get(name, name)) for name in files),
    ]
    return "\n".join(lines), all(term_class.is_complete for term_class in gradebook.classes)


def compute_term_gradebook(config: ProjectConfig, project_directory: Path) -> TermGradebook:
    categories = _list_categories(config)
    counted_names = {name for category in categories for name in category.class_names}
    classes = [
        load_term_class(name, class_config, project_directory)
        for name, class_config in config["classes"].items()
        if name in counted_names
    ]
    if not any(term_class.is_graded for term_class in classes):
        raise ConfigError(
            "No class of the gradebook has marks in marks/ yet. Run `olslab grade CLASS ANSWERS`."
        )
    grades = [
        compute_term_grade(term_student, classes, categories)
        for term_student in join_students(classes)
    ]
    notes = _list_notes(classes, grades)
    if omitted_names := [name for name in config["classes"] if name not in counted_names]:
        reason = "In no category" if config["gradebook"] else "Without a roster"
        notes.append(f"{reason}, and so left out: {', '.join(omitted_names)}.")
    return TermGradebook(classes, categories, grades, notes)


def _list_categories(config: ProjectConfig) -> list[Category]:
    """Without `gradebook`, the classes count equally. Variant 7 is not a roster's student 7."""
    classes = config["classes"]
    roster_names = [name for name in classes if classes[name]["roster"]]
    categories = [
        Category(
            name,
            match_class_names(entry["classes"], classes),
            entry["weight"],
            int(entry["drop_lowest"]),
        )
        for name, entry in config["gradebook"].items()
    ] or [Category("All classes", roster_names or list(classes), 1, 0)]
    counted_names = [name for category in categories for name in category.class_names]
    numbered_names = [name for name in counted_names if name not in roster_names]
    if 0 < len(numbered_names) < len(counted_names):
        raise ConfigError(
            f"gradebook: {numbered_names[0]} has no roster, so its variants cannot be matched to "
            "the other classes' students. Give it a roster, or leave it out."
        )
    return categories


def _list_notes(classes: list[TermClass], grades: list[TermGrade]) -> list[str]:
    notes = []
    if ungraded_names := [item.name for item in classes if not item.is_graded]:
        notes.append(f"Not graded yet, and so left out: {', '.join(ungraded_names)}.")
    enrolled = [grade for grade in grades if grade.is_enrolled]
    for term_class in classes:
        name = term_class.name
        if unfinished := [
            item for item in grades if item.marks[name].status in UNFINISHED_STATUSES
        ]:
            notes.append(
                f"{name} has a held mark or an unmarked essay for {_list_ids(unfinished)}, who "
                f"therefore {'has' if len(unfinished) == 1 else 'have'} no term grade."
            )
        if not term_class.is_complete:
            notes.append(f"{name} needs your decision: run olslab grade {name}.")
        if absent := [item for item in enrolled if item.marks[name].status == "not enrolled"]:
            notes.append(f"{name} does not count for {_list_ids(absent)}: not on its roster.")
    if former := [grade for grade in grades if not grade.is_enrolled]:
        notes.append(f"On no roster any more, and so without a term grade: {_list_ids(former)}.")
    return notes


def _list_ids(grades: list[TermGrade]) -> str:
    listed = ", ".join(grade.student.id for grade in grades[:MAX_LISTED_IDS])
    other_count = len(grades) - MAX_LISTED_IDS
    return f"{listed} and {format_count(other_count, 'other')}" if other_count > 0 else listed


def _format_summary(gradebook: TermGradebook) -> str:
    fractions = [grade.fraction for grade in gradebook.grades if grade.fraction is not None]
    class_count = sum(term_class.is_graded for term_class in gradebook.classes)
    summary = (
        f"Term grades for {len(fractions)} of {format_count(len(gradebook.grades), 'student')}, "
        f"from {format_count(class_count, 'class', 'classes')}."
    )
    return f"{summary} The mean is {fmean(fractions):.1%}." if fractions else summary


def _format_lms_omissions(grades: list[TermGrade], tables: dict[str, pd.DataFrame]) -> list[str]:
    grade_count = sum(grade.fraction is not None for grade in grades)
    if "moodle.csv" not in tables or len(tables["moodle.csv"]) == grade_count:
        return []
    omitted = format_count(grade_count - len(tables["moodle.csv"]), "student")
    return [f"moodle.csv omits {omitted} without an email address, username or ID number."]
