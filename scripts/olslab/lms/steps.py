"""The step of classes.smk that writes a class's LMS files and the overview that links to them."""

from olslab.assignments.editions import BUILD_FILENAME, BuildRecord
from olslab.assignments.exam import parse_exercise
from olslab.assignments.records import Student, qualify_question_id
from olslab.errors import warn_user
lazy from olslab.assignments.overview import find_duplicate_samples
lazy from olslab.assignments.steps import load_pool_variants
lazy from olslab.assignments.worksheets.exam_pages import create_part_renderers
lazy from olslab.assignments.worksheets.renderer import build_student_context
lazy from olslab.lms.archives import build_moodle_feedback_zip
lazy from olslab.lms.canvas import build_canvas_package
lazy from olslab.lms.moodle import format_category_name, render_moodle_xml
lazy from olslab.lms.moodle_backup import build_moodle_backup
lazy from olslab.lms.question_pool import build_question_pool
lazy from olslab.rendering.templates import render_template
lazy from olslab.storage.manifest import OutputManifest
lazy from olslab.storage.step_context import StepContext

MOODLE_HANDOUTS_FILENAME = "moodle_handouts.zip"


def save_exports(context: StepContext) -> None:
    """Save the question pools for Moodle and Canvas, Moodle's handouts and class.html."""
    class_name, template_directory = context.directory.name, context.template_directory
    build = context.read_record(BUILD_FILENAME, BuildRecord)
    exercise = parse_exercise(build.assignment_record)
    renderers = create_part_renderers(exercise, template_directory)
    pool_variants = load_pool_variants(context)
    worksheet_samples = {key.sample_checksum for key in build.keys}
    if shared_count := sum(
        variant.key.sample_checksum in worksheet_samples for variant in pool_variants
    ):
        warn_user(
            f"the data is so small that {shared_count} of the quiz's variants "
            "have a worksheet's rows."
        )

    def read_handouts(student: Student) -> dict[str, bytes]:
        file_names = [student.files.worksheet, *map(student.get_data_file, renderers)]
        paths = [context.directory / file_name for file_name in file_names]
        return {path.name: path.read_bytes() for path in paths}

    quiz_variants = build_question_pool(pool_variants, renderers)
    edition_code = exercise.edition_code
    title = f"{exercise.title}, edition {edition_code}"
    category = format_category_name(class_name, edition_code)
    canvas_package = build_canvas_package(class_name, title, quiz_variants, template_directory)
    exports = {
        "moodle.xml": render_moodle_xml(
            class_name, category, quiz_variants, template_directory
        ).encode(),
        "moodle_quiz.mbz": build_moodle_backup(category, title, quiz_variants, template_directory),
        "canvas.zip": canvas_package.content,
    }
    if handouts := build_moodle_feedback_zip((key.student for key in build.keys), read_handouts):
        exports[MOODLE_HANDOUTS_FILENAME] = handouts
    else:
        OutputManifest(context.directory).remove_unmodified_outputs([MOODLE_HANDOUTS_FILENAME])

    drawn_ids = {
        qualify_question_id(part_id, question_id)
        for part_id, renderer in renderers.items()
        for question_id in renderer.assignment.drawn_ids
    }
    overview = render_template(
        "class/overview.html",
        template_directory,
        class_name=class_name,
        exercise=build.assignment_record,
        variants=[
            {
                "student": build_student_context(key.student),
                "seed": key.seed,
                "drawn_questions": [name for name in key.answers if name in drawn_ids],
                "rejection_reasons": key.rejection_reasons,
                "files": key.student.files._asdict(),
                "parts": [
                    {"id": part_id, "seed": part.seed, "data": key.student.get_data_file(part_id)}
                    for part_id, part in key.parts.items()
                ],
            }
            for key in build.keys
        ],
        duplicate_samples=[
            [student.id for student in group] for group in find_duplicate_samples(build.keys)
        ],
        answer_sheet_file=max(
            (path.name for path in context.directory.glob("answer_sheet*.csv")), key=len
        ),
        moodle_category=category,
        cloze_points=quiz_variants[0].item_points,
        total_points=exercise.total_points,
        question_counts=sorted({len(key.answers) for key in build.keys}),
        pool_size=len(quiz_variants),
        canvas_quiz_count=canvas_package.quiz_count,
        file_sizes={file_name: len(content) for file_name, content in exports.items()},
    )
    for file_name, content in (exports | {"class.html": overview.encode()}).items():
        context.write_output(file_name, content)
