"""Random variates that equal R's draw for draw, given the same Mersenne Twister.

Each generator follows the published algorithm that R's manual names for it. They consume a varying
number of uniforms, so they draw one value at a time.
"""

import math
from itertools import accumulate

import numpy as np
from scipy import special

_UNIFORM_SCALE = 2.3283064365386963e-10  # 1 / 2^32
# The partial sums of log(2)^k / k!, which converge to 1.
_EXPONENTIAL_THRESHOLDS = [*accumulate(math.log(2) ** k / math.factorial(k) for k in range(1, 17))]


def draw_uniforms(stream: np.random.MT19937, size: int) -> np.ndarray:
    uniforms: np.ndarray = np.asarray(stream.random_raw(size)) * _UNIFORM_SCALE
    return uniforms


def _draw_uniform(stream: np.random.MT19937) -> float:
    return (int(stream.random_raw()) or 0.5) * _UNIFORM_SCALE


def draw_normals(stream: np.random.MT19937, size: int) -> np.ndarray:
    """Draw by inversion. Two uniform numbers make one with enough bits for the far tails."""
    high_bits, low_bits = draw_uniforms(stream, 2 * size).reshape(-1, 2).T
    probabilities: np.ndarray = (np.floor(2**27 * high_bits) + low_bits) / 2**27
    return np.asarray(special.ndtri(probabilities))


def _draw_normal(stream: np.random.MT19937) -> float:
    return float(draw_normals(stream, 1)[0])


def draw_exponential(stream: np.random.MT19937) -> float:
    """Draw with mean 1, by algorithm SA of Ahrens and Dieter (1972)."""
    fraction, zero_bit_count = 2 * _draw_uniform(stream), 0
    while fraction <= 1:
        fraction, zero_bit_count = 2 * fraction, zero_bit_count + 1
    fraction -= 1
    offset = zero_bit_count * math.log(2)
    if fraction <= math.log(2):
        return offset + fraction
    uniform_count = 1 + sum(fraction > threshold for threshold in _EXPONENTIAL_THRESHOLDS)
    return offset + math.log(2) * min(_draw_uniform(stream) for _ in range(uniform_count))


def draw_binomial(stream: np.random.MT19937, size: float, probability: float) -> float:
    """Draw by inversion, or for a mean from 30 by BTPE (Kachitvichyanukul and Schmeiser 1988)."""
    if size == 0 or probability in (0, 1):
        return size * probability
    n, p = int(size), min(probability, 1 - probability)
    successes = _invert_binomial(stream, n, p) if n * p < 30 else _reject_binomial(stream, n, p)
    return n - successes if probability > 0.5 else successes


def _invert_binomial(stream: np.random.MT19937, n: int, p: float) -> int:
    while True:
        remainder, mass = _draw_uniform(stream), (1 - p) ** n
        for k in range(112):
            if remainder < mass:
                return k
            remainder -= mass
            mass *= p / (1 - p) * (n - k) / (k + 1)


def _reject_binomial(stream: np.random.MT19937, n: int, p: float) -> int:
    """Sample under a triangle, two parallelograms and two exponential tails."""
    q, peak = 1 - p, n * p + p
    mode = int(peak)
    radius = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, center, right = mode + 0.5 - radius, mode + 0.5, mode + 0.5 + radius
    height = 0.134 + 20.5 / (15.3 + mode)
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = (slope * (1 + slope / 2) for slope in slopes)
    body_area = radius * (1 + 2 * height)
    left_area = body_area + height / left_rate

    def compute_log_mass(k: int) -> float:
        return k * math.log(p / q) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    while True:
        u = _draw_uniform(stream) * (left_area + height / right_rate)
        v = _draw_uniform(stream)
        if u <= radius:
            return int(center - radius * v + u)
        if u <= body_area:
            x = left + (u - radius) / height
            k, v = int(x), v * height + 1 - abs(center - x) / radius
        elif u <= left_area:
            k, v = int(left + math.log(v) / left_rate), v * (u - body_area) * left_rate
        else:
            k, v = int(right - math.log(v) / right_rate), v * (u - left_area) * right_rate
        if not 0 <= k <= n or v > 1:
            continue
        log_ratio = compute_log_mass(k) - compute_log_mass(mode)
        if 20 < abs(k - mode) < n * p * q / 2 - 1:
            # The published test adds two terms of Stirling's series that exact masses subtract.
            log_ratio += (1 / (k + 1) + 1 / (n - k + 1)) / 6
        if v <= math.exp(log_ratio):
            return k


