"""Split transcripts, code chunks and plain text into blocks of prose, code and output."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Literal, NamedTuple

from olslab.errors import FormulaError
from olslab.r.syntax.nodes import EMPTY_ARGUMENT, Name
from olslab.r.syntax.parser import IncompleteInputError
from olslab.r.syntax.statements import Statement, build_call_node, parse_statements

MAX_STATEMENT_LINE_COUNT = 400
MAX_LOOKBEHIND_LINE_COUNT = 200

RESULT_START_PATTERN = re.compile(r"^\s*(\[1\] |Call:|Analysis of Variance)")
_COMMENT_PREFIX = re.compile(r"\s*(##|#>)(?: |$)|\s*(#)(?: |$)")
_PROMPT = re.compile(r"\s*R?>(?: |$)")
_CONTINUATION_PROMPT = re.compile(r"\s*\+(?: |$)")
_LIKELY_OUTPUT = re.compile(
    r"^\s*\[\d+,?\] |^\s*Call:|\S\s{2,}[-<]?\d|^\s+-?\d[\d.]*\s*$|p-value [=<]"
)
_CERTAIN_OUTPUT = re.compile(RESULT_START_PATTERN.pattern + r"|\d\s{2,}-?\d")
_PROSE = re.compile(r" *(?:\S+ ){4,}\S+[.:?!]|\d+(?:\.\d+)+(?: [A-Za-z()-]+)+")
_ASSIGNMENT = re.compile(r"\s*\(?([\w.$]+) *(?:<-|=(?!=))")
_CODE_SYNTAX = re.compile(r"[\w.]\(|<-|->|[\w)]\[|\w\$\w|^\s*[\w.]+\s*=")
_MARKDOWN_IMAGE = re.compile(r"!\[.*\)\s*")


class DocumentLine(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class DocumentBlock:
    kind: Literal["heading", "prose", "code", "output"]
    lines: list[DocumentLine]
    is_paged: bool = False  # a paged table: a line of headings, then one line per row

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def statements(self) -> list[tuple[Statement, int]]:
        """The statements of a code block, each with the number of its first line."""
        return list(_iter_statements(self.lines))


def parse_statements_at(
    lines: Sequence[DocumentLine], start_index: int
) -> tuple[list[Statement], int] | None:
    """Return the statements that start at `start_index` and their end index, or None if not R."""
    max_end_index = min(start_index + MAX_STATEMENT_LINE_COUNT, len(lines))
    for end_index in range(start_index + 1, max_end_index + 1):
        last_text = lines[end_index - 1].text.rstrip()
        if end_index > start_index + 1 and last_text[-1:] in ",+(" and "#" not in last_text:
            continue  # certainly incomplete; this avoids reparsing a long list at each line
        source = "\n".join(line.text for line in lines[start_index:end_index])
        try:
            return parse_statements(source), end_index
        except IncompleteInputError:
            continue
        except FormulaError:
            return None
    return None


def build_output_block(lines: Sequence[DocumentLine]) -> DocumentBlock:
    """Build an output block, removing a comment prefix such as ## if every line has one."""
    if all(_COMMENT_PREFIX.match(line.text) for line in lines if line.text.strip()):
        lines = [
            DocumentLine(number, _COMMENT_PREFIX.sub("", text, count=1)) for number, text in lines
        ]
    return DocumentBlock("output", list(lines))


def has_console_prompts(lines: Sequence[DocumentLine]) -> bool:
    candidates = (text for _, text in lines if _PROMPT.match(text) and _CODE_SYNTAX.search(text))
    return any(_is_statement_start(_PROMPT.sub("", text, count=1)) for text in candidates)


def parse_transcript(lines: Sequence[DocumentLine]) -> Iterator[DocumentBlock]:
    """Parse a console transcript. Code follows > or +; the rest is output or R's startup banner."""
    groups = groupby(_classify_transcript_lines(lines), itemgetter(0))
    for group_index, (is_code, group) in enumerate(groups):
        block_lines = [line for _, line in group]
        if is_code:
            yield DocumentBlock("code", block_lines)
        elif group_index or any(_CERTAIN_OUTPUT.search(line.text) for line in block_lines):
            yield build_output_block(block_lines)
        else:
            yield DocumentBlock("prose", block_lines)


