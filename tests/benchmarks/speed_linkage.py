"""The speed and memory of the linkages against SciPy, and of Genie, CURE and HDBSCAN."""

from functools import partial

from scipy.cluster.hierarchy import linkage
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs

import coterie
from tests.benchmarks.harness import (
    Result,
    format_speedup,
    measure_peak_megabytes,
    measure_seconds,
    run,
)

LINKAGES = ["single", "complete", "average", "ward"]
WARMUP_ROWS = 2000  # enough to reach, and so compile, the k-d tree search in 3 dimensions


def make_points(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=10, random_state=0)[0]


def time_fit(model, points):
    model.fit(points[:WARMUP_ROWS])
    return measure_seconds(partial(model.fit, points))


def fit_linkage(merge):
    coterie.make("agglomeration", merge=merge, n_clusters=10).fit(make_points(20_000, 8))


def compare_with_scipy():
    points = make_points(20_000, 8)
    for merge in LINKAGES:
        ours = time_fit(coterie.make("agglomeration", merge=merge, n_clusters=10), points)
        peer = measure_seconds(partial(linkage, points, merge))
        yield format_speedup(f"{merge} linkage, 20,000 x 8", ours, "SciPy", peer)


def compare_with_hdbscan():
    points = make_points(50_000, 3)
    graph = {"name": "mutual-reachability", "min_samples": 10}
    stop = {"name": "excess-of-mass", "min_cluster_size": 25}
    ours = time_fit(coterie.make("agglomeration", graph=graph, merge="single", stop=stop), points)
    peer = time_fit(HDBSCAN(25, 10, copy=True, n_jobs=-1), points)
    yield format_speedup("HDBSCAN, 50,000 x 3", ours, "scikit-learn", peer)


def measure_genie_scaling():
    model = coterie.make("genie", n_clusters=10)
    small, large = (time_fit(model, make_points(n_rows, 3)) for n_rows in (100_000, 1_000_000))
    peer = f"100,000 rows {small:.3g} s"
    yield Result("Genie, 1,000,000 x 3", f"{large:.3g} s", peer, f"{large / small:.3g}x the time")


def measure_cure():
    seconds = time_fit(coterie.make("cure", n_clusters=10), make_points(100_000, 8))
    yield Result("CURE, 100,000 x 8, a sample of 2,500", f"{seconds:.3g} s")


def measure_memory():
    for merge in LINKAGES:
        peak = measure_peak_megabytes(fit_linkage, merge)
        yield Result(f"{merge} linkage, 20,000 x 8: peak memory", f"{peak:.0f} MB")


CASES = [
    compare_with_scipy,
    compare_with_hdbscan,
    measure_genie_scaling,
    measure_cure,
    measure_memory,
]

if __name__ == "__main__":
    run(CASES)
