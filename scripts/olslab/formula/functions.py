"""The functions that a formula may call. Each has the name and the parameters of R's function."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy import special

from olslab.errors import FormulaError
from olslab.formula.arguments import (
    ArgumentList,
    TransformState,
    coerce_to_flag,
    coerce_to_scalar,
    extract_labels,
)
from olslab.formula.bases import poly, scale
from olslab.formula.contrasts import apply_contrasts
from olslab.formula.factors import as_factor_, cut, factor, interaction, ordered, relevel
from olslab.formula.splines import bs, ns
from olslab.r.rounding import round_to_decimals
from olslab.r.values import (
    MAX_LEVEL_COUNT,
    CharacterVector,
    Factor,
    LabelledFactor,
    LogicalVector,
    NumericVector,
    VariableMatrix,
    VectorValue,
    check_equal_lengths,
    coerce_to_dates,
    coerce_to_factor,
    coerce_to_numeric,
    compute_missing_mask,
    get_backing_array,
)

# These are exact at powers of the base, unlike log(x) / log(base).
_LOG_BY_BASE: dict[float, np.ufunc] = {np.e: np.log, 2.0: np.log2, 10.0: np.log10}

type FormulaFunction = Callable[..., VectorValue]
type _Summary = Callable[[NumericVector], NumericVector | np.floating | float]


def _wrap_elementwise(function: np.ufunc) -> FormulaFunction:
    return lambda x: function(coerce_to_numeric(x))


def _wrap_reduction(function: np.ufunc) -> FormulaFunction:
    def reduce_arguments(first: VectorValue, *others: VectorValue) -> NumericVector:
        check_equal_lengths(first, *others)
        return reduce(function, map(coerce_to_numeric, (first, *others)))

    return reduce_arguments


def _wrap_summary(function: _Summary) -> Callable[..., NumericVector]:
    def compute_summary(
        x: VectorValue, *, na_rm: VectorValue | None = None, transform_state: TransformState
    ) -> NumericVector:
        if "value" not in transform_state:
            numbers = np.ravel(coerce_to_numeric(x))
            if coerce_to_flag(na_rm, "na.rm", default=False):
                numbers = numbers[~np.isnan(numbers)]
            transform_state["value"] = np.asarray(function(numbers) if numbers.size else np.nan)
        return transform_state["value"]

    return compute_summary


def log(x: VectorValue, base: VectorValue | None = None) -> NumericVector:
    log_base = np.e if base is None else coerce_to_scalar(base, "base")
    numbers = coerce_to_numeric(x)
    if log_base in _LOG_BY_BASE:
        return np.asarray(_LOG_BY_BASE[log_base](numbers))
    return np.asarray(np.log(numbers) / np.log(log_base))


def round_(x: VectorValue, digits: VectorValue | None = None) -> NumericVector:
    return round_to_decimals(
        coerce_to_numeric(x), 0 if digits is None else coerce_to_scalar(digits, "digits")
    )


def quantile(
    x: VectorValue,
    probs: VectorValue | None = None,
    na_rm: VectorValue | None = None,
    *,
    transform_state: TransformState,
) -> NumericVector:
    probabilities = np.linspace(0, 1, 5) if probs is None else coerce_to_numeric(probs)
    if not np.all((probabilities >= 0) & (probabilities <= 1)):
        raise FormulaError("`probs` must lie from 0 to 1")
    return _wrap_summary(lambda numbers: np.quantile(numbers, probabilities))(
        x, na_rm=na_rm, transform_state=transform_state
    )


def seq(from_: VectorValue, to: VectorValue, by: VectorValue) -> NumericVector:
    start, stop, step = (coerce_to_scalar(value, "from, to, by") for value in (from_, to, by))
    return build_sequence(start, stop, step, MAX_LEVEL_COUNT)


def build_sequence(start: float, stop: float, step: float, max_step_count: int) -> NumericVector:
    if not (step and 0 <= (stop - start) / step <= max_step_count):
        raise FormulaError(
            f"`by` must lead from `from` to `to` within the limit, {max_step_count} steps"
        )
    values: NumericVector = start + step * np.arange(int((stop - start) / step + 1e-10) + 1)
    return np.minimum(values, stop) if step > 0 else np.maximum(values, stop)


def ifelse(test: VectorValue, yes: VectorValue, no: VectorValue) -> VectorValue:
    condition = coerce_to_numeric(test)
    check_equal_lengths(test, yes, no)
    if condition.size < max(get_backing_array(yes).size, get_backing_array(no).size):
        raise FormulaError("the test must have one value for each row")
    if isinstance(yes, CharacterVector) or isinstance(no, CharacterVector):
        if Factor in (type(yes), type(no)):
            raise FormulaError("a factor is not supported here; wrap it in as.character()")
        yes, no = as_character(yes), as_character(no)
        levels = tuple(dict.fromkeys(yes.levels + no.levels))
        codes = np.where(condition, yes.with_levels(levels).codes, no.with_levels(levels).codes)
        return CharacterVector(np.where(np.isnan(condition), -1, codes), levels)
    selected = np.where(
        np.isnan(condition),
        np.nan,
        np.where(condition, coerce_to_numeric(yes), coerce_to_numeric(no)),
    )
    if isinstance(yes, LogicalVector) and isinstance(no, LogicalVector):
        return LogicalVector(selected)
    return selected


def concatenate_values(first: VectorValue, *others: VectorValue) -> VectorValue:
    values = (first, *others)
    if any(isinstance(value, Factor) for value in values):
        if any(type(value) is Factor or compute_missing_mask(value).any() for value in values):
            raise FormulaError("a factor or an NA among text is not supported")
        return CharacterVector.from_strings(
            [label for value in values for label in extract_labels(value)]
        )
    numbers = np.concatenate([np.ravel(coerce_to_numeric(value)) for value in values])
    if all(isinstance(value, LogicalVector) for value in values):
        return LogicalVector(numbers)
    return numbers


def cbind(*, dots: ArgumentList) -> VariableMatrix:
    check_equal_lengths(*(value for _, value in dots))
    columns = np.broadcast_arrays(*(np.atleast_1d(coerce_to_numeric(value)) for _, value in dots))
    if not columns:
        raise FormulaError("cbind() requires at least one argument")
    names = [name or "" for name, _ in dots]
    if len(set(names)) < len(names) or not any(names):  # R would give duplicate names
        names = [name or str(number) for number, name in enumerate(names, start=1)]
    return VariableMatrix(np.column_stack(columns), tuple(names))


def as_numeric(x: VectorValue) -> NumericVector:
    """Convert a factor to its one-based level numbers, and parse text as numbers."""
    x = x.underlying_values if isinstance(x, LabelledFactor) else x
    if isinstance(x, CharacterVector):
        try:
            return np.array([*map(float, x.levels), np.nan])[x.codes]
        except ValueError as error:
            raise FormulaError(str(error)) from None
    if isinstance(x, Factor):
        return np.where(compute_missing_mask(x), np.nan, x.codes + 1.0)
    return coerce_to_numeric(x)


def as_character(x: VectorValue) -> CharacterVector:
    categorical = x if isinstance(x, Factor) else coerce_to_factor(x)
    return CharacterVector(categorical.codes, categorical.levels)


def _compute_variance(x: NumericVector) -> float:
    return float(np.sum((x - x.mean()) ** 2) / (len(x) - 1))


ELEMENTWISE_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs, "sign": np.sign, "sqrt": np.sqrt, "exp": np.exp, "expm1": np.expm1,
    "log2": np.log2, "log10": np.log10, "log1p": np.log1p,
    "sin": np.sin, "cos": np.cos, "tan": np.tan,
    "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh,
    "floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc,
}  # fmt: skip
_SUMMARIES: dict[str, _Summary] = {
    "mean": np.mean, "median": np.median, "min": np.min, "max": np.max, "sum": np.sum,
    "sd": lambda x: np.sqrt(_compute_variance(x)), "var": _compute_variance,
}  # fmt: skip

FORMULA_FUNCTIONS: dict[str, FormulaFunction] = {
    **{name: _wrap_elementwise(function) for name, function in ELEMENTWISE_FUNCTIONS.items()},
    **{name: _wrap_summary(function) for name, function in _SUMMARIES.items()},
    "I": lambda x: x,
    "offset": lambda object: coerce_to_numeric(object),
    "log": log,
    "round": round_,
    "quantile": quantile,
    "qnorm": lambda p: special.ndtri(coerce_to_numeric(p)),
    "qt": lambda p, df: special.stdtrit(coerce_to_numeric(df), coerce_to_numeric(p)),
    "seq": seq,
    "pmin": _wrap_reduction(np.minimum),
    "pmax": _wrap_reduction(np.maximum),
    "ifelse": ifelse,
    "is.na": lambda x: LogicalVector(np.asarray(compute_missing_mask(x), dtype=float)),
    "c": concatenate_values,
    "as.numeric": as_numeric,
    "as.integer": lambda x: np.trunc(as_numeric(x)),
    "as.character": as_character,
    "as.Date": lambda x: coerce_to_dates(x),
    "factor": factor,
    "as.factor": as_factor_,
    "ordered": ordered,
    "as.ordered": lambda x, *, transform_state: ordered(x, transform_state=transform_state),
    "relevel": relevel,
    "interaction": interaction,
    "cut": cut,
    "scale": scale,
    "poly": poly,
    "bs": bs,
    "ns": ns,
    "C": apply_contrasts,
    "cbind": cbind,
}
