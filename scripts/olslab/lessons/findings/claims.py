"""The conclusions that a lesson may draw, each with the test that supports it."""

from typing import TypedDict

import numpy as np
from scipy import special

from olslab.api.fit import Fit
from olslab.inference.anova import compare_nested_models
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import Estimates, compute_critical_value
from olslab.inference.model_structure import ModelStructure, TermBlock
from olslab.inference.multiplicity import compute_studentized_range_quantile
from olslab.inference.transformations import detect_log_transform
from olslab.lessons.findings.contrasts import (
    CellMeans,
    estimate_cell_means,
    find_most_variable_pair,
)
from olslab.lessons.glm.comparisons import Comparison
from olslab.models.base import FittedModel
from olslab.r.syntax.nodes import Call, Name, OperatorChain
from olslab.r.values import DateVector, coerce_to_factor, coerce_to_numeric

MAX_CODE_COUNT, MIN_ROWS_PER_CODE = 5, 5
MAX_UNIT_STEP_SD = 1000  # from this standard deviation on, a step of 1 is too small to read


class IntervalEstimate(TypedDict):
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    lower: float
    upper: float


class ResponseChange(TypedDict):
    """An estimate and its limits in the response's own units, or as percentages of it."""

    estimate: float
    lower: float
    upper: float
    in_percent: bool
    per_tenth: bool  # for 10% more of the predictor, and not for one unit more
    per_doubling: bool  # for twice as much of the predictor
    step: float  # the change in the predictor, on the model's scale
    is_relative: bool  # whether the response or the predictor is logged


class LevelComparison(TypedDict):
    """The mean at the second of `levels` less that at the first."""

    levels: list[str]
    within: str  # the level of the other factor, in an interaction
    size: IntervalEstimate
    change: ResponseChange


class Claim(TypedDict, total=False):
    kind: str  # mean, slope, difference, groups, interaction or pattern
    columns: tuple[str, ...]
    adjusted_for: list[str]
    df: int
    df_residual: int
    statistic: float  # F or, if the dispersion is fixed, χ²
    p_value: float
    pre: float
    significant: bool
    size: IntervalEstimate  # for a mean, a slope or a difference
    change: ResponseChange
    standardized: float  # the slope between z-scores, or Cohen's d
    spreads: float  # the standard deviation of the predictor over that of the response
    alone: float  # the slope with no other predictor
    flips: bool  # whether that has the other sign
    variable: str
    range: list[float]  # of the variable
    levels: list[str]  # a difference is the second less the first
    reverses: bool  # whether it is clear both alone and adjusted, with opposite signs
    unadjusted: float  # if it reverses, the estimate of `size` with no other predictor
    time_unit: str  # day or second, if the variable is a date or a time
    codes: list[float]  # the predictor's values, if they could be the codes of categories
    comparisons: list[LevelComparison]  # the widest gap, or an interaction's two extremes
    compared_columns: tuple[str, ...]  # the factor of their `levels`, then that of `within`
    is_tukey: bool  # whether their intervals allow for comparing every pair of levels
    central_gap: LevelComparison  # in an interaction of two groups and a covariate, at its mean
    is_main_effect: bool  # tested without the unclear interactions that contain it
    omitted_terms: list[int]  # the numbers of those interactions, starting at 1
    term_numbers: list[int]  # of the tested terms, in the model without `omitted_terms`
    case_comparisons: list[Comparison]  # for a GLM, whose `size` is on the link scale
    headline: list[Comparison]  # the one or two of those that a sentence reports


def build_mean_claim(fit: Fit, null_value: float, level: float) -> Claim:
    size = build_interval_estimate(fit.estimates, level)
    test = fit.estimates.combine_linearly(np.ones((1, 1)), -null_value).t_tests
    size["statistic"], size["p_value"] = test["statistic"][0], test["p_value"][0]
    return Claim(
        kind="mean",
        columns=(),
        df_residual=fit.df_residual,
        size=size,
        p_value=size["p_value"],
        significant=size["p_value"] < 1 - level,
        standardized=(size["estimate"] - null_value) / fit.model.sigma,
    )


