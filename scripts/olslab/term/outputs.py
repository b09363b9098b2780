"""The term's gradebook as a table, a page and the files that an LMS imports."""

from itertools import batched
from pathlib import Path

import pandas as pd

from olslab.assignments.overview import build_identity_columns
from olslab.assignments.worksheets.renderer import TemplateContext, build_student_context
from olslab.data.serialization import serialize_csv
from olslab.lms.gradebooks import build_import_tables
from olslab.rendering.markdown import format_count
from olslab.rendering.templates import render_template
from olslab.term.records import Category, TermGrade, TermGradebook

TABLE_FILENAME, PAGE_FILENAME = "gradebook.csv", "gradebook.html"
LMS_ITEM_TITLE = "Term grade"
MAX_CLASSES_PER_TABLE = 6  # what fits across a printed page


def build_lms_tables(gradebook: TermGradebook) -> dict[str, pd.DataFrame]:
    """Return one grade out of 100 for each student who has one, by file name."""
    fractions = [
        (grade.student, grade.fraction) for grade in gradebook.grades if grade.fraction is not None
    ]
    return build_import_tables(fractions, LMS_ITEM_TITLE, 100, None)


def serialize_table(gradebook: TermGradebook) -> bytes:
    """Write percentages. A cell without a mark is empty, and `notes` gives the reason."""
    grades = gradebook.grades
    columns: list[tuple[str, list[str] | list[float | None]]] = [
        *build_identity_columns([grade.student for grade in grades]).items(),
        ("percent", [_convert_to_percent(grade.fraction) for grade in grades]),
    ]
    columns += [
        (
            f"{category.name} mean",
            [_convert_to_percent(grade.category_fractions[category.name]) for grade in grades],
        )
        for category in gradebook.categories
        if len(gradebook.categories) > 1
    ]
    columns += [
        (item.name, [_convert_to_percent(grade.marks[item.name].fraction) for grade in grades])
        for item in gradebook.classes
    ]
    columns.append(("notes", list(map(_format_notes, grades))))
    # A class may have the name of another column.
    table = pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1)
    return serialize_csv(table)


def render_page(gradebook: TermGradebook, template_directory: Path | None) -> bytes:
    total_weight = sum(category.weight for category in gradebook.categories)
    return render_template(
        "class/gradebook.html",
        template_directory,
        notes=gradebook.notes,
        categories=[
            {
                "name": category.name,
                "weight_percent": 100 * category.weight / total_weight,
                "drop_count": category.drop_count,
                "class_groups": _group_graded_classes(gradebook, category),
            }
            for category in gradebook.categories
        ],
        rows=list(map(_build_row_context, gradebook.grades)),
    ).encode()


def _group_graded_classes(
    gradebook: TermGradebook, category: Category
) -> list[tuple[TemplateContext, ...]]:
    classes: list[TemplateContext] = [
        {"name": item.name, "title": item.title}
        for item in gradebook.classes
        if item.is_graded and item.name in category.class_names
    ]
    return list(batched(classes, MAX_CLASSES_PER_TABLE, strict=False))


def _build_row_context(grade: TermGrade) -> TemplateContext:
    return {
        "student": build_student_context(grade.student),
        "is_enrolled": grade.is_enrolled,
        "percent": _convert_to_percent(grade.fraction),
        "category_percents": {
            name: _convert_to_percent(fraction)
            for name, fraction in grade.category_fractions.items()
        },
        "marks": {
            name: {
                "percent": _convert_to_percent(mark.fraction),
                "status": mark.status,
                "remarks": _list_remarks(grade, name),
            }
            for name, mark in grade.marks.items()
        },
    }


def _list_remarks(grade: TermGrade, class_name: str) -> list[str]:
    mark = grade.marks[class_name]
    remarks: list[str] = [] if mark.status in ("marked", "not graded") else [mark.status]
    if mark.days_late:
        remarks.append(f"{format_count(mark.days_late, 'day')} late")
    if class_name in grade.dropped_classes:
        remarks.append("dropped")
    return remarks


def _format_notes(grade: TermGrade) -> str:
    notes = [] if grade.is_enrolled else ["on no roster"]
    notes += [
        f"{name}: {', '.join(remarks)}"
        for name in grade.marks
        if (remarks := _list_remarks(grade, name))
    ]
    return "; ".join(notes)


def _convert_to_percent(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 2)
