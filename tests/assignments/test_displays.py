"""The numbers, printouts, figures and pictures that a question shows."""

import base64
import html
import io
import re
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

import olslab
from olslab.assignments.questions.printouts import build_fit_printout
from olslab.assignments.worksheets import displays
from olslab.assignments.worksheets.pictures import load_pictures
from olslab.config.fingerprints import compute_picture_fingerprints
from olslab.config.loader import load_config
from olslab.errors import ConfigError, OlslabWarning
from olslab.grading.runner import grade_submissions
from olslab.r.output.renderer import render_printout
from tests.assignments.fixtures import CARS
from tests.assignments.in_process import build_class, read_answer_key
from tests.r_parity.records import run_r

ASK = r"Slope {{ slope }}, $y = {{slope}} x_{{i}}$, `{{ code }}`, {{ 7 * 7 }} {% raw %} and $5."
QUESTIONS = [
    {"id": "ten", "ask": ASK, "answer": "10 * slope", "solution": "So {{ ten }} feet."},
    {"id": "which", "ask": "Which?", "options": ["It is {{ intercept }}", "No"], "answer": 1},
    {"id": "t", "ask": "Read t.", "show": "summary", "reads": True},
    {"id": "s", "ask": "Read s.", "answer": "sigma(fit)", "show": "summary", "reads": True},
    "interval",
    {"id": "why", "ask": "![Red](my pic.png) At {{ slope }}?", "essay": True}
    | {"show": ["scatter", "residuals", "qq"]},
]


def save_picture(path, color="red"):
    Image.new("RGB", (8, 8), color).save(path)
    return base64.b64encode(path.read_bytes()).decode()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    save_picture((directory := tmp_path_factory.mktemp("displays")) / "my pic.png")
    return build_class(directory, CARS | {"variants": 6, "pool": 2, "questions": QUESTIONS}, True)


def list_printouts(page):
    return [
        html.unescape(text) for text in re.findall(r'(?s)language-text"[^>]*>(.*?)</code', page)
    ]


def compute_slope(content):
    return np.polyfit(*pd.read_csv(content, index_col=0).to_numpy().T, 1)[0]


def test_every_page_shows_the_student_s_own(results, tmp_path):
    grade_submissions(str(results), [results / "key.csv"], tmp_path, None, None, {})
    picture = base64.b64encode((results.parents[1] / "my pic.png").read_bytes()).decode()
    figures = set()
    for variant in (1, 2):
        slope = compute_slope(results / f"handouts/{variant}.csv")
        paths = [results / f"{kind}/{variant}.html" for kind in ("handouts", "solutions")]
        pages = [path.read_text() for path in [*paths, tmp_path / f"feedback/{variant}.html"]]
        for page in pages:
            assert f"Slope {slope:.3f}, " in page and f"<mn>{slope:.3f}</mn>" in page
            assert "<code>{{ code }}</code>, {{ 7 * 7 }} {% raw %} and $5." in page
            assert re.search(r"It is -?\d+\.\d\d\b", page) and picture in page
            assert float(
                re.search(r"speed +(\S+)", list_printouts(page)[0].split("Coef")[1])[1]
            ) == (pytest.approx(slope, abs=1e-3))
            figures |= set(re.findall(r'base64,([^"]+)" alt="Normal Q-Q', page))
            assert "<p><p>" not in page and "OLSLAB" not in page
        assert [f"So {10 * slope:.2f} feet" in page for page in pages] == [False, True, True]
    assert len(figures) == 2


def test_a_student_who_uses_the_shown_numbers_gets_full_marks(results, tmp_path):
    rows = []
    for variant in read_answer_key(results):
        page = (results / f"handouts/{variant}.html").read_text()
        (summary, _) = list_printouts(page)
        estimate, error, t = map(
            float, re.search(r"\nspeed +(\S+) +(\S+) +(\S+)", summary).groups()
        )
        margin = 2.228 * error  # qt(0.975, 10) in a table
        rows.append(
            {"variant": variant, "ten": 10 * float(re.search(r"Slope (\S+),", page)[1]), "t": t}
            | {"s": re.search(r"standard error: (\S+)", summary)[1]}
            | {
                "slope_lower": round(estimate - margin, 3),
                "slope_upper": round(estimate + margin, 3),
            }
        )
    pd.DataFrame(rows).to_csv(path := tmp_path / "answers.csv", index=False)
    grade_submissions(str(results), [path], tmp_path / "marks", None, None, {})
    assert set(pd.read_csv(tmp_path / "marks/gradebook.csv")["total"]) == {5}


def test_quizzes_have_each_variant_s_own_displays_as_files(results):
    root = ElementTree.parse(results / "moodle.xml").getroot()
    questions = root.findall("*[@type='cloze']")
    assert len(questions) == 2
    for question in questions:
        text = question.findtext("questiontext/text")
        files = {file.get("name"): base64.b64decode(file.text) for file in question.iter("file")}
        assert set(re.findall(r'@@PLUGINFILE@@/([^"]+)', text)) == set(files) and len(files) == 6
        assert f"At {compute_slope(io.BytesIO(files['data.csv'])):.3f}?" in text
    assert "Written answer 1" in root.findtext("*[@type='essay']/questiontext/text")
    with ZipFile(results / "canvas.zip") as archive:
        text = "".join(archive.read(name).decode() for name in archive.namelist() if ".xml" in name)
        links = re.findall(r"FILEBASE%24/([\w/.-]+)", text)
        assert len(links) == 2 * 6 and set(links) <= set(archive.namelist())
        assert "data:image" not in text and "Residual standard error" in text


