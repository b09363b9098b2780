"""The textbook formulas of each link and family. They are independent of `models.families`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

type Transform = Callable[[np.ndarray], np.ndarray]


class LinkFormulas(NamedTuple):
    compute_link: Transform  # η = g(μ)
    compute_mean: Transform  # μ = g⁻¹(η)
    compute_slope: Transform  # dμ/dη, as a function of η


class FamilyFormulas(NamedTuple):
    compute_variance: Transform  # V(μ)
    compute_unit_deviance: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of (y, μ)
    mean_range: tuple[float, float]  # an open interval
    canonical_link: str  # the link for which Fisher scoring is Newton's method
    has_estimated_dispersion: bool


def _compute_hazard_link(mu: np.ndarray) -> np.ndarray:
    hazard: np.ndarray = -np.log1p(-mu)
    link: np.ndarray = np.log(hazard)
    return link


def _compute_hazard_mean(eta: np.ndarray) -> np.ndarray:
    hazard: np.ndarray = np.exp(eta)
    mean: np.ndarray = -np.expm1(-hazard)
    return mean


def _compute_hazard_slope(eta: np.ndarray) -> np.ndarray:
    log_slope: np.ndarray = eta - np.exp(eta)
    slope: np.ndarray = np.exp(log_slope)
    return slope


def _compute_normal_density(eta: np.ndarray) -> np.ndarray:
    exponent: np.ndarray = -0.5 * eta**2
    density: np.ndarray = np.exp(exponent) / math.sqrt(2 * math.pi)
    return density


def _compute_cauchy_quantile(mu: np.ndarray) -> np.ndarray:
    angle: np.ndarray = math.pi * (mu - 0.5)
    quantile: np.ndarray = np.tan(angle)
    return quantile


def _compute_binomial_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    success_term: np.ndarray = special.rel_entr(y, mu)
    failure_term: np.ndarray = special.rel_entr(1 - y, 1 - mu)
    deviance: np.ndarray = 2 * (success_term + failure_term)
    return deviance


def _compute_gamma_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    ratio: np.ndarray = y / mu
    log_ratio: np.ndarray = np.log(ratio)
    deviance: np.ndarray = 2 * (ratio - 1 - log_ratio)
    return deviance


LINK_FORMULAS: dict[str, LinkFormulas] = {
    "logit": LinkFormulas(special.logit, special.expit, lambda eta: 0.5 / (1 + np.cosh(eta))),
    "probit": LinkFormulas(special.ndtri, special.ndtr, _compute_normal_density),
    "cauchit": LinkFormulas(
        _compute_cauchy_quantile,
        lambda eta: 0.5 + np.arctan(eta) / math.pi,
        lambda eta: 1 / math.pi / (1 + eta**2),
    ),
    "cloglog": LinkFormulas(_compute_hazard_link, _compute_hazard_mean, _compute_hazard_slope),
    "log": LinkFormulas(np.log, np.exp, np.exp),
    "identity": LinkFormulas(np.positive, np.positive, np.ones_like),
    "sqrt": LinkFormulas(np.sqrt, lambda eta: eta * np.abs(eta), lambda eta: 2 * eta),
    "inverse": LinkFormulas(lambda mu: 1 / mu, lambda eta: 1 / eta, lambda eta: -1 / eta**2),
    "1/mu^2": LinkFormulas(
        lambda mu: 1 / mu**2, lambda eta: 1 / np.sqrt(eta), lambda eta: -0.5 / eta**1.5
    ),
}

_BINOMIAL = FamilyFormulas(
    lambda mu: mu * (1 - mu),
    _compute_binomial_deviance,
    (0, 1),
    "logit",
    False,
)
_POISSON = FamilyFormulas(
    np.positive, lambda y, mu: 2 * special.kl_div(y, mu), (0, np.inf), "log", False
)
FAMILY_FORMULAS: dict[str, FamilyFormulas] = {
    "gaussian": FamilyFormulas(
        np.ones_like, lambda y, mu: (y - mu) ** 2, (-np.inf, np.inf), "identity", True
    ),
    "binomial": _BINOMIAL,
    "quasibinomial": _BINOMIAL._replace(has_estimated_dispersion=True),
    "poisson": _POISSON,
    "quasipoisson": _POISSON._replace(has_estimated_dispersion=True),
    "Gamma": FamilyFormulas(np.square, _compute_gamma_deviance, (0, np.inf), "inverse", True),
    "inverse.gaussian": FamilyFormulas(
        lambda mu: mu**3, lambda y, mu: (y / mu - 1) ** 2 / y, (0, np.inf), "1/mu^2", True
    ),
}
