"""dplyr's functions of vectors: conditions, ranks, offsets and counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_length_argument,
    parse_string_argument,
)
from olslab.interpreter.builtins.dplyr.frames import (
    compute_sort_key,
    concatenate_vectors,
    recycle_scalar,
)
from olslab.interpreter.builtins.dplyr.masks import get_group_size
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import encode_row_keys
from olslab.interpreter.objects import (
    QuotedArguments,
    RArguments,
    RValue,
    build_character_vector,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Call, Node, OperatorChain
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    VectorValue,
    compute_missing_mask,
)


def require_logical(value: RValue) -> np.ndarray:
    if not isinstance(vector := flatten_to_vector(value), LogicalVector):
        raise OlslabError("the condition must be TRUE or FALSE")
    return vector.values


def select_first_case(cases: Sequence[tuple[np.ndarray, RValue]], length: int) -> VectorValue:
    """Take each element from the first case whose mask is True there; with none, it is NA."""
    indices = np.full(length, -1)
    vectors: list[VectorValue] = []
    is_open = np.ones(length, dtype=bool)
    for is_selected, value in cases:
        vector = recycle_scalar(value, length)
        is_taken = is_open & is_selected
        is_open &= ~is_taken
        # A logical NA has no type of its own.
        if not (isinstance(vector, LogicalVector) and compute_missing_mask(vector).all()):
            indices[is_taken] = len(vectors) * length + np.flatnonzero(is_taken)
            vectors.append(vector)
    if not vectors:
        return LogicalVector(np.full(length, np.nan))
    return select_elements(concatenate_vectors(vectors), indices)


@register_builtin("case_when", package="dplyr", quoting=True)
def select_by_cases(
    *, dots: QuotedArguments, _default: Node | None = None, interpreter: Interpreter
) -> VectorValue:
    cases: list[tuple[np.ndarray, RValue]] = []
    for keyword, node in dots:
        match node:
            case OperatorChain(condition, [("~", value)]) if not keyword:
                is_selected = require_logical(interpreter.evaluate_argument(condition)) == 1
                cases.append((is_selected, interpreter.evaluate_argument(value)))
            case _:
                raise OlslabError("each case must have the form `condition ~ value`")
    if _default is not None:
        cases.append((np.ones(1, dtype=bool), interpreter.evaluate_argument(_default)))
    lengths = {length for mask, value in cases for length in (mask.size, get_r_length(value))}
    if len(lengths - {1}) > 1:
        raise OlslabError(f"the cases must have one length, not {sorted(lengths)}")
    return select_first_case(cases, max(lengths - {1}, default=1))


@register_builtin("if_else", package="dplyr")
def select_by_condition(
    condition: RValue, true: RValue, false: RValue, missing: RValue = None
) -> VectorValue:
    values = require_logical(condition)
    cases = [(values == 1, true), (values == 0, false)]
    if missing is not None:
        cases.append((np.isnan(values), missing))
    return select_first_case(cases, len(values))


@register_builtin("coalesce", package="dplyr", nonempty=True, same_length=True)
def select_first_present(*values: RValue) -> VectorValue:
    cases = [(~compute_missing_mask(flatten_to_vector(value)), value) for value in values]
    return select_first_case(cases, max(map(get_r_length, values)))


@register_builtin("na_if", package="dplyr")
def replace_with_missing(x: RValue, y: RValue) -> VectorValue:
    length = get_r_length(x)
    pairs = zip(coerce_to_strings(x), coerce_to_strings(recycle_scalar(y, length)), strict=True)
    is_equal = np.array([left == right for left, right in pairs], dtype=bool)
    return select_elements(flatten_to_vector(x), np.where(is_equal, -1, np.arange(length)))


@register_builtin("recode", package="dplyr")
def recode_values(_x: RValue, *, dots: RArguments) -> VectorValue:
    """Replace values by name. The others are kept if they have the replacements' type, else NA."""
    if not dots or not all(keyword and not keyword.startswith(".") for keyword, _ in dots):
        raise OlslabError("recode() is supported with arguments of the form `old = new` only")
    vector, has_text = flatten_to_vector(_x), isinstance(dots[0][1], CharacterVector)
    if type(vector) is Factor and has_text:
        new_levels = {keyword: parse_string_argument(value, "...") for keyword, value in dots}
        levels = tuple(new_levels.get(level, level) for level in vector.levels)
        return Factor(vector.codes, levels, vector.ordered).merge_duplicate_levels()
    labels = np.array(coerce_to_strings(vector))
    cases = [(labels == keyword, value) for keyword, value in dots]
    if isinstance(vector, Factor) == has_text:
        cases.append((np.ones(1, dtype=bool), vector))
    return select_first_case(cases, len(labels))


