"""The design matrix X: one column for each coefficient, built a block of rows at a time."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product
from math import prod
from typing import NamedTuple

import numpy as np

from olslab.errors import DataError
from olslab.formula.contrasts import resolve_contrast_coding
from olslab.formula.model_frame import MAX_MODEL_CELLS, ModelFrame
from olslab.formula.terms import Term
from olslab.r.values import Factor, NumericVector, VariableMatrix, VectorValue, coerce_to_numeric

MAX_DESIGN_COLUMNS = 2_000
MIN_GROUPED_LEVELS = 32

RowSelector = slice | np.ndarray


@dataclass(frozen=True)
class EncodedVariable:
    """One variable's columns: numeric `values`, or level codes that index `coding`."""

    values: np.ndarray
    suffixes: tuple[str, ...]
    coding: np.ndarray | None = None

    def build_block(self, rows: RowSelector) -> np.ndarray:
        """Return the selected rows, transposed: one array row per design column."""
        if self.coding is None:
            return self.values[:, rows]
        codes: np.ndarray = self.values[rows]
        block: np.ndarray = self.coding.take(codes, axis=1)
        return block


class GroupedDesign(NamedTuple):
    """X for a factor with many levels.

    Row i is `level_rows[codes[i]]`, with row i of `other_design` in the columns `other_columns`.
    """

    codes: np.ndarray
    level_rows: np.ndarray  # a row for each level
    other_columns: np.ndarray
    other_design: DesignMatrix


class DesignMatrix:
    def __init__(self, frame: ModelFrame) -> None:
        self.row_count = len(frame.rows)
        self.has_intercept = frame.terms.intercept
        labels = frame.terms.labels
        plans = _plan_factor_coding(frame)
        _check_design_size(frame, plans)
        self.column_names = ["(Intercept)"] if self.has_intercept else []
        self.assign = [0] if self.has_intercept else []  # each column's term, counted from 1
        self._terms: list[list[EncodedVariable]] = []
        for term_number, plan in enumerate(plans, start=1):
            encoded = {
                index: _encode_variable(frame.variables[index], use_contrasts, labels[index])
                for index, use_contrasts in plan.items()
            }
            names = [
                [labels[index] + suffix for suffix in variable.suffixes]
                for index, variable in encoded.items()
            ]
            # The first variable of an interaction changes fastest.
            self.column_names += [":".join(parts[::-1]) for parts in product(*names[::-1])]
            self.assign += [term_number] * (len(self.column_names) - len(self.assign))
            self._terms.append(list(encoded.values()))
        self.column_count = len(self.column_names)

    def with_columns(self, *columns: np.ndarray, add_intercept: bool = False) -> DesignMatrix:
        """Append `columns`, and optionally an intercept, for an auxiliary regression."""
        extended = copy(self)
        vars(extended).pop("grouped", None)
        extended.has_intercept = self.has_intercept or add_intercept
        extended._terms = self._terms + [
            [EncodedVariable(column[None, :], ("",))] for column in columns
        ]
        extended.column_count = (
            self.column_count + len(columns) + extended.has_intercept - self.has_intercept
        )
        return extended

    def select_columns(self, column_indices: Collection[int]) -> DesignMatrix:
        """Return the given columns, in their original order."""
        is_selected = np.zeros(self.column_count, dtype=bool)
        is_selected[list(column_indices)] = True
        selected = copy(self)
        vars(selected).pop("grouped", None)
        selected.has_intercept = self.has_intercept and bool(is_selected[0])
        selected.column_names = list(compress(self.column_names, is_selected))
        selected.assign = list(compress(self.assign, is_selected))
        selected.column_count = len(selected.assign)
        selected._terms, start = [], int(self.has_intercept)
        for term in self._terms:
            stop = start + prod(len(variable.suffixes) for variable in term)
            if is_selected[start:stop].any():
                selected._terms.append(_select_term_columns(term, is_selected[start:stop]))
            start = stop
        return selected

    @cached_property
    def grouped(self) -> GroupedDesign | None:
        """X grouped by level, if one factor gives most columns. Work can then be per level."""
        widths = [prod(len(variable.suffixes) for variable in term) for term in self._terms]
        if max(widths, default=0) < max(MIN_GROUPED_LEVELS, self.column_count / 2):
            return None
        widest = int(np.argmax(widths))
        factor, *interacting = self._terms[widest]
        if interacting or factor.coding is None or factor.values.min(initial=0) < 0:
            return None
        start = self.has_intercept + sum(widths[:widest])
        level_rows = np.zeros((factor.coding.shape[1] - 1, self.column_count))
        level_rows[:, : self.has_intercept] = 1
        level_rows[:, start : start + widths[widest]] = factor.coding[:, :-1].T
        other_columns = np.r_[
            self.has_intercept : start, start + widths[widest] : self.column_count
        ]
        other_design = copy(self)
        other_design._terms = self._terms[:widest] + self._terms[widest + 1 :]
        other_design.has_intercept, other_design.column_count = False, len(other_columns)
        return GroupedDesign(factor.values, level_rows, other_columns, other_design)

    def build_block(
        self,
        rows: RowSelector = slice(None),
        extra_column_count: int = 0,
        centres: np.ndarray | None = None,
    ) -> NumericVector:
        """Return `rows` of X minus `centres`, then `extra_column_count` uninitialized columns.

        The intercept is not centred.
        """
        row_count = len(range(self.row_count)[rows] if isinstance(rows, slice) else rows)
        transposed = np.empty((self.column_count + extra_column_count, row_count))
        filled_count = int(self.has_intercept)
        transposed[:filled_count] = 1.0
        for variables in self._terms:
            term = _build_term_block(variables, rows)
            columns = slice(filled_count, filled_count + len(term))
            destination: np.ndarray = transposed[columns]
            if centres is None:
                destination[:] = term
            else:
                term_centres: np.ndarray = centres[columns, None]
                np.subtract(term, term_centres, out=destination)
            filled_count += len(term)
        return transposed.T


