"""The results of a GLM lesson that analysis.R reproduces."""

from collections.abc import Iterator

import pandas as pd

from olslab.lessons.codegen.base import ParityCheck, extract_check_columns
from olslab.lessons.codegen.glm import format_r_term_tests
from olslab.lessons.codegen.r import RCodeGenerator
from olslab.lessons.findings.parity import build_glm_main_effect_checks
from olslab.lessons.glm import files as glm_files
from olslab.storage.step_context import StepContext


def load_model_statistics(context: StepContext) -> dict[str, float]:
    """Return olslab's side of the `model` table that reference.R saves for a GLM."""
    fit = glm_files.FIT_JSON.read(context)
    return fit["glance"] | {
        "compact_deviance": fit["compact"]["deviance"],
        "pearson": fit["totals"]["pearson"],
    }


def square_deviance_residuals(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Replace each deviance residual with its signed square.

    The residual is a square root, so near 0 a rounding error of 1e-16 in the deviance becomes 1e-8.
    """
    squared_tables = dict(tables)
    for name, column in (("fitted", "residual"), ("diagnostics", "rstandard")):
        residuals = tables[name][column]
        squares = {f"signed square of {column}": residuals * residuals.abs()}
        squared_tables[name] = tables[name].drop(columns=column).assign(**squares)
    return squared_tables


def build_parity_checks(context: StepContext, generator: RCodeGenerator) -> Iterator[ParityCheck]:
    findings = glm_files.FINDINGS_JSON.read(context)
    if rows := [row for row in findings["terms"] if row["df"]]:
        column = "Pr(>F)" if findings["test"] == "F" else "Pr(>Chisq)"
        if findings["anova_type"] == 1 and findings["test"] != "F":
            column = "Pr(>Chi)"
        call = format_r_term_tests(context, generator)
        yield ParityCheck(
            "tests of the terms",
            call and f"na.omit(as.data.frame({call}))",
            extract_check_columns(rows, {"Df": "df", column: "p_value"}),
        )
    model = "quasi" if glm_files.FIT_JSON.read(context)["quasi_family"] else "fit"
    level = glm_files.CONFINT_JSON.read(context)["level"]
    yield from build_glm_main_effect_checks(findings["claims"], generator, level, model)
    if rivals := findings["rivals"]:
        models = ", ".join(generator.format_model(row["formula"]) for row in rivals)
        yield ParityCheck(
            "deviance of the rivals",
            f"sapply(list({models}), deviance)",
            extract_check_columns(rivals, {"value": "deviance"}),
        )
