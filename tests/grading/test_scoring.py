"""`olslab grade`, on the answers of simulated students."""

import re
from pathlib import Path

import pandas as pd
import pytest

from olslab import OlslabError
from olslab.grading import runner
from olslab.grading.entry_parsing import parse_number_candidates
from tests.assignments.simulated_student import read_page_text, solve_worksheet


@pytest.fixture
def grade(course, tmp_path):
    def grade_entries(name, sheet, file="answers.csv", **csv_options):
        pd.DataFrame(sheet).to_csv(tmp_path / file, index=False, **csv_options)
        runner.grade_submissions(
            str(course.results / name), [tmp_path / file], tmp_path / "marks", None, None, {}
        )
        tables = (tmp_path / f"marks/{table}.csv" for table in ("gradebook", "details", "problems"))
        return [pd.read_csv(table, dtype={"variant": str}) for table in tables]

    return grade_entries


def build_submission(course, name, variant, **options):
    handout = course.results / name / f"handouts/{variant}.html"
    return {"variant": variant, **solve_worksheet(handout, **options)}


@pytest.mark.parametrize(("name", "count"), [("cars", 300), ("years", 100), ("tiny", 100)])
def test_rounding_as_instructed_earns_full_marks(course, grade, name, count):
    _, details, problems = grade(
        name, [build_submission(course, name, k + 1) for k in range(count)]
    )
    assert len(details) == 15 * count and problems.empty
    assert details.query("verdict != 'correct'").to_dict("records") == []


@pytest.mark.parametrize(
    ("misconception", "question", "named"),
    [
        ("swap", "slope", "x and y swapped"),
        ("z", "slope_lower", "z for t"),
        ("n - 1", "f", "n − 1 for n − 2"),
        ("mean only", "prediction_upper", "confidence interval for prediction interval"),
    ],
)
def test_misconceptions_are_named(course, grade, tmp_path, misconception, question, named):
    _, details, _ = grade(
        "cars",
        [build_submission(course, "cars", k, misconception=misconception) for k in range(1, 51)],
    )
    marks = details[details["question"] == question]
    assert set(marks["slip"]) == {named} and not marks["points"].any()
    assert set(details["slip"].dropna()) == {named}
    assert named in read_page_text(tmp_path / "marks/feedback/1.html")


def test_one_wrong_slope_costs_one_mark(course, grade):
    sheet = [build_submission(course, "cars", k, slope_error=0.3) for k in range(1, 51)]
    _, details, _ = grade("cars", sheet)
    assert set(details.query("question == 'intercept'")["verdict"]) == {"follow-through"}
    assert set(details.query("points == 0")["question"]) <= {"slope", "influential"}


def test_answers_one_percent_out_earn_nothing(course, grade):
    key = course.read_table("cars/key.csv").query("question in ['slope', 'sse_c']")
    gradebook, _, _ = grade("cars", key.assign(answer=key["answer"] * 1.01))
    assert set(gradebook["total"]) == {0}


def test_decimal_commas(course, grade):
    gradebook, _, _ = grade("cars", [build_submission(course, "cars", 1)], sep=";", decimal=",")
    assert gradebook["percent"][0] == 100


def test_nothing_is_dropped_unreported(course, grade):
    first, second = (build_submission(course, "cars", k) for k in (1, 2))
    sheet = [
        first | {"slope": "about 5", "f": ""},
        second | {"t": 0},
        second,
        first | {"variant": 999},
    ]
    gradebook, _, problems = grade("cars", sheet)
    assert gradebook["total"].tolist()[:2] == [13, 15] and gradebook["total"][2:].isna().all()
    assert problems["problem"].value_counts().to_dict() == {
        "missing student": 298,
        **dict.fromkeys(["not a number", "blank", "duplicate student", "unknown student"], 1),
    }