def _build_term_block(variables: list[EncodedVariable], rows: RowSelector) -> np.ndarray:
    """Return the products of the variables' columns, transposed."""
    term = variables[0].build_block(rows)
    for other in variables[1:]:
        products = other.build_block(rows)[:, None, :] * term[None, :, :]
        term = products.reshape(len(products) * len(term), -1)
    return term


def _select_term_columns(
    variables: list[EncodedVariable], is_selected: np.ndarray
) -> list[EncodedVariable]:
    if is_selected.all():
        return variables
    first, suffixes = variables[0], ("",) * int(is_selected.sum())
    if len(variables) == 1 and first.coding is not None:
        return [EncodedVariable(first.values, suffixes, first.coding[is_selected])]
    return [EncodedVariable(_build_term_block(variables, slice(None))[is_selected], suffixes)]


def _plan_factor_coding(frame: ModelFrame) -> list[dict[int, bool]]:
    """Map each variable of each term to True for contrasts, or False for one column per level.

    Contrasts suffice if the term without that variable is already in the model as a baseline.
    """
    plans: list[dict[int, bool]] = []
    previous_terms: list[Term] = []
    has_baseline = frame.terms.intercept
    for term in frame.terms.terms:
        plan = dict.fromkeys(sorted(term), False)
        for index in plan:
            if isinstance(frame.variables[index], Factor):
                margin = term - {index}
                plan[index] = has_baseline and (
                    not margin or any(margin <= other for other in previous_terms)
                )
                has_baseline = True  # without an intercept, the first factor spans the constant
        plans.append(plan)
        previous_terms.append(term)
    return plans


def _count_columns(value: VectorValue, use_contrasts: bool) -> int:
    if isinstance(value, Factor):
        return len(value.levels) - 1 if use_contrasts else len(value.levels)
    return len(value.suffixes) if isinstance(value, VariableMatrix) else 1


def _check_design_size(frame: ModelFrame, plans: list[dict[int, bool]]) -> None:
    widths = [
        prod(
            _count_columns(frame.variables[index], use_contrasts)
            for index, use_contrasts in plan.items()
        )
        for plan in plans
    ]
    row_count, column_count = len(frame.rows), sum(widths) + frame.terms.intercept
    if widths and (column_count > MAX_DESIGN_COLUMNS or row_count * column_count > MAX_MODEL_CELLS):
        widest = frame.terms.format_term_label(frame.terms.terms[int(np.argmax(widths))])
        raise DataError(
            f"The design matrix would have {row_count} rows and {column_count} columns, "
            f"{max(widths)} of them for {widest}. "
            f"The limits are {MAX_DESIGN_COLUMNS} columns and {MAX_MODEL_CELLS} cells. "
            "Is an ID column being used as a factor?"
        )


def _encode_variable(value: VectorValue, use_contrasts: bool, label: str) -> EncodedVariable:
    if isinstance(value, VariableMatrix):
        return EncodedVariable(value.values.T, value.suffixes if len(value.suffixes) > 1 else ("",))
    if not isinstance(value, Factor):
        return EncodedVariable(coerce_to_numeric(value)[None, :], ("",))
    suffixes, coding = (
        resolve_contrast_coding(value, label)
        if use_contrasts
        else (value.levels, np.eye(len(value.levels)))
    )
    # A missing level has the code -1, which indexes the trailing NaN.
    return EncodedVariable(
        value.codes, suffixes, np.column_stack([coding, np.full(len(coding), np.nan)])
    )
