"""Prototypes: a small set of labeled points, by which new rows are assigned to clusters."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import find_first_occurrences, subsample_indices
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Euclidean, Similarity, nearest

MIN_AVERAGED_ROWS = 3  # distinct ones in a prototype, so that a model stores no training row
MAX_CELLS = 128  # few enough for a linear scan; misclassified rows get further prototypes
ROWS_PER_CELL = 8  # on average, so that most cells have MIN_AVERAGED_ROWS
COINCIDENCE_RATIO = 0.01  # of the distances to the two nearest rows, for a point that is on a row
DISPLACEMENT = 0.25  # of the way to the second nearest row, so that the nearest one stays nearest


def choose_prototypes(
    similarity: Similarity,
    rows: Floats,
    labels: Ints,
    centers: Floats,
    center_labels: Ints,
    distance_factor: float = 1,
    *,
    is_private: bool = False,
) -> tuple[Floats, Ints]:
    """Select prototypes such that the nearest prototype of each row has the row's label.

    This is a batch form of the condensed nearest neighbor rule (Hart, 1968): starting from
    `centers`, all misclassified rows are added until none remains. Only equal rows with different
    labels can remain misclassified, unless `is_private`.

    Parameters
    ----------
    similarity : Similarity
    rows : float array of shape (n_rows, n_features)
    labels : int array of shape (n_rows,)
    centers : float array of shape (n_centers, n_features)
    center_labels : int array of shape (n_centers,)
    distance_factor : float, default=1
        Multiplies the distances to the added rows.
    is_private : bool, default=False
        Whether no prototype may equal a row. A misclassified row is then represented by its mean
        with the nearest distinct rows of its cluster, and may remain misclassified.

    Returns
    -------
    prototypes : float array of shape (n_prototypes, n_features)
        The centers, followed by the added rows.
    prototype_labels : int array of shape (n_prototypes,)
    """
    if is_private:
        distinct = np.unique(find_first_occurrences(rows))
        rows, labels = rows[distinct], labels[distinct]
        centers = displace_from_rows(centers, rows)
    prototypes, prototype_labels = centers, center_labels
    neighbors = nearest(similarity, rows, prototypes)
    closest, distance = neighbors.indices[:, 0], neighbors.distances[:, 0]
    is_unused = np.ones(len(rows), bool)
    while len(misclassified := np.flatnonzero((prototype_labels[closest] != labels) & is_unused)):
        is_unused[misclassified] = False
        added = rows[misclassified]
        if is_private:
            added = displace_from_rows(_average_neighbors(rows, labels, misclassified), rows)
        neighbors = nearest(similarity, rows, added)
        is_nearer = distance_factor * neighbors.distances[:, 0] < distance
        closest[is_nearer] = len(prototypes) + neighbors.indices[is_nearer, 0]
        distance[is_nearer] = distance_factor * neighbors.distances[is_nearer, 0]
        prototypes = np.vstack([prototypes, added])
        prototype_labels = np.append(prototype_labels, labels[misclassified])
    return prototypes, prototype_labels


def fit_local_means(rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Fit Euclidean prototypes that are means of several distinct rows of one cluster.

    The initial means are those of the intersections of the clusters with random Voronoi cells.

    Parameters
    ----------
    rows : float array of shape (n_rows, n_features)
    labels : int array of shape (n_rows,)
        Non-negative.

    Returns
    -------
    prototypes : float array of shape (n_prototypes, n_features)
    prototype_labels : int array of shape (n_prototypes,)
    """
    distinct = np.unique(find_first_occurrences(rows))
    rows, labels = rows[distinct], labels[distinct]
    parts = _split_by_cells(rows, labels)
    _, members, groups = np.unique(parts, return_index=True, return_inverse=True)
    means = group_centres(rows, groups)
    if (is_small := np.bincount(groups) < MIN_AVERAGED_ROWS).any():
        means[is_small] = _average_neighbors(rows, labels, members[is_small])
    return choose_prototypes(Euclidean(), rows, labels, means, labels[members], is_private=True)


