"""Edges from the nearest neighbors of the rows."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.parameters import COUNT
from coterie.stages.graphs.distance import DistanceGraph
from coterie.stages.graphs.protocol import Edges
from coterie.stages.similarities import Similarity, nearest


@frozen
class Neighbours(DistanceGraph):
    """Weights two groups by the number of k-nearest-neighbor edges between their rows.

    For a linkage, the weight is the length of the shortest of those edges. It supports every
    similarity.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of neighbors of each row.
    """

    n_neighbors: int = field(default=15, validator=COUNT)

    def edges(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        first, second, lengths = self._list_pairs(rows, groups, similarity)
        return Edges.summed(first, second, np.ones(len(lengths)))

    def compute_lengths(self, rows: Rows, groups: Ints, similarity: Similarity) -> Edges:
        return Edges.from_lengths(*self._list_pairs(rows, groups, similarity))

    def _list_pairs(
        self, rows: Rows, groups: Ints, similarity: Similarity
    ) -> tuple[Ints, Ints, Floats]:
        """Return the groups at both ends of each row's edges, and the lengths."""
        indices, distances = nearest(similarity, rows, rows, self.n_neighbors + 1)
        sources, ranks = np.nonzero(distances < np.inf)
        return groups[sources], groups[indices[sources, ranks]], distances[sources, ranks]
