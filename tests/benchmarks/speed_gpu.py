"""Fits of arrays on a GPU, against the same fits on the host. It needs PyTorch with CUDA."""

from importlib.util import find_spec

import numpy as np
from sklearn.metrics import adjusted_rand_score
lazy import torch

import coterie
from tests.benchmarks.harness import format_speedup, measure_seconds, run

N_ROWS = 1_000_000


def generate_overlapping_blobs(n_features, n_clusters):
    rng = np.random.default_rng(0)
    centers = rng.standard_normal((n_clusters, n_features), np.float32) / 2
    X = rng.standard_normal((N_ROWS, n_features), np.float32)
    return X + centers[rng.integers(n_clusters, size=N_ROWS)]


def compare_with_host(name, n_features, n_clusters, **params):
    if not (find_spec("torch") and torch.cuda.is_available()):
        return
    X = generate_overlapping_blobs(n_features, n_clusters)
    tensor = torch.asarray(X, device="cuda")
    on_device, on_host = (coterie.make(name, **params) for _ in range(2))
    on_device.fit(tensor)
    on_host.fit(X[:20_000])
    ours = measure_seconds(lambda: on_device.fit(tensor))
    peer = measure_seconds(lambda: on_host.fit(X))
    agreement = adjusted_rand_score(on_host.labels_, on_device.labels_)
    workload = f"{name}, 1M x {n_features}, {torch.cuda.get_device_name()}, ARI {agreement:.3f}"
    yield format_speedup(workload, ours, "CPU", peer)


def measure_subtractive():
    yield from compare_with_host("subtractive", 32, 10, influence_radius=0.5)


def measure_auto():
    yield from compare_with_host("auto", 384, 50)


CASES = [measure_subtractive, measure_auto]

if __name__ == "__main__":
    run(CASES)
