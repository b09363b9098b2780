"""lm(), glm() and `Fit`: fitting, refitting and saving models."""

import os
import warnings
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from olslab.api.fit_inference import convert_table_argument
from olslab.api.fit_model_tests import FitModelTests, format_scope
from olslab.errors import DataError, OlslabError, format_suggestion, warn_user
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import DEFAULT_MAX_ITERATIONS
from olslab.models.spec import ModelSpec, RegressionModel, RowArgument, require_linear_model
from olslab.r.values import ContrastSpec
from olslab.validation import check_numbers, check_string, describe_value
lazy from olslab.api.anova_tables import FTestTable
lazy from olslab.inference import stepwise
lazy from olslab.models.standardization import standardize_model
lazy from olslab.storage.migrations.fits import FIT_FORMAT, SavedFit, read_saved_fit


def lm(
    formula: str,
    data: object,
    weights: RowArgument | None = None,
    tol: float = 1e-7,
    *,
    subset: RowArgument | None = None,
    contrasts: Mapping[str, ContrastSpec] | None = None,
) -> Fit:
    """Fit a linear model as R's lm() does.

    Parameters
    ----------
    formula : str
        An R formula, such as "y ~ x + g".
    data : table
        A DataFrame, a dict of columns, or a polars or Arrow table.
    weights : str or vector, optional
        A column name, an R expression or one weight per row.
    tol : float
        A column is aliased if its residual on earlier columns is below `tol` × its norm.
    subset : str or vector, optional
        An R condition, booleans, row names, or row numbers from 1.
    contrasts : mapping, optional
        For each factor, a coding such as "contr.sum", or named lists of weights.

    Returns
    -------
    Fit
        The fitted model. An aliased coefficient is NaN.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    >>> fit.coef.round(2).tolist()
    [-17.58, 3.93]
    """
    check_numbers(tol=tol)
    spec = ModelSpec(formula, weights, subset, tol, contrasts)
    table = convert_table_argument("data", data)
    _check_arguments(spec, table)
    return Fit.from_spec(spec, table)


def glm(
    formula: str,
    data: object,
    family: str = "gaussian",
    link: str | None = None,
    *,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    contrasts: Mapping[str, ContrastSpec] | None = None,
    maxit: int = DEFAULT_MAX_ITERATIONS,
) -> Fit:
    """Fit a generalized linear model as R's glm() does.

    Parameters
    ----------
    formula : str
        An R formula, such as "y ~ x + offset(log(exposure))". A binomial response is 0/1, logical,
        a factor, text with two values, cbind(successes, failures), or a proportion with `weights`.
    data : table
        A DataFrame, a dict of columns, or a polars or Arrow table.
    family : str
        "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial" or
        "quasipoisson".
    link : str, optional
        Such as "probit" or "log"; by default, R's for the family.
    weights, subset, contrasts : optional
        As for `lm`.
    maxit : int
        The largest number of iterations.

    Returns
    -------
    Fit
        The fitted model. A coefficient is NaN if it is aliased or, with a warning, if separation
        or non-convergence leaves it without an estimate.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.glm("am ~ wt", olslab.dataset("mtcars"), family="binomial")
    >>> fit.coef.round(2).tolist()
    [12.04, -4.02]
    """
    check_string("family", family, "binomial")
    spec = ModelSpec(
        formula, weights, subset, contrasts=contrasts, family=family, link=link, maxit=maxit
    )
    table = convert_table_argument("data", data)
    _check_arguments(spec, table)
    return Fit.from_spec(spec, table)


def anova(*fits: Fit) -> FTestTable:
    """Test the terms of one fit in order, or each of several fits against the previous one.

    Parameters
    ----------
    *fits : Fit
        One fit, or several nested fits.

    Returns
    -------
    FTestTable
        R's table; `.table` has the numbers.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    >>> olslab.anova(fit.update(". ~ 1"), fit).table["statistic"].round(2).tolist()
    [nan, 89.57]
    """
    if not (fits and isinstance(fits[0], Fit)):
        raise OlslabError("`fits` must be fits from lm() or glm(), as in anova(small, large).")
    return fits[0].anova(*fits[1:])


