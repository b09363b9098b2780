"""Analysis of variance: tests of the deviance that additional columns explain.

Type I tests each term after the terms before it, type II after all terms that do not contain it,
and type III after all other terms. Type III is meaningful only if the contrasts sum to zero.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.contrasts import resolve_contrast_coding
from olslab.inference.coefficients import estimate_coefficients, is_classical_vcov
from olslab.inference.covariance import VcovArgument
from olslab.inference.estimates import Estimates
from olslab.models.base import FittedModel, Submodel
from olslab.models.families import compute_test_statistics
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel
from olslab.parallel import map_blocks
from olslab.r.values import Factor
from olslab.validation import describe_value

type AnovaType = Literal[1, 2, 3]

_ANOVA_TYPES: dict[Hashable, AnovaType] = {
    1: 1, 2: 2, 3: 3, "1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3,
}  # fmt: skip


def compare_nested_models(
    models: Sequence[Submodel], full_model: FittedModel | None = None
) -> pd.DataFrame:
    """Test each model against the previous one: by F, or by χ² if the dispersion is fixed.

    Either `models` are fitted models, and the one of highest rank gives the dispersion, or they
    come from `full_model.fit_submodel()`, and `full_model` gives it. The columns are
    `df_residual`, `rss`, `df`, `sum_sq`, `statistic` and `p_value`; the index starts at 1.
    """
    if full_model is None:
        fitted_models = [model for model in models if isinstance(model, FittedModel)]
        if len(fitted_models) < len(models):
            raise TypeError("`full_model` is required if `models` contains a submodel.")
        for first, second in pairwise(fitted_models):
            _check_comparable(first, second)
        full_model = min(fitted_models, key=lambda model: model.df_residual)
    df_residual = full_model.observation_count - np.array([m.rank for m in models], dtype=float)
    deviance = np.array([model.deviance for model in models])
    df, reduction = -np.diff(df_residual, prepend=np.nan), -np.diff(deviance, prepend=np.nan)
    # If the added columns explain nothing, rounding can make the reduction slightly negative.
    reduction[(df * reduction < 0) & (np.abs(reduction) < 1e-12 * deviance)] = 0
    statistic, p_value = full_model.family.test_deviance_reduction(
        reduction, df, full_model.dispersion, full_model.df_residual
    )
    return pd.DataFrame(
        {
            "df_residual": df_residual,
            "rss": deviance,
            "df": df,
            "sum_sq": reduction,
            "statistic": statistic,
            "p_value": p_value,
        },
        index=range(1, len(models) + 1),
    )


def compute_wald_test(model: FittedModel, estimates: Estimates) -> tuple[float, float]:
    """Return the statistic and p-value of the joint test that all `estimates` are zero."""
    statistic, p_value = model.family.test_deviance_reduction(
        estimates.compute_wald_statistic(), len(estimates.values), 1.0, model.df_residual
    )
    return float(statistic), float(p_value)


def _check_comparable(first: FittedModel, second: FittedModel) -> None:
    if not first.frame.rows.equals(second.frame.rows):
        raise OlslabError(
            "The models were fitted to different rows "
            f"({first.design.row_count} and {second.design.row_count}). "
            "Drop the rows with missing values first, so that both use the same ones."
        )
    if type(first) is not type(second) or first.family != second.family:
        descriptions = (
            f"glm() with {x.family.name}({x.family.link.name})"
            if isinstance(x, GeneralizedLinearModel)
            else "lm()"
            for x in (first, second)
        )
        raise OlslabError(f"The models differ in family or link: {', '.join(descriptions)}.")
    weights = [1.0 if x.prior_weights is None else x.prior_weights for x in (first, second)]
    if not (np.array_equal(first.response, second.response) and np.all(weights[0] == weights[1])):
        raise OlslabError("The models differ in their response or weights.")


def is_nested(reduced_model: FittedModel, full_model: FittedModel) -> bool:
    """Return whether `full_model` can reproduce every fit of `reduced_model`, on the same rows."""
    return _project_reduced_model(reduced_model, full_model) is not None


def _project_reduced_model(
    reduced_model: FittedModel, full_model: FittedModel
) -> np.ndarray | None:
    """Return the reduced model's Q and extra offset in the basis of the full model's Q.

    Return None if one of those vectors is outside the column space of `full_model`.
    """
    weights, design = full_model.working_weights, full_model.design
    offset_difference = np.zeros(design.row_count)
    for sign, model in ((1, reduced_model), (-1, full_model)):
        if (offset := model.frame.offset) is not None:
            offset_difference += sign * offset

    def project_block(rows: slice) -> np.ndarray:
        root_weights = 1.0 if weights is None else np.sqrt(weights[rows])[:, None]
        basis = root_weights * full_model.compute_q_block(rows)
        vectors = root_weights * np.column_stack(
            [reduced_model.compute_q_block(rows), offset_difference[rows]]
        )
        return np.vstack([basis.T @ vectors, (vectors**2).sum(axis=0)])

    sums: np.ndarray = np.sum(map_blocks(project_block, design.row_count, design.column_count), 0)
    # A vector lies in the column space if and only if projection preserves its norm.
    is_spanned = np.allclose((sums[:-1] ** 2).sum(axis=0), sums[-1], rtol=1e-7, atol=0)
    return sums[:-1] if is_spanned else None


def compare_models_by_wald(
    models: Sequence[RegressionModel], vcov: VcovArgument, use_f: bool = True
) -> pd.DataFrame:
    """Test each model against the previous one, as lmtest's waldtest() does.

    Each test uses the `vcov` of the larger model of its pair. The columns are `df_residual`, `df`,
    `statistic` and `p_value`; the index starts at 1.
    """
    rows = [(models[0].df_residual, np.nan, np.nan, np.nan)]
    for number, (first, second) in enumerate(pairwise(models), start=1):
        _check_comparable(first, second)
        reduced, full = (first, second) if first.rank <= second.rank else (second, first)
        coordinates = _project_reduced_model(reduced, full)
        if coordinates is None or reduced.rank == full.rank:
            raise OlslabError(
                f"A test with `vcov` needs nested fits, but neither of models {number} and "
                f"{number + 1} is a restriction of the other."
            )
        statistic, p_value = compute_test_statistics(
            _compute_restriction_statistic(full, coordinates, vcov),
            full.rank - reduced.rank,
            1.0,
            full.df_residual,
            use_f=use_f,
        )
        df = second.rank - first.rank
        rows.append((second.df_residual, df, float(statistic), float(p_value)))
    return pd.DataFrame(
        rows, range(1, len(rows) + 1), ["df_residual", "df", "statistic", "p_value"]
    )


def _compute_restriction_statistic(
    model: RegressionModel, coordinates: np.ndarray, vcov: VcovArgument
) -> float:
    """Return the Wald statistic of the part of the fit that the reduced model cannot reproduce."""
    estimates = estimate_coefficients(model, vcov)
    if np.isnan(estimates.values[model.estimable_columns]).any():
        return np.nan
    reduced_rank = coordinates.shape[1] - 1
    complement = np.linalg.qr(coordinates[:, :-1], mode="complete")[0][:, reduced_rank:].T
    effects = model.uncentred_r_factor[:-1, -1] - coordinates[:, -1]
    root = model.centred_r_factor[:-1, :-1] @ estimates.centred_covariance_root
    departures = Estimates(complement @ effects, complement @ root, estimates.scale, estimates.df)
    return departures.compute_wald_statistic()


def compute_sequential_anova(model: FittedModel) -> pd.DataFrame:
    """Test each term after the terms before it."""
    terms, reductions = model.frame.terms, model.decompose_deviance()
    df = np.array([*(reduction.df for reduction in reductions.values()), model.df_residual])
    sum_sq = np.array([*(reduction.deviance for reduction in reductions.values()), model.deviance])
    with np.errstate(all="ignore"):
        mean_sq = sum_sq / df
    # The residual mean square is the dispersion, without the rounding of sigma².
    dispersion = mean_sq[-1] if isinstance(model, LinearModel) else model.dispersion
    statistic, p_value = model.family.test_deviance_reduction(
        np.append(sum_sq[:-1], np.nan), df, dispersion, model.df_residual
    )
    labels = [terms.format_term_label(terms.terms[number - 1]) for number in reductions]
    return pd.DataFrame(
        {
            "df": df,
            "sum_sq": sum_sq,
            "mean_sq": mean_sq,
            "statistic": statistic,
            "p_value": p_value,
        },
        index=[*labels, "Residuals"],
    )


def parse_anova_type(anova_type: object) -> AnovaType:
    """Return 1, 2 or 3, also accepting car's spellings "II" and "III"."""
    if not (isinstance(anova_type, Hashable) and anova_type in _ANOVA_TYPES):
        raise OlslabError(f"`type` must be 1, 2 or 3; got {describe_value(anova_type)}.")
    return _ANOVA_TYPES[anova_type]


