"""Term selection by AIC: single-term deletions, single-term additions, and stepwise search."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from olslab.errors import OlslabError, warn_user
from olslab.formula.terms import ModelTerms
from olslab.models.base import FittedModel, Submodel
from olslab.models.families import compute_test_statistics
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import ModelSpec, RegressionModel
from olslab.validation import check_choice

NO_CHANGE_LABEL = "<none>"

type SearchDirection = Literal["both", "backward", "forward"]
type SearchScope = str | Mapping[str, str]  # the upper formula, or "lower" and "upper" formulas


class CandidateModel(NamedTuple):
    rank: int
    deviance: float

    @classmethod
    def from_submodel(cls, submodel: Submodel) -> CandidateModel:
        return cls(submodel.rank, submodel.deviance)


# The keys are the terms dropped or added. NO_CHANGE_LABEL is the first.
type CandidateModels = dict[str, CandidateModel]


class SearchStep[Model: FittedModel](NamedTuple):
    """One model on the search path. The keys of `candidates` are "<none>", "- x" and "+ z"."""

    spec: ModelSpec
    model: Model
    candidates: CandidateModels


def fit_term_deletions(
    model: FittedModel, lower_scope: ModelTerms | None = None
) -> CandidateModels:
    """Drop each term that is neither contained in another term nor in `lower_scope`."""
    terms, term_numbers = model.frame.terms, set(model.design.assign)
    required_terms = _collect_term_labels(lower_scope) if lower_scope else set()
    candidates = {NO_CHANGE_LABEL: CandidateModel.from_submodel(model)}
    for number, term in enumerate(terms.terms, start=1):
        is_marginal = any(term < other for other in terms.terms)
        if not is_marginal and terms.get_variable_labels(term) not in required_terms:
            submodel = model.fit_submodel(term_numbers - {number})
            candidates[terms.format_term_label(term)] = CandidateModel.from_submodel(submodel)
    return candidates


def fit_term_additions(
    spec: ModelSpec, data: pd.DataFrame, terms: ModelTerms, upper_scope: ModelTerms
) -> tuple[CandidateModels, RegressionModel]:
    """Add each term of `upper_scope` whose marginal terms are present.

    Return the candidates, and the model that contains all of them.
    """
    present_terms = _collect_term_labels(terms)
    absent_terms = {
        labels: upper_scope.format_term_label(term)
        for term in upper_scope.terms
        if (labels := upper_scope.get_variable_labels(term)) not in present_terms
    }
    eligible_terms = {
        term: label
        for term, label in absent_terms.items()
        if not any(other < term for other in absent_terms)
    }
    formula = " + ".join([terms.format_formula(terms.terms), *eligible_terms.values()])
    full_model = spec.with_formula(formula, data).fit_model(data)
    full_terms = full_model.frame.terms
    term_numbers = {
        full_terms.get_variable_labels(term): number
        for number, term in enumerate(full_terms.terms, start=1)
    }
    base_numbers = {0, *(term_numbers[term] for term in present_terms)}
    numbers_by_label = {NO_CHANGE_LABEL: base_numbers} | {
        label: base_numbers | {term_numbers[term]} for term, label in eligible_terms.items()
    }
    candidates = {
        label: CandidateModel.from_submodel(full_model.fit_submodel(numbers))
        for label, numbers in numbers_by_label.items()
    }
    return candidates, full_model


def _collect_term_labels(terms: ModelTerms) -> set[frozenset[str]]:
    return set(map(terms.get_variable_labels, terms.terms))


def compute_aic(candidate: CandidateModel, row_count: int, k: float) -> float:
    """Return R's extractAIC() of least squares, which omits the constant terms."""
    with np.errstate(divide="ignore"):
        return float(row_count * np.log(candidate.deviance / row_count)) + k * candidate.rank


