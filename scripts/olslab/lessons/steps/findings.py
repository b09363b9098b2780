"""Collect the findings, and reproduce them in R."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypedDict

import numpy as np

from olslab.api.fit import Fit
from olslab.config.records import AnovaType
from olslab.inference.anova import compute_term_tests
from olslab.inference.model_structure import ModelStructure
from olslab.inference.power import sample_size
from olslab.inference.transformations import detect_log_transform
from olslab.lessons import files
from olslab.lessons.codegen.base import ParityCheck, extract_check_columns
from olslab.lessons.codegen.r import RCodeGenerator
from olslab.lessons.findings import alternatives, answers, claims, computed
from olslab.lessons.findings.estimates import EstimateTable, MarginalSummary, build_marginal_summary
from olslab.lessons.findings.parity import build_claim_checks
from olslab.lessons.saved_results import (
    TemplateRow,
    to_template_rows,
)
from olslab.lessons.step import TemplateContext
from olslab.lessons.steps.fit import FitResult
from olslab.r.output.emmeans import estimate_ptukey_error
from olslab.r.syntax.deparse import deparse_expression
from olslab.storage.step_context import StepContext

MAX_MARGINAL_SUMMARIES = 3
COHEN_EFFECT_SIZES = {"small": 0.02, "medium": 0.13, "large": 0.26}  # as PRE


class SampleSizePlan(TypedDict):
    """The rows that a new study needs, to tell the model from the compact one."""

    power: float
    df: int
    parameters: int
    adjusted_pre: float
    sizes: list[TemplateRow]  # the first is the one asked for, unless there is no effect to plan on


class LoggedVariable(TypedDict):
    of: str  # the argument of the logarithm
    base: float
    shift: float


class FindingsResult(TypedDict, total=False):
    shape: str
    groups: list[str]
    scales: list[str]
    offsets: list[str]
    paired: list[str] | None
    logged: dict[str, LoggedVariable]  # by variable
    read_alone: list[str]  # the coefficients that no interaction qualifies
    nonzero_variables: list[str]  # the numeric variables whose range excludes 0
    claims: list[claims.Claim]  # in order of importance
    main_effects: list[claims.Claim]  # of the unclear interactions
    anova_type: int
    terms: list[TemplateRow]
    views: list[MarginalSummary]
    equal_slopes: alternatives.NestedModelTest | None
    straight_line: alternatives.NestedModelTest | None
    centred: alternatives.CentredModel | None
    box_cox: alternatives.BoxCoxResult | None
    unweighted: alternatives.UnweightedComparison | None
    rivals: alternatives.CandidateComparison | None
    plan: SampleSizePlan | None
    figure: str


def save_findings(context: StepContext) -> None:
    fit_result = files.FIT_JSON.read(context)
    fit = computed.load_fit(context)
    substituted = computed.substitute_computed_predictors(fit)
    structure, terms = ModelStructure(substituted.model), substituted.model.frame.terms
    log_transforms = zip(terms.labels, map(detect_log_transform, terms.variables), strict=True)
    highest_order_terms = {
        number for block in structure.highest_order_blocks for number in block.term_numbers
    }
    result = FindingsResult(
        shape=structure.kind,
        groups=structure.categorical_columns,
        scales=structure.continuous_columns,
        offsets=fit_result["offsets"],
        paired=claims.find_paired_columns(fit.model),
        logged={
            name: {"of": deparse_expression(log.argument), "base": log.base, "shift": log.shift}
            for name, log in log_transforms
            if log
        },
        read_alone=[
            name
            for name, number in zip(
                fit.model.design.column_names, fit.model.design.assign, strict=True
            )
            if number in highest_order_terms or structure.kind == "mean"
        ],
        nonzero_variables=_list_nonzero_variables(fit),
        anova_type=context.settings["anova_type"],
    )
    if not fit.model.is_perfect_fit:
        result |= _compute_inferences(fit, substituted, fit_result, context)
    result["figure"] = _choose_figure(result)
    files.FINDINGS_JSON.write(context, result)


def _list_nonzero_variables(fit: Fit) -> list[str]:
    frame = fit.model.frame
    return [
        frame.terms.labels[index]
        for index, values in frame.variables.items()
        if isinstance(values, np.ndarray) and (values.min() > 0 or values.max() < 0)
    ]


def derive_template_values(context: StepContext) -> TemplateContext:
    defaults: TemplateContext = dict.fromkeys(FindingsResult.__annotations__)
    defaults |= {"claims": [], "main_effects": [], "terms": [], "views": []}
    return {"findings": {**defaults, **files.FINDINGS_JSON.read(context)}}


def _compute_inferences(
    fit: Fit, substituted: Fit, fit_result: FitResult, context: StepContext
) -> FindingsResult:
    """Describe `substituted`, in which a computed predictor is a column; compare with `fit`."""
    settings = context.settings
    level, anova_type, model_settings = (
        settings["levels.coefficients"],
        settings["anova_type"],
        fit_result["settings"],
    )
    structure = ModelStructure(fit.model)
    block_claims = answers.build_claims(substituted, level, anova_type == 1)
    main_effects = answers.build_main_effects(substituted, block_claims, level)
    summaries = _summarize_claims(substituted, block_claims, level)
    if aliases := computed.build_computed_aliases(fit):
        for summary in summaries:
            summary["aliases"] = aliases
    if structure.kind == "mean":
        block_claims = [claims.build_mean_claim(fit, model_settings["null_value"] or 0, level)]
    compact = [fit_result["compact"]["formula"]] if model_settings["compact"] else []
    needs_plan = model_settings["compact"] or settings["sample_size"] is not None
    return FindingsResult(
        claims=block_claims,
        main_effects=main_effects,
        terms=_tabulate_term_tests(fit, structure, anova_type) if len(structure.blocks) > 1 else [],
        views=summaries,
        equal_slopes=alternatives.compare_with_separate_slopes(fit, structure, level),
        straight_line=alternatives.compare_with_straight_line(fit, structure, level),
        centred=alternatives.fit_centred_model(fit, structure, summaries),
        box_cox=alternatives.summarize_box_cox(fit, structure, level),
        unweighted=alternatives.compare_with_unweighted(fit),
        rivals=alternatives.compare_candidate_models(fit, compact + settings["rivals"]),
        plan=_plan_sample_size(fit, fit_result, settings["sample_size"] or {}, 1 - level)
        if needs_plan
        else None,
    )


def _summarize_claims(
    fit: Fit, block_claims: list[claims.Claim], level: float
) -> list[MarginalSummary]:
    """Return the means or slopes of the most important claims that need a table."""
    structure = ModelStructure(fit.model)
    blocks = {block.columns: block for block in structure.blocks}
    candidates = (
        build_marginal_summary(fit, structure, blocks[claim["columns"]], level)
        for claim in block_claims
    )
    return list(islice(filter(None, candidates), MAX_MARGINAL_SUMMARIES))


def _choose_figure(findings: FindingsResult) -> str:
    """Return the kind of figure that best shows a model of this structure."""
    if not findings.get("claims"):
        return "coefficients"
    if findings["shape"] == "mean":
        return "mean"
    if findings["logged"] and findings["shape"] in ("line", "curve", "several"):
        return "original_scale"
    if findings["views"]:
        return findings["views"][0]["kind"]
    if any("alone" in claim for claim in findings["claims"]):
        return "z_scores" if findings["shape"] == "line" else "standardized"
    unweighted_rows = findings["unweighted"]["rows"] if findings["unweighted"] else []
    is_line = (
        len(unweighted_rows) == 2
        and not findings["offsets"]
        and [unweighted_rows[1]["term"]] == findings["scales"]
    )
    return "weighted" if is_line and unweighted_rows[0]["term"] == "(Intercept)" else "coefficients"


def _tabulate_term_tests(
    fit: Fit, structure: ModelStructure, anova_type: AnovaType
) -> list[TemplateRow]:
    table = compute_term_tests(fit.model, anova_type)[["df", "sum_sq", "statistic", "p_value"]]
    terms = fit.model.frame.terms
    highest = {
        terms.format_term_label(terms.terms[number - 1])
        for block in structure.highest_order_blocks
        for number in block.term_numbers
    }
    is_term = table.index.isin(list(map(terms.format_term_label, terms.terms)))
    pre = (table["sum_sq"] / (table["sum_sq"] + fit.model.deviance)).where(is_term)
    is_lower_order = is_term & ~table.index.isin(highest)
    return to_template_rows(table.assign(pre=pre, lower=is_lower_order).reset_index(names="term"))


def _plan_sample_size(
    fit: Fit, fit_result: FitResult, options: Mapping[str, float], alpha: float
) -> SampleSizePlan:
    """Plan on the adjusted PRE, since a study's own PRE overestimates the effect."""
    df, power = fit.rank - fit_result["compact"]["rank"], options.get("power", 0.8)
    unexplained = fit.model.deviance / fit_result["compact"]["sse"]
    adjusted = 1 - unexplained * (fit.df_residual + df) / fit.df_residual
    primary_effect = (
        {"asked": options["pre"]} if "pre" in options else {"adjusted": round(adjusted, 3)}
    )
    sizes = [
        {"effect": name, "pre": pre, "n": sample_size(pre, df, fit.rank, power, alpha)}
        for name, pre in (primary_effect | COHEN_EFFECT_SIZES).items()
        if 0 < pre < 1
    ]
    return SampleSizePlan(
        power=power, df=df, parameters=fit.rank, adjusted_pre=adjusted, sizes=sizes
    )


