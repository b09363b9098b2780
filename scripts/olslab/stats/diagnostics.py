"""The diagnostics of a linear model: influence, residual distribution and assumption tests."""

from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from olslab.models.linear import LinearModel
from olslab.r.quantiles import compute_quantiles
from olslab.stats import assumptions, influence, residual_distribution, thresholds
from olslab.stats.influence import compute_dfbetas
from olslab.stats.residual_distribution import compute_normal_quantiles, compute_qq_line, fit_lowess

ASSUMPTION_ALPHA = 0.05  # a p-value below this is evidence against an assumption
SMALL_SAMPLE_SIZE, LARGE_SAMPLE_SIZE = 30, 5000
VIF_THRESHOLD = 5


class FlaggedRows(TypedDict):
    count: int
    rows: list[str]  # the most extreme of them
    positions: np.ndarray


class AssumptionVerdicts(TypedDict):
    doubt: float
    fails: dict[str, bool]  # for each test that could be run
    spread: str | None  # even, uneven or mixed
    alternates: bool
    inflated: bool
    few_rows: bool
    many_rows: bool


class DiagnosticsSummary(TypedDict):
    limits: dict[str, float]
    cutoff_given: bool
    median_leverage: float
    equal_leverage: bool
    sum_of_residuals: float
    flagged: dict[str, FlaggedRows]
    largest: dict[str, dict[str, object] | None]
    qq_line: residual_distribution.LineCoefficients
    trend: residual_distribution.LineCoefficients | None
    spread: residual_distribution.ResidualSpread | None
    tests: dict[str, assumptions.Result | None]
    two_values: list[float] | None
    verdicts: AssumptionVerdicts


class DiagnosticsResult(NamedTuple):
    summary: DiagnosticsSummary
    rows: pd.DataFrame


def compute_diagnostics(
    model: LinearModel, leverage_cutoff: float | None, order: np.ndarray | None
) -> DiagnosticsResult:
    """Compute the summary and the per-row table. `order` orders the rows for Durbin–Watson."""
    measures = dict(
        zip(influence.INFLUENCE_MEASURES, influence.compute_influence_measures(model), strict=True)
    )
    if model.is_perfect_fit:  # all but leverage would be ratios of rounding errors
        measures |= dict.fromkeys(
            influence.INFLUENCE_MEASURES[1:], np.full(model.observation_count, np.nan)
        )
    limits = thresholds.compute_flag_thresholds(model.observation_count, model.rank)
    limits["above_cutoff"] = leverage_cutoff or limits["high_leverage"]
    flagged = thresholds.flag_observations(measures, limits)
    fitted, residuals = (
        model.fitted[model.observation_selector],
        model.weighted_residuals[model.observation_selector],
    )
    plot_columns = {
        "fitted": fitted,
        "residual": residuals,
        "qq": residual_distribution.compute_normal_quantiles(residuals),
    }
    row_names, frame_indices = (
        model.observation_names,
        np.arange(model.design.row_count)[model.observation_selector],
    )

    def list_flagged_rows(mask: np.ndarray, measure: str) -> FlaggedRows:
        indices = thresholds.find_most_extreme_indices(
            measures[measure], mask, thresholds.MAX_LISTED_ROWS
        )
        return FlaggedRows(
            count=int(mask.sum()),
            rows=row_names[indices].astype(str).tolist(),
            positions=frame_indices[indices],
        )

    def describe_largest(values: np.ndarray) -> dict[str, object] | None:
        if np.isnan(values).all():
            return None
        index = int(np.nanargmax(np.abs(values)))
        row_values = {name: column[index] for name, column in (measures | plot_columns).items()}
        with np.errstate(all="ignore"):
            row_values["sigma_without"] = (
                model.sigma * row_values["rstandard"] / row_values["rstudent"]
            )
        return {"row": str(row_names[index]), "position": frame_indices[index], **row_values}

    flagged_rows = {
        flag: list_flagged_rows(flagged[flag], measure)
        for flag, measure in thresholds.MEASURE_BY_FLAG.items()
    }
    flagged_rows["outlier_with_leverage"] = list_flagged_rows(
        flagged["outlier"] & flagged["high_leverage"], "cooks_distance"
    )
    flagged_rows["leverage_one"] = list_flagged_rows(measures["hat"] == 1, "hat")
    tests = {
        "shapiro_wilk": assumptions.shapiro_wilk(model),
        "breusch_pagan": assumptions.breusch_pagan(model),
        "breusch_pagan_fitted": assumptions.breusch_pagan_fitted(model),
        "reset": assumptions.reset(model),
        "durbin_watson": None if order is None else assumptions.durbin_watson(model, order),
        "variance_inflation": assumptions.variance_inflation(model),
        "outlier": assumptions.outlier_test(model, measures["rstudent"]),
    }
    summary = DiagnosticsSummary(
        limits=limits,
        cutoff_given=leverage_cutoff is not None,
        median_leverage=compute_quantiles(measures["hat"], [0.5])[0],
        equal_leverage=np.ptp(measures["hat"]) < 1e-9,
        sum_of_residuals=model.residuals.sum(),
        flagged=flagged_rows,
        largest={
            measure: describe_largest(measures[measure])
            for measure in ("hat", "rstudent", "cooks_distance")
        },
        qq_line=residual_distribution.compute_qq_line(residuals),
        trend=residual_distribution.fit_trend_line(fitted, measures["rstudent"]),
        spread=residual_distribution.compare_residual_spread(model),
        tests=tests,
        two_values=residual_distribution.find_binary_values(
            model.frame.response[model.observation_selector]
        ),
        verdicts=_judge_assumptions(
            {name: test for name, test in tests.items() if test}, model.observation_count
        ),
    )
    return DiagnosticsResult(
        summary, pd.DataFrame({"row": row_names, **measures, **flagged, **plot_columns}, copy=False)
    )


