"""R's predict.lm() and predict.glm()."""

import warnings
from typing import Literal

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.column_usage import classify_r_prediction
from olslab.inference.prediction import PredictionScale
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
)
from olslab.interpreter.builtins.stats.extractors import convert_table_to_matrix
from olslab.interpreter.builtins.stats.fitting import (
    attach_formula_environment,
    coerce_to_data_frame,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import (
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    flatten_to_numeric,
    flatten_to_vector,
    recycle_to_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import UnaryOperation


def tabulate_predictions(
    model: RModel,
    newdata: RValue,
    interpreter: Interpreter,
    *,
    interval: RValue = None,
    level: RValue = None,
    weights: RValue = None,
    scale: PredictionScale = "link",
    has_std_errors: bool = False,
) -> pd.DataFrame:
    """Return the columns of `Fit.predict`, refusing the cases in which R's would differ."""
    regression, cases = model.regression, None
    kind = match_choice_argument(interval, "none", "confidence", "prediction")
    if kind != "none" and model.r_class == "glm":
        raise OlslabError("`interval` is not supported for a fit from glm()")
    if newdata is not None:
        cases = attach_formula_environment(coerce_to_data_frame(newdata), interpreter)
        if model.call_node and classify_r_prediction(regression.frame.terms) == "recomputes":
            raise OlslabError("R would take this formula's means or breaks from the new rows")
    interval_kind: Literal["confidence", "prediction"] | None = None
    variance_weights = None
    if kind == "prediction":
        interval_kind = "prediction"
        variance_weights = _get_prediction_weights(model, cases, weights, interpreter)
    elif kind == "confidence":
        interval_kind = "confidence"
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        predictions = model.fit.predict(
            cases,
            interval_kind,
            parse_number_argument(level, "level", 0.95),
            std_error=has_std_errors,
            weights=variance_weights,
            type=scale,
        )
    if model.call_node and regression.aliased_columns.size and predictions["fit"].isna().any():
        raise OlslabError("a prediction needs a coefficient that could not be estimated")
    return model.reject_na_exclude(predictions) if cases is None else predictions


@register_builtin("predict", package="stats", r_class="lm", inexact=True)
@register_builtin("predict.lm", package="stats", inexact=True)
def predict_lm(
    object: RValue,
    newdata: RValue = None,
    se_fit: RValue = None,
    *,
    interval: RValue = None,
    int: RValue = None,
    level: RValue = None,
    type: RValue = None,
    weights: RValue = None,
    se: RValue = None,
    data: RValue = None,
    interpreter: Interpreter,
) -> pd.Series | RMatrix | RList:
    """Predict the mean response. R ignores `data`, and reads `int` and `se` as abbreviations."""
    model, has_std_errors = (
        require_model(object),
        parse_flag_argument(se if se_fit is None else se_fit),
    )
    regression = model.linear_model
    match_choice_argument(type, "response")
    predictions = tabulate_predictions(
        model,
        newdata,
        interpreter,
        interval=int if interval is None else interval,
        level=level,
        weights=weights,
        has_std_errors=has_std_errors,
    )
    means = predictions.drop(columns="std_error", errors="ignore")
    fit = convert_table_to_matrix(means) if means.shape[1] > 1 else means["fit"]
    if not has_std_errors:
        return fit
    errors = predictions["std_error"]
    has_names = len(errors) > 1 and (newdata is not None or regression.frame.weights is not None)
    fields = {"fit": fit, "se.fit": errors if has_names else errors.to_numpy()}
    return RList.from_mapping(
        {**fields, "df": regression.df_residual, "residual.scale": regression.sigma}
    )


@register_builtin("predict", package="stats", r_class="glm", inexact=True)
@register_builtin("predict.glm", package="stats", inexact=True)
def predict_glm(
    object: RValue,
    newdata: RValue = None,
    type: RValue = None,
    se_fit: RValue = None,
    *,
    data: RValue = None,
    interpreter: Interpreter,
) -> pd.Series | RList:
    """Predict on the scale `type`. R ignores `data`."""
    model, has_std_errors = require_model(object), parse_flag_argument(se_fit)
    sigma = model.generalized_model.sigma
    scale: PredictionScale = match_choice_argument(type, "link", "response")
    predictions = tabulate_predictions(
        model, newdata, interpreter, scale=scale, has_std_errors=has_std_errors
    )
    if not has_std_errors:
        return predictions["fit"]
    errors = predictions["std_error"]
    has_names = len(errors) > 1 or (
        scale == "response" and model.regression.family.link.name != "identity"
    )
    fields = {"fit": predictions["fit"], "se.fit": errors if has_names else errors.to_numpy()}
    return RList.from_mapping({**fields, "residual.scale": sigma})


def _get_prediction_weights(
    model: RModel, cases: pd.DataFrame | None, weights: RValue, interpreter: Interpreter
) -> float | np.ndarray | None:
    """Evaluate `weights`, which R takes as 1 for new rows. A Python fit keeps its default."""
    if weights is None:
        return 1.0 if model.call_node and cases is not None else None
    if isinstance(weights, RFormula):
        if not isinstance(weights.node, UnaryOperation):
            raise OlslabError("`weights` must be a one-sided formula")
        table = model.fit.model_frame() if cases is None else cases
        weights = interpreter.with_data_scope(RDataFrame(table)).evaluate_argument(
            weights.node.operand
        )
    row_count = len(model.regression.frame.rows if cases is None else cases)
    return flatten_to_numeric(recycle_to_length(flatten_to_vector(weights), row_count))
