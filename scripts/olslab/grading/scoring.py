"""Scoring one submission: each answer is correct, follows through, a misconception or wrong."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from olslab.assignments.exam import merge_by_question
from olslab.assignments.questions.calculation import (
    apply_misconceptions,
    compute_quantities,
    evaluate_answer_expression,
    evaluate_choice_options,
    list_expression_inputs,
)
from olslab.assignments.questions.custom import SampleVariables, deserialize_sample
from olslab.assignments.questions.expressions import Quantities, evaluate_condition
from olslab.assignments.questions.option_misconceptions import find_option_misconceptions
from olslab.assignments.questions.records import Misconception, Question
from olslab.assignments.questions.tolerances import scale_tolerance
from olslab.assignments.records import AnswerKey, qualify_question_id
from olslab.assignments.worksheets.renderer import strip_html_tags
from olslab.grading.answer_keys import Edition, EditionPart
from olslab.grading.answer_tables import GradingProblem
from olslab.grading.entry_parsing import (
    count_decimal_places,
    normalize_row_name,
    parse_number_candidates,
    parse_option_number,
    parse_upper_bound,
)
from olslab.lms.lateness import Lateness

# As written to details.csv. "slip" is a recognized misconception.
type Verdict = Literal[
    "correct", "follow-through", "slip", "wrong", "blank", "not a number", "not an option",
    "to mark", "marked",
]  # fmt: skip

GRADE_COLUMNS = ["question", "entry", "verdict", "points", "slip", "comment"]  # of Grade
MAX_P_VALUE_BOUND = 0.001  # the largest that software prints in place of a p-value
MAX_EVIDENCE_ROUNDING = 0.05  # the unit of the last digit, as a fraction of the number
TOO_FEW_DIGITS = Misconception(
    "too few digits",
    "It is right as far as it goes, but has fewer decimals than were asked for.",
    [],
)


class Grade(NamedTuple):
    question_id: str
    entry: str
    verdict: Verdict
    points: float | None  # None for an essay that is not yet graded
    misconception: str  # its name, or ""
    comment: str


class GradeOverride(NamedTuple):
    """The instructor's points or comment for one answer."""

    points: float | None = None
    comment: str = ""


class AutomaticResult(NamedTuple):
    """What follows from a submission's entries and the keys alone, by qualified question ID."""

    grades: list[Grade]
    problems: list[GradingProblem]
    wrong_numbers: list[tuple[str, float]]  # other than 0


class _Scenarios(NamedTuple):
    """The calculations that a student may have made.

    The first follows the student's answers. Then comes each misconception applied to the key, and
    then each misconception combined with the student's answers.
    """

    misconception_names: list[str]
    uses_student_answers: np.ndarray
    quantities: Quantities
    sample_variables: SampleVariables


class GradedSubmission:
    """One student's entries, by question ID, graded against one answer key.

    Its `edition` and `assignment` have only the questions of this student's worksheet.
    """

    def __init__(self, entries: dict[str, str], key: AnswerKey, edition: Edition) -> None:
        edition = edition.restrict_questions(key)
        self.entries, self.key, self.edition = entries, key, edition
        self.assignment = edition.assignment
        self._problems = [
            GradingProblem("not on this worksheet", key.student.id, name, entry, "not marked")
            for name, entry in entries.items()
            if entry and name not in key.answers and edition is not edition.full_edition
        ]
        self.overrides: dict[str, GradeOverride] = {}  # set before any total is read
        self.lateness: Lateness | None = None

    @cached_property
    def parts(self) -> dict[str, GradedPart]:
        parts = {}
        for part_id, part in self.edition.parts.items():
            entries = {
                question_id: self.entries.get(qualify_question_id(part_id, question_id), "")
                for question_id in part.assignment.points
            }
            parts[part_id] = GradedPart(entries, self.key.parts[part_id], part, self._problems)
        return parts

    @cached_property
    def numeric_answers(self) -> dict[str, float]:
        return merge_by_question(
            {part_id: part.numeric_answers for part_id, part in self.parts.items()}
        )

    @property
    def correct_count(self) -> int:
        return sum(part.correct_count for part in self.parts.values())

    @property
    def matching_student_id(self) -> str | None:
        """Another student whose key accepts clearly more of some part's numeric answers."""
        return next(filter(None, (part.matching_student_id for part in self.parts.values())), None)

    @cached_property
    def automatic_result(self) -> AutomaticResult:
        grades = [
            grade._replace(question_id=qualify_question_id(part_id, grade.question_id))
            for part_id, part in self.parts.items()
            for grade in part.automatic_grades
        ]
        wrong_numbers = [
            (question_id, number)
            for question_id, number in self.numeric_answers.items()
            if number and not self.key.answers[question_id].accepts_answer(number)
        ]
        return AutomaticResult(grades, self._problems, wrong_numbers)

    @property
    def grades(self) -> list[Grade]:
        """The automatic grades, with the instructor's overrides applied."""
        if not self.overrides:
            return self.automatic_result.grades
        grades = []
        for grade in self.automatic_result.grades:
            points, comment = self.overrides.get(grade.question_id, GradeOverride())
            if points is not None:
                is_essay = self.assignment.questions[grade.question_id].is_essay
                grade = grade._replace(
                    points=points, verdict="marked" if is_essay else grade.verdict
                )
            grades.append(grade._replace(comment=comment) if comment else grade)
        return grades

    @cached_property
    def earned_points(self) -> float:
        return round(sum(grade.points or 0.0 for grade in self.grades), 6)

    @property
    def late_penalty(self) -> float:
        """In points, and no more than were earned."""
        if self.lateness is None:
            return 0.0
        penalty = self.lateness.penalty_fraction * self.assignment.total_points
        return min(round(penalty, 6), self.earned_points)

    @property
    def total_points(self) -> float:
        return round(self.earned_points - self.late_penalty, 6)

    @cached_property
    def ungraded_count(self) -> int:
        return sum(grade.points is None for grade in self.grades)


