"""The topics that suit a linear model, each as one target of questions_by_topic.yaml."""

import math

import pandas as pd

from olslab.assignments.definition import Assignment, ResamplingTarget, TargetsByKind
from olslab.assignments.topics.resampling import FOLD_COUNT, REPLICATE_COUNT, RESAMPLING_SEED
from olslab.inference.resampling.refits import Refitter
from olslab.models.linear import LinearModel
from olslab.r.syntax.nodes import Call

MIN_ROWS_PER_FOLD = 2


def find_topic_targets(
    model: LinearModel, data: pd.DataFrame, assignment: Assignment
) -> TargetsByKind:
    """Return a target for each topic whose questions are well defined on `model`."""
    terms, design, row_count = model.frame.terms, model.design, assignment.sample_size
    # A basis such as poly(x, 2) is recomputed in a refit, which changes its coefficients.
    bases = [terms.variables[index] for index in Refitter(model, data).basis_indices]
    is_resamplable = "subset" not in assignment.model_settings
    targets = TargetsByKind()
    if is_resamplable and not bases:
        targets["bootstrap"] = [_describe_resampling(model, assignment, REPLICATE_COUNT)]
    if not (assignment.has_slope and design.has_intercept):
        return targets
    targets["printout"] = [{}]
    if row_count > design.column_count + 1:
        targets["influence"] = [{}]
        if not bases:
            targets["deletion"] = [{}]
    if assignment.has_weights:
        return targets
    if not bases:
        targets["matrix"] = [{}]
    targets["residual_plot"] = [{}]
    if len(terms.terms) > 1 and assignment.term in terms.labels:
        targets["collinearity"] = [{"decimals": _choose_r_squared_decimals(model, assignment)}]
    # The predictions of an additive polynomial do not depend on its basis.
    has_fixed_span = not bases or (
        all(isinstance(node, Call) and node.function == "poly" for node in bases)
        and all(len(term) == 1 for term in terms.terms)
    )
    if is_resamplable and has_fixed_span and row_count >= MIN_ROWS_PER_FOLD * FOLD_COUNT:
        targets["cross_validation"] = [_describe_resampling(model, assignment, FOLD_COUNT)]
    return targets


def _describe_resampling(
    model: LinearModel, assignment: Assignment, count: int
) -> ResamplingTarget:
    return ResamplingTarget(
        call=f"lm({assignment.formula}, mine{assignment.presentation.r_arguments})",
        seed=RESAMPLING_SEED,
        count=count,
        has_missing=bool(model.frame.missing_row_count),
    )


def _choose_r_squared_decimals(model: LinearModel, assignment: Assignment) -> int:
    """Return the decimals of the auxiliary R² that leave about four digits in 1 − R²."""
    index = assignment.term_index
    x, root_row = model.design.build_block()[:, index], model.covariance_root[index]
    vif = len(x) * x.var() * float(root_row @ root_row)
    return 4 + max(0, math.floor(math.log10(vif)))
