"""Tables of the whole class, for the instructor."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from olslab.assignments.records import AnswerKey, Student, qualify_question_id

ANSWER_KEY_COLUMNS = ["variant", "seed", "question", "answer", "tolerance", "also_accepted"]


def build_answer_key_table(keys: list[AnswerKey]) -> pd.DataFrame:
    rows = [
        (
            key.student.id,
            key.seed,
            qualify_question_id(part_id, question_id),
            _format_answer(answer.value),
            answer.tolerance,
            "; ".join(answer.alternatives),
        )
        for student_key in keys
        for part_id, key in student_key.parts.items()
        for question_id, answer in key.answers.items()
    ]
    return pd.DataFrame(rows, columns=ANSWER_KEY_COLUMNS)


def _format_answer(value: float | str) -> str:
    """Avoid an exponent: a negative number that has one would be escaped as a formula."""
    return value if isinstance(value, str) else np.format_float_positional(value, trim="-")


def build_blank_answer_sheet(keys: list[AnswerKey], question_ids: Iterable[str]) -> pd.DataFrame:
    identity_columns = build_identity_columns([key.student for key in keys])
    return pd.DataFrame(identity_columns | dict.fromkeys(question_ids))


def build_identity_columns(students: list[Student]) -> dict[str, list[str]]:
    """Return the column of IDs and, if any student has a name, the column of names."""
    columns = {"variant": [student.id for student in students]}
    if any(student.name for student in students):
        columns["name"] = [student.name for student in students]
    return columns


def find_duplicate_samples(keys: list[AnswerKey]) -> list[list[Student]]:
    """Return each group of students who drew the same set of rows, in any order."""
    groups: dict[str, list[Student]] = {}
    for key in keys:
        groups.setdefault(key.sample_checksum, []).append(key.student)
    return [students for students in groups.values() if len(students) > 1]
