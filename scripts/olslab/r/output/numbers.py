"""Round and format columns of numbers as R does."""

import math
from collections.abc import Iterable

import numpy as np

from olslab.r.rounding import round_to_decimals

DEFAULT_PRINT_DIGITS = 7  # R's `digits` option
MIN_PRINTED_P_VALUE = float(np.finfo(float).eps)


def compute_model_digits(digits: int) -> int:
    """Return the digits with which R prints models and summaries under the option `digits`."""
    return max(3, digits - 3)


def compute_test_digits(digits: int) -> int:
    """Return the digits with which R prints anova() and coeftest() under the option `digits`."""
    return max(3, digits - 2)


def format_numbers(values: Iterable[float], digits: int) -> list[str]:
    """Format in one notation and width that show each value to `digits` significant digits."""
    numbers = [float(value) + 0.0 for value in values]  # adding zero turns -0.0 into 0.0
    finite = [number for number in numbers if math.isfinite(number)]
    precisions = [_measure_precision(number, digits) for number in finite]
    decimals = max([0, *(digit_count - 1 - exponent for digit_count, exponent in precisions)])
    mantissa_decimals = max([1, *(digit_count for digit_count, _ in precisions)]) - 1
    fixed_format, scientific_format = f".{decimals}f", f".{mantissa_decimals}e"

    fixed_width = max((len(format(number, fixed_format)) for number in finite), default=0)
    # In scientific notation R reserves space for a sign and the longest exponent together.
    scientific_width = len(format(1.0, scientific_format)) + any(number < 0 for number in finite)
    scientific_width += any(abs(exponent) >= 100 for _, exponent in precisions)
    format_spec = fixed_format if fixed_width <= scientific_width else scientific_format
    texts = [
        format(number, format_spec) if math.isfinite(number) else _format_non_finite(number)
        for number in numbers
    ]
    width = max(map(len, texts), default=0)
    return [text.rjust(width) for text in texts]


def _measure_precision(number: float, digits: int) -> tuple[int, int]:
    """Return the significant digits that `number` needs, at most `digits`, and its exponent."""
    mantissa, exponent = f"{abs(number):.{digits - 1}e}".split("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def _format_non_finite(number: float) -> str:
    if math.isnan(number):
        return "NaN"
    return "Inf" if number > 0 else "-Inf"


def round_all_to_decimals(values: Iterable[float], decimals: int) -> list[float]:
    rounded: list[float] = round_to_decimals(np.fromiter(values, dtype=float), decimals).tolist()
    return rounded


def compute_zapsmall_decimals(values: Iterable[float], digits: int) -> int:
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return max(0, math.floor(digits - math.log10(largest) + 0.5)) if largest else digits


def convert_digits_to_decimals(value: float, significant_digits: int) -> int | None:
    """Return the decimals that keep `significant_digits` of a positive, finite `value`."""
    return significant_digits - 1 - int(np.floor(np.log10(value))) if 0 < value < np.inf else None


def format_p_values(values: Iterable[float], digits: int) -> list[str]:
    """Format as R's format.pval().

    Ordinary and small p-values are aligned separately. Those below machine epsilon become a bound.
    """
    p_values = np.array(list(values), dtype=float)
    texts = np.full(len(p_values), "NaN", dtype=object)
    is_ordinary = p_values >= (1e-4 if digits > 1 else 1e-3)
    is_small = (p_values >= MIN_PRINTED_P_VALUE) & ~is_ordinary
    for mask in (is_ordinary, is_small):
        texts[mask] = format_numbers(p_values[mask], digits)

    # The bound drops digits, and then its space, to be no wider than the other p-values.
    column_width = max(map(len, texts[is_ordinary | is_small]), default=None)
    bound_digits = max(1, digits - 2)
    if column_width is not None and column_width < bound_digits + 6:
        bound_digits = max(1, column_width - 7)
    omits_space = bound_digits == 1 and (column_width is None or column_width <= 6)
    prefix = "<" if omits_space else "< "
    texts[p_values < MIN_PRINTED_P_VALUE] = f"{prefix}{MIN_PRINTED_P_VALUE:.{bound_digits - 1}e}"
    return list(texts)


def format_significance_stars(p_value: float) -> str:
    thresholds = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."), (1, " "))
    return next((stars for threshold, stars in thresholds if p_value <= threshold), "")
