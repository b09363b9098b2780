"""The map from a model's linear predictor back to the units of its response.

It inverts the link, and then any logarithm, square root or scale() on the formula's left side.
"""

from dataclasses import dataclass, replace

import numpy as np

from olslab.inference.transformations import detect_log_transform
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.links import ArrayFunction
from olslab.r.syntax.deparse import deparse_expression, deparse_number
from olslab.r.syntax.nodes import Call, Constant, Name, Node, OperatorChain

_RATIO_HEADINGS = {"log": "ratio", "logit": "odds.ratio"}
_POSITIVE_LINKS = ("inverse", "sqrt", "1/mu^2")


@dataclass(frozen=True)
class ResponseScale:
    """An inverse transformation, with the names that emmeans prints for it."""

    name: str
    back_transform: ArrayFunction
    compute_derivative: ArrayFunction
    heading: str = "response"
    ratio_heading: str | None = None  # if a difference back-transforms to a ratio
    is_logged_response: bool = False  # the formula has log(y), and there is no link
    link_name: str | None = None  # if `name` joins a link and a transformation in the formula
    argument: Node | None = None  # the y of a formula's log(y)

    def build_ratio_scale(self) -> ResponseScale:
        """Return the scale that back-transforms a difference."""
        if self.name != "logit":
            return self
        return replace(
            self, name="log odds ratio", back_transform=np.exp, compute_derivative=np.exp
        )


def detect_response_scale(model: FittedModel) -> ResponseScale | None:
    """Return the scale of the linear predictor, or None if there is nothing to invert."""
    link, response = _build_link_scale(model), _detect_formula_scale(model)
    if link is None or response is None:
        return link or response
    return ResponseScale(
        f"{response.name}[{link.name}]",
        lambda eta: response.back_transform(link.back_transform(eta)),
        lambda eta: (
            response.compute_derivative(link.back_transform(eta)) * link.compute_derivative(eta)
        ),
        ratio_heading="ratio" if (link.name, response.name) == ("log", "sqrt") else None,
        link_name=link.name,
    )


def find_uninvertible_response(model: FittedModel) -> str | None:
    """Return the label of a computed response that `detect_response_scale` leaves as it is."""
    terms = model.frame.terms
    is_column = isinstance(terms.variables[0], Name) or model.family.is_binomial
    return None if is_column or _detect_formula_scale(model) else terms.labels[0]


def format_mean_label(model: FittedModel) -> str:
    """Return an axis label for the fitted mean; for a binomial model, it names the success."""
    name = model.frame.terms.response_name
    if not (isinstance(model, GeneralizedLinearModel) and model.family.is_binomial):
        return name
    response = model.encoded_response
    if response.trials is not None:
        return f"P({response.success_label})"
    if response.success_label in (None, "TRUE"):
        return f"P({name})"
    return f"P({name} = {response.success_label})"


def format_response_label(model: FittedModel, is_back_transformed: bool) -> str:
    """Return an axis label for the linear predictor, or for its `back_transform`."""
    label, link_name = format_mean_label(model), model.family.link.name
    if not is_back_transformed:
        return label if link_name == "identity" else f"{label}, on the {link_name} scale"
    scale = _detect_formula_scale(model)
    return deparse_expression(scale.argument) if scale and scale.argument else label


def _build_link_scale(model: FittedModel) -> ResponseScale | None:
    family, link = model.family, model.family.link
    if link.name == "identity":
        return None
    # A limit below zero is outside these links' domain, and maps to the end of the mean's range.
    is_positive = link.name in _POSITIVE_LINKS and model.fitted.min() > 0

    @np.errstate(divide="ignore")
    def back_transform(eta: np.ndarray) -> np.ndarray:
        return link.compute_mean(np.maximum(eta, 0) if is_positive else eta)

    heading = "response"
    if family.is_binomial:
        heading = "prob"
    elif family.is_poisson:
        heading = "rate"
    ratio_heading = _RATIO_HEADINGS.get(link.name)
    return ResponseScale(link.name, back_transform, link.compute_derivative, heading, ratio_heading)


def _detect_formula_scale(model: FittedModel) -> ResponseScale | None:
    response = model.frame.terms.variables[0]
    if log := detect_log_transform(response):
        return ResponseScale(
            log.name,
            log.back_transform,
            log.compute_inverse_derivative,
            ratio_heading=None if log.shift else "ratio",
            is_logged_response=True,
            argument=log.argument,
        )
    match response:
        case Call("sqrt", [(_, OperatorChain(argument, [("+", Constant(float(shift)))]))]):
            return _build_sqrt_scale(f"sqrt(mu + {deparse_number(shift)})", argument, shift)
        case Call("sqrt", [(_, argument)]):
            return _build_sqrt_scale("sqrt", argument, 0)
        case Call("scale", [(_, argument), *_]):
            state = model.frame.transform_states[response]
            centre, spread = float(state["center"]), float(state["scale"])
            return ResponseScale(
                f"scale({centre:.3g}, {spread:.3g})",
                lambda eta: centre + spread * eta,
                lambda eta: np.full_like(eta, spread),
                argument=argument,
            )
    return None


def _build_sqrt_scale(name: str, argument: Node, shift: float) -> ResponseScale:
    return ResponseScale(
        name,
        lambda eta: np.maximum(eta, 0) ** 2 - shift,
        lambda eta: 2 * np.maximum(eta, 0),
        argument=argument,
    )
