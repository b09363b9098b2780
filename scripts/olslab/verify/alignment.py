"""Align a chunk's output lines with the statements that printed them.

Usually the last statement printed all of them.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from olslab.interpreter.execution.state import StatementResult
from olslab.verify.blocks import RESULT_START_PATTERN, DocumentLine, is_likely_r_output
from olslab.verify.execution import ExecutedChunk
from olslab.verify.matching.tokens import is_numeric_token, tokenize_output
from olslab.verify.verdicts import (
    MatchResult,
    OutputVerdict,
    build_output_verdict,
    build_unchecked_verdicts,
    find_best_match,
)

MAX_ALIGNMENT_ATTEMPTS = 200  # candidates for the first printing statement, or for its first line
_RESULT_NUMBER = re.compile(r"(:|\s)\s-?\d+\.\d+(e[-+]\d+)?(\s|$)")  # a cell, not a version

type StandaloneOutputHandler = Callable[[Sequence[DocumentLine]], list[OutputVerdict]]


def check_chunk_outputs(
    chunk: ExecutedChunk,
    get_perturbed_results: Callable[[int], list[StatementResult]],
    check_standalone_output: StandaloneOutputHandler,
) -> list[OutputVerdict]:
    """Return a verdict for each output of `chunk`.

    `get_perturbed_results(index)` returns that statement's results under roundoff perturbation.
    `check_standalone_output` receives the lines that no statement printed.
    """
    if not any(tokenize_output(line.text) for line in chunk.output_lines):
        return []
    results = chunk.statement_results
    printing_indices = [
        index
        for index, result in enumerate(results)
        if result.print_methods or (result.failure_reason and not result.is_invisible)
    ]
    aligner = _ChunkAligner(chunk.output_lines, results, get_perturbed_results)
    if any(results[index].failure_reason for index in printing_indices):
        return aligner.align_around_failures(printing_indices)
    return aligner.align_statements(printing_indices, check_standalone_output)


@dataclass(frozen=True)
class _ChunkAligner:
    lines: Sequence[DocumentLine]
    results: list[StatementResult]
    get_perturbed_results: Callable[[int], list[StatementResult]]

    def align_statements(
        self, statement_indices: list[int], check_standalone_output: StandaloneOutputHandler
    ) -> list[OutputVerdict]:
        """Try ever longer suffixes of the statements, as earlier ones may have hidden results."""
        # A wrong alignment must not start the perturbed runs, which repeat the whole document.
        exact_aligner = replace(self, get_perturbed_results=lambda index: [])
        if len(statement_indices) > 1:
            matches = exact_aligner._match_to_end(statement_indices, 0)
            if matches and all(match.agrees for match in matches):
                return self._build_verdicts(matches)
        attempts = []
        for count in range(1, min(len(statement_indices), MAX_ALIGNMENT_ATTEMPTS) + 1):
            matches = self._match_statements(statement_indices[-count:], 0)
            if self._is_complete(matches, count):
                return self._build_verdicts(matches)
            attempts.append(matches)
        best_matches = max(attempts, key=_score_matches, default=[])
        remaining_lines = self.lines[best_matches[-1].end_index if best_matches else 0 :]
        return self._build_verdicts(best_matches) + _check_remaining_lines(
            remaining_lines, self.results, check_standalone_output
        )

    def align_around_failures(self, statement_indices: list[int]) -> list[OutputVerdict]:
        """Match the statements before the first failure and after the last.

        The lines between those matches cannot be attributed to a statement, and are unchecked.
        """
        failed_indices = [i for i in statement_indices if self.results[i].failure_reason]
        leading_indices = [i for i in statement_indices if i < failed_indices[0]]
        trailing_indices = [i for i in statement_indices if i > failed_indices[-1]]
        if matches := self._match_to_end(trailing_indices, 0):
            return self._build_verdicts(matches)

        leading_matches = self._match_statements(leading_indices, 0)
        if leading_matches and (
            leading_matches[-1].error_message or leading_matches[-1].end_index >= len(self.lines)
        ):
            leading_matches = []
        gap_start = leading_matches[-1].end_index if leading_matches else 0
        gap_end = len(self.lines)
        trailing_matches: list[MatchResult] = []
        for line_index in range(len(self.lines) - 1, gap_start, -1)[:MAX_ALIGNMENT_ATTEMPTS]:
            if tokenize_output(self.lines[line_index].text) and (
                trailing_matches := self._match_to_end(trailing_indices, line_index)
            ):
                gap_end = line_index
                break
        failure = self.results[failed_indices[-1]]
        gap_lines = self.lines[gap_start:gap_end]
        return [
            *self._build_verdicts(leading_matches),
            *build_unchecked_verdicts(
                gap_lines, failure.code, failure.failure_reason, failure.root_cause
            ),
            *self._build_verdicts(trailing_matches),
        ]

    def _match_statements(self, statement_indices: list[int], line_index: int) -> list[MatchResult]:
        """Match the statements consecutively from `line_index`, until the lines run out."""
        matches = []
        for index in statement_indices:
            if line_index >= len(self.lines):
                break
            get_perturbed = partial(self.get_perturbed_results, index)
            matches.append(
                find_best_match(self.results[index], self.lines, line_index, get_perturbed)
            )
            line_index = matches[-1].end_index
        return matches

    def _match_to_end(self, statement_indices: list[int], line_index: int) -> list[MatchResult]:
        """Return the matches if they cover every number from `line_index` on, and else none."""
        matches = self._match_statements(statement_indices, line_index)
        return matches if matches and self._is_complete(matches, len(statement_indices)) else []

    def _is_complete(self, matches: list[MatchResult], statement_count: int) -> bool:
        return (
            len(matches) == statement_count
            and not any(match.error_message for match in matches)
            and not _has_numbers(self.lines[matches[-1].end_index :])
        )

    def _build_verdicts(self, matches: list[MatchResult]) -> list[OutputVerdict]:
        return [build_output_verdict(match, self.lines) for match in matches]


def _has_numbers(lines: Sequence[DocumentLine]) -> bool:
    return any(is_numeric_token(token) for line in lines for token in tokenize_output(line.text))


def _score_matches(matches: list[MatchResult]) -> tuple[int, int, bool]:
    """Return a sort key that is higher for the attempt that matched more."""
    return (
        sum(not match.error_message for match in matches),
        sum(len(match.comparisons) - len(match.mismatches) for match in matches),
        all(match.is_recognized for match in matches),
    )


def _check_remaining_lines(
    lines: Sequence[DocumentLine],
    results: list[StatementResult],
    check_standalone_output: StandaloneOutputHandler,
) -> list[OutputVerdict]:
    """Check the lines after the last match, given the statements that have no printout."""
    if not _has_numbers(lines):
        return []
    for result in reversed(results):
        if result.print_methods:
            break
        if result.reports_environment:
            starts = [i for i, line in enumerate(lines) if line.text.startswith("Call:")]
            return check_standalone_output(lines[starts[0] :]) if starts else []
        if result.is_output_ignored:  # but a hidden chunk may print a result after the messages
            starts = [i for i, line in enumerate(lines) if RESULT_START_PATTERN.match(line.text)]
            if not starts and result.code != "proc.time()":
                starts = [i for i, line in enumerate(lines) if _RESULT_NUMBER.search(line.text)]
            return check_standalone_output(lines[starts[0] :]) if starts else []
        if result.failure_reason and is_likely_r_output(lines):
            return build_unchecked_verdicts(
                lines, result.code, result.failure_reason, result.root_cause
            )
    return check_standalone_output(lines)
