"""Read SPSS, Stata and SAS files: value labels, and times identified by their display format."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Protocol, TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyreadstat import read_dta, read_sas7bdat, read_sav, read_xport

from olslab.data.read_options import ReadSettings
from olslab.r.text import normalize_text

STATA_NUMERIC_FORMAT = r"%-?(\d+[.,]\d+[efg]c?|[td].*)"
SECONDS_PER_DAY = 86_400
SECONDS_PER_YEAR = 365 * SECONDS_PER_DAY


@dataclass(frozen=True)
class TimeEncoding:
    """A program's epoch and units, and regular expressions for its display formats.

    A duration needs a pattern only if it is not stored in seconds.
    """

    epoch: date
    date_format: str
    timestamp_format: str
    duration_format: str | None = None
    date_units_per_day: int = 1
    time_units_per_second: int = 1


SPSS_TIMES = TimeEncoding(
    date(1582, 10, 14),
    date_format=r"[AEJS]?DATE[\d.]*",
    timestamp_format=r"(DATETIME|YMDHMS)[\d.]*",
    date_units_per_day=SECONDS_PER_DAY,
)
SAS_TIMES = TimeEncoding(
    date(1960, 1, 1),
    date_format=r"(DATE|WEEKDAT[EX]|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(IS|E|B)8601DA)[\d.]*",
    timestamp_format=r"(DATETIME|DATEAMPM|MDYAMPM|DTDATE|(IS|E|B)8601D[TN])[\d.]*",
)
STATA_TIMES = TimeEncoding(
    date(1960, 1, 1),
    date_format=r"%-?t?d.*",
    timestamp_format=r"%-?t[cC].*",
    duration_format=r"%-?t[cC]([Hh][Hh]|MM|mm|SS|s|[AaPp]\.?[Mm]|[:._])+",
    time_units_per_second=1000,
)


class FactorAttributes(TypedDict, total=False):
    """A factor's metadata besides its levels."""

    codes: dict[str, float | str]  # the stored value of each label
    contrasts: str | dict[str, list[float]]


class _FileMetadata(Protocol):
    """The part of pyreadstat's metadata that describes the values."""

    @property
    def variable_value_labels(self) -> Mapping[str, Mapping[float, str]]: ...

    @property
    def original_variable_types(self) -> Mapping[str, str | None]: ...


def read_spss(path: Path, settings: ReadSettings) -> pa.Table:
    # By default, pyreadstat masks the codes that the file declares as missing.
    data, metadata = read_sav(path, encoding=settings.encoding, disable_datetime_conversion=True)
    return _build_labelled_table(data, metadata, SPSS_TIMES, settings)


def read_sas(path: Path, settings: ReadSettings) -> pa.Table:
    read_file = read_xport if path.suffix.lower() == ".xpt" else read_sas7bdat
    data, metadata = read_file(path, encoding=settings.encoding, disable_datetime_conversion=True)
    return _build_labelled_table(data, metadata, SAS_TIMES, settings)


def read_stata(path: Path, settings: ReadSettings) -> pa.Table:
    # pyreadstat works cell by cell, so pandas reads the plain numbers, which are most of a file.
    _, metadata = read_dta(path, encoding=settings.encoding, metadataonly=True)
    names, formats = metadata.column_names, metadata.original_variable_types
    is_numeric = [bool(re.fullmatch(STATA_NUMERIC_FORMAT, formats[name] or "")) for name in names]
    numbers = pd.read_stata(path, convert_dates=False, convert_categoricals=False)
    data = {name: numbers.iloc[:, index] for index, name in enumerate(names) if is_numeric[index]}
    if other_names := [name for name in names if name not in data]:
        remaining, _ = read_dta(path, encoding=settings.encoding, usecols=other_names)
        data |= {name: remaining[name] for name in other_names}
    return _build_labelled_table(
        {name: data[name] for name in names}, metadata, STATA_TIMES, settings
    )


def _build_labelled_table(
    data: pd.DataFrame | Mapping[str, pd.Series],
    metadata: _FileMetadata,
    time_encoding: TimeEncoding,
    settings: ReadSettings,
) -> pa.Table:
    labels, formats = metadata.variable_value_labels, metadata.original_variable_types
    columns = []
    names = list(map(str, data))
    for name in names:
        values, attributes = apply_value_labels(data[name], labels.get(name, {}), settings)
        columns.append((decode_times(values, formats[name] or "", time_encoding), attributes))
    return build_table_with_attributes(names, columns)


def decode_times(values: pa.Array, display_format: str, encoding: TimeEncoding) -> pa.Array:
    """Convert stored numbers to dates, timestamps or seconds; return other columns unchanged."""
    if not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
        return values
    epoch_days = (encoding.epoch - date(1970, 1, 1)).days
    if re.fullmatch(encoding.date_format, display_format):
        days = pc.floor(pc.divide(values.cast(pa.float64()), encoding.date_units_per_day))
        return pc.add(days, epoch_days).cast(pa.int32()).cast(pa.date32())
    if not re.fullmatch(encoding.timestamp_format, display_format):
        return values
    seconds = pc.divide(values.cast(pa.float64()), encoding.time_units_per_second)
    # Stata has no duration type: it stores one as a timestamp near the epoch.
    is_clock = encoding.duration_format and re.fullmatch(encoding.duration_format, display_format)
    if is_clock and (pc.max(pc.abs(seconds)).as_py() or 0) < SECONDS_PER_YEAR:
        return seconds
    microseconds = pc.multiply(pc.add(seconds, epoch_days * float(SECONDS_PER_DAY)), 1e6)
    return pc.round(microseconds).cast(pa.int64()).cast(pa.timestamp("us"))


def apply_value_labels(
    values: pd.Series, labels: Mapping[float, str], settings: ReadSettings
) -> tuple[pa.Array, FactorAttributes]:
    """Convert to a factor if every value has a label. A partly labelled scale stays numeric."""
    if values.dtype == "str":
        values = values.mask(values == "")  # These formats store a missing string as "".
    if labels:
        labels = {code: normalize_text(label) for code, label in labels.items()}
        missing_codes = [
            code
            for code, label in labels.items()
            if label in settings.missing or _format_code(code) in settings.missing
        ]
        values = values.mask(values.isin(missing_codes))
        codes = sorted(values.dropna().unique().tolist())
        if codes and all(code in labels for code in codes):
            label_counts = Counter(labels[code] for code in codes)
            # Two codes with one label are still two categories.
            levels = [
                labels[code]
                if label_counts[labels[code]] == 1
                else f"{labels[code]} ({_format_code(code)})"
                for code in codes
            ]
            factor = pd.Categorical(values, codes).rename_categories(
                dict(zip(codes, levels, strict=True))
            )
            return pa.array(factor), {"codes": dict(zip(levels, codes, strict=True))}
    return pa.array(values, from_pandas=values.hasnans), {}  # Arrow's scan for NaN is slow


def build_table_with_attributes(
    names: list[str], columns: list[tuple[pa.Array, FactorAttributes]]
) -> pa.Table:
    """Build a table with the attributes in its metadata, which becomes the DataFrame's `attrs`."""
    names = [normalize_text(name.strip()) for name in names]
    attributes_by_name = {
        name: attributes for name, (_, attributes) in zip(names, columns, strict=True) if attributes
    }
    return pa.table(
        [array for array, _ in columns], names, metadata={"olslab": json.dumps(attributes_by_name)}
    )


def _format_code(code: float | str) -> str:
    return str(code).removesuffix(".0")