def find_paired_columns(model: FittedModel) -> list[str] | None:
    """Return the two columns of a response such as I(after - before)."""
    match model.frame.terms.variables[0]:
        case Call("I", [(_, OperatorChain(Name(first), [("-", Name(second))]))]):
            return [first, second]
    return None


def build_block_claim(
    fit: Fit,
    structure: ModelStructure,
    block: TermBlock,
    level: float,
    is_sequential: bool,
    estimates: Estimates | None = None,
) -> Claim | None:
    """Test what `block` adds to the other blocks or, if `is_sequential`, to the preceding
    ones.

    With `estimates`, the test and the intervals use their covariance. Return None if the block
    adds no estimable column.
    """
    model = fit.model
    other_blocks = [
        other
        for other in structure.blocks
        if other != block and (other.term_numbers < block.term_numbers or not is_sequential)
    ]
    reduced_terms = {0, *(number for other in other_blocks for number in other.term_numbers)}
    reduced, full = (
        model.fit_submodel(reduced_terms),
        model.fit_submodel(reduced_terms | set(block.term_numbers)),
    )
    if full.rank == reduced.rank:
        return None
    test = compare_nested_models([reduced, full], model).iloc[-1]
    df, sum_sq = int(test["df"]), max(test["sum_sq"], 0)
    statistic, p_value = test["statistic"], float(test["p_value"])
    if estimates is None:
        estimates = fit.estimates
    else:
        is_tested = np.isin(model.design.assign, block.term_numbers) & ~np.isnan(estimates.values)
        tested = estimates.select_subset(is_tested)
        if len(tested.values) != df:  # the block is partly aliased with a later one
            return None
        statistic = tested.compute_wald_statistic() / df
        p_value = float(special.fdtrc(df, estimates.df, statistic))
        if np.isnan(p_value):
            return None
    kind = structure.classify_block(block)
    claim = Claim(
        kind=kind,
        columns=block.columns,
        adjusted_for=list_adjusted_columns(structure, block, other_blocks),
        term_numbers=block.term_numbers,
        df=df,
        df_residual=int(estimates.df),
        statistic=statistic,
        p_value=p_value,
        pre=sum_sq / (sum_sq + model.deviance),
        significant=p_value < 1 - level,
    )
    # The fit's estimates belong to this test only if it allows for every other term.
    is_last = len(other_blocks) + 1 == len(structure.blocks)
    if kind == "slope":
        if not is_last:
            return claim | {"kind": "pattern"}
        claim |= _describe_slope(fit, estimates, block, level)
        return claim | detect_reversal(model, block, claim, level)
    if kind in ("difference", "groups") and not (model.design.has_intercept or reduced.rank):
        return claim | {"kind": "pattern"}  # the test is of zero means, not of equal ones
    is_factorial = len(block.columns) <= 2 and {*block.columns} <= {*structure.categorical_columns}
    # Comparing the factor with the fewest levels leaves the fewest pairs to choose from.
    columns = block.columns
    if is_factorial:
        columns = tuple(sorted(columns, key=lambda name: _count_levels(structure, name)))
    means = (
        estimate_cell_means(model, estimates, columns)
        if is_last and (kind in ("difference", "groups") or (is_factorial and block.columns))
        else None
    )
    if kind == "difference":
        if means is None or len(means.estimates.values) != 2:
            return claim | {"kind": "groups"}
        claim |= _describe_difference(fit, means, level)
        return claim | detect_reversal(model, block, claim, level)
    if kind == "interaction" and is_last:
        claim |= _describe_central_gap(structure, estimates, block, level)
    if means:
        claim["comparisons"] = _compare_extreme_levels(model, means, level)
        claim["compared_columns"], claim["is_tukey"] = columns, len(means.levels[0]) > 2
    return claim


def _count_levels(structure: ModelStructure, column: str) -> int:
    return len(coerce_to_factor(structure.predictor_values[column][0]).levels)


def list_adjusted_columns(
    structure: ModelStructure, block: TermBlock, other_blocks: list[TermBlock]
) -> list[str]:
    columns = {name for other in other_blocks for name in other.columns} - set(block.columns)
    return [name for name in structure.columns if name in columns]


