"""R's summary() of a linear or generalized linear model."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from olslab.errors import warn_user
from olslab.inference.coefficients import (
    compute_marginal_estimates,
    estimate_coefficients,
    get_reference_df,
    is_classical_vcov,
)
from olslab.inference.covariance import IndefiniteCovarianceError, VcovArgument
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel
from olslab.r.output import generalized_model, linear_model
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, compute_model_digits
from olslab.r.output.printout import BLANK_LINE, Printout
from olslab.r.output.renderer import CONSOLE_WIDTH, TextReprMixin, render_printout
from olslab.r.syntax.deparse import deparse_with_line_breaks
from olslab.r.syntax.nodes import Call
lazy from olslab.inference.anova import compute_wald_test


@dataclass(frozen=True, repr=False, eq=False)
class ModelSummary(TextReprMixin):
    """A fit's t tests and overall statistics. The residual quartiles are computed on printing."""

    model: RegressionModel
    call: Call
    t_tests: dict[str, np.ndarray]
    glance: dict[str, float]
    is_robust: bool

    @classmethod
    def from_model(
        cls, model: RegressionModel, call: Call, vcov: VcovArgument = "classical"
    ) -> ModelSummary:
        estimates, glance = compute_marginal_estimates(model, vcov), dict(model.fit_statistics)
        if isinstance(model, LinearModel) and not is_classical_vcov(vcov) and model.df_model:
            slope_columns = model.estimable_columns[model.design.has_intercept :]
            try:
                joint = estimates if isinstance(vcov, str) else estimate_coefficients(model, vcov)
                statistic, p_value = compute_wald_test(model, joint.select_subset(slope_columns))
            except IndefiniteCovarianceError as error:
                warn_user(f"There is no overall F test: {error}")
                statistic = p_value = np.nan
            glance |= {"statistic": statistic, "p_value": p_value}
        return cls(model, call, estimates.t_tests, glance, not is_classical_vcov(vcov))

    @property
    def table(self) -> pd.DataFrame:
        """One row for each coefficient."""
        return pd.DataFrame({"term": self.model.design.column_names, **self.t_tests})

    def build_printout(self, digits: int, call_text: str | None = None) -> Printout:
        """Build R's printout under the option `digits`. `call_text` overrides the Call."""
        model, frame, digits = self.model, self.model.frame, compute_model_digits(digits)
        call = linear_model.build_call_section(call_text or deparse_with_line_breaks(self.call))
        is_normal = np.isinf(get_reference_df(model, is_classical=not self.is_robust))
        coefficients = linear_model.build_coefficient_section(
            model.design.column_names,
            self.t_tests,
            digits,
            len(model.aliased_columns),
            "z" if is_normal else "t",
        )
        if isinstance(model, GeneralizedLinearModel):
            deviances = generalized_model.build_deviance_section(
                model.family.name, self.glance, frame.missing_row_count, digits
            )
            return [*call, *coefficients, BLANK_LINE, *deviances]
        is_weighted = frame.weights is not None and bool(np.ptp(frame.weights))
        return [
            *call,
            *linear_model.build_residual_section(
                model.weighted_residuals, frame.rows, self.glance, digits, is_weighted=is_weighted
            ),
            BLANK_LINE,
            *coefficients,
            BLANK_LINE,
            *linear_model.build_fit_statistics_section(
                self.glance, frame.missing_row_count, digits
            ),
        ]

    def __str__(self) -> str:
        paragraphs = [render_printout(self.build_printout(DEFAULT_PRINT_DIGITS))]
        if self.is_robust:
            paragraphs.append("Note: the standard errors and tests use the covariance supplied.")
        if self.model.is_perfect_fit and self.model.df_residual:
            paragraphs.append(linear_model.PERFECT_FIT_NOTE)
        if isinstance(self.model, GeneralizedLinearModel):
            notes = [describe_success(self.model), *self.model.warning_messages]
            paragraphs += [format_note(note) for note in notes if note]
        return "\n\n".join(paragraphs) + "\n"


def describe_success(model: GeneralizedLinearModel) -> str | None:
    """Name the success of a binomial response that is a factor, text or logical."""
    response = model.encoded_response
    if response.success_label is None or response.trials is not None:
        return None
    return (
        f"The model is for the probability that {model.frame.terms.response_name} is "
        f"{response.success_label} (success), and not {response.failure_label}."
    )


def format_note(text: str) -> str:
    return textwrap.fill(f"Note: {text}", CONSOLE_WIDTH, break_on_hyphens=False)
