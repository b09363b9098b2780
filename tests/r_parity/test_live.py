"""Against the R that is on the PATH. For more: OLSLAB_SEED=2 OLSLAB_MODELS=3000 pytest -m tools"""

import os

import pytest

from olslab.verify.compare import verify
from tests.r_parity.comparison import check_case, format_case_label
from tests.r_parity.records import read_records, recorded, run_r

pytestmark = pytest.mark.tools

SEED, COUNT = os.environ.get("OLSLAB_SEED", 1), int(os.environ.get("OLSLAB_MODELS", 400))


@pytest.fixture(scope="module")
def random_models():
    return read_records(run_r("random.R", SEED, COUNT))


def check_cases(tables, cases):
    for case in cases:
        try:
            check_case(case, tables[case["data"][0]])
        except Exception as error:
            error.add_note(format_case_label(case))
            raise


def test_random_models_match_r(random_models):
    tables, cases = random_models
    assert sum("error" not in case for case in cases) > 0.8 * COUNT
    check_cases(tables, cases)


def test_summaries_of_random_models_verify(random_models):
    tables, cases = random_models
    printed = [case for case in cases if all(line is not None for line in get_summary_lines(case))]
    assert len(printed) > 0.6 * COUNT
    for case in printed:
        verdict = verify(
            tables[case["data"][0]], "\n".join(get_summary_lines(case) + get_table_lines(case))
        )
        assert verdict.passed and not verdict.unchecked, verdict


def get_table_lines(case):
    tables = (case["text"].get(name) or [None] for name in ("anova", "nested"))
    return [line for lines in tables if None not in lines for line in lines]


def get_summary_lines(case):
    return case.get("text", {}).get("summary") or [None]


def test_the_record_can_be_remade(tmp_path):
    run_r("record.R", tmp_path)
    tables, cases = read_records((tmp_path / "models.jsonl").read_text(encoding="utf-8"))
    assert list(map(format_case_label, cases)) == list(
        map(format_case_label, recorded("models.jsonl")[1])
    )
    check_cases(tables, cases)
