"""The formula functions that create factors. Each has the name and parameters of R's function."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from olslab.errors import FormulaError, format_suggestion
from olslab.formula.arguments import (
    TransformState,
    coerce_to_flag,
    coerce_to_scalar,
    extract_labels,
)
from olslab.r.values import (
    CharacterVector,
    Factor,
    LabelledFactor,
    NumericVector,
    VectorValue,
    check_level_count,
    coerce_to_factor,
    coerce_to_numeric,
    compute_missing_mask,
)


def factor(
    x: VectorValue,
    levels: VectorValue | None = None,
    labels: VectorValue | None = None,
    *,
    ordered: VectorValue | None = None,
    transform_state: TransformState,
) -> Factor:
    if (
        isinstance(x, LabelledFactor)
        and levels is not None
        and extract_labels(levels)[0] not in x.levels
    ):
        x = x.underlying_values
    result = coerce_to_factor(x)
    result = Factor(result.codes, result.levels, result.ordered)  # as in R, with no attributes
    requested_levels = result.used_levels if levels is None else extract_labels(levels)
    if len(set(requested_levels)) < len(requested_levels):
        raise FormulaError("`levels` names a level twice")
    fitted_levels = transform_state.setdefault("levels", requested_levels)
    result = (
        result.with_levels(fitted_levels)
        if levels is not None
        else result.align_to_fitted_levels(fitted_levels)
    )
    if labels is not None:
        names = extract_labels(labels)
        if len(names) == 1 < len(fitted_levels):  # one label is a prefix
            names = [f"{names[0]}{number}" for number in range(1, len(fitted_levels) + 1)]
        result = _relabel_levels(result, names)
    return replace(result, ordered=coerce_to_flag(ordered, "ordered", default=result.ordered))


def ordered(
    x: VectorValue,
    levels: VectorValue | None = None,
    labels: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> Factor:
    return replace(factor(x, levels, labels, transform_state=transform_state), ordered=True)


def as_factor_(x: VectorValue, *, transform_state: TransformState) -> Factor:
    """Convert to a factor. Unlike factor(), keep the unused levels of a factor."""
    return x if type(x) is Factor else factor(x, transform_state=transform_state)


def relevel(x: VectorValue, ref: VectorValue) -> Factor:
    if not isinstance(x, Factor) or isinstance(x, CharacterVector) or x.ordered:
        raise FormulaError("relevel() needs an unordered factor; write relevel(factor(x), ...)")
    if isinstance(ref, CharacterVector) and len(extract_labels(ref)) == 1:
        baseline = extract_labels(ref)[0]
        if baseline not in x.levels:
            raise FormulaError(
                f"{baseline!r} is not a level. {format_suggestion(baseline, x.levels)}"
            )
    elif 1 <= (position := coerce_to_scalar(ref, "ref")) <= len(x.levels):
        baseline = x.levels[int(position) - 1]
    else:
        raise FormulaError(
            f"a number in `ref` is a position from 1 to {len(x.levels)}; put a label in quotes"
        )
    return Factor(x.codes, x.levels).with_levels(
        [baseline, *(level for level in x.levels if level != baseline)]
    )


def interaction(first: VectorValue, *others: VectorValue) -> Factor:
    """Create one level per combination of levels; the first factor varies fastest."""
    result = coerce_to_factor(first)
    for other in map(coerce_to_factor, others):
        if other.codes.shape != result.codes.shape:
            raise FormulaError("the factors differ in length")
        check_level_count(len(result.levels) * len(other.levels))
        codes = result.codes + len(result.levels) * other.codes
        names = [f"{a}.{b}" for b in other.levels for a in result.levels]
        result = _build_merged_factor(
            np.where(compute_missing_mask(result) | compute_missing_mask(other), -1, codes), names
        )
    return replace(result, ordered=False)


def cut(
    x: VectorValue,
    breaks: VectorValue,
    labels: VectorValue | None = None,
    include_lowest: VectorValue | None = None,
    right: VectorValue | None = None,
    dig_lab: VectorValue | None = None,
    ordered_result: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> VectorValue:
    """Assign each number to an interval; a number outside all intervals becomes NA."""
    numbers = np.atleast_1d(coerce_to_numeric(x))
    if "edges" not in transform_state:
        transform_state["edges"] = _compute_edges(numbers, breaks)
    edges = transform_state["edges"]
    closed_right = coerce_to_flag(right, "right", default=True)
    includes_endpoints = coerce_to_flag(include_lowest, "include.lowest", default=False)
    codes = np.searchsorted(edges, numbers, side="left" if closed_right else "right") - 1
    if includes_endpoints:
        codes[numbers == edges[0]], codes[numbers == edges[-1]] = 0, len(edges) - 2
    codes[codes == len(edges) - 1] = -1

    digits = 3 if dig_lab is None else coerce_to_scalar(dig_lab, "dig.lab")
    result = Factor(codes, _format_intervals(edges, digits, closed_right, includes_endpoints))
    if labels is not None:
        if extract_labels(labels) == ["FALSE"]:
            return np.where(codes < 0, np.nan, codes + 1.0)
        result = _relabel_levels(result, extract_labels(labels))
    return replace(result, ordered=coerce_to_flag(ordered_result, "ordered_result", default=False))


def _compute_edges(numbers: NumericVector, breaks: VectorValue) -> NumericVector:
    edges = np.sort(np.ravel(coerce_to_numeric(breaks)))
    check_level_count(len(edges))
    if len(edges) == 1:
        interval_count, observed = coerce_to_scalar(breaks, "breaks"), numbers[~np.isnan(numbers)]
        if interval_count < 2 or not (observed.size and 0 < np.ptp(observed) < np.inf):
            raise FormulaError(
                "`breaks` must be two or more intervals, over finite values that vary"
            )
        check_level_count(interval_count)
        edges = np.linspace(observed.min(), observed.max(), int(interval_count) + 1)
        edges[[0, -1]] += np.array([-1, 1]) * np.ptp(observed) / 1000  # include both extremes
    if not (np.diff(edges) > 0).all():
        raise FormulaError("`breaks` must be distinct, and none missing")
    return edges


def _format_intervals(
    edges: NumericVector, digits: float, closed_right: bool, includes_endpoints: bool
) -> tuple[str, ...]:
    min_digits = int(np.clip(digits, 1, 17))
    for precision in range(min_digits, max(min_digits, 12) + 1):  # until the labels are distinct
        texts = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    else:
        return tuple(f"Range_{number}" for number in range(1, len(edges)))
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in pairwise(texts)]
    if includes_endpoints:
        end = 0 if closed_right else -1
        names[end] = f"[{names[end][1:-1]}]"
    return tuple(names)


def _relabel_levels(factor: Factor, names: list[str]) -> Factor:
    if len(names) != len(factor.levels):
        raise FormulaError(f"{len(names)} labels were given for {len(factor.levels)} levels")
    return replace(_build_merged_factor(factor.codes, names), ordered=factor.ordered)


def _build_merged_factor(codes: np.ndarray, names: list[str]) -> Factor:
    return Factor(codes, tuple(names)).merge_duplicate_levels()
