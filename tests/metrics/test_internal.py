import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.datasets import load_iris, load_wine, make_blobs, make_moons

from coterie.metrics import compute_calinski_harabasz, compute_davies_bouldin, compute_dbcv

MOONS, SIDES = make_moons(200, noise=0.08, random_state=0)


# The expected values are those of `hdbscan.validity.validity_index`, version 0.8.44.
@pytest.mark.parametrize(
    ("points", "labels", "expected"),
    [
        (MOONS, SIDES, 0.3881977380417971),
        (MOONS, (MOONS[:, 0] > 0.5).astype(int), -0.30395515792386885),
        (MOONS, np.where(np.arange(200) % 7, SIDES, -1), 0.1622721964890024),
        (MOONS, np.r_[2, 2, 3, 3, 3, SIDES[5:]], 0.44809764640635086),
        (*load_wine(return_X_y=True), -0.822479820384888),
        (*load_iris(return_X_y=True), -0.009362824610027187),
    ],
    ids=["moons", "halves", "noise", "tiny clusters", "wine", "duplicates"],
)
def test_dbcv_matches_the_hdbscan_package(points, labels, expected):
    assert compute_dbcv(cdist(points, points), labels, points.shape[1]) == pytest.approx(expected)


def test_dbcv_does_not_depend_on_the_unit_in_many_dimensions():
    points, labels = make_blobs(60, n_features=800, random_state=0)
    scores = [compute_dbcv(cdist(points, points) * unit, labels, 800) for unit in (1e-4, 1, 1e4)]
    assert scores == pytest.approx([scores[1]] * 3)
    assert scores[1] > 0.8


def test_dbcv_of_copies_is_one_and_of_one_cluster_zero():
    points = np.array([[0.0], [0], [0], [5], [5], [5]])
    assert compute_dbcv(cdist(points, points), np.array([0, 0, 0, 1, 1, 1]), 1) == 1
    assert compute_dbcv(cdist(points, points), np.array([0, 0, 0, 1, -1, -1]), 1) == 0


def test_dispersion_indices_without_noise_match_scikit_learn():
    assert compute_calinski_harabasz(MOONS, SIDES) == metrics.calinski_harabasz_score(MOONS, SIDES)
    assert compute_davies_bouldin(MOONS, SIDES) == metrics.davies_bouldin_score(MOONS, SIDES)


@pytest.mark.parametrize("kept_fraction", [0.1, 0.5, 0.95])
def test_discarding_the_outer_rows_worsens_the_dispersion_indices(kept_fraction):
    centers = np.array([[0, 0], [8, 0], [0, 8]])
    points, labels = make_blobs(300, centers=centers, random_state=0)
    radii = np.linalg.norm(points - centers[labels], axis=1)
    cores = np.where(radii < np.quantile(radii, kept_fraction), labels, -1)
    assert compute_calinski_harabasz(points, cores) < compute_calinski_harabasz(points, labels)
    assert compute_davies_bouldin(points, cores) > compute_davies_bouldin(points, labels)
