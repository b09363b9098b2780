"""The components of a fit, in the form that R's lm object holds them."""

import numpy as np
import pandas as pd

from olslab.formula.model_frame import ModelFrame
from olslab.models.factorized import FactorizedModel
from olslab.r.values import Factor, VariableMatrix, coerce_to_numeric


def compute_signed_r_factor(model: FactorizedModel) -> np.ndarray:
    """Return [R effects] with R's signs.

    A QR decomposition is unique up to the sign of each row. R makes one pass of Householder
    reflections, each signed opposite to its pivot. Elimination on the top rows of Q produces the
    same pivots.
    """
    rank, weights = model.rank, model.working_weights
    first_rows = np.arange(model.design.row_count)[model.observation_selector][:rank]
    q_rows = model.compute_q_block(slice(0, first_rows.max(initial=0) + 1))[first_rows]
    diagonal_signs = np.sign(model.centred_r_factor.diagonal()[:-1])
    q_rows *= diagonal_signs
    if weights is not None:
        q_rows *= np.sqrt(weights[first_rows])[:, None]
    signs = np.ones(rank)
    for k in range(rank):
        signs[k] = -1.0 if q_rows[k, k] > -1e-12 else 1.0  # a pivot of zero counts as positive
        if k == model.observation_count - 1:  # the last row of a square matrix is not reflected
            signs[k] *= -1
        else:
            q_rows[k + 1 :, k:] -= np.outer(q_rows[k + 1 :, k], q_rows[k, k:]) / (
                q_rows[k, k] - signs[k]
            )
    return np.asarray((signs * diagonal_signs)[:, None] * model.uncentred_r_factor[:-1] + 0.0)


def tabulate_model_frame(frame: ModelFrame) -> pd.DataFrame:
    """Return R's model.frame(): the transformed variables, on the rows used."""
    columns: dict[str, object] = {}
    for index, value in frame.variables.items():
        label = frame.terms.labels[index]
        if isinstance(value, Factor):
            columns[label] = pd.Categorical.from_codes(
                value.codes, pd.Index(value.levels), value.ordered
            )
        elif isinstance(value, VariableMatrix):
            columns |= {
                label + suffix: value.values[:, j] for j, suffix in enumerate(value.suffixes)
            }
        else:
            columns[label] = coerce_to_numeric(value)
    if frame.weights is not None:
        columns["(weights)"] = frame.weights
    return pd.DataFrame(columns, frame.rows, copy=False)
