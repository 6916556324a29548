import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine

from coterie_subtractive import subclust
from tests.subtractive.oracle import cluster_distances

WINE = load_wine().data


def test_default_bounds_match_subtractive_clustering():
    centers, sigmas = subclust(WINE, 1.2)
    np.testing.assert_array_equal(centers, WINE[[35, 163, 103]])
    np.testing.assert_allclose(sigmas, 1.2 * np.ptp(WINE, axis=0) / np.sqrt(8))


def test_bounds_clip_the_values_and_set_the_scale():
    X = np.random.default_rng(0).normal(size=(200, 3))
    low, high, radius = np.array([-1, -9, 0]), np.array([1, 9, 0.5]), np.array([0.5, 0.1, 0.7])
    centers, sigmas = subclust(
        X, radius, [low, high], squash_factor=1.5, accept_ratio=0.6, reject_ratio=0.2
    )
    points = np.clip((X - low) / (high - low), 0, 1) / radius
    expected = cluster_distances(cdist(points, points), squash=1.5, accept=0.6, reject=0.2).centers
    np.testing.assert_array_equal(centers, X.clip(low, high)[expected])
    np.testing.assert_allclose(sigmas, radius * (high - low) / np.sqrt(8))


def test_bounds_prevent_an_outlier_from_merging_clusters():
    X = np.append(np.random.default_rng(0).normal([2, 8], 0.3, (50, 2)), 1000)[:, None]
    assert len(subclust(X, 0.3)[0]) == 1
    centers, _ = subclust(X, 0.3, [[0], [10]])
    assert sorted(centers.ravel()) == pytest.approx([2, 8], abs=0.2)


@pytest.mark.parametrize("bounds", [None, [[0, 5], [1, 5]]])
def test_constant_column_has_sigma_zero_and_weights_count(bounds):
    centers, sigmas = subclust([[0, 5], [1, 5]], 0.5, bounds, sample_weight=[1, 2])
    assert centers.tolist() == [[1, 5], [0, 5]]
    assert sigmas[1] == 0


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ([0, 1], r"shape \(2, 2\)"),
        ([[0, 3], [1, 2]], r"bounds \[3.0, 2.0\] for column 1"),
        ([[0, 0], [np.inf, 1]], "column 0"),
    ],
)
def test_invalid_bounds_are_rejected(bounds, message):
    with pytest.raises(ValueError, match=message):
        subclust([[0, 1], [1, 0]], 0.5, bounds)
