"""The Bayesian information criterion of a k-means partition."""

import math

import numpy as np
from scipy.sparse import csr_array

from coterie.arrays import Floats, Ints


def compute_bic(points: Floats, labels: Ints) -> float:
    """Return the BIC of spherical Gaussians that share one variance (Pelleg and Moore, 2000).

    Parameters
    ----------
    points : float array of shape (n_samples, n_features)
        Constant columns do not count as dimensions.
    labels : int array of shape (n_samples,)
        Numbered consecutively from 0.

    Returns
    -------
    bic : float
        The log-likelihood, minus log(n_samples) / 2 for each parameter, so higher is better. It is
        -inf if each row is its own cluster, and otherwise inf if no cluster has any variance.
    """
    sizes, n_rows = np.bincount(labels), len(points)
    n_clusters, n_dimensions = len(sizes), np.count_nonzero(np.ptp(points, axis=0))
    if n_clusters == n_rows:
        return -math.inf
    centers = csr_array((1 / sizes[labels], (labels, np.arange(n_rows)))) @ points
    squared_error = np.square(points - centers[labels]).sum()
    if not (squared_error and n_dimensions):
        return math.inf
    degrees_of_freedom = n_dimensions * (n_rows - n_clusters)
    log_normalizer = n_dimensions * math.log(2 * math.pi * squared_error / degrees_of_freedom)
    log_prior = sizes @ np.log(sizes / n_rows)
    log_likelihood = log_prior - (n_rows * log_normalizer + degrees_of_freedom) / 2
    return float(log_likelihood - n_clusters * (n_dimensions + 1) * math.log(n_rows) / 2)
