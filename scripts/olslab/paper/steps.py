"""The step of paper.smk."""

from olslab.assignments.editions import BUILD_FILENAME, BuildRecord
from olslab.assignments.exam import Exercise, get_parts, parse_exercise
from olslab.errors import warn_user
lazy from olslab.assignments.worksheets.pages import MAX_WORKSHEET_CELL_COUNT
lazy from olslab.paper.typesetting import typeset_pages
lazy from olslab.storage.step_context import StepContext

PAPER_FILENAMES = {"worksheets": "worksheets.pdf", "solutions": "solutions.pdf"}


def save_paper_document(context: StepContext) -> None:
    """Typeset every student's worksheet, or every solution, in the roster's order."""
    build, document = context.read_record(BUILD_FILENAME, BuildRecord), context.settings["document"]
    exercise = parse_exercise(build.assignment_record)
    students = [key.student for key in build.keys]
    if document == "worksheets":
        file_names = [student.files.worksheet for student in students]
        _warn_of_unprinted_data(exercise)
    else:
        file_names = [student.files.solution for student in students]
    typeset_pages(
        list(zip(students, map(context.directory.joinpath, file_names), strict=True)),
        exercise.edition_code,
        context.settings["paper"],
        context.prepare_output_path(PAPER_FILENAMES[document]),
        context.template_directory,
    )


def _warn_of_unprinted_data(exercise: Exercise) -> None:
    for part_id, part in get_parts(exercise).items():
        cell_count = part.sample_size * (1 + len(part.columns))
        if cell_count > MAX_WORKSHEET_CELL_COUNT:
            warn_user(
                f"the data{f' of part {part_id}' if part_id else ''} has {cell_count} cells, and a "
                f"worksheet prints at most {MAX_WORKSHEET_CELL_COUNT}. Students who calculate "
                "with it need their CSV files from handouts/."
            )
