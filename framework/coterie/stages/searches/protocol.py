"""The protocol of neighbor searches."""

from typing import Protocol, runtime_checkable

import numpy as np

from coterie.arrays import Rows
from coterie.neighbors import Neighbors


@runtime_checkable
class NeighborSearch(Protocol):
    """Finds the nearest neighbors of each row among the other rows."""

    def find_neighbors(self, rows: Rows, n_neighbors: int, rng: np.random.Generator) -> Neighbors:
        """Find the neighbors of every row.

        Parameters
        ----------
        rows : array or CSR array of shape (n_samples, n_features)
        n_neighbors : int
            Less than n_samples.
        rng : numpy.random.Generator

        Returns
        -------
        Neighbors
        """
