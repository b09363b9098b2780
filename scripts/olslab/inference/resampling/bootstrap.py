"""The case bootstrap: the coefficients of refits to rows drawn with replacement."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.inference.resampling.batch_solver import BatchSolver
from olslab.inference.resampling.refits import RefitStatus, Refitter
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.progress import iter_with_delayed_progress
from olslab.r.random import iter_samples_with_replacement

CELLS_PER_BATCH = 2**17  # resamples × rows × coefficients, so that a batch fits the CPU cache


class BootstrapDraws(NamedTuple):
    coefficients: np.ndarray  # one row per resample; NaN if inestimable, and ±∞ if separated
    statuses: list[RefitStatus]
    last_error: str


def draw_bootstrap_coefficients(
    model: FittedModel, data: pd.DataFrame, replicate_count: int, seed: int
) -> BootstrapDraws:
    """Repeat R's `update(fit, data = d[sample(nrow(d), replace = TRUE), ])`."""
    has_estimate = ~np.isnan(model.estimate_coefficients())
    if not has_estimate.any():
        raise OlslabError("The fit has no estimated coefficient to bootstrap.")
    refitter, extractor = Refitter(model, data), _CoefficientExtractor(model)
    solver = None if refitter.basis_indices else BatchSolver(model)
    batch_size = max(CELLS_PER_BATCH // (len(data) * model.rank), 1) if solver else 1
    samples = iter_samples_with_replacement(len(data), len(data), seed)
    if isinstance(model, GeneralizedLinearModel):
        # R's glm() evaluates its `data` argument twice, and fits the first of the two samples.
        samples = islice(samples, 0, None, 2)
    draws = np.full((replicate_count, model.rank), np.nan)
    statuses = [RefitStatus.COMPLETE] * replicate_count
    for start in iter_with_delayed_progress(range(0, replicate_count, batch_size), "Resampling"):
        batch = draws[start : start + batch_size]
        counts = np.array([np.bincount(next(samples), minlength=len(data)) for _ in batch])
        if solver:
            batch[:] = solver.solve_resamples(counts[:, refitter.data_indices])
        for index in np.flatnonzero(np.isnan(batch[:, 0])).tolist():
            refit, statuses[start + index] = refitter.fit_resample(counts[index])
            if refit is not None:
                batch[index] = extractor.extract_coefficients(refit)
    coefficients = model.pad_aliased(draws.T).T
    coefficients[:, ~has_estimate] = np.nan
    return BootstrapDraws(coefficients, statuses, refitter.last_error)


def compute_percentiles(draws: np.ndarray, probabilities: Sequence[float]) -> list[float]:
    """Return R's quantile(draws, probabilities, na.rm = TRUE), which allows infinite values."""
    ordered = np.sort(draws[~np.isnan(draws)]).tolist()

    def interpolate_quantile(position: float) -> float:
        below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
        is_exact = math.isinf(below) or below == above
        return float(below if is_exact else below + position % 1 * (above - below))

    return [
        interpolate_quantile(p * (len(ordered) - 1)) if ordered else np.nan for p in probabilities
    ]


class _CoefficientExtractor:
    """Reads the model's estimable coefficients, with their original meaning, from a refit.

    If the baseline level has no rows, a refit still has numbers for the other levels, but they
    compare them with another level. So each coefficient is tested for estimability.
    """

    def __init__(self, model: FittedModel) -> None:
        self.model = model

    @cached_property
    def _scales_and_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Each estimable column's size, and the design row that adds that much of it."""
        model, design = self.model, self.model.design.build_block()
        rows = np.eye(design.shape[1])[model.estimable_columns]
        weights = 1.0 if model.working_weights is None else model.working_weights
        projections = (model.compute_q_block().T * weights) @ design[:, model.aliased_columns]
        rows[:, model.aliased_columns] = model.covariance_root @ projections
        scales = np.abs(design).max(axis=0)[model.estimable_columns]
        return scales, scales[:, None] * rows

    def extract_coefficients(self, refit: FittedModel) -> np.ndarray:
        columns = self.model.estimable_columns
        if np.array_equal(refit.estimable_columns, columns):
            values = refit.coef.copy()
        else:
            scales, rows = self._scales_and_rows
            values = refit.evaluate_design_rows(rows)[1] / scales
        if isinstance(refit, GeneralizedLinearModel) and refit.separation:
            is_divergent = np.isin(columns, refit.separation.column_indices) & ~np.isnan(values)
            last_iterates: np.ndarray = values[is_divergent]
            values[is_divergent] = np.copysign(np.inf, last_iterates)
        return values
