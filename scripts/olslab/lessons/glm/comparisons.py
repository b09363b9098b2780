"""Comparisons of two cases that differ in one predictor, in the units of the data."""

import math
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self, TypedDict

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import build_prediction_frame
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import Estimates, compute_critical_value
from olslab.inference.model_structure import ModelStructure, TermBlock
from olslab.inference.profile import compute_profile_limits
from olslab.lessons.glm.fit import RATIO_LINKS
from olslab.lessons.steps.intervals import format_day_count
from olslab.models.glm import GeneralizedLinearModel, require_glm
from olslab.models.predictors import Predictor, Predictors, extract_predictors

MAX_MODERATOR_SETTINGS = 8
MAX_PROFILE_COST = 2_000_000  # rows × columns², above which a refit gets Wald limits
MODERATOR_QUANTILES, CHANGE_QUANTILES = [0.1, 0.9], [0.25, 0.75]


class Comparison(TypedDict):
    """The result of changing `column` from `start` to `end`."""

    column: str
    start: object  # a date is text, here and in `end` and `where`
    end: object
    step: float | None  # end − start, if the result is the same for any `start`
    is_categorical: bool
    where: dict[str, object]  # the values of the columns that `column` interacts with
    weights: list[float]  # on the estimable coefficients, giving `link_difference`
    link_difference: float
    estimate: float  # a ratio for a link in RATIO_LINKS; otherwise a difference of means
    lower: float
    upper: float
    is_profile: bool  # if false, the limits come from the standard error
    digits: int  # enough to tell a ratio's estimate and limits from 1


def get_typical_values(predictors: Predictors) -> dict[str, object]:
    return {name: predictor.typical_value for name, predictor in predictors.items()}


def format_predictor_value(predictor: Predictor, value: object) -> object:
    """Return `value`, or the date that it stands for."""
    if predictor.units_per_day and isinstance(value, int | float):
        return format_day_count(value, predictor.units_per_day)
    return value


