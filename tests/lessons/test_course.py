"""The course's lessons: each shape gets its own, and its verdicts are the textbooks'.

The expected values are R's, from t.test(), car::Anova(), emmeans() and pwr.f2.test().
"""

import re
import shutil
import subprocess
from functools import cache

import pytest

from olslab.config.loader import load_config
from olslab.errors import OlslabError
from olslab.lessons.build import build_lesson
from olslab.lessons.report import SECTION_ORDER
from tests.lessons.reading import contains_number, extract_numbers
from tests.support.workspace import REPOSITORY

LESSONS = REPOSITORY / "workflow/examples/course_lessons.yaml"
COURSE = load_config(LESSONS)["analyses"]
LINEAR_WEEK_COUNT = 18


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    @cache
    def lesson(week, **changes):
        (entry,) = (entry for name, entry in COURSE.items() if f"{week:02}" in name)
        directory = tmp_path_factory.mktemp("week")
        defaults = {"formats": [], "sections": SECTION_ORDER}
        build_lesson(entry | defaults | changes, directory, directory, include_figures=False)
        return (directory / "report.md").read_text(encoding="utf-8")

    return lesson


@pytest.mark.parametrize(
    ("week", "said", "unsaid"),
    [
        (1, "not significantly different from 792.458", "One column at a time"),
        (2, "95% CI \\[0.70, 2.46\\], *t*(9) = 4.06, *p* = .003", "observational"),
        (3, "$r = 0.8069$", "allowing for"),
        (4, "*t*(18) = -4.03, *p* \\< .001", "observational"),
        (4, "This is the two-sample t test", "One column at a time"),
        (5, "The slope of farming changes its sign", "Type I*"),
        (6, "The slope of weight is -6.04 where power is 78.1", "For 1000 lb more"),
        (7, "For 10% more diameter, timber volume is typically 23.3% higher", "1 unit more"),
        (8, "The curve fits clearly better", "allowing for"),
        (9, "`treated` is not clearly different from zero (p = 0.8)", "the baseline"),
        (9, "clearly differ: trt1 and trt2.", "observational"),
        (10, "*F*(2, 48) = 4.19, *p* = .021", "differs by tension"),
        (11, "*F*(2, 28) = 7.29, *p* = .003", "*F*(2, 28) = 48"),
        (11, "no clear evidence that the slopes differ", "The slopes differ"),
        (12, "the largest weight is 39.1 times the smallest", "Type II"),
        (13, "There is no clear slope for share over 75", "more of share over 75, allowing"),
        (13, "| adjusted | 0.082 | 92 |", "no usable size"),
    ],
)
def test_verdicts(worded, week, said, unsaid):
    text = " ".join(worded(week).split())
    assert said in text
    assert unsaid not in text


def test_the_order_of_terms_matters_only_if_the_config_says_so(worded):
    swapped = {"formula": "mpg ~ factor(cyl) + wt"}
    assert "*F*(2, 28) = 7.29" in worded(11, **swapped)
    assert "*F*(2, 28) = 63.08" in worded(11, anova_type=1, **swapped)


def test_every_week_has_homework():
    classes = load_config(LESSONS.with_name("course_homework.yaml"))["classes"]
    assert list(classes) == [*(f"homework{name[4:6]}" for name in COURSE), "midterm"]
    for name, lesson in COURSE.items():
        assert (classes[f"homework{name[4:6]}"]["family"] is None) == (lesson["family"] is None)


def test_a_zero_one_column_is_two_groups(worded):
    assert "This is the two-sample t test" in worded(11, formula="mpg ~ am")


@pytest.mark.parametrize("week", range(1, LINEAR_WEEK_COUNT + 1))
def test_a_short_lesson_is_short_and_ends_with_its_finding(worded, week):
    text = worded(week, length="short")
    assert len(re.sub(r"(?ms)^```.*?^```", "", text).split()) <= 1200
    assert re.search(r"\n> .+ \*p\* .+\n\n## Provenance", text)


@pytest.mark.parametrize(
    ("coding", "said"),
    [
        ("contr.sum", "group ctrl is 0.041 lower than the average of all its levels"),
        ("contr.SAS", "group ctrl is 0.494 lower than for the baseline, trt2"),
        ("contr.helmert", "trt2, less the average of ctrl and trt1"),
        ("contr.poly", "the quadratic trend over the levels of group"),
    ],
)
def test_the_words_follow_the_coding(workspace, coding, said):
    entry = {"data": "PlantGrowth", "formula": "weight ~ group", "contrasts": {"group": coding}}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    assert said in " ".join(workspace.read_text("a/report.md").split())


@pytest.mark.parametrize(
    ("unit", "one"),
    [("years", "1 year"), ("inches", "1 inch"), ("m/s", "1 m/s"), ("%", "1 percentage point")],
)
def test_one_of_a_unit(workspace, unit, one):
    entry = {"data": "cars", "formula": "dist ~ speed", "units": {"speed": unit}, "case": "lorry"}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    assert f"Of two lorries that are {one} apart" in workspace.read_text("a/report.md")


