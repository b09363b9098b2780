"""Functions of the R package broom, which turn results into tibbles."""

from collections.abc import Mapping

import numpy as np
import numpy.typing as npt
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.stats.anova import compute_anova
from olslab.interpreter.builtins.stats.extractors import (
    compute_confidence_limits,
    compute_deleted_sigma,
)
from olslab.interpreter.builtins.stats.prediction import tabulate_predictions
from olslab.interpreter.builtins.tidyverse.tibble import coerce_to_tibble
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble
from olslab.interpreter.indexing import extract_field
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    convert_to_r_value,
    flatten_to_numeric,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.values import VariableMatrix

_EXPORTERS = ("broom", "generics")
_COEFFICIENT_COLUMNS = ["estimate", "std.error", "statistic", "p.value"]
_ANOVA_COLUMNS = {
    "Df": "df",
    "Sum Sq": "sumsq",
    "Mean Sq": "meansq",
    "F value": "statistic",
    "LR Chisq": "statistic",
    "Pr(>F)": "p.value",
    "Pr(>Chisq)": "p.value",
}
_LM_STATISTICS = ["r_squared", "adj_r_squared", "sigma", "statistic", "p_value", "df"]
_SHARED_STATISTICS = ["log_lik", "aic", "bic", "deviance", "df_residual", "nobs"]
_STATISTIC_NAMES = {"log_lik": "logLik", "aic": "AIC", "bic": "BIC"}


def _build_tibble(columns: Mapping[str, npt.ArrayLike] | pd.DataFrame) -> RDataFrame:
    return convert_to_tibble(RDataFrame(pd.DataFrame(columns)))


@register_builtin("tidy", package=_EXPORTERS, r_class="lm")
def tidy_coefficients(
    x: RModel, conf_int: RValue = None, conf_level: RValue = None, exponentiate: RValue = None
) -> RDataFrame:
    table = x.fit.tidy().set_axis(["term", *_COEFFICIENT_COLUMNS], axis="columns")
    if parse_flag_argument(conf_int):
        table[["conf.low", "conf.high"]] = compute_confidence_limits(x, level=conf_level).values
    if parse_flag_argument(exponentiate):
        for name in {"estimate", "conf.low", "conf.high"} & set(table):
            table[name] = np.exp(table[name])
    return _build_tibble(table)


@register_builtin("tidy", package=_EXPORTERS, r_class="data.frame")
def tidy_anova_table(x: RDataFrame) -> RDataFrame:
    if not (x.print_method and set(x.names) <= set(_ANOVA_COLUMNS)) or "" in x.table.index:
        raise OlslabError("tidy() is supported for the ANOVA table of one fit, not for this table")
    return _build_tibble(x.table.rename(columns=_ANOVA_COLUMNS).reset_index(names="term"))


@register_builtin("tidy", package=_EXPORTERS, r_class="aov")
def tidy_aov(x: RModel) -> RDataFrame:
    return tidy_anova_table(compute_anova(x))


@register_builtin("tidy", package=_EXPORTERS, r_class="matrix")
def tidy_coefficient_tests(x: RMatrix) -> RDataFrame:
    if not (x.print_method and x.row_names and x.values.shape[1] == len(_COEFFICIENT_COLUMNS)):
        raise OlslabError("tidy() is supported for the result of coeftest(), not for this matrix")
    columns = dict(zip(_COEFFICIENT_COLUMNS, x.values.T, strict=True))
    return _build_tibble({"term": list(x.row_names), **columns})


@register_builtin("tidy", package=_EXPORTERS, r_class="TukeyHSD")
def tidy_tukey_hsd(x: RList) -> RDataFrame:
    tables = []
    for term, value in list_fields(x):
        matrix = coerce_to_matrix(value)
        labels = pd.DataFrame({"term": term, "contrast": matrix.row_names, "null.value": 0.0})
        names = ["estimate", "conf.low", "conf.high", "adj.p.value"]
        tables.append(labels.join(pd.DataFrame(matrix.values, columns=names)))
    if not tables:
        raise OlslabError("`x` holds no comparison")
    return _build_tibble(pd.concat(tables))


