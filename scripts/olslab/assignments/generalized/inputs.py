"""The inputs of workflow/questions_glm.yaml, from glm() and from Newton's method.

Their names are stored in answer keys and used by stored question records, so they cannot change.
"""

import math
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from olslab.assignments.definition import Assignment
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.inference.profile import compute_profile_limits
from olslab.lessons.glm.by_hand import build_problem
from olslab.manual.crosscheck import require_agreement
from olslab.manual.glm_crosscheck import ConvergenceBounds, GlmValues, compare_newton_with_glm
from olslab.manual.newton import NewtonResult, solve_by_newton
from olslab.models.glm import GeneralizedLinearModel

# Misconceptions replace these constants.
MISCONCEPTION_CONSTANTS = {
    "lower_shift": 0,
    "upper_shift": 0,
    "exponentiated": 1,
    "step_applied": 1,
    "link_inverted": 1,
    "odds_converted": 1,
    "upper_tail": 1,
    "dispersion_rooted": 1,
}


class GlmInputs(NamedTuple):
    values: dict[str, float]  # from glm()
    # glm() stops short of the maximum likelihood, and other software differs from it by this much.
    convergence_errors: dict[str, float]
    coefficients: list[dict[str, float]]  # `estimate` and `std_error` of each


def compute_glm_inputs(
    model: GeneralizedLinearModel,
    compact_model: GeneralizedLinearModel,
    assignment: Assignment,
    case_row: np.ndarray,
    case_offset: float,
) -> GlmInputs:
    """Return the inputs. Raise MismatchError if Newton's method and glm() disagree."""
    manual, manual_compact = _crosscheck_fit(model), _crosscheck_fit(compact_model)
    term_index, std_errors = assignment.term_index, estimate_coefficients(model).std_errors
    pearson = float(np.sum(model.compute_residuals("pearson") ** 2))
    if model.family.has_estimated_dispersion:  # as summary() prints it
        pearson = model.dispersion * model.df_residual
    fitted_values = _split_linear_predictor(model.coef, case_row, term_index) | {
        "std_error": std_errors[term_index],
        "residual_deviance": model.deviance,
        "compact_deviance": compact_model.deviance,
        "pearson": pearson,
    }
    manual_estimates = np.array(manual["estimates"])
    manual_values = _split_linear_predictor(manual_estimates, case_row, term_index) | {
        "std_error": manual["std_errors"][term_index],
        "residual_deviance": manual["deviance"],
        "compact_deviance": manual_compact["deviance"],
        "pearson": manual["pearson"],
    }
    values = fitted_values | MISCONCEPTION_CONSTANTS
    values |= {
        "n": model.observation_count,
        "df": model.df_residual,
        "df_model": model.rank - compact_model.rank,
        "critical": compute_critical_value(assignment.confidence_level, None),
        "new_x": case_row[term_index],
        "new_offset": case_offset,
        "sse_a": model.deviance,  # identifies the fit when editions and classes are compared
    }
    values |= _compute_misspecified_inputs(model, case_row, term_index)
    if "slope_lower" in assignment.questions_by_quantity:
        values |= _compute_profile_shifts(model, assignment, values)
    return GlmInputs(
        {name: float(value) for name, value in values.items()},
        {name: abs(manual_values[name] - value) for name, value in fitted_values.items()},
        [
            {"estimate": estimate, "std_error": std_error}
            for estimate, std_error in zip(model.coef.tolist(), std_errors.tolist(), strict=True)
        ],
    )


def _crosscheck_fit(model: GeneralizedLinearModel) -> NewtonResult:
    problem = build_problem(model)
    result, rows = solve_by_newton(problem)
    values = GlmValues(
        names=model.estimable_names,
        estimates=model.coef,
        std_errors=estimate_coefficients(model).std_errors[model.estimable_columns],
        deviance=model.deviance,
        dispersion=model.dispersion,
        row_names=list(model.observation_names),
        linear_predictor=model.linear_predictor,
        fitted=model.fitted,
        predictor_variances=model.compute_unscaled_variances(model.design),
    )
    bounds = ConvergenceBounds.from_fit(problem, values)
    require_agreement(
        compare_newton_with_glm(result, rows.mean, None, problem, values, bounds), "glm"
    )
    return result


def _split_linear_predictor(
    estimates: np.ndarray, case_row: np.ndarray, term_index: int, prefix: str = ""
) -> dict[str, float]:
    """Return the intercept, the slope and the other predictors' contribution to the prediction."""
    contributions = np.delete(case_row * estimates, [0, term_index])
    return {
        f"{prefix}intercept": estimates[0],
        f"{prefix}slope": estimates[term_index],
        f"{prefix}others": contributions.sum(),
        f"{prefix}size_of_others": np.abs(contributions).sum(),
    }


def _compute_misspecified_inputs(
    model: GeneralizedLinearModel, case_row: np.ndarray, term_index: int
) -> dict[str, float]:
    """Return the estimates of a student who omits the family, or the offset."""
    frame, problem = model.frame, build_problem(model)
    root_weights = np.sqrt(frame.weights_or_ones)
    design: np.ndarray = problem.design * root_weights[:, None]
    response: np.ndarray = (problem.response - problem.offset) * root_weights
    estimates = np.linalg.lstsq(design, response)[0]
    inputs = _split_linear_predictor(estimates, case_row, term_index, "gaussian_")
    if frame.terms.offsets:
        refit = model.refit(replace(frame, terms=replace(frame.terms, offsets=())))
        inputs |= _split_linear_predictor(refit.coef, case_row, term_index, "no_offset_")
    return inputs


def _compute_profile_shifts(
    model: GeneralizedLinearModel, assignment: Assignment, inputs: dict[str, float]
) -> dict[str, float]:
    """Return each limit of R's confint() minus Wald's, or 0 if the profile has no such limit."""
    term_index = assignment.term_index
    with warnings.catch_warnings(action="ignore"):
        lower, upper = compute_profile_limits(model, assignment.confidence_level, [term_index])
    margin = inputs["critical"] * inputs["std_error"]
    shifts = {
        "profile_lower_shift": lower[term_index] - (inputs["slope"] - margin),
        "profile_upper_shift": upper[term_index] - (inputs["slope"] + margin),
    }
    return {name: shift if math.isfinite(shift) else 0 for name, shift in shifts.items()}
