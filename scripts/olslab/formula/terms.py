"""Expansion of a formula into terms: `y ~ a * b` gives a, b and a:b."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from olslab.errors import FormulaError
from olslab.r.syntax.deparse import deparse_expression, deparse_number
from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    UnaryOperation,
    collect_variable_names,
    map_leaves,
    resolve_column_names,
    substitute_names,
    walk_nodes,
)
from olslab.r.syntax.parser import parse_expression
from olslab.r.text import normalize_text

MAX_TERM_COUNT = 2_000
MAX_TERM_PRODUCT_COUNT = 2_000_000  # pairwise products of terms during the expansion

# The variables that a term multiplies, as indices into `ModelTerms.variables`.
Term = frozenset[int]


@dataclass(frozen=True)
class ModelTerms:
    formula: Node
    dot_columns: tuple[str, ...]  # the columns that a dot stands for
    variables: tuple[Node, ...]  # the response first, then in order of appearance
    labels: tuple[str, ...]
    terms: tuple[Term, ...]  # main effects, then pairs, then triples ...
    offsets: tuple[int, ...]
    intercept: bool

    def format_term_label(self, term: Term) -> str:
        return ":".join(self.labels[index] for index in sorted(term))

    def collect_source_columns(self, variable_indices: Iterable[int]) -> set[str]:
        """Return the names of the columns that the variables in `variable_indices` read."""
        return {
            name
            for index in variable_indices
            for name in collect_variable_names(self.variables[index])
        }

    @property
    def response_name(self) -> str:
        """The response as R's table headings show it: a plain column name has no back quotes."""
        response = self.variables[0]
        return (
            response.name if isinstance(response, Name) and not response.owner else self.labels[0]
        )

    @property
    def predictor_indices(self) -> list[int]:
        """The variables that some term uses; `- z` leaves z a variable but no predictor."""
        return sorted(set().union(*self.terms))

    def format_formula(self, terms: Iterable[Term]) -> str:
        """Format a formula with `terms` and this formula's response, offsets and intercept."""
        summands = [
            *(":".join(map(self._format_operand, sorted(term))) for term in terms),
            *(self.labels[index] for index in self.offsets),
        ]
        formula = f"{self.labels[0]} ~ {' + '.join(summands or ['1'])}"
        return formula if self.intercept else f"{formula} - 1"

    def _format_operand(self, index: int) -> str:
        """Parenthesize a variable such as x > 0, whose operator would bind other terms."""
        has_operator = isinstance(self.variables[index], OperatorChain | UnaryOperation)
        return f"({self.labels[index]})" if has_operator else self.labels[index]

    def update_formula(self, new_formula: str, columns: tuple[str, ...]) -> ModelTerms:
        """Apply R's update(): a dot in `new_formula` stands for that side of this formula."""
        tree = parse_expression(
            f". {new_formula}" if new_formula.lstrip().startswith("~") else new_formula
        )
        old_tree = self.expand_dot(self.formula)
        if not (
            isinstance(tree, OperatorChain)
            and tree.rest[0][0] == "~"
            and isinstance(old_tree, OperatorChain)
        ):
            raise FormulaError(
                f"A change to a formula reads like `. ~ . + x`; got {new_formula[:200]!r}."
            )
        left = substitute_names(tree.first, {".": old_tree.first})
        right = substitute_names(tree.rest[0][1], {".": UnaryOperation("(", old_tree.rest[0][1])})
        updated = expand_formula(
            f"{deparse_expression(left)} ~ {deparse_expression(right)}", columns
        )
        return expand_formula(updated.format_formula(updated.terms), columns)

    def get_variable_labels(self, term: Term) -> frozenset[str]:
        """Return a representation of `term` that can be compared across formulas."""
        return frozenset(self.labels[index] for index in term)

    def expand_dot(self, node: Node, omit_parentheses: bool = True) -> Node:
        """Replace each dot in `node` with the sum of its columns, as R's formula(fit) does."""
        match node:
            case Name(".") if self.dot_columns:
                first, *others = map(Name, self.dot_columns)
                column_sum = OperatorChain(first, tuple(("+", name) for name in others))
                return (
                    column_sum
                    if omit_parentheses or not others
                    else UnaryOperation("(", column_sum)
                )
            case UnaryOperation(operator, operand):
                return UnaryOperation(operator, self.expand_dot(operand, operator == "("))
            case OperatorChain(first, rest):
                expanded = (
                    (operator, self.expand_dot(operand, operator == "~"))
                    for operator, operand in rest
                )
                return OperatorChain(self.expand_dot(first, rest[0][0] in "~+"), tuple(expanded))
        return node