def test_own_words_follow_their_file_and_only_lessons_are_public(workspace):
    workspace.write_file("d.csv", "name,x,y\nSecret,1,2\nb,2,1\nc,3,5\nd,4,4\n")
    text = {"opening": "Of {{ n }} rows {#1} 5{% more.", "after_fit": "notes.md"}
    custom = {"data": "d.csv", "formula": "y ~ x", "text": text, "formats": ["slides"]}
    week = {"data": "cars", "formula": "dist ~ speed", "n": 9, "seed": 1, "variants": 1}
    workspace.write_config(analyses={"a": custom, "b": custom}, classes={"c": week})
    assert "cannot read notes.md" in workspace.run_pipeline(fails=True)
    workspace.write_file("notes.md", "A *first* note.")
    workspace.run_pipeline()
    lesson = workspace.read_text("a/report.md")
    assert lesson.index("Of 4 rows {#1} 5{% more.") < lesson.index("## The data")
    assert lesson.index("## The same") < lesson.index("A *first*") < lesson.index("## Do the two")

    workspace.write_file("notes.md", "A second note.")
    workspace.write_config(analyses={"a": custom}, classes={"c": week})
    workspace.run_pipeline()
    public = workspace.results / "_public"
    files = [p for p in public.rglob("*.*") if p.is_file() and p.suffix != ".log"]
    names = sorted(file.relative_to(public).as_posix() for file in files)
    assert names == ["a/report.html", "a/report.ipynb", "a/slides.html", "index.html"]
    for file in files:
        page = file.read_text(encoding="utf-8")
        assert "Secret" not in page and ("A second note." in page or file.stem == "index")
        for link in re.findall(r'<a href="([^#"]+)"', page):
            assert (file.parent / link).exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"null_value": 3}, "`null_value` is for a model of the mean alone"),
        ({"rivals": ["log(dist) ~ speed"]}, "has another response"),
        ({"text": {"closing": "{{ nonsense }}"}}, "text.closing.*'nonsense' is undefined"),
        ({"text": {"closing": "{{ names.__class__.__init__ }}"}}, "unsafe"),
    ],
)
def test_refusals(workspace, more, message):
    workspace.write_config(analyses={"a": {"data": "cars", "formula": "dist ~ speed", **more}})
    with pytest.raises(OlslabError, match=message):
        workspace.build_lessons()


@pytest.mark.tools
def test_the_course_agrees_with_r_and_fits_a_phone(workspace):
    from playwright.sync_api import sync_playwright

    shutil.copy(LESSONS, workspace.path / "config.yaml")
    workspace.run_pipeline("all", "parity")
    for name in COURSE:
        parity = workspace.read_json(f"{name}/parity.json")
        assert parity["passed"] and not re.search("needs|R says", str(parity["not_compared"]))

    script = workspace.read_text("week10_two_factors/analysis.R")
    changed = script.replace('by = "tension"', 'by = "tension", level = 0.94', 1)
    workspace.write_file("results/week10_two_factors/analysis.R", changed)
    assert "means of wool by tension: lower" in workspace.run_pipeline("parity", fails=True)

    too_wide = "[...document.querySelectorAll('html')]"
    too_wide += ".filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for file in (workspace.results / "_public").rglob("*.html"):
            page.goto(file.as_uri())
            assert [text[:60] for text in page.evaluate(too_wide)] == [], file


@pytest.mark.tools
@pytest.mark.parametrize("code", ["r", "both"])
def test_quarto_renders_the_same_numbers(workspace, code):
    workspace.write_file(
        "d.csv", "r,g\n" + "".join(f"{k * k % 11},{'abc'[k % 3]}\n" for k in range(18))
    )
    entry = {"data": "d.csv", "formula": "r ~ g", "code": code, "formats": ["qmd"]}
    workspace.write_config(analyses={"a": entry})
    workspace.run_pipeline()
    before = workspace.read_text("a/report.html")
    command = ["quarto", "render", "report.qmd"]
    done = subprocess.run(command, cwd=workspace.results / "a", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert workspace.read_text("a/report.html") == before
    assert "Residual standard error:" not in workspace.read_text("a/report.qmd")
    page = workspace.read_text("a/report.quarto.html")
    outputs = " ".join(re.findall(r"(?s)cell-output-stdout.*?</pre>", page))
    for printout in re.findall(r"(?ms)^```text\n(.*?)^```", workspace.read_text("a/report.md")):
        assert all(contains_number(outputs, number) for number in extract_numbers(printout))


def test_a_picture_in_own_words_travels_inside_the_page(workspace):
    workspace.write_file("notes/a.md", "![Mine](plot.png) and ![The lesson's](figures/qq.png)")
    (workspace.path / "notes/plot.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    entry = {"data": "cars", "formula": "dist ~ speed", "text": {"closing": "notes/a.md"}}
    workspace.write_config(analyses={"a": entry})
    workspace.build_lessons()
    assert '<img src="data:image/png;base64,iVBORw0KGgo=" alt="Mine"' in workspace.read_text(
        "a/report.html"
    )
    assert "![The lesson's](figures/qq.png)" in workspace.read_text("a/report.md")
