"""Comparisons with other models of the same rows: simpler, centered, unweighted or configured."""

from dataclasses import replace
from typing import TypedDict

import numpy as np

from olslab.api.fit import Fit
from olslab.api.model_table import compare
from olslab.errors import ConfigError, OlslabError
from olslab.inference.anova import compare_nested_models, is_nested
from olslab.inference.model_structure import ModelStructure
from olslab.inference.transformations import detect_log_transform
from olslab.lessons.findings.estimates import (
    MAX_TABLE_ROWS,
    MarginalSummary,
    round_to_column_precision,
)
from olslab.lessons.saved_results import TemplateRow, to_template_rows
from olslab.r.syntax.deparse import deparse_expression, deparse_name, deparse_number
from olslab.r.values import coerce_to_numeric

MAX_REFIT_CELLS = 5_000_000  # cells of X, for the refits that only illustrate


class NestedModelTest(TypedDict):
    formula: str  # of the other model
    df: int
    df_residual: int
    statistic: float
    p_value: float
    significant: bool


class CentredModel(TypedDict):
    formula: str
    centres: dict[str, float]
    zero_in_range: dict[str, bool]
    before: list[float]  # the intercept, both slopes and the product
    after: list[float]


class BoxCoxResult(TypedDict):
    formula: str  # with the response as it was measured
    power: float
    lower: float
    upper: float
    allows: list[float]  # those of the usual powers that lie in the interval


class UnweightedComparison(TypedDict):
    rows: list[TemplateRow]  # `plain` and `plain_error` are the unweighted estimate and its error
    ratio: float  # of the largest weight to the smallest positive one


class CandidateComparison(TypedDict):
    formulas: list[str]
    own: int  # the lesson's model, counting from 1
    printed: str
    aic: list[float]
    best: int
    close: list[int]  # within 2 of the best


def refit_on_same_rows(fit: Fit, formula: str, weighted: bool = True) -> Fit:
    """Fit `formula` to the rows that `fit` uses."""
    rows = fit.model.frame.row_indices
    spec = fit.spec.with_formula(formula, fit.data)
    spec = replace(spec, subset=None if rows is None else rows + 1)
    if not weighted:
        spec = replace(spec, weights=None)
    return Fit(spec.fit_model(fit.data), fit.data, spec)


def compare_with_separate_slopes(
    fit: Fit, structure: ModelStructure, level: float
) -> NestedModelTest | None:
    """Test parallel lines against a slope for each group."""
    terms = fit.model.frame.terms
    if (
        structure.kind != "covariate"
        or len(structure.categorical_columns) > 1
        or structure.highest_order_blocks != structure.blocks
    ):
        return None
    factor_indices = frozenset(structure.find_variable_indices(structure.categorical_columns[0]))
    products = [term | factor_indices for term in terms.terms if not term & factor_indices]
    if fit.model.design.column_count > MAX_TABLE_ROWS or not products:
        return None
    larger = refit_on_same_rows(fit, terms.format_formula([*terms.terms, *products]))
    return _test_nested_models(fit, larger, larger.formula, level)


def compare_with_straight_line(
    fit: Fit, structure: ModelStructure, level: float
) -> NestedModelTest | None:
    """Test a curve against the straight line nested in it."""
    if (
        structure.kind != "curve"
        or len(structure.continuous_columns) != 1
        or not fit.model.design.has_intercept
    ):
        return None
    terms = fit.model.frame.terms
    line = refit_on_same_rows(
        fit,
        f"{terms.format_formula([])} + {deparse_name(structure.continuous_columns[0])}".replace(
            "~ 1 +", "~"
        ),
    )
    return (
        _test_nested_models(line, fit, line.formula, level)
        if is_nested(line.model, fit.model)
        else None
    )


def _test_nested_models(
    reduced: Fit, full: Fit, formula: str, level: float
) -> NestedModelTest | None:
    if full.model.is_perfect_fit or full.rank <= reduced.rank:
        return None
    row = compare_nested_models([reduced.model, full.model]).iloc[-1]
    return NestedModelTest(
        formula=formula,
        df=int(row["df"]),
        df_residual=full.df_residual,
        statistic=row["statistic"],
        p_value=row["p_value"],
        significant=row["p_value"] < 1 - level,
    )


