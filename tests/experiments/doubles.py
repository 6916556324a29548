"""A test double that fails on request. It is in a module so that workers can import it."""

import ctypes
import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin


class Halves(ClusterMixin, BaseEstimator):
    """Calls the method `action`, splits at the first column's median, and logs its seed."""

    def __init__(self, action=None, log=None, n_clusters=None, random_state=0):
        self.action = action
        self.log = log
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X, y=None):
        assert y is None
        if self.log:
            with Path(self.log).open("a") as log:
                log.write(f"{self.random_state}\n")
        if self.action:
            getattr(self, self.action)(X)
        column = np.asarray(X)[:, 0]
        self.labels_ = (column > np.median(column)).astype(int)
        return self

    def raise_error(self, X):
        raise RuntimeError("<b>fit failed</b>")

    def run_forever(self, X):
        re.match("(a+)+b", "a" * 99)  # never releases the GIL

    def kill_process(self, X):
        os._exit(3)

    def read_null_pointer(self, X):
        ctypes.string_at(0)

    def write_to_stdout(self, X):
        os.write(1, b"output\n")

    def clear_input(self, X):
        X[:] = 0

    def allocate_memory(self, X):
        block = np.ones(100_000_000 // 8)
        time.sleep(0.05)
        del block

    def kill_parent_once(self, X):
        """Kill the parent on the first fit with seed 2, as an out-of-memory killer would."""
        if self.random_state == 2 and read_logged_seeds(self.log).count(2) == 1:
            assert sys.argv[0].endswith("worker.py"), "only a worker's parent is the test's own"
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)


def read_logged_seeds(log):
    return [int(line) for line in Path(log).read_text().split()]
