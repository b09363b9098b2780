"""The topic weeks with weights, offsets, bases and families. The expected values are R's."""

import re
from functools import cache

import pytest

from tests.lessons.reading import extract_code_blocks, find_missing_numbers
from tests.r_parity.records import run_r
from tests.support.workspace import Workspace

FOCUSES = ["matrix", "influence", "collinearity", "selection", "bootstrap"]
MODELS = {
    "weights": {"data": "mtcars", "formula": "mpg ~ wt + qsec", "weights": "1 / hp"},
    "everything": {
        "data": "airquality",
        "formula": "log(Ozone) ~ ns(Temp, 2) + poly(Wind, 2) + offset(Solar.R / 500)",
        "weights": "Day %% 4",
        "subset": "Month > 5",
    },
    "binary": {"data": "infert", "formula": "case ~ age + spontaneous", "family": "binomial"},
    "rates": {
        "data": "Seatbelts",
        "formula": "front ~ PetrolPrice + law + offset(log(kms))",
        "family": "poisson",
        "weights": "1 + law",
        "subset": "kms > 15000",
    },
}
CASES = [
    *((focus, "everything") for focus in FOCUSES),
    ("selection", "binary"),
    ("selection", "rates"),
]


@pytest.fixture(scope="module")
def build_topic(tmp_path_factory):
    @cache
    def build_workspace(focus, model):
        workspace = Workspace(tmp_path_factory.mktemp(focus) / "project")
        workspace.write_config(
            analyses={"a": MODELS[model] | {"focus": focus, "sections": ["data"]}}
        )
        workspace.build_lessons()
        return workspace

    return build_workspace


def test_weighted_topics_give_rs_numbers(build_topic):
    """Compare with hatvalues(), cooks.distance(), MASS::rlm() and car::vif()."""

    def read_working(focus):
        return build_topic(focus, "weights").read_json("a/topic.json")["working"]

    assert read_working("matrix")["leverage"] == pytest.approx(0.0851813069)
    influence = read_working("influence")
    assert influence["distance"] == pytest.approx(0.30513743)
    huber = [row["huber"] for row in influence["coefficients"]]
    assert huber == pytest.approx([23.3853742, -5.55307693, 0.810245451])
    assert read_working("collinearity")["worst"]["vif"] == pytest.approx(1.02692234)


@pytest.mark.parametrize(
    ("focus", "model"), [*CASES, pytest.param("bootstrap", "rates", marks=pytest.mark.tools)]
)
def test_python_prints_the_lessons_numbers(build_topic, focus, model, capsys):
    lesson, variables = build_topic(focus, model).read_text("a/report.md"), {}
    for code in extract_code_blocks(lesson, "python"):
        exec(code, variables)
        assert find_missing_numbers(capsys.readouterr().out, lesson, code) == [], code


@pytest.mark.tools
@pytest.mark.parametrize(("focus", "model"), [*CASES, ("bootstrap", "rates")])
def test_r_prints_the_lessons_numbers(build_topic, focus, model, tmp_path):
    lesson = build_topic(focus, model).read_text("a/report.md")
    script = tmp_path / "lesson.R"
    script.write_text("\n".join(extract_code_blocks(lesson, "r")) + "\n", encoding="utf-8")
    output = run_r(script, cwd=tmp_path)
    assert re.search(r"\d\.\d", output)
    assert find_missing_numbers(output, lesson) == []
