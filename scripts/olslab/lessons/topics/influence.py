"""Influence: Cook's distance by deleting a row, and Huber's weights as a remedy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.lessons.saved_results import TemplateRow
from olslab.lessons.topics.base import TopicInputs, TopicWorking, fit_by_hand, sum_squares
from olslab.stats.influence import INFLUENCE_MEASURES, compute_influence_measures

HUBER_CONSTANT = 1.345  # in standard deviations; 95% efficient for normal errors
NORMAL_MEDIAN_DEVIATION = 0.6745
HUBER_ITERATION_COUNT = 50
MAX_LEVERAGE = 1 - 1e-8
MIN_RELATIVE_SCALE = 1e-6


def compute_working(inputs: TopicInputs) -> TopicWorking:
    (x, y), model, row_names = inputs.scale_rows(), inputs.model, inputs.row_names
    full = fit_by_hand(x, y)
    variance = sum_squares(full.errors) / model.df_residual
    complement = np.where(full.leverage < MAX_LEVERAGE, 1 - full.leverage, np.nan)
    distances = full.errors**2 / (model.rank * variance) * full.leverage / complement**2
    index = int(np.nanargmax(distances))

    is_kept = np.arange(len(y)) != index
    deleted = fit_by_hand(x[is_kept], y[is_kept])
    fitted, refitted = inputs.x @ full.estimates, inputs.x @ deleted.estimates
    squares = inputs.weights * (fitted - refitted) ** 2
    shift_sum = float(squares.sum())
    distance = shift_sum / (model.rank * variance)

    measures = dict(zip(INFLUENCE_MEASURES, compute_influence_measures(model), strict=True))
    expected_distance = measures["cooks_distance"][index]
    pairs = [
        inputs.build_pair("leverage", full.leverage[index], measures["hat"][index]),
        inputs.build_pair("Cook's distance, by refitting", distance, expected_distance),
        inputs.build_pair("Cook's distance, by the shortcut", distances[index], expected_distance),
    ]
    coefficients: list[TemplateRow] = [
        {"term": term, "estimate": full.estimates[column], "std_error": inputs.std_errors[column]}
        | {"deleted": deleted.estimates[column]}
        for column, term in enumerate(inputs.terms)
    ]
    for row in coefficients:
        row["shift"] = (row["deleted"] - row["estimate"]) / row["std_error"]

    huber = None
    if (weights := _compute_huber_weights(x, y, variance**0.5)) is not None:
        robust = fit_by_hand(x, y, weights)
        combined_weights = model.frame.weights_or_ones.copy()
        combined_weights[model.observation_selector] *= weights
        expected = model.refit(replace(model.frame, weights=combined_weights)).coef
        for row, estimate, lm_estimate in zip(
            coefficients, robust.estimates, expected, strict=True
        ):
            row["huber"] = estimate
            quantity = f"weighted estimate of {row['term']}"
            pairs.append(inputs.build_pair(quantity, estimate, lm_estimate, row["std_error"]))
        lowest = np.argsort(weights, kind="stable")[:5]
        huber = {
            "first_scale": _estimate_scale(full.errors),
            "reduced_count": int(np.count_nonzero(weights < 1)),
            "row_weight": weights[index],
            "lowest": [
                {
                    "row": row_names[i],
                    "residual": robust.errors[i],
                    "weight": weights[i],
                }
                for i in lowest
                if weights[i] < 1
            ],
        }
    values = {
        "row": row_names[index],
        "index": index,
        "residual": full.errors[index],
        "leverage": full.leverage[index],
        "variance": variance,
        "shift_sum": shift_sum,
        "distance": distance,
        "next_distance": np.nanmax(distances[is_kept]),
        "rows": inputs.tabulate_head(
            {"y": inputs.y, "fitted": fitted, "refitted": refitted, "square": squares}
        ),
        "coefficients": coefficients,
        "most_moved": max(coefficients[1:], key=lambda row: abs(row["shift"])),
        "huber": huber,
    }
    return TopicWorking(values, pairs, pd.DataFrame({"x": full.leverage, "y": full.errors}))


def _estimate_scale(residuals: np.ndarray) -> float:
    sizes = np.abs(residuals)
    return float(np.median(sizes)) / NORMAL_MEDIAN_DEVIATION


def _compute_huber_weights(x: np.ndarray, y: np.ndarray, sigma: float) -> np.ndarray | None:
    """Reweight and refit repeatedly. Return None if half of the rows come to be fitted exactly."""
    weights = np.ones(len(y))
    for _ in range(HUBER_ITERATION_COUNT):
        residuals = fit_by_hand(x, y, weights).errors
        scale = _estimate_scale(residuals)
        if scale < MIN_RELATIVE_SCALE * sigma:
            return None
        limit = HUBER_CONSTANT * scale
        sizes = np.abs(residuals)
        weights = limit / sizes.clip(min=limit)
    return weights
