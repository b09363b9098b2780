"""The answer keys of each edition, and the lookup of a student across all editions."""

import re
from collections import Counter
from copy import copy
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from msgspec.structs import replace

from olslab.assignments.editions import ArchivedEdition
from olslab.assignments.exam import has_bank_draws, merge_by_question, replace_parts
from olslab.assignments.records import AnswerKey, Student, serialize_record
from olslab.assignments.roster import STUDENT_ENTERED_ACCOUNT_TYPES
from olslab.assignments.worksheets.exam_pages import create_part_renderers, restrict_part_renderers
from olslab.assignments.worksheets.renderer import AssignmentRenderer

REFERENCE_KEY_COUNT = 3


class _SortedAnswers(NamedTuple):
    """Every student's expected answer to one question, in ascending order."""

    values: np.ndarray
    tolerances: np.ndarray
    student_ids: np.ndarray


class Edition:
    """An archived edition. Its `assignment` has the questions of all students together."""

    def __init__(self, record: ArchivedEdition, project_directory: Path) -> None:
        self.assignment = record.parse_assignment()
        self.code = self.assignment.edition_code
        self.answer_keys = {key.student.id: key for key in record.parse_answer_keys()}
        self.template_directory = (
            project_directory / record.template_path if record.template_path else None
        )
        self.full_edition = self
        self._restricted_editions: dict[tuple[str, ...], Edition] = {}

    def restrict_questions(self, key: AnswerKey) -> Edition:
        """Return the edition with only the questions of `key`'s worksheet."""
        full_edition, question_ids = self.full_edition, tuple(key.answers)
        if not has_bank_draws(full_edition.assignment):
            return full_edition
        if question_ids not in full_edition._restricted_editions:
            full_edition._restricted_editions[question_ids] = _RestrictedEdition(full_edition, key)
        return full_edition._restricted_editions[question_ids]

    @cached_property
    def assignment_record(self) -> dict[str, object]:
        return serialize_record(self.assignment)

    @cached_property
    def parts(self) -> dict[str, EditionPart]:
        renderers = create_part_renderers(self.assignment, self.template_directory)
        return {
            part_id: EditionPart(
                renderer, {name: key.parts[part_id] for name, key in self.answer_keys.items()}
            )
            for part_id, renderer in renderers.items()
        }

    @cached_property
    def prompt_html(self) -> dict[str, Markup]:
        return merge_by_question(
            {part_id: part.renderer.prompt_html for part_id, part in self.parts.items()}
        )


class _RestrictedEdition(Edition):
    def __init__(self, edition: Edition, key: AnswerKey) -> None:
        self.full_edition, self.code, self.answer_keys = edition, edition.code, edition.answer_keys
        self.template_directory = edition.template_directory
        full_renderers = {part_id: part.renderer for part_id, part in edition.parts.items()}
        self.parts = {
            part_id: edition.parts[part_id].replace_renderer(renderer)
            for part_id, renderer in restrict_part_renderers(full_renderers, key.parts).items()
        }
        assignments = {part_id: part.assignment for part_id, part in self.parts.items()}
        self.assignment = replace_parts(edition.assignment, assignments)


class EditionPart:
    """One part of an edition, with every student's key of that part."""

    def __init__(self, renderer: AssignmentRenderer, answer_keys: dict[str, AnswerKey]) -> None:
        self.renderer, self.id, self.assignment = renderer, renderer.part_id, renderer.assignment
        # One student's entries are compared with the keys of students who drew other questions.
        self.answer_keys = {
            student_id: replace(key, answers=key.answers | key.undrawn_answers)
            for student_id, key in answer_keys.items()
        }
        self._sorted_answers: dict[str, _SortedAnswers] = {}  # by question ID

    def replace_renderer(self, renderer: AssignmentRenderer) -> EditionPart:
        """Return the part with the questions of `renderer`, and the same keys."""
        part = copy(self)
        part.renderer, part.assignment = renderer, renderer.assignment
        return part

    def list_reference_keys(self, key: AnswerKey) -> list[AnswerKey]:
        """Return a few keys of other samples, to show which answers depend on the sample."""
        others = self.answer_keys.values()
        distinct = (other for other in others if other.sample_checksum != key.sample_checksum)
        return list(islice(distinct, REFERENCE_KEY_COUNT))

    def find_best_matching_student(
        self, numeric_answers: dict[str, float], min_match_count: int
    ) -> str | None:
        """Return the student whose key accepts the most answers, if at least `min_match_count`."""
        match_counts: Counter[str] = Counter()
        for question_id, number in numeric_answers.items():
            values, tolerances, student_ids = self._sort_answers(question_id)
            start, stop = np.searchsorted(values, number + tolerances.max() * np.array([-1, 1]))
            window = slice(start, stop + 1)
            is_accepted = np.abs(values[window] - number) <= tolerances[window]
            match_counts.update(student_ids[window][is_accepted].tolist())
        best = match_counts.most_common(1)
        return best[0][0] if best and best[0][1] >= min_match_count else None

    def _sort_answers(self, question_id: str) -> _SortedAnswers:
        if question_id not in self._sorted_answers:
            rows = sorted(
                (
                    key.answers[question_id].numeric_value,
                    key.answers[question_id].tolerance,
                    student_id,
                )
                for student_id, key in self.answer_keys.items()
            )
            columns = map(np.array, zip(*rows, strict=True))
            self._sorted_answers[question_id] = _SortedAnswers(*columns)
        return self._sorted_answers[question_id]


