"""R's TukeyHSD()."""

from collections.abc import Sequence

import numpy as np

from olslab.errors import OlslabError
from olslab.inference.estimates import Estimates
from olslab.inference.multiplicity import adjust_for_multiplicity
from olslab.interpreter.arguments import parse_number_argument
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import RList, RMatrix, RValue, coerce_to_strings
from olslab.interpreter.registry import register_builtin
from olslab.r.output.emmeans import estimate_pairwise_p_value_error
from olslab.r.output.printout import (
    EchoedCode,
    PrintedNumber,
    PrintedTable,
    Printout,
    PrintoutCell,
    build_printed_text,
)
from olslab.r.values import Factor, check_level_count, coerce_to_factor


@register_builtin("TukeyHSD", package="stats")
def compare_tukey_pairs(x: RValue, which: RValue = None, *, conf_level: RValue = None) -> RList:
    x = require_model(x)
    if x.r_class != "aov":
        raise OlslabError("TukeyHSD() needs a fit from aov()")
    frame, level = x.regression.frame, parse_number_argument(conf_level, "conf.level", 0.95)
    tables = {
        frame.terms.format_term_label(term): _compute_tukey_hsd(x, term, level)
        for term in frame.terms.terms
        if all(isinstance(frame.variables[i], Factor) for i in term)
        and (which is None or frame.terms.format_term_label(term) in coerce_to_strings(which))
    }

    def print_method(digits: int) -> Printout:
        lines: Printout = [build_printed_text("Tukey multiple comparisons of means")]
        lines += [
            build_printed_text(f"{100 * level:g}% family-wise confidence level"),
            EchoedCode(f"Fit: {x.call_text}"),
        ]
        for name, matrix in tables.items():
            diff, lower, upper, p_values = matrix.values.T
            error = estimate_pairwise_p_value_error(len(p_values), x.regression.df_residual)
            errors = (1e-7 + 10 * error) * (upper - lower) / 2  # qtukey() stops a little short
            columns: list[Sequence[PrintoutCell]] = [
                [PrintedNumber(value) for value in diff],
                *(
                    [
                        PrintedNumber(limit, absolute_tolerance=tolerance)
                        for limit, tolerance in zip(limits, errors, strict=True)
                    ]
                    for limits in (lower, upper)
                ),
                [PrintedNumber(value, 1, digits, error) for value in p_values],
            ]
            lines += [
                build_printed_text(name),
                PrintedTable(
                    matrix.row_names or [],
                    list(zip(matrix.column_names or [], columns, strict=True)),
                ),
            ]
        return lines

    return RList.from_mapping(tables, "TukeyHSD", print_method)


def _compute_tukey_hsd(model: RModel, term: frozenset[int], level: float) -> RMatrix:
    """Compare the cell means of the sequential projections on `term` and its marginal terms.

    In a balanced design these are the observed cell means.
    """
    fit, frame = model.linear_model, model.regression.frame
    if frame.weights is not None or not fit.design.has_intercept:
        raise OlslabError("TukeyHSD() is supported for unweighted fits with an intercept")
    cell, labels = _encode_cells([coerce_to_factor(frame.variables[i]) for i in sorted(term)])
    if len(labels) > 100:
        raise OlslabError("TukeyHSD() is limited to 100 means")
    sizes = np.bincount(cell, minlength=len(labels))
    if not sizes.all():
        raise OlslabError("TukeyHSD() is not supported for a term with empty cells")
    marginal_terms = [0, *(k for k, other in enumerate(frame.terms.terms, 1) if other <= term)]
    is_marginal = np.isin(np.take(fit.design.assign, fit.estimable_columns), marginal_terms)
    basis = fit.compute_q_block()[:, is_marginal]
    totals = np.bincount(cell, basis @ (basis.T @ frame.response_minus_offset))
    means = Estimates(totals / sizes, np.diag(sizes**-0.5), fit.sigma, fit.df_residual)
    first, second = np.triu_indices(len(labels), 1)
    pairs = means.combine_linearly(np.eye(len(labels))[second] - np.eye(len(labels))[first])
    p_values, critical = adjust_for_multiplicity(pairs, "tukey", level, len(labels))
    names = [f"{labels[b]}-{labels[a]}" for a, b in zip(first, second, strict=True)]
    values = np.column_stack([pairs.values, *pairs.compute_limits(critical), p_values])
    return RMatrix(values, names, ["diff", "lwr", "upr", "p adj"])


def _encode_cells(factors: list[Factor]) -> tuple[np.ndarray, list[str]]:
    """Return each row's cell index, and the cell names. The first factor varies fastest."""
    codes, labels = factors[0].codes, list(factors[0].levels)
    for factor in factors[1:]:
        check_level_count(len(labels) * len(factor.levels))
        codes = codes + len(labels) * factor.codes
        labels = [f"{a}:{b}" for b in factor.levels for a in labels]
    return codes, labels
