"""Bank files, and students who have different questions, from the config to the marks."""

import hashlib
import json
import re
from itertools import groupby
from xml.etree import ElementTree

import pandas as pd
import pytest

from olslab.config.fingerprints import compute_class_config_fingerprint
from olslab.config.loader import load_config
from olslab.errors import ConfigError, DataError
from olslab.grading.runner import grade_submissions
from tests.assignments.fixtures import CARS, ESSAY
from tests.assignments.in_process import build_class, read_answer_key
from tests.assignments.simulated_student import read_page_text

BANK = """# Shared by several classes
- sigma
- interval
- {id: pre, ask: "How much of the error goes?"}
- {id: ten, ask: "For 10 more?", answer: 10 * slope, digits: 2}
- {id: why, ask: "Why a line?", essay: true}
"""
ENTRIES = {"sigma": [], "slope_lower": ["slope_upper"], "pre": [], "ten": [], "why": []}
DRAW = {"bank": "banks/b.yaml", "draw": 3, "points": 2}
HOMEWORK = CARS | {"variants": 8, "pool": 4, "questions": ["slope", DRAW, "f"]}
PART = {"data": "cars", "formula": "dist ~ speed", "n": 12}


def write_bank(directory, text=BANK):
    (directory / "banks").mkdir(exist_ok=True)
    (directory / "banks/b.yaml").write_text(text)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    write_bank(directory := tmp_path_factory.mktemp("banks"))
    return build_class(directory, HOMEWORK, exports=True)


def grade_table(results, directory, table):
    table.to_csv(path := directory / "answers.csv", index=False)
    grade_submissions(str(results), [path], directory / "marks", None, None, {})
    return pd.read_csv(directory / "marks/gradebook.csv").set_index("variant")


def find_variant(key, question_id, is_asked=True):
    return next(name for name, answers in key.items() if (question_id in answers) == is_asked)


