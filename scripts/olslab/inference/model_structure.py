"""The classification of a model's columns, variables, terms and coefficients.

A column belongs to the data, and a variable, such as log(x), to the formula. The keys and kind
names of the records are saved in results.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np

from olslab.formula.contrasts import resolve_contrast_coding
from olslab.models.base import FittedModel
from olslab.models.predictors import extract_predictor_values
from olslab.r.syntax.nodes import Name, collect_variable_names
from olslab.r.values import Factor, VariableMatrix, VectorValue, coerce_to_numeric

type BlockKind = Literal["slope", "difference", "groups", "interaction", "pattern"]
type ContrastKind = Literal["sets", "deviation", "trend", "mix"]


class CoefficientInterpretation(TypedDict, total=False):
    kind: Literal["intercept", "slope", "level", "level_mean", "curve", "interaction"]
    variable: str
    partners: list[str]  # the variables that it interacts with
    level: str
    baseline: str
    contrast: ContrastInterpretation  # for a factor's column that is not a difference of 2 levels
    where: list[ReferencePoint]  # of the partners; for the intercept, of all predictors


class ContrastInterpretation(TypedDict):
    """`times` × (the mean of `above` − the mean of `below`), unless `kind` is trend or mix."""

    kind: ContrastKind
    times: float
    above: list[str]
    below: list[str]


class ReferencePoint(TypedDict):
    """The value of a variable at which all its design columns are 0."""

    variable: str
    kind: Literal["zero", "level", "average", "columns"]
    level: str | None


@dataclass(frozen=True)
class TermBlock:
    """The terms computed from the same columns, such as x and I(x^2), interpreted together."""

    columns: tuple[str, ...]
    term_numbers: list[int]  # starting at 1
    variable_indices: list[int]

    def is_marginal_to(self, other: TermBlock) -> bool:
        return set(self.columns) < set(other.columns)


class ModelStructure:
    def __init__(self, model: FittedModel) -> None:
        self.model, self._terms = model, model.frame.terms

    @cached_property
    def predictor_values(self) -> dict[str, tuple[VectorValue, bool]]:
        return extract_predictor_values(self.model)

    @cached_property
    def blocks(self) -> list[TermBlock]:
        terms = self._terms.terms
        numbers_by_columns: dict[tuple[str, ...], list[int]] = {}
        for number, term in enumerate(terms, start=1):
            source_columns = self._terms.collect_source_columns(term)
            columns = tuple(name for name in self.predictor_values if name in source_columns)
            numbers_by_columns.setdefault(columns, []).append(number)
        return [
            TermBlock(columns, numbers, sorted({i for k in numbers for i in terms[k - 1]}))
            for columns, numbers in numbers_by_columns.items()
        ]

    @cached_property
    def highest_order_blocks(self) -> list[TermBlock]:
        """The blocks that no interaction contains; only these can be interpreted alone."""
        return [block for block in self.blocks if not any(map(block.is_marginal_to, self.blocks))]

    @cached_property
    def columns(self) -> list[str]:
        used_columns = {name for block in self.blocks for name in block.columns}
        return [name for name in self.predictor_values if name in used_columns]

    @cached_property
    def categorical_columns(self) -> list[str]:
        return [name for name in self.columns if self._is_categorical(name)]

    @cached_property
    def continuous_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.categorical_columns]

    @cached_property
    def kind(self) -> str:
        """The kind of the whole model, which selects its lesson."""
        kinds = [self.classify_block(block) for block in self.highest_order_blocks]
        if not self.columns:
            return "mean"
        if self.categorical_columns and self.continuous_columns:
            return "covariate"
        if len(self.categorical_columns) > 1:
            return "factors"
        if "interaction" in kinds:
            return "product"
        model_kinds = {"slope": "line", "difference": "two_groups", "groups": "one_factor"}
        return "several" if len(kinds) > 1 else model_kinds.get(kinds[0], "curve")

    def classify_block(self, block: TermBlock) -> BlockKind:
        index = block.variable_indices[0]
        is_single_variable = len(block.variable_indices) == 1 and not any(
            other.is_marginal_to(block) for other in self.blocks
        )
        is_slope = is_single_variable and self.is_scalar_variable(index)
        if len(block.columns) > 1 and not is_slope:
            return "interaction"
        if is_single_variable and block.columns and block.columns[0] in self.categorical_columns:
            value = self.model.frame.variables[index]
            return "groups" if isinstance(value, Factor) and len(value.levels) > 2 else "difference"
        return "slope" if is_slope else "pattern"

    def classify_coefficient(self, column_index: int) -> CoefficientInterpretation:
        """Return the comparison that the coefficient of one design column makes."""
        design, terms = self.model.design, self._terms
        name, number = design.column_names[column_index], design.assign[column_index]
        if number == 0:
            return {"kind": "intercept", "where": list(self._reference_points.values())}
        term = terms.terms[number - 1]
        index = min(term)
        value, label = self.model.frame.variables[index], terms.labels[index]
        partners = sorted({i for other in terms.terms if index in other for i in other} - {index})
        result: CoefficientInterpretation = {
            "variable": label,
            "partners": [terms.labels[i] for i in partners],
            "where": [self._reference_points[i] for i in partners],
        }
        if len(term) > 1:
            result["kind"] = "interaction"
        elif isinstance(value, Factor) and design.assign.count(number) == len(value.levels):
            result |= {"kind": "level_mean", "level": name.removeprefix(label)}
        elif index in self._dependent_variables:
            result["kind"] = "curve"
        elif isinstance(value, Factor):
            weights, row = self._level_weights[index], column_index - design.assign.index(number)
            result |= _classify_contrast(value, None if weights is None else weights[row + 1], name)
        else:
            result["kind"] = "slope" if self.is_scalar_variable(index) else "curve"
        return result

    def is_scalar_variable(self, variable_index: int) -> bool:
        value = self.model.frame.variables[variable_index]
        if isinstance(value, VariableMatrix):
            return len(value.suffixes) == 1
        return not isinstance(value, Factor)

    def find_variable_indices(self, column: str) -> list[int]:
        return [
            i
            for i in self._terms.predictor_indices
            if column in collect_variable_names(self._terms.variables[i])
        ]

    def is_untransformed(self, column: str) -> bool:
        """Return whether every variable that reads `column` is the column itself."""
        nodes = (self._terms.variables[i] for i in self.find_variable_indices(column))
        return all(isinstance(node, Name) for node in nodes)

    def is_differentiable(self, column: str) -> bool:
        """Return whether the fit has a slope along `column`, which cut(x, 3) has not."""
        return not (self.predictor_values[column][1] or self._has_factor_variable(column))

    def _has_factor_variable(self, column: str) -> bool:
        variables = self.model.frame.variables
        return any(isinstance(variables[i], Factor) for i in self.find_variable_indices(column))

    def _is_categorical(self, column: str) -> bool:
        value, has_levels = self.predictor_values[column]
        if has_levels:  # unless it is converted, as in as.numeric(grade)
            return self._has_factor_variable(column)
        return self.is_untransformed(column) and is_indicator(coerce_to_numeric(value))

    @cached_property
    def _dependent_variables(self) -> set[int]:
        """The variables that share a column, as x and I(x^2) do, and so cannot vary alone."""
        sources = {
            i: self._terms.collect_source_columns([i]) for i in self._terms.predictor_indices
        }
        return {i for i in sources if any(sources[i] & sources[j] for j in sources if j != i)}

    @cached_property
    def _level_weights(self) -> dict[int, np.ndarray | None]:
        return {i: _invert_coding(factor) for i, factor in self.model.frame.factors.items()}

    @cached_property
    def _reference_points(self) -> dict[int, ReferencePoint]:
        return {i: self._find_reference_point(i) for i in self._terms.predictor_indices}

    def _find_reference_point(self, index: int) -> ReferencePoint:
        label, value = self._terms.labels[index], self.model.frame.variables[index]
        if isinstance(value, Factor) and (weights := self._level_weights[index]) is not None:
            if np.count_nonzero(weights[0]) == 1:
                level = value.levels[int(weights[0].argmax())]
                return ReferencePoint(variable=label, kind="level", level=level)
            if np.ptp(weights[0]) < 1e-9:
                return ReferencePoint(variable=label, kind="average", level=None)
        is_scalar = self.is_scalar_variable(index)
        return ReferencePoint(variable=label, kind="zero" if is_scalar else "columns", level=None)


def classify_coefficients(model: FittedModel) -> list[CoefficientInterpretation]:
    """Return one interpretation per design column."""
    return list(map(ModelStructure(model).classify_coefficient, range(model.design.column_count)))


def is_indicator(values: np.ndarray) -> bool:
    """Return whether every value is 0 or 1."""
    return bool(np.all((values == 0) | (values == 1)))


def _invert_coding(factor: Factor) -> np.ndarray | None:
    """Return each coefficient's weights on the level means; the first row is the intercept's.

    Return None if the contrasts do not determine the means.
    """
    coding = np.vstack([np.ones(len(factor.levels)), resolve_contrast_coding(factor, "")[1]]).T
    if len(coding) != len(coding.T) or np.linalg.slogdet(coding)[0] == 0:
        return None
    return np.linalg.inv(coding).round(12)


def _classify_contrast(
    factor: Factor, weights: np.ndarray | None, column_name: str
) -> CoefficientInterpretation:
    if weights is None:
        return {"kind": "curve", "contrast": {"kind": "mix", "times": 1, "above": [], "below": []}}
    above, below = ([factor.levels[k] for k in np.flatnonzero(s * weights > 0)] for s in (1, -1))
    multiplier = float(weights[weights > 0].sum())
    if len(above) == len(below) == 1 and np.isclose(multiplier, 1):
        return {"kind": "level", "level": above[0], "baseline": below[0]}
    kind: ContrastKind = "sets" if len(np.unique(weights[weights != 0].round(9))) == 2 else "mix"
    if kind == "sets" and len(above) == 1 and np.allclose(weights[weights <= 0], -1 / len(weights)):
        kind = "deviation"
    elif len(weights) > 2 and re.search(r"\.[LQC]$|\^\d+$", column_name):
        kind = "trend"
    contrast = ContrastInterpretation(kind=kind, times=multiplier, above=above, below=below)
    return {"kind": "curve", "contrast": contrast}
