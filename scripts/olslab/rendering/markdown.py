"""Format values as Markdown: numbers at a fixed precision, and users' text escaped."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from olslab.r.output.numbers import format_numbers

DEFAULT_SIGNIFICANT_DIGITS = 7
MIN_PRINTED_P_VALUE = 2.2e-16
SIGNIFICANCE_LEVELS = (0.1, 0.05, 0.01)

_SPECIAL_CHARACTER = re.compile(r"[\\`*\[\]<>|$~&#{}]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//|\w+:)")
_LIST_MARKER = re.compile(r"^(\s*)([-+](?= )|\d+[.)](?= ))")
# A unit that is not listed keeps its spelling: no rule tells "boxes" from "doses".
_REGULAR_UNITS = """
acre calorie cent centimeter centimetre day decade degree dollar euro gallon gram hectare hour item
joule kilogram kilometer kilometre knot lb liter litre meter metre mile milligram millimeter
millimetre millisecond minute month ounce pint point pound second ton tonne unit volt watt week
yard year yr hr
"""
_SINGULAR_BY_PLURAL = {f"{unit}s": unit for unit in _REGULAR_UNITS.split()} | {
    "feet": "foot",
    "inches": "inch",
    "people": "person",
}
_PLURAL_WORD = re.compile(r"\b[a-z]{2,}[^\W\dsui]s\b")


class Markdown(str):
    """Text that is already Markdown, and is not escaped again."""


class FormattedNumber(Markdown):
    """A number that is already formatted. It aligns right in a table."""


def escape_markdown(value: object) -> str:
    """Convert a value for a template's output. All but `Markdown` renders as literal text."""
    if isinstance(value, Markdown):
        return value
    if value is None or isinstance(value, float):
        return format_markdown_number(value)
    return _escape_text(str(value))


@lru_cache(maxsize=4096)
def _escape_text(text: str) -> str:
    line = _SPECIAL_CHARACTER.sub(lambda match: "\\" + match[0], " ".join(text.splitlines()))
    return _LIST_MARKER.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", line)


def format_markdown_number(
    value: float | None, digits: int = DEFAULT_SIGNIFICANT_DIGITS
) -> Markdown:
    """Format to `digits` significant digits, without trailing zeros or thousands separators."""
    if value is None or not math.isfinite(value):
        return FormattedNumber("NA")
    if 10**digits <= abs(value) < 1e12:
        return FormattedNumber(f"{value:.0f}")
    return FormattedNumber(f"{value + 0.0:.{digits}g}")


def format_tex_number(value: float | None, digits: int = DEFAULT_SIGNIFICANT_DIGITS) -> Markdown:
    return Markdown(
        re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", format_markdown_number(value, digits))
    )


def format_tex_operand(value: float | None, digits: int = DEFAULT_SIGNIFICANT_DIGITS) -> Markdown:
    """Format an operand or the base of a power, in parentheses if it needs them."""
    text = format_tex_number(value, digits)
    return Markdown(f"({text})") if text.startswith("-") or "times" in text else text


def format_signed_term(value: float, digits: int = DEFAULT_SIGNIFICANT_DIGITS) -> Markdown:
    """Format a term of a sum: `+ 3.9` or `- 3.9`."""
    return Markdown(f"{'-' if value < 0 else '+'} {format_tex_number(abs(value), digits)}")


def format_percent(proportion: float, digits: int = 6) -> Markdown:
    return Markdown(f"{format_markdown_number(100 * proportion, digits)}%")


def format_proportion(value: float) -> Markdown:
    """Format as a percentage with one decimal, which is never rounded to 0% or 100%."""
    if 0 < value < 0.0005 or 0.9995 <= value < 1:
        return Markdown("less than 0.1%" if value < 0.5 else "more than 99.9%")
    return Markdown(f"{100 * value:.1f}%")


def format_p_statement(p: float | None) -> Markdown:
    if p is None:
        return Markdown("p undefined")
    return Markdown(f"p {'' if p < MIN_PRINTED_P_VALUE else '= '}{format_p_value(p)}")


def format_p_value(p: float) -> Markdown:
    """Use two digits, or as many more as show on which side of a significance level `p` is."""
    if p < MIN_PRINTED_P_VALUE:
        return FormattedNumber(rf"\< {MIN_PRINTED_P_VALUE}")
    if p < 1e-3:
        return format_markdown_number(p, 3)
    for digits in range(2, 7):
        text = format_markdown_number(p, digits)
        if float(text) not in SIGNIFICANCE_LEVELS:
            return text
    return format_markdown_number(p, 7)


def format_inline_code(text: object) -> Markdown:
    """Format a code span. It does not suit a table cell, which a `|` in `text` would end."""
    line = " ".join(str(text).splitlines())
    delimiter = _build_code_delimiter(line, min_length=1)
    padding = " " if "`" in line else ""
    return Markdown(f"{delimiter}{padding}{line}{padding}{delimiter}")


def format_code_block(text: str, language: str = "text") -> Markdown:
    fence = _build_code_delimiter(text, min_length=3)
    body = "\n".join(line.rstrip() for line in text.strip("\n").split("\n"))
    return Markdown(f"{fence}{language}\n{body}\n{fence}")


def _build_code_delimiter(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in `text`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])


def format_file_link(file_name: str) -> Markdown:
    """Link to a file in the page's directory."""
    return Markdown(f"[`{file_name}`]({file_name})")


