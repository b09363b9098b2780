"""Files as users save them, which must give R's numbers. fixtures/make.R writes the R files."""

import bz2
import gzip
import lzma
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from odf import opendocument, table, text
from pytest import approx

from olslab import OlslabError, lm, read_table
from tests.data.test_binary_formats import FIXTURES, write_workbook

XY = {"x": [1, 2, 3, 4], "y": [2, 3, 7, 6]}
ROWS = "a,1,2\nb,2,3\nc,3,7\nd,4,6\n"


@pytest.mark.filterwarnings("ignore:From line")
@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (f"g,x,y\n{ROWS}Total,10,18\n,,\nSource: a survey,,\n", {}),
        (f"g,x,y\n{ROWS}\nMean,2.5,4.5\nSD,1.29,2.38\n", {}),
        (f"g,x,y\n{ROWS}Average:,,4.5\n", {}),
        (f"g,x,y\n{ROWS}* provisional,,\n", {}),
        (f"g,x,y\n{ROWS}e,0,0\nthe end\n", {"last_row": 5}),
        (f"g,x,y\n,cm,kg\n{ROWS}", {"first_row": 3}),
        ("g,x,y\nWho?,Age?,Why?\n" + ",".join(['"{""ImportId"":""Q""}"'] * 3) + f"\n{ROWS}", {}),
        ("x,y,,,\n1,2,,,\n2,3,,mean of x,2.5\n3,7,,,\n4,6,,,\n", {}),
        ("g x y\na 1\t2\nb 2\t3\nc 3\t7\nd 4\t6\n", {}),
        ("x y\n1\t2\n2\t3\n3\t7\n4\t6\n", {}),
    ],
)
def test_footers_notes_and_unit_rows_are_skipped(tmp_path, content, settings):
    (tmp_path / "d.txt").write_text(content)
    data = read_table(tmp_path / "d.txt", **settings)
    assert data.drop(columns="g", errors="ignore").to_dict("list") == XY


def test_level_named_average_is_not_a_footer(tmp_path):
    (tmp_path / "d.csv").write_text("g,y\ngood,5\naverage,3\npoor,1\naverage,3\n")
    assert len(read_table(tmp_path / "d.csv")) == 4


def test_headerless_columns_get_r_default_names(tmp_path):
    (tmp_path / "d.txt").write_text("1 3\n2 5\n")
    assert read_table(tmp_path / "d.txt", header=False).to_dict("list") == {
        "V1": [1, 2],
        "V2": [3, 5],
    }


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_text(tmp_path, suffix, module):
    (path := tmp_path / f"d.csv.{suffix}").write_bytes(module.compress(f"g,x,y\n{ROWS}".encode()))
    assert read_table(path)[["x", "y"]].to_dict("list") == XY


def test_rdata_and_sas():
    for file in ("one.RData", "one.sas7bdat"):
        assert read_table(FIXTURES / file).to_dict("list") == {"x": [1.5, 2]}
    with pytest.raises(OlslabError, match=r"`sheet`.*'one', 'other'"):
        read_table(FIXTURES / "two.RData")
    assert list(read_table(FIXTURES / "two.RData", sheet="other")) == ["z"]


def test_assumed_encoding_warns_with_non_ascii_words(tmp_path):
    (tmp_path / "d.csv").write_bytes("g,y\nDvořák,1\n".encode("cp1250"))
    with pytest.warns(UserWarning, match="Dvoøák.*`encoding: cp1250`"):
        read_table(tmp_path / "d.csv")


def test_merged_cells_fill_every_spanned_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["A title"], ["g", "y"], ["a", 1], [None, 2], [None, 3], ["b", 4], [None, 5]):
        book.active.append(row)
    for cells in ("A1:B1", "A3:A4", "A6:A7"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "d.xlsx")
    assert read_table(tmp_path / "d.xlsx")["g"].fillna("").tolist() == ["a", "a", "", "b", "b"]


def test_merged_cells_in_open_document(tmp_path):
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="s")
    for cells in (["g", "y"], ["a", "u"], [None, "v"]):
        sheet.addElement(row := table.TableRow())
        for cell_text in cells:
            span = {"numberrowsspanned": 2} if cell_text == "a" else {}
            cell = (
                table.TableCell(valuetype="string", **span)
                if cell_text
                else table.CoveredTableCell()
            )
            cell.addElement(text.P(text=cell_text or ""))
            row.addElement(cell)
    document.spreadsheet.addElement(sheet)
    document.save(tmp_path / "d.ods")
    assert read_table(tmp_path / "d.ods")["g"].tolist() == ["a", "a"]


