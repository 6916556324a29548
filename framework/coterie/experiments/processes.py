"""Worker processes, isolated so that a hang or a crash in one doesn't affect the others.

They are plain subprocesses. `multiprocessing` would run the user's script again in each, and can't
be used inside a Dask worker; its pools, like joblib's, fail every task when one process exits.
"""

import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import cloudpickle

from coterie.experiments.datasets import Dataset
from coterie.experiments.records import Record, Status
from coterie.experiments.runs import Order

WORKER_SCRIPT = Path(__file__).with_name("worker.py")
BATCH_SECONDS = 0.1  # long enough to amortize a round trip, short enough to balance the load
# Unlike `threadpoolctl`, this also limits the libraries that an algorithm loads later.
THREAD_LIMITS = {f"{name}_NUM_THREADS": "1" for name in ("MKL", "NUMBA", "OMP", "OPENBLAS")}
THREAD_LIMITS["VECLIB_MAXIMUM_THREADS"] = "1"  # Accelerate, on macOS
SIGALRM = 14  # `signal.SIGALRM` doesn't exist on Windows
MAX_LOG_BYTES = 2**16  # enough for a traceback of every thread
EXIT_TIMEOUT = 5  # seconds for a process to exit after it has closed its pipe


class Worker:
    """A worker process, which caches its most recent data set."""

    def __init__(self) -> None:
        self._checksum: str | None = None
        self._log = TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [sys.executable, "-P", WORKER_SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | THREAD_LIMITS | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # so that Ctrl-C reaches only the parent
        )

    @property
    def is_alive(self) -> bool:
        """Whether the process is running."""
        return self._process.poll() is None

    def run(
        self, plugins: bytes, journal: Path | None, dataset: Dataset, orders: Sequence[Order]
    ) -> list[Record]:
        """Execute a non-empty prefix of `orders`, and return its records.

        If the process exits, the last record describes the cause.
        """
        assert self._process.stdin
        assert self._process.stdout
        new_dataset = None if dataset.checksum == self._checksum else cloudpickle.dumps(dataset)
        self._checksum = dataset.checksum
        log_start = os.fstat(self._log.fileno()).st_size
        records: list[Record] = []
        try:
            pickle.dump((plugins, journal, new_dataset, orders), self._process.stdin)
            self._process.stdin.flush()
            while record := pickle.load(self._process.stdout):
                records.append(record)
        except OSError, EOFError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_TIMEOUT)
            self.kill()
            self._log.seek(max(log_start, self._log.seek(0, os.SEEK_END) - MAX_LOG_BYTES))
            cause = _describe_exit(self._process.wait(), self._log.read().decode(errors="replace"))
            records += [{"key": key, **cause} for key, *_ in orders[len(records) :][:1]]
        return records

    def kill(self) -> None:
        """Kill the process and its descendants."""
        with suppress(AttributeError, OSError):  # Windows, or the group has exited
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        """Kill the process, and close its pipes."""
        if self.is_alive:
            self.kill()
        with suppress(OSError), self._log, self._process:  # the pipe may be broken
            pass


def _describe_exit(exit_code: int, log: str) -> Record:
    """Return the status and error of a run from `exit_code` and `faulthandler`'s output."""
    frames = re.findall(r'most recent call first\):\s+File "(.*)", line (\d+) in (.*)', log)
    location = " in {2} ({0}, line {1})".format(*frames[-1]) if frames else ""
    if exit_code == -SIGALRM or re.search(r"Timeout \(\d+:[\d:.]+\)!", log):  # see `Stopwatch`
        return {"status": Status.TIMEOUT, "error": f"Stopped at the time limit{location}."}
    cause = f"exited with code {exit_code}"
    if exit_code < 0:
        cause = f"was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
        cause += ", as happens when memory runs out" * (-exit_code == signal.SIGKILL)
    last_stderr_line = "" if frames else log.strip().rpartition("\n")[2]
    message = f"The process {cause}{location}. {last_stderr_line}".strip()
    return {"status": Status.CRASHED, "error": message}


class Pool:
    """A thread-safe pool of workers, which starts a new one when none is idle.

    A worker appends each successful run to `journal` before it starts the next.
    """

    def __init__(self, plugins: bytes, journal: Path | None = None) -> None:
        self._plugins = plugins
        self._journal = journal
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._is_closed = False

    def run(self, dataset: Dataset, orders: Sequence[Order]) -> list[Record]:
        """Execute a non-empty prefix of `orders` in a worker, and return its records."""
        with self._lock:
            if self._is_closed:
                raise RuntimeError("The experiment has been stopped.")
            worker = self._idle.pop() if self._idle else Worker()
            if not worker.is_alive:
                worker.close()
                worker = Worker()
            self._busy.add(worker)
        try:
            return worker.run(self._plugins, self._journal, dataset, orders)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if self._is_closed:
                    worker.close()
                else:
                    self._idle.append(worker)

    def close(self) -> None:
        """Kill every worker, including those with a run in progress."""
        with self._lock:
            self._is_closed = True
            for worker in [*self._busy, *self._idle]:
                worker.kill()
            while self._idle:
                self._idle.pop().close()
