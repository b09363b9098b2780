"""A fit's marginal means, slopes, marginal effects and plots."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from olslab.api.fit_resampling import FitResampling
from olslab.inference.covariance import VcovArgument
from olslab.validation import (
    check_numbers,
    check_string,
)
lazy from olslab.api.marginal_effects import MarginalEffects
lazy from olslab.api.marginal_means import MarginalMeans
lazy from olslab.plotting.fit_plots import plot_fit

type ColumnNames = str | Sequence[str] | None


class FitEffects(FitResampling):
    """The methods of `Fit` that show the effects of its predictors."""

    def means(
        self,
        names: ColumnNames = None,
        by: ColumnNames = None,
        at: Mapping[str, object] | None = None,
        level: float = 0.95,
        vcov: VcovArgument = "classical",
        *,
        type: Literal["link", "response"] = "link",
        weights: Literal["equal", "proportional"] = "equal",
    ) -> MarginalMeans:
        """Return marginal means, averaged over other factors, with covariates at their means.

        Parameters
        ----------
        names : str or list of str, optional
            The predictors whose levels define the means.
        by : str or list of str, optional
            The predictors that define groups of results.
        at : mapping, optional
            Values of predictors, in place of their means or all their levels.
        level : float
            The confidence level.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.
        type : str
            "response" inverts the link, and a log(), sqrt() or scale() of the response.
        weights : str
            "proportional" weights the levels that are averaged over by their frequencies.

        Returns
        -------
        MarginalMeans
            emmeans' table, with `pairs`, `contrast` and `plot`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("breaks ~ wool + tension", olslab.dataset("warpbreaks"))
        >>> fit.means("tension").table["estimate"].round(2).tolist()
        [36.39, 26.39, 21.67]
        """
        check_numbers(level=level)
        return MarginalMeans.from_model(
            self.model, names, by, at, level, vcov, type=type, weights=weights
        )

    def slopes(
        self,
        along: str,
        by: ColumnNames = None,
        at: Mapping[str, object] | None = None,
        level: float = 0.95,
        vcov: VcovArgument = "classical",
        *,
        weights: Literal["equal", "proportional"] = "equal",
    ) -> MarginalMeans:
        """Return the slope of the linear predictor in `along`, at each level or value of `by`.

        Parameters
        ----------
        along : str
            A numeric predictor, or a function of one.
        by : str or list of str, optional
            The predictors that define groups of results.
        at : mapping, optional
            Values of predictors, in place of their means or all their levels.
        level : float
            The confidence level.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.
        weights : str
            "proportional" weights the levels that are averaged over by their frequencies.

        Returns
        -------
        MarginalMeans
            emtrends' table, with `pairs`, `contrast` and `plot`.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.slopes("speed").table["estimate"].round(2).tolist()
        [3.93]
        """
        check_string("along", along, "x")
        check_numbers(level=level)
        return MarginalMeans.from_model(
            self.model, by, None, at, level, vcov, along, weights=weights
        )

    def compute_marginal_effects(
        self, variables: ColumnNames = None, level: float = 0.95, vcov: VcovArgument = "classical"
    ) -> MarginalEffects:
        """Return each predictor's effect on the mean response, averaged over the rows.

        Parameters
        ----------
        variables : str or list of str, optional
            Columns of the data; by default, all the predictors.
        level : float
            The confidence level.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`.

        Returns
        -------
        MarginalEffects
            marginaleffects' avg_slopes(): a number's slope, or the change from a factor's first
            level to each other level. Tests and limits are normal.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("mpg ~ log(hp) * factor(am)", olslab.dataset("mtcars"))
        >>> fit.compute_marginal_effects("hp").table["estimate"].round(4).tolist()
        [-0.0774]
        """
        check_numbers(level=level)
        return MarginalEffects.from_model(self.model, self.data, variables, level, vcov)

    def plot(
        self, which: str = "plot_lm", ax: Axes | Sequence[Axes] | np.ndarray | None = None
    ) -> Figure:
        """Draw a figure of the model or its diagnostics.

        Parameters
        ----------
        which : str
            "effects", "added_variables", or the name of a lesson's figure, such as "qq". The
            default is R's plot(fit).
        ax : Axes or sequence of Axes, optional
            The matplotlib axes to draw on, one for each panel; by default, those of a new figure.

        Returns
        -------
        Figure
            A matplotlib figure.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> len(fit.plot().axes)
        4
        """
        check_string("which", which, "qq")
        return plot_fit(self.model, self.data, which, ax)
