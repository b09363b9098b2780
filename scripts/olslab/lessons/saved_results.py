"""Loaders for the saved results that several steps read."""

from typing import Any

import numpy as np
import pandas as pd

from olslab.formula.model_frame import ModelFrame
from olslab.lessons import files
from olslab.models.base import FittedModel
from olslab.models.linear import LinearModel
from olslab.models.spec import ModelSpec, require_linear_model
from olslab.rendering.labels import VariableLabels
from olslab.storage.step_context import StepContext

TemplateRow = dict[str, Any]  # a DataFrame row, whose cells have mixed types


def save_solution(context: StepContext, file_name: str, model: FittedModel) -> None:
    np.save(context.prepare_output_path(file_name), model.export_state())


def load_model_spec(context: StepContext) -> ModelSpec:
    return ModelSpec.from_settings(files.FIT_JSON.read(context)["settings"])


def restore_model(context: StepContext, file_name: str, frame: ModelFrame) -> LinearModel:
    """Rebuild the fit of `frame` from the solution that the `fit` step saved."""
    model = load_model_spec(context).restore_model(frame, np.load(context.directory / file_name))
    return require_linear_model(model, "A linear lesson")


def load_fitted_model(context: StepContext) -> LinearModel:
    frame = load_model_spec(context).build_frame(context.sample)
    return restore_model(context, files.SOLUTION_NPY, frame)


def load_variable_labels(context: StepContext) -> VariableLabels:
    return VariableLabels.from_settings(files.DATA_JSON.read(context), context.settings)


def to_template_rows(table: pd.DataFrame) -> list[TemplateRow]:
    """Convert `table` to one dict per row, with None for missing values, as in JSON."""
    cells = table.to_numpy(dtype=object, copy=True)
    cells[table.isna().to_numpy(dtype=bool)] = None
    rows = cells.tolist()
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def load_estimable_coefficients(context: StepContext) -> list[TemplateRow]:
    return to_template_rows(context.read_table(files.COEFFICIENTS_CSV).dropna(subset="estimate"))
