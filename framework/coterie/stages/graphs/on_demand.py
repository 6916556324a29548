"""Graphs that are too large to store, whose weights are computed on demand."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy.sparse import csr_array, triu

from coterie.arrays import Ints, Rows
from coterie.compute import require_memory
from coterie.stages.graphs.protocol import Edges
from coterie.stages.similarities import Similarity

BYTES_PER_EDGE = 64  # the product, its upper triangle and the edges are in memory together


class Witnesses(NamedTuple):
    """A graph in which the weight of two rows is their number of common neighbors (witnesses).

    Attributes
    ----------
    kinds : int array of shape (n_rows,)
        The equivalence class of each row, numbered consecutively. The rows of a class, such as
        duplicates, are interchangeable.
    adjacency : Boolean CSR array of shape (n_classes, n_classes)
        Symmetric. A class that has any neighbor is also its own neighbor.
    ends_count : bool
        Whether two adjacent rows count as common neighbors of their own pair.
    """

    kinds: Ints
    adjacency: csr_array[np.bool_]
    ends_count: bool = True

    def edges(self, groups: Ints) -> Edges:
        """Compute and store the weights between groups, which are the sums over their rows.

        Parameters
        ----------
        groups : int array of shape (n_rows,)

        Returns
        -------
        edges : Edges
        """
        members = csr_array((np.ones(len(groups)), (groups, self.kinds)))
        neighbor_counts = members @ self.adjacency
        n_paths = np.square(np.bincount(neighbor_counts.indices), dtype=float).sum()
        require_memory(
            BYTES_PER_EDGE * min(n_paths, members.shape[0] ** 2) / 2,
            "The graph of common neighbors",
            "Set sample_size, or use fewer groups.",
        )
        weights = neighbor_counts.multiply(np.bincount(self.kinds)).tocsr() @ neighbor_counts.T
        if not self.ends_count:
            weights = weights - 2 * neighbor_counts @ members.T
        upper = triu(weights, k=1, format="coo")
        return Edges.summed(upper.row.astype(np.int64), upper.col.astype(np.int64), upper.data)


@runtime_checkable
class OnDemandGraph(Protocol):
    """A graph between single rows that an engine can traverse without storing its edges."""

    def witnesses(self, rows: Rows, similarity: Similarity) -> Witnesses:
        """Compute the adjacency from which the weights between single rows follow.

        Parameters
        ----------
        rows : array or CSR array
        similarity : Similarity

        Returns
        -------
        graph : Witnesses
        """
