"""Tables of tests: of terms, of nested models, of equations, and of terms dropped or added."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from olslab.api.summary import format_note
from olslab.inference import stepwise
from olslab.inference.anova import compare_models_by_wald, compare_nested_models, compute_term_tests
from olslab.inference.coefficients import estimate_coefficients, is_classical_vcov
from olslab.inference.covariance import VcovArgument
from olslab.inference.deviance import TestName, is_f_test
from olslab.inference.estimates import Estimates
from olslab.inference.hypotheses import parse_restrictions
from olslab.models.families import compute_test_statistics
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel
from olslab.r.output.linear_model import PERFECT_FIT_NOTE
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, compute_test_digits
from olslab.r.output.printout import BLANK_LINE, EchoedCode, PrintedText, Printout
from olslab.r.output.renderer import TextReprMixin, render_printout
from olslab.r.output.tables import (
    NESTED_ANOVA_HEADINGS,
    SEQUENTIAL_ANOVA_HEADINGS,
    build_anova_printout,
)
from olslab.r.syntax.deparse import deparse_number, deparse_with_line_breaks

NON_ESTIMABLE_TEST_NOTE = "Note: a blank test needs a coefficient that the data cannot estimate."
SINGULAR_COVARIANCE_NOTE = (
    "Note: a blank test needs more than this covariance and the data can estimate."
)


@dataclass(frozen=True, repr=False, eq=False)
class FTestTable(TextReprMixin):
    """A table of F or χ² tests. The numbers are in `table`."""

    table: pd.DataFrame
    header: Printout
    column_headings: Sequence[str] | None = None  # None for anova()'s own two tables
    notes: Sequence[str] = ()
    display_table: pd.DataFrame | None = None  # if R prints more than `table`

    @property
    def r_table(self) -> pd.DataFrame:
        """The printed table, with R's column headings."""
        table = self.table if self.display_table is None else self.display_table
        default_headings = NESTED_ANOVA_HEADINGS if "rss" in table else SEQUENTIAL_ANOVA_HEADINGS
        return table.set_axis(list(self.column_headings or default_headings), axis="columns")

    def __str__(self) -> str:
        digits = compute_test_digits(DEFAULT_PRINT_DIGITS)
        body = build_anova_printout(self.r_table, digits, shows_nan=self.column_headings is None)
        return "\n\n".join([render_printout([*self.header, *body]), *self.notes])


def build_header(title: str, *lines: str) -> Printout:
    """Build the lines above a table. The title is optional, because car has reworded its own."""
    return [
        PrintedText([title], optional=True),
        *(EchoedCode(line) if line else BLANK_LINE for line in lines),
    ]


def build_term_anova(
    model: RegressionModel, anova_type: int, vcov: VcovArgument, use_sum_contrasts: bool = True
) -> FTestTable:
    table = compute_term_tests(model, anova_type, vcov, use_sum_contrasts)
    response = f"Response: {model.frame.terms.response_name}"
    notes = [PERFECT_FIT_NOTE] if model.is_perfect_fit else []
    if anova_type == 1 and is_classical_vcov(vcov):
        return FTestTable(
            table, build_header("Analysis of Variance Table", "", response), None, notes
        )
    if table["statistic"][:-1].isna().any() and not model.is_perfect_fit:
        notes.append(
            NON_ESTIMABLE_TEST_NOTE if is_classical_vcov(vcov) else SINGULAR_COVARIANCE_NOTE
        )
    title, headings = "Anova Table", ["Sum Sq", "Df", "F value", "Pr(>F)"]
    if not is_classical_vcov(vcov):
        title, headings = "Analysis of Deviance Table", ["Df", "F", "Pr(>F)"]
    return FTestTable(
        table,
        build_header(f"{title} (Type {'I' * anova_type} tests)", "", response),
        headings,
        notes,
    )


def format_model_lines(models: Sequence[RegressionModel]) -> list[str]:
    return [f"Model {i}: {deparse_formula(model)}" for i, model in enumerate(models, start=1)]


def collect_model_notes(models: Sequence[RegressionModel]) -> list[str]:
    """Return the notes on a perfect fit, separation and non-convergence, without repeats."""
    notes = [PERFECT_FIT_NOTE] if any(model.is_perfect_fit for model in models) else []
    for model in models:
        if isinstance(model, GeneralizedLinearModel) and model.convergence_message:
            notes.append(format_note(model.convergence_message))
    return list(dict.fromkeys(notes))


def build_nested_anova(models: Sequence[RegressionModel]) -> FTestTable:
    header = build_header("Analysis of Variance Table", "", *format_model_lines(models))
    return FTestTable(compare_nested_models(models), header, None, collect_model_notes(models))


