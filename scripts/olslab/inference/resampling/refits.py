"""Refit a model to a multiset of its data's rows, as R's update(fit, data = d[rows, ]) does."""

import warnings
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd

from olslab.errors import DataError, OlslabError
from olslab.formula.arguments import TransformState
from olslab.formula.evaluator import FormulaEvaluator
from olslab.formula.model_frame import ModelFrame
from olslab.models.base import FittedModel
from olslab.models.glm import GeneralizedLinearModel
from olslab.r.syntax.nodes import Call, Node, walk_nodes
from olslab.r.values import (
    Factor,
    VectorValue,
    coerce_to_factor,
    compute_missing_mask,
    select_value_rows,
)


class RefitStatus(StrEnum):
    COMPLETE = "complete"
    RANK_DEFICIENT = "rank_deficient"  # as when a level has no rows
    SEPARATED = "separated"
    FAILED = "failed"  # an error, or no convergence


class Refitter:
    """Refits keep the model's columns, so a level without rows gives an aliased column.

    A variable whose definition depends on the sample, such as poly(x, 2), is evaluated again.
    """

    def __init__(self, model: FittedModel, data: pd.DataFrame) -> None:
        frame = model.frame
        self.model, self.last_error = model, ""
        self.data = data[[name for name in data if str(name) in frame.source_columns]]
        self.data_indices = np.arange(len(data)) if frame.row_indices is None else frame.row_indices
        self.basis_indices = [
            index for index, node in enumerate(frame.terms.variables) if self._has_basis(node)
        ]
        self.fixed_states = {
            node: state
            for node, state in frame.transform_states.items()
            if not self._has_basis(node)
        }

    def fit_resample(self, counts: np.ndarray) -> tuple[FittedModel | None, RefitStatus]:
        """Fit `counts[i]` copies of row i of the data. A failure sets `last_error`."""
        try:
            with warnings.catch_warnings(action="ignore"):  # the status reports the same
                refit = self.model.refit(self._build_frame(counts))
        except OlslabError as error:
            self.last_error = str(error)
            return None, RefitStatus.FAILED
        if isinstance(refit, GeneralizedLinearModel) and refit.separation:
            return refit, RefitStatus.SEPARATED
        if isinstance(refit, GeneralizedLinearModel) and not refit.converged:
            self.last_error = "The fit did not converge."
            return None, RefitStatus.FAILED
        is_deficient = refit.rank < self.model.rank
        return refit, RefitStatus.RANK_DEFICIENT if is_deficient else RefitStatus.COMPLETE

    def _has_basis(self, node: Node) -> bool:
        """Return whether a call in `node` estimates more from the data than a factor's levels."""
        states = self.model.frame.transform_states
        calls = (part for part in walk_nodes(node) if isinstance(part, Call))
        return any(states.get(call, {}).keys() - {"levels"} for call in calls)

    def _build_frame(self, counts: np.ndarray) -> ModelFrame:
        frame_counts = counts[self.data_indices]
        rows = np.repeat(np.arange(len(frame_counts)), frame_counts)
        frame = self.model.frame
        if self.basis_indices:
            frame = self._evaluate_bases(counts)
            for index in self.basis_indices:
                rows = rows[~compute_missing_mask(frame.variables[index])[rows]]
        if not frame.weights_or_ones[rows].any():
            raise DataError("No row of the fit was drawn.")
        return replace(
            frame,
            variables={k: select_value_rows(value, rows) for k, value in frame.variables.items()},
            rows=frame.rows[rows],
            row_indices=self.data_indices[rows],
            weights=None if frame.weights is None else frame.weights[rows],
        )

    def _evaluate_bases(self, counts: np.ndarray) -> ModelFrame:
        """Return the model's frame with the resample's bases; only its drawn rows are valid."""
        frame = self.model.frame
        resample = self.data.take(np.repeat(np.arange(len(counts)), counts))
        states: dict[Node, TransformState] = dict(self.fixed_states)
        evaluator = FormulaEvaluator(resample, states)
        last_copies = np.cumsum(counts)[self.data_indices] - 1
        variables = dict(frame.variables)
        for index in self.basis_indices:
            value = evaluator.evaluate_per_row(frame.terms.variables[index])
            value = _match_levels(value, variables[index], frame.terms.labels[index])
            variables[index] = select_value_rows(value, last_copies)
        return replace(frame, variables=variables, transform_states=states)


def _match_levels(value: VectorValue, fitted_value: VectorValue, label: str) -> VectorValue:
    """Give a factor the fit's levels: by label or, as for cut(x, 3), by position."""
    if not isinstance(fitted_value, Factor):
        return value
    factor = coerce_to_factor(value)
    if set(factor.used_levels) <= set(fitted_value.levels):
        factor = factor.with_levels(fitted_value.levels)
    elif len(factor.levels) != len(fitted_value.levels):
        raise DataError(f"{label} has other levels than in the fit.")
    return replace(factor, contrasts=fitted_value.contrasts)
