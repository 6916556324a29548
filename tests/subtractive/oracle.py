"""A reference implementation of subtractive clustering, on the full distance matrix."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist


class Reference(NamedTuple):
    centers: list
    potentials: list
    initial: np.ndarray
    final: np.ndarray
    distances: np.ndarray


def scale_min_max(X):
    span = np.ptp(X, axis=0)
    return (X - X.min(axis=0)) / np.where(span > 0, span, 1)


def cluster_points(X, radius, **options):
    points = scale_min_max(np.asarray(X, dtype=float)) / radius
    return cluster_distances(cdist(points, points), **options)


def cluster_distances(distances, squash=1.25, accept=0.5, reject=0.15, n_clusters=None):
    initial = np.exp(-4 * distances**2).sum(axis=1)
    remaining, centers, potentials = initial.copy(), [], []
    while remaining.max() > 1e-12 * initial.max() and len(centers) != n_clusters:
        row = int(np.argmax(remaining >= remaining.max() * (1 - 1e-12)))
        ratio = remaining[row] / initial.max()
        if centers and n_clusters is None and ratio <= accept:
            if ratio < reject:
                break
            if ratio + distances[row, centers].min() < 1:
                remaining[row] = 0
                continue
        centers.append(row)
        potentials.append(remaining[row])
        remaining = np.maximum(
            remaining - remaining[row] * np.exp(-4 * (distances[row] / squash) ** 2), 0
        )
        remaining[row] = 0
    return Reference(centers, potentials, initial, remaining, distances[:, centers])


def assert_agrees(model, expected):
    assert model.center_indices_.tolist() == expected.centers
    np.testing.assert_allclose(model.center_potentials_, expected.potentials, atol=1e-9)
    assigned = expected.distances[np.arange(len(model.labels_)), model.labels_]
    np.testing.assert_allclose(assigned, expected.distances.min(axis=1), atol=1e-9)


def make_random_points(rng, n_rows, n_features):
    """Return Gaussian clusters, uniform points, lattice points with ties, or duplicate rows."""
    shape = (n_rows, n_features)
    match rng.integers(4):
        case 0:
            means = rng.uniform(-10, 10, (rng.integers(1, 7), n_features))
            return rng.choice(means, n_rows) + rng.normal(size=shape)
        case 1:
            return rng.random(shape)
        case 2:
            return rng.integers(rng.integers(2, 12), size=shape).astype(float)
    return rng.choice(rng.normal(size=(1 + n_rows // 3, n_features)), n_rows)
