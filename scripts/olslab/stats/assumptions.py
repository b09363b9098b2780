"""Tests of the assumptions of least squares.

Each takes a fit or its `model`, and returns a dict of numbers, or {"unavailable": reason} if the
test is undefined. With weights, it uses the weighted residuals, which should have equal variance.
"""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Concatenate, Protocol

import numpy as np
from scipy import special
lazy from scipy.stats import shapiro

from olslab.errors import OlslabError
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel, require_linear_model
from olslab.stats import autocorrelation, influence
from olslab.validation import describe_value

# The keys depend on the test, and on whether it is available.
type Result = dict[str, Any]

SHAPIRO_WILK_ROW_RANGE = (3, 5000)
PERFECT_FIT_REASON = "the model fits every row exactly, which leaves no residuals to examine"
TOO_FEW_ROWS_REASON = "there are too few rows beyond the number of coefficients"
CONSTANT_FITTED_REASON = "every row has the same fitted value"


class HasModel(Protocol):
    """`olslab.Fit`, which belongs to a higher layer."""

    @property
    def model(self) -> RegressionModel: ...


class AssumptionTest[**Parameters](Protocol):
    """A test that takes a fit or its model, and rejects a GLM."""

    def __call__(
        self, model: RegressionModel | HasModel, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result: ...


def _accept_fit[**Parameters](
    test: Callable[Concatenate[LinearModel, Parameters], Result],
) -> AssumptionTest[Parameters]:
    def run_test(
        model: RegressionModel | HasModel, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        fitted_model = getattr(model, "model", model)
        if not isinstance(fitted_model, LinearModel | GeneralizedLinearModel):
            raise OlslabError(f"`model` must be a fit from lm(); got {describe_value(model)}.")
        return test(require_linear_model(fitted_model, f"{test.__name__}()"), *args, **kwargs)

    update_wrapper(run_test, test)
    return run_test


@_accept_fit
def shapiro_wilk(model: LinearModel) -> Result:
    """Test the residuals for normality. W is near 1 if their Q-Q plot is straight.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.

    Returns
    -------
    dict
        `statistic` and `p_value`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"))
    >>> round(shapiro_wilk(fit)["statistic"], 4)
    0.9279
    """
    min_rows, max_rows = SHAPIRO_WILK_ROW_RANGE
    if not min_rows <= model.observation_count <= max_rows:
        return _build_unavailable_result(
            f"it is valid for {min_rows} to {max_rows:,} rows, "
            f"and there are {model.observation_count:,}"
        )
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    residuals = _get_weighted_residuals(model)
    if _is_constant(residuals, model):
        return _build_unavailable_result("all the residuals are equal")

    statistic, p_value = shapiro(residuals)
    return {"statistic": float(statistic), "p_value": float(p_value)}


@_accept_fit
def breusch_pagan(model: LinearModel) -> Result:
    """Test whether the variance depends on the predictors, by n R² of the squared residuals.

    This is the studentized form, which does not assume normal errors.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.

    Returns
    -------
    dict
        `statistic`, `df` and `p_value`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"))
    >>> round(breusch_pagan(fit)["statistic"], 4)
    0.8807
    """
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    if _is_constant(np.abs(_get_weighted_residuals(model)), model):
        return _build_unavailable_result("all the residuals are of the same size")
    squared_residuals = (model.weighted_residuals / model.sigma) ** 2
    weights = model.frame.weights
    observation_mask = None if weights is None else np.sign(weights)
    auxiliary = model.fit_auxiliary_regression(
        model.design.with_columns(add_intercept=True), squared_residuals, observation_mask
    )
    if auxiliary.rank == 1:
        return _build_unavailable_result("there is no predictor for the spread to depend on")
    explained = np.sum(auxiliary.r_factor[1:-1, -1] ** 2)
    return _build_chi_squared_result(
        model.observation_count * explained / (explained + auxiliary.rss), auxiliary.rank - 1
    )


@_accept_fit
def breusch_pagan_fitted(model: LinearModel) -> Result:
    """Test whether the variance depends on the fitted value, assuming normal errors.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.

    Returns
    -------
    dict
        `statistic`, `df` and `p_value`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"))
    >>> round(breusch_pagan_fitted(fit)["statistic"], 4)
    0.7012
    """
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    fitted = model.fitted[model.observation_selector]
    if _is_constant(fitted, model):
        return _build_unavailable_result(CONSTANT_FITTED_REASON)
    squared_residuals = _get_weighted_residuals(model) ** 2 / (model.rss / model.observation_count)
    explained = (
        np.sum(_standardize_values(fitted) * (squared_residuals - 1)) ** 2 / model.observation_count
    )
    return _build_chi_squared_result(explained / 2, 1)


@_accept_fit
def durbin_watson(model: LinearModel, order: np.ndarray | None = None) -> Result:
    """Test for positive autocorrelation of the residuals. Without any, the statistic is near 2.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.
    order : array of int, optional
        The indices that sort the rows.

    Returns
    -------
    dict
        `statistic` and `p_value`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    >>> round(durbin_watson(fit)["statistic"], 4)
    1.6762
    """
    indices = np.arange(model.design.row_count)
    order = indices if order is None else np.asarray(order)
    is_integer_vector = order.ndim == 1 and order.dtype.kind in "iu"
    if not (is_integer_vector and np.array_equal(np.sort(order), indices)):
        raise OlslabError(
            f"`order` must be a permutation of the indices 0 to {len(indices) - 1}. "
            "For R's order.by = x, pass np.argsort(x, stable=True)."
        )
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    if model.df_residual < 2:
        return _build_unavailable_result(TOO_FEW_ROWS_REASON)
    if model.frame.weights is not None:
        weights: np.ndarray = model.frame.weights[order]
        has_weight = weights > 0
        order = order[has_weight]
    statistic = float(np.sum(np.diff(model.weighted_residuals[order]) ** 2) / model.rss)
    return {
        "statistic": statistic,
        "p_value": autocorrelation.compute_durbin_watson_p_value(model, order, statistic),
    }


@_accept_fit
def reset(model: LinearModel) -> Result:
    """Run Ramsey's F test of adding the square and cube of the fitted values.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.

    Returns
    -------
    dict
        `statistic`, `df`, `df_residual` and `p_value`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    >>> round(reset(fit)["statistic"], 4)
    1.5554
    """
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    fitted = model.frame.response_minus_offset - model.residuals
    if _is_constant(fitted[model.observation_selector], model):
        return _build_unavailable_result(CONSTANT_FITTED_REASON)
    # With an intercept, centring leaves the test unchanged and makes the powers less collinear.
    z = _standardize_values(fitted) if model.design.has_intercept else fitted / np.abs(fitted).max()
    design = model.design.with_columns(z * z, z * z * z)
    augmented = model.fit_auxiliary_regression(design, model.residuals, model.frame.weights)
    df, df_residual = augmented.rank - model.rank, model.observation_count - augmented.rank
    if df < 1:
        return _build_unavailable_result(
            "the model can already follow any curve in its fitted values"
        )
    if df_residual < 1:
        return _build_unavailable_result(TOO_FEW_ROWS_REASON)
    reduction = np.sum(augmented.r_factor[model.rank : -1, -1] ** 2)
    is_exact = augmented.rss**0.5 <= 8 * (augmented.roundoff_error + model.roundoff_error)
    dispersion = 0.0 if is_exact else augmented.rss / df_residual
    statistic, p_value = map(
        float, model.family.test_deviance_reduction(reduction, df, dispersion, df_residual)
    )
    return {"statistic": statistic, "df": df, "df_residual": df_residual, "p_value": p_value}


@_accept_fit
def outlier_test(model: LinearModel, rstudent: np.ndarray | None = None) -> Result:
    """Test the largest studentized residual, with a Bonferroni adjustment.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.
    rstudent : array of float, optional
        The studentized residuals, if they are already computed.

    Returns
    -------
    dict
        `position`, `row`, `rstudent`, `p_value` and `bonferroni_p`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"))
    >>> outlier_test(fit)["row"]
    'Toyota Corolla'
    """
    if model.is_perfect_fit:
        return _build_unavailable_result(PERFECT_FIT_REASON)
    if rstudent is None:
        rstudent = influence.compute_influence_measures(model)[
            influence.INFLUENCE_MEASURES.index("rstudent")
        ]
    rstudent = np.asarray(rstudent)
    if rstudent.shape != (model.observation_count,):
        raise OlslabError(
            f"`rstudent` must hold the {model.observation_count} studentized residuals."
        )
    test_count = int(np.count_nonzero(~np.isnan(rstudent)))
    if not test_count:
        return _build_unavailable_result(TOO_FEW_ROWS_REASON)
    index = int(np.nanargmax(np.abs(rstudent)))
    p_value = float(2 * special.stdtr(model.df_residual - 1, -abs(rstudent[index])))
    return {
        "position": index,
        "rstudent": float(rstudent[index]),
        "p_value": p_value,
        "bonferroni_p": min(1.0, test_count * p_value),
        "row": str(model.observation_names[index]),
    }


@_accept_fit
def variance_inflation(model: LinearModel) -> Result:
    """Return each term's generalized variance inflation factor (GVIF).

    For one column this is the VIF, 1 / (1 − R²). `adjusted` is on the scale of a standard error.

    Parameters
    ----------
    model : Fit
        A fit from `olslab.lm`.

    Returns
    -------
    dict
        `terms`, each with `term`, `gvif`, `df` and `adjusted`, or `unavailable`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt + hp", olslab.dataset("mtcars"))
    >>> round(variance_inflation(fit)["terms"][0]["gvif"], 4)
    1.7666
    """
    terms, design = model.frame.terms, model.design
    if len(terms.terms) < 2:
        return _build_unavailable_result("it needs at least two terms")
    if model.rank < design.column_count:
        aliased = design.column_names[model.aliased_columns[0]]
        return _build_unavailable_result(f"{aliased} is an exact combination of other columns")
    # Below the intercept's row, R is the factor of the mean-centred predictors.
    centred_r_factor = model.centred_r_factor[design.has_intercept : -1, :-1]
    rows = []
    for number, term in enumerate(terms.terms, start=1):
        is_term_column = np.equal(design.assign, number)
        # The generalized variance of the term's estimates, relative to a model of that term alone.
        gvif = float(
            np.exp(
                _compute_log_gram_determinant(model.centred_covariance_root[is_term_column].T)
                + _compute_log_gram_determinant(centred_r_factor[:, is_term_column])
            )
        )
        df = int(is_term_column.sum())
        adjusted = gvif ** (1 / (2 * df))
        rows.append(
            {"term": terms.format_term_label(term), "gvif": gvif, "df": df, "adjusted": adjusted}
        )
    return {"terms": rows}


def _compute_log_gram_determinant(columns: np.ndarray) -> float:
    """Return log det(A'A), without forming A'A."""
    return float(2 * np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())


def _get_weighted_residuals(model: LinearModel) -> np.ndarray:
    return model.weighted_residuals[model.observation_selector]


def _is_constant(values: np.ndarray, model: LinearModel) -> bool:
    return bool(np.ptp(values) <= 8 * model.roundoff_error)


def _standardize_values(values: np.ndarray) -> np.ndarray:
    return np.asarray((values - values.mean()) / values.std())


def _build_chi_squared_result(statistic: float, df: int) -> Result:
    return {
        "statistic": float(statistic),
        "df": df,
        "p_value": float(special.chdtrc(df, statistic)),
    }


def _build_unavailable_result(reason: str) -> Result:
    return {"unavailable": reason}
