"""Execute a script, statement by statement.

A statement that cannot be evaluated invalidates all that it may change, so no later value is stale.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import override

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.data.locations import list_builtin_datasets
from olslab.errors import FormulaError, OlslabError
from olslab.formula.evaluator import BUILTIN_CONSTANTS
from olslab.interpreter.attributes import (
    convert_to_time_series,
)
from olslab.interpreter.evaluator import CHARACTER_CONSTANTS, OPERATOR_NAMES, LazyColumn
from olslab.interpreter.execution import side_effects
from olslab.interpreter.execution.dispatch import find_method
from olslab.interpreter.execution.effect_tracking import EffectTracker
from olslab.interpreter.execution.memory import MemoryBudget
from olslab.interpreter.execution.perturbation import RoundoffPerturber
from olslab.interpreter.execution.scopes import iter_scopes
from olslab.interpreter.execution.state import StatementResult, find_root_cause, format_as_clause
from olslab.interpreter.execution.steps import MAX_SCRIPT_STEPS, MAX_STATEMENT_STEPS, StepBudget
from olslab.interpreter.file_access import DataLoader, FixedFileLoader
from olslab.interpreter.objects import (
    BuiltinReference,
    FailureCause,
    PrintMethod,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    UnknownValue,
    UnknownValueError,
    require_data_frame,
)
from olslab.interpreter.printing import build_printout
from olslab.interpreter.text_output import ConcatenatedText
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
)
from olslab.r.syntax.statements import Statement, build_call_node

_SKIPPED_PLOT = RList([], "plot", lambda digits: [])
_PATCHWORK_OPERATORS = ("+", "|", "/")  # these arrange plots
_SKIPPED_CALL_STEPS = 20
_FIT_STEPS = 100
SKIP_REASON = "a loop was skipped, as no output seemed to use it"
MAX_PRINTOUT_COUNT = 10_000  # of one statement
_DATASETS_NOT_IN_R = ("students", "sleep_pairs")
_TIME_SERIES_DATASETS = ("Seatbelts",)
_COMMON_VARIABLE_NAMES = ("data", "df", "fit")  # these are functions too, but rarely as values


class RSession(EffectTracker):
    """A stateful interpreter.

    A table in `pinned_bindings` replaces the code that loads it; later changes apply to it.
    """

    def __init__(
        self,
        data_loader: DataLoader,
        pinned_bindings: Mapping[str, pd.DataFrame],
        perturber: RoundoffPerturber | None = None,
        legacy_features: frozenset[str] = frozenset(),
    ) -> None:
        super().__init__(dict(pinned_bindings))
        self.step_budget = StepBudget(MAX_STATEMENT_STEPS, MAX_SCRIPT_STEPS)
        self.options.legacy_features = legacy_features
        self.data_loader = data_loader
        self.perturber = perturber
        self.pinned_bindings = pinned_bindings
        self.loaded_tables = dict(self.global_environment)  # each pinned table as it was loaded
        self.memory_budget = MemoryBudget(
            lambda: [*pinned_bindings.values(), *data_loader.table_cache.values()]
        )

    def execute_statement(self, statement: Statement, line_number: int) -> StatementResult:
        """Execute one statement. Any exception that this raises is an internal error."""
        try:
            result = self._run_statement(statement, line_number)
        except Exception as error:
            error.add_note(f"While executing line {line_number}: {statement.text[:200]}")
            raise
        self._record_functions(statement.node)
        if self.pinned_bindings:
            self.state.referenced_names |= side_effects.find_variables(statement.node)
        return result

    def _run_statement(self, statement: Statement, line_number: int) -> StatementResult:
        node = statement.node
        self.state.emitted_print_methods = []
        self.step_budget.start_statement()
        result = StatementResult(statement.text, [], is_invisible=self._is_invisible(node))
        if side_effects.is_plotting_call(node) and not self._has_user_function_call(node):
            cause = FailureCause(line_number, "plots are passed over")
            self.invalidate_bindings(node, f"line {line_number} is not followed", cause)
            return replace(result, failure_reason="plots are passed over", is_invisible=True)
        if side_effects.is_setup_call(node):
            return replace(result, is_invisible=True, is_output_ignored=True)
        if side_effects.is_environment_report(node) and not self._has_user_function_call(node):
            return replace(result, is_invisible=True, reports_environment=True)
        try:
            value = self.evaluate_expression(node)
            if self.calls.is_visible and (method := find_method("print", value, self)):
                printing_call = build_call_node("method", Name("method"), Name("x"))
                self.with_variables({"method": method, "x": value}).evaluate_expression(
                    printing_call
                )
                self.calls.is_visible = False
        except UnknownValueError as error:
            cause = find_root_cause(error) or FailureCause(line_number, str(error))
            self.invalidate_bindings(node, str(error), cause)
            return replace(result, failure_reason=str(error), root_cause=cause)
        except OlslabError as error:
            cause = FailureCause(line_number, reason := format_as_clause(error))
            self.invalidate_bindings(
                node, f"it depends on line {line_number}, where {reason}", cause
            )
            return replace(result, failure_reason=reason, root_cause=cause)
        print_methods = list(self.state.emitted_print_methods)
        is_time = isinstance(value, RList) and value.r_class == "proc_time"
        is_invisible = not self.calls.is_visible or value is _SKIPPED_PLOT or is_time
        result = replace(result, is_invisible=is_invisible, reports_environment=is_time)
        if not result.is_invisible:
            print_methods.append(partial(build_printout, value))
        return replace(
            result,
            print_methods=print_methods,
            digits=self.options.digits,
            is_output_ignored=side_effects.has_status_messages(node) and not print_methods,
            frame=value if isinstance(value, RDataFrame) and not result.is_invisible else None,
        )

    def skip_statement(self, statement: Statement, line_number: int) -> StatementResult | None:
        """Invalidate the targets of a statement without running it.

        Return None, and change nothing, if it may print or advance a known random stream.
        """
        node = statement.node
        is_seeded = not isinstance(self.state.random_stream, UnknownValue)
        may_draw = self._may_call_closure(node) or self._may_draw_random_numbers(node)
        may_print = self.state.has_printing_function or side_effects.has_printing_call(node)
        if (
            may_print
            or (is_seeded and may_draw)
            or (self._may_call_closure(node) and self.state.superassigned_names)
        ):
            return None
        self.invalidate_bindings(node, SKIP_REASON, FailureCause(line_number, SKIP_REASON))
        self._record_functions(node)
        self.state.referenced_names |= side_effects.find_variables(node)
        return StatementResult(statement.text, [], is_invisible=True)

    def fork_session(self) -> RSession:
        """Return an independent session with this one's current variables and options."""
        forked = RSession(self.data_loader, {}, self.perturber)
        forked.global_environment.update(self.search_path)
        forked.calls.function_names.update(self.calls.function_names)
        forked.options = replace(self.options)
        forked.state.unknown_globals = self.state.unknown_globals
        return forked

    def invalidate_bindings(
        self, node: Node, reason: str, root_cause: FailureCause | None = None
    ) -> None:
        """Mark as unknown every variable and setting that `node` may change."""
        unknown, state = UnknownValue(reason, root_cause), self.state
        called_functions = side_effects.collect_called_functions(node)
        if not side_effects.is_function_definition(node):
            may_call_closure = self._may_call_closure(node)
            may_draw = may_call_closure or self._may_draw_random_numbers(node)
            if may_draw and not isinstance(state.random_stream, UnknownValue):
                state.random_stream = unknown
            if may_call_closure:
                called_functions |= state.superassigned_names
                for name in state.superassigned_names:
                    self._invalidate_target(Name(name), unknown)
                    for frame in self.calls.captured_frames.values():
                        if name in frame:
                            frame[name] = unknown
            self._invalidate_settings(called_functions, node, unknown)
        for target, value in side_effects.iter_assignments(node):
            if (
                isinstance(target, Name)
                and not target.owner
                and target.name in self.pinned_bindings
            ):
                if value is None and "data" in called_functions:
                    self.global_environment[target.name] = self.loaded_tables[target.name]
                    continue
                if value is not None and self._is_table_load(target.name, value):
                    self._load_table(target.name, value)
                    continue
            self._invalidate_target(target, unknown)
            if isinstance(target, Name) and side_effects.can_be_function(value):
                self.calls.function_names.add(target.name)

    def _invalidate_settings(
        self, called_functions: set[str], node: Node, unknown: UnknownValue
    ) -> None:
        if called_functions & side_effects.ENVIRONMENT_MUTATORS:
            self.state.unknown_globals = unknown
            for scope in self.search_path.maps:
                stale = [name for name in scope if scope[name] is not self.loaded_tables.get(name)]
                scope.update(dict.fromkeys(stale, unknown))
        if side_effects.can_change_model_options(called_functions, node):
            self.options.contrasts = unknown
            if "na.action" in deparse_expression(node):
                self.options.na_action = unknown
        if called_functions & {"RNGkind", "RNGversion"} or (
            "set.seed" in called_functions and "kind" in deparse_expression(node)
        ):
            self.state.unknown_rng_kind = unknown
        if "attach" in called_functions:  # it may mask any column that was attached before
            for scope in self.search_path.maps[1:]:
                scope.update(dict.fromkeys(scope, unknown))

    @override
    def account_for_value(self, value: RValue) -> None:
        super().account_for_value(value)
        self.memory_budget.track_value(value)

    @override
    def evaluate_node(self, node: Node) -> RValue:
        if isinstance(node, Call | OperatorChain) and self._is_skippable(node):
            self.step_budget.add_steps(_SKIPPED_CALL_STEPS)
            if side_effects.is_plotting_call(node):
                self.invalidate_bindings(node, "the code of a plot is not followed")
            self.calls.is_visible = False
            return _SKIPPED_PLOT
        return super().evaluate_node(node)

    @override
    def _apply_operator(self, operator: str, left: RValue, right: Node) -> RValue:
        if left is not _SKIPPED_PLOT or operator not in _PATCHWORK_OPERATORS:
            return super()._apply_operator(operator, left, right)
        if self.evaluate_node(right) is not _SKIPPED_PLOT:
            raise FormulaError(f"`{operator}` after a plot is supported with another plot only")
        return _SKIPPED_PLOT

    @override
    def _evaluate_call(self, call: Call) -> RValue:
        if self.state.replaced_reader and call is self.state.replaced_reader[0]:
            return self.state.replaced_reader[1]
        match call.function, call.arguments:
            case "<-", [(_, Name(name, None)), (_, source)] if (
                self.is_global_scope and self._is_table_load(name, source)
            ):
                self._load_table(name, source)
                self.calls.is_visible = False
                return self.look_up_variable(name)
            case "::", [(_, Name(package)), (_, Name(name))]:
                self.calls.is_visible = True
                if package == "datasets":
                    return self.load_builtin_dataset(name)
                if f"{package}::{name}" in self.builtins:
                    return BuiltinReference(f"{package}::{name}")
                if name in self.pinned_bindings:
                    return RDataFrame(self.pinned_bindings[name])
                raise FormulaError(
                    f"{package}::{name} is not built in; if it is a table, give --data {name}=FILE"
                )
        return super()._evaluate_call(call)

    def _is_table_load(self, name: str, source: Node) -> bool:
        """Return whether `name <- source` first creates a pinned table, or repeats that code."""
        if name not in self.pinned_bindings or name in side_effects.find_variables(source):
            return False
        if side_effects.is_package_table(source, name):
            return False
        reader = side_effects.find_reader(source)
        if name in self.state.load_code:
            return self.state.load_code[name] == (reader or source)
        return reader is not None or name not in self.state.referenced_names

    def _load_table(self, name: str, source: Node) -> None:
        """Bind a pinned table, applying calls around the reader, as in `na.omit(read.csv(url))`."""
        reader = side_effects.find_reader(source)
        self.state.load_code[name] = reader or source
        self.global_environment[name] = self.pinned_bindings[name]
        self._apply_reader_options(name, reader or source)
        if reader is not None and reader is not source:
            self.state.replaced_reader = reader, self.look_up_variable(name)
            try:
                self.global_environment[name] = self.evaluate_node(source)
            except OlslabError as error:
                self.global_environment[name] = UnknownValue(
                    f"{name} is changed as it is read, and {format_as_clause(error)}"
                )
            self.state.replaced_reader = None
        self.loaded_tables[name] = self.global_environment[name]
        self.invalidate_bindings(source, f"the code that loads {name} is replaced")

    def _apply_reader_options(self, name: str, reader: Node) -> None:
        """Reread a pinned CSV file with `reader`'s options for factors, blanks and row names."""
        source_path = self.data_loader.source_paths.get(name)
        if not (source_path and isinstance(reader, Call) and reader.function == "read.csv"):
            return
        forked = self.fork_session()
        forked.data_loader = FixedFileLoader(source_path)
        options = [argument for argument in reader.arguments[1:] if argument[0] != "file"]
        call = Call("read.csv", ((None, Constant("", '""')), *options))
        with suppress(OlslabError):  # the user's file may have another layout than the author's
            frame = require_data_frame(forked.evaluate_expression(call))
            has_same_row_count = len(frame.unchecked_table) == len(self.pinned_bindings[name])
            if len(frame.names) > 1 and has_same_row_count:
                self.global_environment[name] = frame

    def remove_binding(self, name: str) -> None:
        if not self.is_global_scope:
            next(iter_scopes(self.variables)).pop(name, None)
        elif name in self.pinned_bindings:  # code that the document hides may load it again
            self.global_environment[name] = self.loaded_tables[name]
            self.state.referenced_names.discard(name)
        else:
            self.global_environment.pop(name, None)
            self.calls.function_names.discard(name)

    def attach_frame(self, name: str, frame: RDataFrame) -> None:
        self.search_path.maps.insert(
            1, {column: LazyColumn(frame, column) for column in frame.names}
        )
        self.state.attached_names.insert(0, name)

    def detach_frame(self, name: str | None) -> None:
        attached_names = self.state.attached_names
        if name in attached_names or (name is None and attached_names):
            index = attached_names.index(name) if name else 0
            del attached_names[index], self.search_path.maps[index + 1]

    def load_builtin_dataset(self, name: str) -> RDataFrame | RMatrix:
        if name in self.pinned_bindings:
            return RDataFrame(self.pinned_bindings[name])
        if not _is_r_dataset(name):
            raise FormulaError(f"{name} is not built in; give it with --data {name}=FILE")
        frame = RDataFrame(self.data_loader.load_builtin_dataset(name))
        if name in _TIME_SERIES_DATASETS:
            return convert_to_time_series(frame)
        return frame

    @override
    def resolve_unbound_name(self, name: str) -> RValue:
        if _is_r_dataset(name):
            if self.state.unknown_globals:
                raise self.state.unknown_globals.build_error()
            return self.load_builtin_dataset(name)
        known_names = (BUILTIN_CONSTANTS, CHARACTER_CONSTANTS, self.builtins, OPERATOR_NAMES)
        is_known = name in ("break", "next") or any(name in names for names in known_names)
        if is_known and name not in _COMMON_VARIABLE_NAMES:
            return super().resolve_unbound_name(name)
        raise FormulaError(
            f"{name} is not defined in the code shown; if it is a table, give --data {name}=FILE"
        )

    @override
    def annotate_error(self, error: OlslabError, node: Node) -> OlslabError:
        return error  # the report shows the statement beside the message

    @override
    def emit_printout(self, print_method: PrintMethod) -> None:
        emitted = self.state.emitted_print_methods
        previous = emitted[-1] if emitted else None
        if isinstance(previous, ConcatenatedText) and isinstance(print_method, ConcatenatedText):
            previous.extend_text(print_method)
        elif isinstance(previous, ConcatenatedText) and previous.ends_in_word:
            raise FormulaError("a printout that continues a word of cat() is not supported")
        elif len(emitted) < MAX_PRINTOUT_COUNT:
            emitted.append(print_method)
        else:
            raise FormulaError(f"a statement may print at most {MAX_PRINTOUT_COUNT} values")

    @override
    def perturb_value[T](self, value: T) -> T:
        return self.perturber.perturb_value(value) if self.perturber else value

    @override
    def perturb_within(self, values: np.ndarray, error_bound: float) -> np.ndarray:
        return self.perturber.perturb_within(values, error_bound) if self.perturber else values

    @override
    def fit_model(self, spec: ModelSpec, table: pd.DataFrame) -> Fit:
        self.step_budget.add_steps(_FIT_STEPS)
        if self.options.na_action:
            raise self.options.na_action.build_error()
        if self.perturber:
            return Fit(self.perturber.fit_perturbed_model(spec, table), table, spec)
        return super().fit_model(spec, table)


@lru_cache(maxsize=1024)
def _is_r_dataset(name: str) -> bool:
    return name in list_builtin_datasets() and name not in _DATASETS_NOT_IN_R