def test_an_edited_gradebook_is_kept(course, grade, tmp_path):
    grade("cars", [build_submission(course, "cars", 1)])
    (gradebook := tmp_path / "marks/gradebook.csv").write_text("my,own\n1,2\n")
    grade("cars", [build_submission(course, "cars", 2)])
    assert gradebook.read_text() == "my,own\n1,2\n"
    assert pd.read_csv(gradebook.with_suffix(".new.csv"))["total"][1] == 15


@pytest.mark.parametrize("filler", [0, 1, 5, -1])
def test_a_filler_in_every_box_earns_no_follow_through(course, grade, filler):
    questions = list(build_submission(course, "cars", 1))[1:]
    _, details, _ = grade(
        "cars", [dict.fromkeys(questions, filler) | {"variant": k} for k in range(1, 51)]
    )
    assert "follow-through" not in set(details["verdict"])


def test_a_submission_that_fits_another_key_is_flagged(course, grade):
    _, details, problems = grade("cars", [build_submission(course, "cars", 2) | {"variant": 1}])
    assert "fits 2;" in problems.set_index("problem").loc["another student's key", "action"]
    assert "follow-through" not in set(details["verdict"])


def test_answers_as_students_type_them(course, grade):
    solution = build_submission(course, "cars", 1)
    page = (course.results / "cars/handouts/1.html").read_text(encoding="utf-8")
    options = [re.findall("> (.*)</label>", one) for one in re.findall(r"(?s)<ol>.*?</ol>", page)]
    entered = solution | {
        "slope": f"b = {solution['slope']} ft/mph",
        "intercept": f"({abs(solution['intercept'])})",
        "f": f"F(1,10) = {solution['f']}, p < .05",
        "t": f"t(10)={solution['t']}",
        "prediction": f"({solution['prediction']})",
        "sse_c": str(solution["sse_c"]).translate({ord("0") + k: ord("０") + k for k in range(10)}),
        "interpretation": options[0][solution["interpretation"] - 1],
        "conclusion": f"{'ABCD'[solution['conclusion'] - 1]}.",
    }
    headings = re.findall(r"<strong>(\d+\. [^<]*)</strong>", page)
    headings[0] += " (1 point). What is the slope, b?"
    gradebook, _, _ = grade(
        "cars", [dict(zip(["variant", *headings], entered.values(), strict=True))]
    )
    assert gradebook["total"][0] == 15


def test_a_forms_serial_number_is_not_the_variant(course, grade):
    form = {"ID": 1, "Start time": "9:00", "Completion time": "9:30"}
    solution = build_submission(course, "cars", 7)
    cells = {name: cell for name, cell in solution.items() if name != "variant"}
    with pytest.raises(OlslabError, match="ID only counts"):
        grade("cars", [form | cells])
    with pytest.raises(OlslabError, match="'variant' and 'id' could both"):
        grade("cars", [solution | {"id": 1}])
    gradebook, _, _ = grade("cars", [form | {"Your variant number": 7} | cells])
    assert gradebook["total"].dropna().to_dict() == {6: 15}


def test_late_answers_add_to_the_marks_and_another_class_is_refused(course, grade, tmp_path):
    grade(
        "cars",
        [build_submission(course, "cars", 1), build_submission(course, "cars", 2) | {"t": ""}],
    )
    grade("cars", [build_submission(course, "cars", 3)])
    late = {"variant": 2, "slope": "", "t": build_submission(course, "cars", 2)["t"]}
    gradebook, _, _ = grade("cars", [late], file="late.csv")
    assert gradebook["total"].dropna().tolist() == [15, 15, 15]
    assert len(list(tmp_path.glob("marks/feedback/*.html"))) == 3
    with pytest.raises(OlslabError, match="other worksheets than years's"):
        grade("years", [build_submission(course, "years", 1)])


