"""Sandwich covariances, which are valid under heteroscedastic or correlated errors.

A row's score is its weighted working residual times its row of Q. The meat of the sandwich is the
covariance of the sum of the scores. The kinds differ in which scores may be correlated.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from olslab.errors import DataError, FormulaError, OlslabError
from olslab.formula.model_frame import ModelFrame
from olslab.formula.row_selection import RowArgument, encode_clusters
from olslab.formula.terms import expand_formula
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.parallel import map_blocks
from olslab.r.syntax.nodes import OperatorChain
from olslab.r.syntax.parser import parse_expression
from olslab.validation import convert_to_floats, describe_value

HC_KINDS = ("HC0", "HC1", "HC2", "HC3", "HC4")
COVARIANCE_KINDS = ("classical", *HC_KINDS, "cluster", "NeweyWest")
ESTIMATES_KEY = "olslab.estimates"  # the key in a covariance's `attrs` that identifies its fit
DESCRIPTION_KEY = "olslab.description"  # the key of its `describe_standard_errors`

type CovarianceMatrix = pd.DataFrame | np.ndarray | Sequence[Sequence[float]]
type VcovArgument = str | CovarianceMatrix  # a string is "classical" or one of HC_KINDS


class IndefiniteCovarianceError(OlslabError):
    """A covariance gives some linear combination of the estimates a negative variance."""


def compute_hc_meat(model: FittedModel, kind: str) -> np.ndarray:
    """Estimate each row's variance by its squared residual, with the bias correction of `kind`.

    HC2 to HC4 are NaN if a row has leverage 1.
    """
    variances = _compute_score_residuals(model) ** 2
    if kind == "HC1":
        variances *= np.divide(model.observation_count, model.df_residual or np.nan)
    elif kind != "HC0":
        complement = np.where(model.leverage < 1, 1 - model.leverage, np.nan)
        exponent: np.ndarray | int = 1 if kind == "HC2" else 2
        if kind == "HC4":  # the leverage relative to its mean, up to 4
            exponent = np.minimum(model.leverage * model.observation_count / max(model.rank, 1), 4)
        variances[model.observation_selector] /= complement**exponent
    return model.compute_q_crossproduct(variances)


def compute_cluster_meat(model: FittedModel, dimensions: Sequence[np.ndarray]) -> np.ndarray:
    """Sum the scores within clusters, allowing correlation of rows that share any cluster code.

    Inclusion–exclusion over `dimensions` counts each such pair of rows once.
    """
    incomplete_codes = next((codes for codes in dimensions if (codes < 0).any()), None)
    if incomplete_codes is not None:
        row_name = model.frame.rows[int(incomplete_codes.argmin())]
        raise DataError(f"The cluster of row {row_name} is missing.")
    scores, meat = _compute_scores(model), np.zeros((model.rank, model.rank))
    for dimension_count in range(1, len(dimensions) + 1):
        for codes, *other_dimensions in combinations(dimensions, dimension_count):
            for other_codes in other_dimensions:
                codes = pd.factorize(codes * (other_codes.max() + 1) + other_codes)[0]
            cluster_count = np.count_nonzero(np.bincount(codes[model.observation_selector]))
            if cluster_count < 2:
                raise DataError(
                    f"Clustered errors need at least two clusters; `cluster` has {cluster_count}."
                )
            sums = np.array([np.bincount(codes, score) for score in scores.T])
            meat -= (-1) ** dimension_count * cluster_count / (cluster_count - 1) * sums @ sums.T
    if isinstance(model, GeneralizedLinearModel):  # sandwich applies HC1's factor to lm() only
        return meat
    return meat * float(np.divide(model.observation_count - 1, model.df_residual or np.nan))


def compute_newey_west_meat(model: FittedModel, lag: object) -> np.ndarray:
    """Allow correlation of rows up to `lag` apart, with weights that decline with distance."""
    if not (isinstance(lag, int | np.integer) and 0 <= lag < model.observation_count):
        raise OlslabError(
            f"`lag` must be a whole number from 0 to {model.observation_count - 1}; got {lag!r}."
        )
    # Two rows d apart share lag + 1 − d windows of lag + 1 rows, which gives Bartlett's weights.
    width, scores = int(lag) + 1, _compute_scores(model)[model.observation_selector]
    cumulative_sums = np.pad(scores, [(width, width - 1), (0, 0)]).cumsum(axis=0)
    window_sums = cumulative_sums[width:] - cumulative_sums[:-width]
    return np.asarray(window_sums.T @ window_sums / width)


def describe_standard_errors(kind: str, cluster: object = None, lag: int | None = None) -> str:
    """Return the name, for a legend, of the errors that these arguments of `Fit.vcov` give."""
    if kind in HC_KINDS:
        return f"heteroscedasticity-robust ({kind}) standard errors"
    if kind == "NeweyWest":
        return f"Newey-West standard errors with lag {lag}"
    if kind == "classical":
        return "classical standard errors"
    if isinstance(cluster, pd.Series):
        cluster = cluster.name
    elif isinstance(cluster, pd.DataFrame | Mapping):
        cluster = list(cluster)
    parts = list(cluster) if isinstance(cluster, list | tuple) else [cluster]
    names = [part.strip("~ ") for part in parts if isinstance(part, str)]
    if len(names) == len(parts) <= MAX_DIMENSIONS:
        return f"standard errors clustered by {' and '.join(names)}"
    return "clustered standard errors"


def clip_eigenvalues(covariance: np.ndarray) -> np.ndarray:
    """Set negative eigenvalues to zero, as sandwich's `fix = TRUE` does."""
    if not np.isfinite(covariance).all():
        return covariance
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    is_negative = eigenvalues < 0
    directions = eigenvectors[:, is_negative]
    return np.asarray(covariance - directions * eigenvalues[is_negative] @ directions.T)


