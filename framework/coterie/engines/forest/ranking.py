"""Conversion of a forest's test results to a merge history that ends in one cluster."""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.compute import DisjointSet
from coterie.engines.forest.record import TestedEdges
from coterie.stages.graphs import bridges
from coterie.stages.history import MergeHistory
from coterie.stages.similarities import Similarity

type Merge = tuple[int, int, float, float]  # two groups, the edge's weight, and its strength


def rank_merges(
    tests: TestedEdges, groups: Ints, centers: Floats, similarity: Similarity
) -> MergeHistory:
    """Order the accepted edges by strength, then the rejected edges, then bridges by length.

    The strength of an edge is ``log((1 + score) * n / m)`` if it is accepted, which is positive,
    and ``-log((1 - score) * m)`` if it is rejected. Here n is the number of rows, and m the number
    on the smaller side of the edge, so small clusters are split off last and merged first.

    Parameters
    ----------
    tests : TestedEdges
        Only the last test of each edge is used.
    groups : int array of shape (n_rows,)
    centers : float array of shape (n_groups, n_features)
    similarity : Similarity
        Measures the bridges between trees that no tested edge connects.

    Returns
    -------
    history : MergeHistory
    """
    trees = DisjointSet(np.bincount(groups))
    n_rows = len(groups)

    def compute_strength(score: float, smaller_size: int) -> float:
        if score >= 0:
            return math.log((1 + score) * n_rows / smaller_size)
        return -math.log((1 - score) * smaller_size)

    columns = (*tests.pairs.T.tolist(), tests.weights.tolist(), tests.scores.tolist())
    last_results = {(merge[0], merge[1]): merge for merge in zip(*columns, strict=True)}
    merges = list(_merge_by_strength(list(last_results.values()), trees, compute_strength))
    if len(merges) < len(centers) - 1:
        pairs, lengths = bridges(similarity, centers, tests.pairs)
        bridge_edges = [(a, b, 0.0, -math.inf) for a, b in pairs[np.argsort(lengths)].tolist()]
        merges += _merge_by_strength(bridge_edges, trees, compute_strength)
    table = np.array(merges, dtype=float).reshape(-1, 4)
    pairs = table[:, :2].astype(np.int64)
    return MergeHistory(groups, pairs, table[:, 2], table[:, 3], int(tests.joined.sum()))


def _merge_by_strength(
    edges: list[Merge], trees: DisjointSet, compute_strength: Callable[[float, int], float]
) -> Iterator[Merge]:
    """Merge `trees` along `edges`, strongest first, by Kruskal's algorithm with lazy updates.

    A strength never increases as the trees grow, so a stale key in the queue is an upper bound.
    """
    queue = [(-math.inf, index) for index in range(len(edges))]
    while queue:
        bound, index = heapq.heappop(queue)
        first, second, weight, score = edges[index]
        a, b = trees.root[first], trees.root[second]
        if a == b:
            continue
        current = compute_strength(score, min(trees.size[a], trees.size[b]))
        if current < -bound:
            heapq.heappush(queue, (-current, index))
        else:
            trees.merge(a, b)
            yield first, second, weight, current
