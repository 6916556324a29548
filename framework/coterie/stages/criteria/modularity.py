"""Merging by modularity (Newman and Girvan, 2004), as in Paris (Bonald et al., 2018)."""

from typing import Any

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.parameters import FLAG
from coterie.stages.base import Context, Stage, current_context
from coterie.stages.criteria.protocol import Clusters, MemberScorer
from coterie.stages.criteria.ward import WardLinkage
from coterie.stages.graphs import SharedNeighbors
from coterie.stages.similarities import Euclidean, Similarity


@frozen
class Modularity(Stage):
    """The weight between two clusters, divided by the weight that is expected by chance.

    The expected weight is ``volume_a * volume_b / total_volume``, where a volume is the sum of the
    degrees of the rows in the fit's graph. The score is the highest resolution at which the merge
    increases modularity, so a threshold of 1 stops at the maximum of ordinary modularity.

    Parameters
    ----------
    compact : bool, default=False
        Whether to divide the score by Ward's distance. Small and near clusters then merge sooner,
        so that fewer small, weakly connected groups remain at a given number of clusters.
    """

    takes_distances = False

    compact: bool = field(default=False, validator=FLAG)

    def conflict(self, other: Any) -> str | None:
        if self.compact and isinstance(other, Similarity) and not isinstance(other, Euclidean):
            return "compact=True needs Euclidean distances"
        return None

    def prepare(self, rows: Rows, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        degrees = _compute_degrees(rows, similarity)
        volumes = np.array([degrees[indices].sum() for indices in clusters.members])
        total_volume = volumes.sum()
        ward = WardLinkage().prepare(rows, similarity, clusters) if self.compact else None

        def score_merges(cluster: int, others: Ints, weights: Floats) -> Floats:
            volumes[cluster] = degrees[clusters.members[cluster]].sum()
            scores: Floats = weights * total_volume / (volumes[cluster] * volumes[others])
            if ward is None:
                return scores
            with np.errstate(divide="ignore"):
                return scores / np.abs(ward.function(cluster, others, weights))

        return MemberScorer(score_merges, "sum", is_local=True)


def _compute_degrees(rows: Rows, similarity: Similarity) -> Floats:
    """Return each row's total weight in the running fit's graph, which is "snn" by default."""
    graph = (current_context.get() or Context(rows)).stages.get("graph", SharedNeighbors())
    if isinstance(graph, SharedNeighbors):
        return np.asarray(graph.build_matrix(rows, similarity).sum(axis=1))
    first, second, weights = graph.edges(rows, np.arange(rows.shape[0]), similarity)
    return np.asarray(np.bincount(np.append(first, second), np.tile(weights, 2), rows.shape[0]))