@register_builtin("tidy", "glance", package=_EXPORTERS, r_class="htest")
def tidy_test(x: RList) -> RDataFrame:
    def get_numbers(name: str) -> list[float]:
        return list(flatten_to_numeric(extract_field(x, name))) if name in x.names else []

    estimates, parameters = get_numbers("estimate"), get_numbers("parameter")
    if len(parameters) > 1:
        raise OlslabError("tidy() is not supported for a test with two degrees of freedom")
    row: dict[str, float | str] = {}
    if len(estimates) == 2:
        row |= {"estimate": estimates[0] - estimates[1], "estimate1": estimates[0]}
        row["estimate2"] = estimates[1]
    elif estimates:
        row["estimate"] = estimates[0]
    row |= {name: get_numbers(name)[0] for name in ("statistic", "p.value")}
    row |= zip(["parameter"], parameters, strict=False)
    row |= zip(["conf.low", "conf.high"], get_numbers("conf.int"), strict=False)
    for name in ("method", "alternative"):
        if name in x.names:
            row[name] = parse_string_argument(extract_field(x, name), name)
    return _build_tibble(pd.DataFrame([row]))


@register_builtin("glance", package=_EXPORTERS, r_class="lm")
def glance_model(x: RModel) -> RDataFrame:
    if x.is_aov:
        raise OlslabError("glance() is not supported for a fit from aov()")
    statistics = x.fit.glance() | {"deviance": x.regression.deviance}
    names = ["null_deviance", "df_null"] if x.r_class == "glm" else _LM_STATISTICS
    if not x.regression.df_model:
        statistics |= dict.fromkeys(["statistic", "p_value", "df"], np.nan)
    return _build_tibble(
        {
            _STATISTIC_NAMES.get(name, name.replace("_", ".")): [statistics[name]]
            for name in (*names, *_SHARED_STATISTICS)
        }
    )


def _convert_augmented_data(frame: RDataFrame) -> RDataFrame:
    row_names = list(map(str, frame.unchecked_table.index))
    is_numbered = row_names == [str(index + 1) for index in range(len(row_names))]
    return coerce_to_tibble(
        frame, rownames=None if is_numbered else convert_to_r_value(".rownames")
    )


def _compute_case_statistics(model: RModel) -> dict[str, np.ndarray]:
    regression, influence = model.regression, model.fit.influence()
    if len(influence) < regression.design.row_count or influence["hat"].max() > 1 - 1e-10:
        raise OlslabError("augment() is not supported with a weight of 0 or a leverage of 1")
    return {
        ".resid": regression.residuals,
        ".hat": influence["hat"].to_numpy(),
        ".sigma": compute_deleted_sigma(regression),
        ".cooksd": influence["cooks_distance"].to_numpy(),
        ".std.resid": influence["rstandard"].to_numpy(),
    }


@register_builtin("augment", package=_EXPORTERS, r_class="lm")
def augment_data(
    x: RModel,
    data: RValue = None,
    newdata: RValue = None,
    *,
    se_fit: RValue = None,
    interval: RValue = None,
    type_predict: RValue = None,
    interpreter: Interpreter,
) -> RDataFrame:
    """Add predictions to `newdata`, or predictions and influence measures to the fit's rows."""
    model_frame = x.regression.frame
    has_matrix = any(isinstance(value, VariableMatrix) for value in model_frame.variables.values())
    if x.is_aov or (has_matrix and data is None and newdata is None):
        raise OlslabError("augment() is not supported for aov(), or with a matrix column")
    frame = require_data_frame(newdata or data or RDataFrame(x.fit.model_frame()))
    predictions = tabulate_predictions(
        x,
        newdata,
        interpreter,
        interval=interval,
        scale=match_choice_argument(type_predict, "link", "response"),
        has_std_errors=parse_flag_argument(se_fit),
    )
    if len(predictions) != len(frame.unchecked_table):
        raise OlslabError(f"`data` must have the {len(predictions)} rows that the fit used")
    names = {"fit": ".fitted", "lwr": ".lower", "upr": ".upper", "std_error": ".se.fit"}
    columns = {new: predictions[old].to_numpy() for old, new in names.items() if old in predictions}
    response = model_frame.terms.variables[0]
    if newdata is None:
        columns |= _compute_case_statistics(x)
    elif x.r_class == "lm" and set(collect_variable_names(response)) <= set(frame.names):
        observed = flatten_to_numeric(
            interpreter.with_data_scope(frame).evaluate_argument(response)
        )
        columns[".resid"] = observed - columns[".fitted"]
    frame = _convert_augmented_data(frame)
    for name, column in columns.items():
        frame = frame.with_column(name, interpreter.perturb_value(column))
    return frame
