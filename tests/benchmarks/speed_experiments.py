"""The overhead of an experiment, and data larger than the workers' memory."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import coterie
from coterie.base.capabilities import get_capabilities
from coterie.compute import watching_progress
from coterie.experiments.runs import limit_to_one_thread
from coterie.experiments.scoring import Outcome, find_metrics, score
from coterie.experiments.sources import load_dataset
from tests.benchmarks.harness import Result, run

N_RUNS, N_PLAIN_RUNS = 1000, 200
ALGORITHMS = [
    {"name": "kmeans", "n_clusters": 3},
    {"name": "subtractive", "influence_radius": 0.5},
    {"name": "uniforce"},
]
WORKER_BYTES = 700e6
N_PARTITIONS, PARTITION_ROWS, N_FEATURES = 160, 150_000, 16


def _time_plain_loop(algorithm):
    """Return the seconds per run of a loop that fits and scores, with a worker's metrics."""
    data, metrics = load_dataset("iris")[0], find_metrics([]).values()
    features, times = data.prepare(get_capabilities(coterie.make(algorithm))).features, []
    with limit_to_one_thread():
        for seed in range(N_PLAIN_RUNS + 1):
            model, start = coterie.make(algorithm, random_state=seed), time.perf_counter()
            labels = model.fit_predict(features)
            outcome = Outcome(model, labels, labels, data.references[0], data)
            for metric in metrics:
                score(metric, outcome)
            times.append(time.perf_counter() - start)
    return np.mean(times[1:])  # the first run loads the kernels


def _time_experiment(algorithm):
    """Return the seconds of N_RUNS runs, from the first result until `compare` returns."""
    times = []
    with (
        TemporaryDirectory() as directory,
        watching_progress(lambda *_: times.append(time.perf_counter())),
    ):
        results = coterie.compare(algorithm, "iris", seeds=N_RUNS, folder=directory).results
        elapsed = time.perf_counter() - times[1]
    assert (results["status"] == "ok").all()
    return elapsed


def measure_small_runs():
    """Compare with the plain loop on all cores at once, as virtual cores may slow each other."""
    cores = os.process_cpu_count()
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        for algorithm in ALGORITHMS:
            ours = _time_experiment(algorithm)
            busy = N_RUNS * np.mean(list(pool.map(_time_plain_loop, [algorithm] * cores))) / cores
            idle = N_RUNS * _time_plain_loop(algorithm) / cores
            yield Result(
                f"{N_RUNS:,} runs of {algorithm['name']} on iris, without the workers' start",
                f"{ours:.3g} s",
                f"fits and scores / {cores} cores: {busy:.3g} s, or {idle:.3g} s timed on one core",
                f"{ours / busy:.2f}x the time, or {ours / idle:.2f}x",
            )


def _make_partition(index):
    """Return rows from two of ten blobs, so that no partition has all clusters."""
    centers = np.random.default_rng(0).uniform(-20, 20, (10, N_FEATURES))
    rng = np.random.default_rng(index)
    return centers[_make_classes(index)] + rng.standard_normal(
        (PARTITION_ROWS, N_FEATURES), np.float32
    )


def _make_classes(index):
    return (index + np.arange(PARTITION_ROWS) % 2) % 10


def _count_label_pairs(labels, index):
    return np.bincount(_make_classes(index) * 100 + labels.clip(-1, 98) + 1, minlength=1000)


def _read_peak_bytes():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def measure_larger_than_memory():
    import dask
    import dask.array as da

    from tests.partitioned.cluster import start_loopback_client

    shape = PARTITION_ROWS, N_FEATURES
    data = da.concatenate(
        [
            da.from_delayed(dask.delayed(_make_partition)(n), shape, float)
            for n in range(N_PARTITIONS)
        ]
    )
    with (
        start_loopback_client(memory_limit=WORKER_BYTES) as client,
        dask.config.set(scheduler=client),
    ):
        start = time.perf_counter()
        model = coterie.make("subtractive", influence_radius=1.0).fit(data)
        blocks = enumerate(model.labels_.to_delayed())
        counts = sum(
            dask.compute(*(dask.delayed(_count_label_pairs)(block, n) for n, block in blocks))
        )
        elapsed = time.perf_counter() - start
        peak = max(client.run(_read_peak_bytes).values())
    purity = counts.reshape(10, 100).max(axis=0).sum() / len(data)
    yield Result(
        f"Subtractive, {data.nbytes / 1e9:.1f} GB on two workers of {WORKER_BYTES / 1e9:.1f} GB",
        f"{elapsed:.3g} s, {peak / 1e6:.0f} MB a worker",
        outcome=f"{model.n_clusters_} of 10 clusters, purity {purity:.4f}",
    )


CASES = [measure_small_runs, measure_larger_than_memory]

if __name__ == "__main__":
    run(CASES)
