"""The inputs of the answer expressions: a variant's sums and estimates, calculated by hand.

Their names are stored in answer keys and used by stored question records, so they cannot change.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from olslab.assignments.definition import Assignment, CurvatureTarget
from olslab.assignments.records import Scalar
from olslab.assignments.sampling import StudentSample
from olslab.inference.anova import compute_sequential_anova, compute_term_tests
from olslab.inference.estimates import compute_critical_value
from olslab.inference.reference_grid import ReferenceGrid
from olslab.manual.least_squares import (
    ManualColumns,
    ManualSums,
    orthogonalize_columns,
    project_onto_columns,
)
from olslab.manual.model_comparison import ModelComparison
from olslab.models.predictors import extract_predictors

type LinearCombinations = dict[str, np.ndarray]  # one weight per coefficient, by quantity


def compute_question_inputs(
    student_sample: StudentSample,
    assignment: Assignment,
    sums: ManualSums,
    columns: ManualColumns,
    case_row: np.ndarray,
) -> dict[str, float]:
    """Return the inputs that need no target. `case_row` is the prediction case's design row."""
    df_residual = sums["n"] - sums["parameters_a"]
    inputs: dict[str, float] = {
        "n": sums["n"],
        "sse_c": sums["sse_c"],
        "df": df_residual,
        "scatter": 1,
        "df_model": sums["parameters_a"] - sums["parameters_c"],
        "critical": compute_critical_value(assignment.confidence_level, df_residual),
    }
    if assignment.is_simple_regression:
        inputs |= _compute_simple_regression_inputs(sums, columns, case_row)
    else:
        inputs |= _compute_general_inputs(student_sample.comparison, assignment, sums, case_row)
    if assignment.has_weights:
        inputs |= _compute_unweighted_inputs(student_sample.comparison, assignment, case_row)
    if assignment.question_records:
        inputs |= {"tails": 2, "compounded": 1}  # constants that misconceptions replace
    if not assignment.has_slope:
        inputs |= {
            "mean": inputs["intercept"],
            "null_value": assignment.model_settings["null_value"],
        }
    if assignment.has_compact_formula:
        inputs["ss_total"] = sums["sse_a"] / (
            1 - student_sample.linear_model.fit_statistics["r_squared"]
        )
    return inputs


def _compute_simple_regression_inputs(
    sums: ManualSums, columns: ManualColumns, case_row: np.ndarray
) -> dict[str, float]:
    return {
        "mean_x": sums["mean_x"],
        "mean_y": sums["mean_y"],
        "sxx": sums["slope_denominator"],
        "sxy": sums["slope_numerator"],
        "new_x": case_row[1],
        "others": 0,
        "largest_x": np.abs(columns["x"]).max(),
        "largest_y": np.abs(columns["y"]).max(),
    }


def _compute_general_inputs(
    comparison: ModelComparison, assignment: Assignment, sums: ManualSums, case_row: np.ndarray
) -> dict[str, float]:
    term_index, has_intercept = assignment.term_index, comparison.design.has_intercept
    slope, estimates = sums["coefficients"][term_index], _extract_estimates(sums)
    # The other predictors' contributions to the prediction.
    contributions = np.delete(
        case_row * estimates, [0, term_index] if has_intercept else [term_index]
    )
    return {
        "intercept": estimates[0] if has_intercept else 0,
        "slope": slope["estimate"],
        "slope_factor": slope["std_error"] / sums["sigma"],
        "sse_a": sums["sse_a"],
        "new_x": case_row[term_index],
        "others": contributions.sum(),
        "size_of_others": np.abs(contributions).sum(),
        "new_leverage": _compute_unscaled_variance(comparison, case_row),
    }


def _compute_unweighted_inputs(
    comparison: ModelComparison, assignment: Assignment, case_row: np.ndarray
) -> dict[str, float]:
    frame = comparison.augmented
    unweighted = replace(comparison, augmented=replace(frame, weights=np.ones(len(frame.rows))))
    sums, _ = unweighted.compute_manual_solution()
    inputs = _compute_general_inputs(unweighted, assignment, sums, case_row) | {
        "sse_c": sums["sse_c"]
    }
    return {f"unweighted_{name}": value for name, value in inputs.items()}


