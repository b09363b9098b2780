"""Delimited text, as people, spreadsheets and R write it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from olslab.data.loader import read_table
from olslab.errors import DataError

FIXTURES = Path(__file__).parent / "fixtures"
CLEAN = "name,age,size\nZoë,19,1.5\nAnn Lee,20,\nNone,21,-0.25\n"
EXPECTED = pd.DataFrame(
    {"name": ["Zoë", "Ann Lee", "None"], "age": [19, 20, 21], "size": [1.5, np.nan, -0.25]},
    index=pd.RangeIndex(1, 4),
)


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(content, **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **settings)

    return write_and_read


EQUIVALENT_FILES = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-0.25", '"-0,25"'),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "padded": CLEAN.replace(",", " , ").replace("Ann Lee", ' "Ann Lee" '),
    "title": "Class of 2024\n\n" + CLEAN,
    "title with a comma": "Class list, spring\n" + CLEAN,
    "title from a sheet": "Class list,,\nYear,2024 to 2025,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n# 4\n" + CLEAN.replace("None", "# checked\nNone"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "rows end in a comma": CLEAN.replace("\n", ",\n").replace("size,", "size"),
    "header ends in a comma": CLEAN.replace("size", "size,"),
    "minus sign": CLEAN.replace("-", "−"),
    "aligned": 'name  age  size\nZoë \t 19  1.5\n  "Ann Lee" 20 NA \nNone  21 -0.25\n',
    "row numbers": '"",name,age,size\n"1",Zoë,19,1.5\n"2",Ann Lee,20,NA\n"3",None,21,-0.25',
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_every_dialect_gives_the_same_table(read_content, content):
    assert_frame_equal(read_content(content), EXPECTED, check_exact=True, check_index_type=True)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("write_*")), ids=lambda path: path.name)
def test_text_written_by_r(path):
    expected = {
        "count": [1, np.nan, 3],
        "size": [0.1, np.nan, 1e-300],
        "note": ['say "hi" é', None, "None"],
        "smoker": pd.array([True, None, False]),
    }
    assert_frame_equal(
        read_table(path), pd.DataFrame(expected, ["Ann", "Bo Li", "Cy"]), check_exact=True
    )


@pytest.mark.parametrize(
    ("content", "settings", "rows", "columns"),
    [
        ('"x"\n"7" 1.5\n"3" 2\n', {}, ["7", "3"], {"x": [1.5, 2]}),
        ('"","x"\n"a",1\n"NA",2\n', {}, ["a", "NA"], {"x": [1, 2]}),
        ('"g" "h"\n"a" "u" "v"\n"b" "w" "z"\n', {}, ["a", "b"], {"g": ["u", "w"], "h": ["v", "z"]}),
        ("x,id\n1,007\n2,008\n", {"row_names": "id"}, ["007", "008"], {"x": [1, 2]}),
        ("x,y,\na,1,2,\n", {}, ["a"], {"x": [1], "y": [2]}),
        ("g,y\nT,2\nU,3\nTotal,4\n", {}, [1, 2, 3], {"g": ["T", "U", "Total"], "y": [2, 3, 4]}),
        ('"x"\n"a" NA\n"b" 2\n', {}, ["a", "b"], {"x": [np.nan, 2]}),
        (",g,x\na,u,.\nb,v,2\n", {"text": "x"}, ["a", "b"], {"g": ["u", "v"], "x": [".", "2"]}),
        ("x\n1,5\n2,25\n", {}, [1, 2], {"x": [1.5, 2.25]}),
        ("name\nAnn Lee\nBo Li\n", {}, [1, 2], {"name": ["Ann Lee", "Bo Li"]}),
        ("Title\nx,y\n1,2\n", {}, [1], {"x": [1], "y": [2]}),
        ("#,y\n1,2\n", {}, [1], {"#": [1], "y": [2]}),
        ("x,,z\n1,2,3\n", {}, [1], {"x": [1], "X": [2], "z": [3]}),
        ("Title\nland,2019,2020\nA,1,2\n", {}, [1], {"land": ["A"], "2019": [1], "2020": [2]}),
        ('"a\n1,2\n3,4\n', {"header_row": 2}, [1], {"1": [3], "2": [4]}),
        ('x,y\n1,"a\nb"\n2,"c,""d"""\n', {}, [1, 2], {"x": [1, 2], "y": ["a\nb", 'c,"d"']}),
        ("x,y\n1,a;b\n2,c;d\n", {}, [1, 2], {"x": [1, 2], "y": ["a;b", "c;d"]}),
        ("x:y\n1:2\n", {"delimiter": ":"}, [1], {"x": [1], "y": [2]}),
        ("g,y\nčř,2\n".encode("cp1250"), {"encoding": "cp1250"}, [1], {"g": ["čř"], "y": [2]}),
    ],
)
def test_names_of_rows_and_columns(read_content, content, settings, rows, columns):
    assert_frame_equal(read_content(content, **settings), pd.DataFrame(columns, rows))


