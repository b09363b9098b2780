"""Profile intervals for the coefficients, and their odds or rate ratios."""

from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.fit import RATIO_LINKS, load_glm_fit
from olslab.lessons.saved_results import to_template_rows
from olslab.lessons.step import TemplateContext
from olslab.rendering.markdown import format_p_value_cells
from olslab.storage.step_context import StepContext


class GlmConfintResult(TypedDict):
    level: float
    no_longer_clear: list[str]  # the coefficients that are significant only before the quasi fit


def save_confint(context: StepContext) -> None:
    """Save the configured fit's intervals and, with overdispersion, the quasi fit's as quasi_*."""
    result, level = glm_files.FIT_JSON.read(context), context.settings["levels.coefficients"]
    has_ratios = result["link"] in RATIO_LINKS
    table = _tabulate_intervals(load_glm_fit(context), level, has_ratios)
    no_longer_clear = []
    if result["quasi_family"]:
        quasi = _tabulate_intervals(load_glm_fit(context, use_quasi=True), level, has_ratios)
        was_clear, is_clear = (part["p_value"] < 1 - level for part in (table, quasi))
        no_longer_clear = table["term"][was_clear & ~is_clear].tolist()
        quasi = quasi.drop(columns=["term", "estimate", "ratio"], errors="ignore")
        table = table.join(quasi.add_prefix("quasi_"))
    context.write_output(files.CONFINT_CSV, table)
    glm_files.CONFINT_JSON.write(
        context, GlmConfintResult(level=level, no_longer_clear=no_longer_clear)
    )


@np.errstate(over="ignore")
def _tabulate_intervals(fit: Fit, level: float, has_ratios: bool) -> pd.DataFrame:
    lower, upper = fit.confint(level=level).to_numpy().T
    table = fit.tidy()[["term", "estimate", "std_error", "p_value"]]
    table = table.assign(lower=lower, upper=upper)
    if not has_ratios:
        return table
    estimates = table["estimate"].to_numpy()
    return table.assign(
        ratio=np.exp(estimates), ratio_lower=np.exp(lower), ratio_upper=np.exp(upper)
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    rows = to_template_rows(context.read_table(files.CONFINT_CSV).dropna(subset="estimate"))
    for row in rows:
        p_values = [{"p_value": row.get(key)} for key in ("p_value", "quasi_p_value")]
        row["fit_p"], row["quasi_p"] = (cell["p_value"] for cell in format_p_value_cells(p_values))
    return {"confint_rows": rows}
