import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie_subtractive import SubtractiveClustering


def compute_ari(X, y, **params):
    return adjusted_rand_score(y, SubtractiveClustering(**params).fit_predict(X))


def test_real_data_is_clustered_well_with_no_parameters():
    names = ["iris", "wine", "breast_cancer", "digits"]
    loaded = [getattr(datasets, f"load_{name}")(return_X_y=True) for name in names]
    assert np.mean([compute_ari(*data) for data in loaded]) >= 0.65


def test_wine_has_three_clusters_and_a_note_on_the_radius():
    X = datasets.load_wine().data
    model = SubtractiveClustering().fit(X)
    assert model.n_clusters_ == 3
    assert f"influence_radius={model.influence_radius_:.3g}" in model.notes_[0]
    assert coterie.recipe(model)["influence_radius"] == model.influence_radius_
    explicit = SubtractiveClustering(model.influence_radius_).fit(X)
    np.testing.assert_array_equal(explicit.labels_, model.labels_)


@pytest.mark.parametrize("n_clusters", [None, 15])
def test_fifteen_gaussian_clusters_are_recovered(n_clusters):
    X, y = datasets.make_blobs(1500, centers=15, cluster_std=0.5, random_state=0)
    assert compute_ari(X, y, n_clusters=n_clusters) > 0.95


def test_n_clusters_determines_the_radius():
    X, y = datasets.load_wine(return_X_y=True)
    models = [SubtractiveClustering(n_clusters=k).fit(X) for k in (1, 3, 30)]
    assert [model.n_clusters_ for model in models] == [1, 3, 30]
    assert models[2].influence_radius_ < models[1].influence_radius_
    assert adjusted_rand_score(y, models[1].labels_) > 0.65


def test_radius_search_samples_large_data():
    X, y = datasets.make_blobs(20_000, 3, centers=6, cluster_std=0.5, random_state=0)
    serial, parallel = (SubtractiveClustering(search_size=300, n_jobs=n).fit(X) for n in (1, 2))
    assert "300 sampled rows (search_size)" in serial.notes_[0]
    assert adjusted_rand_score(y, serial.labels_) > 0.99
    assert serial.influence_radius_ == parallel.influence_radius_


def test_search_works_on_sets():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=200)
    baskets = [set(rng.choice(10, 7, replace=False) + 8 * group) for group in y]
    assert compute_ari(baskets, y, similarity="jaccard") > 0.95


def test_rows_at_infinite_distance_are_in_different_clusters():
    def measure_within_sign(a, b):
        return np.where(np.sign(a) == np.sign(b.T), abs(a - b.T), np.inf)

    X = np.linspace(-1, 1, 40)[:, None]
    labels = SubtractiveClustering(similarity=measure_within_sign, normalize=False).fit_predict(X)
    assert labels.min() == 0
    assert set(labels[:20]).isdisjoint(labels[20:])


def test_integer_weights_equal_duplicate_rows_when_the_search_samples():
    X = datasets.load_iris().data
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weighted = SubtractiveClustering(search_size=50).fit(X, sample_weight=weights)
    repeated = SubtractiveClustering(search_size=50).fit(X.repeat(weights, axis=0))
    assert weighted.influence_radius_ == repeated.influence_radius_
    np.testing.assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)


@pytest.mark.parametrize(
    ("X", "labels"),
    [
        ([[1.0, 2.0]], [0]),
        ([[1.0, 2.0]] * 130, [0] * 130),
        ([[0.0], [1.0]], [0, 0]),
        ([[0, 5], [0.1, 5], [0.9, 5], [1, 5]], [0, 0, 1, 1]),
        ([[0]] * 30 + [[1]] * 20 + [[3]] * 10, [0] * 30 + [1] * 20 + [2] * 10),
    ],
)
def test_degenerate_inputs(X, labels):
    assert SubtractiveClustering().fit_predict(X).tolist() == labels


def test_a_grid_of_100_touching_blobs_is_resolved():
    centers = 6 * np.indices((10, 10)).reshape(2, -1).T
    X, _ = datasets.make_blobs(10_000, centers=centers, random_state=0)
    assert SubtractiveClustering().fit(X).n_clusters_ == 100


@pytest.mark.parametrize("seed", range(3))
def test_note_counts_the_clusters_of_the_result(seed):
    X = np.random.default_rng(seed).lognormal(0, 1.5, (1500, 3)).round()
    model = SubtractiveClustering(search_size=200).fit(X)
    assert f"gives {model.n_clusters_} cluster" in model.notes_[-1]


def test_a_group_below_reject_ratio_gets_a_center():
    X, expected = datasets.make_blobs(
        [500, 500, 25], centers=[[0, 0], [14, 0], [0, 20]], random_state=0
    )
    model = SubtractiveClustering().fit(X)
    assert adjusted_rand_score(expected, model.labels_) == 1
    assert model.labels_[model.center_indices_].tolist() == [0, 1, 2]
    np.testing.assert_array_equal(model.cluster_centers_, X[model.center_indices_])
    assert len(model.center_potentials_) == len(model.center_radii_) == 3


def test_a_given_radius_keeps_extreme_rows_in_the_range():
    X = np.append(np.linspace(0, 1, 50), 1e6)[:, None]
    assert SubtractiveClustering(0.5).fit(X).scaling_.scale == [1e6]
    assert SubtractiveClustering(0.5, robust=True).fit(X).scaling_.scale == [1]


@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_small_clusters_that_touch_a_large_one_get_centers(n_features):
    centers = np.outer([0, 7, -7], np.ones(n_features)) / np.sqrt(n_features)
    X, expected = datasets.make_blobs([600, 60, 45], centers=centers, random_state=0)
    model = SubtractiveClustering().fit(X)
    assert adjusted_rand_score(expected, model.labels_) > 0.95
    assert "reject_ratio=0.02" in model.notes_[1]
    np.testing.assert_array_equal(coterie.make(coterie.recipe(model)).fit(X).labels_, model.labels_)


def test_a_given_reject_ratio_is_kept():
    X, _ = datasets.make_blobs([300, 30], centers=[[0, 0], [5, 5]], random_state=0)
    assert SubtractiveClustering(reject_ratio=0.2).fit(X).stages_["stop"].reject_ratio == 0.2


def test_long_tailed_amounts_are_clustered_by_their_logarithms():
    centers = [[0, 0], [6, 0], [6, 8]]
    logs, expected = datasets.make_blobs(450, centers=centers, cluster_std=0.8, random_state=0)
    model = SubtractiveClustering().fit(X := np.exp(logs))
    assert adjusted_rand_score(expected, model.labels_) > 0.95
    assert "logarithms" in model.notes_[0]
    neighbors = model.cluster_centers_[:1] + np.diag(model.sigmas_) / 1000
    steps = model.place(neighbors) - model.place(model.cluster_centers_[:1])
    np.testing.assert_allclose(1000 * steps.diagonal(), model.influence_radius_ / 8**0.5, rtol=0.01)
    assert SubtractiveClustering(0.5).fit(X).scaling_.cofactors is None


def test_n_clusters_divides_long_tailed_amounts_into_usable_groups():
    X = np.random.default_rng(0).lognormal(0, 1.5, (600, 3))
    assert np.bincount(SubtractiveClustering(n_clusters=4).fit_predict(X)).max() < 0.6 * len(X)


def test_constant_and_copied_columns_change_nothing():
    X = datasets.load_iris().data
    padded = np.column_stack([X, 3 * X[:, [1, 1, 1]] + 1, np.ones(len(X))])
    assert compute_ari(padded, SubtractiveClustering().fit_predict(X)) == 1
