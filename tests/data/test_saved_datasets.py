import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olslab.data import serialization
from olslab.data.saved_datasets import copy_dataset, read_saved, write_dataset

TEXT = st.text(st.sampled_from("=+-@'\",\n \tNA1.é"), max_size=6)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXT, st.floats()), min_size=1))
def test_strings_and_floats_round_trip(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    data = pd.DataFrame(rows, columns=["=text", "number"])
    write_dataset(path, data, {})
    pd.testing.assert_frame_equal(read_saved(path), data, check_exact=True)


@pytest.mark.parametrize("max_csv_rows", [2, 3])
def test_types_round_trip_through_csv_parquet_and_copy(tmp_path, monkeypatch, max_csv_rows):
    monkeypatch.setattr(serialization, "MAX_CSV_ROWS", max_csv_rows)
    columns = {
        "a.b": [0.1, np.nan, 1e-300],
        "count": [1, 2, 3],
        "code": ["007", None, "NA"],
        "size": pd.Categorical(["10", "9", None], ["9", "10", "unused"], ordered=True),
        "flag": [True, False, True],
        "day": [datetime.date(2024, 2, 29)] * 3,
    }
    data = pd.DataFrame(columns, ["1", "b", "-c"])
    write_dataset(tmp_path / "data.csv", data, {})
    copy_dataset(tmp_path / "data.csv", tmp_path / "copy.csv", {})
    assert (tmp_path / "copy.parquet").exists() == (max_csv_rows < 3)
    pd.testing.assert_frame_equal(read_saved(tmp_path / "copy.csv"), data, check_exact=True)
