import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import coterie
from coterie.testing import check_potential
from coterie_subtractive import SubtractiveClustering, knn

X = make_blobs(6000, 24, centers=8, cluster_std=4, random_state=0)[0]


def test_conforms_to_the_potential_protocol():
    check_potential("knn")


@pytest.mark.parametrize("weighted", [False, True])
def test_finds_the_exact_centers_with_few_exact_evaluations(weighted, monkeypatch):
    weights = np.random.default_rng(0).integers(4, size=len(X)) if weighted else None
    exact = SubtractiveClustering(0.8).fit(X, sample_weight=weights)
    evaluated, potentials = [], knn.EstimatedField.potentials
    monkeypatch.setattr(
        knn.EstimatedField,
        "potentials",
        lambda field, rows: evaluated.extend(rows) or potentials(field, rows),
    )
    model = SubtractiveClustering(0.8, potential="knn").fit(X, sample_weight=weights)
    np.testing.assert_array_equal(model.center_indices_, exact.center_indices_)
    np.testing.assert_allclose(model.center_potentials_, exact.center_potentials_)
    assert 8 <= model.n_clusters_ <= len(evaluated) < len(X) / 10


def test_estimates_are_unbiased_and_within_their_errors():
    points, weights = X / 20, np.random.default_rng(0).uniform(0.5, 1, len(X))
    estimates, errors = knn.estimate_potentials(points, weights, 16)
    exact = np.exp(-cdist(points[:500], points, "sqeuclidean")) @ weights
    assert estimates[:500].mean() == pytest.approx(exact.mean(), rel=0.03)
    assert np.mean(abs(estimates[:500] - exact) < 3 * errors[:500]) > 0.98
    assert np.median(errors / estimates) < 0.1


def test_neighbors_detect_small_clusters_that_a_sample_omits():
    rng = np.random.default_rng(0)
    points = rng.random((20_000, 16))
    points[:30] = points[:5].repeat(6, axis=0) + rng.normal(0, 1e-3, (30, 16))
    center_groups = [
        set(model.fit(points).center_indices_ // 6)
        for model in (
            SubtractiveClustering(0.1, n_clusters=5, sample_size=1024),
            SubtractiveClustering(0.1, n_clusters=5, potential="knn"),
        )
    ]
    assert len(center_groups[0] & set(range(5))) < 2
    assert center_groups[1] == set(range(5))


def test_labels_are_invariant_to_n_jobs_saving_and_recipes(tmp_path):
    model = SubtractiveClustering([0.8] * 24, potential="knn", n_jobs=1).fit(X)
    coterie.save(model, tmp_path / "model")
    rebuilt = coterie.make(coterie.recipe(model), n_jobs=2).fit(X)
    for copy in coterie.load(tmp_path / "model"), rebuilt:
        np.testing.assert_array_equal(copy.predict(X), model.labels_)


def test_other_similarities_are_rejected():
    with pytest.raises(ValueError, match="needs the Euclidean distance"):
        SubtractiveClustering(potential="knn", similarity="cosine").fit(X)
