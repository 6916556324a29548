"""ROCK with an automatic theta."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.errors import ClusteringWarning, DataError
from coterie_rock import ROCKClustering, tuning
from tests.auto.tables import make_class_table
from tests.rock.planted import make_planted_baskets


@pytest.mark.parametrize("params", [{}, {"n_clusters": 10}, {"similarity": "dice"}], ids=str)
def test_planted_clusters_are_found_and_predicted(params):
    baskets, truth = make_planted_baskets(800)
    model = ROCKClustering(**params).fit(baskets)
    assert adjusted_rand_score(truth[truth >= 0], model.labels_[truth >= 0]) > 0.99
    assert f"Chose theta={model.theta_:g}" in model.notes_[0]
    assert (model.predict(baskets) == model.labels_).all()


@pytest.mark.parametrize(("sample_size", "n_clustered"), [("auto", 500), (None, 1500)])
def test_large_data_is_searched_on_a_sample(sample_size, n_clustered, monkeypatch):
    monkeypatch.setattr(tuning, "DEFAULT_SEARCH_ROWS", 500)
    baskets, truth = make_planted_baskets(1500, size_ratio=0.9)
    model = ROCKClustering(n_clusters=10, sample_size=sample_size).fit(baskets)
    assert model.merge_history_.n_groups == n_clustered
    assert adjusted_rand_score(truth[truth >= 0], model.labels_[truth >= 0]) > 0.99


def test_an_explicit_theta_uses_the_papers_defaults(monkeypatch):
    monkeypatch.setattr(tuning, "DEFAULT_SEARCH_ROWS", 50)
    for model in ROCKClustering(0.4), ROCKClustering(graph={"theta": 0.4}):
        model.fit(make_planted_baskets(100)[0])
        assert (model.sample_indices_, model.min_size_, model.assign_) == (None, 1, "nearest")


def test_independent_columns_are_one_cluster():
    model = ROCKClustering().fit(np.random.default_rng(0).integers(3, size=(500, 8)))
    assert model.n_clusters_ == 1
    assert "no clusters here" in model.notes_[0]


@pytest.mark.parametrize("size", [1, 2, 50])
def test_disjoint_sets_are_never_one_cluster(size):
    assert ROCKClustering().fit_predict([{1}, {2}, {3}] * size).tolist() == [0, 1, 2] * size


def test_identical_rows_are_not_split_to_reach_n_clusters():
    with pytest.warns(ClusteringWarning, match="1 clusters, not 2"):
        assert not ROCKClustering(n_clusters=2).fit_predict([{1}] * 9).any()


def test_empty_rows_are_in_no_cluster():
    assert ROCKClustering().fit_predict([set(), {1}, {1}]).tolist() == [-1, 0, 0]
    with pytest.raises(DataError, match="Every row is empty"):
        ROCKClustering().fit([set(), set()])


def test_links_work_on_numeric_data():
    points, truth = make_moons(500, noise=0.05, random_state=0)
    for model in ROCKClustering(similarity="euclidean"), coterie.make("forest", graph="links"):
        assert adjusted_rand_score(truth, model.fit_predict(points)) == 1


@pytest.mark.parametrize(("name", "min_ari"), [("vote", 0.5), ("zoo", 0.8), ("soybean", 0.35)])
def test_classes_of_real_tables_are_recovered(name, min_ari, shared_data):
    table = pd.read_csv(shared_data / "categorical" / f"{name}.csv")
    truth = table.pop("class")
    labels = ROCKClustering(n_clusters=truth.nunique()).fit_predict(table)
    assert adjusted_rand_score(truth, labels) > min_ari


def make_noise_categories(rng, n_rows, n_columns):
    return pd.DataFrame(rng.choice(list("abcd"), (n_rows, n_columns))).add_prefix("noise")


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_gaps_in_measurements_outweigh_noise_categories(n_clusters):
    corners = [[0, 0], [0, 12], [12, 0], [12, 12]]
    points, truth = make_blobs(400, centers=corners, random_state=0)
    table = make_noise_categories(np.random.default_rng(0), 400, 6)
    table = table.assign(x=points[:, 0], y=points[:, 1])
    model = ROCKClustering(n_clusters=n_clusters).fit(table)
    assert adjusted_rand_score(truth, model.labels_) > 0.99
    assert (model.predict(table) == model.labels_).all()


def test_correlated_measurements_do_not_split_categorical_classes():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=500)
    numbers = pd.DataFrame(rng.normal(rng.normal(0, 2, (500, 1)), size=(500, 6))).add_prefix("x")
    table = make_class_table(rng, truth, 7, 8).join(numbers)
    assert adjusted_rand_score(truth, ROCKClustering().fit_predict(table)) > 0.98


def test_constant_copied_and_nested_columns_change_nothing():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=400)
    table = make_class_table(rng, truth, 7, 4, noise=0.45).assign(x=rng.normal(truth))
    extended = table.assign(
        constant="yes",
        copy="#" + table["q0"],
        group=np.where(table["q1"] < "v2", "low", "high"),
        rescaled=60 * table["x"],
    )
    expected = ROCKClustering().fit_predict(table)
    assert expected.max() > 0
    assert adjusted_rand_score(expected, ROCKClustering().fit_predict(extended)) == 1
