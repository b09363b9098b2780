"""Rows that resemble a footer, points that may group digits, and variant spellings of a level."""

import unicodedata
import warnings

import pandas as pd
import pyreadstat
import pytest

from olslab import OlslabError, lm, read_table
from olslab.assignments.roster import read_roster
from olslab.assignments.text_tables import read_text_table

HEIGHTS = "name,height\nAda,160\nBo,191\nCy,175\nDi,170\n"
NFC, NFD = (unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD"))


@pytest.fixture
def write_csv(tmp_path):
    def write_text(content):
        (path := tmp_path / "d.csv").write_text(content)
        return path

    return write_text


@pytest.mark.parametrize("row", ["Max,190", "Min,161"])
def test_row_near_the_extreme_is_data(write_csv, row):
    assert len(read_table(write_csv(HEIGHTS + row))) == 5


@pytest.mark.parametrize("rows", ["Max,191", "Min,160", "SD,13", "N,4", "Max,191\nMin,172"])
def test_unconfirmed_summary_label_is_ambiguous(write_csv, rows):
    path = write_csv(HEIGHTS + rows)
    with pytest.raises(OlslabError, match=r"line 6 is ambiguous.*`footer: false`.*`last_row: 5`"):
        read_table(path)
    assert len(read_table(path, footer=False)) == 4 + len(rows.splitlines())
    assert len(read_table(path, last_row=5)) == 4


@pytest.mark.parametrize("rows", ["Min,160\nMax,191", "N,4\nMean,174", "Maximum,191"])
def test_confirmed_summary_is_a_footer(write_csv, rows):
    with pytest.warns(UserWarning, match="From line 6 on"):
        assert len(read_table(write_csv(HEIGHTS + rows))) == 4


@pytest.mark.parametrize("row", ["1003,Max", "1001,Min", "1002,Mean", "3006,Sum"])
def test_answer_table_has_no_footer(write_csv, row):
    path = write_csv(f"id,name\n1001,Ada\n1002,Bo\n1003,Cy\n{row}\n")
    assert read_text_table(path, {})["name"][-1] == row.partition(",")[2]


def test_roster_keeps_a_last_student_named_max(write_csv):
    path = write_csv("id,name\n1001,Ada\n1002,Bo\n1003,Cy\n1004,Max\n")
    assert [student.name for student in read_roster(path, None, {})] == ["Ada", "Bo", "Cy", "Max"]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("integer_count", [2, 600])
@pytest.mark.parametrize(("integer", "cell"), [("850", "1.250"), ("8", "2.000"), ("99", "1.234")])
def test_point_beside_integers_is_ambiguous(write_csv, delimiter, integer_count, integer, cell):
    content = "x,y\n" + f"1,{integer}\n" * integer_count + f"2,{cell}\n"
    path = write_csv(content.replace(",", delimiter))
    with pytest.raises(OlslabError, match=rf"line {integer_count + 2}, .*`thousands: '\.'`"):
        read_table(path)
    assert read_table(path, thousands=".")["y"].iloc[-1] == int(cell.replace(".", ""))
    assert read_table(path, decimal=".")["y"].iloc[-1] == float(cell)


@pytest.mark.parametrize(
    "rows",
    ["1,850\n2,1.25\n", "1,850\n2,0.125\n", "0.5,850\n", "1,850.000\n", "1,850\n2,1000.125\n"],
)
@pytest.mark.parametrize("repeats", [1, 600])
def test_other_cells_prove_a_decimal_point(write_csv, rows, repeats):
    assert read_table(write_csv("x,y\n" + rows * repeats + "3,1.250"))["y"].iloc[-1] == 1.25


@pytest.mark.parametrize(
    "file_format", ["csv", "long csv", "xlsx", "parquet", "categorical", "sav"]
)
def test_normalization_forms_are_one_level(tmp_path, file_format):
    data = pd.DataFrame({NFD: ["Bern", "Bern", NFC, NFD, NFD, None], "y": [1, 2, 3, 4, 5, 6]})
    path = (
        tmp_path
        / f"d.{'parquet' if file_format == 'categorical' else file_format.removeprefix('long ')}"
    )
    match file_format:
        case "csv" | "long csv":
            pd.concat([data] * (1 if file_format == "csv" else 200)).to_csv(path, index=False)
        case "xlsx":
            data.to_excel(path, index=False)
        case "sav":
            pyreadstat.write_sav(data.fillna(""), path)
        case _:
            data.astype({NFD: "category" if file_format == "categorical" else "str"}).to_parquet(
                path
            )
    coefficients = lm(f"y ~ {NFC}", read_table(path)).coef.to_dict()
    assert coefficients == pytest.approx({"(Intercept)": 1.5, NFC + NFC: 2.5})


@pytest.mark.parametrize("setting", [NFC, NFD])
def test_settings_match_either_normalization_form(write_csv, setting):
    data = read_table(write_csv(f"{NFD},y\n01,2\n02,{NFD}\n"), text=[setting], missing=[setting])
    assert data.fillna(0).to_dict("list") == {NFC: ["01", "02"], "y": [2, 0]}


def test_case_variants_stay_separate_with_a_warning(write_csv):
    path = write_csv("g,y\nEast,1\nEast,2\nNorth,3\nNorth,4\nnorth,5\n")
    with pytest.warns(UserWarning, match="'g' has 'North' and 'north'"):
        assert len(lm("y ~ g", read_table(path)).coef) == 3
    with warnings.catch_warnings(action="error"):
        read_table(path, text=["g"])
        read_table(path, columns=["y"])
