"""The curves and points of the figures that show a model one predictor at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from olslab.inference import effect_curves
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.effect_curves import EffectPlotData, EffectsLayout
from olslab.inference.prediction import compute_predictions
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.predictors import Predictors, extract_predictors
from olslab.models.spec import RegressionModel
from olslab.r.syntax.nodes import Constant
from olslab.stats.thresholds import find_most_extreme_indices

EFFECT_BAND_LEVEL = 0.95  # of the band that ggplot2's geom_smooth() draws
MAX_EFFECT_POINTS = 200_000  # over all panels: enough to show the density of any number of rows
EXTREME_ROW_COUNT = 5


def compute_effects(model: RegressionModel, data: pd.DataFrame) -> EffectPlotData:
    """Compute the model's curves, partial residuals and added-variable points."""
    predictors = extract_predictors(model, data)
    panels = build_strongest_panels(model, predictors)
    row_indices, is_extreme = _select_plotted_rows(model, MAX_EFFECT_POINTS // len(panels))
    row_names = model.frame.rows[row_indices].astype(str)
    values = {"response": model.response[row_indices], "fitted": model.fitted[row_indices]}
    slope_indices = _select_strongest_slopes(model) or [0]

    def stack_panels(
        parts: Sequence[Mapping[str, object]], **shared_columns: np.ndarray
    ) -> pd.DataFrame:
        shared = {"row": row_names, **shared_columns, "extreme": is_extreme}
        return pd.concat(
            pd.DataFrame({"panel": index, **shared, **part}) for index, part in enumerate(parts)
        )

    layout = EffectsLayout(
        predictors=list(predictors),
        rows_shown=len(row_indices),
        panels=[panel.build_layout() for panel in panels],
        added=[
            {"term": model.estimable_names[column], "slope": model.coef[column]}
            for column in slope_indices
        ],
    )
    points = stack_panels(
        [effect_curves.compute_partial_residuals(model, panel, row_indices) for panel in panels],
        **values,
    )
    if isinstance(model, GeneralizedLinearModel):
        added = stack_panels(_compute_glm_added_variables(model, row_indices, slope_indices))
        curves = (_compute_glm_curves(model, x).assign(panel=k) for k, x in enumerate(panels))
        return EffectPlotData(layout, pd.concat(curves), points, added)
    added = stack_panels(effect_curves.compute_added_variables(model, row_indices, slope_indices))
    has_bands = [has_prediction_band(model, panel) for panel in panels]
    return EffectPlotData(
        layout, compute_curves(model, panels, has_bands, EFFECT_BAND_LEVEL, []), points, added
    )


def build_strongest_panels(
    model: RegressionModel, predictors: Predictors
) -> list[effect_curves.EffectPanel]:
    """Return a panel for each predictor or, if there are too many, for the strongest."""
    names = select_strongest_columns(model, list(predictors), effect_curves.MAX_EFFECT_PANELS)
    ordered = {name: predictors[name] for name in names} | predictors
    return effect_curves.build_effect_panels(model, ordered)


def select_strongest_columns(
    model: RegressionModel, columns: list[str], max_count: int
) -> list[str]:
    """Return `columns` or, if there are over `max_count`, that many in order of evidence.

    A column's evidence is the Wald test of all the terms that read it.
    """
    if len(columns) <= max_count:
        return columns
    estimates, terms = estimate_coefficients(model), model.frame.terms
    sources = [set(), *map(terms.collect_source_columns, terms.terms)]
    estimable: list[int] = model.estimable_columns.tolist()

    def compute_sort_key(column: str) -> tuple[float, float]:
        indices = [index for index in estimable if column in sources[model.design.assign[index]]]
        statistic = estimates.select_subset(indices).compute_wald_statistic() if indices else 0.0
        if not statistic > 0:  # an offset, an aliased column or no residual degrees of freedom
            return 1.0, 0.0
        return float(special.chdtrc(len(indices), statistic)), -statistic / len(indices)

    return sorted(columns, key=compute_sort_key)[:max_count]


def _select_strongest_slopes(model: RegressionModel) -> list[int]:
    """Return the indices among the estimable columns; if too many, those of the largest |t|."""
    indices = list(range(model.design.has_intercept, model.rank))
    if len(indices) > effect_curves.MAX_EFFECT_PANELS:
        statistics = estimate_coefficients(model).t_tests["statistic"][model.estimable_columns]
        magnitudes: list[float] = np.nan_to_num(abs(statistics)).tolist()
        indices.sort(key=lambda index: -magnitudes[index])
    return indices[: effect_curves.MAX_EFFECT_PANELS]


def _compute_glm_added_variables(
    model: GeneralizedLinearModel, row_indices: np.ndarray, column_indices: list[int]
) -> list[dict[str, np.ndarray]]:
    """Return the added variables of the last IRLS regression, times the roots of its weights."""
    root_weights = np.sqrt(model.working_weights[row_indices])
    residuals = root_weights * model.compute_residuals("working")[row_indices]
    columns = root_weights * model.compute_column_residuals(row_indices, column_indices).T
    slopes = model.coef[column_indices]
    return [{"x": x, "y": residuals + b * x} for b, x in zip(slopes, columns, strict=True)]


def _compute_glm_curves(
    model: GeneralizedLinearModel, panel: effect_curves.EffectPanel
) -> pd.DataFrame:
    """Return the mean response and its confidence limits; a GLM has no prediction limits."""
    curves = effect_curves.compute_effect_curves(model, [panel], 0, [])  # level 0 omits the bands
    defined = curves[curves["fit"].notna()]
    x_values = defined["x"].tolist()
    if panel.x_predictor.is_categorical:
        levels = list(panel.x_predictor.levels.values())
        x_values = [levels[int(index)] for index in x_values]
    cases = panel.build_cases(x_values, [panel.groups[group] for group in defined["group"]])
    bands = compute_predictions(model, cases, ["confidence"], EFFECT_BAND_LEVEL)
    limits = pd.DataFrame(bands, defined.index)[["confidence_lwr", "confidence_upr"]]
    return curves.join(limits)


def _select_plotted_rows(model: RegressionModel, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the rows to plot, and a mask of the most extreme among them.

    Above `max_count`, they are a seeded sample plus the rows with the largest residuals.
    """
    rows = np.arange(model.design.row_count)[model.observation_selector]
    residuals = model.weighted_residuals[rows]
    extreme = rows[
        find_most_extreme_indices(residuals, np.ones(len(rows), dtype=bool), EXTREME_ROW_COUNT)
    ]
    if len(rows) > max_count:
        rows = np.union1d(np.random.default_rng(0).choice(rows, max_count, replace=False), extreme)
    return rows, np.isin(rows, extreme)


def has_prediction_band(model: LinearModel, panel: effect_curves.EffectPanel) -> bool:
    """Return whether every row at one x and group of `panel` has the same weight."""
    if model.frame.weights is None:
        return True
    columns = {panel.x_predictor.name}
    if panel.group_predictor is not None and panel.group_predictor.is_categorical:
        columns.add(panel.group_predictor.name)
    return bool(model.frame.weight_columns) and columns.issuperset(model.frame.weight_columns)


def compute_curves(
    model: LinearModel,
    panels: list[effect_curves.EffectPanel],
    has_bands: list[bool],
    level: float,
    extra_x_values: list[float],
) -> pd.DataFrame:
    """Compute the effect curves, with NaN prediction limits where `has_bands` is false."""
    missing_weight = replace(model.frame, weights_expression=Constant(np.nan, "NA"))
    without_band = replace(model, frame=missing_weight)
    return pd.concat(
        effect_curves.compute_effect_curves(
            model if has_band else without_band, [panel], level, extra_x_values
        ).assign(panel=index)
        for index, (panel, has_band) in enumerate(zip(panels, has_bands, strict=True))
    )