class GradedPart:
    """The entries of one part, by unqualified ID. Follow-through stays within the part."""

    def __init__(
        self,
        entries: dict[str, str],
        key: AnswerKey,
        part: EditionPart,
        problems: list[GradingProblem],
        is_reference: bool = False,
    ) -> None:
        self.entries, self.key, self.part = entries, key, part
        self.assignment = part.assignment
        self.problems = problems  # shared with the submission's other parts
        self.numeric_answers: dict[str, float] = {}
        # The results of the student's earlier answers, where they differ from the key.
        self.follow_through_values: dict[str, float] = {}
        self.denied_follow_through_ids: set[str] = set()  # for lack of a sign of their own data
        self.is_reference = is_reference  # graded against another student's key, for comparison
        self.selected_options: dict[str, str] = {}  # option numbers
        for question in self.assignment.questions.values():
            if entries.get(question.id) and question.is_numeric:
                self._parse_number(question)
            elif entries.get(question.id) and question.options:
                self._parse_choice(question)

    @cached_property
    def correct_count(self) -> int:
        """The number of correct numeric answers, which another key would not accept by chance."""
        return sum(
            self.key.answers[question_id].accepts_answer(number)
            for question_id, number in self.numeric_answers.items()
        )

    @cached_property
    def matching_student_id(self) -> str | None:
        """Another student whose key accepts clearly more of the numeric answers."""
        min_match_count = max(self.correct_count + 2, (len(self.numeric_answers) + 1) // 2)
        if min_match_count > len(self.numeric_answers) or self.is_reference:
            return None
        return self.part.find_best_matching_student(self.numeric_answers, min_match_count)

    def get_follow_through_quantities(self, question_id: str) -> dict[str, float]:
        """Return the key's quantities as they follow from the student's own answers.

        The quantity of `question_id` is the result of the earlier answers, not the entry. A
        quantity that follows from nothing valid keeps the key's value.
        """
        quantities = {name: float(value) for name, value in self.key.quantities.items()}
        for name, values in self._scenarios.quantities.items():
            value = float(np.ravel(values)[0])
            if np.isfinite(value):
                quantities[name] = value
        quantity = self.assignment.questions[question_id].quantity
        if quantity in self.key.quantities:
            expected = self.key.quantities[quantity]
            quantities[quantity] = self.follow_through_values.get(question_id, expected)
        return quantities

    @cached_property
    def automatic_grades(self) -> list[Grade]:
        if self.matching_student_id:
            self._report_problem(
                "another student's key", "", f"fits {self.matching_student_id}; no follow-through"
            )
        credit = {"correct": 1.0, "follow-through": self.assignment.follow_through_credit}
        grades = []
        for question in self.assignment.questions.values():
            entry = self.entries.get(question.id, "")
            verdict, misconception = self._classify_entry(question, entry)
            if verdict == "follow-through" and not self._has_sample_evidence:
                verdict = "wrong"
                self.denied_follow_through_ids.add(question.id)
                self.follow_through_values.pop(question.id, None)
            if verdict in ("blank", "not a number", "not an option"):
                self._report_problem(verdict, question.id, "no points")
            points = self.assignment.points[question.id] * credit.get(verdict, 0.0)
            grades.append(
                Grade(
                    question.id,
                    entry,
                    verdict,
                    None if verdict == "to mark" else points,
                    misconception,
                    "",
                )
            )
        return grades

    @cached_property
    def _has_sample_evidence(self) -> bool:
        """Whether some number fits this student's sample, and does not fit most other samples.

        Invented numbers can follow from each other, but they do so with any sample.
        """
        reference_keys = self.part.list_reference_keys(self.key)
        specific_count = sum(
            self.key.answers[question_id].accepts_answer(number)
            and not any(key.answers[question_id].accepts_answer(number) for key in reference_keys)
            for question_id, number in self.numeric_answers.items()
        )
        if specific_count > 1:  # the usual case, which needs no calculation with other samples
            return True
        references = [
            GradedPart(self.entries, key, self.part, [], is_reference=True)
            for key in reference_keys
        ]
        for question_id in filter(self._is_consistent_with_sample, self.numeric_answers):
            if references:
                fit_count = sum(
                    other._is_consistent_with_sample(question_id) for other in references
                )
                if 2 * fit_count < len(references):
                    return True
            elif self._classify_number(question_id)[0] != "follow-through":
                return True
        self._report_problem("no sign of own data", "", "no follow-through")
        return False

    def _is_consistent_with_sample(self, question_id: str) -> bool:
        """A number with one significant digit or so fits too often by chance to count."""
        verdict, misconception = self._classify_number(question_id)
        if misconception == TOO_FEW_DIGITS.name:
            number = self.numeric_answers[question_id]
            rounding_unit = 10.0 ** -count_decimal_places(self.entries[question_id], number)
            return rounding_unit <= MAX_EVIDENCE_ROUNDING * abs(number)
        return verdict != "wrong"

    def _classify_number(self, question_id: str) -> tuple[Verdict, str]:
        question = self.assignment.questions[question_id]
        return self._classify_entry(question, self.entries[question_id])

    def _parse_number(self, question: Question) -> None:
        entry = self.entries[question.id]
        if (bound := parse_upper_bound(entry)) is not None:
            self._parse_bound(question, bound)
            return
        if not question.is_proportion:
            entry = entry.removesuffix("%")
        if candidates := parse_number_candidates(entry.strip(), question.is_proportion):
            number = next(
                filter(self.key.answers[question.id].accepts_answer, candidates), candidates[0]
            )
            self.numeric_answers[question.id] = number
            if number != candidates[0]:
                self._report_problem("ambiguous number", question.id, f"read as {number:g}")

    def _parse_bound(self, question: Question, bound: float) -> None:
        """Read a true bound as the key's value, if it is as small as software prints one."""
        expected = self.key.answers[question.id].numeric_value
        max_bound = 10.0 ** -self.assignment.decimal_places[question.id]
        if question.is_proportion:
            max_bound = max(max_bound, MAX_P_VALUE_BOUND)
        if 0 <= expected < bound <= max_bound:
            self.numeric_answers[question.id] = expected
        elif question.is_proportion:
            self.numeric_answers[question.id] = bound

    def _parse_choice(self, question: Question) -> None:
        texts = list(map(strip_html_tags, self.part.renderer.list_options(question, self.key)))
        if number := parse_option_number(self.entries[question.id], texts):
            self.selected_options[question.id] = number

    def _report_problem(self, kind: str, question_id: str, action: str) -> None:
        entry = self.entries.get(question_id, "")
        location = qualify_question_id(self.part.id, question_id).removesuffix(".")
        self.problems.append(GradingProblem(kind, self.key.student.id, location, entry, action))

    def _classify_entry(self, question: Question, entry: str) -> tuple[Verdict, str]:
        """Return the verdict, and the name of the misconception or ""."""
        answer = self.key.answers[question.id]
        if not entry:
            return "blank", ""
        if question.is_essay:
            return "to mark", ""
        if question.options:
            verdict = self._classify_choice(question)
            if verdict != "wrong":
                return verdict, ""
            by_number = find_option_misconceptions(self.assignment, question, self.key)
            misconception = by_number.get(self.selected_options[question.id])
            return ("slip", misconception.name) if misconception else ("wrong", "")
        if question.argmax_column:
            return "correct" if answer.accepts_answer(
                normalize_row_name(entry, answer)
            ) else "wrong", ""
        if question.id not in self.numeric_answers:
            return "not a number", ""
        if answer.accepts_answer(self.numeric_answers[question.id]):
            return "correct", ""
        return self._classify_incorrect_number(question, entry)

    def _classify_incorrect_number(self, question: Question, entry: str) -> tuple[Verdict, str]:
        answer, number = self.key.answers[question.id], self.numeric_answers[question.id]
        names, uses_student_answers, quantities, sample_variables = self._scenarios
        results = [
            evaluate_answer_expression(question, expression, quantities, sample_variables)
            for expression in self.assignment.answer_expressions.get(question.quantity, [])
        ]
        if not results:  # an input, which only a misconception can change
            results = [np.where(uses_student_answers, np.nan, quantities[question.quantity])]
        follow_through_value = float(np.ravel(results[0])[0])
        if np.isfinite(follow_through_value) and not answer.accepts_answer(follow_through_value):
            self.follow_through_values[question.id] = follow_through_value
        matches = np.zeros(len(names), dtype=bool)
        for result in results:
            matches |= np.abs(result - number) <= scale_tolerance(
                result, answer.numeric_value, answer.tolerance
            )
        if matches[0] and number:
            return "follow-through", ""
        if matches[1:].any():
            return "slip", names[1 + matches[1:].argmax()]
        decimals = count_decimal_places(entry, number)
        is_truncated = number and decimals < self.assignment.decimal_places[question.id]
        if is_truncated and abs(number - answer.numeric_value) <= 10.0**-decimals / 2:
            return "slip", TOO_FEW_DIGITS.name
        return "wrong", ""

    def _classify_choice(self, question: Question) -> Verdict:
        if (number := self.selected_options.get(question.id)) is None:
            return "not an option"
        if self.key.answers[question.id].accepts_answer(number):
            return "correct"
        if not (input_names := list_expression_inputs(question, question.answer or "")):
            return "wrong"
        scenarios = self._scenarios
        student_inputs = {name: np.ravel(scenarios.quantities[name])[0] for name in input_names}
        implied_options = evaluate_choice_options(
            question, student_inputs, scenarios.sample_variables
        )
        selected_option = self.key.get_option_order(question.options)[int(number) - 1]
        return "follow-through" if implied_options == [selected_option] else "wrong"

    @cached_property
    def _scenarios(self) -> _Scenarios:
        expected = self.key.quantities
        misconceptions, changed_inputs = apply_misconceptions(self.assignment, expected)
        names = ["", *[misconception.name for misconception in misconceptions] * 2]
        uses_student_answers = np.repeat(
            [True, False, True], [1, len(misconceptions), len(misconceptions)]
        )
        inputs = expected | {
            name: np.r_[expected[name], values, values] for name, values in changed_inputs.items()
        }
        student_answers = {}
        for question_id, number in self.numeric_answers.items():
            question = self.assignment.questions[question_id]
            student_answers[question.quantity] = np.full(len(names), number)
            is_correct = self.key.answers[question_id].accepts_answer(number)
            if not (is_correct or self._is_plausible_answer(question, number)):
                student_answers[question.quantity][0] = np.nan
        sample_variables = deserialize_sample(self.assignment, self.key.sample)
        quantities = compute_quantities(
            self.assignment, inputs, sample_variables, student_answers, uses_student_answers
        )
        return _Scenarios(names, uses_student_answers, quantities, sample_variables)

    def _is_plausible_answer(self, question: Question, number: float) -> bool:
        """Deny follow-through from zero, a repeated filler, a copied number or an invalid value."""
        answer = self.key.answers[question.id]
        # A repeat is plausible where the expected answers are equal too, as PRE and R² can be.
        is_repeated_filler = any(
            other == number and not answer.accepts_answer(self.key.answers[question_id].value)
            for question_id, other in self.numeric_answers.items()
        )
        if not number or is_repeated_filler or self.matching_student_id:
            return False
        return evaluate_condition(question.validity_condition, {question.id: number})


type SubmissionsByStudent = dict[str, GradedSubmission]  # by student ID
