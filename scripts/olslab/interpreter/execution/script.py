"""Evaluate the language of scripts: assignments, closures, and the visibility of results."""

from collections import ChainMap
from collections.abc import MutableMapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self, override
from weakref import WeakValueDictionary

from olslab.errors import FormulaError
from olslab.formula.functions import FORMULA_FUNCTIONS
from olslab.interpreter import replacement
from olslab.interpreter.arguments import parse_string_argument
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.dispatch import (
    GENERIC_FUNCTIONS,
    find_method,
    list_dispatch_classes,
    substitute_embraced_arguments,
)
from olslab.interpreter.execution.injection import INJECTING_PACKAGES, inject_arguments
from olslab.interpreter.execution.scopes import (
    DOTS_NAME,
    CallFrame,
    ControlTransferError,
    Promise,
    PromisedArguments,
    iter_scopes,
    match_parameters,
)
from olslab.interpreter.execution.side_effects import collect_called_functions
from olslab.interpreter.objects import (
    BuiltinReference,
    RArguments,
    RClosure,
    RFormula,
    RValue,
    UnknownValue,
    convert_to_r_value,
)
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import (
    EMPTY_ARGUMENT,
    Call,
    Constant,
    Name,
    Node,
    Subscript,
    collect_variable_names,
)
from olslab.r.values import CharacterVector

_DOTS = Name(DOTS_NAME)
_MISSING_ARGUMENT = UnknownValue("an argument with no default is missing")


@dataclass
class CallState:
    """The mutable state that an interpreter shares with its copies for other scopes."""

    is_visible: bool = True  # whether the last value would be printed at the prompt
    function_names: set[str] = field(default_factory=set)  # that the script may have defined
    captured_frames: WeakValueDictionary[int, CallFrame] = field(
        default_factory=WeakValueDictionary
    )


