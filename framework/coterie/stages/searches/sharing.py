"""The neighbors that the stages of one fit share."""

import numpy as np
from attrs import evolve

from coterie.arrays import Ints, Rows
from coterie.neighbors import Neighbors, find_nearest_points
from coterie.neighbors.communities import WeightMatrix
from coterie.neighbors.shared import weight_shared_neighbors
from coterie.stages.base import Context, current_context
from coterie.stages.searches.euclidean import ApproximateSearch

N_SHARED_NEIGHBORS = 15  # 10 fragments real clusters, and 30 joins small ones


def find_neighbors(rows: Rows, n_neighbors: int) -> Neighbors:
    """Find each row's nearest neighbors with the "search" stage of the running fit.

    The default search is "approximate". The last result is kept in the fit's context, and serves
    every later call with the same `rows` object and no more neighbors.

    Parameters
    ----------
    rows : array or CSR array of shape (n_samples, n_features)
    n_neighbors : int
        It is reduced to n_samples - 1 if it is larger.

    Returns
    -------
    Neighbors
    """
    context = current_context.get() or Context(rows)
    k = min(n_neighbors, rows.shape[0] - 1)
    cached_rows, neighbors = context.cache.get("neighbors", (None, None))
    if cached_rows is not rows or neighbors.indices.shape[1] < k:
        search = context.stages.get("search", ApproximateSearch())
        neighbors = search.find_neighbors(rows, k, context.rng("search"))
        context.cache["neighbors"] = rows, neighbors
        if neighbors.recall < 1:
            context.notes.append(
                f"The approximate search found {neighbors.recall:.0%} of the true neighbors."
            )
    indices, distances, recall = neighbors
    return Neighbors(indices[:, :k], distances[:, :k], recall)


def restrict_context(context: Context, members: Ints) -> Context:
    """Create the context of some rows, which reuses their neighbors among each other.

    Parameters
    ----------
    context : Context
        With dense, distinct rows.
    members : int array
        The indices of the rows to keep, in increasing order.

    Returns
    -------
    Context
        With notes and a cache of its own.
    """
    restricted = evolve(context, rows=context.rows[members], notes=[], cache={})
    cached_rows, neighbors = context.cache.get("neighbors", (None, None))
    if cached_rows is context.rows and (k := neighbors.indices.shape[1]) < len(members):
        new_indices = np.full(len(cached_rows), -1)
        new_indices[members] = np.arange(len(members))
        indices, distances = new_indices[neighbors.indices[members]], neighbors.distances[members]
        if (is_cut := (indices < 0).any(axis=1)).any():
            found = find_nearest_points(restricted.rows[is_cut], restricted.rows, k + 1)
            indices[is_cut], distances[is_cut] = (each[:, 1:] for each in found)
        restricted.cache["neighbors"] = restricted.rows, Neighbors(indices, distances)
    return restricted


def build_shared_graph(rows: Rows, n_neighbors: int = N_SHARED_NEIGHBORS) -> WeightMatrix:
    """Compute the weights of the Euclidean "snn" graph, once for the running fit.

    Parameters
    ----------
    rows : array or CSR array of shape (n_samples, n_features)
    n_neighbors : int, default=15

    Returns
    -------
    CSR array of shape (n_samples, n_samples)
    """
    cache, key = (current_context.get() or Context(rows)).cache, f"snn-{n_neighbors}"
    if key not in cache or cache[key][0] is not rows:
        cache[key] = rows, weight_shared_neighbors(find_neighbors(rows, n_neighbors).indices)
    graph: WeightMatrix = cache[key][1]
    return graph