@lru_cache(maxsize=256)
def expand_formula(formula: str, columns: tuple[str, ...]) -> ModelTerms:
    """Expand `formula`. A dot stands for the `columns` that the response does not use.

    Names in the result have the Unicode normalization form of `columns`; labels are in NFC.
    """
    tree = parse_expression(formula)
    if not (isinstance(tree, OperatorChain) and [operator for operator, _ in tree.rest] == ["~"]):
        raise FormulaError(f"A formula reads `response ~ predictors`; got {formula[:200]!r}.")
    owners = {node.owner for node in walk_nodes(tree) if isinstance(node, Name)} - {None}
    if len(owners) > 1:
        raise FormulaError(f"The formula takes columns from several tables: {formula[:200]!r}.")

    if not formula.isascii() or "\\u" in formula:
        tree = OperatorChain(
            resolve_column_names(tree.first, columns),
            (("~", resolve_column_names(tree.rest[0][1], columns)),),
        )
    response, predictors = tree.first, tree.rest[0][1]
    response_columns = collect_variable_names(response)
    dot_columns = tuple(name for name in columns if name not in response_columns)
    expander = _TermExpander(response, dot_columns)
    terms = expander.expand_terms(predictors)
    variables = tuple(expander.variables)
    offsets = tuple(
        index
        for index, node in enumerate(variables)
        if isinstance(node, Call) and node.function == "offset"
    )
    # As in R, the response is not its own predictor, and an offset has no coefficient.
    terms = sorted((term for term in terms if term != {0} and term.isdisjoint(offsets)), key=len)
    labels = tuple(
        format_variable_label(node, keep_integer_suffix=index == 0 or index in offsets)
        for index, node in enumerate(variables)
    )
    return ModelTerms(
        tree, dot_columns, variables, labels, tuple(terms), offsets, expander.intercept
    )


def format_variable_label(variable: Node, keep_integer_suffix: bool = False) -> str:
    """Format `variable` in NFC as R labels a term, which writes the integer 2L as 2."""

    def normalize_leaf(leaf: Name | Constant) -> Node:
        if isinstance(leaf, Name):
            return Name(normalize_text(leaf.name), leaf.owner)
        if isinstance(leaf.value, str):
            return Constant(leaf.value, normalize_text(leaf.spelling))
        if isinstance(leaf.value, float) and not keep_integer_suffix:
            return Constant(leaf.value, leaf.spelling.removesuffix("L"))
        return leaf

    return deparse_expression(map_leaves(variable, normalize_leaf))


def _build_variable_key(variable: Node) -> Node:
    """Return a node that is equal for equal variables, such as I(x^2) and I(x^2L)."""

    def normalize_leaf(leaf: Name | Constant) -> Node:
        match leaf:
            case Constant(float(number), spelling) if spelling.endswith("L"):
                return Constant(number, deparse_number(number))
            case Constant(str(text), spelling):
                return Constant(normalize_text(text), normalize_text(spelling))
        return leaf

    return variable if isinstance(variable, Name) else map_leaves(variable, normalize_leaf)


