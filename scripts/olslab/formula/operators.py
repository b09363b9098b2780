"""R's arithmetic, comparisons and logic, with its handling of NA."""

import re
from dataclasses import replace

import numpy as np

from olslab.errors import FormulaError
from olslab.r.text import sort_by_collation
from olslab.r.values import (
    CharacterVector,
    DateVector,
    Factor,
    LabelledFactor,
    LogicalVector,
    NumericVector,
    VectorValue,
    check_equal_lengths,
    check_level_count,
    coerce_to_dates,
    coerce_to_factor,
    coerce_to_numeric,
)

_DATE_OR_TIME_PREFIX = re.compile(r"\d+[-/:]\d")
_ARITHMETIC: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def apply_unary_operator(operator: str, value: VectorValue) -> VectorValue:
    if operator == "(":
        return value
    numbers = coerce_to_numeric(value)
    if operator == "!":
        return _build_logical(numbers == 0, is_missing=np.isnan(numbers))
    return np.asarray(-numbers if operator == "-" else numbers)


def apply_binary_operator(
    operator: str, left: VectorValue, right: VectorValue, max_sequence_length: int
) -> VectorValue:
    if (  # fast path for the most frequent case
        isinstance(left, np.ndarray)
        and isinstance(right, np.ndarray)
        and operator in _ARITHMETIC
        and (left.size in (1, right.size) or right.size == 1)
    ):
        return np.asarray(_ARITHMETIC[operator](left, right))
    if operator == "%in%":
        a, b = _encode_operands(left, right, needs_order=False)
        is_member = np.isin(a, b) | (np.isnan(a) & np.isnan(b).any())  # here NA matches NA
        return _build_logical(is_member, is_missing=False)
    check_equal_lengths(left, right)
    if operator in _COMPARISONS:
        a, b = _encode_operands(left, right, needs_order=operator not in {"==", "!="})
        return _build_logical(_COMPARISONS[operator](a, b), is_missing=np.isnan(a) | np.isnan(b))
    a, b = coerce_to_numeric(left), coerce_to_numeric(right)
    if operator in _ARITHMETIC:
        result = np.asarray(_ARITHMETIC[operator](a, b))
        dates = [operand for operand in (left, right) if isinstance(operand, DateVector)]
        return replace(dates[0], values=result) if len(dates) == 1 and operator in "+-" else result
    if operator == ":":
        return _build_range(a, b, max_sequence_length)
    # FALSE & NA is FALSE, and TRUE | NA is TRUE.
    is_missing = np.isnan(a) | np.isnan(b)
    if operator == "&":
        is_false = (a == 0) | (b == 0)
        return _build_logical(~is_false, is_missing & ~is_false)
    if operator == "|":
        is_true = (np.abs(a) > 0) | (np.abs(b) > 0)
        return _build_logical(is_true, is_missing & ~is_true)
    raise FormulaError(f"`{operator}` is not supported here")


def _build_logical(is_true: np.ndarray, is_missing: np.ndarray | bool) -> LogicalVector:
    return LogicalVector(np.where(is_missing, np.nan, is_true))


def _build_range(start: NumericVector, stop: NumericVector, max_length: int) -> NumericVector:
    if start.size > 1 or stop.size > 1:
        raise FormulaError("inside a call, `:` counts from one number to another, as in 1:10")
    if not abs(stop - start) <= max_length:
        raise FormulaError(f"the sequence is past the limit of {max_length} numbers")
    steps = np.arange(np.floor(abs(stop - start).item() + 1e-10) + 1)
    return np.asarray(start + np.sign(stop - start) * steps)


def _coerce_for_comparison(value: VectorValue, other: VectorValue) -> VectorValue:
    """Coerce text to dates, or a labelled column to its codes, as `other` requires."""
    if isinstance(other, DateVector) and isinstance(value, Factor | DateVector):
        units_per_day = max(other.units_per_day, getattr(value, "per_day", 1))
        return coerce_to_dates(value, units_per_day, other.time_zone)
    if isinstance(value, LabelledFactor):
        is_text = type(other) in (CharacterVector, Factor)
        if is_text and set(coerce_to_factor(other).levels) & set(value.levels):
            return value
        return value.underlying_values
    if isinstance(other, np.ndarray) and isinstance(value, CharacterVector):
        text = value.levels[0] if value.levels else ""
        if _DATE_OR_TIME_PREFIX.match(text):
            raise FormulaError(f"numbers cannot be compared with {text!r}; times count seconds")
    return value


def _encode_operands(
    left: VectorValue, right: VectorValue, needs_order: bool
) -> tuple[NumericVector, NumericVector]:
    """Convert both operands to numbers. Labels become indices into one list of levels."""
    left, right = _coerce_for_comparison(left, right), _coerce_for_comparison(right, left)
    factors = [operand for operand in (left, right) if isinstance(operand, Factor)]
    if not factors:
        return coerce_to_numeric(left), coerce_to_numeric(right)
    a, b = (
        operand if isinstance(operand, Factor) else coerce_to_factor(operand)
        for operand in (left, right)
    )
    levels = list(dict.fromkeys(a.levels + b.levels))
    if needs_order:
        if ordered := [factor for factor in factors if factor.ordered]:
            levels = list(ordered[0].levels)
            declared_factors = (factor for factor in factors if type(factor) is Factor)
            if not all(
                factor.ordered and list(factor.levels) == levels for factor in declared_factors
            ):
                raise FormulaError("factors can be ranked only if ordered, with the same levels")
        elif all(isinstance(factor, CharacterVector) for factor in factors):
            check_level_count(len(levels))
            levels = sort_by_collation(levels)
        else:
            raise FormulaError("an unordered factor has no larger or smaller levels")
    return _encode_levels(a, levels), _encode_levels(b, levels)


def _encode_levels(factor: Factor, levels: list[str]) -> NumericVector:
    codes = factor.with_levels(levels).codes
    return np.where(codes < 0, np.nan, codes)
