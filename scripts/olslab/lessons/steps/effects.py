"""Save and load the data of the effect plots."""

from olslab.inference.effect_curves import EffectPlotData
from olslab.lessons import files
from olslab.lessons.findings.computed import load_substituted_model
from olslab.lessons.saved_results import load_variable_labels
from olslab.lessons.step import TemplateContext
from olslab.plotting.effect_data import compute_effects
from olslab.storage.step_context import StepContext

EFFECT_TABLE_FILES = (files.EFFECT_CURVES_CSV, files.EFFECT_POINTS_CSV, files.ADDED_VARIABLES_CSV)


def save_effects(context: StepContext) -> None:
    layout, *tables = compute_effects(*load_substituted_model(context))
    files.EFFECTS_JSON.write(context, layout)
    for file_name, table in zip(EFFECT_TABLE_FILES, tables, strict=True):
        context.write_output(file_name, table)


def load_effects(context: StepContext) -> EffectPlotData:
    return EffectPlotData(
        files.EFFECTS_JSON.read(context), *map(context.read_table, EFFECT_TABLE_FILES)
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    layout, labels = files.EFFECTS_JSON.read(context), load_variable_labels(context)
    plotted = [panel["variable"] for panel in layout["panels"]] if layout["predictors"] else []
    return {
        "predictor_labels": [*map(labels.get_label, layout["predictors"])],
        "panel_labels": [*map(labels.get_label, plotted)],
    }
