"""A parser for R scripts: lines, comments, assignments, pipes and blocks.

As in R, an assignment, a block or a loop is a call: `<-`(x, 1), `{`(a, b). A function's definition
has one keyword argument per parameter, and then its body. `method`(f, x) calls the value of `f`.
"""

import math
from dataclasses import dataclass

from olslab.errors import FormulaError
from olslab.r.syntax.nodes import (
    EMPTY_ARGUMENT,
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    UnaryOperation,
    replace_nodes,
    walk_nodes,
)
from olslab.r.syntax.parser import OPERATOR_PRECEDENCE, ExpressionParser, IncompleteInputError

MAX_PIPE_CALL_COUNT = 100
_MISSING_VALUE_LITERALS = {"NaN", "NA_real_", "NA_integer_"}


@dataclass(frozen=True)
class Statement:
    node: Node
    text: str


def parse_statements(text: str) -> list[Statement]:
    parser = _ScriptParser(text)
    return parser.parse_statement_list(closing_token="")


def build_call_node(function: str, *arguments: Node) -> Call:
    return Call(function, tuple((None, argument) for argument in arguments))


class _ScriptParser(ExpressionParser):
    operator_precedence = OPERATOR_PRECEDENCE | {
        "||": OPERATOR_PRECEDENCE["|"],
        "&&": OPERATOR_PRECEDENCE["&"],
        "|>": OPERATOR_PRECEDENCE["%in%"],
    }
    token_template = rf"(?P<comment>\#[^\n]*)|{ExpressionParser.token_template}"
    postfix_tokens = ("$", "[", "(", "@")
    lines_end_statements = True  # False inside parentheses

    def get_precedence(self, operator: str) -> int:
        is_special = len(operator) > 1 and operator.startswith("%") and operator.endswith("%")
        return super().get_precedence("%in%" if is_special else operator)

    def peek_continuation_token(self) -> str:
        if self.lines_end_statements and self.peek_token():
            previous_token, token = self.tokens[self.position - 1 : self.position + 1]
            if "\n" in self.text[previous_token.end() : token.start()]:
                return ""
        return self.peek_token()

    def parse_statement_list(self, closing_token: str) -> list[Statement]:
        outer_mode, self.lines_end_statements = self.lines_end_statements, True
        statements = []
        while self.peek_token() != closing_token:
            start = self.tokens[self.position].start() if self.peek_token() else len(self.text)
            node = self.parse_assignment()
            text = self.text[start : self.tokens[self.position - 1].end()]
            statements.append(Statement(node, text))
            if self.peek_continuation_token() not in ("", closing_token):
                self.expect_token(";")
        self.consume_token()
        self.lines_end_statements = outer_mode
        return statements

    def parse_assignment(self) -> Node:
        outer_depth = self.nesting_depth
        node = self.parse_binary_expression(0)
        while self.peek_continuation_token() in ("->", "->>"):
            self.advance_nesting_depth()
            node = build_call_node(
                "<-" if self.consume_token() == "->" else "<<-",
                self.parse_binary_expression(0),
                node,
            )
        if self.peek_continuation_token() in ("<-", "<<-", "=", ":="):
            self.advance_nesting_depth()
            node = build_call_node(
                "<-" if (operator := self.consume_token()) == "=" else operator,
                node,
                self.parse_assignment(),
            )
        self.nesting_depth = outer_depth
        return node

    def parse_delimited_expression(self) -> Node:
        outer_mode, self.lines_end_statements = self.lines_end_statements, False
        node = self.parse_assignment()
        self.lines_end_statements = outer_mode
        return node

    def is_at_empty_argument(self, closing_token: str) -> bool:
        return self.peek_token() in (",", closing_token)

    def parse_binary_expression(self, outer_precedence: int) -> Node:
        node = super().parse_binary_expression(outer_precedence)
        return _rewrite_pipes(node) if isinstance(node, OperatorChain) else node

    def parse_operand(self) -> Node:
        token = self.peek_token()
        if token in ('"', "'"):  # an unterminated string may continue on the next line
            raise IncompleteInputError(f"{self.text[-200:]!r} ends inside a string.")
        if token in _MISSING_VALUE_LITERALS:
            return Constant(math.nan, self.consume_token())
        if token in ("NA_character_", "break", "next", "_"):
            return Name(self.consume_token())
        if token == "?":
            return build_call_node(self.consume_token(), self.parse_binary_expression(0))
        if token == "{":
            return build_call_node(
                self.consume_token(),
                *(statement.node for statement in self.parse_statement_list(closing_token="}")),
            )
        if token in ("function", "\\"):
            return self.parse_function_definition()
        if token in ("if", "while", "for", "repeat"):
            return self.parse_control_flow()
        if self.peek_token(1) in ("::", ":::") and self.peek_token(3) != "(":
            package = Name(self.parse_identifier())
            self.consume_token()
            return build_call_node("::", package, Name(self.parse_identifier()))
        return super().parse_operand()

    def parse_postfix_operation(self, target: Node) -> Node:
        if self.peek_token() == "@":
            return build_call_node(self.consume_token(), target, Name(self.parse_identifier()))
        if self.peek_token() == "(":
            self.consume_token()
            return Call("method", ((None, target), *self.parse_arguments(")")))
        return super().parse_postfix_operation(target)

    def parse_function_definition(self) -> Call:
        self.consume_token()
        self.expect_token("(")
        parameters: list[tuple[str | None, Node]] = []
        for keyword, node in self.parse_arguments(")"):
            if keyword:
                parameters.append((keyword, node))
            elif isinstance(node, Name):
                parameters.append((node.name, EMPTY_ARGUMENT))
            else:
                raise FormulaError("The parameters of a function must be names.")
        return Call("function", (*parameters, (None, self.parse_assignment())))

    def parse_control_flow(self) -> Call:
        keyword, header = self.consume_token(), list[Node]()
        if keyword != "repeat":
            self.expect_token("(")
        if keyword == "for":
            header = [build_call_node("<-", Name(self.parse_identifier()), EMPTY_ARGUMENT)]
            self.expect_token("in")
        if keyword != "repeat":
            header += [node for _, node in self.parse_arguments(")")]
        body = [self.parse_assignment()]
        if keyword == "if" and self.peek_token() == "else":
            self.consume_token()
            body.append(self.parse_assignment())
        return build_call_node(keyword, *header, *body)


