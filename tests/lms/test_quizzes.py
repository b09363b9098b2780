"""The LMS files, read back as their importers would, and solved from the data inside them."""

import base64
import io
import re
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from olslab.lms.moodle import compute_cloze_weights
from olslab.lms.portable_html import flatten_mathml
from olslab.rendering.html import render_fragment

CLOZE_FIELD = re.compile(r"\{(\d+):(NUMERICAL|MULTICHOICE):([^{}]*)\}")


def compute_slope(content):
    _, x, y = pd.read_csv(io.BytesIO(content)).to_numpy().T
    return np.polyfit(x, y, 1)[0]


@pytest.mark.parametrize(("name", "count"), [("cars", 5), ("named", 3), ("tiny", 2)])
def test_moodle(course, name, count):
    category, *questions = ElementTree.parse(course.results / name / "moodle.xml").getroot()
    edition = course.read_json(f"{name}/exercise.json")["edition"]
    assert category.findtext("category/text") == f"$course$/olslab/{name} edition {edition}"
    assert [question.get("type") for question in questions] == ["cloze"] * count
    for question in questions:
        text = question.findtext("questiontext/text")
        files = {f.get("name"): base64.b64decode(f.text) for f in question.iter("file")}
        assert set(re.findall(r'@@PLUGINFILE@@/([^"]+)', text)) == set(files)
        assert files["figure.png"].startswith(b"\x89PNG")
        cloze_fields = CLOZE_FIELD.findall(text)
        assert len(cloze_fields) == text.count("{") == 15
        for _, kind, options in cloze_fields:
            number = r"(=|%0%)-?\d+\.\d+:\d+\.\d+(#[^#]+)?"
            form = number if kind == "NUMERICAL" else r"=?Option \d"
            assert all(re.fullmatch(form, option) for option in options.split("~")), options
        answer, tolerance = map(float, cloze_fields[0][2].split("~")[0][1:].split(":"))
        assert abs(answer - compute_slope(files["data.csv"])) < tolerance / 100
        assert "accepted within" in question.findtext("generalfeedback/text")


