"""The speed of `auto` on numeric rows."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.benchmarks.harness import Result, format_speedup, measure_seconds, run


def generate_blobs(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=10, center_box=(-50, 50), random_state=0)


def time_auto(rows, true_labels):
    """Return the seconds of a warm fit, and a summary of its clusters."""
    model = coterie.make("auto").fit(rows)
    summary = f"k = {model.n_clusters_}, ARI {adjusted_rand_score(true_labels, model.labels_):.2f}"
    return measure_seconds(lambda: model.fit(rows)), summary


def compare_with_hdbscan(n_features):
    from fast_hdbscan import HDBSCAN

    rows, true_labels = generate_blobs(100_000, n_features)
    ours, summary = time_auto(rows, true_labels)
    HDBSCAN().fit(rows[:500])
    peer = measure_seconds(lambda: HDBSCAN().fit(rows))
    return format_speedup(
        f"auto, 100k x {n_features}, 10 blobs ({summary})", ours, "fast_hdbscan", peer
    )


def measure_two_features():
    yield compare_with_hdbscan(2)


def measure_sixteen_features():
    yield compare_with_hdbscan(16)


def measure_growth():
    for n_features in 2, 16:
        (small, _), (large, summary) = (
            time_auto(*generate_blobs(n, n_features)) for n in (10**5, 10**6)
        )
        outcome = f"{large / small:.2g}x its time at 100k"
        yield Result(
            f"auto, 1M x {n_features}, 10 blobs ({summary})", f"{large:.3g} s", "", outcome
        )


def measure_edge_cases():
    rows, true_labels = generate_blobs(100_000, 16)
    inputs = {
        "100 rows": generate_blobs(100, 2),
        "100k rows of two moons": make_moons(100_000, noise=0.05, random_state=0),
        "10k x 500": generate_blobs(10_000, 500),
        "1,000 rows, each 100 times": (
            np.tile(rows[:1000], (100, 1)),
            np.tile(true_labels[:1000], 100),
        ),
        "100k x 16, rounded": (rows.round(), true_labels),
        "100k x 16, float32 in Fortran order": (np.asfortranarray(rows, np.float32), true_labels),
        "100k x 16, a DataFrame": (pd.DataFrame(rows), true_labels),
    }
    for title, data in inputs.items():
        ours, summary = time_auto(*data)
        yield Result(f"auto, {title} ({summary})", f"{ours:.3g} s")


CASES = [measure_two_features, measure_sixteen_features, measure_growth, measure_edge_cases]

if __name__ == "__main__":
    run(CASES)
