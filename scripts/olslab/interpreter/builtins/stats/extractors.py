"""R's extractor functions of a fit: summaries, coefficients, intervals and influence."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.inference import stepwise
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_integer_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.base.data_frames import convert_to_data_frame
from olslab.interpreter.builtins.base.summaries import summarize_data_frame, summarize_vector
from olslab.interpreter.coefficient_tables import build_coefficient_table
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, extract_field, extract_subset
from olslab.interpreter.model_object import RModel, raise_unsupported_component, require_model
from olslab.interpreter.objects import (
    NamedVector,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    flatten_to_numeric,
)
from olslab.interpreter.registry import register_builtin
from olslab.models.base import ResidualType
from olslab.models.spec import RegressionModel, require_linear_model
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, compute_model_digits, format_numbers
from olslab.r.output.tables import COEFFICIENT_HEADINGS
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call
from olslab.stats.influence import compute_coefficient_sensitivities


@register_builtin("summary", package="base", inexact=True)
def summarize_values(object: RValue, *, interpreter: Interpreter) -> NamedVector | RList:
    if isinstance(object, RMatrix):
        if object.dimension_titles or object.is_logical:
            raise OlslabError("a summary of a table or a logical matrix is not supported")
        return summarize_columns(convert_to_data_frame(object), interpreter=interpreter)
    result = summarize_vector(object)
    if not (result.r_class and interpreter.options.is_legacy("summary")):
        return result
    # R before 3.4 rounded the values.
    digits = compute_model_digits(interpreter.options.digits or DEFAULT_PRINT_DIGITS)
    values = flatten_to_numeric(result)
    rounded = [float(f"{value:.{digits}g}") for value in values[:6]]
    return replace(result, value=np.append(rounded, values[6:]))


@register_builtin("summary", package="base", r_class="data.frame")
def summarize_columns(object: RDataFrame, *, interpreter: Interpreter) -> RList:
    is_legacy = interpreter.options.is_legacy("summary")
    return summarize_data_frame(object, interpreter.perturb_value, is_legacy)


@register_builtin("summary", package="base", r_class="lm")
@register_builtin("summary.lm", package="stats")
def summarize_lm(object: RValue) -> RList:
    model = require_model(object)
    regression, get_statistics = model.linear_model, cache(model.fit.glance)
    tests = np.column_stack(list(model.fit.estimates.t_tests.values()))
    weights = regression.frame.weights
    estimable, root = regression.estimable_columns, regression.covariance_root
    is_aliased = np.isnan(tests[:, 0])

    def build_f_statistic() -> NamedVector:
        values = [get_statistics()[name] for name in ("statistic", "df", "df_residual")]
        return NamedVector(np.array(values, dtype=float), ["value", "numdf", "dendf"])

    fields = {
        "call": raise_unsupported_component,
        "terms": raise_unsupported_component,
        **({} if weights is None else {"weights": weights}),
        "residuals": lambda: model.attach_row_names(regression.weighted_residuals),
        "coefficients": RMatrix(tests[estimable], regression.estimable_names, COEFFICIENT_HEADINGS),
        "aliased": lambda: pd.Series(is_aliased, regression.design.column_names),
        "sigma": regression.sigma,
        "df": [regression.rank, regression.df_residual, regression.design.column_count],
        "r.squared": lambda: get_statistics()["r_squared"],
        "adj.r.squared": lambda: get_statistics()["adj_r_squared"],
        "fstatistic": build_f_statistic,
        "cov.unscaled": lambda: model.attach_coefficient_names(root @ root.T),
    }
    if not regression.df_model:
        del fields["fstatistic"]
    if regression.frame.missing_row_count:
        fields["na.action"] = raise_unsupported_component
    return RList.from_mapping(
        fields,
        "summary.lm",
        lambda digits: model.fit.summary().build_printout(digits, model.call_text),
    )


@register_builtin("printCoefmat", package="stats", invisible=True)
def print_coefficient_matrix(
    x: RValue, digits: RValue = None, *, signif_stars: RValue = None, interpreter: Interpreter
) -> RValue:
    digit_count = parse_integer_argument(digits, "digits", 0)
    interpreter.emit_printout(
        lambda option: build_coefficient_table(x, digit_count or max(3, option - 2))
    )
    return x


@register_builtin("names", package="base", r_class="lm")
def list_component_names(x: RModel) -> list[str]:
    if x.has_argument("model", "x", "y", "qr"):
        raise OlslabError("names() is not supported for a fit with `model`, `x`, `y` or `qr`")
    return x.components.names


@register_builtin("names", package="base", r_class="summary.lm")
def list_summary_names(x: RList) -> list[str]:
    return x.names


@register_builtin("coef", "coefficients", package="stats", inexact=True)
def get_coefficients_field(object: RValue) -> RValue:
    return extract_field(object, "coefficients")


@register_builtin("coef", "coefficients", package="stats", r_class="lm", inexact=True)
def get_coefficients(object: RModel) -> NamedVector:
    return object.coefficients


@register_builtin("coef", "coefficients", package="stats", r_class="aov", inexact=True)
def get_estimable_coefficients(object: RModel) -> RValue:
    return extract_subset(object.coefficients, [object.regression.estimable_columns + 1.0])


def _register_extractor(
    *names: str, package: str = "stats"
) -> Callable[[Callable[[RModel], object]], None]:
    def register_function(function: Callable[[RModel], object]) -> None:
        def extract(object: RValue = None, *, model: RValue = None, x: RValue = None) -> object:
            fit = require_model(
                next((argument for argument in (object, model) if argument is not None), x)
            )
            return fit.reject_na_exclude(function(fit))

        register_builtin(*names, package=package, inexact=True)(extract)

    return register_function


def _build_influence_getter(
    measure: str, *, lm_only: bool = False
) -> Callable[[RModel], pd.Series]:
    def get_measure(model: RModel) -> pd.Series:
        if lm_only:
            require_linear_model(model.regression, "this function")
        return model.fit.influence()[measure]

    return get_measure


_register_extractor("fitted", "fitted.values")(lambda model: model.fit.fitted)
_register_extractor("weighted.residuals")(lambda model: model.fit.weighted_residuals)
# For a GLM, what sigma() returns depends on the version of R.
_register_extractor("sigma")(lambda model: model.linear_model.sigma)
_register_extractor("deviance")(lambda model: model.regression.deviance)
_register_extractor("df.residual")(lambda model: model.regression.df_residual)
_register_extractor("nobs")(lambda model: model.regression.observation_count)
_register_extractor("model.frame")(lambda model: model.fit.model_frame())
_register_extractor("vcov")(
    lambda model: model.attach_coefficient_names(model.fit.estimates.covariance)
)
_register_extractor("hatvalues")(_build_influence_getter("hat"))
_register_extractor("rstandard")(_build_influence_getter("rstandard"))
_register_extractor("rstudent")(_build_influence_getter("rstudent"))
_register_extractor("stdres", package="MASS")(_build_influence_getter("rstandard", lm_only=True))
_register_extractor("studres", package="MASS")(_build_influence_getter("rstudent", lm_only=True))
_register_extractor("cooks.distance")(_build_influence_getter("cooks_distance"))
_register_extractor("dffits")(_build_influence_getter("dffits"))
_register_extractor("covratio")(_build_influence_getter("covratio"))
_register_extractor("dfbetas")(lambda model: convert_table_to_matrix(model.fit.dfbetas()))


def convert_table_to_matrix(table: pd.DataFrame) -> RMatrix:
    return RMatrix(table.to_numpy(dtype=float), list(map(str, table.index)), list(table.columns))


def compute_deleted_sigma(model: RegressionModel) -> np.ndarray:
    """Return the residual standard deviation with each observation omitted in turn."""
    residuals = model.weighted_residuals[model.observation_selector]
    deviances = model.deviance - residuals**2 / (1 - model.leverage)
    return np.asarray(np.sqrt(deviances / (model.df_residual - 1)))


def _compute_dfbeta(model: RModel) -> RMatrix:
    regression = model.linear_model
    if regression.leverage.max() > 1 - 1e-10 or regression.df_residual < 2:
        raise OlslabError("this function is not supported with a leverage of 1, or 1 residual df")
    multipliers = model.fit.weighted_residuals.to_numpy() / (1 - regression.leverage)
    values = compute_coefficient_sensitivities(regression) * multipliers[:, None]
    return RMatrix(values, list(map(str, regression.observation_names)), regression.estimable_names)


def _collect_influence(model: RModel) -> RList:
    regression = model.linear_model
    fields = {
        "hat": model.reject_na_exclude(model.fit.influence()["hat"]),
        "coefficients": _compute_dfbeta(model),
        "sigma": pd.Series(compute_deleted_sigma(regression), regression.observation_names),
        "wt.res": model.fit.weighted_residuals,
    }
    return RList.from_mapping(fields)


_register_extractor("dfbeta")(_compute_dfbeta)
_register_extractor("lm.influence", "influence")(_collect_influence)


@register_builtin("residuals", "resid", package="stats", inexact=True)
def get_residuals(object: RValue, type: RValue = None) -> RValue:
    if isinstance(object, RList):
        return extract_field(object, "residuals")
    model = require_model(object)
    if type is None:
        values = model.regression.residuals
    else:
        residual_type: ResidualType = match_choice_argument(
            type, "working", "response", "deviance", "pearson"
        )
        values = model.regression.compute_residuals(residual_type)
    return model.reject_na_exclude(model.attach_row_names(values))


@register_builtin("logLik", package="stats")
def get_log_likelihood(object: RValue) -> NamedVector:
    model = require_model(object)
    value = np.array([model.fit.glance()["log_lik"]])
    return NamedVector(value, [""], "logLik", f"(df={model.parameter_count})")


def _tabulate_criterion(
    name: str, models: list[RModel], values: list[float], code: Call | None
) -> np.ndarray | pd.DataFrame:
    """Return the criterion of one fit, or a table with a row for each of several."""
    if not models:
        raise OlslabError(f"{name}() needs a fitted model")
    if len(models) == 1:
        return np.array(values)
    labels = (
        [deparse_expression(node) for key, node in code.arguments if key != "k"] if code else []
    )
    if len(labels) != len(models):
        raise OlslabError(f"{name}() of several fits is supported in a direct call only")
    return pd.DataFrame({"df": [model.parameter_count for model in models], name: values}, labels)


@register_builtin("AIC", package="stats", inexact=True)
def compute_aic(*fits: RValue, k: RValue = None, code: Call | None) -> np.ndarray | pd.DataFrame:
    models, penalty = list(map(require_model, fits)), parse_number_argument(k, "k", 2)
    values = [penalty * x.parameter_count - 2 * x.fit.glance()["log_lik"] for x in models]
    return _tabulate_criterion("AIC", models, values, code)


@register_builtin("BIC", package="stats", inexact=True)
def compute_bic(*fits: RValue, code: Call | None) -> np.ndarray | pd.DataFrame:
    models = list(map(require_model, fits))
    return _tabulate_criterion("BIC", models, [x.fit.glance()["bic"] for x in models], code)


@register_builtin("extractAIC", package="stats", inexact=True)
def extract_aic(fit: RValue, *, k: RValue = None) -> list[float]:
    model, penalty = require_model(fit).regression, parse_number_argument(k, "k", 2)
    return [model.design.row_count - model.df_residual, stepwise.extract_aic(model, penalty)]


def build_confint_matrix(limits: pd.DataFrame, parm: RValue, level: float) -> RMatrix:
    """Select the rows `parm` of `limits`, and head its columns with their percentages."""
    percentages = format_numbers([50 * (1 - level), 50 * (1 + level)], 3)
    headings = [f"{percentage.strip()} %" for percentage in percentages]
    matrix = RMatrix(limits.to_numpy(), list(limits.index), headings)
    rows = ALL_INDICES if parm is None else parm
    return coerce_to_matrix(extract_subset(matrix, [rows, ALL_INDICES], drop=False))


@register_builtin("confint", package="stats", r_class="lm", inexact=True)
def compute_confidence_limits(object: RModel, parm: RValue = None, level: RValue = None) -> RMatrix:
    confidence_level = parse_number_argument(level, "level", 0.95)
    return build_confint_matrix(object.fit.confint(confidence_level), parm, confidence_level)


@register_builtin("confint", package="stats", r_class="glm", inexact=True)
def compute_profile_limits(object: RModel, parm: RValue = None, level: RValue = None) -> RValue:
    """Return profile likelihood intervals. R gives those of one coefficient as a vector."""
    return extract_subset(compute_confidence_limits(object, parm, level), [ALL_INDICES] * 2)


@register_builtin("confint.default", package="stats", inexact=True)
def compute_normal_limits(object: RValue, parm: RValue = None, level: RValue = None) -> RMatrix:
    confidence_level = parse_number_argument(level, "level", 0.95)
    limits = require_model(object).fit.confint(confidence_level, "normal")
    return build_confint_matrix(limits, parm, confidence_level)
