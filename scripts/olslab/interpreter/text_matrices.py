"""Matrices of strings. Each is a numeric matrix of codes, so that functions of shape apply."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from olslab.formula.functions import as_numeric
from olslab.interpreter.attributes import coerce_to_matrix, copy_attributes
from olslab.interpreter.objects import (
    NamedVector,
    RList,
    RMatrix,
    RValue,
    build_character_vector,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
)
from olslab.r.output.printout import PrintedTable, Printout
from olslab.r.values import CharacterVector, Factor, VectorValue, compute_missing_mask
lazy from olslab.interpreter.printing import build_matrix_table

TEXT_MATRIX_CLASS = "character matrix"


@dataclass(frozen=True, kw_only=True)
class PrintedTextMatrix(PrintedTable):
    """A matrix of strings, whose cells may consist of marks alone, such as "*"."""


@dataclass(frozen=True)
class TextMatrix:
    codes: RMatrix  # indices into `strings`
    strings: Sequence[str | None]

    @property
    def r_list(self) -> RList:
        return RList([], TEXT_MATRIX_CLASS, self.build_printout, self)

    def decode_vector(self, codes: RValue) -> CharacterVector:
        indices = flatten_to_numeric(codes).tolist()
        return build_character_vector(
            None if math.isnan(x) else self.strings[int(x)] for x in indices
        )

    def map_codes(self, transform: Callable[[RMatrix], RValue]) -> RValue:
        """Apply `transform`, which may only rearrange, select or name the cells."""
        if isinstance(codes := transform(self.codes), RMatrix):
            return TextMatrix(codes, self.strings).r_list
        return copy_attributes(codes, self.decode_vector(codes))

    def build_printout(self, digits: int) -> Printout:
        table = build_matrix_table(self.codes, digits)
        columns = [
            (heading, coerce_to_strings(self.decode_vector(codes)))
            for (heading, _), codes in zip(table.columns, self.codes.values.T, strict=True)
        ]
        return [PrintedTextMatrix(table.row_names, columns)]


def is_text(value: RValue) -> bool:
    """Return whether `value` is a vector or a matrix of strings."""
    if isinstance(value, RList):
        return isinstance(value.source, TextMatrix)
    return isinstance(value.value if isinstance(value, NamedVector) else value, CharacterVector)


def arrange_strings(values: Sequence[RValue], arrange: Callable[[list[RValue]], RValue]) -> RList:
    """Convert `values` to strings, and build the matrix into which `arrange` puts their codes."""
    strings: list[str | None] = []
    encoded: list[RValue] = []
    for value in values:
        if isinstance(value, RList) and isinstance(value.source, TextMatrix):
            vector: VectorValue = value.source.decode_vector(value.source.codes)
            value = value.source.codes
        elif type(vector := flatten_to_vector(value)) is Factor:
            vector = as_numeric(vector)
        codes = len(strings) + np.arange(get_r_length(vector), dtype=float)
        pairs = zip(coerce_to_strings(vector), compute_missing_mask(vector), strict=True)
        strings += [None if is_missing else string for string, is_missing in pairs]
        encoded.append(None if value is None else copy_attributes(value, codes))
    return TextMatrix(coerce_to_matrix(arrange(encoded)), strings).r_list
