"""Leave-one-out influence measures, computed from the leverages without refitting.

For a GLM they are R's one-step approximations, based on the deviance residuals.
"""

import numpy as np

from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.qr import EPSILON
from olslab.models.spec import RegressionModel
from olslab.parallel import map_blocks

INFLUENCE_MEASURES = ["hat", "rstandard", "rstudent", "cooks_distance", "dffits", "covratio"]


def compute_influence_measures(model: RegressionModel) -> np.ndarray:
    """Return one row per entry of INFLUENCE_MEASURES. At leverage 1, all but `hat` are NaN."""
    hat, residuals = model.leverage, model.weighted_residuals[model.observation_selector]
    p, sigma = model.rank, model.sigma
    is_glm = isinstance(model, GeneralizedLinearModel)
    pearson_residuals = model.compute_residuals("pearson")[model.observation_selector]
    deviance_sigma = (model.deviance / model.df_residual) ** 0.5 if model.df_residual else np.nan
    table = np.empty((len(INFLUENCE_MEASURES), model.observation_count))

    def fill_block(rows: slice) -> None:
        h, e = hat[rows], residuals[rows]
        with np.errstate(all="ignore"):
            complement = np.where(h < 1, 1 - h, np.nan)
            leverage_ratio, scaled_residuals = h / complement, e / np.sqrt(complement)
            deleted_sigma = _compute_deleted_sigma(model, scaled_residuals)
            rstandard, rstudent = scaled_residuals / sigma, scaled_residuals / deleted_sigma
            table[0, rows] = h
            table[1, rows] = rstandard
            table[2, rows] = rstudent
            table[3, rows] = rstandard**2 * leverage_ratio / p
            table[4, rows] = rstudent * np.sqrt(leverage_ratio)
            table[5, rows] = (deleted_sigma / deviance_sigma) ** (2 * p) / complement
            if is_glm:
                pearson_terms = pearson_residuals[rows] ** 2 * leverage_ratio
                deleted_residuals = np.sign(e) * np.sqrt(e**2 + pearson_terms)
                if model.family.has_estimated_dispersion:
                    deleted_residuals /= deleted_sigma
                table[2, rows] = deleted_residuals
                table[3, rows] = pearson_terms / (complement * model.dispersion * p)

    map_blocks(fill_block, model.observation_count, len(INFLUENCE_MEASURES))
    return table


def compute_dfbetas(model: RegressionModel) -> np.ndarray:
    """Return each row's effect on each estimable coefficient, in standard errors."""
    h, e = model.leverage, model.weighted_residuals[model.observation_selector]
    with np.errstate(all="ignore"):
        complement = np.where(h < 1, 1 - h, np.inf)  # R reports no change where leverage is 1
        multipliers = e / complement / _compute_deleted_sigma(model, e / np.sqrt(complement))
    return np.asarray(
        compute_coefficient_sensitivities(model)
        * multipliers[:, None]
        / np.hypot.reduce(model.covariance_root, axis=1)
    )


def compute_coefficient_sensitivities(model: RegressionModel) -> np.ndarray:
    """Return X (X'X)⁻¹: the derivative of each coefficient by each weighted response."""
    design = model.design
    blocks = map_blocks(
        lambda rows: model.compute_q_block(rows) @ model.covariance_root.T,
        design.row_count,
        design.column_count,
    )
    sensitivities = np.concatenate(blocks)
    if model.working_weights is not None:
        sensitivities *= np.sqrt(model.working_weights)[:, None]
    return sensitivities[model.observation_selector]


def compute_leave_one_out_residuals(model: LinearModel, row_index: int) -> np.ndarray:
    """Return the weighted residuals of the fit that omits the observation `row_index`."""
    root_weights = np.sqrt(model.frame.weights_or_ones)
    design_row = np.arange(model.design.row_count)[model.observation_selector][[row_index]]
    q_row = model.compute_q_block(design_row)[0] * root_weights[design_row]
    hat_blocks = map_blocks(
        lambda rows: model.compute_q_block(rows) @ q_row,
        model.design.row_count,
        model.design.column_count,
    )
    residuals = model.weighted_residuals[model.observation_selector]
    h = (root_weights * np.concatenate(hat_blocks))[model.observation_selector]
    return np.asarray(residuals + h * residuals[row_index] / (1 - h[row_index]))


def _compute_deleted_sigma(model: RegressionModel, scaled_residuals: np.ndarray) -> np.ndarray:
    """Return σ with each row omitted in turn; `scaled_residuals` is e / √(1 − h)."""
    if model.df_residual < 2:
        return np.full(len(scaled_residuals), np.nan)
    rss = model.deviance - scaled_residuals**2
    if isinstance(model, GeneralizedLinearModel):
        rss[rss < 0] = np.nan  # the approximation fails for this row
    rss[rss < 64 * EPSILON * model.deviance] = 0  # the other rows fit up to rounding error
    return np.asarray(np.sqrt(rss / (model.df_residual - 1)))
