"""Drawing the variants of a practice page, which is public.

The class's seed never enters a draw, so no search over seeds can recover it from the page.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
import pandas as pd
from msgspec.structs import replace

from olslab.assignments.answer_key import SolvedVariant, solve_variant
from olslab.assignments.definition import Assignment, BankDraw
from olslab.assignments.questions.expressions import list_expression_variables
from olslab.assignments.questions.records import Question
from olslab.assignments.records import AnswerKey, Student
from olslab.assignments.roster import prefix_variant_errors
from olslab.assignments.sampling import draw_student_sample
from olslab.assignments.seeds import derive_part_seed
from olslab.errors import ConfigError
from olslab.formula.terms import expand_formula
from olslab.r.syntax.nodes import collect_variable_names

PRACTICE_ID_PREFIX = "for practice,\nnumber "  # no ID in a roster can contain a line break
MAX_CONSECUTIVE_DUPLICATES = 300
SAME_FIT_TOLERANCE = 1e-9  # relative; the order of the rows changes the last bits of a fit


def build_public_assignment(part: Assignment, class_name: str, part_id: str) -> Assignment:
    """Return `part` with a public seed, and without the edition code, a hash of the real one.

    Its banks draw only questions that the page shows. Its pictures stay links by name, so that the
    page holds one copy of each.
    """
    seed = derive_part_seed(0, f"practice:{class_name}:{part_id}")
    draws = []
    for draw in part.draws:
        entries = [ids for ids in draw.entries if is_practice_question(part.questions[ids[0]])]
        if entries:
            draws.append(BankDraw(min(draw.count, len(entries)), entries))
    return replace(part, seed=seed, edition_code="", draws=draws, pictures={})


def is_practice_question(question: Question) -> bool:
    """Exclude essays and a config's fixed answers, whose solutions are those of every student."""
    if question.is_essay:
        return False
    return not question.is_custom or bool(list_expression_variables(question.answer or ""))


def anonymize_population(data: pd.DataFrame, part: Assignment) -> pd.DataFrame:
    """Number the rows, and zero each column that the formula only removes, as in `y ~ . - id`."""
    if part.simulation:
        return data
    population = data.set_axis(pd.RangeIndex(1, len(data) + 1))
    for name in _find_unused_columns(part):
        is_present = population[name].notna()  # R drops the rows in which it is missing
        population[name] = pd.Series(0.0, index=population.index).where(is_present)
    return population


def _find_unused_columns(part: Assignment) -> list[str]:
    terms, settings = expand_formula(part.formula, tuple(part.columns)), part.model_settings
    model_names = {
        name
        for index in (0, *terms.predictor_indices, *terms.offsets)
        for name in collect_variable_names(terms.variables[index])
    }
    expressions = [settings.get("weights"), settings.get("subset"), settings.get("compact")]
    expressions += [question.answer for question in part.questions.values() if question.is_custom]
    code = " ".join(filter(None, expressions))
    return [
        name
        for name in part.columns
        if name not in model_names and not re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", code)
    ]


def draw_practice_variants(
    population: pd.DataFrame,
    part: Assignment,
    variant_count: int,
    private_keys: Iterable[AnswerKey],
) -> Iterator[SolvedVariant]:
    """Yield variants whose fits differ from each other's, and from those of `private_keys`.

    Fits are compared, and not row numbers, because different rows may hold the same values, or
    differ only where `subset` or a missing value excludes them.
    """
    used_errors = [key.quantities["sse_a"] for key in private_keys]
    students = (Student(f"{PRACTICE_ID_PREFIX}{number}") for number in count(1))
    for found_count in range(variant_count):
        for _ in range(MAX_CONSECUTIVE_DUPLICATES):
            student = next(students)
            with prefix_variant_errors(student):
                sample = draw_student_sample(population, part, student)
                variant = solve_variant(sample, part, student)
            error = variant.key.quantities["sse_a"]
            if not np.isclose(used_errors, error, rtol=SAME_FIT_TOLERANCE, atol=0).any():
                break
        else:
            raise ConfigError(
                f"practice is {variant_count}, but only {found_count} samples of n = "
                f"{part.sample_size} rows were found whose answers are not those of a worksheet "
                "or a quiz. Reduce or remove `practice`, or use more data or another `n`."
            )
        used_errors.append(error)
        yield variant
