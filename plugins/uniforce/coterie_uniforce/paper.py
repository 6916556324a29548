"""UniForCE as published."""

from typing import Any, Literal

import numpy as np
from attrs import evolve

from coterie import Slot
from coterie.engines import Forest
from coterie.parameters import COUNT
from coterie.stages import Context
from coterie.stages.partitioners import KMeans
from coterie_uniforce.global_kmeans import DEFAULT_N_GROUPS, GlobalKMeans


class PublishedUniForCE(Forest):
    """UniForCE exactly as Vardakas, Kalogeratos and Likas define it (arXiv 2312.11323).

    Global k-means++ computes the groups. All pairs are visited by increasing center distance, and
    a pair in different trees merges if most of 11 balanced samples pass Hartigan's dip test.

    Parameters
    ----------
    test : name, dict, stage or function, default="dip"
    n_subclusters : int, default=50
        The number of groups, K. On small data it is at most n // `min_size`.
    min_size : int, default=25
        The minimum group size, M. The rows of smaller groups are assigned to other groups.
    n_clusters, similarity, partitioner, graph, stop, sample_size, random_state, n_jobs
        As in `coterie.engines.Forest`, whose attributes it also has.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> PublishedUniForCE().fit(X).n_clusters_
    3
    """

    stage_slots = {
        **Forest.stage_slots,
        "partitioner": Slot("partitioner", "global-kmeans", {"n_groups": "n_subclusters"}),
        "graph": Slot("graph", {"name": "centre-distance", "n_neighbors": None}),
        "test": Slot("test", "dip"),
    }

    rules = {**Forest.rules, "min_size": COUNT}

    pool = None
    walk = "edges-once"
    jitter = False

    def __init__(
        self,
        *,
        test: object = "dip",
        n_subclusters: int | Literal["auto"] = DEFAULT_N_GROUPS,
        min_size: int = 25,
        n_clusters: int | None = None,
        similarity: object = "euclidean",
        partitioner: object = "global-kmeans",
        graph: object = "auto",
        stop: object = "auto",
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.test = test
        self.n_subclusters = n_subclusters
        self.min_size = min_size
        self.n_clusters = n_clusters
        self.similarity = similarity
        self.partitioner = partitioner
        self.graph = graph
        self.stop = stop
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        super().resolve_stages(stages, context)
        partitioner = context.stages["partitioner"]
        limit = max(len(context.rows) // int(self.min_size), context.n_clusters or 1)
        if isinstance(partitioner, GlobalKMeans | KMeans) and int(partitioner.n_groups) > limit:
            context.stages["partitioner"] = evolve(partitioner, n_groups=limit)
            context.notes.append(f"Limited n_subclusters to {limit} (min_size={self.min_size}).")
