"""Detect nested factors, whose levels exist only within the levels of other factors."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from olslab.formula.terms import ModelTerms


def detect_nesting(terms: ModelTerms, codes: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """Map each nested column to all its ancestors. `codes` has each row's level index by column.

    A column is nested if each of its levels occurs in one level of another column, or if the
    formula says so, as `g/site` does.
    """
    parents = {name: _get_formula_parents(terms, name) & codes.keys() for name in codes}
    for child, parent in permutations(codes, 2):
        if child not in parents[parent] and all(
            _is_function_of(codes[parent][rows], codes[child][rows])
            for rows in (slice(1000), slice(None))  # a prefix rules out most pairs
        ):
            parents[child].add(parent)
    for middle in codes:  # transitive closure
        for ancestors in parents.values():
            if middle in ancestors:
                ancestors |= parents[middle]
    return {
        child: [name for name in codes if name in ancestors]
        for child, ancestors in parents.items()
        if ancestors and child not in ancestors
    }


def _is_function_of(values: np.ndarray, keys: np.ndarray) -> bool:
    lookup = np.zeros(keys.max() + 2, dtype=values.dtype)  # the code of a missing value is -1
    lookup[keys] = values
    return np.array_equal(lookup[keys], values)


def _get_formula_parents(terms: ModelTerms, name: str) -> set[str]:
    """Return the other columns of the lowest-order terms that contain `name`."""
    column_sets = {frozenset(terms.collect_source_columns(term)) for term in terms.terms}
    containing = [columns for columns in column_sets if name in columns]
    minimal = [columns for columns in containing if not any(c < columns for c in containing)]
    return set().union(*minimal) - {name}
