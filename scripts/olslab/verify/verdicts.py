"""Match one statement's printout against the document: it agrees, differs or is unchecked."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from textwrap import indent
from typing import Literal, TypedDict

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.execution.perturbation import ROUNDOFF_SAFETY_FACTOR
from olslab.interpreter.execution.state import StatementResult
from olslab.interpreter.objects import FailureCause
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.verify.blocks import DocumentLine
from olslab.verify.matching.digits import NumberComparison
from olslab.verify.matching.matcher import LayoutMismatchError, PrintoutMatcher

MAX_LISTED_DIFFERENCES = 10
MAX_DISPLAYED_CODE_LENGTH = 80
MAX_PRINT_DIGITS = 22  # R's limit for options(digits)

_TRUNCATION_NOTICE = re.compile(r"reached .*max|^\W*(\.\.\.|…)\W*$")

type VerdictKind = Literal["agrees", "differs", "unchecked"]


class OutputRecord(TypedDict):
    """An output as --json prints it."""

    line: int
    code: str
    verdict: VerdictKind
    reason: str
    numbers: int


@dataclass(frozen=True)
class OutputVerdict:
    line: int
    code: str
    verdict: VerdictKind
    reason: str
    last_line: int
    numbers: int = 0  # the count of compared numbers
    differences: list[NumberComparison] = field(default_factory=list)
    root_cause: FailureCause | None = None  # of an unchecked output whose statement failed

    def to_record(self) -> OutputRecord:
        return {
            "line": self.line,
            "code": self.code,
            "verdict": self.verdict,
            "reason": self.reason,
            "numbers": self.numbers,
        }

    def __str__(self) -> str:
        heading = f"Line {self.line}, {self.verdict}"
        if code := " ".join(self.code.split()):
            heading += f": {code[:MAX_DISPLAYED_CODE_LENGTH]}"
        if len(code) > MAX_DISPLAYED_CODE_LENGTH:
            heading += " ..."
        return f"{heading}\n{indent(self.reason, '  ')}"


@dataclass(frozen=True)
class MatchResult:
    """An attempt to match a statement's printout with `lines[start_index:end_index]`."""

    statement_result: StatementResult
    start_index: int
    end_index: int
    comparisons: list[NumberComparison]
    error_message: str = ""
    is_recognized: bool = True  # the lines are this printout, even if they differ from it
    digits: int = DEFAULT_PRINT_DIGITS
    decimal_comma: bool = False
    note: str = ""

    @cached_property
    def mismatches(self) -> list[NumberComparison]:
        return [comparison for comparison in self.comparisons if not comparison.agrees]

    @property
    def sort_key(self) -> tuple[bool, bool, int]:
        """A key that is lower for a better match."""
        return not self.is_recognized, bool(self.error_message), len(self.mismatches)

    @property
    def agrees(self) -> bool:
        return not any(self.sort_key)


def find_best_match(
    statement_result: StatementResult,
    lines: Sequence[DocumentLine],
    start_index: int,
    get_perturbed_results: Callable[[], list[StatementResult]],
) -> MatchResult:
    """Match under the best `digits` and `OutDec` options, which hidden code may have set.

    `get_perturbed_results` reruns the statement under roundoff perturbation. It is called only
    if a number differs.
    """
    digits = statement_result.digits or DEFAULT_PRINT_DIGITS
    match = _match_printout(statement_result, lines, start_index, digits, False)
    if not match.agrees and any(re.search(r"\d,\d", line.text) for line in lines[start_index:]):
        comma_match = _match_printout(statement_result, lines, start_index, digits, True)
        match = min(match, comma_match, key=attrgetter("sort_key"))
    if match.agrees or not match.is_recognized:
        return match
    match = _try_other_digits(match, lines)
    if match.agrees:
        return match
    return _try_other_digits(_add_roundoff_tolerances(match, lines, get_perturbed_results()), lines)


def _match_printout(
    result: StatementResult,
    lines: Sequence[DocumentLine],
    start_index: int,
    digits: int,
    decimal_comma: bool,
) -> MatchResult:
    matcher = PrintoutMatcher(lines, start_index, decimal_comma)
    match = MatchResult(
        result,
        start_index,
        len(lines),
        matcher.comparisons,
        digits=digits,
        decimal_comma=decimal_comma,
    )
    try:
        with np.errstate(all="ignore"):
            matcher.match_printout(
                [part for print_method in result.print_methods for part in print_method(digits)]
            )
    except OlslabError as error:
        return replace(match, error_message=str(error), is_recognized=False)
    except LayoutMismatchError as error:
        is_truncated = any(_TRUNCATION_NOTICE.search(line.text) for line in lines[start_index:])
        if error.is_recognized and not is_truncated:
            return replace(match, error_message=str(error))
        message = f"the output is not laid out as expected: {error}"
        return replace(match, error_message=message, is_recognized=False)
    return replace(match, end_index=matcher.line_index)