def fit_pooled_means(rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Average the parts of each cluster in random Voronoi cells, and pool the small parts.

    Unlike `fit_local_means`, it adds nothing for misclassified rows, which are many in wide data.
    If a pool is too small as well, the rows nearest to its mean are averaged.

    Parameters
    ----------
    rows : float array of shape (n_rows, n_features)
        Without duplicates.
    labels : int array of shape (n_rows,)
        Non-negative.

    Returns
    -------
    prototypes : array of shape (n_prototypes, n_features), with the dtype of `rows`
    members : int array of shape (n_prototypes,)
        The index of a row of each prototype's cluster.
    """
    _, parts, sizes = np.unique(
        _split_by_cells(rows, labels), return_inverse=True, return_counts=True
    )
    pooled = np.where(sizes[parts] < MIN_AVERAGED_ROWS, -1 - labels, parts)
    _, members, groups = np.unique(pooled, return_index=True, return_inverse=True)
    means = group_centres(rows, groups).astype(rows.dtype)
    if (is_small := np.bincount(groups) < MIN_AVERAGED_ROWS).any():
        neighbors = nearest(Euclidean(), means[is_small], rows, MIN_AVERAGED_ROWS)
        means[is_small] = rows[neighbors.indices].mean(axis=1)
    return means, members


def displace_from_rows(points: Floats, rows: Floats) -> Floats:
    """Move each point that coincides with a row a part of the way to the next nearest row.

    Parameters
    ----------
    points : float array of shape (n_points, n_features)
        Means of `rows`. One coincides with a row if its group has no other, or on a regular grid.
    rows : float array of shape (n_rows, n_features)
        Without duplicates.

    Returns
    -------
    float array of shape (n_points, n_features)
    """
    indices, distances = nearest(Euclidean(), points, rows, 2)
    is_coincident = distances[:, :1] < COINCIDENCE_RATIO * distances[:, -1:]
    return np.where(is_coincident, points + DISPLACEMENT * (rows[indices[:, -1]] - points), points)


def find_nearest_prototypes(
    similarity: Similarity, rows: Floats, prototypes: Floats, n_centers: int, distance_factor: float
) -> Ints:
    """Find the nearest prototype of each row.

    Parameters
    ----------
    similarity : Similarity
    rows : float array of shape (n_rows, n_features)
    prototypes : float array of shape (n_prototypes, n_features)
        As `choose_prototypes` returns them.
    n_centers : int
        The number of leading prototypes that are centers.
    distance_factor : float
        Multiplies the distances to the other prototypes.

    Returns
    -------
    indices : int array of shape (n_rows,)
    """
    closest, distance = nearest(similarity, rows, prototypes[:n_centers])
    if len(prototypes) > n_centers:
        boundary = nearest(similarity, rows, prototypes[n_centers:])
        is_nearer = distance_factor * boundary.distances < distance
        np.copyto(closest, n_centers + boundary.indices, where=is_nearer)
    return closest[:, 0]


def _split_by_cells(rows: Floats, labels: Ints) -> Ints:
    """Return one code for each intersection of a cluster with a random Voronoi cell."""
    n_cells = min(MAX_CELLS, len(rows) // ROWS_PER_CELL + 1)
    cells = nearest(Euclidean(), rows, rows[subsample_indices(len(rows), n_cells)]).indices[:, 0]
    return labels * n_cells + cells


def _average_neighbors(rows: Floats, labels: Ints, indices: Ints) -> Floats:
    """Return the mean of each row at `indices` and the nearest other rows of its cluster."""
    means = np.empty((len(indices), rows.shape[1]))
    for label in np.unique(labels[indices]):
        members, is_selected = rows[labels == label], labels[indices] == label
        neighbors = nearest(Euclidean(), rows[indices[is_selected]], members, MIN_AVERAGED_ROWS)
        means[is_selected] = members[neighbors.indices].mean(axis=1)
    return means
