"""The deviance tests, and the claims in order of the strength of their evidence."""

from typing import TypedDict

import numpy as np

from olslab.errors import ConfigError, OlslabError
from olslab.inference.deviance import compute_likelihood_ratio_tests, compute_sequential_deviance
from olslab.inference.model_structure import ModelStructure
from olslab.lessons import files
from olslab.lessons.findings import answers
from olslab.lessons.findings.claims import Claim, compare_with_submodel
from olslab.lessons.findings.computed import substitute_computed_predictors
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.comparisons import Comparison, ComparisonBuilder
from olslab.lessons.glm.fit import CompactFit, fit_on_same_rows, load_glm, load_glm_fit
from olslab.lessons.saved_results import TemplateRow, load_model_spec, to_template_rows
from olslab.models.glm import GeneralizedLinearModel
from olslab.storage.step_context import StepContext


class DevianceTest(TypedDict):
    reduction: float
    df: int
    statistic: float
    p_value: float


class PlottedComparisons(TypedDict):
    """The comparisons of one claim, for the table and the figure."""

    comparisons: list[Comparison]
    headline: list[Comparison]


class GlmFindingsResult(TypedDict):
    """With overdispersion, all but `fit_test`, `fit_terms` and `rivals` are the quasi fit's."""

    columns: list[str]
    groups: list[str]  # those that are categorical
    test: str  # F or chi-squared
    fit_test: str
    dispersion: float
    compact: DevianceTest | None
    anova_type: int
    terms: list[TemplateRow]
    fit_terms: list[TemplateRow]
    claims: list[Claim]  # in order of importance, including main effects
    ranked: list[PlottedComparisons]  # of each claim
    has_wald_intervals: bool
    mean: dict[str, float] | None  # for a model of the intercept alone
    rivals: list[TemplateRow]


def save_findings(context: StepContext) -> None:
    configured, model = load_glm(context), load_glm(context, use_quasi=True)
    fit_result, level = (
        glm_files.FIT_JSON.read(context),
        glm_files.CONFINT_JSON.read(context)["level"],
    )
    prefix = "quasi_" if fit_result["quasi_family"] else ""
    limits = context.read_table(files.CONFINT_CSV)[[f"{prefix}lower", f"{prefix}upper"]]
    profile_limits, structure = limits.to_numpy(dtype=float), ModelStructure(model)
    fit = substitute_computed_predictors(load_glm_fit(context, use_quasi=True))
    claims = answers.build_glm_claims(ComparisonBuilder.from_fit(fit, level, profile_limits))
    claims = answers.sort_by_importance(claims + answers.build_main_effects(fit, claims, level))
    ranked = [
        PlottedComparisons(comparisons=claim["case_comparisons"], headline=claim["headline"])
        for claim in claims
    ]
    compact, anova_type = fit_result["compact"], context.settings["anova_type"]
    terms = _tabulate_term_tests(model, anova_type)
    has_one_mean = not terms and (fit_result["exposure"] or not fit_result["offsets"])
    result = GlmFindingsResult(
        columns=structure.columns,
        groups=structure.categorical_columns,
        test=_get_test_name(model),
        fit_test=_get_test_name(configured),
        dispersion=model.dispersion,
        compact=_compare_with_compact(model, compact, level),
        anova_type=anova_type,
        terms=terms,
        fit_terms=_tabulate_term_tests(configured, anova_type) if prefix else terms,
        claims=claims,
        ranked=ranked,
        has_wald_intervals=any(
            not comparison["is_profile"]
            for finding in ranked
            for comparison in finding["comparisons"]
        ),
        mean=_estimate_mean(model, profile_limits[0]) if has_one_mean else None,
        rivals=_tabulate_rivals(context, configured),
    )
    glm_files.FINDINGS_JSON.write(context, result)


def _compare_with_compact(
    model: GeneralizedLinearModel, compact: CompactFit, level: float
) -> DevianceTest | None:
    if compact["rank"] >= model.rank:
        return None
    test = compare_with_submodel(model, compact["rank"], compact["deviance"], level)
    return DevianceTest(
        reduction=max(compact["deviance"] - model.deviance, 0.0),
        df=test["df"],
        statistic=test["statistic"],
        p_value=test["p_value"],
    )


def _get_test_name(model: GeneralizedLinearModel) -> str:
    return "F" if model.family.has_estimated_dispersion else "chi-squared"


def _estimate_mean(model: GeneralizedLinearModel, limits: np.ndarray) -> dict[str, float]:
    """Return the mean of a model with no predictor; with an exposure, the rate."""
    link = model.family.link
    lower, upper = sorted(link.compute_mean(limits))
    return {"estimate": link.compute_mean(model.coef)[0], "lower": lower, "upper": upper}


def _tabulate_term_tests(model: GeneralizedLinearModel, anova_type: int) -> list[TemplateRow]:
    terms = model.frame.terms
    if not terms.terms:
        return []
    use_f = model.family.has_estimated_dispersion
    if anova_type == 1:
        table = compute_sequential_deviance(model, use_f)
    else:
        table = compute_likelihood_ratio_tests(model, anova_type, use_f)
    table = table[["df", "statistic", "p_value"]]
    is_term = table.index.isin([terms.format_term_label(term) for term in terms.terms])
    return to_template_rows(table[is_term].reset_index(names="term"))


def _tabulate_rivals(context: StepContext, model: GeneralizedLinearModel) -> list[TemplateRow]:
    if not (formulas := context.settings["rivals"]):
        return []
    spec = load_model_spec(context)
    models = {spec.formula: model}
    for formula in formulas:
        try:
            models[formula] = fit_on_same_rows(spec, formula, model, context.sample)
        except OlslabError as error:
            raise ConfigError(f"rivals: {formula}: {error}") from None
    return [
        {
            "formula": formula,
            "rank": rival.rank,
            "deviance": rival.deviance,
            "aic": rival.fit_statistics["aic"],
        }
        for formula, rival in models.items()
    ]
