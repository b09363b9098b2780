"""The comparisons of marginal means that give a size to a claim about factors."""

from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from olslab.errors import OlslabError
from olslab.inference.estimates import Estimates
from olslab.inference.reference_grid import ReferenceGrid
from olslab.models.base import FittedModel
from olslab.r.values import format_level_label

MAX_COMPARED_MEANS = 100


class CellMeans(NamedTuple):
    estimates: Estimates  # the first column varies fastest
    levels: list[list[str]]  # of each column

    def compute_difference(self, first: int, second: int) -> Estimates:
        """Return the mean at index `second` less the mean at index `first`."""
        weights = np.zeros((1, len(self.estimates.values)))
        weights[0, [first, second]] = -1, 1
        return self.estimates.combine_linearly(weights)


def estimate_cell_means(
    model: FittedModel, coefficients: Estimates, columns: tuple[str, ...]
) -> CellMeans | None:
    """Return the marginal means; None if there are too many, or one is not estimable."""
    try:
        grid = ReferenceGrid(model, None)
        cell_count = prod(len(grid.values[name]) for name in columns)
        if not 2 <= cell_count <= MAX_COMPARED_MEANS:
            return None
        rows = grid.average_design_rows(columns)
    except OlslabError:  # the formula has no value at the other predictors' means
        return None
    if len(rows) != cell_count or np.isnan(rows).any():
        return None
    means = coefficients.combine_linearly(rows[:, :-1], rows[:, -1])
    levels = [list(map(format_level_label, grid.values[name])) for name in columns]
    return None if np.isnan(means.values).any() else CellMeans(means, levels)


def find_most_variable_pair(means: CellMeans) -> tuple[int, int, list[int]]:
    """Find the pair of levels of the first factor whose difference varies most with the second.

    Return their indices, and those of the second factor's levels where it is least and greatest.
    """
    table = means.estimates.values.reshape(len(means.levels[1]), -1).T
    first, second = max(
        combinations(range(len(table)), 2), key=lambda pair: np.ptp(table[pair[1]] - table[pair[0]])
    )
    differences = table[second] - table[first]
    return first, second, sorted({int(differences.argmin()), int(differences.argmax())})
