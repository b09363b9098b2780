"""The figures of a generalized linear model."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from scipy import special

from olslab.errors import OlslabError
from olslab.inference.response_scale import format_mean_label
from olslab.models.glm import GeneralizedLinearModel
from olslab.plotting import diagnostic_plots, effect_plots
from olslab.plotting.diagnostic_plots import DiagnosticPlotData, PlotSummary
from olslab.plotting.effect_data import compute_effects
from olslab.plotting.flagged_rows import FlaggedPlot
from olslab.plotting.panels import PanelGrid, PanelPlot
from olslab.plotting.theme import add_legend, create_figure
from olslab.rendering.labels import VariableLabels
from olslab.stats import influence, thresholds
from olslab.stats.diagnostics import ExtraDiagnostics

_EFFECT_NAMES = ("scatter", "effects", "smooth", "added_variables")
_INFLUENCE_NAMES = ("leverage", "studentized", "outliers_and_leverage", "cooks_distance")
GLM_PLOT_NAMES = (*_EFFECT_NAMES, *_INFLUENCE_NAMES, *diagnostic_plots.EXTRA_PLOTS)
MAX_BIN_COUNT = 20


def plot_glm(model: GeneralizedLinearModel, data: pd.DataFrame, which: str) -> Figure:
    """Draw the figure `which`, one of GLM_PLOT_NAMES."""
    if which in _EFFECT_NAMES:
        return _plot_predictors(model, data, which)
    plot_data = _compute_diagnostics(model)
    if which == "plot_lm":
        return _plot_glm_panels(model, plot_data.rows)
    if which in _INFLUENCE_NAMES:
        return diagnostic_plots.DIAGNOSTIC_PLOTS[which](plot_data)
    dfbetas = pd.DataFrame(influence.compute_dfbetas(model), columns=model.estimable_names)
    extras = ExtraDiagnostics({}, pd.DataFrame(), dfbetas)
    return diagnostic_plots.EXTRA_PLOTS[which](plot_data, extras)


def _plot_predictors(model: GeneralizedLinearModel, data: pd.DataFrame, which: str) -> Figure:
    effects, labels = compute_effects(model, data), VariableLabels({}, {})
    if which == "scatter":
        return effect_plots.plot_data(PanelGrid(effects, model.frame.terms.labels[0], labels))
    if which == "added_variables":
        if len(model.divergent_columns):
            raise OlslabError(f"Added-variable plots need estimates. {model.convergence_message}")
        return effect_plots.plot_added_variables(PanelGrid(effects, "working response", labels))
    panels = PanelGrid(effects, format_mean_label(model), labels)

    def draw_panel(panel: PanelPlot) -> None:
        panel.draw_fitted_curves(effects.curves)
        panel.draw_confidence_band(effects.curves, "95% confidence band")
        # With other predictors held fixed, the observed responses are not comparable to a curve.
        if panels.is_single_panel:
            panel.draw_observations("response", "rows")
        elif not panel.layout["levels"]:
            panel.draw_rug("observed values")

    title = "The fit and its uncertainty"
    if not panels.is_single_panel:
        title = "Effect plots, with the other predictors at typical values"
    return panels.build_figure(title, draw_panel)


def _compute_diagnostics(model: GeneralizedLinearModel) -> DiagnosticPlotData:
    table = influence.compute_influence_measures(model)
    measures = dict(zip(influence.INFLUENCE_MEASURES, table, strict=True))
    limits = thresholds.compute_flag_thresholds(model.observation_count, model.rank)
    limits["above_cutoff"] = limits["high_leverage"]
    columns = measures | thresholds.flag_observations(measures, limits)
    columns["fitted"] = model.fitted[model.observation_selector]
    summary = PlotSummary(
        limits=limits,
        median_leverage=float(np.median(measures["hat"])),
        qq_line=None,
        trend=None,
    )
    rows = pd.DataFrame({"row": model.observation_names, **columns})
    return DiagnosticPlotData(summary, rows, format_mean_label(model), "deviance residual")


def _plot_glm_panels(model: GeneralizedLinearModel, rows: pd.DataFrame) -> Figure:
    """Draw the points of R's plot() of a glm, with binned means as the smooths."""
    eta = model.linear_predictor[model.observation_selector]
    pearson = model.compute_residuals("pearson")[model.observation_selector]
    hat, cooks, deviance_sizes = rows[["hat", "cooks_distance", "rstandard"]].abs().to_numpy().T
    complement = np.where(hat < 1, 1 - hat, np.nan)
    standardized = pearson / (model.sigma * np.sqrt(complement))
    ranks = pd.Series(deviance_sizes).rank(method="first").to_numpy()
    count = np.count_nonzero(~np.isnan(ranks))
    offset = 3 / 8 if count <= 10 else 1 / 2
    quantiles = _compute_half_normal_quantiles((ranks - offset) / (count + 1 - 2 * offset))
    root_sizes = np.sqrt(np.abs(standardized))
    panels = [
        (eta, pearson, pearson, "linear predictor", "Pearson residual"),
        (quantiles, deviance_sizes, ranks, "half-normal quantile", "|std. deviance residual|"),
        (eta, root_sizes, root_sizes, "linear predictor", "√|std. Pearson residual|"),
        (hat, standardized, cooks, "leverage", "std. Pearson residual"),
    ]
    figure, all_axes = create_figure("R's four diagnostic panels", 4)
    entries: dict[str, Artist] = {}
    curve_label = "binned means; in Q-Q, quartile line"
    for axes, (x, y, scores, x_label, y_label) in zip(all_axes, panels, strict=True):
        plot = FlaggedPlot(axes, rows["row"], x, y)
        plot.draw_most_extreme(scores)
        if count and x is quantiles:
            x_ends = _compute_half_normal_quantiles(np.array([0.25, 0.75]))
            slope, intercept = np.polyfit(x_ends, np.nanquantile(y, [0.25, 0.75]), 1)
            plot.draw_straight_line(curve_label, {"intercept": intercept, "slope": slope})
        elif count:
            plot.draw_curve(curve_label, *_compute_binned_means(x, y))
        if count and x is hat:
            diagnostic_plots.draw_cook_contours(plot, model.rank)
        plot.add_labels(x_label, y_label)
        entries |= plot.legend_entries
    add_legend(figure, entries)
    return figure


def _compute_half_normal_quantiles(probabilities: np.ndarray) -> np.ndarray:
    quantiles: np.ndarray = special.ndtri((1 + probabilities) / 2)
    return quantiles


def _compute_binned_means(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average in bins of about equal size. A robust smooth would be biased for discrete data."""
    points = pd.DataFrame({"x": x, "y": y}).dropna()
    bin_count = min(MAX_BIN_COUNT, max(1, int(len(points) ** 0.5 / 2)))
    # Rounding keeps values that differ by rounding error in one bin.
    ranks = points["x"].astype("float32").rank(pct=True)
    means = points.groupby(np.ceil(ranks * bin_count)).mean()
    return means["x"].to_numpy(), means["y"].to_numpy()
