"""The tests of a fit against smaller and larger models."""

from olslab.api.fit_components import FitComponents
from olslab.api.fit_effects import FitEffects
from olslab.errors import OlslabError
from olslab.inference.coefficients import is_classical_vcov
from olslab.inference.covariance import VcovArgument
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import RegressionModel
from olslab.validation import check_choice, check_numbers, describe_value
lazy from olslab.api import anova_tables, deviance_tables
lazy from olslab.api.anova_tables import FTestTable
lazy from olslab.inference import stepwise
lazy from olslab.inference.anova import parse_anova_type
lazy from olslab.inference.deviance import TestName


class FitModelTests(FitEffects):
    """The methods of `Fit` that test its terms."""

    def anova(
        self,
        *others: FitComponents,
        type: int | str = 1,
        vcov: VcovArgument = "classical",
        test: TestName | None = None,
    ) -> FTestTable:
        """Test each term or, given `others`, each fit against the previous one.

        Parameters
        ----------
        *others : Fit
            Nested fits, each tested against the previous one.
        type : int or str
            1 is sequential; 2 and 3 are car's, and 3 uses sum-to-zero contrasts.
        vcov : str or matrix
            "classical", "HC0" to "HC4", or a matrix from `Fit.vcov`. With `others`, a robust one
            gives lmtest's waldtest(), and a matrix must be the larger fit's.
        test : str, optional
            "Chisq" or "F", for a GLM or a Wald test of `others`; by default, R's choice.

        Returns
        -------
        FTestTable
            R's table; `.table` has the numbers.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("breaks ~ wool + tension", olslab.dataset("warpbreaks"))
        >>> fit.anova(type=2).table["statistic"].round(2).tolist()
        [3.34, 7.54, nan]
        """
        model, anova_type = self.model, parse_anova_type(type)
        if others and not (
            anova_type == 1 and all(isinstance(other, FitComponents) for other in others)
        ):
            raise OlslabError("anova() takes either other fits, or `type=` and `vcov=` by name.")
        models = [fit.model for fit in (self, *others)]
        if others and not is_classical_vcov(vcov):
            return anova_tables.build_nested_wald_test(models, vcov, test)
        if isinstance(model, GeneralizedLinearModel):
            if others:
                return deviance_tables.build_nested_deviance_table(models, test)
            return deviance_tables.build_term_deviance_table(model, anova_type, vcov, test)
        check_choice("test", test, (None, "F"))
        if others:
            return anova_tables.build_nested_anova(models)
        return anova_tables.build_term_anova(model, anova_type, vcov)

    def drop1(self, k: float = 2, *, test: TestName | None = None) -> FTestTable:
        """Test the deletion of each term that no other term contains.

        Parameters
        ----------
        k : float
            The penalty per parameter: 2 for AIC, log(n) for BIC.
        test : str, optional
            For a GLM, "Chisq" or "F"; by default, F if the family has a dispersion to estimate.

        Returns
        -------
        FTestTable
            The AIC and test of each deletion.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.drop1().table["aic"].round(2).tolist()
        [275.26, 325.91]
        """
        check_numbers(k=k)
        candidates = stepwise.fit_term_deletions(self.model)
        return self._tabulate_candidates("deletions", candidates, self.model, k, test)

    def add1(
        self, scope: str | FitComponents, k: float = 2, *, test: TestName | None = None
    ) -> FTestTable:
        """Test the addition of each further term of `scope`.

        Parameters
        ----------
        scope : str or Fit
            The largest model, such as "~ . + z".
        k : float
            The penalty per parameter: 2 for AIC, log(n) for BIC.
        test : str, optional
            For a GLM, "Chisq" or "F"; by default, F if the family has a dispersion to estimate.

        Returns
        -------
        FTestTable
            The AIC and test of each addition.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("dist ~ speed", olslab.dataset("cars"))
        >>> fit.update(". ~ 1").add1("~ speed").table["aic"].round(2).tolist()
        [325.91, 275.26]
        """
        check_numbers(k=k)
        terms, scope = self.model.frame.terms, format_scope(scope)
        upper = terms.update_formula(scope, tuple(map(str, self.data)))
        candidates, full_model = stepwise.fit_term_additions(self.spec, self.data, terms, upper)
        if len(candidates) == 1:
            raise OlslabError(f"The scope {scope!r} has no term that the model lacks.")
        return self._tabulate_candidates("additions", candidates, full_model, k, test)

    def _tabulate_candidates(
        self,
        title: str,
        candidates: stepwise.CandidateModels,
        full_model: RegressionModel,
        k: float,
        test: TestName | None,
    ) -> FTestTable:
        if isinstance(model := self.model, GeneralizedLinearModel):
            notes = anova_tables.describe_lost_rows(model, full_model)
            return deviance_tables.build_single_term_deviance_table(
                title, candidates, model, k, test, notes
            )
        check_choice("test", test, (None, "F"))
        return anova_tables.build_single_term_table(title, candidates, model, full_model, k)


def format_scope(scope: object) -> str:
    if isinstance(scope, FitComponents):
        terms = scope.model.frame.terms
        return terms.format_formula(terms.terms)
    if not (isinstance(scope, str) and "~" in scope):
        raise OlslabError(
            f"`scope` must be a fit, or a formula such as '~ . + z'; got {describe_value(scope)}."
        )
    return scope