def test_each_student_has_the_documented_draw_and_the_same_rows(results, tmp_path):
    key = read_answer_key(results)
    for variant, answers in key.items():
        seed = int(hashlib.sha256(f"bank:1:{variant}".encode()).hexdigest()[:12], 16)
        drawn = sorted(ENTRIES, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
        expected = [
            item for name in ENTRIES if name in drawn[:3] for item in [name, *ENTRIES[name]]
        ]
        assert list(answers) == ["slope", *expected, "f"]
        page = (results / f"handouts/{variant}.html").read_text()
        assert re.findall(r'<(?:input|textarea)[^>]* name="([^"]+)"', page) == list(answers)
        assert sum(map(int, re.findall(r"</strong> \((\d) points?\)", page))) == 8
        assert f"{len(answers)}. F" in read_page_text(results / f"solutions/{variant}.html")
    assert len({tuple(answers) for answers in key.values()}) > 3
    plain = build_class(tmp_path, CARS | {"variants": 1, "questions": ["slope"]})
    assert (plain / "handouts/1.csv").read_bytes() == (results / "handouts/1.csv").read_bytes()
    assert "worth 8 points" in read_page_text(results / "class.html")


def test_a_numbered_column_is_each_student_s_own_question(results, tmp_path):
    key = read_answer_key(results)
    rows = [
        {"variant": variant} | {f"Q{k}": value for k, value in enumerate(answers.values(), 1)}
        for variant, answers in key.items()
    ]
    gradebook = grade_table(results, tmp_path, pd.DataFrame(rows))
    assert set(gradebook["possible"]) == {8}
    for variant, answers in key.items():
        assert gradebook.loc[variant, "total"] == (6 if "why" in answers else 8)
        assert list(gradebook.loc[variant, "slope":].dropna().index) == list(answers)
    assert "(asked of " in read_page_text(tmp_path / "marks/summary.html")


def test_follow_through_feedback_and_entries_for_undrawn_questions(results, tmp_path):
    key = read_answer_key(results)
    variant, other = find_variant(key, "ten"), find_variant(key, "ten", is_asked=False)
    slope = key[variant]["slope"] + 1
    rows = [
        key[variant] | {"variant": variant, "slope": slope, "ten": 10 * slope},
        key[other] | {"variant": other, "ten": 5},
    ]
    gradebook = grade_table(results, tmp_path, pd.DataFrame(rows))
    assert gradebook.loc[variant, ["slope", "ten"]].tolist() == [0, 2]
    feedback = read_page_text(tmp_path / f"marks/feedback/{other}.html")
    assert "of 8 points" in feedback and "For 10 more" not in feedback
    assert (
        f'"not on this worksheet","{other}","ten"' in (tmp_path / "marks/problems.csv").read_text()
    )

    overrides = tmp_path / "marks/your_marks.csv"
    overrides.write_text(f"variant,question,points\n{other},{len(key[other])},0.5\n")
    assert grade_table(results, tmp_path, pd.DataFrame(rows)).loc[other, "f"] == 0.5
    overrides.write_text(f"variant,question,points\n{other},ten,1\n")
    with pytest.raises(DataError, match="does not have the question 'ten'"):
        grade_table(results, tmp_path, pd.DataFrame(rows))


def test_every_quiz_variant_has_the_same_points(results):
    root = ElementTree.parse(results / "moodle.xml").getroot()
    texts = [item.findtext("questiontext/text") for item in root.findall("*[@type='cloze']")]
    assert {sum(map(int, re.findall(r"\{(\d+):NUMERICAL", text))) for text in texts} == {6}
    assert len({tuple(re.findall("<h4>.*?</h4>", text)) for text in texts}) > 1
    assert all("Why a line?" in text for text in texts)
    assert [item.findtext("defaultgrade") for item in root.findall("*[@type='essay']")] == ["2"]


def test_an_exam_numbers_its_questions_after_each_draw(tmp_path):
    write_bank(tmp_path)
    parts = [PART | {"id": "a", "questions": [DRAW]}, PART | {"id": "b", "questions": ["t", ESSAY]}]
    results = build_class(tmp_path, {"seed": 2, "variants": 4, "pool": 1, "parts": parts}, True)
    key = read_answer_key(results)
    assert {len(answers) for answers in key.values()} == {5, 6}
    for variant, answers in key.items():
        assert "worth 10 points" in read_page_text(results / f"handouts/{variant}.html")
        assert f"{len(answers)}. Why" in read_page_text(results / f"solutions/{variant}.html")
    gradebook = grade_table(results, tmp_path, pd.read_csv(results / "key.csv"))
    assert gradebook["total"].to_dict() == {k: 5 if "a.why" in key[k] else 7 for k in key}
    text = ElementTree.parse(results / "moodle.xml").findtext("*[@type='cloze']/questiontext/text")
    landmarks = re.findall(r"<h2>Part \w|/\w-data.csv|\. Part \w: ", text)
    assert [landmark for landmark, _ in groupby(landmarks)] == [
        pattern.format(part_id)
        for part_id in "ab"
        for pattern in ("<h2>Part {}", "/{}-data.csv", ". Part {}: ")
    ]


def test_only_an_edit_that_changes_marks_makes_an_edition(tmp_path):
    def build_identity(text, draw=3):
        write_bank(tmp_path, text)
        settings = HOMEWORK | {"questions": [DRAW | {"draw": draw}]}
        results = build_class(tmp_path, settings, plan_only=True)
        config = load_config(tmp_path / "config.yaml")["classes"]["hw"]
        code = json.loads((results / "exercise.json").read_text())["edition"]
        return code, compute_class_config_fingerprint(config, tmp_path)

    code, fingerprint = build_identity(BANK)
    reworded = build_identity(BANK.replace("For 10 more", "For ten more"))
    assert reworded[0] == code and reworded[1] != fingerprint
    assert build_identity(BANK.replace("10 * slope", "20 * slope"))[0] != code
    assert build_identity(BANK, draw=2)[0] != code


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        (BANK, DRAW | {"draw": 6}, "part a of hw draws 6 entries, but banks/b.yaml has only 5"),
        (
            BANK,
            {"bank": "banks/b.yaml", "draw": 2},
            "Part a: .* 'sigma' is worth 1 and 'interval' 2",
        ),
        (BANK, {"bank": "none.yaml"}, "cannot read none.yaml"),
        (BANK, {"bank": "banks/b.yaml", "drw": 2}, "Did you mean 'draw'"),
        (BANK + "- {id: x, aks: a}", DRAW, r"banks/b.yaml, line 7, 5.aks: .* Did you mean 'ask'"),
        (BANK + "- slop", DRAW, r"Part a: banks/b.yaml, line 7: .* Did you mean 'slope'"),
        (BANK + "- sigma", DRAW, "two are called 'sigma'"),
        (BANK + "- {bank: b.yaml}", DRAW, "line 7, 5: a bank cannot include another bank"),
        (BANK + "- auto", DRAW, "cannot hold `auto`"),
        (BANK + "- {id: x", DRAW, "banks/b.yaml, line 7: "),
        ("", DRAW, "a list of 1 to 200 questions"),
    ],
)
def test_a_bad_bank_is_refused_by_name(tmp_path, text, reference, message):
    write_bank(tmp_path, text)
    settings = {"seed": 1, "variants": 1, "parts": [PART | {"id": "a", "questions": [reference]}]}
    with pytest.raises(ConfigError, match=message):
        build_class(tmp_path, settings, plan_only=True)
