import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.testing import check_potential
from coterie_subtractive import SubtractiveClustering
from tests.subtractive.datasets import make_tight_and_diffuse, make_unequal_spreads
from tests.subtractive.oracle import scale_min_max

X, Y = make_tight_and_diffuse(0)


def test_conforms_to_the_potential_protocol():
    check_potential("adaptive")


def test_recovers_clusters_that_no_fixed_radius_separates():
    for radius in np.geomspace(0.02, 2, 20):
        assert adjusted_rand_score(Y, SubtractiveClustering(radius).fit_predict(X)) < 0.7
    model = SubtractiveClustering(0.2, potential="adaptive").fit(X)
    assert adjusted_rand_score(Y, model.labels_) > 0.95
    assert model.center_radii_.max() > 10 * model.center_radii_.min()


def test_outperforms_the_gaussian_on_unequal_spreads():
    mixtures = [make_unequal_spreads(seed, n_features=2 + seed, n_clusters=3) for seed in range(4)]
    baseline, adaptive = (
        np.mean([adjusted_rand_score(y, model.fit_predict(data)) for data, y in mixtures])
        for potential in ("gaussian", "adaptive")
        for model in [SubtractiveClustering(potential=potential, robust=False)]
    )
    assert adaptive > baseline + 0.15


def test_each_row_adds_a_gaussian_of_its_own_radius():
    model = SubtractiveClustering(0.2, potential={"name": "adaptive", "share": 0.25}).fit(X)
    distances = cdist(scale_min_max(X), scale_min_max(X))
    spreads = np.sort(distances)[:, len(X) // 4 - 1]
    radii = 0.2 * spreads / np.exp(np.log(spreads).mean())
    expected = np.exp(-4 * (distances / radii) ** 2).sum(axis=1)
    np.testing.assert_allclose(model.initial_potentials_, expected)
    np.testing.assert_allclose(model.center_radii_, radii[model.center_indices_])


def test_saved_model_and_its_recipe_reproduce_labels(tmp_path):
    model = SubtractiveClustering(0.2, potential="adaptive").fit(X)
    coterie.save(model, tmp_path / "model")
    for copy in coterie.load(tmp_path / "model"), coterie.make(coterie.recipe(model)).fit(X):
        np.testing.assert_array_equal(copy.predict(X), model.labels_)


def test_integer_weights_equal_duplicate_rows():
    weights = np.random.default_rng(0).integers(4, size=len(X))
    model = SubtractiveClustering(0.2, potential="adaptive")
    weighted = model.fit(X, sample_weight=weights).center_potentials_
    np.testing.assert_array_equal(model.fit(X.repeat(weights, axis=0)).center_potentials_, weighted)


@pytest.mark.parametrize(
    ("data", "similarity", "labels"),
    [
        ([[1, 2]] * 130, "euclidean", [0] * 130),
        ([[0]] * 50 + [[1]] * 50, "euclidean", [0] * 50 + [1] * 50),
        ([{"a", "b"}, {"a", "b"}, {"x", "y"}], "jaccard", [0, 0, 1]),
    ],
)
def test_radii_are_positive_for_duplicate_rows(data, similarity, labels):
    model = SubtractiveClustering(0.5, potential="adaptive", similarity=similarity).fit(data)
    assert model.labels_.tolist() == labels
    np.testing.assert_allclose(model.center_radii_, 0.5)
