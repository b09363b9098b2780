"""Conversions for columns that have two representations in olslab and one in R.

These are labeled columns with codes, and dates. The R script gives each the type that the model
needs most, and an expression that needs the other type converts the column inline.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from olslab.data.saved_datasets import ColumnSchema
from olslab.formula.column_usage import find_label_columns_in_node
from olslab.lessons.codegen.base import wrap_items
from olslab.lessons.steps.fit import FitResult
from olslab.r.syntax.deparse import deparse_name, deparse_string
from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    UnaryOperation,
    collect_variable_names,
    substitute_names,
)

R_DATE_CONVERSIONS = {"date": "as.Date({})", "time": 'as.POSIXct({}, tz = "UTC")'}


@dataclass(frozen=True)
class ColumnConverter:
    columns: dict[str, ColumnSchema]
    fit: FitResult

    def convert_formula(self, node: Node) -> Node:
        match node:
            case OperatorChain(response, [("~", terms)]):
                return OperatorChain(
                    self.convert_expression(response), (("~", self.convert_formula(terms)),)
                )
            case OperatorChain(first, rest):
                others = tuple((operator, self.convert_formula(term)) for operator, term in rest)
                return OperatorChain(self.convert_formula(first), others)
            case UnaryOperation(operator, term):
                return UnaryOperation(operator, self.convert_formula(term))
            case Call("cbind", columns):
                node = _name_cbind_columns(columns)
        return self.convert_expression(node, is_term=True)

    def convert_expression(self, node: Node, is_term: bool = False) -> Node:
        labels, substitutions = find_label_columns_in_node(node), dict[str, Node]()
        is_bare = is_term and isinstance(node, Name)
        takes_dates = is_bare or (isinstance(node, Call) and node.function == "as.numeric")
        for name in self.columns.keys() & collect_variable_names(node):
            metadata, column = self.columns[name], deparse_name(name)
            is_text = name not in self.fit["columns"]  # as read.csv() left it
            has_labels = is_text or name in self.fit["label_columns"]
            if "codes" in metadata and has_labels != (is_bare or name in labels):
                column = self.format_recoding(name, column, to_codes=has_labels)
            elif metadata["type"] in R_DATE_CONVERSIONS:
                if is_text or (name in labels and not has_labels):
                    column = R_DATE_CONVERSIONS[metadata["type"]].format(column)
                if has_labels and not (name in labels or takes_dates):
                    column = f"as.numeric({column})"
            if column != deparse_name(name):
                substitutions[name] = Constant("", column)
        return substitute_names(node, substitutions)

    def format_recoding(self, name: str, column: str, to_codes: bool) -> str:
        """Return R code that maps a column's labels to its codes, or the reverse."""
        code_by_label = self.columns[name]["codes"]
        labels, codes = (
            format_r_vector(list(code_by_label)),
            format_r_vector(list(code_by_label.values())),
        )
        target, source = (codes, labels) if to_codes else (labels, codes)
        return f"{target}[match({column}, {source})]"


def _name_cbind_columns(columns: tuple[tuple[str | None, Node], ...]) -> Call:
    """Name the columns: R gives the last two of cbind(x, x^2, x^3) one name, and confint()
    then confuses them.
    """
    unnamed = [
        index for index, (key, part) in enumerate(columns) if not (key or isinstance(part, Name))
    ]
    keys = {index: str(index + 1) for index in unnamed} if 1 < len(unnamed) < len(columns) else {}
    return Call(
        "cbind", tuple((keys.get(index, key), part) for index, (key, part) in enumerate(columns))
    )


def format_r_vector(values: Iterable[object]) -> str:
    def format_value(value: object) -> str:
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        return deparse_string(value) if isinstance(value, str) else repr(value).removesuffix(".0")

    return f"c({wrap_items([format_value(value) for value in values], '  ')})"
