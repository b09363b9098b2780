"""Build the printout of an emmeans table of estimates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from olslab.r.output.numbers import (
    compute_zapsmall_decimals,
    convert_digits_to_decimals,
    format_numbers,
    round_all_to_decimals,
)
from olslab.r.output.printout import (
    BLANK_LINE,
    PrintedNumber,
    PrintedTable,
    PrintedText,
    Printout,
    PrintoutCell,
)
from olslab.r.output.renderer import align_left, align_right, measure_display_width
from olslab.r.values import format_level_label

MIN_PRINTED_P_VALUE = 1e-4

type _Column = tuple[str, list[str | PrintedNumber]]


def estimate_ptukey_error(mean_count: int, df: float) -> float:
    """Return a measured bound on the error of R's ptukey(), which treats a large df as infinite."""
    return 2e-4 if df > 25_000 else max(1e-9, (mean_count / 20) ** 2 * 10 ** (-0.9 - 0.48 * df))


def estimate_pairwise_p_value_error(pair_count: int, df: float) -> float:
    return estimate_ptukey_error(1 + int((2 * pair_count) ** 0.5), df)


def build_emmeans_printout(
    labels: pd.DataFrame,
    groups: pd.DataFrame,
    numeric_columns: Mapping[str, np.ndarray],
    notes: Sequence[str],
    digits: int,
) -> Printout:
    """Build one table for each distinct row of `groups`, under the option `digits`.

    `numeric_columns` has R's headings. Its first is the estimate, and "SE" and "df" are required.
    """
    estimate_heading, estimates = next(iter(numeric_columns.items()))
    estimate_digits = _choose_estimate_digits(estimates, numeric_columns["SE"])
    columns = [
        _align_column(
            (str(name), _build_label_cells(values, estimate_digits)),
            is_left_aligned=not _is_numeric(values),
        )
        for name, values in labels.items()
    ]
    df = np.fmax.reduce(numeric_columns["df"])
    for heading, values in numeric_columns.items():
        cells = [
            _mark_missing(cell, is_estimate=heading == estimate_heading)
            for cell in _build_number_cells(heading, values, df, estimate_digits, digits)
        ]
        columns.append(_align_column((heading, cells), is_left_aligned=False))

    group_labels = {
        str(name): _build_label_cells(values, estimate_digits) for name, values in groups.items()
    }
    group_keys = groups.to_numpy(dtype=object).tolist()
    printout: Printout = []
    for _, group in groupby(range(len(estimates)), group_keys.__getitem__):
        rows = list(group)
        if printout:
            printout.append(BLANK_LINE)
        if group_labels:
            printout.append(_build_group_title(group_labels, rows[0]))
        group_columns = [(heading, [cells[row] for row in rows]) for heading, cells in columns]
        printout.append(PrintedTable([""] * len(rows), group_columns, wraps=False))
    return [*printout, BLANK_LINE, *(PrintedText([f"{note} "], optional=True) for note in notes)]


def _choose_estimate_digits(estimates: np.ndarray, std_errors: np.ndarray) -> int:
    """Return enough digits to distinguish the limits of the relatively narrowest interval."""
    is_known = std_errors > 0
    estimates, std_errors = estimates[is_known], std_errors[is_known]
    relative_widths = 4 * std_errors / (np.abs(estimates) + 2 * std_errors)
    return int(np.clip(round(1.51 - np.log10(np.fmin.reduce(relative_widths, initial=1))), 3, 15))


def _build_number_cells(
    heading: str, values: np.ndarray, df: float, estimate_digits: int, digits: int
) -> list[PrintedNumber]:
    decimals = compute_zapsmall_decimals(values, digits)
    if heading == "p.value":
        template = PrintedNumber(
            math.nan,
            decimals=4,
            absolute_tolerance=estimate_pairwise_p_value_error(len(values), df),
            print_threshold=MIN_PRINTED_P_VALUE,
        )
        rounded_p_values = round_all_to_decimals(values, max(decimals, 4))
        texts = [  # emmeans rounds twice: with zapsmall(), and then to four decimals
            "<0.0001" if p < MIN_PRINTED_P_VALUE else f"{printed:.4f}"
            for p, printed in zip(values, round_all_to_decimals(rounded_p_values, 4), strict=True)
        ]
        return [
            replace(template, value=p, text=text)
            for p, text in zip(rounded_p_values, texts, strict=True)
        ]
    rounded_values = round_all_to_decimals(values, decimals)
    if heading == "SE":
        texts = format_numbers([float(f"{value:.3g}") for value in values], 3)
        return [
            PrintedNumber(value, 1, convert_digits_to_decimals(value, 3), text=text)
            for value, text in zip(rounded_values, texts, strict=True)
        ]
    if heading in ("t.ratio", "z.ratio"):
        texts = [f"{value:z.3f}" for value in values]
    else:
        texts = format_numbers(rounded_values, 15 if heading == "df" else estimate_digits)
    return [
        PrintedNumber(value, 1, decimals, text=text)
        for value, text in zip(values.tolist(), texts, strict=True)
    ]


def _mark_missing(cell: PrintedNumber, *, is_estimate: bool) -> str | PrintedNumber:
    if not math.isnan(cell.value):
        return cell
    return "nonEst" if is_estimate else replace(cell, text="NA")


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "if"


def _build_label_cells(values: pd.Series, digits: int) -> list[str | PrintedNumber]:
    texts = (
        format_numbers(values, digits) if _is_numeric(values) else map(format_level_label, values)
    )
    return [
        PrintedNumber(value, text=text) if isinstance(value, float) else text
        for value, text in zip(values, texts, strict=True)
    ]


def _build_group_title(labels: Mapping[str, Sequence[PrintoutCell]], row: int) -> PrintedText:
    cells: list[PrintoutCell] = []
    for name, column in labels.items():
        cells += [f"{name} = ", column[row], ", "]
    return PrintedText([*cells[:-1], ":"])


def _align_column(column: _Column, *, is_left_aligned: bool) -> _Column:
    """Pad the heading and the cells to one width, which the tables of all groups share."""
    heading, cells = column
    texts = [(cell if isinstance(cell, str) else cell.text).strip() for cell in cells]
    width = max(map(measure_display_width, [heading, *texts]))
    align = align_left if is_left_aligned else align_right
    return align(heading, width), [
        align(text, width) if isinstance(cell, str) else replace(cell, text=align(text, width))
        for cell, text in zip(cells, texts, strict=True)
    ]