def _rewrite_pipes(chain: OperatorChain) -> Node:
    """Rewrite `x |> f(y)` and `x %>% f(y)` as `f(x, y)`, or substitute x for a placeholder."""
    node, rest = chain.first, list[tuple[str, Node]]()
    for operator, right in chain.rest:
        if operator not in ("|>", "%>%"):
            rest.append((operator, right))
            continue
        left = OperatorChain(node, tuple(rest)) if rest else node
        if operator == "%>%" and _has_nested_placeholder(right):
            node = build_call_node("%>%", left, _build_piped_call(Name("."), right))
        else:
            node = _build_piped_call(left, right)
        rest = []
    if isinstance(node, OperatorChain) and node is chain.first:
        node = _rewrite_pipes(node)
    return OperatorChain(node, tuple(rest)) if rest else node


def _has_nested_placeholder(right: Node) -> bool:
    """Return whether an argument of `right` uses `.`, as `.$x` does, outside a formula."""
    if not isinstance(right, Call) or right.function in ("{", "do"):
        return False

    def remove_formula(node: Node) -> Node | None:
        match node:
            case UnaryOperation("~") | OperatorChain(_, [("~", _)]) | Call("%>%" | "funs"):
                return EMPTY_ARGUMENT
        return None

    arguments = (replace_nodes(x, remove_formula) for _, x in right.arguments if x != Name("."))
    nodes = (node for argument in arguments for node in walk_nodes(argument))
    return any(isinstance(node, Name) and (node.owner or node.name) == "." for node in nodes)


def _build_piped_call(left: Node, right: Node) -> Node:
    right = Call(right.name, ()) if isinstance(right, Name) and not right.owner else right
    if not isinstance(right, Call) or right.function == "{":
        return build_call_node("%>%", left, right)
    if sum(isinstance(node, Call) for node in walk_nodes(left)) > MAX_PIPE_CALL_COUNT:
        raise FormulaError(f"The pipe has more than {MAX_PIPE_CALL_COUNT} calls, the limit.")
    placeholders = (Name("."), Name("_"))
    if any(argument in placeholders for _, argument in right.arguments):
        arguments = tuple(
            (keyword, left if argument in placeholders else argument)
            for keyword, argument in right.arguments
        )
        return Call(right.function, arguments)
    index = 1 if right.function == "method" else 0  # after the function that it calls
    return Call(right.function, (*right.arguments[:index], (None, left), *right.arguments[index:]))
