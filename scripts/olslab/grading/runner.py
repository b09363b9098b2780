"""`olslab grade`: from submissions to gradebooks, feedback and a list of problems."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from olslab.assignments.editions import get_keys_directory
from olslab.data.serialization import serialize_csv
from olslab.errors import ConfigError, format_suggestion
from olslab.grading import gradebook, messages, review
from olslab.grading.answer_tables import PROBLEM_COLUMNS, GradingProblem
from olslab.grading.feedback import render_class_summary, render_feedback
from olslab.grading.ingestion import FeedbackHistory, SubmissionIngester
from olslab.grading.log import LogBatch, LoggedSubmission, list_submissions
from olslab.grading.marks.computation import ClassMarks, compute_marks
from olslab.grading.marks.loading import BuiltClass, find_results_directory, load_class
from olslab.grading.resolution import resolve_log
from olslab.grading.store import MarksStore, lock_directory, publish_files
from olslab.grading.submissions import SubmissionFile, SubmissionReader
from olslab.lms.archives import build_moodle_feedback_zip
from olslab.lms.gradebooks import MOODLE_WORKSHEET_FILENAME
from olslab.progress import iter_with_progress

FEEDBACK_ZIP_FILENAME = "moodle_feedback.zip"


def grade_submissions(
    class_name: str,
    submission_paths: list[Path],
    output_directory: Path | None,
    id_column: str | None,
    edition_code: str | None,
    read_settings: Mapping[str, object],
    accepted_numbers: Sequence[int] = (),
    rejected_numbers: Sequence[int] = (),
) -> tuple[str, bool]:
    """Log the submissions and write the marks. Return a summary, and whether nothing is held."""
    results_directory = find_results_directory(class_name)
    keys_directory = get_keys_directory(results_directory)
    output_directory = output_directory or Path(
        os.path.relpath(results_directory.parents[1] / "marks" / results_directory.name)
    )
    with lock_directory(keys_directory):
        built_class = load_class(results_directory)
        student_index = built_class.student_index
        if edition_code and edition_code.upper() not in student_index.editions:
            suggestion = format_suggestion(edition_code, student_index.editions)
            raise ConfigError(f"{class_name} has no edition {edition_code}. {suggestion}")
        edition_code = edition_code and edition_code.upper()
        store = MarksStore(output_directory, results_directory.name, student_index)
        logged = list_submissions(store.batches)
        if not (submission_paths or logged):
            raise ConfigError(
                f"{output_directory} holds no answers yet. Name a table, a file, a directory or "
                "a zip."
            )
        _validate_decisions(logged, accepted_numbers, rejected_numbers)

        reader = SubmissionReader(student_index, id_column, read_settings)
        files = reader.read_submissions(submission_paths)
        history = FeedbackHistory(keys_directory, output_directory, student_index)
        history.add_records([record for record in logged if record.kind == "merged"])
        ingester = SubmissionIngester(logged, student_index, output_directory, history)
        for file in files:
            ingester.add_file(file, edition_code)
        worksheets = [file.grading_worksheet for file in files if file.grading_worksheet]
        batch = LogBatch(
            class_name=store.class_name,
            logged_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
            submissions=ingester.new_records,
            accepted_numbers=list(accepted_numbers),
            rejected_numbers=list(rejected_numbers),
            regrade_edition_code=None if submission_paths else edition_code,
            grading_worksheet=worksheets[-1] if worksheets else None,
        )
        if not batch.is_empty:
            store.batches.append(batch)

        resolution = resolve_log(store.batches, student_index)
        store.save_log()
        encoding = str(read_settings["encoding"]) if "encoding" in read_settings else None
        marks = compute_marks(built_class, resolution, output_directory, encoding)
        history.save_history(list_submissions(store.batches), resolution.submissions)
        return _publish_marks(built_class, store, marks, files), marks.is_complete


def _validate_decisions(
    logged: list[LoggedSubmission], accepted_numbers: Sequence[int], rejected_numbers: Sequence[int]
) -> None:
    numbers = {*accepted_numbers, *rejected_numbers}
    if unknown := sorted(number for number in numbers if not 1 <= number <= len(logged)):
        raise ConfigError(
            f"There is no submission {unknown[0]}: submissions.csv lists {len(logged)}."
        )
    if both := set(accepted_numbers) & set(rejected_numbers):
        raise ConfigError(f"Submission {min(both)} is given to both --accept and --reject.")
    if unclear := [number for number in accepted_numbers if not logged[number - 1].edition_code]:
        raise ConfigError(
            f"Submission {unclear[0]} has no known edition. Grade its table again with --edition."
        )


def _publish_marks(
    built_class: BuiltClass, store: MarksStore, marks: ClassMarks, files: list[SubmissionFile]
) -> str:
    resolution, student_index, directory = marks.resolution, store.student_index, store.directory
    students, submissions = resolution.students, resolution.submissions
    problems = _collect_problems(store, marks, files)
    outputs, current_names = _render_pages(store, marks)
    assignment = student_index.latest_edition.assignment
    worksheets = [batch.grading_worksheet for batch in store.batches if batch.grading_worksheet]
    worksheet = worksheets[-1] if worksheets else None
    if worksheet is None and resolution.is_moodle_roster_current:
        worksheet = built_class.read_roster_worksheet()
    enrolled = [student for student in students if student.id in student_index.roster]
    tables = {
        "problems.csv": pd.DataFrame(list(map(tuple, problems)), columns=PROBLEM_COLUMNS),
        "details.csv": gradebook.build_grade_details(submissions),
        "submissions.csv": gradebook.build_submission_table(
            store.batches, resolution.counted_numbers
        ),
        **gradebook.build_lms_gradebooks(enrolled, submissions, assignment, worksheet),
        "gradebook.csv": gradebook.build_gradebook(resolution, assignment),
    }
    outputs |= {name: serialize_csv(table) for name, table in tables.items()}
    renamed_files = publish_files(
        directory, outputs, marks.overrides.build_updated_csv(submissions), current_names
    )
    marks.cache.save_entries()

    lines = [
        *messages.format_sources(files, submissions, student_index),
        *messages.format_summary(submissions, len(students), directory),
        *messages.format_problems(problems, directory),
    ]
    if worksheet and MOODLE_WORKSHEET_FILENAME in outputs:
        lines.append(
            f"{directory / MOODLE_WORKSHEET_FILENAME} has grades out of {worksheet.max_grade:g}. "
            "When you upload it to Moodle, allow updating records that were modified more recently."
        )
    elif FEEDBACK_ZIP_FILENAME in outputs:
        lines.append(
            "To return grades to Moodle, download this assignment's grading worksheet and give it "
            "to `olslab grade`."
        )
    lines += messages.format_renamed_files(renamed_files, directory)
    lines.append(str(directory / renamed_files.get("gradebook.csv", "gradebook.csv")))
    return "\n".join(lines)


def _render_pages(store: MarksStore, marks: ClassMarks) -> tuple[dict[str, bytes], list[str]]:
    """Return the new files by name, and the names of the feedback pages that are up to date."""
    students, submissions = marks.resolution.students, marks.resolution.submissions
    graded = [student for student in students if student.id in submissions]
    outputs, pages, current_names = {}, {}, []
    for student in iter_with_progress(graded, "Marking"):
        name, submission = f"feedback/{student.file_stem}.html", submissions[student.id]
        if page := marks.cache.read_page(student.id, submission, name):
            current_names.append(name)
        else:
            outputs[name] = page = render_feedback(submission)
            marks.cache.add_page(student.id, submission, page)
        pages[student.id] = page
    completed = [student for student in graded if not submissions[student.id].ungraded_count]
    # In the order of the commands, a late student's page is appended to the last zip.
    claims = marks.resolution.claims_by_student
    completed.sort(key=lambda student: claims[student.id][-1].logged_at)
    if archive := build_moodle_feedback_zip(
        completed,
        lambda student: {"feedback.html": pages[student.id]},
        marks.cache.read_output(FEEDBACK_ZIP_FILENAME),
    ):
        outputs[FEEDBACK_ZIP_FILENAME] = archive
    outputs["summary.html"] = render_class_summary(
        submissions, len(students), store.student_index.latest_edition
    )
    return outputs, current_names


def _collect_problems(
    store: MarksStore, marks: ClassMarks, files: list[SubmissionFile]
) -> list[GradingProblem]:
    resolution, submissions = marks.resolution, marks.resolution.submissions
    problems = [problem for file in files for problem in file.problems] + resolution.problems
    is_details_edited = marks.cache.read_output("details.csv") is None
    regraded = {
        student_id: submission
        for student_id, submission in submissions.items()
        if is_details_edited or student_id in marks.cache.regraded_ids
    }
    problems += review.find_changed_marks(store.directory, regraded, store.student_index)
    problems += review.find_shared_wrong_answers(submissions)
    problems += [
        problem
        for submission in submissions.values()
        for problem in submission.automatic_result.problems
        if problem.question not in submission.overrides
    ]
    listed_ids = {student_id for file in files for student_id in file.rows_by_student}
    return problems + [
        GradingProblem(
            "blank row" if student.id in listed_ids else "missing student",
            student.id,
            action="no mark",
        )
        for student in resolution.students
        if student.id not in submissions and student.id not in resolution.hold_reasons
    ]
