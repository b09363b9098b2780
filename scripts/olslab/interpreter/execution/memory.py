"""The limit on the total size of a script's live values."""

import gc
import weakref
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import NamedVector, RDataFrame, RList, RMatrix
from olslab.r.values import DateVector, Factor, LogicalVector

MAX_TOTAL_BYTES = 500_000_000
MAX_INPUT_COPIES = 10  # the limit grows by this multiple of the input tables' size
MIN_TRACKED_BYTES = 1000
STRING_OVERHEAD_BYTES = 50
MAX_ESTIMATED_CELL_COUNT = 5000  # a smaller table counts whole, even if it shares its columns


class MemoryBudget:
    """Counts each allocation once, until it is garbage collected."""

    def __init__(self, get_input_tables: Callable[[], list[pd.DataFrame]]) -> None:
        self.get_input_tables = get_input_tables
        self.allocation_sizes: dict[int, int] = {}
        self.total_bytes = 0

    def track_value(self, value: object) -> None:
        """Raise an `OlslabError` if `value` takes the total past the limit."""
        has_grown = False
        for owner, size in _list_allocations(value):
            if size >= MIN_TRACKED_BYTES and id(owner) not in self.allocation_sizes:
                self.allocation_sizes[id(owner)] = size
                self.total_bytes += size
                weakref.finalize(owner, self._release_allocation, id(owner))
                has_grown = True
        if not has_grown or self.total_bytes <= MAX_TOTAL_BYTES:
            return
        input_bytes = sum(table.memory_usage().sum() for table in self.get_input_tables())
        limit = MAX_TOTAL_BYTES + MAX_INPUT_COPIES * input_bytes
        if self.total_bytes > limit:
            gc.collect()  # reference cycles may hold overwritten values
        if self.total_bytes > limit:
            raise OlslabError(f"the code's values are past the total limit of {limit / 1e6:.0f} MB")

    def _release_allocation(self, owner_id: int) -> None:
        self.total_bytes -= self.allocation_sizes.pop(owner_id)


def _list_allocations(value: object) -> Iterator[tuple[object, int]]:
    """Yield each object that owns memory in `value`, with its size in bytes."""
    match value:
        case np.ndarray():
            owner = value.base if isinstance(value.base, np.ndarray) else value
            yield owner, owner.nbytes
        case LogicalVector(values) | DateVector(values):
            yield from _list_allocations(values)
        case Factor(codes, levels):
            yield value, _measure_labels(levels)
            yield from _list_allocations(codes)
        case NamedVector(values, labels):
            yield value, _measure_labels(labels)
            yield from _list_allocations(values)
        case RMatrix(values, row_names, column_names):
            yield value, _measure_labels(row_names) + _measure_labels(column_names)
            yield from _list_allocations(values)
        case RList(fields):
            for _, field in fields:
                yield from _list_allocations(field)
        case RDataFrame(table) if table.size < MAX_ESTIMATED_CELL_COUNT:
            yield table, 8 * table.size
        case RDataFrame(table):
            yield table.index, table.index.nbytes
            for _, column in table.items():
                if isinstance(column.dtype, np.dtype):
                    yield from _list_allocations(column.to_numpy())
                else:
                    yield column.array, column.array.nbytes
        case RModel(fit):
            design = fit.model.design
            # The variables, the residuals and the fitted values; the triangular factor.
            vector_count = len(fit.model.frame.variables) + 2
            yield fit, 8 * (design.row_count * vector_count + design.column_count**2)


def _measure_labels(labels: object) -> int:
    if not isinstance(labels, list | tuple):
        return 0
    return sum(STRING_OVERHEAD_BYTES + len(str(label)) for label in labels)
