"""Response distributions. A family is a value that a fitted model carries."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from olslab.errors import OlslabError, format_suggestion
from olslab.models.links import LINKS, ArrayFunction, Link
from olslab.validation import check_string

_TINY = 1e-300  # replaces 0 in 0 × log(0)


class LikelihoodInputs(NamedTuple):
    """The arguments of a log likelihood, on the rows of nonzero weight."""

    y: np.ndarray
    mu: np.ndarray
    weights: np.ndarray
    trials: np.ndarray  # of a binomial response
    deviance: float


@dataclass(frozen=True)
class Family:
    """A response distribution with a link. Families are equal if both names are."""

    name: str
    # If true, the reference distributions are t and F. Otherwise they are normal and χ².
    has_estimated_dispersion: bool
    link: Link
    link_names: tuple[str, ...]  # the supported links; the first is the default
    mean_range: tuple[float, float]  # an open interval
    compute_variance: ArrayFunction = field(compare=False, repr=False)
    # Maps (y, μ) to each row's deviance at weight 1.
    compute_unit_deviance: Callable[[np.ndarray, np.ndarray], np.ndarray] = field(
        compare=False, repr=False
    )
    # None for a quasi family.
    compute_log_likelihood: Callable[[LikelihoodInputs], float] | None = field(
        compare=False, repr=False
    )

    @property
    def is_binomial(self) -> bool:
        """Whether the response is a proportion: true for binomial and quasibinomial."""
        return self.name.endswith("binomial")

    @property
    def is_poisson(self) -> bool:
        """Whether the response is a count: true for poisson and quasipoisson."""
        return self.name.endswith("poisson")

    @property
    def has_default_link(self) -> bool:
        return self.link.name == self.link_names[0]

    def compute_starting_mean(self, y: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """Return R's `mustart`: the response, moved inside `mean_range`."""
        if self.is_binomial:
            return np.asarray((trials * y + 0.5) / (trials + 1))
        return y + 0.1 if self.is_poisson else y

    def test_deviance_reduction(
        self,
        reduction: np.ndarray | float,
        df: np.ndarray | float,
        dispersion: np.ndarray | float,
        df_residual: np.ndarray | float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `compute_test_statistics` of F if the dispersion is estimated, and else of χ²."""
        return compute_test_statistics(
            reduction, df, dispersion, df_residual, use_f=self.has_estimated_dispersion
        )


def compute_test_statistics(
    reduction: np.ndarray | float,
    df: np.ndarray | float,
    dispersion: np.ndarray | float,
    df_residual: np.ndarray | float,
    *,
    use_f: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the F or χ² statistic and the p-value of the test of nested models, elementwise.

    `reduction` and `df` may both be negative, if the larger model comes first. Both results are NaN
    if `df` is 0 or their signs differ. With `dispersion` 1, `reduction` may be a Wald statistic.
    """
    with np.errstate(all="ignore"):
        statistic = np.divide(reduction, df if use_f else np.sign(df)) / dispersion
    statistic = np.where(np.equal(df, 0) | (statistic < 0), np.nan, statistic)
    numerator_df = np.abs(df)
    if not use_f:
        p_value = special.chdtrc(numerator_df, statistic)
    elif np.isinf(df_residual).all():
        p_value = special.chdtrc(numerator_df, numerator_df * statistic)
    else:
        p_value = special.fdtrc(numerator_df, df_residual, statistic)
    return statistic, np.asarray(p_value)


def resolve_family(name: str, link_name: str | None = None) -> Family:
    """Return the family `name`, with the link `link_name` or its default link."""
    check_string("family", name, "binomial")
    if name not in FAMILIES:
        suggestion = format_suggestion(name, FAMILIES)
        if name.casefold().startswith(("neg", "nb")):
            suggestion = "For overdispersed counts, use 'quasipoisson'."
        raise OlslabError(f"`family` {name!r} is not supported. {suggestion}")
    family = FAMILIES[name]
    if link_name is None:
        return family
    check_string("link", link_name, "log")
    if link_name not in family.link_names:
        suggestion = format_suggestion(link_name, family.link_names)
        raise OlslabError(f"The {name} family has no `link` {link_name!r}. {suggestion}")
    return replace(family, link=LINKS[link_name])


def _multiply_log_ratio(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """Return y log(y / μ), which is 0 at y = 0."""
    ratio = np.maximum(y / mu, _TINY)
    return np.asarray(y * np.log(ratio))


def _compute_binomial_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    failures = 1 - y
    if not y @ failures:  # a binary response needs only one logarithm
        probability = np.abs(failures - mu)
        return np.asarray(-2 * np.log(probability))
    return np.asarray(2 * (_multiply_log_ratio(y, mu) + _multiply_log_ratio(failures, 1 - mu)))


def _compute_gaussian_likelihood(inputs: LikelihoodInputs) -> float:
    row_count, log_weights = len(inputs.y), np.log(inputs.weights)
    log_variance = np.log(2 * np.pi * inputs.deviance / row_count)
    return float(log_weights.sum() - row_count * (log_variance + 1)) / 2


def _compute_binomial_likelihood(inputs: LikelihoodInputs) -> float:
    y, mu, weights, trials, deviance = inputs
    if not y @ (1 - y) and (weights == 1).all():  # the saturated model has likelihood 1
        return -deviance / 2
    trials = trials if (trials > 1).any() else weights
    total, successes = np.round(trials), np.round(trials * y)
    failures = total - successes
    log_density = -np.log1p(total) - special.betaln(successes + 1, failures + 1)
    log_density += successes * np.log(mu) + failures * np.log1p(-mu)
    return float((weights / trials) @ log_density)


def _compute_poisson_likelihood(inputs: LikelihoodInputs) -> float:
    y, mu, weights, _, _ = inputs
    if flag_non_integers(y).any():
        return -np.inf
    log_density = y * np.log(mu) - mu - special.gammaln(y + 1)
    return float(weights @ log_density)


def _compute_gamma_likelihood(inputs: LikelihoodInputs) -> float:
    y, mu, weights, _, deviance = inputs
    shape = weights.sum() / deviance
    scaled = shape * y / mu
    log_density = shape * np.log(scaled) - scaled - np.log(y) - special.gammaln(shape)
    return float(weights @ log_density)


def _compute_inverse_gaussian_likelihood(inputs: LikelihoodInputs) -> float:
    total_weight, log_y = inputs.weights.sum(), np.log(inputs.y)
    log_dispersion = np.log(2 * np.pi * inputs.deviance / total_weight)
    return -float(total_weight * (log_dispersion + 1) + 3 * inputs.weights @ log_y) / 2


def flag_non_integers(values: np.ndarray, tolerance: float = 1e-7) -> np.ndarray:
    distances = np.abs(values - np.round(values))
    return np.asarray(distances > tolerance)


GAUSSIAN = Family(
    "gaussian",
    True,
    LINKS["identity"],
    ("identity", "log", "inverse", "sqrt"),
    (-np.inf, np.inf),
    np.ones_like,
    lambda y, mu: (y - mu) ** 2,
    _compute_gaussian_likelihood,
)
_BINOMIAL = Family(
    "binomial",
    False,
    LINKS["logit"],
    ("logit", "probit", "cloglog", "cauchit", "log", "identity"),
    (0, 1),
    lambda mu: mu * (1 - mu),
    _compute_binomial_deviance,
    _compute_binomial_likelihood,
)
_POISSON = Family(
    "poisson",
    False,
    LINKS["log"],
    ("log", "identity", "sqrt"),
    (0, np.inf),
    np.asarray,
    lambda y, mu: 2 * (_multiply_log_ratio(y, mu) - (y - mu)),
    _compute_poisson_likelihood,
)
_GAMMA = Family(
    "Gamma",
    True,
    LINKS["inverse"],
    ("inverse", "log", "identity", "sqrt"),
    (0, np.inf),
    np.square,
    lambda y, mu: 2 * ((y - mu) / mu - np.log(y / mu)),
    _compute_gamma_likelihood,
)
_INVERSE_GAUSSIAN = Family(
    "inverse.gaussian",
    True,
    LINKS["1/mu^2"],
    ("1/mu^2", "inverse", "log", "identity"),
    (0, np.inf),
    lambda mu: mu**3,
    lambda y, mu: (y - mu) ** 2 / (y * mu**2),
    _compute_inverse_gaussian_likelihood,
)
_QUASI_FAMILIES = [
    replace(x, name=f"quasi{x.name}", has_estimated_dispersion=True, compute_log_likelihood=None)
    for x in (_BINOMIAL, _POISSON)
]
FAMILIES = {
    family.name: family
    for family in (GAUSSIAN, _BINOMIAL, _POISSON, _GAMMA, _INVERSE_GAUSSIAN, *_QUASI_FAMILIES)
}
