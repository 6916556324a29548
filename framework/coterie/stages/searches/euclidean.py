"""The built-in searches."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Rows
from coterie.neighbors import Neighbors, find_approximate_neighbors, find_exact_neighbors
from coterie.parameters import FRACTION
from coterie.stages.base import Stage


@frozen
class ExactSearch(Stage):
    """Finds the true neighbors. With over 7 columns, its time is quadratic in the rows."""

    def find_neighbors(self, rows: Rows, n_neighbors: int, rng: np.random.Generator) -> Neighbors:
        return find_exact_neighbors(rows, n_neighbors)


@frozen
class ApproximateSearch(Stage):
    """Compares each row only with the rows of its nearest k-means cells, and measures its recall.

    Up to 4,096 rows, up to 7 columns and sparse rows are searched exactly. The cells are drawn with
    a fixed seed, because a few different neighbors can change the clusters of a graph.

    Parameters
    ----------
    min_recall : float, default=0.9
        The fraction of the true neighbors to find. It is missed if that takes over 32 cells a row.
    """

    min_recall: float = field(default=0.9, validator=FRACTION)

    def find_neighbors(self, rows: Rows, n_neighbors: int, rng: np.random.Generator) -> Neighbors:
        return find_approximate_neighbors(
            rows, n_neighbors, self.min_recall, np.random.default_rng(0)
        )
