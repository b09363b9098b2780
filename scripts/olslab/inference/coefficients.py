"""A model's coefficients as `Estimates`, under a chosen covariance."""

from dataclasses import dataclass

import numpy as np

from olslab.errors import OlslabError, format_suggestion, warn_user
from olslab.inference import covariance
from olslab.inference.covariance import VcovArgument
from olslab.inference.estimates import Estimates
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel


@dataclass(frozen=True)
class CoefficientEstimates(Estimates):
    """One estimate per design column.

    Linear combinations are computed on the centred columns, which preserves the precision of a
    predictor such as a year.
    """

    model: FittedModel
    centred_covariance_root: np.ndarray

    def combine_linearly(self, weights: np.ndarray, offset: np.ndarray | float = 0.0) -> Estimates:
        """Treat each row of `weights` as a design row. A non-estimable row gives NaN."""
        centred_rows, values = self.model.evaluate_design_rows(weights)
        root = (self.centred_covariance_root.T @ centred_rows.T).T  # in column-major order
        if isinstance(self.model, GeneralizedLinearModel):
            values[self.model.flag_divergent_rows(weights)] = np.nan
        return Estimates(values + offset, root, self.scale, self.df)

    def compute_point_estimates(self, weights: np.ndarray) -> np.ndarray:
        """Return only the values of `combine_linearly`; its covariance costs p times as much."""
        values = self.model.evaluate_design_rows(weights)[1]
        if isinstance(self.model, GeneralizedLinearModel) and self.model.hides_fit:
            values[:] = np.nan
        return values


def estimate_coefficients(
    model: FittedModel, vcov: VcovArgument = "classical"
) -> CoefficientEstimates:
    """Return the estimates with the classical covariance, one of HC0 to HC4, or a given matrix."""
    root, centred_root, scale = model.covariance_root, model.centred_covariance_root, 1.0
    if not isinstance(vcov, str):
        root = covariance.compute_covariance_root(covariance.validate_covariance(model, vcov))
        centred_root = model.centre_covariance_root(root)
    elif vcov in covariance.HC_KINDS:
        meat_root = covariance.compute_covariance_root(covariance.compute_hc_meat(model, vcov))
        root, centred_root = root @ meat_root, centred_root @ meat_root
    elif vcov == "classical":
        scale = model.sigma
    elif vcov in covariance.COVARIANCE_KINDS:
        argument = "cluster=..." if vcov == "cluster" else "lag=..."
        raise OlslabError(
            f"`vcov` {vcov!r} needs a further argument; pass fit.vcov({vcov!r}, {argument})."
        )
    else:
        suggestion = format_suggestion(vcov, covariance.COVARIANCE_KINDS)
        raise OlslabError(f"The kind of `vcov`, {vcov!r}, is unknown. {suggestion}")
    values, root = model.estimate_coefficients(), model.pad_aliased(root)
    root = np.where(np.isnan(values)[:, None], np.nan, root)
    df = get_reference_df(model, is_classical=is_classical_vcov(vcov))
    return CoefficientEstimates(values, root, scale, df, model, centred_root)


def compute_marginal_estimates(model: FittedModel, vcov: VcovArgument) -> Estimates:
    """Return the coefficients with only their variances, for t tests and intervals.

    A multi-way clustered covariance has these even if it is not positive semidefinite.
    """
    if isinstance(vcov, str):
        return estimate_coefficients(model, vcov)
    variances = covariance.validate_covariance(model, vcov).diagonal()
    if (is_negative := variances < 0).any():
        name = model.estimable_names[is_negative.argmax()]
        warn_user(f"`vcov` gives {name} a negative variance, so its standard error is NaN.")
    root = model.pad_aliased(np.diag(np.sqrt(np.where(is_negative, np.nan, variances))))
    return Estimates(
        model.estimate_coefficients(), root, 1.0, get_reference_df(model, is_classical=False)
    )


def get_reference_df(model: FittedModel, *, is_classical: bool) -> float:
    """Return the df of t. As in lmtest's coeftest(), a GLM's robust tests are normal."""
    is_normal = isinstance(model, GeneralizedLinearModel) and not is_classical
    return np.inf if is_normal else model.reference_df


def is_classical_vcov(vcov: object) -> bool:
    return isinstance(vcov, str) and vcov == "classical"