@pytest.mark.parametrize(
    ("cells", "settings", "values", "dtype"),
    [
        (["F", "M"], {}, ["F", "M"], "str"),
        (["F", "F"], {}, ["F", "F"], "str"),
        (["T", "F"], {}, [True, False], "bool"),
        (["TRUE", "false", "NA"], {}, [True, False, None], "boolean"),
        (["None", "null", "NaN", ""], {}, ["None", "null", "NaN", None], "str"),
        (["1st", "A", "10"], {}, ["1st", "A", "10"], "str"),
        (["10 mg", "20 mg"], {}, ["10 mg", "20 mg"], "str"),
        (["2024-01-31"], {}, ["2024-01-31"], "str"),
        (["NA", ""], {}, [None, None], "float64"),
        (["+1", "NaN", "-Inf", ".5", "1E3"], {}, [1, None, -np.inf, 0.5, 1000], "float64"),
        (["9007199254740993", "1"], {}, [2.0**53, 1], "float64"),
        (["1,234.5", "2,000"], {}, [1234.5, 2000], "float64"),
        (["1.234,5", "2.000"], {}, [1234.5, 2000], "float64"),
        (["1 234", "2'000"], {}, [1234, 2000], "int64"),
        (["1.234", "2"], {}, [1.234, 2], "float64"),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2], "float64"),
        (["1,234", "2"], {"thousands": ","}, [1234, 2], "int64"),
        (["1.234", "2"], {"thousands": "."}, [1234, 2], "int64"),
        (["1", "n/a", "-99.0"], {"missing": ["n/a", -99]}, [1, None, None], "float64"),
        (["007", "1", "NA"], {"text": "x"}, ["007", "1", None], "str"),
        (["1", "2", "12 kg"], {"columns": ["y", "absent"]}, ["1", "2", "12 kg"], "str"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 600], ids=["short", "long"])
