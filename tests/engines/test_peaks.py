import pickle

import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie.engines import Peaks
from coterie.errors import ClusteringWarning, DataError
from coterie.stages.potentials import Gaussian, RadialField
from coterie.stages.similarities import Distance
from coterie.stages.stopping import Verdict
from tests.subtractive.oracle import (
    assert_agrees,
    cluster_distances,
    make_random_points,
    scale_min_max,
)

X, Y = make_blobs(150, centers=[[9, 0, 0], [0, 9, 0], [0, 0, 9]], random_state=0)
FLAGS = np.random.default_rng(0).random((150, 30)) < np.eye(3)[Y].repeat(10, axis=1) * 0.8 + 0.02
TABLE = pd.DataFrame({"size": X[:, 0], "kind": np.array(["a", "b", "c"])[Y]})
DATA = {
    "euclidean": X,
    "cosine": X,
    "jaccard": FLAGS,
    "dice": FLAGS,
    "overlap": FLAGS,
    "gower": TABLE,
    "precomputed": cdist(X, X),
}


def make_gaussian_spec(radius):
    return {"name": "gaussian", "radius": radius}


@parametrize_with_checks([Peaks()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_clusters", [None, 3])
@pytest.mark.parametrize("similarity", DATA)
def test_every_similarity_recovers_clusters_and_round_trips(similarity, n_clusters, tmp_path):
    data = DATA[similarity]
    model = Peaks(similarity=similarity, n_clusters=n_clusters).fit(data)
    assert adjusted_rand_score(Y, model.labels_) > 0.95
    coterie.save(model, tmp_path / "model")
    for copy in coterie.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict(data), model.labels_)
    rebuilt = coterie.make(coterie.recipe(model)).fit(data)
    np.testing.assert_array_equal(rebuilt.center_indices_, model.center_indices_)


def test_sets_and_matrices_agree_with_the_oracle():
    rng = np.random.default_rng(0)
    for _ in range(40):
        flags = rng.random((rng.integers(2, 40), 6)) < 0.5
        flags[:, 0] = True
        radius, distances = rng.uniform(0.2, 1), cdist(flags, flags, "jaccard")
        for similarity, data in [("jaccard", flags), ("precomputed", distances)]:
            model = Peaks(similarity=similarity, potential=make_gaussian_spec(radius), stop="chiu")
            assert_agrees(model.fit(data), cluster_distances(distances / radius))


@frozen
class StandardizedEuclidean(Distance):
    """A data-dependent distance that fails unless `prepare` has been called."""

    deviations: tuple = ()

    def prepare(self, rows):
        return StandardizedEuclidean(tuple(rows.std(axis=0)))

    def distances(self, rows, others):
        return cdist(rows / self.deviations, others / self.deviations)


def test_data_dependent_similarity_is_prepared_on_the_training_rows():
    rescaled = X * [1000, 1, 1]
    model = Peaks(similarity=StandardizedEuclidean(), normalize=False, n_clusters=3).fit(rescaled)
    assert adjusted_rand_score(Y, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(rescaled[Y == 1]), model.labels_[Y == 1])


def test_assignment_divides_distances_by_center_radii():
    class UnevenField(RadialField):
        def radii(self, indices):
            return np.where(self.rows[indices, 0] < 0.5, 0.01, 1.0)

    class Uneven(Gaussian):
        def field(self, rows, weights, similarity):
            return UnevenField(self, rows, weights, similarity)

    model = Peaks(potential=Uneven(radius=0.1), n_clusters=2).fit([[0], [0], [1]])
    assert model.predict([[0.005], [0.1]]).tolist() == [0, 1]


@pytest.mark.parametrize("n_clusters", [1, 2, 7, 40, 150])
def test_n_clusters_is_reached_when_no_potential_remains(n_clusters):
    model = Peaks(potential=make_gaussian_spec(5), n_clusters=n_clusters).fit(X)
    assert len(np.unique(model.labels_)) == model.n_clusters_ == n_clusters
    assert n_clusters < 7 or "No potential remained" in model.notes_[-1]


def test_fewer_distinct_rows_than_n_clusters_warns():
    with pytest.warns(ClusteringWarning, match="Found 2 of the 3"):
        model = Peaks(n_clusters=3).fit([[0], [0], [1], [1]])
    assert model.labels_.tolist() == [0, 0, 1, 1]


def test_row_with_zero_similarity_to_all_centers_is_noise():
    model = Peaks(similarity="jaccard", n_clusters=2).fit([["a", "x"], ["a", "x"], ["b", "y"]])
    assert model.predict([["b", "z"], ["c", "z"]]).tolist() == [1, -1]


def test_function_rule_receives_exact_distances_and_can_skip():
    peaks = []

    def record_peak(peak):
        peaks.append(peak)
        return Verdict.SKIP if peak.distance < 50 else peak.n_centres < 2

    model = Peaks(potential=make_gaussian_spec(1), stop=record_peak, normalize=False)
    model.fit([[0], [20], [100]], sample_weight=[4, 2, 1])
    assert model.center_indices_.tolist() == [0, 2]
    assert peaks[:2] == [(0.5, 20, 1), (0.25, 100, 1)]


@pytest.mark.parametrize("radius", [0.3, "auto"])
def test_integer_weights_equal_duplicate_rows(radius):
    rng = np.random.default_rng(0)
    for _ in range(30):
        points = make_random_points(rng, rng.integers(2, 400), rng.integers(1, 5))
        weights = np.append(1, rng.integers(4, size=len(points) - 1))
        weighted = Peaks(potential=make_gaussian_spec(radius)).fit(points, sample_weight=weights)
        repeated = Peaks(potential=make_gaussian_spec(radius)).fit(points.repeat(weights, axis=0))
        np.testing.assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
        np.testing.assert_array_equal(weighted.center_potentials_, repeated.center_potentials_)
        np.testing.assert_array_equal(weighted.labels_, repeated.predict(points))
        assert weights[weighted.center_indices_].all()


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 1], "each of the 3 rows"), ([1, -1, 1], "-1.0 in row 1"), ([0, 0, 0], "zero")],
)
def test_invalid_weights_are_rejected(weights, message):
    with pytest.raises(ValueError, match=message):
        Peaks().fit([[0], [1], [2]], sample_weight=weights)


