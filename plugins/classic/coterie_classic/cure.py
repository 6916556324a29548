"""CURE (Guha, Rastogi and Shim, 1998): linkage between a few representatives of each cluster."""

import numpy as np
from attrs import field, frozen

from coterie import Slot
from coterie.arrays import Floats, Ints
from coterie.data import DataKind
from coterie.engines import Agglomeration
from coterie.parameters import COUNT, FRACTION
from coterie.stages.criteria import Clusters, Linkage, MemberScorer
from coterie.stages.similarities import Similarity


@frozen
class CureLinkage(Linkage):
    """The minimum distance between the representatives of two clusters.

    The representatives are scattered members, each moved toward the centroid of its cluster.

    Parameters
    ----------
    n_representatives : int, default=10
        The maximum number for one cluster.
    shrinkage : float in [0, 1], default=0.3
        The fraction of its distance to the centroid by which a representative moves.
    """

    accepts = frozenset({DataKind.NUMERIC})

    n_representatives: int = field(default=10, validator=COUNT)
    shrinkage: float = field(default=0.3, validator=FRACTION)

    def prepare(self, rows: Floats, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        # Each representative is stored at the index of a member. An unused index has the owner -1.
        points, owners = np.empty_like(rows), np.full(len(rows), -1)

        def update_representatives(cluster: int) -> Floats:
            members = clusters.members[cluster]
            selected = self._select_representatives(rows[members], similarity)
            used, unused = np.split(members, [len(selected)])
            points[used], owners[used], owners[unused] = selected, cluster, -1
            return selected

        def score_merges(cluster: int, others: Ints, weights: Floats) -> Floats:
            own, candidates = update_representatives(cluster), np.isin(owners, others)
            distances = similarity.distances(own, points[candidates]).min(axis=0)
            scores = np.full(len(clusters.sizes), -np.inf)
            np.maximum.at(scores, owners[candidates], -distances)
            return scores[others]

        for cluster in range(len(clusters.sizes)):
            update_representatives(cluster)
        return MemberScorer(score_merges, is_local=True)

    def _select_representatives(self, members: Floats, similarity: Similarity) -> Floats:
        """Return the shrunken points of a farthest-first traversal that starts at the centroid."""
        centroid = members.mean(axis=0, keepdims=True)
        if len(members) > self.n_representatives:
            selected = [similarity.distances(centroid, members).argmax()]
            while len(selected) < self.n_representatives:
                gaps = similarity.distances(members[selected], members).min(axis=0)
                selected.append(gaps.argmax())
            members = members[selected]
        shrunken: Floats = members + self.shrinkage * (centroid - members)
        return shrunken


class CURE(Agglomeration):
    """CURE: agglomerative clustering by scattered representatives that shrink toward the centroid.

    It lies between single linkage, which finds any shape, and centroid linkage, which tolerates
    noise.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the cut with the highest silhouette is selected.
    n_representatives : int, default=10
        The maximum number of representatives of a cluster.
    shrinkage : float in [0, 1], default=0.3
        The paper's alpha: the fraction of its distance to the centroid by which a representative
        moves. 1 is centroid linkage.
    sample_size : int or None, default=2500
        The maximum number of rows to cluster, as time and memory grow with its square. The other
        rows are labeled by their nearest clustered row.
    similarity, partitioner, graph, merge, stop, random_state, n_jobs
        As for `coterie.engines.Agglomeration`.

    Examples
    --------
    >>> CURE(2).fit_predict([[0], [1], [2], [7], [8]]).tolist()
    [0, 0, 0, 1, 1]
    """

    stage_slots = {
        **Agglomeration.stage_slots,
        "merge": Slot(
            "merge", shorthands={"n_representatives": "n_representatives", "shrinkage": "shrinkage"}
        ),
        "stop": Slot("merge-stop", "best-score", {"n_clusters": "n_clusters"}),
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_representatives: int = 10,
        shrinkage: float = 0.3,
        sample_size: int | None = 2500,
        similarity: object = "euclidean",
        partitioner: object = "singletons",
        graph: object = "complete",
        merge: object = "cure",
        stop: object = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_representatives = n_representatives
        self.shrinkage = shrinkage
        self.sample_size = sample_size
        self.similarity = similarity
        self.partitioner = partitioner
        self.graph = graph
        self.merge = merge
        self.stop = stop
        self.random_state = random_state
        self.n_jobs = n_jobs
