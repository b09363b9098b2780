"""A fit's bootstrap, permutation test and cross-validation."""

from collections.abc import Sequence

import pandas as pd

from olslab.api.fit_inference import FitInference
from olslab.errors import OlslabError, warn_user
from olslab.inference.estimates import compute_critical_value
from olslab.models.linear import LinearModel
from olslab.r.random import check_integer
from olslab.validation import check_numbers, describe_value
lazy from olslab.api.resampling_results import (
    BootstrapResult,
    CrossValidationResult,
    PermutationTestResult,
)
lazy from olslab.inference.resampling.bootstrap import draw_bootstrap_coefficients
lazy from olslab.inference.resampling.cross_validation import compute_losses, predict_held_out_rows
lazy from olslab.inference.resampling.permutation import permute_residuals

MAX_REPLICATES = 1_000_000
MAX_DRAW_CELLS = 100_000_000  # replicates × coefficients


class FitResampling(FitInference):
    """The methods of `Fit` that refit it to random draws, which are R's for the same seed."""

    def bootstrap_coefficients(
        self, replicates: int = 999, *, seed: int = 1, level: float = 0.95
    ) -> BootstrapResult:
        """Refit to resamples of the data's rows, drawn with replacement.

        Parameters
        ----------
        replicates : int
            The number of resamples.
        seed : int
            The argument of R's `set.seed()`.
        level : float
            The confidence level of the percentile limits.

        Returns
        -------
        BootstrapResult
            `.table` has the errors and limits, `.draws` each resample's estimates, and
            `.glance()` the counts of resamples that lost a level, separated or failed.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.bootstrap_coefficients(499, seed=7).table["std_error"].round(2).tolist()
        [5.64, 0.41]
        """
        names = self.model.design.column_names
        maximum = min(MAX_REPLICATES, MAX_DRAW_CELLS // max(len(names), 1))
        check_integer("replicates", replicates, 2, maximum)
        check_numbers(level=level)
        compute_critical_value(level, None)  # rejects a bad level before the refits
        draws, statuses, last_error = draw_bootstrap_coefficients(
            self.model, self.data, int(replicates), seed
        )
        table = pd.DataFrame(draws, columns=names, copy=False)
        result = BootstrapResult(self.coef, table, statuses, last_error, level, seed)
        if notes := result.build_notes():
            warn_user(" ".join(notes))
        return result

    def run_permutation_test(
        self, term: str | Sequence[str], replicates: int = 999, *, seed: int = 1
    ) -> PermutationTestResult:
        """Test a term of a linear model by permuting the residuals of the fit without it.

        Parameters
        ----------
        term : str or list of str
            A term, or several to test jointly.
        replicates : int
            The number of permutations.
        seed : int
            The argument of R's `set.seed()`.

        Returns
        -------
        PermutationTestResult
            `.table` has F and its Freedman–Lane p-value, and `.draws` each permutation's F.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.run_permutation_test("speed", 99, seed=1).table["p_value"].tolist()
        [0.01]
        """
        if not isinstance(self.model, LinearModel):
            raise OlslabError(
                "run_permutation_test() is for linear models: the residuals of a GLM are not "
                "exchangeable. Use drop1() or bootstrap_coefficients()."
            )
        names = list(term) if isinstance(term, list | tuple) else [term]
        term_names = [name for name in names if isinstance(name, str)]
        if not names or len(term_names) < len(names):
            raise OlslabError(
                f"`term` must be a term or a list of them; got {describe_value(term)}."
            )
        check_integer("replicates", replicates, 1, MAX_REPLICATES)
        test = permute_residuals(self.model, term_names, int(replicates), seed)
        row = {"term": test.label, "df": test.df, "df_residual": self.df_residual}
        row |= {"statistic": test.statistic, "p_value": test.p_value}
        return PermutationTestResult(pd.DataFrame([row]), test.replicates, seed)

    def cross_validate(self, folds: int = 10, *, seed: int = 1) -> CrossValidationResult:
        """Estimate the error of predictions for new rows.

        Parameters
        ----------
        folds : int
            The number of folds. The number of rows used gives leave-one-out.
        seed : int
            The argument of R's `set.seed()`.

        Returns
        -------
        CrossValidationResult
            `.glance()` has `rmse`, `mae`, `mean_deviance` and, for a binomial fit, `log_loss`;
            `.table` has them by fold, and `.predictions` each row's held-out prediction.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> round(fit.cross_validate(folds=5, seed=1).glance()["rmse"], 2)
        15.45
        """
        check_integer("folds", folds, 2, self.model.design.row_count)
        rows, statuses, last_error = predict_held_out_rows(self.model, self.data, int(folds), seed)
        losses = compute_losses(self.model, rows)
        result = CrossValidationResult(rows, losses, statuses, last_error, seed)
        if notes := result.build_notes():
            warn_user(" ".join(notes))
        return result
