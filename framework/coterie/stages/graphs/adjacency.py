"""Edges between groups that share a border."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.stages.base import Stage
from coterie.stages.graphs.centre_distance import CentreDistance
from coterie.stages.graphs.protocol import Edges
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Similarity, nearest

MIN_DISTANCE_RATIO = 1e-3  # keeps the weight of a row on another group's center finite


@frozen
class Adjacency(Stage):
    """Weights two groups by the number of their rows whose nearest other center is the other's.

    Each row counts with the inverse of its distance from that center, relative to the median
    one, so a border in a dense region outweighs one in a valley. The edges of ``CentreDistance(2)``
    are added, with weights of at most 1, so the graph is connected.
    """

    accepts = frozenset({DataKind.NUMERIC})

    def edges(self, rows: Floats, groups: Ints, similarity: Similarity) -> Edges:
        centers = group_centres(rows, groups)
        closest = nearest(similarity, rows, centers, 2)
        is_own = closest.indices[:, 0] == groups
        nearest_other, distances = (np.where(is_own, each[:, -1], each[:, 0]) for each in closest)
        ratios = (distances / (np.median(distances) or 1)).clip(min=MIN_DISTANCE_RATIO)
        backbone = CentreDistance(2).edges(centers, np.arange(len(centers)), similarity)
        return Edges.summed(
            np.append(groups, backbone.first),
            np.append(nearest_other, backbone.second),
            np.append(1 / ratios, backbone.weights),
        )
