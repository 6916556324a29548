import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import coterie
from coterie.testing import check_similarity
from coterie_subtractive import Geodesic, SubtractiveClustering

SHAPES = {
    "moons": lambda seed: make_moons(300, noise=0.06, random_state=seed),
    "circles": lambda seed: make_circles(300, noise=0.04, factor=0.5, random_state=seed),
}


def test_conforms_to_the_similarity_protocol():
    check_similarity("geodesic")


@pytest.mark.parametrize("n_clusters", [None, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_separates_curved_clusters_and_predicts_new_rows(shape, n_clusters):
    (X, y), (new, new_y) = SHAPES[shape](0), SHAPES[shape](1)
    baseline = SubtractiveClustering(n_clusters=n_clusters).fit(X)
    assert adjusted_rand_score(y, baseline.labels_) < 0.6
    model = SubtractiveClustering(similarity="geodesic", n_clusters=n_clusters).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert adjusted_rand_score(new_y, model.predict(new)) > 0.98
    np.testing.assert_array_equal(model.cluster_centers_, X[model.center_indices_])


def test_loaded_model_predicts_training_labels_in_any_batch(tmp_path):
    X = SHAPES["moons"](0)[0]
    model = SubtractiveClustering(n_clusters=6, similarity="geodesic").fit(X)
    coterie.save(model, tmp_path / "model")
    copy = coterie.load(tmp_path / "model")
    np.testing.assert_array_equal(copy.predict(X), model.labels_)
    np.testing.assert_array_equal(copy.predict(np.vstack([X, X + 0.1]))[:300], model.labels_)
    np.testing.assert_array_equal(copy.predict(X[:1]), model.labels_[:1])


@pytest.mark.parametrize("power", [1, 3])
def test_distances_are_the_shortest_paths(power):
    X = np.random.default_rng(0).random((120, 2))
    costs = kneighbors_graph(X, 8, mode="distance").power(power)
    expected = shortest_path(costs, directed=False) ** (1 / power)
    actual = Geodesic(n_neighbors=8, power=power).prepare(X).distances(X, X)
    np.testing.assert_allclose(actual, expected)


def test_new_rows_are_attached_and_components_are_bridged():
    corner = np.array([[0, 0], [0, 0], [1, 0], [4, 0], [4, 1]], dtype=float)
    paths, new = Geodesic(n_neighbors=1, power=1).prepare(corner), np.array([[0, 2.0], [4, 3.0]])
    assert paths.distances(new, corner).tolist() == [[2, 2, 3, 6, 7], [7, 7, 6, 3, 2]]
    assert paths.distances(new, new).tolist() == [[0, 9], [9, 0]]


@pytest.mark.parametrize(
    ("X", "labels"), [([[1, 2]], [0]), ([[1, 2]] * 130, [0] * 130), ([[0], [1]], [0, 1])]
)
def test_degenerate_graphs(X, labels):
    assert SubtractiveClustering(0.5, similarity="geodesic").fit_predict(X).tolist() == labels