def build_parity_checks(context: StepContext, generator: RCodeGenerator) -> Iterator[ParityCheck]:
    findings, level = files.FINDINGS_JSON.read(context), files.CONFINT_JSON.read(context)["level"]
    if rows := findings["terms"]:
        names = {"Sum Sq": "sum_sq", "Df": "df", "F value": "statistic", "Pr(>F)": "p_value"}
        yield ParityCheck(
            "tests of the terms",
            generator.format_term_tests(findings["anova_type"]),
            extract_check_columns(rows, names),
        )
    for summary in findings["views"]:
        yield from _build_marginal_checks(summary, generator, level)
    # A computed predictor is named by its expression, which is no column of the data.
    columns = {*findings["groups"], *findings["scales"]}
    yield from build_claim_checks(
        findings["claims"] + findings["main_effects"],
        generator,
        level,
        has_computed_predictor=not columns <= set(generator.fit["columns"]),
    )
    nested_tests = [
        ("equal slopes", findings["equal_slopes"], "anova(fit, {})"),
        ("straight line", findings["straight_line"], "anova({}, fit)"),
    ]
    for name, test, call in nested_tests:
        if test:
            values = {"F": [None, test["statistic"]], "Pr(>F)": [None, test["p_value"]]}
            yield ParityCheck(name, call.format(generator.format_model(test["formula"])), values)
    if centred := findings["centred"]:
        yield ParityCheck(
            "centred",
            f"coef({generator.format_model(centred['formula'])})",
            {"value": centred["after"]},
        )
    if unweighted := findings["unweighted"]:
        call = f"coef({generator.format_model(generator.fit['formula'], weighted=False)})"
        yield ParityCheck(
            "unweighted", call, extract_check_columns(unweighted["rows"], {"value": "plain"})
        )
    if rivals := findings["rivals"]:
        call = f"AIC({', '.join(map(generator.format_model, rivals['formulas']))})$AIC"
        yield ParityCheck("AIC of the rivals", call, {"value": rivals["aic"]})
    if (power := findings["box_cox"]) and power["lower"] is not None and power["upper"] is not None:
        box_cox_call = generator.format_box_cox(power["formula"])
        tolerance = (power["upper"] - power["lower"]) / 1000
        yield ParityCheck(
            "Box-Cox power",
            box_cox_call and f"{box_cox_call}$lambda",
            {"value": [power["power"]]},
            tolerance,
        )
    if plan := findings["plan"]:
        size = plan["sizes"][0]
        yield ParityCheck(
            "rows needed", generator.format_sample_size(plan, level), {"value": [size["n"]]}
        )