class StudentIndex:
    """Every student who has had a worksheet. 7 matches 007, unless the class has both IDs."""

    def __init__(self, roster: list[Student], editions: list[Edition]) -> None:
        self.roster = {student.id: student for student in roster}
        self.editions = {edition.code: edition for edition in editions}  # the latest first
        self.students = dict(self.roster)
        self.worksheets: dict[str, list[tuple[Edition, AnswerKey]]] = {}
        self._ids_by_normalized_id: dict[str, list[str]] = {}
        self._ids_by_account: dict[str, set[str]] = {}
        self._current_ids: dict[str, str] = {}  # by an ID that the student had in an earlier roster
        self._ids_by_stable_account: dict[str, set[str]] = {}
        for student in roster:
            for account in _list_stable_accounts(student):
                self._ids_by_stable_account.setdefault(account, set()).add(student.id)
            self._ids_by_normalized_id.setdefault(normalize_id(student.id), []).append(student.id)
            for account_type, account in student.accounts.items():
                if account_type in STUDENT_ENTERED_ACCOUNT_TYPES:
                    self._ids_by_account.setdefault(normalize_id(account), set()).add(student.id)
        for edition in editions:
            for key_id, key in edition.answer_keys.items():
                student_id = self.find_student_id(key_id) or self._match_accounts(key.student)
                if student_id is None:
                    self._ids_by_normalized_id.setdefault(normalize_id(key_id), []).append(key_id)
                    self.students[key_id] = key.student
                self.worksheets.setdefault(student_id or key_id, []).append((edition, key))

    @property
    def latest_edition(self) -> Edition:
        return next(iter(self.editions.values()))

    def find_student_id(self, entered_id: str) -> str | None:
        if entered_id in self.students:
            return entered_id
        if entered_id in self._current_ids:
            return self._current_ids[entered_id]
        candidates = self._ids_by_normalized_id.get(normalize_id(entered_id), [])
        return candidates[0] if len(candidates) == 1 else None

    def identify_student(self, identifier: str) -> str | None:
        """Match an ID or, since a form may ask for one instead, an email, username or number."""
        candidates = self._ids_by_account.get(normalize_id(identifier), set())
        return self.find_student_id(identifier) or (
            min(candidates) if len(candidates) == 1 else None
        )

    def _match_accounts(self, earlier: Student) -> str | None:
        """Find a student whose ID has changed, as when a roster's column of IDs fills up."""
        candidates = {
            student_id
            for account in {earlier.id.casefold(), *_list_stable_accounts(earlier)}
            for student_id in self._ids_by_stable_account.get(account, ())
        }
        if len(candidates) != 1:
            return None
        self._current_ids[earlier.id] = min(candidates)
        return min(candidates)


def _list_stable_accounts(student: Student) -> list[str]:
    """Return the accounts that identify one person in any roster."""
    return [
        f"canvas:{account}" if account_type == "canvas" else account.casefold()
        for account_type, account in student.accounts.items()
        if account_type in ("email", "username", "canvas", "participant")
    ]


def normalize_id(identifier: str) -> str:
    """Ignore case, and the leading and trailing zeros that a spreadsheet changes."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", identifier.casefold())
