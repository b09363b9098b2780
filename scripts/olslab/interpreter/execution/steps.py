"""The limit on the work that loops and function calls may do.

A step is the evaluation of one node on small values. Large values and fits count as many steps.
Steps are counted instead of seconds, so that a verdict does not depend on the machine.
"""

from dataclasses import dataclass

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import NamedVector, RDataFrame, RList, RMatrix, RValue
from olslab.r.syntax.parser import MAX_NESTING_DEPTH
from olslab.r.values import DateVector, Factor, LogicalVector

MAX_EXPRESSION_STEPS = 20_000  # for an expression outside a script, as in a question
MAX_STATEMENT_STEPS = 3_000_000
MAX_SCRIPT_STEPS = 9_000_000
MAX_NESTED_ELEMENT_COUNT = 1_000_000

_NUMBERS_PER_STEP = 500
_OBJECTS_PER_STEP = 20  # strings, or the elements of a list
_TABLE_STEPS = 10
_MODEL_STEPS = 50


@dataclass
class StepBudget:
    """Counts all steps. Only repetition checks the count, so plain statements always run."""

    statement_limit: int
    total_limit: int
    statement_steps: int = 0
    earlier_steps: int = 0

    def start_statement(self) -> None:
        self.earlier_steps += self.statement_steps
        self.statement_steps = 0

    def add_steps(self, step_count: int) -> None:
        self.statement_steps += step_count

    def check_limits(self) -> None:
        """Count one iteration or call, and raise an `OlslabError` if a limit is exceeded."""
        self.statement_steps += 1
        if self.statement_steps > self.statement_limit:
            raise OlslabError(f"the code is past the limit of {self.statement_limit} steps")
        if self.earlier_steps + self.statement_steps > self.total_limit:
            raise OlslabError(f"the document is past the total limit of {self.total_limit} steps")


def estimate_step_count(value: RValue) -> int:
    """Return the steps that computing or reading `value` counts as."""
    if isinstance(value, np.ndarray):
        return 1 + value.size // _NUMBERS_PER_STEP
    match value:
        case LogicalVector(values) | DateVector(values) | RMatrix(values):
            return 1 + values.size // _NUMBERS_PER_STEP
        case Factor(codes, levels):
            character_count = len(levels[0]) if levels else 0
            return 1 + (codes.size + len(levels) + character_count) // _OBJECTS_PER_STEP
        case NamedVector(vector, labels):
            return estimate_step_count(vector) + len(labels) // _OBJECTS_PER_STEP
        case RDataFrame(table):
            return _TABLE_STEPS + table.shape[1] + table.size // _NUMBERS_PER_STEP
        case RList():
            element_count, depth = value.nested_size
            if element_count > MAX_NESTED_ELEMENT_COUNT or depth > MAX_NESTING_DEPTH:
                raise OlslabError(
                    f"the limit for a list is {MAX_NESTED_ELEMENT_COUNT} elements, "
                    f"{MAX_NESTING_DEPTH} levels deep"
                )
            return 1 + element_count // _OBJECTS_PER_STEP
        case RModel(fit):
            design = fit.model.design
            return _MODEL_STEPS + design.row_count * design.column_count // _NUMBERS_PER_STEP
    return 1
