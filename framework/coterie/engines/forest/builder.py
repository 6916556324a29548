"""The construction of a forest over given groups, for use inside any estimator."""

from collections import deque
from collections.abc import Iterator
from typing import Literal

import numpy as np
from attrs import field, frozen

from coterie.arrays import Floats, Ints
from coterie.compute import DisjointSet, normalize_labels
from coterie.engines.forest.growth import grow_forest
from coterie.engines.forest.pooling import get_tree_members, make_local_pooling
from coterie.engines.forest.ranking import rank_merges
from coterie.engines.forest.record import EdgeResult, TestedEdges
from coterie.engines.forest.walks import WALKS
from coterie.stages.graphs import Graph
from coterie.stages.history import MergeHistory
from coterie.stages.pair_tests import PairTest
from coterie.stages.partitioners import group_centres
from coterie.stages.similarities import Euclidean, Similarity


@frozen
class ForestBuilder:
    """Tests the edges of a graph between groups. The parameters are those of `Forest`, resolved."""

    graph: Graph
    test: PairTest
    pool: int | Literal["trees"] | None
    walk: str
    similarity: Similarity = field(factory=Euclidean)

    def test_edges(self, points: Floats, groups: Ints, rng: np.random.Generator) -> TestedEdges:
        """Build the graph between `groups`, and merge their trees along the edges that pass.

        Parameters
        ----------
        points : float array of shape (n_samples, n_features)
        groups : int array of shape (n_samples,)
            Numbered consecutively from 0.
        rng : numpy.random.Generator

        Returns
        -------
        TestedEdges
        """
        trees = DisjointSet(np.bincount(groups))
        return TestedEdges.from_results(self._grow_trees(trees, points, groups, rng))

    def find_trees(self, points: Floats, groups: Ints, rng: np.random.Generator) -> Ints:
        """Merge the groups as `test_edges` does, without recording the tests.

        Returns
        -------
        labels : int array of shape (n_samples,)
            The tree of each point, numbered in order of first occurrence.
        """
        trees = DisjointSet(np.bincount(groups))
        deque(self._grow_trees(trees, points, groups, rng), maxlen=0)
        return normalize_labels(np.take(trees.root, groups))

    def merge_groups(self, points: Floats, groups: Ints, rng: np.random.Generator) -> MergeHistory:
        """Run `test_edges` with the same parameters, and rank its results.

        Returns
        -------
        MergeHistory
            The accepted merges come first, and the rejected ones continue to one cluster.
        """
        tests = self.test_edges(points, groups, rng)
        return rank_merges(tests, groups, group_centres(points, groups), self.similarity)

    def _grow_trees(
        self, trees: DisjointSet, points: Floats, groups: Ints, rng: np.random.Generator
    ) -> Iterator[EdgeResult]:
        n_pooled = len(points) if self.pool == "trees" else self.pool or 1
        pooling = make_local_pooling(group_centres(points, groups), np.bincount(groups), n_pooled)
        if self.pool == "trees" and not hasattr(self.test, "reach"):  # it ignores the group order
            pooling = get_tree_members
        walk = WALKS[self.walk](self.graph.edges(points, groups, self.similarity), trees)
        return grow_forest(walk, trees, pooling, self.test.prepare(points, groups, rng))
