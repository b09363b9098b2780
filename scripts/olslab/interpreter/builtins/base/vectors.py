"""Create, order and name vectors, factors and lists."""

import numpy as np

from olslab.errors import OlslabError
from olslab.formula import functions
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_flag_argument,
    parse_length_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import copy_attributes, get_r_names
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import extract_subset, list_optional_strings
from olslab.interpreter.objects import (
    MAX_STRING_COUNT,
    MAX_VECTOR_LENGTH,
    NamedVector,
    RArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    RVector,
    build_character_vector,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    is_plain_list,
    list_fields,
    recycle_to_length,
    select_elements,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.parser import MAX_NESTING_DEPTH
from olslab.r.values import (
    CharacterVector,
    Factor,
    LogicalVector,
    VectorValue,
    coerce_to_factor,
    compute_missing_mask,
    get_backing_array,
    select_value_rows,
)

MAX_LIST_ELEMENT_COUNT = 10_000


@register_builtin("c", package="base")
def combine_values(*, dots: RArguments) -> RValue:
    if not any(isinstance(value, RDataFrame) or is_plain_list(value) for _, value in dots):
        return combine_vectors(dots=dots)
    fields: list[tuple[str, RValue]] = []
    for keyword, value in dots:
        elements = [element for _, element in list_elements(value)]
        fields += zip(_build_element_names(keyword, value), elements, strict=True)
    return RList(fields)


def list_elements(value: RValue) -> list[tuple[str, RValue]]:
    """Return the name and the value of each element, as R's as.list() does."""
    if isinstance(value, RDataFrame) or is_plain_list(value):
        return list_fields(value)
    vector = flatten_to_vector(value)
    if (length := get_r_length(vector)) > MAX_STRING_COUNT:
        raise OlslabError(f"the limit for a list is {MAX_STRING_COUNT} elements")
    names = get_r_names(value) or [""] * length
    return [(name, select_value_rows(vector, np.array([k]))) for k, name in enumerate(names)]


def combine_vectors(*, dots: RArguments) -> RVector | None:
    arguments = [(key, value) for key, value in dots if value is not None]
    if not arguments:
        return None
    check_vector_length(sum(get_r_length(value) for _, value in arguments), "the length")
    vectors = [flatten_to_vector(value) for _, value in arguments]
    factors = [vector for vector in vectors if type(vector) is Factor]
    if len(factors) == len(vectors):
        levels = tuple(dict.fromkeys(level for factor in factors for level in factor.levels))
        return Factor(np.concatenate([f.with_levels(levels).codes for f in factors]), levels)
    combined: VectorValue
    if any(isinstance(vector, CharacterVector) for vector in vectors):
        if any(factor.codes.size for factor in factors):
            raise OlslabError("a factor among text is not supported")
        combined = build_character_vector(
            string for vector in vectors for string in list_optional_strings(vector)
        )
    else:
        combined = functions.concatenate_values(*vectors)
    if not any(key or isinstance(value, NamedVector) for key, value in arguments):
        return combined
    return NamedVector(
        combined, [name for pair in arguments for name in _build_element_names(*pair)]
    )


def _build_element_names(keyword: str | None, value: RValue) -> list[str]:
    """Return the names that c() gives one argument's elements: a, a.x, or a1, a2 and so on."""
    names = get_r_names(value) or [""] * get_r_length(value)
    if not keyword:
        return names
    if names == [""]:
        return [keyword]
    return [f"{keyword}.{name}" if name else f"{keyword}{k}" for k, name in enumerate(names, 1)]


@register_builtin("list", package="base")
def build_list(*, dots: RArguments) -> RList:
    result = RList([(key or "", value) for key, value in dots])
    _count_list_elements(result, depth=0)
    return result


def _count_list_elements(value: object, depth: int) -> int:
    """Count recursively and enforce the limits, since nested lists can double with each line."""
    total = 1
    for _, element in value.fields if isinstance(value, RList) else []:
        total += _count_list_elements(element, depth + 1)
        if total > MAX_LIST_ELEMENT_COUNT or depth > MAX_NESTING_DEPTH:
            raise OlslabError(
                f"the limit for a list is {MAX_LIST_ELEMENT_COUNT} elements, "
                f"{MAX_NESTING_DEPTH} levels deep"
            )
    return total


@register_builtin("unlist", package="base")
def flatten_list(x: RValue, *, use_names: RValue = None) -> RVector | None:
    if x is None:
        return None
    if not parse_flag_argument(use_names, True):
        return flatten_to_vector(flatten_list(x))
    if isinstance(x, RDataFrame) or (isinstance(x, RList) and x.r_class == "list"):
        return combine_vectors(dots=[(name, flatten_list(item)) for name, item in list_fields(x)])
    return copy_attributes(x, flatten_to_vector(x))


@register_builtin("seq", "seq.int", package="base")
def build_sequence(
    from_: RValue = None,
    to: RValue = None,
    by: RValue = None,
    length_out: RValue = None,
    along_with: RValue = None,
) -> np.ndarray:
    if along_with is not None:
        length_out = np.asarray(float(get_r_length(along_with)))
    if to is None and by is None and length_out is None:
        return build_range(from_) if get_r_length(from_) == 1 else list_indices(from_)
    start = parse_number_argument(from_, "from", 1)
    if length_out is None:
        stop = parse_number_argument(to, "to")
        step = parse_number_argument(by, "by", 1 if stop >= start else -1)
        return functions.build_sequence(start, stop, step, MAX_VECTOR_LENGTH)
    length = parse_length_argument(np.ceil(flatten_to_numeric(length_out)), "length.out")
    if to is None:
        return start + parse_number_argument(by, "by", 1) * np.arange(length)
    if by is not None or from_ is None:
        raise OlslabError("seq() takes `length.out` with `from` and either `to` or `by`")
    return np.linspace(start, parse_number_argument(to, "to"), length)


@register_builtin("seq_len", package="base")
def build_range(length_out: RValue) -> np.ndarray:
    return np.arange(parse_length_argument(length_out, "length.out")) + 1.0


@register_builtin("seq_along", package="base")
def list_indices(along_with: RValue) -> np.ndarray:
    return np.arange(get_r_length(along_with)) + 1.0


@register_builtin("numeric", "double", "integer", package="base")
def build_zeros(length: RValue = None) -> np.ndarray:
    return np.zeros(0 if length is None else parse_length_argument(length, "length"))


@register_builtin("rep", package="base")
def repeat_elements(
    x: RValue, times: RValue = None, length_out: RValue = None, each: RValue = None
) -> RValue:
    repeat_counts = np.ones(1) if times is None else flatten_to_numeric(times)
    each_count = 1 if each is None else parse_length_argument(each, "each")
    length = check_vector_length(get_r_length(x) * each_count, "the length")
    if not np.all(np.isfinite(repeat_counts) & (repeat_counts >= 0)):
        raise OlslabError("`times` must be finite and not negative")
    indices = np.repeat(np.arange(get_r_length(x)), each_count)
    if length_out is not None:
        indices = np.resize(indices, parse_length_argument(length_out, "length.out"))
    elif len(repeat_counts) == 1:
        check_vector_length(length * repeat_counts[0], "the length")
        indices = np.tile(indices, int(repeat_counts[0]))
    elif len(repeat_counts) == length:
        check_vector_length(repeat_counts.sum(), "the length")
        indices = indices.repeat(repeat_counts.astype(int))
    else:
        raise OlslabError(f"`times` must have length 1 or {length}, not {len(repeat_counts)}")
    return extract_subset(x, [indices + 1.0])


@register_builtin("ifelse", package="base")
def select_by_condition(test: RValue, yes: RValue, no: RValue) -> RVector:
    condition = flatten_to_vector(test)
    branches = [
        branch if get_r_length(branch) == 1 else recycle_to_length(branch, get_r_length(condition))
        for branch in (flatten_to_vector(yes), flatten_to_vector(no))
    ]
    if sum(isinstance(branch, CharacterVector) for branch in branches) == 1:
        # NA beside text stays missing, and does not become the string "NA".
        branches = [
            build_character_vector([None]) if compute_missing_mask(branch).all() else branch
            for branch in branches
        ]
    return copy_attributes(test, functions.ifelse(condition, *branches))


@register_builtin("is.na", package="base")
def is_na(x: RValue) -> RVector:
    if isinstance(x, RDataFrame):
        masks = [compute_missing_mask(x.get_column(name)) for name in x.names]
        values = np.array(masks, dtype=float).reshape(x.table.shape[::-1]).T
        return RMatrix(values, list(map(str, x.table.index)), x.names, is_logical=True)
    mask = compute_missing_mask(flatten_to_vector(x))
    return copy_attributes(x, LogicalVector(mask.astype(float)))


@register_builtin("isTRUE", package="base")
def is_true(x: RValue) -> bool:
    vector = flatten_to_vector(x)
    return isinstance(vector, LogicalVector) and vector.values.tolist() == [1]


@register_builtin("order", package="base", nonempty=True)
def compute_order(*keys: RValue, decreasing: RValue = None) -> np.ndarray:
    """Return the one-based indices of a stable sort, with NA last."""
    if len(lengths := {get_r_length(key) for key in keys}) != 1:
        raise OlslabError(f"the sort keys must have one length, not {sorted(lengths)}")
    sign = -1 if parse_flag_argument(decreasing) else 1
    ranks = [
        functions.as_numeric(coerce_to_factor(key) if isinstance(key, CharacterVector) else key)
        for key in map(flatten_to_vector, keys)
    ]
    return np.asarray(np.lexsort([sign * rank for rank in reversed(ranks)]) + 1.0)


@register_builtin("sort", package="base")
def sort_vector(x: RValue, decreasing: RValue = None) -> RValue:
    order = compute_order(x, decreasing=decreasing)
    is_missing = compute_missing_mask(flatten_to_vector(x))[order.astype(int) - 1]
    return extract_subset(x, [order[~is_missing]])


@register_builtin("rev", package="base")
def reverse_elements(x: RValue) -> RValue:
    return extract_subset(x, [list_indices(x)[::-1]])


@register_builtin("unique", package="base")
def drop_duplicates(x: RValue) -> VectorValue:
    if isinstance(x, RMatrix):
        raise OlslabError("unique() of a matrix is not supported")
    vector = flatten_to_vector(x)
    _, first_indices = np.unique(get_backing_array(vector), return_index=True)
    return select_elements(vector, np.sort(first_indices))


def _convert_to_r_indices(x: RValue, indices: np.ndarray) -> RVector:
    if isinstance(x, NamedVector):
        return NamedVector(indices + 1.0, [str(x.labels[index]) for index in indices.tolist()])
    return np.asarray(indices + 1.0)


def _require_any_number(x: RValue) -> np.ndarray:
    if np.isnan(values := flatten_to_numeric(x)).all():
        raise OlslabError("`x` holds no number")
    return values


@register_builtin("which", package="base")
def find_true_indices(x: RValue) -> RVector:
    return _convert_to_r_indices(x, np.flatnonzero(flatten_to_numeric(x) == 1))


@register_builtin("which.max", package="base")
def find_max_index(x: RValue) -> RVector:
    return _convert_to_r_indices(x, np.array([np.nanargmax(_require_any_number(x))]))


@register_builtin("which.min", package="base")
def find_min_index(x: RValue) -> RVector:
    return _convert_to_r_indices(x, np.array([np.nanargmin(_require_any_number(x))]))


@register_builtin("length", package="base")
def get_length(x: RValue) -> int:
    return get_r_length(x)


@register_builtin("names", package="base")
def get_names(x: RValue) -> CharacterVector | None:
    names = get_r_names(x)
    return None if names is None else build_character_vector(names)


@register_builtin("setNames", package="stats")
@register_builtin("names<-", package="base")
def set_names(object: RValue, nm: RValue) -> RValue:
    if is_plain_list(object):
        elements = [element for _, element in list_fields(object)]
        names = [""] * len(elements) if nm is None else coerce_to_strings(nm)
        check_name_count(len(names), len(elements), "element")
        return RList(list(zip(names, elements, strict=True)))
    if isinstance(object, RDataFrame):
        return rename_columns(object, coerce_to_strings(nm))
    vector = flatten_to_vector(object)
    if nm is None:
        return vector
    check_name_count(get_r_length(nm), get_r_length(vector), "value")
    return NamedVector(vector, coerce_to_strings(nm))


def check_name_count(name_count: int, expected_count: int, unit: str) -> None:
    if name_count != expected_count:
        raise OlslabError(
            f"there must be a name for each {unit}: expected {expected_count}, got {name_count}"
        )


def rename_columns(frame: RDataFrame, names: list[str]) -> RDataFrame:
    check_name_count(len(names), len(frame.names), "column")
    new_names = dict(zip(frame.names, names, strict=True))
    table = frame.unchecked_table.set_axis(names, axis="columns")
    table.attrs = {new_names.get(str(key), key): value for key, value in table.attrs.items()}
    unknown_columns = {new_names[name]: value for name, value in frame.unknown_columns.items()}
    return RDataFrame(table, unknown_columns, is_tibble=frame.is_tibble)


@register_builtin("unname", package="base")
def remove_names(obj: RValue) -> RVector:
    return RMatrix(obj.values) if isinstance(obj, RMatrix) else flatten_to_vector(obj)


@register_builtin("as.vector", package="base")
def convert_to_vector(x: RValue) -> VectorValue:
    vector = flatten_to_vector(x)
    return functions.as_character(vector) if isinstance(vector, Factor) else vector


@register_builtin("as.double", package="base")
def convert_to_double(x: RValue) -> np.ndarray:
    return functions.as_numeric(flatten_to_vector(x))


def _call_factor(interpreter: Interpreter, *values: RValue) -> VectorValue:
    arguments = [(None, value) for value in values if value is not None]
    return flatten_to_vector(interpreter.call_builtin("base::factor", arguments))


@register_builtin("gl", package="base")
def generate_levels(
    n: RValue, k: RValue, length: RValue = None, labels: RValue = None, *, interpreter: Interpreter
) -> VectorValue:
    levels = build_range(n)
    return _call_factor(interpreter, repeat_elements(levels, None, length, k), levels, labels)


@register_builtin("levels", package="base")
def get_levels(x: RValue) -> CharacterVector | None:
    vector = flatten_to_vector(x)
    if isinstance(vector, Factor) and not isinstance(vector, CharacterVector):
        return build_character_vector(vector.levels)
    return None


@register_builtin("nlevels", package="base")
def count_levels(x: RValue) -> int:
    return get_r_length(get_levels(x))


@register_builtin("levels<-", package="base")
def set_levels(x: RValue, value: RValue, *, interpreter: Interpreter) -> VectorValue:
    if (levels := get_levels(x)) is None:
        raise OlslabError("only a factor has levels")
    return _call_factor(interpreter, x, levels, flatten_to_vector(value))


@register_builtin("droplevels", package="base")
def drop_unused_levels(x: RValue, *, interpreter: Interpreter) -> VectorValue | RDataFrame:
    if not isinstance(x, RDataFrame):
        return _call_factor(interpreter, flatten_to_vector(x))
    for name in x.names:
        if type(column := x.get_column(name)) is Factor:
            x = x.with_column(name, _call_factor(interpreter, column))
    return x
