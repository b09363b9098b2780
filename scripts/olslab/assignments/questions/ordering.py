"""Checking that every worksheet has the questions that its other questions refer to."""

from olslab.assignments.definition import Assignment
from olslab.assignments.questions.records import TOPIC_QUESTIONS_FILENAME, load_question_records
from olslab.errors import ConfigError


def validate_question_order(assignment: Assignment) -> None:
    """Raise ConfigError if a built-in question's `after` is absent, later, or not always drawn."""
    question_ids = [item.id for item in assignment.questions.values() if not item.is_custom]
    entry_by_id = {
        name: entry for draw in assignment.draws for entry in draw.entries for name in entry
    }
    for record in load_question_records(TOPIC_QUESTIONS_FILENAME):
        question_id, earlier_id = str(record["id"]), str(record.get("after", ""))
        if not earlier_id or question_id not in question_ids:
            continue
        problem = f"questions: {question_id!r} refers to {earlier_id!r}"
        if earlier_id not in question_ids[: question_ids.index(question_id)]:
            raise ConfigError(f"{problem}, so ask that before it.")
        if earlier_id in entry_by_id and question_id not in entry_by_id[earlier_id]:
            raise ConfigError(
                f"{problem}, which only some students draw. Move {earlier_id!r} out of the bank, "
                f"or make the topic {record['asked_as']!r} one entry."
            )
