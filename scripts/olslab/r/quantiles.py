"""R's default sample quantiles, by selection.

NumPy vectorizes `partition` for a single rank only, so `np.quantile` and `np.median` are several
times slower on a long array than one `partition` per rank.
"""

from collections.abc import Sequence

import numpy as np

MAX_SORTED_LENGTH = 4_096  # up to here, one sort is faster than several partitions


def compute_quantiles(values: np.ndarray, probabilities: Sequence[float]) -> list[float]:
    """Return R's quantile(values, probabilities). `values` must be nonempty and have no NaN."""
    positions: np.ndarray = np.multiply(probabilities, len(values) - 1)
    fractions, floors = np.modf(positions)
    lower_ranks = floors.astype(int)
    upper_ranks = lower_ranks + (fractions > 0)
    ordered = np.array(values, dtype=float)
    _partition_at_ranks(ordered, sorted({*lower_ranks.tolist(), *upper_ranks.tolist()}))
    lower, upper = ordered[lower_ranks], ordered[upper_ranks]
    interpolated = (1 - fractions) * lower + fractions * upper
    quantiles: list[float] = np.where(lower == upper, lower, interpolated).tolist()
    return quantiles


def _partition_at_ranks(values: np.ndarray, ranks: list[int]) -> None:
    """Reorder `values` in place, so that each of the ascending `ranks` holds its sorted value."""
    if not ranks:
        return
    if len(values) <= MAX_SORTED_LENGTH:
        values.sort()
        return
    middle = len(ranks) // 2
    rank = ranks[middle]
    if 0 < rank < len(values) - 1:
        values.partition(rank)
    else:
        index = values.argmax() if rank else values.argmin()
        values[rank], values[index] = values[index], values[rank]
    _partition_at_ranks(values[:rank], ranks[:middle])
    _partition_at_ranks(values[rank + 1 :], [later - rank - 1 for later in ranks[middle + 1 :]])
