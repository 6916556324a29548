"""Edges weighted by the distance between group centers."""

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints
from coterie.compute import require_memory
from coterie.data import DataKind
from coterie.parameters import COUNT, NONE
from coterie.stages.graphs.connectivity import bridges
from coterie.stages.graphs.distance import DistanceGraph
from coterie.stages.graphs.protocol import Edges
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Similarity, nearest

BYTES_PER_PAIR = 100  # two indices and a length, and the copies that sorting makes


@frozen
class CentreDistance(DistanceGraph):
    """The k-nearest-neighbor graph of the group centers, with `bridges` to make it connected.

    Parameters
    ----------
    n_neighbors : int or None, default=15
        The number of neighbors of each center. None creates the complete graph.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_neighbors: int | None = field(default=15, validator=COUNT | NONE)

    def compute_lengths(self, rows: Floats, groups: Ints, similarity: Similarity) -> Edges:
        centers = group_centres(rows, groups)
        n_groups = len(centers)
        k = min((self.n_neighbors or n_groups) + 1, n_groups)
        require_memory(
            BYTES_PER_PAIR * n_groups * k,
            f"A centre-distance graph of {n_groups:,} groups",
            "Lower the graph's n_neighbors, or use fewer groups.",
        )
        neighbors = nearest(similarity, centers, centers, k)
        pairs = np.column_stack([np.repeat(np.arange(n_groups), k), neighbors.indices.ravel()])
        bridge_pairs, bridge_lengths = bridges(similarity, centers, pairs)
        first, second = np.vstack([pairs, bridge_pairs]).T
        return Edges.from_lengths(first, second, np.append(neighbors.distances, bridge_lengths))
