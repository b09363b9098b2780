"""The components of a fit, as labelled pandas objects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from olslab.api.summary import format_note
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import Estimates
from olslab.models.base import ResidualType
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import ModelSpec, RegressionModel, require_linear_model
from olslab.r.output.generalized_model import build_glm_printout
from olslab.r.output.linear_model import format_lm
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, compute_model_digits
from olslab.r.output.renderer import TextReprMixin, render_printout
from olslab.r.syntax.deparse import deparse_expression, deparse_with_line_breaks
from olslab.validation import check_choice
lazy from olslab.models.r_components import compute_signed_r_factor, tabulate_model_frame
lazy from olslab.stats import influence


@dataclass(frozen=True, repr=False, eq=False)
class FitComponents(TextReprMixin):
    """The fields of `Fit`, and the members that only read the fitted model."""

    model: RegressionModel
    data: pd.DataFrame
    spec: ModelSpec

    @cached_property
    def estimates(self) -> Estimates:
        """The coefficients with their covariance."""
        return estimate_coefficients(self.model)

    @property
    def formula(self) -> str:
        """The formula as R deparses it."""
        return deparse_expression(self.model.frame.terms.formula)

    @property
    def call(self) -> str:
        """The Call of R's printout."""
        return deparse_with_line_breaks(self.spec.to_r_call(self.data))

    @property
    def coef(self) -> pd.Series:
        """The estimates by name; NaN where aliased or, in a GLM, not finite."""
        return pd.Series(self.estimates.values, self.model.design.column_names)

    @property
    def residuals(self) -> pd.Series:
        """Observed minus fitted values, by row name; for a GLM, deviance residuals."""
        return pd.Series(self.model.residuals, self.model.frame.rows)

    @property
    def weighted_residuals(self) -> pd.Series:
        """R's weighted.residuals(): times the root of the weight, without rows of weight 0."""
        return pd.Series(
            self.model.weighted_residuals[self.model.observation_selector],
            self.model.observation_names,
        )

    @property
    def fitted(self) -> pd.Series:
        """The predictions for the rows used, by row name."""
        return pd.Series(self.model.fitted, self.model.frame.rows)

    @property
    def rank(self) -> int:
        """The number of coefficients that could be estimated."""
        return self.model.rank

    @property
    def df_residual(self) -> int:
        """The number of observations minus the rank."""
        return self.model.df_residual

    @property
    def qr(self) -> pd.DataFrame:
        """R's qr.R(fit$qr), for the estimable columns."""
        return pd.DataFrame(
            compute_signed_r_factor(self.model)[:, :-1],
            self.model.estimable_names,
            self.model.estimable_names,
        )

    @property
    def effects(self) -> pd.Series:
        """The leading values of R's fit$effects: one for each estimable column."""
        return pd.Series(compute_signed_r_factor(self.model)[:, -1], self.model.estimable_names)

    @property
    def success_level(self) -> str | None:
        """The level, or the first column of cbind(), that a binomial model counts as success."""
        if isinstance(self.model, GeneralizedLinearModel) and self.model.family.is_binomial:
            return self.model.encoded_response.success_label or "1"
        return None

    def get_residuals(self, type: ResidualType | None = None) -> pd.Series:
        """Return R's residuals(fit, type).

        Parameters
        ----------
        type : str, optional
            "deviance", "pearson", "working" or "response". The default is "deviance" for a GLM,
            and "response" otherwise.

        Returns
        -------
        Series
            One residual per row used, by row name.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.glm("am ~ wt", olslab.dataset("mtcars"), "binomial")
        >>> fit.get_residuals("pearson").iloc[:2].round(3).tolist()
        [0.473, 0.79]
        """
        if type is None:
            return self.residuals
        check_choice("type", type, ("deviance", "pearson", "working", "response"))
        return pd.Series(self.model.compute_residuals(type), self.model.frame.rows)

    def model_frame(self) -> pd.DataFrame:
        """Return R's model.frame().

        Returns
        -------
        DataFrame
            The variables after transformation, on the rows used.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.model_frame().shape
        (50, 2)
        """
        return tabulate_model_frame(self.model.frame).copy()

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the estimable columns, the response minus any offset, and the weights."""
        frame = require_linear_model(self.model, "arrays()").frame
        x = self.model.design.build_block()[:, self.model.estimable_columns]
        weights = frame.weights_or_ones.copy()
        return x, frame.response_minus_offset.copy(), weights

    def model_matrix(self) -> pd.DataFrame:
        """Return the design matrix.

        Returns
        -------
        DataFrame
            One column per coefficient.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> list(fit.model_matrix())
        ['(Intercept)', 'speed']
        """
        design = self.model.design
        return pd.DataFrame(
            design.build_block(), self.model.frame.rows, design.column_names, copy=False
        )

    def glance(self) -> dict[str, float]:
        """Return the statistics of the whole fit.

        Returns
        -------
        dict
            R², σ, the F test and the likelihood, under broom's names. For a GLM: the deviances,
            likelihood, `dispersion`, `iterations` and `converged`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> round(fit.glance()["r_squared"], 4)
        0.6511
        """
        return dict(self.model.fit_statistics)

    def influence(self) -> pd.DataFrame:
        """Return the influence measures of each observation.

        Returns
        -------
        DataFrame
            `hat`, `rstandard`, `rstudent`, `cooks_distance`, `dffits` and `covratio`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> round(float(fit.influence()["cooks_distance"].max()), 4)
        0.3404
        """
        table = influence.compute_influence_measures(self.model).T
        return pd.DataFrame(
            table, self.model.observation_names, influence.INFLUENCE_MEASURES, copy=False
        )

    def dfbetas(self) -> pd.DataFrame:
        """Return each observation's effect on each coefficient, in standard errors.

        Returns
        -------
        DataFrame
            One column per estimable coefficient.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.dfbetas().iloc[0].round(2).tolist()
        [0.09, -0.09]
        """
        return pd.DataFrame(
            influence.compute_dfbetas(self.model),
            self.model.observation_names,
            self.model.estimable_names,
            copy=False,
        )

    def __str__(self) -> str:
        model, names = self.model, self.model.design.column_names
        if not isinstance(model, GeneralizedLinearModel):
            return format_lm(self.call, names, self.estimates.values)
        printout = build_glm_printout(
            self.call,
            names,
            self.estimates.values,
            model.fit_statistics,
            model.frame.missing_row_count,
            compute_model_digits(DEFAULT_PRINT_DIGITS),
        )
        return "\n\n".join([render_printout(printout), *map(format_note, model.warning_messages)])
