import numpy as np
import pytest

from olslab.formula.evaluator import FormulaEvaluator
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import Factor, get_backing_array
from tests.r_parity.records import recorded, recorded_values

DATA = recorded("values.jsonl")[0]["values"]


@pytest.mark.parametrize("case", recorded_values("expression"), ids=lambda c: c["expression"][0])
def test_value_and_deparsed_text_match_r(case):
    node = parse_expression(case["expression"][0])
    assert [deparse_expression(node)] == case["spelt"]
    value = FormulaEvaluator(DATA).evaluate_per_row(node)
    if isinstance(value, Factor):
        assert [(*value.levels, None)[code] for code in value.codes] == case["value"]
        assert [value.ordered] == case["ordered"]
        assert case["levels"] in (None, list(value.levels))
    else:
        expected = np.array(case["value"], dtype=float)
        np.testing.assert_allclose(get_backing_array(value).ravel(order="F"), expected, rtol=1e-12)