def extract_aic(model: FittedModel, k: float) -> float:
    """Return R's extractAIC() for either kind of model; NaN for a quasi family."""
    if isinstance(model, GeneralizedLinearModel):
        parameter_count = model.design.row_count - model.df_residual
        return model.fit_statistics["aic"] + (k - 2) * parameter_count
    return compute_aic(CandidateModel.from_submodel(model), model.design.row_count, k)


def compute_candidate_aics(
    candidates: CandidateModels, model: FittedModel, k: float
) -> dict[str, float]:
    """Return the AIC column of drop1(). For a GLM, the first candidate must be `model`."""
    criteria = {label: _compute_criterion(x, model, k) for label, x in candidates.items()}
    if not isinstance(model, GeneralizedLinearModel):
        return criteria
    constant = extract_aic(model, k) - criteria[NO_CHANGE_LABEL]
    return {label: criterion + constant for label, criterion in criteria.items()}


def _compute_criterion(candidate: CandidateModel, model: FittedModel, k: float) -> float:
    """Return the AIC up to a constant. Only a gaussian candidate gets its own dispersion."""
    if model.family.name == "gaussian":
        return compute_aic(candidate, model.design.row_count, k)
    return candidate.deviance / (model.dispersion or np.nan) + k * candidate.rank


def tabulate_candidates(
    candidates: CandidateModels, model: FittedModel, k: float, *, use_f: bool | None = None
) -> pd.DataFrame:
    """Return each candidate's AIC, and its test against the first candidate.

    The test is F if `use_f`, which by default holds if the dispersion is estimated.
    """
    rank, deviance = np.array(list(candidates.values()), dtype=float).T
    df, reduction = np.abs(rank - rank[0]), np.abs(deviance - deviance[0])
    df[0] = reduction[0] = np.nan
    # As in R, the larger model of each pair gives the dispersion of an F test.
    df_residual = model.observation_count - np.maximum(rank, rank[0])
    if model.family.has_estimated_dispersion if use_f is None else use_f:
        with np.errstate(all="ignore"):
            mean_deviance = np.minimum(deviance, deviance[0]) / df_residual
        statistic, p_value = compute_test_statistics(
            reduction, df, mean_deviance, df_residual, use_f=True
        )
    else:
        criteria = np.array([_compute_criterion(x, model, 0) for x in candidates.values()])
        statistic, p_value = compute_test_statistics(
            np.abs(criteria - criteria[0]), df, 1.0, df_residual, use_f=False
        )
        statistic[df == 0] = 0
    columns = {
        "df": df,
        "sum_sq": np.where(df == 0, 0, reduction),
        "rss": deviance,
        "aic": list(compute_candidate_aics(candidates, model, k).values()),
        "statistic": statistic,
        "p_value": p_value,
    }
    return pd.DataFrame(columns, list(candidates))


