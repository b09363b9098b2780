"""The matrix form: estimates, standard errors and leverage from the normal equations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.errors import ConfigError
from olslab.lessons.topics.base import TopicInputs, TopicWorking, sum_squares
from olslab.manual.normal_equations import solve_normal_equations
from olslab.models.qr import EPSILON


def compute_working(inputs: TopicInputs) -> TopicWorking:
    x, y, weights, model = inputs.x, inputs.y, inputs.weights, inputs.model
    equations = solve_normal_equations(x, y, weights)
    if equations is None:
        raise ConfigError(
            "focus: matrix cannot invert X'X accurately, because its columns are nearly collinear "
            "or differ greatly in size. Centre or rescale the predictors, as in I(year - 2000)."
        )
    estimates, inverse = equations["estimates"], equations["inverse"]
    fitted = x @ estimates
    residuals = y - fitted
    sse = sum_squares(residuals, weights)
    variance = sse / model.df_residual
    std_errors = np.sqrt(variance * np.diag(inverse))
    leverage = float(weights[0] * (x[0] @ inverse @ x[0]))

    pairs = [
        inputs.build_pair("s", variance**0.5, model.sigma),
        inputs.build_pair("leverage of the first row", leverage, model.leverage[0]),
    ]
    for index, term in enumerate(inputs.terms):
        std_error = inputs.std_errors[index]
        pairs += [
            inputs.build_pair(
                f"estimate of {term}", estimates[index], model.coef[index], std_error
            ),
            inputs.build_pair(f"standard error of {term}", std_errors[index], std_error),
        ]
    # Forming X'X squares the condition number, and so the rounding error.
    factor = max(1.0, 100 * EPSILON * equations["condition_number"] / inputs.relative_tolerance)
    columns = {f"x{index}": column for index, column in enumerate(x.T)}
    values = {
        **equations,
        "rows": inputs.tabulate_head({**columns, "y": y, "fitted": fitted, "residual": residuals}),
        "sse": sse,
        "variance": variance,
        "std_errors": std_errors,
        "leverage": leverage,
    }
    return TopicWorking(
        values,
        [replace(pair, tolerance=pair.tolerance * factor) for pair in pairs],
        pd.DataFrame({"x": x[:, -1], "y": residuals}),
    )
