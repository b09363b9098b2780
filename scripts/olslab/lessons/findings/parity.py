"""The R calls that reproduce the claims' intervals, and the remedies of the ranked findings."""

from collections.abc import Iterator

from olslab.lessons.codegen.base import ParityCheck, extract_check_columns
from olslab.lessons.codegen.r import RCodeGenerator
from olslab.lessons.codegen.r_columns import format_r_vector
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.estimates import MarginalSummary
from olslab.lessons.findings.record import Finding
from olslab.lessons.findings.remedies import Remedy
from olslab.storage.step_context import StepContext

GLM_TOLERANCE = 1e-6  # glm() stops at a relative change in deviance of 1e-8
QTUKEY_TOLERANCE = 1e-4  # R's qtukey() is documented to four decimal places
MAX_CHECKED_CLAIMS = 12


def build_remedy_checks(
    context: StepContext, ranked: list[Finding], generator: RCodeGenerator
) -> Iterator[ParityCheck]:
    for finding in ranked:
        remedy = finding.get("remedy")
        if remedy and remedy["kind"] == "hc3":
            yield from _build_robust_checks(remedy["claims"], finding.get("rows", []), generator)
        if not remedy or "coefficients" not in remedy:
            continue
        name = f"remedy for {finding['kind'].replace('_', ' ')}"
        rows = [row for row in remedy["coefficients"] if row["estimate"] is not None]
        columns, tolerance = {"Estimate": "estimate", "Std. Error": "std_error"}, 0.0
        if remedy["kind"] == "family":
            columns, tolerance = {"Estimate": "estimate"}, GLM_TOLERANCE
        if remedy["kind"] == "newey_west":
            covariance = generator.format_newey_west(remedy["lag"], context.settings["row_order"])
            call = covariance and f"lmtest::coeftest(fit, {covariance})"
        else:
            model = generator.format_remedy_model(remedy, finding.get("rows", []))
            call = f"coef(summary({model}))"
        yield ParityCheck(name, call, extract_check_columns(rows, columns), tolerance)
        if "rows" not in finding:
            yield from _build_power_check(f"Box-Cox power of the {name}", remedy, generator)


def _build_power_check(
    name: str, remedy: Remedy, generator: RCodeGenerator
) -> Iterator[ParityCheck]:
    lower, upper = remedy.get("lower"), remedy.get("upper")
    if lower is not None and upper is not None:
        call = generator.format_box_cox(generator.fit["formula"])
        values = {"value": [remedy["power"]]}
        yield ParityCheck(name, call and f"{call}$lambda", values, (upper - lower) / 1000)


def build_claim_checks(
    claims: list[Claim], generator: RCodeGenerator, level: float, has_computed_predictor: bool
) -> Iterator[ParityCheck]:
    """Check the intervals of a linear model's claims that no table of the lesson holds."""
    for claim in claims[:MAX_CHECKED_CLAIMS]:
        name, is_main_effect = ":".join(claim["columns"]), claim.get("is_main_effect", False)
        if claim["kind"] == "slope" and is_main_effect:
            statements = [
                f"m <- {_format_claim_model(claim, [], generator)}",
                f"j <- {_format_term_mask(claim)}",
                "se <- sqrt(diag(vcov(m)))[j] * sigma(fit) / sigma(m)",
                f"coef(m)[j] + c(-1, 1) * qt((1 + {level}) / 2, df.residual(fit)) * se",
            ]
            limits = [claim["size"]["lower"], claim["size"]["upper"]]
            yield ParityCheck(
                f"main effect of {name}", _format_local(statements), {"value": limits}
            )
        elif claim["kind"] == "groups" and claim.get("comparisons"):
            size = claim["comparisons"][0]["size"]
            call = None if has_computed_predictor else _format_widest_gap(claim, generator, level)
            values = {"value": [size["lower"], size["upper"]]}
            tolerance = QTUKEY_TOLERANCE * size["std_error"]
            yield ParityCheck(f"Tukey interval of {name}", call, values, tolerance)
        elif claim["kind"] == "difference" and is_main_effect:
            size = claim["size"]
            call = None if has_computed_predictor else _format_widest_gap(claim, generator, level)
            sign = -1 if size["estimate"] < 0 else 1
            values = {"value": sorted([sign * size["lower"], sign * size["upper"]])}
            yield ParityCheck(f"main effect of {name}", call, values)