def iterate_stepwise[Model: FittedModel](
    model: Model,
    spec: ModelSpec,
    data: pd.DataFrame,
    scope: SearchScope | None,
    direction: str | None,
    k: float,
    fit_model: Callable[[ModelSpec, pd.DataFrame], Model],
) -> Iterator[SearchStep[Model]]:
    """Yield each model of a greedy search by AIC, from the start to the selected model.

    `fit_model` fits each model after the first; usually it is `ModelSpec.fit_model`.
    """
    check_choice("direction", direction, (None, "both", "backward", "forward"))
    if model.family.compute_log_likelihood is None or extract_aic(model, k) == np.inf:
        raise OlslabError(
            f"step() needs an AIC, and this fit of the {model.family.name} family has none. "
            "Use drop1() for a test of each term."
        )
    columns, start_terms = tuple(map(str, data)), model.frame.terms
    lower_scope, upper_scope = _resolve_scope(scope, start_terms, columns)
    direction = direction or ("backward" if scope is None else "both")
    # As in R, a scope with only a lower limit has no terms to add.
    can_add = direction != "backward" and (scope is None or upper_scope is not None)
    upper_scope = upper_scope or start_terms

    # Fix the rows, which would otherwise change as variables with missing values enter and leave.
    upper_labels = map(upper_scope.format_term_label, upper_scope.terms)
    widest_formula = " + ".join([start_terms.format_formula(start_terms.terms), *upper_labels])
    widest_frame, base_spec = spec.with_formula(widest_formula, data).build_frame(data), spec
    if widest_frame.missing_row_count:
        base_spec = replace(spec, subset=np.asarray(widest_frame.row_indices) + 1)
        if (row_count := len(widest_frame.rows)) < model.design.row_count:
            warn_user(f"Every candidate uses the {row_count} rows that are complete for the scope.")
            spec, model = base_spec, fit_model(base_spec, data)

    while True:
        terms, current = model.frame.terms, CandidateModel.from_submodel(model)
        moves: CandidateModels = {}
        if direction != "forward":
            moves |= _label_moves("-", fit_term_deletions(model, lower_scope))
        # As in R, a fully aliased term is dropped before any other move is considered.
        aliased_moves = [move for move, candidate in moves.items() if candidate.rank == model.rank]
        if can_add and not aliased_moves:
            moves |= _label_moves("+", fit_term_additions(base_spec, data, terms, upper_scope)[0])
        candidates = {NO_CHANGE_LABEL: current} | moves
        yield SearchStep(spec, model, candidates)

        aics = compute_candidate_aics(candidates, model, k)
        current_aic = aics[NO_CHANGE_LABEL]
        scores = {move: aics[move] for move, x in moves.items() if x.rank != model.rank}
        if aliased_moves:
            best_move = aliased_moves[-1]
        elif scores and min(scores.values()) < current_aic:
            best_move = min(scores, key=scores.__getitem__)
        else:
            return
        next_terms = terms.update_formula(f". ~ . {best_move}", columns)
        next_spec = base_spec.with_formula(next_terms.format_formula(next_terms.terms), data)
        spec, model = next_spec, fit_model(next_spec, data)
        # A candidate's AIC is approximate if the dispersion is estimated. Like R, keep the move.
        if not (aliased_moves or extract_aic(model, k) < current_aic + 1e-7):
            yield SearchStep(spec, model, {NO_CHANGE_LABEL: CandidateModel.from_submodel(model)})
            return


def select_stepwise(
    model: RegressionModel,
    spec: ModelSpec,
    data: pd.DataFrame,
    scope: SearchScope | None,
    direction: str | None,
    k: float,
) -> tuple[ModelSpec, RegressionModel]:
    """Return the spec and model at which `iterate_stepwise` stops."""
    for step in iterate_stepwise(model, spec, data, scope, direction, k, ModelSpec.fit_model):
        spec, model = step.spec, step.model
    return spec, model


def _label_moves(sign: str, candidates: CandidateModels) -> CandidateModels:
    return {f"{sign} {term}": x for term, x in candidates.items() if term != NO_CHANGE_LABEL}


def _resolve_scope(
    scope: SearchScope | None, start_terms: ModelTerms, columns: tuple[str, ...]
) -> tuple[ModelTerms | None, ModelTerms | None]:
    """Return the terms of the lower and upper limits; a dot stands for `start_terms`."""
    formulas = {"upper": scope} if isinstance(scope, str) else scope or {}
    if unknown_keys := set(formulas) - {"lower", "upper"}:
        raise OlslabError(
            f"`scope` must be a formula, or have the keys 'lower' and 'upper'; got {unknown_keys}."
        )
    lower, upper = (
        start_terms.update_formula(formulas[key], columns) if formulas.get(key) else None
        for key in ("lower", "upper")
    )
    if lower and not _collect_term_labels(lower) <= _collect_term_labels(start_terms):
        raise OlslabError(
            f"The lower scope has a term that the model lacks; got {formulas['lower']!r}."
        )
    return lower, upper
