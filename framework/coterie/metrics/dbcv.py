"""Density-based clustering validation (Moulavi, Jaskowiak, Campello, Zimek and Sander 2014)."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from coterie.arrays import Floats, Ints


class Interior(NamedTuple):
    """The internal nodes of a cluster's spanning tree, and its longest edge between two of them."""

    rows: Ints
    core_distances: Floats
    sparseness: float


def compute_dbcv(distances: Floats, labels: Ints, n_dimensions: int) -> float:
    """Return the DBCV index, which suits clusters of any shape.

    Parameters
    ----------
    distances : array of shape (n_samples, n_samples)
        Symmetric distances.
    labels : int array of shape (n_samples,)
        Rows labeled -1 and singleton clusters score 0, and affect no other row's score.
    n_dimensions : int
        The number of features, which is the exponent of the density estimate.

    Returns
    -------
    float
        A value in [-1, 1]; higher is better. It is 0 if fewer than two clusters have two rows.
    """
    clusters, sizes = np.unique(labels[labels >= 0], return_counts=True)
    clusters, sizes = clusters[sizes > 1], sizes[sizes > 1]
    if len(clusters) < 2:
        return 0.0
    interiors = [
        _find_interior(distances, np.flatnonzero(labels == cluster), n_dimensions)
        for cluster in clusters
    ]
    rows = np.concatenate([interior.rows for interior in interiors])
    core_distances = np.concatenate([interior.core_distances for interior in interiors])
    reachability = _compute_reachability(distances[np.ix_(rows, rows)], core_distances)
    reachability[labels[rows, None] == labels[rows]] = np.inf
    starts = np.searchsorted(labels[rows], clusters)
    separation = np.minimum.reduceat(reachability.min(axis=1), starts)
    sparseness = np.array([interior.sparseness for interior in interiors])
    with np.errstate(invalid="ignore"):  # 0 / 0 for two clusters of copies of one row
        validity = (separation - sparseness) / np.maximum(separation, sparseness)
    return float(np.nan_to_num(validity) @ sizes / len(labels))


def _find_interior(distances: Floats, rows: Ints, n_dimensions: int) -> Interior:
    """Return the interior of the cluster `rows`. A tree too small for one uses all its edges."""
    distances = distances[np.ix_(rows, rows)]
    core_distances = _compute_core_distances(distances, n_dimensions)
    reachability = _compute_reachability(distances, core_distances)
    children, parents = np.arange(1, len(rows)), _find_tree_parents(reachability)[1:]
    is_internal = np.bincount(np.r_[children, parents]) > 1
    is_internal[0] |= not is_internal.any()
    lengths = reachability[children, parents]
    internal_lengths = lengths[is_internal[children] & is_internal[parents]]
    sparseness = (internal_lengths if len(internal_lengths) else lengths).max()
    return Interior(rows[is_internal], core_distances[is_internal], sparseness)


def _compute_core_distances(distances: Floats, n_dimensions: int) -> Floats:
    """Return the power mean, with exponent -`n_dimensions`, of each row's positive distances."""
    # In logarithms, because the powers overflow with hundreds of dimensions.
    log_powers = -n_dimensions * np.log(np.where(distances > 0, distances, np.inf))
    log_means = logsumexp(log_powers, axis=1) - np.log(len(distances) - 1)
    return np.where(distances.any(axis=1), np.exp(-log_means / n_dimensions), 0)


def _compute_reachability(distances: Floats, core_distances: Floats) -> Floats:
    return np.asarray(np.maximum(distances, np.maximum.outer(core_distances, core_distances)))


def _find_tree_parents(weights: Floats) -> Ints:
    """Return each node's parent in a minimum spanning tree, by Prim's algorithm from node 0.

    Mutual reachability distances have many ties, and the index depends on which tree is chosen.
    Ties go to the lowest index, as in the ``hdbscan`` package.
    """
    parents, lengths = np.zeros(len(weights), np.int64), weights[0].copy()
    outside = np.arange(1, len(weights))
    while len(outside):
        node = outside[lengths[outside].argmin()]
        outside = outside[outside != node]
        new, old = weights[node, outside], lengths[outside]
        closer = outside[(new < old) | ((new == old) & (node < parents[outside]))]
        parents[closer], lengths[closer] = node, weights[node, closer]
    return parents
