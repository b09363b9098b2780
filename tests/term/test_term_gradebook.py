"""The term's gradebook, for rosters that differ. Each class has four questions of one point."""

import json
import shutil

import pandas as pd
import pytest

from olslab.assignments.records import Student
from olslab.errors import ConfigError, DataError
from olslab.grading.runner import grade_submissions
from olslab.term.records import TermClass
from olslab.term.runner import write_term_gradebook
from olslab.term.students import join_students
from tests.assignments.fixtures import CARS

QUESTION_IDS = ["slope", "intercept", "sse_c", "sse_a"]
FIRST_ROSTER = "id,name,email\n007,Ann Lee,a@x.org\n12,=1+1 <b>,b@x.org\n13,Cy Oak,c@x.org\n"
SECOND_ROSTER = (
    'id,name,email\n7,"Lee, Ann",a@x.org\n12,=1+1 <b>,b@x.org\nS13,Cy Oak,c@x.org\n14,Di,d@x.org\n'
)
CLASSES = {
    name: CARS | {"seed": seed, "roster": roster, "pool": 1, "questions": QUESTION_IDS}
    for seed, (name, roster) in enumerate(
        {"hw1": "a.csv", "hw2": "b.csv", "hw3": "b.csv", "exam": "b.csv"}.items(), start=1
    )
}
CATEGORIES = {
    "homework": {"classes": ["hw*"], "weight": 40, "drop_lowest": 1},
    "exams": {"classes": ["exam"], "weight": 60},
}


def build_classes(workspace):
    workspace.write_file("a.csv", FIRST_ROSTER)
    workspace.write_file("b.csv", SECOND_ROSTER)
    workspace.write_config(classes=CLASSES)
    workspace.run_pipeline()
    grade_class(workspace.path, "hw1", [4, 1, None])
    grade_class(workspace.path, "hw2", [2, 3, 4, 1])
    grade_class(workspace.path, "hw3", [3, None, 2, None])


def grade_class(directory, name, correct_counts):
    keys = json.loads((directory / f"results/{name}/marking.json").read_bytes())["keys"]
    rows = [
        {"variant": key["student"]["id"]}
        | {question: key["answers"][question]["value"] for question in QUESTION_IDS[:count]}
        for key, count in zip(keys, correct_counts, strict=True)
        if count
    ]
    pd.DataFrame(rows).to_csv(path := directory / f"{name}.csv", index=False)
    grade_submissions(str(directory / "results" / name), [path], None, None, None, {})


@pytest.fixture
def project(shared, tmp_path):
    built = shared("gradebook", build_classes, uses_fork_server=True)
    return shutil.copytree(built.path, tmp_path / "project")


def run_gradebook(project, classes=CLASSES, **config):
    (project / "config.yaml").write_text(json.dumps({"classes": classes, **config}))
    summary, _ = write_term_gradebook(project / "config.yaml", None)
    return summary, read_output(project, "gradebook.csv")


def read_output(project, name):
    return pd.read_csv(project / "marks/_term" / name, dtype={"variant": str, "ID number": str})


def test_by_default_the_graded_classes_count_equally(project):
    summary, table = run_gradebook(project)
    assert table["variant"].tolist() == ["007", "12", "S13", "14"]
    assert table["percent"].tolist() == [75, 33.33, 50, 12.5]
    assert table["notes"][3] == "hw1: not enrolled; hw3: missing"
    assert table["exam"].isna().all()
    assert "Not graded yet, and so left out: exam." in summary
    assert table["name"][1] == "'=1+1 <b>"
    assert "=1+1 &lt;b&gt;" in (project / "marks/_term/gradebook.html").read_text()
    moodle = read_output(project, "moodle.csv")
    assert moodle["ID number"][0] == "007"
    assert moodle["Term grade"].tolist() == [75, 33.33, 50, 12.5]
    assert read_output(project, "canvas.csv")["Term grade"].tolist() == [100, 75, 33.33, 50, 12.5]


def test_categories_are_weighted_after_the_lowest_mark_is_dropped(project):
    homework = [87.5, 50, 75, 25]
    assert run_gradebook(project, gradebook=CATEGORIES)[1]["percent"].tolist() == homework
    grade_class(project, "exam", [2, 4, None, 3])
    _, table = run_gradebook(project, gradebook=CATEGORIES)
    assert table["homework mean"].tolist() == homework
    assert table["percent"].tolist() == [65, 80, 30, 55]
    assert table["notes"][2] == "hw1: missing, dropped; exam: missing"


def test_overrides_and_deadlines_apply_without_grading_again(project):
    (project / "marks/hw2/your_marks.csv").write_text(
        "variant,question,points\n7,sse_a,1\n12,slope,0\n12,slope,1\n"
    )
    deadline = {"due": "2026-01-01 UTC", "extensions": {"14": "2999-01-01"}}
    summary, table = run_gradebook(project, CLASSES | {"hw3": CLASSES["hw3"] | deadline})
    assert table["percent"].fillna(-1).tolist() == [83.33, -1, 50, 25]
    assert table["notes"][1] == "hw2: held; hw3: missing"
    assert table["notes"][3].endswith("hw3: not due")
    assert "run olslab grade hw2" in summary
    assert read_output(project, "moodle.csv")["ID number"].tolist() == ["007", "S13", "14"]


def test_numbered_variants_are_not_joined_to_a_roster(project):
    classes = CLASSES | {"quiz": CARS | {"variants": 20}}
    assert "Without a roster, and so left out: quiz." in run_gradebook(project, classes)[0]
    with pytest.raises(ConfigError, match="quiz has no roster"):
        run_gradebook(project, classes, gradebook={"all": {"classes": ["*"], "weight": 1}})


def build_rosters(*rosters):
    return [
        TermClass(f"hw{number}", "", f"{number}.csv", list(roster))
        for number, roster in enumerate(rosters, start=1)
    ]


def test_ids_that_differ_only_in_zeros_stay_apart_if_a_class_has_both():
    joined = join_students(build_rosters([Student("007"), Student("7")], [Student("7")]))
    assert [item.ids_by_class for item in joined] == [{"hw1": "007"}, {"hw1": "7", "hw2": "7"}]


ANN, BO = Student("1", "Ann Lee", {"email": "a@x"}), Student("2", "Bo Ek", {"email": "b@x"})


@pytest.mark.parametrize(
    ("student", "message"),
    [
        (Student("1", "Cy Oak", {"email": "c@x"}), "but another name"),
        (Student("1", "Bo Ek", {"email": "b@x"}), "matches both"),
        (Student("Participant 1", "", {"participant": "Participant 1"}), "participant numbers"),
    ],
)
def test_rosters_that_contradict_each_other_are_refused(student, message):
    with pytest.raises(DataError, match=message):
        join_students(build_rosters([ANN, BO], [student]))
