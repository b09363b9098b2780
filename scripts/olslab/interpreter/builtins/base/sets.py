"""Match, rank and split the elements of vectors, and treat vectors as sets."""

import math
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
lazy from scipy import stats

from olslab.errors import OlslabError
from olslab.formula.functions import as_numeric
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_length_argument,
)
from olslab.interpreter.attributes import build_vector_like
from olslab.interpreter.builtins.base.functionals import simplify_results
from olslab.interpreter.builtins.base.grouping import build_grouping_factor
from olslab.interpreter.builtins.base.vectors import (
    build_range,
    combine_values,
    combine_vectors,
    convert_to_vector,
    drop_duplicates,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, extract_subset
from olslab.interpreter.objects import (
    MAX_STRING_COUNT,
    BuiltinReference,
    RArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    RVector,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    recycle_to_length,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    VectorValue,
    coerce_to_factor,
    get_backing_array,
)

_TIE_METHODS: dict[str, Literal["average", "ordinal", "min", "max"]] = {
    "average": "average",
    "first": "ordinal",
    "min": "min",
    "max": "max",
}


@register_builtin("match", package="base")
def find_first_matches(x: RValue, table: RValue) -> np.ndarray:
    combined = combine_vectors(dots=[(None, convert_to_vector(y)) for y in (table, x)])
    keys = get_backing_array(flatten_to_vector(combined))
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    table_length = get_r_length(table)
    matches = first_indices[inverse[table_length:]]
    return np.where(matches < table_length, matches + 1.0, np.nan)


@register_builtin("duplicated", package="base")
def find_duplicates(x: RValue) -> LogicalVector:
    if isinstance(x, RDataFrame | RMatrix):
        table = x.table if isinstance(x, RDataFrame) else pd.DataFrame(x.values)
    else:
        table = pd.DataFrame(get_backing_array(flatten_to_vector(x)))
    return LogicalVector(table.duplicated().to_numpy(dtype=float))


@register_builtin("unique", package="base", r_class=("data.frame", "matrix"))
def drop_duplicate_rows(x: RValue) -> RValue:
    return extract_subset(
        x, [LogicalVector(1 - find_duplicates(x).values), ALL_INDICES], drop=False
    )


def _select_members(x: RValue, y: RValue, is_member: bool) -> VectorValue:
    distinct = drop_duplicates(x)
    if type(distinct) is Factor:
        raise OlslabError("a set operation on a factor is not supported")
    is_absent = np.isnan(find_first_matches(distinct, y))
    return select_elements(distinct, np.flatnonzero(is_absent != is_member))


@register_builtin("setdiff", package="base")
def compute_difference(x: RValue, y: RValue) -> VectorValue:
    return _select_members(x, y, is_member=False)


@register_builtin("intersect", package="base")
def compute_intersection(x: RValue, y: RValue) -> VectorValue:
    return _select_members(x, y, is_member=True)


@register_builtin("union", package="base")
def compute_union(x: RValue, y: RValue) -> VectorValue:
    return drop_duplicates(combine_vectors(dots=[(None, x), (None, y)]))


@register_builtin("append", package="base")
def append_values(x: RValue, values: RValue) -> RValue:
    return combine_values(dots=[(None, x), (None, values)])


@register_builtin("rank", package="base")
def rank_elements(x: RValue, *, ties_method: RValue = None) -> RVector:
    """Rank the elements. Missing values come last, in their order."""
    vector = flatten_to_vector(x)
    numbers = as_numeric(
        coerce_to_factor(vector) if isinstance(vector, CharacterVector) else vector
    )
    method = _TIE_METHODS[match_choice_argument(ties_method, *_TIE_METHODS)]
    is_missing = np.isnan(numbers)
    known_numbers: list[float] = numbers[~is_missing].tolist()
    ranks = np.cumsum(is_missing) + float(np.count_nonzero(~is_missing))
    ranks[~is_missing] = stats.rankdata(known_numbers, method)
    return build_vector_like(x, ranks)


@register_builtin("split", package="base")
def split_by_group(x: RValue, f: RValue, *, interpreter: Interpreter) -> RList:
    is_frame = isinstance(x, RDataFrame)
    length = len(x.unchecked_table) if isinstance(x, RDataFrame) else get_r_length(x)
    factor = build_grouping_factor(recycle_to_length(flatten_to_vector(f), length))
    groups = []
    for code, level in enumerate(factor.levels):
        interpreter.step_budget.check_limits()
        rows = np.flatnonzero(factor.codes == code) + 1.0
        groups.append(
            (level, extract_subset(x, [rows, ALL_INDICES] if is_frame else [rows], False))
        )
        interpreter.account_for_value(factor.codes * 1.0)
    return RList(groups)


@register_builtin("ave", package="stats")
def apply_within_groups(
    *, FUN: RValue = None, dots: RArguments, interpreter: Interpreter
) -> RVector:
    if len(dots) < 2 or len({get_r_length(value) for _, value in dots}) > 1:
        raise OlslabError("ave() needs a vector and grouping variables of its length")
    (_, x), *groups = dots
    codes = np.column_stack([build_grouping_factor(group).codes for _, group in groups])
    if (codes < 0).any():
        raise OlslabError("ave() is not supported where a group is missing")
    values = flatten_to_numeric(x).copy()
    cells, cell_indices = np.unique(codes, axis=0, return_inverse=True)
    for cell in range(len(cells)):
        rows = np.flatnonzero(cell_indices == cell)
        function = BuiltinReference("mean") if FUN is None else FUN
        result = flatten_to_numeric(interpreter.call_function(function, [(None, values[rows])]))
        values[rows] = np.resize(result, len(rows))
    return build_vector_like(x, values)


@register_builtin("combn", package="utils")
def list_combinations(
    x: RValue, m: RValue, FUN: RValue = None, simplify: RValue = None, *, interpreter: Interpreter
) -> RValue:
    elements = flatten_to_vector(build_range(x) if isinstance(x, np.ndarray) and x.size == 1 else x)
    length, size = get_r_length(elements), parse_length_argument(m, "m")
    if not 1 <= size <= min(length, 100) or size * math.comb(length, size) > MAX_STRING_COUNT:
        raise OlslabError(f"combn() is supported for 1 to {MAX_STRING_COUNT} values")
    results: list[RValue] = []
    for indices in combinations(range(length), size):
        interpreter.step_budget.check_limits()
        subset = select_elements(elements, np.array(indices))
        results.append(subset if FUN is None else interpreter.call_function(FUN, [(None, subset)]))
    if not parse_flag_argument(simplify, True):
        return RList([("", result) for result in results])
    if FUN is None and size == 1:
        return RMatrix(flatten_to_numeric(elements)[None, :])
    return simplify_results([""] * len(results), list(map(flatten_to_vector, results)))
