"""The kNN graph and the density estimates that the stages of auto-numeric share."""

from typing import NamedTuple

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.compute import normalize_labels
from coterie.neighbors import NeighborGraph, find_nearest_points
from coterie.stages.searches import find_neighbors

K_SMOOTH = 16  # neighbors in a low-variance density estimate, used at peaks
K_LOCAL = 8  # neighbors in a density estimate that resolves narrow valleys
K_EDGES = 12  # edges per row; enough to keep a randomly sampled curve connected
RANK_WEIGHTS = np.exp(-np.arange(K_EDGES) / 4)  # only high-rank edges cross a gap


class Neighborhoods(NamedTuple):
    """The `rows`, the fields of their `coterie.neighbors.NeighborGraph`, and two log densities."""

    rows: Floats
    indices: Ints
    distances: Floats
    dimension: float
    log_density: Floats
    smooth_log_density: Floats

    def find_cut_edges(self, groups: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the source, target and neighbor rank of each kNN edge between two `groups`."""
        sources, ranks = np.nonzero(groups[self.indices[:, :K_EDGES]] != groups[:, None])
        return sources, self.indices[sources, ranks], ranks


def assign_to_nearest(rows: Floats, labels: Ints, is_kept: Bools) -> Ints:
    """Return the label of each row's nearest row among `is_kept`, renumbered consecutively."""
    indices = find_nearest_points(rows, rows[is_kept], 1).indices[:, 0]
    return normalize_labels(labels[is_kept][indices])


def get_neighborhoods(rows: Floats) -> Neighborhoods:
    """Return the neighborhoods of at least two `rows`, from the search of the running fit."""
    indices, distances, _ = find_neighbors(rows, K_SMOOTH)
    graph = NeighborGraph.from_neighbors(indices, distances, rows.shape[1])
    return Neighborhoods(rows, *graph, *map(graph.estimate_log_density, (K_LOCAL, K_SMOOTH)))
