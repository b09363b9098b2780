"""Decide whether R could have printed an expected number as the text in a document."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

from olslab.r.output.numbers import round_all_to_decimals
from olslab.r.output.printout import PrintedNumber

_PLAIN_NUMBER = re.compile(r"-?\d+\.\d+")
_MISSING_TOKENS = ("NA", "NaN")


@dataclass(frozen=True)
class NumberComparison:
    """A number in R's output, paired with the number computed from the data."""

    label: str
    printed_text: str
    expected: PrintedNumber
    line_number: int
    roundoff_tolerance: float = 0.0  # how far rounding error, R's or ours, may have moved the value

    @property
    def agrees(self) -> bool:
        expected, text = self.expected, self.printed_text
        value, tolerance = expected.value, self.roundoff_tolerance + expected.absolute_tolerance
        if tolerance == math.inf:
            return True
        if expected.fallback_value is not None:
            return any(
                replace(
                    self, expected=replace(expected, value=candidate, fallback_value=None)
                ).agrees
                for candidate in (value, expected.fallback_value)
            )
        if text in _MISSING_TOKENS or math.isnan(value):
            return text in _MISSING_TOKENS and math.isnan(value)
        if math.isinf(value) or "Inf" in text:
            return float(text.lstrip("<")) == value
        if expected.is_literal:
            return abs(float(text) - value) <= tolerance
        if text.startswith("<"):
            return _matches_upper_bound(Decimal(text.lstrip("<")), expected, tolerance)
        if not tolerance and expected.decimals is None and float(text) == value:
            return True
        return _matches_rounded_value(Decimal(text), expected, tolerance)

    @property
    def unreliable_reason(self) -> str:
        """Why a mismatch would be inconclusive, or an empty string."""
        expected = self.expected
        if expected.decimals is None or not (
            _PLAIN_NUMBER.fullmatch(self.printed_text) and math.isfinite(expected.value)
        ):
            return expected.unreliable_reason
        printed = Decimal(self.printed_text)
        rounded = Decimal(repr(round_all_to_decimals([expected.value], expected.decimals)[0]))
        half_unit = Decimal(5).scaleb(_get_last_digit_exponent(printed) - 1)
        if abs(rounded - printed) == half_unit and printed.as_tuple().digits[-1] % 2 == 0:
            return (
                f"R rounds twice here, and whether {rounded} becomes {printed} may vary by platform"
            )
        return expected.unreliable_reason

    @property
    def is_near_match(self) -> bool:
        """Whether another setting of `digits` might explain the difference."""
        if self.agrees or not re.fullmatch(r"[-\d.e+]+", self.printed_text):
            return self.agrees
        exponent = _get_last_digit_exponent(Decimal(self.printed_text))
        last_digit_unit = float(Decimal(1).scaleb(min(exponent, 300)))
        margin = max(last_digit_unit, 1e-3 * abs(self.expected.value)) + self.roundoff_tolerance
        return abs(float(self.printed_text) - self.expected.value) <= margin

    def __str__(self) -> str:
        digits = min(17, max(7, sum(map(str.isdigit, self.printed_text.lstrip("-0."))) + 2))
        expected_text = f"{self.expected.value:.{digits}g}".replace("nan", "NA")
        prefix = f"{self.label}: " if self.label else ""
        return f"{prefix}R printed {self.printed_text}, the data gives {expected_text}"


def _matches_upper_bound(bound: Decimal, expected: PrintedNumber, tolerance: float) -> bool:
    """Check a p-value that R printed as "< bound"."""
    threshold = expected.print_threshold
    if threshold is None or not bound:
        return False
    is_threshold = bound == _round_to_exponent(threshold, _get_last_digit_exponent(bound))
    return is_threshold and expected.value - tolerance < threshold


def _matches_rounded_value(printed: Decimal, expected: PrintedNumber, tolerance: float) -> bool:
    lower, upper = expected.value - tolerance, expected.value + tolerance
    if expected.decimals is not None:
        lower, upper = round_all_to_decimals([lower, upper], expected.decimals)
    exponent = _get_last_digit_exponent(printed)
    if printed:
        exponent = min(exponent, printed.adjusted() + 1 - expected.significant_digits)
    elif expected.significant_digits > 1 and expected.decimals is None:
        return lower <= 0 <= upper  # R would have printed the leading digits of any other value
    return _round_to_exponent(lower, exponent) <= printed <= _round_to_exponent(upper, exponent)


def _get_last_digit_exponent(number: Decimal) -> int:
    return int(number.as_tuple().exponent)


def _round_to_exponent(value: float, exponent: int) -> Decimal:
    """Round `value` to a multiple of 10 ** `exponent`."""
    exponent = min(max(exponent, -400), 400)
    if exponent <= 0:
        return Decimal(f"{value:.{-exponent}f}")
    return Decimal(f"{Decimal(value).scaleb(-exponent):.0f}").scaleb(exponent)
