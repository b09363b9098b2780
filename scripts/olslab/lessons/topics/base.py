"""The inputs and the result that every topic shares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.lessons.glm.by_hand import build_problem
from olslab.lessons.saved_results import TemplateRow, to_template_rows
from olslab.manual.crosscheck import CrosscheckPair
from olslab.manual.least_squares import SweepResult, sweep_columns
from olslab.manual.newton import GlmProblem
from olslab.manual.tolerances import RoundoffBounds
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import DEFAULT_ALIAS_TOLERANCE, ModelSpec

SEED = 1
MAX_UNTRUNCATED_ROWS, HEAD_ROW_COUNT = 24, 6
MIN_RELATIVE_TOLERANCE = 1e-9


class TopicWorking(NamedTuple):
    values: TemplateRow
    pairs: list[CrosscheckPair]
    points: pd.DataFrame  # what the figure draws


@dataclass(frozen=True)
class ModelInputs[Model: FittedModel](ABC):
    """A fit of full rank, with an intercept. Its arrays leave out the rows of weight 0."""

    model: Model
    spec: ModelSpec
    sample: pd.DataFrame
    alternative_formulas: list[str]  # `compact` and `rivals`
    level: float

    @cached_property
    def x(self) -> np.ndarray:
        return self.select_observations(self.model.design.build_block())

    @cached_property
    def weights(self) -> np.ndarray:
        return self.select_observations(self.model.frame.weights_or_ones)

    @cached_property
    def row_names(self) -> list[str]:
        return list(map(str, self.model.observation_names))

    def select_observations(self, values: np.ndarray) -> np.ndarray:
        selected: np.ndarray = values[self.model.observation_selector]
        return selected

    @property
    def terms(self) -> list[str]:
        return self.model.estimable_names

    @cached_property
    def used_rows(self) -> pd.DataFrame:
        indices = self.model.frame.row_indices
        all_indices = np.arange(len(self.sample)) if indices is None else indices
        return self.sample.take(self.select_observations(all_indices))

    @cached_property
    def std_errors(self) -> np.ndarray:
        """The standard errors of the fit."""
        norms: np.ndarray = np.linalg.norm(self.model.covariance_root, axis=1)
        return self.model.sigma * norms

    @cached_property
    @abstractmethod
    def relative_tolerance(self) -> float:
        """The relative difference from the library's value that a manual value may have."""

    def fit_used_rows(self, formula: str) -> Fit:
        """Fit `formula` to a table of only the rows used, so that resampling draws no others."""
        contrasts = self.spec.with_formula(formula, self.sample).contrasts
        spec = replace(
            self.spec, formula=formula, weights=self.weights, subset=None, contrasts=contrasts
        )
        return Fit(spec.fit_model(self.used_rows), self.used_rows, spec)

    def build_pair(
        self, quantity: str, value: float, expected: float, scale: float = 0.0
    ) -> CrosscheckPair:
        """Pair a manual `value` with the library's. `scale` sets the tolerance near zero."""
        tolerance = self.relative_tolerance * (abs(expected) + scale)
        return CrosscheckPair(quantity, "by hand", float(value), float(expected), tolerance)

    def tabulate_head(self, columns: Mapping[str, np.ndarray]) -> list[TemplateRow]:
        """Return all rows of a short table, or the first rows of a long one."""
        table = pd.DataFrame({"row": self.row_names, "weight": self.weights, **columns})
        is_short = len(table) <= MAX_UNTRUNCATED_ROWS
        return to_template_rows(table if is_short else table.head(HEAD_ROW_COUNT))


class TopicInputs(ModelInputs[LinearModel]):
    @cached_property
    def y(self) -> np.ndarray:
        """The response minus any offset."""
        return self.select_observations(self.model.frame.response_minus_offset)

    def scale_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `x` and `y` times √weight, whose ordinary fit is the weighted fit."""
        roots = np.sqrt(self.weights)
        return self.x * roots[:, None], self.y * roots

    @cached_property
    def relative_tolerance(self) -> float:
        return max(MIN_RELATIVE_TOLERANCE, 100 * RoundoffBounds(self.model).relative_tolerance)


class GlmTopicInputs(ModelInputs[GeneralizedLinearModel]):
    @cached_property
    def problem(self) -> GlmProblem:
        return build_problem(self.model)

    @cached_property
    def relative_tolerance(self) -> float:
        """glm() stops at a relative change in deviance of 1e-8, which bounds n × error²."""
        return 1e-4 * math.sqrt(self.model.observation_count)


def fit_by_hand(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> SweepResult:
    """Regress `y` on the columns of `x` from sums, with none of lm()'s arithmetic."""
    row_weights = np.ones(len(y)) if weights is None else weights
    return sweep_columns(x.copy(order="F"), y, row_weights, DEFAULT_ALIAS_TOLERANCE)


def sum_squares(values: np.ndarray, weights: np.ndarray | float = 1.0) -> float:
    weighted = weights * values
    return float(weighted @ values)
