"""Measuring the time and memory of a fit, and enforcing its time limit."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import ClassVar, Self

import psutil
from numba.core import event

STANDARD_ERROR = 2
SAMPLING_SECONDS = 0.01  # about the time to allocate 30 MB; slows a fit by 1%
IDLE_TIMEOUT = 1  # seconds without an active measurement, after which the sampling thread exits

_get_process = cache(psutil.Process)


def _set_alarm(seconds: float) -> None:
    """Dump a traceback and exit after `seconds`, even in compiled code. 0 cancels the alarm."""
    if sys.platform != "win32":
        _install_alarm_handler()
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:  # starts a thread, which adds 10% to the duration of a small run
        faulthandler.dump_traceback_later(seconds, exit=True, file=STANDARD_ERROR)
    else:
        faulthandler.cancel_dump_traceback_later()


@cache
def _install_alarm_handler() -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # the parent may have ignored it
    faulthandler.register(signal.SIGALRM, STANDARD_ERROR, chain=True)


class Stopwatch(event.Listener):
    """A timer that pauses while numba compiles or loads compiled code.

    After `limit` seconds, it **terminates the process**.
    """

    def __init__(self, limit: float | None) -> None:
        self.seconds = self.paused_seconds = 0.0
        self._limit = limit
        self._lock = threading.Lock()
        self._pause_depth = 1
        self._interval_start = time.perf_counter()

    @contextmanager
    def running(self) -> Iterator[Self]:
        """Run the timer for the duration of the ``with`` block."""
        with event.install_listener("numba:compiler_lock", self):
            self.on_end(None)
            try:
                yield self
            finally:
                self.on_start(None)

    def read(self) -> tuple[float, float]:
        """Return the elapsed and the paused seconds. Call it while the timer is running."""
        return self.seconds + time.perf_counter() - self._interval_start, self.paused_seconds

    def on_start(self, _: object) -> None:
        with self._lock:
            self._pause_depth += 1
            if self._pause_depth == 1:
                self.seconds += self._reset_interval()
                if self._limit:
                    _set_alarm(0)

    def on_end(self, _: object) -> None:
        with self._lock:
            self._pause_depth -= 1
            if self._pause_depth == 0:
                if self._limit:
                    _set_alarm(max(self._limit - self.seconds, 1e-3))
                self.paused_seconds += self._reset_interval()

    def _reset_interval(self) -> float:
        start, self._interval_start = self._interval_start, time.perf_counter()
        return self._interval_start - start


class MemoryWatch:
    """A context manager that measures the peak increase of resident memory, in `bytes`.

    All instances share one sampling thread, as starting one adds 20% to a small run's duration.
    """

    _current: ClassVar[MemoryWatch | None] = None
    _sampler: ClassVar[threading.Thread | None] = None

    def __enter__(self) -> Self:
        self._process = _get_process(os.getpid())
        self._baseline_bytes = self._process.memory_info().rss
        self._first_sample_time = time.monotonic() + SAMPLING_SECONDS
        self.bytes = 0
        MemoryWatch._current = self
        if not (self._sampler and self._sampler.is_alive()):
            MemoryWatch._sampler = sampler = threading.Thread(target=self._sample, daemon=True)
            sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        MemoryWatch._current = None
        self._update_peak()  # the block may have held the GIL throughout

    @classmethod
    def _sample(cls) -> None:
        last_used = time.monotonic()
        while time.monotonic() - last_used < IDLE_TIMEOUT:
            time.sleep(SAMPLING_SECONDS)
            if watch := cls._current:
                watch._update_peak()
                last_used = time.monotonic()

    def _update_peak(self) -> None:
        if time.monotonic() > self._first_sample_time:  # a shorter block allocates little
            self.bytes = max(self.bytes, self._process.memory_info().rss - self._baseline_bytes)
