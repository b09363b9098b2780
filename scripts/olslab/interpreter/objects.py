"""R's objects beyond plain vectors (names, matrices, lists, data frames), and their coercions."""

import math
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from olslab.errors import OlslabError
from olslab.r.output.printout import Printout
from olslab.r.syntax.deparse import deparse_number
from olslab.r.syntax.nodes import Call, Node
from olslab.r.values import (
    SECONDS_PER_DAY,
    CharacterVector,
    DateVector,
    Factor,
    LogicalVector,
    VariableMatrix,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
    convert_series_to_vector,
    get_backing_array,
)
lazy from olslab.interpreter.model_object import RModel

MAX_VECTOR_LENGTH = 10_000_000  # of a vector that code creates
MAX_STRING_COUNT = MAX_VECTOR_LENGTH // 10

type RVector = VectorValue | NamedVector | RMatrix
type Column = VectorValue | RList  # of a data frame
type RFunction = BuiltinReference | RClosure
# Every value of an R expression. None is NULL, or an omitted argument.
type RValue = RVector | RList | RDataFrame | RFormula | RModel | RFunction | None
type RArguments = Sequence[tuple[str | None, RValue]]  # (keyword, value)
type QuotedArguments = Sequence[tuple[str | None, Node]]
type PrintMethod = Callable[[int], Printout]  # takes options("digits")
type DimensionNames = Sequence[str] | None
type Labels = Sequence[str] | pd.Index | np.ndarray


@dataclass(frozen=True)
class FailureCause:
    """The first failure in a chain of statements that could not be evaluated."""

    line_number: int
    reason: str


class UnknownValueError(OlslabError):
    """A value depends on code that could not be evaluated. The message names the root cause."""

    def __init__(self, message: str, root_cause: FailureCause | None = None) -> None:
        super().__init__(message)
        self.root_cause = root_cause


@dataclass(frozen=True)
class UnknownValue:
    """The placeholder for a variable or a column that could not be evaluated."""

    reason: str
    root_cause: FailureCause | None = None

    def build_error(self) -> UnknownValueError:
        return UnknownValueError(self.reason, self.root_cause)


@dataclass(frozen=True)
class NamedVector:
    """A vector with a name for each element. `r_class` is set if it has its own print method."""

    value: VectorValue
    labels: Labels  # converted to strings on demand, since there may be a million row names
    r_class: str = ""
    title: str = ""

    @property
    def names(self) -> list[str]:
        return list(map(str, self.labels))


@dataclass(frozen=True)
class RMatrix:
    """A numeric or logical matrix."""

    values: np.ndarray
    row_names: DimensionNames = None
    column_names: DimensionNames = None
    dimension_titles: tuple[str, str] | None = None  # of a two-way table's margins
    print_method: PrintMethod | None = None
    is_logical: bool = False
    attributes: Mapping[str, RValue] = field(default_factory=dict)  # such as a spline's knots


@dataclass(frozen=True)
class RList:
    """A list. A field that is expensive, or may fail, is a callable that is evaluated on access."""

    fields: Sequence[tuple[str, object]]
    r_class: str = "list"
    print_method: PrintMethod | None = None
    source: object = None  # the Python object that the methods of `r_class` operate on

    @classmethod
    def from_mapping(
        cls,
        fields: Mapping[str, object],
        r_class: str = "list",
        print_method: PrintMethod | None = None,
        source: object = None,
    ) -> RList:
        return cls(list(fields.items()), r_class, print_method, source)

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.fields]

    @cached_property
    def nested_size(self) -> tuple[int, int]:
        """The number of elements at all levels, and the number of levels."""
        sizes = [value.nested_size for _, value in self.fields if isinstance(value, RList)]
        element_count = len(self.fields) + sum(count for count, _ in sizes)
        return element_count, 1 + max((depth for _, depth in sizes), default=0)

    def get_element(self, index: int) -> RValue:
        value = self.fields[index][1]
        return convert_to_r_value(value() if callable(value) else value)


@dataclass(frozen=True, eq=False)
class ListCell:
    """An element of a list column, wrapped so that pandas does not unpack it."""

    name: str
    value: object


