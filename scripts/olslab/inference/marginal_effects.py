"""Average marginal effects on the scale of the response, with delta-method errors.

Each effect is a mean over the fit's rows of (μ(after) − μ(before)) / step: a central difference
for a number, and a change from the first level for a factor or a 0/1 column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame, build_prediction_frame
from olslab.inference.coefficients import CoefficientEstimates
from olslab.inference.estimates import Estimates
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.predictors import Predictor, extract_predictors
from olslab.parallel import map_blocks
from olslab.r.values import coerce_to_factor, compute_missing_mask, convert_series_to_vector

RELATIVE_STEP = 1e-5  # about the cube root of the machine epsilon, as suits a central difference
SLOPE_LABEL = "dY/dX"


class MarginalEffect(NamedTuple):
    term: str
    contrast: str
    estimate: Estimates  # of length 1


def _list_effect_columns(model: FittedModel, predictors: dict[str, Predictor]) -> list[str]:
    """Return the columns that have an effect: not those only in an offset or a computed factor."""
    terms, factors = model.frame.terms, model.frame.factors
    in_terms = terms.collect_source_columns(terms.predictor_indices)
    in_numbers = terms.collect_source_columns(set(terms.predictor_indices) - factors.keys())
    return [
        name
        for name, predictor in predictors.items()
        if name in in_numbers or (name in in_terms and _is_discrete(predictor))
    ]


def compute_average_effects(
    coefficients: CoefficientEstimates, data: pd.DataFrame, names: Sequence[str] | None
) -> list[MarginalEffect]:
    """Return the effects of the columns `names`, or of all that `_list_effect_columns` finds."""
    model = coefficients.model
    predictors = extract_predictors(model, data)
    if names is None:
        names = _list_effect_columns(model, predictors)
    if not names:
        raise OlslabError("`variables` is empty, or the model has no predictor with an effect.")
    cases = pd.DataFrame({name: x.column.array for name, x in predictors.items()}, model.frame.rows)
    effects: list[MarginalEffect] = []
    for name in names:
        if _is_discrete(predictors[name]):
            effects += _iter_level_effects(coefficients, cases, name)
        else:
            slope = _compute_average_slope(coefficients, cases, name)
            effects.append(MarginalEffect(name, SLOPE_LABEL, slope))
    return effects


def _is_discrete(predictor: Predictor) -> bool:
    return predictor.is_categorical or bool(predictor.column.isin([0, 1]).all())


def _iter_level_effects(
    coefficients: CoefficientEstimates, cases: pd.DataFrame, name: str
) -> Iterator[MarginalEffect]:
    factor = coerce_to_factor(convert_series_to_vector(cases[name]))
    codes, first_rows = np.unique(factor.codes, return_index=True)
    codes, first_rows = codes[codes >= 0], first_rows[codes >= 0]

    def build_frame(row: np.integer) -> ModelFrame:
        column = cases[name].array.take(np.full(len(cases), row))
        return build_prediction_frame(coefficients.model.frame, cases.assign(**{name: column}))

    baseline, steps = build_frame(first_rows[0]), np.ones(len(cases))
    for code, row in zip(codes[1:], first_rows[1:], strict=True):
        effect = _average_differences(coefficients, baseline, build_frame(row), steps)
        yield MarginalEffect(name, f"{factor.levels[code]} - {factor.levels[codes[0]]}", effect)


def _compute_average_slope(
    coefficients: CoefficientEstimates, cases: pd.DataFrame, name: str
) -> Estimates:
    fitted_frame, values = coefficients.model.frame, cases[name].to_numpy(dtype=float)
    terms = fitted_frame.terms
    numeric_indices = {*terms.predictor_indices, *terms.offsets} - fitted_frame.factors.keys()
    if name not in terms.collect_source_columns(numeric_indices):
        raise OlslabError(
            f"In `variables`, {name} enters only through a factor computed from it, so it has no "
            "slope. Fit with that factor as a column."
        )
    numeric_terms = replace(terms, terms=(frozenset(numeric_indices) - set(terms.offsets),))
    no_derivative_message = (
        f"In `variables`, the model has no derivative at some observed value of {name}, as with "
        "round(x) or sqrt(0). Use slopes() with values in `at`."
    )
    # The step shrinks near zero, so that it stays inside the domain of log(x) or 1/x.
    spread = float(np.nanstd(values)) or 1.0
    magnitudes = np.where(np.abs(values) > 0, np.abs(values), spread)
    steps = RELATIVE_STEP * np.clip(magnitudes, 1e-7 * spread, spread)

    def build_frame(shifted_values: np.ndarray) -> ModelFrame:
        shifted_cases = cases.assign(**{name: shifted_values})
        frame = build_prediction_frame(replace(fitted_frame, terms=numeric_terms), shifted_cases)
        # A computed factor, such as x > 3, is locally constant.
        return replace(frame, terms=terms, variables=frame.variables | fitted_frame.factors)

    def compute_slope(half_steps: np.ndarray) -> Estimates:
        before, after = values - half_steps, values + half_steps
        frames = build_frame(before), build_frame(after)
        if any(compute_missing_mask(x).any() for frame in frames for x in frame.variables.values()):
            raise OlslabError(no_derivative_message)
        return _average_differences(coefficients, *frames, np.nan_to_num(after - before, nan=1.0))

    slope, coarse_slope = compute_slope(steps), compute_slope(2 * steps)
    tolerance = 1e-3 * (np.abs(slope.values) + np.nan_to_num(slope.std_errors))
    if (np.abs(slope.values - coarse_slope.values) > tolerance).any():
        raise OlslabError(no_derivative_message)
    return slope


def _average_differences(
    coefficients: CoefficientEstimates, before: ModelFrame, after: ModelFrame, steps: np.ndarray
) -> Estimates:
    """Average (μ(`after`) − μ(`before`)) / `steps` over the observations."""
    model, link = coefficients.model, coefficients.model.family.link
    is_observation = np.zeros(len(steps), dtype=bool)
    is_observation[model.observation_selector] = True
    designs, offsets = (DesignMatrix(before), DesignMatrix(after)), (before.offset, after.offset)

    def sum_block(block: slice) -> np.ndarray:
        """Return the sum of the differences, followed by its gradient in the coefficients."""
        rows = block.start + np.flatnonzero(is_observation[block])
        blocks, sides = [design.build_block(rows) for design in designs], []
        changes = blocks[1] - blocks[0]
        if isinstance(model, GeneralizedLinearModel) and model.flag_divergent_rows(changes).any():
            return np.full(1 + model.rank, np.nan)
        for design_rows, offset in zip(blocks, offsets, strict=True):
            centred_rows, eta = model.evaluate_design_rows(design_rows)
            eta = eta if offset is None else eta + offset[rows]
            gradients = link.compute_derivative(eta)[:, None] * centred_rows
            sides.append(np.column_stack([link.compute_mean(eta), gradients]))
        sums: np.ndarray = (1 / steps[rows]) @ (sides[1] - sides[0])
        return sums

    sums = map_blocks(sum_block, len(steps), model.design.column_count)
    means = np.sum(sums, axis=0) / model.observation_count
    root = means[None, 1:] @ coefficients.centred_covariance_root
    return Estimates(means[:1], root, coefficients.scale, np.inf)
