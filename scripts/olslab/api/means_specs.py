"""The `names` and `by` arguments of marginal means: columns, lists of them, or a formula."""

from collections.abc import Iterable, Mapping

from olslab.errors import OlslabError
from olslab.inference.reference_grid import ReferenceGrid
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Node, OperatorChain, UnaryOperation, collect_variable_names
from olslab.r.syntax.parser import parse_expression


def resolve_specs(
    grid: ReferenceGrid, names: object, by: object, names_parameter: str
) -> tuple[list[str], list[str]]:
    """Return the columns that define the estimates, and those that define groups of them."""
    columns, groups = _resolve_columns(grid, names, names_parameter)
    groups += [name for part in _resolve_columns(grid, by, "by") for name in part]
    if len({*columns, *groups}) < len(columns) + len(groups):
        raise OlslabError(f"A predictor is named twice in `names` and `by`: {[*columns, *groups]}.")
    return _add_parent_factors(grid, columns, groups)


def split_specs(formula: Node) -> tuple[str, list[str], list[str]]:
    """Return the comparison method, the predictors and the groups of `pairwise ~ a * b | c`."""
    method, right = "", formula
    if isinstance(right, OperatorChain) and right.rest[0][0] == "~":
        method, right = deparse_expression(right.first), right.rest[0][1]
    elif isinstance(right, UnaryOperation):
        right = right.operand
    if isinstance(right, OperatorChain) and right.rest[0][0] == "|":
        groups = [name for _, part in right.rest for name in collect_variable_names(part)]
        return method, collect_variable_names(right.first), groups
    return method, collect_variable_names(right), []


def _resolve_columns(
    grid: ReferenceGrid, specs: object, parameter: str
) -> tuple[list[str], list[str]]:
    """Return the predictors and the groups in a name, a list of names or a formula `~ a | b`."""
    groups: list[str] = []
    if specs is None:
        specs = []
    elif isinstance(specs, str) and specs not in grid.values and ("~" in specs or specs == "1"):
        try:
            text = f". {specs}" if specs.lstrip().startswith("~") else specs
            method, specs, groups = split_specs(parse_expression(text))
        except OlslabError as error:
            raise OlslabError(f"In `{parameter}`: {error}") from None
        if method not in ("", "."):
            raise OlslabError(
                f"`{parameter}` takes a one-sided formula; got {method!r} on the left. "
                "Call .pairs() or .contrast() on the result."
            )
    elif isinstance(specs, str | Mapping) or not isinstance(specs, Iterable):
        specs = [specs]
    return [grid.resolve_column(x, parameter) for x in specs], [
        grid.resolve_column(x, parameter) for x in groups
    ]


def _add_parent_factors(
    grid: ReferenceGrid, names: list[str], by: list[str]
) -> tuple[list[str], list[str]]:
    """Add the parents of each nested factor, whose levels are part of its levels' identity."""
    # Comparing a parent within its child treats the two as crossed.
    grid.nesting = {
        child: parents
        for child, parents in grid.nesting.items()
        if child not in by or set(parents).isdisjoint(names)
    }
    by = list(dict.fromkeys([*(p for name in by for p in grid.nesting.get(name, ())), *by]))
    children = [name for name in names if name in grid.nesting]
    parents = [parent for child in children for parent in grid.nesting[child]]
    return [name for name in dict.fromkeys([*children, *parents, *names]) if name not in by], by
