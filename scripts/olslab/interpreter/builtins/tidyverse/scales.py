"""Functions of the R package scales, which format numbers as labels."""

import math

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_number_argument
from olslab.interpreter.attributes import copy_attributes
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import RValue, RVector, build_character_vector, flatten_to_numeric
from olslab.interpreter.registry import register_builtin

_ACCURACIES = [10.0**-decimals for decimals in range(10)]


def _format_to_accuracy(value: float, accuracy: float) -> str:
    if accuracy not in _ACCURACIES or not abs(value) < 999:
        raise OlslabError("this format is supported below 999, with a power of 10 as `accuracy`")
    return f"{round(value / accuracy) * accuracy:.{_ACCURACIES.index(accuracy)}f}"


@register_builtin("pvalue", package="scales")
def format_p_values(x: RValue, accuracy: RValue = None) -> RVector:
    step = parse_number_argument(accuracy, "accuracy", 0.001)

    def format_p_value(value: float) -> str | None:
        if np.isnan(value):
            return None
        prefix = "<" if value < step else ">" if value > 1 - step else ""
        return prefix + _format_to_accuracy(min(max(value, step), 1 - step), step)

    return copy_attributes(x, build_character_vector(map(format_p_value, flatten_to_numeric(x))))


def _choose_accuracy(percentages: np.ndarray, is_legacy: bool) -> float:
    """Return the power of 10 that separates the values or, before scales 1.1, fits their range."""
    values = np.unique(percentages[np.isfinite(percentages)])
    if is_legacy and (span := np.ptp(values) or abs(values[0]) if values.size else 0):
        return min(1.0, 10.0 ** math.floor(math.log10(span / 100)))
    if values.size < 2 or (gap := np.diff(values).min()) < 1.5e-8:
        return 1.0
    exponent = math.floor(math.log10(gap)) - 1
    if not np.any(np.round(values / 10.0**exponent) % 10):
        exponent += 1
    return min(1.0, 10.0**exponent)


@register_builtin("percent", package="scales")
def format_percentages(x: RValue, accuracy: RValue = None, *, interpreter: Interpreter) -> RVector:
    percentages = 100 * flatten_to_numeric(x)
    if accuracy is None:
        step = _choose_accuracy(percentages, interpreter.options.is_legacy("percent"))
    else:
        step = parse_number_argument(accuracy, "accuracy")
    labels = [
        None if np.isnan(value) else f"{_format_to_accuracy(value, step)}%" for value in percentages
    ]
    return copy_attributes(x, build_character_vector(labels))
