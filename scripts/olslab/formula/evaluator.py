"""Evaluation of an R expression on the columns of a data frame."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from olslab.errors import DataError, FormulaError, OlslabError, format_suggestion
from olslab.formula.arguments import ArgumentList, TransformState, call_with_r_arguments
from olslab.formula.functions import FORMULA_FUNCTIONS
from olslab.formula.operators import apply_binary_operator, apply_unary_operator
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    Subscript,
    UnaryOperation,
)
from olslab.r.text import normalize_text, resolve_column_name
from olslab.r.values import (
    CharacterVector,
    DateVector,
    Factor,
    LabelledFactor,
    LogicalVector,
    VectorValue,
    coerce_to_dates,
    coerce_to_factor,
    compute_missing_mask,
    convert_series_to_vector,
    format_level_label,
    get_backing_array,
)

BUILTIN_CONSTANTS: dict[str, VectorValue] = {
    "pi": np.asarray(math.pi),
    "T": LogicalVector(np.asarray(1.0)),
    "F": LogicalVector(np.asarray(0.0)),
}
MAX_ARGUMENT_COLUMN_COUNT = 40
ENVIRONMENT_ATTRIBUTE = "(surroundings)"  # the key of a FormulaEnvironment in `DataFrame.attrs`
_EMPTY_TABLE = pd.DataFrame()
_SUPPORTED_PACKAGES = ("", "base", "stats", "splines")
_PYTHON_MODULES = ("np", "numpy", "math")
_R_NAME_BY_PYTHON_NAME = {
    "absolute": "abs", "fabs": "abs", "ceil": "ceiling", "std": "sd", "where": "ifelse",
    "minimum": "pmin", "maximum": "pmax", "isnan": "is.na", "power": "^", "pow": "^",
    "arcsin": "asin", "arccos": "acos", "arctan": "atan",
    "arcsinh": "asinh", "arccosh": "acosh", "arctanh": "atanh",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class FormulaEnvironment:
    """A formula's R environment, which evaluates the nodes that the data frame cannot resolve."""

    evaluate_node: Callable[[Node, pd.DataFrame], VectorValue]

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # pandas deep-copies `attrs` in every operation


def evaluate_with_bindings(node: Node, bindings: Mapping[str, object]) -> VectorValue:
    """Evaluate `node` without a data frame; `bindings` maps names to numbers or vectors."""
    return FormulaEvaluator(None, variables=bindings).evaluate_expression(node)


