import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from coterie.metrics import compute_silhouettes


@pytest.mark.parametrize("n_clusters", [2, 5, 40])
def test_silhouettes_match_scikit_learn_and_noise_scores_zero(n_clusters):
    rng = np.random.default_rng(n_clusters)
    points, labels = rng.normal(size=(60, 3)), rng.integers(-1, n_clusters, 60)
    labels[labels > 0] *= 7  # labels need not be consecutive
    is_clustered = labels >= 0
    expected = np.zeros(60)
    expected[is_clustered] = silhouette_samples(points[is_clustered], labels[is_clustered])
    assert compute_silhouettes(cdist(points, points), labels) == pytest.approx(expected)


@pytest.mark.parametrize(("between", "expected"), [(np.inf, 1), (0.0, 0)])
def test_infinite_and_zero_distances_have_finite_silhouettes(between, expected):
    labels = np.array([0, 0, 1, 1])
    distances = np.where(labels[:, None] == labels, 0, between)
    assert compute_silhouettes(distances, labels).tolist() == [expected] * 4


@pytest.mark.parametrize("labels", [[0, 0, 0], [-1, -1, -1], [0, 0, -1]])
def test_fewer_than_two_clusters_score_zero(labels):
    assert not compute_silhouettes(1 - np.eye(3), np.array(labels)).any()
