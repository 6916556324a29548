"""`UniForCE()` against the fastest peers that also find the number of clusters."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_moons

import coterie
from coterie_uniforce import UniForCE
from tests.benchmarks.harness import (
    Result,
    format_speedup,
    measure_peak_megabytes,
    measure_seconds,
    run,
)


def generate_blobs(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=10, center_box=(-50, 50), random_state=0)[0]


def time_fit(model, X):
    model.fit(X[:500])
    return measure_seconds(partial(model.fit, X))


def compare_with_isosplit():
    from isosplit6 import isosplit6

    for n_features in (2, 16):
        X, model = generate_blobs(100_000, n_features), UniForCE()
        ours = time_fit(model, X)
        workload = f"UniForCE, 100,000 x {n_features}, k = {model.n_clusters_}"
        yield format_speedup(workload, ours, "isosplit6", measure_seconds(partial(isosplit6, X)))


def compare_with_hdbscan():
    from fast_hdbscan import HDBSCAN

    for n_features in (2, 16):
        X = generate_blobs(100_000, n_features)
        ours, peer = time_fit(UniForCE(), X), time_fit(HDBSCAN(), X)
        yield format_speedup(f"UniForCE, 100,000 x {n_features}", ours, "fast_hdbscan", peer)


def _fit_a_million():
    UniForCE().fit(generate_blobs(1_000_000, 16))


def measure_a_million_rows():
    from isosplit6 import isosplit6

    X, model = generate_blobs(1_000_000, 16), UniForCE()
    ours = time_fit(model, X)
    workload = f"UniForCE, 1,000,000 x 16, k = {model.n_clusters_}"
    yield format_speedup(
        workload, ours, "isosplit6 on a tenth", measure_seconds(partial(isosplit6, X[:100_000]))
    )
    yield Result(f"{workload}, peak memory", f"{measure_peak_megabytes(_fit_a_million):.0f} MB")
    for n_rows in (100_000, 1_000_000):
        elapsed = measure_seconds(partial(model.predict, X[:n_rows]))
        yield Result(f"UniForCE, predict {n_rows:,} x 16", f"{elapsed:.3g} s")


def measure_edge_cases():
    X = generate_blobs(100_000, 8)
    inputs = {
        "100,000 x 8": X,
        "100,000 x 8, 1,000 distinct rows": np.tile(X[:1000], (100, 1)),
        "100,000 x 8, float32": X.astype(np.float32),
        "100,000 x 8, Fortran order": np.asfortranarray(X),
        "100,000 x 8, DataFrame": pd.DataFrame(X),
        "100,000 x 8, near 1e9": X + 1e9,
        "100,000 x 8, near 1e-12": X * 1e-12,
        "10,000 x 500": generate_blobs(10_000, 500),
        "100 x 8": X[:100],
    }
    for name, data in inputs.items():
        model = UniForCE()
        elapsed = time_fit(model, data)
        yield Result(f"UniForCE, {name}, k = {model.n_clusters_}", f"{elapsed:.3g} s")


def measure_hybrids():
    X, _ = make_moons(10_000, noise=0.05, random_state=0)
    recipes = {
        "subtractive peaks as groups": {
            "partitioner": {"name": "subtractive", "influence_radius": 0.1},
            "test": "dip",
        },
        "links as the edge order": {"graph": {"name": "links", "theta": 0.97}},
        "the kde test": {"test": "kde"},
    }
    for name, params in recipes.items():
        model = coterie.make("forest", **params)
        elapsed = time_fit(model, X)
        yield Result(f"forest, 10,000 x 2, {name}, k = {model.n_clusters_}", f"{elapsed:.3g} s")


CASES = [
    compare_with_isosplit,
    compare_with_hdbscan,
    measure_a_million_rows,
    measure_edge_cases,
    measure_hybrids,
]

if __name__ == "__main__":
    run(CASES)
