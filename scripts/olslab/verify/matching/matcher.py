"""Match R's output against an expected `Printout`, pairing each printed number with its value.

Both are tokenized into words and numbers. Whitespace, quotes, stars and punctuation are ignored.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from olslab.interpreter.printing import PrintedAlternatives, PrintedDataFrame, PrintedListCell
from olslab.interpreter.text_matrices import PrintedTextMatrix
from olslab.r.output.printout import (
    EchoedCode,
    MissingCell,
    PrintedNumber,
    PrintedTable,
    PrintedText,
    PrintedVector,
    Printout,
    PrintoutCell,
    PrintoutPart,
    TruncatedLine,
)
from olslab.verify.blocks import DocumentLine
from olslab.verify.matching.digits import NumberComparison
from olslab.verify.matching.tokens import (
    is_numeric_token,
    is_same_code,
    is_value_token,
    tokenize_output,
)
lazy from olslab.verify.matching.tibbles import TibbleMatcher

MAX_SKIPPED_LINE_COUNT = 8
MAX_LOCAL_FRAME_ROW_COUNT = 10  # early versions of dplyr omitted any further rows


class LayoutMismatchError(Exception):
    """The output lacks the expected layout.

    If `is_recognized`, it is nevertheless the expected kind of printout, and so it differs.
    """

    def __init__(self, message: str, is_recognized: bool = False) -> None:
        super().__init__(message)
        self.is_recognized = is_recognized


class _Checkpoint(NamedTuple):
    line_index: int
    token_index: int
    comparison_count: int


class PrintoutMatcher:
    """A cursor in R's output, with the comparisons of the numbers before it."""

    def __init__(
        self, lines: Sequence[DocumentLine], line_index: int = 0, decimal_comma: bool = False
    ) -> None:
        self.lines, self.decimal_comma = lines, decimal_comma
        self.line_index, self.token_index = line_index, 0
        self.comparisons: list[NumberComparison] = []
        self._advance(0)

    def match_printout(self, printout: Printout) -> None:
        """Consume `printout`, or raise LayoutMismatchError."""
        for part in printout:
            self._match_part_after_messages(part)
        if self.token_index:
            if any(map(is_numeric_token, self.remaining_tokens)):
                raise self._build_mismatch_error("the end of the line", is_recognized=True)
            self._skip_line()

    @property
    def remaining_tokens(self) -> tuple[str, ...]:
        """The tokens from the cursor to the end of its line."""
        if self.line_index >= len(self.lines):
            return ()
        return self._tokenize(self.lines[self.line_index].text)[self.token_index :]

    def _tokenize(self, text: str) -> tuple[str, ...]:
        return tokenize_output(text, self.decimal_comma)

    def _advance(self, token_count: int) -> None:
        """Move the cursor by `token_count`, and then past any lines that have no token left."""
        self.token_index += token_count
        while self.line_index < len(self.lines) and not self.remaining_tokens:
            self.line_index, self.token_index = self.line_index + 1, 0

    def _skip_line(self) -> None:
        self._advance(len(self.remaining_tokens))

    def _save_checkpoint(self) -> _Checkpoint:
        return _Checkpoint(self.line_index, self.token_index, len(self.comparisons))

    def _restore_checkpoint(self, checkpoint: _Checkpoint) -> None:
        self.line_index, self.token_index = checkpoint.line_index, checkpoint.token_index
        del self.comparisons[checkpoint.comparison_count :]

    def _build_mismatch_error(
        self, expected: str, is_recognized: bool = False
    ) -> LayoutMismatchError:
        if not self.remaining_tokens:
            return LayoutMismatchError(f"the output ends where {expected} should be", is_recognized)
        line = self.lines[self.line_index]
        actual = _collapse_whitespace(line.text)[:70]
        return LayoutMismatchError(
            f"line {line.number} has {actual!r} where {expected} should be", is_recognized
        )

    def _match_part_after_messages(self, part: PrintoutPart) -> None:
        """Match `part`, skipping lines with no number: messages and version-specific notes."""
        start, errors = self._save_checkpoint(), list[LayoutMismatchError]()
        for _ in range(MAX_SKIPPED_LINE_COUNT):
            checkpoint = self._save_checkpoint()
            try:
                self._match_part(part)
            except LayoutMismatchError as error:
                errors.append(error)
                self._restore_checkpoint(checkpoint)
            else:
                return
            if not self.remaining_tokens or any(map(is_numeric_token, self.remaining_tokens)):
                break
            self._skip_line()
        self._restore_checkpoint(start)
        if not (isinstance(part, PrintedText) and part.optional):
            raise max(errors, key=lambda error: error.is_recognized)

    def _match_part(self, part: PrintoutPart) -> None:
        match part:
            case PrintedAlternatives():
                self._match_first_layout(part.layouts)
            case PrintedText():
                self._match_cell(part)
                while (
                    part.trailing_text
                    and self.token_index
                    and not is_numeric_token(self.remaining_tokens[0])
                ):
                    self._advance(1)
            case EchoedCode(text):
                self._match_echoed_code(text)
            case TruncatedLine(cells, start_delimiter):
                self._match_truncated_line(cells, start_delimiter)
            case PrintedVector(cells, None):
                self._match_indexed_vector(cells)
            case PrintedVector(cells, names, allows_any_names=True):
                self._match_vector_ignoring_names(cells, names or [])
            case PrintedVector(cells, names):
                self._match_named_vector(cells, names or [])
            case PrintedDataFrame():
                self._match_data_frame(part)
            case PrintedTextMatrix():
                self._match_text_matrix(part)
            case PrintedTable():
                self._match_table(part)

    def _match_first_layout(self, layouts: Sequence[Printout]) -> None:
        checkpoint, errors = self._save_checkpoint(), list[LayoutMismatchError]()
        for layout in layouts:
            try:
                for part in layout:
                    self._match_part_after_messages(part)
            except LayoutMismatchError as error:
                errors.append(error)
                self._restore_checkpoint(checkpoint)
            else:
                return
        raise max(errors, key=lambda error: error.is_recognized)

    def _match_data_frame(self, table: PrintedDataFrame) -> None:
        """Match the layout that the output has: a table given with --data may be a tibble in R."""
        matcher = TibbleMatcher(table, self.lines, self.line_index, self.comparisons)
        if table.is_glimpse:
            matcher.match_glimpse()
        elif matcher.is_at_tibble:
            matcher.match_tibble()
        elif 0 < table.row_count == len(table.row_names):
            if self._is_line_matching("Source: local data frame"):
                self._match_local_frame_header(table)
            self._match_table(table)
            return
        else:
            raise LayoutMismatchError(f"a data frame of {table.row_count} rows is not compared")
        self.line_index, self.token_index = matcher.line_index, 0
        self._advance(0)

    def _match_local_frame_header(self, table: PrintedDataFrame) -> None:
        """Match the line that dplyr printed above a data frame before it had tibbles."""
        self._match_words(f"Source local data frame {table.row_count} x {len(table.columns)}")
        if self._is_line_matching("Groups:"):
            self._skip_line()
        lines_below = self.lines[self.line_index + 1 : self.line_index + 2]
        has_column_types = any(re.match(r"\s*[(<]", line.text) for line in lines_below)
        if has_column_types or table.row_count > MAX_LOCAL_FRAME_ROW_COUNT:
            raise self._build_mismatch_error("a data frame with all its rows and no column types")

    def _match_cell(self, cell: PrintoutCell, label: str = "", is_recognized: bool = False) -> None:
        if isinstance(cell, PrintedNumber):
            if not (self.remaining_tokens and is_value_token(self.remaining_tokens[0])):
                raise self._build_mismatch_error(label or "a number", is_recognized)
            self._record_comparison(label, cell)
        elif isinstance(cell, str):
            self._match_words(cell, is_recognized)
        elif isinstance(cell, PrintedText):
            is_recognized = is_recognized and not isinstance(cell, PrintedListCell)
            prefix = ""  # the words before a number label it
            for child in cell.cells:
                self._match_cell(child, f"{prefix} of {label}" if label else prefix, is_recognized)
                if isinstance(child, str):
                    prefix = child.strip(" :=,\n\t")[-40:]

    def _match_words(self, text: str, is_recognized: bool = False) -> None:
        """Match literal text. A number inside it, as in a name, must agree in all its digits."""
        for token in self._tokenize(text):
            actual = self.remaining_tokens[0] if self.remaining_tokens else "?"
            if is_numeric_token(token) and is_numeric_token(actual):
                literal = PrintedNumber(float(token.lstrip("<")), is_literal=True)
                self._record_comparison(f"In {_collapse_whitespace(text)[:40]!r}", literal)
            elif token == actual:
                self._advance(1)
            else:
                expected = repr(_collapse_whitespace(text)[:70])
                raise self._build_mismatch_error(expected, is_recognized)

    def _try_match_words(self, text: str) -> bool:
        checkpoint = self._save_checkpoint()
        try:
            self._match_words(text)
        except LayoutMismatchError:
            self._restore_checkpoint(checkpoint)
            return False
        return True

    def _record_comparison(self, label: str, expected: PrintedNumber) -> None:
        printed = self.remaining_tokens[0]
        if expected.is_literal:
            printed = printed.lstrip("<")
        if (
            expected.print_threshold
            and not self.token_index
            and self.lines[self.line_index - 1].text.rstrip().endswith("<")
        ):
            printed = f"<{printed}"  # a narrow console broke the line after "<"
        line_number = self.lines[self.line_index].number
        self.comparisons.append(NumberComparison(label, printed, expected, line_number))
        self._advance(1)

    def _match_echoed_code(self, code: str) -> None:
        """Match `code` as R deparses it. Other code after the same first word is a difference."""
        checkpoint = self._save_checkpoint()
        if self._try_match_words(code) and not self.token_index:
            comparisons = self.comparisons[checkpoint.comparison_count :]
            if all(comparison.agrees for comparison in comparisons):
                return
        self._restore_checkpoint(checkpoint)
        has_same_first_word = (
            bool(self.remaining_tokens) and self.remaining_tokens[:1] == self._tokenize(code)[:1]
        )
        error, printed = self._build_mismatch_error(repr(code[:70]), has_same_first_word), ""
        while self.remaining_tokens and (
            not printed or printed.count("(") > printed.count(")") or printed[-1] in "+-~*"
        ):
            printed += f" {self.lines[self.line_index].text.rstrip()}"
            self._skip_line()
        if not is_same_code(printed, code):
            raise error

    def _match_truncated_line(self, cells: Sequence[PrintoutCell], start_delimiter: str) -> None:
        line_index = self.line_index
        if start_delimiter and self.remaining_tokens:
            value_tokens = self._tokenize(
                self.lines[line_index].text.rpartition(start_delimiter)[2]
            )
            self._advance(len(self.remaining_tokens) - len(value_tokens))
        for cell in cells:
            if self.line_index == line_index:
                self._match_cell(cell)

    def _is_line_matching(self, pattern: str) -> bool:
        return bool(self.remaining_tokens and re.match(pattern, self.lines[self.line_index].text))

    def _match_indexed_vector(self, cells: Sequence[PrintoutCell]) -> None:
        for position, cell in enumerate(cells, start=1):
            if not self.token_index:
                if not self._is_line_matching(r"\s*\[\d+\]"):
                    raise self._build_mismatch_error(
                        f"value {position} of {len(cells)}", is_recognized=position > 1
                    )
                self._match_words(f"[{position}]")
            label = f"Value {position}" if len(cells) > 1 else ""
            self._match_cell(cell, label, is_recognized=True)
        if self.token_index or self._is_line_matching(r"\s*\[(?!1\])\d+\]"):
            raise self._build_mismatch_error(f"the end of {len(cells)} values", is_recognized=True)

    def _match_headings(self, headings: Sequence[str], start: int) -> int:
        """Match one line of headings from index `start`, and return the index after its last."""
        line_index, end = self.line_index, start
        while end < len(headings) and (
            self.line_index == line_index or not self._tokenize(headings[end])
        ):
            self._match_words(headings[end])
            end += 1
        if self.token_index or end == start:
            raise self._build_mismatch_error("the end of the headings")
        return end

    def _match_named_vector(self, cells: Sequence[PrintoutCell], names: Sequence[str]) -> None:
        start = 0
        while start < len(cells):
            try:
                end = self._match_headings(names, start)
            except LayoutMismatchError as error:
                raise LayoutMismatchError(
                    str(error), is_recognized=start > 0 or self._has_values_below()
                ) from None
            for index in range(start, end):
                self._match_cell(cells[index], names[index], is_recognized=True)
            start = end

    def _match_vector_ignoring_names(
        self, cells: Sequence[PrintoutCell], names: Sequence[str]
    ) -> None:
        for index, (cell, name) in enumerate(zip(cells, names, strict=True)):
            if not self.token_index:
                self._skip_line()
            self._match_cell(cell, f"Row {name}", is_recognized=index > 0)

    def _has_values_below(self) -> bool:
        """Check whether the next line has a number under each word, as a named vector has."""
        texts = [line.text for line in self.lines[self.line_index : self.line_index + 2]]
        if len(texts) < 2 or "[" in "".join(texts):
            return False
        names, values = (text.split() for text in texts)
        return 0 < len(values) == len(names) and all(
            re.fullmatch(r"[-+\d.,e]+|NA", value) for value in values
        )

    def _match_table(self, table: PrintedTable) -> None:
        start, headings = 0, [heading.strip() for heading, _ in table.columns]
        while start < len(headings):
            self._match_words(f"{table.column_title} {table.row_title}")
            end = self._match_headings(headings, start)
            for row_index, row_name in enumerate(table.row_names):
                self._match_words(row_name, is_recognized=True)
                for column_index in range(start, end):
                    heading, cell = (
                        headings[column_index],
                        table.columns[column_index][1][row_index],
                    )
                    is_missing = isinstance(cell, MissingCell) or cell == ""
                    if is_missing and self.token_index and self.remaining_tokens[0] == "NaN":
                        self._advance(1)  # R leaves NA blank, but not 0/0
                    label = f"{heading} of {row_name}" if row_name else heading
                    self._match_cell(cell, label, is_recognized=not table.varies_by_r_version)
                if self.token_index:
                    raise self._build_mismatch_error(
                        f"the end of row {row_name or row_index + 1}", is_recognized=True
                    )
            start = end
        if table.significance_stars is not None:
            self._skip_star_block(table.row_names)
        self._check_last_row(table)

    def _match_text_matrix(self, table: PrintedTextMatrix) -> None:
        """Match the words, and then the cells that hold marks alone, which are no tokens."""
        start_index, row_count = self.line_index, len(table.row_names)
        self._match_table(table)
        rows = [[str(cells[i]) for _, cells in table.columns] for i in range(row_count)]
        if all(self._tokenize(cell) for row in rows for cell in row):
            return
        texts = (line.text for line in self.lines[start_index : self.line_index])
        printed_rows = [cells for text in texts if (cells := re.findall('"([^"]*)"', text))]
        if not printed_rows:
            raise LayoutMismatchError("a matrix of marks is compared only with its quotes")
        for index, (name, row) in enumerate(zip(table.row_names, rows, strict=True)):
            printed = [cell for cells in printed_rows[index::row_count] for cell in cells]
            if list(map(str.strip, printed)) != list(map(str.strip, row)):
                raise LayoutMismatchError(f"the row {name} should be {row}", is_recognized=True)

    def _skip_star_block(self, row_names: Sequence[str]) -> None:
        """Skip the stars if they wrapped into a block of their own, which repeats the row names."""
        checkpoint = self._save_checkpoint()
        if not all(self._try_match_words(name) and not self.token_index for name in row_names):
            self._restore_checkpoint(checkpoint)

    def _check_last_row(self, table: PrintedTable) -> None:
        """Reject an extra row: a line directly below the last row, of its length and indent."""
        if not (
            self.remaining_tokens
            and self.line_index
            and is_numeric_token(self.remaining_tokens[-1])
        ):
            return
        last, following = self.lines[self.line_index - 1 : self.line_index + 1]
        layouts = {(len(line.text), line.text[:1].isspace()) for line in (last, following)}
        is_adjacent = last.number + 1 == following.number and not following.text.startswith("[1]")
        if is_adjacent and len(layouts) == 1:
            raise self._build_mismatch_error(
                f"the end of {len(table.row_names)} rows", is_recognized=True
            )


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