def test_a_moodle_quiz_of_essays_alone_has_the_data(tmp_path):
    essay = {"id": "why", "ask": "Is {{ slope }} steep?", "essay": True, "points": 3}
    results = build_class(tmp_path, CARS | {"variants": 2, "questions": [essay]}, exports=True)
    questions = ElementTree.parse(results / "moodle.xml").findall("*[@type='essay']")
    assert [question.findtext("defaultgrade") for question in questions] == ["3", "3"]
    assert all("data.csv" in question.findtext("questiontext/text") for question in questions)
    with ZipFile(results / "moodle_quiz.mbz") as archive:
        backup = ElementTree.fromstring(archive.read("questions.xml"))
    assert [element.text for element in backup.iter("qtype")] == ["essay", "essay"]


def test_a_changed_picture_changes_the_rule_s_settings(tmp_path):
    fingerprints = []
    for color in ("red", "blue"):
        (directory := tmp_path / color).mkdir()
        picture = save_picture(directory / "figure.png", color)
        settings = CARS | {"variants": 1, "questions": ["t"], "instructions": "![](figure.png)"}
        assert picture in (build_class(directory, settings) / "handouts/1.html").read_text()
        config = load_config(directory / "config.yaml")["classes"]["hw"]
        fingerprints.append(compute_picture_fingerprints(config, directory))
    assert fingerprints[0] != fingerprints[1]


def build_essay(ask="?", **settings):
    return {"id": "why", "ask": ask, "essay": True, **settings}


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ([build_essay("{{ slop }}")], "'why' shows 'slop', .* Did you mean 'slope'"),
        ([build_essay("$b = {{ slop }}$")], "shows 'slop'"),
        (["slope", build_essay("{{ slope }}")], "shows {{ slope }}, .* the answer to 'slope'"),
        (["r_squared", build_essay("{{ pre }}")], "the answer to 'r_squared'"),
        (["p", build_essay(show="summary")], "shows summary, .* the answer to 'p'"),
        (["sse_a", build_essay(show="anova")], "shows anova, .* the answer to 'sse_a'"),
        (["interval", build_essay(show="confint")], "the answer to 'slope_lower'"),
        (
            [{"id": "b", "ask": "?", "answer": "coef(fit)[2]"}, build_essay(show="summary")],
            "the answer to 'b'",
        ),
        ([{"id": "t", "ask": "?", "show": "summary"}], "add `reads: true`"),
        ([{"id": "t", "ask": "?", "show": "anova", "reads": True}], "not a number in a printout"),
        ([build_essay(show="sumary")], "Did you mean 'summary'"),
        ([build_essay("![](none.png)")], "Cannot read the picture none.png"),
        ([build_essay("![A plot][p]\n\n[P]: none.png")], "Cannot read the picture none.png"),
        ([build_essay("![](config.yaml)")], "config.yaml is damaged"),
    ],
)
def test_a_bad_display_is_refused_by_name(tmp_path, questions, message):
    with pytest.raises(ConfigError, match=message):
        build_class(tmp_path, CARS | {"variants": 1, "questions": questions}, plan_only=True)


def test_an_expression_in_braces_is_not_evaluated_and_warns(tmp_path):
    settings = CARS | {"variants": 1, "questions": [build_essay("{{ 10 * slope }}")]}
    with pytest.warns(OlslabWarning, match="is printed as it is"):
        results = build_class(tmp_path, settings)
    assert "{{ 10 * slope }}" in (results / "handouts/1.html").read_text()


def test_a_large_photo_is_compressed_and_turned_upright(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (500, 2000, 3), np.uint8)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # a quarter turn
    Image.fromarray(pixels).save(tmp_path / "photo.jpg", quality=95, exif=exif)
    _, urls = load_pictures({"instructions": "![](photo.jpg)", "questions": None}, tmp_path)
    (content,) = (base64.b64decode(url.partition(",")[2]) for url in urls.values())
    assert Image.open(io.BytesIO(content)).size == (350, 1400)


@pytest.mark.tools
@pytest.mark.parametrize(
    ("function", "formula", "arguments"),
    [("lm", "mpg ~ wt + factor(cyl)", {}), ("glm", "am ~ wt", {"family": "binomial"})],
)
def test_printouts_and_plotted_points_are_r_s(tmp_path, monkeypatch, function, formula, arguments):
    fit = getattr(olslab, function)(formula, olslab.dataset("mtcars"), **arguments)
    family = "".join(f", {name} = {value}" for name, value in arguments.items())
    (script := tmp_path / "show.R").write_text(
        f"""options(useFancyQuotes = FALSE); data <- mtcars
        fit <- {function}({formula}{family}, data = data)
        summary(fit); cat("@"); anova(fit); cat("@"); suppressMessages(confint(fit, level = 0.9))
        cat("@", fitted(fit), residuals(fit), unlist(qqnorm(rstandard(fit), plot.it = FALSE)))"""
    )
    *expected, points = run_r(script, cwd=tmp_path).split("@")
    for name, text in zip(["summary", "anova", "confint"], expected, strict=True):
        actual = render_printout(build_fit_printout(name, fit, 0.9))
        if (function, name) == ("glm", "confint"):  # R interpolates the profile
            assert actual.split()[:5] == text.split()[:5]
        else:
            assert actual.split() == text.split()
    plotted = []
    monkeypatch.setattr(displays, "render_point_plot", lambda *items: plotted.extend(items[2:4]))
    for plot in displays.RESIDUAL_PLOTS.values():
        plot(fit.model)
    assert np.ravel(plotted) == pytest.approx(list(map(float, points.split())), rel=1e-4)
