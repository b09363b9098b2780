"""Curves that remedy a misfit: the square or the logarithm of one predictor."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.inference.model_structure import ModelStructure
from olslab.lessons.findings.alternatives import refit_on_same_rows
from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.remedies import Remedy, TurningPoint
from olslab.r.syntax.deparse import deparse_name
from olslab.stats.diagnostics import ASSUMPTION_ALPHA

MAX_CURVE_PREDICTORS = 6
MIN_CURVE_LIKELIHOOD_RATIO = 3.84  # the 95% point of χ² with 1 degree of freedom
CENTRAL_QUANTILES = [0.1, 0.9]  # a turning point needs clear, opposite slopes at these


def fit_curves(fit: Fit, claims: list[Claim]) -> list[tuple[Fit, Remedy]]:
    """Refit with the square, and with the logarithm, of each of the main predictors."""
    structure, terms = ModelStructure(fit.model), fit.model.frame.terms
    ranked_columns = dict.fromkeys(name for claim in claims for name in claim["columns"])
    columns = [
        name
        for name in ranked_columns
        if name in structure.continuous_columns and structure.is_untransformed(name)
    ]
    candidates = []
    for column in columns[:MAX_CURVE_PREDICTORS]:
        value = structure.predictor_values[column][0]
        if not isinstance(value, np.ndarray):  # such as a date
            continue
        name = deparse_name(column)
        formulas = {"square": f"{terms.format_formula(terms.terms)} + I({name}^2)"}
        if value.min() > 0:
            labels = tuple(f"log({name})" if label == name else label for label in terms.labels)
            formulas["logarithm"] = replace(terms, labels=labels).format_formula(terms.terms)
        for kind, formula in formulas.items():
            with suppress(OlslabError):  # a GLM has no valid fit
                refit = refit_on_same_rows(fit, formula)
                details = Remedy(curve=kind, column=column)
                if kind == "square":
                    details |= _find_turning_point(refit, column, value)
                candidates.append((refit, details))
    return candidates


def _find_turning_point(refit: Fit, column: str, values: np.ndarray) -> Remedy:
    """Return the vertex of the parabola in `column`, if it clearly turns and has no interaction."""
    blocks = [block for block in ModelStructure(refit.model).blocks if column in block.columns]
    is_selected = np.isin(refit.model.design.assign, blocks[0].term_numbers)
    if len(blocks) != 1 or is_selected.sum() != 2:
        return {}
    coefficients = refit.estimates.select_subset(is_selected)
    gradients = np.array([[1, 2 * value] for value in np.quantile(values, CENTRAL_QUANTILES)])
    signs = coefficients.combine_linearly(gradients).classify_signs(ASSUMPTION_ALPHA)
    if set(signs) != {"positive", "negative"}:
        return {}
    slope, curvature = coefficients.values.tolist()
    vertex = -slope / (2 * curvature)
    is_increasing = refit.model.family.link.compute_derivative(np.ones(1))[0] > 0
    is_peak = bool((curvature < 0) == is_increasing)
    return Remedy(turning_point=TurningPoint(value=vertex, is_peak=is_peak))


def add_curve(fit: Fit, claims: list[Claim]) -> tuple[Fit, Remedy] | None:
    """Return the best of `fit_curves` by AIC, if it clearly improves on the linear model `fit`."""
    candidates = fit_curves(fit, claims)
    best = min(candidates, key=lambda pair: pair[0].model.fit_statistics["aic"], default=None)
    if best is None:
        return None
    gain = best[0].model.fit_statistics["log_lik"] - fit.model.fit_statistics["log_lik"]
    return best if 2 * gain > MIN_CURVE_LIKELIHOOD_RATIO else None
