"""The claims of a generalized linear model: deviance tests, sized by comparisons of cases."""

from olslab.inference.model_structure import TermBlock
from olslab.lessons.findings.claims import (
    Claim,
    IntervalEstimate,
    build_interval_estimate,
    compare_with_submodel,
    detect_reversal,
    list_adjusted_columns,
)
from olslab.lessons.glm.comparisons import Comparison, ComparisonBuilder
from olslab.models.base import FittedModel


def build_glm_claim(
    builder: ComparisonBuilder, block: TermBlock, full: FittedModel | None = None
) -> Claim | None:
    """Test what `block` adds to the other blocks, with the dispersion of `full` if given.

    Return None if the block adds no estimable column, or no comparison is estimable.
    """
    model, structure, level = builder.model, builder.structure, builder.level
    submodel = model.fit_submodel(sorted(set(model.design.assign).difference(block.term_numbers)))
    if not block.columns or submodel.rank >= model.rank:
        return None
    if not (comparisons := builder.compare_block(block)):
        return None
    kind = structure.classify_block(block)
    headline = comparisons
    if kind == "interaction":
        headline = _select_widest_pair(comparisons)
    elif comparisons[0]["is_categorical"]:
        headline = [builder.compare_extreme_levels(comparisons)]
    claim = compare_with_submodel(model, submodel.rank, submodel.deviance, level, full) | Claim(
        kind=kind,
        columns=block.columns,
        adjusted_for=list_adjusted_columns(structure, block, structure.blocks),
        term_numbers=block.term_numbers,
        case_comparisons=comparisons + [item for item in headline if item not in comparisons],
        headline=headline,
    )
    if kind == "slope":
        claim["variable"] = model.frame.terms.labels[block.variable_indices[0]]
    if kind in ("slope", "difference") and claim["df"] == 1:
        claim["size"] = _compute_link_size(builder, headline[0], is_per_unit=kind == "slope")
        claim |= detect_reversal(model, block, claim, level)
    return claim


def _select_widest_pair(comparisons: list[Comparison]) -> list[Comparison]:
    """Of each change, take the two settings at which it differs most; return the widest pair."""
    by_change: dict[object, list[Comparison]] = {}
    for comparison in sorted(comparisons, key=lambda item: item["link_difference"]):
        by_change.setdefault(comparison["end"], []).append(comparison)
    widest = max(
        by_change.values(),
        key=lambda items: items[-1]["link_difference"] - items[0]["link_difference"],
    )
    return [item for item in comparisons if item is widest[0] or item is widest[-1]]


def _compute_link_size(
    builder: ComparisonBuilder, comparison: Comparison, is_per_unit: bool
) -> IntervalEstimate:
    """Return the change in the linear predictor; if `is_per_unit`, the coefficient itself."""
    weights = comparison["weights"]
    if is_per_unit:
        weights = [float(weight != 0) for weight in weights]
    size = build_interval_estimate(builder.combine_coefficients(weights), builder.level)
    if limits := builder.get_profile_limits(weights):
        size["lower"], size["upper"] = limits
    return size
