"""Transformations of a variable: logarithms with their inverses, and the Box–Cox power."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import optimize

from olslab.errors import DataError, OlslabError
from olslab.inference.estimates import compute_critical_value
from olslab.models.linear import LinearModel
from olslab.r.syntax.deparse import deparse_number
from olslab.r.syntax.nodes import Call, Constant, Node, OperatorChain

_LOG_BASES = {"log": np.e, "log1p": np.e, "log2": 2.0, "log10": 10.0}


@dataclass(frozen=True)
class LogTransform:
    """log(argument + shift) to some base."""

    name: str
    argument: Node
    base: float
    shift: float

    def back_transform[Values: (float, np.ndarray, pd.Series)](self, values: Values) -> Values:
        original: Values = self.base**values - self.shift
        return original

    def compute_inverse_derivative[Values: (float, np.ndarray, pd.Series)](
        self, values: Values
    ) -> Values:
        """Return the derivative of `back_transform` at `values`."""
        derivative: Values = float(np.log(self.base)) * self.base**values
        return derivative


def detect_log_transform(variable: Node) -> LogTransform | None:
    match variable:
        case Call("log", [(None, argument), (_, Constant(float(base)))]):
            name = f"log (base {deparse_number(base)})"
        case Call(name, [(_, argument)]) if name in _LOG_BASES:
            base = _LOG_BASES[name]
        case _:
            return None
    match argument:
        case OperatorChain(inner, [("+", Constant(float(c)))]) | OperatorChain(
            Constant(float(c)), [("+", inner)]
        ):
            return LogTransform(
                f"{name}(mu + {deparse_number(c)})", inner, base, c + (name == "log1p")
            )
    return LogTransform(name, argument, base, float(name == "log1p"))


MAX_BOX_COX_POWER = 10.0  # the search is over ± this


def build_box_cox_deviance(model: LinearModel) -> Callable[[float], float]:
    """Return the function power ↦ n log RSS, which is −2 log likelihood up to a constant."""
    frame, y = model.frame, model.frame.response[model.observation_selector]
    if y.min() <= 0:
        row_name = model.observation_names[int(y.argmin())]
        raise DataError(f"Box–Cox needs a positive response, but row {row_name} has {y.min():g}.")
    if frame.terms.offsets or model.df_residual < 2:
        raise OlslabError(
            "Box–Cox needs a model with no offset and two residual degrees of freedom."
        )
    root_weights = np.sqrt(frame.weights_or_ones[model.observation_selector])
    basis = root_weights[:, None] * model.compute_q_block()[model.observation_selector]
    # Dividing by the geometric mean makes the residual sums of all powers comparable.
    geometric_mean = np.exp(np.log(y).mean())
    log_ratios, has_intercept = np.log(y / geometric_mean), model.design.has_intercept

    def compute_deviance(power: float) -> float:
        z = log_ratios * special.exprel(
            power * log_ratios
        )  # (yᵖ − 1) / p, which tends to log y at p = 0
        z = root_weights * (
            z
            if has_intercept
            else z + np.log(geometric_mean) * special.exprel(-power * np.log(geometric_mean))
        )
        return float(model.observation_count * np.log(np.sum((z - basis @ (basis.T @ z)) ** 2)))

    return compute_deviance


def estimate_box_cox(model: LinearModel, level: float = 0.95) -> dict[str, float]:
    """Return the maximum-likelihood power λ (0 is the logarithm) and its profile interval."""

    compute_deviance = build_box_cox_deviance(model)
    optimum = optimize.minimize_scalar(
        compute_deviance, bounds=(-MAX_BOX_COX_POWER, MAX_BOX_COX_POWER), options={"xatol": 1e-8}
    )
    cutoff = optimum.fun + compute_critical_value(level, None) ** 2

    def find_limit(bound: float) -> float:
        if compute_deviance(bound) < cutoff:
            return bound * np.inf
        return optimize.brentq(
            lambda power: compute_deviance(power) - cutoff, optimum.x, bound, xtol=1e-8
        )

    return {
        "lambda": float(optimum.x),
        "lower": find_limit(-MAX_BOX_COX_POWER),
        "upper": find_limit(MAX_BOX_COX_POWER),
    }
