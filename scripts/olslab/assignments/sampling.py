"""Drawing a student's sample, and redrawing with the next seed if it is degenerate."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from olslab.assignments.definition import Assignment, ModelSettings
from olslab.assignments.generalized.fitting import build_glm_comparison, find_glm_rejection_reason
from olslab.assignments.records import Student
from olslab.assignments.seeds import derive_student_seed
from olslab.assignments.simulation import simulate_sample
from olslab.assignments.topics.inputs import compute_topic_inputs
from olslab.assignments.topics.records import FittedSample, TopicInputs
from olslab.errors import ConfigError, DataError, FormulaError
from olslab.manual.model_comparison import ModelComparison
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import ModelSpec, RegressionModel, require_linear_model
from olslab.r.random import sample

MAX_SAMPLING_ATTEMPTS = 1000


@dataclass(frozen=True)
class StudentSample:
    seed: int
    rejection_reasons: list[str]  # one for each earlier seed
    checksum: str  # of the set of row numbers, or of simulated values
    parameters: dict[str, float]  # the true values of a simulation
    data: pd.DataFrame
    comparison: ModelComparison
    model: RegressionModel
    compact_model: RegressionModel
    topic_inputs: TopicInputs

    @property
    def linear_model(self) -> LinearModel:
        return require_linear_model(self.model, "This question")


def draw_student_sample(
    data: pd.DataFrame, assignment: Assignment, student: Student
) -> StudentSample:
    """Return the first sample, in the order of the student's seeds, that supports the model.

    `data` is ignored if the assignment has a simulation.
    """
    reasons: list[str] = []
    for attempt in range(MAX_SAMPLING_ATTEMPTS):
        seed = derive_student_seed(assignment.seed, student.id, attempt)
        if assignment.simulation:
            rows, parameters = simulate_sample(assignment.simulation, assignment.sample_size, seed)
            rows = rows[assignment.columns]
            identity = pd.util.hash_pandas_object(rows, index=False).to_numpy()
        else:
            identity = sample(len(data), assignment.sample_size, seed=seed)
            rows, parameters = data.take(identity - 1), {}
        try:
            comparison = build_model_comparison(assignment.spec, rows, assignment.model_settings)
            model, compact_model = fit_compared_models(assignment.spec, comparison)
            if reason := _find_rejection_reason(model, compact_model, assignment):
                raise DataError(reason)
            topic_inputs = TopicInputs({}, {})
            if isinstance(model, LinearModel) and isinstance(compact_model, LinearModel):
                fitted_sample = FittedSample(
                    rows, model, compact_model, assignment.term_index, assignment.confidence_level
                )
                topic_inputs = compute_topic_inputs(fitted_sample, assignment.targets)
        except (DataError, FormulaError) as error:
            reasons.append(str(error))
            continue
        checksum = hashlib.sha256(np.sort(identity).tobytes()).hexdigest()[:16]
        return StudentSample(
            seed,
            reasons,
            checksum,
            parameters,
            rows,
            comparison,
            model,
            compact_model,
            topic_inputs,
        )
    reason = Counter(reasons).most_common(1)[0][0]
    samples = f"any of {MAX_SAMPLING_ATTEMPTS} samples of n = {assignment.sample_size} rows"
    raise ConfigError(
        f"The model cannot be fitted to {samples}. The most frequent reason: {reason} "
        "Increase `n`, or simplify `formula`."
    )


def build_model_comparison(
    spec: ModelSpec, rows: pd.DataFrame, model_settings: ModelSettings
) -> ModelComparison:
    """Pair the model with `compact`, with the constant `null_value`, or with the default."""
    if spec.family:
        return build_glm_comparison(spec, rows, model_settings.get("compact"))
    comparison = ModelComparison.from_spec(spec, rows, model_settings.get("compact"))
    if not model_settings.get("null_value"):
        return comparison
    frame = comparison.compact
    variables = frame.variables | {0: frame.response - model_settings["null_value"]}
    return replace(comparison, compact=replace(frame, variables=variables))


def fit_compared_models(
    spec: ModelSpec, comparison: ModelComparison
) -> tuple[RegressionModel, RegressionModel]:
    """Fit the augmented model and the compact model."""
    return spec.fit_frame(comparison.augmented), spec.fit_frame(comparison.compact)


def _find_rejection_reason(
    model: RegressionModel, compact_model: RegressionModel, assignment: Assignment
) -> str | None:
    if model.design.column_names != assignment.coefficient_names:
        return "A level of a factor was not drawn."
    if model.rank < model.design.column_count:
        return "A predictor is constant, or follows from the others."
    if not model.df_residual:
        return "Too few rows are complete."
    if isinstance(model, GeneralizedLinearModel):
        return find_glm_rejection_reason([model, compact_model], assignment)
    # F cannot be calculated from a PRE that almost rounds to 1.
    min_error_ratio = 10 * 10.0 ** -assignment.decimals_by_quantity["pre"]
    if model.is_perfect_fit or model.deviance / compact_model.deviance < min_error_ratio:
        return "The fit is perfect, or nearly so."
    return None
