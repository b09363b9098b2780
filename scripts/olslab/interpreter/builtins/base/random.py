"""set.seed(), and the samplers that reproduce R's stream."""

from collections.abc import Callable

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    match_choice_argument,
    parse_flag_argument,
    parse_integer_argument,
    parse_length_argument,
)
from olslab.interpreter.indexing import extract_subset
from olslab.interpreter.objects import RValue, UnknownValue, flatten_to_numeric, get_r_length
from olslab.interpreter.registry import register_builtin
from olslab.r import variates
from olslab.r.random import MAX_R_INTEGER, create_mersenne_twister, draw_sample
lazy from olslab.interpreter.session import RSession

MAX_SAMPLE_SIZE = 1_000_000
_MAX_INVERSION_WEIGHT_COUNT = 200  # past this, R samples with replacement by the alias method


def _get_random_stream(session: RSession) -> np.random.MT19937:
    if isinstance(stream := session.state.random_stream, UnknownValue):
        raise stream.build_error()
    return stream


@register_builtin("RNGkind", package="base", stateful=True, invisible=True)
def set_sampler(*, sample_kind: RValue, interpreter: RSession) -> None:
    if sample_kind is not None:
        interpreter.state.sampler = match_choice_argument(
            sample_kind, "Rejection", "Rounding", "default"
        )


@register_builtin("set.seed", package="base", stateful=True, invisible=True)
def set_seed(seed: RValue, *, sample_kind: RValue = None, interpreter: RSession) -> None:
    set_sampler(sample_kind=sample_kind, interpreter=interpreter)
    if interpreter.state.unknown_rng_kind:
        raise interpreter.state.unknown_rng_kind.build_error()
    interpreter.state.random_stream = create_mersenne_twister(parse_integer_argument(seed, "seed"))


