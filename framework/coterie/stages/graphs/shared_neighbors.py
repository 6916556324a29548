"""Edges weighted by shared nearest neighbors."""

import numpy as np
from attrs import field, frozen
from scipy.sparse import triu

from coterie.arrays import Ints, Rows
from coterie.neighbors.communities import WeightMatrix, contract_graph
from coterie.neighbors.self_search import drop_self
from coterie.neighbors.shared import weight_shared_neighbors
from coterie.parameters import COUNT
from coterie.stages.base import Stage
from coterie.stages.graphs.protocol import Edges
from coterie.stages.searches import N_SHARED_NEIGHBORS, build_shared_graph
from coterie.stages.similarities import Euclidean, Similarity, nearest


@frozen
class SharedNeighbors(Stage):
    """The shared-nearest-neighbor graph (Jarvis and Patrick, 1973; Levine et al., 2015).

    Each row has an edge to each of its nearest neighbors. Its weight is the Jaccard similarity of
    the two rows' neighborhoods, which include the rows themselves. Two groups have the sum of the
    weights between their rows. Euclidean neighbors come from the fit's "search" stage.

    Parameters
    ----------
    n_neighbors : int, default=15
    """

    n_neighbors: int = field(default=N_SHARED_NEIGHBORS, validator=COUNT)

    def build_matrix(self, rows: Rows, similarity: Similarity) -> WeightMatrix:
        """Compute the weights between single rows.

        Parameters
        ----------
        rows : array or CSR array
        similarity : Similarity

        Returns
        -------
        CSR array of shape (n_rows, n_rows)
        """
        if isinstance(similarity, Euclidean):
            return build_shared_graph(rows, self.n_neighbors)
        indices, distances = drop_self(*nearest(similarity, rows, rows, self.n_neighbors + 1))
        return weight_shared_neighbors(indices, np.isfinite(distances))

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        upper = triu(contract_graph(self.build_matrix(rows, similarity), groups), 1, format="coo")
        return Edges.summed(upper.row.astype(np.int64), upper.col.astype(np.int64), upper.data)