@dataclass(frozen=True)
class RDataFrame:
    """A data frame. Its `unknown_columns` are placeholders, and reading one raises an error."""

    unchecked_table: pd.DataFrame
    unknown_columns: Mapping[str, UnknownValue] = field(default_factory=dict)
    print_method: PrintMethod | None = None
    is_tibble: bool = False

    @classmethod
    def from_columns(cls, columns: Sequence[tuple[str, Column]], index: pd.Index) -> RDataFrame:
        """Build a data frame from columns that have distinct names, and the length of `index`."""
        arrays = {name: convert_vector_to_column(column) for name, column in columns}
        table = pd.DataFrame(arrays, index, copy=False)
        for name, column in columns:
            if isinstance(column, Factor) and column.contrasts is not None:
                table.attrs[name] = {"contrasts": column.contrasts}
        return cls(table)

    @property
    def table(self) -> pd.DataFrame:
        self.require_known_columns(self.unknown_columns)
        return self.unchecked_table

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(map(str, self.unchecked_table.columns.tolist()))

    @cached_property
    def _converted_columns(self) -> dict[str, Column]:
        return {}

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def require_known_columns(self, names: Iterable[str]) -> None:
        if unknown_names := [name for name in names if name in self.unknown_columns]:
            raise self.unknown_columns[unknown_names[0]].build_error()

    def get_field(self, name: str) -> Column:
        """Return a column, which may be a list."""
        self.require_known_columns([name])
        if name not in self._converted_columns:
            table = self.unchecked_table
            is_label = table.columns.is_unique and name in table.columns  # faster than by position
            series = table[name] if is_label else table.iloc[:, self._names.index(name)]
            self._converted_columns[name] = _convert_series_to_column(series)
        return self._converted_columns[name]

    def get_column(self, name: str) -> VectorValue:
        if isinstance(column := self.get_field(name), RList):
            raise OlslabError(f"the list column `{name}` is not supported here")
        return column

    def with_column(self, name: str, value: RValue | UnknownValue) -> RDataFrame:
        """Return a copy with the column set or, if `value` is NULL, removed."""
        table, unknown_columns = self.unchecked_table.copy(deep=False), dict(self.unknown_columns)
        table.attrs.pop(name, None)
        unknown_columns.pop(name, None)
        if value is None:
            table = table.drop(columns=name, errors="ignore")
        elif isinstance(value, UnknownValue):
            table[name], unknown_columns[name] = np.nan, value
        elif isinstance(value, RList) and is_plain_list(value):
            if len(value.fields) != len(table):
                raise OlslabError(f"a list column needs {len(table)} elements")
            table[name] = convert_vector_to_column(value)
        else:
            vector = recycle_to_length(flatten_to_vector(value), len(table))
            table[name] = convert_vector_to_column(vector)
            if isinstance(vector, Factor) and vector.contrasts is not None:
                table.attrs[name] = {"contrasts": vector.contrasts}
        return RDataFrame(table, unknown_columns, is_tibble=self.is_tibble)


@dataclass(frozen=True)
class RFormula:
    node: Node
    environment: Mapping[str, object] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, eq=False)
class RClosure:
    """A function that a script defines, with the variables in scope at its definition."""

    definition: Call
    environment: MutableMapping[str, object] = field(repr=False)


@dataclass(frozen=True)
class BuiltinReference:
    """A builtin as a value, such as `mean` in tapply(x, g, mean)."""

    name: str


VECTOR_TYPES = (np.ndarray, LogicalVector, DateVector, VariableMatrix, Factor, NamedVector, RMatrix)


def describe_r_type(value: RValue) -> str:
    match value:
        case None:
            return "NULL"
        case RList():
            return "a list" if value.r_class == "list" else f"a result of class {value.r_class}"
        case BuiltinReference():
            return f"the function {value.name}()"
        case RClosure():
            return "a function"
        case RDataFrame():
            return "a data frame"
        case RMatrix():
            return "a matrix"
        case RFormula():
            return "a formula"
    return "a vector" if isinstance(value, VECTOR_TYPES) else "a fitted model"


def convert_to_r_value(value: object) -> RValue:
    """Convert Python's numbers, strings, arrays and tables. An R value is returned unchanged."""
    if isinstance(value, float):
        return np.asarray(value)
    if isinstance(value, (np.ndarray, str, int, list, tuple, np.generic)):
        array = np.asarray(value)
        if array.dtype.kind in "UO":
            return build_character_vector(np.ravel(array).tolist())
        numbers = array.astype(float, copy=False)
        if array.ndim == 2:
            return RMatrix(numbers)
        return LogicalVector(numbers) if array.dtype.kind == "b" else numbers
    if isinstance(value, pd.DataFrame):
        return RDataFrame(value)
    if isinstance(value, pd.Series):
        return NamedVector(convert_series_to_vector(value), value.index)
    if value is None or isinstance(value, VECTOR_TYPES):
        return value
    if isinstance(value, (RList, RDataFrame, RFormula, BuiltinReference, RClosure, RModel)):
        return value
    if isinstance(value, UnknownValue):
        raise value.build_error()
    raise TypeError(f"`value` of type {type(value).__name__} has no R equivalent")


def strip_attributes(value: RValue) -> VectorValue:
    """Remove the names of a vector or matrix. A matrix keeps its shape."""
    if isinstance(value, NamedVector):
        return value.value
    if isinstance(value, RMatrix):
        return LogicalVector(value.values) if value.is_logical else value.values
    if not isinstance(value, np.ndarray | LogicalVector | DateVector | VariableMatrix | Factor):
        raise OlslabError(f"a vector is needed, not {describe_r_type(value)}")
    return value


