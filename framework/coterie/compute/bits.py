"""Bit operations for kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def _popcount(_: object, word: object) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


popcount: Any = _popcount
"""The number of set bits in a uint64, as LLVM's ``ctpop``. Only a kernel can call it."""