def build_nested_wald_test(
    models: Sequence[RegressionModel], vcov: VcovArgument, test: TestName | None = None
) -> FTestTable:
    """Build lmtest's waldtest(), whose default is F for a GLM too."""
    use_f = is_f_test(test, default=True)
    table, notes = compare_models_by_wald(models, vcov, use_f), collect_model_notes(models)
    if not notes and table["statistic"].iloc[1:].isna().any():
        notes = [SINGULAR_COVARIANCE_NOTE]
    header = build_header("Wald test", "", *format_model_lines(models))
    return FTestTable(table, header, _get_wald_headings(use_f), notes)


def _get_wald_headings(use_f: bool) -> list[str]:
    return ["Res.Df", "Df", "F", "Pr(>F)"] if use_f else ["Res.Df", "Df", "Chisq", "Pr(>Chisq)"]


def build_hypothesis_test(
    model: RegressionModel,
    equations: object,
    vcov: VcovArgument,
    rhs: object = None,
    test: TestName | None = None,
) -> FTestTable:
    """Build car's linearHypothesis(), whose default is χ² for a GLM and F otherwise."""
    names, is_linear = model.design.column_names, isinstance(model, LinearModel)
    use_f = is_f_test(test, default=is_linear)
    weights, targets = parse_restrictions(equations, rhs, model)
    # The equations are about the coefficients as printed, where aliased ones count as zero.
    departures = Estimates.combine_linearly(estimate_coefficients(model, vcov), weights, -targets)
    df, wald_statistic = len(targets), departures.compute_wald_statistic()
    statistic, p_value = map(
        float, compute_test_statistics(wald_statistic, df, 1.0, model.df_residual, use_f=use_f)
    )
    row = {"df": df, "df_residual": model.df_residual, "statistic": statistic, "p_value": p_value}
    sum_sq = wald_statistic * model.dispersion
    display_table = pd.DataFrame(
        [
            [model.df_residual + df, model.deviance + sum_sq, *[np.nan] * 4],
            [model.df_residual, model.deviance, df, sum_sq, statistic, p_value],
        ],
        [1, 2],
        ["df_residual", "rss", "df", "sum_sq", "statistic", "p_value"],
    )
    restrictions = [
        _format_equation(restriction, target, names)
        for restriction, target in zip(weights, targets, strict=True)
    ]
    models = ["Model 1: restricted model", f"Model 2: {deparse_formula(model)}"]
    header = [BLANK_LINE, *build_header("Linear hypothesis test:", *restrictions, "", *models, "")]
    headings, note = _get_wald_headings(use_f), NON_ESTIMABLE_TEST_NOTE
    if is_linear and is_classical_vcov(vcov):
        row["sum_sq"] = sum_sq
        headings = [*NESTED_ANOVA_HEADINGS[:4], *headings[2:]]
    else:
        display_table = display_table.drop(columns=["rss", "sum_sq"])
    if not is_classical_vcov(vcov):
        note = SINGULAR_COVARIANCE_NOTE
        header += build_header("Note: Coefficient covariance matrix supplied.", "")
    for index in range(df):
        suffix = f"_{index + 1}" if df > 1 else ""
        row[f"estimate{suffix}"] = departures.values[index]
        row[f"std_error{suffix}"] = departures.std_errors[index]
    notes = collect_model_notes([model]) or ([note] if np.isnan(statistic) else [])
    return FTestTable(pd.DataFrame([row]), header, headings, notes, display_table)


def build_single_term_table(
    title: str,
    candidates: stepwise.CandidateModels,
    model: RegressionModel,
    full_model: RegressionModel,
    k: float,
) -> FTestTable:
    """Build the table of drop1() or add1(). The candidates are submodels of `full_model`."""
    header = build_header(f"Single term {title}", "", "Model:", deparse_formula(model))
    headings = ["Df", "Sum of Sq", "RSS", "AIC", "F value", "Pr(>F)"]
    notes = [*collect_model_notes([model]), *describe_lost_rows(model, full_model)]
    return FTestTable(
        stepwise.tabulate_candidates(candidates, full_model, k), header, headings, notes
    )


def describe_lost_rows(model: RegressionModel, full_model: RegressionModel) -> list[str]:
    """Return a note if the added terms have missing values on the rows of `model`."""
    if (row_count := full_model.design.row_count) == model.design.row_count:
        return []
    return [f"Note: each line uses the {row_count} rows that are complete for all."]


def deparse_formula(model: RegressionModel) -> str:
    return deparse_with_line_breaks(model.frame.terms.expand_dot(model.frame.terms.formula))


def _format_equation(weights: np.ndarray, target: float, names: list[str]) -> str:
    def format_term(weight: float, name: str) -> str:
        multiplier = "" if abs(weight) == 1 else f"{deparse_number(abs(weight))} "
        return f"{'-' if weight < 0 else '+'} {multiplier}{name}"

    left_side = " ".join(format_term(w, name) for w, name in zip(weights, names, strict=True) if w)
    return f"{left_side.removeprefix('+ ')} = {deparse_number(target)}"
