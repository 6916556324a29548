"""Graphs whose weights are distances."""

import numpy as np

from coterie.arrays import Ints, Rows
from coterie.stages.base import Stage
from coterie.stages.graphs.protocol import Edges, Graph
from coterie.stages.similarities import Similarity


class DistanceGraph(Stage):
    """The base class of graphs whose edges have lengths.

    A subclass implements `compute_lengths`. For the stages that need affinities, an edge of length
    d has the weight 1 / (1 + d / mean length).
    """

    @property
    def has_distances(self) -> bool:
        """Whether the graph implements `compute_lengths` under its current parameters."""
        return True

    def compute_lengths(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        """Compute the edges between groups, weighted by their lengths.

        Parameters
        ----------
        rows, groups, similarity
            As for `Graph.edges`.

        Returns
        -------
        edges : Edges
            With finite, non-negative weights.
        """
        raise NotImplementedError

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        first, second, lengths = self.compute_lengths(rows, groups, similarity)
        scale = lengths.mean() if lengths.any() else 1
        return Edges(first, second, 1 / (1 + lengths / scale))


def has_distances(graph: Graph) -> bool:
    """Return whether the edges of `graph` have lengths."""
    return isinstance(graph, DistanceGraph) and graph.has_distances


def measure_edges(graph: Graph, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
    """Compute the edges of any graph, with weights that are lower for closer groups.

    Parameters
    ----------
    graph : Graph
    rows, groups, similarity
        As for `Graph.edges`.

    Returns
    -------
    edges : Edges
        Weighted by their lengths or, if the graph has only affinities, by the negated affinities.
    """
    if isinstance(graph, DistanceGraph) and graph.has_distances:
        return graph.compute_lengths(rows, groups, similarity)
    first, second, affinities = graph.edges(rows, groups, similarity)
    return Edges(first, second, np.negative(affinities, dtype=float))