def compute_term_tests(
    model: FittedModel,
    anova_type: int,
    vcov: VcovArgument = "classical",
    use_sum_contrasts: bool = True,
) -> pd.DataFrame:
    """Test each term. With a robust `vcov`, these are Wald tests and have no `sum_sq` column."""
    anova_type = parse_anova_type(anova_type)
    if anova_type == 1 and is_classical_vcov(vcov):
        return compute_sequential_anova(model)
    if anova_type == 3 and use_sum_contrasts:
        model, vcov = _refit_with_sum_contrasts(model, vcov)
    terms = dict(enumerate(model.frame.terms.terms, start=1))
    all_numbers = set(model.design.assign)
    robust_estimates = None if is_classical_vcov(vcov) else estimate_coefficients(model, vcov)
    rows: dict[str, tuple[float, int, float, float]] = {}
    # As in car, a GLM's intercept has a Wald test but no likelihood-ratio test.
    is_likelihood_ratio = isinstance(model, GeneralizedLinearModel) and robust_estimates is None
    tests_intercept = anova_type == 3 and not is_likelihood_ratio
    for number in sorted(all_numbers if tests_intercept else all_numbers - {0}):
        containing = {k for k, other in terms.items() if terms.get(number, frozenset()) < other}
        excluded = {1: {k for k in terms if k > number}, 2: containing, 3: set()}[anova_type]
        base_terms = all_numbers - excluded - {number}
        if isinstance(model, GeneralizedLinearModel) and robust_estimates is not None:
            base_rank = model.compute_submodel_rank(base_terms)
            df, reduction = model.compute_submodel_rank(base_terms | {number}) - base_rank, np.nan
        else:
            df, reduction = model.compute_deviance_reduction(base_terms, number)
        # With an empty cell, a type III test would average over a cell that has no rows.
        if not df or (anova_type == 3 and containing and df < model.design.assign.count(number)):
            reduction = np.nan
        elif robust_estimates is not None:
            reduction = _compute_wald_increment(model, robust_estimates, number, excluded, df)
        statistic, p_value = model.family.test_deviance_reduction(
            reduction, df, model.dispersion if robust_estimates is None else 1.0, model.df_residual
        )
        label = model.frame.terms.format_term_label(terms[number]) if number else "(Intercept)"
        rows[label] = reduction, df, float(statistic), float(p_value)
    rows["Residuals"] = model.deviance, model.df_residual, np.nan, np.nan
    table = pd.DataFrame(list(rows.values()), list(rows), ["sum_sq", "df", "statistic", "p_value"])
    return table if robust_estimates is None else table.drop(columns="sum_sq")


