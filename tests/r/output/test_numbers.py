from olslab.r.output.numbers import format_numbers, format_p_values
from tests.r_parity.records import recorded_values


def test_a_column_is_formatted_as_in_r():
    for case in recorded_values("formatted"):
        assert format_numbers(case["numbers"], *case["digits"]) == case["formatted"]


def test_p_values_are_formatted_as_in_r():
    for case in recorded_values("formatted_p"):
        assert format_p_values(case["p"], *case["digits"]) == case["formatted_p"]