def compare_with_submodel(
    model: FittedModel, rank: int, deviance: float, level: float, full: FittedModel | None = None
) -> Claim:
    """Test `model` against a submodel of `rank` and `deviance`, with the dispersion of `full`."""
    full = full or model
    df, reduction = model.rank - rank, max(deviance - model.deviance, 0.0)
    statistic, p_value = model.family.test_deviance_reduction(
        reduction, df, full.dispersion, full.df_residual
    )
    return Claim(
        df=df,
        df_residual=full.df_residual,
        statistic=float(statistic),
        p_value=float(p_value),
        pre=reduction / (reduction + full.deviance or 1),
        significant=bool(p_value < 1 - level),
    )


def detect_reversal(model: FittedModel, block: TermBlock, claim: Claim, level: float) -> Claim:
    """Return `reverses` and `unadjusted`, if a clear coefficient has the other sign alone."""
    columns = np.flatnonzero(np.isin(model.design.assign, block.term_numbers))
    is_adjusted = model.design.has_intercept and claim["adjusted_for"]
    if not (is_adjusted and claim["significant"] and len(columns) == 1):
        return {}
    alone = model.fit_submodel({0, *block.term_numbers})
    ratio = float(alone.coef[-1] / estimate_coefficients(model).values[columns[0]])
    if not ratio < 0:
        return {}
    df = model.observation_count - alone.rank
    dispersion = alone.deviance / df if model.family.has_estimated_dispersion else 1.0
    reduction = max(model.fit_submodel({0}).deviance - alone.deviance, 0.0)
    if not model.family.test_deviance_reduction(reduction, 1, dispersion, df)[1] < 1 - level:
        return {}
    return Claim(reverses=True, unadjusted=ratio * claim["size"]["estimate"])


def _describe_central_gap(
    structure: ModelStructure, estimates: Estimates, block: TermBlock, level: float
) -> Claim:
    """Compare two groups whose slopes differ, at the mean of the covariate."""
    factors = tuple(name for name in block.columns if name in structure.categorical_columns)
    if len(block.columns) != 2 or len(factors) != 1 or len(structure.categorical_columns) > 1:
        return {}
    means = estimate_cell_means(structure.model, estimates, factors)
    if means is None or len(means.estimates.values) != 2:
        return {}
    size = build_interval_estimate(means.compute_difference(0, 1), level)
    change = _compute_response_change(structure.model, size, None)
    return Claim(
        central_gap=LevelComparison(levels=means.levels[0], within="", size=size, change=change)
    )


def _describe_slope(fit: Fit, estimates: Estimates, block: TermBlock, level: float) -> Claim:
    model, (variable,) = fit.model, block.variable_indices
    column = np.equal(model.design.assign, block.term_numbers[0])
    size = build_interval_estimate(estimates.combine_linearly(column[None].astype(float)), level)
    log_transform = detect_log_transform(model.frame.terms.variables[variable])
    log_base = log_transform.base if log_transform and not log_transform.shift else None
    values = coerce_to_numeric(model.frame.variables[variable])
    is_date = isinstance(model.frame.variables[variable], DateVector)
    step = 1.0 if is_date else choose_slope_step(values)
    claim = Claim(size=size, change=_compute_response_change(model, size, log_base, step))
    if isinstance(model.frame.terms.variables[variable], Name) and (codes := _detect_codes(values)):
        claim["codes"] = codes
    if isinstance(dates := model.frame.variables[variable], DateVector):
        claim["time_unit"] = "day" if dates.units_per_day == 1 else "second"
    claim["variable"] = model.frame.terms.labels[variable]
    claim["range"] = [float(values.min()), float(values.max())]
    if model.design.has_intercept and model.frame.weights is None and not model.frame.terms.offsets:
        sd_ratio = values.std() / model.frame.response.std()
        claim["spreads"], claim["standardized"] = sd_ratio, size["estimate"] * sd_ratio
        alone = model.fit_submodel({0, *block.term_numbers})
        claim["alone"] = alone.coef[-1]
        claim["flips"] = claim["alone"] * size["estimate"] < 0
    return claim


