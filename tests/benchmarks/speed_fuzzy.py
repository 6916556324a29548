"""Fuzzy c-means against scikit-fuzzy, and the knn potential against the exact one."""

import warnings

import numpy as np
from sklearn.datasets import make_blobs

from coterie.errors import ClusteringWarning
from coterie_subtractive import FuzzyCMeans, SubtractiveClustering
from tests.benchmarks.harness import Result, format_speedup, measure_seconds, run

N_STEPS = 20


def time_c_means(n_rows, n_features, n_clusters, fuzziness, n_jobs):
    from skfuzzy import cmeans

    X, _ = make_blobs(n_rows, n_features, centers=n_clusters, cluster_std=4, random_state=0)
    settings = {"fuzziness": fuzziness, "normalize": False, "tol": 0, "n_jobs": n_jobs}
    model = FuzzyCMeans(init=X[:n_clusters], max_iter=1, **settings)
    with warnings.catch_warnings(action="ignore", category=ClusteringWarning):
        start = model.fit(X).memberships_.T
        model.set_params(init=model.cluster_centers_, max_iter=N_STEPS)
        ours = measure_seconds(lambda: model.fit(X))
    peer_value = measure_seconds(
        lambda: cmeans(X.T, n_clusters, fuzziness, 0, model.n_iter_ + 1, init=start)
    )
    workload = (
        f"c-means, {n_rows:,} x {n_features}, k={n_clusters}, m={fuzziness}, "
        f"{model.n_iter_} steps, {'1 thread' if n_jobs else 'all cores'}"
    )
    return format_speedup(workload, ours, "scikit-fuzzy", peer_value)


def measure_c_means():
    for shape in (1000, 4, 3), (100_000, 8, 10):
        for fuzziness in 2, 1.7:
            yield time_c_means(*shape, fuzziness, n_jobs=1)
    yield time_c_means(100_000, 8, 10, 2, n_jobs=None)


def make_overlapping_blobs(n_rows):
    return make_blobs(n_rows, 32, centers=10, cluster_std=4, random_state=0)[0]


def measure_knn_potential():
    X = make_overlapping_blobs(100_000)
    exact, knn = SubtractiveClustering(0.7), SubtractiveClustering(0.7, potential="knn")
    ours, peer_value = measure_seconds(lambda: knn.fit(X)), measure_seconds(lambda: exact.fit(X))
    n_found = np.isin(exact.center_indices_, knn.center_indices_).sum()
    workload = f"knn potential, 100,000 x 32, finding {n_found} of {exact.n_clusters_} centers"
    yield format_speedup(workload, ours, "gaussian", peer_value)


def measure_knn_million():
    X, knn = make_overlapping_blobs(1_000_000), SubtractiveClustering(0.7, potential="knn")
    yield Result("knn potential, 1,000,000 x 32", f"{measure_seconds(lambda: knn.fit(X)):.3g} s")


CASES = [measure_c_means, measure_knn_potential, measure_knn_million]

if __name__ == "__main__":
    run(CASES)
