"""Edges that connect the components of a graph."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from coterie.arrays import Floats, Ints
from coterie.stages.similarities import Similarity, nearest


def bridges(similarity: Similarity, points: Floats, pairs: Ints) -> tuple[Ints, Floats]:
    """Find the shortest edges that make a graph connected, by Borůvka's algorithm.

    Parameters
    ----------
    similarity : Similarity
    points : float array of shape (n_points, n_features)
    pairs : int array of shape (n_edges, 2)
        The existing edges.

    Returns
    -------
    new_pairs : int array of shape (n_bridges, 2)
    lengths : float array of shape (n_bridges,)
    """
    n_initial, lengths = len(pairs), np.empty(0)
    while True:
        graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(points),) * 2)
        n_components, components = connected_components(graph, directed=False)
        if n_components == 1:
            return pairs[n_initial:], lengths
        targets, distances = _find_nearest_external(similarity, points, components.astype(np.int64))
        order = np.argsort(distances, kind="stable")
        sources = order[np.unique(components[order], return_index=True)[1]]
        new_pairs = np.sort(np.column_stack([sources, targets[sources]]))
        new_pairs, distinct = np.unique(new_pairs, axis=0, return_index=True)
        pairs = np.vstack([pairs, new_pairs])
        lengths = np.append(lengths, distances[sources[distinct]])


def _find_nearest_external(
    similarity: Similarity, points: Floats, components: Ints
) -> tuple[Ints, Floats]:
    """Return the index of, and distance to, each point's nearest point in another component.

    Any two component indices differ in some bit, so two searches for each bit cover all pairs.
    """
    targets, distances = np.empty(len(points), np.int64), np.full(len(points), np.inf)
    for bit in range(int(components.max()).bit_length()):
        ones, zeros = np.flatnonzero(components >> bit & 1), np.flatnonzero(~components >> bit & 1)
        for queries, candidates in ((ones, zeros), (zeros, ones)):
            neighbors = nearest(similarity, points[queries], points[candidates])
            is_nearer = neighbors.distances[:, 0] <= distances[queries]
            targets[queries[is_nearer]] = candidates[neighbors.indices[is_nearer, 0]]
            distances[queries[is_nearer]] = neighbors.distances[is_nearer, 0]
    return targets, distances
