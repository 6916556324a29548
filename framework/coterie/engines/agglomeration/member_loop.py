"""The general merge loop, for any criterion on a stored graph.

It is the generic algorithm of Müllner (2011), with NumPy operations on the edges of one cluster.
Each edge is owned by the cluster that scored it last, and a heap has the best edge of each owner.
When an edge is removed or changes its owner, the heap entry remains as an upper bound.
"""

import heapq

import numpy as np

from coterie.arrays import Ints, Rows
from coterie.compute import report_progress
from coterie.errors import ParameterError
from coterie.stages.criteria import Clusters, MemberCriterion
from coterie.stages.criteria.protocol import MemberFunction
from coterie.stages.criteria.updates import Update, vectorize_update
from coterie.stages.graphs import Edges
from coterie.stages.history import MergeHistory
from coterie.stages.partitioners import split_rows
from coterie.stages.similarities import Similarity

type HeapEntry = tuple[float, int, int, int, int]  # minus the score, both ends, owner, edge

REMOVED = -1  # the owner of an edge that a merge has removed


def merge_members(
    edges: Edges, rows: Rows, groups: Ints, similarity: Similarity, criterion: MemberCriterion
) -> MergeHistory:
    """Repeatedly merge the pair with the highest score, until no edge or only vetoes remain.

    Ties go to the pair with the lowest group indices.

    Parameters
    ----------
    edges : Edges
    rows : array or CSR array
    groups : int array of shape (n_rows,)
    similarity : Similarity
    criterion : MemberCriterion

    Returns
    -------
    history : MergeHistory
    """
    clusters = Clusters(split_rows(np.arange(len(groups)), groups), np.bincount(groups))
    score, combine, is_local = criterion.prepare(rows, similarity, clusters)
    graph, update = _ContractedGraph(edges, clusters, score), vectorize_update(combine)
    graph.score_all_edges()
    merges = []
    while best := graph.pop_best_edge():
        low, high, edge = best
        merges.append((low, high, graph.weights[edge], graph.scores[edge]))
        graph.contract_edge(low, high, edge, update)
        graph.score_edges(low)
        if not is_local:
            graph.score_all_edges()
        report_progress("Merging", len(merges), len(clusters.sizes) - 1)
    table = np.reshape(merges, (-1, 4))
    weights, scores = table.T[2:].copy()
    return MergeHistory(groups, table[:, :2].astype(np.int64), weights, scores, len(table))


class _ContractedGraph:
    """The edges between the current clusters, with their scores and a priority queue."""

    def __init__(self, edges: Edges, clusters: Clusters, score: MemberFunction) -> None:
        self.clusters, self.score = clusters, score
        self.owners = edges.first.astype(np.int64)
        self.endpoint_sums = self.owners + edges.second  # minus one endpoint, it is the other
        self.weights, self.scores = edges.weights.astype(float), np.empty(len(edges.weights))
        endpoints = np.append(edges.first, edges.second)
        self.incident = split_rows(np.tile(np.arange(len(self.owners)), 2), endpoints)
        self.heap: list[HeapEntry] = []
        self.latest_entries: dict[int, HeapEntry] = {}  # by owner; earlier entries are obsolete

    def score_all_edges(self) -> None:
        """Score each edge from its owner, and rebuild the heap."""
        self.heap.clear()
        for cluster in np.flatnonzero(self.clusters.sizes[: len(self.incident)]).tolist():
            self.score_edges(cluster)

    def score_edges(self, cluster: int) -> None:
        """Score the edges that `cluster` owns, and queue the best."""
        if not len(edges := self._list_owned_edges(cluster)):
            return
        scores = self.score(cluster, self.endpoint_sums[edges] - cluster, self.weights[edges])
        if np.isnan(scores).any():
            raise ParameterError("The merge criterion returned NaN. Return -inf to forbid a merge.")
        self.scores[edges] = scores
        self._push_best_edge(cluster, edges)

    def pop_best_edge(self) -> tuple[int, int, int] | None:
        """Return the two clusters and the index of the best edge, or None if none is allowed."""
        while self.heap:
            key, low, high, owner, edge = entry = heapq.heappop(self.heap)
            if entry is not self.latest_entries[owner]:
                continue
            current = self.owners[edge], self.endpoint_sums[edge], self.scores[edge]
            if current == (owner, low + high, -key):
                return low, high, edge
            self._push_best_edge(owner, self._list_owned_edges(owner))
        return None

    def contract_edge(self, low: int, high: int, edge: int, update: Update) -> None:
        """Merge cluster `high` into `low`, which then owns one edge to each neighbor of either."""
        members, sizes = self.clusters
        owners, sums, weights = self.owners, self.endpoint_sums, self.weights
        owners[edge] = REMOVED
        a, b = (self.incident[end][owners[self.incident[end]] != REMOVED] for end in (low, high))
        common, in_a, in_b = np.intersect1d(
            sums[a] - low, sums[b] - high, assume_unique=True, return_indices=True
        )
        ak, bk = a[in_a], b[in_b]
        weights[ak] = update(
            weights[ak], weights[bk], weights[edge], sizes[low], sizes[high], sizes[common]
        )
        owners[bk] = REMOVED
        moved = np.delete(b, in_b)
        sums[moved] += low - high
        self.incident[low], self.incident[high] = np.append(a, moved), np.empty(0, np.int64)
        owners[self.incident[low]] = low
        members[low], members[high] = np.append(members[low], members[high]), np.empty(0, np.int64)
        sizes[low], sizes[high] = len(members[low]), 0

    def _list_owned_edges(self, cluster: int) -> Ints:
        edges = self.incident[cluster]
        owned: Ints = edges[self.owners[edges] == cluster]
        return owned

    def _push_best_edge(self, cluster: int, edges: Ints) -> None:
        scores = self.scores[edges]
        if (best_score := float(scores.max(initial=-np.inf))) > -np.inf:
            tied = edges[scores == best_score]
            edge = int(tied[self.endpoint_sums[tied].argmin()])
            low, high = sorted([cluster, int(self.endpoint_sums[edge]) - cluster])
            self.latest_entries[cluster] = -best_score, low, high, cluster, edge
            heapq.heappush(self.heap, self.latest_entries[cluster])
