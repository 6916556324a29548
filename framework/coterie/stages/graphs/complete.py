"""The graphs that derive from the distances between all pairs."""

from typing import Self

from attrs import field, frozen

from coterie.arrays import Ints, Rows
from coterie.errors import DataError
from coterie.parameters import COUNT
from coterie.stages.base import Context
from coterie.stages.graphs.distance import DistanceGraph
from coterie.stages.graphs.pairwise import PairwiseDistances
from coterie.stages.graphs.protocol import Edges
from coterie.stages.similarities import Similarity


@frozen
class CompleteGraph(DistanceGraph):
    """Joins every pair of groups, or every stored pair of a sparse precomputed matrix."""

    def measure_pairs(self, rows: Rows, groups: Ints, similarity: Similarity) -> PairwiseDistances:
        """Describe the graph without computing it, so that a linkage need not store its edges.

        Parameters
        ----------
        rows, groups, similarity
            As for `Graph.edges`.

        Returns
        -------
        distances : PairwiseDistances
        """
        return PairwiseDistances(rows, groups, similarity)

    def compute_lengths(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        return self.measure_pairs(rows, groups, similarity).to_edges()


@frozen
class MutualReachability(CompleteGraph):
    """The complete graph of HDBSCAN, in which the rows of sparse regions are far from all others.

    The length of an edge is the maximum of the distance and of the core distances of its two ends
    (Campello, Moulavi and Sander, 2013).

    Parameters
    ----------
    min_samples : int, default=5
        The core distance of a row is the distance to its `min_samples`-th nearest row, counting
        itself, as in scikit-learn.
    """

    min_samples: int = field(default=5, validator=COUNT)

    def resolve(self, context: Context) -> Self:
        if self.min_samples > (n_rows := context.rows.shape[0]):
            raise DataError(
                f"min_samples={self.min_samples} is more than the number of rows "
                f"(n_samples={n_rows}). Decrease min_samples."
            )
        return self

    def measure_pairs(self, rows: Rows, groups: Ints, similarity: Similarity) -> PairwiseDistances:
        return PairwiseDistances(rows, groups, similarity, self.min_samples)


@frozen
class SpanningTree(DistanceGraph):
    """A minimum spanning tree of the complete graph, with its edges in order of length."""

    def compute_lengths(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        return PairwiseDistances(rows, groups, similarity).to_spanning_tree()
