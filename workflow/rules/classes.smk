from functools import partial

from olslab.assignments import steps as class_steps
from olslab.assignments.batches import compute_batch_count
from olslab.assignments.editions import BUILD_FILENAME
from olslab.config.fingerprints import (
    compute_class_config_fingerprint,
    compute_picture_fingerprints,
    compute_source_fingerprint,
    redact_part,
)
from olslab.lessons.step import LABEL_OPTIONS, MODEL_OPTIONS
from olslab.lms.steps import save_exports

BATCH_COUNTS = {
    name: compute_batch_count(entry, project.config_directory)
    for name, entry in project.classes.items()
}
PLAN_FILES = [class_steps.ASSIGNMENT_FILENAME, class_steps.STUDENTS_FILENAME]
BATCH_FILES = ["work/{batch}.keys.json", "work/{batch}.pool.json"]


def get_batch_count(wildcards):
    return BATCH_COUNTS[wildcards.name]


def get_batch_paths(name):
    patterns = list(map(get_result_path, BATCH_FILES))
    return expand(patterns, name=name, batch=range(1, BATCH_COUNTS[name] + 1))


def get_config_identity(wildcards):
    entry = project.classes[wildcards.name]
    return [project.config_file, compute_class_config_fingerprint(entry, project.config_directory)]


def get_picture_fingerprints(wildcards):
    return compute_picture_fingerprints(project.classes[wildcards.name], project.config_directory)


def get_relative_template_path(wildcards):
    directory = project.template_directory
    return directory and os.path.relpath(directory, project.config_directory)


def get_parts(wildcards):
    return {part["id"]: part for part in project.classes[wildcards.name]["parts"] or []}


def get_part_fingerprint(wildcards):
    source = get_parts(wildcards)[wildcards.part]["data"]
    return compute_source_fingerprint(source, project.config_directory)


def get_part_data_settings(wildcards):
    part = redact_part(get_parts(wildcards)[wildcards.part])
    return {key: part.get(key) for key in ("id", *registry.DATA.options)}


def get_data_paths(name):
    """Return the saved data sets of a class or its parts. A simulation has none."""
    entry = project.classes[name]
    directories = [""] if entry["data"] else []
    directories += [
        class_steps.get_part_directory(part["id"]) for part in entry["parts"] or [] if part["data"]
    ]
    return [
        f"results/{name}/{directory}{file_name}"
        for directory in directories
        for file_name in registry.DATA.result_files
    ]


rule class_part_data:
    """Read the data of one part of an exam."""
    input:
        marker=rules.records.output.marker,
    output:
        **get_result_paths(
            *[
                class_steps.get_part_directory("{part}") + name
                for name in registry.DATA.result_files
            ]
        ),
    log:
        get_log_path("class_part_{part}"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            part=get_part_data_settings,
            content=get_part_fingerprint,
            repairs=project.get_repair_count,
        ),
    run:
        # `params` holds the URL without its password.
        step = partial(class_steps.save_part_data, get_parts(wildcards)[wildcards.part]["data"])
        project.run_step(step, input, output, params, log)


rule class_plan:
    """Read the roster, and select the questions and their precision."""
    input:
        marker=rules.records.output.marker,
        data=lambda wildcards: get_data_paths(wildcards.name),
    output:
        **get_result_paths(*PLAN_FILES),
    log:
        get_log_path("class_plan"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            *MODEL_OPTIONS,
            *["family", "link", "anova_type", "case", "design"],
            *["n", "seed", "variants", "roster", "id_column", "roster_read"],
            *["questions", "term", "level", "predict", "points", "follow_through"],
            *["title", "credit", "instructions", *LABEL_OPTIONS],
            *["simulate", "pool"],
            batches=get_batch_count,
            parts=lambda wildcards: list(map(redact_part, get_parts(wildcards).values())),
            content=project.get_source_fingerprint("roster"),
            pictures=get_picture_fingerprints,
        ),
    run:
        project.run_step(class_steps.save_plan, input, output, params, log, kind="plotting")


rule class_batch:
    """Draw and cross-check one batch of the variants, and write their handouts and solutions."""
    input:
        **get_result_paths(*PLAN_FILES),
        data=lambda wildcards: get_data_paths(wildcards.name),
    output:
        **get_result_paths(*BATCH_FILES),
    log:
        get_log_path("class_batch_{batch}"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            "pool",
            batch=lambda wildcards: int(wildcards.batch),
            batches=get_batch_count,
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(class_steps.save_batch, input, output, params, log, kind="plotting")


rule class_key:
    """Write the answer key and the blank answer sheet, and remove stale handouts."""
    input:
        **get_result_paths(*PLAN_FILES),
        batches=lambda wildcards: get_batch_paths(wildcards.name),
    output:
        **get_result_paths("key.csv", BUILD_FILENAME),
    log:
        get_log_path("class_key"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            batches=get_batch_count,
            config=get_config_identity,
            templates=get_relative_template_path,
        ),
    run:
        project.run_step(class_steps.save_key, input, output, params, log, kind="plotting")


rule class_exports:
    """Write the question pools for Moodle and Canvas, and the instructor's overview."""
    input:
        **get_result_paths(BUILD_FILENAME),
        batches=lambda wildcards: get_batch_paths(wildcards.name),
    output:
        **get_result_paths("moodle.xml", "moodle_quiz.mbz", "canvas.zip", "class.html"),
    log:
        get_log_path("class_exports"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            batches=get_batch_count, templates=project.get_template_fingerprint
        ),
    run:
        project.run_step(save_exports, input, output, params, log, kind="plotting")


# `load` has nothing to read for a class that simulates its data or has parts.
UNLOADED_PATHS = get_targets(
    [name for name, entry in project.classes.items() if not entry["data"]], rules.load
)
TARGETS = [path for path in TARGETS if path not in UNLOADED_PATHS]
TARGETS += [
    path for name in project.classes for path in get_data_paths(name) if path not in TARGETS
]
TARGETS += get_targets(project.classes, rules.class_plan, rules.class_key, rules.class_exports)
TARGETS += [path for name in project.classes for path in get_batch_paths(name)]