def validate_covariance(model: FittedModel, matrix: CovarianceMatrix) -> np.ndarray:
    """Validate a user's covariance matrix, and return its block for the estimable coefficients."""
    names, size = model.estimable_names, model.design.column_count
    expected = f"one of {', '.join(COVARIANCE_KINDS[:-2])}, or a matrix of {size} rows and columns"
    if isinstance(matrix, pd.DataFrame) and not isinstance(matrix.columns, pd.RangeIndex):
        if absent := [name for name in names if name not in matrix or name not in matrix.index]:
            raise OlslabError(f"`vcov` has no row and column for {absent[0]}.")
        if extra := [name for name in matrix if name not in model.design.column_names]:
            raise OlslabError(f"`vcov` is another model's: this one has no coefficient {extra[0]}.")
        if not list(matrix) == list(matrix.index) == model.design.column_names:
            matrix = matrix.loc[names, names]
    values = convert_to_floats("vcov", matrix, expected)
    if values.shape == (size, size):
        values = values[np.ix_(model.estimable_columns, model.estimable_columns)]
    if values.shape != (model.rank, model.rank):
        actual = f"the shape {values.shape}" if values.ndim else describe_value(matrix)
        raise OlslabError(f"`vcov` must be {expected}; got {actual}.")
    std_errors = np.sqrt(np.abs(values.diagonal()))
    if (is_asymmetric := np.abs(values - values.T) > 1e-5 * np.outer(std_errors, std_errors)).any():
        i, j = np.argwhere(is_asymmetric)[0]
        raise OlslabError(
            f"`vcov` is not symmetric: entries ({names[i]}, {names[j]}) and "
            f"({names[j]}, {names[i]}) are {values[i, j]:g} and {values[j, i]:g}."
        )
    if isinstance(matrix, pd.DataFrame) and ESTIMATES_KEY in matrix.attrs:
        source_coef = np.array([matrix.attrs[ESTIMATES_KEY].get(name, 0) for name in names])
        if (np.abs(source_coef - model.coef) > 1e-6 * (std_errors + np.abs(model.coef))).any():
            raise OlslabError(
                "`vcov` is another model's: it comes from a fit with other estimates."
            )
    return values


def compute_covariance_root(covariance: np.ndarray) -> np.ndarray:
    """Return A with A A' = `covariance`. Unlike Cholesky, this allows a singular matrix."""
    if not np.isfinite(covariance).all():
        return np.full(covariance.shape, np.nan)
    scales = np.sqrt(np.abs(covariance.diagonal()))
    scales[scales == 0] = 1
    eigenvalues, eigenvectors = np.linalg.eigh(covariance / np.outer(scales, scales))
    if eigenvalues.min(initial=0) < -1e-6:
        raise IndefiniteCovarianceError(
            "`vcov` is not positive semidefinite. If it is clustered in several ways, "
            "fit.vcov(..., fix=True) or --fix-vcov sets its negative eigenvalues to zero."
        )
    eigenvalues = np.where(eigenvalues > 1e-15 * len(eigenvalues), eigenvalues, 0)
    return np.asarray(scales[:, None] * eigenvectors * np.sqrt(eigenvalues))


