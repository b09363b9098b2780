"""Fit many resamples of one design at once.

A resample is the fit's own rows with integer weights. In the basis Q, which is orthonormal under
the fit's weights, its normal equations are close to the identity matrix, so solving them loses no
precision. An irregular resample gets NaN, and the caller refits it with the model's own algorithm.
"""

import numpy as np

from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import DEVIANCE_TOLERANCE

MIN_RECIPROCAL_CONDITION = 1e-5
MAX_FINAL_STEP = 0.01  # in the linear predictor; under separation, the steps never get this small


class BatchSolver:
    def __init__(self, model: FittedModel) -> None:
        self.model = model
        self.basis = np.ascontiguousarray(model.compute_q_block())
        self.basis_transpose = np.ascontiguousarray(self.basis.T)

    def solve_resamples(self, counts: np.ndarray) -> np.ndarray:
        """Return the estimable coefficients for each row of `counts`, the copies of each row."""
        model = self.model
        if isinstance(model, GeneralizedLinearModel):
            with np.errstate(all="ignore"):
                changes = self._run_irls(model, counts)
        else:
            weights = counts if model.prior_weights is None else counts * model.prior_weights
            changes = self._solve_normal_equations(
                weights, model.compute_residuals(), checks_condition=True
            )
        coefficients: np.ndarray = model.coef + changes @ model.covariance_root.T
        return coefficients

    def _solve_normal_equations(
        self, weights: np.ndarray, response: np.ndarray, *, checks_condition: bool
    ) -> np.ndarray:
        """Return the coefficients on Q for each row of `weights`."""
        grams = (self.basis_transpose * weights[:, None, :]) @ self.basis
        moments = (weights * response) @ self.basis
        if checks_condition:
            eigenvalues = np.linalg.eigvalsh(grams)
            is_singular = eigenvalues[:, 0] <= MIN_RECIPROCAL_CONDITION * eigenvalues[:, -1]
            grams[is_singular], moments[is_singular] = np.eye(self.model.rank), np.nan
        try:
            changes: np.ndarray = np.linalg.solve(grams, moments[:, :, None])[:, :, 0]
            return changes
        except np.linalg.LinAlgError:  # the working weights of a separated resample vanished
            return np.full(moments.shape, np.nan)

    def _run_irls(self, model: GeneralizedLinearModel, counts: np.ndarray) -> np.ndarray:
        """Run `fit_irls` on each resample, with its start and stopping rule, to get its digits."""
        problem, family, link = model.result.problem, model.family, model.family.link
        start, (min_mean, max_mean) = problem.compute_start(), family.mean_range
        min_eta = 0 if link.requires_positive_predictor else -np.inf
        results, active = np.full((len(counts), model.rank), np.nan), np.arange(len(counts))
        prior_weights, repeated_y = counts * problem.weights, np.tile(problem.y, len(counts))
        eta, weights, residuals = start.linear_predictor, counts * start.weights, start.residuals
        deviances = prior_weights @ family.compute_unit_deviance(problem.y, start.mean)
        for iteration in range(problem.max_iterations):
            response = eta + residuals - model.linear_predictor
            changes = self._solve_normal_equations(
                weights, response, checks_condition=iteration == 0
            )
            previous_eta, eta = eta, model.linear_predictor + changes @ self.basis_transpose
            mean = link.compute_mean(eta)
            terms = family.compute_unit_deviance(repeated_y[: mean.size], mean.ravel())
            previous_deviances = deviances
            deviances = np.vecdot(prior_weights, terms.reshape(mean.shape))

            is_valid = (mean.min(axis=1) > min_mean) & (mean.max(axis=1) < max_mean)
            is_valid &= (eta.min(axis=1) > min_eta) & np.isfinite(deviances)
            relative_changes = np.abs(deviances - previous_deviances) / (np.abs(deviances) + 0.1)
            is_converged = is_valid & (relative_changes < DEVIANCE_TOLERANCE)
            if is_converged.any():
                steps = np.abs(eta - previous_eta).max(axis=1)
                is_regular = is_converged & (steps < MAX_FINAL_STEP)
                results[active[is_regular]] = changes[is_regular]
            if not (is_active := is_valid & ~is_converged).any():
                break
            active, eta, mean = active[is_active], eta[is_active], mean[is_active]
            prior_weights, deviances = prior_weights[is_active], deviances[is_active]
            derivatives = link.compute_derivative(eta)
            residuals = (problem.y - mean) / derivatives
            weights = prior_weights * derivatives**2 / family.compute_variance(mean)
        return results
