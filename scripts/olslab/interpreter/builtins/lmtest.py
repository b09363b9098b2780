"""Builtins of the R package lmtest."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from olslab.api.anova_tables import build_nested_wald_test
from olslab.errors import OlslabError
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.deviance import TestName
from olslab.inference.estimates import Estimates, compute_critical_value
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_integer_argument,
    parse_number_argument,
)
from olslab.interpreter.builtins.sandwich import resolve_vcov_argument
from olslab.interpreter.builtins.stats.anova import build_anova_data_frame, convert_test_table
from olslab.interpreter.builtins.stats.extractors import build_confint_matrix
from olslab.interpreter.builtins.stats.fitting import deparse_formula, refit_model
from olslab.interpreter.builtins.stats.htest import (
    ALTERNATIVES,
    build_htest,
    fit_added_columns,
    require_test_result,
    require_unweighted_model,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, fit_if_formula, require_model
from olslab.interpreter.objects import (
    NamedVector,
    RArguments,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    coerce_to_strings,
    flatten_to_numeric,
)
from olslab.interpreter.registry import register_builtin
from olslab.models.linear import LinearModel
from olslab.r.output.numbers import compute_test_digits
from olslab.r.output.printout import EchoedCode, Printout, build_printed_text
from olslab.r.output.tables import (
    COEFFICIENT_HEADINGS,
    Z_COEFFICIENT_HEADINGS,
    build_coefficient_printout,
    build_p_value_cell,
)
from olslab.r.syntax.nodes import Call
from olslab.r.values import CharacterVector
from olslab.stats import assumptions
from olslab.stats.autocorrelation import (
    MIN_ROWS_FOR_NORMAL_APPROXIMATION,
    compute_durbin_watson_moments,
)

MAX_LAG_COUNT = 100
MAX_POWER_COUNT = 10


def _resolve_model(formula: RValue, code: Call, interpreter: Interpreter) -> LinearModel:
    return require_unweighted_model(fit_if_formula(formula, code, interpreter))


@register_builtin("bptest", package="lmtest")
def run_bp_test(
    formula: RValue,
    *,
    studentize: RValue = None,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    model = _resolve_model(formula, code, interpreter)
    result = require_test_result(assumptions.breusch_pagan(model))
    if not model.design.has_intercept:
        raise OlslabError("bptest() is not supported without an intercept")
    statistic, title = result["statistic"], "studentized Breusch-Pagan test"
    if not parse_flag_argument(studentize, True):
        # Normal errors give the squared residuals the variance 2σ⁴.
        statistic *= np.var(model.residuals**2) / (2 * (model.rss / model.observation_count) ** 2)
        title = "Breusch-Pagan test"
    p_value = special.chdtrc(result["df"], statistic)
    fields = {"p.value": NamedVector(np.array([p_value]), ["BP"])}
    return build_htest(title, code, {"BP": statistic, "df": result["df"]}, p_value, fields=fields)


@register_builtin("dwtest", package="lmtest")
def run_dw_test(
    formula: RValue,
    *,
    alternative: RValue = None,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    model = _resolve_model(formula, code, interpreter)
    side = match_choice_argument(alternative, "greater", "two.sided", "less")
    result = require_test_result(
        assumptions.durbin_watson(model, np.arange(model.observation_count))
    )
    mean, variance = compute_durbin_watson_moments(model, np.arange(model.observation_count))
    exact, normal = (
        {"greater": p, "less": 1 - p, "two.sided": 2 * min(p, 1 - p)}[side]
        for p in (result["p_value"], special.ndtr((result["statistic"] - mean) / variance**0.5))
    )
    # lmtest sums a series that loses digits with few rows, and can break down with many.
    unreliable_reason = (
        "R's exact p-value is unreliable from 51 to 99 rows"
        if 50 < model.observation_count < MIN_ROWS_FOR_NORMAL_APPROXIMATION
        else ""
    )
    p_value = replace(
        build_p_value_cell(exact),
        absolute_tolerance=min(exact, 1 - exact) * (1e-4 if model.observation_count < 12 else 1e-6)
        + (1e-14 if model.observation_count < MIN_ROWS_FOR_NORMAL_APPROXIMATION else 0),
        fallback_value=normal,
        unreliable_reason=unreliable_reason,
    )
    hypothesis = "not" if side == "two.sided" else ALTERNATIVES[side]
    alternative_text = f"true autocorrelation is {hypothesis} 0"
    footer = build_printed_text(f"alternative hypothesis: {alternative_text}")
    return build_htest(
        "Durbin-Watson test",
        code,
        {"DW": result["statistic"]},
        p_value,
        footer,
        fields={"alternative": alternative_text},
    )


@register_builtin("resettest", "reset", package="lmtest")
def run_reset_test(
    formula: RValue,
    power: RValue = None,
    type: RValue = None,
    *,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    model, powers = (
        _resolve_model(formula, code, interpreter),
        [2.0, 3.0] if power is None else flatten_to_numeric(power).tolist(),
    )
    uses_fitted = match_choice_argument(type, "fitted", "regressor") == "fitted"
    if uses_fitted and powers == [2, 3]:
        result = require_test_result(assumptions.reset(model))
        statistic, df = result["statistic"], result["df"]
    else:
        if not 0 < len(powers) <= MAX_POWER_COUNT or (
            not uses_fitted and (model.frame.factors or not model.design.has_intercept)
        ):
            raise OlslabError(
                f"resettest() is supported for 1 to {MAX_POWER_COUNT} powers of numeric regressors"
            )
        base = model.fitted[:, None] if uses_fitted else model.design.build_block()[:, 1:]
        effects, statistic = fit_added_columns(
            model, np.hstack([base**exponent for exponent in powers])
        )
        df = len(effects)
    statistics = {"RESET": statistic, "df1": df, "df2": model.df_residual - df}
    return build_htest(
        "RESET test", code, statistics, special.fdtrc(df, model.df_residual - df, statistic)
    )


@register_builtin("bgtest", package="lmtest")
def run_bg_test(
    formula: RValue,
    order: RValue = None,
    *,
    type: RValue = None,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    """Regress the residuals on the design and on their own lags, which start with zeros."""
    model = _resolve_model(formula, code, interpreter)
    lag_count, residuals = parse_integer_argument(order, "order", 1), model.residuals
    df_residual = model.df_residual - lag_count
    if not (1 <= lag_count <= MAX_LAG_COUNT and df_residual > 0) or model.aliased_columns.size:
        raise OlslabError(
            f"`order` must be from 1 to {MAX_LAG_COUNT} and below the residual df, "
            "and no coefficient may be aliased"
        )
    lags = [np.pad(residuals, (lag, 0))[:-lag] for lag in range(1, lag_count + 1)]
    regressors = np.column_stack([model.compute_q_block(), *lags])
    explained = np.square(np.linalg.qr(regressors).Q.T @ residuals).sum()
    title = f"Breusch-Godfrey test for serial correlation of order up to {lag_count}"
    if match_choice_argument(type, "Chisq", "F") == "Chisq":
        statistic = len(residuals) * explained / model.rss
        statistics = {"LM test": statistic, "df": lag_count}
        return build_htest(title, code, statistics, special.chdtrc(lag_count, statistic))
    statistic = explained / lag_count / (model.rss - explained) * df_residual
    statistics = {"LM test": statistic, "df1": lag_count, "df2": df_residual}
    return build_htest(title, code, statistics, special.fdtrc(lag_count, df_residual, statistic))


def _resolve_model_sequence(values: tuple[RValue, ...], interpreter: Interpreter) -> list[RModel]:
    """Return the fits to compare. A formula or a term's name modifies the fit before it."""
    models = [require_model(values[0] if values else None)]
    for value in values[1:]:
        if isinstance(value, RFormula):
            value = refit_model(models[-1], deparse_formula(value), (), interpreter)
        elif isinstance(value, CharacterVector):
            change = " - ".join([". ~ .", *coerce_to_strings(value)])
            value = refit_model(models[-1], change, (), interpreter)
        models.append(require_model(value))
    if len(models) == 1:
        models.append(refit_model(models[0], ". ~ 1", (), interpreter))
    if len({model.regression.design.row_count for model in models}) > 1:
        raise OlslabError("the fits must use the same rows")
    return models


