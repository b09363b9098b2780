"""Evaluating the R expressions of question records."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from olslab.interpreter.expressions import evaluate_to_array
from olslab.r.syntax.nodes import Name, walk_nodes
from olslab.r.syntax.parser import parse_expression

# An array holds one value for each of several scenarios that are evaluated at once.
type Quantities = Mapping[str, float | np.ndarray]


def evaluate_r_expression(expression: str, variables: Mapping[str, object]) -> np.ndarray:
    """Return numbers or strings, vectorized over the variables that are arrays."""
    return evaluate_to_array(parse_expression(expression), variables)


def evaluate_condition(condition: str | None, variables: Mapping[str, object]) -> bool:
    """Evaluate a logical expression. None is true."""
    return condition is None or bool(evaluate_r_expression(condition, variables))


@cache
def list_expression_variables(expression: str) -> list[str]:
    """Return the variables that `expression` reads; for `data$x`, that is `data`."""
    names = (
        node.owner or node.name
        for node in walk_nodes(parse_expression(expression))
        if isinstance(node, Name)
    )
    return list(dict.fromkeys(names))
