"""The divisive engine as an estimator."""

import warnings
from typing import Any, ClassVar, Literal

import numpy as np
from attrs import evolve

from coterie.arrays import Floats, Ints
from coterie.base.composition import Slot, StageSpec
from coterie.base.robust import RobustClusterer, RowMap
from coterie.compute.labels import find_majority_labels
from coterie.engines.divisive.loop import build_history, rejoin_groups, split_groups
from coterie.engines.divisive.splitting import Splitter
from coterie.engines.forest import choose_prototypes, remove_ties
from coterie.errors import ClusteringWarning
from coterie.parameters import AUTO, COUNT, FLAG, Number
from coterie.stages.base import Context
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import KMeans, TwoMeans, group_centres
from coterie.stages.similarities import Euclidean, nearest
from coterie.stages.stopping import apply_stopping_rule


class Divisive(RobustClusterer):
    """Top-down clustering: split each group in two, and keep the split if a pair test rejects it.

    As a `coterie.RobustClusterer`, it ignores the order of the rows, and excludes extreme rows.

    Parameters
    ----------
    partitioner : stage, default="two-means"
        Splits a group. If it returns more than two parts, 2-means divides the parts into two sides.
    test : stage, default="auto"
        Any pair test of the forest engine. "auto" is "valley" with ``alpha=0.001``, which is low
        because each cluster is tested several times.
    stop : stage, default="auto"
        Cuts the merge history. "auto" cuts at `n_clusters` if that is set, and otherwise keeps the
        clusters that the test separates.
    n_clusters : int, optional
        If the test finds fewer, the splits that most decrease the squared error are added.
    min_split_size : int, default=10
        Smaller groups are not tested.
    lookahead : int, default=3
        A split that passes the test is kept if a split at most this many levels below it does not.
    refine : bool or "auto", default="auto"
        Whether to run k-means on all groups after each round of splits. "auto" is True if the
        partitioner is "two-means" or "kmeans".
    rejoin : bool, default=True
        Whether nearby groups that pass the test are merged after the last round.
    denoise : bool, default=True
        Whether a group with under 25 rows per feature is tested on its leading principal
        components. Otherwise a split of such a group is rejected even if the group is Gaussian.
    jitter : bool, default=True
        Whether to count duplicated rows once, and to jitter rounded values within their grid cells.
    sample_size : int or None, default=10000
        The maximum number of rows to cluster. The other rows are labeled as by `predict`.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    merge_history_ : MergeHistory
        The final groups, the merges of `rejoin`, and then the inverse of each split. A weight is
        the decrease in squared error, and a score is that of the test.
    prototypes_, prototype_labels_ : arrays
        The group centers and the rows that they misclassify, with their clusters. A new row is
        assigned to the cluster of the nearest prototype.
    refine_ : bool
        The resolved value of `refine`.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> Divisive().fit(X).n_clusters_
    3
    """

    merge_history_: MergeHistory
    prototypes_: Floats
    prototype_labels_: Ints
    refine_: bool

    min_groups: ClassVar[int] = 1
    """Splits are forced until there are this many groups."""

    max_splits_per_round: ClassVar[int | None] = None
    """If set, a round splits only this many groups, those with the lowest scores."""

    stage_slots = {
        "partitioner": Slot("partitioner", "two-means", defaults={"n_groups": 2}),
        "test": Slot("test", {"name": "valley", "alpha": 0.001}),
        "stop": Slot("merge-stop", "exhaustion", {"n_clusters": "n_clusters"}),
    }
    rules = {
        "min_split_size": COUNT,
        "lookahead": Number(at_least=0, whole=True),
        "refine": FLAG | AUTO,
        "rejoin": FLAG,
        "denoise": FLAG,
        "jitter": FLAG,
    }

    def __init__(
        self,
        *,
        partitioner: StageSpec = "two-means",
        test: StageSpec = "auto",
        stop: StageSpec = "auto",
        n_clusters: int | None = None,
        min_split_size: int = 10,
        lookahead: int = 3,
        refine: bool | Literal["auto"] = "auto",
        rejoin: bool = True,
        denoise: bool = True,
        jitter: bool = True,
        sample_size: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.partitioner = partitioner
        self.test = test
        self.stop = stop
        self.n_clusters = n_clusters
        self.min_split_size = min_split_size
        self.lookahead = lookahead
        self.refine = refine
        self.rejoin = rejoin
        self.denoise = denoise
        self.jitter = jitter
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def find_clusters(self, context: Context) -> Ints:
        rows = context.rows
        distinct_rows, jittered_rows, inverse = (
            remove_ties(rows, context) if self.jitter else (rows, rows, np.arange(len(rows)))
        )
        splitter = Splitter(
            rows=distinct_rows,
            jittered_rows=jittered_rows,
            partitioner=context.stages["partitioner"],
            test=context.stages["test"],
            rng=context.rng("split"),
            min_split_size=self.min_split_size,
            denoise=self.denoise,
        )
        uses_kmeans = isinstance(splitter.partitioner, TwoMeans | KMeans)
        self.refine_ = uses_kmeans if self.refine == "auto" else self.refine
        n_requested = getattr(context.stages["stop"], "n_clusters", 1)
        min_groups, max_splits = max(self.min_groups, n_requested), self.max_splits_per_round

        groups, merges = split_groups(
            splitter, min_groups, self.lookahead, max_splits, self.refine_
        )
        accepted = list(rejoin_groups(splitter, groups)) if self.rejoin else []
        self.merge_history_ = history = build_history(groups[inverse], accepted, merges)
        context.notes.append(_describe_splits(history))
        if history.n_groups < n_requested:
            message = (
                f"n_clusters={n_requested} is more than the {history.n_groups} distinct rows. "
                "Decrease n_clusters."
            )
            warnings.warn(message, ClusteringWarning, stacklevel=4)

        labels = apply_stopping_rule(history, context)
        centers = group_centres(distinct_rows, groups)
        self.prototypes_, self.prototype_labels_ = choose_prototypes(
            Euclidean(), rows, labels, centers, find_majority_labels(history.groups, labels)
        )
        return labels

    def should_isolate(self, stages: dict[str, Any]) -> bool:
        return False  # the pair test alone decides the clusters

    def restore_rows(self, rows: Floats, labels: Ints, row_map: RowMap) -> Ints:
        groups = row_map.reorder(self.merge_history_.groups)
        self.merge_history_ = evolve(self.merge_history_, groups=groups)
        return labels

    def label_rows(self, rows: Floats) -> Ints:
        return self.prototype_labels_[nearest(Euclidean(), rows, self.prototypes_).indices[:, 0]]


def _describe_splits(history: MergeHistory) -> str:
    """Return the note that summarizes the splits and the merges of `rejoin`."""
    if history.n_groups == 1:
        return "Found no clusters: the test rejected no split."
    note = f"Split the rows into {history.n_groups:,} groups"
    if history.n_accepted:
        note += f", and rejoined them into {history.n_groups - history.n_accepted:,}"
    return f"{note}."
