"""The Wald test of the R package aod, which tutorials apply to logistic regression."""

import numpy as np
from scipy import special

from olslab.errors import OlslabError
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.indexing import resolve_bounded_indices
from olslab.interpreter.objects import NamedVector, RList, RValue, flatten_to_numeric
from olslab.interpreter.registry import register_builtin
from olslab.models.qr import EPSILON
from olslab.r.output.printout import PrintedNumber, Printout, build_printed_text

_PRINTED_DIGITS = 2


@register_builtin("wald.test", package="aod")
def compute_wald_test(
    Sigma: RValue, b: RValue, Terms: RValue = None, L: RValue = None, H0: RValue = None
) -> RList:
    """Test that the coefficients at `Terms`, or the combinations `L`, equal `H0`."""
    covariance, coefficients = coerce_to_matrix(Sigma).values, flatten_to_numeric(b)
    count = len(coefficients)
    if (Terms is None) == (L is None) or covariance.shape != (count, count):
        raise OlslabError("wald.test() needs either `Terms` or `L`, and a `Sigma` that matches `b`")
    if L is None:
        weights = np.eye(count)[resolve_bounded_indices(Terms, count, None)]
    else:
        weights = coerce_to_matrix(L).values
    df = len(weights)
    null_values = np.zeros(df) if H0 is None else flatten_to_numeric(H0)
    if not df or weights.shape[1] != count or len(null_values) != df:
        raise OlslabError(f"wald.test() needs {count} columns in `L`, and {df} values in `H0`")
    deviations, variance = weights @ coefficients - null_values, weights @ covariance @ weights.T
    if not np.isfinite(variance).all() or np.linalg.matrix_rank(variance) < df:
        raise OlslabError("wald.test() needs hypotheses that are estimable and independent")
    statistic = float(deviations @ np.linalg.solve(variance, deviations))
    p_value = 1 - float(special.chdtr(df, statistic))  # as in R, a tiny p-value becomes 0
    lines: Printout = [
        build_printed_text("Wald test:"),
        build_printed_text("----------"),
        build_printed_text("Chi-squared test:"),
        build_printed_text(
            "X2 = ",
            PrintedNumber(statistic, _PRINTED_DIGITS),
            f", df = {df}, P(> X2) = ",
            PrintedNumber(p_value, _PRINTED_DIGITS, absolute_tolerance=EPSILON),
        ),
    ]
    chi_squared = NamedVector(np.array([statistic, df, p_value]), ["chi2", "df", "P"])
    return RList([("result", RList([("chi2", chi_squared)]))], "wald.test", lambda _: lines)
