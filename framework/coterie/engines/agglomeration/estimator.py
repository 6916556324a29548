"""The agglomeration engine as an estimator."""

import warnings

import numpy as np

from coterie.arrays import Ints, Rows
from coterie.base.clusterer import Clusterer
from coterie.base.composition import Slot, StageSpec, build_slot
from coterie.engines.agglomeration.dispatch import build_history
from coterie.errors import ClusteringWarning
from coterie.parameters import is_auto
from coterie.stages.base import Context
from coterie.stages.criteria import MemberCriterion
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import Singletons
from coterie.stages.similarities import Coefficient, Similarity, nearest, prepared
from coterie.stages.stopping import apply_stopping_rule


def _select_default_graph(estimator: Agglomeration) -> str:
    """Return the graph that "auto" stands for. A dict without a name sets "neighbours"."""
    criterion = build_slot(estimator, "merge")
    takes_distances = isinstance(criterion, MemberCriterion) and criterion.takes_distances
    return "complete" if takes_distances and is_auto(estimator.graph) else "neighbours"


class Agglomeration(Clusterer):
    """Agglomerative clustering on a weighted graph.

    The pair of clusters with the highest score is merged repeatedly, until no edge remains. A new
    row is assigned to the cluster of its nearest training row.

    Parameters
    ----------
    similarity : stage, default="euclidean"
        Compares rows, for the graph and for `predict`.
    partitioner : stage, default="singletons"
        Computes the initial groups.
    graph : stage, default="auto"
        Computes the weighted edges between groups. "auto" is "complete" for a criterion that takes
        distances, such as "single" or "ward", and otherwise "neighbours".
    merge : stage, default="average-link"
        Scores a merge, and determines how the weights of the merged clusters combine.
    stop : stage, default="auto"
        Cuts the merge history. "auto" cuts at `n_clusters` if that is set, and otherwise keeps
        every merge.
    n_clusters : int, optional
    sample_size : int, optional
        The maximum number of rows to cluster. The other rows are labeled as by `predict`.
    random_state : int, default=0
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    merge_history_ : MergeHistory
        Every merge, including those after the cut.
    rows_ : array or CSR array
        The encoded rows that were clustered.
    row_labels_ : int array
        The cluster of each row in `rows_`.

    Examples
    --------
    >>> model = Agglomeration(graph={"n_neighbors": 2}, n_clusters=2)
    >>> model.fit_predict([[0], [1], [3], [7], [8]]).tolist()
    [0, 0, 0, 1, 1]
    """

    merge_history_: MergeHistory
    rows_: Rows
    row_labels_: Ints

    stage_slots = {
        "similarity": Slot("similarity", "euclidean"),
        "partitioner": Slot("partitioner", "singletons"),
        "graph": Slot("graph", "neighbours", select_auto=_select_default_graph),
        "merge": Slot("merge", "average-link"),
        "stop": Slot("merge-stop", "exhaustion", {"n_clusters": "n_clusters"}),
    }

    def __init__(
        self,
        *,
        similarity: StageSpec = "euclidean",
        partitioner: StageSpec = "singletons",
        graph: StageSpec = "auto",
        merge: StageSpec = "average-link",
        stop: StageSpec = "auto",
        n_clusters: int | None = None,
        sample_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.similarity = similarity
        self.partitioner = partitioner
        self.graph = graph
        self.merge = merge
        self.stop = stop
        self.n_clusters = n_clusters
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    @staticmethod
    def merge_rows(context: Context) -> MergeHistory:
        """Compute the full merge history of ``context.rows``.

        Parameters
        ----------
        context : Context
            Its stages are the resolved "similarity", "graph", "merge" and, optionally,
            "partitioner".

        Returns
        -------
        history : MergeHistory
        """
        rows, stages = context.rows, context.stages
        similarity = prepared(stages["similarity"], rows)
        groups = stages.get("partitioner", Singletons()).partition(rows, context.rng("partition"))
        return build_history(rows, groups, similarity, stages["graph"], stages["merge"])

    def find_clusters(self, context: Context) -> Ints:
        self.rows_, self.merge_history_ = context.rows, self.merge_rows(context)
        self.row_labels_ = self.cut_history(context)
        n_found = int(self.row_labels_.max()) + 1
        n_requested = getattr(context.stages["stop"], "n_clusters", n_found)
        if self.n_clusters is not None and n_found != n_requested:
            reason = self.explain(n_found > n_requested)
            message = f"Stopped at {n_found:,} clusters, not {n_requested:,}: {reason}"
            warnings.warn(message, ClusteringWarning, stacklevel=4)
        return self.row_labels_.copy()

    def cut_history(self, context: Context) -> Ints:
        """Cut `merge_history_` with the stopping rule.

        Parameters
        ----------
        context : Context

        Returns
        -------
        labels : int array
            The cluster of each row in ``context.rows``.
        """
        return apply_stopping_rule(self.merge_history_, context)

    def explain(self, are_too_many: bool) -> str:
        """Describe why the number of clusters differs from `n_clusters`.

        Parameters
        ----------
        are_too_many : bool
            Whether there are more clusters than requested.

        Returns
        -------
        reason : str
            The end of the warning: the cause, and the parameter to change.
        """
        if are_too_many:
            return "no edges remain between them. Use a denser graph, or increase n_clusters."
        return "the partitioner returned too few groups. Increase its number of groups."

    def fitted_similarity(self) -> Similarity:
        """Return the similarity, prepared to compare rows with `rows_`.

        Returns
        -------
        similarity : Similarity
        """
        return prepared(self.stages_["similarity"], self.rows_)

    def label_rows(self, rows: Rows) -> Ints:
        similarity = self.fitted_similarity()
        indices, distances = nearest(similarity, rows, self.rows_)
        is_unrelated = distances >= (1 if isinstance(similarity, Coefficient) else np.inf)
        return np.where(is_unrelated, -1, self.row_labels_[indices])[:, 0]
