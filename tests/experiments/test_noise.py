"""Rows that an algorithm labels -1, and rows that have no reference class."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import coterie
from coterie.errors import ParameterError

compare = partial(coterie.compare, isolate=False)
POINTS = np.array([[0.0], [0.1], [0.2], [0.3], [10], [13], [16], [19]])
CLASSES = np.repeat([0, 1], 4)
DBSCAN = {"name": "dbscan", "min_samples": 2}


@pytest.mark.parametrize(
    ("options", "scored_labels"),
    [
        ({}, [0, 0, 0, 0, 1, 2, 3, 4]),
        ({"noise": "cluster"}, [0, 0, 0, 0, 1, 1, 1, 1]),
        ({"noise": "nearest"}, [0, 0, 0, 0, 0, 0, 0, 0]),
    ],
)
def test_compare_and_sweep_score_a_class_called_noise_by_the_policy(options, scored_labels):
    comparison = compare([DBSCAN], (POINTS, CLASSES), **options)
    sweep = coterie.sweep(DBSCAN, (POINTS, CLASSES), {"eps": [0.5, 1]}, **options)
    expected = [1, 0.5, pytest.approx(adjusted_rand_score(CLASSES, scored_labels))]
    for table in (comparison.results, sweep.table):
        assert table.loc[0, ["k", "unclustered", "ari"]].tolist() == expected
    assert comparison.noise == options.get("noise", "singletons")
    assert comparison.notes[0] in sweep.notes


def test_internal_scores_follow_the_policy():
    results = compare([DBSCAN], POINTS, noise="cluster").results
    assert results["silhouette"][0] == pytest.approx(silhouette_score(POINTS, CLASSES))


@pytest.mark.parametrize(
    "source",
    [
        {"source": np.array([[0.5], [1.5], [8.5], [9.5]])},
        {"source": [{1, 2}, {1, 2, 3}, {7, 8, 9}, {7, 8}]},
        {"source": pd.DataFrame({"size": [0.5, 1.5, 8.5, 9.5], "kind": list("aabb")})},
        {"source": abs(np.subtract.outer(*[[0.0, 1, 8, 9]] * 2)), "similarity": "precomputed"},
    ],
    ids=["numbers", "baskets", "mixed", "distances"],
)
def test_nearest_policy_uses_the_similarity_of_the_data_set(source):
    def label_ends(X, metric="euclidean"):
        return [0, -1, -1, 1]

    dataset = source | {"source": (source["source"], [0, 0, 1, 1])}
    assert compare(label_ends, dataset, noise="nearest").results["ari"].tolist() == [1]


def test_unknown_policy_is_rejected():
    with pytest.raises(ParameterError, match="noise must be"):
        compare("dbscan", POINTS, noise="drop")


def test_changed_policy_is_not_reused(tmp_path):
    policies = ["singletons", "cluster", "singletons"]
    counts = [compare([DBSCAN], POINTS, noise=p, folder=tmp_path).n_reused for p in policies]
    assert counts == [0, 0, 1]


@pytest.mark.parametrize("is_file", [False, True])
def test_reference_of_minus_one_is_no_class(tmp_path, is_file):
    table = pd.DataFrame({"x": [0.1, 0.2, 0.3, 9.1, 9.2, 5.5], "y": [1, 1, 1, 2, 2, -1]})
    table.to_csv(path := tmp_path / "data.csv", index=False)
    comparison = compare("kmeans", [path if is_file else table], label="y", true_k=True)
    assert comparison.results.loc[0, ["k", "ari"]].tolist() == [2, 1]
    assert "omit 1 row with no reference class" in comparison.datasets["notes"][0]


@pytest.mark.parametrize("score", ["calinski-harabasz", "neg-davies-bouldin", "dbcv", "silhouette"])
def test_sweep_does_not_choose_to_discard_most_rows(score):
    centers = [[x, y] for x in (0, 9, 18) for y in (0, 9)]
    data = make_blobs(360, centers=centers, random_state=0)
    table = coterie.sweep("dbscan", data, {"eps": [0.2, 0.3, 0.5, 1.5, 5]}, score=score).table
    assert table["unclustered"].max() > 0.9
    assert table.query("chosen")["eps"].tolist() == [1.5]


@pytest.mark.parametrize("score", ["calinski-harabasz", "neg-davies-bouldin"])
def test_sweep_of_r15_keeps_most_rows(shared_data, score):
    path, grid = shared_data / "numeric" / "sipu-r15.csv", {"eps": np.arange(0.1, 0.9, 0.05)}
    table = coterie.sweep("dbscan", path, grid, score=score, label="class").table
    assert table.query("chosen")["unclustered"].item() < 0.1


def test_stability_earns_nothing_from_agreeing_on_noise():
    def split_first_rows_randomly(X, random_state=None):
        labels = np.random.default_rng(random_state).integers(2, size=len(X))
        return np.where(X[:, 0] < 20, labels, -1)

    result = coterie.stability(split_first_rows_randomly, np.arange(100.0)[:, None], repeats=3)
    assert result.partition["ari"].max() < 0.7
