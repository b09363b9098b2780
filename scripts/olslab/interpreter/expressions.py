"""Evaluate a single R expression on Python values, as the questions of an assignment do."""

from collections.abc import Mapping

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    coerce_to_strings,
    describe_r_type,
    strip_attributes,
)
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Node
from olslab.r.values import Factor, LogicalVector, coerce_to_numeric


def evaluate_to_array(node: Node, bindings: Mapping[str, object]) -> np.ndarray:
    """Evaluate an expression on named numbers, arrays, DataFrames and fits.

    The result holds floats, booleans or strings, and is 0-dimensional if it has one element.
    An invalid expression raises an `OlslabError`; any other exception is an internal error.
    """
    result = Interpreter(bindings).evaluate_expression(node)
    if not isinstance(result, VECTOR_TYPES):
        raise OlslabError(
            f"{deparse_expression(node)} gives {describe_r_type(result)}, not numbers or text."
        )
    vector = strip_attributes(result)
    if isinstance(vector, Factor):
        array = np.array(coerce_to_strings(vector))
    else:
        array = coerce_to_numeric(vector)
    if isinstance(vector, LogicalVector) and not np.isnan(array).any():
        array = array.astype(bool)
    return array.reshape(()) if array.size == 1 else array
