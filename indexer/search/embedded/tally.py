"""The inner loop of a broad query's facets."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from annotator.arrays import Ints
from indexer.search.embedded.ragged import Ragged

_AHEAD = 24
"""Lists that are on their way from memory. The processor cannot foresee which come next."""
_CACHE_LINE = 64


def compiled_tally(column: Ragged, lists: Ints, end: int) -> Ints:
    """`Ragged.tally`, without gathering the values first."""
    return _tally(column.offsets, column.values, lists, end)


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """LLVM's hint to read data into the cache. No address makes it fail."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), number(0), number(3), number(1)])

    return types.void(types.uintp), generate


# Bounds are checked because the arrays come from a file.
@njit(cache=True, nogil=True, boundscheck=True)
def _tally(offsets: Ints, values: Ints, lists: Ints, end: int) -> Ints:
    counts = np.zeros(end, np.int32)
    is_wide = values.nbytes > _CACHE_LINE // 4 * len(offsets)
    for step, one in enumerate(lists):
        if is_wide and step + _AHEAD < len(lists):
            address = values.ctypes.data + np.uintp(offsets[lists[step + _AHEAD]] * values.itemsize)
            _prefetch(address)
            _prefetch(address + np.uintp(_CACHE_LINE))
        for place in range(offsets[one], offsets[one + 1]):
            counts[np.uint32(values[np.uint32(place)])] += 1
    return counts
