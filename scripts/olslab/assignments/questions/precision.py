"""Choosing the number of decimal places of each answer."""

import math
from contextlib import suppress

import numpy as np
import pandas as pd
from msgspec.structs import replace

from olslab.assignments.answer_key import compute_variant_quantities
from olslab.assignments.definition import Assignment
from olslab.assignments.questions.expressions import evaluate_r_expression
from olslab.assignments.questions.records import Question
from olslab.assignments.records import Student
from olslab.assignments.sampling import draw_student_sample
from olslab.errors import ConfigError
from olslab.inference.coefficients import estimate_coefficients
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import RegressionModel

PILOT_SAMPLE_COUNT = 9
ANSWER_SIGNIFICANT_DIGITS, MAX_ANSWER_DECIMALS = 4, 12


def summarize_population(
    model: RegressionModel, compact_model: RegressionModel, sample_size: int, term_index: int
) -> dict[str, float]:
    """Return the variables of a question's `digits`, from the fits to the whole data set.

    `std_error`, of the term, and `deviance`, of the compact model, are scaled to one sample.
    """
    sigma, sampled_share = model.sigma, sample_size / model.observation_count
    x = model.design.build_block()[:, term_index]
    std_error = estimate_coefficients(model).std_errors[term_index] / math.sqrt(sampled_share)
    if isinstance(model, GeneralizedLinearModel):
        # The standard error of a sample's mean linear predictor takes the role of σ.
        sigma /= math.sqrt(sampled_share * model.working_weights.sum())
    return {
        "sigma": sigma,
        "pre": 1 - model.deviance / compact_model.deviance,
        "df": sample_size - model.rank,
        "largest_x": np.abs(x).max(),
        "std_error": std_error,
        "deviance": sampled_share * compact_model.deviance,
    }


def choose_decimal_places(
    assignment: Assignment, population_statistics: dict[str, float], data: pd.DataFrame
) -> dict[str, int]:
    """Return the decimal places by quantity. `population_statistics` are of the fit to `data`."""
    asked_quantities = {question.quantity for question in assignment.questions.values()}
    # The default questions count even if they are not asked: their rounding is in every tolerance.
    questions = {
        name: question
        for name, question in assignment.questions_by_quantity.items()
        if question.is_numeric
        and (name in asked_quantities or (question.prompt and question.is_default))
    }
    declared = {
        name: max(
            0, int(evaluate_r_expression(str(question.decimal_places), population_statistics))
        )
        for name, question in questions.items()
        if question.decimal_places is not None
    }
    if len(declared) == len(questions):
        return declared
    pilots = _solve_pilot_samples(replace(assignment, decimals_by_quantity=declared), data)
    scale = min(population_statistics["sigma"], 1.0)
    return {
        name: declared[name] if name in declared else _infer_decimal_places(question, pilots, scale)
        for name, question in questions.items()
    }


def _solve_pilot_samples(assignment: Assignment, data: pd.DataFrame) -> list[dict[str, float]]:
    """Solve samples that no student gets. The whole data set's p and SSE have other magnitudes."""
    pilots = []
    for number in range(PILOT_SAMPLE_COUNT):
        pilot_sample = draw_student_sample(data, assignment, Student(f"pilot\n{number}"))
        with suppress(ConfigError):  # a student's variant will raise it too, with its ID
            pilots.append(compute_variant_quantities(pilot_sample, assignment).quantities)
    return pilots


def _infer_decimal_places(question: Question, pilots: list[dict[str, float]], scale: float) -> int:
    """`scale` is the residual standard error, capped at 1. Sums of squares vary as its square."""
    max_decimals = MAX_ANSWER_DECIMALS - 2 * math.floor(math.log10(scale))
    if question.tolerance:
        return min(max(0, math.ceil(-math.log10(question.tolerance))), max_decimals)
    values = np.array([quantities[question.quantity] for quantities in pilots])
    is_count = np.all(np.abs(values - values.round()) < scale * 10.0**-MAX_ANSWER_DECIMALS)
    if is_count and question.is_custom:
        return 0
    magnitude = float(np.median(np.abs(values))) or float(np.abs(values).max()) or 1.0
    decimals = ANSWER_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(magnitude))
    return min(max(0, decimals), max_decimals)