def load_fit(path: str | os.PathLike[str], key: str | int | None = None) -> Fit:
    """Open a fit that this version or an earlier one pickled.

    Parameters
    ----------
    path : str or path
        The pickle. Unpickling can run code, so open only files that you trust.
    key : str or int, optional
        The key or index of the fit, if the file holds a dict or a list.

    Returns
    -------
    Fit
        The model, fitted again to the saved columns.

    Examples
    --------
    >>> import olslab
    >>> import pathlib, pickle, tempfile
    >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "fit.pickle")
    ...     _ = path.write_bytes(pickle.dumps(fit))
    ...     restored = olslab.load_fit(path)
    >>> restored.coef.round(2).tolist()
    [-17.58, 3.93]
    """
    if not isinstance(path, str | os.PathLike):
        raise OlslabError(f"`path` must be a string or a path; got {describe_value(path)}.")
    return _restore_fit(read_saved_fit(Path(path).expanduser(), key))


class Fit(FitModelTests):
    """A fitted model, from `lm` or `glm`. Each table is computed on request."""

    __module__ = "olslab"  # the public path, which is the one that a pickle records

    @classmethod
    def from_spec(cls, spec: ModelSpec, data: pd.DataFrame) -> Fit:
        """Fit `spec` to `data`, with a warning if the fit is perfect or has not converged."""
        # Unpickling refits `spec`, so it must not share arrays that the caller can change.
        spec = replace(spec, weights=copy(spec.weights), subset=copy(spec.subset))
        model = spec.fit_model(data)
        if model.is_perfect_fit:
            no_df_reason = "no residual degrees of freedom remain"
            reason = "the fit is perfect" if model.df_residual else no_df_reason
            warnings.warn(f"Errors, tests and intervals mean nothing: {reason}.", stacklevel=3)
        _warn_about_convergence(model)
        return cls(model, data, spec)

    def update(self, formula: str | None = None, data: object = None, **arguments: Any) -> Fit:
        """Refit with another formula, other data or other arguments.

        Parameters
        ----------
        formula : str, optional
            A dot stands for that side of this fit's formula, as in ". ~ . - x".
        data : table, optional
            By default, this fit's data.
        **arguments : object
            Other arguments of `lm` or `glm`, to replace this fit's.

        Returns
        -------
        Fit
            The new fit.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.update(". ~ 1").coef.round(2).tolist()
        [42.98]
        """
        table, spec = self.data if data is None else convert_table_argument("data", data), self.spec
        if unknown_names := set(arguments) - set(vars(spec)):
            name = min(unknown_names)
            raise OlslabError(
                f"{spec.function_name}() has no argument {name!r}. "
                f"{format_suggestion(name, vars(spec))}"
            )
        check_numbers(tol=arguments.get("tol", spec.tol))
        if formula is not None:
            check_string("formula", formula, ". ~ . - x")
            terms = self.model.frame.terms.update_formula(formula, tuple(map(str, table)))
            spec = spec.with_formula(terms.format_formula(terms.terms), table)
        if "family" in arguments:  # as in R, the old link belongs to the old family
            arguments = {"link": None} | arguments
        spec = replace(spec, **arguments)
        _check_arguments(spec, table)
        return Fit.from_spec(spec, table)

    def step(
        self,
        scope: str | Fit | Mapping[str, str | Fit | None] | None = None,
        direction: stepwise.SearchDirection | None = None,
        k: float = 2,
    ) -> Fit:
        """Select terms by a stepwise search on AIC.

        Parameters
        ----------
        scope : str, Fit or mapping, optional
            The largest model, or {"lower": ..., "upper": ...}.
        direction : str, optional
            "both", "backward" or "forward"; "backward" by default if there is no `scope`.
        k : float
            The penalty per parameter: 2 for AIC, log(n) for BIC.

        Returns
        -------
        Fit
            The selected fit. Its p-values ignore the selection, so they are too small.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("mpg ~ .", olslab.dataset("mtcars"))
        >>> fit.step().formula
        'mpg ~ wt + qsec + am'
        """
        check_numbers(k=k)
        formulas: stepwise.SearchScope | None = None
        if isinstance(scope, Mapping):
            formulas = {key: format_scope(x) for key, x in scope.items() if x is not None}
        elif scope is not None:
            formulas = format_scope(scope)
        spec, model = stepwise.select_stepwise(
            self.model, self.spec, self.data, formulas, direction, k
        )
        _warn_about_convergence(model)
        return Fit(model, self.data, spec)

    def standardized(self) -> Fit:
        """Refit the model on z-scores.

        Returns
        -------
        Fit
            A fit whose slopes are in standard deviations.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> round(float(fit.standardized().coef["speed"]), 4)
        0.8069
        """
        model = require_linear_model(self.model, "standardized()")
        return Fit.from_spec(*standardize_model(model, self.spec, self.data))

    def __getstate__(self) -> SavedFit:
        """Return the arguments of the fit, without the columns that the model does not use."""
        source_columns = self.model.frame.source_columns
        used_columns = [name for name in self.data if str(name) in source_columns]
        data = self.data[used_columns].copy()
        data.attrs = {name: value for name, value in data.attrs.items() if name in used_columns}
        arguments = {name: _strip_metadata(value) for name, value in vars(self.spec).items()}
        return SavedFit(format=FIT_FORMAT, arguments=arguments, data=data, rss=self.model.deviance)

    def __setstate__(self, state: SavedFit) -> None:
        vars(self).update(vars(_restore_fit(state)))


