"""The columns that a model may read, found before the data is loaded. Only they are validated."""

import re

from olslab.errors import FormulaError
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.syntax.parser import collect_combining_marks, parse_expression
from olslab.r.text import normalize_labels, normalize_text


def find_required_columns(formula: str, *expressions: object) -> list[str] | None:
    """Return the names in NFC, as `read_table` gives them, or None if a dot selects all columns.

    Each of `expressions` that is a string is an R expression or a column name.
    """
    names = set(collect_variable_names(parse_expression(formula)))
    for text in (text for text in expressions if isinstance(text, str)):
        try:
            names |= {text, *collect_variable_names(parse_expression(text))}
        except FormulaError:
            names.add(text)
    return None if "." in names else sorted(set(normalize_labels(names)))


def extract_identifiers(text: str) -> list[str]:
    """Return every possible column name, in NFC, in a document that contains R code."""
    text = normalize_text(text)
    unquoted = re.findall(rf"[\w.{collect_combining_marks(text)}]+", text)
    return sorted({*unquoted, *re.findall(r"`([^`]+)`", text)})
