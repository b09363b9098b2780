"""From an LMS's roster, through worksheets and its zip of submissions, back to its gradebook."""

import json
import re
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest

from olslab import OlslabError
from olslab.assignments.roster import read_roster
from olslab.grading import runner
from tests.assignments.simulated_student import read_page_text, solve_worksheet

ASH, BIRCH, CEDAR = (f"{name}@example.org" for name in ("ash", "birch", "cedar"))
MOODLE_DIRECTORIES = {
    ASH: "Student Ash_71_assignsubmission_file",
    BIRCH: "Student Birch_72_assignsubmission_file",
    CEDAR: "Student Cedar_73_assignsubmission_file",
}


@pytest.fixture
def grade(course, tmp_path):
    def grade_entries(name, *paths):
        out = tmp_path / "marks"
        runner.grade_submissions(
            str(course.results / name), [tmp_path / p for p in paths], out, None, None, {}
        )
        gradebook = pd.read_csv(out / "gradebook.csv", dtype={"variant": str}, index_col="variant")
        return gradebook["total"].dropna().to_dict(), pd.read_csv(out / "problems.csv")

    return grade_entries


def build_answer_file(course, name, id, when="2030-01-01T10:00:00.000Z", **changes):
    """The file that a worksheet saves, with the right answers but for `changes`."""
    entries = solve_worksheet(course.results / name / f"handouts/{id}.html") | changes
    edition = course.read_json(f"{name}/exercise.json")["edition"]
    file = {"olslab": "answers", "class": name, "edition": edition, "id": id, "saved": when}
    return json.dumps(file | {"answers": {q: str(entry) for q, entry in entries.items()}})


