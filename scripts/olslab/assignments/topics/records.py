"""What each topic's calculation receives and returns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.manual.least_squares import SweepResult, sweep_columns
from olslab.models.linear import LinearModel


class FittedSample(NamedTuple):
    data: pd.DataFrame
    model: LinearModel
    compact_model: LinearModel
    term_index: int
    confidence_level: float


class TopicInputs(NamedTuple):
    """Quantities by name. Answer keys store the names, so they cannot change."""

    manual: dict[str, float]
    library: dict[str, float]  # some of the same, from lm() and its methods, for the cross-check


def solve_manually(model: LinearModel, rows: np.ndarray) -> SweepResult:
    """Fit the design of `model` to `rows` by Gram–Schmidt, which shares no arithmetic with lm()."""
    frame = model.frame
    design, weights = model.design.build_block()[rows], frame.weights_or_ones[rows]
    return sweep_columns(design, frame.response[rows], weights, model.tol)
