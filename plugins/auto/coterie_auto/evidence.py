"""Measures of how well a partition describes the rows, and of whether they have any structure."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from coterie.arrays import Floats, Ints, Rows
from coterie.compute import order_rows, subsample_indices
from coterie.neighbors import find_nearest_points
from coterie.stages.partitioners import split_rows
from coterie_auto.graph.embedding import MAX_WHITENED_COMPONENTS
from coterie_auto.graph.rows import shuffle_distinct_rows
from coterie_auto.levels import place_points
from coterie_auto.samples import MAX_TESTED_ROWS

N_COMPARED_ROWS = 1000  # in a larger sample, even overlapping clusters have few boundary rows
N_NEIGHBORS = 10  # enough to reach across the boundary of clusters that touch
MAX_BOUNDARY_FRACTION = 0.01  # of the neighbors; Gaussians five deviations apart have about this


def select_compared_rows(model: Any, points: Floats) -> Ints:
    """Return the indices of some `points` that `model` was fitted on, whatever their order."""
    fitted = np.arange(len(points)) if model.sample_indices_ is None else model.sample_indices_
    n_compared = max(N_COMPARED_ROWS, 4 * N_NEIGHBORS * model.n_clusters_)
    sample: Ints = fitted[order_rows(points[fitted])[subsample_indices(len(fitted), n_compared)]]
    return sample


def place_sample(model: Any, points: Floats) -> tuple[Floats, Ints]:
    """Return a sample of the training `points` in the space of `model`, and its labels."""
    sample = select_compared_rows(model, points)
    return place_points(model, points[sample]), model.labels_[sample]


def measure_boundary(points: Floats, labels: Ints) -> float:
    """Return the fraction of nearest neighbors in another cluster, or 1 for one cluster."""
    if labels.max() < 1 or len(labels) <= N_NEIGHBORS:
        return 1
    neighbors = find_nearest_points(points, points, N_NEIGHBORS).indices
    return float(np.mean(labels[neighbors] != labels[:, None]))


def measure_skewness(points: Floats, labels: Ints) -> float:
    """Return the size-weighted median, over the clusters, of the columns' mean squared skewness.

    A Gaussian sample has an expected value of 6 / size, and twice that is subtracted.
    """
    excesses, sizes = [0.0], [0]
    for members in split_rows(points, labels + 1):
        if len(members) > N_NEIGHBORS:
            residuals = members - members.mean(axis=0)
            deviations = np.where(np.ptp(members, axis=0) > 0, residuals.std(axis=0), np.inf)
            skews = np.mean((residuals / deviations) ** 3, axis=0)
            excesses.append(np.mean(skews**2) - 12 / len(members))
            sizes.append(len(members))
    return float(np.median(np.repeat(excesses, sizes))) if sum(sizes) else 0.0


def measure_likelihood(points: Floats, labels: Ints) -> float:
    """Return the classification log likelihood of one Gaussian for each cluster, up to a constant.

    It is computed on the leading principal components, and is invariant to their scales. Each
    covariance is shrunk towards the pooled one, and that towards the total one.
    """
    n_features = min(MAX_WHITENED_COMPONENTS, points.shape[1])
    whitened = np.linalg.svd(points - points.mean(axis=0), full_matrices=False).U[:, :n_features]
    clusters = split_rows(whitened * len(points) ** 0.5, np.unique(labels, return_inverse=True)[1])
    sizes = np.array([len(members) for members in clusters])
    residuals = (members - members.mean(axis=0) for members in clusters)
    scatters = np.array([each.T @ each for each in residuals])
    pooled = (scatters.sum(axis=0) + np.eye(n_features)) / len(points)
    n_prior_rows = n_features + 2  # the fewest for which an inverse Wishart prior has a mean
    covariances = (scatters + n_prior_rows * pooled) / (sizes + n_prior_rows)[:, None, None]
    return float(sizes @ (np.log(sizes) - np.linalg.slogdet(covariances).logabsdet / 2))


def measure_variance_excess(rows: Rows) -> float:
    """Return how far the principal components of `rows` exceed those of independent columns.

    This is Horn's parallel analysis. The reference rotates each column by a random offset. The
    result is the largest ratio of two variances of the same rank, which is near 1 without clusters.
    """
    rng = np.random.default_rng(0)
    sample = csr_array(rows[shuffle_distinct_rows(rows, MAX_TESTED_ROWS)].astype(np.float32))
    np.nan_to_num(sample.data, copy=False)
    entries = sample.tocoo()
    offsets = rng.integers(sample.shape[0], size=sample.shape[1])
    rotated_rows = (entries.row + offsets[entries.col]) % sample.shape[0]
    permuted = csr_array((entries.data, (rotated_rows, entries.col)), sample.shape)
    if (n_components := min(MAX_WHITENED_COMPONENTS, min(sample.shape) - 1)) < 1:
        return 1.0
    observed, expected = (
        PCA(n_components, random_state=0).fit(normalize(matrix)).explained_variance_
        for matrix in (sample, permuted)
    )
    return float(np.max(observed / expected))
