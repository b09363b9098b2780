"""R's vector types, their coercions, and the conversion of a pandas column to one of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt
import pandas as pd
lazy import pyarrow as pa

from olslab.errors import DataError, FormulaError, format_suggestion
from olslab.r.syntax.deparse import deparse_number
from olslab.r.text import normalize_labels, normalize_text, sort_by_collation

SECONDS_PER_DAY = 86_400
MAX_LEVEL_COUNT = 20_000  # Collation is slow, and no model can use this many levels.

# A name such as "contr.sum", or a mapping from each contrast's name to one weight per level.
ContrastSpec = str | Mapping[str, Sequence[float]]

# R's double and integer vectors, with NaN for NA. A scalar may have zero dimensions.
NumericVector = npt.NDArray[np.float64]
LevelCodes = npt.NDArray[np.intp]


@dataclass(frozen=True)
class LogicalVector:
    """TRUE, FALSE and NA, stored as 1, 0 and NaN."""

    values: NumericVector


@dataclass(frozen=True)
class DateVector:
    """Dates as days since 1970, or date-times as seconds since 1970, as R stores them."""

    values: NumericVector
    units_per_day: int  # units per day: 1 or SECONDS_PER_DAY
    time_zone: tzinfo | str | None = (
        None  # the time zone of strings that are compared with the values
    )


@dataclass(frozen=True)
class VariableMatrix:
    """A variable of several columns, such as poly(x, 3)."""

    values: NumericVector
    suffixes: tuple[str, ...]

    @classmethod
    def from_numbered_columns(cls, values: NumericVector) -> Self:
        return cls(values, tuple(str(index + 1) for index in range(values.shape[1])))


@dataclass(frozen=True)
class Factor:
    """A categorical vector. `codes` holds each row's index in `levels`, or -1 for NA."""

    codes: LevelCodes
    levels: tuple[str, ...]
    ordered: bool = False
    contrasts: ContrastSpec | None = None  # None selects R's default

    def with_levels(self, levels: Sequence[str]) -> Self:
        """Recode to `levels`, ignoring normalization form. A label not in `levels` becomes NA."""
        if tuple(levels) == self.levels and len(set(levels)) == len(levels):
            return self
        code_by_level = {level: code for code, level in enumerate(normalize_labels(levels))}
        new_codes = [code_by_level.get(level, -1) for level in normalize_labels(self.levels)]
        codes = np.array([*new_codes, -1])[self.codes]
        # Contrast weights are valid for the old levels only.
        contrasts = self.contrasts if isinstance(self.contrasts, str) else None
        return replace(self, codes=codes, levels=tuple(levels), contrasts=contrasts)

    def merge_duplicate_levels(self) -> Self:
        """Convert the levels to NFC and merge equal ones, in order of first occurrence."""
        return self.with_levels(tuple(dict.fromkeys(normalize_labels(self.levels))))

    def align_to_fitted_levels(self, levels: Sequence[str]) -> Self:
        """Recode to the `levels` of a fit, which must include every level in use."""
        fitted_levels = set(normalize_labels(levels))
        if unseen := [x for x in normalize_labels(self.used_levels) if x not in fitted_levels]:
            suggestion = format_suggestion(unseen[0], levels)
            raise DataError(f"the model has not seen the level {unseen[0]!r}. {suggestion}")
        return self.with_levels(levels)

    @cached_property
    def used_levels(self) -> list[str]:
        counts = np.bincount(np.ravel(self.codes) + 1, minlength=len(self.levels) + 1)[1:]
        return [level for level, count in zip(self.levels, counts, strict=True) if count]


@dataclass(frozen=True)
class CharacterVector(Factor):
    """Dictionary-encoded strings. `levels` is unsorted until the vector is coerced to a factor."""

    @classmethod
    def from_strings(cls, strings: Iterable[str | None]) -> CharacterVector:
        """Encode `strings`, converting the distinct values to NFC."""
        column = strings if isinstance(strings, pd.Series) else pd.Series(list(strings))
        codes, distinct = pd.factorize(column)
        vector = cls(codes, tuple(distinct.tolist()))
        is_ascii = all(map(str.isascii, vector.levels))
        return vector if is_ascii else vector.merge_duplicate_levels()


