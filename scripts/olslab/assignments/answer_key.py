"""A variant's answer key, calculated by hand and by lm() or glm(). The two must agree."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.assignments.definition import Assignment
from olslab.assignments.generalized.inputs import compute_glm_inputs
from olslab.assignments.questions import custom, inputs, tolerances
from olslab.assignments.questions.banks import draw_question_ids
from olslab.assignments.questions.calculation import compute_quantities
from olslab.assignments.questions.printouts import allow_printed_rounding
from olslab.assignments.questions.records import Question
from olslab.assignments.records import (
    AnswerKey,
    CoefficientRow,
    ExpectedAnswer,
    InfluenceSummary,
    Scalar,
    Student,
)
from olslab.assignments.sampling import StudentSample
from olslab.assignments.seeds import derive_student_token, shuffle_options
from olslab.assignments.simulation import TRUE_VALUE_PREFIX
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame, build_prediction_frame
from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.estimates import compute_critical_value
from olslab.manual.crosscheck import CrosscheckPair, compare_manual_sums, require_agreement
from olslab.manual.least_squares import ManualColumns, ManualSums
from olslab.models.glm import require_glm
from olslab.models.spec import require_linear_model
from olslab.stats.influence import INFLUENCE_MEASURES, compute_influence_measures

# The two calculations must agree to within a student's tolerance divided by this.
CROSSCHECK_TOLERANCE_DIVISOR = 1000


@dataclass(frozen=True)
class SolvedVariant:
    key: AnswerKey
    student_sample: StudentSample
    sums: ManualSums
    columns: ManualColumns  # the manual calculation's per-row values, and Cook's distance


class VariantQuantities(NamedTuple):
    quantities: dict[str, float]  # from lm() where it provides the value
    manual_quantities: dict[str, float]  # those that are cross-checked to a student's tolerance
    convergence_errors: dict[str, float]  # of a GLM's inputs
    sample_variables: custom.SampleVariables
    sums: ManualSums
    columns: ManualColumns
    case_row: np.ndarray  # the prediction case's design row


def solve_variant(
    student_sample: StudentSample, assignment: Assignment, student: Student
) -> SolvedVariant:
    """Build the answer key. Raise MismatchError if the manual calculation and lm() disagree."""
    return solve_variants([student_sample], assignment, [student])[0]


def solve_variants(
    student_samples: Sequence[StudentSample],
    assignment: Assignment,
    students: Sequence[Student],
    annotate_errors: Callable[[Student], AbstractContextManager[object]] = nullcontext,
) -> list[SolvedVariant]:
    """Solve each student's sample, which is faster than one call of `solve_variant` for each.

    The code that can fail for one student runs in the context `annotate_errors(student)`.
    """
    variants, tolerance_inputs = [], []
    for student, student_sample in zip(students, student_samples, strict=True):
        with annotate_errors(student):
            variant = compute_variant_quantities(student_sample, assignment)
            quantities, sample_variables = variant.quantities, variant.sample_variables
            question_ids = draw_question_ids(assignment, student)
            decimals = allow_printed_rounding(
                assignment, question_ids, quantities, sample_variables
            )
        variants.append((student, student_sample, question_ids, variant))
        tolerance_inputs.append(
            tolerances.ToleranceInputs(
                decimals, quantities, sample_variables, variant.convergence_errors
            )
        )
    solved_variants = []
    for (student, student_sample, question_ids, variant), tolerance_by_quantity in zip(
        variants, tolerances.compute_tolerances(assignment, tolerance_inputs), strict=True
    ):
        with annotate_errors(student):
            key = _build_answer_key(
                student_sample, assignment, student, question_ids, variant, tolerance_by_quantity
            )
        solved_variants.append(SolvedVariant(key, student_sample, variant.sums, variant.columns))
    return solved_variants


def _build_answer_key(
    student_sample: StudentSample,
    assignment: Assignment,
    student: Student,
    question_ids: list[str],
    variant: VariantQuantities,
    tolerance_by_quantity: dict[str, float],
) -> AnswerKey:
    quantities, manual_quantities, _, sample_variables, sums, columns, case_row = variant
    require_agreement(
        [
            CrosscheckPair(
                name,
                "by hand",
                manual_quantities[name],
                quantities[name],
                tolerance / CROSSCHECK_TOLERANCE_DIVISOR,
            )
            for name, tolerance in tolerance_by_quantity.items()
            if name in manual_quantities
        ]
    )
    row_names = student_sample.model.frame.rows

    def build_answer(question: Question) -> ExpectedAnswer:
        if question.options:
            order = shuffle_options(question.options, student_sample.seed)
            accepted = tolerances.find_accepted_options(
                question, quantities, tolerance_by_quantity, sample_variables
            )
            return ExpectedAnswer.from_accepted_values(order.index(name) + 1 for name in accepted)
        if question.argmax_column:
            return build_argmax_answer(row_names, columns[question.argmax_column])
        if question.is_essay:
            return ExpectedAnswer("")
        return ExpectedAnswer(
            quantities[question.quantity], tolerance_by_quantity[question.quantity]
        )

    answers = {question.id: build_answer(question) for question in assignment.questions.values()}
    return AnswerKey(
        student=student,
        seed=student_sample.seed,
        rejection_reasons=student_sample.rejection_reasons,
        sample_checksum=student_sample.checksum,
        quantities=quantities,
        answers={question_id: answers[question_id] for question_id in question_ids},
        undrawn_answers={name: item for name, item in answers.items() if name not in question_ids},
        influence=summarize_influence(row_names, columns),
        coefficients=[] if assignment.is_simple_regression else _list_coefficients(sums, case_row),
        sample=custom.serialize_sample(assignment, student_sample.data),
        token=derive_student_token(assignment.seed, student.id),
    )


def compute_variant_quantities(
    student_sample: StudentSample, assignment: Assignment
) -> VariantQuantities:
    """Calculate every quantity of one variant."""
    model, data = student_sample.model, student_sample.data
    case_table = _build_case_table(tuple(assignment.prediction_case.items()))
    sample_variables: custom.SampleVariables = {
        "fit": Fit(model, data, assignment.spec),
        "data": data,
    }
    compute_built_in = _compute_glm_variant if assignment.is_generalized else _compute_lm_variant
    variant = compute_built_in(
        student_sample,
        assignment,
        build_prediction_frame(model.frame, case_table),
        sample_variables,
    )
    quantities = variant.quantities
    for name, true_value in student_sample.parameters.items():
        quantities[TRUE_VALUE_PREFIX + name] = true_value
    for question in assignment.questions.values():
        if question.is_custom and not question.is_essay:
            answer = custom.evaluate_custom_answer(question, quantities, sample_variables)
            if not isinstance(answer, str):
                quantities[question.quantity] = answer
    return variant


def _compute_lm_variant(
    student_sample: StudentSample,
    assignment: Assignment,
    case_frame: ModelFrame,
    sample_variables: custom.SampleVariables,
) -> VariantQuantities:
    model, comparison = student_sample.linear_model, student_sample.comparison
    compact_model = require_linear_model(student_sample.compact_model, "This question")
    sums, columns = comparison.compute_manual_solution()
    require_agreement(
        compare_manual_sums(sums, model, compact_model, comparison.is_simple_regression)
    )
    columns["cook"] = _compute_cooks_distances(student_sample, sums, columns)
    case_design = DesignMatrix(case_frame).build_block()
    combinations = inputs.build_target_combinations(student_sample, assignment)
    question_inputs = inputs.compute_question_inputs(
        student_sample, assignment, sums, columns, case_design[0]
    )
    question_inputs |= inputs.compute_target_inputs(student_sample, assignment, sums, combinations)
    question_inputs |= student_sample.topic_inputs.manual

    manual_quantities = _compute_built_in_quantities(assignment, question_inputs)
    lm_quantities = _compute_lm_quantities(student_sample, assignment, case_design, combinations)
    lm_quantities |= student_sample.topic_inputs.library
    quantities = {
        name: float(lm_quantities.get(name, value)) for name, value in manual_quantities.items()
    }
    return VariantQuantities(
        quantities, manual_quantities, {}, sample_variables, sums, columns, case_design[0]
    )


def _compute_glm_variant(
    student_sample: StudentSample,
    assignment: Assignment,
    case_frame: ModelFrame,
    sample_variables: custom.SampleVariables,
) -> VariantQuantities:
    """`compute_glm_inputs` cross-checks the fits, to the precision of glm()'s stopping rule."""
    model, compact_model = map(require_glm, (student_sample.model, student_sample.compact_model))
    case_row, offset = DesignMatrix(case_frame).build_block()[0], case_frame.offset
    question_inputs, convergence_errors, coefficients = compute_glm_inputs(
        model, compact_model, assignment, case_row, 0 if offset is None else offset[0]
    )
    columns = {
        "y": model.response,
        "pred_a": model.fitted,
        "leverage": model.leverage,
        "cook": compute_influence_measures(model)[INFLUENCE_MEASURES.index("cooks_distance")],
    }
    quantities = _compute_built_in_quantities(assignment, question_inputs)
    sums = {"coefficients": coefficients}
    return VariantQuantities(
        quantities, {}, convergence_errors, sample_variables, sums, columns, case_row
    )


