"""The cross-check of Newton's method against glm(), with tolerances from glm()'s stopping rule.

glm() stops when an iteration changes the deviance D by less than δ = 1e-8 (|D| + 0.1). Near its
minimum, D exceeds it by the squared distance (b − b*)′ I (b − b*). If an iteration shrinks that
distance by a factor ρ, the last iterate but one is within √(δ / (1 − ρ²)) of b*. Converging within
glm()'s 25 iterations needs ρ < 0.94, so that distance is at most 3√δ. The standard errors use the
weights of that iterate. With a canonical link, the last step shrinks the distance by the relative
error of those weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from olslab.manual.crosscheck import CrosscheckPair
from olslab.manual.glm_formulas import FAMILY_FORMULAS, LINK_FORMULAS
from olslab.manual.newton import EPSILON, GlmProblem, NewtonResult
from olslab.manual.odds_table import OddsTable

GLM_CONVERGENCE_TOLERANCE = 1e-8
ROUNDOFF_FACTOR = 100


class GlmValues(NamedTuple):
    """glm()'s results, for the estimable coefficients and the rows of nonzero weight."""

    names: Sequence[str]
    estimates: np.ndarray
    std_errors: np.ndarray
    deviance: float
    dispersion: float
    row_names: Sequence[object]
    linear_predictor: np.ndarray
    fitted: np.ndarray
    predictor_variances: np.ndarray  # x I⁻¹ x′ for each row x


@dataclass(frozen=True)
class ConvergenceBounds:
    """How far glm()'s results can be from those at the maximum of the likelihood."""

    condition_number: float
    roundoff: float  # relative
    distance: float  # of the estimates, in the norm of I
    information_error: float  # relative
    dispersion_error: float  # relative
    deviance_error: float

    @classmethod
    def from_fit(cls, problem: GlmProblem, fit: GlmValues) -> Self:
        rows, family = problem.evaluate_rows(fit.linear_predictor), FAMILY_FORMULAS[problem.family]
        columns = problem.design * np.sqrt(rows.weight)[:, None]
        condition_number = float(np.linalg.cond(columns / np.linalg.norm(columns, axis=0)))
        roundoff = ROUNDOFF_FACTOR * EPSILON * condition_number * len(columns) ** 0.5
        deviance_change = GLM_CONVERGENCE_TOLERANCE * (abs(fit.deviance) + 0.1)
        previous_distance = 3 * deviance_change**0.5
        shift = previous_distance * np.sqrt(fit.predictor_variances)
        shifted = [problem.evaluate_rows(fit.linear_predictor + sign * shift) for sign in (-1, 1)]
        weight_changes = np.fmax(*(np.abs(other.weight - rows.weight) for other in shifted))
        pearson_changes = np.fmax(*(np.abs(other.pearson - rows.pearson) for other in shifted))
        with np.errstate(all="ignore"):
            relative_changes = np.nan_to_num(weight_changes / rows.weight, posinf=0)
        # The trace of I⁻¹ΔI, and the largest relative change of a weight, both bound its norm.
        information_error = min(weight_changes @ fit.predictor_variances, relative_changes.max())
        contraction = min(information_error, 1) if problem.link == family.canonical_link else 1
        magnitude = float(rows.weight @ fit.linear_predictor**2 + rows.pearson.sum()) ** 0.5
        distance = contraction * previous_distance + roundoff * magnitude
        dispersion_error = 0.0
        if family.has_estimated_dispersion:
            pearson_change = pearson_changes.sum() + relative_changes @ rows.pearson
            dispersion_error = pearson_change / rows.pearson.sum()
        return cls(
            condition_number,
            roundoff,
            distance,
            information_error + roundoff,
            dispersion_error + roundoff,
            distance**2 + roundoff * (fit.deviance + magnitude**2),
        )


def compare_newton_with_glm(
    result: NewtonResult,
    means: np.ndarray,
    odds_table: OddsTable | None,
    problem: GlmProblem,
    fit: GlmValues,
    bounds: ConvergenceBounds,
) -> list[CrosscheckPair]:
    """Pair each manual result with glm()'s. `means` is compared on the row that differs most."""
    estimate_errors = bounds.distance * fit.std_errors / fit.dispersion**0.5
    std_error_errors = fit.std_errors * (bounds.information_error + bounds.dispersion_error)
    slopes = np.abs(LINK_FORMULAS[problem.link].compute_slope(fit.linear_predictor))
    mean_errors = 2 * slopes * bounds.distance * np.sqrt(fit.predictor_variances)
    mean_errors += bounds.roundoff * np.abs(fit.fitted).max()
    row_index = int((np.abs(means - fit.fitted) / mean_errors).argmax())

    def pair_terms(
        quantity: str, source: str, values: Sequence[float], start_index: int = 0
    ) -> list[CrosscheckPair]:
        expected, errors = (fit.estimates, estimate_errors)
        if quantity == "standard error":
            expected, errors = fit.std_errors, std_error_errors
        return [
            CrosscheckPair(f"{quantity} of {fit.names[j]}", source, value, expected[j], errors[j])
            for j, value in enumerate(values, start_index)
        ]

    source = "Newton's method"
    pairs = [
        CrosscheckPair("deviance", source, result["deviance"], fit.deviance, bounds.deviance_error),
        *pair_terms("estimate", source, result["estimates"]),
        *pair_terms("standard error", source, result["std_errors"]),
        CrosscheckPair(
            f"fitted mean in row {fit.row_names[row_index]}",
            source,
            means[row_index],
            fit.fitted[row_index],
            mean_errors[row_index],
        ),
    ]
    if FAMILY_FORMULAS[problem.family].has_estimated_dispersion:
        error = bounds.dispersion_error * fit.dispersion
        pairs.append(
            CrosscheckPair("dispersion", source, result["dispersion"], fit.dispersion, error)
        )
    if odds_table:
        estimates = [odds_table["rows"][0]["log_odds"], odds_table["log_odds_ratio"]]
        pairs += pair_terms("estimate", "2 by 2 table", estimates)
        pairs += pair_terms("standard error", "2 by 2 table", [odds_table["std_error"]], 1)
    return pairs
