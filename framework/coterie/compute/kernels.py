"""The decorators that compile kernels with numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pickle import UnpicklingError
from typing import Any, overload

import numba
from numba.core.caching import FunctionCache


class _TolerantCache(FunctionCache):
    """numba's disk cache, in which a file that can't be read or written is only a cache miss."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling a truncated file can raise any type
            with suppress(OSError):  # replace the index, so that the next save succeeds
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba on its first call, and cache the result on disk if possible.

    A kernel releases the GIL, so `map_chunks` can run it on all cores. It should use only kernels
    and constants from its own file, because numba does not invalidate a cached function when
    another file changes.

    Parameters
    ----------
    function : callable, optional
        Omit it to get a decorator with `options`.
    **options
        Passed to `numba.njit`, such as ``fastmath``.

    Returns
    -------
    compiled : callable
    """
    if function is None:
        return partial(kernel, **options)
    defaults: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(function, **(defaults | options))
    with suppress(RuntimeError):  # no writable directory, or no source file
        compiled._cache = _TolerantCache(function)  # type: ignore[no-untyped-call]
    return compiled


passed_kernel = kernel(no_cfunc_wrapper=False)
"""`kernel` for a function that is passed to another kernel, which needs a C wrapper."""

inner_kernel = kernel(no_cpython_wrapper=True)
"""`kernel` for a function that is never called from Python. It compiles faster."""
