"""A precedence-climbing parser for R expressions."""

import math
import re
import unicodedata
from functools import lru_cache

from olslab.errors import FormulaError
from olslab.r.syntax.deparse import STRING_ESCAPES, deparse_name, deparse_number, deparse_string
from olslab.r.syntax.nodes import (
    EMPTY_ARGUMENT,
    RESERVED_WORDS,
    ArgumentNodes,
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    Subscript,
    UnaryOperation,
)

MAX_SOURCE_LENGTH = 100_000
MAX_NESTING_DEPTH = 50

# An operator with a higher precedence binds more tightly.
OPERATOR_PRECEDENCE = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11}
OPERATOR_PRECEDENCE |= dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], 5)
OPERATOR_PRECEDENCE |= dict.fromkeys(["%in%", "%%", "%/%", "%*%"], 8)
_PREFIX_PRECEDENCE = {"!": 4, "-": 10, "+": 10}
_COMPARISON_PRECEDENCE = OPERATOR_PRECEDENCE["=="]

_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": math.nan, "Inf": math.inf, "NULL": None}
_CHARACTER_BY_ESCAPE = {escape[1]: character for character, escape in STRING_ESCAPES.items()}
_CHARACTER_BY_ESCAPE |= {character: character for character in "\\'\"` "}
_JOINERS = "\u200c\u200d"  # ZWNJ and ZWJ occur inside Persian and Indic words
_TOKEN_TEMPLATE = r"""
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
      | (?P<name>(?:[^\W\d_]|\.)[\w.{marks}]*)
      | (?P<quoted>`(?:[^`\\]|\\.)+`)
      | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<symbol>%[^%\s]*%|<<?-|->>?|\|>|:=|\*\*|[=!<>]=|&&|\|\||:::?|\S)"""


class IncompleteInputError(FormulaError):
    """The text ends inside an expression."""


def collect_combining_marks(text: str) -> str:
    """Return the distinct characters of `text` that continue a name but do not match `\\w`."""
    if text.isascii():
        return ""
    return "".join(
        character
        for character in sorted(set(text))
        if unicodedata.category(character).startswith("M") or character in _JOINERS
    )


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Node:
    """Parse one expression or formula."""
    parser = ExpressionParser(text)
    node = parser.parse_binary_expression(0)
    parser.expect_token("")
    return node


