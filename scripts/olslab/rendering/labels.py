"""The labels and units of variables, for prose and axes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from olslab.errors import FormulaError
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, Node, OperatorChain
from olslab.r.syntax.parser import parse_expression

_LABEL_PRESERVING_FUNCTIONS = {"factor", "as.factor", "ordered", "relevel", "C"}


@dataclass(frozen=True)
class VariableLabels:
    labels: dict[str, str]
    units: dict[str, str]

    @classmethod
    def from_settings(
        cls, data_metadata: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> VariableLabels:
        """Merge the labels and units in data.json with the config's, which take precedence."""
        return cls(
            data_metadata["labels"] | settings["labels"], data_metadata["units"] | settings["units"]
        )

    def get_label(self, variable: str) -> str:
        """Return the label. Those of factor(x), log(x) and I(a - b) derive from their operands'."""
        match self.labels.get(variable) or _parse_variable(variable):
            case str(configured_label):
                return configured_label
            case Name(name):
                return name if name == variable else self.get_label(name)
            case Call(function, [(_, operand), *_]) if function in _LABEL_PRESERVING_FUNCTIONS:
                return self._get_node_label(operand)
            case Call("log" | "log2" | "log10" as function, [(None, Name() as operand)]):
                return f"{function} {self._get_node_label(operand)}"
            case Call("I", [(_, OperatorChain(Name() as left, [("-", Name() as right)]))]):
                return f"{self._get_node_label(left)} − {self._get_node_label(right)}"
            case Call("I", [(_, OperatorChain(Name() as left, [("/", Name() as right)]))]):
                return f"{self._get_node_label(left)} / {self._get_node_label(right)}"
        return variable

    def _get_node_label(self, node: Node) -> str:
        return self.get_label(deparse_expression(node))

    def get_unit(self, variable: str) -> str:
        """Return the unit, or "" if unknown. I(a - b) has a unit if a and b share it."""
        match self.units.get(variable) or _parse_variable(variable):
            case str(configured_unit):
                return configured_unit
            case Name(name):
                return self.units.get(name, "")
            case Call("I", [(_, OperatorChain(Name(left), [("-", Name(right))]))]):
                return self.get_unit(left) if self.get_unit(left) == self.get_unit(right) else ""
        return ""

    def format_axis_label(self, variable: str) -> str:
        """Format an axis label, such as "distance (ft)"."""
        unit = self.get_unit(variable)
        return f"{self.get_label(variable)} ({unit})" if unit else self.get_label(variable)


def _parse_variable(variable: str) -> Node:
    """Parse a term. An unquoted column name, such as `body mass`, need not be valid R."""
    try:
        return parse_expression(variable) if variable.endswith((")", "`")) else Name(variable)
    except FormulaError:
        return Name(variable)