def _build_marginal_checks(
    summary: MarginalSummary, generator: RCodeGenerator, level: float
) -> Iterator[ParityCheck]:
    def build_check(name: str, call: str, table: EstimateTable, *extra_columns: str) -> ParityCheck:
        values = extract_check_columns(
            table["rows"], {key: key for key in ("estimate", "std_error", *extra_columns)}
        )
        tolerance = 1e-7 if "p_value" in extra_columns else 0.0
        if tolerance and call.startswith("pairs"):
            mean_count = 1 + int((2 * len(table["rows"])) ** 0.5)
            tolerance = max(
                tolerance, estimate_ptukey_error(mean_count, generator.fit["df_residual"])
            )
        return ParityCheck(name, grid and call.format(grid), values, tolerance)

    grid, name = (
        generator.format_marginal_call(summary, level),
        f"{summary['kind']} of {summary['column']}",
    )
    if summary["by"]:
        name += f" by {', '.join(summary['by'])}"
    yield build_check(name, "{}", summary["estimates"], "lower", "upper")
    if "pairs" in summary:
        tests = ["p_value"] if generator.fit["df_residual"] > 1 else []  # R's ptukey() needs two
        yield build_check(f"pairs among the {name}", "pairs({})", summary["pairs"], *tests)
    if "planned" in summary:
        weights = generator.format_contrast_weights(summary).replace("{", "{{").replace("}", "}}")
        call = f"emmeans::contrast({{}}, {weights})"
        yield build_check(f"contrasts of the {name}", call, summary["planned"], "p_value")
