"""Interpret a document's code in order, and pair each output block with the preceding results."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, groupby, pairwise, takewhile
from typing import NamedTuple

from olslab.errors import OlslabError
from olslab.interpreter.execution.state import StatementResult
from olslab.interpreter.printing import build_paged_printout
from olslab.interpreter.session import RSession
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.r.output.printout import PrintedTable, PrintedText
from olslab.r.syntax.nodes import Call
from olslab.r.syntax.statements import Statement
from olslab.verify.blocks import (
    RESULT_START_PATTERN,
    DocumentBlock,
    DocumentLine,
)
from olslab.verify.liveness import StatementKey
from olslab.verify.matching.tokens import is_numeric_token, tokenize_output
from olslab.verify.versions import SILENT_CHUNKS

MAX_UNWRAPPED_MESSAGE_LENGTH = 55  # a longer line of a message may continue on the next

_MESSAGE_START = re.compile(
    r"(Warning|Error|Warnung|Fehler)(:| in | :| messages?:)"
    r"|Loading required|Attaching package|In addition: |here\(\) starts at|\w+ [\d.]+ loaded$"
    r"|(──|--) (Attaching|Conflicts) |[✔v] \w+ +\d+\.\d+\.\d|Registered S3 methods? overwritten"
    r"|  \+\.gg +ggplot2"
    r"|`?(geom|stat)_\w+\(\)`? using|There were \d+ warnings|ℹ |This warning is|Call `lifecycle"
)
_WARNING_LIST_START = re.compile(r"(Warning messages?|Warnmeldung(en)?):|\d+: In ")
_OUTPUT_CAPTION = re.compile(r"\W*(output|results?)\W*", re.I)


@dataclass(frozen=True)
class ExecutedChunk:
    """Output, with the results of the statements directly above it."""

    output_lines: list[DocumentLine]
    statement_results: list[StatementResult]
    messages: list[DocumentLine]  # warnings, errors and notes, which are not in `output_lines`
    error_line: DocumentLine | None  # R's error at a statement that would have printed


class _ExecutedStatement(NamedTuple):
    statement: Statement
    result: StatementResult


def execute_chunks(
    blocks: Iterable[DocumentBlock], session: RSession, unused_loops: Container[StatementKey] = ()
) -> Iterator[ExecutedChunk]:
    """Yield the chunks lazily, so that `session` has the state at the chunk last yielded."""
    executed: list[_ExecutedStatement] = []
    groups = ((kind, list(group)) for kind, group in groupby(blocks, lambda block: block.kind))
    for (kind, group), (next_kind, next_group) in pairwise(chain(groups, [("prose", [])])):
        if kind == "code":
            silent_blocks = list(
                filter(_ends_in_printing, group[:-1] if next_kind == "output" else group)
            )
            if silent_blocks and session.options.is_legacy(SILENT_CHUNKS):
                group = [block for block in group if block not in silent_blocks]
            has_error = next_kind == "output" and any(
                _is_error(line) for block in next_group for line in block.lines
            )
            executed = _execute_blocks(group, session, has_error, unused_loops)
        elif kind == "output":
            yield _collect_output(group, executed, session)
            executed = []
        elif not _OUTPUT_CAPTION.fullmatch(group[0].text):
            executed = []


def _ends_in_printing(block: DocumentBlock) -> bool:
    """Return whether `block` has several statements, of which the last certainly prints."""
    if len(block.statements) < 2:
        return False
    last = block.statements[-1][0].node
    return isinstance(last, Call) and last.function in ("summary", "head", "str", "glimpse", "cat")


def _execute_blocks(
    blocks: list[DocumentBlock],
    session: RSession,
    has_error: bool,
    unused_loops: Container[StatementKey],
) -> list[_ExecutedStatement]:
    """Execute code blocks. `has_error` says that R reports an error after the last statement."""
    statements = [item for block in blocks for item in block.statements]
    executed = []
    for count, (statement, line_number) in enumerate(statements, start=1):
        try:
            is_unused = (line_number, statement.text) in unused_loops
            skipped = session.skip_statement(statement, line_number) if is_unused else None
            result = skipped or session.execute_statement(statement, line_number)
        except Exception:
            if not has_error or count < len(statements):
                raise
            # The code is invalid in R too, so the exception is not an internal error.
            result = StatementResult(statement.text, [])
        executed.append(_ExecutedStatement(statement, result))
    return executed


def _collect_output(
    blocks: list[DocumentBlock], executed: list[_ExecutedStatement], session: RSession
) -> ExecutedChunk:
    """Separate R's messages from the lines that the `executed` statements print."""
    results = [result for _, result in executed]
    get_expected_text = cache(partial(_join_expected_words, results))

    def is_expected(text: str) -> bool:
        label = " ".join(
            takewhile(lambda token: not is_numeric_token(token), tokenize_output(text))
        )
        return bool(label) and f" {label} " in get_expected_text()

    output_lines: list[DocumentLine] = []
    messages: list[DocumentLine] = []
    for block in blocks:
        for line, is_message in _classify_lines(block.lines, is_expected):
            (messages if is_message else output_lines).append(line)
    error_line = next(filter(_is_error, messages), None)
    replaces_output = bool(error_line and results and not results[-1].is_invisible)
    if error_line and executed:
        results = [*results[:-1], _invalidate_statement(executed[-1], error_line, session)]
    if paged_block := next((block for block in blocks if block.is_paged), None):
        results = [_convert_to_paged(result, paged_block) for result in results]
    return ExecutedChunk(output_lines, results, messages, error_line if replaces_output else None)


