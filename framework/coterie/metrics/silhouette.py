"""The silhouette coefficient (Rousseeuw 1987), from a matrix of distances."""

import numpy as np
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints


def compute_cluster_means(matrix: Floats, labels: Ints) -> Floats:
    """Return each row's mean distance or similarity to the other rows of each cluster.

    Parameters
    ----------
    matrix : array of shape (n_samples, n_samples)
        Symmetric pairwise values. The diagonal must be finite, and is excluded from the means.
    labels : int array of shape (n_samples,)
        Rows labeled -1 belong to no cluster.

    Returns
    -------
    array of shape (n_samples, labels.max() + 1)
        NaN where the cluster has no other row.
    """
    rows = np.flatnonzero(labels >= 0)
    is_member = labels[:, None] == np.arange(labels.max() + 1)
    sums = (csr_array(is_member.T, dtype=float) @ matrix).T
    sums[rows, labels[rows]] -= matrix[rows, rows]
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / (is_member.sum(axis=0) - is_member))


def compute_silhouettes(distances: Floats, labels: Ints) -> Floats:
    """Return the silhouette coefficient of each row.

    Parameters
    ----------
    distances : array of shape (n_samples, n_samples)
        Symmetric distances, which may be infinite.
    labels : int array of shape (n_samples,)
        Rows labeled -1 belong to no cluster, and affect no other row's coefficient.

    Returns
    -------
    array of shape (n_samples,)
        Values in [-1, 1]. The coefficient is 0 for noise, for a singleton cluster, and for every
        row if there are fewer than two clusters.

    Examples
    --------
    >>> points = np.array([0.0, 1, 4, 9])
    >>> compute_silhouettes(abs(points[:, None] - points), np.array([0, 0, 1, -1])).round(2)
    array([0.75, 0.67, 0.  , 0.  ])
    """
    silhouettes, rows = np.zeros(len(labels)), np.flatnonzero(labels >= 0)
    codes = np.full(len(labels), -1)
    clusters, codes[rows] = np.unique(labels[rows], return_inverse=True)
    if len(clusters) < 2:
        return silhouettes
    means = compute_cluster_means(distances, codes)
    within = means[rows, codes[rows]]
    means[rows, codes[rows]] = np.inf
    nearest = means[rows].min(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        # Equal to (b - a) / max(a, b), and also defined where one of the two is infinite.
        silhouettes[rows] = np.where(nearest > within, 1 - within / nearest, nearest / within - 1)
    return np.nan_to_num(silhouettes)
