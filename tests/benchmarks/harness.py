"""The benchmark harness. Each `speed_*.py` or `quality_*.py` yields `Result`s from its cases.

Run one file with `python -m tests.benchmarks.speed_rock [WORD...]`, where words select cases by
name, or all of them with `python -m tests.benchmarks`.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"
MAX_REPEATS = 5
MAX_TOTAL_SECONDS = 3  # slow work varies little, so it is timed fewer times


class Result(NamedTuple):
    workload: str
    ours: str
    peer: str = ""
    outcome: str = ""


def measure_seconds(workload):
    """Return the minimum time of a few calls. Call it on a small input first to compile it."""
    times = []
    while len(times) < MAX_REPEATS and sum(times) < MAX_TOTAL_SECONDS:
        start = time.perf_counter()
        workload()
        times.append(time.perf_counter() - start)
    return min(times)


def format_speedup(workload, ours, peer_name, peer):
    return Result(workload, f"{ours:.3g} s", f"{peer_name} {peer:.3g} s", f"{peer / ours:.3g}x")


def _run_and_measure(function, args):
    function(*args)
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage would include the parent's peak
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure_peak_megabytes(function, *args):
    """Return the peak memory of a new process that calls `function`, including its imports."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_run_and_measure, function, args).result()


def run(cases):
    """Print a Markdown row for each result of the cases (generators) named on the command line."""
    words = sys.argv[1:]
    for case in cases:
        if not words or any(word in f"{case.__module__}.{case.__name__}" for word in words):
            for result in case():
                print("| " + " | ".join(result) + " |", flush=True)