def test_times_become_seconds_and_iso_strings_become_dates(tmp_path):
    rows = [
        ["at", "took", "day"],
        [time(0, 1), timedelta(hours=30), date(2020, 1, 1)],
        ["1:30", timedelta(seconds=1.5), "2020-01-05"],
    ]
    assert read_table(write_workbook(tmp_path, data=rows)).to_dict("list") == {
        "at": [60, 5400],
        "took": [108_000, 1.5],
        "day": [date(2020, 1, 1), date(2020, 1, 5)],
    }
    with pytest.raises(OlslabError, match="row 4, column 'day': '5/1/20' is not a date"):
        read_table(write_workbook(tmp_path, data=[*rows, [None, None, "5/1/20"]]))
    pyreadstat.write_sav(pd.DataFrame({"at": [time(0, 2), time(1)]}), tmp_path / "d.sav")
    assert read_table(tmp_path / "d.sav")["at"].tolist() == [120, 3600]


def test_missing_codes_that_haven_declares():
    data = read_table(FIXTURES / "declared.rds")
    assert data[["a", "b"]].fillna(0).to_dict("list") == {"a": [1, 0, 3], "b": [0, 2, 0]}


def test_contrasts_stored_in_an_rds():
    fit = lm("weight ~ group + half + third", read_table(FIXTURES / "contrasts.rds"))
    assert list(fit.coef.index[1:]) == ["grouptreated", "groupsecond", "half1", "third1", "third2"]
    assert fit.coef.tolist() == approx(
        [5.073, 0.01595959596, 0.42838383838, 0.109, 0.04752525253, 0.04328282828]
    )


@pytest.fixture
def labelled(tmp_path):
    stored = pd.DataFrame({"y": [3.0, 5, 4, 8, 9, 14], "ed": [8.0, 8, 12, 12, 16, 16]})
    labels = {"ed": {8: "primary", 12: "secondary", 16: "degree"}}
    pyreadstat.write_sav(stored, tmp_path / "d.sav", variable_value_labels=labels)
    return read_table(tmp_path / "d.sav"), stored


@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        ("y ~ 1", "ed != 8"),
        ("y ~ 1", "ed %in% c(8, 16)"),
        ("y ~ as.numeric(ed)", None),
        ("y ~ I(ed - 8) + I(ed > 12)", None),
        ("y ~ factor(ed, levels = c(16, 8))", None),
        ("ed ~ y", None),
    ],
)
def test_labelled_column_uses_codes_in_numeric_context(labelled, formula, subset):
    actual, expected = (lm(formula, data, subset=subset).coef for data in labelled)
    assert actual.to_dict() == approx(expected.to_dict())


def test_labelled_column_keeps_labels(labelled):
    fit = lm("y ~ ed", labelled[0], subset="ed != 'degree'")
    assert fit.coef.to_dict() == approx({"(Intercept)": 4, "edsecondary": 2})
    assert fit.predict({"ed": [12]})["fit"].item() == approx(6)


DAYS = {"day": pd.date_range("2025-02-27", periods=4).date, "y": [1, 3, 7, 9]}


@pytest.mark.parametrize(
    "condition",
    ["day >= '2025-03-01'", "day + 1 > '2025/03/01'", "as.Date('2025-02-28') < day"],
)
@pytest.mark.parametrize("dtype", [object, "datetime64[s]", "datetime64[s, Asia/Tokyo]"])
def test_dates_compare_with_text(condition, dtype):
    data = pd.DataFrame(DAYS).astype({"day": dtype})
    if dtype is not object and not condition.startswith("day >="):
        condition = "day > '2025-02-28 12:00'"
    assert lm(f"y ~ I({condition})", data).coef.tolist() == approx([2, 6])


def test_date_levels_and_invalid_date_string():
    assert (
        lm(
            "y ~ 0 + factor(day)", pd.concat([pd.DataFrame(DAYS).assign(y=k) for k in (0, 1)])
        ).coef.index[0]
        == "factor(day)2025-02-27"
    )
    with pytest.raises(OlslabError, match="2024-12-31"):
        lm("y ~ 1", DAYS, subset="day > '1 March'")


@pytest.mark.parametrize("dtype", [object, "datetime64[s]"])
def test_prediction_is_independent_of_date_type(dtype):
    fit = lm("y ~ day", pd.DataFrame(DAYS).astype({"day": dtype}))
    for new_days in (pd.to_datetime(["2025-03-02"]), [date(2025, 3, 2)], ["2025-03-02"]):
        assert fit.predict({"day": new_days})["fit"].item() == approx(5 + 1.5 * 2.8)


def test_index_subset_selects_by_row_name():
    data = pd.DataFrame(XY)
    fit = lm("y ~ 1", data, subset=data.index[data["x"] > 2])
    assert fit.coef.item() == approx(np.mean([7, 6]))


def test_anova_header_unquotes_the_response():
    assert "\nResponse: body mass\n" in str(
        lm("`body mass` ~ x", XY | {"body mass": XY["y"]}).anova()
    )