@dataclass(frozen=True)
class LabelledFactor(Factor):
    """An SPSS or Stata column: a factor as a term, and its stored codes in a numeric context."""

    code_by_label: Mapping[str, float | str] = field(default_factory=dict)  # label -> code

    @property
    def underlying_values(self) -> NumericVector | CharacterVector:
        stored_codes = [self.code_by_label[level] for level in self.levels]
        if isinstance(stored_codes[0], str):
            return CharacterVector(self.codes, tuple(map(str, stored_codes)))
        return np.asarray(np.array([*stored_codes, np.nan])[self.codes])


# Factor includes its subclasses, CharacterVector and LabelledFactor.
VectorValue = NumericVector | LogicalVector | DateVector | VariableMatrix | Factor


def convert_series_to_vector(column: pd.Series) -> VectorValue:
    """Convert a column of any pandas dtype. Strings and categories are converted to NFC."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return column.to_numpy(dtype=np.float64)
    if isinstance(dtype, pd.PeriodDtype):
        return convert_series_to_vector(column.dt.start_time.dt.date)
    if isinstance(dtype, pd.SparseDtype):
        return convert_series_to_vector(pd.Series(np.asarray(column), name=column.name))
    if isinstance(dtype, pd.IntervalDtype):
        return convert_series_to_vector(column.astype("category"))
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
        return convert_series_to_vector(pa.array(column).to_pandas())
    if isinstance(dtype, pd.CategoricalDtype):
        return _convert_categorical(column)
    match pd.api.types.infer_dtype(column.dropna() if dtype == np.dtype(object) else column):
        case "string":
            return CharacterVector.from_strings(column)
        case "boolean":
            return LogicalVector(column.to_numpy(dtype=np.float64, na_value=np.nan))
        case "integer" | "floating" | "mixed-integer-float" | "decimal" | "empty":
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        case "date":
            return _convert_dates(column, 1)
        case "datetime" | "datetime64":
            return _convert_dates(column, SECONDS_PER_DAY)
        case "time" | "timedelta" | "timedelta64":
            durations = pd.to_timedelta(column.astype(object).map(str, na_action="ignore"))
            return np.asarray(durations.dt.total_seconds(), dtype=np.float64)
        case inferred_type:
            raise DataError(
                f"Column {column.name!r} holds {inferred_type} values; a model needs all numbers, "
                "all text, all logicals or all dates."
            )


def _convert_categorical(column: pd.Series) -> Factor:
    """Convert a categorical, with the codes or contrasts that `read_table` put in `attrs`."""
    categorical = pd.Categorical(column)
    levels = tuple(map(format_level_label, categorical.categories.tolist()))
    metadata = column.attrs.get(column.name)
    if not isinstance(metadata, dict):
        metadata = {}
    factor = Factor(categorical.codes.astype(np.intp), levels, bool(categorical.ordered))
    if not all(map(str.isascii, levels)):
        factor = factor.merge_duplicate_levels()
    stored = {normalize_text(label): code for label, code in metadata.get("codes", {}).items()}
    if levels and set(factor.levels) <= set(stored):
        return LabelledFactor(factor.codes, factor.levels, factor.ordered, code_by_label=stored)
    return replace(factor, contrasts=metadata.get("contrasts"))


def _convert_dates(column: pd.Series, units_per_day: int) -> DateVector:
    time_zone = getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype("timestamp[us][pyarrow]").astype("datetime64[us]")
    elapsed = pd.to_datetime(column, utc=True) - pd.Timestamp("1970-01-01", tz="UTC")
    units = elapsed / pd.Timedelta(seconds=SECONDS_PER_DAY // units_per_day)
    return DateVector(np.asarray(units, dtype=np.float64), units_per_day, time_zone)


def coerce_to_dates(
    value: VectorValue, units_per_day: int = 1, time_zone: tzinfo | str | None = None
) -> DateVector:
    """Convert dates or ISO 8601 strings to `units_per_day`. Numbers are in that unit already."""
    if isinstance(value, Factor):
        iso_strings = [level.replace("/", "-") for level in value.levels]
        try:
            timestamps = pd.to_datetime(iso_strings, format="ISO8601")
        except ValueError:
            raise FormulaError('write a date as "2024-12-31" or "2024-12-31 13:30"') from None
        if timestamps.tz is None:
            timestamps = timestamps.tz_localize(time_zone)
        seconds = _convert_dates(pd.Series(timestamps), SECONDS_PER_DAY).values
        value = DateVector(np.append(seconds, np.nan)[value.codes], SECONDS_PER_DAY)
    if isinstance(value, DateVector) and value.units_per_day != units_per_day:
        seconds = value.values * (SECONDS_PER_DAY / value.units_per_day)
        units = seconds // SECONDS_PER_DAY if units_per_day == 1 else seconds
        return DateVector(units, units_per_day, time_zone)
    return DateVector(coerce_to_numeric(value), units_per_day, time_zone)


def format_level_label(value: object) -> str:
    """Format a Python scalar as R's as.character() does."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return deparse_number(value) if isinstance(value, float) else str(value)


