"""Print a table of coefficients that the code has built or changed, as with robust errors."""

from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.objects import RList, RMatrix, RValue, flatten_to_numeric
from olslab.r.output.numbers import compute_model_digits
from olslab.r.output.printout import PrintedTable, Printout
from olslab.r.output.tables import build_coefficient_matrix_printout

_MIN_COLUMN_COUNT = 4  # with fewer, R does not take the last column for p-values


def build_coefficient_table(matrix: RValue, digits: int) -> Printout:
    """Build R's printCoefmat() of `matrix`, with `digits` significant digits."""
    if not (
        isinstance(matrix, RMatrix)
        and matrix.row_names
        and matrix.column_names
        and len(matrix.column_names) >= _MIN_COLUMN_COUNT
        and matrix.column_names[-1].startswith("Pr(")
        and np.isfinite(matrix.values).all()
    ):
        raise OlslabError(
            "a table of coefficients is supported as a finite matrix with row names "
            f"and {_MIN_COLUMN_COUNT} or more columns, the last named Pr(...)"
        )
    return build_coefficient_matrix_printout(
        matrix.row_names, matrix.column_names, matrix.values, digits
    )


def replace_summary_coefficients(summary: RList, matrix: RValue) -> RList:
    """Evaluate `summary$coefficients <- matrix`, where `summary` is that of an lm()."""
    is_aliased = flatten_to_numeric(summary.get_element(summary.names.index("aliased")))
    print_summary = summary.print_method
    if print_summary is None or matrix is None or is_aliased.any() or not is_aliased.size:
        raise OlslabError("a summary's coefficients can be replaced only if all are estimable")

    def build_printout(digits: int) -> Printout:
        table = build_coefficient_table(matrix, compute_model_digits(digits))[0]
        return [table if isinstance(x, PrintedTable) else x for x in print_summary(digits)]

    fields = [(name, matrix if name == "coefficients" else x) for name, x in summary.fields]
    return replace(summary, fields=fields, print_method=build_printout)
