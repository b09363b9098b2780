"""Predict what a statement may print, draw or call, given the functions defined so far."""

from contextlib import suppress

from olslab.errors import OlslabError
from olslab.interpreter.evaluator import OPERATOR_NAMES
from olslab.interpreter.execution import side_effects
from olslab.interpreter.execution.script import ScriptInterpreter
from olslab.interpreter.execution.state import SessionState
from olslab.interpreter.objects import BuiltinReference, RClosure, RDataFrame, RList, UnknownValue
from olslab.r.syntax.nodes import Call, Name, Node

_RANDOM_BASE_FUNCTIONS = ("sample", "sample.int", "set.seed", "load")
_DETERMINISTIC_PACKAGES = ("base", "utils", "readr", "readxl", "purrr")  # of stateful builtins


class EffectTracker(ScriptInterpreter):
    """An interpreter that records where closures are stored, and what they may change."""

    def __init__(self, global_environment: dict[str, object]) -> None:
        super().__init__(global_environment)
        self.state = SessionState()

    def _record_functions(self, node: Node) -> None:
        """Record where the closures of an executed statement may be stored, and their effects."""
        if not self._may_call_closure(node) and not self._has_function_alias(node):
            return
        state = self.state
        state.superassigned_names |= side_effects.collect_function_side_effects(node)
        state.has_printing_function |= side_effects.defines_printing_function(node)
        targets = (target for target, _ in side_effects.iter_assignments(node))
        names = {side_effects.resolve_assignment_target(target)[0] or "" for target in targets}
        for name in names | state.superassigned_names:
            value = self.global_environment.get(name)
            if isinstance(value, RClosure | BuiltinReference):
                self.calls.function_names.add(name)
            if isinstance(value, RClosure | BuiltinReference | RList | UnknownValue):
                state.function_holders.add(name)

    def _has_function_alias(self, node: Node) -> bool:
        return any(
            isinstance(target, Name)
            and isinstance(self.variables.get(target.name), BuiltinReference)
            for target, _ in side_effects.iter_assignments(node)
        )

    def _may_call_closure(self, node: Node) -> bool:
        names = side_effects.collect_mentioned_names(node)
        return "function" in names or bool(names & self.state.function_holders)

    def _may_draw_random_numbers(self, node: Node) -> bool:
        return not all(map(self._is_deterministic, side_effects.collect_used_functions(node)))

    def _is_deterministic(self, function_name: str) -> bool:
        if function_name in self.calls.function_names or function_name in _RANDOM_BASE_FUNCTIONS:
            return False
        if builtin := self.builtins.get(function_name):
            return not builtin.stateful or builtin.package in _DETERMINISTIC_PACKAGES
        return function_name in OPERATOR_NAMES or side_effects.is_deterministic_function(
            function_name
        )

    def _has_user_function_call(self, node: Node) -> bool:
        return bool(side_effects.collect_called_functions(node) & self.calls.function_names)

    def _is_invisible(self, node: Node) -> bool:
        """Predict whether `node` prints nothing, for the case that it cannot be evaluated."""
        if not isinstance(node, Call):
            return side_effects.contains_assignment_pipe(node)
        if side_effects.is_function_definition(node):
            return True
        if side_effects.has_printing_call(node) or (
            self.state.has_printing_function and self._may_call_closure(node)
        ):
            return False
        name = node.function.rpartition("::")[2]
        if name in ("with", "{", "suppressWarnings", "suppressMessages") and node.arguments:
            return self._is_invisible(node.arguments[-1][1])
        return name in ("<-", "<<-") or (name in self.builtins and self.builtins[name].invisible)

    def _is_skippable(self, node: Node) -> bool:
        """Return whether `node` only draws or loads a package, so the code around it can run."""
        name = side_effects.find_silent_function(node)
        if name is None or self.find_function(name) or any(side_effects.iter_assignments(node)):
            return False
        return not (self.state.has_printing_function and self._may_call_closure(node))

    def _invalidate_target(self, target: Node, unknown: UnknownValue) -> None:
        """Invalidate the variable or, if `target` is one column of it, only that column."""
        name, column_name = side_effects.resolve_assignment_target(target)
        if name is None:
            return
        value = None
        if column_name is not None:
            with suppress(OlslabError):
                value = self.look_up_variable(name)
        if column_name is not None and isinstance(value, RDataFrame):
            self.global_environment[name] = value.with_column(column_name, unknown)
        else:
            self.global_environment[name] = unknown
