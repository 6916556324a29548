import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.errors import ClusteringWarning
from coterie.stages.partitioners import TwoMeans

LINE = make_blobs(600, centers=[[0, 0], [9, 0], [18, 0]], random_state=1)
GRID = make_blobs(1800, centers=9 * np.indices((6, 6)).reshape(2, -1).T, random_state=0)
WIDE = make_blobs(300, n_features=60, centers=4, random_state=0)


@pytest.mark.parametrize("test", ["auto", "dip"])
@pytest.mark.parametrize("dataset", [LINE, GRID, WIDE], ids=["line", "grid", "wide"])
def test_blobs_are_found_and_predicted(test, dataset):
    points, true_labels = dataset
    model = coterie.make("divisive", test=test).fit(points)
    assert model.n_clusters_ == true_labels.max() + 1
    assert adjusted_rand_score(true_labels, model.labels_) > 0.99
    assert np.array_equal(model.predict(points), model.labels_)


@pytest.mark.parametrize("test", ["auto", "dip"])
@pytest.mark.parametrize("shape", [(500, 1), (1000, 2), (300, 10), (100, 200)], ids=str)
def test_a_gaussian_is_one_cluster(test, shape):
    points = np.random.default_rng(0).normal(size=shape)
    assert coterie.make("divisive", test=test).fit(points).n_clusters_ == 1


@pytest.mark.parametrize("test", ["auto", "dip"])
@pytest.mark.parametrize("n_outliers", [1, 8])
def test_distant_outliers_hide_no_cluster(test, n_outliers):
    outliers = np.outer(10.0 ** np.arange(3, 3 + n_outliers), [1, -1])
    labels = coterie.make("divisive", test=test).fit_predict(np.vstack([LINE[0], outliers]))
    assert adjusted_rand_score(LINE[1], labels[:-n_outliers]) > 0.99


def test_rejoin_repairs_a_cluster_that_the_first_split_divides():
    assert coterie.make("divisive", test="dip", rejoin=False).fit(LINE[0]).n_clusters_ > 3


def test_lookahead_finds_clusters_that_overlap_along_the_first_split():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    centers = np.column_stack([np.cos(angles), np.sin(angles)]) * np.linspace(80, 200, 40)[:, None]
    points, _ = make_blobs(1200, centers=centers, random_state=0)

    def is_wide_or_compact(first, second, rng):
        return not 10 < np.ptp(np.vstack([first, second]), axis=0).max() < 300

    model = coterie.make("divisive", test=is_wide_or_compact, rejoin=False)
    assert model.fit(points).n_clusters_ == 40
    assert model.set_params(lookahead=0).fit(points).n_clusters_ == 1


def test_denoise_prevents_false_splits_of_wide_data():
    points = np.random.default_rng(0).normal(size=(100, 200))
    assert coterie.make("divisive", test="dip", denoise=False).fit(points).n_clusters_ > 1


@pytest.mark.parametrize("transform", [np.round, lambda points: np.repeat(points, 4, axis=0)])
def test_ties_are_not_clusters(transform):
    assert coterie.make("divisive", test="dip").fit(transform(LINE[0])).n_clusters_ == 3


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 7, 60])
def test_n_clusters_is_reached_whatever_the_test_finds(n_clusters):
    model = coterie.make("divisive", test="dip", n_clusters=n_clusters).fit(LINE[0][:60])
    assert model.n_clusters_ == n_clusters


def test_too_few_distinct_rows_warn():
    with pytest.warns(ClusteringWarning, match="n_clusters=3 is more than the 2 distinct rows"):
        coterie.make("divisive", n_clusters=3).fit(np.repeat([[0.0], [1.0]], 20, axis=0))


def test_the_history_merges_the_closest_clusters_first():
    points, true_labels = make_blobs(400, centers=[[0], [10], [1000], [1100]], random_state=0)
    history = coterie.make("divisive", test="dip").fit(points).merge_history_
    assert len(history) == history.n_groups - 1
    assert adjusted_rand_score(np.maximum(true_labels, 1), history.cut(3)) == 1
    assert adjusted_rand_score(true_labels // 2, history.cut(2)) == 1
    assert (history.scores[history.n_accepted :] < 0).all()


def test_the_shapes_of_another_partitioner_are_kept():
    points, true_labels = make_circles(300, factor=0.3, noise=0.02, random_state=0)
    partitioner = AgglomerativeClustering(linkage="single")
    model = coterie.make("divisive", partitioner=partitioner, test=lambda a, b, rng: True)
    assert adjusted_rand_score(true_labels, model.set_params(n_clusters=2).fit_predict(points)) == 1
    assert np.array_equal(model.predict(points + 0.01), model.labels_)


def test_a_test_that_always_rejects_splits_down_to_min_split_size():
    model = coterie.make("divisive", test=lambda a, b, rng: False, min_split_size=50)
    assert np.bincount(model.fit_predict(LINE[0])).max() < 50


@pytest.mark.parametrize("init", ["principal", "random"])
@pytest.mark.parametrize("n_features", [2, 50])
def test_two_means_separates_two_blobs(init, n_features):
    points, true_labels = make_blobs(20, n_features, centers=2, cluster_std=0.1, random_state=0)
    groups = TwoMeans(init).partition(points + 1e6, np.random.default_rng(0))
    assert adjusted_rand_score(true_labels, groups) == 1


@pytest.mark.parametrize("factor", [1e-200, 1e100, 1e200])
def test_magnitude_and_row_order_do_not_change_the_clusters(factor):
    points, true_labels = LINE
    model = coterie.make("divisive").fit(factor * points[::-1])
    assert adjusted_rand_score(true_labels[::-1], model.labels_) > 0.99
    assert np.array_equal(model.predict(factor * points), model.labels_[::-1])