def strip_file_links(text: str) -> str:
    """Undo `format_file_link` in Markdown or HTML that is distributed without the files."""
    text = re.sub(r"\[`([\w.]+)`]\(\1\)", r"`\1`", text)
    return re.sub(r'<a href="([\w.]+)">(<code>\1</code>)</a>', r"\2", text)


def count_words(markdown: str) -> int:
    """Count the words outside code blocks, including the symbols of tables and equations."""
    return len(re.sub(r"(?ms)^```.*?^```", "", markdown).split())


def find_r_packages(markdown: str) -> list[str]:
    """Return the packages that the R code blocks call, as in car::Anova()."""
    code = "".join(re.findall(r"(?ms)^```r\n.*?^```", markdown))
    return sorted(set(re.findall(r"(?m)(?:^|[ (])(\w+)::\w[\w.]*\(", code)))


def format_truncated_list(
    items: Iterable[object], max_items: int = 12, total_count: int | None = None
) -> Markdown:
    """Format `a, b and c`. A list over `max_items` ends with the number of omitted items."""
    texts = [escape_markdown(item) for item in items]
    omitted_count = (len(texts) if total_count is None else total_count) - len(texts[:max_items])
    if omitted_count:
        texts = [*texts[:max_items], f"{omitted_count} more"]
    return Markdown(join_with_and(texts))


def join_with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def format_count(count: int, noun: str, plural: str | None = None) -> Markdown:
    return Markdown(f"{count} {noun if count == 1 else plural or noun + 's'}")


def format_single_unit(unit: str) -> str:
    """Format `1 kg` or `1 year`. A unit such as `1000 lb` already includes a quantity."""
    if unit[:1].isdigit():
        return unit
    numerator, separator, denominator = format_difference_unit(unit or "unit").partition(" per ")
    singular = " ".join(_SINGULAR_BY_PLURAL.get(word, word) for word in numerator.split(" "))
    if singular == numerator and _PLURAL_WORD.search(numerator):
        return f"1 unit ({unit})"
    return f"1 {singular}{separator}{denominator}"


def format_difference_unit(unit: str) -> str:
    """Return the unit of a difference: 12% − 10% is 2 percentage points."""
    return "percentage points" if unit in ("%", "percent", "per cent") else unit


def format_apa_number(value: float, is_bounded: bool = False) -> Markdown:
    """Format with two decimals, or with two significant digits if `value` is small.

    A statistic that `is_bounded` by 1 has no leading zero.
    """
    is_small = 0 < abs(value) < 0.095 and not is_bounded
    text = f"{value:#.2g}" if is_small else f"{value:z.2f}"
    return FormattedNumber(re.sub(r"^(-?)0\.", r"\1.", text) if is_bounded else text)


def format_apa_p_value(p: float) -> Markdown:
    if p < 0.001:
        return Markdown(r"*p* \< .001")
    if p > 0.999:
        return Markdown(r"*p* \> .999")
    # More than three decimals only if they show on which side of a significance level `p` is.
    decimals = next((n for n in range(3, 7) if round(p, n) not in SIGNIFICANCE_LEVELS), 3)
    return Markdown(f"*p* = {p:.{decimals}f}".replace("0.", "."))


def format_p_value_cells(
    rows: Sequence[Mapping[str, float | str | None]],
) -> list[dict[str, float | str]]:
    """Return the rows with `p_value` formatted, and an empty cell for each None."""

    def format_cell(key: str, value: float | str | None) -> float | str:
        if value is None:
            return FormattedNumber("")
        return format_p_value(float(value)) if key == "p_value" else value

    return [{key: format_cell(key, value) for key, value in row.items()} for row in rows]


def format_markdown_table[Key](
    rows: Sequence[Mapping[Key, object]],
    columns: Mapping[Key, object],
    digits: int = DEFAULT_SIGNIFICANT_DIGITS,
) -> Markdown:
    """Format a table. `columns` maps each key of a row to its heading. Numbers align right."""

    def format_cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return format_markdown_number(value, digits)
        return escape_markdown(value)

    def is_text_cell(value: object) -> bool:
        return isinstance(value, str) and not isinstance(value, FormattedNumber)

    headings = [escape_markdown(heading) for heading in columns.values()]
    alignments = [":--" if rows and is_text_cell(rows[0][key]) else "--:" for key in columns]
    body = [[format_cell(row[key]) for key in columns] for row in rows]
    lines = (f"| {' | '.join(cells)} |" for cells in [headings, alignments, *body])
    return Markdown("\n".join(lines))


def format_r_style_table[Key](
    rows: Sequence[Mapping[Key, object]],
    columns: Mapping[Key, object],
    digits: int = DEFAULT_SIGNIFICANT_DIGITS,
) -> Markdown:
    """Format a table in which each numeric column has a common number of decimals, as in R."""
    formatted_rows = [dict(row) for row in rows]
    for key in columns:
        cells = [math.nan if row[key] is None else row[key] for row in rows]
        numbers = [cell for cell in cells if isinstance(cell, float)]
        if len(numbers) == len(cells):
            for row, text in zip(formatted_rows, format_numbers(numbers, digits), strict=True):
                row[key] = FormattedNumber(text.strip().replace("NaN", "NA"))
    return format_markdown_table(formatted_rows, columns)
