"""The case bootstrap of a GLM's last coefficient."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from olslab.errors import ConfigError
from olslab.inference.estimates import compute_critical_value
from olslab.inference.resampling.refits import RefitStatus, Refitter
from olslab.lessons.topics.base import SEED, GlmTopicInputs, TopicWorking
from olslab.lessons.topics.bootstrap import REPLICATE_COUNT, describe_resamples
from olslab.manual.newton import GlmProblem, solve_by_newton
from olslab.r.random import iter_samples_with_replacement


def compute_working(inputs: GlmTopicInputs) -> TopicWorking:
    problem, model = inputs.problem, inputs.model
    tails = [(1 - inputs.level) / 2, (1 + inputs.level) / 2]
    draws, expected, separated_count = _draw_estimates(inputs, tails[0])
    limits, expected_limits = np.quantile(draws, tails), np.quantile(expected, tails)
    estimate, std_error = float(model.coef[-1]), float(inputs.std_errors[-1])
    worst = int(np.abs(draws - expected).argmax())
    pairs = [
        inputs.build_pair("lower limit", limits[0], expected_limits[0], std_error),
        inputs.build_pair("upper limit", limits[1], expected_limits[1], std_error),
        inputs.build_pair(
            f"estimate of resample {worst + 1}", draws[worst], expected[worst], std_error
        ),
    ]
    margin = compute_critical_value(inputs.level, model.reference_df) * std_error
    values = {
        **describe_resamples(inputs, problem.response, draws, tails),
        "separated_count": separated_count,
        "bootstrap": {"lower": limits[0], "upper": limits[1]},
        "wald": {"lower": estimate - margin, "upper": estimate + margin},
        "permutation": None,
    }
    return TopicWorking(values, pairs, pd.DataFrame({"estimate": draws}))


def _draw_estimates(
    inputs: GlmTopicInputs, tail_share: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the estimates by Newton's method and by glm(), and the count of separated resamples.

    A separated resample has no maximum, so both take glm()'s last iterate, as R does.
    """
    fit = inputs.fit_used_rows(inputs.spec.formula)
    refitter, row_count = Refitter(fit.model, fit.data), len(fit.data)
    if refitter.basis_indices:
        raise ConfigError(
            "focus: bootstrap with a `family` needs columns that mean the same in every resample, "
            f"but those of {inputs.spec.formula} depend on the rows. Write them out, as in "
            "y ~ x + I(x^2)."
        )
    draws, expected, separated_count = np.empty(REPLICATE_COUNT), np.empty(REPLICATE_COUNT), 0
    samples = iter_samples_with_replacement(row_count, row_count, SEED)
    for index, rows in enumerate(islice(samples, REPLICATE_COUNT)):
        refit, status = refitter.fit_resample(np.bincount(rows, minlength=row_count))
        separated_count += status == RefitStatus.SEPARATED
        is_limit_infinite = separated_count > tail_share * (REPLICATE_COUNT - 1)
        if refit is None or refit.rank < fit.model.rank or is_limit_infinite:
            raise ConfigError(
                f"focus: bootstrap cannot estimate every coefficient of {inputs.spec.formula} in "
                "enough resamples: they lose a level, or separate the outcomes. Merge rare levels, "
                "or use fewer predictors."
            )
        draws[index] = expected[index] = refit.coef[-1]
        if status == RefitStatus.COMPLETE:
            draws[index] = solve_by_newton(_select_rows(inputs.problem, rows)).result["estimates"][
                -1
            ]
    return draws, expected, separated_count


def _select_rows(problem: GlmProblem, rows: np.ndarray) -> GlmProblem:
    return replace(
        problem,
        design=problem.design[rows],
        response=problem.response[rows],
        weights=problem.weights[rows],
        offset=problem.offset[rows],
    )
