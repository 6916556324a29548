"""The shared-nearest-neighbor graph (Jarvis and Patrick, 1973; Levine et al., 2015)."""

import numpy as np
from scipy.sparse import csr_array

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import kernel
from coterie.neighbors.communities import WeightMatrix


def weight_shared_neighbors(neighbors: Ints, is_edge: Bools | bool = True) -> WeightMatrix:
    """Weight each k-nearest-neighbor edge by the Jaccard similarity of its ends' neighborhoods.

    A row's neighborhood includes the row, so every weight is positive.

    Parameters
    ----------
    neighbors : int array of shape (n_samples, k)
        The neighbors of each row, without the row itself.
    is_edge : Boolean array of shape (n_samples, k), optional
        False for the neighbors that get no edge.

    Returns
    -------
    CSR array of shape (n_samples, n_samples)
        Symmetric. Two rows are adjacent if either is a neighbor of the other.
    """
    n_rows, k = neighbors.shape
    neighbors = np.ascontiguousarray(neighbors)
    weights = (_compute_jaccard(neighbors) * is_edge).ravel()
    directed = csr_array((weights, neighbors.ravel(), np.arange(n_rows + 1) * k), (n_rows, n_rows))
    return csr_array(directed.maximum(directed.T))


@kernel
def _compute_jaccard(neighbors: Ints) -> Floats:
    """Return each edge's weight. ``owners[other] == row`` marks the neighborhood of `row`."""
    n_rows, k = neighbors.shape
    owners, weights = np.full(n_rows, -1), np.empty((n_rows, k))
    for row in range(n_rows):
        owners[row] = row
        for other in neighbors[row]:
            owners[other] = row
        for rank, other in enumerate(neighbors[row]):
            n_shared = 1
            for candidate in neighbors[other]:
                n_shared += owners[candidate] == row
            weights[row, rank] = n_shared / (2 * (k + 1) - n_shared)
    return weights
