"""Split R's output into words and numbers, and compare code by its tokens."""

import re
from functools import lru_cache

_NUMBER_PATTERN = (
    r"(?:< ?)?-?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:e[-+][0-9]{2,3}(?![0-9]))?"
)


_TOKEN_PATTERN = re.compile(rf"{_NUMBER_PATTERN}|-Inf\b|[^\W0-9_]+")


_TOKEN_SYNONYMS = {"int": "num", "integer": "numeric", "observation": "observations"}


@lru_cache(maxsize=100_000)
def tokenize_output(text: str, decimal_comma: bool = False) -> tuple[str, ...]:
    text = text.replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"(?<=\d),(?=\d)", ".", text) if decimal_comma else text
    return tuple(
        _TOKEN_SYNONYMS.get(token, token.replace(" ", "")) for token in _TOKEN_PATTERN.findall(text)
    )


def is_numeric_token(token: str) -> bool:
    return "0" <= token[-1] <= "9"


def is_value_token(token: str) -> bool:
    return is_numeric_token(token) or token in ("NA", "NaN", "Inf", "-Inf")


def is_same_code(printed: str, expected: str) -> bool:
    """Compare code up to the order of terms and arguments, spacing and the spelling of numbers."""
    printed, expected = (re.sub(r"\w+::", "", code) for code in (printed, expected))
    if "~" in expected:
        printed_response, expected_response = (
            _collect_code_tokens(code.partition("~")[0]) for code in (printed, expected)
        )
        if printed_response != expected_response:
            return False
    printed_tokens, expected_tokens = _collect_code_tokens(printed), _collect_code_tokens(expected)
    if re.search(r"[=:] +\.(?:[,)]|$)", printed):  # a pipe's placeholder replaces the data's name
        return printed_tokens <= expected_tokens | {"data"}
    return printed_tokens == expected_tokens


def _collect_code_tokens(code: str) -> set[str]:
    tokens = tokenize_output(re.sub(r"(?<=-)\s+|(?<=\d)L\b", "", code))
    return {
        f"{float(token.lstrip('<')):.7g}" if is_numeric_token(token) else token for token in tokens
    }
