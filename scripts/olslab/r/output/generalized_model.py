"""Build the printouts of R's print.glm() and summary.glm()."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from olslab.r.output.linear_model import build_coefficient_vector, build_missing_rows_printout
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS, convert_digits_to_decimals, format_numbers
from olslab.r.output.printout import (
    BLANK_LINE,
    EchoedCode,
    PrintedNumber,
    PrintedText,
    Printout,
    PrintoutCell,
    build_formatted_cells,
    build_printed_text,
)


def build_glm_printout(
    call: str,
    names: Sequence[str],
    coefficients: np.ndarray,
    glance: Mapping[str, float],
    missing_row_count: int,
    digits: int,
) -> Printout:
    """Build R's print.glm(), with `digits` significant digits."""
    body: Printout = [build_printed_text("No coefficients"), BLANK_LINE]
    if names:
        vector = build_coefficient_vector(names, coefficients, digits)
        body = [build_printed_text("Coefficients:"), vector]
    return [
        BLANK_LINE,
        PrintedText(["Call:  "], terminator=""),
        EchoedCode(call),
        BLANK_LINE,
        *body,
        BLANK_LINE,
        build_printed_text(
            "Degrees of Freedom: ",
            str(glance["df_null"]),
            " Total (i.e. Null);  ",
            str(glance["df_residual"]),
            " Residual",
        ),
        *build_missing_rows_printout(missing_row_count),
        build_printed_text(
            "Null Deviance:\t    ", _build_rounded_cell(glance["null_deviance"], digits), " "
        ),
        build_printed_text(
            "Residual Deviance: ",
            _build_rounded_cell(glance["deviance"], digits),
            " \tAIC: ",
            _build_rounded_cell(glance["aic"], digits, "NA"),
        ),
    ]


def build_deviance_section(
    family_name: str, glance: Mapping[str, float], missing_row_count: int, digits: int
) -> Printout:
    """Build the last lines of a summary: dispersion, deviances, AIC and iterations."""
    deviances, deviance_digits = [glance["null_deviance"], glance["deviance"]], max(5, digits + 1)
    null_cell, residual_cell = build_formatted_cells(
        deviances, format_numbers(deviances, deviance_digits), deviance_digits
    )
    df_null, df_residual = str(glance["df_null"]), str(glance["df_residual"])
    df_width, suffix = max(len(df_null), len(df_residual)), "  degrees of freedom"
    return [
        build_printed_text(
            f"(Dispersion parameter for {family_name} family taken to be ",
            _build_cell(glance["dispersion"], digits + 3, "NaN"),
            ")",
        ),
        BLANK_LINE,
        build_printed_text(
            "    Null deviance: ", null_cell, "  on ", df_null.rjust(df_width), suffix
        ),
        build_printed_text(
            "Residual deviance: ", residual_cell, "  on ", df_residual.rjust(df_width), suffix
        ),
        *build_missing_rows_printout(missing_row_count),
        build_printed_text("AIC: ", _build_cell(glance["aic"], max(4, digits + 1), "NA")),
        BLANK_LINE,
        build_printed_text("Number of Fisher Scoring iterations: ", str(glance["iterations"])),
    ]


def _build_cell(value: float, digits: int, missing_text: str) -> PrintoutCell:
    if math.isnan(value):
        return missing_text
    return PrintedNumber(value, digits, text=format_numbers([value], digits)[0])


def _build_rounded_cell(value: float, digits: int, missing_text: str = "NaN") -> PrintoutCell:
    """Build R's format(signif(value, digits))."""
    if math.isnan(value):
        return missing_text
    (text,) = format_numbers([float(f"{value:.{digits}g}")], DEFAULT_PRINT_DIGITS)
    return PrintedNumber(value, digits, convert_digits_to_decimals(abs(value), digits), text=text)