@register_builtin("lrtest", package="lmtest")
def run_likelihood_ratio_test(*fits: RValue, interpreter: Interpreter) -> RDataFrame:
    models = _resolve_model_sequence(fits, interpreter)
    table = pd.DataFrame({"#Df": [model.parameter_count for model in models]})
    table["LogLik"] = [model.fit.glance()["log_lik"] for model in models]
    table["Df"], table["Chisq"] = table["#Df"].diff(), 2 * table["LogLik"].diff().abs()
    if (table["Df"] == 0).any():
        raise OlslabError("lrtest() is not supported for fits with equal degrees of freedom")
    table["Pr(>Chisq)"] = special.chdtrc(table["Df"].abs(), table["Chisq"])
    heading: Printout = [build_printed_text("Likelihood ratio test")]
    for number, model in enumerate(models, start=1):
        heading.append(EchoedCode(f"Model {number}: {deparse_formula(model)}"))
    return build_anova_data_frame(table.set_axis(range(1, len(models) + 1)), heading)


@register_builtin("waldtest", package="lmtest")
def run_wald_test(
    *fits: RValue, vcov: RValue = None, test: RValue = None, interpreter: Interpreter
) -> RDataFrame:
    """Test the coefficients in which consecutive fits differ, with the larger fit's covariance."""
    models = _resolve_model_sequence(fits, interpreter)
    test_name: TestName = match_choice_argument(test, "F", "Chisq")
    for model in models:
        model.reject_offset_argument()
    if vcov is not None and len(models) > 2:
        raise OlslabError("`vcov` of waldtest() is supported for two fits")
    largest = max(models, key=lambda model: model.fit.rank)
    covariance = resolve_vcov_argument(largest, vcov, interpreter)
    regressions = [model.regression for model in models]
    return convert_test_table(build_nested_wald_test(regressions, covariance, test_name))


