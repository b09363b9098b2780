"""Workbooks, Parquet, RDS, SPSS and Stata. fixtures/make.R shows what the RDS files hold."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from olslab.data.loader import read_table
from olslab.errors import DataError

FIXTURES = Path(__file__).parent / "fixtures"
DATES = pd.ArrowDtype(pa.date32())


def build_numbered_frame(columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def write_workbook(directory, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(directory / "book.xlsx")
    return directory / "book.xlsx"


@pytest.mark.parametrize(("name", "engine"), [("a.xlsx", "openpyxl"), ("a.ods", "odf")])
def test_table_offset_from_the_sheet_origin(tmp_path, name, engine):
    table = build_numbered_frame(
        {"g": ["None", "b"], "n": [1, 2], "x": [0.1, np.nan], "ok": [True, False]}
    )
    table.to_excel(tmp_path / name, engine=engine, index=False, startrow=2, startcol=1)
    assert_frame_equal(read_table(tmp_path / name), table, check_exact=True)


def test_sheet_with_title_padding_and_mixed_cells(tmp_path):
    rows = [
        ["Results"],
        [" x ", "day", None, "at", 2020],
        [1.125, date(2024, 2, 29), None, datetime(2024, 1, 1), 5],
        [],
        [" 2.5", "NA", None, datetime(2024, 1, 1, 12), 6],
    ]
    expected = {
        "x": [1.125, 2.5],
        "day": pd.array([date(2024, 2, 29), None], DATES),
        "at": [datetime(2024, 1, 1), datetime(2024, 1, 1, 12)],
        "2020": [5, 6],
    }
    assert_frame_equal(
        read_table(write_workbook(tmp_path, data=rows)), build_numbered_frame(expected)
    )


def test_decimal_option_applies_only_to_string_cells(tmp_path):
    path = write_workbook(tmp_path, data=[["x", "y"], [1.125, 1.125], ["2,5", 3]])
    assert read_table(path, decimal=",").to_dict("list") == {"x": [1.125, 2.5], "y": [1.125, 3]}


@pytest.mark.parametrize("invalid_cell", ["n/a", "#DIV/0!"])
def test_invalid_sheet_cell_is_reported(tmp_path, invalid_cell):
    path = write_workbook(tmp_path, data=[[], ["x", "y"], [1, 2], [3, invalid_cell]])
    with pytest.raises(DataError, match=f"sheet 'data', row 4, column 'y': '{invalid_cell}'"):
        read_table(path)
    assert read_table(path, missing=[invalid_cell])["y"].isna().tolist() == [False, True]


def test_sheet_selection(tmp_path):
    path = write_workbook(tmp_path, first=[["x", "y"], [1, 2]], second=[["x", "y"], [3, 4]])
    assert read_table(path, sheet="second")["x"].tolist() == [3]
    assert read_table(path, sheet=2)["x"].tolist() == [1]  # After openpyxl's own empty sheet.
    with pytest.raises(DataError, match=r"'first', 'second'\. Set `sheet`"):
        read_table(path)
    with pytest.raises(DataError, match="Did you mean 'second'"):
        read_table(path, sheet="secnd")


def test_sheet_of_notes_is_skipped(tmp_path):
    path = write_workbook(tmp_path, notes=[["About"], ["Made up"]], data=[["x", "y"], [1, 2]])
    assert read_table(path).to_dict("list") == {"x": [1], "y": [2]}


def test_parquet_from_pandas(tmp_path):
    factor = pd.Categorical(["b", None], ["z", "b", "a"], ordered=True)
    table = pd.DataFrame({"g": factor, "id": ["1", "2"], "x": [0.1, np.nan]}, ["Ann", "Bo"])
    table.to_parquet(tmp_path / "a.parquet")
    assert_frame_equal(read_table(tmp_path / "a.parquet"), table, check_exact=True)


def test_parquet_types_are_widened(tmp_path):
    columns = {
        "small": pa.array([1, 2], pa.int8()),
        "gaps": pa.array([-99, 2], pa.int32()),
        "single": pa.array([0.5, None], pa.float32()),
        "price": [Decimal("0.1"), Decimal("19.99")],
        "ok": [True, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    expected = {
        "small": [1, 2],
        "gaps": [np.nan, 2],
        "single": [0.5, np.nan],
        "price": [0.1, 19.99],
        "ok": pd.array([True, None]),
    }
    data = read_table(tmp_path / "a.parquet", missing=[-99])
    assert_frame_equal(data, build_numbered_frame(expected), check_exact=True)


def test_rds_preserves_types_levels_and_row_names():
    expected = {
        "count": [1, np.nan, 3],
        "id": [1, 2, 3],
        "size": [0.1, np.nan, 1e-300],
        "dose": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        "group": pd.Categorical(["b", "a", "b"], ["b", "a"]),
        "note": ['say "hi" é', None, "None"],
        "smoker": pd.array([True, None, False]),
        "day": pd.array([date(2024, 2, 29), None, date(1960, 1, 1)], DATES),
        "time": [datetime(2024, 2, 29, 12, 30), None, datetime(1960, 1, 1)],
    }
    data = read_table(FIXTURES / "people.rds")
    assert_frame_equal(data, pd.DataFrame(expected, ["Ann", "Bo Li", "Cy"]), check_exact=True)


def test_rds_tibbles_subsets_and_lists():
    expected = {"x": [2.0, 4, 6], "z": [-1.0, 0, 1], "coded": [1.0, 2, 1]}
    assert_frame_equal(read_table(FIXTURES / "tibble.rds"), build_numbered_frame(expected))
    assert read_table(FIXTURES / "subset.rds")["x"].to_dict() == {"3": 6, "1": 2}
    with pytest.raises(DataError, match="no data frame"):
        read_table(FIXTURES / "list.rds")


@pytest.mark.parametrize(
    ("name", "write"), [("a.sav", pyreadstat.write_sav), ("a.dta", pyreadstat.write_dta)]
)
def test_labels_make_a_factor_only_when_every_value_has_one(tmp_path, name, write):
    stored = {"sex": [2, 1, 9], "scale": [1.0, 3, 5], "twin": [1, 2, 2], "note": ["a", "", "b"]}
    labels = {
        "sex": {1: "male", 2: "female", 9: "refused"},
        "scale": {1: "never", 5: "always"},
        "twin": {1: "other", 2: "other"},
    }
    write(pd.DataFrame(stored), tmp_path / name, variable_value_labels=labels)
    expected = {
        "sex": pd.Categorical(["female", "male", None], ["male", "female"]),
        "scale": [1.0, 3, 5],
        "twin": pd.Categorical(["other (1)", "other (2)", "other (2)"]),
        "note": ["a", None, "b"],
    }
    assert_frame_equal(
        read_table(tmp_path / name, missing=["refused"]), build_numbered_frame(expected)
    )


def test_spss_codes_declared_missing_are_missing(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"age": [30.0, 99], "day": [date(2024, 2, 29), None]}),
        tmp_path / "a.sav",
        variable_value_labels={"age": {99: "refused"}},
        missing_ranges={"age": [99]},
    )
    expected = {"age": [30, np.nan], "day": pd.array([date(2024, 2, 29), None], DATES)}
    assert_frame_equal(read_table(tmp_path / "a.sav"), build_numbered_frame(expected))


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods", "parquet", "rds", "sav", "dta"])
def test_corrupt_file_is_rejected(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    path.write_bytes(bytes(range(256)))
    with pytest.raises(DataError, match="damaged"):
        read_table(path)
