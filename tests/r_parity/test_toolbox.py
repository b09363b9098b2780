"""Means, term tests, robust errors and selection, against R's packages: numbers and printouts."""

import os
from collections import Counter

import pytest

from tests.r_parity.records import read_records, recorded, run_r
from tests.r_parity.toolbox import assert_result_matches, list_results

TABLES, CASES = recorded("toolbox.jsonl")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
def test_recorded_designs(case):
    for result in list_results(case, TABLES[case["data"]]):
        assert_result_matches(*result)


@pytest.mark.tools
def test_random_designs():
    seed, count = os.environ.get("OLSLAB_SEED", 1), int(os.environ.get("OLSLAB_DESIGNS", 50))
    tables, cases = read_records(run_r("toolbox.R", seed, count))
    covered = Counter()
    for case in cases:
        for name, call, record in list_results(case, tables[case["data"]]):
            try:
                assert_result_matches(name, call, record)
            except Exception as error:
                error.add_note(f"{name} of design {case['data']}: {case['formula']}")
                raise
            covered[name, bool(case["weights"])] += 1
    assert len(covered) == 2 * 26
