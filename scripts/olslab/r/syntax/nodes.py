"""The syntax tree of an R expression, and its traversal."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from olslab.r.text import resolve_column_name

RESERVED_WORDS = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "next", "break", "in", "TRUE", "FALSE"}
    | {"NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
)

# Each argument's keyword, or None if it is positional, and its expression.
type ArgumentNodes = tuple[tuple[str | None, Node], ...]


@dataclass(frozen=True)
class Name:
    """An identifier. In `cars$dist`, `name` is "dist" and `owner` is "cars"."""

    name: str
    owner: str | None = None


@dataclass(frozen=True)
class Constant:
    """A literal. `spelling` is its deparsed text."""

    value: float | str | bool | None  # None is NULL, or the empty argument in x[1, ]
    spelling: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: ArgumentNodes


@dataclass(frozen=True)
class UnaryOperation:
    """A sign, a `!`, a one-sided `~`, or a pair of parentheses (operator `(`)."""

    operator: str
    operand: Node


@dataclass(frozen=True)
class OperatorChain:
    """Left-associative operators of equal precedence, flattened so that a long sum is shallow."""

    first: Node
    rest: tuple[tuple[str, Node], ...]


@dataclass(frozen=True)
class Subscript:
    """An indexing operation. `bracket` is `[`, `[[`, or `$` with the field name as a constant."""

    target: Node
    bracket: str
    arguments: ArgumentNodes


Node = Name | Constant | Call | UnaryOperation | OperatorChain | Subscript
EMPTY_ARGUMENT = Constant(None, "")


def walk_nodes(node: Node) -> Iterator[Node]:
    """Yield `node` and its descendants in pre-order."""
    yield node
    match node:
        case Call(_, arguments):
            children = [argument for _, argument in arguments]
        case OperatorChain(first, rest):
            children = [first, *(operand for _, operand in rest)]
        case UnaryOperation(_, operand):
            children = [operand]
        case Subscript(target, _, arguments):
            children = [target, *(argument for _, argument in arguments)]
        case _:
            children = []
    for child in children:
        yield from walk_nodes(child)


def replace_nodes(node: Node, find_replacement: Callable[[Node], Node | None]) -> Node:
    """Copy the tree, replacing each outermost node for which `find_replacement` returns one."""

    def map_pairs[Key](pairs: tuple[tuple[Key, Node], ...]) -> tuple[tuple[Key, Node], ...]:
        return tuple((key, replace_nodes(child, find_replacement)) for key, child in pairs)

    if (replacement := find_replacement(node)) is not None:
        return replacement
    match node:
        case Call(function, arguments):
            return Call(function, map_pairs(arguments))
        case OperatorChain(first, rest):
            return OperatorChain(replace_nodes(first, find_replacement), map_pairs(rest))
        case UnaryOperation(operator, operand):
            return UnaryOperation(operator, replace_nodes(operand, find_replacement))
        case Subscript(target, bracket, arguments):
            return Subscript(replace_nodes(target, find_replacement), bracket, map_pairs(arguments))
    return node


def map_leaves(node: Node, transform: Callable[[Name | Constant], Node]) -> Node:
    """Copy the tree, applying `transform` to each name and constant."""
    return replace_nodes(node, lambda x: transform(x) if isinstance(x, Name | Constant) else None)


def substitute_names(node: Node, replacements: Mapping[str, Node]) -> Node:
    """Replace each name that is a key of `replacements`."""
    return map_leaves(
        node, lambda leaf: replacements.get(leaf.name, leaf) if isinstance(leaf, Name) else leaf
    )


def resolve_column_names(node: Node, columns: Iterable[object]) -> Node:
    """Convert each name to the Unicode normalization form that `columns` has it in."""
    columns = tuple(columns)

    def resolve_leaf(leaf: Name | Constant) -> Node:
        if isinstance(leaf, Constant) or leaf.name.isascii():
            return leaf
        return replace(leaf, name=resolve_column_name(leaf.name, columns))

    return map_leaves(node, resolve_leaf)


def collect_variable_names(node: Node) -> list[str]:
    """Return the distinct names in `node`, in order of first occurrence."""
    return list(dict.fromkeys(leaf.name for leaf in walk_nodes(node) if isinstance(leaf, Name)))
