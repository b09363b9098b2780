"""Parallel computation on blocks of rows that fit the CPU cache.

Block sizes depend on the shape of the problem alone and each block has one BLAS thread, so the
result has the same bits on any number of cores.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

CELLS_PER_BLOCK = 131_072
MAX_SINGLE_THREAD_CELLS = 8_192  # BLAS itself uses one thread up to here
MIN_BLOCK_ROWS = 4_096  # below this, Python's overhead per column outweighs the arithmetic
MAX_THREADS = 8


_get_blas_controller: Callable[[], ThreadpoolController] = cache(ThreadpoolController)


def map_blocks[T](function: Callable[[slice], T], row_count: int, column_count: int) -> list[T]:
    """Call `function` with the row slice of each block, and return the results in row order."""
    if row_count * column_count <= MAX_SINGLE_THREAD_CELLS:
        return [function(slice(0, row_count))]
    block_size = max(CELLS_PER_BLOCK // max(column_count, 4), MIN_BLOCK_ROWS, 4 * column_count)
    blocks = [
        slice(start, min(start + block_size, row_count))
        for start in range(0, row_count, block_size)
    ]
    with _get_blas_controller().limit(limits=1):
        if len(blocks) == 1:
            return [function(blocks[0])]
        with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_THREADS)) as pool:
            return list(pool.map(function, blocks))