@register_builtin("between", package="dplyr", same_length=True)
def is_between(x: RValue, left: RValue, right: RValue) -> LogicalVector:
    values, lower, upper = map(flatten_to_numeric, (x, left, right))
    is_outside = (values < lower) | (values > upper)
    is_missing = np.isnan(values) | np.isnan(lower) | np.isnan(upper)
    inside_values = np.where(is_missing, np.nan, 1.0)
    return LogicalVector(np.where(is_outside, 0.0, inside_values))


@register_builtin("n", package="dplyr")
def count_group_rows() -> int:
    return get_group_size("n")


@register_builtin("n_distinct", package="dplyr")
def count_distinct(x: RValue, *, na_rm: RValue = None) -> int:
    vector = flatten_to_vector(x)
    codes = encode_row_keys([vector], get_r_length(vector))
    if parse_flag_argument(na_rm):
        codes = codes[~compute_missing_mask(vector)]
    return len(np.unique(codes))


@register_builtin("desc", package="dplyr")
def reverse_sort_key(x: RValue) -> np.ndarray:
    return -compute_sort_key(flatten_to_vector(x))


@register_builtin("row_number", package="dplyr")
def number_rows(x: RValue = None) -> np.ndarray:
    if x is None:
        return np.arange(get_group_size("row_number")) + 1.0
    return pd.Series(compute_sort_key(flatten_to_vector(x))).rank(method="first").to_numpy()


@register_builtin("min_rank", package="dplyr")
def compute_min_rank(x: RValue) -> np.ndarray:
    return pd.Series(compute_sort_key(flatten_to_vector(x))).rank(method="min").to_numpy()


@register_builtin("dense_rank", package="dplyr")
def compute_dense_rank(x: RValue) -> np.ndarray:
    return pd.Series(compute_sort_key(flatten_to_vector(x))).rank(method="dense").to_numpy()


@register_builtin("nth", package="dplyr")
def select_nth(x: RValue, n: RValue) -> VectorValue:
    position, length = parse_integer_argument(n, "n"), get_r_length(x)
    index = position - 1 if position >= 0 else length + position
    return select_elements(flatten_to_vector(x), np.array([index if 0 <= index < length else -1]))


@register_builtin("first", package="dplyr")
def select_first(x: RValue) -> VectorValue:
    return select_nth(x, np.ones(1))


@register_builtin("last", package="dplyr")
def select_last(x: RValue) -> VectorValue:
    return select_nth(x, -np.ones(1))


def _register_shift(name: str, sign: int) -> None:
    @register_builtin(name, package="dplyr")
    def shift_elements(
        x: RValue, n: RValue = None, default: RValue = None, *, code: Call | None
    ) -> VectorValue:
        if code is None or code.function == "lag":
            get_group_size("lag")  # elsewhere it may be that of stats, which moves no value
        length, offset = get_r_length(x), 1 if n is None else parse_length_argument(n, "n")
        indices = np.arange(length) + sign * offset
        is_inside = (indices >= 0) & (indices < length)
        shifted = select_elements(flatten_to_vector(x), np.where(is_inside, indices, -1))
        if default is None:
            return shifted
        return select_first_case([(is_inside, shifted), (~is_inside, default)], length)


_register_shift("lag", -1)
_register_shift("lead", 1)


def repeat_labels(labels: Sequence[str], indices: np.ndarray) -> VectorValue:
    """Return the strings `labels[indices]`."""
    return select_elements(build_character_vector(labels), indices)
