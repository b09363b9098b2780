"""The augmented and compact model frames: the only input that the two calculations share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from olslab.errors import DataError, FormulaError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame
from olslab.inference.model_structure import is_indicator
from olslab.manual import group_means, least_squares
from olslab.manual.least_squares import sweep_grouped_design
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.values import Factor, VectorValue

MAX_MANUAL_GROUPS = 24


def build_null_frame(frame: ModelFrame, has_intercept: bool) -> tuple[ModelFrame, str]:
    """Return `frame` with no terms but its offsets, and the formula of that model."""
    terms = frame.terms
    parts = [str(int(has_intercept)), *(terms.labels[i] for i in terms.offsets)]
    null_frame = replace(frame, terms=replace(terms, terms=(), intercept=has_intercept))
    return null_frame, f"{terms.labels[0]} ~ {' + '.join(parts)}"


@dataclass(frozen=True)
class ModelComparison:
    augmented: ModelFrame
    compact: ModelFrame
    compact_formula: str
    tol: float

    @classmethod
    def from_spec(
        cls,
        spec: ModelSpec,
        data: pd.DataFrame,
        compact: str | None = None,
        null_value: float | None = None,
    ) -> ModelComparison:
        """Use `compact` if given; otherwise the mean, or zero if there is no slope or intercept."""
        frame = spec.build_frame(data)
        terms = frame.terms
        if not (terms.terms or terms.intercept):
            raise FormulaError("The formula has no coefficient to estimate.")
        if null_value is not None and (terms.terms or terms.offsets or compact):
            raise FormulaError(
                "`null_value` is for a model of the mean alone, as in y ~ 1, with no `compact`."
            )
        if null_value:
            compact = f"{terms.labels[0]} ~ 0 + offset(0 * {terms.labels[0]} + {null_value!r})"
        if compact is None:
            has_intercept = terms.intercept and bool(terms.terms)
            return cls(frame, *build_null_frame(frame, has_intercept), spec.tol)
        # The compact model uses the same rows, even if more are complete for it.
        rows = None if frame.row_indices is None else frame.row_indices + 1
        compact_frame = replace(spec.with_formula(compact, data), subset=rows).build_frame(data)
        has_same_response = np.array_equal(compact_frame.response, frame.response)
        if compact_frame.missing_row_count or not has_same_response:
            raise FormulaError("`compact` must have the formula's response and no other variables.")
        return cls(frame, compact_frame, deparse_expression(compact_frame.terms.formula), spec.tol)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], data: pd.DataFrame) -> ModelComparison:
        return cls.from_spec(
            ModelSpec.from_settings(settings), data, settings["compact"], settings["null_value"]
        )

    @cached_property
    def design(self) -> DesignMatrix:
        return DesignMatrix(self.augmented)

    @cached_property
    def is_simple_regression(self) -> bool:
        """Whether this is one unweighted straight line against the mean, with no offset."""
        frame, compact_terms = self.augmented, self.compact.terms
        if not (
            frame.terms.intercept
            and self.design.column_count == 2
            and len(frame.terms.predictor_indices) == 1
        ):
            return False
        x = frame.variables[frame.terms.predictor_indices[0]]
        is_unweighted_numeric = (
            frame.weights is None and not frame.terms.offsets and isinstance(x, np.ndarray)
        )
        return (
            is_unweighted_numeric
            and compact_terms.intercept
            and not (compact_terms.terms or compact_terms.offsets)
        )

    def compute_manual_solution(
        self,
    ) -> tuple[least_squares.ManualSums, least_squares.ManualColumns]:
        """Return the sums, and the per-row columns of the calculation."""
        frame = self.augmented
        if self.is_simple_regression:
            x = self.design.build_block()[:, 1]
            if np.linalg.norm(x - x.mean()) <= self.tol * np.linalg.norm(x):
                raise DataError(f"{self.design.column_names[1]} does not vary, so it has no slope.")
            return least_squares.compute_simple_regression(x, frame.response)
        return least_squares.compute_multiple_regression(
            self.augmented_sweep,
            self._sweep_design(DesignMatrix(self.compact), self.compact.response_minus_offset),
            frame.response_minus_offset,
            frame.weights_or_ones,
        )

    @cached_property
    def augmented_sweep(self) -> least_squares.SweepResult:
        return self._sweep_design(self.design, self.augmented.response_minus_offset)

    def _sweep_design(self, design: DesignMatrix, y: np.ndarray) -> least_squares.SweepResult:
        weights = self.augmented.weights_or_ones
        if design.grouped:
            return sweep_grouped_design(design.grouped, y, weights, self.tol)
        return least_squares.sweep_columns(design.build_block(), y, weights, self.tol)

    @cached_property
    def grouping(self) -> tuple[np.ndarray, list[str], np.ndarray | None] | None:
        """Each row's group, the groups' names and any one covariate, if the model has no more."""
        frame, compact_terms = self.augmented, self.compact.terms
        if (
            frame.weights is not None
            or frame.terms.offsets
            or compact_terms.terms
            or compact_terms.offsets
        ):
            return None
        values = [
            _convert_indicator_to_factor(frame.variables[i]) for i in frame.terms.predictor_indices
        ]
        factors = [value for value in values if isinstance(value, Factor)]
        x = [value for value in values if isinstance(value, np.ndarray)]
        if not (factors and compact_terms.intercept and len(factors) + len(x[:1]) == len(values)):
            return None
        level_counts = [len(factor.levels) for factor in factors]
        if prod(level_counts) > MAX_MANUAL_GROUPS or (x and len(factors) > 1):
            return None
        cells = np.ravel_multi_index([factor.codes for factor in factors], level_counts)
        is_observed = np.bincount(cells) > 0
        names = [", ".join(cell) for cell in product(*(factor.levels for factor in factors))]
        return (
            (is_observed.cumsum() - 1)[cells],
            list(compress(names, is_observed)),
            x[0] if x else None,
        )

    def compute_group_solution(self, parameter_count: int) -> least_squares.ManualSums | None:
        """Solve from the groups' sums, or return None if the model does not allow that."""
        if self.grouping is None:
            return None
        group, names, x = self.grouping
        group_count, orders = len(names), sorted(map(len, self.augmented.terms.terms))
        if x is None and parameter_count == group_count:
            method_name, method = "own_means", group_means.fit_group_means
        elif x is not None and orders == [1, 1] and parameter_count == group_count + 1:
            method_name, method = "parallel_lines", group_means.fit_parallel_lines
        elif x is not None and orders[-1] == 2 and parameter_count == 2 * group_count:
            method_name, method = "own_lines", group_means.fit_separate_lines
        else:
            return None
        sums = group_means.compute_group_sums(group, self.augmented.response, x)
        totals, columns = method(sums)
        rows = pd.DataFrame({"group": names, **sums, **columns}).to_dict("records")
        frame = self.augmented
        is_factor = [
            isinstance(_convert_indicator_to_factor(frame.variables[i]), Factor)
            for i in frame.terms.predictor_indices
        ]
        roles = {"factors": list(compress(frame.terms.predictor_indices, is_factor))}
        roles["covariates"] = [
            i for i in frame.terms.predictor_indices if i not in roles["factors"]
        ]
        labels = [frame.terms.labels[i] for i in roles["covariates"]]
        return {"method": method_name, **roles, "x": labels, **totals, "rows": rows}


def _convert_indicator_to_factor(value: VectorValue) -> VectorValue:
    """Treat a 0/1 column as two groups."""
    if isinstance(value, np.ndarray) and is_indicator(value):
        return Factor(value.astype(int), ("0", "1"))
    return value
