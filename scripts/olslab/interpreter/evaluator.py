"""Evaluate R expressions on every type of `RValue`, calling the registered builtins."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from string import ascii_lowercase, ascii_uppercase
from typing import Self

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import FormulaError, OlslabError, format_suggestion
from olslab.formula.arguments import call_with_r_arguments
from olslab.formula.evaluator import BUILTIN_CONSTANTS
from olslab.formula.functions import ELEMENTWISE_FUNCTIONS
from olslab.formula.operators import apply_unary_operator
from olslab.interpreter import indexing
from olslab.interpreter.arguments import (
    parse_condition,
    parse_flag_argument,
    parse_string_argument,
    resolve_function_name,
)
from olslab.interpreter.arithmetic import apply_recycling_operator
from olslab.interpreter.attributes import copy_attributes, raise_unsupported_printout
from olslab.interpreter.execution.scopes import Promise
from olslab.interpreter.execution.steps import MAX_EXPRESSION_STEPS, StepBudget, estimate_step_count
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    MAX_VECTOR_LENGTH,
    VECTOR_TYPES,
    BuiltinReference,
    PrintMethod,
    QuotedArguments,
    RArguments,
    RDataFrame,
    RFormula,
    RMatrix,
    RValue,
    UnknownValue,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    strip_attributes,
)
from olslab.interpreter.registry import Builtin, resolve_method
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import (
    EMPTY_ARGUMENT,
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    Subscript,
    UnaryOperation,
)
from olslab.r.syntax.parser import OPERATOR_PRECEDENCE
from olslab.r.values import (
    CharacterVector,
    LogicalVector,
    VariableMatrix,
    check_equal_lengths,
    get_backing_array,
)
lazy from olslab.interpreter.builtins import BUILTIN_REGISTRY

MAX_ARGUMENT_ELEMENT_COUNT = 4 * MAX_VECTOR_LENGTH  # summed over the arguments of one call
_MONTH_NAMES = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
]  # fmt: skip
CHARACTER_CONSTANTS: dict[str, Sequence[str | None]] = {
    "letters": list(ascii_lowercase),
    "LETTERS": list(ascii_uppercase),
    "NA_character_": [None],
    "month.name": _MONTH_NAMES,
    "month.abb": [month[:3] for month in _MONTH_NAMES],
}
OPERATOR_NAMES = {*OPERATOR_PRECEDENCE, "[", "[["} - {"~"}  # that are functions too
_COLUMNWISE_FUNCTIONS = {*ELEMENTWISE_FUNCTIONS, "log", "round"}
_ATTRIBUTE_PRESERVING_FUNCTIONS = {
    *_COLUMNWISE_FUNCTIONS,
    "I",
    "pmin",
    "pmax",
    "factor",
    "as.factor",
}


@dataclass
class ROptions:
    """The settings of options(). `digits` is None until the code sets it."""

    digits: int | None = None
    contrasts: tuple[str, str] | UnknownValue = ("contr.treatment", "contr.poly")
    na_action: UnknownValue | None = None  # set once na.action may have changed
    legacy_features: frozenset[str] = frozenset()  # functions that act as in an earlier R
    queried_features: set[str] = field(default_factory=set)

    def is_legacy(self, feature: str) -> bool:
        """Return whether `feature` acts as in an earlier R, and record that it was queried."""
        self.queried_features.add(feature)
        return feature in self.legacy_features


@dataclass(frozen=True)
class LazyColumn:
    """A binding to a column, which is converted to a vector only on access."""

    frame: RDataFrame
    name: str


def load_builtin_registry() -> Mapping[str, Builtin]:
    """Import the builtins on first use, and return them by name and by "package::name"."""
    return BUILTIN_REGISTRY


class Interpreter:
    """A stateless evaluator: it assigns no variable and reads no file, unlike `RSession`."""

    is_stateful = False

    def __init__(self, variables: Mapping[str, object]) -> None:
        self.variables = variables
        self.builtins = load_builtin_registry()
        self.options = ROptions()
        self.step_budget = StepBudget(MAX_EXPRESSION_STEPS, MAX_EXPRESSION_STEPS)

    def evaluate_expression(self, node: Node) -> RValue:
        """Evaluate a top-level expression, adding it to the message of any `OlslabError`."""
        try:
            with np.errstate(all="ignore"):  # log(-1) is NaN and 1/0 is Inf, as in R
                return self.evaluate_node(node)
        except OlslabError as error:
            raise self.annotate_error(error, node) from None
        except RecursionError:
            raise FormulaError("the calls nest too deeply") from None

    def evaluate_argument(self, node: Node | None) -> RValue:
        """Evaluate an argument of a quoting builtin. An omitted argument is NULL."""
        return None if node is None else self.evaluate_node(node)

    def annotate_error(self, error: OlslabError, node: Node) -> OlslabError:
        message = str(error).rstrip(".")
        terminator = "" if message.endswith("?") else "."
        return type(error)(f"In {deparse_expression(node)[:200]}: {message}{terminator}")

    def with_variables(self, variables: Mapping[str, object]) -> Self:
        """Return an interpreter that resolves names among `variables` first."""
        scoped = copy(self)
        # A ChainMap writes only to its first mapping, so the others may be read-only.
        scoped.variables = ChainMap(dict(variables), self.variables)  # type: ignore[arg-type]
        return scoped

    def with_data_scope(self, frame: RDataFrame) -> Self:
        """Return an interpreter that resolves names among the columns of `frame` first."""
        return self.with_variables({name: LazyColumn(frame, name) for name in frame.names})

    def perturb_value[T](self, value: T) -> T:
        """Mark `value` as inexact. An `RSession` may perturb it by rounding error."""
        return value

    def perturb_within(self, values: np.ndarray, error_bound: float) -> np.ndarray:
        """Mark `values` as exact results that R approximates to within `error_bound`."""
        return values

    def fit_model(self, spec: ModelSpec, table: pd.DataFrame) -> Fit:
        return Fit(spec.fit_model(table), table, spec)

    def emit_printout(self, print_method: PrintMethod) -> None:
        """Record output that is a side effect, as of cat(). Only an `RSession` keeps it."""

    def has_builtin(self, qualified_name: str) -> bool:
        builtin = self.builtins.get(qualified_name)
        return builtin is not None and (self.is_stateful or not builtin.stateful)

    def look_up_variable(self, name: str) -> RValue:
        if name not in self.variables:
            return self.resolve_unbound_name(name)
        value = self.variables[name]
        if isinstance(value, Promise):
            return value.force_value()
        if isinstance(value, LazyColumn):
            return value.frame.get_field(name)
        return RModel(value) if isinstance(value, Fit) else convert_to_r_value(value)

    def resolve_unbound_name(self, name: str) -> RValue:
        if name in BUILTIN_CONSTANTS:
            return BUILTIN_CONSTANTS[name]
        if name in CHARACTER_CONSTANTS:
            return convert_to_r_value(CHARACTER_CONSTANTS[name])
        if name in self.builtins or name in OPERATOR_NAMES:
            return BuiltinReference(name)
        hint = format_suggestion(name, self.variables) if self.variables else ""
        raise FormulaError(f"there is no variable {name!r}. {hint}".strip())

    def account_for_value(self, value: RValue) -> None:
        """Count a new value against the limits."""
        self.step_budget.add_steps(estimate_step_count(value))

    def evaluate_node(self, node: Node) -> RValue:
        value = self._dispatch_node(node)
        if isinstance(node, Name | Constant):
            self.step_budget.add_steps(estimate_step_count(value))
        else:
            self.account_for_value(value)
        return value

    def _dispatch_node(self, node: Node) -> RValue:
        if isinstance(node, Name):  # half of all nodes, and faster than the match statement
            if node.owner is None:
                return self.look_up_variable(node.name)
            owner = self.look_up_variable(node.owner)
            return self._apply_subscript(owner, "$", [convert_to_r_value(node.name)])
        match node:
            case Constant(_, "NA"):  # logical, unlike NaN and NA_real_
                return LogicalVector(np.asarray(np.nan))
            case Constant(value):
                return _convert_constant(value)
            case UnaryOperation("~") | OperatorChain(_, [("~", _)]):
                return RFormula(node)
            case UnaryOperation("(", operand):
                return self.evaluate_node(operand)
            case UnaryOperation(operator, operand):
                operand_value = self.evaluate_node(operand)
                vector = apply_unary_operator(operator, flatten_to_vector(operand_value))
                return copy_attributes(operand_value, vector)
            case OperatorChain(first, rest):
                result = self.evaluate_node(first)
                for operator, operand in rest:
                    result = self._apply_operator(operator, result, operand)
                return result
            case Subscript():
                return self._evaluate_subscript(node)
            case _:
                return self._evaluate_call(node)

    def _apply_operator(self, operator: str, left: RValue, right: Node) -> RValue:
        if operator in ("&&", "||") and flatten_to_numeric(left).size == 1:
            is_known = not np.isnan(flatten_to_numeric(left)).item()
            if is_known and parse_condition(left) == (operator == "||"):
                return convert_to_r_value(operator == "||")
        result = apply_recycling_operator(operator, left, self.evaluate_node(right))
        return self.perturb_value(result) if operator in ("%*%", "^") else result

    def _evaluate_index(self, node: Node) -> indexing.RIndex:
        return indexing.ALL_INDICES if node == EMPTY_ARGUMENT else self.evaluate_node(node)

    def _evaluate_subscript(self, node: Subscript) -> RValue:
        indices = [self._evaluate_index(index) for key, index in node.arguments if key != "drop"]
        drop = parse_flag_argument(self.evaluate_argument(dict(node.arguments).get("drop")), True)
        if drop and len(indices) == 1 < len(node.arguments):
            raise FormulaError("dropping levels with `[ ]` is not supported")
        return self._apply_subscript(self.evaluate_node(node.target), node.bracket, indices, drop)

    def _apply_subscript(
        self, target: RValue, bracket: str, indices: Sequence[indexing.RIndex], drop: bool = True
    ) -> RValue:
        if isinstance(target, RModel):
            component = self._apply_subscript(target.components, bracket, indices, drop)
            return self.perturb_value(component)
        if bracket == "$" and isinstance(name := indices[0], CharacterVector):
            return indexing.extract_field(target, parse_string_argument(name, "name"))
        if bracket == "[[":
            return indexing.extract_element(target, indices)
        return indexing.extract_subset(target, indices, drop)

    def _evaluate_call(self, call: Call) -> RValue:
        if not self.has_builtin(call.function):
            raise FormulaError(f"{call.function}() is not supported")
        if self.builtins[call.function].quoting:
            return self.call_quoting_builtin(call.function, call.arguments, call)
        arguments, element_count = [], 0
        for keyword, node in call.arguments:
            arguments.append((keyword, value := self.evaluate_node(node)))
            if isinstance(value, VECTOR_TYPES):
                element_count += get_backing_array(strip_attributes(value)).size
            if element_count > MAX_ARGUMENT_ELEMENT_COUNT:
                raise FormulaError(f"the arguments of {call.function}() are past the size limit")
        return self.call_builtin(call.function, arguments, call)

    def call_function(self, function: RValue, arguments: RArguments) -> RValue:
        """Call a function value, or the function that a string names, as R's match.fun() does."""
        self.step_budget.check_limits()
        name, values = resolve_function_name(function), [value for _, value in arguments]
        self.step_budget.add_steps(sum(map(estimate_step_count, values)))
        if name in ("[", "[[") and values and not any(keyword for keyword, _ in arguments):
            result = self._apply_subscript(values[0], name, values[1:])
        elif name in OPERATOR_NAMES and len(values) == 2:
            result = apply_recycling_operator(name, values[0], values[1])
        else:
            result = self.call_builtin(name, arguments)
        self.account_for_value(result)
        return result

    def call_quoting_builtin(
        self, qualified_name: str, arguments: QuotedArguments, call_node: Call
    ) -> RValue:
        """Call a builtin that takes its arguments unevaluated."""
        builtin = self.builtins[qualified_name]
        result = self._invoke_builtin(builtin, qualified_name, arguments, call_node)
        return self.perturb_value(result) if builtin.inexact else result

    def call_builtin(
        self, qualified_name: str, arguments: RArguments, call_node: Call | None = None
    ) -> RValue:
        """Call a builtin on evaluated arguments. A generic dispatches on the first one's class."""
        if not self.has_builtin(qualified_name) or self.builtins[qualified_name].quoting:
            raise FormulaError(f"{qualified_name}() is not supported here")
        name = qualified_name.rpartition("::")[2]
        builtin = resolve_method(self.builtins[qualified_name], name, arguments)
        first = arguments[0][1] if arguments else None
        if builtin.nonempty and _is_empty_vector(first):
            raise FormulaError(f"{name}() of an empty vector is not supported")
        if builtin.same_length:
            check_equal_lengths(*(flatten_to_vector(value) for _, value in arguments))
        preserves_attributes = builtin.plain and name in _ATTRIBUTE_PRESERVING_FUNCTIONS
        if preserves_attributes and isinstance(first, RDataFrame):
            return self._apply_by_column(name, first, arguments[1:])
        if builtin.plain:
            arguments = [(keyword, flatten_to_vector(value)) for keyword, value in arguments]
        result = self._invoke_builtin(builtin, name, arguments, call_node)
        if preserves_attributes:
            result = copy_attributes(first, result)
        return self.perturb_value(result) if builtin.inexact else result

    def _invoke_builtin(
        self,
        builtin: Builtin,
        name: str,
        arguments: RArguments | QuotedArguments,
        call_node: Call | None,
    ) -> RValue:
        try:
            result = call_with_r_arguments(
                builtin.function,
                arguments,
                transform_state={},
                interpreter=self,
                code=call_node,
            )
        except FormulaError as error:
            if str(error).startswith(("the argument", "there are too")):
                raise FormulaError(f"in {name}(), {error}") from None
            raise
        if isinstance(result, VariableMatrix):
            return RMatrix(result.values, None, result.suffixes if any(result.suffixes) else None)
        return convert_to_r_value(result)

    def _apply_by_column(self, name: str, frame: RDataFrame, options: RArguments) -> RDataFrame:
        if name not in _COLUMNWISE_FUNCTIONS:
            raise FormulaError(f"{name}() of a whole data frame is not supported")
        result = frame
        for column_name in frame.names:
            column = self.call_builtin(name, [(None, frame.get_column(column_name)), *options])
            result = result.with_column(column_name, column)
        if frame.print_method is None:
            return result
        return RDataFrame(result.table, print_method=raise_unsupported_printout)


def _convert_constant(value: float | str | bool | None) -> RValue:
    if isinstance(value, str):
        return CharacterVector(np.asarray(0), (value,))
    if isinstance(value, bool):
        return LogicalVector(np.asarray(float(value)))
    return None if value is None else np.asarray(value)


def _is_empty_vector(value: RValue) -> bool:
    if isinstance(value, VECTOR_TYPES):
        return not get_backing_array(strip_attributes(value)).size
    return value is None
