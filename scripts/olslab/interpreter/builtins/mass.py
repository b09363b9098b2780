"""Builtins of the R package MASS."""

import numpy as np
lazy from scipy.interpolate import CubicSpline

from olslab.errors import OlslabError
from olslab.inference.transformations import build_box_cox_deviance
from olslab.interpreter.arguments import parse_flag_argument
from olslab.interpreter.builtins.stats.anova import (
    build_anova_data_frame,
    select_stepwise,
    tabulate_additions,
    tabulate_deletions,
)
from olslab.interpreter.builtins.stats.fitting import deparse_formula
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import fit_if_formula, require_model
from olslab.interpreter.objects import RDataFrame, RList, RValue, flatten_to_numeric
from olslab.interpreter.registry import register_builtin
from olslab.models.spec import require_linear_model
from olslab.r.output.printout import EchoedCode, Printout, build_printed_text
from olslab.r.syntax.nodes import Call


@register_builtin("boxcox", package="MASS", inexact=True, invisible=True)
def profile_box_cox(
    object: RValue,
    lambda_: RValue = None,
    plotit: RValue = None,
    *,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    """Return the log likelihood at each power. If it plots, MASS interpolates 100 values."""
    fit = require_model(fit_if_formula(object, code, interpreter)).linear_model
    if fit.frame.weights is not None or not fit.design.has_intercept:
        raise OlslabError("boxcox() is supported for unweighted fits with an intercept")
    powers = -2 + 0.1 * np.arange(41) if lambda_ is None else flatten_to_numeric(lambda_)
    if not 4 <= len(powers) <= 10_000 or np.any(np.diff(powers) <= 0):
        raise OlslabError("`lambda` must be from 4 to 10,000 rising values")
    likelihoods = -np.array([*map(build_box_cox_deviance(fit), powers)]) / 2
    if parse_flag_argument(plotit, True) and len(powers) < 100:
        spline = _fit_fmm_spline(powers, likelihoods)
        powers = np.linspace(powers[0], powers[-1], 100)
        likelihoods = spline(powers)
    return RList.from_mapping({"x": powers, "y": likelihoods})


def _fit_fmm_spline(x: np.ndarray, y: np.ndarray) -> CubicSpline:
    """Fit R's default spline, whose end segments match the cubics through the four end points."""

    def fit_clamped_spline(slopes: np.ndarray) -> CubicSpline:
        return CubicSpline(x, y, bc_type=((1, slopes[0]), (1, slopes[1])))

    cubic_coefficients = [np.polyfit(x[end], y[end], 3)[0] for end in (slice(4), slice(-4, None))]
    baseline, *unit_responses = (
        fit_clamped_spline(slopes).c[0, [0, -1]] for slopes in np.eye(3, 2, -1)
    )
    return fit_clamped_spline(
        np.linalg.solve(np.transpose(unit_responses - baseline), cubic_coefficients - baseline)
    )


register_builtin("stepAIC", package="MASS")(select_stepwise)


def _convert_term_table(
    table: RDataFrame, title: str, model: RValue, is_sorted: bool
) -> RDataFrame:
    """Give a table of add1() or drop1() the headings and the order of MASS's."""
    require_linear_model(require_model(model).regression, "this function")
    tests = table.table.rename(columns={"F value": "F Value", "Pr(>F)": "Pr(F)"})
    heading: Printout = [
        build_printed_text(f"Single term {title} Model:"),
        EchoedCode(deparse_formula(model)),
    ]
    return build_anova_data_frame(
        tests.sort_values("AIC", kind="stable") if is_sorted else tests, heading
    )


@register_builtin("addterm", package="MASS")
def tabulate_added_terms(
    object: RValue, scope: RValue, *, test: RValue = None, k: RValue = None, sorted: RValue = None
) -> RDataFrame:
    table = tabulate_additions(object, scope, test=test, k=k)
    return _convert_term_table(table, "additions", object, parse_flag_argument(sorted))


@register_builtin("dropterm", package="MASS")
def tabulate_dropped_terms(
    object: RValue, *, test: RValue = None, k: RValue = None, sorted: RValue = None
) -> RDataFrame:
    table = tabulate_deletions(object, test=test, k=k)
    return _convert_term_table(table, "deletions", object, parse_flag_argument(sorted))
