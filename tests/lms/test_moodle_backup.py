"""The Moodle backup, read by following its references as a restore would."""

import hashlib
import json
import re
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from tests.lms.test_quizzes import compute_slope

DURING_ATTEMPT, AFTER_CLOSE = 0x10000, 0x10  # mod_quiz\question\display_options


def read_backup(project, class_name):
    archive = ZipFile(project.results / class_name / "moodle_quiz.mbz")
    documents = {
        name.rpartition("/")[2]: ElementTree.fromstring(archive.read(name))
        for name in archive.namelist()
        if name.endswith(".xml")
    }
    return archive, documents


def test_slots_carry_the_points_and_answers_wait_for_the_close(course):
    _, documents = read_backup(course, "own")
    quiz = documents["quiz.xml"].find("quiz")
    assert [float(mark.text) for mark in quiz.iter("maxmark")] == [7, 3]
    assert float(quiz.findtext("sumgrades")) == float(quiz.findtext("grade")) == 10
    assert quiz.findtext("attempts_number") == "1"
    assert int(quiz.findtext("reviewattempt")) == DURING_ATTEMPT | AFTER_CLOSE
    for option in ("correctness", "specificfeedback", "generalfeedback", "rightanswer"):
        assert int(quiz.findtext(f"review{option}")) == AFTER_CLOSE
    entry_id = quiz.findtext(".//questionbankentryid")
    essay = documents["questions.xml"].find(f".//question_bank_entry[@id='{entry_id}']")
    assert essay.findtext(".//qtype") == "essay"


@pytest.mark.parametrize(("class_name", "variant_count"), [("cars", 5), ("named", 3)])
def test_each_drawn_variant_has_the_key_of_its_own_data(course, class_name, variant_count):
    archive, documents = read_backup(course, class_name)
    condition = json.loads(documents["quiz.xml"].findtext(".//filtercondition"))
    (category_id,) = condition["filter"]["category"]["values"]
    category = documents["questions.xml"].find(f"question_category[@id='{category_id}']")
    questions = {question.get("id"): question for question in category.iterfind(".//question[@id]")}
    variants = [question for question in questions.values() if question.findtext("parent") == "0"]
    assert len(variants) == variant_count
    for variant in variants:
        fields = [questions[field_id] for field_id in variant.findtext(".//sequence").split(",")]
        assert {field.findtext("parent") for field in fields} == {variant.get("id")}
        markers = re.findall(r"\{[^}]*\}", variant.findtext("questiontext"))
        assert markers == [f"{{#{number}}}" for number in range(1, 16)] and len(fields) == 15
        file = documents["files.xml"].find(
            f"file[itemid='{variant.get('id')}'][filename='data.csv']"
        )
        digest = file.findtext("contenthash")
        content = archive.read(f"files/{digest[:2]}/{digest}")
        assert hashlib.sha1(content).hexdigest() == digest
        slope = float(fields[0].findtext(".//answer[fraction='1']/answertext"))
        assert slope == pytest.approx(compute_slope(content))
