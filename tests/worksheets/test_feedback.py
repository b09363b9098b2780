"""The feedback and summary pages, read as a student and an instructor would."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.assignments.simulated_student import read_page_text, solve_worksheet

NUMBER = r"\(?(-?[\d.]+(?:e[-+]\d+)?)\)?"


@pytest.fixture
def grade(course, tmp_path):
    """Grade one row of entries for each variant, and return the first one's feedback."""

    def grade_rows(class_name, *rows):
        sheet = pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="variant"))
        sheet.to_csv(tmp_path / "answers.csv")
        course.run_olslab(
            "grade", class_name, tmp_path / "answers.csv", "--out", tmp_path / "marks"
        )
        return read_page_text(tmp_path / "marks/feedback/1.html")

    return grade_rows


def extract_section(page, title):
    return re.search(rf"\d+\. {title}: .*?(?= \d+\. [^:.]+: [\d.–]+/|$)", page)[0]


def test_follow_through_is_worked_with_the_students_numbers(course, grade):
    entries = solve_worksheet(course.results / "cars/handouts/1.html", slope_error=0.3)
    section = extract_section(grade("cars", entries), "Intercept")
    pattern = rf"= {NUMBER} − {NUMBER} × {NUMBER} = {NUMBER}"
    student_steps, key_steps = (list(map(float, match)) for match in re.findall(pattern, section))
    data = pd.read_csv(course.results / "cars/handouts/1.csv")
    slope, intercept = np.polyfit(data["speed"], data["dist"], 1)
    mean_x, mean_y = data["speed"].mean(), data["dist"].mean()
    student_intercept = mean_y - entries["slope"] * mean_x
    assert student_steps == pytest.approx(
        [mean_y, entries["slope"], mean_x, student_intercept], rel=1e-5
    )
    assert key_steps == pytest.approx([mean_y, slope, mean_x, intercept], rel=1e-5)


def test_follow_through_shows_the_formula_that_the_student_used(course, grade):
    entries = solve_worksheet(course.results / "cars/handouts/1.html") | {"f": 400, "t": 20}
    section = extract_section(grade("cars", entries), "t")
    assert re.search(r"sqrt\(abs\(f\)\), where .*f is 400.*, gives 20\. With the right", section)


def test_a_larger_model_has_its_coefficients_and_a_worked_prediction(course, grade):
    page = grade("weighted", {"prediction": 1})
    data = pd.read_csv(course.results / "weighted/handouts/1.csv")
    slope, intercept = np.polyfit(data["speed"], data["dist"], 1, w=1 / data["speed"])
    table = re.search(rf"Standard error \(Intercept\) {NUMBER} .*?speed {NUMBER}", page)
    assert list(map(float, table.groups())) == pytest.approx([intercept, slope], rel=1e-5)
    section = extract_section(page, "Prediction")
    speed = float(re.search(rf"\(mph\) = {NUMBER}", section)[1])
    steps = re.search(rf"= {NUMBER} \+ {NUMBER} × {NUMBER} = {NUMBER}", section)
    expected = [intercept, slope, speed, intercept + slope * speed]
    assert list(map(float, steps.groups())) == pytest.approx(expected, rel=1e-5)


def test_the_table_has_every_coefficient(course, grade):
    page = grade("multiple", {"slope": 1})
    data = pd.read_csv(course.results / "multiple/handouts/1.csv")
    design = np.column_stack([np.ones(len(data)), data["wt"], data["cyl"] == 6, data["cyl"] == 8])
    terms = ["(Intercept)", "wt", "factor(cyl)6", "factor(cyl)8"]
    table = re.search(" ".join(rf"{re.escape(term)} {NUMBER} \S+" for term in terms), page)
    expected = np.linalg.lstsq(design, data["mpg"])[0]
    assert list(map(float, table.groups())) == pytest.approx(expected, rel=1e-5)


def test_a_cited_option_is_on_the_page(course, grade, tmp_path):
    entries = solve_worksheet(course.results / "cars/handouts/1.html")
    correct_number = entries["conclusion"]
    section = extract_section(
        grade("cars", entries | {"conclusion": correct_number % 4 + 1}), "Conclusion"
    )
    html = (tmp_path / "marks/feedback/1.html").read_text(encoding="utf-8")
    options = re.findall("<li>(.*)</li>", html.rpartition("<ol>")[2])
    assert len(options) == 4 and "<strong>" in options[correct_number % 4]
    assert f"Option {correct_number}: {options[correct_number - 1]}" in section


def test_the_summary_leads_with_the_weakest_question(course, grade, tmp_path):
    rows = [solve_worksheet(course.results / f"cars/handouts/{k}.html") for k in (1, 2, 3, 4)]
    grade("cars", rows[0] | {"t": ""}, rows[1] | {"t": "", "f": ""}, *rows[2:])
    page = read_page_text(tmp_path / "marks/summary.html")
    assert "the class did The weakest question is 7. t: the class earned 50%" in page
    assert re.search(r"7\. t50%\d+ 6\. F75%\d+ 1\. Slope100%", page)


def test_an_unmarked_essay_is_not_the_weakest_question(grade, tmp_path):
    grade("own", {"slope": 1, "why": "It bends."}, {"slope": 2})
    assert re.search(r"7\. Why–\d+ Common slips", read_page_text(tmp_path / "marks/summary.html"))
