"""knn() of the R package class, which documents compare with logistic regression."""

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_integer_argument
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.objects import RDataFrame, RMatrix, RValue, UnknownValue, flatten_to_vector
from olslab.interpreter.registry import register_builtin
from olslab.r.values import Factor, coerce_to_factor
lazy from olslab.interpreter.session import RSession

_TIE_TOLERANCE = 2e-4  # relative; R may count a squared distance within half of this as equal
_NUMBERS_PER_STEP = 2000
_STEPS_PER_ROW = 5
_DRAWN_FOR_TIES = UnknownValue("random numbers are drawn after knn(), which may draw some")


@register_builtin("knn", package="class", stateful=True)
def classify_by_neighbors(
    train: RValue, test: RValue, cl: RValue, k: RValue = None, *, interpreter: RSession
) -> Factor:
    """Predict the most frequent class of the `k` nearest rows, unless a tie may decide it."""
    if not isinstance(test, RDataFrame | RMatrix):
        raise OlslabError("knn() is supported with a matrix or a data frame as `test`")
    training, cases = coerce_to_matrix(train).values, coerce_to_matrix(test).values
    classes, count = coerce_to_factor(flatten_to_vector(cl)), parse_integer_argument(k, "k", 1)
    if not (
        1 <= count <= len(training) == len(classes.codes)
        and training.shape[1] == cases.shape[1]
        and np.isfinite(training).all()
        and np.isfinite(cases).all()
        and classes.codes.min() >= 0
    ):
        raise OlslabError(
            "knn() needs `train`, `test` and `cl` of matching sizes with no missing value, "
            f"and a `k` from 1 to {len(training)}"
        )
    budget = interpreter.step_budget
    budget.add_steps(len(cases) * (_STEPS_PER_ROW + training.size // _NUMBERS_PER_STEP))
    budget.check_limits()
    interpreter.state.random_stream = _DRAWN_FOR_TIES
    codes = [_find_majority(np.square(training - x).sum(axis=1), classes, count) for x in cases]
    return Factor(np.array(codes, dtype=int), classes.levels)


def _find_majority(distances: np.ndarray, classes: Factor, neighbor_count: int) -> int:
    """Return the class that wins whichever of the rows tied at the last distance vote."""
    radius = np.partition(distances, neighbor_count - 1)[neighbor_count - 1]
    is_inside = distances < radius * (1 - _TIE_TOLERANCE)
    is_eligible = distances <= radius * (1 + _TIE_TOLERANCE)
    inside_votes = np.bincount(classes.codes[is_inside], minlength=len(classes.levels))
    max_votes = np.bincount(classes.codes[is_eligible], minlength=len(classes.levels))
    winner = int(max_votes.argmax())
    other_votes = np.delete(max_votes, winner)
    if max(inside_votes[winner], neighbor_count - other_votes.sum()) <= other_votes.max(initial=0):
        raise OlslabError("knn() has a tie, which R may break at random")
    return winner