def _compute_score_residuals(model: FittedModel) -> np.ndarray:
    residuals, weights = model.compute_residuals("working"), model.working_weights
    if not model.df_residual:
        return np.full(len(residuals), np.nan)
    return residuals if weights is None else weights * residuals


def _compute_scores(model: FittedModel) -> np.ndarray:
    residuals = _compute_score_residuals(model)
    scores = np.empty((model.design.row_count, model.rank), order="F")

    def fill_block(rows: slice) -> None:
        np.multiply(model.compute_q_block(rows), residuals[rows, None], out=scores[rows])

    map_blocks(fill_block, model.design.row_count, model.design.column_count)
    return scores


MAX_DIMENSIONS = 8  # the covariance has a term for each subset of the dimensions


def encode_cluster_dimensions(
    cluster: object, data: pd.DataFrame, frame: ModelFrame
) -> list[np.ndarray]:
    """Return the codes of the rows of `frame` in each dimension of `cluster`; −1 is missing."""
    try:
        dimensions = _split_dimensions(cluster, data, len(frame.rows))
        if not 1 <= len(dimensions) <= MAX_DIMENSIONS:
            raise DataError(f"give 1 to {MAX_DIMENSIONS} variables, not {len(dimensions)}.")
        return [
            encode_clusters(_align_series(dimension, data, frame.rows), data, frame.row_indices)
            for dimension in dimensions
        ]
    except OlslabError as error:
        raise type(error)(f"In `cluster`: {error}") from None


def _split_dimensions(cluster: object, data: pd.DataFrame, row_count: int) -> list[RowArgument]:
    if isinstance(cluster, str):
        return [cluster] if cluster in data else [*_split_formula(cluster)]
    if isinstance(cluster, pd.DataFrame | Mapping):
        return [column for _, column in cluster.items()]
    if isinstance(cluster, list | tuple):
        if len(cluster) not in (len(data), row_count):
            return [part for item in cluster for part in _split_dimensions(item, data, row_count)]
        if all(isinstance(item, str) and item in data for item in cluster):
            return list(cluster)
    if isinstance(cluster, pd.Series):
        return [cluster]
    # A list keeps its objects, since NumPy would convert NaN among strings to text.
    array = np.asarray(cluster, dtype=object if isinstance(cluster, list | tuple) else None)
    return list(array.T) if array.ndim == 2 else [array]


def _split_formula(text: str) -> list[str]:
    """Return the variables of a one-sided formula, whose tilde is optional with +, * or :."""
    right_side = text.strip().removeprefix("~")
    node = parse_expression(right_side)
    has_terms = isinstance(node, OperatorChain) and any(
        operator in "+*:" for operator, _ in node.rest
    )
    if not has_terms and right_side == text.strip():
        return [text]
    terms = expand_formula(f"`(response)` ~ {right_side}", ())
    if terms.terms != tuple(frozenset([i]) for i in range(1, len(terms.variables))):
        raise FormulaError(
            f"{text!r} is ambiguous. Write ~a + b for two-way clustering, ~interaction(a, b) "
            "for one cluster per combination, or arithmetic inside I()."
        )
    return list(terms.labels[1:])


def _align_series(values: RowArgument, data: pd.DataFrame, used_rows: pd.Index) -> RowArgument:
    """Align a Series by row name, or by position if it has pandas' default index."""
    if not isinstance(values, pd.Series) or values.index.equals(data.index):
        return values
    if values.index.is_unique:
        if data.index.isin(values.index).all():
            return values
        if len(values) == len(used_rows) and used_rows.isin(values.index).all():
            return values.reindex(used_rows).to_numpy()
    if not (values.index.equals(used_rows) or values.index.equals(pd.RangeIndex(len(values)))):
        raise DataError("the Series has other row names than the data; pass its .to_numpy().")
    return values.to_numpy()
