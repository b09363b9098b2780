"""emmeans' named families of contrasts among k estimates."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.contrasts import validate_contrast_weights

DEFAULT_ADJUSTMENTS = {
    "pairwise": "tukey",
    "revpairwise": "tukey",
    "trt.vs.ctrl": "dunnettx",
    "trt.vs.ctrlk": "dunnettx",
    "consec": "mvt",
    "poly": "none",
    "eff": "fdr",
    "del.eff": "fdr",
}
_DEGREE_NAMES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")


class Contrasts(NamedTuple):
    names: list[str]
    weights: np.ndarray  # one row per contrast, one column per estimate


def build_contrast_family(
    family: str, labels: Sequence[str], control_index: int, operator: str
) -> Contrasts:
    """Build a family of DEFAULT_ADJUSTMENTS. `operator` joins the two labels of a pair."""
    count, identity = len(labels), np.eye(len(labels))
    if family == "poly":
        weights = _build_integer_polynomials(count, min(count - 1, len(_DEGREE_NAMES)))
        return Contrasts(list(_DEGREE_NAMES[: len(weights)]), weights)
    if family in ("eff", "del.eff"):  # against the mean of all estimates, or of the others
        scale = 1 if family == "eff" else count / max(count - 1, 1)
        return Contrasts([f"{label} effect" for label in labels], scale * (identity - 1 / count))
    if family == "pairwise":
        pairs = list(combinations(range(count), 2))
    elif family == "revpairwise":
        pairs = [(later, earlier) for later in range(count) for earlier in range(later)]
    elif family == "consec":
        pairs = [(later, earlier) for earlier, later in pairwise(range(count))]
    else:
        control = count - 1 if family == "trt.vs.ctrlk" else control_index
        pairs = [(index, control) for index in range(count) if index != control]
    first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
    names = [f"{labels[a]} {operator} {labels[b]}" for a, b in pairs]
    return Contrasts(names, identity[first] - identity[second])


def build_planned_contrasts(
    weights: Mapping[str, Sequence[float]], labels: Sequence[str], factor_label: str
) -> Contrasts:
    """Validate a user's `weights`, which need one number for each of `labels`."""
    try:
        rows = [
            validate_contrast_weights(tuple(labels), name, row, factor_label)
            for name, row in weights.items()
        ]
    except OlslabError as error:
        raise OlslabError(f"In `weights`: {error}") from None
    return Contrasts(list(map(str, weights)), np.array(rows))


def _build_integer_polynomials(count: int, max_degree: int) -> np.ndarray:
    """Return the orthogonal polynomials on `count` equally spaced points, as coprime integers."""
    points = [Fraction(2 * index - count + 1, 2) for index in range(count)]
    previous, current = [Fraction(1)] * count, points
    rows = np.empty((max_degree, count))
    for degree in range(1, max_degree + 1):
        denominator = math.lcm(*(value.denominator for value in current))
        divisor = math.gcd(*(value.numerator for value in current))
        rows[degree - 1] = [float(value * denominator / divisor) for value in current]
        # The three-term recurrence of the discrete Chebyshev polynomials.
        factor = Fraction(degree**2 * (count**2 - degree**2), 4 * (4 * degree**2 - 1))
        triples = zip(points, current, previous, strict=True)
        previous, current = current, [x * p - factor * q for x, p, q in triples]
    return rows