__test__ = {"Fit": Fit}  # doctest would otherwise skip a class of another `__module__`


def _warn_about_convergence(model: RegressionModel) -> None:
    if isinstance(model, GeneralizedLinearModel):
        for message in model.warning_messages:
            warn_user(message)


def _restore_fit(saved_fit: SavedFit) -> Fit:
    if saved_fit["format"] > FIT_FORMAT:
        raise DataError(
            f"The fit was saved in format {saved_fit['format']}, and this version reads formats "
            f"up to {FIT_FORMAT}. Upgrade olslab."
        )
    spec, data = ModelSpec(**saved_fit["arguments"]), saved_fit["data"]
    model = spec.fit_model(data)
    if not (
        model.is_perfect_fit or np.isclose(model.deviance, saved_fit["rss"], rtol=1e-6, atol=0)
    ):
        quantity = "residual sum of squares" if spec.family is None else "deviance"
        warn_user(
            f"The saved fit had the {quantity} {saved_fit['rss']:.7g}, but fitting "
            f"its saved data and arguments gives {model.deviance:.7g}."
        )
    return Fit(model, data, spec)


def _strip_metadata(value: object) -> object:
    """Remove a Series' `attrs`, which describe the other columns of its table too."""
    if isinstance(value, pd.Series):
        return pd.Series(value.array, value.index)
    return dict(value) if isinstance(value, Mapping) else value


def _check_arguments(spec: ModelSpec, data: pd.DataFrame) -> None:
    for name, value in (("weights", spec.weights), ("subset", spec.subset)):
        if isinstance(value, str):
            if value not in data and value.lstrip().startswith("~"):
                raise OlslabError(f"`{name}` must be an expression with no tilde; got {value!r}.")
        elif value is not None and not _is_vector(value):
            raise OlslabError(
                f"`{name}` must be an R expression or a vector; got {describe_value(value)}."
            )
    if not all(isinstance(k, str) and v is not None for k, v in (spec.contrasts or {}).items()):
        raise OlslabError("`contrasts` must map factor names to codings: {'g': 'contr.sum'}.")


def _is_vector(value: object) -> bool:
    if hasattr(value, "shape"):
        return len(value.shape) == 1
    return (
        is_list_like(value) and isinstance(value, Collection) and not any(map(is_list_like, value))
    )
