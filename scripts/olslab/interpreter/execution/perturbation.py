"""Perturb results by about the size of rounding error.

Running a script again with perturbed results shows which digits may differ between platforms:
all digits of a sum of residuals, and none of a p-value that is just as small.
"""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from olslab.interpreter.objects import NamedVector, RMatrix
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.qr import EPSILON
from olslab.models.spec import ModelSpec
from olslab.r.values import VariableMatrix

ROUNDOFF_SAFETY_FACTOR = 30  # R's roundoff may be this multiple of the perturbed runs' spread
_RELATIVE_ERRORS = np.array([-3, -2, 2, 3]) * EPSILON


class RoundoffPerturber:
    """Runs 2k and 2k + 1 have opposite errors, so one of them crosses any tie."""

    def __init__(self, run_index: int) -> None:
        self.seed, is_odd = divmod(run_index, 2)
        self.sign = -1 if is_odd else 1
        self.random_generator = np.random.default_rng(self.seed)

    def perturb_value[T](self, value: T) -> T:
        """Perturb the numbers in `value`, except integers, which may be counts or indices."""
        if isinstance(value, NamedVector):
            return replace(value, value=self.perturb_value(value.value))
        if isinstance(value, RMatrix):
            return replace(value, values=self.perturb_value(value.values))
        if not isinstance(value, np.ndarray):
            return value
        relative_errors = _RELATIVE_ERRORS[self.random_generator.integers(4, size=value.shape)]
        perturbed = np.where(
            value == np.round(value), value, value * (1 + self.sign * relative_errors)
        )
        return cast("T", perturbed)

    def perturb_within(self, values: np.ndarray, error_bound: float) -> np.ndarray:
        """Perturb `values` so that the tolerance that results from it is `error_bound`."""
        signs: np.ndarray = self.random_generator.choice([-1, 1], values.shape)
        return np.asarray(values + self.sign * signs * error_bound / ROUNDOFF_SAFETY_FACTOR)

    def fit_perturbed_model(
        self, spec: ModelSpec, table: pd.DataFrame
    ) -> LinearModel | GeneralizedLinearModel:
        """Fit to data with noise of the size of the backward error of R's own fit."""
        frame = spec.build_frame(table)
        generator = np.random.default_rng(self.seed)  # so that nested models share their response
        variables = dict(frame.variables)
        for index, value in variables.items():
            if isinstance(value, VariableMatrix):
                variables[index] = replace(
                    value, values=_add_noise(value.values, generator, self.sign)
                )
            elif isinstance(value, np.ndarray):
                variables[index] = _add_noise(value, generator, self.sign)
        return spec.fit_frame(replace(frame, variables=variables))


def _add_noise(values: np.ndarray, generator: np.random.Generator, sign: int) -> np.ndarray:
    noise_scale = sign * 2 * EPSILON * np.sqrt(np.mean(values**2, axis=0))
    return np.asarray(values + noise_scale * generator.standard_normal(values.shape))