def _compute_built_in_quantities(
    assignment: Assignment, question_inputs: dict[str, float]
) -> dict[str, float]:
    values = compute_quantities(assignment, question_inputs, {}, built_in_only=True)
    return {name: float(value) for name, value in values.items()}


def _list_coefficients(sums: ManualSums, case_row: np.ndarray) -> list[CoefficientRow]:
    return [
        CoefficientRow(float(row["estimate"]), float(row["std_error"]), float(case_value))
        for row, case_value in zip(sums["coefficients"], case_row, strict=True)
    ]


@lru_cache(maxsize=8)
def _build_case_table(case: tuple[tuple[str, Scalar | None], ...]) -> pd.DataFrame:
    return pd.DataFrame(dict(case), index=[0])


def _compute_lm_quantities(
    student_sample: StudentSample,
    assignment: Assignment,
    case_design: np.ndarray,
    combinations: inputs.LinearCombinations,
) -> dict[str, float]:
    """Return each quantity that lm() and its methods provide."""
    model, term_index = student_sample.linear_model, assignment.term_index
    estimates = estimate_coefficients(model)
    critical_value = compute_critical_value(assignment.confidence_level, model.df_residual)
    prediction = estimates.combine_linearly(case_design)
    lower, upper = estimates.compute_limits(critical_value)
    prediction_lower, prediction_upper = prediction.compute_limits(
        critical_value, residual_variance=1
    )
    quantities: dict[str, float] = {
        name: estimates.compute_point_estimates(weights[None].astype(float))[0]
        for name, weights in combinations.items()
    }
    quantities |= {"sse_c": student_sample.compact_model.deviance, "sse_a": model.rss}
    if not assignment.has_slope:
        return quantities | {
            "mean": estimates.values[0],
            "mean_lower": lower[0],
            "mean_upper": upper[0],
        }
    if not assignment.has_compact_formula:
        quantities["pre"] = model.fit_statistics["r_squared"]
        quantities["f"] = model.fit_statistics["statistic"]
    if model.design.has_intercept:
        quantities["intercept"] = estimates.values[0]
    return quantities | {
        "slope": estimates.values[term_index],
        "t": estimates.t_tests["statistic"][term_index],
        "slope_lower": lower[term_index],
        "slope_upper": upper[term_index],
        "prediction": prediction.values[0],
        "prediction_lower": prediction_lower[0],
        "prediction_upper": prediction_upper[0],
    }


