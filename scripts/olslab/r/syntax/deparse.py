"""Conversion of a syntax tree to R source text, formatted as R's deparse() formats it."""

import math
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto

from olslab.r.syntax.nodes import (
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

STRING_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPE_TABLE = str.maketrans(
    {chr(code): f"\\{code:03o}" for code in (*range(0x20), 0x7F)} | STRING_ESCAPES
)
_NAME_START = re.compile(r"(?!\.\.\.$|\.\.\d+$)(?:[^\W\d_]|\.(?!\d))")
_UNSPACED_OPERATORS = {"/", "^", ":", "%%", "%/%"}
_WIDTH_CUTOFF = 60

# R allows a combining mark in a syntactic name only if it has Unicode's Alphabetic property:
# vowel signs do; viramas, tone marks and Latin accents do not. `unicodedata` lacks that property,
# so the marks are selected by character name. Back quotes around any other mark are always valid.
_ALPHABETIC_MARK_NAME = re.compile(
    r"(DEVANAGARI|BENGALI|GURMUKHI|GUJARATI|ORIYA|TAMIL|TELUGU|KANNADA|MALAYALAM|SINHALA|LAO"
    r"|TIBETAN|MYANMAR|KHMER) (VOWEL SIGN|SIGN (ANUSVARA|VISARGA|CANDRABINDU)$)"
    r"|GURMUKHI (TIPPI|SIGN BINDI)|THAI CHARACTER (SARA|MAI HAN-AKAT)|HEBREW POINT"
    r"|ARABIC (FATHA|DAMMA|KASRA|FATHATAN|DAMMATAN|KASRATAN|SHADDA|SUKUN)$"
)


class _LayoutToken(Enum):
    OPEN_GROUP = auto()
    OPTIONAL_BREAK = auto()
    CLOSE_GROUP = auto()


def deparse_expression(node: Node, include_qualifiers: bool = True) -> str:
    """Format `node` on one line. Names and strings are quoted, so the text is safe to run."""
    tokens = _generate_tokens(node, include_qualifiers)
    return "".join(token for token in tokens if isinstance(token, str))


def deparse_with_line_breaks(node: Node) -> str:
    """Format `node` as R prints a call: a line ends at the first break point past 60 bytes."""
    lines, line_width = [""], 0
    is_group_broken = [False]  # one entry per open argument list or operator
    for token in _generate_tokens(node, include_qualifiers=True):
        if isinstance(token, str):
            lines[-1] += token
            line_width += len(token.encode())
        elif token is _LayoutToken.OPEN_GROUP:
            is_group_broken.append(False)
        elif token is _LayoutToken.CLOSE_GROUP:
            is_group_broken.pop()
        elif line_width > _WIDTH_CUTOFF:
            is_group_broken[-1] = True
            depth = sum(is_group_broken)
            lines.append("    " * min(depth, 4) + "  " * max(depth - 4, 0))
            line_width = len(lines[-1])
    return "\n".join(lines)


def _generate_tokens(node: Node, include_qualifiers: bool) -> Iterator[str | _LayoutToken]:
    match node:
        case Name(name, owner):
            if owner and include_qualifiers:
                yield f"{deparse_name(owner)}$"
            yield deparse_name(name)
        case Constant(_, spelling):
            yield spelling
        case UnaryOperation(operator, operand):
            yield operator
            yield from _generate_tokens(operand, include_qualifiers)
            if operator == "(":
                yield ")"
        case Call(function, arguments):
            yield f"{'::'.join(map(deparse_name, function.split('::')))}("
            yield from _generate_argument_tokens(arguments, include_qualifiers)
            yield ")"
        case Subscript(target, bracket, arguments):
            yield from _generate_tokens(target, include_qualifiers)
            yield bracket
            yield from _generate_argument_tokens(arguments, include_qualifiers)
            yield "]" * bracket.count("[")
        case OperatorChain(first, rest):
            yield from _generate_tokens(first, include_qualifiers)
            for operator, operand in rest:
                is_spaced = operator not in _UNSPACED_OPERATORS
                yield f" {operator} " if is_spaced else operator
                yield _LayoutToken.OPEN_GROUP
                if is_spaced and operator != "~":
                    yield _LayoutToken.OPTIONAL_BREAK
                yield from _generate_tokens(operand, include_qualifiers)
                yield _LayoutToken.CLOSE_GROUP


def _generate_argument_tokens(
    arguments: ArgumentNodes, include_qualifiers: bool
) -> Iterator[str | _LayoutToken]:
    yield _LayoutToken.OPEN_GROUP
    for index, (keyword, argument) in enumerate(arguments):
        if index:
            yield from (", ", _LayoutToken.OPTIONAL_BREAK)
        if keyword:
            yield f"{deparse_name(keyword)} = "
        yield from _generate_tokens(argument, include_qualifiers)
    yield _LayoutToken.CLOSE_GROUP


def deparse_name(name: str) -> str:
    """Format `name` as an R identifier, in back quotes unless it is syntactic."""
    if (
        name not in RESERVED_WORDS
        and _NAME_START.match(name)
        and all(map(_is_name_character, name))
    ):
        return name
    return _quote_text(name, "`")


def _is_name_character(character: str) -> bool:
    if character.isalpha() or character.isdecimal() or character in "._":
        return True
    return unicodedata.category(character).startswith("M") and bool(
        _ALPHABETIC_MARK_NAME.match(unicodedata.name(character))
    )


def deparse_string(text: str) -> str:
    """Format `text` as an R string literal."""
    return _quote_text(text, '"')


def _quote_text(text: str, quote: str) -> str:
    return quote + text.translate(_ESCAPE_TABLE).replace(quote, "\\" + quote) + quote


def deparse_number(value: float) -> str:
    """Format `value` with up to 15 digits, in the shorter of fixed and scientific notation."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    value += 0.0  # converts -0.0 to 0.0
    mantissa, exponent = f"{value:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimal_count = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    return min(f"{value:.{decimal_count}f}", f"{mantissa}e{exponent}", key=len)