class ExpressionParser:
    """A parser of expressions. `statements.py` extends it with the syntax of scripts."""

    operator_precedence = OPERATOR_PRECEDENCE
    token_template = _TOKEN_TEMPLATE
    postfix_tokens: tuple[str, ...] = ("$", "[")

    def __init__(self, text: str) -> None:
        if len(text) > MAX_SOURCE_LENGTH:
            raise FormulaError(
                f"The formula has {len(text)} characters; the limit is {MAX_SOURCE_LENGTH}."
            )
        self.text = text
        self.tokens = self.tokenize_source(text)
        self.position = 0
        self.nesting_depth = 0

    def tokenize_source(self, text: str) -> list[re.Match[str]]:
        # `re` has no character class for combining marks, so the pattern lists those of `text`.
        pattern = self.token_template.format(marks=collect_combining_marks(text))
        tokens = re.finditer(pattern, text, re.VERBOSE | re.DOTALL)
        return [token for token in tokens if token.lastgroup != "comment"]

    def peek_token(self, offset: int = 0) -> str:
        index = self.position + offset
        token = self.tokens[index].group() if index < len(self.tokens) else ""
        return "^" if token == "**" else token

    def peek_continuation_token(self) -> str:
        """Return the next token if it can continue the current expression, or else ""."""
        return self.peek_token()

    def peek_token_type(self) -> str | None:
        return self.tokens[self.position].lastgroup if self.peek_token() else None

    def consume_token(self) -> str:
        token = self.peek_token()
        self.position += 1
        return token

    def expect_token(self, token: str) -> None:
        if self.peek_token() != token:
            raise self.build_syntax_error()
        self.consume_token()

    def build_syntax_error(self) -> FormulaError:
        if self.position >= len(self.tokens):
            return IncompleteInputError(f"{self.text[-200:]!r} ends too early.")
        token = self.tokens[self.position]
        excerpt = self.text[max(0, token.start() - 60) : token.end() + 60]
        return FormulaError(
            f"{token.group()!r} is not supported at character {token.start() + 1} of {excerpt!r}. "
            "A column name with spaces or symbols needs back quotes: `body mass`."
        )

    def advance_nesting_depth(self) -> None:
        self.nesting_depth += 1
        if self.nesting_depth > MAX_NESTING_DEPTH:
            raise FormulaError(f"The formula nests more than {MAX_NESTING_DEPTH} levels deep.")

    def get_precedence(self, operator: str) -> int:
        return self.operator_precedence.get(operator, 0)

    def parse_binary_expression(self, outer_precedence: int) -> Node:
        """Parse operands and operators while their precedence exceeds `outer_precedence`."""
        outer_depth = self.nesting_depth
        self.advance_nesting_depth()
        node = self.parse_operand()
        while self.peek_continuation_token() in self.postfix_tokens:
            self.advance_nesting_depth()
            node = self.parse_postfix_operation(node)
        self.nesting_depth = outer_depth + 1
        while (
            precedence := self.get_precedence(self.peek_continuation_token())
        ) > outer_precedence:
            rest: list[tuple[str, Node]] = []
            while self.get_precedence(self.peek_continuation_token()) == precedence:
                if rest and precedence == _COMPARISON_PRECEDENCE:
                    raise self.build_syntax_error()
                operator = self.consume_token()
                # Exponentiation is right-associative: 2^3^2 is 2^9.
                operand_precedence = precedence - 1 if operator == "^" else precedence
                rest.append((operator, self.parse_binary_expression(operand_precedence)))
            node = OperatorChain(node, tuple(rest))
        self.nesting_depth = outer_depth
        return node

    def parse_delimited_expression(self) -> Node:
        """Parse an expression that parentheses or commas delimit."""
        return self.parse_binary_expression(0)

    def parse_operand(self) -> Node:
        token = self.peek_token()
        if token in _PREFIX_PRECEDENCE or (token == "~" and self.nesting_depth > 1):
            return UnaryOperation(
                self.consume_token(),
                self.parse_binary_expression(
                    _PREFIX_PRECEDENCE.get(token, OPERATOR_PRECEDENCE["~"])
                ),
            )
        if token == "(":
            node = UnaryOperation(self.consume_token(), self.parse_delimited_expression())
            self.expect_token(")")
            return node
        if self.peek_token_type() == "number":
            value = float(self.consume_token().rstrip("L"))
            is_integer = token.endswith("L") and value.is_integer() and value < 2**31
            return Constant(value, f"{value:.0f}L" if is_integer else deparse_number(value))
        if self.peek_token_type() == "string":
            text = _unquote_token(self.consume_token())
            return Constant(text, deparse_string(text))
        if token in _CONSTANTS:
            return Constant(_CONSTANTS[token], self.consume_token())
        name = self.parse_identifier()
        if self.peek_token() == "::" and self.peek_token(2) == "(":
            name += self.consume_token() + self.parse_identifier()
        if self.peek_continuation_token() == "(":
            self.consume_token()
            return Call(name, self.parse_arguments(")"))
        if self.peek_continuation_token() == "$":
            self.consume_token()
            return Name(self.parse_identifier_or_string(), owner=name)
        return Name(name)

    def parse_postfix_operation(self, target: Node) -> Node:
        if self.consume_token() == "$":
            name = self.parse_identifier_or_string()
            return Subscript(target, "$", ((None, Constant(name, deparse_name(name))),))
        if self.peek_token() != "[":
            return Subscript(target, "[", self.parse_arguments("]"))
        self.consume_token()
        node = Subscript(target, "[[", self.parse_arguments("]"))
        self.expect_token("]")
        return node

    def parse_identifier(self) -> str:
        if self.peek_token_type() == "quoted":
            return _unquote_token(self.consume_token())
        if self.peek_token_type() == "name" and self.peek_token() not in RESERVED_WORDS:
            return self.consume_token()
        raise self.build_syntax_error()

    def parse_identifier_or_string(self) -> str:
        """Parse the name of an argument or a field, which may be a string literal."""
        return (
            _unquote_token(self.consume_token())
            if self.peek_token_type() == "string"
            else self.parse_identifier()
        )

    def parse_arguments(self, closing_token: str) -> ArgumentNodes:
        arguments: list[tuple[str | None, Node]] = []
        while self.peek_token() != closing_token:
            if arguments:
                self.expect_token(",")
            keyword = None
            if self.peek_token(1) == "=" and self.peek_token() != closing_token:
                keyword = self.parse_identifier_or_string()
                self.consume_token()
            if self.is_at_empty_argument(closing_token):
                arguments.append((keyword, EMPTY_ARGUMENT))
            else:
                arguments.append((keyword, self.parse_delimited_expression()))
        self.consume_token()
        return tuple(arguments)

    def is_at_empty_argument(self, closing_token: str) -> bool:
        return closing_token == "]" and self.peek_token() in (",", "]")


def _unquote_token(token: str) -> str:
    def decode_escape(escape: re.Match[str]) -> str:
        if escape[1][0] in "01u" and len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16) if escape[1][0] == "u" else int(escape[1], 8))
        if escape[1] not in _CHARACTER_BY_ESCAPE:
            raise FormulaError(f"The escape {escape[0]} in {token} is not supported.")
        return _CHARACTER_BY_ESCAPE[escape[1]]

    text = re.sub(
        r"\\([01][0-7]{2}|u[0-9a-fA-F]{4}|.)", decode_escape, token[1:-1], flags=re.DOTALL
    )
    if re.search("[\0\ud800-\udfff]", text):
        raise FormulaError(f"{token!r} contains a NUL or surrogate character, which R forbids.")
    return text
