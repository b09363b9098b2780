"""Detect the encoding and delimiter of a text file, and split it into rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

lazy from charset_normalizer import from_bytes

from olslab.data.number_formats import is_number
from olslab.data.read_options import ReadSettings
from olslab.data.readers.header import RawRow
from olslab.errors import DataError, warn_user

CANDIDATE_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # In order of preference.
ENCODING_SAMPLE_BYTES = 2**24
DELIMITER_SAMPLE_LINES = 100
EXCEL_SEPARATOR_PATTERN = re.compile(r'"?sep=(.)"?[,;\s]*$', re.IGNORECASE)
QUOTED_FIELD_PATTERN = re.compile(r'(?<![^\s,;|])"(?:[^"]|""|(?<=\\)")*?"(?<!\\")(?![^\s,;|])')
NON_DECIMAL_COMMA_PATTERN = re.compile(r"(?<!\d),|,(?!\d)")
CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08]")
NOT_TEXT_MESSAGE = (
    "this is not text in UTF-8, UTF-16 or Windows-1252. If it is text, set `encoding`; "
    "if not, give it its format's extension: .xlsx, .xls, .ods, .parquet, .rds, .sav or .dta."
)


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    delimiter: str
    first_line: int

    def iter_rows(self) -> Iterator[RawRow]:
        """Yield every nonempty row, from `first_line` on."""
        record_lines: list[str] = []

        def iter_input_lines() -> Iterator[str]:
            for line in islice(_iter_lines(self.path, self.encoding), self.first_line - 1, None):
                record_lines.append(self._normalize_line(line))
                yield record_lines[-1]

        line_number = self.first_line
        try:
            for cells in csv.reader(
                iter_input_lines(), delimiter=self.delimiter, skipinitialspace=True
            ):
                # An unmatched quote would silently absorb the following lines.
                spans_lines = len(record_lines) > 1 or (cells and "\n" in cells[-1])
                if spans_lines and not self._is_well_quoted(record_lines):
                    raise csv.Error
                stripped = [cell.strip() for cell in cells]
                if any(stripped):
                    yield RawRow(line_number, stripped)
                line_number += len(record_lines)
                record_lines.clear()
        except csv.Error:
            raise DataError(f'line {line_number} opens a quote (") that is not closed.') from None

    def _normalize_line(self, line: str) -> str:
        if self.delimiter == " ":
            line = line.replace("\t", " ").strip() + "\n"
        # write.table writes a quote inside text as \" where RFC 4180 doubles it.
        if '\\"' in line and not self._is_well_quoted([line]):
            return line.replace('\\"', '""')
        return line

    def _is_well_quoted(self, lines: list[str]) -> bool:
        try:
            list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return False
        return True


def detect_dialect(path: Path, settings: ReadSettings) -> DelimitedFile:
    """Detect the encoding, delimiter and first line, where `settings` does not give them."""
    encoding = settings.encoding or detect_encoding(path)
    separator_hint = EXCEL_SEPARATOR_PATTERN.match(next(_iter_lines(path, encoding), ""))
    first_line = settings.start_row or (2 if separator_hint else 1)
    nonblank_lines = filter(str.strip, islice(_iter_lines(path, encoding), first_line - 1, None))
    head = "".join(islice(nonblank_lines, DELIMITER_SAMPLE_LINES))
    if CONTROL_CHARACTER_PATTERN.search(head):
        raise DataError(NOT_TEXT_MESSAGE)
    if settings.start_row and not head:
        raise DataError(
            f"the table is set to start on line {first_line}, but the file ends before it."
        )
    if encoding == "cp1252" and not settings.encoding:
        _warn_of_assumed_encoding(path)
    delimiter = settings.delimiter or (
        separator_hint[1] if separator_hint else _detect_delimiter(head)
    )
    return DelimitedFile(path, encoding, delimiter, first_line)


def _warn_of_assumed_encoding(path: Path) -> None:
    """Show a few non-ASCII words: only the user can distinguish Windows code pages."""
    non_ascii_lines = (line for line in _iter_lines(path, "cp1252") if not line.isascii())
    words = re.findall(r"\w*[^\x00-\x7f]\w*", "".join(islice(non_ascii_lines, 20)))
    warn_user(
        f"{path.name} is not UTF-8, so it was read as Windows-1252: "
        f"{', '.join(list(dict.fromkeys(words))[:5])}. If these are misspelt, set `encoding`, such "
        "as `encoding: cp1250`, or save the file as UTF-8. If they are right, `encoding: cp1252` "
        "ends this message.",
    )


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(ENCODING_SAMPLE_BYTES)
    if len(sample) == ENCODING_SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # Do not end inside a character.
    # A table is not prose, so disable the library's plausibility heuristics.
    matches = from_bytes(
        sample, cp_isolation=CANDIDATE_ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    if not matches:
        raise DataError(NOT_TEXT_MESSAGE)
    return min((match.encoding for match in matches), key=CANDIDATE_ENCODINGS.index)


def _iter_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        raise DataError(
            f"the text is not all in {encoding}. Set `encoding`, such as `encoding: cp1252`."
        ) from None


def _detect_delimiter(head: str) -> str:
    """Return the character that splits the most lines into the same number of cells."""
    lines = [
        line
        for line in QUOTED_FIELD_PATTERN.sub('""', head).splitlines()
        if not line.startswith("#")
    ]
    # In a tie the comma loses, since it also occurs in numbers and in prose.
    is_comma_candidate = NON_DECIMAL_COMMA_PATTERN.search(head) or "," in head.partition("\n")[0]
    candidates = "\t;|," if is_comma_candidate else "\t;|"

    def count_consistent_lines(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(counts.values(), default=0)

    best = max(candidates, key=count_consistent_lines)
    split_lines = [words for words in map(str.split, lines) if len(words) > 1]
    if 3 * count_consistent_lines(best) > len(lines):
        return " " if best == "\t" and _has_mixed_whitespace(lines) else best
    value_lines = [words for words in split_lines if '""' in words or any(map(is_number, words))]
    if 2 * len(value_lines) >= len(lines):
        return " "
    return best  # A single column, or a ragged table whose irregular lines are reported later.


def _has_mixed_whitespace(lines: list[str]) -> bool:
    """Return whether data starts on line 2, and is rectangular only if spaces also delimit."""
    tab_widths, whitespace_widths = (
        {len(line.split(mark)) for line in lines} for mark in ("\t", None)
    )
    has_data_on_second_line = len(lines) > 1 and any(map(is_number, lines[1].split()))
    return has_data_on_second_line and len(whitespace_widths) == 1 < len(tab_widths)
