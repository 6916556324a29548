"""Progress reporting through a callback. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type ProgressCallback = Callable[[str, int, int | None], None]

_callback: ContextVar[ProgressCallback | None] = ContextVar("callback", default=None)


@contextmanager
def watching_progress(watcher: ProgressCallback) -> Iterator[None]:
    """Send the progress reports within this context to a callback.

    Parameters
    ----------
    watcher : callable
        Called as ``watcher(task, done, total)`` with the arguments of `report_progress`.
    """
    token = _callback.set(watcher)
    try:
        yield
    finally:
        _callback.reset(token)


def report_progress(task: str, done: int, total: int | None = None) -> None:
    """Report the progress of a task to the current callback, if there is one.

    Parameters
    ----------
    task : str
        The name that is displayed.
    done : int
        The number of completed steps.
    total : int, optional
        The total number of steps, if it is known.
    """
    if callback := _callback.get():
        callback(task, done, total)