def _invalidate_statement(
    executed: _ExecutedStatement, error_line: DocumentLine, session: RSession
) -> StatementResult:
    """Discard the effects of a statement that failed in R."""
    reason = f"R reports an error in line {error_line.number}"
    session.invalidate_bindings(executed.statement.node, reason)
    return StatementResult(executed.result.code, [], reason, is_invisible=True)


def _convert_to_paged(result: StatementResult, block: DocumentBlock) -> StatementResult:
    if result.frame is None:
        return result
    has_row_names = block.lines[0].text.startswith(" ")  # their heading is empty
    print_method = partial(build_paged_printout, result.frame, has_row_names)
    return replace(result, print_methods=[*result.print_methods[:-1], print_method])


def _join_expected_words(results: list[StatementResult]) -> str:
    """Join the tokens of the text and the row names that `results` print."""
    texts: list[str] = []
    for print_method in (method for result in results for method in result.print_methods):
        with suppress(OlslabError):  # matching the output reports it
            for part in print_method(DEFAULT_PRINT_DIGITS):
                if isinstance(part, PrintedText):
                    texts += (cell for cell in part.cells if isinstance(cell, str))
                elif isinstance(part, PrintedTable):
                    texts += part.row_names
    return f" {' '.join(token for text in texts for token in tokenize_output(text))} "


def _is_error(line: DocumentLine) -> bool:
    return bool(re.match(r"(Error|Fehler)(:| in | :)", line.text))


def _classify_lines(
    lines: list[DocumentLine], is_expected: Callable[[str], bool]
) -> Iterator[tuple[DocumentLine, bool]]:
    """Yield each line, and whether it is part of a message.

    A message continues after a long line or a colon; a list of warnings, up to a blank line.
    """
    may_continue = in_warning_list = False
    for line in lines:
        text = line.text.rstrip()
        if _WARNING_LIST_START.match(text):
            in_warning_list = True
        elif not text or RESULT_START_PATTERN.match(text):
            in_warning_list = False
        is_continuation = may_continue and text and not re.search(r"^\s*\[|\S  +\S|^Call:", text)
        resembles_message = in_warning_list or is_continuation or _MESSAGE_START.match(text)
        is_message = bool(resembles_message) and not is_expected(text)
        may_continue = is_message and (
            len(text) > MAX_UNWRAPPED_MESSAGE_LENGTH or text.endswith(":")
        )
        yield line, is_message
