"""`questions: core`: the short list that workflow/questions_core.yaml chooses for a model."""

from collections.abc import Collection, Mapping

import msgspec

from olslab.assignments.questions.expressions import evaluate_condition
from olslab.assignments.questions.records import Question, load_question_records

CORE_QUESTIONS = "core"
CORE_SETS_FILENAME = "questions_core.yaml"
MAX_GROUP_SIZE = 6  # the answers that one name may stand for


class _CoreSet(msgspec.Struct, forbid_unknown_fields=True):
    condition: str = msgspec.field(name="when")
    names: list[str] = msgspec.field(name="ask")


def list_core_names(
    available: list[Question], traits: Mapping[str, bool | float], listed_names: Collection[str]
) -> list[str]:
    """Return the names that `core` stands for, without the questions that `listed_names` select."""
    core_sets = msgspec.convert(load_question_records(CORE_SETS_FILENAME), list[_CoreSet])
    core_set = next(one for one in core_sets if evaluate_condition(one.condition, traits))
    names = []
    for name in core_set.names:
        group_ids = [question.id for question in available if question.config_name == name]
        unlisted_ids = [question_id for question_id in group_ids if question_id not in listed_names]
        if name not in listed_names and 0 < len(group_ids) <= MAX_GROUP_SIZE:
            names += [name] if unlisted_ids == group_ids else unlisted_ids
    return names
