"""The ARI of `auto` and its peers on real labeled cells, signals, tables and text embeddings.

Every figure comes from `coterie.compare`, where a noise row takes the label of its nearest
clustered row. The peers get standardized tables. Their runs take about ten minutes, and resume
from `PEER_DIRECTORY`.
"""

from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import coterie
from tests.benchmarks.harness import SHARED_DATA, Result, run
from tests.benchmarks.peers_graph import PEERS

PATHS = sorted((SHARED_DATA / "suite").glob("*.npz"))
HELD_OUT = [path.stem for path in PATHS[2::3]]
PEER_DIRECTORY = Path(gettempdir(), "coterie-quality-graph")


def compare_on_suite(algorithms, standardize=False, **options):
    """Return the results of `algorithms`, with one row for each run."""
    datasets = {}
    for path in PATHS:
        data, is_scaled = np.load(path), standardize and path.name.startswith("table")
        datasets[path.stem] = scale(data["X"]) if is_scaled else data["X"], data["y"]
    preprocess = "none" if standardize else "auto"
    options |= {"preprocess": preprocess, "noise": "nearest", "time_limit": None, "isolate": False}
    results = coterie.compare(algorithms, datasets, **options).results
    assert set(results["error"]) == {""}, results.query("error != ''")
    return results


def score_best_level(outcome):
    levels = outcome.model.labels_by_level_
    return max(adjusted_rand_score(outcome.reference, labels) for labels in levels)


def summarize_results(results, metric="ari"):
    """Yield each algorithm's mean by kind, over all sets, and over the tuned and held-out ones."""
    for name, runs in results.groupby("algorithm", sort=False):
        scores = runs.set_index("dataset")[metric]
        means = dict(scores.groupby(lambda dataset: dataset.partition("-")[0]).mean())
        means |= {"all": scores.mean(), "tuned": scores.drop(HELD_OUT).mean()}
        means |= {"held out": scores[HELD_OUT].mean()}
        summary = ", ".join(f"{part} {mean:.3f}" for part, mean in means.items())
        yield Result(f"Real suite, mean {metric}: {name}", summary)


def measure_auto():
    results = compare_on_suite(["auto"], metrics={"best-level-ari": score_best_level})
    yield from summarize_results(results)
    yield from summarize_results(results, "best-level-ari")
    yield from summarize_results(compare_on_suite(["auto"], true_k=True))


def measure_peers():
    options = {"standardize": True, "folder": PEER_DIRECTORY}
    without_k = compare_on_suite(PEERS, **options)
    with_k = compare_on_suite({"k-means": KMeans(n_init=3)}, true_k=True, **options)
    yield from summarize_results(pd.concat([without_k, with_k]))


CASES = [measure_auto, measure_peers]

if __name__ == "__main__":
    run(CASES)