def _compute_cooks_distances(
    student_sample: StudentSample, sums: ManualSums, columns: ManualColumns
) -> np.ndarray:
    """Return the cross-checked distances. As in R, a row with leverage 1 has NaN."""
    model = student_sample.model
    distances: np.ndarray = compute_influence_measures(model)[
        INFLUENCE_MEASURES.index("cooks_distance")
    ]
    leverage = np.where(np.isnan(distances), np.nan, columns["leverage"])
    scale = sums["parameters_a"] * sums["sigma"] ** 2
    manual_distances = columns["sq_error_a"] / scale * leverage / (1 - leverage) ** 2
    index = int(np.nanargmax(np.abs(manual_distances - distances)))
    tolerance = (1 - tolerances.TIE_RATIO) * np.nanmax(distances) / CROSSCHECK_TOLERANCE_DIVISOR
    quantity = f"Cook's distance of row {model.frame.rows[index]}"
    require_agreement(
        [CrosscheckPair(quantity, "by hand", manual_distances[index], distances[index], tolerance)]
    )
    return distances


def build_argmax_answer(row_names: pd.Index, values: np.ndarray) -> ExpectedAnswer:
    return ExpectedAnswer.from_accepted_values(
        row_names[index] for index in tolerances.find_near_maximum_indices(values)
    )


def summarize_influence(row_names: pd.Index, columns: ManualColumns) -> InfluenceSummary:
    distances = columns["cook"]
    index = int(np.nanargmax(distances))
    undefined_indices: list[int] = np.flatnonzero(np.isnan(distances)).tolist()
    return InfluenceSummary(
        most_influential_row=extract_row_values(row_names, columns, [index])[0],
        unit_leverage_rows=[str(row_names[row]) for row in undefined_indices],
    )


def extract_row_values(
    row_names: pd.Index, columns: ManualColumns, indices: Sequence[int]
) -> list[dict[str, int | float | str]]:
    """Return the rows `indices` of the manual calculation, each with its name under "row"."""
    names = row_names.tolist() if row_names.dtype.kind == "O" else list(map(int, row_names))
    return [
        {name: column.item(index) for name, column in columns.items()} | {"row": names[index]}
        for index in indices
    ]
