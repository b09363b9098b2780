"""Dates, timestamps and durations in SPSS, Stata and SAS files. The instants are haven's."""

from datetime import date, datetime

import pandas as pd
import pyreadstat
import pytest

from olslab import read_table

WRITERS = {"sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport, "dta": pyreadstat.write_dta}
SECONDS = [-3600.0, 18_000.5, 93_600.0, 180_000.0]
DATES = [date(2020, 3, 26), date(1959, 12, 31)]
TIMESTAMPS = [datetime(2020, 3, 26, 0, 0, 1, 500_000)]


@pytest.mark.parametrize(
    ("extension", "display_format", "stored", "expected"),
    [
        ("sav", "TIME8", SECONDS, SECONDS),
        ("sav", "DTIME11", SECONDS, SECONDS),
        ("xpt", "TIME8.", SECONDS, SECONDS),
        ("xpt", "HHMM5.", SECONDS, SECONDS),
        ("dta", "%tcHH:MM:SS", [1000 * value for value in SECONDS], SECONDS),
        ("dta", "%td", [22_000, -1], DATES),
        ("dta", "%tdDD/NN/CCYY", [22_000, -1], DATES),
        ("dta", "%-tdMonth_dd,_CCYY", [22_000, -1], DATES),
        ("dta", "%dD_m_Y", [22_000, -1], DATES),
        ("xpt", "YYMMDD10.", [22_000, -1], DATES),
        ("sav", "EDATE10", [13_804_560_000, 11_903_673_600], DATES),
        ("dta", "%tcCCYY-NN-DD_HH:MM:SS", [1_900_800_001_500], TIMESTAMPS),
        ("dta", "%tcHH:MM", [1_900_800_001_500], TIMESTAMPS),
        ("xpt", "DATETIME20.", [1_900_800_001.5], TIMESTAMPS),
        ("xpt", "DTDATE9.", [1_900_800_001.5], TIMESTAMPS),
        ("sav", "DATETIME20", [13_804_560_001.5], TIMESTAMPS),
        ("dta", "%tm", [722], [722]),
    ],
)
def test_display_format_sets_the_type(tmp_path, extension, display_format, stored, expected):
    data = pd.DataFrame({"t": [*stored, None], "y": 1.0}, dtype=float)
    WRITERS[extension](
        data, path := tmp_path / f"d.{extension}", variable_format={"t": display_format}
    )
    *values, last = read_table(path)["t"]
    assert values == expected
    assert pd.isna(last)
