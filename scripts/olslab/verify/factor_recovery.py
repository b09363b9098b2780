"""Infer factors and their codings, which a CSV file does not store, from R's term names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from olslab.formula.design_matrix import MAX_DESIGN_COLUMNS
from olslab.interpreter.objects import RDataFrame
from olslab.interpreter.session import RSession
from olslab.r.syntax.deparse import deparse_name
from olslab.r.values import Factor, LogicalVector, coerce_to_factor, convert_series_to_vector


@dataclass(frozen=True)
class InferredFactorCoding:
    levels_by_column: Mapping[str, list[str]] = field(default_factory=dict)
    contrast_name: str = ""
    is_ambiguous: bool = False  # the term names fit several codings

    @property
    def note(self) -> str:
        """The assumptions, for the report; empty if there are none."""
        assumptions = [
            f"{name} is taken as a factor: {', '.join(levels)}"
            for name, levels in self.levels_by_column.items()
        ]
        if self.contrast_name:
            assumptions.append(f"factors are taken as coded by {self.contrast_name}")
        return f"as R's terms show, {'; '.join(assumptions)}" if assumptions else ""

    def apply_to_table(self, table: pd.DataFrame, session: RSession) -> RDataFrame:
        """Convert the columns to factors, and set the session's default contrasts."""
        frame = RDataFrame(table)
        for name, levels in self.levels_by_column.items():
            frame = frame.with_column(
                name, coerce_to_factor(frame.get_column(name)).with_levels(levels)
            )
        if self.contrast_name:
            session.options.contrasts = (self.contrast_name, "contr.poly")
        return frame


def infer_factor_codings(
    table: pd.DataFrame, call_text: str, output_text: str
) -> Iterator[InferredFactorCoding]:
    """Yield candidates: first the table's own coding, then those that the term names suggest."""
    # relevel() accepts only a factor, so its argument was one.
    releveled_columns = {
        str(name): coerce_to_factor(convert_series_to_vector(table[name])).used_levels
        for name in table.select_dtypes(["str", "string"]).columns
        if re.search(rf"relevel\((\w+\$)?{re.escape(deparse_name(str(name)))},", call_text)
    }
    yield InferredFactorCoding(releveled_columns)

    terms_text = re.sub(r"[\w.]+\$", "", output_text.partition("Coefficients")[2])
    treatment_columns = dict(releveled_columns)  # terms such as gb, with a level as the suffix
    numbered_columns = {}  # terms such as g1, with a contrast's number as the suffix
    for name in table.columns.drop_duplicates(keep=False):
        prefix = re.escape(deparse_name(str(name)))
        if not re.search(rf"{prefix}\S", terms_text) or table[name].nunique() > MAX_DESIGN_COLUMNS:
            continue
        vector = convert_series_to_vector(table[name])
        levels = coerce_to_factor(vector).used_levels
        printed_levels = _find_term_suffixes(prefix, levels, terms_text)
        baseline = [level for level in levels if level not in printed_levels]
        is_coded_already = (
            isinstance(vector, Factor | LogicalVector) and baseline + printed_levels == levels
        )
        if printed_levels and len(baseline) <= 1 and not is_coded_already:
            treatment_columns[name] = baseline + printed_levels
        contrast_numbers = [str(number) for number in range(1, len(levels))]
        candidates = [*contrast_numbers, str(len(levels))]
        if (
            contrast_numbers
            and _find_term_suffixes(prefix, candidates, terms_text) == contrast_numbers
            and levels[1:] != contrast_numbers
        ):
            numbered_columns[name] = levels
    # g1 and g2 may be two of the levels 1, 2 and 3, or the first two contrasts.
    if treatment_columns != releveled_columns:
        yield InferredFactorCoding(treatment_columns, is_ambiguous=bool(numbered_columns))
    if numbered_columns or re.search(r"\)1\b", terms_text):
        for contrast_name in ("contr.sum", "contr.helmert"):
            yield InferredFactorCoding(
                treatment_columns | numbered_columns, contrast_name, is_ambiguous=True
            )


def _find_term_suffixes(prefix_pattern: str, candidates: list[str], terms_text: str) -> list[str]:
    """Return the candidates that follow the prefix in a term name, in the terms' order.

    Main effects take precedence, because an interaction may list the baseline too.
    """
    alternatives = "|".join(map(re.escape, sorted(candidates, key=len, reverse=True)))
    for delimiters in (r"\s", r"\s:"):
        pattern = rf"(?<![^{delimiters}]){prefix_pattern}({alternatives})(?![^{delimiters}])"
        if suffixes := re.findall(pattern, terms_text):
            return list(dict.fromkeys(suffixes))
    return []
