"""`auto` on categorical and mixed tables, against one-hot k-means.

The tables of mean ARI come from `coterie.compare`, so every algorithm gets the same columns and
roles. A peer has the one setting of its grid that is best on the very sets of a row. Its runs are
resumed from `PEER_DIRECTORY`, and ours are always repeated.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.auto.tables import make_class_table, make_group_baskets
from tests.benchmarks.harness import SHARED_DATA, Result, run
from tests.benchmarks.peers_categorical import OneHotKMeans
from tests.benchmarks.quality_numeric import PEER_DIRECTORY

SEEDS = range(3)
CATEGORICAL_SETS = sorted((SHARED_DATA / "categorical").glob("*.csv"))
MIXED_SETS = sorted((SHARED_DATA / "mixed").glob("*.csv"))
KMEANS_GRID = {"init": ["k-means++", "random"]}

compare = partial(coterie.compare, label="class", noise="nearest", isolate=False)


def compare_with_peer(name, peer, grid, datasets, true_k, peer_seeds=SEEDS):
    """Return the mean ARI of the algorithm `name`, and that of `peer` at its best setting."""
    ours = compare([name], datasets, seeds=SEEDS, true_k=true_k).results
    options = {"grid": grid, "seeds": peer_seeds, "true_k": true_k, "folder": PEER_DIRECTORY}
    peers = compare([peer], datasets, **options).select_best("ari", per_dataset=False).results
    assert set(pd.concat([ours, peers])["error"]) == {""}, (ours["error"], peers["error"])
    workload = f"`{name}`, {len(datasets)} tables, {'k given' if true_k else 'no k'}: mean ARI"
    peer_name = f"{peer.__name__} ({peers['setting'].iloc[0]})"
    return compare_scores(workload, ours["ari"], peer_name, peers["ari"])


def compare_scores(workload, scores, peer_name, peer_scores):
    ours, peer = np.mean(scores), np.mean(peer_scores)
    return Result(workload, f"{ours:.3f}", f"{peer_name} {peer:.3f}", f"{ours - peer:+.3f}")


def measure_given_k():
    yield compare_with_peer("auto", OneHotKMeans, KMEANS_GRID, CATEGORICAL_SETS, true_k=True)


def measure_unknown_k():
    datasets = CATEGORICAL_SETS + MIXED_SETS
    yield compare_with_peer("auto", OneHotKMeans, KMEANS_GRID, datasets, False, peer_seeds=1)


def measure_independent_columns():
    rng = np.random.default_rng(0)
    cluster_counts = []
    for n_rows in (50, 200, 1000, 5000, 30_000):
        for n_columns in (1, 2, 3, 5, 10, 20):
            for max_values in (2, 5, 12):
                sizes = rng.integers(2, max_values + 1, n_columns)
                columns = [rng.choice(m, n_rows, p=rng.dirichlet([2] * m)) for m in sizes]
                cluster_counts.append(
                    coterie.make("auto").fit("v" + np.transpose(columns).astype(str)).n_clusters_
                )
    yield Result(
        "`auto`, independent categories: one cluster",
        f"{cluster_counts.count(1)} of {len(cluster_counts)}",
    )


def measure_many_classes():
    labels = np.arange(300 * 50) // 50
    for form, make_data in ("baskets", make_group_baskets), ("table", make_class_table):
        data = make_data(np.random.default_rng(0), labels)
        for name in "auto", "rock":
            ari = adjusted_rand_score(labels, coterie.make(name).fit_predict(data))
            yield Result(f"`{name}`, 300 classes of 50 rows, {form}: ARI", f"{ari:.3f}")


def measure_recommendations():
    """Hide one item of each basket in a held-out fifth, and count it among three offers."""
    lines = (SHARED_DATA / "baskets" / "groceries.txt").read_text().splitlines()
    flags = pd.Series(lines).str.get_dummies(",").to_numpy()
    scores = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        test, train = np.split(rng.permutation(flags), [len(flags) // 5])
        queries = test[test.sum(axis=1) > 1]
        hidden = (queries * rng.random(queries.shape)).argmax(axis=1)
        queries[np.arange(len(queries)), hidden] = 0
        baskets = [set(np.flatnonzero(row).tolist()) for row in train]
        offers = coterie.recommend(coterie.make("auto").fit(baskets), baskets, queries)
        peer = np.argsort(-np.where(queries, -1, queries @ (train.T @ train)), axis=1)[:, :3]
        n_hits = np.sum(offers["item"] == hidden[offers["basket"]]), np.sum(hidden == peer.T)
        scores.append(np.divide(n_hits, len(queries)))
    ours, peer = np.transpose(scores)
    yield compare_scores("`recommend`, groceries: hit@3", ours, "co-occurrence", peer)


CASES = [
    measure_given_k,
    measure_unknown_k,
    measure_independent_columns,
    measure_many_classes,
    measure_recommendations,
]

if __name__ == "__main__":
    run(CASES)
