"""Indices of the dispersion around cluster means, extended to labelings with noise.

Computed on the clustered rows alone, they would be best when all but a few tight cores are noise.
Each noise row therefore joins the cluster of the nearest clustered row, and the index is then
penalized by the fraction of the rows that were clustered.
"""

import numpy as np
lazy from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

from coterie.arrays import Floats, Ints
from coterie.neighbors import find_nearest_points


def compute_calinski_harabasz(points: Floats, labels: Ints) -> float:
    """Return the Calinski-Harabasz index (1974) times the fraction of clustered rows.

    Parameters
    ----------
    points : array of shape (n_samples, n_features)
    labels : int array of shape (n_samples,)
        At least two clusters, and -1 for noise.

    Returns
    -------
    float
        The variance between clusters over the variance within them. Higher is better.
    """
    index = calinski_harabasz_score(points, _assign_noise(points, labels))
    return float(index * np.mean(labels >= 0))


def compute_davies_bouldin(points: Floats, labels: Ints) -> float:
    """Return the Davies-Bouldin index (1979) divided by the fraction of clustered rows.

    Parameters
    ----------
    points : array of shape (n_samples, n_features)
    labels : int array of shape (n_samples,)
        At least two clusters, and -1 for noise.

    Returns
    -------
    float
        The mean over the clusters of the highest ratio of radii to separation. Lower is better.
    """
    index = davies_bouldin_score(points, _assign_noise(points, labels))
    return float(index / np.mean(labels >= 0))


def _assign_noise(points: Floats, labels: Ints) -> Ints:
    """Return `labels` with each noise row in the cluster of the nearest clustered row."""
    assigned, is_noise = labels.copy(), labels < 0
    if is_noise.any():
        neighbors = find_nearest_points(points[is_noise], points[~is_noise], 1)
        assigned[is_noise] = labels[~is_noise][neighbors.indices[:, 0]]
    return assigned