class _TermExpander:
    """Expands the right side of a formula, recording its variables and its intercept."""

    def __init__(self, response: Node, dot_columns: tuple[str, ...]) -> None:
        self.variables = [response]
        self.index_by_key = {_build_variable_key(response): 0}
        self.dot_columns = dot_columns
        self.intercept = True
        self.product_count = 0

    def expand_terms(self, node: Node, is_added: bool = True) -> list[Term]:
        match node:
            case Constant(0 | 1 as value):
                self.intercept = bool(value) == is_added
                return []
            case Constant(_, spelling):
                raise FormulaError(
                    f"{spelling} cannot be a term. Arithmetic goes inside I(), as in I(2 * x), "
                    "and a column name goes bare or in back quotes."
                )
            case Name("."):
                return _deduplicate_terms(
                    self.register_variable(Name(name)) for name in self.dot_columns
                )
            case UnaryOperation("(" | "+", operand):
                return self.expand_terms(operand, is_added)
            case UnaryOperation("-", operand):
                self.expand_terms(operand, not is_added)
                return []
            case OperatorChain(first, rest) if rest[0][0] in {"+", "-", "*", "/", ":", "^", "%in%"}:
                terms = self.expand_terms(first, is_added)
                for operator, operand in rest:
                    terms = self.apply_operator(terms, operator, operand, is_added)
                return terms
            case OperatorChain(_, rest) if rest[0][0] in {"|", "~"}:
                raise FormulaError(
                    f"`{rest[0][0]}` in {deparse_expression(node)} is not supported: "
                    "a linear model has no random effects or conditioning. "
                    "A logical `or` goes inside I()."
                )
        return [self.register_variable(node)]

    def register_variable(self, node: Node) -> Term:
        index = self.index_by_key.setdefault(_build_variable_key(node), len(self.variables))
        if index == len(self.variables):
            self.variables.append(node)
        return frozenset([index])

    def apply_operator(
        self, left: list[Term], operator: str, operand: Node, is_added: bool
    ) -> list[Term]:
        if operator == "^":
            return self.expand_power(left, operand)
        right = self.expand_terms(operand, is_added != (operator == "-"))
        match operator:
            case "+":
                return _deduplicate_terms([*left, *right])
            case "-":
                removed = set(right)
                return [term for term in left if term not in removed]
            case ":":
                return self.multiply_terms(left, right)
            case "*":
                return (
                    _deduplicate_terms([*left, *right, *self.multiply_terms(left, right)])
                    if left
                    else []
                )
            case "/":
                return (
                    _deduplicate_terms([*left, *self.multiply_terms([Term().union(*left)], right)])
                    if left
                    else []
                )
            case "%in%":
                return self.multiply_terms(left, [Term().union(*right)])
        raise FormulaError(f"`{operator}` is not supported between terms; put it inside I().")

    def multiply_terms(self, left: list[Term], right: list[Term]) -> list[Term]:
        self.product_count += len(left) * len(right)
        if self.product_count > MAX_TERM_PRODUCT_COUNT:
            raise FormulaError(
                f"The formula multiplies terms over {MAX_TERM_PRODUCT_COUNT} times, the limit."
            )
        return _deduplicate_terms(a | b for a in left for b in right)

    def expand_power(self, terms: list[Term], exponent: Node) -> list[Term]:
        match exponent:
            case Constant(float(order)) if order >= 2 and order.is_integer():
                products = terms
                for _ in range(min(int(order), len(terms)) - 1):
                    products = self.multiply_terms(terms, products)
                return products
        raise FormulaError(
            f"^{deparse_expression(exponent)} is not an order of interaction (2, 3, ...). "
            "For a power of a number, write I(x^0.5)."
        )


def _deduplicate_terms(terms: Iterable[Term]) -> list[Term]:
    seen: dict[Term, None] = {}
    for term in terms:
        seen[term] = None
        if len(seen) > MAX_TERM_COUNT:
            raise FormulaError(
                f"The formula expands to more than {MAX_TERM_COUNT} terms, the limit."
            )
    return list(seen)
