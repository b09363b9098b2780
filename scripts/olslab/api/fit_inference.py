"""The tests, intervals and predictions of one fit."""

import warnings
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd

from olslab.api.fit_components import FitComponents
from olslab.api.summary import ModelSummary
from olslab.data.conversion import to_dataframe
from olslab.errors import OlslabError
from olslab.inference import covariance
from olslab.inference.coefficients import (
    compute_marginal_estimates,
    estimate_coefficients,
    is_classical_vcov,
)
from olslab.inference.covariance import VcovArgument, encode_cluster_dimensions
from olslab.inference.estimates import compute_critical_value
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import RowArgument, require_linear_model
from olslab.validation import (
    check_boolean,
    check_choice,
    check_numbers,
    check_string,
    describe_value,
)
lazy from olslab.api import anova_tables
lazy from olslab.api.anova_tables import FTestTable
lazy from olslab.inference.anova import compute_effect_sizes, parse_anova_type
lazy from olslab.inference.deviance import TestName
lazy from olslab.inference.prediction import (
    RESIDUAL_VARIANCE_BY_INTERVAL,
    PredictionScale,
    compute_predictions,
)
lazy from olslab.inference.profile import compute_profile_limits
lazy from olslab.inference.transformations import estimate_box_cox


class FitInference(FitComponents):
    """The methods of `Fit` that involve no other fit."""

    def tidy(
        self,
        vcov: VcovArgument = "classical",
        *,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """Return the t or z test of each coefficient.

        Parameters
        ----------
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.
        conf_int : bool
            Whether to add the limits of `confint`, as `conf_low` and `conf_high`.
        conf_level : float
            Their confidence level.
        exponentiate : bool
            Whether to exponentiate the estimates and limits, as for odds ratios and rate ratios.
            As in broom, `std_error` stays on the scale of the coefficients.

        Returns
        -------
        DataFrame
            `term`, `estimate`, `std_error`, `statistic` and `p_value`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.tidy()["std_error"].round(2).tolist()
        [6.76, 0.42]
        """
        check_boolean("conf_int", conf_int)
        check_boolean("exponentiate", exponentiate)
        check_numbers(conf_level=conf_level)
        columns = dict(compute_marginal_estimates(self.model, vcov).t_tests)
        if conf_int:
            lower, upper = self.confint(conf_level, vcov=vcov).to_numpy().T
            columns |= {"conf_low": lower, "conf_high": upper}
        if exponentiate:
            for name in columns.keys() & {"estimate", "conf_low", "conf_high"}:
                with np.errstate(over="ignore"):
                    columns[name] = np.exp(columns[name])
        return pd.DataFrame({"term": self.model.design.column_names, **columns})

    def vcov(
        self,
        kind: str = "classical",
        *,
        cluster: object = None,
        lag: int | None = None,
        fix: bool = False,
    ) -> pd.DataFrame:
        """Return the covariance of the estimates.

        Parameters
        ----------
        kind : str
            "classical", "HC0" to "HC4", "cluster" or "NeweyWest".
        cluster : str, vector or list, optional
            A column, an R expression or a vector; a list or "~firm + year" is multi-way.
        lag : int, optional
            The largest lag, in rows, in the order of the data.
        fix : bool
            Whether to set negative eigenvalues to zero.

        Returns
        -------
        DataFrame
            One row and column per coefficient.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.vcov()["speed"].round(2).tolist()
        [-2.66, 0.17]
        """
        check_string("kind", kind, "HC3")
        check_boolean("fix", fix)
        model = self.model
        if (kind == "cluster", kind == "NeweyWest") != (cluster is not None, lag is not None):
            raise OlslabError(
                "The kind 'cluster' goes with `cluster=`, and 'NeweyWest' with `lag=`."
            )
        if cluster is None and lag is None:
            matrix = estimate_coefficients(model, kind).covariance
        else:
            root = model.covariance_root
            matrix = root @ self._compute_meat(cluster, lag) @ root.T
            matrix = covariance.clip_eigenvalues(matrix) if fix else matrix
            matrix = model.pad_aliased(model.pad_aliased(matrix).T)
        table = pd.DataFrame(matrix, model.design.column_names, model.design.column_names)
        estimates = dict(zip(model.estimable_names, model.coef.tolist(), strict=True))
        table.attrs[covariance.ESTIMATES_KEY] = estimates
        description = covariance.describe_standard_errors(kind, cluster, lag)
        table.attrs[covariance.DESCRIPTION_KEY] = description  # for compare()
        return table

    def _compute_meat(self, cluster: object, lag: int | None) -> np.ndarray:
        if cluster is None:
            return covariance.compute_newey_west_meat(self.model, lag)
        dimensions = encode_cluster_dimensions(cluster, self.data, self.model.frame)
        return covariance.compute_cluster_meat(self.model, dimensions)

    def confint(
        self,
        level: float = 0.95,
        method: Literal["t", "normal", "profile"] | None = None,
        vcov: VcovArgument = "classical",
    ) -> pd.DataFrame:
        """Return confidence intervals for the coefficients.

        Parameters
        ----------
        level : float
            The confidence level.
        method : str, optional
            "t", "normal" for R's confint.default(), or "profile" for a GLM's profile likelihood.
            By default "t" for lm(); for glm(), "profile", or "normal" with a robust `vcov`.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.

        Returns
        -------
        DataFrame
            `lower` and `upper`, by coefficient.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.confint().loc["speed"].round(2).tolist()
        [3.1, 4.77]
        """
        if not isinstance(level, Real):
            raise OlslabError(
                f"`level` must be one number; got {describe_value(level)}. "
                "For R's `parm`, select rows of the result: fit.confint().loc[names]."
            )
        check_choice("method", method, (None, "t", "normal", "profile"))
        model, is_classical = self.model, is_classical_vcov(vcov)
        if (
            isinstance(model, GeneralizedLinearModel)
            and is_classical
            and method in (None, "profile")
        ):
            lower, upper = compute_profile_limits(model, level)
        elif method == "profile":
            raise OlslabError("`method` 'profile' needs a fit from glm() and the classical `vcov`.")
        else:
            estimates = compute_marginal_estimates(model, vcov)
            df = {"t": self.df_residual, "normal": None, None: estimates.df}[method]
            lower, upper = estimates.compute_limits(compute_critical_value(level, df))
        return pd.DataFrame({"lower": lower, "upper": upper}, self.model.design.column_names)

    def predict(
        self,
        newdata: object = None,
        interval: Literal["confidence", "prediction"] | None = None,
        level: float = 0.95,
        *,
        std_error: bool = False,
        vcov: VcovArgument = "classical",
        weights: RowArgument | float | None = None,
        type: PredictionScale = "link",
    ) -> pd.DataFrame:
        """Predict the response or, for a GLM, the linear predictor or the mean response.

        Parameters
        ----------
        newdata : table or Series, optional
            The rows to predict; by default, the fitted rows.
        interval : str, optional
            "confidence" or "prediction".
        level : float
            The confidence level.
        std_error : bool
            Whether to add the column `std_error`.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.
        weights : float, str or vector, optional
            For a prediction interval; by default the fit's, evaluated on `newdata`.
        type : str
            For a GLM: "link", as in R, or "response" for probabilities or expected counts.

        Returns
        -------
        DataFrame
            `fit`, with `lwr` and `upr` if there is an `interval`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.predict({"speed": [10]}, interval="prediction").iloc[0].round(2).tolist()
        [21.74, -9.81, 53.3]
        """
        check_choice("interval", interval, (None, *RESIDUAL_VARIANCE_BY_INTERVAL))
        check_numbers(level=level)
        check_boolean("std_error", std_error)
        check_choice("type", type, ("link", "response"))
        if isinstance(newdata, pd.Series):  # a row is indexed by column names
            is_row = newdata.index.isin(self.data.columns).any()
            newdata = (
                pd.DataFrame([newdata.to_dict()], [newdata.name]) if is_row else newdata.to_frame()
            )
        cases = None if newdata is None else convert_table_argument("newdata", newdata)
        intervals = [interval] if interval else []
        predictions = compute_predictions(
            self.model,
            cases,
            intervals,
            level,
            vcov,
            bool(std_error),
            weights=weights,
            data=self.data,
            scale=type,
        )
        rows = self.model.frame.rows if cases is None else cases.index
        if self.rank < self.model.design.column_count and np.isnan(predictions["fit"]).any():
            index = int(np.isnan(predictions["fit"]).argmax())
            warnings.warn(
                f"The prediction for row {rows[index]} is NaN: "
                "it needs a coefficient that the data could not estimate, "
                "or a value that is missing.",
                stacklevel=2,
            )
        columns = {
            n.removeprefix(f"{interval}_"): c for n, c in predictions.items() if n != "distance"
        }
        return pd.DataFrame(columns, rows, copy=False)

    def summary(self, vcov: VcovArgument = "classical") -> ModelSummary:
        """Return R's summary(). The errors, t tests and F test all use `vcov`.

        Parameters
        ----------
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.

        Returns
        -------
        ModelSummary
            R's printout; `.table` has the coefficients.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.summary().table["statistic"].round(2).tolist()
        [-2.6, 9.46]
        """
        return ModelSummary.from_model(self.model, self.spec.to_r_call(self.data), vcov)

    def effect_sizes(self, type: int | str = 2) -> pd.DataFrame:
        """Return each term's partial PRE (η²) and partial ω².

        Parameters
        ----------
        type : int or str
            1 is sequential; 2 and 3 are car's, and 3 uses sum-to-zero contrasts.

        Returns
        -------
        DataFrame
            `pre` and `omega_sq`, by term.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.effect_sizes()["pre"].round(2).tolist()
        [0.65]
        """
        return compute_effect_sizes(
            require_linear_model(self.model, "effect_sizes()"), parse_anova_type(type)
        )

    def hypothesis(
        self,
        equations: object,
        vcov: VcovArgument = "classical",
        *,
        rhs: object = None,
        test: TestName | None = None,
    ) -> FTestTable:
        """Test linear equations in the coefficients jointly.

        Parameters
        ----------
        equations : str, list of str or matrix
            Equations such as "2*a = b", or a hypothesis matrix.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.
        rhs : float or vector, optional
            The right-hand side; 0 by default.
        test : str, optional
            "F" or "Chisq"; by default, χ² for a GLM and F otherwise.

        Returns
        -------
        FTestTable
            car's table. `.table` has the test, with the `estimate` of the left side minus the
            right side and its `std_error`; for several equations, `estimate_1` and so on.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.hypothesis("speed = 3").table["statistic"].round(2).tolist()
        [5.04]
        """
        return anova_tables.build_hypothesis_test(self.model, equations, vcov, rhs, test)

    def boxcox(self, level: float = 0.95) -> dict[str, float]:
        """Estimate the Box–Cox power of the response.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        dict
            `lambda`, with its `lower` and `upper` limits.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> round(fit.boxcox()["lambda"], 2)
        0.43
        """
        check_numbers(level=level)
        return estimate_box_cox(require_linear_model(self.model, "boxcox()"), level)


def convert_table_argument(name: str, data: object) -> pd.DataFrame:
    if len(getattr(data, "shape", ())) == 1:
        raise OlslabError(f"`{name}` must be a table; got {describe_value(data)}.")
    try:
        return to_dataframe(data)
    except OlslabError as error:
        raise type(error)(f"In `{name}`: {error}") from None
