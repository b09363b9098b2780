"""Linear hypotheses about the coefficients, as a matrix or as text: "2*education - income = 1"."""

import re

import numpy as np
import pandas as pd

from olslab.errors import FormulaError, OlslabError, format_suggestion
from olslab.formula.evaluator import evaluate_with_bindings
from olslab.models.base import FittedModel
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import coerce_to_numeric
from olslab.validation import convert_to_floats

_NUMBER_PATTERN = r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def parse_restrictions(
    equations: object, rhs: object, model: FittedModel
) -> tuple[np.ndarray, np.ndarray]:
    """Return L and c of L b = c. For a matrix, or an equation without =, c is `rhs` or 0."""
    items = np.atleast_1d(np.asarray(equations, dtype=object))
    if not items.size:
        raise OlslabError("`equations` needs at least one equation, such as 'a = b'.")
    if all(isinstance(item, str) for item in items):
        if rhs is not None and any("=" in item for item in items):
            raise OlslabError("`rhs` cannot be combined with an equation that has `=`.")
        rows = np.array([_parse_equation(item, model.design.column_names) for item in items])
        weights, targets = rows[:, :-1], rows[:, -1]
    else:
        weights = _convert_matrix(equations, model)
        targets = np.zeros(len(weights))
    if rhs is not None:
        values = convert_to_floats("rhs", rhs, "numeric").ravel()
        if len(values) not in (1, len(weights)) or not np.isfinite(values).all():
            raise OlslabError(f"`rhs` needs a finite number for each of {len(weights)} equations.")
        targets = targets + values
    if np.linalg.matrix_rank(weights / np.abs(weights).max(axis=1)[:, None]) < len(weights):
        raise OlslabError("One of the equations follows from the others, or contradicts them.")
    return weights, targets


def _convert_matrix(matrix: object, model: FittedModel) -> np.ndarray:
    """Return a matrix with one column per coefficient, matching pandas labels by name."""
    names = model.design.column_names
    matrix = matrix.to_frame().T if isinstance(matrix, pd.Series) else matrix
    if isinstance(matrix, pd.DataFrame) and not isinstance(matrix.columns, pd.RangeIndex):
        if not (matrix.columns.is_unique and matrix.columns.isin(names).all()):
            raise OlslabError(f"The labels of `equations` must be distinct, and among {names}.")
        matrix = matrix.reindex(columns=names, fill_value=0)
    expected = f"strings such as 'a = b', or a matrix with {len(names)} columns"
    weights = np.atleast_2d(convert_to_floats("equations", matrix, expected))
    if weights.shape[1:] == (model.rank,):  # as in car, aliased coefficients may be left out
        weights = weights @ np.eye(len(names))[model.estimable_columns]
    if weights.shape[1:] != (len(names),):
        raise OlslabError(f"`equations` must be {expected}; got the shape {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.any(axis=1).all()):
        raise OlslabError("Each row of `equations` must be finite, and not all zero.")
    return weights


def _parse_equation(equation: str, names: list[str]) -> np.ndarray:
    """Return the row of L for `equation`, followed by its entry of c."""
    name_pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    tokens: list[str] = []
    column_by_symbol: dict[str, int] = {}
    for token in re.finditer(
        rf"(?:({name_pattern})(?![\w.:])|({_NUMBER_PATTERN})|[-+*/()=]|([^-+*/=\s]+))", equation
    ):
        if token[3]:
            raise OlslabError(
                f"In {equation!r}, {token[3]!r} is no coefficient. "
                f"{format_suggestion(token[3], names)}"
            )
        if token[1]:
            column_by_symbol[f"b{names.index(token[1])}"] = names.index(token[1])
        follows_number = bool(tokens) and re.fullmatch(
            _NUMBER_PATTERN, tokens[-1]
        )  # car lets "2 x" mean 2 * x
        tokens.append(
            f"{'* ' if follows_number else ''}b{names.index(token[1])}" if token[1] else token[0]
        )
    left, _, right = " ".join(tokens).replace("= =", "=").partition("=")

    # A linear function is determined by its values at zero and at each unit vector.
    test_points = np.hstack(
        [
            np.zeros((len(column_by_symbol), 1)),
            np.eye(len(column_by_symbol)),
            1.5 + np.arange(len(column_by_symbol))[:, None],
        ]
    )
    try:
        values = coerce_to_numeric(
            evaluate_with_bindings(
                parse_expression(f"({left}) - ({right or 0})"),
                dict(zip(column_by_symbol, test_points, strict=True)),
            )
        )
    except FormulaError:
        raise OlslabError(
            f"{equation!r} cannot be read as one equation, such as 'a = 2*b'."
        ) from None
    weights = values[1:-1] - values[0] if column_by_symbol else np.empty(0)
    if not (weights.any() and np.isclose(values[-1], values[0] + weights @ test_points[:, -1])):
        raise OlslabError(f"{equation!r} is no linear equation in the coefficients.")
    row = np.zeros(len(names) + 1)
    row[list(column_by_symbol.values())], row[-1] = weights, -values[0]
    return row
