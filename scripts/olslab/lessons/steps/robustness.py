"""Refits without the flagged rows and with robust standard errors, and the ranked findings."""

from collections.abc import Iterator
from typing import TypedDict

import pandas as pd

from olslab.api.fit import Fit
from olslab.lessons import files
from olslab.lessons.codegen.base import ParityCheck, extract_check_columns
from olslab.lessons.codegen.r import RCodeGenerator
from olslab.lessons.findings import answers, computed
from olslab.lessons.findings.parity import build_remedy_checks
from olslab.lessons.findings.ranking import Evidence, rank_findings
from olslab.lessons.findings.record import Finding
from olslab.lessons.saved_results import TemplateRow, load_estimable_coefficients
from olslab.lessons.step import TemplateContext
from olslab.models.spec import require_linear_model
from olslab.rendering.markdown import format_p_value
from olslab.stats.autocorrelation import resolve_row_order
from olslab.stats.sensitivity import RefitResult, refit_with_robust_errors, refit_without_rows
from olslab.stats.thresholds import MAX_LISTED_ROWS
from olslab.storage.step_context import StepContext


class RobustnessResult(TypedDict):
    alpha: float
    flagged: dict[str, object]  # their count, and the first few names
    without_flagged: RefitResult | None
    hc3: RefitResult | None
    ranked: list[Finding]


def save_robustness(context: StepContext) -> None:
    fit, alpha = computed.load_fit(context), 1 - context.settings["levels.coefficients"]
    model = fit.model
    measures = context.read_table(
        files.DIAGNOSTICS_CSV, ["hat", "rstudent", "cooks_distance", "outlier", "high_cooks"]
    )
    is_flagged = measures[["outlier", "high_cooks"]].to_numpy().any(axis=1)
    names = model.observation_names[is_flagged]
    result = RobustnessResult(
        alpha=alpha,
        flagged={"count": len(names), "rows": names[:MAX_LISTED_ROWS].astype(str)},
        without_flagged=refit_without_rows(model, is_flagged, alpha) if is_flagged.any() else None,
        hc3=None if model.is_perfect_fit else refit_with_robust_errors(model, alpha),
        ranked=rank_findings(_load_evidence(context, fit, measures)),
    )
    files.ROBUSTNESS_JSON.write(context, result)


def _load_evidence(context: StepContext, fit: Fit, measures: pd.DataFrame) -> Evidence:
    findings, level = files.FINDINGS_JSON.read(context), context.settings["levels.coefficients"]
    diagnostics = context.read_json(files.DIAGNOSTICS_JSON)
    claims = findings.get("claims", [])
    if main_effects := findings.get("main_effects"):
        claims = answers.sort_by_importance(claims + main_effects)
    model = require_linear_model(fit.model, "A linear lesson")
    return Evidence(
        fit=fit,
        claims=claims,
        diagnostics=diagnostics,
        measures=measures,
        level=level,
        order=resolve_row_order(diagnostics["row_order"], model, fit.data),
        equal_slopes=findings.get("equal_slopes"),
        has_compact_model=bool(files.FIT_JSON.read(context)["settings"]["compact"]),
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    result = files.ROBUSTNESS_JSON.read(context)
    return {
        "refit_table": _build_refit_table(result, load_estimable_coefficients(context)),
        "ranked_findings": result["ranked"],
    }


def _build_refit_table(
    robustness: RobustnessResult, estimable: list[TemplateRow]
) -> TemplateContext:
    rows = [{"term": row["term"], "b": row["estimate"], "p": row["p_value"]} for row in estimable]
    headings = {"term": "term", "b": "estimate", "p": "p"}
    variants = {
        "without_flagged": {"estimate": "estimate without flagged rows", "p_value": "its p"},
        "hc3": {"std_error": "HC3 standard error", "p_value": "its p"},
    }
    refits = {"without_flagged": robustness["without_flagged"], "hc3": robustness["hc3"]}
    for variant, columns in variants.items():
        refit = (
            saved["coefficients"] if (saved := refits[variant]) and "coefficients" in saved else []
        )
        for row, result in zip(rows, refit, strict=False):
            row |= {f"{variant} {key}": value for key, value in result.items() if key in columns}
            headings |= {f"{variant} {key}": heading for key, heading in columns.items()}
    for row in rows:
        for key in (key for key in row if key == "p" or key.endswith("p_value")):
            row[key] = None if row[key] is None else format_p_value(row[key])
    return {"rows": rows, "headings": headings}


def build_parity_checks(context: StepContext, generator: RCodeGenerator) -> Iterator[ParityCheck]:
    refits = files.ROBUSTNESS_JSON.read(context)
    yield from build_remedy_checks(context, refits["ranked"], generator)
    if rows := (refits["hc3"] or {}).get("coefficients"):
        call = 'lmtest::coeftest(fit, sandwich::vcovHC(fit, type = "HC3"))'
        values = extract_check_columns(rows, {"Std. Error": "std_error", "Pr(>|t|)": "p_value"})
        yield ParityCheck(
            "HC3 errors", None if generator.fit["rows"]["zero_weight"] else call, values
        )
    if rows := (refits["without_flagged"] or {}).get("coefficients"):
        limits = files.DIAGNOSTICS_JSON.read(context)["limits"]
        flags = f"abs(rstudent(fit)) > {limits['outlier']} | cooks.distance(fit) > 4 / nobs(fit)"
        weights = f"as.numeric(!({flags}) %in% TRUE)"
        call = f"coef(lm.wfit(model.matrix(fit), fitted(fit) + resid(fit), {weights}))"
        yield ParityCheck(
            "without the flagged rows",
            call if generator.is_full_rank_ols else None,
            extract_check_columns(rows, {"value": "estimate"}),
        )
