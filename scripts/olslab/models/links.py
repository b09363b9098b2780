"""Link functions, which map the mean μ of the response to the linear predictor η.

As in R, an inverse link stays machine epsilon away from the bounds of the mean, and a derivative
that far from zero, so that every working weight is finite and positive.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from olslab.models.qr import EPSILON

type ArrayFunction = Callable[[np.ndarray], np.ndarray]

_LOGIT_LIMIT = 30.0
_PROBIT_LIMIT = -float(special.ndtri(EPSILON))


@dataclass(frozen=True)
class Link:
    """A link function with its inverse. Links are equal if their names are."""

    name: str
    compute_predictor: ArrayFunction = field(compare=False, repr=False)  # R's linkfun
    compute_mean: ArrayFunction = field(compare=False, repr=False)  # R's linkinv
    compute_derivative: ArrayFunction = field(compare=False, repr=False)  # dμ/dη at η; R's mu.eta
    requires_positive_predictor: bool = False


def _compute_odds(eta: np.ndarray) -> np.ndarray:
    if np.abs(eta).max(initial=0) <= _LOGIT_LIMIT:
        return np.asarray(np.exp(eta))
    clipped = np.clip(eta, -_LOGIT_LIMIT, _LOGIT_LIMIT)
    odds: np.ndarray = np.array(np.exp(clipped))
    odds[eta < -_LOGIT_LIMIT], odds[eta > _LOGIT_LIMIT] = EPSILON, 1 / EPSILON
    return odds


def _invert_logit(eta: np.ndarray) -> np.ndarray:
    odds = _compute_odds(eta)
    return np.asarray(odds / (1 + odds))


def _differentiate_logit(eta: np.ndarray) -> np.ndarray:
    odds = _compute_odds(eta)
    return np.asarray(odds / (1 + odds) ** 2)


def _clip_probability(probability: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(probability, EPSILON, 1 - EPSILON))


def _clip_to_positive(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(values, EPSILON))


def _compute_positive_exp(eta: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return _clip_to_positive(np.exp(eta))


def _invert_cloglog(eta: np.ndarray) -> np.ndarray:
    hazard = _compute_positive_exp(eta)
    return _clip_probability(-np.expm1(-hazard))


def _differentiate_cloglog(eta: np.ndarray) -> np.ndarray:
    hazard = _compute_positive_exp(eta)
    return _clip_to_positive(np.exp(eta - hazard))


_ALL_LINKS = (
    Link("identity", np.asarray, np.asarray, np.ones_like),
    Link("log", np.log, _compute_positive_exp, _compute_positive_exp),
    Link("inverse", lambda mu: 1 / mu, lambda eta: 1 / eta, lambda eta: -1 / eta**2),
    Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta, True),
    Link("1/mu^2", lambda mu: mu**-2.0, lambda eta: eta**-0.5, lambda eta: -(eta**-1.5) / 2, True),
    Link("logit", lambda mu: np.log(mu / (1 - mu)), _invert_logit, _differentiate_logit),
    Link(
        "probit",
        special.ndtri,
        lambda eta: special.ndtr(np.clip(eta, -_PROBIT_LIMIT, _PROBIT_LIMIT)),
        lambda eta: _clip_to_positive(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)),
    ),
    Link(
        "cauchit",
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: _clip_probability(np.arctan2(1, -eta) / np.pi),
        lambda eta: _clip_to_positive(1 / (np.pi * (1 + eta**2))),
    ),
    Link("cloglog", lambda mu: np.log(-np.log1p(-mu)), _invert_cloglog, _differentiate_cloglog),
)
LINKS = {link.name: link for link in _ALL_LINKS}