@register_builtin("sample", "sample.int", package="base", stateful=True)
def sample_elements(
    x: RValue,
    size: RValue = None,
    replace: RValue = None,
    prob: RValue = None,
    *,
    interpreter: RSession,
) -> RValue:
    is_count = isinstance(x, np.ndarray) and x.size == 1 and x.item() >= 1
    population_size = parse_integer_argument(x, "x") if is_count else get_r_length(x)
    sample_size = population_size if size is None else parse_length_argument(size, "size")
    has_replacement = parse_flag_argument(replace)
    if sample_size > MAX_SAMPLE_SIZE or population_size > MAX_R_INTEGER:
        raise OlslabError(f"the limit for a sample is {MAX_SAMPLE_SIZE}")
    if sample_size > population_size and not (population_size and has_replacement):
        raise OlslabError(
            f"without replacement, `size` must be at most {population_size}, not {sample_size}"
        )
    stream = _get_random_stream(interpreter)
    interpreter.step_budget.add_steps(sample_size // 5)
    if prob is not None:
        weights = flatten_to_numeric(prob)
        _check_weights(weights, population_size, sample_size, has_replacement)
        uniforms = _draw_uniforms(sample_size, interpreter)
        indices = variates.draw_weighted_sample(weights, has_replacement, uniforms)
    elif _uses_rounding_sampler(interpreter):
        uniforms = _draw_uniforms(sample_size, interpreter)
        indices = _sample_by_rounding(population_size, has_replacement, uniforms)
    else:
        # Drawn one at a time, so that the stream advances exactly as far as R's.
        chunks = iter(lambda: int(stream.random_raw()) >> 16, None)
        indices = draw_sample(population_size, sample_size, has_replacement, chunks).astype(float)
    return indices if is_count else extract_subset(x, [indices])


def draw_indices(
    population_size: int, size: int, session: RSession, has_replacement: bool = False
) -> np.ndarray:
    """Return the zero-based result of R's `sample(population_size, size)`."""
    population, sample_size, replace = (
        np.asarray(float(x)) for x in (population_size, size, has_replacement)
    )
    draws = flatten_to_numeric(
        sample_elements(population, sample_size, replace, interpreter=session)
    )
    indices: np.ndarray = draws.astype(int) - 1
    return indices


def _uses_rounding_sampler(session: RSession) -> bool:
    if session.state.sampler:
        return session.state.sampler == "Rounding"
    return session.options.is_legacy("sample")


def _check_weights(
    weights: np.ndarray, population_size: int, sample_size: int, has_replacement: bool
) -> None:
    if (
        len(weights) != population_size
        or not (weights >= 0).all()
        or not 0 < weights.sum() < np.inf
    ):
        raise OlslabError(f"`prob` must hold {population_size} weights that are not negative")
    if has_replacement:
        if np.count_nonzero(weights > 0.1 * weights.mean()) > _MAX_INVERSION_WEIGHT_COUNT:
            raise OlslabError(
                f"with replacement, the limit for `prob` is {_MAX_INVERSION_WEIGHT_COUNT} weights"
            )
    elif sample_size > np.count_nonzero(weights):
        raise OlslabError(f"`prob` has fewer than {sample_size} positive weights")
    check_vector_length(
        population_size * (10 if has_replacement else max(sample_size, 10)),
        "the size of a weighted sample",
    )


def _sample_by_rounding(
    population_size: int, has_replacement: bool, uniforms: np.ndarray
) -> np.ndarray:
    """Sample as R before 3.6: an index is a uniform number, scaled and rounded down."""
    if has_replacement:
        return np.asarray(np.floor(population_size * uniforms) + 1)
    indices, swapped = [], dict[int, int]()
    for remaining, uniform in zip(range(population_size, 0, -1), uniforms.tolist(), strict=False):
        index = int(remaining * uniform)
        indices.append(swapped.get(index, index))
        swapped[index] = swapped.get(remaining - 1, remaining - 1)
    return np.array(indices) + 1.0


def _draw_uniforms(count: int, session: RSession) -> np.ndarray:
    return variates.draw_uniforms(_get_random_stream(session), count)


def _parse_count_argument(n: RValue) -> int:
    return parse_length_argument(n, "n") if get_r_length(n) == 1 else get_r_length(n)


def _recycle_parameter(value: RValue, default: float, count: int) -> np.ndarray:
    return np.asarray(default) if value is None else np.resize(flatten_to_numeric(value), count)


@register_builtin("runif", package="stats", stateful=True, inexact=True)
def sample_uniform(
    n: RValue, min: RValue = None, max: RValue = None, *, interpreter: RSession
) -> np.ndarray:
    count = _parse_count_argument(n)
    lower, upper = _recycle_parameter(min, 0, count), _recycle_parameter(max, 1, count)
    if not np.all(lower < upper):  # R would then not advance its stream
        raise OlslabError("`min` must be below `max`")
    return np.asarray(lower + (upper - lower) * _draw_uniforms(count, interpreter))


@register_builtin("rnorm", package="stats", stateful=True, inexact=True)
def sample_normal(
    n: RValue, mean: RValue = None, sd: RValue = None, *, interpreter: RSession
) -> np.ndarray:
    count = _parse_count_argument(n)
    location, scale = _recycle_parameter(mean, 0, count), _recycle_parameter(sd, 1, count)
    if not np.all(scale > 0) or not np.all(np.isfinite(location)):
        raise OlslabError("`sd` must be positive, and `mean` finite")
    normals = variates.draw_normals(_get_random_stream(interpreter), count)
    return np.asarray(location + scale * normals)


@register_builtin("rlnorm", package="stats", stateful=True, inexact=True)
def sample_log_normal(
    n: RValue, meanlog: RValue = None, sdlog: RValue = None, *, interpreter: RSession
) -> np.ndarray:
    normals = sample_normal(n, meanlog, sdlog, interpreter=interpreter)
    return np.asarray(np.exp(normals))


def _parse_parameter(
    value: RValue, name: str, minimum: float, maximum: float = MAX_R_INTEGER
) -> np.ndarray:
    values = np.ones(1) if value is None else flatten_to_numeric(value)
    if not values.size or not np.all((values >= minimum) & (values <= maximum)):
        raise OlslabError(f"`{name}` must lie from {minimum:g} to {maximum:g}")
    return values


def _draw_each(
    draw_variate: Callable[..., float], n: RValue, session: RSession, *parameters: np.ndarray
) -> np.ndarray:
    """Call `draw_variate(stream, *parameters)` `n` times, recycling the parameters."""
    stream, count = _get_random_stream(session), _parse_count_argument(n)
    if count > MAX_SAMPLE_SIZE:
        raise OlslabError(f"the limit for a sample is {MAX_SAMPLE_SIZE}")
    session.step_budget.add_steps(count // 2)
    columns = [np.resize(parameter, count).tolist() for parameter in parameters]
    return np.array(
        [draw_variate(stream, *(x[k] for x in columns)) for k in range(count)], dtype=float
    )


@register_builtin("rbinom", package="stats", stateful=True)
def sample_binomial(n: RValue, size: RValue, prob: RValue, *, interpreter: RSession) -> np.ndarray:
    if np.any((sizes := _parse_parameter(size, "size", 0, 1e7)) % 1):
        raise OlslabError("`size` must hold whole numbers")
    return _draw_each(
        variates.draw_binomial, n, interpreter, sizes, _parse_parameter(prob, "prob", 0, 1)
    )


@register_builtin("rpois", package="stats", stateful=True)
def sample_poisson(n: RValue, lambda_: RValue, *, interpreter: RSession) -> np.ndarray:
    return _draw_each(
        variates.draw_poisson, n, interpreter, _parse_parameter(lambda_, "lambda", 0, 1e6)
    )


@register_builtin("rexp", package="stats", stateful=True, inexact=True)
def sample_exponential(n: RValue, rate: RValue = None, *, interpreter: RSession) -> np.ndarray:
    rates = _parse_parameter(rate, "rate", 1e-300)
    values = _draw_each(variates.draw_exponential, n, interpreter)
    values /= np.resize(rates, len(values))
    return values


@register_builtin("rgamma", package="stats", stateful=True, inexact=True)
def sample_gamma(
    n: RValue, shape: RValue, rate: RValue = None, scale: RValue = None, *, interpreter: RSession
) -> np.ndarray:
    scales = (
        1 / _parse_parameter(rate, "rate", 1e-300)
        if scale is None
        else _parse_parameter(scale, "scale", 1e-300)
    )
    values = _draw_each(
        variates.draw_gamma, n, interpreter, _parse_parameter(shape, "shape", 1e-3, 1e6)
    )
    values *= np.resize(scales, len(values))
    return values


@register_builtin("rchisq", package="stats", stateful=True, inexact=True)
def sample_chi_squared(n: RValue, df: RValue, *, interpreter: RSession) -> np.ndarray:
    return 2 * _draw_each(
        variates.draw_gamma, n, interpreter, _parse_parameter(df, "df", 0.01, 1e6) / 2
    )


@register_builtin("rt", package="stats", stateful=True, inexact=True)
def sample_t(n: RValue, df: RValue, *, interpreter: RSession) -> np.ndarray:
    return _draw_each(variates.draw_t, n, interpreter, _parse_parameter(df, "df", 0.1, 1e6))
