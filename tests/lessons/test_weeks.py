"""The course read in order: its topics, its links back, and the code of every week."""

import re
from collections import Counter
from functools import cache

import pytest

from olslab.config.loader import load_config
from olslab.errors import ConfigError
from olslab.filesystem import read_json
from olslab.lessons.build import build_lesson
from olslab.lessons.course import list_earlier_lessons
from tests.lessons.reading import extract_code_blocks, find_missing_numbers, split_sections
from tests.support.workspace import REPOSITORY

COURSE = load_config(REPOSITORY / "workflow/examples/course_lessons.yaml")["analyses"]
PHRASE_LENGTH = 6


@pytest.fixture(scope="module")
def build_week(tmp_path_factory):
    @cache
    def build_directory(name):
        directory = tmp_path_factory.mktemp(name)
        entry, earlier = COURSE[name] | {"formats": []}, list_earlier_lessons(COURSE, name)
        build_lesson(entry, directory, directory, include_figures=False, earlier_lessons=earlier)
        return directory

    return build_directory


def read_lesson(directory):
    return (directory / "report.md").read_text(encoding="utf-8")


def split_phrases(lesson):
    """Return the prose's word count, and the word indices of each phrase. Numbers are masked."""
    prose = re.sub(r"(?ms)^```.*?^```|\$\$.*?\$\$|^[|#][^\n]*|\]\([^)]*\)", " ", lesson)
    words = re.findall(r"[a-z0]+", re.sub(r"\d[\d.]*", "0", re.sub(r"\$.*?\$", "0", prose).lower()))
    starts = range(len(words) - PHRASE_LENGTH + 1)
    spans = [range(start, start + PHRASE_LENGTH) for start in starts]
    return len(words), [(tuple(words[index] for index in span), span) for span in spans]


def test_at_most_a_tenth_of_the_prose_recurs_in_most_lessons(build_week):
    lessons = [split_phrases(read_lesson(build_week(name))) for name in COURSE]
    counts = Counter(phrase for _, phrases in lessons for phrase in dict(phrases))
    recurring_count = sum(
        len({i for phrase, span in phrases if counts[phrase] > len(lessons) / 2 for i in span})
        for _, phrases in lessons
    )
    assert len(lessons) >= 20
    assert recurring_count / sum(word_count for word_count, _ in lessons) <= 0.1


@pytest.mark.parametrize(
    ("concept", "explanation", "first_name"),
    [
        ("PRE and F", "The *proportional reduction in error*", "week01_mean"),
        ("squared error", "Each guess misses by an *error*", "week01_mean"),
        ("reading the summary", "Each `t value` is the estimate", "week03_line"),
        ("residuals on residuals", "When columns overlap", "week05_several"),
        ("Newton's method", "The best coefficients make", "week19_odds"),
    ],
)
def test_a_concept_is_explained_once_and_then_linked(build_week, concept, explanation, first_name):
    lessons = {name: read_lesson(build_week(name)) for name in COURSE}
    assert [name for name, text in lessons.items() if explanation in text] == [first_name]
    assert any(f"[{concept}](../{first_name}/report.html)" in text for text in lessons.values())


def test_only_analyses_with_a_focus_form_a_course():
    line = COURSE["week03_line"]
    analyses = {"a": line | {"length": "short"}, "b": line | {"focus": None}, "c": line, "d": line}
    analyses["e"] = analyses["b"]
    earlier = [[item["name"] for item in list_earlier_lessons(analyses, name)] for name in "abcde"]
    assert earlier == [[], [], [], ["c"], []]


@pytest.mark.parametrize("name", COURSE)
def test_python_runs_and_prints_the_lessons_numbers(build_week, name, monkeypatch, capsys):
    monkeypatch.chdir(build_week(name))
    variables = {}
    for section in split_sections(read_lesson(build_week(name))):
        for code in extract_code_blocks(section, "python"):
            exec(code, variables)
            assert find_missing_numbers(capsys.readouterr().out, section, code) == [], code