class FormulaEvaluator:
    """An evaluator of expressions on `data`.

    Pass the `transform_states` of the evaluator that fitted a model to transform new data with
    the fitted centres, bases and levels.
    """

    def __init__(
        self,
        data: pd.DataFrame | None,
        transform_states: dict[Node, TransformState] | None = None,
        variables: Mapping[str, object] | None = None,
    ) -> None:
        self.data = _EMPTY_TABLE if data is None else data
        self.variables = variables or {}
        self.columns = {} if data is None else {str(name): name for name in data.columns.tolist()}
        self.environment: FormulaEnvironment | None = self.data.attrs.get(ENVIRONMENT_ATTRIBUTE)
        self.transform_states = {} if transform_states is None else transform_states
        self.max_sequence_length = max(len(self.data), 100_000)  # for a range such as 1:10

    def evaluate_per_row(self, node: Node) -> VectorValue:
        """Evaluate `node`, and check that the result has one element per row."""
        value = self.evaluate_expression(node)
        if np.shape(get_backing_array(value))[:1] != (len(self.data),):
            raise FormulaError(f"{deparse_expression(node)} does not give one value for each row.")
        return value

    def evaluate_expression(self, node: Node) -> VectorValue:
        """Evaluate `node`, prefixing an error message with the expression."""
        if isinstance(node, Name):
            return self._evaluate_node(node)
        try:
            with np.errstate(all="ignore"):  # log(-1) is NaN and 1/0 is Inf, as in R
                return self._evaluate_node(node)
        except OlslabError as error:
            raise type(error)(f"In {deparse_expression(node)}: {error}") from None

    def _evaluate_node(self, node: Node) -> VectorValue:
        if self.environment and self._requires_environment(node):
            return self.environment.evaluate_node(node, self.data)
        match node:
            case Name():
                return self._evaluate_name(node)
            case Subscript(_, bracket):
                raise FormulaError(f"{bracket!r} is not supported in a formula")
            case Constant(None) | UnaryOperation("~"):
                raise FormulaError(f"{deparse_expression(node)!r} is not supported here")
            case OperatorChain(first, rest):
                value = self._evaluate_node(first)
                for operator, operand in rest:
                    value = apply_binary_operator(
                        operator, value, self._evaluate_node(operand), self.max_sequence_length
                    )
                return value
            case Constant(str(text)):
                return CharacterVector(np.asarray(0), (normalize_text(text),))
            case Constant(bool(flag)):
                return LogicalVector(np.asarray(float(flag)))
            case Constant(number):
                return np.asarray(number)
            case UnaryOperation(operator, operand):
                return apply_unary_operator(operator, self._evaluate_node(operand))
        return self._evaluate_call(node)

    def _requires_environment(self, node: Node) -> bool:
        match node:
            case Name(name, owner):
                return bool(owner) or resolve_column_name(name, self.columns) not in self.columns
            case Call(function):
                return function.rpartition("::")[2] not in FORMULA_FUNCTIONS
        return isinstance(node, Subscript)

    def _evaluate_call(self, call: Call) -> VectorValue:
        package, _, function = call.function.rpartition("::")
        if function not in FORMULA_FUNCTIONS or package not in _SUPPORTED_PACKAGES:
            raise FormulaError(
                f"the function {call.function}() is not supported. {_suggest_function(call)}"
            )
        arguments: ArgumentList = []
        element_count = 0
        for keyword, argument in call.arguments:
            if function == "C" and arguments and isinstance(argument, Name):  # such as contr.sum
                argument = Constant(argument.name, "")
            elif function == "cbind" and isinstance(argument, Name):
                keyword = keyword or argument.name
            arguments.append((keyword, value := self._evaluate_node(argument)))
            element_count += get_backing_array(value).size
            if element_count > MAX_ARGUMENT_COLUMN_COUNT * self.max_sequence_length:
                raise FormulaError(f"the arguments of {call.function}() are past the size limit")
        transform_state = self.transform_states.setdefault(call, {})
        result = call_with_r_arguments(
            FORMULA_FUNCTIONS[function], arguments, transform_state=transform_state
        )
        if isinstance(result, Factor) and self._has_integer_column_argument(call):
            # R labels the integer 100000 in full, but the same double as 1e+05.
            levels = (f"{float(level):.0f}" if "e+" in level else level for level in result.levels)
            return replace(result, levels=tuple(levels))
        return result

    def _has_integer_column_argument(self, call: Call) -> bool:
        match call.arguments:
            case [(_, Name() as column)] if column in self.transform_states:
                return self.transform_states[column].get("integer", False)
        return False

    def _evaluate_name(self, node: Name) -> VectorValue:
        name = resolve_column_name(node.name, self.columns)
        if node.name in self.variables and name not in self.columns:
            value = self.variables[node.name]
            if isinstance(value, LogicalVector | DateVector | Factor):
                return value
            return np.asarray(value, dtype=float)
        state = self.transform_states.get(node)
        # A column named T shadows TRUE, but only if the fitted data had that column.
        is_column = name in self.columns if state is None else bool(state)
        if name in BUILTIN_CONSTANTS and not is_column:
            self.transform_states[node] = {}
            return BUILTIN_CONSTANTS[name]
        if name not in self.columns:
            suggestion = format_suggestion(name, self.columns)
            raise FormulaError(f"The data has no column {name!r}. {suggestion}")
        column = self.data[self.columns[name]]
        if isinstance(column, pd.DataFrame):
            raise DataError(f"The data has several columns named {name!r}.")
        vector = convert_series_to_vector(column)
        if state is None:
            self.transform_states[node] = {"like": vector, "integer": column.dtype.kind in "iu"}
            return vector
        try:
            return _coerce_to_fitted_type(vector, state["like"])
        except OlslabError as error:
            raise DataError(f"In {name}: {error}") from None


def _suggest_function(call: Call) -> str:
    """Return a sentence with R's form of a call such as np.log(x), or else the known functions."""
    module, _, name = call.function.partition(".")
    if module in _PYTHON_MODULES:
        name = _R_NAME_BY_PYTHON_NAME.get(name, name)
        operands = [
            f"({deparse_expression(x)})" if isinstance(x, OperatorChain) else deparse_expression(x)
            for _, x in call.arguments
        ]
        if name == "square":
            name, operands = "^", [*operands, "2"]
        if name == "^" and len(operands) == 2:
            return f"A formula is R code: write I({operands[0]}^{operands[1]})."
        if name in FORMULA_FUNCTIONS:
            return f"A formula is R code: write {deparse_expression(replace(call, function=name))}."
    return f"A formula can call {', '.join(sorted(FORMULA_FUNCTIONS, key=str.lower))}."


def _coerce_to_fitted_type(value: VectorValue, fitted_value: VectorValue) -> VectorValue:
    """Coerce a column of new data to the type that it had when the model was fitted."""
    if isinstance(fitted_value, DateVector) and not isinstance(value, LogicalVector):
        return coerce_to_dates(value, fitted_value.units_per_day, fitted_value.time_zone)
    if not isinstance(fitted_value, Factor):
        is_logical = isinstance(fitted_value, LogicalVector)
        if compute_missing_mask(value).all():
            missing_values = np.full(len(get_backing_array(value)), np.nan)
            return LogicalVector(missing_values) if is_logical else missing_values
        if type(value) is not type(fitted_value):
            expected_type = "TRUE or FALSE" if is_logical else "numbers"
            raise DataError(f"the column must hold {expected_type}, as it did in the fitted data.")
        return value
    factor = value if isinstance(value, Factor) else coerce_to_factor(value)
    if isinstance(fitted_value, CharacterVector):
        return CharacterVector(factor.codes, factor.levels)
    if isinstance(fitted_value, LabelledFactor) and set(factor.levels) - set(fitted_value.levels):
        labels = {
            format_level_label(code): label for label, code in fitted_value.code_by_label.items()
        }
        factor = Factor(factor.codes, tuple(labels.get(code, code) for code in factor.levels))
    return replace(fitted_value, codes=factor.align_to_fitted_levels(fitted_value.levels).codes)