def _judge_assumptions(
    tests: dict[str, assumptions.Result], observation_count: int
) -> AssumptionVerdicts:
    p_values = {
        name: test["bonferroni_p" if name == "outlier" else "p_value"]
        for name, test in tests.items()
        if "p_value" in test
    }
    fails = {name: value < ASSUMPTION_ALPHA for name, value in p_values.items()}
    spreads = {"uneven" if fails[name] else "even" for name in fails if "breusch_pagan" in name}
    terms = tests["variance_inflation"].get("terms", [])
    return AssumptionVerdicts(
        doubt=ASSUMPTION_ALPHA,
        fails=fails,
        spread="mixed" if len(spreads) > 1 else min(spreads, default=None),
        # Durbin–Watson tests for positive autocorrelation, so a p-value near 1 suggests negative.
        alternates=p_values.get("durbin_watson", 0) > 1 - ASSUMPTION_ALPHA / 2,
        inflated=any(term["adjusted"] ** 2 > VIF_THRESHOLD for term in terms),
        few_rows=observation_count < SMALL_SAMPLE_SIZE,
        many_rows=observation_count > LARGE_SAMPLE_SIZE,
    )


MAX_LOWESS_POINTS = 20_000


class ExtraDiagnostics(NamedTuple):
    smooth_curves: dict[str, Any]  # each panel's curve, by its y column
    panels: pd.DataFrame
    dfbetas: pd.DataFrame


def compute_extra_diagnostics(model: LinearModel, diagnostics: pd.DataFrame) -> ExtraDiagnostics:
    """Compute DFBETAS, and the points and curves of R's plot.lm panels."""
    dfbetas = pd.DataFrame(compute_dfbetas(model), columns=model.estimable_names, copy=False)
    standardized = diagnostics["rstandard"]
    is_defined = standardized.notna().to_numpy()
    panels = pd.DataFrame({"root_rstandard": np.sqrt(standardized.abs()), "qq": np.nan})
    panels.loc[is_defined, "qq"] = compute_normal_quantiles(standardized.to_numpy()[is_defined])

    points = diagnostics[["fitted", "residual", "hat", "rstandard"]].join(panels)[is_defined]
    if len(points) > MAX_LOWESS_POINTS:
        points = points.sample(MAX_LOWESS_POINTS, random_state=0)
    x_by_y = {"residual": "fitted", "root_rstandard": "fitted", "rstandard": "hat"}
    curves: dict[str, Any] = {}
    if len(points) > 1:
        curves |= {
            y: fit_lowess(points[x].to_numpy(), points[y].to_numpy()) for y, x in x_by_y.items()
        }
        curves |= {
            "qq_line": compute_qq_line(standardized.to_numpy()[is_defined]),
            "rank": model.rank,
        }
    return ExtraDiagnostics(curves, panels, dfbetas * np.nan if model.is_perfect_fit else dfbetas)
