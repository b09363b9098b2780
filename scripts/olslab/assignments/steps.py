"""The steps that build a class's variants. Each is run by one rule of classes.smk."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import batched
from typing import Any, Literal

from msgspec import structs
lazy import pandas as pd

from olslab.assignments.definition import Assignment
from olslab.assignments.editions import BUILD_FILENAME, BuildRecord, save_edition
from olslab.assignments.exam import (
    Exam,
    Exercise,
    build_exam,
    get_parts,
    merge_answer_keys,
    parse_exercise,
)
from olslab.assignments.records import AnswerKey, PoolVariant, Student, serialize_record
from olslab.assignments.seeds import derive_part_seed
from olslab.errors import warn_user
lazy from olslab.assignments.answer_key import SolvedVariant, solve_variants
lazy from olslab.assignments.overview import (
    build_answer_key_table,
    build_blank_answer_sheet,
    find_duplicate_samples,
)
lazy from olslab.assignments.planning import (
    build_assignment,
    format_simulation,
    strip_data_attributes,
)
lazy from olslab.assignments.roster import (
    create_numbered_students,
    create_quiz_students,
    prefix_errors,
    prefix_variant_errors,
    read_roster,
)
lazy from olslab.assignments.sampling import draw_student_sample
lazy from olslab.assignments.simulation import simulate_population
lazy from olslab.assignments.worksheets.exam_pages import (
    ExamRenderer,
    create_part_renderers,
    restrict_part_renderers,
)
lazy from olslab.assignments.worksheets.pages import VariantRenderer
lazy from olslab.assignments.worksheets.pictures import load_pictures
lazy from olslab.assignments.worksheets.sample_files import render_sample_files
lazy from olslab.data.locations import resolve_source_path
lazy from olslab.data.saved_datasets import read_saved
lazy from olslab.data.serialization import serialize_csv
lazy from olslab.lessons.steps.data import save_data
lazy from olslab.storage.manifest import OutputManifest
lazy from olslab.storage.migrations.outputs import LEGACY_STEP_NAME
lazy from olslab.storage.step_context import StepContext

ASSIGNMENT_FILENAME = "exercise.json"
STUDENTS_FILENAME = "work/students.json"
ANSWER_SHEET_FILENAME = "answer_sheet.csv"
# The variants that are solved together, and the rows that their samples may hold in memory.
MAX_CHUNK_VARIANT_COUNT, MAX_CHUNK_ROW_COUNT = 50, 50_000


def get_part_directory(part_id: str) -> str:
    """Return the prefix of the paths of a part's saved data."""
    return f"parts/{part_id}/" if part_id else ""


def save_part_data(source: str, context: StepContext) -> None:
    """Read the data set `source`, and save it in the part's directory."""
    part = context.settings["part"]
    staging_directory = context.staging_directory / get_part_directory(part["id"])
    with prefix_part_errors(part["id"]):
        save_data(
            replace(context, staging_directory=staging_directory, settings=part | {"data": source})
        )


def save_plan(context: StepContext) -> None:
    """Save the assignment or exam, and its list of students."""
    settings = context.settings
    if settings["roster"]:
        roster_path = resolve_source_path(settings["roster"], context.config_directory)
        students = read_roster(roster_path, settings["id_column"], settings["roster_read"])
    else:
        students = create_numbered_students(int(settings["variants"]))
    exercise: Exercise
    if settings["parts"]:
        parts = {
            part["id"]: _plan_part(context, part["id"], _merge_settings(part, settings), students)
            for part in settings["parts"]
        }
        title = settings["title"] or context.directory.name
        texts, pictures = load_pictures(settings, context.config_directory)
        exam = build_exam(parts, title, texts["instructions"], int(settings["seed"]))
        exercise = structs.replace(exam, pictures=pictures)
    else:
        exercise = _plan_part(context, "", settings, students)
    if settings["batches"] > 1 and (context.directory / "handouts").exists():
        _validate_variants(context, exercise, students)
    context.write_output(ASSIGNMENT_FILENAME, serialize_record(exercise))
    context.write_output(STUDENTS_FILENAME, list(map(serialize_record, students)))


def _validate_variants(context: StepContext, exercise: Exercise, students: list[Student]) -> None:
    """Solve every variant of the parts that may fail for only a few.

    Those evaluate a config's R code. Otherwise one batch could replace its handouts while another
    fails.
    """
    for part_id, part in get_parts(exercise).items():
        questions = part.questions.values()
        has_custom_answer = any(question.is_custom and question.answer for question in questions)
        if part.simulation or has_custom_answer:
            data = load_population(context, part_id, part)
            for chunk in _split_students(
                [*students, *_list_quiz_students(context, students)], exercise
            ):
                _solve_part(data, part_id, part, chunk)


