"""The selection of the fastest exact merge loop for a graph and a criterion."""

import numpy as np
from attrs import frozen

from coterie.arrays import Floats, Ints, Rows
from coterie.engines.agglomeration.chain import link_centroids, link_matrix
from coterie.engines.agglomeration.member_loop import merge_members
from coterie.engines.agglomeration.merging import merge_groups
from coterie.engines.agglomeration.scoring import compile_update
from coterie.engines.agglomeration.size_limits import order_by_size_limit
from coterie.stages.criteria import (
    Clusters,
    Linkage,
    MemberCriterion,
    MemberScorer,
    MergeCriterion,
    Scorer,
    SizeConstraint,
    WardLinkage,
)
from coterie.stages.graphs import (
    CompleteGraph,
    Edges,
    Graph,
    OnDemandGraph,
    SpanningTree,
    measure_edges,
)
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Euclidean, Similarity


def build_history(
    rows: Rows,
    groups: Ints,
    similarity: Similarity,
    graph: Graph,
    criterion: MergeCriterion | MemberCriterion,
) -> MergeHistory:
    """Merge `groups` along the edges of `graph`, in the order that `criterion` determines.

    Parameters
    ----------
    rows : array or CSR array
    groups : int array of shape (n_rows,)
    similarity : Similarity
    graph : Graph
    criterion : MergeCriterion or MemberCriterion

    Returns
    -------
    history : MergeHistory
    """
    data = rows, groups, similarity
    if isinstance(criterion, Linkage):
        first, second, distances = _link_groups(rows, groups, similarity, graph, criterion)
        pairs, has_distances = np.column_stack([first, second]), bool((distances >= 0).all())
        return MergeHistory(groups, pairs, np.abs(distances), -distances, len(pairs), has_distances)
    if isinstance(criterion, MemberCriterion):
        edges = measure_edges(graph, *data) if criterion.takes_distances else graph.edges(*data)
        return merge_members(edges, *data, criterion)
    scorer = criterion.scorer(len(groups))
    if scorer.combine != "sum":
        return merge_members(graph.edges(*data), *data, _ScorerAdapter(scorer))
    if isinstance(graph, OnDemandGraph) and np.array_equal(groups, np.arange(len(groups))):
        return merge_groups(graph.witnesses(rows, similarity), groups, criterion)
    return merge_groups(graph.edges(*data), groups, criterion)


def _link_groups(
    rows: Rows, groups: Ints, similarity: Similarity, graph: Graph, linkage: Linkage
) -> Edges:
    """Return the merges of `linkage` in order, as edges that are weighted by their distances."""
    data, sizes = (rows, groups, similarity), np.bincount(groups)
    pairwise = graph.measure_pairs(*data) if isinstance(graph, CompleteGraph) else None
    if linkage.is_reducible and linkage.combine == "min":
        if isinstance(graph, SpanningTree):
            tree = graph.compute_lengths(*data)
        else:
            tree = (pairwise or measure_edges(graph, *data)).to_spanning_tree()
        if isinstance(linkage, SizeConstraint):
            return order_by_size_limit(tree, sizes, linkage)
        return tree
    if linkage.is_reducible and pairwise and not pairwise.is_sparse:
        if isinstance(linkage, WardLinkage) and isinstance(similarity, Euclidean):
            return link_centroids(pairwise.points, sizes)
        if update := compile_update(linkage.combine):
            return link_matrix(pairwise, sizes, update)
    history = merge_members(measure_edges(graph, *data), *data, linkage)
    return Edges(history.pairs[:, 0], history.pairs[:, 1], -history.scores)


@frozen
class _ScorerAdapter:
    """A `Scorer` as a `MemberCriterion`, for weights that are not summed."""

    scorer: Scorer
    takes_distances = False

    def prepare(self, rows: Rows, similarity: Similarity, clusters: Clusters) -> MemberScorer:
        function, parameters, _, combine = self.scorer
        extra_args = () if parameters is None else (parameters,)

        def score_merges(cluster: int, others: Ints, weights: Floats) -> Floats:
            size = float(clusters.sizes[cluster])
            edges = zip(weights.tolist(), clusters.sizes[others].astype(float), strict=True)
            scores = (function(w, max(size, k), min(size, k), *extra_args) for w, k in edges)
            return np.fromiter(scores, float)

        return MemberScorer(score_merges, combine, is_local=True)