@pytest.mark.parametrize("move_index", [0, 1, 3, 5])
def test_an_interrupt_leaves_no_stale_marks_and_none_called_edited(
    course, grade, tmp_path, monkeypatch, move_index
):
    grade("cars", [build_submission(course, "cars", 1) | {"t": 0.5}])
    moves, replace = iter(range(move_index + 1)), Path.replace

    def replace_or_interrupt(path, target):
        if tmp_path / "marks" in (target.parent, target.parents[1]) and next(moves) == move_index:
            raise KeyboardInterrupt
        return replace(path, target)

    sheet = [build_submission(course, "cars", k) for k in (1, 2)]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_or_interrupt)
        grade("cars", sheet)
    assert not (tmp_path / "marks/gradebook.csv").exists()
    assert grade("cars", sheet)[0]["total"].dropna().tolist() == [15, 15]
    assert not list(tmp_path.rglob("*.new.*"))


def test_a_share_may_be_typed_in_per_cent():
    assert parse_number_candidates("65.1 %", allow_percent=True) == [pytest.approx(0.651)]
    assert parse_number_candidates("65.1 %", allow_percent=False) == []


def test_an_override_may_name_its_question_by_title(course, grade, tmp_path):
    grade("cars", [build_submission(course, "cars", 1)])
    (tmp_path / "marks/your_marks.csv").write_text("variant,question,points\n1,1. Slope,0.5\n")
    gradebook, _, _ = grade("cars", [build_submission(course, "cars", 1)])
    assert gradebook["total"][0] == 14.5


def test_unknown_columns_and_questions_are_reported(course, grade):
    _, _, problems = grade("cars", [build_submission(course, "cars", 1) | {"slop": 3}])
    assert problems.query("problem == 'unknown column'")["question"].tolist() == ["slop"]
    rows = [{"variant": 2, "question": question, "answer": 3} for question in ("slope", "slop")]
    _, _, problems = grade("cars", rows, file="long.csv")
    assert problems.query("problem == 'unknown question'")["question"].tolist() == ["slop"]
    with pytest.raises(OlslabError, match="Slope' are one question"):
        grade("cars", [{"variant": 3, "slope": 1, "1. Slope": 2}])


def test_a_mark_for_an_absent_student_or_a_stranger(course, grade, tmp_path):
    grade("cars", [build_submission(course, "cars", 1)])
    (sheet := tmp_path / "marks/your_marks.csv").write_text("variant,question,points\n2,slope,1\n")
    gradebook, _, problems = grade("cars", [build_submission(course, "cars", 1)])
    assert gradebook["total"].count() == 1 and "mark with no hand-in" in set(problems["problem"])
    sheet.write_text("variant,question,points\n999,slope,1\n")
    with pytest.raises(OlslabError, match="no student '999'"):
        grade("cars", [build_submission(course, "cars", 1)])


def test_invented_numbers_earn_no_follow_through_and_shared_ones_are_flagged(course, grade):
    invented = {"slope": 7, "intercept": 13, "prediction": 146, "sse_c": 900, "sse_a": 450}
    invented |= {"pre": 0.5, "f": 10, "t": 3.16}
    _, details, problems = grade("cars", [invented | {"variant": k} for k in range(1, 11)])
    assert not details["points"].any()
    assert problems["problem"].value_counts()["shared wrong answers"] == 10


def test_a_bound_is_accepted_for_a_p_value_below_it(course, grade):
    key = course.read_table("weighted/key.csv").query("question == 'p'")
    p_values = key["answer"].astype(float).tolist()
    assert min(p_values) < 0.001
    for index, (entry, bound) in enumerate([("p < .001", 0.001), ("<1e-4", 1e-4), ("< .5", 0)]):
        sheet = [{"variant": variant, "p": entry} for variant in key["variant"]]
        _, details, _ = grade("weighted", sheet, file=f"{index}.csv")
        points = details.query("question == 'p'")["points"].tolist()
        assert points == [p < bound for p in p_values]


def test_a_verdict_that_changes_is_listed(course, grade, tmp_path):
    sheet = [build_submission(course, "cars", 1) | {"t": 0.5}]
    grade("cars", sheet)
    path = tmp_path / "marks/details.csv"
    path.write_text(path.read_text().replace('"wrong",0', '"follow-through",1'))
    changes = grade("cars", sheet)[2].query("problem == 'mark changed'")
    assert changes["action"].tolist() == ["was follow-through, 1; is now wrong, 0"]