def test_distinct_rows_with_equal_hashes_are_not_merged():
    points = np.column_stack([np.full(4, 1e300), [0, 0.1, 0.9, 1]])
    assert Peaks(potential=make_gaussian_spec(0.5)).fit_predict(points).tolist() == [0, 0, 1, 1]


def test_center_indices_of_a_sample_refer_to_the_full_data():
    model = Peaks(sample_size=60, n_clusters=3).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, X[model.center_indices_])
    assert adjusted_rand_score(Y, model.labels_) == 1


def test_scaling_is_fitted_on_all_rows():
    points = np.random.default_rng(0).normal(size=(1100, 3))
    points[-1, 0] = 50
    model = Peaks(n_clusters=1).fit(points)
    np.testing.assert_array_equal(model.distinct_rows_, scale_min_max(points))


def test_model_file_omits_training_rows(tmp_path):
    points = np.random.default_rng(0).normal(size=(2000, 30))
    model = Peaks(n_clusters=3).fit(points)
    coterie.save(model, path := tmp_path / "model.coterie")
    loaded = coterie.load(path)
    assert path.stat().st_size < points.nbytes / 10
    assert (loaded.predict(points) == model.labels_).all()
    with pytest.raises(AttributeError, match="holds no training rows"):
        _ = loaded.initial_potentials_


def test_cosine_receives_unscaled_rows():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    angles = truth * 2 * np.pi / 3 + rng.normal(0, 0.05, 300)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.1, 10, (300, 1))
    labels = Peaks(similarity="cosine", n_clusters=3).fit_predict(points)
    assert adjusted_rand_score(truth, labels) == 1


class Cityblock(Distance):
    def distances(self, rows, others):
        return cdist(rows, others, "cityblock")


class UnscaledCityblock(Cityblock):
    allows_column_scaling = False


def test_similarity_declares_whether_columns_are_scaled():
    scaled, unscaled = (Peaks(similarity=cls()).fit(X) for cls in (Cityblock, UnscaledCityblock))
    np.testing.assert_array_equal(scaled.distinct_rows_, scale_min_max(X))
    np.testing.assert_array_equal(unscaled.distinct_rows_, X)
    with pytest.raises(ValueError, match="per-feature radius"):
        Peaks(similarity=UnscaledCityblock(), potential=Gaussian(radius=[1, 2, 3])).fit(X)


def test_sparse_distance_graph_is_rejected():
    with pytest.raises(DataError, match="this matrix is sparse"):
        Peaks(similarity="precomputed").fit(csr_array([[0.0, 1.0], [1.0, 0.0]]))
