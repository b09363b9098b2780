"""Builtins of the R package sandwich."""

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.terms import expand_formula
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_integer_argument,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import (
    RArguments,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    flatten_to_vector,
    list_fields,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import UnaryOperation
from olslab.r.values import (
    CharacterVector,
    Factor,
    VectorValue,
    compute_missing_mask,
    get_backing_array,
)


def _compute_vcov_matrix(
    model: RValue, kind: str, *, cluster: np.ndarray | None = None, lag: int | None = None
) -> RMatrix:
    model = require_model(model)
    estimable = model.regression.estimable_columns
    values = model.fit.vcov(kind, cluster=cluster, lag=lag).to_numpy()
    return model.attach_coefficient_names(values[np.ix_(estimable, estimable)])


@register_builtin("vcovHC", package="sandwich", inexact=True)
def compute_vcov_hc(x: RValue, type: RValue = None) -> RMatrix:
    kind = match_choice_argument(type, "HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4")
    if kind == "const" and require_model(x).r_class == "glm":
        raise OlslabError('the type "const" is not supported for a fit from glm()')
    return _compute_vcov_matrix(x, {"const": "classical", "HC": "HC0"}.get(kind, kind))


@register_builtin("hccm", package="car", inexact=True)
def compute_hccm(model: RValue, type: RValue = None) -> RMatrix:
    return _compute_vcov_matrix(
        model, match_choice_argument(type, "hc3", "hc0", "hc1", "hc2", "hc4").upper()
    )


@register_builtin("sandwich", package="sandwich", inexact=True)
def compute_sandwich(x: RValue) -> RMatrix:
    return _compute_vcov_matrix(x, "HC0")


@register_builtin("vcovCL", package="sandwich", inexact=True)
def compute_vcov_clustered(
    x: RValue, cluster: RValue, type: RValue = None, *, interpreter: Interpreter
) -> RMatrix:
    model = require_model(x)
    match_choice_argument(type, "HC0" if model.r_class == "glm" else "HC1")
    dimensions = []
    for groups in _evaluate_clusters(model, cluster, interpreter):
        codes = np.where(compute_missing_mask(groups), np.nan, get_backing_array(groups))
        if isinstance(groups, Factor) and not isinstance(groups, CharacterVector):
            _check_levels_used(model, codes, len(groups.levels))
        dimensions.append(codes)
    return _compute_vcov_matrix(
        model, "cluster", cluster=pd.DataFrame(dict(enumerate(dimensions))).to_numpy()
    )


def _evaluate_clusters(
    model: RModel, cluster: RValue, interpreter: Interpreter
) -> list[VectorValue]:
    """Return one vector for each clustering dimension."""
    if isinstance(cluster, RDataFrame | RList):
        vectors = [flatten_to_vector(value) for _, value in list_fields(cluster)]
    elif isinstance(cluster, RFormula):
        if not isinstance(cluster.node, UnaryOperation):
            raise OlslabError("`cluster` must be a one-sided formula")
        # As in model.frame(), each variable is a dimension, whichever operator joins them.
        nodes = expand_formula(f"`(response)` {deparse_expression(cluster.node)}", ()).variables[1:]
        scope = interpreter.with_data_scope(RDataFrame(model.fit.data))
        vectors = [flatten_to_vector(scope.evaluate_argument(node)) for node in nodes]
    else:
        vectors = [flatten_to_vector(cluster)]
    if len({get_backing_array(vector).size for vector in vectors}) != 1:
        raise OlslabError("`cluster` must have one or more variables of equal length")
    return vectors


def _check_levels_used(model: RModel, codes: np.ndarray, level_count: int) -> None:
    row_indices = model.regression.frame.row_indices
    if row_indices is not None and len(codes) == len(model.fit.data):
        codes = codes[row_indices]
    if len(np.unique(codes)) < level_count:
        raise OlslabError(
            "`cluster` is a factor with unused levels, which sandwich counts as clusters "
            "in its adjustment G/(G-1)"
        )


@register_builtin("NeweyWest", package="sandwich", inexact=True)
def compute_newey_west(
    x: RValue, lag: RValue = None, *, prewhite: RValue = None, adjust: RValue = None
) -> RMatrix:
    x = require_model(x)
    if lag is None or parse_flag_argument(prewhite, True):
        raise OlslabError("NeweyWest() is supported with a `lag` and prewhite = FALSE")
    model = x.linear_model
    values = _compute_vcov_matrix(x, "NeweyWest", lag=parse_integer_argument(lag, "lag")).values
    return x.attach_coefficient_names(
        values * (model.observation_count / model.df_residual if parse_flag_argument(adjust) else 1)
    )


def resolve_vcov_argument(
    model: RModel,
    vcov: RValue,
    interpreter: Interpreter,
    white_adjust: RValue = None,
    dots: RArguments = (),
) -> str | np.ndarray:
    """Convert R's `vcov` argument, a matrix or a function of the fit, to olslab's."""
    if isinstance(white_adjust, CharacterVector) or parse_flag_argument(white_adjust):
        return compute_hccm(
            model, white_adjust if isinstance(white_adjust, CharacterVector) else None
        ).values
    if not (vcov is None or isinstance(vcov, RMatrix | RDataFrame)):
        vcov = interpreter.call_function(vcov, [(None, model), *dots])
    elif dots:
        raise OlslabError(f"the argument `{dots[0][0]}` is not supported")
    return "classical" if vcov is None else coerce_to_matrix(vcov).values
