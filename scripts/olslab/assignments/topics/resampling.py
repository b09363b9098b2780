"""The bootstrap and cross-validation, with the draws of the R code that the worksheet shows."""

from functools import lru_cache
from itertools import islice

import numpy as np

from olslab.assignments.topics.records import FittedSample, TopicInputs, solve_manually
from olslab.errors import DataError
from olslab.inference.resampling.bootstrap import compute_percentiles, draw_bootstrap_coefficients
from olslab.inference.resampling.cross_validation import (
    compute_losses,
    predict_held_out_rows,
    summarize_losses,
)
from olslab.manual.least_squares import orthogonalize_columns
from olslab.models.linear import LinearModel
from olslab.r.random import iter_permutations, iter_samples_with_replacement

# Distributed worksheets state these values. The seed is the same for all, whose rows differ.
RESAMPLING_SEED, REPLICATE_COUNT, FOLD_COUNT = 1, 999, 5
MIN_EIGENVALUE_RATIO = 1e-8  # below it, a resample's X'X counts as singular


def compute_bootstrap_inputs(sample: FittedSample) -> TopicInputs:
    """Raise DataError if a resample cannot estimate every coefficient."""
    manual_draws = _solve_resamples(sample)
    draws = draw_bootstrap_coefficients(
        sample.model, sample.data, REPLICATE_COUNT, RESAMPLING_SEED
    ).coefficients[:, sample.term_index]
    tail = (1 - sample.confidence_level) / 2
    names = ["bootstrap_lower", "bootstrap_upper", "one_tail_lower", "one_tail_upper"]
    probabilities = [tail, 1 - tail, 2 * tail, 1 - 2 * tail]
    manual = dict(zip(names, np.quantile(manual_draws, probabilities).tolist(), strict=True))
    library = dict(zip(names, compute_percentiles(draws, probabilities), strict=True))
    return TopicInputs(
        manual | {"bootstrap_se": manual_draws.std(ddof=1)},
        library | {"bootstrap_se": draws.std(ddof=1)},
    )


@lru_cache(maxsize=1)
def _count_resampled_rows(row_count: int) -> np.ndarray:
    """Return the number of copies of each row in each resample."""
    resamples = iter_samples_with_replacement(row_count, row_count, RESAMPLING_SEED)
    counts = [np.bincount(rows, minlength=row_count) for rows in islice(resamples, REPLICATE_COUNT)]
    return np.array(counts, dtype=np.uint8)


def _solve_resamples(sample: FittedSample) -> np.ndarray:
    """Return the term's estimates, from the normal equations of the orthonormalized columns."""
    model, frame = sample.model, sample.model.frame
    counts = _count_resampled_rows(len(sample.data))
    if frame.row_indices is not None:
        counts = counts[:, frame.row_indices]
    columns, squared_norms, projections, _ = orthogonalize_columns(
        model.design.build_block(), frame.weights_or_ones, model.tol
    )
    norms = np.sqrt(squared_norms)
    basis, weights = columns / norms, counts * frame.weights_or_ones
    grams = np.stack([weights @ (basis * column[:, None]) for column in basis.T], axis=1)
    eigenvalues = np.linalg.eigvalsh(grams)
    if np.any(eigenvalues[:, 0] <= MIN_EIGENVALUE_RATIO * eigenvalues[:, -1]):
        raise DataError("A bootstrap resample lacks a level, or has a constant predictor.")
    moments = (weights * frame.response) @ basis
    slopes = np.linalg.solve(grams, moments[:, :, None])[:, :, 0] / norms
    estimates: np.ndarray = np.linalg.solve(projections, slopes.T)[sample.term_index]
    return estimates


def compute_cross_validation_inputs(sample: FittedSample) -> TopicInputs:
    """Raise DataError if some fold's training rows cannot estimate every coefficient."""
    folds = next(iter_permutations(sample.model.design.row_count, RESAMPLING_SEED)) % FOLD_COUNT
    manual: dict[str, float] = {}
    library: dict[str, float] = {}
    for name, model in (("cv_rmse", sample.model), ("compact_cv_rmse", sample.compact_model)):
        squared_errors = [_compute_fold_errors(model, folds == k) ** 2 for k in range(FOLD_COUNT)]
        manual[name] = np.concatenate(squared_errors).mean() ** 0.5
        manual[f"fold_mean_{name}"] = (
            sum(fold.mean() ** 0.5 for fold in squared_errors) / FOLD_COUNT
        )
        held_out = predict_held_out_rows(model, sample.data, FOLD_COUNT, RESAMPLING_SEED)
        library[name] = summarize_losses(compute_losses(model, held_out.rows))["rmse"]
    return TopicInputs(manual, library)


def _compute_fold_errors(model: LinearModel, is_held_out: np.ndarray) -> np.ndarray:
    fit = solve_manually(model, ~is_held_out)
    if len(fit.estimable_columns) < model.rank:
        raise DataError("Without one fold, a level is absent or a predictor is constant.")
    predictions = model.design.build_block()[is_held_out] @ fit.estimates
    errors: np.ndarray = model.frame.response[is_held_out] - predictions
    return errors
