"""R's printouts of a student's fit, for a linear or a generalized linear model."""

import math
from collections.abc import Iterable, Iterator, Mapping

from olslab.api.fit import Fit
from olslab.assignments.definition import Assignment
from olslab.assignments.questions.custom import SampleVariables
from olslab.r.output.numbers import (
    DEFAULT_PRINT_DIGITS,
    compute_test_digits,
    convert_digits_to_decimals,
    format_numbers,
)
from olslab.r.output.printout import (
    PrintedNumber,
    PrintedTable,
    PrintedText,
    PrintedVector,
    Printout,
    PrintoutCell,
    PrintoutPart,
    build_formatted_cells,
)
from olslab.r.output.tables import build_anova_printout

# Two calculations of one quantity agree to this; different quantities do so only by chance.
SAME_VALUE_TOLERANCE = 1e-7


def build_fit_printout(name: str, fit: Fit, level: float) -> Printout:
    """Build the printout `name`, one of PRINTOUT_NAMES. `level` is that of confint()."""
    if name == "summary":
        return fit.summary().build_printout(DEFAULT_PRINT_DIGITS)
    if name == "anova":
        table, digits = fit.anova(), compute_test_digits(DEFAULT_PRINT_DIGITS)
        return [*table.header, *build_anova_printout(table.r_table, digits)]
    limits = fit.confint(level)
    percentages = format_numbers([50 - 50 * level, 50 + 50 * level], 3)
    columns = [
        (
            f"{percentage.strip()} %",
            build_formatted_cells(values, format_numbers(values, DEFAULT_PRINT_DIGITS)),
        )
        for percentage, values in zip(percentages, limits.to_numpy().T.tolist(), strict=True)
    ]
    return [PrintedTable(list(limits.index), columns)]


def get_fit(sample_variables: SampleVariables) -> Fit:
    fit = sample_variables["fit"]
    assert isinstance(fit, Fit)
    return fit


def list_printed_numbers(name: str, fit: Fit, level: float) -> list[PrintedNumber]:
    return list(_iter_numbers(build_fit_printout(name, fit, level)))


def is_same_value(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=SAME_VALUE_TOLERANCE)


def allow_printed_rounding(
    assignment: Assignment,
    question_ids: list[str],
    quantities: Mapping[str, float],
    sample_variables: SampleVariables,
) -> dict[str, int]:
    """Return the decimal places, by quantity, from which to derive the tolerances of one variant.

    A student may take a quantity from a printout, so it has no more decimals than it has there.
    """
    questions = [assignment.questions[question_id] for question_id in question_ids]
    if not (names := {name for question in questions for name in question.printout_names}):
        return assignment.decimals_by_quantity
    fit, decimals = get_fit(sample_variables), dict(assignment.decimals_by_quantity)
    rounded_numbers = [
        number
        for name in names
        for number in list_printed_numbers(name, fit, assignment.confidence_level)
        if number.text.strip()[-1:].isdecimal()
        and "<" not in number.text
        and not is_same_value(float(number.text), number.value)
    ]
    for quantity in assignment.questions_by_quantity.keys() & quantities.keys():
        for number in rounded_numbers:
            if is_same_value(number.value, quantities[quantity]):
                printed = _count_decimals(number)
                decimals[quantity] = min(printed, decimals.get(quantity, printed))
    return decimals


def _count_decimals(number: PrintedNumber) -> int:
    """Return 2 for "3.93" and -2 for "1.5e+03". Trailing zeros that R omits count too."""
    mantissa, _, exponent = number.text.strip().partition("e")
    shown = len(mantissa.partition(".")[2]) - int(exponent or 0)
    significant = convert_digits_to_decimals(abs(number.value), number.significant_digits)
    limits = [significant, number.decimals]
    return max(shown, min((limit for limit in limits if limit is not None), default=shown))


def _iter_numbers(items: Iterable[PrintoutPart | PrintoutCell]) -> Iterator[PrintedNumber]:
    for item in items:
        match item:
            case PrintedNumber():
                yield item
            case str() if item.isdecimal():  # degrees of freedom
                yield PrintedNumber(float(item), text=item)
            case PrintedText() | PrintedVector():
                yield from _iter_numbers(item.cells)
            case PrintedTable():
                yield from _iter_numbers(cell for _, cells in item.columns for cell in cells)
