"""Default settings on thousands of clusters, and on a few rows in a million."""

from functools import partial

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.benchmarks.harness import (
    Result,
    format_speedup,
    measure_peak_megabytes,
    measure_seconds,
    run,
)

ALGORITHMS = ("auto", "uniforce", "subtractive")


def generate_blobs(n_blobs):
    return make_blobs(100 * n_blobs, 8, centers=n_blobs, center_box=(-50, 50), random_state=0)


def time_fit(model, X):
    model.fit(X[:5000])
    return measure_seconds(partial(model.fit, X))


def compare_with_hdbscan():
    from fast_hdbscan import HDBSCAN

    X, _ = generate_blobs(2000)
    peer = time_fit(HDBSCAN(), X)
    for name in ALGORITHMS:
        ours = time_fit(coterie.make(name), X)
        yield format_speedup(f"{name}, 200,000 x 8 in 2,000 blobs", ours, "fast_hdbscan", peer)


def _fit_2000_blobs(name):
    coterie.make(name).fit(generate_blobs(2000)[0])


def measure_memory():
    for name in ALGORITHMS:
        megabytes = measure_peak_megabytes(_fit_2000_blobs, name)
        yield Result(f"{name}, 200,000 x 8 in 2,000 blobs", f"{megabytes:,.0f} MB")


def measure_growth_without_sampling():
    for name in ALGORITHMS[:2]:
        model = coterie.make(name, sample_size=None)
        inputs = (make_blobs(n, 8, centers=10, random_state=0)[0] for n in (15_000, 150_000))
        small, large = (time_fit(model, X) for X in inputs)
        workload = f"{name}, sample_size=None, 15,000 and 150,000 x 8 (k = {model.n_clusters_})"
        yield Result(workload, f"{small:.3g} s, {large:.3g} s", outcome=f"{large / small:.3g}x")


def score_algorithms(workload, X, expected, names=ALGORITHMS):
    for name in names:
        model = coterie.make(name).fit(X)
        score = adjusted_rand_score(expected, model.labels_)
        yield Result(f"{name}, {workload}", f"ARI {score:.4f}", outcome=f"k = {model.n_clusters_}")


def score_many_clusters():
    for n_blobs in (1000, 2000):
        yield from score_algorithms(f"{n_blobs:,} blobs of 100 rows", *generate_blobs(n_blobs))


def score_rare_clusters():
    centers = [[0, 0], [14, 0], [0, 14], [30, 30]]
    for size in (100, 200, 1000):
        X, expected = make_blobs([333_000] * 3 + [size], centers=centers, random_state=0)
        yield from score_algorithms(f"3 blobs of 333,000 rows and one of {size:,}", X, expected)


def score_grids():
    centers = 6 * np.indices((10, 10)).reshape(2, -1).T
    for seed in range(5):
        X, expected = make_blobs(10_000, centers=centers, random_state=seed)
        yield from score_algorithms(f"10 x 10 grid, draw {seed}", X, expected, ["subtractive"])


CASES = [
    compare_with_hdbscan,
    measure_memory,
    measure_growth_without_sampling,
    score_many_clusters,
    score_rare_clusters,
    score_grids,
]

if __name__ == "__main__":
    run(CASES)
