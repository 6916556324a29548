"""Ward's minimum variance method (Ward, 1963)."""

from typing import Any, Self

import numpy as np
from attrs import frozen
from scipy.sparse import issparse

from coterie.arrays import Floats, Ints
from coterie.compute import passed_kernel
from coterie.errors import ParameterError
from coterie.stages.base import Context
from coterie.stages.criteria.linkage import Linkage
from coterie.stages.criteria.protocol import Clusters, MemberScorer
from coterie.stages.graphs import CompleteGraph, MutualReachability
from coterie.stages.partitioners import Singletons
from coterie.stages.similarities import Euclidean, Precomputed, Similarity


@passed_kernel
def _update_distance(
    ak: float, bk: float, ab: float, size_a: float, size_b: float, size_k: float
) -> float:
    squared = (size_a + size_k) * ak**2 + (size_b + size_k) * bk**2 - size_k * ab**2
    return float(np.sqrt(squared / (size_a + size_b + size_k)))


@frozen
class WardLinkage(Linkage):
    """Merges the two clusters whose union increases the sum of squared errors least.

    For sizes a and b, the distance is sqrt(2ab / (a + b)) times the Euclidean distance between the
    centroids. A sparse graph only restricts which clusters may merge.
    """

    combine = staticmethod(_update_distance)
    is_reducible = True

    def conflict(self, other: Any) -> str | None:
        if isinstance(other, Similarity) and not isinstance(other, Euclidean | Precomputed):
            return "it needs Euclidean distances"
        if isinstance(other, MutualReachability):
            return "it measures distances between centroids, and would ignore the core distances"
        return None

    def resolve(self, context: Context) -> Self:
        stages = context.stages
        if isinstance(stages["similarity"], Precomputed) and (
            issparse(context.rows)
            or not isinstance(stages["graph"], CompleteGraph)
            or not isinstance(stages.get("partitioner", Singletons()), Singletons)
        ):
            raise ParameterError(
                "merge='ward' has no centroids with similarity='precomputed', so it needs a dense "
                "matrix, graph='complete' and partitioner='singletons'. Pass the points instead, "
                "or use merge='average'."
            )
        return self

    def prepare(self, rows: Floats, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        members, sizes = clusters
        centroids = np.array([rows[indices].mean(axis=0) for indices in members])

        def score_merges(cluster: int, others: Ints, weights: Floats) -> Floats:
            centroids[cluster] = rows[members[cluster]].mean(axis=0)
            distances = np.linalg.norm(centroids[others] - centroids[cluster], axis=1)
            scores: Floats = -distances * np.sqrt(2 / (1 / sizes[cluster] + 1 / sizes[others]))
            return scores

        return MemberScorer(score_merges, is_local=True)
