"""The case bootstrap of the last coefficient, and the permutation test of the last term."""

from itertools import islice

import numpy as np
import pandas as pd

from olslab.errors import ConfigError
from olslab.inference.estimates import compute_critical_value
from olslab.inference.resampling.bootstrap import draw_bootstrap_coefficients
from olslab.inference.resampling.permutation import TIE_TOLERANCE, permute_residuals
from olslab.inference.resampling.refits import Refitter
from olslab.lessons.saved_results import TemplateRow
from olslab.lessons.topics.base import (
    SEED,
    GlmTopicInputs,
    TopicInputs,
    TopicWorking,
    fit_by_hand,
    sum_squares,
)
from olslab.manual.crosscheck import CrosscheckPair
from olslab.models.spec import ModelSpec
from olslab.r.random import iter_permutations, iter_samples_with_replacement

REPLICATE_COUNT = 999
MIN_COMPLETE_COUNT = 900
DISPLAYED_DRAW_COUNT = 5


def compute_working(inputs: TopicInputs) -> TopicWorking:
    (x, y), model = inputs.scale_rows(), inputs.model
    draws = np.full(REPLICATE_COUNT, np.nan)
    samples = iter_samples_with_replacement(len(y), len(y), SEED)
    for index, rows in enumerate(islice(samples, REPLICATE_COUNT)):
        result = fit_by_hand(x[rows], y[rows])
        if len(result.estimates) == model.rank:
            draws[index] = result.estimates[-1]
    is_complete = ~np.isnan(draws)
    complete = draws[is_complete]
    if len(complete) < MIN_COMPLETE_COUNT:
        raise ConfigError(
            f"focus: bootstrap can estimate every coefficient in only {len(complete)} of "
            f"{REPLICATE_COUNT} resamples. Merge rare levels, or use fewer predictors."
        )
    expected = _draw_library_estimates(inputs)[is_complete]
    tails = [(1 - inputs.level) / 2, (1 + inputs.level) / 2]
    limits, expected_limits = np.quantile(complete, tails), np.quantile(expected, tails)
    std_error, t_std_error = float(complete.std(ddof=1)), float(inputs.std_errors[-1])
    pairs = [
        inputs.build_pair("standard error", std_error, expected.std(ddof=1)),
        inputs.build_pair("lower limit", limits[0], expected_limits[0], std_error),
        inputs.build_pair("upper limit", limits[1], expected_limits[1], std_error),
    ]
    margin = compute_critical_value(inputs.level, model.df_residual) * t_std_error
    estimate = float(model.coef[-1])
    values: TemplateRow = {
        **describe_resamples(inputs, inputs.y, draws, tails),
        "complete_count": len(complete),
        "has_basis": bool(Refitter(model, inputs.sample).basis_indices),
        "bootstrap": {"std_error": std_error, "lower": limits[0], "upper": limits[1]},
        "t": {"std_error": t_std_error, "lower": estimate - margin, "upper": estimate + margin},
        "permutation": None,
    }
    points = pd.DataFrame({"estimate": draws})
    if model.frame.terms.terms:
        values["permutation"], points["f"], test_pairs = _permute_last_term(inputs)
        pairs += test_pairs
    return TopicWorking(values, pairs, points)


def describe_resamples(
    inputs: TopicInputs | GlmTopicInputs, y: np.ndarray, draws: np.ndarray, tails: list[float]
) -> TemplateRow:
    """Return the template values that linear and generalized models share."""
    first_rows = next(iter_samples_with_replacement(len(y), len(y), SEED))
    counts = np.bincount(first_rows, minlength=len(y))
    return {
        "seed": SEED,
        "replicates": REPLICATE_COUNT,
        "level": inputs.level,
        "tails": tails,
        "estimate": float(inputs.model.coef[-1]),
        "rows": inputs.tabulate_head({"x": inputs.x[:, -1], "y": y, "count": counts}),
        "omitted_count": int(np.count_nonzero(counts == 0)),
        "first_draws": draws[:DISPLAYED_DRAW_COUNT],
    }


def _draw_library_estimates(inputs: TopicInputs) -> np.ndarray:
    """Bootstrap a fit to the design's columns, so that a basis such as poly() stays fixed."""
    table = pd.DataFrame(inputs.x[:, 1:]).add_prefix("x").assign(y=inputs.y)
    formula = f"y ~ {' + '.join(['1', *table.columns[:-1]])}"
    model = ModelSpec(formula, inputs.weights, tol=inputs.spec.tol).fit_model(table)
    draws = draw_bootstrap_coefficients(model, table, REPLICATE_COUNT, SEED)
    return draws.coefficients[:, -1]


def _permute_last_term(inputs: TopicInputs) -> tuple[TemplateRow, np.ndarray, list[CrosscheckPair]]:
    """Run the Freedman–Lane test. Return its values, each permutation's F, and the pairs."""
    (x, y), model = inputs.scale_rows(), inputs.model
    terms = model.frame.terms
    label = terms.format_term_label(terms.terms[-1])
    null_rank = list(model.design.assign).index(len(terms.terms))
    null_x, df = x[:, :null_rank], model.rank - null_rank
    residuals = fit_by_hand(null_x, y).errors

    def compare_models(response: np.ndarray) -> dict[str, float]:
        sse_c = sum_squares(fit_by_hand(null_x, response).errors)
        sse_a = np.float64(sum_squares(fit_by_hand(x, response).errors))
        with np.errstate(divide="ignore"):  # a permutation of tied values can fit perfectly
            f = (sse_c - sse_a) / df / (sse_a / model.df_residual)
        return {"sse_c": sse_c, "sse_a": float(sse_a), "f": float(f)}

    observed = compare_models(y)
    permutations = islice(iter_permutations(len(y), SEED), REPLICATE_COUNT)
    comparisons = [compare_models(y - residuals + residuals[order]) for order in permutations]
    statistics = np.array([comparison["f"] for comparison in comparisons])
    threshold = observed["f"] - TIE_TOLERANCE * max(observed["f"], 1)
    exceedance_count = int(np.count_nonzero(statistics >= threshold))
    p_value = (1 + exceedance_count) / (1 + REPLICATE_COUNT)
    expected = permute_residuals(model, [label], REPLICATE_COUNT, SEED)
    values = {
        "term": label,
        "null_rank": null_rank,
        "df": df,
        "observed": observed,
        "first": comparisons[:3],
        "largest": statistics.max(),
        "exceedance_count": exceedance_count,
        "p_value": p_value,
    }
    pairs = [
        inputs.build_pair("F of the first shuffle", statistics[0], expected.replicates[0], 1.0),
        inputs.build_pair("permutation p-value", p_value, expected.p_value),
    ]
    return values, statistics, pairs
