"""The forest engine as an estimator."""

import warnings
from typing import Any, ClassVar, Literal

import numpy as np
from attrs import evolve

from coterie.arrays import Data, Floats, Ints
from coterie.base.clusterer import Clusterer
from coterie.base.composition import Slot, StageSpec
from coterie.compute.labels import find_majority_labels
from coterie.data import DataKind
from coterie.engines.forest.builder import ForestBuilder
from coterie.engines.forest.prototypes import choose_prototypes, find_nearest_prototypes
from coterie.engines.forest.ranking import rank_merges
from coterie.engines.forest.record import TestedEdges
from coterie.engines.forest.small_groups import dissolve_small_groups
from coterie.engines.forest.ties import DistinctRows, remove_ties
from coterie.engines.forest.walks import WALKS
from coterie.errors import ClusteringWarning, ParameterError
from coterie.parameters import AUTO, COUNT, FLAG, OneOf
from coterie.stages.base import Context
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Similarity, prepared
from coterie.stages.stopping import apply_stopping_rule

DEFAULT_MIN_SIZE = 3  # one or two outliers would otherwise become a cluster
BOUNDARY_DISTANCE_FACTOR = 2  # limits the region of a prototype that lies on a cluster boundary


class Forest(Clusterer):
    """Clustering by a spanning forest over small groups of rows.

    The partitioner splits the rows into groups. Each edge of the graph between two trees of groups
    is tested, and merges the trees if the test passes. Each tree is a cluster.

    Parameters
    ----------
    similarity, partitioner, graph, test, stop : name, dict, stage or function
        The similarity is used by the graph and by `predict`. The partitioner may be any clusterer.
    n_clusters : int, optional
        The weakest edges are cut, or the best rejected ones added, to leave this many clusters.
    min_size : int or "auto"
        The rows of smaller groups are reassigned to other groups. "auto" is 3, or the median group
        size if that is smaller.
    pool : int, "auto", "trees" or None
        The groups on each side of a test. An integer selects the groups nearest the edge until they
        contain that many rows, "trees" selects the whole tree, and None only the edge's endpoint.
        "auto" is the test's ``reach``.
    walk : "borders", "edges" or "edges-once"
        The order of the tests. "borders" takes all edges between two trees together, small trees
        first, and averages their scores if the heaviest edge is inconclusive. "edges" takes single
        edges by decreasing weight. Both repeat until no trees merge; "edges-once" makes one pass.
    jitter : bool
        Whether to count duplicated rows once, and to jitter rounded values within their grid cells.
    sample_size : int or None
        The maximum number of rows to cluster. The other rows are labeled as by `predict`.
    random_state : int, RandomState or None
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    forest_ : TestedEdges
        Every test of an edge, with its evidence.
    merge_history_ : MergeHistory
        The groups, and the order in which they merge for any number of clusters.
    group_centers_ : array of shape (n_groups, n_features)
    prototypes_, prototype_labels_ : arrays
        The group centers and the rows that they misclassify, with their clusters. A new row is
        assigned to the cluster of the nearest prototype, with distances to those rows doubled.
    min_size_, pool_
        The resolved values of `min_size` and `pool`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(500, noise=0.05, random_state=0)
    >>> Forest(graph="neighbours").fit(X).n_clusters_
    2
    """

    forest_: TestedEdges
    merge_history_: MergeHistory
    group_centers_: Floats
    prototypes_: Floats
    prototype_labels_: Ints
    min_size_: int
    pool_: int | Literal["trees"] | None

    is_private: ClassVar[bool] = False
    """Whether the prototypes are all means, which may label a few rows unlike the forest."""

    stage_slots = {
        "similarity": Slot("similarity", "euclidean"),
        "partitioner": Slot("partitioner", "kmeans"),
        "graph": Slot("graph", "adjacency"),
        "test": Slot("test", "valley"),
        "stop": Slot("merge-stop", "exhaustion", {"n_clusters": "n_clusters"}),
    }
    rules = {
        "min_size": COUNT | AUTO,
        "pool": COUNT | OneOf("auto", "trees", None),
        "walk": OneOf(*WALKS),
        "jitter": FLAG,
    }

    def __init__(
        self,
        *,
        similarity: StageSpec = "euclidean",
        partitioner: StageSpec = "kmeans",
        graph: StageSpec = "adjacency",
        test: StageSpec = "valley",
        stop: StageSpec = "auto",
        n_clusters: int | None = None,
        min_size: int | Literal["auto"] = "auto",
        pool: int | Literal["auto", "trees"] | None = "auto",
        walk: Literal["borders", "edges", "edges-once"] = "borders",
        jitter: bool = True,
        sample_size: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.similarity = similarity
        self.partitioner = partitioner
        self.graph = graph
        self.test = test
        self.stop = stop
        self.n_clusters = n_clusters
        self.min_size = min_size
        self.pool = pool
        self.walk = walk
        self.jitter = jitter
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def learn_rows(self, X: Data, kind: DataKind) -> Floats:
        if kind != DataKind.NUMERIC:
            raise ParameterError(
                f"The similarity {self.similarity!r} takes {kind} data, and a forest needs "
                "numeric data. Use 'agglomeration' with it."
            )
        rows: Floats = super().learn_rows(X, kind)
        return rows

    def resolve_stages(self, stages: dict[str, Any], context: Context) -> None:
        rows = self._remove_ties(evolve(context, notes=[])).rows
        super().resolve_stages(stages, evolve(context, rows=rows))

    def find_clusters(self, context: Context) -> Ints:
        (rows, points, inverse), stages = self._remove_ties(context), context.stages
        similarity = prepared(stages["similarity"], rows)
        groups = self._partition(evolve(context, rows=rows), similarity)
        self.group_centers_ = centers = group_centres(rows, groups)
        self.pool_ = getattr(stages["test"], "reach", None) if self.pool == "auto" else self.pool
        builder = ForestBuilder(stages["graph"], stages["test"], self.pool_, self.walk, similarity)
        self.forest_ = builder.test_edges(points, groups, context.rng("test"))
        history = rank_merges(self.forest_, groups[inverse], centers, similarity)
        self.merge_history_ = history
        context.notes.append(_describe_tests(self.forest_, len(centers)))
        labels = apply_stopping_rule(history, context)
        center_labels = find_majority_labels(history.groups, labels)
        row_labels = find_majority_labels(inverse, labels)
        arguments = rows, row_labels, centers, center_labels, BOUNDARY_DISTANCE_FACTOR
        self.prototypes_, self.prototype_labels_ = choose_prototypes(
            stages["similarity"], *arguments, is_private=self.is_private
        )
        return labels

    def label_rows(self, rows: Floats) -> Ints:
        similarity, n_centers = self.stages_["similarity"], len(self.group_centers_)
        closest = find_nearest_prototypes(
            similarity, rows, self.prototypes_, n_centers, BOUNDARY_DISTANCE_FACTOR
        )
        return self.prototype_labels_[closest]

    def _remove_ties(self, context: Context) -> DistinctRows:
        if self.jitter:
            return remove_ties(context.rows, context)
        return DistinctRows(context.rows, context.rows, np.arange(len(context.rows)))

    def _partition(self, context: Context, similarity: Similarity) -> Ints:
        """Return the group of each row, after the groups under `min_size` are dissolved."""
        groups = context.stages["partitioner"].partition(context.rows, context.rng("partition"))
        sizes, n_requested = np.bincount(groups), context.n_clusters or 1
        if len(sizes) < n_requested:
            warnings.warn(
                f"n_clusters={n_requested} is more than the {len(sizes)} groups that the "
                "partitioner returned. Decrease n_clusters, or increase the number of groups.",
                ClusteringWarning,
                stacklevel=5,
            )
        default_size = min(DEFAULT_MIN_SIZE, int(np.median(sizes)))
        self.min_size_ = default_size if self.min_size == "auto" else self.min_size
        return dissolve_small_groups(similarity, context.rows, groups, self.min_size_, n_requested)


def _describe_tests(tests: TestedEdges, n_groups: int) -> str:
    """Return the note that summarizes `tests`."""
    n_passed = int(tests.joined.sum())
    if n_passed == n_groups - 1:
        return "Found no clusters: the tests merged all groups into one."
    merged = f"the {n_groups:,} groups into {n_groups - n_passed:,}"
    return f"{n_passed:,} of {len(tests):,} tests passed, which merged {merged}."