def draw_poisson(stream: np.random.MT19937, mean: float) -> float:
    """Draw by inversion, or for a mean from 10 by algorithm PD of Ahrens and Dieter (1982)."""
    if mean == 0:
        return 0
    while mean < 10:
        remainder, mass = _draw_uniform(stream), math.exp(-mean)
        for k in range(36):
            if remainder <= mass:
                return k
            remainder -= mass
            mass *= mean / (k + 1)
    sd = math.sqrt(mean)
    if (normal := mean + sd * _draw_normal(stream)) >= 0:
        if (k := int(normal)) >= int(mean - 1.1484):
            return k
        u = _draw_uniform(stream)
        if 6 * mean**2 * u >= (mean - k) ** 3:
            return k
        mass, normal_mass = _compute_poisson_masses(k, mean)
        if normal_mass * (1 - u) <= mass:
            return k
    while True:  # sample the excess over the normal under a Laplace density
        exponential, u = draw_exponential(stream), 2 * _draw_uniform(stream) - 1
        if (t := 1.8 + math.copysign(exponential, u)) > -0.6744:
            mass, normal_mass = _compute_poisson_masses(k := int(mean + sd * t), mean)
            if 0.1069 / mean * abs(u) <= (mass - normal_mass) * math.exp(exponential):
                return k


def _compute_poisson_masses(k: int, mean: float) -> tuple[float, float]:
    """Return the probability of `k`, and that of the discretized normal distribution."""
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1**2
    c3 = b1 * b2 / 7
    c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
    square = (k + 0.5 - mean) ** 2 / mean
    density = math.exp(-square / 2) / math.sqrt(2 * math.pi * mean)
    mass = math.exp(k * math.log(mean) - mean - math.lgamma(k + 1))
    return mass, density * (((c3 * square + c2) * square + c1) * square + c0)


def draw_gamma(stream: np.random.MT19937, shape: float) -> float:
    """Draw with scale 1, by algorithms GS (1974) and GD (1982) of Ahrens and Dieter."""
    while shape < 1:
        bound = 1 + shape / math.e
        p = bound * _draw_uniform(stream)
        x = -math.log((bound - p) / shape) if p >= 1 else p ** (1 / shape)
        if draw_exponential(stream) >= ((1 - shape) * math.log(x) if p >= 1 else x):
            return x
    s = math.sqrt(shape - 0.5)
    t = _draw_normal(stream)
    if t >= 0:
        return (s + t / 2) ** 2
    u = _draw_uniform(stream)
    if (5.656854 - 12 * s) * u <= t**3:
        return (s + t / 2) ** 2
    if s + t / 2 > 0 and math.log(1 - u) <= _compute_gamma_log_ratio(t, shape):
        return (s + t / 2) ** 2
    if shape <= 3.686:
        location, scale, height = 0.463 + s + 0.178 * s**2, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        location, scale, height = 1.654 + 0.0076 * s**2, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        location, scale, height = 1.77, 0.75, 0.1515 / s
    while True:  # sample the excess over the normal under a Laplace density
        exponential, u = draw_exponential(stream), 2 * _draw_uniform(stream) - 1
        t = location + math.copysign(scale * exponential, u)
        if t >= -0.71874483771719:
            excess = math.expm1(_compute_gamma_log_ratio(t, shape))
            if height * abs(u) <= excess * math.exp(exponential - t**2 / 2):
                return (s + t / 2) ** 2


def _compute_gamma_log_ratio(t: float, shape: float) -> float:
    """Return the log of the density of `t`, where (s + t/2)² is gamma, over the normal density."""
    square = shape - 0.5
    at_zero = math.log(2 * math.pi) / 2 - math.lgamma(shape) - square + square * math.log(square)
    s = math.sqrt(square)
    return at_zero - s * t + t**2 / 4 + 2 * square * math.log1p(t / (2 * s))


def draw_t(stream: np.random.MT19937, df: float) -> float:
    return _draw_normal(stream) / math.sqrt(2 * draw_gamma(stream, df / 2) / df)


def draw_weighted_sample(
    weights: np.ndarray, has_replacement: bool, uniforms: np.ndarray
) -> np.ndarray:
    """Draw a one-based index per uniform, by inversion over the weights in descending order."""
    order = np.array(_heapsort_descending(weights.tolist()))
    masses = weights[order] / weights.sum()
    if has_replacement:
        selected = np.searchsorted(np.cumsum(masses)[:-1], uniforms)
        return np.asarray(order[selected] + 1.0)
    indices, remaining_mass = [], 1.0
    for uniform in uniforms.tolist():
        k = int(np.searchsorted(np.cumsum(masses)[:-1], remaining_mass * uniform))
        indices.append(order[k] + 1.0)
        remaining_mass -= masses[k]
        order, masses = np.delete(order, k), np.delete(masses, k)
    return np.array(indices)


def _heapsort_descending(keys: list[float]) -> list[int]:
    """Return the sorting indices. The draws depend on the order in which heapsort leaves ties."""
    heap = list(range(len(keys)))

    def sift_down(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[heap[parent]] <= keys[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for start in reversed(range(len(heap) // 2)):
        sift_down(start, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift_down(0, end)
    return heap
