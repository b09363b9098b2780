"""R's `set.seed(seed); sample(n, size)`, for R 3.6 and later with its default generator."""

from collections.abc import Iterator
from itertools import chain
from numbers import Integral

import numpy as np

from olslab.errors import OlslabError
from olslab.validation import check_boolean

MAX_R_INTEGER = 2**31 - 1
MIN_CANDIDATE_COUNT = 1024  # drawn at once, to amortize NumPy's overhead per call


def sample(n: int, size: int | None = None, *, seed: int, replace: bool = False) -> np.ndarray:
    """Draw integers from 1 to `n`, exactly as R's `set.seed(seed); sample(n, size)` does.

    Parameters
    ----------
    n
        The population size.
    size
        The number of draws. The default, `n`, gives a permutation.
    seed
        The argument of R's `set.seed()`.
    replace
        Whether to sample with replacement.

    Returns
    -------
    numpy.ndarray
        The one-based draws. Subtract 1 to use them as row indices.

    Examples
    --------
    >>> sample(10, 4, seed=1).tolist()
    [9, 4, 7, 1]
    """
    check_boolean("replace", replace)
    size = n if size is None else size
    check_integer("n", n, 1)
    check_integer("size", size, 0)
    if size > n and not replace:
        raise OlslabError(f"A sample of {size} cannot be drawn from {n} without replacement.")
    if replace:
        draws: np.ndarray = next(iter_samples_with_replacement(int(n), int(size), seed)) + 1
        return draws
    return draw_sample(int(n), int(size), False, _iter_chunks(seed))


def check_integer(name: str, value: object, minimum: int, maximum: int = MAX_R_INTEGER) -> None:
    """Require the argument `name` to be an integer from `minimum` to `maximum`."""
    if not (isinstance(value, Integral) and minimum <= int(value) <= maximum):
        raise OlslabError(
            f"`{name}` must be a whole number from {minimum} to {maximum}; got {value!r}."
        )


def iter_samples_with_replacement(n: int, size: int, seed: int) -> Iterator[np.ndarray]:
    """Yield the zero-based results of successive calls of `sample(n, size, replace = TRUE)`.

    This vectorizes `_draw_index`. Every candidate consumes the same number of generator outputs,
    so the accepted candidates form one sequence, however it is divided into samples.
    """
    generator, bit_count = _create_checked_generator(seed), (n - 1).bit_length()
    chunk_count, accepted = bit_count // 16 + 1, np.empty(0, dtype=np.int64)
    while True:
        while len(accepted) < size:
            chunks = _draw_chunks(generator, chunk_count * max(size, MIN_CANDIDATE_COUNT))
            candidates = chunks if chunk_count == 1 else chunks[::2] << 16 | chunks[1::2]
            candidates &= (1 << bit_count) - 1
            accepted = np.concatenate([accepted, candidates[candidates < n]])
        yield accepted[:size]
        accepted = accepted[size:]


def iter_permutations(n: int, seed: int) -> Iterator[np.ndarray]:
    """Yield the zero-based results of successive calls of `sample(n)`."""
    chunks = _iter_chunks(seed)
    while True:
        yield draw_sample(n, n, False, chunks) - 1


def draw_sample(n: int, size: int, replace: bool, chunks: Iterator[int]) -> np.ndarray:
    """Draw one-based indices. `chunks` yields the top 16 bits of each generator output."""
    if replace:
        indices = [_draw_index(n, chunks) for _ in range(size)]
    elif n > 10**7 and size <= n / 2:  # for a large population, R rejects duplicates
        distinct: dict[int, None] = {}
        while len(distinct) < size:
            distinct[_draw_index(n, chunks)] = None
        indices = list(distinct)
    else:  # a sparse Fisher-Yates shuffle: the last remaining element replaces the drawn one
        indices, replacements = [], dict[int, int]()
        for remaining_count in range(n, n - size, -1):
            index = _draw_index(remaining_count, chunks)
            indices.append(replacements.get(index, index))
            replacements[index] = replacements.get(remaining_count - 1, remaining_count - 1)
    return np.array(indices, dtype=np.int64) + 1


def create_mersenne_twister(seed: int) -> np.random.MT19937:
    """Create a Mersenne Twister with the state that R's set.seed() gives it."""
    state_words = []
    for _ in range(51 + 624):
        seed = (69069 * seed + 1) % 2**32
        state_words.append(seed)
    generator = np.random.MT19937(0)
    generator.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(state_words[51:], dtype=np.uint32), "pos": 624},
    }
    return generator


def _create_checked_generator(seed: int) -> np.random.MT19937:
    check_integer("seed", seed, -MAX_R_INTEGER)
    return create_mersenne_twister(int(seed))


def _draw_chunks(generator: np.random.MT19937, count: int) -> np.ndarray:
    """Return the top 16 bits of the next `count` outputs."""
    outputs = np.asarray(generator.random_raw(count))
    return outputs.view(np.int64) >> 16


def _iter_chunks(seed: int) -> Iterator[int]:
    generator = _create_checked_generator(seed)
    return chain.from_iterable(iter(lambda: _draw_chunks(generator, 256).tolist(), None))


def _draw_index(n: int, chunks: Iterator[int]) -> int:
    """Draw a uniform integer from 0 to n − 1 by rejection sampling."""
    mask = (1 << (n - 1).bit_length()) - 1
    while True:
        value = next(chunks) if mask < 1 << 15 else next(chunks) << 16 | next(chunks)
        if (value := value & mask) < n:
            return value
