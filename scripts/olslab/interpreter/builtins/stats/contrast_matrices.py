"""Contrast matrices, and the contrasts of a factor."""

from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.formula import contrasts
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_length_argument,
    resolve_function_name,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    BuiltinReference,
    RMatrix,
    RValue,
    UnknownValue,
    coerce_to_strings,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import CharacterVector, ContrastSpec, Factor, VariableMatrix, coerce_to_factor


def _list_number_labels(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))


def _register_contrast_builder(name: str) -> None:
    @register_builtin(name, package="stats")
    def build_contrast_matrix(n: RValue, *, base: RValue = None) -> RMatrix:
        is_count = get_r_length(n) == 1
        level_count = parse_length_argument(n, "n") if is_count else get_r_length(n)
        if level_count < 2:
            raise OlslabError(f"`n` must give at least 2 levels, not {level_count}")
        check_vector_length(level_count**2, "the size")
        levels = _list_number_labels(level_count) if is_count else tuple(coerce_to_strings(n))
        names, weights = contrasts.CONTRAST_BUILDERS[name](levels)
        if base is not None and name == "contr.treatment":
            base_index = parse_length_argument(base, "base") - 1
            indices = [index for index in range(level_count) if index != base_index]
            names, weights = tuple(levels[index] for index in indices), np.eye(level_count)[indices]
        row_names = None if name == "contr.poly" else levels
        return RMatrix(
            weights.T, row_names, None if name in ("contr.sum", "contr.helmert") else names
        )


for _name in contrasts.CONTRAST_BUILDERS:
    _register_contrast_builder(_name)


def parse_contrasts_argument(factor: Factor, contrasts_argument: RValue) -> ContrastSpec:
    """Parse a name such as "contr.sum", or a matrix with a column for each contrast."""
    if isinstance(contrasts_argument, CharacterVector | BuiltinReference):
        return resolve_function_name(contrasts_argument)
    matrix = coerce_to_matrix(contrasts_argument)
    names = tuple(matrix.column_names or _list_number_labels(matrix.values.shape[1]))
    weights = VariableMatrix(matrix.values, names)
    spec = contrasts.apply_contrasts(factor, weights, transform_state={}).contrasts
    assert spec is not None
    return spec


def get_default_contrasts(factor: Factor, interpreter: Interpreter) -> str:
    """Return the coding that options(contrasts) gives a factor without its own."""
    if isinstance(defaults := interpreter.options.contrasts, UnknownValue):
        raise defaults.build_error()
    return defaults[1] if factor.ordered else defaults[0]


@register_builtin("contrasts<-", package="stats")
def set_contrasts(x: RValue, value: RValue) -> Factor:
    factor = coerce_to_factor(flatten_to_vector(x))
    spec = None if value is None else parse_contrasts_argument(factor, value)
    return replace(factor, contrasts=spec)


@register_builtin("contrasts", package="stats")
def get_contrasts(x: RValue, *, interpreter: Interpreter) -> RMatrix:
    factor = coerce_to_factor(flatten_to_vector(x))
    spec = factor.contrasts or get_default_contrasts(factor, interpreter)
    names, weights = contrasts.resolve_contrast_coding(
        replace(factor, contrasts=spec), "the factor"
    )
    is_numbered = names == _list_number_labels(len(names)) and spec != "contr.SAS"
    row_names = None if spec == "contr.poly" else factor.levels
    return RMatrix(weights.T, row_names, None if is_numbered else names)
