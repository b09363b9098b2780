import pytest

from olslab.errors import DataError
from olslab.r.text import resolve_column_name, sort_by_collation
from tests.r_parity.records import recorded_values


@pytest.mark.parametrize("case", recorded_values("sorted"))
def test_collation_matches_r(case):
    assert sort_by_collation(sorted(case["sorted"])) == case["sorted"]


def test_column_name_resolves_to_form_of_data():
    assert resolve_column_name("e\u0301", [0, "\u00e9"]) == "\u00e9"
    assert resolve_column_name("\u00e9", ["e\u0301"]) == "e\u0301"
    assert resolve_column_name("\u00e9", ["e"]) == "\u00e9"


def test_columns_that_differ_only_in_form_are_ambiguous():
    with pytest.raises(DataError, match="several columns"):
        resolve_column_name("\u00e9", ["\u00e9", "e\u0301"])
