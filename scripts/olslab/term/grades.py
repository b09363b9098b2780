"""The term's grade: each category's mean without its lowest marks, and their weighted mean."""

from statistics import fmean

from olslab.term.records import Category, Mark, TermClass, TermGrade, TermStudent

UNFINISHED_STATUSES = ("held", "to mark")


def compute_term_grade(
    term_student: TermStudent, classes: list[TermClass], categories: list[Category]
) -> TermGrade:
    """Weight the categories in which the student has a mark. An unfinished mark gives no grade."""
    marks = {term_class.name: _get_mark(term_student, term_class) for term_class in classes}
    dropped_classes: set[str] = set()
    category_fractions: dict[str, float | None] = {}
    means, weights = [], []
    is_withheld = not term_student.is_enrolled
    for category in categories:
        category_fractions[category.name] = None
        if any(marks[name].status in UNFINISHED_STATUSES for name in category.class_names):
            is_withheld = True
            continue
        fractions = {
            name: fraction
            for name in category.class_names
            if (fraction := marks[name].fraction) is not None
        }
        if not fractions:
            continue
        ranked_names = sorted(fractions, key=fractions.__getitem__)
        drop_count = min(category.drop_count, len(fractions) - 1)
        dropped_classes.update(ranked_names[:drop_count])
        means.append(fmean(fractions[name] for name in ranked_names[drop_count:]))
        weights.append(category.weight)
        category_fractions[category.name] = means[-1]
    return TermGrade(
        term_student.student,
        term_student.is_enrolled,
        marks,
        dropped_classes,
        category_fractions,
        round(fmean(means, weights), 4) if means and not is_withheld else None,
    )


def _get_mark(term_student: TermStudent, term_class: TermClass) -> Mark:
    if not term_class.is_graded:
        return Mark("not graded")
    if (student_id := term_student.ids_by_class.get(term_class.name)) is None:
        return Mark("not enrolled")
    return term_class.marks[student_id]
