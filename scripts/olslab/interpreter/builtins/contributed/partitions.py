"""The random partitions and error measures of the R packages caret, caTools and mvtnorm."""

import math

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_length_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import get_r_names
from olslab.interpreter.builtins.base.arithmetic import require_square_matrix
from olslab.interpreter.builtins.base.random import draw_indices, sample_normal, sample_uniform
from olslab.interpreter.builtins.stats.descriptive import restore_ties, split_at_quantiles
from olslab.interpreter.builtins.tidymodels.rsample import list_padded_names
from olslab.interpreter.builtins.tidymodels.yardstick import NUMERIC_METRICS
from olslab.interpreter.grouped_frames import encode_row_keys
from olslab.interpreter.objects import (
    NamedVector,
    RList,
    RMatrix,
    RValue,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import LogicalVector, coerce_to_factor, compute_missing_mask
lazy from olslab.interpreter.session import RSession

_QUANTILE_BIN_COUNT = 4


@register_builtin("createDataPartition", package="caret", stateful=True, nonempty=True)
def draw_partitions(
    y: RValue, times: RValue = None, p: RValue = None, list: RValue = None, *, interpreter: RSession
) -> RMatrix | RList:
    """Draw the share `p` of each class or, for numbers, of each quartile."""
    vector, share = restore_ties(flatten_to_vector(y)), parse_number_argument(p, "p", 0.5)
    if (
        compute_missing_mask(vector).any()
        or get_r_length(vector) <= _QUANTILE_BIN_COUNT
        or not 0 < share <= 1
    ):
        raise OlslabError(
            "createDataPartition() needs 5 or more values, none missing, and a `p` from 0 to 1"
        )
    if isinstance(vector, np.ndarray):
        strata = split_at_quantiles(vector, _QUANTILE_BIN_COUNT)
    else:
        codes = coerce_to_factor(vector).codes
        strata = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    samples = []
    for _ in range(count := max(1, parse_integer_argument(times, "times", 1))):
        interpreter.step_budget.check_limits()
        parts = [
            rows
            if len(rows) == 1
            else rows[draw_indices(len(rows), math.ceil(len(rows) * share), interpreter)]
            for rows in strata
        ]
        samples.append(np.sort(np.concatenate(parts)) + 1.0)
    names = list_padded_names("Resample", count)
    if parse_flag_argument(list, True):
        return RList([*zip(names, samples, strict=True)])
    return RMatrix(np.column_stack(samples), None, names)


def _register_error_measure(name: str, metric_name: str) -> None:
    @register_builtin(name, package="caret", inexact=True, same_length=True, nonempty=True)
    def compute_measure(pred: RValue, obs: RValue) -> float:
        return NUMERIC_METRICS[metric_name](flatten_to_numeric(obs), flatten_to_numeric(pred))


_register_error_measure("RMSE", "rmse")
_register_error_measure("MAE", "mae")
_register_error_measure("R2", "rsq")


@register_builtin("postResample", package="caret", inexact=True, same_length=True, nonempty=True)
def compute_error_measures(pred: RValue, obs: RValue) -> NamedVector:
    predicted, observed = flatten_to_numeric(pred), flatten_to_numeric(obs)
    if np.isnan(predicted + observed).any():
        raise OlslabError("postResample() is not supported with missing values")
    values = [NUMERIC_METRICS[name](observed, predicted) for name in ("rmse", "rsq", "mae")]
    return NamedVector(np.array(values), ["RMSE", "Rsquared", "MAE"])


@register_builtin("sample.split", package="caTools", stateful=True, nonempty=True)
def draw_split_mask(
    Y: RValue, SplitRatio: RValue = None, *, interpreter: RSession
) -> LogicalVector:
    """Mark the share `SplitRatio` of each label or, if most values are distinct, of all."""
    vector, share = (
        restore_ties(flatten_to_vector(Y)),
        parse_number_argument(SplitRatio, "SplitRatio", 2 / 3),
    )
    if not 0 < share < 1 or compute_missing_mask(vector).any():
        raise OlslabError("sample.split() needs a `SplitRatio` below 1, and no missing value")
    labels = encode_row_keys([vector], length := get_r_length(vector))
    is_stratified = 1 < labels.max() + 1 <= length / 2
    mask = np.zeros(length)
    for label in range(labels.max() + 1 if is_stratified else 1):
        rows = np.flatnonzero(labels == label) if is_stratified else np.arange(length)
        count = round(len(rows) * share) if is_stratified else math.floor(length * share + 1e-10)
        order = sample_uniform(np.asarray(float(len(rows))), interpreter=interpreter).argsort()
        mask[rows[order[: max(count, 1)]]] = 1
    return LogicalVector(mask)


@register_builtin("rmvnorm", package="mvtnorm", stateful=True, inexact=True)
def sample_multivariate_normal(
    n: RValue, mean: RValue = None, sigma: RValue = None, *, interpreter: RSession
) -> RMatrix:
    """Multiply rows of standard normal numbers by the symmetric square root of `sigma`."""
    covariance = (
        np.eye(get_r_length(mean)) if sigma is None else require_square_matrix(sigma).values
    )
    location = np.zeros(len(covariance)) if mean is None else flatten_to_numeric(mean)
    if not 0 < len(location) == len(covariance):
        raise OlslabError("`mean` must have one value for each row of `sigma`")
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    root = eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T
    size = np.asarray(float(parse_length_argument(n, "n") * len(root)))
    normals = sample_normal(size, interpreter=interpreter).reshape(-1, len(root))
    return RMatrix(normals @ root + location, None, get_r_names(mean))