def _try_other_digits(initial: MatchResult, lines: Sequence[DocumentLine]) -> MatchResult:
    """Try fewer digits and then more, each until the match becomes clearly worse."""
    if (
        initial.agrees
        or initial.error_message
        or not all(mismatch.is_near_match for mismatch in initial.mismatches)
    ):
        return initial
    max_printed_digits = max(
        sum(map(str.isdigit, comparison.printed_text)) for comparison in initial.comparisons
    )
    fewer_digits = range(initial.digits - 1, 1, -1)
    more_digits = range(initial.digits + 1, min(MAX_PRINT_DIGITS, max_printed_digits + 4) + 1)
    best_match = initial
    for digit_counts in (fewer_digits, more_digits):
        for digits in digit_counts:
            match = _match_printout(
                initial.statement_result, lines, initial.start_index, digits, initial.decimal_comma
            )
            comparisons = [
                replace(new, roundoff_tolerance=old.roundoff_tolerance)
                if old.roundoff_tolerance
                else new
                for new, old in zip(match.comparisons, initial.comparisons, strict=False)
            ]
            match = replace(match, comparisons=comparisons, note=initial.note)
            best_match = min(best_match, match, key=attrgetter("sort_key"))
            if best_match.agrees:
                return best_match
            if match.error_message or len(match.mismatches) > len(initial.mismatches) + 2:
                break
    return best_match


def _add_roundoff_tolerances(
    match: MatchResult, lines: Sequence[DocumentLine], perturbed_results: list[StatementResult]
) -> MatchResult:
    """Give each number a tolerance from its spread over the perturbed runs."""
    perturbed_matches = [
        _match_printout(result, lines, match.start_index, match.digits, match.decimal_comma)
        for result in perturbed_results
        if result.print_methods
    ]
    if any(_get_layout_key(other) != _get_layout_key(match) for other in perturbed_matches):
        reason = "the result depends on rounding error"
        return replace(match, error_message=reason, is_recognized=False)
    if match.error_message or not perturbed_matches:
        return match
    comparisons = []
    for index, comparison in enumerate(match.comparisons):
        perturbed_values = [other.comparisons[index].expected.value for other in perturbed_matches]
        tolerance = _compute_roundoff_tolerance(comparison.expected.value, perturbed_values)
        comparisons.append(replace(comparison, roundoff_tolerance=tolerance))
    noise_count = sum(item.roundoff_tolerance > abs(item.expected.value) for item in comparisons)
    predicate = "is rounding error, and is" if noise_count == 1 else "are rounding error, and are"
    note = f"{noise_count} of the numbers {predicate} not compared" if noise_count else ""
    return replace(match, comparisons=comparisons, note=note)


def _get_layout_key(match: MatchResult) -> tuple[str, int, list[float]]:
    """Return the parts that roundoff should not change: the error, size and integer labels.

    Labels do change if the output sorts values that are equal but for roundoff.
    """
    labels = [
        comparison.expected.value
        for comparison in match.comparisons
        if comparison.expected.is_literal and comparison.expected.value.is_integer()
    ]
    return match.error_message, len(match.comparisons), labels


def _compute_roundoff_tolerance(value: float, perturbed_values: list[float]) -> float:
    if all(
        other == value or (math.isnan(other) and math.isnan(value)) for other in perturbed_values
    ):
        return 0.0
    all_values = [value, *perturbed_values]
    if not all(map(math.isfinite, all_values)):
        return math.inf
    spread = max(abs(other - value) for other in perturbed_values)
    if all(number == float(f"{number:.8g}") for number in all_values) and spread > 1e-9:
        return spread  # round() was applied to a tie, which may go either way
    return ROUNDOFF_SAFETY_FACTOR * spread


def build_output_verdict(match: MatchResult, lines: Sequence[DocumentLine]) -> OutputVerdict:
    matched_lines = lines[match.start_index : match.end_index]
    last_line = next((line for line in reversed(matched_lines) if line.text.strip()), lines[-1])
    output = OutputVerdict(
        line=lines[match.start_index].number,
        code=match.statement_result.code,
        verdict="agrees",
        reason=match.note,
        last_line=last_line.number,
        numbers=sum(not comparison.expected.is_literal for comparison in match.comparisons),
    )
    if not match.is_recognized:
        return replace(output, verdict="unchecked", reason=match.error_message, numbers=0)
    if match.agrees:
        return output
    mismatches = match.mismatches
    if not match.error_message and all(item.unreliable_reason for item in mismatches):
        reason = mismatches[0].unreliable_reason
        return replace(output, verdict="unchecked", reason=reason, numbers=0)
    details = [str(mismatch) for mismatch in mismatches[:MAX_LISTED_DIFFERENCES]]
    if len(mismatches) > MAX_LISTED_DIFFERENCES:
        details.append(f"and {len(mismatches) - MAX_LISTED_DIFFERENCES} more")
    reason = "\n".join(filter(None, [*details, match.error_message, match.note]))
    return replace(output, verdict="differs", reason=reason, differences=mismatches)


def build_unchecked_verdicts(
    lines: Sequence[DocumentLine], code: str, reason: str, root_cause: FailureCause | None = None
) -> list[OutputVerdict]:
    """Return one unchecked verdict for `lines`, or none if they contain no digit."""
    if not any(re.search(r"[0-9]", line.text) for line in lines):
        return []
    last_line = next(line for line in reversed(lines) if line.text.strip())
    return [
        OutputVerdict(
            lines[0].number, code, "unchecked", reason, last_line.number, root_cause=root_cause
        )
    ]
