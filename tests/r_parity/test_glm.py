"""GLMs against R: recorded, and live with OLSLAB_SEED=2 OLSLAB_GLMS=1000 pytest -m tools."""

import os

import pytest

from olslab.models.families import FAMILIES
from tests.r_parity.glm_comparison import check_case, format_case_label, get_setting
from tests.r_parity.records import read_records, recorded, run_r

pytestmark = pytest.mark.filterwarnings("ignore::olslab.errors.OlslabWarning")

TABLES, CASES = recorded("glm.jsonl")
SEED, COUNT = os.environ.get("OLSLAB_SEED", 2), int(os.environ.get("OLSLAB_GLMS", 120))


def collect_links(cases):
    """Return each (family, link) that has results from R."""
    families = [(FAMILIES[get_setting(x, "family")], x) for x in cases if "values" in x]
    return {(family.name, get_setting(x, "link") or family.link.name) for family, x in families}


@pytest.mark.parametrize("case", [x for x in CASES if "failed" not in x], ids=format_case_label)
def test_recorded_glm_matches_r(case):
    check_case(case, TABLES[case["data"][0]])


def test_record_has_every_family_and_link_function():
    family_names, link_names = map(set, zip(*collect_links(CASES), strict=True))
    assert family_names == set(FAMILIES)
    assert link_names == {name for family in FAMILIES.values() for name in family.link_names}


@pytest.mark.tools
def test_random_glms_match_r():
    tables, cases = read_records(run_r("glm.R", SEED, COUNT))
    assert collect_links(cases) == {
        (family.name, name) for family in FAMILIES.values() for name in family.link_names
    }
    for case in (case for case in cases if "failed" not in case):
        try:
            check_case(case, tables[case["data"][0]])
        except Exception as error:
            error.add_note(format_case_label(case))
            raise