def _compute_wald_increment(
    model: FittedModel, estimates: Estimates, term_number: int, excluded_terms: set[int], df: int
) -> float:
    """Return the Wald statistic of the term and `excluded_terms`, minus that of the latter."""

    def find_columns(term_numbers: set[int]) -> list[int]:
        return [j for j in model.estimable_columns if model.design.assign[j] in term_numbers]

    def compute_statistic(term_numbers: set[int]) -> float:
        columns = find_columns(term_numbers)
        return estimates.select_subset(columns).compute_wald_statistic() if columns else 0.0

    if len(find_columns({term_number})) != df:
        return np.nan
    increment = compute_statistic(excluded_terms | {term_number})
    increment -= compute_statistic(excluded_terms)
    return float(np.maximum(increment, 0))  # it is negative only by rounding error


def _refit_with_sum_contrasts(
    model: FittedModel, vcov: VcovArgument
) -> tuple[FittedModel, VcovArgument]:
    """Refit under contr.sum, and transform a `vcov` matrix to that coding."""
    frame = model.frame
    recoded_factors = {
        i: replace(factor, contrasts="contr.sum")
        for i, factor in frame.factors.items()
        if not _has_sum_to_zero_contrasts(factor)
    }
    if not recoded_factors:
        return model, vcov
    recoded = model.refit(replace(frame, variables=frame.variables | recoded_factors))
    if isinstance(vcov, str):
        return recoded, vcov
    # Regressing the old columns on the new ones gives the map from old estimates to new ones.
    weights = 1.0 if recoded.working_weights is None else recoded.working_weights[:, None]
    old_columns = model.design.build_block()[:, model.estimable_columns]
    transform = recoded.covariance_root @ (weights * recoded.compute_q_block()).T @ old_columns
    root = transform @ estimate_coefficients(model, vcov).covariance_root[model.estimable_columns]
    return recoded, root @ root.T


def _has_sum_to_zero_contrasts(factor: Factor) -> bool:
    coding = resolve_contrast_coding(factor, "")[1]
    return bool(np.allclose(coding.sum(axis=1), 0, atol=1e-10 * np.abs(coding).max()))


def compute_effect_sizes(model: FittedModel, anova_type: int) -> pd.DataFrame:
    """Return each term's partial PRE (η²) and its bias-corrected form, partial ω².

    PRE is the proportion of the error left by the other terms that this term removes.
    """
    table = compute_term_tests(model, anova_type)
    table = table.drop(["(Intercept)", "Residuals"], errors="ignore")
    sum_sq, df, variance = table["sum_sq"], table["df"], model.dispersion
    omega_sq = (sum_sq - df * variance) / (sum_sq + (model.observation_count - df) * variance)
    pre = sum_sq / (sum_sq + model.deviance)
    return pd.DataFrame({"pre": pre, "omega_sq": omega_sq.clip(lower=0)})
