from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import DisjointSet
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie.stages.partitioners import group_centres
from coterie_uniforce import GlobalKMeans, PublishedUniForCE, UniForCE


@parametrize_with_checks([PublishedUniForCE(min_size=10)])
def test_sklearn_estimator_checks(estimator, check):
    check(estimator)


def test_visits_pairs_by_center_distance_and_skips_connected_pairs():
    X, _ = make_blobs(900, 5, centers=4, cluster_std=2, random_state=0)

    def is_near(a, b, rng=None):
        return np.linalg.norm(a.mean(axis=0) - b.mean(axis=0)) < 5

    model = PublishedUniForCE(test=is_near, n_subclusters=20).fit(X)
    groups = model.merge_history_.groups
    centers = group_centres(X, groups)
    pairs = combinations(range(len(centers)), 2)
    trees, visited = DisjointSet(range(len(centers))), []
    for a, b in sorted(pairs, key=lambda pair: np.linalg.norm(centers[pair[0]] - centers[pair[1]])):
        if not trees.connected(a, b):
            visited.append([a, b])
            if is_near(X[groups == a], X[groups == b]):
                trees.merge(a, b)
    assert model.forest_.pairs.tolist() == visited
    assert adjusted_rand_score([trees[group] for group in groups], model.labels_) == 1
    assert np.bincount(groups).min() >= 25


@pytest.mark.parametrize(
    ("n_rows", "params", "n_groups"),
    [(1, {}, 1), (2, {}, 1), (24, {}, 1), (49, {}, 1), (130, {}, 5), (130, {"min_size": 10}, 13)],
)
def test_n_groups_is_limited_by_min_size(n_rows, params, n_groups):
    model = PublishedUniForCE(**params).fit(np.random.default_rng(0).normal(size=(n_rows, 3)))
    assert model.stages_["partitioner"].n_groups == n_groups
    assert model.labels_.tolist() == [0] * n_rows


def test_a_p_value_below_the_table_is_shown_as_a_bound():
    X, _ = make_blobs(200, centers=[[0, 0], [50, 0]], random_state=0)
    table = PublishedUniForCE().fit(X).forest_.to_frame()
    assert set(table.query("not joined")["p_value"]) == {"< 0.0001"}


def test_global_kmeans_has_lower_error_than_one_kmeans_run():
    X, _ = make_blobs(600, centers=30, cluster_std=0.5, random_state=0)
    groups = GlobalKMeans(20).partition(X, np.random.default_rng(0))
    error = ((X - group_centres(X, groups)[groups]) ** 2).sum()
    assert groups.max() == 19
    assert error < np.median([KMeans(20, random_state=s).fit(X).inertia_ for s in range(5)])


@pytest.mark.parametrize(
    ("name", "min_ami"), [("optdigits", 0.82), ("emnist_digits_embedding", 0.85)]
)
def test_ami_on_digits(shared_data, name, min_ami):
    table = pd.read_csv(shared_data / "real" / f"{name}.csv")
    true_labels = table.pop("class")
    labels = coterie.make("uniforce-paper").fit_predict(minmax_scale(table))
    assert adjusted_mutual_info_score(true_labels, labels) >= min_ami


@pytest.mark.parametrize(
    ("data", "published"),
    [
        (make_blobs(300, centers=3, random_state=42), 0.875),
        (make_blobs(500, centers=5, cluster_std=0.8, random_state=42), 0.892),
        (make_moons(300, noise=0.05, random_state=42), 0.222),
        (load_iris(return_X_y=True), 0.558),
    ],
    ids=["3 blobs", "5 blobs", "moons", "iris"],
)
def test_tutorial_kde_version_runs_and_defaults_score_higher(data, published):
    X, true_labels = data
    n_groups = min(max(10, len(X) // 10), 50)
    tutorial = PublishedUniForCE(
        partitioner="kmeans", n_subclusters=n_groups, min_size=3, test={"name": "kde", "alpha": 1}
    ).fit(X)
    assert tutorial.stages_["partitioner"].n_groups == n_groups
    assert tutorial.n_clusters_ > 1
    assert adjusted_rand_score(true_labels, UniForCE().fit_predict(X)) > published
