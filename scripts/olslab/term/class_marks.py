"""Computing one class's marks from its log, so that no gradebook holds a stale mark."""

from datetime import UTC, datetime
from pathlib import Path

from olslab.assignments.editions import get_keys_directory
from olslab.config.records import ClassConfig
from olslab.grading.log import list_submissions
from olslab.grading.marks.computation import compute_marks
from olslab.grading.marks.deadlines import DeadlinePolicy
from olslab.grading.marks.loading import is_class_built, load_class
from olslab.grading.resolution import Resolution, resolve_log
from olslab.grading.store import MarksStore, lock_directory
from olslab.term.records import Mark, TermClass


def load_term_class(name: str, config: ClassConfig, project_directory: Path) -> TermClass:
    """Return the class's students and marks. One that was never built has neither."""
    results_directory = project_directory.absolute() / "results" / name
    marks_directory = project_directory / "marks" / name
    term_class = TermClass(name, config["title"] or name, config["roster"])
    if not (is_class_built(results_directory) or marks_directory.exists()):
        return term_class
    with lock_directory(get_keys_directory(results_directory)):
        built_class = load_class(results_directory, config)
        student_index = built_class.student_index
        term_class.students = list(student_index.roster.values())
        term_class.enrolled_ids = set(student_index.roster)
        store = MarksStore(marks_directory, name, student_index)
        if not list_submissions(store.batches):
            return term_class
        resolution = resolve_log(store.batches, student_index)
        marks = compute_marks(built_class, resolution, marks_directory, None)
    term_class.is_graded, term_class.is_complete = True, marks.is_complete
    term_class.students = resolution.students
    term_class.marks = {
        student.id: _build_mark(student.id, resolution, built_class.deadlines)
        for student in resolution.students
    }
    return term_class


def _build_mark(student_id: str, resolution: Resolution, deadlines: DeadlinePolicy | None) -> Mark:
    if student_id in resolution.hold_reasons:
        return Mark("held")
    if (submission := resolution.submissions.get(student_id)) is None:
        is_pending = deadlines and datetime.now(UTC) <= deadlines.get_deadline(student_id)
        return Mark("not due") if is_pending else Mark("missing", 0.0)
    if submission.ungraded_count:
        return Mark("to mark")
    days_late = submission.lateness.day_count if submission.lateness else 0
    return Mark("marked", submission.total_points / submission.assignment.total_points, days_late)
