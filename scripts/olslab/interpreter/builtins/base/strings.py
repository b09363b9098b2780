"""Functions of text. Patterns are limited to fast ones that R and Python read alike."""

import re
from collections.abc import Callable

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import build_vector_like, copy_attributes, get_r_names
from olslab.interpreter.builtins.base.formatting import collect_within_limit, join_strings
from olslab.interpreter.indexing import extract_subset, list_optional_strings
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    RList,
    RValue,
    RVector,
    build_character_vector,
    convert_to_r_value,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import CharacterVector, LogicalVector

MAX_SEARCH_COST = 10**9  # a bound on the positions that backtracking may try
# Literals, escapes and simple classes, each with an optional quantifier; no group or alternative.
_SIMPLE_PATTERN = re.compile(
    r"\^?(?:(?:[^\\\[\](){}|*+?^$]|\\[dswDSW.()\[\]$^*+?|{}]|\[[^\[\]\\]+\])[*+?]?)+\$?"
)


def _list_strings(x: RValue) -> list[str]:
    strings = list_optional_strings(flatten_to_vector(x))
    if None in strings:
        raise OlslabError("text with missing values is not supported here")
    return [string or "" for string in strings]


def _map_strings(x: RValue, transform: Callable[[str], str]) -> RVector:
    strings = collect_within_limit(map(transform, _list_strings(x)))
    return copy_attributes(x, build_character_vector(strings))


@register_builtin("toupper", package="base")
def convert_to_uppercase(x: RValue) -> RVector:
    return _map_strings(x, str.upper)


@register_builtin("tolower", package="base")
def convert_to_lowercase(x: RValue) -> RVector:
    return _map_strings(x, str.lower)


@register_builtin("trimws", package="base")
def trim_whitespace(x: RValue) -> RVector:
    return _map_strings(x, lambda string: string.strip(" \t\r\n"))


@register_builtin("substr", "substring", package="base")
def extract_substring(x: RValue, start: RValue, stop: RValue = None) -> RVector:
    first = max(parse_integer_argument(start, "start"), 1)
    last = max(parse_integer_argument(stop, "stop", 1_000_000), 0)
    return _map_strings(x, lambda string: string[first - 1 : last])


@register_builtin("nchar", package="base")
def count_characters(x: RValue) -> RVector:
    return build_vector_like(x, [len(string) for string in _list_strings(x)])


@register_builtin("toString", package="base")
def join_with_commas(x: RValue) -> CharacterVector:
    return join_strings(x, collapse=convert_to_r_value(", "))


@register_builtin("file.path", package="base")
@register_builtin("here", package="here")
def join_path(*parts: RValue) -> CharacterVector:
    return join_strings(*parts, sep=convert_to_r_value("/"))


def _compile_pattern(
    pattern: RValue, x: RValue, fixed: RValue, allows_alternatives: bool = False
) -> re.Pattern[str]:
    text = parse_string_argument(pattern, "pattern")
    if parse_flag_argument(fixed) and text:
        return re.compile(re.escape(text))
    alternatives = text.split("|") if allows_alternatives else [text]
    if len(text) > 200 or not all(map(_SIMPLE_PATTERN.fullmatch, alternatives)):
        raise OlslabError(f"the pattern {text[:200]!r} is not supported")
    exponent = 1 + len(re.findall(r"[*+?]", text))
    if sum((len(string) + 1) ** exponent for string in _list_strings(x)) > MAX_SEARCH_COST:
        raise OlslabError(f"the text is past the limit for the pattern {text!r}")
    try:
        compiled = re.compile(text, re.DOTALL)
    except re.PatternError:
        raise OlslabError(f"the pattern {text!r} is not valid") from None
    if compiled.match("") and not allows_alternatives:
        raise OlslabError(f"the pattern {text!r} matches empty text, which is not supported")
    return compiled


@register_builtin("grepl", package="base")
def match_pattern(pattern: RValue, x: RValue, *, fixed: RValue = None) -> LogicalVector:
    compiled = _compile_pattern(pattern, x, fixed, allows_alternatives=True)
    return LogicalVector(
        np.array([bool(compiled.search(s)) for s in _list_strings(x)], dtype=float)
    )


@register_builtin("grep", package="base")
def find_matches(
    pattern: RValue, x: RValue, *, value: RValue = None, fixed: RValue = None
) -> RValue:
    indices = np.flatnonzero(match_pattern(pattern, x, fixed=fixed).values) + 1.0
    return (
        extract_subset(_map_strings(x, str), [indices]) if parse_flag_argument(value) else indices
    )


def _register_substitution(name: str, max_count: int) -> None:
    @register_builtin(name, package="base")
    def substitute_pattern(
        pattern: RValue, replacement: RValue, x: RValue, *, fixed: RValue = None
    ) -> RVector:
        compiled, text = (
            _compile_pattern(pattern, x, fixed),
            parse_string_argument(replacement, "replacement"),
        )
        if (
            "\\" in text
            or len(text) * max(map(len, _list_strings(x)), default=0) > MAX_VECTOR_LENGTH
        ):
            raise OlslabError("a long replacement, or one with a backslash, is not supported")
        return _map_strings(
            flatten_to_vector(x), lambda string: compiled.sub(text, string, max_count)
        )


_register_substitution("sub", 1)
_register_substitution("gsub", 0)


@register_builtin("strsplit", package="base")
def split_strings(x: RValue, split: RValue, *, fixed: RValue = None) -> RList:
    """Split each string. As in R, an empty last piece is dropped."""
    is_by_character = not parse_string_argument(split, "split")
    pattern = None if is_by_character else _compile_pattern(split, x, fixed)
    fields = []
    for name, string in zip(
        get_r_names(x) or [""] * get_r_length(x), _list_strings(x), strict=True
    ):
        pieces = list(string) if pattern is None else pattern.split(string)
        fields.append(
            (name, build_character_vector(pieces[:-1] if pieces[-1:] == [""] else pieces))
        )
    return RList(fields)