def _estimate_for_wald_tests(
    model: RModel, vcov: RValue, dots: RArguments, interpreter: Interpreter
) -> Estimates:
    """Return the coefficients with lmtest's reference distribution, which is normal for a GLM."""
    if model.regression.aliased_columns.size:
        raise OlslabError("this function is not supported with an aliased coefficient")
    covariance = resolve_vcov_argument(model, vcov, interpreter, dots=dots)
    estimates = estimate_coefficients(model.regression, covariance)
    return replace(estimates, df=np.inf) if model.r_class == "glm" else estimates


@register_builtin("coeftest", package="lmtest", inexact=True)
def run_coefficient_tests(
    x: RValue, vcov_: RValue = None, *, dots: RArguments, interpreter: Interpreter
) -> RMatrix:
    model = require_model(x)
    tests = _estimate_for_wald_tests(model, vcov_, dots, interpreter).t_tests
    names, is_normal = model.regression.design.column_names, model.r_class == "glm"

    def print_method(digits: int) -> Printout:
        letter = "z" if is_normal else "t"
        table = build_coefficient_printout(names, tests, compute_test_digits(digits), letter)
        return [build_printed_text(f"{letter} test of coefficients:"), *table]

    headings = Z_COEFFICIENT_HEADINGS if is_normal else COEFFICIENT_HEADINGS
    values = np.column_stack(list(tests.values()))
    return RMatrix(values, names, headings, print_method=print_method)


@register_builtin("coefci", package="lmtest", inexact=True)
def compute_wald_limits(
    x: RValue,
    parm: RValue = None,
    level: RValue = None,
    vcov_: RValue = None,
    *,
    dots: RArguments,
    interpreter: Interpreter,
) -> RMatrix:
    model, confidence_level = require_model(x), parse_number_argument(level, "level", 0.95)
    estimates = _estimate_for_wald_tests(model, vcov_, dots, interpreter)
    lower, upper = estimates.compute_limits(compute_critical_value(confidence_level, estimates.df))
    limits = pd.DataFrame({"lower": lower, "upper": upper}, model.regression.design.column_names)
    return build_confint_matrix(limits, parm, confidence_level)
