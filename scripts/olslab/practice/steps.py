"""The step of practice.smk."""

from olslab.assignments.editions import load_editions
from olslab.assignments.exam import get_parts, parse_exercise
from olslab.assignments.steps import (
    ASSIGNMENT_FILENAME,
    load_pool_variants,
    load_population,
    prefix_part_errors,
)
from olslab.errors import ConfigError
lazy from olslab.assignments.worksheets.renderer import AssignmentRenderer
lazy from olslab.practice.page import build_part_context, render_practice_page
lazy from olslab.practice.variants import (
    anonymize_population,
    build_public_assignment,
    draw_practice_variants,
    is_practice_question,
)
lazy from olslab.storage.step_context import StepContext

PRACTICE_FILENAME = "practice.html"


def save_practice_page(context: StepContext) -> None:
    """Save the page in the class's directory, from which the course site copies it."""
    exercise = parse_exercise(context.read_json(ASSIGNMENT_FILENAME))
    parts = {
        part_id: build_public_assignment(part, context.directory.name, part_id)
        for part_id, part in get_parts(exercise).items()
        if any(map(is_practice_question, part.questions.values()))
    }
    if not parts:
        raise ConfigError(
            "`practice` needs a question whose answer depends on the sample. It leaves out "
            "essays and fixed answers, as their solutions are those of every worksheet."
        )
    # Students may still hold the worksheets of an earlier edition.
    editions = load_editions(context.directory).values()
    keys = [key for edition in editions for key in edition.parse_answer_keys()]
    keys += [variant.key for variant in load_pool_variants(context)]
    private_keys = [part_key for key in keys for part_key in key.parts.values()]

    contexts_by_part = []
    for part_id, part in parts.items():
        population = anonymize_population(load_population(context, part_id, part), part)
        renderer = AssignmentRenderer(part, context.template_directory, part_id)
        variants = draw_practice_variants(
            population, part, context.settings["practice"], private_keys
        )
        with prefix_part_errors(part_id):
            contexts_by_part.append([build_part_context(variant, renderer) for variant in variants])
    contexts_by_variant = list(map(list, zip(*contexts_by_part, strict=True)))
    page = render_practice_page(exercise, contexts_by_variant, context.template_directory)
    context.write_output(PRACTICE_FILENAME, page)