def build_target_combinations(
    student_sample: StudentSample, assignment: Assignment
) -> LinearCombinations:
    """Express the targets' means, contrasts and slopes as combinations of the coefficients."""
    targets = assignment.targets
    combinations: LinearCombinations = {}
    if groups := targets.get("group"):
        column = groups[0]["column"]
        grid = _build_reference_grid(student_sample, column, [group["value"] for group in groups])
        mean_rows = grid.average_design_rows([column])[:, :-1]
        combinations |= {f"mean_{number}": row for number, row in enumerate(mean_rows, start=1)}
        for number, contrast in enumerate(targets.get("contrast", []), start=1):
            combinations[f"contrast_{number}"] = np.array(contrast["weights"]) @ mean_rows
    if slopes := targets.get("simple_slope"):
        moderator = slopes[0]["by"]
        grid = _build_reference_grid(
            student_sample, moderator, [slope["value"] for slope in slopes]
        )
        slope_rows = grid.compute_slope_rows(slopes[0]["column"], [moderator])[:, :-1]
        combinations["main_slope"] = np.array(assignment.coefficient_names) == slopes[0]["along"]
        for number, row in enumerate(slope_rows, start=1):
            combinations[f"gain_{number}"] = np.where(combinations["main_slope"], 0, row)
    for curve in targets.get("curve", []):
        grid = _build_reference_grid(student_sample, curve["column"], [curve["low"], curve["high"]])
        end_rows = grid.average_design_rows([curve["column"]])[:, :-1]
        combinations["at_low"], combinations["at_high"] = end_rows
    return combinations


def compute_target_inputs(
    student_sample: StudentSample,
    assignment: Assignment,
    sums: ManualSums,
    combinations: LinearCombinations,
) -> dict[str, float]:
    """Return the inputs of the questions on groups, terms, interactions and curves."""
    targets, comparison, model = (
        assignment.targets,
        student_sample.comparison,
        student_sample.linear_model,
    )
    estimates = _extract_estimates(sums)
    inputs = {name: float(weights @ estimates) for name, weights in combinations.items()}
    if groups := targets.get("group"):
        predictor = extract_predictors(model, student_sample.data)[groups[0]["column"]]
        group_values = predictor.column.to_numpy()
        responses = [model.frame.response[group_values == group["value"]] for group in groups]
        inputs |= {f"raw_mean_{number}": y.mean() for number, y in enumerate(responses, start=1)}
        variances = np.array([y.var(ddof=1) / len(y) if len(y) > 1 else 0 for y in responses])
        for number, contrast in enumerate(targets.get("contrast", []), start=1):
            name = f"contrast_{number}"
            inputs[f"{name}_factor"] = (
                _compute_unscaled_variance(comparison, combinations[name]) ** 0.5
            )
            inputs[f"separate_{number}"] = (np.square(contrast["weights"]) @ variances) ** 0.5
    if terms := targets.get("term"):
        tables = {
            "ss": compute_term_tests(model, assignment.anova_type),
            "sequential_ss": compute_sequential_anova(model),
        }
        for prefix, table in tables.items():
            for number, term in enumerate(terms, start=1):
                inputs[f"{prefix}_{number}"] = table["sum_sq"][term["name"]]
    for curvature in targets.get("bend", []):
        inputs["sse_line"] = _compute_straight_line_sse(student_sample, curvature)
    return inputs


def _compute_straight_line_sse(student_sample: StudentSample, curvature: CurvatureTarget) -> float:
    """Return the SSE of the model with a straight line in place of the curve's columns."""
    comparison, model = student_sample.comparison, student_sample.linear_model
    x = extract_predictors(model, student_sample.data)[curvature["column"]].column.to_numpy(float)
    design = np.column_stack(
        [np.delete(comparison.design.build_block(), curvature["columns"], 1), x]
    )
    weights = comparison.augmented.weights_or_ones
    basis, squared_norms, _, _ = orthogonalize_columns(design, weights, comparison.tol)
    residuals, _ = project_onto_columns(model.frame.response, basis, squared_norms, weights)
    return float(np.sum(weights * residuals**2))


def _build_reference_grid(
    student_sample: StudentSample, column: str, values: Sequence[Scalar]
) -> ReferenceGrid:
    """Hold every other numeric predictor at its mean, even one with only two values."""
    predictors = extract_predictors(student_sample.linear_model, student_sample.data).values()
    means = {
        predictor.name: predictor.column.mean()
        for predictor in predictors
        if not predictor.is_categorical
    }
    return ReferenceGrid(student_sample.linear_model, means | {column: values})


def _extract_estimates(sums: ManualSums) -> np.ndarray:
    return np.array([coefficient["estimate"] for coefficient in sums["coefficients"]])


def _compute_unscaled_variance(comparison: ModelComparison, combination: np.ndarray) -> float:
    """Return Var(combination · b) / σ², which is a plain sum over the orthogonalized columns."""
    design, weights = comparison.design.build_block(), comparison.augmented.weights_or_ones
    _, squared_norms, projections, _ = orthogonalize_columns(design, weights, comparison.tol)
    variance: float = np.sum(np.linalg.solve(projections.T, combination) ** 2 / squared_norms)
    return variance
