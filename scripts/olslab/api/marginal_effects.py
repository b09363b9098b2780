"""The table of average marginal effects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from olslab.inference.coefficients import estimate_coefficients
from olslab.inference.covariance import VcovArgument
from olslab.inference.estimates import compute_critical_value
from olslab.inference.marginal_effects import compute_average_effects
from olslab.inference.reference_grid import ReferenceGrid
from olslab.inference.response_scale import format_mean_label
from olslab.models.base import FittedModel
from olslab.r.output.data_frame import format_table
from olslab.r.output.renderer import TextReprMixin

NON_ESTIMABLE_EFFECT_NOTE = (
    "NaN: the effect needs a coefficient that has no estimate, by aliasing or separation."
)


@dataclass(frozen=True, repr=False, eq=False)
class MarginalEffects(TextReprMixin):
    """`table` has a row for each numeric predictor, and for each level after a factor's first."""

    table: pd.DataFrame
    mean_label: str
    level: float

    @classmethod
    def from_model(
        cls,
        model: FittedModel,
        data: pd.DataFrame,
        variables: str | Sequence[str] | None,
        level: float,
        vcov: VcovArgument,
    ) -> MarginalEffects:
        """Compute the table from the arguments of `Fit.compute_marginal_effects`."""
        critical_value, names = compute_critical_value(level, None), None
        if variables is not None:
            grid = ReferenceGrid(model, None)
            requested = variables if isinstance(variables, list | tuple) else [variables]
            names = [grid.resolve_column(name, "variables") for name in requested]
        coefficients, rows = estimate_coefficients(model, vcov), []
        for term, contrast, estimate in compute_average_effects(
            coefficients, data.rename(columns=str), names
        ):
            lower, upper = estimate.compute_limits(critical_value)
            numbers = estimate.t_tests | {"lower": lower, "upper": upper}
            rows.append(
                {"term": term, "contrast": contrast} | {k: x[0] for k, x in numbers.items()}
            )
        return cls(pd.DataFrame(rows), format_mean_label(model), level)

    def __str__(self) -> str:
        labels = self.table["term"] + ": " + self.table["contrast"]
        lines = [
            f"Average marginal effects on {self.mean_label}, with {100 * self.level:g}% limits",
            "",
            format_table(self.table.iloc[:, 2:].set_axis(pd.Index(labels))),
        ]
        if np.isnan(self.table["estimate"]).any():
            lines += ["", NON_ESTIMABLE_EFFECT_NOTE]
        return "\n".join(lines)