def coerce_to_numeric(value: VectorValue) -> NumericVector:
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, LogicalVector | DateVector):
        return value.values
    if isinstance(value, LabelledFactor):
        return coerce_to_numeric(value.underlying_values)
    if isinstance(value, VariableMatrix) and len(value.suffixes) == 1:
        return value.values[:, 0]
    actual_type = "several columns" if isinstance(value, VariableMatrix) else "text or a factor"
    raise FormulaError(f"numbers are needed, not {actual_type}")


def coerce_to_factor(value: VectorValue) -> Factor:
    """Coerce with R's level order: numbers ascending, strings collated, FALSE before TRUE."""
    if isinstance(value, CharacterVector):
        check_level_count(len(value.levels))
        collated = value.with_levels(sort_by_collation(value.levels))
        return Factor(collated.codes, collated.levels)
    if isinstance(value, Factor):
        return value
    if isinstance(value, LogicalVector):
        return Factor(np.nan_to_num(value.values, nan=-1).astype(np.intp), ("FALSE", "TRUE"))
    codes, distinct = pd.factorize(np.atleast_1d(coerce_to_numeric(value)), sort=True)
    check_level_count(len(distinct))
    if isinstance(value, DateVector):
        seconds = distinct * (SECONDS_PER_DAY / value.units_per_day)
        timestamps = pd.to_datetime(seconds, unit="s", utc=True)
        labels = tuple(timestamps.tz_convert(value.time_zone).tz_localize(None).astype(str))
    else:  # Numbers that agree to 15 digits share a label, and so a level.
        labels = tuple(map(deparse_number, distinct))
    return Factor(codes, labels).merge_duplicate_levels()


def check_level_count(level_count: float) -> None:
    if level_count > MAX_LEVEL_COUNT:
        raise FormulaError(
            f"{level_count:.0f} levels are past the limit of {MAX_LEVEL_COUNT}. Is it an ID column?"
        )


def check_equal_lengths(*values: VectorValue) -> None:
    """Reject lengths that R would recycle, which is rarely intended. Length 1 is allowed."""
    if len({get_backing_array(value).size for value in values} - {1}) > 1:
        raise FormulaError("the values differ in length; for one of several, use %in%")


def compute_missing_mask(value: VectorValue) -> npt.NDArray[np.bool_]:
    """Return True for each row that contains NA."""
    if isinstance(value, Factor):
        return value.codes < 0
    if isinstance(value, VariableMatrix):
        return np.asarray(np.isnan(value.values).any(axis=1))
    return np.isnan(coerce_to_numeric(value))


def get_backing_array(value: VectorValue) -> NumericVector | LevelCodes:
    """Return the array that stores `value`. Its first axis indexes the rows of the data."""
    if isinstance(value, np.ndarray):
        return value
    return value.codes if isinstance(value, Factor) else value.values


def select_value_rows(value: VectorValue, row_indices: np.ndarray) -> VectorValue:
    if isinstance(value, np.ndarray):
        return np.asarray(value[row_indices])
    if isinstance(value, Factor):
        return replace(value, codes=value.codes[row_indices])
    return replace(value, values=value.values[row_indices])
