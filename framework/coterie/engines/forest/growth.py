"""The main loop of the forest engine: Kruskal's algorithm, with a pair test on each edge."""

from collections.abc import Iterable, Iterator

import numpy as np

from coterie.compute import DisjointSet, report_progress
from coterie.engines.forest.pooling import Pooling
from coterie.engines.forest.record import EdgeResult
from coterie.engines.forest.walks import Edge
from coterie.stages.pair_tests import Judge

DECISIVE_SCORE = 2.0  # a border's other edges almost never reverse a score of this magnitude
MAX_VOTE_SCORE = 3.0  # keeps one edge across a random gap from dominating the mean


def grow_forest(
    walk: Iterable[list[Edge]], trees: DisjointSet, pool: Pooling, judge: Judge
) -> Iterator[EdgeResult]:
    """Test each border between two trees, and merge the trees if the test passes.

    The heaviest edge decides if its score is at least `DECISIVE_SCORE` in magnitude. Otherwise all
    edges of the border vote. Results are cached, so no two sets of groups are tested twice.

    Parameters
    ----------
    walk : iterable of lists of Edge
        The edges of each border, heaviest first.
    trees : DisjointSet
        The trees of groups, which are merged in place.
    pool : Pooling
        Selects the groups on each side of a test.
    judge : Judge
        The prepared pair test.

    Yields
    ------
    result : EdgeResult
        Each result that merged two trees or required a new test.
    """
    cache: dict[int, EdgeResult] = {}
    n_merges = 0

    def test_edge(edge: Edge) -> EdgeResult:
        sides = pool(trees, edge.first, edge.second), pool(trees, edge.second, edge.first)
        key = hash(frozenset(side.tobytes() for side in sides))
        if key not in cache:
            cache[key] = EdgeResult.from_evidence(edge, judge(*sides))
        return cache[key]

    for heaviest, *others in walk:
        n_cached, result = len(cache), test_edge(heaviest)
        if others and abs(result.evidence.score) < DECISIVE_SCORE:
            result = _combine_votes([result, *map(test_edge, others)])
        if result.evidence.joins:
            trees.merge(heaviest.first, heaviest.second)
            n_merges += 1
            report_progress("Joining groups", n_merges, len(trees.root) - 1)
        if result.evidence.joins or len(cache) > n_cached:
            yield result


def _combine_votes(results: list[EdgeResult]) -> EdgeResult:
    """Return the heaviest edge that agrees with the weighted mean score, with that score."""
    scores = np.clip([result.evidence.score for result in results], -MAX_VOTE_SCORE, MAX_VOTE_SCORE)
    score = float(np.average(scores, weights=[result.edge.weight for result in results]))
    representative = next(result for result in results if result.evidence.joins == (score >= 0))
    return representative._replace(evidence=representative.evidence._replace(score=score))
