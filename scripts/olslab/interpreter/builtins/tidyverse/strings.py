"""Functions of the R packages stringr and forcats, and janitor's clean_names()."""

import re
import unicodedata

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_flag_argument
from olslab.interpreter.builtins.base.formatting import join_strings
from olslab.interpreter.builtins.base.grouping import apply_by_group, build_grouping_factor
from olslab.interpreter.builtins.base.strings import (
    convert_to_lowercase,
    convert_to_uppercase,
    count_characters,
    match_pattern,
    trim_whitespace,
)
from olslab.interpreter.builtins.base.vectors import rename_columns
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import get_group_names
from olslab.interpreter.objects import (
    BuiltinReference,
    RArguments,
    RDataFrame,
    RValue,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import CharacterVector, Factor, LogicalVector, compute_missing_mask


def _register_substitution(suffix: str, base_name: str) -> None:
    @register_builtin(f"str_replace{suffix}", package="stringr")
    def replace_pattern(
        string: RValue, pattern: RValue, replacement: RValue, *, interpreter: Interpreter
    ) -> RValue:
        if get_r_length(pattern) != 1 or get_r_length(replacement) != 1:
            raise OlslabError("one `pattern` and one `replacement` are supported")
        arguments = [(None, value) for value in (pattern, replacement, string)]
        return interpreter.call_builtin(base_name, arguments)

    @register_builtin(f"str_remove{suffix}", package="stringr")
    def remove_pattern(string: RValue, pattern: RValue, *, interpreter: Interpreter) -> RValue:
        return replace_pattern(string, pattern, convert_to_r_value(""), interpreter=interpreter)


_register_substitution("", "base::sub")
_register_substitution("_all", "base::gsub")


@register_builtin("str_detect", package="stringr")
def detect_pattern(string: RValue, pattern: RValue, negate: RValue = None) -> LogicalVector:
    if get_r_length(pattern) != 1:
        raise OlslabError(f"`pattern` must have length 1, not {get_r_length(pattern)}")
    matches = match_pattern(pattern, string)
    return LogicalVector(1 - matches.values) if parse_flag_argument(negate) else matches


@register_builtin("str_c", package="stringr", nonempty=True)
def join_present_strings(
    *values: RValue, sep: RValue = None, collapse: RValue = None
) -> CharacterVector:
    if any(compute_missing_mask(flatten_to_vector(value)).any() for value in values):
        raise OlslabError("str_c() is not supported with missing values")
    return join_strings(
        *values, sep=convert_to_r_value("") if sep is None else sep, collapse=collapse
    )


register_builtin("str_length", package="stringr")(count_characters)
register_builtin("str_to_lower", package="stringr")(convert_to_lowercase)
register_builtin("str_to_upper", package="stringr")(convert_to_uppercase)
register_builtin("str_trim", package="stringr")(trim_whitespace)


@register_builtin("fct_rev", package="forcats")
def reverse_levels(f: RValue) -> Factor:
    factor = build_grouping_factor(f)
    return factor.with_levels(factor.levels[::-1])


@register_builtin("fct_relevel", package="forcats")
def move_levels_first(_f: RValue, *, dots: RArguments) -> Factor:
    factor = build_grouping_factor(_f)
    if any(keyword for keyword, _ in dots):
        raise OlslabError("fct_relevel() is supported with levels only")
    levels = [x for _, value in dots for x in coerce_to_strings(value) if x in factor.levels]
    return factor.with_levels(list(dict.fromkeys([*levels, *factor.levels])))


@register_builtin("fct_inorder", package="forcats")
def order_levels_by_appearance(f: RValue) -> Factor:
    return move_levels_first(f, dots=[(None, f)])


@register_builtin("fct_reorder", package="forcats")
def order_levels_by_summary(
    _f: RValue, _x: RValue, _fun: RValue = None, *, _desc: RValue = None, interpreter: Interpreter
) -> Factor:
    factor, function = (
        build_grouping_factor(_f),
        BuiltinReference("median") if _fun is None else _fun,
    )
    summaries = flatten_to_numeric(
        apply_by_group(_x, factor, function, dots=(), interpreter=interpreter)
    )
    if np.isnan(summaries).any():
        raise OlslabError("fct_reorder() is not supported with missing values")
    order = np.argsort(-summaries if parse_flag_argument(_desc) else summaries, kind="stable")
    return factor.with_levels([factor.levels[index] for index in order])


def _convert_to_snake_case(name: str) -> str:
    name = re.sub("[\"']", "", name).replace("%", "_percent_").replace("#", "_number_")
    name = "".join(x for x in unicodedata.normalize("NFKD", name) if not unicodedata.combining(x))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", name)
    name = "_".join(re.findall(r"[^\W_]+", name.lower()))
    return name if name[:1].isalpha() else f"x{name}"


@register_builtin("clean_names", package="janitor")
def clean_column_names(dat: RValue) -> RDataFrame:
    frame = require_data_frame(dat)
    names = list(map(_convert_to_snake_case, frame.names))
    if len(set(names)) < len(names) or get_group_names(frame):
        raise OlslabError(
            "clean_names() is supported for an ungrouped table, if the names stay distinct"
        )
    return rename_columns(frame, names)
