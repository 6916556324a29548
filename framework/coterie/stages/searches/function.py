"""A plain function as a search."""

import math
from collections.abc import Callable

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from coterie.arrays import Rows
from coterie.errors import ParameterError
from coterie.neighbors import Neighbors
from coterie.stages.base import Stage


@frozen
class FunctionSearch(Stage):
    """A search from a function, such as a call to another library's index. Its recall is NaN.

    Parameters
    ----------
    function : callable
        ``function(rows, n_neighbors)`` returns the indices and the distances of each row's
        neighbors, nearest first and without the row itself.
    """

    function: Callable[[Rows, int], tuple[ArrayLike, ArrayLike]]

    def find_neighbors(self, rows: Rows, n_neighbors: int, rng: np.random.Generator) -> Neighbors:
        indices, distances = map(np.asarray, self.function(rows, n_neighbors))
        n_rows = rows.shape[0]
        if not (
            indices.shape == distances.shape == (n_rows, n_neighbors)
            and indices.dtype.kind in "iu"
            and np.all((indices >= 0) & (indices < n_rows))
        ):
            raise ParameterError(
                f"A search function must return row indices from 0 to {n_rows - 1} and then "
                f"distances, both of shape {(n_rows, n_neighbors)}. It returned {indices.dtype} "
                f"values of shape {indices.shape} and distances of shape {distances.shape}."
            )
        return Neighbors(indices.astype(np.int64), distances.astype(np.float64), math.nan)