def write_zip(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path.name


def test_one_bad_file_affects_no_other(course, grade, tmp_path):
    good = build_answer_file(course, "moodle", ASH)
    files = {
        f"{MOODLE_DIRECTORIES[ASH]}/answers.json.txt": good.encode("utf-8-sig"),
        f"{MOODLE_DIRECTORIES[BIRCH]}/cut.json": good[:60],
        f"{MOODLE_DIRECTORIES[BIRCH]}/photo.png": b"\x89PNG",
        f"{MOODLE_DIRECTORIES[BIRCH]}/data.csv": "speed,dist\n4,2\n7,4\n",
        f"{MOODLE_DIRECTORIES[CEDAR]}/last_week.json": build_answer_file(course, "years", "1"),
        "../../outside.json": "[]",
        "huge.json": " " * 6_000_000,
        "__MACOSX/._answers.json": b"\0",
    }
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    totals, problems = grade("moodle", write_zip(tmp_path / "all.zip", files), "cut.zip")
    assert totals == {ASH: 15} and not (tmp_path.parents[1] / "outside.json").exists()
    reasons = problems.query("problem == 'file not marked'").set_index("entry")["action"]
    expected = {"cut.json": "damaged", "photo.png": "neither", "data.csv": "no column"}
    expected |= {"last_week.json": "not one of this class", "outside.json": "not saved by"}
    expected |= {"huge.json": "limit", "cut.zip": "cannot be opened"}
    assert len(reasons) == len(expected)
    assert all(expected[name.rpartition("/")[2]] in why for name, why in reasons.items())


def test_a_friends_file_changes_nothing_and_gets_no_feedback(course, grade, tmp_path):
    files = {
        f"{MOODLE_DIRECTORIES[ASH]}/a.json": build_answer_file(course, "moodle", ASH),
        f"{MOODLE_DIRECTORIES[BIRCH]}/a.json": build_answer_file(
            course, "moodle", ASH, "2030-02-01T10:00Z", slope=1
        ),
    }
    totals, problems = grade("moodle", write_zip(tmp_path / "all.zip", files))
    assert totals == {ASH: 15} and "another student's file" in set(problems["problem"])
    returned = ZipFile(tmp_path / "marks/moodle_feedback.zip")
    assert returned.namelist() == [f"{MOODLE_DIRECTORIES[ASH]}/feedback.html"]


def test_with_no_names_two_claims_to_one_variant_are_both_held_back(course, grade, tmp_path):
    files = {
        f"{who}_{k}_9_a.json": build_answer_file(course, "cars", "1") for k, who in enumerate("ab")
    }
    files["c_7_9_a.json"] = build_answer_file(course, "cars", "2")
    assert grade("cars", write_zip(tmp_path / "all.zip", files))[0] == {"2": 15}


def test_the_file_saved_last_counts_in_any_order_of_grading(course, grade, tmp_path):
    (tmp_path / "first.json").write_text(build_answer_file(course, "canvas", "101", sse_c=""))
    (tmp_path / "second.json").write_text(
        build_answer_file(course, "canvas", "101", "2030-01-02T00:00Z", t=0.1)
    )
    assert grade("canvas", "second.json")[0] == {"101": 14}
    assert grade("canvas", "first.json")[0] == grade("canvas", ".")[0] == {"101": 14}
    with pytest.raises(OlslabError, match="it is a gradebook"):
        grade("canvas", "marks/gradebook.csv")


def test_canvas_roster_zip_and_import(course, grade, tmp_path):
    files = {
        "ashstudent_101_5001_answers-canvas-101.json": build_answer_file(course, "canvas", "101"),
        "birchstudent_LATE_102_5002_answers-canvas-102-1.json": build_answer_file(
            course, "canvas", "102", t=""
        ),
    }
    _, problems = grade("canvas", write_zip(tmp_path / "submissions.zip", files))
    assert problems.query("problem == 'late'")["variant"].tolist() == [102]
    assert pd.read_csv(tmp_path / "marks/canvas.csv", dtype=str).fillna("").to_csv(index=False) == (
        "Student,ID,SIS User ID,SIS Login ID,Section,canvas\n"
        "Points Possible,,,,,15\n"
        '"Ash, Student",101,0071,ash,A,15\n'
        '"Birch, Student",102,,birch,A,14\n'
    )


def test_a_moodle_roster_with_an_empty_id_column(tmp_path):
    head = "First name,Last name,ID number,Institution,Email address\n"
    (roster := tmp_path / "r.csv").write_text(
        f"{head}Student,Ash,,,{ASH}\nStudent,Birch,,,{BIRCH}\n"
    )
    assert [(s.id, s.name) for s in read_roster(roster, None, {})] == [
        (ASH, "Student Ash"),
        (BIRCH, "Student Birch"),
    ]
    roster.write_text(f"{head}Student,Ash,7,,{ASH}\nStudent,Birch,,,{BIRCH}\n")
    with pytest.raises(OlslabError, match="student 2 has no ID"):
        read_roster(roster, None, {})


def test_moodle_gets_each_student_only_their_own_handout(course):
    archive = ZipFile(course.results / "moodle/moodle_handouts.zip")
    files = [
        f"{MOODLE_DIRECTORIES[id]}_/{id}.{kind}"
        for id in MOODLE_DIRECTORIES
        for kind in ("html", "csv")
    ]
    assert archive.namelist() == files
    assert "Student Ash" in (page := archive.read(files[0]).decode()) and "Birch" not in page


@pytest.mark.parametrize(
    "form_columns",
    [
        {"Timestamp": "1/2/2030 9:00:00", "Email Address": "ASH", "Score": "0 / 15"},
        {"Id": 102, "Start time": "9:00", "Completion time": "9:30", "Email": "anonymous"}
        | {"Total points": 0, "Your student ID": "71", "Points - What is the slope, b?": 1},
    ],
)
def test_forms_sheets(course, grade, tmp_path, form_columns):
    solution = solve_worksheet(course.results / "canvas/handouts/101.html")
    row = form_columns | {
        "What is the slope, b?": solution["slope"],
        "2. Intercept": solution["intercept"],
    }
    pd.DataFrame([row]).to_csv(tmp_path / "form.csv", index=False)
    totals, problems = grade("canvas", "form.csv")
    assert totals == {"101": 2} and set(problems["problem"]) == {"blank", "missing student"}


def test_essays_and_overrides_survive_every_grading(course, grade, tmp_path):
    def submit_answers(id, day, **changes):
        text = build_answer_file(course, "moodle", id, f"2030-01-0{day}T10:00Z", **changes)
        (tmp_path / "in.json").write_text(text)
        return grade("moodle", "in.json")

    def read_moodle_grades():
        table = pd.read_csv(tmp_path / "marks/moodle.csv", index_col="Email address")
        return table["moodle"].to_dict()

    submit_answers(ASH, 1, why="It bends; «a lot».", t="")
    assert not (tmp_path / "marks/moodle.csv").exists()
    sheet = pd.read_csv(path := tmp_path / "marks/your_marks.csv")
    sheet = sheet.assign(points=2.5, comment="Très bien", mine="check again")
    sheet = pd.concat([sheet, pd.DataFrame([{"variant": ASH, "question": "t", "points": 0.5}])])
    sheet.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")  # as Excel does
    assert grade("moodle")[0] == read_moodle_grades() == {ASH: 17}
    assert "Très bien" in read_page_text(tmp_path / f"marks/feedback/{ASH}.html")

    assert submit_answers(BIRCH, 2, why="No.")[0] == {
        ASH: 17,
        BIRCH: 15,
    } and read_moodle_grades() == {ASH: 17}
    assert pd.read_csv(path)["mine"][0] == "check again" and len(pd.read_csv(path)) == 3
    _, problems = submit_answers(ASH, 3, why="Now it is straight.", t="")
    assert "changed since you marked it" in set(problems["problem"])
    assert pd.read_csv(path)["entry"].tolist()[-1] == "Now it is straight."

    path.write_text(f"variant,question,points\n{ASH},why,30\n")
    with pytest.raises(OlslabError, match="row 2: '30' is not from 0 to 3"):
        grade("moodle")


def test_the_summary_shows_difficulty_and_misconceptions(course, grade, tmp_path):
    for k, misconception in enumerate([None, "z", None, None], start=1):
        entries = solve_worksheet(
            course.results / f"cars/handouts/{k}.html", misconception=misconception
        )
        (tmp_path / f"{k}.json").write_text(build_answer_file(course, "cars", str(k), **entries))
    grade("cars", ".")
    page = (tmp_path / "marks/summary.html").read_text(encoding="utf-8")
    assert re.search(r"1\. Slope</td><td>100%", page)
    assert re.search(r"slope, lower limit</td><td>75%", page)
    assert "z for t: 1 student" in read_page_text(tmp_path / "marks/summary.html")


@pytest.mark.parametrize("order", [("sheet.csv", "file.json"), ("file.json", "sheet.csv")])
def test_the_same_command_twice_gives_the_same_marks(course, grade, tmp_path, order):
    (tmp_path / "sheet.csv").write_text("variant,f,t\n101,,0.1\n")
    (tmp_path / "file.json").write_text(build_answer_file(course, "canvas", "101"))
    expected = {"101": 15 if order[-1] == "file.json" else 14}
    assert grade("canvas", *order)[0] == grade("canvas", *order)[0] == expected
