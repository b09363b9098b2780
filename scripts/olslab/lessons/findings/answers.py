"""The claims that answer a model's question, in order of importance."""

from collections.abc import Callable
from dataclasses import replace

from olslab.api.fit import Fit
from olslab.inference.estimates import Estimates
from olslab.inference.model_structure import ModelStructure, TermBlock
from olslab.lessons.findings.alternatives import refit_on_same_rows
from olslab.lessons.findings.claims import Claim, build_block_claim
from olslab.lessons.findings.glm_claims import build_glm_claim
from olslab.lessons.glm.comparisons import ComparisonBuilder
from olslab.models.glm import GeneralizedLinearModel

type RobustEstimator = Callable[[Fit], Estimates]

MAX_MAIN_EFFECTS = 12  # each needs a refit


def sort_by_importance(claims: list[Claim]) -> list[Claim]:
    """Sort by p-value; where p-values underflow to 0, by the share of error removed."""
    return sorted(claims, key=lambda claim: (claim["p_value"], -claim["pre"]))


def build_claims(
    fit: Fit, level: float, is_sequential: bool = False, estimator: RobustEstimator | None = None
) -> list[Claim]:
    """Test each block that no interaction contains. With `estimator`, use its covariance."""
    if isinstance(fit.model, GeneralizedLinearModel):
        return build_glm_claims(ComparisonBuilder.from_fit(fit, level))
    structure = ModelStructure(fit.model)
    estimates = estimator(fit) if estimator else None
    claims = (
        build_block_claim(fit, structure, block, level, is_sequential, estimates)
        for block in structure.highest_order_blocks
    )
    return sort_by_importance([claim for claim in claims if claim])


def build_glm_claims(builder: ComparisonBuilder) -> list[Claim]:
    claims = (build_glm_claim(builder, block) for block in builder.structure.highest_order_blocks)
    return sort_by_importance([claim for claim in claims if claim])


def build_main_effects(
    fit: Fit, claims: list[Claim], level: float, estimator: RobustEstimator | None = None
) -> list[Claim]:
    """Test each block that only unclear interactions contain, in the model without those.

    The classical tests keep the error term of `fit`, so they are its type II tests.
    """
    structure = ModelStructure(fit.model)
    unclear_columns = {tuple(claim["columns"]) for claim in claims if not claim["significant"]}
    lower_blocks = [
        block for block in structure.blocks if block not in structure.highest_order_blocks
    ]
    main_effects: list[Claim] = []
    for block in sorted(lower_blocks, key=lambda block: -len(block.columns)):
        containing = list(filter(block.is_marginal_to, structure.blocks))
        if not all(other.columns in unclear_columns for other in containing):
            continue
        if claim := _build_reduced_claim(fit, block, containing, level, estimator):
            main_effects.append(claim)
            if not claim["significant"]:
                unclear_columns.add(block.columns)
        if len(main_effects) == MAX_MAIN_EFFECTS:
            break
    return sort_by_importance(main_effects)


def build_answers(
    fit: Fit, level: float, is_sequential: bool = False, estimator: RobustEstimator | None = None
) -> list[Claim]:
    """Return the claims and the main effects in one ranking."""
    claims = build_claims(fit, level, is_sequential, estimator)
    return sort_by_importance(claims + build_main_effects(fit, claims, level, estimator))


def refit_without_terms(fit: Fit, term_numbers: set[int]) -> Fit:
    terms = fit.model.frame.terms
    kept = [term for number, term in enumerate(terms.terms, 1) if number not in term_numbers]
    return refit_on_same_rows(fit, terms.format_formula(kept))


def _build_reduced_claim(
    fit: Fit,
    block: TermBlock,
    omitted_blocks: list[TermBlock],
    level: float,
    estimator: RobustEstimator | None,
) -> Claim | None:
    omitted_terms = {number for other in omitted_blocks for number in other.term_numbers}
    reduced = refit_without_terms(fit, omitted_terms)
    structure = ModelStructure(reduced.model)
    reduced_block = next(
        other for other in structure.blocks if set(other.columns) == set(block.columns)
    )
    details = Claim(columns=block.columns, is_main_effect=True, omitted_terms=sorted(omitted_terms))
    if isinstance(reduced.model, GeneralizedLinearModel):
        if reduced.model.convergence_message:
            return None
        claim = build_glm_claim(
            ComparisonBuilder.from_fit(reduced, level), reduced_block, fit.model
        )
        return claim | details if claim else None
    estimates = (
        estimator(reduced)
        if estimator
        else replace(reduced.estimates, scale=fit.model.sigma, df=fit.df_residual)
    )
    claim = build_block_claim(reduced, structure, reduced_block, level, False, estimates)
    if claim is None:
        return None
    claim |= details
    if not estimator:
        explained = claim["statistic"] * claim["df"]
        claim["pre"] = explained / (explained + fit.df_residual)
    return claim
