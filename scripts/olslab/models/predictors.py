"""The columns of the data that a model's predictions depend on, and their typical values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from olslab.formula.column_usage import CATEGORICAL_FUNCTIONS
from olslab.models.base import FittedModel
from olslab.r.quantiles import compute_quantiles
from olslab.r.syntax.nodes import Call, Name, Node, collect_variable_names, walk_nodes
from olslab.r.values import (
    DateVector,
    Factor,
    LogicalVector,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
    convert_series_to_vector,
    select_value_rows,
)

GRID_POINT_COUNT = 101
MAX_PREDICTOR_LEVELS = 30


@dataclass(frozen=True)
class Predictor:
    name: str
    column: pd.Series  # on the rows that the model used; dates as numbers
    is_categorical: bool
    units_per_day: int | None  # for dates and times

    @cached_property
    def levels(self) -> dict[str, object]:
        """The values by label, in R's order, limited to the MAX_PREDICTOR_LEVELS most frequent."""
        factor = coerce_to_factor(convert_series_to_vector(self.column))
        codes, first_rows, counts = np.unique(factor.codes, return_index=True, return_counts=True)
        frequent_indices = np.sort(np.argsort(-counts, kind="stable")[:MAX_PREDICTOR_LEVELS])
        return {
            factor.levels[codes[k]]: self.column.iloc[first_rows[k]]
            for k in frequent_indices
            if codes[k] >= 0
        }

    @cached_property
    def typical_value(self) -> object:
        """The median, or the most frequent level. Of two equally frequent numbers, the lower."""
        if not self.is_categorical:
            median, (low, high) = compute_quantiles(self._numbers, [0.5])[0], self.range
            is_tie = median == (low + high) / 2 and np.isin(self._numbers, self.range).all()
            return low if is_tie else median
        counts: dict[object, int] = dict(self.column.value_counts().items())
        return max(self.levels.values(), key=lambda level: counts[level])

    @cached_property
    def range(self) -> tuple[float, float]:
        return float(self._numbers.min()), float(self._numbers.max())

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The values that are not missing, or one NaN if all are."""
        numbers = self.column.to_numpy(dtype=float, na_value=np.nan)
        is_missing = np.isnan(numbers)
        if not is_missing.any():
            return numbers
        return numbers[:1] if is_missing.all() else numbers[~is_missing]

    def compute_quartiles(self) -> list[float]:
        """Return quartiles that are observed values, at which the model is always defined."""
        quartiles = self.column.quantile([0.25, 0.5, 0.75], interpolation="nearest")
        return list(dict.fromkeys(quartiles.tolist()))

    def compute_group_range(self, group_predictor: Predictor, level: object) -> tuple[float, float]:
        group_values = self.column[(group_predictor.column == level).to_numpy()]
        return (
            (float(group_values.min()), float(group_values.max()))
            if len(group_values)
            else self.range
        )

    def build_grid(self, bounds: Sequence[float]) -> list[object]:
        return [*np.linspace(min(bounds), max(bounds), GRID_POINT_COUNT).tolist()]

    def to_axis_coordinates(self, values: pd.Series) -> np.ndarray:
        """Return the coordinates of `values` on this predictor's axis; levels start at 0."""
        if not self.is_categorical:
            return values.to_numpy(dtype=float)
        codes = (
            coerce_to_factor(convert_series_to_vector(values)).with_levels(list(self.levels)).codes
        )
        return np.where(codes < 0, np.nan, codes)


type Predictors = dict[str, Predictor]


def extract_predictors(model: FittedModel, data: pd.DataFrame) -> Predictors:
    """Return the predictors by column name, in the order of the formula."""
    predictors, row_indices = {}, model.frame.row_indices
    for name, (value, is_categorical) in extract_predictor_values(model).items():
        column, units_per_day = (
            data[name] if row_indices is None else data[name].iloc[row_indices],
            None,
        )
        if isinstance(value, DateVector) and is_categorical:
            column = pd.Series(
                np.array(coerce_to_factor(value).levels)[coerce_to_factor(value).codes],
                column.index,
            )
        elif column.dtype.kind not in "iuf" and not isinstance(value, Factor | LogicalVector):
            units_per_day = value.units_per_day if isinstance(value, DateVector) else None
            column = pd.Series(coerce_to_numeric(value), column.index)
        predictors[name] = Predictor(name, column, is_categorical, units_per_day)
    return predictors


def extract_predictor_values(model: FittedModel) -> dict[str, tuple[VectorValue, bool]]:
    """Return each predictor column on the rows used, and whether it is categorical."""
    frame, terms = model.frame, model.frame.terms
    source_values = {
        n.name: state["like"]
        for n, state in frame.transform_states.items()
        if isinstance(n, Name) and state
    }
    predictors: dict[str, tuple[VectorValue, bool]] = {}
    for i in (*terms.predictor_indices, *terms.offsets):
        for name in filter(source_values.__contains__, collect_variable_names(terms.variables[i])):
            value = (
                source_values[name]
                if frame.row_indices is None
                else select_value_rows(source_values[name], frame.row_indices)
            )
            is_categorical = isinstance(value, Factor | LogicalVector) or _is_converted_to_factor(
                terms.variables[i], name
            )
            predictors[name] = value, is_categorical or predictors.get(name, (None, False))[1]
    return predictors


def _is_converted_to_factor(variable: Node, name: str) -> bool:
    """Return true for factor(x); I(x > 3) and cut(x, 3) leave x continuous."""
    calls = (
        node
        for node in walk_nodes(variable)
        if isinstance(node, Call) and node.function in CATEGORICAL_FUNCTIONS
    )
    return any(
        isinstance(part, Name) and part.name == name for call in calls for _, part in call.arguments
    )
