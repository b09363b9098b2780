"""The printed tests of a GLM: of terms, of nested models, and of terms dropped or added."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from olslab.api.anova_tables import (
    NON_ESTIMABLE_TEST_NOTE,
    SINGULAR_COVARIANCE_NOTE,
    FTestTable,
    build_header,
    collect_model_notes,
    deparse_formula,
    format_model_lines,
)
from olslab.inference import deviance, stepwise
from olslab.inference.coefficients import is_classical_vcov
from olslab.inference.covariance import VcovArgument
from olslab.inference.deviance import TestName, is_f_test
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import RegressionModel
from olslab.r.output.printout import Printout

_TITLE = "Analysis of Deviance Table"
_HEADINGS = {
    "df": "Df",
    "deviance": "Deviance",
    "df_residual": "Resid. Df",
    "residual_deviance": "Resid. Dev",
    "sum_sq": "Sum Sq",
    "aic": "AIC",
}


def build_term_deviance_table(
    model: GeneralizedLinearModel,
    anova_type: int,
    vcov: VcovArgument = "classical",
    test: TestName | None = None,
    use_sum_contrasts: bool = True,
) -> FTestTable:
    """Build R's anova(fit) for type 1, and car's Anova() otherwise."""
    family, response = model.family, f"Response: {model.frame.terms.response_name}"
    if anova_type == 1 and is_classical_vcov(vcov):
        use_f = is_f_test(test, default=family.has_estimated_dispersion)
        description = f"Model: {family.name}, link: {family.link.name}"
        order = "Terms added sequentially (first to last)"
        header = build_header(_TITLE, "", description, "", response, "", order, "", "")
        table = deviance.compute_sequential_deviance(model, use_f)
        return _build_table(table, header, [model], _get_nested_test_headings(use_f))

    use_f, lines = is_f_test(test, default=False), ["", response]
    if not is_classical_vcov(vcov):
        table = deviance.compute_wald_term_tests(model, anova_type, vcov, use_f, use_sum_contrasts)
        statistic_heading, note = "F" if use_f else "Chisq", SINGULAR_COVARIANCE_NOTE
    else:
        table = deviance.compute_likelihood_ratio_tests(model, anova_type, use_f, use_sum_contrasts)
        statistic_heading, note = "LR Chisq", NON_ESTIMABLE_TEST_NOTE
        if use_f:
            statistic_heading = "F value" if anova_type == 2 else "F values"
            lines += ["Error estimate based on Pearson residuals ", ""]
    header = build_header(f"{_TITLE} (Type {'I' * anova_type} tests)", *lines)
    headings = {"statistic": statistic_heading, "p_value": "Pr(>F)" if use_f else "Pr(>Chisq)"}
    has_blank_test = table["statistic"].drop("Residuals", errors="ignore").isna().any()
    return _build_table(table, header, [model], headings, [note] if has_blank_test else [])


def build_nested_deviance_table(
    models: Sequence[RegressionModel], test: TestName | None = None
) -> FTestTable:
    use_f = is_f_test(test, default=models[0].family.has_estimated_dispersion)
    table = deviance.compare_deviances(models, use_f)
    header = build_header(_TITLE, "", *format_model_lines(models))
    return _build_table(table, header, models, _get_nested_test_headings(use_f))


def build_single_term_deviance_table(
    title: str,
    candidates: stepwise.CandidateModels,
    model: GeneralizedLinearModel,
    k: float,
    test: TestName | None = None,
    notes: Sequence[str] = (),
) -> FTestTable:
    """Build the table of drop1() or add1(). A quasi family has no AIC column."""
    has_dispersion = model.family.has_estimated_dispersion
    use_f = is_f_test(test, default=has_dispersion)
    table = stepwise.tabulate_candidates(candidates, model, k, use_f=use_f)
    table = table.drop(columns="sum_sq").rename(columns={"rss": "deviance"})
    if table["aic"].isna().all():
        table = table.drop(columns="aic")
    headings = {"statistic": "scaled dev." if has_dispersion else "LRT", "p_value": "Pr(>Chi)"}
    if use_f:
        headings = {"statistic": "F value", "p_value": "Pr(>F)"}
    header = build_header(f"Single term {title}", "", "Model:", deparse_formula(model))
    return _build_table(table, header, [model], headings, notes)


def _get_nested_test_headings(use_f: bool) -> dict[str, str]:
    """R prints no column for a χ² statistic, which is the scaled deviance."""
    return {"statistic": "F", "p_value": "Pr(>F)"} if use_f else {"p_value": "Pr(>Chi)"}


def _build_table(
    table: pd.DataFrame,
    header: Printout,
    models: Sequence[RegressionModel],
    test_headings: dict[str, str],
    notes: Sequence[str] = (),
) -> FTestTable:
    """Print the columns that have a heading. A deviance that has not converged gets no test."""
    if any(isinstance(x, GeneralizedLinearModel) and x.hides_fit for x in models):
        table = table.assign(statistic=np.nan, p_value=np.nan)
    headings = _HEADINGS | test_headings
    columns = [name for name in table.columns if name in headings]
    return FTestTable(
        table,
        header,
        [headings[name] for name in columns],
        [*notes, *collect_model_notes(models)],
        table[columns],
    )