def fit_centred_model(
    fit: Fit, structure: ModelStructure, summaries: list[MarginalSummary]
) -> CentredModel | None:
    """Refit y ~ x * z with both predictors centered at their rounded means."""
    terms, names = fit.model.frame.terms, structure.columns
    is_simple_product = (
        structure.kind == "product"
        and len(names) == 2
        and all(map(structure.is_untransformed, names))
    )
    if not (is_simple_product and summaries and fit.rank == fit.model.design.column_count == 4):
        return None
    values = {name: coerce_to_numeric(structure.predictor_values[name][0]) for name in names}
    centres = {
        name: float(round_to_column_precision(numbers, numbers.mean()))
        for name, numbers in values.items()
    }
    centred_terms = (
        f"I({deparse_name(name)} - {deparse_number(centre)})" for name, centre in centres.items()
    )
    offsets = (terms.labels[index] for index in terms.offsets)
    centred = refit_on_same_rows(
        fit, " + ".join([f"{terms.labels[0]} ~ {' * '.join(centred_terms)}", *offsets])
    )
    return CentredModel(
        formula=centred.formula,
        centres=centres,
        zero_in_range={
            name: bool(numbers.min() <= 0 <= numbers.max()) for name, numbers in values.items()
        },
        before=fit.coef.tolist(),
        after=centred.coef.tolist(),
    )


def summarize_box_cox(fit: Fit, structure: ModelStructure, level: float) -> BoxCoxResult | None:
    """Estimate the Box-Cox power, for a model with a logarithm or a curve."""
    model, terms = fit.model, fit.model.frame.terms
    log_transform = detect_log_transform(terms.variables[0])
    is_curved = structure.kind == "curve" or any(map(detect_log_transform, terms.variables))
    if (
        not is_curved
        or (log_transform and log_transform.shift)
        or model.design.row_count * model.design.column_count > MAX_REFIT_CELLS
    ):
        return None
    if log_transform:
        untransformed = replace(
            terms, labels=(deparse_expression(log_transform.argument), *terms.labels[1:])
        )
        fit = refit_on_same_rows(fit, untransformed.format_formula(terms.terms))
    try:
        power, lower, upper = fit.boxcox(level).values()
    except OlslabError:  # such as a response of zero
        return None
    plausible_powers = [candidate for candidate in (1, 0, 0.5, -1) if lower <= candidate <= upper]
    return BoxCoxResult(
        formula=fit.formula, power=power, lower=lower, upper=upper, allows=plausible_powers
    )


def compare_with_unweighted(fit: Fit) -> UnweightedComparison | None:
    """Return the coefficients with and without the weights."""
    weights = fit.model.frame.weights
    if weights is None or fit.model.design.column_count > MAX_TABLE_ROWS:
        return None
    if not np.ptp(positive_weights := weights[weights > 0]):
        return None
    unweighted = refit_on_same_rows(fit, fit.formula, weighted=False).tidy()
    table = fit.tidy().assign(plain=unweighted["estimate"], plain_error=unweighted["std_error"])
    return {
        "rows": to_template_rows(table),
        "ratio": positive_weights.max() / positive_weights.min(),
    }


def compare_candidate_models(fit: Fit, formulas: list[str]) -> CandidateComparison | None:
    """Compare `fit` with `formulas` by AIC, in order of rank."""
    if not formulas or fit.model.design.column_count > MAX_TABLE_ROWS:
        return None
    fits_by_formula = {fit.formula: fit}
    for formula in formulas:
        other = refit_on_same_rows(fit, formula)
        if not np.array_equal(other.model.frame.response, fit.model.frame.response):
            raise ConfigError(
                f"rivals: {formula} has another response, or lacks values on rows that the model "
                "uses, so the two cannot be compared. `subset` can leave those rows out of both."
            )
        fits_by_formula.setdefault(other.formula, other)
    fits = sorted(fits_by_formula.values(), key=lambda candidate: candidate.rank)
    if any(candidate.model.is_perfect_fit for candidate in fits):
        return None
    aic = [candidate.glance()["aic"] for candidate in fits]
    return CandidateComparison(
        formulas=[candidate.formula for candidate in fits],
        own=fits.index(fit) + 1,
        printed=str(compare(*fits)),
        aic=aic,
        best=(best := int(np.argmin(aic)) + 1),
        close=[
            number
            for number, value in enumerate(aic, start=1)
            if value < min(aic) + 2 and number != best
        ],
    )
