"""Text values that differ only in Unicode normalization form or in letter case."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from olslab.errors import warn_user
from olslab.r.text import normalize_text


def normalize_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert a string column to NFC; return a column of any other type unchanged."""
    if not _is_string(column) or pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        return column
    distinct = pc.unique(column).drop_null()
    normalized = pa.array(map(normalize_text, distinct.to_pylist()), column.type)
    return column if normalized == distinct else normalized.take(pc.index_in(column, distinct))


def normalize_levels(factor: pd.Series) -> pd.Series:
    """Convert the categories to NFC, merging those that become equal."""
    levels = factor.cat.categories
    if levels.dtype != "str" or levels.equals(normalized := levels.map(normalize_text)):
        return factor
    dtype = pd.CategoricalDtype(normalized.unique(), factor.cat.ordered)
    return factor.astype("str").str.normalize("NFC").astype(dtype)


def warn_of_case_variants(name: str, column: pa.ChunkedArray) -> None:
    """Warn if a string column has values that differ only in case. As in R, they stay distinct."""
    if not _is_string(column):
        return
    distinct = pc.unique(column).drop_null()
    lowercase = pc.utf8_lower(distinct)
    counts = pc.value_counts(lowercase)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if len(repeated):
        first, second = distinct.filter(pc.equal(lowercase, repeated[0]))[:2].to_pylist()
        warn_user(
            f"Column {name!r} has {first!r} and {second!r}, which differ only in letter case and "
            f"are separate levels. Correct the file or, if that is intended, set "
            f"`text: [{name!r}]`."
        )


def _is_string(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())
