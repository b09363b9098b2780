"""Evaluate a verb's expressions among the columns of each group of a table."""

from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_string_argument
from olslab.interpreter.builtins.dplyr.frames import (
    concatenate_columns,
    recycle_column,
    select_column_elements,
    sort_row_indices,
    take_columns,
)
from olslab.interpreter.builtins.dplyr.selection import (
    EVERYTHING,
    build_function_call,
    list_selected_names,
    reject_injection,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.side_effects import collect_mentioned_names
from olslab.interpreter.grouped_frames import encode_frame_rows, get_group_names, has_rowwise_groups
from olslab.interpreter.objects import (
    Column,
    QuotedArguments,
    RDataFrame,
    RList,
    RValue,
    flatten_to_vector,
    select_elements,
)
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, Node, collect_variable_names
from olslab.r.values import VectorValue

MAX_GROUP_COUNT = 20_000
_GROUP_STEPS = 30

_CURRENT_GROUP: ContextVar[RDataFrame | None] = ContextVar("current_group", default=None)


def get_current_group(function_name: str) -> RDataFrame:
    """Return the rows of the group that is being evaluated."""
    if (group := _CURRENT_GROUP.get()) is None:
        raise OlslabError(f"{function_name}() is supported only inside a verb of dplyr")
    return group


def get_group_size(function_name: str) -> int:
    return len(get_current_group(function_name).unchecked_table)


@dataclass(frozen=True)
class DataMask:
    """A table and its groups, which are in order of first appearance."""

    frame: RDataFrame
    group_names: Sequence[str]
    interpreter: Interpreter
    is_rowwise: bool = False  # each row is a group, in which a list column is its one element

    @classmethod
    def from_frame(
        cls, frame: RDataFrame, interpreter: Interpreter, by: Node | None = None
    ) -> DataMask:
        """Group by the selection `by` if it is given, and otherwise as `frame` is grouped."""
        names = list_selected_names(frame, by, interpreter) or get_group_names(frame)
        return cls(frame, names, interpreter, has_rowwise_groups(frame))

    @property
    def row_count(self) -> int:
        return len(self.frame.unchecked_table)

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """The row indices of each group."""
        if self.is_rowwise:
            codes = np.arange(self.row_count)
        elif self.group_names:
            codes = encode_frame_rows(self.frame, self.group_names)
        else:
            return [np.arange(self.row_count)]
        sizes = np.bincount(codes)
        if not 0 < len(sizes) <= MAX_GROUP_COUNT:
            raise OlslabError(f"a table must have 1 to {MAX_GROUP_COUNT} groups, not {len(sizes)}")
        return np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1])

    def list_group_keys(self) -> list[tuple[str, VectorValue]]:
        """Return each grouping column, with one value per group."""
        first_indices = np.array([index for group in self.groups for index in group[:1]], dtype=int)
        return [
            (name, select_elements(self.frame.get_column(name), first_indices))
            for name in self.group_names
        ]

    def sort_groups(self) -> np.ndarray:
        """Return the indices of the groups in the order of their keys."""
        keys = [] if self.is_rowwise else [key for _, key in self.list_group_keys()]
        return sort_row_indices(keys, len(self.groups))

    def get_group(self, group_index: int) -> RDataFrame:
        if self.group_names or self.is_rowwise:
            return _slice_frame(self.frame, self.groups[group_index])
        return self.frame

    def _list_evaluation_order(self) -> list[int]:
        """Return the groups in the order in which they consume random numbers."""
        if get_group_names(self.frame):
            with suppress(OlslabError):
                return list(self.sort_groups().tolist())
        return list(range(len(self.groups)))

    def _build_scope(self, scope: Interpreter, frame: RDataFrame, node: Node) -> Interpreter:
        scope = scope.with_data_scope(frame)
        if not self.is_rowwise:
            return scope
        names = collect_mentioned_names(node).intersection(frame.names)
        columns = {name: frame.get_field(name) for name in names}
        return scope.with_variables(
            {name: x.get_element(0) for name, x in columns.items() if isinstance(x, RList)}
        )

    def evaluate_by_group(self, node: Node, summaries: RDataFrame | None = None) -> list[RValue]:
        """Return the value of `node` in each group. `summaries` has one row per group."""
        reject_injection(node)
        uses_summaries = summaries is not None and not set(summaries.names).isdisjoint(
            collect_variable_names(node)
        )
        values: list[RValue] = [None] * len(self.groups)
        for group_index in self._list_evaluation_order():
            self.interpreter.step_budget.add_steps(_GROUP_STEPS)
            group = self.get_group(group_index)
            scope = self._build_scope(self.interpreter, group, node)
            if summaries is not None and uses_summaries:
                scope = self._build_scope(
                    scope, _slice_frame(summaries, np.array([group_index])), node
                )
            with _CURRENT_GROUP.set(group):
                values[group_index] = scope.evaluate_argument(node)
        return values

    def evaluate_column(self, node: Node) -> Column | None:
        """Return one value per row, or None if `node` is NULL."""
        values = self.evaluate_by_group(node)
        if all(value is None for value in values):
            return None
        columns = list(map(recycle_column, values, map(len, self.groups), strict=True))
        row_order = np.concatenate(self.groups).argsort()
        return select_column_elements(concatenate_columns(columns), row_order)

    def evaluate_required_column(self, node: Node) -> VectorValue:
        if (column := self.evaluate_column(node)) is None:
            raise OlslabError(f"{deparse_expression(node)} must be a vector, not NULL")
        return flatten_to_vector(column)

    def expand_argument(self, keyword: str | None, node: Node) -> list[tuple[str, Node]]:
        """Return the name and the code of each column that one argument of a verb defines."""
        if keyword and keyword.startswith("."):
            raise OlslabError(f"the argument `{keyword}` is not supported")
        if keyword:
            return [(keyword, node)]
        if isinstance(node, Call) and node.function.rpartition("::")[2] == "across":
            return self.expand_across(node.arguments)
        if isinstance(node, Name) and not node.owner:
            return [(node.name, node)]
        return [(deparse_expression(node), node)]

    def expand_across(self, arguments: QuotedArguments) -> list[tuple[str, Node]]:
        """Return the name and the code of each column of across(), if_any() or if_all()."""
        named = {keyword: node for keyword, node in arguments if keyword}
        unnamed = [node for keyword, node in arguments if not keyword]
        selector = named.pop(".cols", None) or (unnamed.pop(0) if unnamed else EVERYTHING)
        functions = named.pop(".fns", None) or (unnamed.pop(0) if unnamed else None)
        template_value = self.interpreter.evaluate_argument(named.pop(".names", None))
        options = [*((None, node) for node in unnamed), *named.items()]
        other_names = [name for name in self.frame.names if name not in self.group_names]
        candidates = take_columns(self.frame, other_names)
        column_names = list_selected_names(candidates, selector, self.interpreter)
        if functions is None:
            return [(name, Name(name)) for name in column_names]
        default_template, labelled_functions = "{.col}", [("1", functions)]
        if isinstance(functions, Call) and functions.function in ("list", "c"):
            default_template = "{.col}_{.fn}"
            labelled_functions = [
                (keyword or str(position), function)
                for position, (keyword, function) in enumerate(functions.arguments, start=1)
            ]
        template = parse_string_argument(template_value, ".names", default_template)
        return [
            (
                _format_column_name(template, name, label),
                build_function_call(function, name, options),
            )
            for name in column_names
            for label, function in labelled_functions
        ]


def _format_column_name(template: str, column_name: str, function_label: str) -> str:
    for field, text in (("col", column_name), ("fn", function_label)):
        template = template.replace(f"{{.{field}}}", text).replace(f"{{{field}}}", text)
    if "{" in template:
        raise OlslabError("`.names` is supported with {.col} and {.fn} only")
    return template


def _slice_frame(frame: RDataFrame, indices: np.ndarray) -> RDataFrame:
    return RDataFrame(frame.unchecked_table.take(indices), frame.unknown_columns)


def add_columns(
    frame: RDataFrame,
    group_names: Sequence[str],
    dots: QuotedArguments,
    interpreter: Interpreter,
    is_rowwise: bool = False,
) -> tuple[RDataFrame, list[str]]:
    """Evaluate the arguments of mutate() in turn. Return the table, and the columns they define."""
    defined_names = []
    for keyword, node in dots:
        mask = DataMask(frame, group_names, interpreter, is_rowwise)
        for name, code in mask.expand_argument(keyword, node):
            if code != Name(name) or name not in frame.names:
                frame = frame.with_column(name, mask.evaluate_column(code))
            defined_names.append(name)
    return frame, [name for name in dict.fromkeys(defined_names) if name in frame.names]
