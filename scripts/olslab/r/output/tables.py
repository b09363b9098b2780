"""Build the printouts of coefficient tests and ANOVA tables, with significance stars."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from olslab.r.output.numbers import (
    MIN_PRINTED_P_VALUE,
    compute_zapsmall_decimals,
    format_numbers,
    format_p_values,
    format_significance_stars,
    round_all_to_decimals,
)
from olslab.r.output.printout import (
    MissingCell,
    PrintedNumber,
    PrintedTable,
    PrintedText,
    Printout,
    PrintoutCell,
    build_formatted_cells,
    build_number_cells,
)

SIGNIFICANCE_LEGEND = ("---\n", "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1")
COEFFICIENT_HEADINGS = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
Z_COEFFICIENT_HEADINGS = ["Estimate", "Std. Error", "z value", "Pr(>|z|)"]
SEQUENTIAL_ANOVA_HEADINGS = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
NESTED_ANOVA_HEADINGS = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
_STATISTIC_HEADINGS = ("F", "F value", "F values", "Chisq")


def build_p_value_cell(p_value: float, text: str = "") -> PrintedNumber:
    return PrintedNumber(p_value, print_threshold=MIN_PRINTED_P_VALUE, text=text)


def build_coefficient_printout(
    names: Sequence[str], t_tests: Mapping[str, np.ndarray], digits: int, statistic_name: str = "t"
) -> Printout:
    """Build R's printCoefmat() of `t_tests`, whose keys are broom's column names."""
    headings = Z_COEFFICIENT_HEADINGS if statistic_name == "z" else COEFFICIENT_HEADINGS
    estimates, std_errors = t_tests["estimate"], t_tests["std_error"]
    statistics, p_values = t_tests["statistic"], t_tests["p_value"]

    def mask_aliased(texts: list[str]) -> list[str]:
        return ["NA" if math.isnan(x) else text for x, text in zip(estimates, texts, strict=True)]

    estimates_and_errors = np.concatenate([estimates, std_errors])
    decimals = _compute_coefficient_decimals(estimates_and_errors, digits)
    texts = _round_and_format(estimates_and_errors, decimals, digits)
    statistic_decimals = _compute_statistic_decimals(digits)
    statistic_texts = _round_and_format(statistics, statistic_decimals, digits)
    p_value_texts = format_p_values(p_values, digits - 1)
    columns: list[Sequence[PrintoutCell]] = [
        build_formatted_cells(estimates, mask_aliased(texts[: len(names)]), digits, decimals),
        build_formatted_cells(std_errors, mask_aliased(texts[len(names) :]), digits, decimals),
        build_formatted_cells(
            statistics, mask_aliased(statistic_texts), digits, statistic_decimals
        ),
        list(map(build_p_value_cell, p_values, mask_aliased(p_value_texts), strict=True)),
    ]
    return _build_starred_table(names, list(zip(headings, columns, strict=True)), p_values)


def build_coefficient_matrix_printout(
    names: Sequence[str], headings: Sequence[str], values: np.ndarray, digits: int
) -> Printout:
    """Build printCoefmat() for matching only. The last two columns are a statistic and its p."""
    *estimates, statistics, p_values = values.T
    decimals = _compute_coefficient_decimals(np.concatenate(estimates), digits)
    columns: list[Sequence[PrintoutCell]] = [
        *(build_number_cells(column, digits, decimals) for column in estimates),
        build_number_cells(statistics, digits, _compute_statistic_decimals(digits)),
        list(map(build_p_value_cell, p_values)),
    ]
    return _build_starred_table(names, list(zip(headings, columns, strict=True)), p_values)


def build_anova_printout(table: pd.DataFrame, digits: int, *, shows_nan: bool = False) -> Printout:
    """Build R's print.anova() of `table`, whose columns have R's headings.

    A missing value is blank. With `shows_nan`, the table is one of anova()'s own two, in which a
    result of 0/0 is printed as NaN.
    """
    columns: list[tuple[str, Sequence[PrintoutCell]]] = []
    p_values = np.empty(0)
    for name, series in table.items():
        heading, values = str(name), series.to_numpy(dtype=float)
        if is_p_value := heading.startswith("Pr("):
            p_values, decimals, texts = values, None, format_p_values(values, digits - 1)
        else:
            decimals = (
                _compute_statistic_decimals(digits)
                if heading in _STATISTIC_HEADINGS
                else compute_zapsmall_decimals(values, digits)
            )
            texts = _round_and_format(values, decimals, digits)
        is_blank = np.isnan(values)
        if shows_nan:
            is_blank &= ~_flag_computed_cells(table, heading)
        min_width = len("NA") if is_blank.any() else 0  # R aligns the NA, and then blanks it
        cells: list[PrintoutCell] = []
        for value, padded_text, is_cell_blank in zip(values, texts, is_blank, strict=True):
            text = "" if is_cell_blank else padded_text.lstrip().rjust(min_width)
            if math.isnan(value):
                cells.append(MissingCell(text))
            elif is_p_value:
                cells.append(build_p_value_cell(value, text))
            else:
                cells.append(PrintedNumber(value, 1, decimals, text=text))
        columns.append((heading, cells))
    return _build_starred_table(list(map(str, table.index)), columns, p_values)


def _flag_computed_cells(table: pd.DataFrame, heading: str) -> np.ndarray:
    """Flag the cells of a column in which a missing value is 0/0, and not inapplicable."""
    df = table["Df"].to_numpy()
    if "RSS" in table:
        return np.asarray((np.abs(df) > 0) & (table["Res.Df"].min() == 0))
    return np.asarray((np.arange(len(df)) < len(df) - 1) | (heading == "Mean Sq"))


def _round_and_format(values: Iterable[float], decimals: int, digits: int) -> list[str]:
    return format_numbers(round_all_to_decimals(values, decimals), digits)


def _compute_coefficient_decimals(values: np.ndarray, digits: int) -> int:
    """Return the decimals that estimates and standard errors share; the smallest sets them."""
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
    integer_digits = math.floor(math.log10(magnitudes.min())) + 1 if magnitudes.size else 1
    return max(1, digits - integer_digits)


def _compute_statistic_decimals(digits: int) -> int:
    return max(1, min(5, digits - 1))


def _build_starred_table(
    row_names: Sequence[str],
    columns: Sequence[tuple[str, Sequence[PrintoutCell]]],
    p_values: np.ndarray,
) -> Printout:
    has_stars = bool((p_values < 0.1).any())
    stars = list(map(format_significance_stars, p_values)) if has_stars else []
    return [
        PrintedTable(row_names, columns, significance_stars=stars),
        PrintedText(SIGNIFICANCE_LEGEND, optional=True, is_rendered=has_stars),
    ]
