"""The figures of `fit.plot()`."""

import pandas as pd
from matplotlib.figure import Figure

from olslab.errors import OlslabError, format_suggestion
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel, require_linear_model
from olslab.plotting.diagnostic_plots import DIAGNOSTIC_PLOTS, EXTRA_PLOTS, DiagnosticPlotData
from olslab.plotting.effect_data import EFFECT_BAND_LEVEL, compute_effects
from olslab.plotting.effect_plots import EFFECT_PLOTS, plot_added_variables, plot_interval_bands
from olslab.plotting.glm_plots import GLM_PLOT_NAMES, plot_glm
from olslab.plotting.panels import PanelGrid
from olslab.plotting.theme import draw_user_figure
from olslab.rendering.labels import VariableLabels
from olslab.stats.diagnostics import compute_diagnostics, compute_extra_diagnostics

_PANEL_PLOTS = EFFECT_PLOTS | {
    "effects": EFFECT_PLOTS["smooth"],
    "added_variables": plot_added_variables,
    "bands": lambda panels: plot_interval_bands(panels, panels.effects.curves, EFFECT_BAND_LEVEL),
}


def plot_fit(model: RegressionModel, data: pd.DataFrame, which: str, ax: object = None) -> Figure:
    """Draw the figure named `which`, on a new figure or on the axes `ax`."""
    names, table = [*_PANEL_PLOTS, *DIAGNOSTIC_PLOTS, *EXTRA_PLOTS], data.rename(columns=str)
    if which not in names:
        raise OlslabError(f"There is no figure {which!r}. {format_suggestion(str(which), names)}")
    if isinstance(model, GeneralizedLinearModel) and which in GLM_PLOT_NAMES:
        return draw_user_figure(lambda: plot_glm(model, table, which), ax)
    linear_model = require_linear_model(model, f"plot({which!r})")
    return draw_user_figure(lambda: _plot_linear_model(linear_model, table, which), ax)


def _plot_linear_model(model: LinearModel, data: pd.DataFrame, which: str) -> Figure:
    response = model.frame.terms.labels[0]
    if which in _PANEL_PLOTS:
        panels = PanelGrid(compute_effects(model, data), response, VariableLabels({}, {}))
        return _PANEL_PLOTS[which](panels)
    residual_label = "residual" if model.frame.weights is None else "weighted residual"
    summary, rows = compute_diagnostics(model, leverage_cutoff=None, order=None)
    plot_data = DiagnosticPlotData(summary, rows, response, residual_label)
    if which in DIAGNOSTIC_PLOTS:
        return DIAGNOSTIC_PLOTS[which](plot_data)
    return EXTRA_PLOTS[which](plot_data, compute_extra_diagnostics(model, rows))
