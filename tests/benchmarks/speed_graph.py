"""The speed and memory of `auto` on embeddings."""

import time
import tracemalloc

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

import coterie
from tests.benchmarks.harness import SHARED_DATA, Result, format_speedup, measure_seconds, run
from tests.benchmarks.peers_graph import label_noise, run_evoc


def generate_embeddings(n_rows, n_features=256, n_clusters=200):
    rng = np.random.default_rng(0)
    centers = rng.standard_normal((n_clusters, n_features), np.float32)
    labels = rng.integers(n_clusters, size=n_rows)
    rows = rng.standard_normal((n_rows, n_features), np.float32)
    rows += centers[labels]
    return normalize(rows, copy=False), labels


def measure_real_embeddings():
    data = np.load(SHARED_DATA / "real" / "embeddings_50k.npz")
    for n_rows in 8000, 50_000:
        rows, true_labels = normalize(data["X"][:n_rows].astype(np.float32)), data["y"][:n_rows]
        model = coterie.make("auto")
        ours, peer = (
            adjusted_mutual_info_score(true_labels, labels)
            for labels in (model.fit_predict(rows), label_noise(rows, run_evoc(rows)))
        )
        yield format_speedup(
            f"auto, {n_rows:,} x 256 text embeddings (AMI {ours:.3f})",
            measure_seconds(lambda model=model, rows=rows: model.fit(rows)),
            f"EVoC (AMI {peer:.3f})",
            measure_seconds(lambda rows=rows: run_evoc(rows)),
        )


def measure_growth():
    rows, true_labels = generate_embeddings(10**6)
    model = coterie.make("auto").fit(rows[:10_000])
    small = measure_seconds(lambda: model.fit(rows[: 10**5]))
    tracemalloc.start()
    start = time.perf_counter()
    model.fit(rows)
    large, peak_bytes = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ami = adjusted_mutual_info_score(true_labels[::50], model.labels_[::50])
    memory = 1 + peak_bytes / rows.nbytes
    outcome = f"{large / small:.2g}x its time at 100k, in {memory:.2g}x the input's memory"
    yield Result(f"auto, 1M x 256 float32 (AMI {ami:.2f})", f"{large:.3g} s", "", outcome)


CASES = [measure_real_embeddings, measure_growth]

if __name__ == "__main__":
    run(CASES)
