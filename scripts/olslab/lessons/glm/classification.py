"""How well fitted probabilities classify a binary response, with confidence intervals."""

from typing import TypedDict

import numpy as np

from olslab.inference.estimates import compute_critical_value


class Classification(TypedDict):
    """The results of predicting a success where the fitted probability is above 0.5."""

    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float
    accuracy: float
    baseline_accuracy: float
    sensitivity: float
    specificity: float
    auc: float
    limits: dict[str, list[float] | None]  # Wilson's for the three rates, and DeLong's for `auc`


def compute_classification(
    outcomes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, level: float = 0.95
) -> Classification:
    """Count the decisions at the cutoff 0.5, and compute the area under the ROC curve."""
    rounded: np.ndarray = probabilities.round(12)
    values, groups = np.unique(rounded, return_inverse=True)
    successes: np.ndarray = np.bincount(groups, weights * outcomes)
    failures: np.ndarray = np.bincount(groups, weights) - successes
    is_positive: np.ndarray = values > 0.5
    success_count, failure_count = float(successes.sum()), float(failures.sum())
    trial_count = success_count + failure_count
    true_positives = float(successes @ is_positive)
    true_negatives = failure_count - float(failures @ is_positive)
    critical_value = compute_critical_value(level, None)
    auc, auc_limits = _estimate_auc(successes, failures, critical_value)
    counts = {
        "accuracy": (true_positives + true_negatives, trial_count),
        "sensitivity": (true_positives, success_count),
        "specificity": (true_negatives, failure_count),
    }
    limits: dict[str, list[float] | None] = {
        name: _compute_wilson_limits(*pair, critical_value) for name, pair in counts.items()
    }
    return Classification(
        true_positives=true_positives,
        false_negatives=success_count - true_positives,
        false_positives=failure_count - true_negatives,
        true_negatives=true_negatives,
        accuracy=(true_positives + true_negatives) / trial_count,
        baseline_accuracy=max(success_count, failure_count) / trial_count,
        sensitivity=true_positives / success_count,
        specificity=true_negatives / failure_count,
        auc=auc,
        limits=limits | {"auc": auc_limits},
    )


def _compute_wilson_limits(count: float, trial_count: float, critical_value: float) -> list[float]:
    square = critical_value**2
    centre = (count + square / 2) / (trial_count + square)
    spread = (count * (trial_count - count) / trial_count + square / 4) ** 0.5
    margin = critical_value * spread / (trial_count + square)
    return [centre - margin if count else 0.0, centre + margin if count < trial_count else 1.0]


def _estimate_auc(
    successes: np.ndarray, failures: np.ndarray, critical_value: float
) -> tuple[float, list[float] | None]:
    """Return the AUC and DeLong's limits, from the counts at each probability in rising order.

    The limits are None unless each outcome occurs more than once.
    """
    success_count, failure_count = float(successes.sum()), float(failures.sum())
    failures_below: np.ndarray = (failures.cumsum() - failures / 2) / failure_count
    successes_above: np.ndarray = 1 - (successes.cumsum() - successes / 2) / success_count
    auc = float(successes @ failures_below) / success_count
    if min(success_count, failure_count) <= 1:
        return auc, None
    success_sum = float(successes @ np.square(failures_below - auc))
    failure_sum = float(failures @ np.square(successes_above - auc))
    variance = success_sum / (success_count * (success_count - 1))
    variance += failure_sum / (failure_count * (failure_count - 1))
    margin = critical_value * variance**0.5
    return auc, [max(auc - margin, 0.0), min(auc + margin, 1.0)]
