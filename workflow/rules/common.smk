# Every rule has this form. File names are constants of the package that writes them, and the
# function is defined in a module whose numerical imports are lazy.
#
#     input:  **get_result_paths(lesson_files.DATA_CSV),  # named input.data_csv
#     output: **get_result_paths(lesson_files.SAMPLE_CSV),
#     log:    get_log_path("sample"),
#     params: settings=project.get_settings("sample"),
#     run:    project.run_step(function, input, output, params, log, kind="compute")

import re

from olslab.config.families import is_generalized
from olslab.lessons import files as lesson_files
from olslab.lessons import registry
from olslab.practice.steps import PRACTICE_FILENAME

# Every output, not just the last: otherwise Snakemake would not rebuild a deleted intermediate.
TARGETS = []
PRACTICE_CLASSES = [name for name, entry in project.classes.items() if entry["practice"]]
PRACTICE_TARGETS = [f"results/{name}/{PRACTICE_FILENAME}" for name in PRACTICE_CLASSES]
LINKED_PAPER_TARGETS = []  # see paper.smk


wildcard_constraints:
    name=build_wildcard_constraint(project.entries),


def get_result_path(file_name):
    return f"results/{{name}}/{file_name}"


def get_result_paths(*file_names):
    """Return named inputs or outputs: fit.json is named fit_json."""
    return {re.sub(r"\W+", "_", name).strip("_"): get_result_path(name) for name in file_names}


def get_log_path(step_name):
    return get_result_path(f"logs/{step_name}.log")


def get_targets(names, *rules):
    """Return the outputs of `rules` for each config entry in `names`."""
    return [path.format(name=name) for rule in rules for path in rule.output for name in names]


def get_figure_paths(step):
    """Return the step's figures as named outputs, captioned for `snakemake --report`."""
    return {
        f"{figure_name}_png": report(
            get_result_path(lesson_files.format_figure_path(figure_name)),
            category="{name}",
            subcategory="Figures",
            labels={"figure": figure_name, "shows": caption},
        )
        for figure_name, caption in step.figure_captions.items()
    }


def get_lesson_paths(name):
    """Return the named outputs of every step of the analysis `name`."""
    entry, file_names = project.analyses[name], []
    for step in registry.select_steps(entry):
        file_names += step.result_files
        if step.needs_figures(entry, project.template_directory is not None):
            file_names += step.figure_files
    return {key: path.format(name=name) for key, path in get_result_paths(*file_names).items()}
