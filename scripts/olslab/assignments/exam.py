"""An exam: several assignments, its parts, with one worksheet and one mark.

A class without `parts` is a single part whose ID is "", so its question IDs have no prefix.
"""

import hashlib
from collections.abc import Mapping
from functools import cached_property

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from olslab.assignments.definition import Assignment
from olslab.assignments.records import AnswerKey, Number, Student, qualify_question_id
from olslab.assignments.seeds import derive_student_seed, derive_student_token
from olslab.storage.hash_codes import compute_hash_code
from olslab.storage.migrations.editions import JsonObject, upgrade_assignment
lazy from olslab.assignments.questions.records import Question


class Exam(Struct, frozen=True, kw_only=True, dict=True):
    """The exercise.json of a class with `parts`. Its question IDs are qualified, as `a.slope`."""

    title: str
    instructions: str | None
    seed: int
    points: dict[str, Number]
    follow_through_credit: Number = field(name="follow_through")
    edition_code: str = field(name="edition")
    parts: dict[str, Assignment]
    pictures: dict[str, str] = field(default_factory=dict)  # of `instructions`, as in `Assignment`

    @property
    def total_points(self) -> Number:
        """Of one worksheet."""
        return round(sum(part.total_points for part in self.parts.values()), 6)

    @cached_property
    def questions(self) -> dict[str, Question]:
        """Each question's wording and kind. Only its own part can calculate its answer."""
        questions = [
            qualify_question(part_id, question)
            for part_id, part in self.parts.items()
            for question in part.questions.values()
        ]
        return {question.id: question for question in questions}

    @cached_property
    def decimal_places(self) -> dict[str, int]:
        return merge_by_question({name: part.decimal_places for name, part in self.parts.items()})


type Exercise = Assignment | Exam


def get_parts(exercise: Exercise) -> dict[str, Assignment]:
    return exercise.parts if isinstance(exercise, Exam) else {"": exercise}


def has_bank_draws(exercise: Exercise) -> bool:
    """Return whether students get different questions."""
    return any(part.draws for part in get_parts(exercise).values())


def replace_parts(exercise: Exercise, parts: dict[str, Assignment]) -> Exercise:
    """Return `exercise` with the questions of `parts`, under the same edition code."""
    if not isinstance(exercise, Exam):
        return parts[""]
    points = merge_by_question({part_id: part.points for part_id, part in parts.items()})
    return replace(exercise, parts=parts, points=points)


def parse_exercise(record: JsonObject) -> Exercise:
    """Parse the contents of exercise.json, in any format."""
    if "parts" in record:
        return msgspec.convert(record, Exam)
    return msgspec.convert(upgrade_assignment(record), Assignment)


def qualify_question(part_id: str, question: Question) -> Question:
    """Return `question` with an ID and a title that are unique across the parts."""
    if not part_id:
        return question
    question_id = qualify_question_id(part_id, question.id)
    return replace(question, id=question_id, title=f"Part {part_id}: {question.title}")


def merge_by_question[T](values_by_part: Mapping[str, Mapping[str, T]]) -> dict[str, T]:
    """Merge each part's values by question ID into one mapping by qualified ID."""
    return {
        qualify_question_id(part_id, question_id): value
        for part_id, values in values_by_part.items()
        for question_id, value in values.items()
    }


def build_exam(
    parts: dict[str, Assignment], title: str, instructions: str | None, seed: int
) -> Exam:
    codes = {part_id: part.edition_code for part_id, part in parts.items()}
    return Exam(
        title=title,
        instructions=instructions,
        seed=seed,
        points=merge_by_question({part_id: part.points for part_id, part in parts.items()}),
        follow_through_credit=next(iter(parts.values())).follow_through_credit,
        edition_code=compute_hash_code(list(codes.items())),
        parts=parts,
    )


def merge_answer_keys(exam: Exam, student: Student, keys: dict[str, AnswerKey]) -> AnswerKey:
    """Combine the parts' keys. The checksum and `sse_a` identify the samples and fits together."""
    checksums = " ".join(key.sample_checksum for key in keys.values())
    return AnswerKey(
        student=student,
        seed=derive_student_seed(exam.seed, student.id),
        rejection_reasons=[
            f"Part {part_id}: {reason}"
            for part_id, key in keys.items()
            for reason in key.rejection_reasons
        ],
        sample_checksum=hashlib.sha256(checksums.encode()).hexdigest()[:16],
        quantities={"sse_a": sum(key.quantities["sse_a"] for key in keys.values())},
        answers=merge_by_question({part_id: key.answers for part_id, key in keys.items()}),
        influence=None,
        sample={},
        token=derive_student_token(exam.seed, student.id),
        part_keys=keys,
    )