def test_column_types(read_content, cells, settings, values, dtype, repeats):
    column = read_content(
        "x\ty\n" + "".join(f"{cell}\t1\n" for cell in cells) * repeats, **settings
    )["x"]
    assert column.dtype == dtype
    assert [None if pd.isna(value) else value for value in column] == values * repeats


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("T\n\nx,y\n1,2\n\n3,n/a\n", {}, r"line 6, column 'y': 'n/a' .*`missing: \['n/a'\]`"),
        ("x,y\n1,2\n3,12 kg\n", {}, r"line 3, column 'y': '12 kg' .*`text: \['y'\]`"),
        ("x,y\n1,.\n2,.\n3,.\n4,5\n", {}, r"line 2, column 'y': '\.'"),
        ("x,y\n1,2\n3,4\n5,{a}\n", {"columns": ["y"]}, r"line 4, column 'y': '\{a\}'"),
        ("x,y\n1,TRUE\n2,n/a\n", {}, "'n/a' is neither TRUE nor FALSE"),
        ("x,y\n1,$5\n2,$6\n", {}, "is a number with a symbol"),
        ("x,y\nkg,cm\n1,2\n3,4\n", {}, "line 2, column 'x': 'kg'"),
        ('x,y\n1,"1,234"\n', {}, "line 2, .*ambiguous.*`decimal: ','`.*`thousands: ','`"),
        ("x;y\n1;1.234\n", {}, r"'1\.234' is ambiguous"),
        ("x;y\n1;1,5\n2;2,5\n3;3.5\n", {}, r"line 4, .*'3\.5' has the wrong decimal mark"),
        ("x,y\n1,2\n3\n5,6\n", {}, "line 3 has 1 cell, but the table has 2 columns"),
        ("x,y\n1,2\n3,4,5\n5,6\n", {}, "line 3 has 3 cells"),
        ('x,y\n1,"a\n2,b\n3,c\n', {}, "line 2 opens a quote"),
        ('x,y\n1,"a\n2,b\n3,"c\n', {}, "line 2 opens a quote"),
        ("x, x\n1,2\n", {}, "2 columns are named 'x'"),
        (",x\na,1\na,2\n", {}, "row name 'a' is repeated"),
        ("1,2\n3,4\n", {}, "holds numbers where the column names should be"),
        ("g,y\nTotal,5\na,2\nb,3\n", {}, "line 2 holds totals"),
        ("g,y\na,2\nb,3\nSubtotal,5\nc,1\n", {}, "line 4 holds totals"),
        ("g,y\na,2\nb,3\n\nMean,7\n", {}, "line 5 follows a gap.*`last_row: 3`"),
        ('y,pick\n3.5,1\n4.1,"1,2"\n', {}, r"'1,2' has a comma.*`text: \['pick'\]`"),
        ("1 3\n2 5\n", {}, "`header: false`"),
        ("x,y\n", {}, "no rows of data"),
        ("", {}, "is empty"),
        ("\n,\n", {}, "only empty rows"),
        (b"PK\x03\x04\x00\x00", {}, "not text"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not all in utf-8"),
        (CLEAN, {"encoding": "klingon"}, "`encoding` must be"),
        (CLEAN, {"decimal": ",", "thousands": ","}, "cannot both be"),
        (CLEAN, {"delimiter": "::"}, "`delimiter` must be one character"),
        (CLEAN, {"header_row": 0}, "counts from 1"),
        (CLEAN, {"header_row": 9}, "ends before"),
        (CLEAN, {"text": ["aeg"]}, "Did you mean 'age'"),
        (CLEAN, {"row_names": "nam"}, "Did you mean 'name'"),
        (CLEAN, {"sheet": "a"}, "only a workbook has sheets"),
    ],
)
def test_errors_name_the_cause(read_content, content, settings, message):
    with pytest.raises(DataError, match=r"data\.csv: .*" + message):
        read_content(content, **settings)


def test_other_columns_resolve_an_ambiguous_number(read_content):
    assert read_content("x;y\n1,234;0,5\n")["x"].tolist() == [1.234]
    assert read_content("x\ty\n1,234\t0.5\n")["x"].tolist() == [1234]


@pytest.mark.parametrize(
    ("last_line", "last_row"),
    [
        ("2.5,b", [2.5, "b"]),
        (' 2 , "b" ', [2, "b"]),
        ('2,"b\nc"', [2, "b\nc"]),
        ('2,"b \\"c\\" d"', [2, 'b "c" d']),
        (",\n# note\n2,b", [2, "b"]),
        (",\n2,b\n,", [2, "b"]),
    ],
)
def test_irregular_last_line_of_a_long_file(read_content, last_line, last_row):
    data = read_content("Title\n\nx,g\n" + "1,a\n" * 2000 + last_line)
    assert (len(data), data.iloc[-1].tolist()) == (2001, last_row)


@pytest.mark.parametrize("last_line", ["n/a,b", "1,a,b", '1,"a\n2,b\n'])
def test_error_on_the_last_line_of_a_long_file(read_content, last_line):
    with pytest.raises(DataError, match="line 2003"):
        read_content("x,g\n,\n" + "1,a\n" * 2000 + last_line)


def test_all_na_row_is_kept(read_content):
    assert len(read_content("x,y\n" + "1,2\n" * 2000 + "NA,NA\n,\n")) == 2001


def test_result_is_writable(read_content):
    data = read_content(CLEAN)
    data.loc[1, "age"] = 99
    assert data["age"].tolist() == [99, 20, 21]


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="a directory"):
        read_table(tmp_path)
