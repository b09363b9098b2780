import pytest

import olslab
from olslab.r.random import create_mersenne_twister, draw_sample, iter_samples_with_replacement
from tests.r_parity.records import recorded_values


@pytest.mark.parametrize("case", recorded_values("sample"), ids=lambda case: str(case["sample"]))
def test_sample_matches_r(case):
    n, size, seed, replace = map(int, case["sample"])
    assert olslab.sample(n, size, seed=seed, replace=bool(replace)).tolist() == case["drawn"]


@pytest.mark.parametrize(
    ("n", "size", "seed", "message"),
    [
        (5, 6, 1, "without replacement"),
        (0, 0, 1, "`n`"),
        (5, 2, 1.5, "`seed`"),
        (5, -1, 1, "`size`"),
    ],
)
def test_invalid_arguments_are_rejected(n, size, seed, message):
    with pytest.raises(olslab.OlslabError, match=message):
        olslab.sample(n, size, seed=seed)


@pytest.mark.parametrize("n", [1, 400, 2**15, 2**15 + 1, 2**16, 2**31 - 1])
def test_vectorized_samples_continue_the_scalar_sequence(n):
    chunks = iter((create_mersenne_twister(3).random_raw(20_000) >> 16).tolist())
    samples = iter_samples_with_replacement(n, 700, 3)
    for _ in range(4):
        assert (next(samples) + 1).tolist() == draw_sample(n, 700, True, chunks).tolist()