def read_canvas_quizzes(course, name):
    archive = ZipFile(course.results / name / "canvas.zip")
    manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
    listed = [file.get("href") for file in manifest.iterfind(".//{*}file")]
    assert {*listed, "imsmanifest.xml"} == set(archive.namelist())
    quiz_files = manifest.iterfind(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file")
    return archive, [ElementTree.fromstring(archive.read(file.get("href"))) for file in quiz_files]


def compute_linked_slope(archive, text):
    data, figure = re.findall(r'\$IMS-CC-FILEBASE\$/([^"]+)', unquote(text))
    assert archive.read(figure).startswith(b"\x89PNG")
    return compute_slope(archive.read(data))


@pytest.mark.parametrize(("name", "count"), [("cars", 5), ("named", 3), ("tiny", 2), ("moodle", 3)])
def test_canvas_deals_one_variant_with_every_question(course, name, count):
    archive, (quiz,) = read_canvas_quizzes(course, name)
    (group,) = quiz.findall("{*}assessment/{*}section/{*}section")
    assert group.findtext(".//{*}selection_number") == "1"
    assert len(group.findall("{*}item")) == count
    for item in group.iterfind("{*}item"):
        text, blanks = item.findtext(".//{*}mattext"), item.findall(".//{*}response_lid")
        assert len(text.encode()) <= 16 * 1024 and len(blanks) == 15
        assert re.findall(r"\[(\w+)\]", text) == [b.get("ident")[9:] for b in blanks]
        decimals = int(re.search(r"exactly (\d+) decimal", text)[1])
        accepted = [label.text for label in blanks[0].iterfind(".//{*}response_label//{*}mattext")]
        slope = compute_linked_slope(archive, text)
        assert f"{slope:.{decimals}f}" in accepted
        assert all(float(number) == pytest.approx(slope, rel=0.01) for number in accepted)


def test_unequal_points_make_a_canvas_quiz_for_each_variant(course):
    archive, quizzes = read_canvas_quizzes(course, "own")
    assert len(quizzes) == 2
    for quiz in quizzes:
        slope, *_ = items = quiz.findall(".//{*}item")
        fields = [[entry.text for entry in item.iterfind(".//{*}fieldentry")] for item in items]
        assert [int(points) for _, points in fields] == [1, 1, 2, 1, 1, 1, 3]
        assert fields[-1][0] == "essay_question"
        low, exact, high = (
            float(slope.findtext(f".//{{*}}{tag}")) for tag in ("vargte", "varequal", "varlte")
        )
        assert low < exact < high
        assert exact == pytest.approx(
            compute_linked_slope(archive, slope.findtext(".//{*}mattext"))
        )


def test_moodle_keeps_essays_out_of_the_random_draw(course):
    questions = ElementTree.parse(course.results / "own/moodle.xml").getroot()
    assert [q.get("type") for q in questions] == ["category", "cloze", "cloze", "category", "essay"]
    cloze_fields = CLOZE_FIELD.findall(text := questions[1].findtext("questiontext/text"))
    assert [int(points) for points, _, _ in cloze_fields] == [1, 1, 2, 1, 1, 1] and text.count(
        "{"
    ) == 6


@pytest.mark.parametrize("name", ["cars", "own", "weighted", "groups", "mean", "multiple"])
def test_canvas_feedback_fits_and_is_hidden(course, name):
    archive, quizzes = read_canvas_quizzes(course, name)
    for quiz in quizzes:
        quiz_id = quiz.find("{*}assessment").get("ident")
        settings = ElementTree.fromstring(archive.read(f"{quiz_id}/assessment_meta.xml"))
        assert settings.findtext("{*}hide_results") == "always"
        assert settings.findtext("{*}show_correct_answers") == "false"
        items = quiz.findall(".//{*}item[{*}itemfeedback]")
        assert items
        for item in items:
            feedback = item.findtext("{*}itemfeedback//{*}mattext")
            assert 0 < len(feedback) <= 5120
            if (blank_count := len(item.findall(".//{*}response_lid"))) > 1:
                assert feedback.count("<h4>") == blank_count


def test_tables_need_no_stylesheet(course):
    question = ElementTree.parse(course.results / "multiple/moodle.xml").find("*[@type='cloze']")
    for path in ("questiontext/text", "generalfeedback/text"):
        cells = re.findall(r"<t[hd]\b[^>]*>", question.findtext(path))
        assert cells and all("padding:" in cell for cell in cells)


@pytest.mark.parametrize(
    ("points", "expected"),
    [([2, 4], [2, 4]), ([0.5, 1, 2.25], [2, 4, 9]), ([0.1, 0.7], [1, 7]), ([1 / 3, 1], [1, 3])],
)
def test_cloze_weights_are_proportional_integers(points, expected):
    assert compute_cloze_weights(points) == expected


def test_flattened_mathml_keeps_its_meaning():
    html = render_fragment(r"$\dfrac{\sum (x - \bar x)^2}{S_{xx}} < \hat y$ and $\sqrt{2}$")
    flattened = flatten_mathml(html)
    assert (
        "((∑(x − x̄)<sup>2</sup>) / (S<sub>xx</sub>))&lt;y\N{COMBINING CIRCUMFLEX ACCENT}"
        in flattened
    )
    assert "<msqrt>" in flattened


def test_no_student_is_named(course):
    archive = ZipFile(course.results / "named/canvas.zip")
    texts = [archive.read(name).decode() for name in archive.namelist() if name.endswith("xml")]
    moodle = re.sub(r"<file .*</file>", "", course.read_text("named/moodle.xml"))
    for text in (moodle, *texts, *archive.namelist()):
        assert not re.search(r"Student|Second|zoë|\b007\b", text)


def test_the_pool_holds_no_worksheet(course):
    def rows(content):
        return sorted(pd.read_csv(io.BytesIO(content)).to_numpy()[:, 1:].tolist())

    files = ElementTree.parse(course.results / "cars/moodle.xml").iterfind(
        ".//file[@name='data.csv']"
    )
    pool = [rows(base64.b64decode(file.text)) for file in files]
    handouts = [rows(path.read_bytes()) for path in course.results.glob("cars/handouts/*.csv")]
    assert len(pool) == 5 and not [pool_sample for pool_sample in pool if pool_sample in handouts]
