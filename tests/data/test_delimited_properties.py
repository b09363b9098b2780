"""Property tests of the delimited text reader."""

import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olslab.data.loader import read_table
from olslab.errors import DataError

deterministic = settings(derandomize=True, deadline=None, database=None, max_examples=60)
doubles = st.floats(allow_nan=False, allow_infinity=False)
words = st.text("abé€ ,;|\"'#\n", max_size=6).map(lambda text: f"w{text}w")
# A long file takes a different code path than a short one.
repeats = st.sampled_from([1, 501])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data.csv"


@deterministic
@given(
    rows=st.lists(st.tuples(words, doubles, st.integers(-(2**52), 2**52)), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,", "|."]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Survey of 2024\n\n", "# a, b; c\n"]),
    repeats=repeats,
)
def test_written_table_round_trips(path, rows, marks, line_end, encoding, title, repeats):
    delimiter, decimal = marks
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end)
    writer.writerow(["word", "x", "n"])
    writer.writerows(
        [(word, f"{x:.17e}".replace(".", decimal), n) for word, x, n in rows] * repeats
    )
    path.write_bytes((title + text.getvalue()).encode(encoding))
    data = read_table(path)
    assert list(data) == ["word", "x", "n"]
    assert list(data.itertuples(index=False, name=None)) == rows * repeats


@deterministic
@given(digits=st.integers(0, 10**40), exponent=st.integers(-360, 260), repeats=repeats)
def test_numbers_are_correctly_rounded(path, digits, exponent, repeats):
    numeral = format(Decimal(f"{digits}e{exponent}"), "f")
    path.write_text("x,y\n" + f"{numeral},1\n" * repeats)
    assert set(read_table(path)["x"]) == {float(numeral)}


@deterministic
@given(
    length=st.sampled_from([2, 7, 900]),
    invalid_cell=st.sampled_from(
        ["n/a", "12 kg", "?", "null", "1.2.3", "<5", "O.5", "TRUE", "0x1F"]
    ),
    data=st.data(),
)
def test_invalid_cell_is_always_reported(path, length, invalid_cell, data):
    position = data.draw(st.integers(0, length))
    cells = ["1.5"] * length
    cells.insert(position, invalid_cell)
    path.write_text("g,x\n" + "".join(f"a,{cell}\n" for cell in cells))
    with pytest.raises(DataError) as error:
        read_table(path)
    assert f"line {position + 2}, column 'x': {invalid_cell!r}" in str(error.value)


@settings(deterministic, max_examples=300)
@given(text=st.text('ab12,;.\t "#\n\n\r\\', max_size=30))
def test_any_text_is_parsed_or_rejected_with_a_specific_error(path, text):
    path.write_bytes(text.encode())
    try:
        data = read_table(path)
    except DataError as error:
        assert "damaged" not in str(error)  # The catch-all, which would hide a bug in the reader.
    else:
        assert len(data) > 0
        assert data.index.is_unique and data.columns.is_unique
