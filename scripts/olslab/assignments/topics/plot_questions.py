"""Choosing what `residual_pattern` asks, so that every student can be dealt a clear plot.

Real data often have faint or mixed faults. The question then asks where the highest or the lowest
residual lies. The choice uses samples that no student gets, so the roster cannot change it.
"""

from functools import cache

import pandas as pd
from msgspec.structs import replace

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.selection import replace_topic
from olslab.assignments.records import Student
from olslab.assignments.sampling import draw_student_sample
from olslab.assignments.topics.inputs import compute_topic_inputs
from olslab.assignments.topics.records import FittedSample
from olslab.errors import ConfigError, DataError, warn_user
from olslab.models.spec import require_linear_model

QUESTION_ID = "residual_pattern"
PATTERN_KIND, FALLBACK_KINDS = "residual_plot", ("highest_residual", "lowest_residual")
# At this rate, all 1000 of a student's draws are unclear with a probability below 1e-22.
TRIAL_SAMPLE_COUNT, MIN_CLEAR_COUNT = 100, 5


def choose_plot_question(assignment: Assignment, data: pd.DataFrame) -> Assignment:
    """Return `assignment` with the first form of `residual_pattern` that enough samples support."""
    if PATTERN_KIND not in assignment.targets:
        return assignment
    without_topics = replace(assignment, targets={})

    @cache
    def draw_trial_sample(number: int) -> FittedSample:
        sample = draw_student_sample(data, without_topics, Student(f"trial\n{number}"))
        compact_model = require_linear_model(sample.compact_model, "This question")
        index, level = assignment.term_index, assignment.confidence_level
        return FittedSample(sample.data, sample.linear_model, compact_model, index, level)

    def has_clear_samples(kind: str) -> bool:
        clear_count = 0
        for number in range(TRIAL_SAMPLE_COUNT):
            sample = draw_trial_sample(number)
            try:
                compute_topic_inputs(sample, [kind])
            except DataError:
                continue
            if (clear_count := clear_count + 1) == MIN_CLEAR_COUNT:
                return True
        return False

    if has_clear_samples(PATTERN_KIND):
        return assignment
    problem = (
        f"Too few samples of n = {assignment.sample_size} rows for {assignment.formula} have a "
        f"residual plot with one clear pattern or clearly none"
    )
    # A config's own words would not match the other options.
    is_reworded = QUESTION_ID in assignment.rewordings
    if is_reworded or not (kind := next(filter(has_clear_samples, FALLBACK_KINDS), None)):
        remedy = "Remove its `ask`" if is_reworded else "Reduce `n`"
        raise ConfigError(
            f"The question {QUESTION_ID!r} has no single answer. {problem}. {remedy}, use "
            "`simulate`, or ask for an essay with `show: residuals`."
        )
    warn_user(f"{problem}, so {QUESTION_ID!r} asks where the {kind.replace('_', ' ')} lies.")
    return replace_topic(assignment, PATTERN_KIND, kind)
