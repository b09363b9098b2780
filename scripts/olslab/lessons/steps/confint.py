"""Confidence intervals for the coefficients."""

from typing import TypedDict

import pandas as pd
from numpy.typing import ArrayLike

from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.lessons import files
from olslab.lessons.saved_results import load_fitted_model, to_template_rows
from olslab.lessons.step import TemplateContext
from olslab.storage.step_context import StepContext


class ConfintResult(TypedDict):
    level: float
    critical: dict[str, float]
    beats_compact: bool


def save_confint(context: StepContext) -> None:
    model, level = load_fitted_model(context), context.settings["levels.coefficients"]
    estimates = estimate_coefficients(model)
    critical_values = {
        "t": compute_critical_value(level, estimates.df),
        "normal": compute_critical_value(level, None),
    }
    table: dict[str, ArrayLike] = {
        "term": model.design.column_names,
        "estimate": estimates.values,
        "std_error": estimates.std_errors,
    }
    for method, value in critical_values.items():
        table[f"{method}_lower"], table[f"{method}_upper"] = estimates.compute_limits(value)
    context.write_output(
        files.CONFINT_CSV, pd.DataFrame(table | {"direction": estimates.classify_signs(1 - level)})
    )
    p_value = files.FIT_JSON.read(context)["compact"]["p_value"]
    is_significant = p_value is not None and p_value < 1 - level
    files.CONFINT_JSON.write(
        context, ConfintResult(level=level, critical=critical_values, beats_compact=is_significant)
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    return {
        "confint_rows": to_template_rows(context.read_table(files.CONFINT_CSV)),
    }