def flatten_to_vector(value: RValue) -> VectorValue:
    """Return a one-dimensional vector without names; a matrix is read in column-major order."""
    if isinstance(value, np.ndarray):
        return value.ravel("F")
    vector = np.empty(0) if value is None else strip_attributes(value)
    if isinstance(vector, Factor):
        return replace(vector, codes=np.ravel(vector.codes))
    values = (vector if isinstance(vector, np.ndarray) else vector.values).ravel("F")
    if isinstance(vector, LogicalVector | DateVector):
        return replace(vector, values=values)
    return values


def flatten_to_numeric(value: RValue) -> np.ndarray:
    return coerce_to_numeric(flatten_to_vector(value))


def build_character_vector(labels: Iterable[str | None]) -> CharacterVector:
    strings = list(labels)
    if not all(type(x) is str and x.isascii() for x in strings):
        return CharacterVector.from_strings(pd.array(strings, dtype="str"))
    # ASCII needs no normalization, and pandas' overhead would dominate a loop's short vectors.
    code_by_string: dict[str, int] = {}
    codes = [code_by_string.setdefault(str(x), len(code_by_string)) for x in strings]
    return CharacterVector(np.array(codes, dtype=np.intp), tuple(code_by_string))


def coerce_to_strings(value: RValue) -> list[str]:
    """Convert as R's as.character(), with "NA" for a missing value."""
    vector = flatten_to_vector(value)
    if get_backing_array(vector).size > MAX_STRING_COUNT:
        raise OlslabError(f"the limit for text is {MAX_STRING_COUNT} values")
    if isinstance(vector, np.ndarray):
        return ["NA" if math.isnan(x) else deparse_number(x) for x in vector.tolist()]
    factor = coerce_to_factor(vector)
    labels = [*factor.levels, "NA"]
    return [labels[code] for code in factor.codes.tolist()]


def is_plain_list(value: RValue) -> bool:
    return isinstance(value, RList) and value.r_class == "list"


def get_r_length(value: RValue) -> int:
    if isinstance(value, np.ndarray):
        return value.size
    if isinstance(value, RDataFrame) or (isinstance(value, RList) and value.r_class == "list"):
        return len(value.names)
    return get_backing_array(flatten_to_vector(value)).size


def select_elements(value: VectorValue, indices: np.ndarray) -> VectorValue:
    """Return the elements at the zero-based `indices`; index −1 gives NA."""
    if isinstance(value, Factor):
        return replace(value, codes=np.append(value.codes, -1)[indices])
    selected: np.ndarray = np.append(get_backing_array(value), np.nan)[indices]
    return selected if isinstance(value, np.ndarray) else replace(value, values=selected)


def recycle_to_length(value: VectorValue, length: int) -> VectorValue:
    current_length = get_backing_array(value).size
    if current_length == length:
        return value
    if not current_length or length % current_length:
        raise OlslabError(f"{current_length} values cannot be recycled to length {length}")
    return select_elements(value, np.arange(length) % current_length)


def _convert_series_to_column(series: pd.Series) -> Column:
    cells = series.tolist() if series.dtype == np.dtype(object) else []
    if any(isinstance(cell, ListCell) for cell in cells):
        return RList([(x.name, x.value) if isinstance(x, ListCell) else ("", None) for x in cells])
    return convert_series_to_vector(series)


def convert_vector_to_column(value: Column) -> np.ndarray | ExtensionArray | pd.Index:
    if isinstance(value, RList):
        return np.array([ListCell(*element) for element in value.fields], dtype=object)
    if isinstance(value, CharacterVector):
        return pd.array(np.array([*value.levels, None], dtype=object)[value.codes], dtype="str")
    if isinstance(value, Factor):
        dtype = pd.CategoricalDtype(list(value.levels), value.ordered)
        return pd.Categorical.from_codes(value.codes, dtype=dtype)
    if isinstance(value, LogicalVector):
        return pd.array(value.values, dtype="Float64").astype("boolean")
    if isinstance(value, DateVector):
        timestamps = pd.to_datetime(
            value.values * (SECONDS_PER_DAY / value.units_per_day), unit="s"
        )
        return timestamps.date if value.units_per_day == 1 else timestamps
    return coerce_to_numeric(value)


def build_default_row_names(row_count: int) -> pd.RangeIndex:
    return pd.RangeIndex(1, row_count + 1)


def list_fields(value: RValue) -> list[tuple[str, RValue]]:
    """Return the name and the value of each element of a list, or each column of a data frame."""
    if isinstance(value, RDataFrame):
        return [(name, value.get_field(name)) for name in value.names]
    if not isinstance(value, RList):
        raise OlslabError(f"a list is needed, not {describe_r_type(value)}")
    return [(name, value.get_element(index)) for index, name in enumerate(value.names)]


def require_data_frame(value: RValue) -> RDataFrame:
    if not isinstance(value, RDataFrame):
        raise OlslabError(f"a data frame is needed, not {describe_r_type(value)}")
    return value
