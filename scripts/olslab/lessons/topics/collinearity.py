"""Collinearity: variance inflation factors, from regressing each column on the others."""

import numpy as np
import pandas as pd

from olslab.lessons.saved_results import TemplateRow
from olslab.lessons.topics.base import TopicInputs, TopicWorking, fit_by_hand, sum_squares


def compute_working(inputs: TopicInputs) -> TopicWorking:
    (x, y), model = inputs.scale_rows(), inputs.model
    full = fit_by_hand(x, y)
    sse = sum_squares(full.errors)
    sigma = (sse / model.df_residual) ** 0.5
    columns: list[TemplateRow] = [
        _summarize_column(x, y, index, sigma)
        | {"term": inputs.terms[index], "estimate": full.estimates[index]}
        for index in range(1, model.rank)
    ]
    worst = max(columns, key=lambda column: column["vif"])
    covariances = np.cov(inputs.x[:, 1:], rowvar=False, aweights=inputs.weights)
    spreads, worst_index = np.sqrt(covariances.diagonal()), worst["index"] - 1
    correlations = covariances[worst_index] / (spreads * spreads[worst_index])
    partner = max(
        (column for column in columns if column is not worst),
        key=lambda column: abs(correlations[column["index"] - 1]),
    )

    # The remedy: leave out the column that the others predict best.
    reduced_x = np.delete(x, worst["index"], axis=1)
    reduced = fit_by_hand(reduced_x, y)
    reduced_sse = sum_squares(reduced.errors)
    reduced_sigma = (reduced_sse / (model.df_residual + 1)) ** 0.5
    reduced_index = partner["index"] - int(partner["index"] > worst["index"])
    reduced_partner = _summarize_column(reduced_x, y, reduced_index, reduced_sigma)

    column, others = inputs.x[:, worst["index"]], np.delete(inputs.x, worst["index"], axis=1)
    remainder = fit_by_hand(others, column, inputs.weights).errors
    mean = np.average(column, weights=inputs.weights)
    values = {
        "sigma": sigma,
        "columns": columns,
        "worst": worst,
        "partner": partner,
        "correlation": correlations[partner["index"] - 1],
        "rows": inputs.tabulate_head(
            {"x": column, "deviation": column - mean, "remainder": remainder}
        ),
        "reduced": reduced_partner
        | {"estimate": reduced.estimates[reduced_index], "sigma": reduced_sigma},
    }
    pairs = [
        inputs.build_pair(
            f"standard error of {row['term']}", row["std_error"], inputs.std_errors[row["index"]]
        )
        for row in columns
    ]
    points = pd.DataFrame({"x": inputs.x[:, partner["index"]], "y": column})
    return TopicWorking(values, pairs, points)


def _summarize_column(x: np.ndarray, y: np.ndarray, index: int, sigma: float) -> TemplateRow:
    """Regress a column of `x` on the others. The rows are already scaled by their weights."""
    column = x[:, index]
    deviations = fit_by_hand(x[:, :1], column).errors
    total = sum_squares(deviations)
    others = np.delete(x, index, axis=1)
    remainder = sum_squares(fit_by_hand(others, column).errors)
    return {
        "index": index,
        "total": total,
        "remainder": remainder,
        "r_squared": 1 - remainder / total,
        "vif": total / remainder,
        "std_error": sigma / remainder**0.5,
        "alone": float(deviations @ y) / total,
    }