def _classify_transcript_lines(
    lines: Sequence[DocumentLine],
) -> Iterator[tuple[bool, DocumentLine]]:
    """Yield whether each line is code, and the line without its prompt."""
    prompt = None
    for number, text in _split_inline_prompts(lines):
        prompt = _PROMPT.match(text) or (_CONTINUATION_PROMPT.match(text) if prompt else None)
        yield bool(prompt), DocumentLine(number, text[prompt.end() :] if prompt else text)


def _split_inline_prompts(lines: Sequence[DocumentLine]) -> Iterator[DocumentLine]:
    """Split a line at a prompt in its middle, as follows cat() without a newline."""
    for number, text in lines:
        before, prompt, after = text.partition("> ")
        is_inline_prompt = (
            prompt
            and (re.search(r"[^\s#R-]$", before) or re.match(r"[\w.$]+(\(| ?<-)", after))
            and not re.search(r"^\s*(\+|R?$|>)|<\w[\w :]*(\[[^]]*\])*$", before)
        )
        if is_inline_prompt and _is_statement_start(after):
            yield DocumentLine(number, before)
            yield DocumentLine(number, prompt + after)
        else:
            yield DocumentLine(number, text)


def _is_statement_start(text: str) -> bool:
    try:
        parse_statements(text)
    except FormulaError as error:
        return isinstance(error, IncompleteInputError)
    return True


def parse_code_chunk(lines: Sequence[DocumentLine], is_collapsed: bool) -> Iterator[DocumentBlock]:
    """Parse a chunk, which may contain its output as comments (knitr's `collapse = TRUE`)."""
    if _PROMPT.match(next((text for _, text in lines if text.strip()), "")):
        yield from parse_transcript(lines)
        return
    for prefix, group in groupby(lines, _get_comment_prefix):
        block_lines = list(group)
        if prefix and _is_commented_output(build_output_block(block_lines), prefix, is_collapsed):
            yield build_output_block(block_lines)
        else:
            yield DocumentBlock("code", block_lines)


def _get_comment_prefix(line: DocumentLine) -> str:
    match = _COMMENT_PREFIX.match(line.text)
    return (match[1] or match[2]) if match else ""


def is_likely_r_output(lines: Sequence[DocumentLine]) -> bool:
    """Distinguish output from a comment such as "## Step 2", which has knitr's prefix too."""
    return any(
        _LIKELY_OUTPUT.search(text) or re.search(r"\d[.,]\d|: -?\d+ *$", text) for _, text in lines
    )


def _is_commented_output(block: DocumentBlock, prefix: str, is_collapsed: bool) -> bool:
    if prefix == "#>" or (prefix == "##" and is_collapsed):
        return True
    pattern = _CERTAIN_OUTPUT if prefix == "#" else _LIKELY_OUTPUT
    return any(pattern.search(line.text) for line in block.lines)


def parse_plain_text(
    lines: Sequence[DocumentLine], has_prose: bool = True
) -> Iterator[DocumentBlock]:
    """Parse text without code delimiters, in which code is whatever parses as R."""
    if has_console_prompts(lines):
        yield from parse_transcript(lines)
        return
    lines = [line for line in lines if not _MARKDOWN_IMAGE.fullmatch(line.text)]
    has_output_prefix = any(
        _get_comment_prefix(line) in ("##", "#>") and _LIKELY_OUTPUT.search(line.text[2:])
        for line in lines
    )
    previous_code = ""
    for is_code, group in groupby(_classify_plain_lines(lines, has_output_prefix), itemgetter(0)):
        block_lines = [line for _, line in group]
        if is_code:
            previous_code = "\n".join(line.text for line in block_lines)
            yield from parse_code_chunk(block_lines, is_collapsed=has_output_prefix)
        elif has_output_prefix:
            yield DocumentBlock("prose", block_lines)
        elif has_prose:
            yield from _split_prose_from_output(block_lines, previous_code)
        else:
            yield DocumentBlock("output", block_lines)


