"""Complete commands in new processes: start-up, compilation, and the latency of Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.harness import Result, run

WINE = Path(__file__).parents[2] / "docs" / "examples" / "wine.csv"
FIRST_COMMAND = ["-m", "coterie", "cluster", WINE, "--label", "class"]
# Each takes far longer than a second. It is run on a few rows first, to load its kernels.
LONG_FITS = {
    "subtractive": "make('subtractive', influence_radius=0.6), random((300_000, 24))",
    "rock": "make('rock', theta=0.5), random((40_000, 24)) < 0.4",
    "uniforce": "make('uniforce', sample_size=None), random((400_000, 24))",
    "auto": "make('auto', sample_size=None), random((100_000, 24))",
}


def time_command(arguments, **environment):
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - start


def measure_cold_start():
    with TemporaryDirectory() as cache:
        seconds = time_command(FIRST_COMMAND, NUMBA_CACHE_DIR=cache)
    yield Result("`coterie cluster` on Wine, compiling", f"{seconds:.3g} s")


def measure_warm_start():
    imports = ["-c", "import sklearn, pandas, numba"]
    ours, peer = map(
        min,
        zip(*((time_command(FIRST_COMMAND), time_command(imports)) for _ in range(4)), strict=True),
    )
    outcome = f"{ours / peer:.2f}x its time"
    yield Result(
        "`coterie cluster` on Wine, warm", f"{ours:.3g} s", f"imports {peer:.3g} s", outcome
    )
    yield Result("`coterie --help`", f"{time_command(['-m', 'coterie', '--help']):.2g} s")


def measure_interrupt():
    for name, fit in LONG_FITS.items():
        script = f"""
import numpy, signal
from coterie import make
signal.signal(signal.SIGINT, signal.default_int_handler)
random = numpy.random.default_rng(0).random
model, rows = {fit}
model.fit(rows[:3000])
for _ in range(3):
    try:
        print("started", flush=True)
        model.fit(rows)
    except KeyboardInterrupt:
        print("stopped", flush=True)
"""
        latencies = []
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
            for delay in (0.3, 1, 2.5):
                child.stdout.readline()
                time.sleep(delay)
                start = time.perf_counter()
                child.send_signal(signal.SIGINT)
                assert child.stdout.readline().strip() == b"stopped"
                latencies.append(time.perf_counter() - start)
        yield Result(f"Ctrl-C during a long `{name}` fit, worst of 3", f"{max(latencies):.2f} s")


CASES = [measure_cold_start, measure_warm_start, measure_interrupt]

if __name__ == "__main__":
    run(CASES)