def build_glm_main_effect_checks(
    claims: list[Claim], generator: RCodeGenerator, level: float, model: str
) -> Iterator[ParityCheck]:
    """Check the profile intervals of the slopes within unclear interactions of `model`."""
    for claim in claims[:MAX_CHECKED_CLAIMS]:
        if (
            claim["kind"] == "slope"
            and claim.get("is_main_effect")
            and claim["headline"][0]["is_profile"]
        ):
            statements = [
                f"m <- {_format_claim_model(claim, [], generator, model)}",
                f"suppressMessages(confint(m, which({_format_term_mask(claim)}), level = {level}))",
            ]
            limits = [claim["size"]["lower"], claim["size"]["upper"]]
            name = f"main effect of {claim['variable']}"
            yield ParityCheck(name, _format_local(statements), {"value": limits})


def _build_robust_checks(
    claims: list[Claim], omitted_rows: list[str], generator: RCodeGenerator
) -> Iterator[ParityCheck]:
    """Check each claim's joint test with the HC3 covariance."""
    for claim in claims[:MAX_CHECKED_CLAIMS]:
        statements = [
            f"m <- {_format_claim_model(claim, omitted_rows, generator)}",
            "estimable <- !is.na(coef(m))",
            f"j <- ({_format_term_mask(claim)})[estimable]",
            'v <- sandwich::vcovHC(m, type = "HC3")',
            "hypothesis <- diag(length(j))[j, , drop = FALSE]",
            "car::linearHypothesis(m, hypothesis, vcov. = v, singular.ok = TRUE)[2, ]",
        ]
        call = None if generator.fit["rows"]["zero_weight"] else _format_local(statements)
        values = {"F": [claim["statistic"]], "Pr(>F)": [claim["p_value"]]}
        yield ParityCheck(f"HC3 test of {':'.join(claim['columns'])}", call, values)


def _format_widest_gap(claim: Claim, generator: RCodeGenerator, level: float) -> str | None:
    """Return the call for the Tukey limits of the widest gap, with the error term of `fit`.

    Return None with aliased columns, and with one degree of freedom, which qtukey() lacks.
    """
    summary = MarginalSummary(
        kind="means", column=claim["columns"][0], by=[], at={}, nesting={}, has_computed_factor=True
    )
    means, fit = generator.format_marginal_call(summary, level), generator.fit
    if means is None or fit["rank"] < len(fit["meanings"]) or fit["df_residual"] < 2:
        return None
    statements = [
        f"m <- {_format_claim_model(claim, [], generator)}",
        "v <- vcov(m) * (sigma(fit) / sigma(m))^2",
        f"means <- {means.replace('(fit, ', '(m, vcov. = v, ', 1)}",
        f"gaps <- confint(pairs(means), level = {level}, df = df.residual(fit))",
        "gap <- gaps[which.max(abs(gaps$estimate)), ]",
        "sort(sign(gap$estimate) * c(gap$lower.CL, gap$upper.CL))",
    ]
    return _format_local(statements)


def _format_claim_model(
    claim: Claim, omitted_rows: list[str], generator: RCodeGenerator, model: str = "fit"
) -> str:
    """Return the call that refits `model` without `omitted_rows` and the claim's omitted terms."""
    arguments = []
    if numbers := claim.get("omitted_terms"):
        labels = f"labels(terms(fit))[{format_r_vector(numbers)}]"
        arguments.append(f'paste(c(". ~ .", {labels}), collapse = " - ")')
    if omitted_rows:
        arguments.append(f"subset = setdiff(names(fitted(fit)), {format_r_vector(omitted_rows)})")
    elif arguments and generator.drops_rows:
        arguments.append("subset = names(fitted(fit))")
    return f"update({', '.join([model, *arguments])})" if arguments else model


def _format_term_mask(claim: Claim) -> str:
    return f'attr(model.matrix(m), "assign") %in% {format_r_vector(claim["term_numbers"])}'


def _format_local(statements: list[str]) -> str:
    return "local({\n  " + "\n  ".join(statements) + "\n})"
