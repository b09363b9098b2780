"""The columns that `publish_data` releases, which are all that the lesson's code may name."""

from typing import NamedTuple

from olslab.formula.required_columns import find_required_columns
from olslab.formula.terms import expand_formula
from olslab.lessons import files
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.text import normalize_labels
from olslab.storage.step_context import StepContext


class PublishedColumns(NamedTuple):
    used: list[str]
    zeroed: list[str]  # those that a formula only removes, as `. - id` does


def find_published_columns(context: StepContext) -> PublishedColumns:
    """Return the columns that the lesson's models read, in the order of the data."""
    columns, fit = tuple(files.DATA_JSON.read(context)["columns"]), files.FIT_JSON.read(context)
    settings, model_settings = context.settings, fit["settings"]
    expressions = model_settings["weights"], model_settings["subset"], settings["row_order"]
    used_names = set(find_required_columns("1", *expressions) or ())
    all_names: set[str] = set()
    formulas = [fit["formula"], model_settings.get("compact"), *settings["rivals"]]
    for formula in filter(None, formulas):
        terms = expand_formula(formula, columns)
        for index, node in enumerate(terms.variables):
            names = normalize_labels(collect_variable_names(node))
            all_names.update(names)
            if index in (0, *terms.predictor_indices, *terms.offsets):
                used_names.update(names)
    return PublishedColumns(
        [name for name in columns if name in used_names],
        [name for name in columns if name in all_names - used_names],
    )
