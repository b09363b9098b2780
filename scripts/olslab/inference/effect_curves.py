"""Effect plots: predictions along one predictor, with the others held at typical values."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd

from olslab.errors import DataError
from olslab.formula.terms import ModelTerms
from olslab.inference.prediction import RESIDUAL_VARIANCE_BY_INTERVAL, compute_predictions
from olslab.inference.transformations import detect_log_transform
from olslab.models.base import FittedModel
from olslab.models.linear import LinearModel
from olslab.models.predictors import Predictor
from olslab.r.syntax.nodes import Name, collect_variable_names

MAX_EFFECT_PANELS = 9
MAX_PANEL_GROUPS = 6
_LIMIT_COLUMNS = ("confidence_lwr", "confidence_upr", "prediction_lwr", "prediction_upr")
BAND_COLUMNS = ("fit", *_LIMIT_COLUMNS, "distance")


class LogAxis(TypedDict):
    label: str
    base: float
    shift: float


class AddedVariableSlope(TypedDict):
    term: str
    slope: float


class PanelLayout(TypedDict):
    """The description of a panel that a figure needs."""

    variable: str
    levels: list[str] | None
    range: tuple[float, float] | None
    units_per_day: int | None
    logarithm: LogAxis | None  # if the model uses only the logarithm
    by: str | None
    groups: list[str]
    held: dict[str, object]


class EffectsLayout(TypedDict):
    predictors: list[str]
    rows_shown: int
    panels: list[PanelLayout]
    added: list[AddedVariableSlope]


class EffectPlotData(NamedTuple):
    layout: EffectsLayout
    curves: pd.DataFrame
    points: pd.DataFrame
    added_variables: pd.DataFrame


@dataclass(frozen=True)
class EffectPanel:
    """A panel with `x_predictor` on its x axis, and one curve per group of `group_predictor`."""

    x_predictor: Predictor
    group_predictor: Predictor | None
    fixed_values: dict[str, object]
    logarithm: LogAxis | None = None

    @property
    def groups(self) -> dict[str, object]:
        if self.group_predictor is None:
            return {"": None}
        if self.group_predictor.is_categorical:
            return self.group_predictor.levels
        return {f"{value:.4g}": value for value in self.group_predictor.compute_quartiles()}

    def build_cases(self, x_values: object, group_values: object) -> pd.DataFrame:
        varying = {self.x_predictor.name: x_values} | (
            {self.group_predictor.name: group_values} if self.group_predictor else {}
        )
        return pd.DataFrame(self.fixed_values | varying).reset_index(drop=True)

    def build_layout(self) -> PanelLayout:
        predictor = self.x_predictor
        return PanelLayout(
            variable=predictor.name,
            levels=list(predictor.levels) if predictor.is_categorical else None,
            range=None if predictor.is_categorical else predictor.range,
            units_per_day=predictor.units_per_day,
            logarithm=self.logarithm,
            by=self.group_predictor.name if self.group_predictor else None,
            groups=list(self.groups),
            held=self.fixed_values,
        )


def build_effect_panels(model: FittedModel, predictors: dict[str, Predictor]) -> list[EffectPanel]:
    """Return one panel per predictor, grouped by a predictor that it interacts with, if any."""
    terms = model.frame.terms
    interactions = [
        names for names in map(terms.collect_source_columns, terms.terms) if len(names) > 1
    ]
    panel_predictors = list(predictors.values())[:MAX_EFFECT_PANELS]
    if not panel_predictors:  # an intercept-only model is plotted against the row number
        panel_predictors = [
            Predictor("row number", pd.Series(np.arange(model.design.row_count) + 1), False, None)
        ]
    panels = []
    for predictor in panel_predictors:
        others = [other for other in predictors.values() if other is not predictor]
        groupable = [other for other in others if _can_group(other, predictor)]
        partners = [
            other
            for other in groupable
            if any({predictor.name, other.name} <= names for names in interactions)
        ]
        if len(others) == 1:
            partners += [other for other in groupable if other.is_categorical]
        group_predictor = max(partners, key=lambda other: other.is_categorical, default=None)
        fixed_values = {
            other.name: other.typical_value for other in others if other is not group_predictor
        }
        panels.append(
            EffectPanel(
                predictor, group_predictor, fixed_values, _detect_log_axis(terms, predictor)
            )
        )
    return panels


def _detect_log_axis(terms: ModelTerms, predictor: Predictor) -> LogAxis | None:
    variable_indices = [
        i
        for i in terms.predictor_indices
        if predictor.name in collect_variable_names(terms.variables[i])
    ]
    transform = (
        detect_log_transform(terms.variables[variable_indices[0]])
        if len(variable_indices) == 1
        else None
    )
    is_number = not (predictor.is_categorical or predictor.units_per_day)
    if not (transform and is_number and isinstance(transform.argument, Name)):
        return None
    return {
        "label": terms.labels[variable_indices[0]],
        "base": transform.base,
        "shift": transform.shift,
    }


def _can_group(group_predictor: Predictor, predictor: Predictor) -> bool:
    return (
        len(group_predictor.levels) <= MAX_PANEL_GROUPS
        if group_predictor.is_categorical
        else not predictor.is_categorical
    )


def compute_effect_curves(
    model: FittedModel, panels: list[EffectPanel], level: float, extra_x_values: list[float]
) -> pd.DataFrame:
    """Return the fit and both bands over each predictor's range, extended to `extra_x_values`."""
    return pd.concat(
        _compute_panel_curves(model, p, level, extra_x_values).assign(panel=k)
        for k, p in enumerate(panels)
    )


