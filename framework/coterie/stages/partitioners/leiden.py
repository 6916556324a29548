"""Overclustering by community detection."""

from typing import Literal, Self

import numpy as np
from attrs import evolve, field, frozen

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.neighbors.communities import find_communities
from coterie.parameters import AUTO, COUNT, POSITIVE
from coterie.stages.base import Context, Stage
from coterie.stages.searches import N_SHARED_NEIGHBORS, build_shared_graph

MIN_AUTO_RESOLUTION = 8.0  # about three groups for each community of ordinary modularity
RESOLUTION_PER_CLUSTER = 0.25  # the number of groups is at least four times the resolution


@frozen
class Leiden(Stage):
    """The communities of the Euclidean "snn" graph, by the Leiden algorithm. It is deterministic.

    Parameters
    ----------
    resolution : float or "auto", default="auto"
        A higher resolution gives smaller groups, and 1 maximizes ordinary modularity. "auto" is 8,
        or a quarter of `n_clusters` if that is more, so that the groups are parts of clusters.
    n_neighbors : int, default=15
    """

    accepts = frozenset({DataKind.NUMERIC})

    resolution: float | Literal["auto"] = field(default="auto", validator=POSITIVE | AUTO)
    n_neighbors: int = field(default=N_SHARED_NEIGHBORS, validator=COUNT)

    def resolve(self, context: Context) -> Self:
        return evolve(self, resolution=self._choose_resolution(context.n_clusters or 0))

    def partition(self, rows: Floats, rng: np.random.Generator) -> Ints:
        graph = build_shared_graph(rows, self.n_neighbors)
        return find_communities(graph, self._choose_resolution(0))

    def _choose_resolution(self, n_clusters: int) -> float:
        if self.resolution != "auto":
            return self.resolution
        return max(MIN_AUTO_RESOLUTION, RESOLUTION_PER_CLUSTER * n_clusters)
