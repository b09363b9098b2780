"""The Freedman–Lane permutation test of terms in a linear model.

Under the null hypothesis, the residuals of the model without the terms are about exchangeable.
Each replicate adds a permutation of them to that model's fitted values, and recomputes F. Both
models fit those values exactly, so F depends only on projections of the permuted residuals.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from olslab.errors import OlslabError, format_suggestion
from olslab.formula.model_frame import find_terms
from olslab.formula.terms import ModelTerms, Term
from olslab.models.linear import LinearModel
from olslab.progress import iter_with_delayed_progress
from olslab.r.random import iter_permutations

TIE_TOLERANCE = 1e-9  # an F within this relative distance of the observed one counts as a tie


class PermutationDistribution(NamedTuple):
    label: str
    df: int
    statistic: float
    replicates: np.ndarray

    @property
    def p_value(self) -> float:
        """The share of F values at least as large, counting the observed one."""
        threshold = self.statistic - TIE_TOLERANCE * max(self.statistic, 1)
        exceedance_count = int(np.count_nonzero(self.replicates >= threshold))
        return (1 + exceedance_count) / (1 + len(self.replicates))


def permute_residuals(
    model: LinearModel, term_names: Sequence[str], replicate_count: int, seed: int
) -> PermutationDistribution:
    """Return the F for dropping `term_names`, and its values over the permutations."""
    terms = model.frame.terms
    tested = list(
        dict.fromkeys(term for name in term_names for term in _resolve_terms(terms, name))
    )
    label = " + ".join(map(terms.format_term_label, tested))
    null_terms = replace(terms, terms=tuple(term for term in terms.terms if term not in tested))
    null_model = model.refit(replace(model.frame, terms=null_terms))
    df = model.rank - null_model.rank
    if df < 1:
        raise OlslabError(
            f"In `term`, {label} cannot be tested: the other terms span the same model without "
            "it. If an interaction contains it, test the interaction, or both together."
        )
    if model.is_perfect_fit:
        raise OlslabError("A permutation test needs residual variation, but the fit is perfect.")
    residuals = null_model.weighted_residuals[model.observation_selector]
    basis, null_basis = _compute_weighted_basis(model), _compute_weighted_basis(null_model)
    # Rotate the basis so that its last `df` columns are orthogonal to the null model.
    rotation, _ = np.linalg.qr(basis.T @ null_basis, mode="complete")
    basis = basis @ rotation

    def compute_statistic(response: np.ndarray) -> float:
        effects = response @ basis
        errors, tested_effects = response - basis @ effects, effects[-df:]
        with np.errstate(all="ignore"):
            ratio = (tested_effects @ tested_effects) / (errors @ errors)
        return float(ratio * model.df_residual / df)

    permutations = iter_permutations(len(residuals), seed)
    replicates = [
        compute_statistic(residuals[next(permutations)])
        for _ in iter_with_delayed_progress(range(replicate_count), "Permuting")
    ]
    return PermutationDistribution(label, df, compute_statistic(residuals), np.array(replicates))


def _resolve_terms(terms: ModelTerms, name: str) -> list[Term]:
    """Return the term labelled `name` or, if there is none, all the terms of that column."""
    matches = find_terms(terms, name)
    if not matches:
        suggestion = format_suggestion(name, map(terms.format_term_label, terms.terms))
        raise OlslabError(f"In `term`, {name!r} is no term of the model. {suggestion}")
    return [term for term in matches if terms.format_term_label(term) == name] or matches


def _compute_weighted_basis(model: LinearModel) -> np.ndarray:
    """Return an orthonormal basis of the weighted design, on the observations."""
    basis = np.sqrt(model.frame.weights_or_ones)[:, None] * model.compute_q_block()
    return np.asarray(basis[model.observation_selector])
