"""The reassignment of single rows between clusters that were merged from whole groups."""

from functools import partial

import numpy as np
from sklearn.preprocessing import normalize

from coterie.arrays import Floats, Ints
from coterie.neighbors import compute_modularity, find_nearest_points, propagate_labels
from coterie.stages.partitioners import group_centres
from coterie.stages.searches import build_shared_graph

N_KMEANS_STEPS = 3  # from a good partition; further steps move few rows


def refine_levels(points: Floats, levels: Ints, level: int, uses_angles: bool) -> Ints:
    """Move the rows on the boundaries of one level, and keep the levels nested.

    Each row takes the cluster that its neighbors vote for. The topics of embeddings are close to
    spherical, so if `uses_angles`, spherical k-means precedes the vote unless that decreases the
    modularity.

    Parameters
    ----------
    points : float array of shape (n_points, n_features)
    levels : int array of shape (n_levels, n_points)
        Nested labels, from coarse to fine.
    level : int
        The index of the level to refine. None of its clusters is emptied.
    uses_angles : bool
        Whether `points` have unit length.

    Returns
    -------
    int array of shape (n_levels, n_points)
    """
    graph, starts = build_shared_graph(points), [levels[level]]
    if uses_angles:
        starts.append(_run_kmeans(points, levels[level]))
    candidates = (_keep_clusters(each, propagate_labels(graph, each)) for each in starts)
    labels = max(candidates, key=partial(compute_modularity, graph.tocoo()))
    return _move_to_leaves(points, levels, level, labels)


def _run_kmeans(points: Floats, labels: Ints) -> Ints:
    """Return `labels` after a few steps of spherical k-means."""
    for _ in range(N_KMEANS_STEPS):
        centers = normalize(group_centres(points, labels)).astype(points.dtype)
        labels = _keep_clusters(labels, find_nearest_points(points, centers, 1).indices[:, 0])
    return labels


def _keep_clusters(labels: Ints, new_labels: Ints) -> Ints:
    """Return `new_labels`, with the old label for each row whose cluster would be empty."""
    while (is_emptied := ~np.isin(labels, new_labels, kind="table")).any():
        new_labels = np.where(is_emptied, labels, new_labels)
    return new_labels


def _move_to_leaves(points: Floats, levels: Ints, level: int, labels: Ints) -> Ints:
    """Give each row whose label changed the levels of the nearest leaf in its new cluster."""
    leaves, centers = levels[-1].copy(), group_centres(points, levels[-1])
    leaf_levels = levels[:, np.unique(leaves, return_index=True)[1]]
    moved = np.flatnonzero(labels != levels[level])
    for label in np.unique(labels[moved]):
        rows, options = moved[labels[moved] == label], np.flatnonzero(leaf_levels[level] == label)
        leaves[rows] = options[find_nearest_points(points[rows], centers[options], 1).indices[:, 0]]
    return leaf_levels[:, leaves]
