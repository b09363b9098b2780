"""Build the printouts of R's print.lm() and summary.lm()."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from olslab.r.output.numbers import (
    DEFAULT_PRINT_DIGITS,
    compute_model_digits,
    compute_zapsmall_decimals,
    convert_digits_to_decimals,
    format_numbers,
    format_p_values,
    round_all_to_decimals,
)
from olslab.r.output.printout import (
    BLANK_LINE,
    EchoedCode,
    PrintedNumber,
    PrintedText,
    PrintedVector,
    Printout,
    build_formatted_cells,
    build_printed_text,
)
from olslab.r.output.renderer import render_printout
from olslab.r.output.tables import build_coefficient_printout, build_p_value_cell
from olslab.r.quantiles import compute_quantiles

MAX_DF_TO_LIST_RESIDUALS = 5
PERFECT_FIT_NOTE = (
    "Note: the fit is perfect. The residuals are rounding error, so the standard\n"
    "errors, tests and intervals mean nothing."
)


def build_call_section(call: str) -> Printout:
    return [BLANK_LINE, build_printed_text("Call:"), EchoedCode(call), BLANK_LINE]


def build_lm_printout(
    call: str, names: Sequence[str], coefficients: np.ndarray, digits: int
) -> Printout:
    """Build R's print.lm(), with `digits` significant digits."""
    if not names:
        return [*build_call_section(call), build_printed_text("No coefficients"), BLANK_LINE]
    return [
        *build_call_section(call),
        build_printed_text("Coefficients:"),
        build_coefficient_vector(names, coefficients, digits),
        BLANK_LINE,
    ]


def build_coefficient_vector(
    names: Sequence[str], coefficients: np.ndarray, digits: int
) -> PrintedVector:
    texts = [text.replace("NaN", " NA") for text in format_numbers(coefficients, digits)]
    cells = build_formatted_cells(coefficients.tolist(), texts, digits)
    return PrintedVector(cells, names, column_spacing=2)


def format_lm(call: str, names: Sequence[str], coefficients: np.ndarray) -> str:
    """Render R's print.lm() under the default options."""
    digits = compute_model_digits(DEFAULT_PRINT_DIGITS)
    return render_printout(build_lm_printout(call, names, coefficients, digits))


def build_residual_section(
    residuals: np.ndarray,
    row_names: pd.Index,
    glance: Mapping[str, float],
    digits: int,
    *,
    is_weighted: bool,
) -> Printout:
    """Build a summary's residuals: their quartiles, or all of them if there are few df."""
    heading: Printout = [
        PrintedText(["Weighted "], optional=True, is_rendered=is_weighted, terminator=""),
        build_printed_text("Residuals:"),
    ]
    if glance["df_residual"] == 0:
        message = f"ALL {glance['nobs']} residuals are 0: no residual degrees of freedom!"
        return [*heading, build_printed_text(message)]
    if glance["df_residual"] <= MAX_DF_TO_LIST_RESIDUALS:
        cells = build_formatted_cells(residuals.tolist(), format_numbers(residuals, digits))
        return [*heading, PrintedVector(cells, list(map(str, row_names)), allows_any_names=True)]
    quartiles = compute_quantiles(residuals, [0, 0.25, 0.5, 0.75, 1])
    decimals = compute_zapsmall_decimals(quartiles, digits + 1)
    texts = format_numbers(round_all_to_decimals(quartiles, decimals), digits)
    cells = build_formatted_cells(quartiles, texts, 1, decimals if any(quartiles) else None)
    return [*heading, PrintedVector(cells, ["Min", "1Q", "Median", "3Q", "Max"])]


def build_coefficient_section(
    names: Sequence[str],
    t_tests: Mapping[str, np.ndarray],
    digits: int,
    aliased_count: int,
    statistic_name: str = "t",
) -> Printout:
    if not names:
        return [build_printed_text("No Coefficients")]
    heading = ["Coefficients:"]
    if aliased_count:
        heading.append(f" ({aliased_count} not defined because of singularities)")
    return [
        PrintedText(heading),
        *build_coefficient_printout(names, t_tests, digits, statistic_name),
    ]


def build_fit_statistics_section(
    glance: Mapping[str, float], missing_row_count: int, digits: int
) -> Printout:
    """Build the last lines of a summary: σ, R² and the F test."""

    def build_statistic_cell(name: str) -> PrintedNumber:
        value = glance[name]
        text = f"{value:.{digits}g}".replace("nan", "NaN").replace("inf", "Inf")
        return PrintedNumber(value, digits, text=text.rjust(digits + 1))

    df, sigma = glance["df_residual"], float(glance["sigma"])
    (sigma_text,) = format_numbers([float(f"{sigma:.{digits}g}")], DEFAULT_PRINT_DIGITS)
    sigma_decimals = convert_digits_to_decimals(sigma, digits)
    sigma_cell = PrintedNumber(sigma, digits, sigma_decimals, text=sigma_text)
    printout: Printout = [
        build_printed_text(
            "Residual standard error: ", sigma_cell, " on ", str(df), " degrees of freedom"
        ),
        *build_missing_rows_printout(missing_row_count),
    ]
    if not glance["df"]:
        return printout
    p_value_text = format_p_values([glance["p_value"]], digits)[0].replace("NaN", "NA")
    return [
        *printout,
        build_printed_text(
            "Multiple R-squared:  ",
            build_statistic_cell("r_squared"),
            ",\tAdjusted R-squared:  ",
            build_statistic_cell("adj_r_squared"),
            " ",
        ),
        build_printed_text(
            "F-statistic: ",
            build_statistic_cell("statistic"),
            f" on {glance['df']} and {df} DF,",
            "  p-value: ",
            build_p_value_cell(glance["p_value"], p_value_text),
        ),
    ]


def build_missing_rows_printout(missing_row_count: int) -> Printout:
    if not missing_row_count:
        return []
    noun = "observation" if missing_row_count == 1 else "observations"
    explanation = f" {noun} deleted due to missingness)"
    return [PrintedText(["  (", str(missing_row_count)], trailing_text=explanation)]
