"""Extract the numbers, sections and code blocks of a lesson."""

import re
from decimal import Decimal

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
CODE = re.compile(r"^(`{3,})(python|r)\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


def extract_numbers(text):
    plain = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", CODE.sub("", text))
    return [Decimal(is_displayed) for is_displayed in NUMBER.findall(plain)]


def compute_half_ulp(number):
    return Decimal(5).scaleb(number.as_tuple().exponent - 1)


def contains_number(text, printed):
    """Return whether `text` has this number, to at least its digits."""
    expected = Decimal(printed)
    return any(
        abs(number - expected) <= compute_half_ulp(expected) for number in extract_numbers(text)
    )


def split_sections(lesson):
    return re.split(r"^## ", lesson, flags=re.MULTILINE)


def extract_code_blocks(text, language):
    return [code for _, kind, code in CODE.findall(text) if kind == language]


def find_missing_numbers(output, text, code=""):
    """Return the decimal numbers in `output` that `text` lacks, even rounded."""
    displayed = extract_numbers(text)

    def is_displayed(value):
        candidates = [
            number
            for number in displayed
            if abs(number - value) <= compute_half_ulp(value) + compute_half_ulp(number)
        ]
        # If the text has the number to more digits too, a coarse rounding of it proves nothing.
        finer = [
            number
            for number in displayed
            if len(number.as_tuple().digits) > 4 and abs(number - value) <= abs(value) / 10**4
        ]
        if finer and not any(
            len(number.as_tuple().digits) > 4 or number == value for number in candidates
        ):
            return False
        # A lone digit counts if it is exact, or a p-value such as 0.2 for 0.20.
        tolerance = abs(value) / (20 if abs(value) < 1 else 10**6)
        return any(
            len(number.as_tuple().digits) > 1 or abs(number - value) <= tolerance
            for number in candidates
        )

    output = re.sub(r"Signif. codes.*", "", output)
    printed = (Decimal(token) for token in NUMBER.findall(output) if "." in token)
    zero = 1e-6 if "sqrt(f)" in code else 1e-9  # the root of a rounding error is larger
    return [value for value in printed if abs(value) > zero and not is_displayed(value)]
