"""k-nearest-neighbor estimates of density and intrinsic dimension."""

import math
from typing import NamedTuple, Self

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.neighbors.euclidean import find_nearest_points

MIN_DISTANCE = 1e-9  # relative to the largest distance; keeps the density of duplicates finite


class NeighborGraph(NamedTuple):
    """A k-nearest-neighbor graph without self-loops.

    Attributes
    ----------
    indices : int array of shape (n_samples, k)
        Each row's neighbors, by increasing distance.
    distances : float array of shape (n_samples, k)
        The distances to them, divided by the largest distance in the graph.
    dimension : float
        The estimated intrinsic dimension of the rows.
    """

    indices: Ints
    distances: Floats
    dimension: float

    @classmethod
    def from_neighbors(cls, indices: Ints, distances: Floats, n_features: int) -> Self:
        """Normalize the distances of a neighbor search, and estimate the dimension.

        Parameters
        ----------
        indices, distances : arrays of shape (n_samples, k)
            Each row's neighbors by increasing distance, without the row itself.
        n_features : int
            The upper bound of the dimension.

        Returns
        -------
        NeighborGraph
        """
        distances = np.maximum(distances / (distances.max(initial=0) or 1), MIN_DISTANCE)
        if not distances.size:
            return cls(indices, distances, float(n_features))
        # In d dimensions, twice as many neighbors lie within 2^(1/d) times the distance.
        log_ratio = np.log(distances[:, -1] / distances[:, (distances.shape[1] - 1) // 2]).mean()
        dimension = float(np.clip(math.log(2) / max(log_ratio, MIN_DISTANCE), 1, n_features))
        return cls(np.ascontiguousarray(indices), distances, dimension)

    def estimate_log_density(self, n_neighbors: int) -> Floats:
        """Estimate the log density at each row from its neighbors' squared distances.

        The distance to the j-th neighbor is proportional to (j / density) ^ (1 / dimension).

        Parameters
        ----------
        n_neighbors : int
            The number of neighbors to use, at most the number that the graph was built with.

        Returns
        -------
        float array of shape (n_samples,)
            The log density, up to a constant that is the same for every `n_neighbors`.
        """
        expected = (np.arange(1, n_neighbors + 1) ** (2 / self.dimension)).sum()
        observed = (self.distances[:, :n_neighbors] ** 2).sum(axis=1).clip(min=MIN_DISTANCE**2)
        return np.asarray(-self.dimension / 2 * np.log(observed / expected))


def surroundings(rows: Floats, n_neighbors: int) -> NeighborGraph:
    """Build the Euclidean k-nearest-neighbor graph of `rows`, and estimate their dimension.

    Parameters
    ----------
    rows : float array of shape (n_samples, n_features)
    n_neighbors : int
        The number of neighbors of each row. It is reduced to n_samples - 1 if it is larger.

    Returns
    -------
    NeighborGraph
        The named tuple (indices, distances, dimension).
    """
    indices, distances = find_nearest_points(rows, rows, min(n_neighbors + 1, len(rows)))
    return NeighborGraph.from_neighbors(indices[:, 1:], distances[:, 1:], rows.shape[1])