@dataclass(frozen=True)
class ComparisonBuilder:
    model: GeneralizedLinearModel
    structure: ModelStructure
    predictors: Predictors
    profile_limits: np.ndarray | None  # a lower and an upper limit for each design column
    level: float

    @classmethod
    def from_fit(cls, fit: Fit, level: float, profile_limits: np.ndarray | None = None) -> Self:
        """Compute the `profile_limits`, unless they are given or the model is too large."""
        model = require_glm(fit.model)
        if profile_limits is None and model.observation_count * model.rank**2 <= MAX_PROFILE_COST:
            profile_limits = np.column_stack(compute_profile_limits(model, level))
        predictors = extract_predictors(model, fit.data)
        return cls(model, ModelStructure(model), predictors, profile_limits, level)

    def combine_coefficients(self, weights: list[float]) -> Estimates:
        """Return the sum of the estimable coefficients times `weights`."""
        estimable = estimate_coefficients(self.model).select_subset(self.model.estimable_columns)
        return estimable.combine_linearly(np.array([weights]))

    def get_profile_limits(self, weights: list[float]) -> list[float] | None:
        """Return the limits of that sum, if it has one coefficient and that has profile limits."""
        indices = [index for index, weight in enumerate(weights) if weight]
        if self.profile_limits is None or len(indices) != 1:
            return None
        limits: list[float] = self.profile_limits[self.model.estimable_columns[indices[0]]].tolist()
        return sorted(weights[indices[0]] * limit for limit in limits)

    def compare_block(self, block: TermBlock) -> list[Comparison]:
        """Vary one column of `block`, at each setting of the columns that it interacts with."""
        column = min(block.columns, key=self._rank_column)
        partners = [
            name
            for name in self.structure.columns
            if name != column
            and any({name, column} <= set(other.columns) for other in self.structure.blocks)
        ]
        choices = [
            self._choose_values(name, MODERATOR_QUANTILES)
            if name in block.columns
            else [self.predictors[name].typical_value]
            for name in partners
        ]
        settings = list(product(*choices))
        if len(settings) > MAX_MODERATOR_SETTINGS:
            settings = [*settings[: MAX_MODERATOR_SETTINGS - 1], settings[-1]]
        comparisons = (
            self._compare_cases(column, start, end, step, dict(zip(partners, values, strict=True)))
            for start, end, step in self._choose_changes(column, block)
            for values in settings
        )
        return [comparison for comparison in comparisons if comparison]

    def compare_extreme_levels(self, comparisons: list[Comparison]) -> Comparison:
        """Compare a factor's lowest and highest levels, given each one against the first."""
        first = comparisons[0]
        effects = {first["start"]: 0.0} | {x["end"]: x["link_difference"] for x in comparisons}
        extremes = min(effects, key=effects.__getitem__), max(effects, key=effects.__getitem__)
        levels = [level for level in effects if level in extremes]
        widest = self._compare_cases(first["column"], levels[0], levels[-1], None, {})
        return widest or first

    def _rank_column(self, name: str) -> int:
        """Prefer a continuous column, then the factor with the fewest levels."""
        is_categorical = name in self.structure.categorical_columns
        return len(self.predictors[name].levels) if is_categorical else 0

    def _choose_values(self, name: str, probabilities: list[float]) -> list[object]:
        """Return a factor's levels, or two observed quantiles; the range if those are equal."""
        predictor = self.predictors[name]
        if name in self.structure.categorical_columns:
            return list(predictor.levels.values())
        lower, upper = predictor.column.quantile(probabilities, interpolation="nearest").tolist()
        return [lower, upper] if lower < upper else [*predictor.range]

    def _choose_changes(
        self, column: str, block: TermBlock
    ) -> list[tuple[object, object, float | None]]:
        predictor = self.predictors[column]
        first, *others = self._choose_values(column, CHANGE_QUANTILES)
        if column in self.structure.categorical_columns:
            return [(first, level, None) for level in others]
        quartiles = predictor.compute_quartiles()
        if self.structure.is_untransformed(column):
            step = 10.0 ** math.floor(math.log10(predictor.column.std() or 1))
            if units := predictor.units_per_day:  # a power of ten of days, between two dates
                step = units * 10.0 ** math.floor(math.log10(predictor.column.std() / units or 1))
            if (predictor.column % 1 == 0).all():
                step = max(step, 1.0)
            start = min(float(predictor.column.median()), predictor.range[1] - step)
            if units:
                start = math.floor(start / min(step, units)) * min(step, units)
            return [(start, start + step, step if self._has_ratios and not units else None)]
        if self.structure.classify_block(block) == "pattern" and len(quartiles) == 3:
            return [(start, end, None) for start, end in pairwise(quartiles)]
        return [(first, others[0], None)]

    @property
    def _has_ratios(self) -> bool:
        return self.model.family.link.name in RATIO_LINKS

    def _compare_cases(
        self, column: str, start: object, end: object, step: float | None, where: dict[str, object]
    ) -> Comparison | None:
        """Return None if the data cannot estimate the difference, or the cases are the same."""
        model, link = self.model, self.model.family.link
        cases = pd.DataFrame(get_typical_values(self.predictors) | where | {column: [start, end]})
        frame = build_prediction_frame(model.frame, cases)
        rows = DesignMatrix(frame).build_block()
        coefficients = estimate_coefficients(model)
        offset = 0.0 if frame.offset is None else frame.offset[0]  # the exposure stays the same
        predictions = coefficients.combine_linearly(rows, offset)
        difference = predictions.combine_linearly(np.array([[-1.0, 1.0]]))
        weights = (rows[1] - rows[0])[model.estimable_columns]
        if not (np.isfinite(difference.values[0]) and weights.any()):
            return None
        critical_value = compute_critical_value(self.level, model.reference_df)
        profile_limits = self.get_profile_limits(weights.tolist()) if self._has_ratios else None
        if self._has_ratios:
            limits = np.concatenate(difference.compute_limits(critical_value))
            with np.errstate(over="ignore"):
                values = np.exp([difference.values[0], *(profile_limits or limits)])
        else:  # the delta method
            means = link.compute_mean(predictions.values)
            gradient = link.compute_derivative(predictions.values) * [-1, 1]
            margin = critical_value * predictions.combine_linearly(gradient[None]).std_errors[0]
            values = means[1] - means[0] + np.array([0, -margin, margin])
        estimate, lower, upper = values.tolist()
        return Comparison(
            column=column,
            start=format_predictor_value(self.predictors[column], start),
            end=format_predictor_value(self.predictors[column], end),
            step=step,
            is_categorical=column in self.structure.categorical_columns,
            where={
                name: format_predictor_value(self.predictors[name], value)
                for name, value in where.items()
            },
            weights=weights.tolist(),
            link_difference=difference.values[0],
            estimate=estimate,
            lower=lower,
            upper=upper,
            is_profile=bool(profile_limits),
            digits=_count_ratio_digits([estimate, lower, upper]) if self._has_ratios else 3,
        )


def _count_ratio_digits(ratios: list[float]) -> int:
    """Return the fewest significant digits, from 3 to 5, at which no ratio rounds to 1."""
    for digits in (3, 4):
        if all(f"{ratio:.{digits}g}" != "1" for ratio in ratios):
            return digits
    return 5
