"""Probability distributions. An upper tail is computed directly, to keep its digits."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import numpy.typing as npt
from scipy import special
lazy from scipy import stats

from olslab.errors import OlslabError
from olslab.formula.arguments import call_with_r_arguments
from olslab.inference.multiplicity import (
    MAX_EXACT_TUKEY_VALUES,
    compute_studentized_range_quantile,
    compute_studentized_range_sf,
)
from olslab.interpreter.arguments import (
    parse_flag_argument,
    parse_integer_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import build_vector_like
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    RArguments,
    RValue,
    RVector,
    flatten_to_numeric,
    flatten_to_vector,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.emmeans import estimate_ptukey_error
from olslab.r.values import check_equal_lengths

_TUKEY_STEPS = 20  # for one evaluation of the studentized range distribution


class _Distribution(Protocol):
    """A SciPy distribution with its parameters."""

    def cdf(self, x: np.ndarray, /) -> npt.ArrayLike: ...
    def sf(self, x: np.ndarray, /) -> npt.ArrayLike: ...
    def ppf(self, q: np.ndarray, /) -> npt.ArrayLike: ...
    def isf(self, q: np.ndarray, /) -> npt.ArrayLike: ...


def _get_tail_sign(lower_tail: RValue) -> int:
    return 1 if parse_flag_argument(lower_tail, True) else -1


def _parse_normal_parameters(mean: RValue, sd: RValue) -> tuple[np.ndarray, np.ndarray]:
    location = np.zeros(1) if mean is None else flatten_to_numeric(mean)
    return location, np.ones(1) if sd is None else flatten_to_numeric(sd)


@register_builtin("pnorm", package="stats", inexact=True, same_length=True)
def compute_normal_cdf(
    q: RValue, mean: RValue = None, sd: RValue = None, lower_tail: RValue = None
) -> RVector:
    location, scale = _parse_normal_parameters(mean, sd)
    z = (flatten_to_numeric(q) - location) / scale
    return build_vector_like(q, special.ndtr(_get_tail_sign(lower_tail) * z))


@register_builtin("qnorm", package="stats", inexact=True, same_length=True)
def compute_normal_quantile(
    p: RValue, mean: RValue = None, sd: RValue = None, lower_tail: RValue = None
) -> RVector:
    location, scale = _parse_normal_parameters(mean, sd)
    z = _get_tail_sign(lower_tail) * special.ndtri(flatten_to_numeric(p))
    return build_vector_like(p, location + scale * z)


@register_builtin("dnorm", package="stats", inexact=True, same_length=True)
def compute_normal_density(
    x: RValue, mean: RValue = None, sd: RValue = None, log: RValue = None
) -> RVector:
    location, scale = _parse_normal_parameters(mean, sd)
    z = (flatten_to_numeric(x) - location) / scale
    if parse_flag_argument(log):
        return build_vector_like(x, -(z**2 + np.log(2 * np.pi)) / 2 - np.log(scale))
    return build_vector_like(x, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / scale)


@register_builtin("pt", package="stats", inexact=True, same_length=True)
def compute_t_cdf(q: RValue, df: RValue, *, lower_tail: RValue = None) -> RVector:
    t = _get_tail_sign(lower_tail) * flatten_to_numeric(q)
    return build_vector_like(q, special.stdtr(flatten_to_numeric(df), t))


@register_builtin("qt", package="stats", inexact=True, same_length=True)
def compute_t_quantile(p: RValue, df: RValue, *, lower_tail: RValue = None) -> RVector:
    t = special.stdtrit(flatten_to_numeric(df), flatten_to_numeric(p))
    return build_vector_like(p, _get_tail_sign(lower_tail) * t)


@register_builtin("dt", package="stats", inexact=True, same_length=True)
def compute_t_density(x: RValue, df: RValue) -> RVector:
    n = flatten_to_numeric(df)
    kernel = (1 + flatten_to_numeric(x) ** 2 / n) ** (-(n + 1) / 2)
    return build_vector_like(x, kernel / np.sqrt(n) / special.beta(0.5, n / 2))


@register_builtin("pf", package="stats", inexact=True, same_length=True)
def compute_f_cdf(q: RValue, df1: RValue, df2: RValue, *, lower_tail: RValue = None) -> RVector:
    m, n, f = flatten_to_numeric(df1), flatten_to_numeric(df2), np.maximum(flatten_to_numeric(q), 0)
    if parse_flag_argument(lower_tail, True):
        return build_vector_like(q, special.fdtr(m, n, f))
    return build_vector_like(q, special.fdtrc(m, n, f))


@register_builtin("qf", package="stats", inexact=True, same_length=True)
def compute_f_quantile(
    p: RValue, df1: RValue, df2: RValue, *, lower_tail: RValue = None
) -> RVector:
    m, n, probabilities = flatten_to_numeric(df1), flatten_to_numeric(df2), flatten_to_numeric(p)
    if parse_flag_argument(lower_tail, True):
        return build_vector_like(p, special.fdtri(m, n, probabilities))
    return build_vector_like(p, 1 / special.fdtri(n, m, probabilities))


@register_builtin("df", package="stats", inexact=True, same_length=True)
def compute_f_density(x: RValue, df1: RValue, df2: RValue) -> RVector:
    m, n, f = flatten_to_numeric(df1), flatten_to_numeric(df2), flatten_to_numeric(x)
    beta_variate = m * f / (m * f + n)
    log_kernel = special.xlogy(m / 2 - 1, beta_variate) + (n / 2 + 1) * np.log1p(-beta_variate)
    density = m / n * np.exp(log_kernel - special.betaln(m / 2, n / 2))
    return build_vector_like(x, np.where(f < 0, 0, density))


@register_builtin("pchisq", package="stats", inexact=True, same_length=True)
def compute_chi_squared_cdf(q: RValue, df: RValue, *, lower_tail: RValue = None) -> RVector:
    n, statistic = flatten_to_numeric(df), np.maximum(flatten_to_numeric(q), 0)
    if parse_flag_argument(lower_tail, True):
        return build_vector_like(q, special.chdtr(n, statistic))
    return build_vector_like(q, special.chdtrc(n, statistic))


@register_builtin("qchisq", package="stats", inexact=True, same_length=True)
def compute_chi_squared_quantile(p: RValue, df: RValue, *, lower_tail: RValue = None) -> RVector:
    shape, probabilities = flatten_to_numeric(df) / 2, flatten_to_numeric(p)
    if parse_flag_argument(lower_tail, True):
        return build_vector_like(p, 2 * special.gammaincinv(shape, probabilities))
    return build_vector_like(p, 2 * special.gammainccinv(shape, probabilities))


def _register_family(name: str, build_distribution: Callable[..., _Distribution]) -> None:
    """Register d, p and q functions, whose parameters are those of `build_distribution`."""

    def freeze_distribution(x: RValue, dots: RArguments) -> _Distribution:
        check_equal_lengths(*(flatten_to_vector(value) for _, value in [(None, x), *dots]))
        parameters = [(keyword, flatten_to_numeric(value)) for keyword, value in dots]
        distribution = call_with_r_arguments(build_distribution, parameters)
        assert not isinstance(distribution, np.ndarray)
        return distribution

    @register_builtin(f"d{name}", package="stats", inexact=True)
    def compute_density(x: RValue, *, log: RValue = None, dots: RArguments) -> RVector:
        distribution, values = freeze_distribution(x, dots), flatten_to_numeric(x)
        method = "pmf" if hasattr(distribution, "pmf") else "pdf"
        compute = getattr(distribution, f"log{method}" if parse_flag_argument(log) else method)
        return build_vector_like(x, compute(values))

    @register_builtin(f"p{name}", package="stats", inexact=True)
    def compute_cdf(q: RValue, *, lower_tail: RValue = None, dots: RArguments) -> RVector:
        distribution = freeze_distribution(q, dots)
        compute = distribution.cdf if parse_flag_argument(lower_tail, True) else distribution.sf
        return build_vector_like(q, compute(flatten_to_numeric(q)))

    @register_builtin(f"q{name}", package="stats", inexact=True)
    def compute_quantile(p: RValue, *, lower_tail: RValue = None, dots: RArguments) -> RVector:
        distribution, probabilities = freeze_distribution(p, dots), flatten_to_numeric(p)
        if hasattr(distribution, "pmf") and np.isin(probabilities, (0, 1)).any():
            raise OlslabError(f"q{name}() is not supported at 0 and 1")
        compute = distribution.ppf if parse_flag_argument(lower_tail, True) else distribution.isf
        return build_vector_like(p, compute(probabilities))


_register_family("binom", lambda size, prob: stats.binom(size, prob))
_register_family("pois", lambda lambda_: stats.poisson(lambda_))
_register_family("exp", lambda rate=1: stats.expon(scale=1 / rate))
_register_family("unif", lambda min=0, max=1: stats.uniform(min, max - min))
_register_family("logis", lambda location=0, scale=1: stats.logistic(location, scale))
_register_family("beta", lambda shape1, shape2: stats.beta(shape1, shape2))
_register_family("gamma", lambda shape, rate=1, scale=1: stats.gamma(shape, scale=scale / rate))


@register_builtin("dchisq", package="stats", inexact=True, same_length=True)
def compute_chi_squared_density(x: RValue, df: RValue) -> RVector:
    return build_vector_like(x, stats.chi2.pdf(flatten_to_numeric(x), flatten_to_numeric(df)))


def _parse_range_parameters(nmeans: RValue, df: RValue) -> tuple[int, float]:
    mean_count, degrees = parse_integer_argument(nmeans, "nmeans"), parse_number_argument(df, "df")
    if not (2 <= mean_count <= 100 and 2 <= degrees < np.inf):
        raise OlslabError("`nmeans` must lie from 2 to 100, and `df` must be finite and at least 2")
    return mean_count, degrees


@register_builtin("ptukey", package="stats", nonempty=True)
def compute_studentized_range_cdf(
    q: RValue, nmeans: RValue, df: RValue, *, lower_tail: RValue = None, interpreter: Interpreter
) -> RVector:
    mean_count, degrees = _parse_range_parameters(nmeans, df)
    if (
        not np.isfinite(values := flatten_to_numeric(q)).all()
        or len(values) > MAX_EXACT_TUKEY_VALUES
    ):
        raise OlslabError(f"`q` must hold at most {MAX_EXACT_TUKEY_VALUES} finite numbers")
    interpreter.step_budget.add_steps(_TUKEY_STEPS * len(values))
    upper_tail = compute_studentized_range_sf(np.maximum(values, 0), mean_count, degrees)
    upper_tail = interpreter.perturb_within(upper_tail, estimate_ptukey_error(mean_count, degrees))
    return build_vector_like(
        q, 1 - upper_tail if parse_flag_argument(lower_tail, True) else upper_tail
    )


@register_builtin("qtukey", package="stats")
def find_studentized_range_quantile(
    p: RValue, nmeans: RValue, df: RValue, *, lower_tail: RValue = None, interpreter: Interpreter
) -> RVector:
    mean_count, degrees = _parse_range_parameters(nmeans, df)
    level = parse_number_argument(p, "p")
    level = level if parse_flag_argument(lower_tail, True) else 1 - level
    if not 0.5 <= level <= 0.9999:
        raise OlslabError(f"qtukey() is supported for a level from 0.5 to 0.9999, not {level:g}")
    interpreter.step_budget.add_steps(10 * _TUKEY_STEPS)
    quantile = compute_studentized_range_quantile(level, mean_count, degrees)
    # R's root finder stops early, and its distribution function is an approximation too.
    error = 2e-7 + quantile * estimate_ptukey_error(mean_count, degrees) / (1 - level)
    if error > 1e-3:
        raise OlslabError(f"R's qtukey() may be inaccurate with {degrees:g} degrees of freedom")
    return build_vector_like(p, interpreter.perturb_within(np.array([quantile]), error))