def test_topics_give_rs_numbers(build_week):
    """Compare with cooks.distance(), MASS::rlm(), car::vif(), and loops after set.seed(1)."""

    def read_working(name):
        return read_json(build_week(name) / "topic.json")["working"]

    influence = read_working("week15_influence")
    assert (influence["row"], influence["distance"]) == ("21", pytest.approx(0.691999916))
    huber = [row["huber"] for row in influence["coefficients"]]
    assert huber == pytest.approx([-41.0264854, 0.82938577, 0.926059416, -0.127846318])
    vifs = [column["vif"] for column in read_working("week16_collinearity")["columns"]]
    assert vifs == pytest.approx([147.829697, 4.96090748, 177.533302])
    assert read_working("week17_selection")["own"]["rmse"] == pytest.approx(2.7268353)
    assert read_working("week18_bootstrap")["bootstrap"]["std_error"] == pytest.approx(0.494031404)


@pytest.mark.parametrize(
    ("formula", "aim"),
    [
        ("mpg ~ 1", "treat a mean as a model"),
        ("mpg ~ wt", "fit a line"),
        ("mpg ~ wt + hp", "holding other predictors fixed"),
        ("mpg ~ wt * factor(cyl)", "depends on another"),
        ("log(mpg) ~ wt", "use logarithms"),
    ],
)
def test_focus_defaults_from_the_model(workspace, formula, aim):
    workspace.write_config(analyses={"a": {"data": "mtcars", "formula": formula}})
    workspace.build_lessons()
    assert aim in re.search(r"\*\*The aim.*", workspace.read_text("a/report.md"))[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "groups"}, "needs a categorical predictor. Choose from line, matrix"),
        ({"focus": "collinearity"}, "3 to 30 coefficients, counting the intercept, not 2"),
        ({"focus": "logistic"}, "needs `family: binomial`"),
        ({"focus": "matrix", "formula": "mpg ~ 0 + wt + hp"}, "needs an intercept"),
        ({"focus": "matrix", "formula": "mpg ~ I(wt + 1e4)"}, "Centre or rescale"),
        ({"focus": "matrix", "formula": "am ~ wt", "family": "binomial"}, "no `family`"),
        (
            {"focus": "bootstrap", "formula": "am ~ wt", "family": "binomial", "subset": "cyl < 8"},
            "separate the",
        ),
        ({"focus": "bootstrap", "formula": "mpg ~ factor(carb)"}, "Merge rare levels"),
        ({"focus": "selection", "formula": "mpg ~ factor(carb)"}, "cannot predict row"),
    ],
)
def test_a_focus_that_does_not_suit_is_an_error(workspace, options, message):
    workspace.write_config(analyses={"a": {"data": "mtcars", "formula": "mpg ~ wt", **options}})
    with pytest.raises(ConfigError, match=message):
        workspace.build_lessons()


@pytest.mark.parametrize("is_published", [False, True])
def test_the_working_names_row_files_only_if_the_data_is_published(workspace, is_published):
    workspace.write_file("d.csv", "x,y\n" + "".join(f"{k},{k * k % 17}\n" for k in range(30)))
    entry = {"data": "d.csv", "formula": "y ~ x", "sections": ["data", "by_hand", "crosscheck"]}
    workspace.write_config(analyses={"a": entry | {"publish_data": is_published}})
    workspace.build_lessons()
    links = re.findall(r"\]\(\w+\.(?:csv|json|R)\)", workspace.read_text("a/report.md"))
    assert bool(links) == is_published


@pytest.mark.parametrize("focus", ["matrix", "influence", "collinearity", "selection", "bootstrap"])
def test_a_topic_handles_missing_values_a_subset_and_a_factor(workspace, focus, capsys):
    entry = {"data": "airquality", "formula": "log(Ozone) ~ Wind + factor(Month)", "focus": focus}
    entry |= {"subset": "Month > 6", "sections": ["data"], "formats": ["slides"]}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    lesson, variables = workspace.read_text("a/report.md"), {}
    assert "### The cross-check" in lesson and "by hand" in workspace.read_text("a/slides.html")
    for code in extract_code_blocks(lesson, "python"):
        exec(code, variables)
        assert find_missing_numbers(capsys.readouterr().out, lesson, code) == [], code
