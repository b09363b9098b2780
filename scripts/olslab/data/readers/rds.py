"""Read a data frame saved by R's `saveRDS()` or `save()`."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
lazy from rdata.conversion import convert
lazy from rdata.parser import RObject, RObjectType, parse_file

from olslab.data.read_options import ReadSettings
from olslab.data.readers.header import ROW_NAMES_COLUMN
from olslab.data.readers.labelled import (
    FactorAttributes,
    apply_value_labels,
    build_table_with_attributes,
)
from olslab.errors import DataError, format_suggestion


def read_rds(path: Path, settings: ReadSettings) -> pa.Table:
    with warnings.catch_warnings(action="ignore"):
        if not _is_data_frame(frame := parse_file(path).object, settings):
            raise DataError(
                "the file holds no data frame. In R, use saveRDS(as.data.frame(x), file)."
            )
        return _convert_data_frame(frame, settings)


def read_rdata(path: Path, settings: ReadSettings) -> pa.Table:
    with warnings.catch_warnings(action="ignore"):
        frames, node = {}, parse_file(path).object
        while (
            node.info.type == RObjectType.LIST
        ):  # a pairlist of objects, each tagged with its name
            if node.tag is not None and _is_data_frame(node.value[0], settings):
                frames[str(_convert_object(node.tag, settings))] = node.value[0]
            node = node.value[1]
        if not frames:
            raise DataError("the file holds no data frame.")
        name = next(iter(frames)) if len(frames) == 1 and not settings.sheet else settings.sheet
        if name not in frames:
            hint = format_suggestion(str(name or ""), frames)
            raise DataError(f"set `sheet` to the name of one of its data frames. {hint}")
        return _convert_data_frame(frames[str(name)], settings)


def _is_data_frame(r_object: RObject, settings: ReadSettings) -> bool:
    is_list = r_object.info.type == RObjectType.VEC
    return is_list and "data.frame" in _get_attributes(r_object, settings).get("class", ())


def _convert_data_frame(frame: RObject, settings: ReadSettings) -> pa.Table:
    attributes = _get_attributes(frame, settings)
    names = [str(name) for name in attributes["names"]]
    columns = [
        _convert_column(name, vector, settings)
        for name, vector in zip(names, frame.value, strict=True)
    ]
    row_names = attributes["row.names"]
    if not np.ma.is_masked(row_names):  # R stores 1, ..., n as the pair NA, -n.
        names, columns = [ROW_NAMES_COLUMN, *names], [(_to_arrow(row_names), {}), *columns]
    return build_table_with_attributes(names, columns)


def _convert_column(
    name: str, vector: RObject, settings: ReadSettings
) -> tuple[pa.Array, FactorAttributes]:
    attributes = _get_attributes(vector, settings)
    values = _convert_vector(name, vector, attributes, settings)
    if "contrasts" in attributes:
        return values, {"contrasts": _convert_contrasts(attributes["contrasts"])}
    if "na_values" in attributes or "na_range" in attributes:  # haven keeps SPSS's missing codes
        stored = values.to_pandas()
        is_declared_missing = stored.isin(np.ravel(attributes.get("na_values", [])))
        if "na_range" in attributes:
            is_declared_missing |= stored.between(*attributes["na_range"])
        return apply_value_labels(stored.mask(is_declared_missing), {}, settings)
    return values, {}


def _convert_contrasts(stored: ArrayLike) -> str | dict[str, list[float]]:
    """Return the name of a function such as contr.sum, or the weights by column name."""
    matrix = np.asarray(stored)
    if matrix.dtype.kind == "U":
        return str(matrix.item())
    columns = getattr(stored, "dims", [None])[-1]
    coordinates = getattr(stored, "coords", {})  # rdata returns dimnames as xarray coordinates
    names = (
        coordinates[columns].to_numpy() if columns in coordinates else range(1, matrix.shape[1] + 1)
    )
    return dict(zip(map(str, names), matrix.T.tolist(), strict=True))


def _convert_vector(
    name: str, vector: RObject, attributes: Mapping[str, Any], settings: ReadSettings
) -> pa.Array:
    classes = list(attributes.get("class", ()))
    # scale() returns a matrix of one column, which is read as a vector.
    is_matrix = np.prod(attributes.get("dim", [0])[1:]) > 1
    atomic_types = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
    if is_matrix or vector.info.type not in atomic_types:
        raise DataError(f"column {name!r} is not an atomic vector. Drop or split it in R.")
    if vector.info.type == RObjectType.STR:
        values = _to_arrow(_convert_object(vector, settings))
    else:
        values = _to_arrow(vector.value)

    if "factor" in classes:
        levels = _to_arrow(attributes["levels"]).fill_null("NA")  # As addNA() makes them.
        codes = _to_arrow(vector.value - 1)
        return pa.DictionaryArray.from_arrays(codes, levels, ordered="ordered" in classes)
    if "Date" in classes:
        return values.cast(pa.int32(), safe=False).cast(pa.date32())
    if "POSIXct" in classes:
        return _to_arrow(np.round(vector.value * 1e6)).cast(pa.int64()).cast(pa.timestamp("us"))
    if "integer64" in classes:  # bit64 keeps integers in the bytes of doubles.
        integers = vector.value.astype(np.float64).view(np.int64)
        return pa.array(integers, mask=integers == np.iinfo(np.int64).min)
    return values


def _get_attributes(r_object: RObject, settings: ReadSettings) -> Mapping[str, Any]:
    return _convert_object(r_object.attributes, settings) if r_object.attributes else {}


def _convert_object(r_object: RObject, settings: ReadSettings) -> Any:
    return convert(r_object, constructor_dict={}, default_encoding=settings.encoding or "utf-8")


def _to_arrow(values: ArrayLike) -> pa.Array:
    data = np.asarray(values).ravel()
    if data.dtype.kind in "UO":
        return pa.array(data.tolist(), pa.string())
    native = data.astype(data.dtype.newbyteorder("="), copy=False)
    return pa.array(native, mask=np.ma.getmaskarray(values).ravel() | np.isnan(native))