class ScriptInterpreter(Interpreter):
    """An interpreter with variables that can be assigned. Each call runs in a copy of it."""

    is_stateful = True
    variables: MutableMapping[str, object]

    def __init__(self, global_environment: dict[str, object]) -> None:
        self.global_environment = global_environment
        self.search_path = ChainMap(global_environment)
        super().__init__(self.search_path)
        self.calls = CallState()
        self.frame: CallFrame | None = None

    @property
    def is_global_scope(self) -> bool:
        return self.variables is self.search_path

    def with_frame(self, frame: CallFrame, parent: MutableMapping[str, object]) -> Self:
        """Return an interpreter whose local variables are `frame`, enclosed by `parent`."""
        scoped = copy(self)
        scoped.frame, scoped.variables = frame, ChainMap(frame, parent)
        return scoped

    @override
    def evaluate_expression(self, node: Node) -> RValue:
        try:
            return super().evaluate_expression(node)
        except ControlTransferError as transfer:
            raise FormulaError(f"`{transfer.keyword}` is outside a loop or function") from None

    @override
    def evaluate_argument(self, node: Node | None) -> RValue:
        value = super().evaluate_argument(node)
        if isinstance(value, RFormula):
            self.check_formula_scope(value)
        return value

    def check_formula_scope(self, formula: RFormula) -> None:
        """Refuse a formula whose variables differ between this scope and its own, which R uses."""
        for name in collect_called_functions(formula.node).intersection(FORMULA_FUNCTIONS):
            if self.find_function(name):
                raise FormulaError(f"a formula calls {name}(), which the document redefines")
        if formula.environment is None or formula.environment is self.variables:
            return
        for name in collect_variable_names(formula.node):
            if formula.environment.get(name) is not self.variables.get(name):
                raise FormulaError(f"a formula is used in a scope that has another {name}")

    @override
    def evaluate_node(self, node: Node) -> RValue:
        value = super().evaluate_node(node)
        if isinstance(node, Call):
            return value
        self.calls.is_visible = True
        if isinstance(value, RFormula) and value.node is node:
            return replace(value, environment=self.variables)
        return value

    @override
    def resolve_unbound_name(self, name: str) -> RValue:
        if name in ("break", "next"):
            raise ControlTransferError(name, self.frame)
        return super().resolve_unbound_name(name)

    def find_function(self, name: str) -> RClosure | BuiltinReference | None:
        """Return the script's function of this name. As in R, other values do not mask one."""
        if name not in self.variables:
            return None
        for scope in iter_scopes(self.variables):
            value = scope.get(name)
            if isinstance(value, Promise):
                value = value.force_value()
            if isinstance(value, RClosure | BuiltinReference):
                return value
            if isinstance(value, UnknownValue) and (
                name in self.calls.function_names or name not in self.builtins
            ):
                raise value.build_error()
        return None

    @override
    def _apply_operator(self, operator: str, left: RValue, right: Node) -> RValue:
        if function := self.find_function(operator):
            return self.call_function(function, [(None, left), (None, self.evaluate_node(right))])
        return super()._apply_operator(operator, left, right)

    @override
    def _evaluate_call(self, call: Call) -> RValue:
        match call.function, call.arguments:
            case "<-" | "<<-", [(_, target), (_, source)]:
                value = self.evaluate_node(source)
                self.assign_target(target, value, is_enclosing=call.function == "<<-")
                self.calls.is_visible = False
                return value
            case "function", _:
                if self.frame is not None:
                    self.calls.captured_frames[id(self.frame)] = self.frame
                self.calls.is_visible = True
                return RClosure(call, self.variables)
            case "method", [(_, callee), *arguments]:
                function, call = self.evaluate_node(callee), Call("method", tuple(arguments))
                if not isinstance(function, RClosure | BuiltinReference):
                    raise FormulaError(f"{deparse_expression(callee)} is not a function")
            case _:
                function = self.find_function(call.function)
        if isinstance(function, RClosure):
            return self.call_closure(function, self._build_promises(call))
        if isinstance(function, BuiltinReference):
            call = Call(function.name, call.arguments)
        if self._has_methods(call):
            promises = self._build_promises(call)
            if method := find_method(call.function, promises[0][1].force_value(), self):
                return self.call_closure(method, promises)
            values = [(keyword, promise.force_value()) for keyword, promise in promises]
            value = self.call_builtin(call.function, values, call)
        else:
            value = self._call_builtin_node(call)
        if not (builtin := self.builtins[call.function]).keeps_visibility:
            self.calls.is_visible = not builtin.invisible
        return value

    def _has_methods(self, call: Call) -> bool:
        """Return whether `call` is of a generic for which the script defines a method."""
        if (
            call.function not in GENERIC_FUNCTIONS
            or not call.arguments
            or call.arguments[0][1] == _DOTS
        ):
            return False
        return any(name.startswith(f"{call.function}.") for name in self.calls.function_names)

    def _call_builtin_node(self, call: Call) -> RValue:
        """Call a builtin, replacing `...` with the arguments that it stands for."""
        builtin = self.builtins.get(call.function)
        if (
            self.frame is not None
            and builtin
            and builtin.quoting
            and builtin.package not in ("base", "stats")
        ):
            call = substitute_embraced_arguments(call, self)
        if builtin and builtin.quoting and builtin.package in INJECTING_PACKAGES:
            call = inject_arguments(call, self)
        if not self.has_builtin(call.function) or all(x != _DOTS for _, x in call.arguments):
            return super()._evaluate_call(call)
        promises = self._build_promises(call)
        expanded = Call(call.function, tuple((key, x.node or _DOTS) for key, x in promises))
        if not self.builtins[call.function].quoting:
            arguments = [(key, promise.force_value()) for key, promise in promises]
            return self.call_builtin(call.function, arguments, expanded)
        if not all(x.interpreter is self or isinstance(x.node, Constant) for _, x in promises):
            raise FormulaError(f"`...` in {call.function}() is supported for constants only")
        return super()._evaluate_call(expanded)

    def _build_promises(self, call: Call) -> PromisedArguments:
        promises: list[tuple[str | None, Promise]] = []
        for keyword, node in call.arguments:
            if node != _DOTS:
                promises.append((keyword, Promise(node, self)))
            elif isinstance(dots := self.variables.get(DOTS_NAME), list):
                promises += dots
            else:
                raise FormulaError("`...` is used outside a function that has it")
        return promises

    @override
    def call_function(self, function: RValue, arguments: RArguments) -> RValue:
        if isinstance(function, CharacterVector):
            function = self.find_function(parse_string_argument(function, "FUN")) or function
        if isinstance(function, RClosure):
            promises = [(key, Promise(None, None, value)) for key, value in arguments]
            return self.call_closure(function, promises)
        return super().call_function(function, arguments)

    @override
    def call_builtin(
        self, qualified_name: str, arguments: RArguments, call_node: Call | None = None
    ) -> RValue:
        if self.calls.function_names and arguments:
            for r_class in list_dispatch_classes(arguments[0][1]):
                if (method := f"{qualified_name}.{r_class}") in self.calls.function_names:
                    raise FormulaError(f"the document's own method {method}() is not followed")
        return super().call_builtin(qualified_name, arguments, call_node)

    def call_closure(self, closure: RClosure, arguments: PromisedArguments) -> RValue:
        self.step_budget.check_limits()
        self.step_budget.add_steps(len(arguments))
        *parameters, (_, body) = closure.definition.arguments
        matched, dots = match_parameters([str(name) for name, _ in parameters], arguments)
        frame = CallFrame()
        frame.supplied_arguments = {x: y for x, y in matched.items() if y.node != EMPTY_ARGUMENT}
        frame.defaults, frame.arguments = dict(parameters), arguments
        callee = self.with_frame(frame, closure.environment)
        for name, default in parameters:
            if name == DOTS_NAME:
                frame[name] = dots
            else:
                fallback = (
                    _MISSING_ARGUMENT if default == EMPTY_ARGUMENT else Promise(default, callee)
                )
                frame[str(name)] = frame.supplied_arguments.get(str(name), fallback)
        try:
            return callee.evaluate_node(body)
        except ControlTransferError as transfer:
            if transfer.keyword != "return" or transfer.frame is not frame:
                raise
            return transfer.value

    def assign_target(self, target: Node, value: RValue, is_enclosing: bool = False) -> None:
        """Assign as R does: `f(x) <- value` is `x <- "f<-"(x, value)`, and so for subscripts.

        With `is_enclosing`, the variable is read and assigned in an enclosing scope, as by `<<-`.
        """
        match target:
            case Name(name, None) | Constant(str(name)):
                scope = self._find_enclosing_scope(name) if is_enclosing else self.variables
                scope[name] = value
                return
            case Name(name, str(owner)):
                inner: Node = Name(owner)
                container = self._read_target(inner, is_enclosing)
                updated = replacement.replace_element(
                    container, [convert_to_r_value(name)], value, "$"
                )
            case Subscript(inner, bracket, index_nodes):
                container = self._read_target(inner, is_enclosing)
                indices = [self._evaluate_index(index) for _, index in index_nodes]
                if bracket == "[":
                    updated = replacement.replace_subset(container, indices, value)
                else:
                    updated = replacement.replace_element(container, indices, value, bracket)
            case Call(function, [(None, inner), *options]):
                container = self._read_target(inner, is_enclosing)
                arguments = [(None, container), *((k, self.evaluate_node(x)) for k, x in options)]
                if setter := self.find_function(f"{function}<-"):
                    updated = self.call_function(setter, [*arguments, ("value", value)])
                else:
                    updated = self.call_builtin(f"{function}<-", [*arguments, (None, value)])
            case _:
                raise FormulaError(f"{deparse_expression(target)} cannot be assigned to")
        self.account_for_value(updated)
        self.assign_target(inner, updated, is_enclosing)

    def _read_target(self, target: Node, is_enclosing: bool) -> RValue:
        variable = target
        while isinstance(variable, Subscript | Call):
            if isinstance(variable, Call) and not variable.arguments:
                break
            variable = (
                variable.target if isinstance(variable, Subscript) else variable.arguments[0][1]
            )
        if is_enclosing and isinstance(variable, Name) and not self.is_global_scope:
            name = variable.owner or variable.name
            if name in next(iter_scopes(self.variables)):
                raise FormulaError(
                    f"`<<-` to a part of {name} is not supported beside a local {name}"
                )
        return self.evaluate_node(target)

    def _find_enclosing_scope(self, name: str) -> MutableMapping[str, object]:
        _, *scopes = iter_scopes(self.variables)
        return next((scope for scope in scopes if name in scope), self.global_environment)