def _split_students(students: list[Student], exercise: Exercise) -> Iterator[Sequence[Student]]:
    """Yield the chunks of `students` whose variants are solved together."""
    row_count = sum(part.sample_size for part in get_parts(exercise).values())
    chunk_size = min(math.ceil(MAX_CHUNK_ROW_COUNT / row_count), MAX_CHUNK_VARIANT_COUNT)
    return batched(students, chunk_size, strict=False)


def _solve_part(
    data: pd.DataFrame, part_id: str, part: Assignment, students: Sequence[Student]
) -> list[SolvedVariant]:
    with prefix_part_errors(part_id):
        samples = []
        for student in students:
            with prefix_variant_errors(student):
                samples.append(draw_student_sample(data, part, student))
        return solve_variants(samples, part, students, prefix_variant_errors)


def _merge_settings(part: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of the class that `part` would be on its own."""
    prefix, heading = f"{part['id']}.", f"Part {part['id']}"
    class_points = {
        name.removeprefix(prefix): value
        for name, value in settings["points"].items()
        if name.partition(".")[0] == part["id"]
    }
    return {
        **part,
        "title": f"{heading}: {part['title']}" if part["title"] else heading,
        "instructions": part["text"],
        "seed": derive_part_seed(int(settings["seed"]), part["id"]),
        "points": part["points"] | class_points,
        "follow_through": settings["follow_through"],
    }


def _plan_part(
    context: StepContext, part_id: str, settings: Mapping[str, Any], students: list[Student]
) -> Assignment:
    class_name = context.directory.name
    with prefix_part_errors(part_id):
        settings, pictures = load_pictures(settings, context.config_directory)
        if settings["simulate"]:
            data, parameters = simulate_population(
                format_simulation(settings),
                int(settings["n"]),
                int(settings["seed"]),
                settings["formula"],
                [*students, *_list_quiz_students(context, students)],
            )
            metadata: dict[str, object] = {"about": None, "labels": {}, "units": {}}
            assignment = build_assignment(data, metadata, settings, class_name, list(parameters))
        else:
            data = _load_data(context, part_id, settings["formula"])
            metadata = context.read_json(f"{get_part_directory(part_id)}data.json")
            assignment = build_assignment(data, metadata, settings, class_name)
    return structs.replace(assignment, pictures=pictures)


def save_batch(context: StepContext) -> None:
    """Draw, solve, cross-check and render one batch of the variants."""
    exercise, students = _load_plan(context)
    parts, class_name = get_parts(exercise), context.directory.name
    data_by_part = {name: load_population(context, name, part) for name, part in parts.items()}
    renderers = create_part_renderers(exercise, context.template_directory)
    exam_renderer = (
        ExamRenderer(exercise, context.template_directory) if isinstance(exercise, Exam) else None
    )
    batch_number = context.settings["batch"]
    batch = slice(batch_number - 1, None, context.settings["batches"])

    def iter_variants(
        batch_students: list[Student],
        for_pool: bool,
    ) -> Iterator[tuple[Student, dict[str, VariantRenderer]]]:
        for chunk in _split_students(batch_students, exercise):
            solved = {
                part_id: _solve_part(data_by_part[part_id], part_id, part, chunk)
                for part_id, part in parts.items()
            }
            sample_files = {
                part_id: render_sample_files(variants, parts[part_id], for_pool)
                for part_id, variants in solved.items()
            }
            for index, student in enumerate(chunk):
                keys = {part_id: variants[index].key for part_id, variants in solved.items()}
                variant_renderers = {
                    part_id: VariantRenderer(
                        solved[part_id][index], renderer, sample_files[part_id][index]
                    )
                    for part_id, renderer in restrict_part_renderers(renderers, keys).items()
                }
                yield student, variant_renderers

    key_records, pool_records = [], []
    for student, variants in iter_variants(students[batch], for_pool=False):
        if exam_renderer:
            files = exam_renderer.render_handouts(student, variants, class_name)
            part_keys = {part_id: variant.key for part_id, variant in variants.items()}
            key = merge_answer_keys(exam_renderer.exam, student, part_keys)
        else:
            files, key = variants[""].render_handouts(class_name), variants[""].key
        for file_name, content in files.items():
            context.write_output(file_name, content)
        key_records.append(serialize_record(key))
    quiz_students = _list_quiz_students(context, students)
    for student, variants in iter_variants(quiz_students[batch], for_pool=True):
        if exam_renderer:
            pool_variant = exam_renderer.build_pool_variant(student, variants)
        else:
            pool_variant = variants[""].build_pool_variant()
        pool_records.append(pool_variant.serialize_anonymously())
    context.write_output(f"work/{batch_number}.keys.json", json.dumps(key_records))
    context.write_output(f"work/{batch_number}.pool.json", json.dumps(pool_records))


def save_key(context: StepContext) -> None:
    """Save the answer keys, in results/ and in keys/, and the blank answer sheet."""
    assignment, students = _load_plan(context)
    keys_by_id = {
        key.student.id: key
        for file_name in _list_batch_files(context, "keys")
        for key in context.read_record(file_name, list[AnswerKey])
    }
    keys = [keys_by_id[student.id] for student in students]
    build = BuildRecord(
        template_path=context.settings["templates"],
        config=context.settings["config"],
        assignment_record=serialize_record(assignment),
        keys=keys,
    )
    key_records = list(map(serialize_record, keys))
    save_edition(context.directory, build.assignment_record, build.template_path, key_records)
    context.write_output(BUILD_FILENAME, json.dumps(serialize_record(build)))
    context.write_output("key.csv", serialize_csv(build_answer_key_table(keys)))

    manifest = OutputManifest(context.directory)
    _remove_stale_outputs(context, manifest, keys)
    _save_answer_sheet(context, manifest, keys, list(assignment.points))
    if groups := find_duplicate_samples(keys):
        example = " and ".join(student.id for student in groups[0][:2])
        student_count = sum(map(len, groups))
        warn_user(
            f"{student_count} students share the same rows, such as {example}; see class.html."
        )


def load_pool_variants(context: StepContext) -> list[PoolVariant]:
    return [
        variant
        for file_name in _list_batch_files(context, "pool")
        for variant in context.read_record(file_name, list[PoolVariant])
    ]


def _remove_stale_outputs(
    context: StepContext, manifest: OutputManifest, keys: list[AnswerKey]
) -> None:
    """Remove the files of students who left the roster, and of batches that no longer exist."""
    current = {
        STUDENTS_FILENAME,
        *_list_batch_files(context, "keys"),
        *_list_batch_files(context, "pool"),
    }
    for key in keys:
        student = key.student
        current |= {student.files.worksheet, student.files.solution}
        current |= set(map(student.get_data_file, key.parts))
    steps = [step for step in manifest.records if "batch" in step or step == LEGACY_STEP_NAME]
    stale = manifest.list_outputs(steps) - current
    manifest.remove_unmodified_outputs(file_name for file_name in stale if "/" in file_name)


def _save_answer_sheet(
    context: StepContext, manifest: OutputManifest, keys: list[AnswerKey], question_ids: list[str]
) -> None:
    """The sheet is no output of the rule, or Snakemake would delete any answers typed into it."""
    content = serialize_csv(build_blank_answer_sheet(keys, question_ids))
    checksum = hashlib.sha256(content).hexdigest()
    if file_name := manifest.find_writable_name(ANSWER_SHEET_FILENAME, checksum):
        context.write_output(file_name, content)
        if file_name != ANSWER_SHEET_FILENAME:
            warn_user(
                f"{ANSWER_SHEET_FILENAME} has been edited, so the new blank sheet is {file_name}."
            )


def _load_plan(context: StepContext) -> tuple[Exercise, list[Student]]:
    return (
        parse_exercise(context.read_json(ASSIGNMENT_FILENAME)),
        context.read_record(STUDENTS_FILENAME, list[Student]),
    )


def _load_data(context: StepContext, part_id: str, formula: str) -> pd.DataFrame:
    path = context.directory / f"{get_part_directory(part_id)}data.csv"
    return strip_data_attributes(read_saved(path), formula)


def load_population(context: StepContext, part_id: str, part: Assignment) -> pd.DataFrame:
    """Return the rows that samples are drawn from; a simulation has none."""
    if part.simulation:
        return pd.DataFrame()
    return _load_data(context, part_id, part.formula)[part.columns]


def _list_quiz_students(context: StepContext, students: list[Student]) -> list[Student]:
    return create_quiz_students(min(int(context.settings["pool"]), len(students)))


def prefix_part_errors(part_id: str) -> AbstractContextManager[None]:
    return prefix_errors(f"Part {part_id}: " if part_id else "")


def _list_batch_files(context: StepContext, kind: Literal["keys", "pool"]) -> list[str]:
    return [f"work/{number}.{kind}.json" for number in range(1, context.settings["batches"] + 1)]
