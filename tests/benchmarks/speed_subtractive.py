"""Subtractive clustering against a NumPy evaluation of its definition, and against k-means."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from coterie_subtractive import SubtractiveClustering
from tests.benchmarks.harness import (
    Result,
    format_speedup,
    measure_peak_megabytes,
    measure_seconds,
    run,
)
from tests.subtractive.oracle import scale_min_max

BLOCK_ROWS = 512


def generate_blobs(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=10, random_state=0)[0]


def generate_uniform(n_rows, n_features):
    return np.random.default_rng(0).random((n_rows, n_features))


def find_centers_with_numpy(X, radius):
    """Return the centers, using matrix products on all BLAS threads for the distances."""
    points = scale_min_max(X) / radius
    points -= points.mean(axis=0)
    norms = (points**2).sum(axis=1)

    def compute_squared_distances(rows):
        return np.maximum(norms[rows, None] + norms - 2 * points[rows] @ points.T, 0)

    blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(X), BLOCK_ROWS))
    potentials = np.concatenate(
        [np.exp(-4 * compute_squared_distances(block)).sum(axis=1) for block in blocks]
    )
    first, centers, min_distances = potentials.max(), [], np.full(len(X), np.inf)
    while (ratio := potentials[row := int(potentials.argmax())] / first) >= 0.15:
        if ratio > 0.5 or ratio + np.sqrt(min_distances[row]) >= 1:
            centers.append(row)
            distances = compute_squared_distances([row])[0]
            potentials = np.maximum(
                potentials - potentials[row] * np.exp(-4 * distances / 1.25**2), 0
            )
            min_distances = np.minimum(min_distances, distances)
        potentials[row] = 0
    return centers


def compare_with_numpy(make, n_features, radius):
    X, model, centers = make(20_000, n_features), SubtractiveClustering(radius), []
    model.fit(X)
    ours = measure_seconds(lambda: model.fit(X))
    peer = measure_seconds(lambda: centers.append(find_centers_with_numpy(X, radius)))
    assert model.center_indices_.tolist() == centers[0]
    kind = make.__name__.removeprefix("generate_")
    workload = f"20,000 x {n_features} {kind}, radius {radius}, {model.n_clusters_} centers"
    return format_speedup(f"Subtractive, {workload}", ours, "NumPy", peer)


def measure_few_features():
    for n_features, radius in [(2, 0.15), (3, 0.15), (2, 0.02), (3, 0.04)]:
        yield compare_with_numpy(generate_blobs, n_features, radius)


def measure_many_features():
    for n_features, radius in [(8, 0.3), (32, 0.8), (32, 0.3)]:
        yield compare_with_numpy(generate_blobs, n_features, radius)


def measure_no_clusters():
    for n_features, radius in [(2, 0.08), (8, 0.6), (32, 2.0), (32, 1.3)]:
        yield compare_with_numpy(generate_uniform, n_features, radius)


def fit_a_million(n_features, radius):
    SubtractiveClustering(radius).fit(generate_blobs(1_000_000, n_features))


def compare_with_kmeans(n_features, radius):
    X, model = generate_blobs(1_000_000, n_features), SubtractiveClustering(radius)
    model.fit(X[:100_000])
    ours = measure_seconds(lambda: model.fit(X))
    peer = measure_seconds(lambda: KMeans(10, random_state=0).fit(X))
    megabytes = measure_peak_megabytes(fit_a_million, n_features, radius)
    workload = f"Subtractive, 1M x {n_features} blobs, radius {radius}, {model.n_clusters_} centers"
    return format_speedup(f"{workload}, {megabytes:.0f} MB", ours, "KMeans(10)", peer)


def measure_million_narrow():
    yield compare_with_kmeans(2, 0.15)
    yield compare_with_kmeans(3, 0.15)


def measure_million_wide():
    yield compare_with_kmeans(8, 0.5)
    yield compare_with_kmeans(32, 0.8)


def measure_edge_cases():
    X = generate_blobs(20_000, 8)
    flags = X.repeat(4, axis=1) + np.random.default_rng(0).normal(size=(20_000, 32)) > 0
    for workload, data, params in [
        ("1M x 3 whole numbers, mostly repeats", generate_blobs(1_000_000, 3).round(), {}),
        ("20,000 x 2, tiny radius", generate_uniform(20_000, 2), {"influence_radius": 0.001}),
        ("5,000 x 32, tiny radius", generate_uniform(5_000, 32), {}),
        ("10,000 x 500", generate_blobs(10_000, 500), {"influence_radius": 3}),
        ("20,000 x 8", X, {}),
        ("20,000 x 8, float32", X.astype(np.float32), {}),
        ("20,000 x 8, Fortran order", np.asfortranarray(X), {}),
        ("20,000 x 8, DataFrame", pd.DataFrame(X), {}),
        ("20,000 x 8, automatic radius", X, {"influence_radius": "auto"}),
        ("100 x 8", X[:100], {}),
        ("100 x 8, automatic radius", X[:100], {"influence_radius": "auto"}),
        ("20,000 x 8, cosine", X, {"similarity": "cosine"}),
        ("10,000 x 8, Gower", X[:10_000], {"similarity": "gower", "influence_radius": 0.2}),
        ("10,000 sets, Jaccard", flags[:10_000], {"similarity": "jaccard"}),
    ]:
        model = SubtractiveClustering(**{"influence_radius": 0.4, **params})
        elapsed = measure_seconds(lambda model=model, data=data: model.fit(data))
        yield Result(f"Subtractive, {workload}, {model.n_clusters_} centers", f"{elapsed:.3g} s")


CASES = [
    measure_few_features,
    measure_many_features,
    measure_no_clusters,
    measure_million_narrow,
    measure_million_wide,
    measure_edge_cases,
]

if __name__ == "__main__":
    run(CASES)