def _split_prose_from_output(
    lines: list[DocumentLine], previous_code: str
) -> Iterator[DocumentBlock]:
    """Split the text between two code blocks, in a document whose output has no prefix."""
    first_paragraph = list(takewhile(lambda line: line.text.strip(), lines))
    cat_lines = first_paragraph if "cat(" in previous_code else []  # cat() can print sentences
    starts_with_output = previous_code and is_likely_r_output(
        [line for line in first_paragraph if not is_prose(line.text)]
    )
    if not (
        cat_lines or starts_with_output or any(_LIKELY_OUTPUT.search(text) for _, text in lines)
    ):
        yield DocumentBlock("prose", lines)
        return
    for is_output, group in groupby(
        lines, lambda line: line in cat_lines or not is_prose(line.text)
    ):
        yield DocumentBlock("output" if is_output else "prose", list(group))


def is_prose(text: str) -> bool:
    """Return whether `text` is a sentence or a numbered heading."""
    return bool(_PROSE.fullmatch(text.rstrip())) and not re.search(r"are 0: no|\.\.\.$", text)


def _classify_plain_lines(
    lines: Sequence[DocumentLine], has_output_prefix: bool
) -> Iterator[tuple[bool, DocumentLine]]:
    """Yield whether each line is code, and the line. A blank line is like its predecessor."""
    index = 0
    is_code = False
    assigned_names: set[str] = set()
    preceding_texts: list[str] = []  # the nonblank lines since the last code
    while index < len(lines):
        text = lines[index].text.rstrip()
        end_index = index + 1
        if text:
            has_code_hint = (
                text.lstrip()[0] == "#"
                or _CODE_SYNTAX.search(text)
                or text.lstrip() in assigned_names
            )
            may_be_code = has_output_prefix or (
                has_code_hint and not _is_output_continuation(text, preceding_texts)
            )
            is_label = re.search(r"^\s*[\w.]+:\s|[:?]$", text) and "#" not in text
            parsed = parse_statements_at(lines, index) if may_be_code and not is_label else None
            assignment = _ASSIGNMENT.match(text)
            # An assignment with <- is code even if it does not parse.
            is_code = bool(parsed or (assignment and "<-" in assignment[0]))
            if parsed:
                _, end_index = parsed
            if is_code and assignment:
                assigned_names.add(assignment[1])
            preceding_texts = (
                [] if is_code else [*preceding_texts[-MAX_LOOKBEHIND_LINE_COUNT:], text]
            )
        yield from ((is_code, line) for line in lines[index:end_index])
        index = end_index


def _is_output_continuation(text: str, preceding_texts: list[str]) -> bool:
    """Detect output that parses as R: a Call, a wrapped formula or a row like `log(x)  -1.5`."""
    if not preceding_texts or _ASSIGNMENT.match(text) or text[0] == "#":
        return False
    previous_text = preceding_texts[-1]
    is_wrapped = previous_text.endswith(("Call:", "Model:")) or (
        text[0] == " " and previous_text[-1] in "+-*/,%>~="
    )
    is_table_row = re.search(r"\S +-\d[\d.e+-]*[ *.]*$", text) and not is_prose(previous_text)
    row_name = text.rstrip("*. ")  # significance stars may wrap into a block of their own
    is_repeated_row = any(line.startswith(f"{row_name} ") for line in preceding_texts)
    return bool(is_wrapped or is_table_row or is_repeated_row)


def _iter_statements(lines: list[DocumentLine]) -> Iterator[tuple[Statement, int]]:
    """Yield each statement with the number of its first line."""
    index = 0
    while index < len(lines):
        line = lines[index]
        parsed = parse_statements_at(lines, index)
        statements, index = parsed or ([_build_unparsed_statement(line.text)], index + 1)
        yield from ((statement, line.number) for statement in statements)


def _build_unparsed_statement(text: str) -> Statement:
    """Represent unparsable code as an unknown call that assigns each possible target."""
    names = []
    if operator := re.search("<-|=", text):
        names = re.findall(r"[^\W\d][\w.]*", text[: operator.start()])
    names += re.findall(r"-> *([\w.]+)", text)
    assignments = (build_call_node("<-", Name(name), EMPTY_ARGUMENT) for name in names)
    return Statement(build_call_node("unreadable", *assignments), text.strip())
