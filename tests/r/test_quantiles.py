import numpy as np
import pytest
from numpy.testing import assert_allclose

from olslab.r.quantiles import MAX_SORTED_LENGTH, compute_quantiles


@pytest.mark.parametrize("length", [1, 2, 7, MAX_SORTED_LENGTH + 1, 50_000, 50_002])
@pytest.mark.parametrize("decimals", [0, 9])
def test_quantiles_equal_numpys(length, decimals):
    values = np.random.default_rng(length).normal(size=length).round(decimals)
    values.flags.writeable = False
    for probabilities in ([0, 0.25, 0.5, 0.75, 1], [0.5], [2 / 3, 1 / 3, 1 / 3, 0.999]):
        expected = np.quantile(values, probabilities)
        assert_allclose(compute_quantiles(values, probabilities), expected, rtol=1e-14, atol=1e-17)


def test_tied_neighbours_give_their_exact_value():
    assert compute_quantiles(np.full(8, 0.1), [0.3, 0.7, 0.9]) == [0.1] * 3