def _compute_panel_curves(
    model: FittedModel, panel: EffectPanel, level: float, extra_x_values: list[float]
) -> pd.DataFrame:
    tables = []
    for group, value in panel.groups.items():
        predictor, group_predictor = panel.x_predictor, panel.group_predictor
        if predictor.is_categorical:
            cases = panel.build_cases(list(predictor.levels.values()), value)
        else:  # a group's line stops where its rows do
            bounds = (
                predictor.compute_group_range(group_predictor, value)
                if group_predictor and group_predictor.is_categorical
                else predictor.range
            )
            cases = panel.build_cases(predictor.build_grid([*bounds, *extra_x_values]), value)
        coordinates = panel.x_predictor.to_axis_coordinates(cases[panel.x_predictor.name])
        tables.append(
            pd.DataFrame({"group": group, "x": coordinates, **compute_bands(model, cases, level)})
        )
    return pd.concat(tables, ignore_index=True)


def compute_bands(
    model: FittedModel, cases: pd.DataFrame, level: float | None
) -> dict[str, np.ndarray]:
    """Return predictions, with both intervals if `level` is given; NaN where undefined."""
    try:
        return (
            compute_predictions(model, cases, RESIDUAL_VARIANCE_BY_INTERVAL, level)
            if level
            else compute_predictions(model, cases)
        )
    except DataError:  # such as 1/x at 0: bisect to isolate the invalid cases
        if len(cases) == 1:
            return dict.fromkeys(BAND_COLUMNS if level else ["fit"], np.array([np.nan]))
        halves = (cases.iloc[: len(cases) // 2], cases.iloc[len(cases) // 2 :])
        first, second = (compute_bands(model, half, level) for half in halves)
        return {name: np.concatenate([first[name], second[name]]) for name in first}


def compute_partial_residuals(
    model: FittedModel, panel: EffectPanel, row_indices: np.ndarray
) -> dict[str, np.ndarray | float]:
    """Return the coordinates of the rows in `panel`, with other predictors at typical values."""
    predictor, group_predictor = panel.x_predictor.column.iloc[row_indices], panel.group_predictor
    is_grouped = group_predictor is not None and group_predictor.is_categorical
    cases = panel.build_cases(
        predictor,
        group_predictor
        and (
            group_predictor.column.iloc[row_indices]
            if is_grouped
            else group_predictor.typical_value
        ),
    )
    return {
        "x": panel.x_predictor.to_axis_coordinates(predictor),
        "group_number": group_predictor.to_axis_coordinates(cases[group_predictor.name])
        if group_predictor and is_grouped
        else np.nan,
        "partial": compute_bands(model, cases, None)["fit"]
        + model.compute_residuals("working")[row_indices],
    }


def compute_added_variables(
    model: LinearModel, row_indices: np.ndarray, column_indices: list[int]
) -> list[dict[str, np.ndarray]]:
    """Return the residuals of each estimable column (x) and the response (y) on the others."""
    column_residuals = model.compute_column_residuals(row_indices, column_indices)
    slopes = model.unrefined_coef[column_indices]
    return [
        {"x": x, "y": model.residuals[row_indices] + slope * x}
        for slope, x in zip(slopes, column_residuals.T, strict=True)
    ]
