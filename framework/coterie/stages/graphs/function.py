"""A plain function as a graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import field, frozen
from scipy.sparse import coo_array, issparse

from coterie.arrays import Ints, Rows
from coterie.errors import ParameterError
from coterie.parameters import OneOf
from coterie.stages.graphs.distance import DistanceGraph
from coterie.stages.graphs.protocol import Edges
from coterie.stages.similarities import Similarity


@frozen
class FunctionGraph(DistanceGraph):
    """A graph from a function.

    Parameters
    ----------
    function : callable
        ``function(rows, groups)`` returns a dense or sparse matrix of shape (n_groups, n_groups).
        The weight of a pair is the larger of its two entries, and it is an edge if that is
        positive.
    returns : {"affinities", "distances"}, default="affinities"
        With "distances", each finite or stored entry is an edge, and the smaller of two counts.
    """

    function: Callable[[Rows, Ints], Any]
    returns: str = field(default="affinities", validator=OneOf("affinities", "distances"))

    @property
    def has_distances(self) -> bool:
        return self.returns == "distances"

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        if self.has_distances:
            return super().edges(rows, groups, similarity)
        matrix = coo_array(self._compute_matrix(rows, groups), dtype=float)
        has_negative_weights = (matrix.data < 0).any()
        matrix = coo_array(matrix.maximum(matrix.T))
        is_edge = (matrix.row < matrix.col) & (matrix.data > 0)
        if has_negative_weights and not is_edge.any():
            raise ParameterError(
                "The graph function returned negative weights and no positive ones. Return "
                'positive affinities, or distances with returns="distances".'
            )
        first, second = (indices[is_edge].astype(np.int64) for indices in (matrix.row, matrix.col))
        return Edges(first, second, matrix.data[is_edge])

    def compute_lengths(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        matrix = self._compute_matrix(rows, groups)
        if issparse(matrix):
            stored: Any = coo_array(matrix)
            return Edges.from_lengths(stored.row, stored.col, stored.data.astype(float))
        first, second = np.indices(np.shape(matrix)).reshape(2, -1)
        return Edges.from_lengths(first, second, np.asarray(matrix, dtype=float).ravel())

    def _compute_matrix(self, rows: Rows, groups: Ints) -> Any:
        matrix, n_groups = self.function(rows, groups), int(groups.max()) + 1
        if np.shape(matrix) != (n_groups, n_groups):
            raise ParameterError(
                f"A graph function must return a weight for each pair of the {n_groups} groups, "
                f"not a matrix of shape {np.shape(matrix)}."
            )
        return matrix
