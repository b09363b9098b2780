"""your_marks.csv, as spreadsheets save it."""

import pandas as pd
import pytest

from olslab import OlslabError
from tests.assignments.simulated_student import read_page_text
from tests.grading.term import NUMBERS


@pytest.fixture
def sheet(term):
    """The rows for two students' essays. Each has 5 points besides."""
    term.load_stage("resit")
    files = [
        term.build_file(index, answers=term.build_entries(index) | {"why": f"Essay {index}"})
        for index in range(2)
    ]
    term.run_grade(*map(term.write_file, files))
    return term.read_table("your_marks.csv").assign(points=[1, 2])


def save_sheet(term, sheet, **options):
    sheet.to_csv(term.marks_directory / "your_marks.csv", index=False, **options)


def test_a_code_page_is_named_once_and_never_guessed(term, sheet):
    save_sheet(term, sheet.assign(comment="Хорошо"), encoding="cp1251")
    with pytest.raises(OlslabError, match="not UTF-8"):
        term.run_grade()
    assert term.run_grade(read={"encoding": "cp1251"}) == term.run_grade() == {0: 6, 1: 7}
    assert "Хорошо" in read_page_text(term.marks_directory / f"feedback/{NUMBERS[0]}.html")


@pytest.mark.parametrize("converted_id", ["2.02712E+11", "2-Jan"])
def test_ids_that_a_spreadsheet_converted(term, sheet, converted_id):
    save_sheet(term, sheet.assign(variant=converted_id))
    assert term.run_grade() == {0: 6, 1: 7} and term.is_complete


def test_a_converted_id_in_a_copied_row_holds_those_whom_it_may_mean(term, sheet):
    copied = sheet[:1].assign(question="slope", variant="2.02712E+11")
    save_sheet(term, pd.concat([sheet, copied]))
    assert term.run_grade() == {} and "apostrophe" in term.output and not term.is_complete


@pytest.mark.parametrize("dropped_columns", [[], ["row_code"]])
def test_a_copied_row_applies_to_its_new_student_and_question(term, sheet, dropped_columns):
    copied = sheet[:1].assign(variant=NUMBERS[1], question="slope", points=0.5)
    save_sheet(term, pd.concat([sheet, copied]).drop(columns=dropped_columns))
    assert term.run_grade() == {0: 6, 1: 6.5}


@pytest.mark.parametrize("name", ["your_marks.xlsx", "Your_Marks.XLSX"])
def test_the_sheet_as_a_workbook(term, sheet, name):
    workbook = sheet.assign(variant=list(map(int, sheet["variant"])))
    workbook.to_excel(term.path / "saved.xlsx", index=False)
    (term.path / "saved.xlsx").rename(term.marks_directory / name)
    assert term.run_grade() == {0: 6, 1: 7}
    save_sheet(term, sheet.assign(points=[1, 3]))
    assert term.run_grade() == {0: 6} and "mark why differently" in term.output
