"""The one ranked list of findings from which every form of a lesson is written."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.lessons.findings import problems
from olslab.lessons.findings.alternatives import NestedModelTest
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.collinearity import find_collinearity
from olslab.lessons.findings.influence import find_influential_rows, find_sole_rows
from olslab.lessons.findings.patterns import find_residual_patterns
from olslab.lessons.findings.record import Finding
from olslab.stats.diagnostics import DiagnosticsSummary

SUMMARY_LENGTH = 5
MAX_LEADING_ANSWERS = 3
MAX_SEPARATE_UNCLEAR_CLAIMS = 2
LEADING_KINDS = ("decisive_rows", "sole_rows", "binary_response", "overdispersion")
MINOR_KINDS = ("non_normal", "too_large")


@dataclass(frozen=True)
class Evidence:
    """The results of the earlier steps that the findings rest on."""

    fit: Fit
    claims: list[Claim]  # in order of importance, including main effects
    diagnostics: DiagnosticsSummary
    measures: pd.DataFrame  # the per-row diagnostics
    level: float
    order: np.ndarray | None = None  # the indices that sort the rows in time
    equal_slopes: NestedModelTest | None = None
    has_compact_model: bool = False


@dataclass
class Caveats:
    """The diagnosed problems, by their position in the ranking."""

    claims: list[Claim]  # in order of importance
    leading: list[Finding] = field(default_factory=list)  # before the answers
    trailing: list[Finding] = field(default_factory=list)  # after the first answers
    minor: list[Finding] = field(default_factory=list)  # last

    def add_findings(self, findings: list[Finding]) -> None:
        for finding in findings:
            self._select_list(finding).append(finding)

    def _select_list(self, finding: Finding) -> list[Finding]:
        # A turning point contradicts a slope, and a poor scale can be why a row is decisive.
        remedy = finding.get("remedy") or {}
        has_turn = finding["kind"] == "curve" and "turning_point" in remedy
        qualifies_answer = (
            finding.get("hides_slopes")
            or "is_row_decisive" in finding
            or (has_turn and remedy["column"] in self.claims[0]["columns"])
        )
        if finding["kind"] in LEADING_KINDS or qualifies_answer:
            return self.leading
        is_harmless = finding["kind"] == "collinearity" and all(
            claim["significant"] for claim in finding["claims"]
        )
        return self.minor if is_harmless or finding["kind"] in MINOR_KINDS else self.trailing


def rank_findings(evidence: Evidence) -> list[Finding]:
    """Diagnose a linear model, and rank its findings."""
    if evidence.fit.model.is_perfect_fit or not evidence.claims:
        return []
    block_claims = [claim for claim in evidence.claims if claim["kind"] != "mean"]
    caveats = _collect_caveats(evidence, block_claims)
    return sort_findings(evidence.claims, caveats, evidence.has_compact_model, bool(block_claims))


def sort_findings(
    claims: list[Claim], caveats: Caveats, has_compact_model: bool, has_r_squared: bool
) -> list[Finding]:
    """Order the findings, so that the summary holds an answer and the main caveats."""
    leading, trailing, minor = list(caveats.leading), caveats.trailing, caveats.minor
    if any(finding.get("hides_slopes") for finding in leading):
        claims = []  # that finding speaks for them
    answers = _collect_answers(claims, [*leading, *trailing])
    if has_compact_model:
        answers.insert(0, Finding(kind="comparison"))
    leading += [finding for finding in answers if finding["kind"] == "no_interaction"]
    answers = [finding for finding in answers if finding["kind"] != "no_interaction"]
    free_count = SUMMARY_LENGTH - len(leading) - len(trailing)
    clear_count = sum(map(_is_clear_answer, answers))
    min_count = 1 if len(leading) > 1 else 2
    answer_count = max(min(max(free_count, min_count), clear_count, MAX_LEADING_ANSWERS), 1)
    first_answers, other_answers = answers[:answer_count], answers[answer_count:]
    reversals = [finding for finding in other_answers if finding["kind"] == "reversal"][:1]
    other_answers = [finding for finding in other_answers if finding not in reversals]
    explained = [Finding(kind="explained")] if has_r_squared and claims else []
    ranked = [*leading, *first_answers, *trailing, *reversals, *other_answers, *explained, *minor]
    qualifications = [*leading, *trailing, *minor]
    for priority, finding in enumerate(ranked, start=1):
        finding["is_caveat"] = any(finding is other for other in qualifications)
        finding["priority"] = priority
    return ranked


def _is_clear_answer(finding: Finding) -> bool:
    return finding["claim"]["significant"] if "claim" in finding else finding["kind"] != "unclear"


def _collect_caveats(evidence: Evidence, claims: list[Claim]) -> Caveats:
    fit, diagnostics, level = evidence.fit, evidence.diagnostics, evidence.level
    influential = None
    if claims and problems.can_refit(fit):
        influential = find_influential_rows(fit, claims, evidence.measures, level)
    row_findings = [influential[0]] if influential else []
    binary = problems.find_binary_response(fit, diagnostics, level) if claims else []
    patterns = (
        [] if binary else find_residual_patterns(fit, claims, diagnostics, influential, level)
    )
    found = [finding for finding in row_findings if finding["kind"] == "decisive_rows"]
    if problems.can_refit(fit):
        found += find_sole_rows(fit, evidence.measures)
    found += binary
    found += problems.find_autocorrelation(fit, claims, diagnostics, evidence.order, level)
    found += patterns
    if evidence.equal_slopes and evidence.equal_slopes["significant"]:
        found.append(Finding(kind="unequal_slopes", p_value=evidence.equal_slopes["p_value"]))
    found += [finding for finding in row_findings if finding["kind"] == "influential_rows"]
    found += problems.find_coded_predictors(fit, claims, level)
    caveats = Caveats(claims)
    caveats.add_findings(found + find_collinearity(fit, claims, level))
    if not binary:
        named_rows = [row for finding in row_findings for row in finding["rows"]]
        outliers = problems.find_outlier(diagnostics, named_rows)
        # Uneven spread or a curve explains an outlier, unless it persists under the remedy.
        is_explained = bool(outliers) and any(
            (finding["remedy"] or {}).get("outlier_row") != outliers[0]["rows"][0]
            for finding in patterns
        )
        (caveats.minor if is_explained else caveats.trailing).extend(outliers)
        if not (row_findings or outliers):
            caveats.add_findings(problems.find_non_normal_errors(diagnostics))
    if claims:
        caveats.add_findings(problems.find_refit_limit(fit))
    return caveats


def _collect_answers(claims: list[Claim], caveats: list[Finding]) -> list[Finding]:
    """Return a finding for each clear claim, followed by those for the unclear ones.

    If rows decide a conclusion, that finding states it. The claims that only their removal
    raises, such as the main effects of a spurious interaction, take its place.
    """
    answers: list[Finding] = []
    overturned_by: dict[frozenset[str], str] = {}
    for caveat in caveats:
        remedy = caveat.get("remedy")
        if not remedy or remedy["kind"] not in ("without_rows", "hc3", "newey_west"):
            continue
        changed = {frozenset(change["before"]["columns"]) for change in remedy["changes"]}
        if caveat["kind"] == "decisive_rows":
            tested = {frozenset(claim["columns"]) for claim in claims}
            retested = {frozenset(claim["columns"]) for claim in remedy["claims"]} - changed
            answers += [
                Finding(kind="answer", claim=claim, rows=caveat["rows"])
                for claim in remedy["claims"]
                if claim["significant"] and frozenset(claim["columns"]) not in tested
            ]
            claims = [claim for claim in claims if frozenset(claim["columns"]) in retested]
        elif "rows" not in caveat:
            overturned_by = dict.fromkeys(changed, remedy["kind"]) | overturned_by
    main_columns = [set(claim["columns"]) for claim in claims if claim.get("is_main_effect")]
    interactions = [
        claim
        for claim in claims
        if any(columns < set(claim["columns"]) for columns in main_columns)
    ]
    if interactions:
        answers.append(Finding(kind="no_interaction", claims=interactions))
    claims = [claim for claim in claims if claim not in interactions]
    unclear = [claim for claim in claims if not claim["significant"]]
    is_grouped = len(unclear) > MAX_SEPARATE_UNCLEAR_CLAIMS
    for claim in claims:
        if claim["significant"] or not is_grouped:
            finding = Finding(kind="reversal" if claim.get("reverses") else "answer", claim=claim)
            if kind := overturned_by.get(frozenset(claim["columns"])):
                finding["overturned_by"] = kind
            answers.append(finding)
    if is_grouped:
        answers.append(Finding(kind="unclear", claims=unclear))
    return answers
