"""Whole models against R's recorded results, which record.R remakes."""

import pandas as pd
import pytest

from tests.r_parity.comparison import check_case, format_case_label
from tests.r_parity.records import recorded

TABLES, CASES = recorded("models.jsonl")


@pytest.mark.parametrize("case", CASES, ids=format_case_label)
def test_model_matches_r(case):
    check_case(case, TABLES[case["data"][0]])


def test_error_of_another_cause_does_not_match():
    case = next(case for case in CASES if "error" in case)
    with pytest.raises(AssertionError, match="against R's"):
        check_case(case, pd.DataFrame({"unrelated": [1.0]}))