def choose_slope_step(values: np.ndarray) -> float:
    """Return 1, or a power of ten if a step of 1 spans all `values` or is negligible among them."""
    sd = float(values.std())
    is_narrow = np.ptp(values) <= 1 and (values % 1).any()
    if sd == 0 or not (is_narrow or sd >= MAX_UNIT_STEP_SD):
        return 1.0
    return float(10.0 ** np.floor(np.log10(sd)))


def _detect_codes(values: np.ndarray) -> list[float] | None:
    """Return the distinct values if they are 1, 2, 3 or a few more, each in several rows."""
    if values.min() != 1 or not 3 <= values.max() <= MAX_CODE_COUNT:
        return None
    distinct, counts = np.unique(values, return_counts=True)
    codes: list[float] = distinct.tolist()
    is_consecutive = codes == list(range(1, len(codes) + 1))
    return codes if is_consecutive and counts.min() >= MIN_ROWS_PER_CODE else None


def _compare_extreme_levels(
    model: FittedModel, means: CellMeans, level: float
) -> list[LevelComparison]:
    """Compare the highest and lowest means or, for two factors, the pair of levels that shows the
    interaction most. The intervals are Tukey's, over the levels of the first factor.
    """
    labels, values = means.levels[0], means.estimates.values
    quantile = compute_studentized_range_quantile(level, len(labels), means.estimates.df)
    critical_value = quantile / 2**0.5
    if len(means.levels) == 1:
        first, second, offsets = int(values.argmin()), int(values.argmax()), {"": 0}
    else:
        first, second, groups = find_most_variable_pair(means)
        offsets = {means.levels[1][group]: group * len(labels) for group in groups}
    if first == second:
        return []
    comparisons = []
    for within, offset in offsets.items():
        difference = means.compute_difference(first + offset, second + offset)
        size = build_interval_estimate(difference, level, critical_value)
        comparisons.append(
            LevelComparison(
                levels=[labels[first], labels[second]],
                within=within,
                size=size,
                change=_compute_response_change(model, size, None),
            )
        )
    return comparisons


def _describe_difference(fit: Fit, means: CellMeans, level: float) -> Claim:
    size = build_interval_estimate(means.compute_difference(0, 1), level)
    change = _compute_response_change(fit.model, size, None)
    claim = Claim(size=size, change=change, levels=means.levels[0])
    if fit.model.frame.weights is None:
        claim["standardized"] = size["estimate"] / fit.model.sigma
    return claim


def build_interval_estimate(
    estimates: Estimates, level: float, critical_value: float | None = None
) -> IntervalEstimate:
    tests = {name: float(values[0]) for name, values in estimates.t_tests.items()}
    lower, upper = estimates.compute_limits(
        critical_value or compute_critical_value(level, estimates.df)
    )
    return IntervalEstimate(
        estimate=tests["estimate"],
        std_error=tests["std_error"],
        statistic=tests["statistic"],
        p_value=tests["p_value"],
        lower=lower[0],
        upper=upper[0],
    )


def _compute_response_change(
    model: FittedModel, size: IntervalEstimate, log_base: float | None, step: float = 1.0
) -> ResponseChange:
    """Convert an estimate to the response's scale: a percentage if the response is logged.

    `log_base` is that of a logged predictor. Base 2 is read per doubling, and others per 10%.
    Any other predictor is read per `step`.
    """
    per_doubling = log_base == 2
    if log_base:
        step = 1.0 if per_doubling else float(np.log(1.1) / np.log(log_base))
    values = np.array([size["estimate"], size["lower"], size["upper"]]) * step
    log_transform = detect_log_transform(model.frame.terms.variables[0])
    is_small = bool(np.abs(values).max() < 20)
    in_percent = log_transform is not None and not log_transform.shift and is_small
    if log_transform and in_percent:
        values = 100 * (log_transform.base**values - 1)
    return ResponseChange(
        estimate=values[0],
        lower=values[1],
        upper=values[2],
        in_percent=in_percent,
        per_tenth=bool(log_base) and not per_doubling,
        per_doubling=per_doubling,
        step=step,
        is_relative=in_percent or bool(log_base),
    )
