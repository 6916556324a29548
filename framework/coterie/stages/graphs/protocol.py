"""The protocol of graphs."""

from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from coterie.arrays import Floats, Ints, Rows
from coterie.stages.similarities import Similarity


class Edges(NamedTuple):
    """An undirected, weighted edge list between groups.

    Attributes
    ----------
    first, second : int arrays of shape (n_edges,)
        Each pair occurs once, with ``first < second``.
    weights : float array of shape (n_edges,)
        Affinities, which are higher for closer groups, unless they are stated to be lengths.
    """

    first: Ints
    second: Ints
    weights: Floats

    @classmethod
    def summed(cls, first: Ints, second: Ints, weights: Floats) -> Self:
        """Create edges from pairs in any order. Repeated pairs are summed, and loops dropped.

        Parameters
        ----------
        first, second : int arrays of shape (n_pairs,)
        weights : float array of shape (n_pairs,)

        Returns
        -------
        edges : Edges
        """
        is_edge = first != second
        endpoints = np.minimum(first, second)[is_edge], np.maximum(first, second)[is_edge]
        size = int(endpoints[1].max(initial=0)) + 1
        total = coo_array((weights[is_edge], endpoints), shape=(size, size)).tocsr().tocoo()
        return cls(total.row.astype(np.int64), total.col.astype(np.int64), total.data.astype(float))

    @classmethod
    def from_lengths(cls, first: Ints, second: Ints, lengths: Floats) -> Self:
        """Create edges from pairs in any order, each with its minimum length.

        Parameters
        ----------
        first, second : int arrays of shape (n_pairs,)
        lengths : float array of shape (n_pairs,)
            Loops and pairs of infinite length are dropped.

        Returns
        -------
        edges : Edges
        """
        is_edge = (first != second) & (lengths < np.inf)
        low, high = np.sort(np.array([first, second], np.int64)[:, is_edge], axis=0)
        keys = low * (high.max(initial=0) + 1) + high
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        minima = np.minimum.reduceat(lengths[is_edge][order], starts)
        return cls(low[order[starts]], high[order[starts]], minima)

    def to_spanning_tree(self) -> Self:
        """Select the edges of a minimum spanning forest, with the weights as lengths.

        Returns
        -------
        edges : Edges
            Shortest first.
        """
        order, size = np.argsort(self.weights, kind="stable"), int(self.second.max(initial=0)) + 1
        ranks = np.arange(1.0, len(order) + 1)  # SciPy would ignore a length of 0
        matrix = coo_array((ranks, (self.first[order], self.second[order])), shape=(size, size))
        return self.select_edges(
            order[np.sort(minimum_spanning_tree(matrix).data).astype(np.int64) - 1]
        )

    def select_edges(self, indices: Ints) -> Self:
        """Return the edges at `indices`, in that order."""
        return type(self)(self.first[indices], self.second[indices], self.weights[indices])


@runtime_checkable
class Graph(Protocol):
    """Determines which groups may merge, and how close they are."""

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        """Compute the edges between groups.

        Parameters
        ----------
        rows : array or CSR array
            The encoded rows.
        groups : int array of shape (n_rows,)
            The group of each row, numbered consecutively from 0.
        similarity : Similarity

        Returns
        -------
        edges : Edges
            With positive affinities as weights.
        """
