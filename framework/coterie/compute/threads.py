"""A thread pool for kernels.

numba's ``parallel=True`` is unsafe after a fork and in concurrent threads, and it delays Ctrl-C.
Instead, the calling thread and the pool's threads take items from a shared queue.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import repeat

import joblib
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from coterie.compute.devices import get_current_device, using_device
from coterie.compute.progress import report_progress

_n_threads: ContextVar[int | None] = ContextVar("n_threads", default=None)
_count_cores: Callable[[], int] = cache(joblib.cpu_count)


@cache
def _get_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_count_cores(), "coterie", initializer=lambda: _n_threads.set(1))


class _SerialBlas:
    """A limit of BLAS to one thread, which any number of threads can hold at the same time."""

    def __init__(self) -> None:
        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._local = [library for library in libraries if _has_thread_local_limit(library)]
        self._shared = [library for library in libraries if library not in self._local]
        self._original_limits: list[int] = []
        self._lock = threading.Lock()
        self._n_holders = 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Apply the limit. The last holder to exit restores the limits that are process-wide."""
        with self._lock:
            if self._n_holders == 0:
                self._original_limits = _swap_limits(self._shared, repeat(1))
            self._n_holders += 1
        local_limits = _swap_limits(self._local, repeat(1))
        try:
            yield
        finally:
            _swap_limits(self._local, local_limits)
            with self._lock:
                self._n_holders -= 1
                if self._n_holders == 0:
                    _swap_limits(self._shared, self._original_limits)


def _has_thread_local_limit(library: LibController) -> bool:
    return (library.internal_api, library.threading_layer) == (
        "openblas",
        "openmp",
    ) or library.internal_api == "mkl"


def _swap_limits(libraries: list[LibController], limits: Iterable[int]) -> list[int]:
    """Set the number of threads of each library, and return the previous numbers."""
    previous_limits = [library.get_num_threads() for library in libraries]
    for library, limit in zip(libraries, limits, strict=False):
        # OpenBLAS's controller ignores every thread but the one that last set a limit.
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(limit)
        OpenBLASController.clear_controlling_thread()
    return previous_limits


_get_serial_blas = cache(_SerialBlas)

if hasattr(
    os, "register_at_fork"
):  # a forked child inherits no threads, and may inherit a held lock
    os.register_at_fork(after_in_child=_get_pool.cache_clear)
    os.register_at_fork(after_in_child=_get_serial_blas.cache_clear)


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Set the number of threads for `map_items` and `map_chunks` within this context.

    BLAS is limited to one thread, so that rounding does not depend on the number of threads.

    Parameters
    ----------
    n_jobs : int or None
        -1 is all cores, -2 all but one, and so on. None keeps the enclosing setting.
    """
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(1, _count_cores() + 1 + n_jobs)
    token = _n_threads.set(n_jobs or _n_threads.get())
    try:
        with _get_serial_blas().hold():
            yield
    except SystemError as error:  # numba wraps a KeyboardInterrupt while returning arrays
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
    finally:
        _n_threads.reset(token)


def map_items[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], task: str | None = None
) -> list[Result]:
    """Apply a function to each item, in parallel.

    An exception or Ctrl-C cancels the items that have not started. A nested call runs serially.
    The worker threads inherit the current device.

    Parameters
    ----------
    function : callable
        Called as ``function(item)``. It must release the GIL to gain from the threads.
    items : iterable
    task : str, optional
        The name under which progress is reported.

    Returns
    -------
    results : list
        In the order of `items`.
    """
    queue = deque(enumerate(items))
    total, device = len(queue), get_current_device()
    results: dict[int, Result] = {}

    def process_queue() -> None:
        try:
            while queue:
                try:
                    index, item = queue.popleft()
                except IndexError:  # another thread took the last item
                    return
                results[index] = function(item)
                if task:
                    report_progress(task, len(results), total)
        finally:
            queue.clear()

    def run_worker() -> None:
        with using_device(device):
            process_queue()

    n_workers = min(_n_threads.get() or _count_cores(), total) - 1
    if n_workers > 0:
        futures = [_get_pool().submit(run_worker) for _ in range(n_workers)]
        with using_threads(1):
            process_queue()
        for future in futures:
            if not future.cancel():
                future.result()
    else:
        process_queue()
    return [results[index] for index in range(total)]


def map_chunks[Result](
    function: Callable[[int, int], Result], n: int, size: int, task: str | None = None
) -> list[Result]:
    """Apply a function to consecutive chunks of ``range(n)``, in parallel.

    The chunks do not depend on the number of threads, so the results do not either.

    Parameters
    ----------
    function : callable
        Called as ``function(start, stop)``.
    n : int
        The length of the range.
    size : int
        The maximum length of a chunk.
    task : str, optional
        The name under which progress is reported.

    Returns
    -------
    results : list
        One result for each chunk, in order.
    """
    if 0 < n <= size:  # the queue's overhead would equal the cost of a small chunk
        return [function(0, n)]
    return map_items(lambda start: function(start, min(start + size, n)), range(0, n, size), task)
